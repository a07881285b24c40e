"""Models of the real packages, against brute force and against each package's own solver."""

import math
import subprocess
import sys

import highspy
import numpy as np
import pulp
import pyomo.environ as pyo
import pyomo.kernel as pmo
import pyscipopt
import pytest
from hypothesis import given, settings
from ortools.math_opt.python import mathopt
from pacing import AT_ONCE, pace
from pyomo.gdp import Disjunction
from pytest import approx
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.sparse import coo_array
from stated import PACKAGES, in_arrays, in_highs, in_mathopt, in_pulp, in_pyomo, in_scip
from witnesses import brute_force, problem_of, random_problem, seeds

import seasoned
from seasoned import InputError, modellers
from seasoned.modellers.sources import as_problem

KNAPSACK = problem_of([5, 4, 3], [[2, 3, 1]], row_upper=4, upper=1, maximize=True)


def solved(model):
    linked = modellers.link(model)
    result = seasoned.solve(linked.problem, gap=0)
    linked.load(result)
    return result


@settings(max_examples=30)
@given(seeds)
def test_every_package_gives_the_answer_of_brute_force(seed):
    problem = random_problem(seed)
    status, best = brute_force(problem)
    for name, state in PACKAGES.items():
        result = solved(state(problem))
        assert (name, result.status) == (name, status)
        assert best is None or result.objective == approx(best, abs=1e-5)
    result = solved(in_arrays(problem))
    assert result.status == status
    assert best is None or problem.sign * result.objective + problem.offset == approx(best, abs=1e-5)


@pytest.mark.parametrize("state", [in_pulp, in_scip, in_highs, in_mathopt])
def test_names_survive(state):
    problem = as_problem(state(KNAPSACK))
    assert (problem.column_names, problem.row_names[0][:2]) == (["x0", "x1", "x2"], "r0")


def test_values_go_back_into_the_model():
    for state, values in {
        in_pyomo: lambda model: [one.value for one in model.x.values()],
        in_pulp: lambda model: [one.value() for one in model.variables()],
        in_scip: lambda model: [model.getVal(one) for one in model.getVars()],
        in_highs: lambda model: list(model.vals(model.getVariables())),
    }.items():
        solved(model := state(KNAPSACK))
        assert values(model) == [1, 0, 1]


