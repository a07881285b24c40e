"""Learning from answers, against oracles that share no code with the learner."""

from functools import partial
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interview_cases import Case, among, exams, random_network, sudoku
from interview_foreign import verdict

from seasoned import InputError
from seasoned.acquisition import Argument, ConflictError, Interview, acquire, argue, interview, matchmaker, weigh

SUDOKU = sudoku(2)
SOLVED = [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]]


def solutions(accepts, cells, values):
    return [x for x in product(values, repeat=cells) if accepts(np.array(x))]


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(0, 6), st.booleans())
def test_a_proof_means_the_same_solutions(seed, count, complete):
    case = random_network(4, 3, count, seed)
    rules = interview(case.oracle, case.shape, case.values, complete=complete, seed=seed)
    assert rules.proved
    assert solutions(rules.accepts, 4, case.values) == solutions(case.oracle, 4, case.values)


@pytest.mark.parametrize("case", [SUDOKU, SUDOKU.without(17), exams(3, 3, 5, 3)], ids=["whole", "one missing", "exams"])
def test_regular_families_are_proved_pair_by_pair(case):
    rules = interview(case.oracle, case.shape, case.values)
    assert rules.proved and not rules.generalised and case.matches(rules)


def test_an_early_stop_says_what_is_only_generalised():
    rules = interview(SUDOKU.oracle, (4, 4), range(1, 5), max_questions=45)
    assert (rules.status, rules.questions) == ("stopped", 45)
    assert SUDOKU.matches(rules) and len(rules.generalised) == 3


def test_examples_save_questions_and_their_chance_rules_are_refuted():
    unaided = interview(SUDOKU.oracle, (4, 4), range(1, 5))
    rules = interview(SUDOKU.oracle, examples=unaided.plans(6))
    assert rules.proved and SUDOKU.matches(rules) and rules.questions < unaided.questions


def test_complete_questions_fill_every_cell():
    case, sizes = Case((2, 3), range(3), among([[0, 1, 2], [3, 4, 5], [0, 3]])), set()
    rules = interview(lambda table: sizes.add(table.count()) or case.oracle(table), (2, 3), range(3), complete=True)
    assert rules.proved and sizes == {6}
    assert all(rules.accepts(x) == case.oracle(x) for x in np.reshape(list(product(range(3), repeat=6)), (-1, 2, 3)))


def test_fixed_cells_text_labels_and_queens():
    def labels(x):
        return not (x[0] == "night" or x[1] == x[2])

    rules = interview(lambda x: labels([v or n for n, v in enumerate(x.tolist())]), 3, ["early", "late", "night"])
    assert rules.proved
    assert solutions(rules.accepts, 3, ["early", "late", "night"]) == solutions(labels, 3, ["early", "late", "night"])

    def queens(x):
        placed = [(i, v) for i, v in enumerate(x.tolist()) if v is not None]
        return all(a != b and abs(a - b) != j - i for (i, a), (j, b) in combinations(placed, 2))

    assert len(interview(queens, 5, range(5)).plans(99)) == 10


def test_the_language_widens_to_offsets_when_an_answer_calls_for_them():
    def oracle(x):
        return not np.ma.filled(x[0] + 4 > x[2], False)

    rules = interview(oracle, 3, range(8))
    assert rules.proved and solutions(rules.accepts, 3, range(8)) == solutions(oracle, 3, range(8))


@pytest.mark.parametrize("values, barred", [([0, 1], (1, 1)), (["day", "night", "off"], ("night", "day"))])
def test_one_barred_combination_is_not_taken_for_a_comparison(values, barred):
    def oracle(x):
        return barred not in pairwise(x.tolist())

    rules = interview(oracle, 4, values)
    assert rules.proved and solutions(rules.accepts, 4, values) == solutions(oracle, 4, values)


def test_a_rule_outside_the_language_is_reported_and_nothing_false_is_learned():
    def oracle(x):
        return not np.ma.filled((x[0] + x[1] + x[2]) % 3 != 0, False) and not np.ma.filled(x[3] == x[4], False)

    rules = interview(oracle, 5, range(4))
    assert rules.status == "collapsed" and "outside the language" in str(rules)
    assert all(map(rules.accepts, solutions(oracle, 5, range(4))))
    assert not rules.accepts([0, 0, 0, 1, 1])


