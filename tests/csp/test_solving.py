import gzip
import json
import lzma
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from click.testing import CliRunner
from fuzzing import FACTOR, caps, fuzz
from small_csps import small_instance, tag

from seasoned import InputError, csp
from seasoned.cli.csp import csp as command
from seasoned.csp.instance import read_instance
from seasoned.csp.second_opinion import Opinion, rule_out
from seasoned.csp.tables import with_safe_tables
from seasoned.solvers.protocol import Clock

ALL = list(csp.HEURISTICS)


def instance(variables, constraints, objective=""):
    goal = f"<objectives>{objective}</objectives>" if objective else ""
    body = f"<variables>{variables}</variables>\n<constraints>{constraints}</constraints>{goal}"
    return f'<instance format="XCSP3" type="{"COP" if objective else "CSP"}">\n{body}</instance>\n'


def langford(n):
    gaps = "".join(f"<intension> eq(x[{i}][1],add(x[{i}][0],{i + 2})) </intension>" for i in range(n))
    return instance(
        f'<array id="x" size="[{n}][2]"> 0..{2 * n - 1} </array>', f"<allDifferent> x[][] </allDifferent>{gaps}"
    )


TINY = instance('<var id="a"> 1..3 </var>', "<intension> gt(a,2) </intension>")


@pytest.fixture(scope="module")
def solver():
    with csp.ContinuousSearch() as solver:
        yield solver


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.xml"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine, CP-SAT may need more than its usual second."""
    monkeypatch.setattr("seasoned.csp.solver.LEAST_DOUBT", 60)


def test_answers_are_those_of_enumeration(solver, write, patient):
    """ACE ends its process on many models this small, so few are asked for: see `SEASONED_FUZZ`."""
    confirmed = 0
    for seed in range(round(12 * FACTOR)):
        text, truth = small_instance(seed)
        with suppress(InputError):
            found = solver.solve(write(text), heuristics=ALL[seed % 5 :])
            rescued = found.status == "feasible" and not found.heuristics
            assert found.objective == truth[1] and (found.status == truth[0] or rescued), text
            confirmed += found.confirmed
    assert confirmed >= 5


@pytest.mark.parametrize("claim", [("infeasible", None, {}), ("optimal", 3, {"a": 3})])
def test_a_wrong_proof_is_refuted(solver, write, monkeypatch, patient, claim):
    monkeypatch.setattr(solver, "_on_ace", lambda *_: csp.Solution(*claim, 0, ()))
    path = write(instance('<var id="a"> 1..3 </var>', "<intension> gt(a,1) </intension>", "<minimize> a </minimize>"))
    found = solver.solve(path)
    assert (found.status, found.objective, found.values, found.confirmed) == ("feasible", 2, {"a": 2}, False)
    assert solver.solve(path, confirm=False).status == claim[0]


def test_a_solution_that_only_the_translation_allows_refutes_nothing(solver, write, monkeypatch):
    monkeypatch.setattr(solver._cp_sat, "call", lambda *_: Opinion({"a": 1}, 1))
    path = write(instance('<var id="a"> 1..3 </var>', "<intension> gt(a,1) </intension>", "<minimize> a </minimize>"))
    found = solver.solve(path)
    assert (found.status, found.objective, found.confirmed) == ("optimal", 2, False)


def test_what_ace_does_not_take_is_solved_by_cp_sat(solver, write):
    rule = "<maximum><list> x[] </list><condition> (ne,1) </condition></maximum><allDifferent> x[] </allDifferent>"
    found = solver.solve(write(instance('<array id="x" size="[2]"> 0..2 </array>', rule)))
    assert (found.status, found.heuristics, max(found.values.values())) == ("feasible", (), 2)


def test_what_ace_refuses_because_it_never_holds_is_infeasible(solver, write):
    rule = tag("extension", list="a b", supports="(4,1)")
    found = solver.solve(
        write(instance('<var id="a"> 1..3 </var><var id="b"> 1..3 </var>', rule, "<minimize> a </minimize>"))
    )
    assert (found.status, found.objective, found.confirmed) == ("infeasible", None, True)


