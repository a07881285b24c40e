"""Whether rules imply another. It is proved on the fewest cells that suffice, once for each pattern of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from seasoned.acquisition.language import Array, Frame, Rule, Span, structure
from seasoned.acquisition.language.gaps import Gaps
from seasoned.acquisition.language.measures import ALL_DIFFERENT, DIFFERENCE, Distance, Measure
from seasoned.acquisition.observing.irregular import MOST_CELLS
from seasoned.acquisition.solving.cpsat import Model

Part = tuple[Measure, Span, tuple[int, ...]]

MOST_FLAGS = 3000  # Of the cells in one proof.
WHOLE_FLAGS = 300  # Up to this many, a proof may use all the rules.
MOST_PROOFS, MOST_GIVEN_UP = 600, 15
EFFORT = 0.1
SAMPLED = 12


class Prover:
    """Puts implications to CP-SAT, and remembers the answers."""

    def __init__(self) -> None:
        self._proved: dict[object, bool] = {}
        self._given_up = 0

    def follows(self, domains: tuple[Span, ...], premises: tuple[Part, ...], claims: tuple[Part, ...]) -> bool:
        """False also where the effort, which is limited for each proof and in all, does not suffice."""
        key = domains, frozenset(premises), claims
        if key not in self._proved and len(self._proved) < MOST_PROOFS:
            model = Model(Frame(tuple(Array((), domain) for domain in domains)))
            for measure, span, cells in premises:
                model.require_group(measure, span, list(cells))
            model.sat.add_bool_or([~model.holds(measure, span, list(cells)) for measure, span, cells in claims])
            wide = not all(map(model.prefers_flags, range(len(domains))))  # Such proofs are quick or hopeless.
            effort = EFFORT / 20 if wide or self._given_up >= MOST_GIVEN_UP else EFFORT
            outcome = model.solve(effort=effort, linearization_level=2)
            self._proved[key] = outcome.impossible
            self._given_up += not outcome.settled
        return self._proved.get(key, False)


class Premises:
    """The rules that are kept so far, as parts: one for each of their groups."""

    def __init__(self, frame: Frame, prover: Prover, rules: Iterable[Rule] = ()) -> None:
        self.frame, self.prover = frame, prover
        self.touching: dict[int, list[Part]] = defaultdict(list)
        size = frame.size if frame.size <= MOST_CELLS else 0
        self.apart, self.paired = np.zeros((2, size, size), bool)  # Known to differ; the group of any rule.
        self.full: set[frozenset[int]] = set()  # Groups that hold each value once.
        self.gaps = Gaps(frame) if frame.size <= 400 else None
        for rule in rules:
            self.add(rule)

    def add(self, rule: Rule) -> None:
        for part in self._parts(rule):
            cells = part[2]
            for cell in set(cells):
                self.touching[cell].append(part)
            if part[:2] == ALL_DIFFERENT and len(cells) == len(self.frame.domains[cells[0]]):
                self.full.add(frozenset(cells))
            if self.gaps and rule.measure == DIFFERENCE:
                self.gaps.limit(cells[0], cells[1], rule.span.low, rule.span.high)
        for bundle in rule.scope.bundles(self.frame) if self.apart.size else ():
            if (rule.measure, rule.span) == ALL_DIFFERENT:
                self.apart[bundle[:, :, None], bundle[:, None]] = True
            if bundle.shape[1] == 2:
                self.paired[bundle[:, 0], bundle[:, 1]] = True

    def _parts(self, rule: Rule) -> list[Part]:
        bundles = rule.scope.bundles(self.frame)
        return [(rule.measure, rule.span, tuple(group)) for bundle in bundles for group in bundle.tolist()]

    def imply(self, rule: Rule) -> bool:
        """Whether that is proved: group by group, line by line, or in a small table all at once."""
        # Proofs take each cell's values for granted. Where no rule limits them, limits must be kept for themselves.
        if rule.is_domain:
            return False
        parts = [part for part in self._parts(rule) if not self._plainly(part)]
        if all(self._within(part[2], [part]) for part in parts) or self._by_lines(parts):
            return True
        small = sum(min(len(domain), 10) for domain in self.frame.domains) <= WHOLE_FLAGS
        return small and self._within(range(self.frame.size), parts)

    def open_share(self, rule: Rule) -> float:
        """About what share of a rule's groups the premises leave open. It is 0 only where all are proved."""
        if rule.is_domain:
            return 1.0
        if self.imply(rule):
            return 0.0
        parts = [part for part in self._parts(rule) if not self._plainly(part)]
        sampled = [parts[n] for n in np.unique(np.linspace(0, len(parts) - 1, SAMPLED).astype(int))]
        share = sum(not self._within(part[2], [part]) for part in sampled) / len(sampled)
        return max(share, 1 / SAMPLED) * len(parts) / len(rule.scope.groups(self.frame))

    def _plainly(self, part: Part) -> bool:
        """Without a solver. The examples obey the part, so it holds wherever its cells always have the same values."""
        measure, span, cells = part
        if part[:2] == ALL_DIFFERENT and self.apart.size and self.apart[np.ix_(cells, cells)].all():
            return True
        if self.gaps and measure in (DIFFERENCE, Distance()):
            low, high = -self.gaps.most[cells[1], cells[0]], self.gaps.most[cells]
            if measure != DIFFERENCE:
                low, high = max(low, -high, 0), max(high, -low)
            if not (span.excludes(low, high) or any(low <= hole <= high for hole in span.without)):
                return True
        whole = set(cells)
        starts = (group for group in self.full if cells[0] in group and group <= whole)
        return measure.order_free and len(whole) == len(cells) and any(self._tiled(whole, first) for first in starts)

    def _tiled(self, left: set[int], first: frozenset[int]) -> bool:
        """Whether full groups, starting with this one, make up the cells."""
        for group in (first, *self.full):
            left = left - group if group <= left else left
        return not left

    def _by_lines(self, parts: Sequence[Part]) -> bool:
        array = self.frame.owner(parts[0][2][0])
        for axis in structure.long_axes(self.frame, array):
            lines = structure.line(self.frame, array, axis).bundles(self.frame)[0]
            line_of, claims = np.full(self.frame.size, -1), defaultdict(list)
            line_of[lines] = np.arange(len(lines))[:, None]
            for part in parts:
                owners = line_of[list(part[2])]
                claims[owners[0] if (owners == owners[0]).all() and len(owners) < lines.shape[1] else -1].append(part)
            if -1 not in claims and all(self._within(lines[n].tolist(), found) for n, found in claims.items()):
                return True
        return False

    def _within(self, cells: Iterable[int], claims: Sequence[Part]) -> bool:
        """Whether the claims follow from what the premises say of these cells alone."""
        local = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        domains = tuple(self.frame.domains[cell] for cell in local)
        if sum(min(len(domain), 128) for domain in domains) > MOST_FLAGS:
            return False
        premises = {}
        for measure, span, group in {id(part): part for cell in local for part in self.touching[cell]}.values():
            inside = tuple(local[cell] for cell in group if cell in local)
            if len(inside) == len(group):
                premises[measure, span, inside] = True
            elif measure.grows and span.high is not None and len(inside) > span.high:
                premises[measure, Span(high=span.high), inside] = True
        renamed = tuple((measure, span, tuple(local[cell] for cell in group)) for measure, span, group in claims)
        return bool(premises) and self.prover.follows(domains, tuple(premises), renamed)
