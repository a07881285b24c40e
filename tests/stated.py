"""One `Problem` without blocks, stated in each modelling package as its users would."""

import math

import highspy
import pulp
import pyomo.environ as pyo
import pyscipopt
from ortools.math_opt.python import mathopt
from scipy.optimize import Bounds, LinearConstraint
from scipy.sparse import csr_array


def columns_of(problem):
    sides = (problem.lower.tolist(), problem.upper.tolist())
    return zip(problem.column_names, *sides, problem.integer.tolist(), strict=True)


def rows_of(problem, x, total):
    for row, name in enumerate(problem.row_names):
        terms = zip(*(part.tolist() for part in problem.matrix.row(row)), strict=True)
        body = total(value * x[column] for column, value in terms)
        yield name, float(problem.row_lower[row]), body, float(problem.row_upper[row])


def objective_of(problem, x, total):
    return total(cost * x[column] for column, cost in enumerate(problem.cost.tolist())) + problem.offset


def finite(value):
    return value if math.isfinite(value) else None


def in_pyomo(problem):
    model = pyo.ConcreteModel()
    model.x, model.rows = pyo.Var(range(problem.num_columns)), pyo.ConstraintList()
    for variable, (_, lower, upper, integer) in zip(model.x.values(), columns_of(problem), strict=True):
        variable.bounds, variable.domain = (lower, upper), pyo.Integers if integer else pyo.Reals
    for _, lower, body, upper in rows_of(problem, model.x, pyo.quicksum):
        model.rows.add((finite(lower), 0 * model.x[0] if isinstance(body, int) else body, finite(upper)))
    sense = pyo.maximize if problem.maximize else pyo.minimize
    model.goal = pyo.Objective(expr=objective_of(problem, model.x, pyo.quicksum), sense=sense)
    return model


def in_pulp(problem):
    model = pulp.LpProblem("day", pulp.LpMaximize if problem.maximize else pulp.LpMinimize)
    x = [
        model.add_variable(name, finite(lower), finite(upper), "Integer" if integer else "Continuous")
        for name, lower, upper, integer in columns_of(problem)
    ]
    model += objective_of(problem, x, pulp.lpSum)
    for name, lower, body, upper in rows_of(problem, x, pulp.lpSum):
        if lower == upper:
            model += body == lower, name
            continue
        if finite(lower) is not None:
            model += body >= lower, name
        if finite(upper) is not None:
            model += body <= upper, f"{name}_upper"
    return model


def in_scip(problem):
    model = pyscipopt.Model()
    model.hideOutput()
    x = [model.addVar(name, "CI"[whole], finite(low), finite(high)) for name, low, high, whole in columns_of(problem)]
    for name, lower, body, upper in rows_of(problem, x, pyscipopt.quicksum):
        model.addCons(pyscipopt.ExprCons(body, finite(lower), finite(upper)), name)
    model.setObjective(objective_of(problem, x, pyscipopt.quicksum), "maximize" if problem.maximize else "minimize")
    return model


def in_highs(problem):
    model = highspy.Highs()
    model.silent()
    x = [
        model.addVariable(lower, upper, type=highspy.HighsVarType(int(integer)), name=name)
        for name, lower, upper, integer in columns_of(problem)
    ]
    for name, lower, body, upper in rows_of(problem, x, model.qsum):
        model.addConstr(body == [lower, upper], name)
    sense = highspy.ObjSense.kMaximize if problem.maximize else highspy.ObjSense.kMinimize
    model.setObjective(objective_of(problem, x, model.qsum), sense)
    return model


def in_mathopt(problem):
    model = mathopt.Model()
    x = [model.add_variable(lb=a, ub=b, is_integer=whole, name=name) for name, a, b, whole in columns_of(problem)]
    for name, lower, body, upper in rows_of(problem, x, mathopt.fast_sum):
        model.add_linear_constraint(lb=lower, expr=body, ub=upper, name=name)
    model.set_objective(objective_of(problem, x, mathopt.fast_sum), is_maximize=problem.maximize)
    return model


def in_arrays(problem):
    """SciPy only minimizes, and has no constant."""
    matrix = problem.matrix
    rows = csr_array((matrix.values, matrix.columns, matrix.starts), (len(matrix), matrix.width))
    return {
        "c": problem.sign * problem.cost,
        "integrality": problem.integer.astype(int),
        "bounds": Bounds(problem.lower, problem.upper),
        "constraints": LinearConstraint(rows, problem.row_lower, problem.row_upper),
    }


PACKAGES = {"Pyomo": in_pyomo, "PuLP": in_pulp, "PySCIPOpt": in_scip, "highspy": in_highs, "MathOpt": in_mathopt}
