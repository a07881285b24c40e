"""The bias: every rule on one or two cells that the answers choose among.

Its relations are a basis, whose conjunctions give the others: "less than" is "at most" and "different from".
A question is an array with the place of each cell's value among the bias's values, or `OPEN`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from seasoned.acquisition.language import ONCE, SIGNS, Flags, Frame, Ints, Rule, Span, structure
from seasoned.acquisition.language.measures import DIFFERENCE, Distance, Measure, Repeats, Total
from seasoned.acquisition.language.rule import on_cells
from seasoned.acquisition.solving.cpsat import allowed_pairs
from seasoned.arguments import as_list
from seasoned.errors import InputError

OPEN = -1
LANGUAGES = ("comparisons", "values", "distances", "periods", "offsets", "combinations")
USUAL = LANGUAGES[:-2]
FEW_LABELS = 5
MOST_CELLS, MOST_VALUES, MOST_CANDIDATES = 600, 500, 4_000_000


@dataclass(frozen=True)
class Relation:
    measure: Measure
    span: Span
    prior: float  # How common it is, beside "different from".
    gap: int = 0  # If not 0, it is considered only between cells this far apart in a list.


UNEQUAL = Relation(DIFFERENCE, SIGNS["!="], 1)


def filled(question: Ints) -> Ints:
    return np.flatnonzero(question != OPEN)


def part(question: Ints, cells: Any) -> Ints:
    """The question with all other cells open."""
    return np.where(np.isin(np.arange(len(question)), cells), question, OPEN)


def _relations(frame: Frame, domain: Span, languages: Iterable[str]) -> Iterator[Relation]:
    languages, width = set(languages), int(np.ptp(domain.values))
    if unknown := languages - set(LANGUAGES):
        raise InputError(f"{min(unknown)!r} is no language. Choose from {', '.join(LANGUAGES)}.")
    yield UNEQUAL
    values = domain.values.tolist()
    # Among a few labels, such as shifts, a rule is more often about two of them than about all.
    every = "combinations" in languages or (frame.has_text and len(values) <= FEW_LABELS and frame.size <= 400)
    for both in product(values, repeat=2):
        if every or (len(values) == 2 and both[0] == both[1]):
            yield Relation(Total((1, 1), both), Span(high=1), 1 / len(values) ** 2)
    if frame.has_text:
        yield Relation(DIFFERENCE, SIGNS["=="], 0.2)
        return
    yield from (Relation(DIFFERENCE, SIGNS[sign], 0.7) for sign in ("<=", ">="))
    if "offsets" in languages:
        for k in range(1, width):
            spans = Span(high=-k - 1), Span(low=k + 1), Span(high=k), Span(low=-k)
            yield from (Relation(DIFFERENCE, span, 0.1 / width) for span in spans)
        yield from (Relation(Distance(), Span(without=(k,)), 0.1 / width) for k in range(1, width + 1))
    elif "distances" in languages and width > 1:
        yield from (Relation(Distance(), Span(without=(1,)), 0.02), Relation(Distance(), Span(high=1), 0.005))
        for gap in range(2, min(width + 1, frame.size, 32)) if len(frame.arrays[0].shape) == 1 else ():
            yield Relation(Distance(), Span(without=(gap,)), 0.02, gap)
    if "periods" in languages:
        yield from (Relation(Repeats(key), Span(high=1), 0.02) for key in structure.periods(domain))


class Bias:
    """Candidates are numbered: first each relation on each pair of cells, then "not this value" for each cell.

    Attributes:
        first, second: The cells of each pair, whose number is `pair[first, second]`.
        binary: How many candidates are on pairs.
        kind: Of any two values. Those of one kind break the same relations, which are `breaks[kind]`.
        strictness: For each relation, the share of pairs of values that break it.
        foreign: For each cell and value, whether only another array has that value.
        considered: The candidates that could be rules at all.
    """

    def __init__(self, frame: Frame, languages: Iterable[str] = USUAL) -> None:
        self.frame, n = frame, frame.size
        self.languages = USUAL if languages is None else tuple(as_list(languages))
        if n > MOST_CELLS or sum(len(domain) for domain in {a.domain for a in frame.arrays}) > MOST_VALUES:
            raise InputError(
                f"Questions can settle up to {MOST_CELLS} cells of {MOST_VALUES} values. Take a smaller table."
            )
        self.domain = Span.of(np.concatenate([array.domain.values for array in frame.arrays]))
        if len(self.domain) > 2 * MOST_VALUES:
            raise InputError("The values are too scattered to ask about. Number them, or give them as text.")
        self.values = self.domain.values
        self.relations = list(_relations(frame, self.domain, self.languages))
        if len(self.relations) * len(self.values) ** 2 > 10 * MOST_CANDIDATES:
            raise InputError("These languages are too large for so many values. Take fewer of either.")
        self.first, self.second = np.triu_indices(n, 1)
        self.shape = len(self.first), len(self.relations)
        self.binary = self.shape[0] * self.shape[1]
        self.size = self.binary + n * len(self.values)
        if self.size > MOST_CANDIDATES:
            raise InputError(
                f"That is over {MOST_CANDIDATES:,} possible rules. Take a smaller table, or fewer languages."
            )
        self.pair = np.full((n, n), len(self.first))
        self.pair[self.first, self.second] = self.pair[self.second, self.first] = np.arange(len(self.first))
        broken = np.stack(
            [~allowed_pairs(r.measure, r.span, self.domain, self.domain) for r in self.relations], axis=-1
        )
        packed = np.packbits(broken, axis=-1).reshape(len(self.values) ** 2, -1)
        _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
        self.breaks, self.kind = broken.reshape(len(packed), -1)[firsts], kinds.reshape(broken.shape[:2])
        self.strictness = broken.mean(axis=(0, 1))
        self.considered = np.ones(self.size, bool)
        gaps = np.array([relation.gap for relation in self.relations])
        in_reach = (gaps == 0) | (gaps == (self.second - self.first)[:, None])
        self.pairs(self.considered)[:] = (self.strictness > 0) & in_reach
        self.foreign = ~frame.per_cell([array.domain.contains(self.values) for array in frame.arrays])
        self.cells(self.considered)[:] = ~self.foreign & ("values" in self.languages)

    def pairs(self, vector: np.ndarray) -> np.ndarray:
        """A view with a row for each pair and a column for each relation."""
        return vector[: self.binary].reshape(self.shape)

    def cells(self, vector: np.ndarray) -> np.ndarray:
        """A view with a row for each cell and a column for each value."""
        return vector[self.binary :].reshape(self.frame.size, -1)

    def question(self, x: Ints) -> Ints:
        return np.searchsorted(self.values, x)

    def only(self, cells: Any, places: Any) -> Ints:
        """The question that fills just these cells."""
        question = np.full(self.frame.size, OPEN)
        question[cells] = places
        return question

    def ends(self, pair: int) -> list[int]:
        return [self.first[pair], self.second[pair]]

    def cheapest(self, pair: int, losses: np.ndarray) -> Ints:
        """The question on just this pair with the least of the losses, of which there is one for any two values."""
        return self.only(self.ends(pair), np.unravel_index(losses.argmin(), losses.shape))

    def spread(self, totals: np.ndarray, by_pair: np.ndarray, cell: int, value: int) -> None:
        """Adds to each cell and value what it scores beside this one. `by_pair` has a score for each pair and kind."""
        offsets = self.pair[cell, :, None] * len(self.breaks)
        totals[:cell] += by_pair.take(offsets[:cell] + self.kind[:, value])
        totals[cell:] += by_pair.take(offsets[cell:] + self.kind[value])

    def violated(self, question: Ints) -> Ints:
        cells = filled(question)
        i, j = (cells[side] for side in np.nonzero(cells[:, None] < cells))
        which, relations = np.nonzero(self.breaks[self.kind[question[i], question[j]]])
        on_pairs = self.pair[i, j][which] * self.shape[1] + relations
        found = np.concatenate([on_pairs, self.binary + cells * len(self.values) + question[cells]])
        return found[self.considered[found]]

    def scopes(self, candidates: Ints) -> tuple[Ints, Ints]:
        """The two cells of each candidate, which are the same for a rule on one."""
        unary = candidates >= self.binary
        first, second = np.tile((candidates - self.binary) // len(self.values), (2, 1))
        pairs = candidates[~unary] // self.shape[1]
        first[~unary], second[~unary] = self.first[pairs], self.second[pairs]
        return first, second

    def rule(self, candidate: int) -> Rule:
        if candidate >= self.binary:
            cell, place = divmod(int(candidate) - self.binary, len(self.values))
            return on_cells([cell], Total(), Span(without=(int(self.values[place]),)))
        pair, number = divmod(int(candidate), self.shape[1])
        relation = self.relations[number]
        return on_cells(self.ends(pair), relation.measure, relation.span)

    def express(self, rule: Rule) -> Ints | None:
        """Candidates that together say the same as a rule, if there are such."""
        found: list[Ints] = [np.zeros(0, np.int64)]
        pairwise = isinstance(rule.measure, Repeats) and rule.measure.order_free and rule.span == ONCE
        for bundle in rule.scope.bundles(self.frame):
            if bundle.shape[1] == 1:
                values = np.flatnonzero(rule.span.excludes(*rule.measure.of(self.values[:, None])))
                cells, places = np.nonzero(~self.foreign[bundle, values])
                found.append(self.binary + bundle[cells, 0] * len(self.values) + values[places])
                continue
            if bundle.shape[1] > 2 and not pairwise:
                return None
            i, j = bundle[:, list(combinations(range(bundle.shape[1]), 2))].reshape(-1, 2).T
            barred = ~allowed_pairs(rule.measure, rule.span, self.domain, self.domain)
            for chosen, forbidden in ((i < j, barred), (i >= j, barred.T)):
                relations = self._implied(forbidden)
                exact = (self.breaks[:, relations][self.kind].any(axis=-1) == forbidden).all()
                if chosen.any() and ((i == j).any() or not exact):
                    return None
                found.append((self.pair[i[chosen], j[chosen], None] * self.shape[1] + relations).ravel())
        candidates = np.concatenate(found)
        return candidates if self.considered[candidates].all() else None

    def _implied(self, forbidden: Flags) -> Ints:
        allowed = np.bincount(self.kind[~forbidden], minlength=len(self.breaks)) > 0
        anywhere = np.array([not relation.gap for relation in self.relations])
        return np.flatnonzero(~self.breaks[allowed].any(axis=0) & anywhere & (self.strictness > 0))
