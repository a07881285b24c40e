"""Weights for soft rules, from plans that were chosen and from answers to "which is better?".

Both give differences between the breaches of a worse and a better plan, to which a logistic model is fitted. For a
chosen plan, the worse one is whichever the weights so far would have preferred to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.acquisition.examples.coding import Example, complete
from seasoned.acquisition.examples.sources import gather
from seasoned.acquisition.language import NEVER, Evidence, Frame, Ints, Rule, Span, structure
from seasoned.acquisition.language.measures import Total
from seasoned.acquisition.language.scopes import Blocks, Listed, Scope
from seasoned.acquisition.language.sequences import Succession
from seasoned.acquisition.language.statements import Statement, as_rule
from seasoned.acquisition.rules import Rules
from seasoned.acquisition.solving import planning
from seasoned.acquisition.solving.cpsat import WEIGHT_SCALE
from seasoned.arguments import as_list, check_whole
from seasoned.errors import InputError
from seasoned.phrases import counted

Floats = NDArray[np.float64]

RIDGE = 0.01
ROUNDS = 40  # Of finding rivals to the chosen plans.
DRAWS = 8  # Of weights, to find a question.
EFFORT = 0.5
NEGLIGIBLE = 0.005
MOST_WISHES = 300


def weigh(
    rules: Rules,
    soft: Iterable[Statement | int] | None = None,
    *,
    chosen: Any = (),
    given: Sequence[Any] | None = None,
    better: Iterable[tuple[Any, Any]] = (),
    prefer: Callable[[Any, Any], bool | None] | None = None,
    max_questions: int = 20,
    seed: int = 0,
) -> Rules:
    """Learn the weights of soft rules from plans that were chosen, or from which of two is better.

    Args:
        rules: The hard ones say which plans there are to choose from.
        soft: Rule numbers or new comparisons. By default they are the rules that are soft already, or if there are
            none, a cost or a reward for each value and each succession.
        chosen: Plans that were the best.
        given: For each chosen plan, a table with the cells that were fixed beforehand.
        better: Pairs of plans, the better one first.
        prefer: Is asked whether the first of two plans is better, and may answer None.
        max_questions: For `prefer`.
        seed: Another gives other questions.

    Returns:
        The rules with their weights, of which the largest is 1. The notes say how many choices those reproduce.
    """
    check_whole(max_questions, "max_questions")
    check_whole(seed, "seed")
    if soft is None:
        soft = [rule for rule in rules if rule.weight is not None]
    wishes = [rules.rule(int(p)) if isinstance(p, Integral) else as_rule(p, rules.frame) for p in as_list(soft)]
    kept = [rule for rule in rules if rule not in wishes]
    hard = [rule for rule in kept if rule.weight is None]
    scales = _Scales(rules.frame, hard, wishes or list(_likings(rules.frame)), not wishes, seed)

    def read(table: Any, partial: bool = False) -> Example:
        sized, example = rules.read(table, partial)
        if sized.frame.shapes != rules.frame.shapes:
            name, shape = example.sheet.source.name, sized.frame.shapes[0]
            raise InputError(f"{name}: weights are learned at the size of the rules. Resize those to {shape} first.")
        return example

    def cells(plan: Any) -> Ints:
        return complete(read(plan)).x

    best = list(map(cells, gather(chosen, "chosen plan")))
    given = [None] * len(best) if given is None else given
    if len(given) != len(best):
        raise InputError(f"There are {len(best)} chosen plans and {len(given)} given tables. Give one for each.")
    contexts = [{} if table is None else read(table, partial=True).given for table in given]
    pairs = list(map(as_list, better))
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("`better` is no list of pairs. Give one such as [(better_plan, worse_plan)].")
    stated = [scales.compare(cells(first), cells(second)) for first, second in pairs]
    if not (best or stated or prefer):
        raise InputError("There is nothing to learn weights from. Give chosen plans, pairs, or someone to ask.")
    beaten, asked = scales.favour(best, contexts), 0
    with suppress(KeyboardInterrupt):  # The answers so far still count.
        while prefer and asked < max_questions and (pair := scales.dilemma()):
            answer, asked = prefer(*(rules.layout.write(rules.frame, x) for x in pair)), asked + 1
            if answer is not None:
                stated.append(scales.compare(*(pair if answer else pair[::-1])))
    weights = scales.fit()
    weights /= np.abs(weights).max() or 1
    evidence = Evidence("observed", len(best) + len(stated))
    weighed = [
        replace(rule, weight=round(float(weight), 4), evidence=evidence)
        for rule, weight in zip(scales.wishes, weights, strict=True)
        if wishes or abs(weight) > NEGLIGIBLE
    ]
    notes = []
    if best:
        notes.append(f"No cheaper plan was found for {len(best) - beaten} of {counted(len(best), 'chosen plan')}.")
    if stated:
        agreed = sum(weights @ difference > 0 for difference in stated)
        notes.append(f"The weights agree with {agreed} of {counted(len(stated), 'comparison')}.")
    return replace(rules, rules=(*kept, *weighed), doubtful=(), status="edited", notes=tuple(notes), questions=asked)


def _likings(frame: Frame) -> Iterator[Rule]:
    """A cost or a reward for each value, in each row or cell if they are few, and for one value following another."""
    for number, array in enumerate(frame.arrays):
        if len(array.domain) > 30:
            raise InputError("There are too many values to weigh each of them. Name the soft rules.")
        values, cells = array.domain.values.tolist(), frame.cells(number)
        rows = cells.reshape(len(cells) if cells.ndim else 1, -1, 1)
        scopes: list[Scope] = [Listed.of(row) for row in rows] if len(rows) * len(values) <= MOST_WISHES else []
        for scope, value in product(scopes or [Blocks((1,) * cells.ndim, number)], values):
            yield Rule(scope, Total(), Span(without=(value,)))
        for pattern in product(values, repeat=2) if len(values) <= 6 and cells.ndim > 1 and cells.size > 1 else ():
            yield Rule(structure.neighbours(frame, number, 1)[: cells.ndim][-1], Succession(pattern), NEVER)


class _Scales:
    """Each row of `differences` says how much more often a worse plan breaks each wish than a better one."""

    def __init__(self, frame: Frame, hard: list[Rule], wishes: list[Rule], signed: bool, seed: int) -> None:
        self.frame, self.hard, self.wishes, self.signed = frame, hard, wishes, signed
        self.differences, self.rng = np.zeros((0, len(wishes))), np.random.default_rng(seed)
        self._models: dict[object, tuple[Any, list[Any]]] = {}

    def breaches(self, x: Ints) -> Ints:
        return np.array([rule.broken(self.frame, x[None]).sum() for rule in self.wishes])

    def compare(self, better: Ints, worse: Ints) -> Ints:
        difference = self.breaches(worse) - self.breaches(better)
        self.differences = np.vstack([self.differences, difference])
        return difference

    def fit(self) -> Floats:
        from scipy.optimize import minimize
        from scipy.special import expit

        centre = np.full(len(self.wishes), float(not self.signed))  # What nothing is known of costs a little.

        def loss(weights: Floats) -> tuple[float, Floats]:
            margins, off = self.differences @ weights, weights - centre
            value = np.logaddexp(0, -margins).sum() + RIDGE / 2 * off @ off
            return value, RIDGE * off - expit(-margins) @ self.differences

        return minimize(loss, centre, jac=True, bounds=[(None if self.signed else 0, None)] * len(centre)).x

    def cheapest(self, weights: Floats, given: planning.Given) -> Ints:
        if (key := tuple(given.items())) not in self._models:
            model = planning.build(self.frame, self.hard, given)
            self._models[key] = model, [sum(model.breaches(rule)) for rule in self.wishes]
        model, counts = self._models[key]
        whole = np.round(WEIGHT_SCALE * weights / (np.abs(weights).max() or 1)).astype(int).tolist()
        model.sat.minimize(sum(weight * count for weight, count in zip(whole, counts, strict=True)))
        seed = int(self.rng.integers(1 << 30))
        x = model.solve(seed, effort=EFFORT, shuffle=True, linearization_level=2).x
        return next(planning.plans(self.frame, self.hard, given, seed, 120)) if x is None else x

    def favour(self, chosen: list[Ints], contexts: list[planning.Given]) -> int:
        """Moves the weights until the chosen plans are the cheapest, and returns how many still are not."""
        beaten = 0
        for step in range(ROUNDS if chosen else 0):
            weights, rivals, beaten = self.fit(), dict[object, Ints](), 0
            # In the first rounds, rivals from nearby weights widen the margin by which the chosen plans win.
            exploring = step < ROUNDS // 4
            tried = self._drawn(weights) if exploring else weights
            for x, given in zip(chosen, contexts, strict=True):
                if (key := tuple(given.items())) not in rivals:
                    rivals[key] = self.cheapest(tried, given)
                difference = self.breaches(rivals[key]) - self.breaches(x)
                lost = weights @ difference < -NEGLIGIBLE * np.abs(weights).max()
                beaten += lost
                if (lost or exploring) and step < ROUNDS - 1:
                    self.compare(x, rivals[key])
            if not (beaten or exploring):
                break
        return int(beaten)

    def _drawn(self, weights: Floats) -> Floats:
        """Weights that are plausible so far, from the Laplace approximation."""
        doubts = 0.25 / np.cosh(np.clip(self.differences @ weights / 2, -30, 30)) ** 2
        curvature = (self.differences.T * doubts) @ self.differences + RIDGE * np.eye(len(weights))
        drawn = self.rng.multivariate_normal(weights, np.linalg.inv(curvature), method="cholesky")
        return drawn if self.signed else np.abs(drawn)

    def dilemma(self) -> tuple[Ints, Ints] | None:
        """The cheapest plans for two plausible weightings, if they pose a question that has not been asked."""
        weights, plans = self.fit(), list[Ints]()
        for _ in range(DRAWS):
            drawn = self._drawn(weights)
            if len(plans) >= DRAWS // 2:  # The plausible weights agree, so look farther afield.
                drawn = drawn * self.rng.normal(1, 1, len(drawn))
            plans.append(self.cheapest(drawn, {}))
            for other in plans[:-1]:
                difference = self.breaches(other) - self.breaches(plans[-1])
                asked = any((self.differences == sign * difference).all(axis=1).any() for sign in (1, -1))
                if not asked and (difference.any() if self.signed else difference.min() < 0 < difference.max()):
                    return other, plans[-1]
        return None
