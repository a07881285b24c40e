"""`seasoned acquire` on files as planners keep them."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from acquisition_cases import as_grid, as_matches, is_season, rosters, season
from click.testing import CliRunner
from fuzzing import fuzz, saved_mutant

import seasoned
from seasoned import InputError, tables
from seasoned.acquisition import Interview, acquire
from seasoned.acquisition.examples.batches import read_batches
from seasoned.cli.acquire import acquire as command

STAFF = ["Ann", "Bob", "Cy", "Dee", "Ed", "Flo", "Gus", "Hal Smith"]
DAYS = [f"2026-03-{day:02}" for day in range(1, 22)]
WEEK = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]
ROSTERS = np.array(["", "Early", "Late", "Night"])[rosters(7, 8, 21, np.random.default_rng(0))]
SAVED = Path(__file__).parents[1] / "saved"


def run(*arguments, typed=None, code=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout


def grid(cells):
    return [["Staff", *DAYS], *([name, *row] for name, row in zip(STAFF, cells, strict=True))]


def listed(cells):
    rows = [[n, DAYS[day], STAFF[who], cells[who, day]] for n, (who, day) in enumerate(np.argwhere(cells != ""))]
    return [["id", "Date", "Staff", "Shift"], *rows[::-1]]


def untidy(cells):
    header, *rows = grid(np.char.lower(cells))
    return [
        ["Ward 7, March"],
        [],
        [*header, "Total"],
        ["", *WEEK * 3],
        *([*row, 15] for row in rows[::-1]),
        [],
        ["Checked by Jo"],
    ]


def with_margins(cells):
    header, *rows = grid(cells)
    counts = [[shift, "", *(cells == shift).sum(axis=0), "", ""] for shift in ("Early", "Late", "On duty")]
    rows = [[row[0], f"Band {5 + n % 2}", *row[1:], 112.5, "new" * (n == 2)] for n, row in enumerate(rows)]
    return [[header[0], "Grade", *header[1:], "Hours", "Notes"], *rows, [], *counts]


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    for number, cells in enumerate(ROSTERS[:6]):
        tables.write_table(folder / f"{number}.csv", grid(cells))
    run(folder, "-o", folder / "ward.rules")
    return folder / "ward.rules"


@pytest.mark.parametrize("form, ending", [(listed, "csv"), (untidy, "xlsx"), (with_margins, "csv")])
def test_every_form_gives_the_same_rules(ward, tmp_path, form, ending):
    for number, cells in enumerate(ROSTERS[:6]):
        tables.write_table(tmp_path / f"{number}.{ending}", form(cells))
    rules = acquire(tmp_path)
    assert rules.rules == seasoned.load(ward).rules
    assert "for each staff: night is never followed by early" in str(rules).lower()
    assert rules.accepts(rules.solve())


def test_check_names_and_marks_the_cells(ward, tmp_path):
    cells = ROSTERS[6].copy()
    tables.write_table(tmp_path / "good.csv", untidy(cells))
    cells[1, :4], cells[2, :3] = ["", "Night", "Early", ""], ["", "Erly", ""]
    tables.write_table(tmp_path / "bad.csv", grid(cells))
    bad, good = map(json.loads, run("check", ward, tmp_path, "--json").splitlines())
    assert good["accepted"] and [violation["cells"] for violation in bad["violations"]] == [["C4"], ["C3", "D3"]]
    assert "[Bob, 2026-03-02] and" in run("check", ward, tmp_path / "bad.csv", "--mark", tmp_path / "marked.xlsx")
    comments = zipfile.ZipFile(tmp_path / "marked.xlsx").read("xl/comments1.xml").decode()
    assert comments.count("<comment ") == 3 and 'ref="D3"' in comments


def test_plan_completes_a_table_or_names_the_conflict(ward, tmp_path, monkeypatch):
    monkeypatch.setattr("seasoned.acquisition.solving.planning.FOR_PLACES", 120)  # So that no machine is too slow.
    cells = np.full((8, 21), "", object)
    cells[0, 3] = "night"
    tables.write_table(tmp_path / "wishes.csv", grid(cells))
    run("plan", ward, "--from", tmp_path / "wishes.csv", "-o", tmp_path / "plan.xlsx")
    assert tables.read_grid(tmp_path / "plan.xlsx").cells[1, 4] == "Night"
    assert "accepted" in run("check", ward, tmp_path / "plan.xlsx")
    run("edit", ward, "--add", "[ann, 2026-03-05] == late", "-o", tmp_path / "edited.rules")
    conflict = run("plan", tmp_path / "edited.rules", "--from", tmp_path / "wishes.csv").splitlines()
    assert len(conflict) == 4 and "Night is never followed by Late (at Staff Ann)" in conflict[1]


def test_edit_weigh_and_export(ward, tmp_path):
    edited = run("edit", ward, "--drop", 2, "--high", 5, 3, "--weight", 3, 2, "-o", tmp_path / "new.rules")
    assert "at most 3 consecutive" in edited and "Soft" in edited and "Late is never" not in edited
    assert run("show", tmp_path / "new.rules") == edited
    assert "of 1 chosen plan" in run("weigh", tmp_path / "new.rules", ward.parent / "0.csv")
    program = {}
    exec(run("export", ward), program)
    assert program["model"].solve("ortools", num_workers=1)
    assert seasoned.load(ward).accepts(np.array(["", "Early", "Late", "Night"])[program["x"].value()])


def test_a_list_of_matches_carries_over_to_other_teams(tmp_path):
    first, second = (as_matches(season(12, np.random.default_rng(seed)), f"Club {seed}") for seed in (0, 1))
    tables.write_table(
        tmp_path / "season.csv", first.assign(goals=np.arange(len(first)) % 4).sample(frac=1, random_state=0)
    )
    rules = acquire(tmp_path / "season.csv")
    assert rules.accepts(second) and is_season(as_grid(rules.solve()))
    assert rules.accepts(second.to_dict("records")) and acquire([first.to_numpy()]).accepts(second.to_numpy())
    second.loc[[0, 40], "round"] = second.loc[[40, 0], "round"].to_numpy()
    assert not rules.accepts(second)
    with pytest.raises(InputError, match=r"Example 1, cell .*already filled by row 2"):
        acquire([second])


def test_a_grid_of_opponents_by_name():
    def named(seed, names):
        cells = [
            [f"@{names[-v - 1]}" if v < 0 else names[v - 1] for v in row]
            for row in season(8, np.random.default_rng(seed))
        ]
        return pd.DataFrame(cells, names, [f"Week {week + 1}" for week in range(14)])

    rules = acquire(named(0, STAFF))
    plan, other = rules.solve(), named(1, [f"Club {number}" for number in range(8)])
    assert rules.accepts(other) and rules.accepts(plan) and set(plan.loc["Ann"].str.lstrip("@")) == set(STAFF[1:])
    other.iloc[0, :2] = other.iloc[0, 1::-1].to_numpy()
    assert not rules.accepts(other)


@pytest.mark.parametrize(
    "second, message",
    [
        ("1,2,3\n2,3,1\n3,1,2\n1,2,3\n", r"[ab]\.csv, cell A\d: the table has \d x 3 cells, where \d x 3 are expected"),
        ("1,2,3\n2,x,1\n3,1,2\n", r"b\.csv, cell B2: 'x' is not a whole number"),
        ("1,2,3\n2,2.5,1\n3,1,2\n", r"b\.csv, cell B2: '2.5' is not a whole number"),
        ("1,2,3\n2,3,1\n3,,2\n", r"b\.csv, cell B3: it is empty"),
        ("1,2,3\n2,3,?\n3,1,2\n", r"b\.csv, cell C2: it is left open"),
    ],
)
def test_a_faulty_table_is_refused_at_its_cell(tmp_path, second, message):
    (tmp_path / "a.csv").write_text("1,2,3\n3,1,2\n2,3,1\n")
    (tmp_path / "b.csv").write_text(second)
    with pytest.raises(InputError, match=message):
        acquire(tmp_path)


def test_a_list_that_lacks_a_column_is_not_taken_for_a_grid():
    with pytest.raises(InputError, match="neither a grid nor a list"):
        acquire(as_matches(season(6, np.random.default_rng(0)), "Club ").drop(columns="team2"))


@pytest.mark.parametrize("days", ["Sun Mon Tue Wed Thu Fri Sat", "Mo Di Mi Do Fr Sa So"])
def test_a_lists_days_keep_the_order_of_its_rows(days):
    rows = [(STAFF[who], days.split()[day], ROSTERS[0, who, day]) for who, day in np.argwhere(ROSTERS[0, :, :7] != "")]
    table = pd.DataFrame(rows, columns=["Staff", "Day", "Shift"])
    assert acquire(table).frame.arrays[0].ticks[1] == tuple(days.split())


def test_data_frames_keep_their_labels():
    frames = [pd.DataFrame(cells, STAFF, DAYS).replace("", None) for cells in ROSTERS]
    plan = acquire(frames).solve()
    assert (list(plan.index), list(plan.columns)) == (STAFF, DAYS)


def test_the_terminal_interview_undoes_saves_and_resumes(tmp_path):
    rules, start = tmp_path / "free.rules", ["interview", "--shape", "3", "--values", "a,b,c", "-o"]
    assert "Not proved after 2 questions" in run(*start, rules, typed="n\nu\nwhat\ny\n?\nr\ns\n")
    with pytest.raises(InputError, match="--resume"):
        run(*start, rules)
    assert "Proved" in run("interview", "--resume", f"{rules}.answers", "-o", rules, typed="y\n" * 50)
    assert len(seasoned.load(rules).plans(99)) == 27


def test_suggestions_and_arguments_in_the_terminal(tmp_path):
    assert "1 of 1 suggestion accepted" in run("suggest", "--shape", "2x2", "--values", "1..2", typed="nonsense\nok\n")
    (tmp_path / "arguments.csv").write_text('Kind,Constraints\nnecessary,"[1] < [2]; [3] = 2"\nnegative,[2] = [3]\n')
    run("argue", tmp_path / "arguments.csv", "--shape", 3, "--values", "1..3", "-o", tmp_path / "argued.rules")
    assert {tuple(plan[1:]) for plan in seasoned.load(tmp_path / "argued.rules").plans(9)} == {(3, 2)}


def test_files_of_format_1_open():
    rules = seasoned.load(SAVED / "format-1.rules")
    assert rules.accepts(pd.DataFrame(ROSTERS[6], STAFF, DAYS)) and "Night is never followed by Early" in str(rules)
    assert Interview.load(SAVED / "format-1.answers").rules().questions == 10


@pytest.mark.parametrize(
    "old, new", [('"sides": [1, 0]', '"sides": [1, 0, 7]'), ('"Runs"', '"eval"'), ('"high": 5', '"high": "5"')]
)
def test_a_damaged_rule_set_is_refused(ward, tmp_path, old, new):
    manifest = zipfile.ZipFile(ward).read("manifest.json").decode()
    with zipfile.ZipFile(tmp_path / "damaged.rules", "w") as archive:
        archive.writestr("manifest.json", manifest.replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        seasoned.load(tmp_path / "damaged.rules")


def test_files_of_format_2_open():
    rules = seasoned.load(SAVED / "format-2.rules")
    assert rules.habits and "weekends" in str(rules) and "minutes worked" in str(rules)
    assert Interview.load(SAVED / "format-2.answers").rules().questions == 10


def test_wishes_new_names_hours_and_json(ward, tmp_path):
    run("edit", ward, "--rename", "Ann", "=SUM(A1)", "-o", tmp_path / "new.rules")
    wish = "[=SUM(A1), 2026-03-04] = night"
    plan = json.loads(run("plan", tmp_path / "new.rules", "--wish", wish, "--json", "-o", tmp_path / "plan.csv"))
    assert plan["rows"][1][0] == "=SUM(A1)" and plan["rows"][1][4] == "Night"
    assert "\n'=SUM(A1)," in (tmp_path / "plan.csv").read_text()
    assert "accepted" in run("check", tmp_path / "new.rules", tmp_path / "plan.csv")
    assert json.loads(run("show", ward, "--json").splitlines()[1])["basis"] == "observed"
    assert len(run("show", ward, "--habits").splitlines()) == len(seasoned.load(ward).habits) > 0
    with pytest.raises(InputError, match="No example holds 'Day'"):
        run(ward.parent, "--hours", "Night=10,Day=7.5")


def test_a_marked_copy_never_replaces_its_table(ward, tmp_path):
    tables.write_table(tmp_path / "draft.xlsx", grid(ROSTERS[6]))
    with pytest.raises(InputError, match="Name a new file"):
        seasoned.load(ward).mark(tmp_path / "draft.xlsx", tmp_path / "draft.xlsx")
    before = (tmp_path / "draft.xlsx").read_bytes()
    run("check", ward, tmp_path, "--mark", tmp_path / "draft.xlsx", code=2)
    assert (tmp_path / "draft.xlsx").read_bytes() == before


def as_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


SAMPLES = {
    "grid": with_margins(ROSTERS[0]),
    "list": listed(ROSTERS[0, :, :5]),
    "matches": [["round", "home", "away"], *as_matches(season(6, np.random.default_rng(0)), "Club ").to_numpy()],
    "numbers": season(6, np.random.default_rng(0)),
    "opponents": [
        ["", *range(1, 11)],
        *(
            [STAFF[n], *("@" * int(v < 0) + STAFF[abs(v) - 1] for v in row)]
            for n, row in enumerate(season(6, np.random.default_rng(0)))
        ),
    ],
}


@pytest.mark.parametrize("form", SAMPLES)
def test_a_damaged_table_is_read_or_refused(tmp_path, form):
    (tmp_path / "clean.csv").write_text(sample := as_csv(SAMPLES[form]))
    layout, (batch,) = read_batches(tmp_path / "clean.csv", None)
    rules = seasoned.Rules(batch.frame, (), layout)
    for read in (lambda path: read_batches(path, None), rules.violations, lambda path: rules.read(path, partial=True)):
        assert fuzz(read, sample, tmp_path / "damaged.csv", 15)["read"]


def test_a_damaged_rule_set_is_usable_or_refused(tmp_path):
    def use(rules):
        return str(rules), rules.accepts(np.zeros(rules.frame.arrays[0].shape, int))

    assert fuzz(seasoned.load, SAVED / "format-1.rules", tmp_path / "x.rules", 30, use=use, mutate=saved_mutant)["read"]


def test_a_column_that_holds_what_the_days_hold_is_no_margin():
    table = pd.DataFrame(ROSTERS[0, :, :8], STAFF, [*WEEK, "Holiday"]).assign(Ward="West")
    assert read_batches(table, None)[1][0].frame.arrays[0].ticks[1] == (*WEEK, "Holiday")


@pytest.mark.parametrize(
    "first, spelling",
    [
        *(("1999-12-20", spelling) for spelling in ("%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%a %d %B %Y", "%b %d, %Y")),
        *(("2028-01-24", spelling) for spelling in ("%d/%m", "%d.%m.", "%a %m/%d")),
    ],
)
def test_a_lists_dates_are_put_in_order_however_they_are_spelled(first, spelling):
    days, cells = pd.date_range(first, periods=42).strftime(spelling), np.hstack(ROSTERS[:2])
    rows = [(STAFF[who], days[day], cells[who, day]) for who, day in np.argwhere(cells != "")]
    table = pd.DataFrame(rows, columns=["Staff", "Day", "Shift"]).sample(frac=1, random_state=0)
    assert read_batches(table, None)[1][0].frame.arrays[0].ticks[1] == tuple(days)


@pytest.mark.parametrize("spelling", ["%a %d", "%d %b", "%a %d/%m/%Y"])
def test_a_grids_days_keep_their_places_where_two_periods_share_labels(spelling):
    starts = "2026-01-19", "2026-01-26"
    frames = [pd.DataFrame(ROSTERS[0], STAFF, pd.date_range(day, periods=21).strftime(spelling)) for day in starts]
    first, second = read_batches(frames, None)[1][0].good
    assert (first == second).all()


def test_lists_of_matches_may_differ_in_size():
    six, eight, ten = (as_matches(season(teams, np.random.default_rng(0)), "Club ") for teams in (6, 8, 10))
    rules = acquire([six, eight], any_size=True)
    assert rules.accepts(six) and all(violation.number for violation in rules.violations(ten))
    smaller = rules.resized((6, 10))
    assert is_season(as_grid(smaller.solve().astype(str)), calm=False)


def test_a_mistyped_subcommand_is_not_taken_for_a_file():
    assert "Did you mean 'check'?" in CliRunner().invoke(command, ["chek", "ward.rules"]).output


@pytest.mark.parametrize("example", [pd.DataFrame(), [{}], {}], ids=["frame", "records", "arrays"])
def test_an_empty_table_is_refused(example):
    with pytest.raises(InputError, match="Example 1: it is empty"):
        acquire([example])
