"""Every way must give the optimum of the model as written."""

import itertools
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pyscipopt
import pytest
from pyscipopt.recipes.nonlinear import set_nonlinear_objective
from pytest import approx
from reformulation import bin_packing, least_squares, scenarios, tight_assignment
from scipy.linalg import block_diag
from witnesses import INF, is_feasible, problem_of

import seasoned
from seasoned import InputError, search
from seasoned.families import SetCover
from seasoned.modellers.sources import as_problem
from seasoned.problem.blocks import Products, QuadraticObjective
from seasoned.search.reformulation import choosing, standalone
from seasoned.search.reformulation.choosing import Reformulation, Trial, ways_of
from seasoned.search.reformulation.way import Way
from seasoned.solvers import Answer, Limits, Request, highs, scip
from seasoned.solvers.scip_native import Native

EXACT = Limits(gap=0)
needs_gcg = pytest.mark.skipif(not find_spec("pygcgopt"), reason="GCG has no wheel for this Python or system.")


def block_model(seed, by_rows, size=1):
    """Blocks that are joined by rows or by columns, of any kinds of rows and columns. Some have no solution."""
    rng = np.random.default_rng(seed)
    count, height, width = rng.integers(2, 3 + 2 * size), rng.integers(1, 4), rng.integers(3, 6) * size
    copies = count if rng.random() < 0.3 else 1  # GCG treats equal blocks as one.

    def repeated(draw):
        return [draw() for _ in range(count // copies)] * copies

    matrix = block_diag(*repeated(lambda: rng.choice([-3, -1, 0, 1, 2, 4, 7], (height, width))))
    integer = np.concatenate(repeated(lambda: rng.random(width) < [0.6, 1][seed % 2] * by_rows))
    upper = np.concatenate(repeated(lambda: rng.choice([1, 1, 3, INF] if seed % 3 else [1], width)))
    lower = np.concatenate(repeated(lambda: rng.choice([0, 0, 0, -2] if seed % 3 else [0], width)))
    cost = np.concatenate(repeated(lambda: rng.integers(-9, 10, width) * rng.choice([1, 0.37])))
    point = np.concatenate(repeated(lambda: rng.integers(0, 2, width)))
    slack = np.hstack(repeated(lambda: rng.choice([0, 1, 3, INF], (2, height))))
    if by_rows:
        matrix = np.vstack([matrix, np.hstack(repeated(lambda: rng.choice([0, 1, 1, 2, -1], (3 * size, width))))])
        slack = np.hstack([slack, rng.choice([0, 1, INF], (2, 3 * size))])
    else:
        matrix = np.hstack([matrix, rng.integers(-5, 6, (len(matrix), 4))])
        integer, cost = np.append(integer, [1, 1, 1, seed % 2]), np.append(cost, rng.integers(-9, 10, 4))
        lower, upper = np.append(lower, [0, 0, -1, 0]), np.append(upper, [1, 1, 3, 2])
        point = np.append(point, rng.integers(0, 2, 4))
    middle = matrix @ point + (rng.random() < 0.15) * rng.choice([0.5, 9], len(matrix))
    sign, cost = rng.choice([1, -1]), np.where(np.isinf(upper), np.abs(cost), cost)
    sides, more = (middle - slack[0], middle + slack[1]), {"offset": rng.choice([0, -70.5]), "maximize": sign < 0}
    problem = problem_of(sign * cost, matrix, *sides, lower, upper, integer, **more)
    return replace(problem, row_names=["link" if row >= count * height else "own" for row in range(len(matrix))])


def quadratic_model(seed):
    """Binary and general integer columns, with products in any order and some of them repeated."""
    rng = np.random.default_rng(seed)
    wide = np.arange(6) < seed % 3
    first, second = rng.integers(0, 6, (2, 16))
    block = QuadraticObjective(Products(first, second, rng.integers(-9, 10, 16) / 2))
    more = {"offset": 3.5, "maximize": bool(seed % 2), "blocks": (block,)}
    return problem_of(rng.integers(-9, 10, 6), rng.integers(-2, 5, (2, 6)), -2, 5, -2 * wide, 1 + wide, **more)


def enumerated(problem):
    ranges = [np.arange(low, high + 1) for low, high in zip(problem.lower, problem.upper, strict=True)]
    points = [x for x in map(np.array, itertools.product(*ranges)) if is_feasible(problem, x)]
    return min(points, key=lambda x: problem.sign * problem.objective(x)), points[0]


def always(name, problem):
    """A policy that has seen only this way win."""
    trials = [Trial(way.name, way.features, 1, 9 if way.name == name else 0.1) for way in ways_of(problem)]
    return Reformulation.fit([trials])


@pytest.mark.parametrize("seed", range(8))
def test_each_form_of_a_quadratic_objective_has_the_optimum_of_brute_force(seed):
    problem, seen = quadratic_model(seed), []
    best, start = enumerated(problem)
    ways = ways_of(problem)
    assert len(ways) == 4 or (seed % 3 and len(ways) >= 2)
    for way in ways:
        answer = way.solve(Request(problem, EXACT, start=start, on_solution=seen.append))
        assert answer.status == "optimal"
        assert [problem.objective(answer.x), answer.bound] == approx([problem.objective(best)] * 2, abs=1e-4)
    assert {len(x) for x in seen} <= {6}


@pytest.mark.parametrize(
    ("name", "seeds"), [pytest.param("Dantzig-Wolfe", range(1, 7), marks=needs_gcg), ("Benders", range(6))]
)
def test_a_decomposition_has_the_optimum_of_another_solver(name, seeds):
    proved = 0
    for seed in seeds:
        problem = block_model(seed, name == "Dantzig-Wolfe")
        truth = highs.solve(Request(problem, EXACT))
        for way in [way for way in ways_of(problem) if way.name == name][:1]:
            answer = way.solve(Request(problem, EXACT))
            assert (answer.status == "optimal") == (truth.status == "optimal")
            if answer.status == "optimal":
                assert [problem.objective(answer.x), answer.bound] == approx([truth.bound] * 2, abs=1e-5)
                proved += 1
    assert proved >= 3


@pytest.mark.parametrize("seed", [2141, 2256, 2259])
def test_benders_keeps_the_optimum_under_large_costs(seed):
    """At SCIP's own settings, it proves wrong optima for these."""
    problem = block_model(seed, by_rows=False, size=2)
    problem = replace(problem, cost=1e5 * problem.cost)
    answer = next(way for way in ways_of(problem) if way.name == "Benders").solve(Request(problem, EXACT))
    assert (answer.status, answer.bound) == ("optimal", approx(highs.solve(Request(problem, EXACT)).bound))


@needs_gcg
def test_the_blocks_are_those_that_the_model_was_built_from_whatever_its_names():
    rng = np.random.default_rng(0)
    for problem, name, blocks in [(tight_assignment(rng, 20), "Dantzig-Wolfe", 5), (scenarios(rng, 7), "Benders", 7)]:
        nameless = replace(problem, row_names=[""] * problem.num_rows)
        assert next(way for way in ways_of(nameless) if way.name == name).features["number of blocks"] == blocks
    assert ways_of(bin_packing(rng, 15))[0].features["share of blocks that repeat another"] == approx(10 / 11)
    assert not Reformulation.applies(SetCover(rows=60, columns=90, density=0.1).instance(0, 0))


def test_a_model_without_an_optimum_is_left_to_the_plain_solver():
    problem = scenarios(np.random.default_rng(0), 3)
    policy = always("Benders", problem)
    assert policy.solve(Request(replace(problem, upper=np.where(problem.integer, 0, INF)))).status == "infeasible"
    endless = replace(problem, cost=-problem.cost, row_upper=problem.row_upper + INF)
    assert (ways_of(endless), policy.solve(Request(endless)).status) == ([], "no_optimum")


@pytest.mark.parametrize("claim", ["an infeasible point", "a bound past its own point", "infeasible", "a crash"])
@needs_gcg
def test_a_wrong_answer_never_passes(claim, monkeypatch):
    problem = tight_assignment(np.random.default_rng(0), 8)
    truth, policy, real = highs.solve(Request(problem, EXACT)), always("Dantzig-Wolfe", problem), ways_of(problem)[0]
    answers = {
        "an infeasible point": Answer("optimal", 0 * truth.x, 0.0),
        "a bound past its own point": replace(truth, bound=truth.bound + 1),
        "infeasible": Answer("infeasible"),
        "a crash": Answer("failed"),
    }
    monkeypatch.setattr(choosing, "ways_of", lambda _: [Way(real.name, real.features, lambda _: answers[claim])])
    answer = policy.solve(Request(problem, EXACT))
    assert (answer.status, problem.objective(answer.x), answer.bound) == ("optimal", *[approx(truth.bound)] * 2)


@needs_gcg
def test_without_gcg_its_ways_are_left_out(monkeypatch):
    problem = tight_assignment(np.random.default_rng(0), 8)
    policy = always("Dantzig-Wolfe", problem)
    monkeypatch.setattr(standalone, "find_spec", lambda _: None)
    assert (policy.choose(problem), policy.solve(Request(problem)).status) == (None, "optimal")
    with pytest.raises(InputError, match=r"\[gcg\]"):
        Reformulation.train([problem], 1)


@needs_gcg
def test_the_choice_follows_the_instance_and_survives_saving(tmp_path):
    rng = np.random.default_rng(0)

    def trials(problem, seconds):
        return [Trial(way.name, way.features, seconds, 1) for way in ways_of(problem)]

    losers = [trials(tight_assignment(rng, 16), 5) for _ in range(3)]
    Reformulation.fit([*losers, *(trials(bin_packing(rng, 12), 0.2) for _ in range(3))]).save(tmp_path / "a.policy")
    policy = seasoned.load(tmp_path / "a.policy")
    assert (policy.choose(bin_packing(rng, 15)).name, policy.choose(tight_assignment(rng, 20))) == (
        "Dantzig-Wolfe",
        None,
    )
    assert Reformulation.fit([trials(bin_packing(rng, 12), 0.2)]).choose(scenarios(rng, 3)) is None  # Nothing like it.
    assert (policy.promising, Reformulation.fit(losers).promising) == (True, False)


def test_collecting_times_every_way():
    trials = search.collect(Reformulation, least_squares(np.random.default_rng(0), 6), 60)
    assert {trial.way for trial in trials} == {"linearized", "linearized for HiGHS", "unlinearized", "convexified"}
    assert all(0 < trial.seconds < INF and 0 < trial.plain_seconds < INF for trial in trials)


@needs_gcg
def test_a_users_model_ends_optimal_at_the_root():
    problem, model = tight_assignment(np.random.default_rng(1), 16), pyscipopt.Model()
    model.hideOutput()
    Native(model, problem).add_rows(np.arange(problem.num_rows))
    assert always("Dantzig-Wolfe", problem).optimize(model).calls == 1
    assert (model.getStatus(), model.getNLPIterations()) == ("optimal", 0)
    assert model.getObjVal() == approx(scip.solve(Request(problem, EXACT)).bound)


@needs_gcg
def test_a_model_that_is_edited_after_it_got_the_policy_is_solved_as_edited():
    problem, model = tight_assignment(np.random.default_rng(1), 16), pyscipopt.Model()
    model.hideOutput()
    Native(model, problem).add_rows(np.arange(problem.num_rows))
    with search.attached(model, always("Dantzig-Wolfe", problem)):
        model.addVar(obj=-50, ub=1)
        model.optimize()
    assert model.getObjVal() == approx(highs.solve(Request(problem, EXACT)).bound - 50)


@pytest.mark.parametrize("sense", ["minimize", "maximize"])
@pytest.mark.parametrize("name", ["linearized for HiGHS", "convexified"])
def test_an_objective_that_is_written_as_a_row_is_recognized(name, sense):
    matrix, model = np.random.default_rng(0).integers(-9, 10, (8, 8)), pyscipopt.Model()
    model.hideOutput()
    x = [model.addVar(vtype="B") for _ in matrix]
    set_nonlinear_objective(
        model, 4 + 3 * x[0] + sum(int(q) * x[i] * x[j] for (i, j), q in np.ndenumerate(matrix)), sense
    )
    values = [4 + 3 * point[0] + point @ matrix @ point for point in itertools.product([0, 1], repeat=8)]
    problem, best = as_problem(model), min(values) if sense == "minimize" else max(values)
    policy = always(name, problem)
    assert problem.objective(policy.solve(Request(problem, EXACT), plain=None).x) == approx(best)
    policy.optimize(model)
    assert (model.getStatus(), model.getObjVal(), model.getNLPIterations()) == ("optimal", approx(best), 0)
