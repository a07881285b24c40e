"""The cases on which a soak test in `benchmarks` has found a fault, and the MIP soak's own ability to fail."""

from dataclasses import replace

import forced
import numpy as np
import pytest
import soak_mips
import soak_predictors
from soak_models import case, truth

import seasoned
from seasoned import search
from seasoned.search import nodes
from seasoned.solvers import Limits, Request, get_solver

pytestmark = pytest.mark.filterwarnings("ignore:PULP_CBC_CMD")

BARE = {"solver": "scip", "scip.presolve": "off", "scip.heuristics": "off"}


@pytest.mark.parametrize(
    ("family", "day", "choices", "way"),
    [
        pytest.param(1013, 0, {}, None, id="tiny costs"),
        pytest.param(1094, 6, BARE, None, id="tiny costs on SCIP"),
        pytest.param(1094, 0, {"solver": "scip", "reformulation": "on"}, "Benders", id="tiny costs by Benders"),
        pytest.param(1134, 1, {}, None, id="a budget of millions"),
        pytest.param(1171, 7, {"solver": "scip", "scip.presolve": "off"}, None, id="a big M without presolve"),
        pytest.param(1193, 7, BARE | {"scip.presolve": "default", "scip.lp/scaling": "0"}, None, id="no LP scaling"),
    ],
)
def test_it_agrees_with_the_witness(family, day, choices, way):
    model = case(family, day)
    result, _ = soak_mips.solve(model.problem, choices, way, {}, {"gap": 0, "seed": day})
    assert soak_mips.verdict(model, truth(model.plain), result, 0) == soak_mips.AGREES


@pytest.mark.parametrize("seed", [71399, 73952, 83811])
def test_a_predictor_agrees_with_brute_force(seed):
    assert soak_predictors.outcome(seed)["faults"] == {}


def test_a_race_keeps_a_solution_that_is_better_by_a_unit_in_millions():
    model = case(1, 0)
    problem, known = replace(model.plain, offset=1e9), truth(model.plain)
    start = dict(zip(problem.column_names, known.runner_up.tolist(), strict=True))
    assert seasoned.solve(problem, gap=0, threads=2, start=start).objective == known.optimum + 1e9


def test_a_node_policy_survives_branching_on_a_special_ordered_set():
    model, policy = case(21, 0), search.OracleNodes(np.ones(len(nodes.FEATURES)))
    settings = {"presolving": "off", "heuristics": "off", "separating": "off"}
    answer, (run,) = search.solve(Request(model.plain, Limits(gap=0), settings=settings), policy)
    assert (answer.status, run.calls > 1) == (truth(model.plain).status, True)


def test_the_soak_agrees_until_a_solver_is_made_to_lie(monkeypatch):
    tactics, highs = forced.fit([case(0, 20).problem], ["rounded_start"]), get_solver("highs")
    found = soak_mips.soak(3, range(1, 4), tactics)
    assert (found["lines"], found["counts"]["solves: agrees"] >= 9) == ([], True)

    def with_some_columns_fixed(request, solve=highs.solve):
        problem = request.problem
        return solve(replace(request, problem=problem.with_fixed(np.arange(problem.num_columns) < 4, problem.lower)))

    monkeypatch.setattr(highs, "solve", with_some_columns_fixed)
    assert soak_mips.soak(3, range(1, 3), tactics)["counts"]["solves: WRONG"]
