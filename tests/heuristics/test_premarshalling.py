import json
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import seasoned
from seasoned.cli import main
from seasoned.heuristics import Bay, Premarshalling, premarshal, random_bay, read_bay
from seasoned.heuristics.tree.strategies import STRATEGIES

TEXT = "4 9\n3 1 5 3\n3 2 9 4\n3 6 7 8\n0\n"
STACKS = ((1, 5, 3), (2, 9, 4), (6, 7, 8), ())


def fewest_moves(bay):
    """By breadth-first search. None if the bay cannot be sorted."""
    layer, seen, moves = {tuple(sorted(bay.stacks))}, set(), 0
    while layer:
        if any(all(list(stack) == sorted(stack, reverse=True) for stack in state) for state in layer):
            return moves
        seen, children = seen | layer, set()
        for state in layer:
            for source, target, *others in permutations(state):
                if source and len(target) < bay.height:
                    children.add(tuple(sorted([source[:-1], target + source[-1:], *others])))
        layer, moves = children - seen, moves + 1
    return None


small_bays = st.integers(2, 3).flatmap(
    lambda height: st.lists(st.lists(st.integers(0, 5), max_size=height), min_size=2, max_size=3).map(
        lambda stacks: Bay(stacks, height)
    )
)


@settings(max_examples=60)
@given(small_bays, st.sampled_from(STRATEGIES), st.booleans())
def test_small_bays_are_solved_to_optimality_or_proved_hopeless(bay, strategy, learned):
    plan, best = premarshal(bay, strategy=strategy, learned=learned, time_limit=100), fewest_moves(bay)
    assert (plan.status, plan.objective) == ("infeasible" if best is None else "optimal", best)


def test_the_bound_never_exceeds_the_fewest_moves():
    rng, tight = np.random.default_rng(0), 0
    for _ in range(40):
        bay = random_bay(rng, 3, 2, 4)
        puzzle, state = Premarshalling.of(bay)
        bound, best = puzzle.describe(state[None])[0][0], fewest_moves(bay)
        assert bound <= best
        tight += bound == best
    assert tight >= 20


def test_the_construction_sorts_any_bay_with_a_stack_of_free_slots():
    rng = np.random.default_rng(0)
    for bay in [*(random_bay(rng) for _ in range(200)), random_bay(rng, 6, 10), random_bay(rng, 40, 8)]:
        puzzle, state = Premarshalling.of(bay)
        assert bay.is_sorted_by(puzzle.touches[puzzle.finish(state)[0]] + 1)


def test_the_shipped_guide_needs_fewer_nodes_than_rules_of_thumb():
    rng, nodes = np.random.default_rng(7), {True: 0, False: 0}
    for bay in (random_bay(rng, 5, 3) for _ in range(5)):
        best = premarshal(bay, time_limit=100)
        assert best.status == "optimal"
        for learned in nodes:
            nodes[learned] += premarshal(bay, learned=learned, good_enough=best.objective, time_limit=100).nodes
    assert nodes[True] < nodes[False]


@pytest.mark.parametrize("stacks", [[[]], [[3, 2, 2]], [[], []], [[5.5, 1e30][::-1], [-2]]])
def test_a_sorted_bay_needs_no_move(stacks):
    plan = premarshal(stacks)
    assert (plan.status, plan.solution) == ("optimal", [])


def test_one_stack_cannot_be_sorted_and_a_large_bay_always_gets_a_plan():
    assert premarshal([[1, 2]], time_limit=100).status == "infeasible"
    bay = random_bay(np.random.default_rng(0), 30, 10)
    assert bay.is_sorted_by(premarshal(bay, time_limit=0.01).solution)


