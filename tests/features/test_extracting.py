import gzip
import itertools
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from fuzzing import caps, fuzz
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import seasoned
from seasoned import InputError, csp
from seasoned.cli.features import features as command
from seasoned.csp.engine import Engine, GaveUpError
from seasoned.families import SetCover
from seasoned.features.cnf_probes import dive, walk
from seasoned.features.dimacs import read_formula
from seasoned.features.extracting import Extractor, feature_tables
from seasoned.problem import SparseRows
from seasoned.tables import read_table

CLEAN = "p cnf 4 4\n1 -2 0\n-1 -3 4 0\n2 3 4 0\n-4 0\n"
CLAUSES = [[1, -2], [-1, -3, 4], [2, 3, 4], [-4]]
formulas = st.lists(
    st.dictionaries(st.integers(0, 5), st.sampled_from([-1, 1]), min_size=1, max_size=3), min_size=1, max_size=14
)


def arrays(clauses):
    matrix = SparseRows.from_dense([[clause.get(variable, 0) for variable in range(6)] for clause in clauses])
    return [(side.starts, side.columns, side.values) for side in (matrix, matrix.transposed())]


def measured(path, text=None, **options):
    if text:
        path.write_text(text)
    with Extractor(**options) as extractor:
        return extractor.extract(path).values


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "c note\nc\n" + CLEAN.replace("cnf 4 4", "cnf  4   4 ") + "%\n0\n\n",
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n").replace(" ", "\t"),
        CLEAN.replace("\n", "\r"),
        "p cnf 9 5\n1 -2 1 0 -1\nc between\n -3 4 0\n\n2 3 4 0 9 -9 0 -4",
    ],
)
def test_dimacs_as_it_is_written(tmp_path, text):
    (path := tmp_path / "a.cnf.gz").write_bytes(gzip.compress(text.encode()))
    formula = read_formula(path)
    assert [((columns + 1) * signs).tolist() for columns, signs in map(formula.row, range(len(formula)))] == CLAUSES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c only\n", "only comments"),
        ("c note\n1 2 0\n", "line 2: the header"),
        (CLEAN.replace("cnf", "wcnf"), "line 1: the header"),
        (CLEAN.replace("4 4", "4 4 2"), "line 1: the header"),
        (CLEAN[:-5], "declares 4 clauses, and there are 3"),
        (CLEAN.replace("2 3", "2 x"), "line 4: a clause holds more"),
        (CLEAN.replace("-1 -3", "-1-3"), "line 3: a clause holds more"),
        (CLEAN.replace("2 3", "2 " + "9" * 30), "line 4: literal 9+ is beyond"),
    ],
)
def test_bad_dimacs_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "a.cnf").write_text(text)
    with pytest.raises(InputError, match=rf"a\.cnf.*{cause}"):
        read_formula(path)


def test_the_48_features_of_a_small_formula(tmp_path):
    values = measured(tmp_path / "a.cnf", CLEAN)
    expected = {
        "clauses_per_variable": 1,
        "variable_degree_max": 3 / 4,
        "variable_degree_entropy": -0.75 * math.log(0.75) - 0.25 * math.log(0.25),
        "clause_degree_min": 1 / 4,
        "neighbours_mean": 3 / 4,
        "clause_imbalance_mean": (0 + 1 / 3 + 1 + 1) / 4,
        "variable_imbalance_max": 1 / 3,
        "share_binary": 1 / 4,
        "share_ternary": 2 / 4,
        "share_horn": 3 / 4,
        "horn_degree_mean": (2 + 1 + 1 + 2) / 16,
    }
    assert {name: values[f"syntactic.{name}"] for name in expected} == pytest.approx(expected)
    assert len(values) == 48
    assert values == measured(tmp_path / "a.cnf")
    assert len(measured(tmp_path / "a.cnf", time_limit=1e-9)) == 33


@pytest.mark.parametrize("text", ["p cnf 0 0\n", "p cnf 0 1\n0\n", "p cnf 1 2\n1 0\n0\n", "p cnf 1 1\n1 -1 0\n"])
def test_degenerate_formulas_have_finite_features(tmp_path, text):
    assert np.isfinite(list(measured(tmp_path / "a.cnf", text).values())).all()


@given(formulas, st.permutations(range(6)), st.lists(st.sampled_from([-1.0, 1.0]), min_size=6, max_size=6))
def test_a_dive_is_as_deep_as_plain_unit_propagation_allows(clauses, order, signs):
    values, counts = {}, [0]
    while True:
        unsatisfied = [clause for clause in clauses if all(values.get(v) != sign for v, sign in clause.items())]
        rests = [{v: sign for v, sign in clause.items() if v not in values} for clause in unsatisfied]
        if {} in rests or len(values) == 6:
            break
        if unit := next((rest for rest in rests if len(rest) == 1), None):
            values, counts[-1] = values | unit, counts[-1] + 1
        else:
            values |= next({v: sign} for v, sign in zip(order, signs, strict=True) if v not in values)
            counts.append(counts[-1])
    found = dive(*arrays(clauses), np.array(order), np.array(signs)).tolist()
    assert len(found) == len(counts)
    assert found[:-1] == counts[:-1]  # How far the last one gets depends on the order of the units.


