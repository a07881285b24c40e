"""What the tokens of each section of an LP file mean. Every token is either understood or refused."""

from __future__ import annotations

from typing import Any

import numpy as np

from seasoned.problem.files.draft import OBJECTIVE, Draft
from seasoned.problem.files.entries import Log
from seasoned.problem.files.lp_tokens import (
    ARROW,
    CLOSE,
    EDGE,
    FREE,
    LABEL,
    NAME,
    NUMBER,
    OPEN,
    POWER,
    SENSE,
    SET,
    SIGN,
    SIGNED,
    SLASH,
    TIMES,
    Tokens,
)
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Words, shown
from seasoned.problem.model import Problem
from seasoned.problem.soundness import INFINITY
from seasoned.problem.sparse import Floats, Ints, Mask

# Which token may follow which in a sum. EDGE stands between sums, and OPEN for a whole bracket.
_MAY_FOLLOW = np.zeros((16, 16), bool)
_MAY_FOLLOW[EDGE, [NAME, NUMBER, SIGNED, SIGN, OPEN, EDGE]] = True
_MAY_FOLLOW[np.ix_([NAME, OPEN, NUMBER, SIGNED], [SIGNED, SIGN, EDGE])] = True
_MAY_FOLLOW[np.ix_([NUMBER, SIGNED, SIGN], [NAME, OPEN])] = True

_SPELLING = {ARROW: "->", OPEN: "[", CLOSE: "]", TIMES: "*", POWER: "^", SLASH: "/", SET: "an SOS type", FREE: "free"}
_BOUND = "a bound such as 0 <= x <= 5 or x free"
_ROW = "a row such as cap: 2 x + y <= 5"