def ruled_out(solver, path):
    return solver._on_cp_sat(rule_out, path, Clock(), 600).found_none


@pytest.mark.parametrize(
    ("rule", "proved"),
    [
        ("<intension> ne(a,a) </intension>", True),
        (tag("extension", list="x[]", supports=""), True),
        (tag("extension", list="x[0]", supports="2 4..6"), True),
        (tag("extension", list="a", conflicts="0..2 3"), True),
        (tag("count", list="x[]", values="1", condition="(ge,3)"), True),
        (tag("element", list="x[]", index="a", value="1"), True),
        (tag("element", list="x[]", index="x[0]", value="1") + "<intension> lt(a,a) </intension>", True),
        # These have solutions, and their translations have none.
        (tag("count", list="x[]", values="1 1", condition="(eq,1)"), False),
        ("<intension> eq(a,add(2,not(1))) </intension>", False),
        (tag("binPacking", list="a", sizes="1", condition="(ge,1)"), False),
        # These are malformed.
        (tag("sum", list="x[]", coeffs="2", condition="(eq,1)"), False),
        (tag("extension", list="x[]", supports="(7,7,7)"), False),
    ],
)
def test_cp_sat_alone_proves_only_from_what_is_translated_exactly(solver, write, rule, proved):
    variables = '<array id="x" size="[2]"> 0 1 </array><var id="a"> 2 3 </var><var id="c" type="symbolic"> red </var>'
    assert ruled_out(solver, write(instance(variables, rule))) == proved


def test_what_cp_sat_alone_rules_out_has_no_solution(solver, write):
    cases = [small_instance(seed) for seed in range(round(25 * FACTOR))]
    assert {status for text, (status, _) in cases if ruled_out(solver, write(text))} == {"infeasible"}


def test_switching_keeps_the_search_complete(solver, write):
    """Langford pairs exist only where n leaves 0 or 3 when divided by 4."""
    none = solver.solve(write(langford(10)), heuristics=ALL, confirm=False)
    assert none.status == "infeasible"
    assert set(none.heuristics) == set(ALL)
    places = solver.solve(write(langford(11)), heuristics=ALL).values
    assert sorted(places.values()) == list(range(22))
    assert all(places[f"x[{i}][1]"] - places[f"x[{i}][0]"] == i + 2 for i in range(11))


def test_tables_hold_where_loading_has_removed_values(solver, write):
    """ACE on its own answers x = y = 0."""
    rules = [("x y", "(0,0)(1,1)(2,2)(3,3)"), *((f"{name} z", f"({value},7)") for name in "xy" for value in (1, 2))]
    tables = "".join(
        f"<extension><list> {scope} </list><conflicts> {cells} </conflicts></extension>" for scope, cells in rules
    )
    values = solver.solve(
        write(instance('<var id="x"> 0..3 </var><var id="y"> 0..3 </var><var id="z"> 7 </var>', tables))
    ).values
    assert {values["x"], values["y"]} == {0, 3}


@pytest.mark.parametrize(
    "table", ["(1,1)(0,1)(0,0)", "(1,1) <!-- (1,0) -->\n(0,0)(0,1)(0,0)", "(0,1)(0,*)(1,1)", "(0,1)(0,*)(1,1)(9,9)"]
)
def test_tables_out_of_order_or_with_stars(solver, write, table):
    """On all but the second, ACE on its own bans (0,0) and calls 1 optimal."""
    rule = f"<extension><list> x[] </list><supports> {table} </supports></extension>"
    goal = '<minimize type="sum"><list> x[] </list><coeffs> 1 2 </coeffs></minimize>'
    found = solver.solve(write(instance('<array id="x" size="[2]"> 0 1 </array>', rule, goal)), confirm=False)
    assert (found.status, found.objective) == ("optimal", 0)


