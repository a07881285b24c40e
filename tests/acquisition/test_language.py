"""Each measure against a plain Python statement of it, and each solver's model against that, on all assignments."""

from collections import Counter
from itertools import combinations, groupby, pairwise, product

import numpy as np
import pytest
from fuzzing import caps
from hypothesis import given
from hypothesis import strategies as st

from seasoned import InputError
from seasoned.acquisition import NoPlanError, Rules
from seasoned.acquisition.language import links, measures, scopes, sequences
from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.measures import Key
from seasoned.acquisition.language.rule import Rule
from seasoned.acquisition.language.spans import Span
from seasoned.acquisition.solving.conflicts import conflicts_and_repairs
from seasoned.acquisition.solving.cpsat import Model
from seasoned.acquisition.solving.export import Export
from seasoned.acquisition.solving.script import script

ONE, ONCE, NEVER = Span.only(1), Span(high=1), Span(high=0)


def unique(items):
    return max(Counter(items).values(), default=1) == 1


def runs_fit(x):
    runs = [(value, len(list(run))) for value, run in groupby(v == 1 for v in x)]
    return all(n <= 2 for v, n in runs if v) and all(n >= 2 for v, n in runs[1:-1] if v)


def paired(x):
    return all(v == 0 or (abs(v) <= 4 and x[abs(v) - 1] == -np.sign(v) * (i + 1)) for i, v in enumerate(x))