class Grammar:
    """Builds a draft from tokens, a section or a batch of whole rows at a time."""

    def __init__(self) -> None:
        self.draft = Draft()
        self.labels: Words = np.zeros(0, "S8")  # Of the tokens that are still to be understood.
        self.row_names: list[Words] = [self.labels]
        self.limits = Log(float, float)

    def finish(self) -> Problem:
        lower, upper = self.limits.drain()
        return self.draft.finish(np.concatenate(self.row_names), lower, upper, classic=False)

    def advance(self, section: str, tokens: Tokens) -> Tokens:
        """Take the rows or bounds that are certainly whole, and return the tokens that are left."""
        if section == "rows":
            tokens = self._rows(tokens, final=False)
            labels = tokens.where(LABEL)
            self.labels, tokens.values[labels] = self.labels[tokens.values[labels].astype(int)], np.arange(len(labels))
            return tokens
        kinds = (tokens := tokens.folded()).kinds
        whole = np.flatnonzero((kinds[:-2] == NAME) & (kinds[1:-1] == SENSE) & _numeric(kinds[2:])).max(initial=-3) + 3
        self._bounds(tokens[:whole])
        return tokens[whole:]

    def section(self, section: str, tokens: Tokens) -> None:
        if section == "rows":
            self._rows(tokens, final=True)
        elif section == "bounds":
            self._bounds(tokens.folded())
        elif section == "sos":
            self._sets(tokens.folded())
        elif section in ("minimize", "maximize"):
            tokens = tokens[int(tokens.kinds[0] == LABEL) :].folded()
            self.draft.offset = self._sums(tokens, np.zeros(0, int), np.array([len(tokens)]), OBJECTIVE)[0]
        else:
            self._expect(tokens, np.flatnonzero(tokens.kinds != NAME), "a list of columns")
            getattr(self.draft, section).add(tokens.values)

    def _expect(self, tokens: Tokens, wrong: Ints, expected: str) -> None:
        if len(wrong):
            at = min(wrong[0], len(tokens) - 1)
            raise FormatError(tokens.lines[at], f"{self._spelled(tokens, at)} does not fit in {expected}")

    def _spelled(self, tokens: Tokens, at: Any) -> str:
        kind, value = tokens.kinds[at], tokens.values[at]
        if kind in (NAME, LABEL):
            return shown(self.draft.columns.words[int(value)] if kind == NAME else self.labels[int(value)] + b":")
        if kind in (SIGN, SENSE):
            return (("-", "", "+") if kind == SIGN else ("<=", "=", ">="))[int(value) + 1]
        return _SPELLING.get(kind) or f"{value:g}"

    def _rows(self, tokens: Tokens, *, final: bool) -> Tokens:
        tokens = self._without_sets(tokens.folded(), final=final)
        kinds = np.concatenate([tokens.kinds, np.full(3, EDGE, np.uint8)])  # Also what index -1 finds.
        senses = tokens.where(SENSE)
        # In `2 <= 3 x <= 5` the first sense opens the row, though a number follows it as it does the last.
        first = kinds[senses - 2]
        alone = _numeric(kinds[senses - 1]) & ((first == LABEL) | (first == ARROW) | (first == EDGE))
        alone |= _numeric(kinds[senses - 1]) & _numeric(first) & (kinds[senses - 3] == SENSE)
        goes_on = tokens.lines.take(senses + 2, mode="clip") == tokens.lines.take(senses + 1, mode="clip")
        goes_on &= (kinds[senses + 2] != EDGE) & (kinds[senses + 2] != LABEL)
        opens = alone & (goes_on | ~_numeric(kinds[senses + 1]))
        if (turned := _turned(tokens, senses, opens, final=final)) is not None:
            return self._rows(turned, final=final)
        closing = senses[~opens & _numeric(kinds[senses + 1]) & (kinds[senses + 2] != ARROW)]
        if not final:
            closing = closing[:-1]  # What follows in the next chunk may yet make it an indicator's condition.
        ends = closing + 2
        stop = int(ends[-1]) if len(ends) else 0
        if stop:
            self._whole_rows(tokens[:stop], ends, senses[opens & (senses < stop)])
        if final and stop < len(tokens):
            cause = f"the row that starts with {self._spelled(tokens, stop)} does not end in <=, >= or = and a number"
            raise FormatError(tokens.lines[stop], cause)
        return tokens[stop:]

    def _without_sets(self, tokens: Tokens, *, final: bool) -> Tokens:
        """Record the sets that SCIP writes among the rows. One that the next chunk may continue is left."""
        places: list[int] = []
        for at in tokens.where(SET).tolist():
            end = at + 1
            while self._is_member(tokens, end):
                end += 2
            if final or end + 2 < len(tokens):
                places += range(at - int(at > 0 and tokens.kinds[at - 1] == LABEL), end)
        if places:
            self._sets(tokens[places])
        return tokens.without(np.array(places))

    def _is_member(self, tokens: Tokens, at: int) -> bool:
        """Whether the `x: 2` here is a column and its weight, and not a row's name and first coefficient."""
        kinds, lines = tokens.kinds[at : at + 3], tokens.lines
        if len(kinds) < 2 or kinds[0] != LABEL or not _numeric(kinds)[1]:
            return False
        if len(kinds) < 3 or kinds[2] in (LABEL, SET) or lines[at] == lines[at - 1]:
            return True
        return lines[at + 2] > lines[at + 1] and self.draft.columns.find(self.labels[[int(tokens.values[at])]])[0] >= 0

    def _whole_rows(self, tokens: Tokens, ends: Ints, opening: Ints) -> None:
        kinds, values, first_row = tokens.kinds, tokens.values, len(self.limits)
        starts = np.append(0, ends[:-1])
        labelled = kinds[starts] == LABEL
        crowded = ~labelled & (starts > 0) & (tokens.lines[starts] == tokens.lines[starts - 1])
        self._expect(tokens, starts[crowded], "a right-hand side, which is one number")
        names = np.zeros(len(ends), self.labels.dtype if labelled.all() else f"S{max(self.labels.itemsize, 16)}")
        names[labelled] = self.labels.take(values[starts[labelled]].astype(int))
        names[~labelled] = [b"c%d" % row for row in (np.flatnonzero(~labelled) + first_row + 1).tolist()]
        self.row_names.append(names)
        frame = [starts[labelled], ends - 2, ends - 1]
        starts = starts + labelled

        if len(arrows := tokens.where(ARROW)):
            rows = np.searchsorted(ends, arrows, "right")
            right = (arrows - 3 == starts[rows]) & (kinds[arrows - 3] == NAME) & (kinds[arrows - 2] == SENSE)
            right &= (values[arrows - 2] == 0) & _numeric(kinds[arrows - 1]) & np.isin(values[arrows - 1], (0, 1))
            self._expect(tokens, arrows[~right], "an indicator row such as on = 1 -> x <= 5")
            self.draft.indicators.add(first_row + rows, values[arrows - 3], values[arrows - 1] == 1)
            frame += [arrows - back for back in range(4)]
            starts[rows] += 4

        sense, rhs = values[ends - 2], values[ends - 1]
        lower, upper = np.where(sense < 0, -np.inf, rhs), np.where(sense > 0, np.inf, rhs)
        rows = np.searchsorted(ends, opening, "right")
        wrong = (opening - 1 != starts[rows]) | (values[opening] != sense[rows])
        wrong |= (sense[rows] == 0) & (values[opening - 1] != rhs[rows])
        self._expect(tokens, opening[wrong], "a row with two limits, such as 2 <= x + y <= 5")
        less = sense[rows] < 0
        lower[rows[less]], upper[rows[~less]] = values[opening[less] - 1], values[opening[~less] - 1]
        constants = self._sums(tokens, np.concatenate([*frame, opening - 1, opening]), ends, first_row)
        self.limits.add(lower - constants, upper - constants)

    def _sums(self, tokens: Tokens, frame: Ints, ends: Ints, first_row: int) -> Floats:
        """Record the terms of consecutive rows, whose other tokens are at `frame`. Returns each row's constant."""
        kinds = np.concatenate([tokens.kinds, np.full(1, EDGE, np.uint8)])
        kinds[frame] = EDGE
        if (kinds == OPEN).any():
            inside = self._brackets(tokens, _numeric(kinds) | (kinds == SIGN), ends, first_row)
            tokens, kinds, ends = tokens.without(inside), np.delete(kinds, inside), ends - np.searchsorted(inside, ends)
        before = np.roll(kinds, 1)
        fits = _MAY_FOLLOW.ravel().take(before * np.uint8(16) + kinds)
        if not fits.all():
            self._expect(tokens, np.flatnonzero(~fits), "a sum such as 2 x + y" if first_row == OBJECTIVE else _ROW)
        names = np.flatnonzero(kinds == NAME)
        factors = tokens.values.take(names - 1)
        factors[before.take(names) == EDGE] = 1
        constants = np.flatnonzero(_numeric(before) & (kinds != NAME) & (kinds != OPEN)) - 1
        for at in (
            *names[np.abs(factors) >= INFINITY][:1] - 1,
            *constants[np.abs(tokens.values[constants]) >= INFINITY],
        ):
            raise FormatError(tokens.lines[at], f"the coefficient {tokens.values[at]:g} is infinite (1e20 or more)")
        if first_row == OBJECTIVE:
            self.draft.costs.add(tokens.values.take(names), factors)
        else:
            lengths = np.diff(np.searchsorted(names, ends), prepend=0)
            self.draft.entries.add_rows(lengths, tokens.values.take(names), factors)
        return np.bincount(np.searchsorted(ends, constants, "right"), tokens.values[constants], len(ends)).astype(float)

    def _brackets(self, tokens: Tokens, scaled: Mask, ends: Ints, first_row: int) -> Ints:
        """Record the products in brackets, and return where all their tokens but the opening ones stand."""
        kinds, values = [*tokens.kinds.tolist(), EDGE, EDGE, EDGE], tokens.values.tolist()
        inside: list[int] = []
        products = []
        for start in tokens.where(OPEN).tolist():
            at = start + 1
            terms: list[tuple[float, float, float]] = []
            while kinds[at] != CLOSE:
                factor = 1.0
                if kinds[at] in (SIGN, SIGNED) or (kinds[at] == NUMBER and not terms):
                    factor, at = values[at], at + 1
                elif terms:
                    self._expect(tokens, np.array([at]), "a bracket, whose terms stand between + and -")
                square = kinds[at : at + 3] == [NAME, POWER, NUMBER] and values[at + 2] == 2
                if not ((square or kinds[at : at + 3] == [NAME, TIMES, NAME]) and abs(factor) < INFINITY):
                    self._expect(tokens, np.array([at]), "a bracket, which holds finite terms x ^ 2 and x * y")
                terms.append((values[at], values[at if square else at + 2], factor))
                at += 3
            scale = values[start - 1] if scaled[start - 1] else 1.0
            if kinds[at + 1 : at + 3] == [SLASH, NUMBER] and values[at + 2] == 2:
                scale, at = scale / 2, at + 2
            elif first_row == OBJECTIVE:
                # Solvers disagree on whether such a bracket is halved.
                raise FormatError(tokens.lines[at], "a bracket in the objective must end in ] / 2")
            row = first_row + int(np.searchsorted(ends, start, "right"))
            products += [(row, first, second, scale * factor) for first, second, factor in terms]
            inside += range(start + 1, at + 1)
        if products:
            self.draft.products.add(*np.array(products).T)
        return np.array(inside)

    def _bounds(self, tokens: Tokens) -> None:
        kinds, values = np.concatenate([tokens.kinds, np.full(2, EDGE, np.uint8)]), tokens.values
        names = tokens.where(NAME)
        left = names[(kinds[names - 1] == SENSE) & _numeric(kinds[names - 2])]
        right = names[(kinds[names + 1] == SENSE) & _numeric(kinds[names + 2])]
        free = names[kinds[names + 1] == FREE]
        uses = np.bincount(np.concatenate([left - 2, left - 1, right + 1, right + 2, free + 1]), minlength=len(tokens))
        uses[np.concatenate([left, right, free])] = 1
        self._expect(tokens, np.flatnonzero(uses != 1), _BOUND)
        places = np.concatenate([left, right, free, free])
        senses = np.concatenate([-values[left - 1], values[right + 1], np.repeat([1, -1], len(free))])
        limits = np.concatenate([values[left - 2], values[right + 2], np.repeat([-np.inf, np.inf], len(free))])
        order = np.argsort(places, kind="stable")
        for log, chosen in (
            (self.draft.lower, order[senses[order] >= 0]),
            (self.draft.upper, order[senses[order] <= 0]),
        ):
            log.add(values[places[chosen]], limits[chosen])

    def _sets(self, tokens: Tokens) -> None:
        kinds, draft = np.concatenate([tokens.kinds, np.full(1, EDGE, np.uint8)]), self.draft
        sets, labels = tokens.where(SET), tokens.where(LABEL)
        members = labels[_numeric(kinds[labels + 1]) & (labels > sets.min(initial=len(tokens)))]
        members = members[np.abs(tokens.values[members + 1]) < INFINITY]
        known = np.concatenate([sets, labels[kinds[labels + 1] == SET], members, members + 1])
        self._expect(tokens, np.delete(np.arange(len(tokens)), known), "a set such as name: S1:: x:1 y:2")
        columns = draft.columns.index(self.labels[tokens.values[members].astype(int)])
        draft.members.add(len(draft.sets) + np.searchsorted(sets, members) - 1, columns, tokens.values[members + 1])
        for at in sets.tolist():
            name = self.labels[int(tokens.values[at - 1])] if kinds[at - 1] == LABEL else b""
            draft.sets.append((name or b"sos%d" % (len(draft.sets) + 1), int(tokens.values[at])))


def _turned(tokens: Tokens, senses: Ints, opens: Mask, *, final: bool) -> Tokens | None:
    """The tokens with a last limit added to rows that have only a first, as in `5 >= x + y`. None if there are none."""
    if not opens.any():
        return None
    stops = np.append(tokens.where(LABEL), len(tokens))
    stops = stops[np.searchsorted(stops, senses)]
    lone = opens & (stops < np.append(senses[1:], len(tokens) + final))
    lone &= np.isin(tokens.kinds[stops - 1], (NAME, NUMBER, SIGNED, CLOSE))
    if not lone.any():
        return None
    sense, places = tokens.values[senses[lone]], np.repeat(stops[lone], 2)
    limits = np.where(sense == 0, tokens.values[senses[lone] - 1], np.copysign(np.inf, -sense))
    return Tokens(
        np.insert(tokens.kinds, places, np.tile([SENSE, SIGNED], len(sense))),
        np.insert(tokens.values, places, np.column_stack([sense, limits]).ravel()),
        np.insert(tokens.lines, places, tokens.lines[places - 1]),
    )


def _numeric(kinds: Ints) -> Mask:
    return (kinds == NUMBER) | (kinds == SIGNED)