def test_the_check_knows_an_illegal_or_unfinished_plan():
    bay = Bay([[1, 2], [3, 3], []], 2)
    assert bay.is_sorted_by([(1, 3)])
    assert not any(map(bay.is_sorted_by, [[], [(1, 2)], [(3, 1)], [(1, 0)], [(1, 3), (3, 3)]]))


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r").rstrip(),
        "\ufeffBay 7, north\n\n" + TEXT.replace(" ", "\t").replace("\n", " # noted\n\n"),
        TEXT.replace(" ", ";").replace("\n", ";;\n"),
        TEXT.replace("4 9", "4 5 9").replace(" 7", " 7.0"),
    ],
)
def test_a_bay_as_people_save_it(text, tmp_path):
    (tmp_path / "bay.dat").write_bytes(text.encode())
    assert read_bay(tmp_path / "bay.dat") == Bay(STACKS, 5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4 9", "four 9", "line 1: no header"),
        ("4 9\n", "", "line 1: no header"),
        ("4 9", "4 10", "line 1: the header announces 10 containers, and 9 follow"),
        ("4 9", "5 9", "line 1: the header announces 5 stacks, and 4 follow"),
        ("4 9", "3 9", "line 5: the header announces 3 stacks, and more follow"),
        ("4 9", "4000000 9", "line 1: the bay is out of range"),
        ("4 9", "4 2 9", "line 2: 3 containers exceed the height of 2"),
        ("2 9 4", "2 9", "line 3: the stack announces 3 containers and lists 2"),
        ("6 7 8", "6 x 8", "line 4: 'x' is not a whole number"),
        ("6 7 8", "6 -7 8", "line 4: '-7' is not a whole number"),
        ("1 5 3", "1 5.5 3", "line 2: '5.5' is not a whole number"),
        (TEXT, "", "empty"),
        (TEXT, "\n", "no header"),
    ],
)
def test_a_malformed_bay_is_refused_with_its_line(old, new, message, tmp_path):
    (tmp_path / "bay.dat").write_text(TEXT.replace(old, new))
    result = CliRunner().invoke(main, ["heuristic", "run", "premarshal", str(tmp_path / "bay.dat")])
    assert result.exit_code == 2
    assert "bay.dat" in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [([],), ([1, 2],), ([[1, 2]], 1), ([["a"]],), ([[float("nan")]],), ([[1]], 2.5)])
def test_a_malformed_bay_is_refused_in_python(arguments):
    with pytest.raises(seasoned.InputError):
        Bay(*arguments)


def test_a_policy_from_the_command_runs_without_pytorch(tmp_path):
    bay, policy = tmp_path / "bay.dat", str(tmp_path / "own.policy")
    bay.write_text(TEXT)
    training = ["heuristic", "train", "premarshal", "--stacks", "4", "--tiers", "3", "--steps", "3", "-o", policy]
    assert CliRunner().invoke(main, training).exit_code == 0
    script = "import sys; sys.modules['torch'] = None; from seasoned.cli import main; main()"
    arguments = ["heuristic", "run", "premarshal", bay, "--policy", policy, "--height=4", "--time-limit=99", "--json"]
    answer = json.loads(subprocess.check_output([sys.executable, "-c", script, *arguments]))
    assert answer["status"] == "optimal"
    assert answer["objective"] == len(answer["solution"]) == premarshal(STACKS, height=4, time_limit=100).objective
    assert Bay(STACKS, 4).is_sorted_by(answer["solution"])


def test_a_bay_that_cannot_be_sorted_prints_valid_json(tmp_path):
    (bay := tmp_path / "bay.dat").write_text("1 2\n2 1 2\n")
    arguments = ["heuristic", "run", "premarshal", str(bay), "--json", "--time-limit", "99"]
    answer = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert (answer["status"], answer["solution"], answer["bound"]) == ("infeasible", None, None)


def test_options_that_cannot_be_met_are_refused():
    with pytest.raises(seasoned.InputError, match="learned guidance is switched off"):
        premarshal([[1, 2], [], []], seasoned.heuristics.shipped("premarshal"), learned=False)
    with pytest.raises(seasoned.InputError, match="No bay has 1000000000 stacks"):
        random_bay(np.random.default_rng(0), 10**9)
    with pytest.raises(seasoned.InputError, match="seed is -1"):
        seasoned.heuristics.train_premarshal(seed=-1)