CASES = [
    (measures.Total(), Span(1, 4, (2,)), lambda x: sum(x) in (1, 3, 4)),
    (
        measures.Total((2, -1, 3, 1), (None, None, 2, 0)),
        Span(low=2),
        lambda x: 2 * x[0] - x[1] + 3 * (x[2] == 2) + (x[3] == 0) >= 2,
    ),
    (measures.Repeats(), ONCE, unique),
    (measures.Repeats(), Span(high=2), lambda x: max(Counter(x).values()) <= 2),
    (measures.Repeats(Key(size=True), 0), ONCE, lambda x: unique(abs(v) for v in x if v)),
    (measures.Repeats(Key(slope=-1)), ONCE, lambda x: unique(v - i for i, v in enumerate(x))),
    (measures.Distinct(Key(period=2)), Span(high=1), lambda x: len({v // 2 for v in x}) == 1),
    (measures.Tally(Span(0, 1)), Span(1, 2), lambda x: 1 <= x.count(0) <= 2 and 1 <= x.count(1) <= 2),
    (
        sequences.Count(Span(low=1), 3),
        Span(1, 2),
        lambda x: all(1 <= sum(v > 0 for v in x[i : i + 3]) <= 2 for i in (0, 1)),
    ),
    (sequences.Count(None, 2), Span(high=2), lambda x: all(a + b <= 2 for a, b in pairwise(x))),
    (sequences.Runs(ONE), Span(2, 2), runs_fit),
    (sequences.Succession((2, 0)), NEVER, lambda x: (2, 0) not in pairwise(x)),
    (sequences.Succession((2, 0)), ONE, lambda x: list(pairwise(x)).count((2, 0)) == 1),
    (sequences.Weekends(Span(without=(0,)), 1), NEVER, lambda x: not (x[1] or x[2])),
    (sequences.Weekends(ONE, 6), NEVER, lambda x: x[0] != 1),
    (sequences.Minutes(((1, 3), (2, 5))), Span(6, 11), lambda x: 6 <= 3 * x.count(1) + 5 * x.count(2) <= 11),
    (links.Pairing(1, True, True), NEVER, paired),
    (links.Steps(0, True), NEVER, lambda x: unique(abs(a - b) for a, b in combinations(x, 2))),
    (links.Triangle(), NEVER, lambda x: unique((j - i, x[j] - x[i]) for i, j in combinations(range(4), 2))),
    (links.Combinations(), ONCE, lambda x: (x[0], x[2]) != (x[1], x[3])),
    (links.Overlap(), Span(low=2), lambda x: x[0] * x[2] + x[1] * x[3] >= 2),
    (links.Lexical(), Span(high=-1), lambda x: x[:2] < x[2:]),
    (links.Lookup(0, 1), NEVER, lambda x: x[0] >= 0 and x[1 + x[0]] == 1),
    (links.Summary("max"), Span.only(0), lambda x: x[0] == max(x[1:])),
    (links.Summary("distinct"), Span.only(0), lambda x: x[0] == len(set(x[1:]))),
]
PAIRS = [
    (measures.Distance(), Span(without=(1,)), lambda x: abs(x[0] - x[3]) != 1),
    (measures.Repeats(Key(period=2)), ONCE, lambda x: x[0] // 2 != x[3] // 2),
    (measures.DIFFERENCE, Span(high=-1), lambda x: x[0] < x[3]),
]
FRAME = Frame((Array((4,), Span(-1, 2)),))
EVERY = list(product(range(-1, 3), repeat=4))


@pytest.mark.parametrize("case", [*CASES, *PAIRS], ids=lambda case: type(case[0]).__name__)
def test_numpy_cpsat_and_cpmpy_agree_with_the_definition(case):
    measure, span, holds = case
    rule = Rule(scopes.Listed(((0, 3),)) if case in PAIRS else scopes.Blocks((0,)), measure, span)
    truth, rules = [holds(x) for x in EVERY], Rules(FRAME, (rule,))
    assert (~rule.broken(FRAME, np.array(EVERY))[:, 0]).tolist() == truth
    for wanted in (True, False):
        model = Model(FRAME, [rule] * wanted)
        model.sat.add_bool_or(True if wanted else model.breaches(rule))
        cells = [model.number(cell) for cell in range(4)]
        model.sat.add_forbidden_assignments(cells, [x for x, t in zip(EVERY, truth, strict=True) if t == wanted])
        assert model.solve().impossible
    if any(truth):
        assert holds(tuple(rules.solve().tolist()))
    program = {}
    exec(script(Export(FRAME, [rule])), program)
    for model, cells in (rules.to_cpmpy(), (program["model"], program["x"])):
        for x, expected in list(zip(EVERY, truth, strict=True))[::3]:
            for cell, value in zip(cells, x, strict=True):
                cell._value = value
            assert all(constraint.value() for constraint in _flat(model.constraints)) == expected
    assert all(violation.cells for violation in rules.violations(np.array(EVERY[truth.index(False)])))


def _flat(constraints):
    return [leaf for item in constraints for leaf in (_flat(item) if isinstance(item, list) else [item])]


def test_scopes_are_the_groups_that_they_say():
    frame, grid = Frame((Array((4, 6), Span(0, 1)),)), np.arange(24).reshape(4, 6)

    def groups(scope):
        return sorted(group.tolist() for group in scope.groups(frame))

    assert groups(scopes.Blocks((0, 1))) == grid.T.tolist()
    assert groups(scopes.Blocks((2, scopes.HALF)))[1] == grid[:2, 3:].ravel().tolist()
    assert groups(scopes.Strides(1, 3))[1] == [1, 4]
    assert groups(scopes.Pairs((("same", 0), ("mirror", 0))))[:3] == [[0, 5], [1, 4], [2, 3]]
    assert groups(scopes.Pairs((("step", 1), ("last-first", 0)))) == [[5, 6], [11, 12], [17, 18]]


def test_plans_are_all_the_solutions_and_then_end():
    rules = Rules(Frame((Array((3,), Span(1, 3)),)), ()).add(((0,), "<", (1,)), "[3] != [2]")
    assert sorted(map(tuple, rules.plans(99))) == [x for x in product((1, 2, 3), repeat=3) if x[0] < x[1] != x[2]]


def test_a_conflict_names_only_the_rules_and_cells_in_it():
    rules = Rules(Frame((Array((4,), Span(1, 3)),)), ()).add("[1] < [2]", "[4] != [1]", "[2] < [3]", "[4] >= 2")
    with pytest.raises(NoPlanError, match=r"Given: \[3\] = 2") as conflict:
        rules.solve(np.ma.masked_equal([0, 0, 2, 3], 0))
    assert (conflict.value.numbers, conflict.value.cells) == ([1, 3], [(2,)])


def test_soft_rules_give_the_cheapest_plan():
    rules = Rules(Frame((Array((2,), Span(1, 2)),)), ()).add("[1] != [2]", "[1] == 1", "[2] == 1")
    rules = rules.edit(2, weight=1).edit(3, weight=2.5)
    assert rules.solve().tolist() == [2, 1]
    assert [rules.cost([2, 1]), rules.cost([1, 2])] == [1, 2.5]
    model, cells = rules.to_cpmpy()
    assert model.solve("ortools", num_workers=1) and cells.value().tolist() == [2, 1]


@given(st.lists(st.frozensets(st.integers(0, 5), min_size=1), min_size=1, max_size=4))
def test_repairs_are_all_the_minimal_hitting_sets(hidden):
    conflicts, repairs = conflicts_and_repairs(range(6), lambda some: any(c <= set(some) for c in hidden), most=99)
    hitting = [set(s) for n in range(7) for s in combinations(range(6), n) if all(c & set(s) for c in hidden)]
    assert sorted(repairs) == sorted(sorted(s) for s in hitting if not any(other < s for other in hitting))
    assert all(set(c) in hidden and not any(other < set(c) for other in hidden) for c in conflicts)


@pytest.mark.parametrize(
    "measure, span, holds",
    [
        (measures.Repeats(ignored=0), ONCE, lambda x: unique(filter(None, x))),
        (measures.Repeats(), Span(high=2), lambda x: len(set(x)) > 1),
        (measures.Distinct(), Span.only(2), lambda x: len(set(x)) == 2),
    ],
)
def test_cells_with_a_billion_values_are_compared_with_each_other(measure, span, holds):
    frame = Frame((Array((3,), Span(0, 10**9)),))
    for x in product((0, 7, 10**9), repeat=3):
        with caps(seconds=5):
            model = Model(frame, [Rule(scopes.Blocks((0,)), measure, span)])
        model.fix(range(3), x)
        assert model.solve().impossible != holds(x)


def test_wishes_are_granted_by_their_weight_and_may_have_signs_in_their_labels():
    rules = Rules(Frame((Array((2,), Span(1, 2), ticks=(("a<b", "=c [x]"),)),)), ()).add("[a<b] ≠ [=c [x]]")
    assert rules.solve(wishes={"[a<b] = 1": 1, "[=C [x]]==1": 2}).tolist() == [2, 1]
    assert rules.renamed({"A<B": "d"}).solve(wishes="[d] <> 2").tolist() == [1, 2]


def test_a_size_past_the_limits_is_refused_quickly():
    pairs = Rule(scopes.Pairs((("any", 0),)), measures.DIFFERENCE, Span(without=(0,)))
    rules = Rules(Frame((Array((4,), Span(1, 9)),)), (pairs,))
    for size, message in ((90_000, "pairs of cells"), (10**9, "100,000 cells")):
        with caps(megabytes=500, seconds=5), pytest.raises(InputError, match=message):
            rules.resized(size).solve()


@given(st.text("[], 12<>=!-x≠", max_size=16))
def test_any_statement_is_a_rule_or_is_refused(text):
    try:
        rules = Rules(FRAME, ()).add(text)
    except InputError as error:
        assert "comparison" in str(error) or "cell" in str(error)
    else:
        assert str(rules).startswith("  1. ")


def test_a_count_of_a_row_or_a_column_can_be_stated():
    rules = Rules(Frame((Array((2, 3), Span(0, 1), ticks=(("Ann", "Bo"), ("Mo", "Tu", "We"))),)), ())
    found = rules.add("count([ann, *] == 1) >= 2", "Count([*,Tu] != 0) = 1").plans(99)
    every = np.reshape(list(product((0, 1), repeat=6)), (-1, 2, 3))
    assert sorted(x.tolist() for x in found) == [x.tolist() for x in every if x[0].sum() >= 2 and x[:, 1].sum() == 1]
    with pytest.raises(InputError, match=r"counts no cells. Write it as count\(\[\*, Mo\]"):
        rules.add("count([Cy, *] == 1) >= 2")


def test_a_light_wish_counts_beside_a_very_heavy_one():
    rules = Rules(Frame((Array((3,), Span(1, 9)),)), ())
    wishes = {"[1] == 5": 1e6, "[2] == 7": 1, "[3] == 2": 1.25, "[3] == 8": 1}
    assert rules.solve(wishes=wishes).tolist() == [5, 7, 2]
    with pytest.raises(InputError, match="too far apart"):
        rules.solve(wishes={"[1] == 5": 1e20, "[2] == 7": 1})
