"""The runs that the embedding benchmark times. Each goes from a fitted model to an answer, with SCIP on one thread."""

import resource
import time
import warnings
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from embedding_cases import Case, fit_case
from pyomo.contrib.solver.solvers.scip.scip_direct import ScipDirect

import seasoned

GAP = 1e-4


def in_scip(case: Case, add):
    model = pyscipopt.Model()
    x = [model.addVar(lb=lower, ub=upper) for lower, upper in case.ranges]
    for side in case.sides(x):
        model.addCons(side)
    model.setObjective(add(model, x), "maximize")

    def solve(seconds: float) -> tuple:
        model.hideOutput()
        model.setParams({"limits/gap": GAP, "limits/time": seconds})
        model.optimize()
        found = (model.getObjVal(), [model.getVal(v) for v in x]) if model.getNSols() else (None, None)
        return model.getStatus() in ("optimal", "gaplimit"), model.getDualbound(), *found

    return solve


def in_pyomo(case: Case, add):
    model = pyo.ConcreteModel()
    x, output = add(model)
    model.sides = pyo.ConstraintList()
    for side in case.sides(x):
        model.sides.add(side)
    model.objective = pyo.Objective(expr=output, sense=pyo.maximize)

    def solve(seconds: float) -> tuple:
        options = {"load_solutions": False, "raise_exception_on_nonoptimal_result": False}
        result = ScipDirect().solve(model, rel_gap=GAP, time_limit=seconds, **options)
        if result.incumbent_objective is None:
            return False, result.objective_bound, None, None
        result.solution_loader.load_vars()
        solved = result.termination_condition.name == "convergenceCriteriaSatisfied"
        return solved, result.objective_bound, result.incumbent_objective, [pyo.value(v) for v in x]

    return solve


def omlt(case: Case):
    from omlt import OmltBlock

    def add(model):
        model.trained = OmltBlock()
        model.trained.build_formulation((_omlt_network if hasattr(case.model, "coefs_") else _omlt_trees)(case))
        return list(model.trained.inputs.values()), model.trained.outputs[0]

    return in_pyomo(case, add)


def _omlt_trees(case: Case):
    import onnxmltools
    import skl2onnx
    from omlt.gbt import GBTBigMFormulation, GradientBoostedTreeModel

    if hasattr(case.model, "booster_"):
        tensor = onnxmltools.convert.common.data_types.FloatTensorType([None, len(case.lower)])
        graph = onnxmltools.convert_lightgbm(case.model, initial_types=[("x", tensor)])
    else:
        graph = skl2onnx.to_onnx(case.model, case.lower[None].astype(np.float32))
    return GBTBigMFormulation(GradientBoostedTreeModel(graph, scaled_input_bounds=dict(enumerate(case.ranges))))


def _omlt_network(case: Case):
    from omlt.neuralnet import NetworkDefinition, ReluBigMFormulation
    from omlt.neuralnet.layer import DenseLayer, InputLayer

    network, last = NetworkDefinition(scaled_input_bounds=dict(enumerate(case.ranges))), InputLayer([len(case.lower)])
    network.add_layer(last)
    for weights, bias in zip(case.model.coefs_, case.model.intercepts_, strict=True):
        activation = "linear" if weights is case.model.coefs_[-1] else "relu"
        layer = DenseLayer(last.output_size, [len(bias)], weights=weights, biases=bias, activation=activation)
        network.add_layer(layer)
        network.add_edge(last, layer)
        last = layer
    return ReluBigMFormulation(network)


def pyscipopt_ml(case: Case):
    from pyscipopt_ml import add_predictor_constr

    return in_scip(case, lambda model, x: add_predictor_constr(model, case.model, x).output[0][0])


def embed_pyscipopt(case: Case):
    return in_scip(case, lambda model, x: seasoned.embed(model, case.model, x).outputs[0])


def embed_pyomo(case: Case):
    def add(model):
        model.x = pyo.Var(range(len(case.lower)), bounds=lambda _, index: case.ranges[index])
        return list(model.x.values()), seasoned.embed(model, case.model, model.x).outputs[0]

    return in_pyomo(case, add)


def embed_pulp(case: Case) -> None:
    import pulp

    model = pulp.LpProblem()
    seasoned.embed(model, case.model, [model.add_variable(f"x{j}", *span) for j, span in enumerate(case.ranges)])


def embed_highspy(case: Case) -> None:
    import highspy

    model = highspy.Highs()
    seasoned.embed(model, case.model, [model.addVariable(*span) for span in case.ranges])


def optimize(case: Case):
    from scipy.optimize import Bounds, LinearConstraint

    def solve(seconds: float) -> tuple:
        sides = LinearConstraint(case.rows, case.row_lower, case.row_upper)
        bounds = Bounds(case.lower, case.upper)
        best = seasoned.optimize(case.model, bounds, maximize=True, constraints=sides, time_limit=seconds)
        return best.status == "optimal", best.bound, best.objective, best.x

    return solve


def timed(method: str, name: str, data: Path, cap: float | None, seed: int = 0) -> dict:
    """Build and, with a `cap` in seconds, solve. Other models go first, to pay for imports and compiled code."""
    warnings.simplefilter("ignore")
    build = globals()[method]
    kind = name.split("-")[0]
    sizes = ["2"] if kind != "relu" else ["1x32", "2x32"] if method == "optimize" else ["2x4"]
    for size in sizes:
        solve = build(fit_case(f"{kind}-{size}/thermal", data, seed + 1))
        if cap:
            solve(1)
    case, started = fit_case(name, data, seed), time.perf_counter()
    solve = build(case)
    run = {"built": time.perf_counter() - started}
    if cap:
        solved, bound, objective, x = solve(max(cap - run["built"], 0.01))
        seconds = time.perf_counter() - started
        error = None if x is None else abs(float(case.model.predict(np.array([x], float))[0]) - objective)
        run |= {"seconds": min(seconds, cap), "solved": bool(solved and seconds < cap)}
        run |= {"bound": bound, "objective": objective, "error": error}
    return run | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}
