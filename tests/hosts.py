"""Each modelling package behind the same few calls, written as its users write them and solved at its defaults."""

import warnings
from dataclasses import replace

import numpy as np

import seasoned
from seasoned.problem import Problem, SparseRows


class User:
    integral = False
    solution = None
    status = None  # CP-SAT's, after a solve.

    def embed(self, predictor, x, **options):
        return seasoned.embed(self.model, predictor, x, **options)

    def linear(self, *terms):
        return sum(factor * variable for factor, variable in terms)

    def limit(self, expression, lower=None, upper=None):
        for row in ([] if lower is None else [expression >= lower]) + ([] if upper is None else [expression <= upper]):
            self.add(row)

    def add(self, row):
        self.model.add(row)


class Pyomo(User):
    def __init__(self):
        import pyomo.environ as pyo

        self.pyo, self.model = pyo, pyo.ConcreteModel()
        self.model.x, self.model.rows = pyo.VarList(), pyo.ConstraintList()
        self.add, self.value = self.model.rows.add, pyo.value

    def variable(self, lower, upper, integer=False):
        variable = self.model.x.add()
        variable.bounds, variable.domain = (lower, upper), self.pyo.Integers if integer else self.pyo.Reals
        return variable

    def solve(self, objective, maximize=True):
        self.model.goal = self.pyo.Objective(expr=objective, sense=self.pyo.maximize if maximize else self.pyo.minimize)
        self.pyo.SolverFactory("appsi_highs").solve(self.model)


class Pulp(User):
    def __init__(self):
        import pulp

        self.pulp, self.model, self.count = pulp, pulp.LpProblem(), 0
        self.add, self.value = self.model.addConstraint, pulp.value

    def variable(self, lower, upper, integer=False):
        self.count += 1
        return self.model.add_variable(f"x{self.count}", lower, upper, "Integer" if integer else "Continuous")

    def solve(self, objective, maximize=True):
        self.model.sense = self.pulp.LpMaximize if maximize else self.pulp.LpMinimize
        self.model.setObjective(objective + 0)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            assert self.model.solve(self.pulp.PULP_CBC_CMD(msg=False)) == 1


class Scip(User):
    def __init__(self):
        import pyscipopt

        self.model = pyscipopt.Model()
        self.model.hideOutput()
        self.add, self.value = self.model.addCons, self.model.getVal

    def variable(self, lower, upper, integer=False):
        return self.model.addVar(vtype="I" if integer else "C", lb=lower, ub=upper)

    def solve(self, objective, maximize=True):
        self.model.setObjective(objective, "maximize" if maximize else "minimize")
        self.model.optimize()
        assert self.model.getStatus() == "optimal"


class Highs(User):
    def __init__(self):
        import highspy

        self.model = highspy.Highs()
        self.model.silent()
        self.add, self.value = self.model.addConstr, self.model.val

    def variable(self, lower, upper, integer=False):
        span = -np.inf if lower is None else lower, np.inf if upper is None else upper
        return (self.model.addIntegral if integer else self.model.addVariable)(*span)

    def solve(self, objective, maximize=True):
        (self.model.maximize if maximize else self.model.minimize)(objective)
        assert self.model.getModelStatus().name == "kOptimal"


class CpSat(User):
    integral = True

    def __init__(self):
        from ortools.sat.python import cp_model

        self.model, self.solution = cp_model.CpModel(), cp_model.CpSolver()
        self.solution.parameters.num_workers = 1
        self.value = self.solution.float_value

    def variable(self, lower, upper, integer=True):
        return self.model.new_int_var(lower, upper, "")

    def solve(self, objective, maximize=True):
        (self.model.maximize if maximize else self.model.minimize)(objective)
        self.status = self.solution.solve(self.model).name
        assert self.status == "OPTIMAL"


class Cpmpy(User):
    integral = True

    def __init__(self):
        import cpmpy

        self.model, self.intvar = cpmpy.Model(), cpmpy.intvar

    def variable(self, lower, upper, integer=True):
        return self.intvar(lower, upper)

    def solve(self, objective, maximize=True):
        self.model.objective(objective, minimize=not maximize)
        self.model.solve("ortools", num_workers=1)
        self.status = self.model.status().exitstatus.name
        assert self.status == "OPTIMAL"

    def value(self, expression):
        return expression.value()


class Z3(User):
    def __init__(self):
        import z3

        self.z3, self.model = z3, z3.Optimize()

    def variable(self, lower, upper, integer=False):
        variable = self.z3.FreshInt() if integer else self.z3.FreshReal()
        self.limit(variable, lower, upper)
        return variable

    def linear(self, *terms):
        return super().linear(*((factor, self.z3.If(v, 1, 0) if self.z3.is_bool(v) else v) for factor, v in terms))

    def solve(self, objective, maximize=True):
        (self.model.maximize if maximize else self.model.minimize)(objective)
        assert self.model.check() == self.z3.sat

    def value(self, expression):
        found = self.model.model().eval(self.linear((self.z3.RealVal(1), expression)), model_completion=True)
        return float(found.as_fraction())


class Arrays(User):
    """A `Problem`, where a variable is a name and an expression is a dict."""

    def __init__(self):
        empty = dict.fromkeys(["cost", "lower", "upper", "integer", "row_lower", "row_upper"], ())
        self.model = Problem(**empty, matrix=SparseRows.from_dense(np.zeros((0, 0))), column_names=[], row_names=[])

    def _extend(self, matrix, **more):
        longer = {field: [*getattr(self.model, field), entry] for field, entry in more.items()}
        self.model = replace(self.model, matrix=matrix, **longer)

    def _dense(self, expression):
        terms = {expression: 1} if isinstance(expression, str) else expression
        return np.array([terms.get(name, 0) for name in self.model.column_names], float)

    def variable(self, lower, upper, integer=False):
        name, matrix = f"x{self.model.num_columns}", replace(self.model.matrix, width=self.model.num_columns + 1)
        lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
        self._extend(matrix, cost=0, lower=lower, upper=upper, integer=integer, column_names=name)
        return name

    def embed(self, predictor, x, **options):
        embedding = super().embed(predictor, x, **options)
        self.model = embedding.model
        return embedding

    def linear(self, *terms):
        return {variable: factor for factor, variable in terms}

    def limit(self, expression, lower=None, upper=None):
        matrix = SparseRows.stack([self.model.matrix, SparseRows.from_dense([self._dense(expression)])])
        sides = {"row_lower": -np.inf if lower is None else lower, "row_upper": np.inf if upper is None else upper}
        self._extend(matrix, **sides, row_names="row")

    def aim(self, objective, maximize=True):
        self.model = replace(self.model, cost=self._dense(objective), maximize=maximize)
        return self.model

    def solve(self, objective, maximize=True):
        self.solution = seasoned.solve(self.aim(objective, maximize), gap=1e-7)
        assert self.solution.status == "optimal"

    def value(self, expression):
        return self._dense(expression) @ self.solution.x


MIP = [Pyomo, Pulp, Scip, Highs, Arrays]
REAL = [*MIP, Z3]
ALL = [*REAL, CpSat, Cpmpy]
