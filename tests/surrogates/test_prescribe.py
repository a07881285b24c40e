import itertools
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy.optimize import linprog

from seasoned import InputError, surrogates, tables
from seasoned.cli.prescribe import prescribe as command
from seasoned.solvers import Clock
from seasoned.surrogates import Limit, Space
from seasoned.surrogates.limits import output_of
from seasoned.surrogates.models import MODELS
from seasoned.surrogates.regions import KINDS, fitted_region
from seasoned.surrogates.roles import Goal, assign, with_categories
from seasoned.surrogates.solving import Solution, Task

prescribe = partial(surrogates.prescribe, time_limit=1000)  # So that no answer depends on the machine's speed.
RNG = np.random.default_rng(0)
RUNS = pd.DataFrame(
    {"heat": RNG.uniform(20, 90, 150), "passes": RNG.integers(1, 6, 150), "age": RNG.choice([7, 28], 150)}
)
RUNS["mould"] = RNG.choice(["steel", "sand"], 150)
RUNS["gain"] = 0.1 * RUNS.heat + 2 * RUNS.passes + 0.1 * RUNS.age + 3 * (RUNS.mould == "sand")
RUNS["cost"] = RUNS.heat + 5 * RUNS.passes + RNG.normal(0, 2, 150)
LINEAR = {"maximize": "gain", "predict": "cost", "model": "linear", "trust": None}