def test_symbols_in_a_table_are_sorted():
    """Otherwise ACE removes green and blue from the variable's domain."""
    assert with_safe_tables(b"<supports> red green blue </supports>") == b"<supports>blue green red</supports>"


def test_ranges_in_a_table_are_made_disjoint():
    assert with_safe_tables(b"<conflicts> 3 9 1..5 4..7 9 </conflicts>") == b"<conflicts>1..5 6..7 9</conflicts>"


def test_every_variable_gets_a_value(solver, write):
    colours = (
        '<var id="c" type="symbolic"> red blue </var><var id="d" type="symbolic"> red </var><var id="free"> -7 </var>'
    )
    assert solver.solve(write(instance(colours, "<intension> ne(c,d) </intension>"))).values == {
        "c": "blue",
        "d": "red",
        "free": -7,
    }
    total = "<sum><list> x[] </list><condition> (eq,z) </condition></sum><allDifferent> x[] </allDifferent>"
    variables = '<array id="x" size="[3]"> 1..9 </array><var id="z"> 0..99 </var>'
    found = solver.solve(write(instance(variables, total, "<maximize> z </maximize>")))
    assert found.objective == found.values["z"] == 24


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.xml.lzma", lambda text: lzma.compress(text, lzma.FORMAT_ALONE)),
        ("-v 3.XML.GZ", gzip.compress),
        ("a.xml", lambda text: b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<!-- note -->' + text.replace(b"\n", b"\r\n")),
    ],
)
def test_files_as_they_are_saved(solver, write, name, pack):
    assert solver.solve(write(pack(TINY.encode()), name)).values == {"a": 3}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TINY[:-20], "line 3: this is not XML"),
        ('<!DOCTYPE instance [<!ENTITY e SYSTEM "beside.txt">]>' + TINY.replace("1..3", "&e;"), "no DOCTYPE"),
        (TINY.replace(' format="XCSP3"', ""), "Convert it to XCSP3"),
        (TINY.replace('"CSP"', '"WCSP"'), "type is WCSP"),
        (TINY.replace('"CSP"', '"COP"'), "has 0 objectives"),
        (TINY.replace("<intension>", '<intension reifiedBy="a">'), "line 3: ACE takes no soft or reified"),
        (instance('<array id="x" size="[99999][99999]"> 0 1 </array>', ""), "more variables than the limit"),
        (TINY.replace("<constraints>", "<constraints>" + "<block>" * 300), "nested deeper"),
        (TINY.replace("gt(a,2)", "gt(a,b)"), "ACE gave up"),
    ],
)
def test_bad_files_are_refused_with_the_cause(solver, write, text, cause):
    with pytest.raises(InputError, match=rf"a\.xml.*{cause}"):
        solver.solve(write(text))


@pytest.mark.parametrize(
    "text",
    [
        TINY.replace("1..3", "-2000000000..2000000000"),
        instance('<array id="x" size="[1000][1000]"> 0..9999 </array>', ""),
        instance('<var id="a"> 1 </var>', "<extension><list> a </list><supports> 0..999999999 </supports></extension>"),
        instance('<var id="a"> 1 </var>', "<sum><list> a </list><coeffs> 1x2000000000 </coeffs></sum>"),
        TINY.replace("gt(a,2)", "not(" * 100_000),
    ],
    ids=["domain", "array", "table", "repeat", "expression"],
)
def test_a_small_file_that_stands_for_too_much_is_refused_at_once(write, text):
    path = write(gzip.compress(text.encode()), "a.xml.gz")
    with caps(megabytes=200, seconds=2), pytest.raises(InputError, match="than the limit"):
        read_instance(path)