def test_not_knowing_costs_questions_but_not_the_truth():
    rng = np.random.default_rng(0)
    rules = interview(lambda x: None if rng.random() < 0.1 else SUDOKU.oracle(x), (4, 4), range(1, 5))
    assert rules.proved and SUDOKU.matches(rules)
    assert interview(lambda x: None, 3, range(3)).status == "stopped"


@pytest.mark.parametrize("seed", range(4))
def test_fallible_mode_survives_wrong_answers(seed):
    rules = interview(SUDOKU.fallible(0.04, seed), (4, 4), range(1, 5), fallible=True, seed=seed)
    assert rules.proved and SUDOKU.matches(rules)


def test_a_wrong_first_answer_is_found_and_asked_again():
    case, asked = random_network(5, 3, 0, 0), []
    rules = interview(lambda x: bool(asked.append(x.tolist()) or len(asked) > 1), case.shape, case.values)
    assert rules.proved and len(rules) == 1


def test_undo_save_and_resume(tmp_path):
    session, asked = Interview.start((4, 4), range(1, 5)), []
    session.run(SUDOKU.oracle, 20)
    session.run(lambda x: asked.append(x.tolist()) or not SUDOKU.oracle(x), 1)
    session.undo()
    session.run(lambda x: asked.append(x.tolist()) or SUDOKU.oracle(x), 1)
    session.save(tmp_path / "half.answers")
    rules = Interview.load(tmp_path / "half.answers").run(SUDOKU.oracle)
    assert asked[0] == asked[1] and rules.proved and SUDOKU.matches(rules)


@pytest.mark.parametrize("strategy", ["satisfaction", "violation"])
def test_the_matchmaker_finds_a_plan_or_all_the_rules(strategy):
    case, plans = random_network(5, 3, 6, 1), []

    def critic(plan):
        plans.append(plan)
        return [((a,), name, (b,)) for name, a, b in case.constraints if not case.relation(name)(plan[a], plan[b])][:1]

    rules = matchmaker(critic, case.shape, case.values, strategy=strategy)
    if strategy == "satisfaction":
        assert case.oracle(plans[-1]) and rules.questions <= len(case.constraints) + 1
    else:
        assert rules.proved and solutions(rules.accepts, 5, case.values) == solutions(case.oracle, 5, case.values)


def test_each_kind_of_argument_holds_of_the_result():
    arguments = [
        ("necessary", ["[1] <= [2]"], lambda x: x[0] <= x[1]),
        ("sufficient", ["[1] < [2]", "[2] < [3]"], lambda x: x[0] < x[1] < x[2]),
        ("positive", ["[1] == [3]"], lambda x: x[0] == x[2]),
        ("negative", ["[2] == [3]"], lambda x: x[1] == x[2]),
        ("too strong", ["[2] < [3]"], lambda x: x[1] < x[2]),
        ("too weak", ["[1] <= [2]", "[2] != [3]"], lambda x: x[0] <= x[1] != x[2]),
    ]
    rules = argue([argument[:2] for argument in arguments], 3, range(4))
    good = set(solutions(rules.accepts, 3, range(4)))
    necessary, sufficient, positive, negative, strong, weak = (set(solutions(a[2], 3, range(4))) for a in arguments)
    assert sufficient <= good <= necessary and good & positive and not good & negative and good - strong and weak - good


def test_conflicting_arguments_are_named_with_their_repairs():
    arguments = [
        ("necessary", "[1] < [2]"),
        ("positive", "[3] == 1"),
        ("necessary", "[2] < [3]"),
        ("positive", "[3] <= [1]"),
        ("necessary", "[1] != 3"),
    ]
    with pytest.raises(ConflictError) as conflict:
        argue(arguments, 3, range(-2, 4))
    assert conflict.value.conflicts == [["Argument 1", "Argument 3", "Argument 4"]]
    assert conflict.value.repairs == [["Argument 1"], ["Argument 3"], ["Argument 4"]]


WISHES = [((cell,), "!=", value) for cell in range(4) for value in range(4)]
COSTS = np.random.default_rng(0).random((4, 4))


def cost(plan):
    return COSTS[range(4), plan].sum()


@pytest.fixture(scope="module")
def assignments():
    return acquire([x for x in product(range(4), repeat=4) if len(set(x)) == 4])


def test_chosen_plans_become_the_cheapest(assignments):
    every = assignments.plans(24)
    given = [np.ma.masked_array(np.full(4, value), np.arange(4) != cell) for (cell,), _, value in WISHES]
    chosen = [min((x for x in every if x[cell] == value), key=cost) for (cell,), _, value in WISHES]
    weighed = weigh(assignments, WISHES, chosen=chosen, given=given)
    assert all((weighed.solve(table) == plan).all() for table, plan in zip(given, chosen, strict=True))