@pytest.mark.parametrize("model", ["trees-40x6", "network-12"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_proved_optimum_is_the_best_trusted_point_of_the_grid(kind, model):
    space, rng = Space({"a": range(7), "b": range(7), "c": ["x", "y"]}, "a + 2 b <= 14"), np.random.default_rng(1)
    codes = np.clip(rng.integers(7, size=(40, 1)) + rng.integers(-1, 2, (40, 2)), 0, 6)
    points = space.spread(np.column_stack([codes, rng.integers(2, size=40)]).astype(float))
    gain, cost = (MODELS[model](space, points, points @ rng.normal(size=4) + rng.normal(size=40), 0) for _ in "ab")
    grid = space.spread(np.array(list(itertools.product(range(7), range(7), range(2))), float))
    rows, region = space.labelled(grid), fitted_region(space, points, kind, radius=0.6, clusters=2)
    allowed = space.holds(grid) & (region.excess(grid) <= 0)
    most = np.median(cost.predict(rows)[allowed]) + 1e-3
    task = Task(space, region, output_of(gain), [Limit("cost", [output_of(cost) + -most])])
    best = task.proved(Solution(), Clock())
    assert best.status == "optimal"
    assert best.value == approx(gain.predict(rows)[allowed & (cost.predict(rows) <= most)].max(), rel=2e-4)


def test_an_exact_formula_gives_the_true_optimum_under_limits_and_context():
    best = prescribe(RUNS, maximize="gain", ignore="cost", where="heat + 12 passes <= 100", fix={"Age": 7}, trust=None)
    assert best.inputs == {"heat": approx(40), "passes": 5, "age": 7, "mould": "sand"} and best.status == "optimal"
    assert best.predicted == {"gain": approx(17.7)} and best.binding == ["heat + 12 passes <= 100"]
    assert best.models["model"].tolist() == ["linear"] and best.nearest["mould"].iloc[0] == "sand"


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_the_answer_stays_on_the_ridge_that_the_rows_lie_on(kind):
    a = np.linspace(0, 1, 80)
    ridge = pd.DataFrame({"x0": a, "x1": a + np.random.default_rng(0).normal(0, 0.02, 80)}).eval("y = 2 * x0 - x1")
    best = prescribe(ridge, maximize="y", trust=kind)
    assert abs(best.inputs["x0"] - best.inputs["x1"]) < 0.1 and best.binding == ["the trust region"]
    if kind == "hull":
        assert best.objective == approx(-linprog(-ridge.y, A_eq=[np.ones(80)], b_eq=[1]).fun, abs=1e-3)


def test_limits_beyond_the_rows_move_only_the_inputs_that_they_must():
    a = np.linspace(0, 1, 80)
    best = prescribe(pd.DataFrame({"a": a, "b": a, "c": a, "y": a}), maximize="y", where="b <= 0.2", fix={"a": 1.5})
    assert best.inputs["c"] == approx(0.85, abs=0.05)  # That row is as far from the one limit as from the other.
    assert "standard deviations from the nearest row" in best.notes[-1]


def test_a_limit_on_an_outcome_keeps_a_margin_for_its_chance():
    plain, safe = (prescribe(RUNS, **LINEAR, where="cost <= 80", chance=chance) for chance in (0.5, 0.95))
    assert plain.predicted["cost"] == approx(80, abs=1e-2) and "cost <= 80" in safe.binding
    assert 1.2 < (80 - safe.inputs["heat"] - 5 * safe.inputs["passes"]) / 2 < 3  # In deviations of the true noise.


def test_a_class_is_limited_by_its_chance():
    table = RUNS.assign(cracked=np.where(RUNS.heat > 60, "yes", "no"))
    options = {"maximize": "heat", "decide": "heat", "ignore": ["gain", "cost"], "model": "trees-40x6"}
    best = prescribe(table, **options, predict="cracked", where="cracked == no")
    assert 55 < best.inputs["heat"] < 62 and best.predicted["cracked == no"] > 0.89


def test_alternatives_lie_apart_and_the_trade_off_falls(tmp_path):
    best = prescribe(RUNS, **LINEAR, alternatives=2, trade_off="min cost")
    choices = pd.DataFrame([each.inputs for each in (best, *best.alternatives)])
    assert len(choices.round().drop_duplicates()) == 3 and best.objective > best.alternatives[1].objective
    assert len(best.trade_off) >= 5 and (best.trade_off[["gain", "cost"]].diff().iloc[1:] < 0).all(axis=None)
    best.plot(tmp_path / "front.svg")
    assert "cost" in (tmp_path / "front.svg").read_text()


def test_the_survey_times_every_model_and_the_most_accurate_is_chosen():
    table = RUNS[["heat", "passes"]][:60].eval("y = abs(heat - 50) * passes")
    models = prescribe(table, minimize="y", survey=True, prove=False).models
    assert len(models) == len(MODELS) and models["solve_seconds"].notna().all()
    assert models.query("chosen")["error"].item() <= 1.02 * models["error"].min()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maximize": "gian"}, "Did you mean gain"),
        (
            {"where": ["heat >= 80", "age >= 0", "heat + passes <= 70"]},
            r"'heat >= 80' and 'heat \+ passes <= 70' cannot",
        ),
        ({"where": "heat >= 95"}, "with heat from 20.* to 89"),
        ({"where": "cost <= 5"}, "meets 'cost <= 5' with a chance of 0.9. The nearest has cost = 2"),
        ({"where": ["cost <= 50", "gain >= 22"]}, "together"),
        ({"minimize": "cost"}, "either to maximize or to minimize"),
        ({"fix": {"mould": "wax"}}, "never 'wax'"),
        ({"ignore": "cost"}, "two roles"),
    ],
)
def test_what_cannot_be_done_is_named(options, message):
    with pytest.raises(InputError, match=message):
        prescribe(RUNS, **LINEAR | options)


def test_the_command_reads_a_messy_workbook_like_the_clean_table(tmp_path):
    rows = RUNS.assign(mould=RUNS.mould.mask(RUNS.index % 9 == 0, RUNS.mould.str.upper()), id=range(150))
    tables.write_table(
        tmp_path / "t.xlsx", [["Trials"], [], rows.columns, *rows.to_numpy(), [50, None, 7, "sand", 1, 1, 150]]
    )
    arguments = [str(tmp_path / "t.xlsx"), "--maximize", "Gain", "--ignore", "cost", "--fix", "mould=Steel"]
    arguments += ["--time-limit", "1000"]
    printed = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).stdout)
    clean = prescribe(RUNS, maximize="gain", ignore="cost", fix={"mould": "steel"})
    assert (printed["status"], printed["inputs"]) == ("optimal", approx(clean.inputs))
    assert printed["predicted"] == approx(clean.predicted)
    assert all(words in CliRunner().invoke(command, arguments).stdout for words in ("cell B154", "id is left out"))