@given(formulas, st.booleans())
def test_a_walk_counts_right_and_saps_finds_what_there_is(clauses, saps):
    def violated(values):
        return sum(all(values[v] != sign for v, sign in clause.items()) for clause in clauses)

    values = np.ones(6)
    trace = walk(*arrays(clauses), values, np.random.default_rng(0).random((500, 3)), saps, 10**9)
    assert (trace[0, 0], trace[-1, 0]) == (violated(np.ones(6)), violated(values))
    if saps:
        assert (trace[-1, 0] == 0) == any(violated(point) == 0 for point in itertools.product([-1, 1], repeat=6))
    else:
        assert trace[-1, 1] == all(violated(values * (1 - 2 * flip)) >= violated(values) for flip in np.eye(6))


def test_the_command_writes_one_table_for_all_kinds_and_names_the_bad_file(tmp_path):
    problem = SetCover(rows=60, columns=100).instance(0)
    seasoned.write_model(problem, tmp_path / "a.mps")
    (tmp_path / "b.cnf").write_text(CLEAN)
    (tmp_path / "c.xml").write_text(csp.generate("langford", 6, 100))  # 21 pairs, which have no solution.
    (tmp_path / "d.cnf").write_text("nothing")
    tables = [str(tmp_path / name) for name in ("features.csv", "costs.csv")]
    done = CliRunner().invoke(command, [str(tmp_path), "-o", tables[0], "--costs", tables[1], "--time-limit", "60"])
    assert (done.exit_code, "d.cnf, line 1" in done.output) == (2, True)
    values, costs = map(read_table, tables)
    mip, cnf, xcsp3 = (row for _, row in values.iterrows())
    dense = np.array([problem.matrix @ unit for unit in np.eye(100)]).T
    assert mip["probing.lp_objective"] == pytest.approx(
        linprog(problem.cost, -dense, -problem.row_lower, bounds=(0, 1)).fun
    )
    assert 0 <= mip["dynamic.gap"] <= 1
    assert cnf["syntactic.clauses"] == 4
    assert xcsp3[["syntactic.variables", "syntactic.constraints", "probing.domain_max"]].tolist() == [42, 22, 42]
    assert xcsp3["dynamic.nodes"] / xcsp3["dynamic.nodes_per_failure"] == pytest.approx(1000)
    assert (costs[["syntactic", "probing", "dynamic"]] > 0).all(axis=None)


def test_the_command_goes_on_where_it_stopped(tmp_path, monkeypatch):
    def extract(self, path):
        if len(seen) == stop:
            raise KeyboardInterrupt
        seen.append(path.name)
        return honest(self, path)

    def run(*options):
        seen.clear()
        return CliRunner().invoke(command, [".", "-o", "f.csv", "--up-to", "syntactic", *options]).exit_code

    monkeypatch.chdir(tmp_path)
    honest, seen, stop = Extractor.extract, [], 2
    monkeypatch.setattr(Extractor, "extract", extract)
    for name in "abc":
        (tmp_path / f"{name}.cnf").write_text(CLEAN)
    assert (run(), seen) == (1, ["a.cnf", "b.cnf"])
    (tmp_path / "b.cnf").write_text("p cnf 1 1\n1 0\n")
    stop = None
    assert (run("--seed", "1"), seen) == (0, ["a.cnf", "b.cnf", "c.cnf"])
    whole = (tmp_path / "f.csv").read_text()
    assert (run(), seen) == (0, ["b.cnf", "c.cnf"])
    assert (tmp_path / "f.csv").read_text() == whole
    assert read_table("f.csv")["syntactic.clauses"].tolist() == [4, 1, 4]
    assert not (tmp_path / "f.csv.journal").exists()


def test_what_ace_gives_up_on_keeps_its_syntactic_features(tmp_path, monkeypatch, caplog):
    def give_up(*_):
        raise GaveUpError("a.xml: ACE gave up on it.")

    monkeypatch.setattr(Engine, "start", lambda _: None)
    monkeypatch.setattr(Engine, "call", give_up)
    (tmp_path / "a.xml").write_text(csp.generate("langford", 6, 100))
    values, _ = feature_tables(tmp_path)
    assert values["syntactic.variables"].tolist() == [42] and "Only its syntactic" in caplog.text


def test_damaged_formulas_are_read_or_refused(tmp_path):
    tally = fuzz(measured, "c note\n" + CLEAN + "%\n0\n", tmp_path / "a.cnf", 40)
    assert tally["read"] and tally["refused"]


@pytest.mark.parametrize("header", [b"p cnf 1 1\n", b"p cnf 1 999999999999\n"])
def test_a_formula_that_is_longer_than_it_says_or_than_the_limit_is_refused_at_once(tmp_path, header):
    (path := tmp_path / "a.cnf.gz").write_bytes(gzip.compress(header) + gzip.compress(b"1 0\n" * 10**6) * 1000)
    with caps(megabytes=200, seconds=2), pytest.raises(InputError, match="more"):
        read_formula(path)


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1.cnf").write_text(CLEAN)
    done = CliRunner().invoke(command, ["=1+1.cnf", "-o", "f.csv", "--up-to", "syntactic", "--json"])
    assert json.loads(done.stdout)["features"]["syntactic.clauses"] == 4
    assert (tmp_path / "f.csv").read_text().splitlines()[1].startswith("'=1+1.cnf,")
    assert read_table("f.csv")["instance"].tolist() == ["=1+1.cnf"]