@pytest.mark.parametrize("soft", [WISHES, None], ids=["named", "unnamed"])
def test_comparisons_lead_to_the_best_plan(assignments, soft):
    weighed = weigh(assignments, soft, prefer=lambda a, b: cost(a) < cost(b), max_questions=30)
    assert cost(weighed.solve()) == min(map(cost, assignments.plans(24)))


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="Answer True, False"):
        interview(lambda x: "no", 3, range(3))
    with pytest.raises(InputError, match="shape and its values"):
        interview(SUDOKU.oracle, (4, 4))
    with pytest.raises(InputError, match="smaller table"):
        interview(SUDOKU.oracle, (90, 90), range(9))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gaps", [(1, 2, 3), (3, 1, 2)])
def test_exact_distances_are_not_taken_for_orderings_that_leave_no_plan(gaps, seed):
    def oracle(table):
        x = np.ma.asarray(table).tolist()
        return all(None in pair or abs(pair[0] - pair[1]) == gap for pair, gap in zip(pairwise(x), gaps, strict=True))

    rules = interview(oracle, 4, range(1, 6), seed=seed)
    assert rules.proved and oracle(rules.solve())


@pytest.mark.parametrize("seed", range(7))
def test_a_rule_on_two_cells_that_the_language_lacks_is_not_proved_away(seed):
    assert verdict(seed, interview)[0] != "admits bad plans"


def test_a_proof_says_whether_other_kinds_of_rule_are_ruled_out():
    case = random_network(5, 4, 2, 0)
    unchecked, checked = (interview(case.oracle, 5, case.values, checks=checks) for checks in (0, None))
    assert "may have been missed" in unchecked.notes[-1] and "no rule of any kind" in checked.notes[-1]


def test_a_rare_kind_of_rule_is_not_put_down_to_orderings():
    case = exams(4, 3, 6, 3)
    assert interview(case.oracle, case.shape, case.values, languages=["comparisons", "periods"], seed=1).questions < 118


def test_arguments_with_one_name_all_count():
    arguments = [Argument("necessary", "[1] < [2]", "Ann"), Argument("Negative", ((1,), "==", (2,)), "Ann")]
    found = solutions(argue(arguments, 3, range(3)).accepts, 3, range(3))
    assert found and all(x[0] < x[1] != x[2] for x in found)


def test_many_arguments_are_met_and_what_is_not_proved_is_not_claimed():
    rules = argue([("negative", f"[{n}] == [{n + 1}]") for n in range(1, 16)], 16, range(4))
    assert all(np.diff(plan).all() for plan in rules.plans(5)) and not rules.confirmed


def test_ctrl_c_keeps_what_the_matchmaker_has_heard():
    said = []

    def critic(plan):
        if said:
            raise KeyboardInterrupt
        said.append(plan[0])
        return f"[1] != {plan[0]}"

    assert not matchmaker(critic, 2, range(3)).accepts([said[0], 1])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: matchmaker(lambda plan: True, 2, range(2)), "True is no comparison"),
        (lambda: matchmaker(lambda plan: [], 2, range(2), -1), "max_suggestions is -1"),
        (lambda: argue(["[1] < [2]"], 2, range(2)), "Argument 1: .* is no argument"),
        (lambda: argue([("negative", [])], 2, range(2)), "no constraints"),
        (lambda: argue([("negative", "[1] < [3]")], 2, range(2)), r"Argument 1: \[3\] is no cell"),
    ],
)
def test_a_faulty_reply_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_mistyped_option_is_not_ignored():
    with pytest.raises(TypeError, match="max_question"):
        interview(SUDOKU.oracle, (4, 4), range(1, 5), max_question=5)


def test_a_seed_is_a_whole_number(assignments):
    for call in (partial(acquire, [SOLVED]), partial(Interview.start, 2, range(2)), partial(weigh, assignments)):
        with pytest.raises(InputError, match="seed is -1"):
            call(seed=-1)


def test_weights_are_not_learned_from_plans_of_another_size():
    rules = acquire([np.random.default_rng(seed).permutation(5) for seed in range(6)], any_size=True)
    with pytest.raises(InputError, match=r"Chosen plan 1: .* Resize those to \(3,\)"):
        weigh(rules, chosen=[[0, 1, 2]])
