"""The plugins beside the packages' own solvers."""

import subprocess
import sys
from pathlib import Path

import pulp
import pyomo.environ as pyo
import pytest
from pytest import approx
from scipy.optimize import milp as scipy_milp
from stated import in_arrays, in_pulp, in_pyomo
from witnesses import INF, problem_of

import seasoned
from seasoned import PulpSolver, milp
from seasoned.families import SetCover
from seasoned.plugins import calls

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SAVED = Path(__file__).parents[1] / "saved" / "format-1.playbook"
ROWS = [[1, 1, 1], [1, 3, 0], [0, 1, 2], [1, -1, 0]]
SIDES = {"row_lower": [-INF, -INF, 1, -9], "row_upper": [4.5, 6, INF, INF], "upper": [3, INF, INF]}
INFEASIBLE, UNBOUNDED = problem_of([1], [[2]], 1, 1), problem_of([-1, 0], [[1, -1]], 0, 0)
HARD = SetCover(rows=1000, columns=1000).instance(0)


def small(integer=False, maximize=True):
    cost = [sign * (1 if maximize else -1) for sign in (3, 2.5, 1)]
    return problem_of(cost, ROWS, integer=integer, maximize=maximize, offset=2, **SIDES)


@pytest.fixture
def passed(monkeypatch):
    """The arguments that the plugins gave to `solve`."""
    seen = {}
    monkeypatch.setattr(calls, "solve", lambda problem, **given: seen.update(given) or seasoned.solve(problem))
    return seen


@pytest.mark.parametrize("imports", ["seasoned, pyomo.environ as pyo", "pyomo.environ as pyo, seasoned"])
def test_importing_seasoned_before_or_after_pyomo_is_enough(imports):
    script = f"import {imports}; assert pyo.SolverFactory('seasoned').available()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize("maximize", [False, True])
def test_pyomo_gets_what_its_own_highs_gives(maximize, later):
    found = []
    for name in ("highs", "seasoned"):
        model = in_pyomo(small(maximize=maximize))
        model.dual, model.rc = (pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2))
        results = pyo.SolverFactory(name).solve(model, load_solutions=not later)
        pyo.assert_optimal_termination(results)
        if later:
            assert model.x[0].value is None
            model.solutions.load_from(results)
        assert not model.x[0].stale
        found.append(
            [results.problem.lower_bound, results.problem.upper_bound, *(one.value for one in model.x.values())]
            + [model.dual[row] for row in model.rows.values()]
            + [model.rc[one] for one in model.x.values()]
        )
    assert found[1] == approx(found[0])


def test_pyomo_slacks():
    model = in_pyomo(small(integer=True))
    model.slack = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    pyo.SolverFactory("seasoned").solve(model)
    first, _, third, _ = model.rows.values()
    assert (model.slack[first], model.slack[third]) == approx((first.uslack(), -third.lslack()))


@pytest.mark.parametrize(
    ("problem", "ending"), [(INFEASIBLE, "infeasible"), (UNBOUNDED, "unbounded"), (HARD, "maxTimeLimit")]
)
def test_pyomo_is_told_how_it_ended(problem, ending):
    results = pyo.SolverFactory("seasoned").solve(in_pyomo(problem), timelimit=0.3 if problem is HARD else None)
    assert results.solver.termination_condition == ending
    assert not pyo.check_optimal_termination(results)


def test_pyomo_options_in_any_solvers_spelling(passed, caplog):
    model, solver = (
        in_pyomo(small(True)),
        pyo.SolverFactory("seasoned", playbook=SAVED, record="kept", options={"threads": 0}),
    )
    solver.options["MIPGap"], solver.options["limits/time"], solver.options["MIPFocus"] = "0.01", 5, 1
    model.x[1].value = 1
    solver.solve(model, options={"tmlim": 9}, warmstart=True, symbolic_solver_labels=True, options_string="seed=3")
    assert passed == {
        "playbook": SAVED,
        "record": "kept",
        "gap": 0.01,
        "time_limit": 9,
        "seed": 3,
        "start": {"x[1]": 1},
        "duals": False,
        "log": False,
    }
    assert "ignores MIPFocus." in caplog.text
    solver.solve(model)
    assert (passed["time_limit"], passed["start"]) == (5, None)