def test_damaged_files_are_read_or_refused(tmp_path):
    def read(path):
        return read_instance(path), with_safe_tables(path.read_bytes())

    unary = "<extension><list> x0 </list><supports> 3 0..2 </supports></extension>"
    binary = "<extension><list> x0 x1 </list><supports> (1,*)(0,1) </supports></extension>"
    tally = fuzz(
        read, small_instance(1)[0].replace("</constraints>", f"{unary}{binary}</constraints>"), tmp_path / "a.xml"
    )
    assert tally["read"] and tally["refused"]


def test_it_goes_on_after_ace_has_ended_its_process_and_keeps_the_time_limit(solver, write):
    assert solver.solve(write(TINY)).status == "feasible"
    assert solver.solve(write(langford(30)), time_limit=0.2).status == "unknown"


def test_the_check_catches_a_wrong_value_and_a_wrong_objective(write):
    path = write(instance('<var id="a"> 1..3 </var>', "<intension> gt(a,1) </intension>", "<minimize> a </minimize>"))
    script = """if True:
        import sys, seasoned.csp.ace
        for value, objective in [(2, 2), (1, 1), (2, 3), (4, 4)]:
            try:
                seasoned.csp.ace.check("a.xml", sys.argv[1], {"a": value}, objective)
            except seasoned.SolverError:
                print(value, objective, file=sys.stderr)
    """
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.stderr.splitlines() == ["1 1", "2 3", "4 4"]


def test_practice_finds_the_heuristics_that_suit_a_family(tmp_path, write):
    """On these rosters min-domain and dom/deg hardly fail, and dom/wdeg needs restarts."""
    new, *past = (write(csp.generate("nurses", index, 100), f"{index}.xml") for index in (4, 5, 6))
    with csp.ContinuousSearch(tmp_path / "memory") as solver:
        assert {name for path in past for name in solver.solve(path).heuristics} == {"dom/wdeg"}
        solver.solve(write(langford(8), "overwritten.xml"))
        write(TINY, "overwritten.xml")
        assert solver.practise(until=lambda: True) == 0
        assert solver.practise() >= 8
        assert solver.solve(new, time_limit=60).heuristics in [("min-domain",), ("dom/deg",)]
        assert csp.ContinuousSearch(tmp_path / "memory").examples == solver.examples > 0


def test_the_command_serves_its_input_and_ctrl_c_gives_the_best_so_far(tmp_path, write):
    # A first solution is trivial, and no proof is in reach.
    endless = langford(30).replace("</variables>", '<var id="z"> 0 1 </var></variables>').replace('"CSP"', '"COP"')
    endless = endless.replace("<intension> eq", "<intension> or(eq(z,1),eq").replace(
        ") </intension>", ")) </intension>"
    )
    endless = endless.replace("</instance>", "<objectives><minimize> z </minimize></objectives></instance>")
    script = "from seasoned.cli.csp import csp; csp()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script, "-", "--json"], env=env, **pipes) as process:
        print(
            write(langford(8)),
            tmp_path / "missing.xml",
            write(endless, "b.xml"),
            sep="\n",
            file=process.stdin,
            flush=True,
        )
        assert json.loads(process.stdout.readline())["status"] == "feasible"
        (copy,) = tmp_path.rglob("instance.xml")
        while "<minimize>" not in copy.read_text() and process.poll() is None:  # Until ACE has been given the last.
            time.sleep(0.02)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readline())
        assert last["interrupted"]
        assert last["status"] in ("feasible", "unknown")  # The latter only on a machine that is very busy.
        assert process.wait() == 2


def test_the_command_needs_something_to_do(tmp_path):
    assert "nothing to do" in str(CliRunner().invoke(command, ["--idle", "5", "--memory", tmp_path / "none"]).exception)


@pytest.mark.parametrize("family", csp.FAMILIES)
def test_generated_instances_depend_on_the_seed_alone(write, family):
    assert csp.generate(family, 1, 5) == csp.generate(family, 1, 5) != csp.generate(family, 1, 6)
    assert read_instance(write(csp.generate(family))).outline["share_other"] == 0