def test_serial_numbers_dates_and_null_are_not_recommended():
    days = np.repeat(pd.date_range("2024-01-01", periods=25), 6)
    rows = RUNS.assign(**{"Batch ID": np.random.default_rng(0).permutation(900)[:150], "day": days})
    rows.loc[rows.gain.nlargest(5).index, "mould"] = "NULL"
    best = prescribe(rows, **LINEAR)
    assert best.inputs.keys() == {"heat", "passes", "age", "mould"} and best.inputs["mould"] == "sand"


def test_no_spelling_of_a_date_or_of_a_run_number_is_an_input():
    days = pd.Series(np.repeat(pd.date_range("2024-01-01", periods=25), 6))
    forms = ["%Y/%m/%d", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%d %b %Y %H:%M"]
    rows = RUNS[["heat", "gain"]].assign(
        **{f"day {place}": days.dt.strftime(form) for place, form in enumerate(forms)},
        Test_Date=days.dt.strftime("%Y%m%d").astype(int),
        StdOrder=np.random.default_rng(0).permutation(150),
        blend=["10-10-10", "20-10-10"] * 75,
    )
    table = with_categories(rows)
    assert assign(table, [Goal.of("gain", None, table)], [], {}, (), (), ()).space.names == ["heat", "blend"]


def test_a_second_goal_or_value_does_not_replace_the_first():
    result = CliRunner().invoke(command, ["runs.csv", "--maximize", "gain", "--maximize", "cost"])
    assert result.exit_code == 2 and "--trade-off" in result.stderr
    assert "twice" in str(CliRunner().invoke(command, ["runs.csv", "--fix", "age=7", "--fix", "age=28"]).exception)


def test_a_verdict_is_predicted_and_a_doubtful_role_is_noted():
    verdicts = np.where(RUNS.heat + np.random.default_rng(0).normal(0, 6, 150) < 60, "yes", "no")
    quick = partial(prescribe, ignore="cost", model="linear", prove=False)
    assert quick(RUNS.assign(passed=verdicts), maximize="gain", where="passed == yes").inputs["heat"] < 60
    unclear = quick(RUNS.assign(whole=verdicts), maximize="gain", where="whole == yes")
    assert "whole is taken as an input" in unclear.notes[0]
    assert "heat is taken as a result, since it is the goal" in quick(RUNS, minimize="heat", predict="gain").notes[0]


@pytest.mark.parametrize("columns", [["cost", *RUNS.columns[:-1]], RUNS.rename(columns={"cost": "z"}).columns])
def test_a_result_that_is_not_named_is_predicted_and_not_chosen(columns):
    name, rows = ("z" if "z" in columns else "cost"), RUNS.assign(z=RUNS.cost)[columns]
    best = prescribe(rows, maximize="gain", where=f"{name} <= 70", model="linear")
    assert name in best.predicted and best.inputs["heat"] + 5 * best.inputs["passes"] <= 70
    assert name in prescribe(rows, maximize="gain", decide=name, model="linear", prove=False).inputs


def test_the_last_part_of_a_mixture_stays_an_input():
    rows = RUNS[["heat", "passes", "age", "gain"]].eval("filler = 200 - heat - passes")
    assert "filler" in prescribe(rows, maximize="gain", model="linear", prove=False).inputs


def test_an_input_stays_one_wherever_it_stands_and_whatever_it_is_called():
    rows = RUNS.rename(columns={"heat": "energy"})[["energy", "age", "mould", "gain", "passes"]]
    assert prescribe(rows, maximize="gain", model="linear").inputs.keys() == {"energy", "age", "mould", "passes"}