def test_record_keeps_each_solve(tmp_path):
    pyo.SolverFactory("seasoned", record=tmp_path).solve(in_pyomo(small(True)))
    in_pulp(small(True)).solve(PulpSolver(msg=False, record=tmp_path))
    assert [seasoned.solve(path).objective for path in tmp_path.glob("*.mps.gz")] == [13.5, 13.5]


def test_a_missing_playbook_is_named():
    with pytest.raises(seasoned.InputError, match=r"absent\.playbook"):
        pyo.SolverFactory("seasoned", playbook="absent.playbook").solve(in_pyomo(small()))


def test_the_log_goes_where_the_packages_send_it(capsys, tmp_path):
    pyo.SolverFactory("seasoned").solve(in_pyomo(small()), tee=True)
    assert "Objective value" in capsys.readouterr().out
    in_pulp(small()).solve(PulpSolver(msg=False, logPath=tmp_path / "log"))
    assert ("Objective value" in (tmp_path / "log").read_text(), capsys.readouterr().out) == (True, "")


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("mip", [False, True])
def test_pulp_gets_what_cbc_gives(maximize, mip):
    found = []
    for solver in (pulp.PULP_CBC_CMD(msg=False, mip=mip), PulpSolver(SAVED, msg=False, mip=mip)):
        model = in_pulp(small(True, maximize))
        numbers = [model.solve(solver), model.sol_status, model.objective.value()]
        numbers += [one.value() for one in model.variables()] + [row.slack for row in model.constraints()]
        found.append(numbers + [one.dj for one in model.variables()] + [row.pi for row in model.constraints()])
    assert found[1] == approx(found[0], abs=1e-6)


def test_pulp_is_told_how_it_ended_and_keeps_no_stale_value():
    solver = PulpSolver(msg=False)
    assert in_pulp(UNBOUNDED).solve(solver) == pulp.LpStatusUnbounded
    model = in_pulp(small(True))
    model.solve(solver)
    model += model.variables()[0] >= 9
    assert (model.solve(solver), model.variables()[0].value()) == (pulp.LpStatusInfeasible, None)
    model = in_pulp(HARD)
    for variable in model.variables():
        variable.setInitialValue(1)
    model.solve(PulpSolver(msg=False, timeLimit=0.3, warmStart=True))
    assert (model.status, model.sol_status) == (pulp.LpStatusOptimal, pulp.LpSolutionIntegerFeasible)


def test_another_solvers_word_for_no_time_limit_is_taken():
    assert in_pulp(small()).solve(PulpSolver(msg=False, timeLimit=1e20)) == pulp.LpStatusOptimal


def test_pulp_without_an_objective_or_without_anything():
    model = in_pulp(small(True))
    model.objective = None
    assert (model.solve(PulpSolver(msg=False)), model.valid(1e-9)) == (pulp.LpStatusOptimal, True)
    assert pulp.LpProblem().solve(PulpSolver(msg=False)) == pulp.LpStatusOptimal


@pytest.mark.parametrize("listed", [["sec 7", "seed=4"], ["--tmlim", "7", "--seed", "4"], [("sec", 7), ("Seed", 4)]])
def test_pulp_options(passed, listed):
    in_pulp(small()).solve(PulpSolver(msg=False, gapRel=0.02, threads=2, record="kept", options=listed))
    assert passed == {
        "gap": 0.02,
        "threads": 2,
        "record": "kept",
        "time_limit": 7,
        "seed": 4,
        "start": None,
        "duals": True,
        "log": False,
    }


@pytest.mark.parametrize("problem", [small(True), INFEASIBLE])
def test_milp_answers_as_scipy_does(problem):
    ours, theirs = (solve(**in_arrays(problem), options={"mip_rel_gap": 0}) for solve in (milp, scipy_milp))
    assert ours.keys() == theirs.keys()
    assert (ours.status, ours.success, ours.fun) == (theirs.status, theirs.success, approx(theirs.fun))
