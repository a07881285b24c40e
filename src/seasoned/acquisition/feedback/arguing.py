"""Arguments (Shchekotykhin and Friedrich 2009): sets of constraints, each offered as standing in some way to the rules.

The version space is a set of clauses over the candidates. An argument adds a clause whenever the simplest rules that
fit so far fail it: a minimal conflict that they must not contain, or an example that they must reject.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, Literal

import numpy as np

from seasoned.acquisition.examples.batches import Batch, read_setting
from seasoned.acquisition.language import Evidence, Ints, Rule
from seasoned.acquisition.language.statements import Statement, as_rules
from seasoned.acquisition.pairwise.beliefs import Beliefs
from seasoned.acquisition.pairwise.bias import Bias, part
from seasoned.acquisition.pairwise.guesses import PATIENT
from seasoned.acquisition.pairwise.summary import summarise
from seasoned.acquisition.rules import Rules
from seasoned.acquisition.solving.conflicts import conflicts_and_repairs, minimal_conflict
from seasoned.acquisition.solving.cpsat import Model
from seasoned.errors import InputError, SolverError
from seasoned.phrases import listing
from seasoned.tables import folded

KINDS = ("positive", "negative", "necessary", "sufficient", "too strong", "too weak")
MOST_CELLS = 100
ROUNDS, FEW_ROUNDS = 300, 25  # Of objections: to find rules that fit, and to find fewer.
EFFORT = 0.3
TOO_HARD = "The arguments are too hard to reconcile. Try fewer, or a smaller table."

Clause = tuple[bool, tuple[int, ...]]  # At least one of these candidates is a rule, or (if False) at least one is none.


@dataclass(frozen=True)
class Argument:
    """A claim about some constraints, taken together.

    Attributes:
        kind: "positive", "negative", "necessary", "sufficient", "too strong" or "too weak".
        constraints: Comparisons such as `"[1] < [2]"`.
        name: What messages call it. By default it is numbered.
    """

    kind: str
    constraints: Sequence[Statement]
    name: str = ""


class ConflictError(InputError):
    """No rules fit. `conflicts` are minimal sets of arguments and examples. Withdrawing one of `repairs` helps."""

    def __init__(self, conflicts: list[list[str]], repairs: list[list[str]]) -> None:
        said = "; ".join(listing(conflict) for conflict in conflicts)
        super().__init__(
            f"No rules fit, since these conflict: {said}. Withdraw {listing(list(map(listing, repairs)), 'or else')}."
        )
        self.conflicts, self.repairs = conflicts, repairs


def argue(
    arguments: Iterable[Argument | tuple[str, Sequence[Statement]]],
    shape: Any = None,
    values: Iterable[Any] | None = None,
    *,
    examples: Any = None,
    negatives: Any = None,
    languages: Iterable[str] = ("comparisons", "values"),
    **reading: Any,
) -> Rules:
    """The fewest rules that fit some arguments and examples.

    Args:
        arguments: Each an `Argument`, or a pair of its kind and its constraints.
        shape: Of a table, unless `examples` show it.
        values: All that a cell may hold, unless `examples` show them.
        examples: Good tables.
        negatives: Tables that break some rule.
        languages: The kinds of rule to consider.
        **reading: `layout`, `columns` and `sheet`, as for `acquire`.

    Returns:
        The rules. Those that every fitting set contains are "confirmed", and the others "assumed".

    Raises:
        ConflictError: No rules fit.
    """
    layout, batch = read_setting(shape, values, examples, negatives, **reading)
    if batch.frame.size > MOST_CELLS:
        raise InputError(f"Arguments can settle up to {MOST_CELLS} cells. Take a smaller table.")
    debate = _Debate(batch.fitting, Bias(batch.frame, languages), arguments)
    names = list(debate.clauses)
    if (chosen := debate.fitting(names)) is None:
        raise ConflictError(*conflicts_and_repairs(names, lambda some: debate.fitting(some) is None))
    note, certain = "These rules fit, and so might fewer.", debate.stated
    with suppress(SolverError):
        chosen = debate.search(names, -1, "fewest") or []
        note = "These are the fewest rules that fit."
        certain = [rule for rule in chosen if rule in certain or debate.fitting(names, without=rule) is None]
    size = debate.bias.size
    every = np.arange(size)
    rules = summarise(Beliefs(debate.bias), np.isin(every, chosen), np.isin(every, certain), "assumed")
    for extra in (number for number in chosen if number >= size):
        rules.append(replace(debate.rule(extra), evidence=Evidence("confirmed" if extra in certain else "assumed")))
    return Rules(batch.frame, tuple(rules), layout, status="open", notes=(f"{note} Others may fit too.",))


class _Debate:
    """Arguments and examples go by their names. Each has clauses, and may refute candidates."""

    def __init__(self, batch: Batch, bias: Bias, arguments: Iterable[Any]) -> None:
        self.bias, self.frame = bias, bias.frame
        self.extras: list[Rule] = []  # Candidates after those of the bias: what is called necessary and is not in it.
        self.arguments: dict[str, tuple[str, list[Rule]]] = {}
        self.clauses: dict[str, list[Clause]] = {}
        self.refuted: dict[str, Ints] = defaultdict(lambda: np.zeros(0, np.int64))
        self.stated: list[int] = []  # The candidates that are called necessary.
        self._seeds = count()
        for number, argument in enumerate(arguments, 1):
            name, kind, rules = self._read(argument, f"Argument {number}")
            necessary = list(chain(*map(self._numbers, rules))) if kind == "necessary" else []
            self.stated += necessary
            self.arguments[self._enter(name, [(True, (candidate,)) for candidate in necessary])] = kind, rules
        for name, (kind, rules) in self.arguments.items():
            if kind == "sufficient":
                self.refuted[name] = self._not_entailed(rules)
            elif kind == "too weak":
                self.clauses[name].append((True, tuple(self._not_entailed(rules).tolist())))
        for name, x in zip(batch.good_names, batch.good, strict=True):
            self.refuted[self._enter(name, [])] = self._broken(x)
        for name, x in zip(batch.bad_names, batch.bad, strict=True):
            self._enter(name, [(True, tuple(self._broken(x).tolist()))])

    def _read(self, argument: Any, name: str) -> tuple[str, str, list[Rule]]:
        if isinstance(argument, tuple | list) and len(argument) in (2, 3):
            argument = Argument(*argument)
        if not isinstance(argument, Argument):
            raise InputError(f'{name}: {argument!r} is no argument. Give one such as ("necessary", ["[1] < [2]"]).')
        name, kind = argument.name or name, {folded(kind): kind for kind in KINDS}.get(folded(argument.kind))
        if kind is None:
            raise InputError(f"{name}: {argument.kind!r} is no kind of argument. Choose from {', '.join(KINDS)}.")
        try:
            rules = as_rules(argument.constraints, self.frame)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if not rules:
            raise InputError(f"{name}: it has no constraints. Give at least one, or leave it out.")
        return name, kind, rules

    def _enter(self, name: str, clauses: list[Clause]) -> str:
        """Returns the name, with a number if it is taken."""
        name = f"{name} ({len(self.clauses) + 1})" if name in self.clauses else name
        self.clauses[name] = clauses
        return name

    def _numbers(self, rule: Rule) -> list[int]:
        if (candidates := self.bias.express(rule)) is not None:
            return candidates.tolist()
        self.extras.append(rule)
        return [self.bias.size + len(self.extras) - 1]

    def rule(self, number: int) -> Rule:
        return self.bias.rule(number) if number < self.bias.size else self.extras[number - self.bias.size]

    def _broken(self, x: Ints) -> Ints:
        extras = [n for n, rule in enumerate(self.extras, self.bias.size) if not rule.holds(self.frame, x)]
        return np.r_[self.bias.violated(self.bias.question(x)), extras].astype(np.int64)

    def _example(self, obeyed: Iterable[Rule], one_broken: Iterable[Rule] | None = None) -> Ints | None:
        model = Model(self.frame, obeyed)
        if one_broken is not None:
            model.sat.add_bool_or([breach for rule in one_broken for breach in model.breaches(rule)])
        if not (outcome := model.solve(next(self._seeds), effort=PATIENT, shuffle=True, linearization_level=0)).settled:
            raise SolverError("An argument is too hard to check. Try it on a smaller table.")
        return outcome.x

    def _not_entailed(self, rules: list[Rule]) -> Ints:
        every = np.r_[np.flatnonzero(self.bias.considered), self.bias.size + np.arange(len(self.extras))]
        left, model = every, Model(self.frame, rules)
        for seed in range(4 * len(self.bias.values)):  # Most fall to any plan at all.
            if (x := model.solve(seed, effort=PATIENT, shuffle=True).x) is not None:
                left = np.setdiff1d(left, self._broken(x))
        while (x := self._example(rules, map(self.rule, left))) is not None:
            left = np.setdiff1d(left, self._broken(x))
        return np.setdiff1d(every, left)

    def fitting(self, names: list[str], without: int = -1) -> list[int] | None:
        """Few candidates that fit these arguments and examples, or None. Those on an argument's cells come first."""
        found = self.search(names, without, "nearby")
        return self.search(names, without, "any") if found is None else found

    def search(self, names: list[str], without: int, goal: Literal["nearby", "any", "fewest"]) -> list[int] | None:
        """Adds each objection to the simplest candidates as a clause, until there is none."""
        refuted = {without, *(number for name in names for number in self.refuted[name].tolist())}
        # Clauses that are cut down to an argument's cells do not follow from it, so they are not kept.
        clauses = {name: self.clauses[name].copy() if goal == "nearby" else self.clauses[name] for name in names}
        for _ in range(FEW_ROUNDS if goal == "fewest" else ROUNDS):
            if (chosen := self._fewest(list(chain(*clauses.values())), refuted, goal == "fewest")) is None:
                return None
            fits = True
            for name in filter(self.arguments.__contains__, names):
                if objection := self._objection(*self.arguments[name], chosen, goal == "nearby"):
                    clauses[name].append(objection)
                    fits = False
            if fits:
                return chosen
        raise SolverError(TOO_HARD)

    def _fewest(self, clauses: list[Clause], refuted: set[int], strictly: bool) -> list[int] | None:
        model = Model(self.frame)
        flags: dict[int, Any] = defaultdict(lambda: model.sat.new_bool_var(""))
        for true, members in clauses:
            if true or refuted.isdisjoint(members):
                model.sat.add_bool_or([flags[n] if true else ~flags[n] for n in members if n not in refuted])
        for number, flag in flags.items():  # The rules are taken to have some plan, which the model's cells hold.
            model.sat.add_bool_and([~breach for breach in model.breaches(self.rule(number))]).only_enforce_if(flag)
        # Between equally few, the rule that forbids the least goes first.
        strictness = {n: self.bias.strictness[n % self.bias.shape[1]] if n < self.bias.binary else 0.6 for n in flags}
        model.sat.minimize(sum(round(10_000 + 10 * strictness[n]) * flag for n, flag in flags.items()))
        outcome = model.solve(effort=EFFORT, linearization_level=0, optimize_with_core=True)
        if not outcome.settled and (strictly or outcome.x is None):
            raise SolverError(TOO_HARD)
        return None if outcome.x is None else sorted(n for n, flag in flags.items() if model.value(flag))

    def _objection(self, kind: str, rules: list[Rule], chosen: list[int], nearby: bool) -> Clause | None:
        def example(some: Iterable[int]) -> Ints | None:
            own = list(map(self.rule, some))
            return self._example(own, rules) if kind == "too strong" else self._example([*own, *rules])

        if kind == "negative" and (x := example(chosen)) is not None:
            if nearby:
                cells = np.concatenate([group for rule in rules for group in rule.scope.groups(self.frame)])
                return True, tuple(self.bias.violated(part(self.bias.question(x), cells)).tolist())
            return True, tuple(self._broken(x).tolist())
        if kind in ("positive", "too strong") and example(chosen) is None:
            return False, tuple(minimal_conflict(chosen, lambda some: example(some) is None))
        return None