def test_other_objects_are_not_models_and_asking_imports_nothing():
    script = """if True:
        import sys
        from seasoned import modellers
        assert [modellers.link(one) for one in ("a.mps", [1], {"a": 1}, None)] == [None] * 4
        assert not {"numpy", "pyomo", "pulp", "scipy", "ortools", "highspy", "pyscipopt"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert not modellers.is_model(in_pyomo(KNAPSACK).x)


def test_pyomo_names_blocks_parameters_and_what_is_fixed_or_inactive():
    model = pyo.ConcreteModel()
    model.price = pyo.Param(initialize=2, mutable=True)
    model.x = pyo.Var([("New York", 1), ("a,b", 2)], bounds=(0, 5), within=pyo.Integers)
    model.fixed, model.unused = pyo.Var(within=pyo.Binary), pyo.Var(initialize=7)
    model.fixed.fix(2.5, skip_validation=True)
    model.site = pyo.Block([1, 2], rule=lambda block, _: setattr(block, "y", pyo.Var(bounds=(0, model.price))))
    model.site[2].off = pyo.Constraint(expr=model.site[2].y <= 0)
    model.site[2].deactivate()
    first, second = model.x.values()
    model.total = pyo.Expression(expr=first + second)
    model.cap = pyo.Constraint(expr=model.fixed * first + model.total <= 9 + model.site[1].y)
    model.more = pyo.Constraint(expr=model.price * second + second + model.price + model.fixed <= 14)
    model.goal = pyo.Objective(expr=4 * first + second + model.site[2].y - 1, sense=pyo.maximize)
    model.price = 3
    result = solved(model)
    assert set(result.names) == {
        one.name for one in model.component_data_objects(pyo.Var) if one is not model.unused
    } | {"site[2].y"}
    assert (result.objective, pyo.value(model.goal), model.unused.value) == (15, 15, 7)
    assert as_problem(model).row_names == ["cap", "more"]


def test_pyomo_sos_quadratic_and_piecewise_parts():
    model = pyo.ConcreteModel()
    model.x, model.y, model.z = pyo.Var(range(3), bounds=(0, 4)), pyo.Var(bounds=(0, 3)), pyo.Var()
    model.one = pyo.SOSConstraint(var=model.x, sos=1)
    model.disc = pyo.Constraint(expr=(model.x[2] - 1) ** 2 <= 1)
    model.curve = pyo.Piecewise(model.z, model.y, pw_pts=[0, 1, 2, 3], f_rule=[0, 5, 1, 4], pw_constr_type="EQ")
    model.goal = pyo.Objective(expr=model.x[0] + 3 * model.x[2] + model.z - model.y**2, sense=pyo.maximize)
    assert solved(model).objective == approx(6 + 4, abs=1e-4)


def test_pyomo_kernel():
    model = pmo.block()
    model.x = pmo.variable_list(pmo.variable(lb=0, ub=3, domain_type=pmo.IntegerSet) for _ in range(3))
    model.cap = pmo.linear_constraint(variables=list(model.x), coefficients=[2, 2, 2], ub=9)
    model.one = pmo.sos1(model.x[:2])
    model.goal = pmo.objective(3 * model.x[0] + 2 * model.x[1] + model.x[2], sense=pmo.maximize)
    assert (solved(model).objective, [one.value for one in model.x]) == (10, [3, 0, 1])


def test_pulp_sos_and_repeated_names():
    model = pulp.LpProblem("sets", pulp.LpMaximize)
    x = [model.add_variable(name, 0, 1) for name in ("a", "a", "a#2")]
    model += 3 * x[0] + x[1] + 2.5 * x[2]
    model.sos2["near"] = {x[0]: 1, x[1]: 2, x[2]: 3}
    result = solved(model)
    assert (result.objective, [one.value() for one in x], len(result.values)) == (4, [1, 1, 0], 3)


def scip_with_blocks():
    model = pyscipopt.Model()
    model.hideOutput()
    x, on = [model.addVar(f"x{j}", ub=10) for j in range(5)], [model.addVar(f"on{j}", "B") for j in range(2)]
    model.addConsSOS2(x[:3], [2, 3, 1])
    model.addConsIndicator(x[0] + x[1] <= 3, on[0])
    model.addConsIndicator(x[2] >= 9, on[1], activeone=False)
    model.addCons(x[3] * x[3] + x[3] * x[4] + 2 * x[3] + x[4] + 1 <= 9)
    model.addConsKnapsack(on, [2, 3], 4)
    model.setObjective(x[0] + 3 * x[1] + x[2] + 7 * x[3] + x[4] + 30 * on[0] + on[1] + 2, "maximize")
    return model


def test_scip_blocks_before_and_after_its_own_solve():
    model = scip_with_blocks()
    before = seasoned.solve(as_problem(model), gap=0)
    model.optimize()
    assert [before.objective, solved(model).objective] == approx([model.getObjVal()] * 2, abs=1e-4)


def test_scip_implied_integers_are_whole():
    model = pyscipopt.Model()
    model.addCons(2 * model.addVar(vtype="M", ub=9, obj=-1) <= 5)
    assert solved(model).objective == -2


def test_scip_keeps_the_constant_inside_a_quadratic_row(tmp_path):
    model = pyscipopt.Model()
    x = model.addVar("x", ub=10, obj=-1)
    model.addCons(x * x <= 9)
    model.writeProblem(str(path := tmp_path / "a.cip"), verbose=False)
    path.write_text(path.read_text().replace("<x>*<x>", "5+<x>*<x>"))
    model.readProblem(str(path))
    assert solved(model).objective == approx(-2, abs=1e-4)


def test_scip_never_answers_from_an_earlier_solution():
    solved(model := in_scip(KNAPSACK))
    x = model.getVars()
    model.addCons(x[0] <= 0)
    solved(model)
    assert [model.getVal(one) for one in x] == [0, 1, 1]


def test_highs_hessian_semi_continuous_columns_and_bare_lps():
    model = in_highs(problem_of([-4, -1], [[1, 1]], row_upper=9, upper=5, integer=False))
    model.passHessian(2, 3, highspy.HessianFormat.kTriangular, [0, 2, 3], [0, 1, 1], [2.0, -1.0, 3.0])
    ours = solved(model.getModel()).objective
    model.run()
    assert ours == approx(model.getObjectiveValue(), abs=1e-4)
    model = in_highs(problem_of([1, 1.5], [[1, 1]], row_lower=1, lower=[2.5, 0], upper=5, integer=False))
    model.changeColIntegrality(0, highspy.HighsVarType.kSemiInteger)
    assert solved(model.getLp()).x.tolist() == [0, 1]


def test_mathopt_blocks_and_deleted_parts():
    model = mathopt.Model()
    gone, x, y = (model.add_variable(lb=0, ub=10) for _ in range(3))
    on = model.add_binary_variable(name="on")
    model.delete_linear_constraint(model.add_linear_constraint(x <= 1))
    model.add_linear_constraint(x + y + gone <= 12)
    model.add_indicator_constraint(indicator=on, activate_on_zero=True, implied_constraint=x <= 2)
    model.add_quadratic_constraint(y * y <= 16)
    model.maximize(3 * x + 2 * y - 4 * on - 0.1 * x * y)
    model.delete_variable(gone)
    result = solved(model)
    assert result.objective == approx(mathopt.solve(model, mathopt.SolverType.GSCIP).objective_value(), abs=1e-3)
    assert list(result.names) == ["x0", "x1", "on"]


ROWS = np.array([[1, 2, 0], [3, 0, 1], [1, 1, 1]])


@pytest.mark.parametrize(
    "more",
    [
        {"constraints": (ROWS, -np.inf, [5, 7, 4]), "integrality": 1},
        {"constraints": [(row, 1, 5.5) for row in ROWS], "integrality": [True, False, True]},
        {"constraints": [LinearConstraint(row, ub=6) for row in ROWS], "bounds": (1, [2, 3, 4])},
        {"constraints": LinearConstraint(coo_array(ROWS), ub=5), "integrality": [2, 3, 0], "bounds": (2.2, 9)},
        {"bounds": (0, 1.5), "integrality": [1, 0, 0]},
        {"A_ub": ROWS, "b_ub": [5, 7, 4], "bounds": [(0, None), (None, 1), (0, 2)], "integrality": 1},
        {"A_eq": ROWS[:2], "b_eq": [5, 7]},
    ],
)
def test_arrays_in_each_form_that_scipy_takes(more):
    arguments = {"c": [-3, -2, -1], **more}
    theirs = (linprog if "A_ub" in more or "A_eq" in more else milp)(**arguments)
    assert solved(arguments).objective == approx(theirs.fun)


@pytest.mark.parametrize("more", [{"bounds": [[0, 0, 0], [1, 2, 3]]}, {"b_eq": [1]}])
def test_what_linprog_refuses_is_not_read_as_another_model(more):
    arguments = {"c": [-1, -1, -1], "A_ub": [[1, 1, 1]], "b_ub": [9], **more}
    for solve in (lambda: linprog(**arguments), lambda: as_problem(arguments)):
        with pytest.raises(ValueError, match=next(iter(more))):
            solve()


def pyomo_with(name, make):
    model = in_pyomo(KNAPSACK)
    model.free = pyo.Param(mutable=True)
    model.add_component(name, make(model))
    return model


def changed(model, change):
    change(model)
    return model


def with_domain(model):
    model.x[1].domain = pyo.Set(initialize=[0, 2, 7])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: pyomo_with("wave", lambda m: pyo.Constraint(expr=pyo.sin(m.x[0]) <= 1)), r"sin\(x\[0\]\) in wave"),
        (lambda: pyomo_with("either", lambda m: Disjunction(expr=[[m.x[0] <= 0], [m.x[1] <= 0]])), "either"),
        (lambda: pyomo_with("also", lambda m: pyo.Objective(expr=m.x[0])), "second active objective, also"),
        (lambda: pyomo_with("gap", lambda m: pyo.Constraint(expr=m.free * m.x[0] + m.x[1] <= 1)), "free"),
        (lambda: pyomo_with("gap", lambda m: pyo.Constraint(expr=m.free * (m.x[0] + m.x[1]) <= 1)), "free|gap"),
        (lambda: pyomo_with("gap", lambda m: pyo.Constraint(expr=math.nan * m.x[0] + m.x[1] <= 1)), "row gap"),
        (lambda: pyomo_with("gap", lambda m: pyo.Constraint(expr=math.nan * (m.x[0] + m.x[1]) <= 1)), "gap"),
        (lambda: changed(in_pyomo(KNAPSACK), with_domain), r"domain .* of x\[1\]"),
        (lambda: changed(in_pyomo(KNAPSACK), lambda m: m.x[2].fix()), r"column x\[2\]"),
        (pyo.AbstractModel, "create_instance"),
        (
            lambda: changed(in_scip(KNAPSACK), lambda m: m.addCons(pyscipopt.exp(m.getVars()[0]) <= 2, "e")),
            "nonlinear constraint e",
        ),
        (
            lambda: changed(in_scip(KNAPSACK), lambda m: m.addConsCardinality(m.getVars(), 1, name="few")),
            "cardinality constraint few",
        ),
        (
            lambda: changed(
                in_scip(KNAPSACK), lambda m: m.includeConshdlr(pyscipopt.Conshdlr(), "tours", "", needscons=False)
            ),
            "handler tours",
        ),
        (
            lambda: changed(in_scip(KNAPSACK), lambda m: m.includePricer(pyscipopt.Pricer(), "paths", "")),
            "pricer paths",
        ),
        (lambda: changed(in_scip(KNAPSACK), lambda m: m.setParam("constraints/benders/active", True)), "Benders"),
        (lambda: changed(in_highs(KNAPSACK), lambda m: m.addLinearObjective(second_objective())), "objectives"),
        (
            lambda: changed(in_mathopt(KNAPSACK), lambda m: m.add_auxiliary_objective(priority=1)),
            "auxiliary objective",
        ),
        (lambda: {"c": [1, math.nan]}, "column x1"),
        (lambda: {"c": [1, 2], "constraints": ([[1, 2], [math.inf, 0]], 0, 1)}, "row r1"),
        (lambda: {"c": [1, 2], "constraints": ([[1, 2, 3]], 0, 1)}, "3 columns, and c has 2"),
        (lambda: {"c": [1, 2], "integrality": [1, 0, 1]}, "do not fit"),
        (lambda: {"c": [1, 2], "options": {}}, "options is not part of a model"),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(make, words):
    model = make()
    with pytest.raises(InputError, match=words):
        as_problem(model)


def second_objective():
    objective = highspy.HighsLinearObjective()
    objective.weight, objective.coefficients = 1, [1, 0, 0]
    return objective


def test_solve_and_learn_take_model_objects(monkeypatch):
    pace(monkeypatch, AT_ONCE)
    model = in_pyomo(KNAPSACK)
    assert (seasoned.solve(model).values["x[2]"], model.x[2].value) == (1, 1)
    states = [*PACKAGES.values(), in_arrays]
    history = [state(problem_of([1, 2 + n], [[1, 1]], row_lower=1)) for n, state in enumerate(states)]
    assert seasoned.learn(history, budget=300).evidence.used == len(states)
    with pytest.raises(InputError, match="1 usable model"):
        seasoned.learn(model)
