"""Read MPS, free or fixed. Each section's method takes all its lines of a chunk at once."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Context, Decimal
from itertools import chain
from typing import Any

import numpy as np

from seasoned.problem.files.draft import OBJECTIVE, Draft, filled, unsupported
from seasoned.problem.files.entries import Log
from seasoned.problem.files.mps_lines import Lines, NotFixed, pairs
from seasoned.problem.files.numerals import number, numbers
from seasoned.problem.files.streams import FormatError, check_trailer, chunks
from seasoned.problem.files.words import Names, as_words, differ, shown
from seasoned.problem.model import Problem
from seasoned.problem.soundness import INFINITY
from seasoned.problem.sparse import Ints, Mask
from seasoned.storage import PathLike

# `rhs + range` in floating point cannot reach every limit. A range this long is added in decimal, which can.
LONG_RANGE = 28
DECIMALS = Context(prec=40, traps=[])

UNSUPPORTED = frozenset(b"CSECTION GENCONS PWLOBJ PWLNAM PWLCON SCENARIOS SETS BRANCH DELAYEDROWS".split())


def read_mps(path: PathLike) -> Problem:
    try:
        return _Reader(fixed=False).read(path)
    except FormatError as as_free:
        if not as_free.line:
            raise
        # Only names with spaces make the two forms differ, and they leave a line with too many words.
        try:
            return _Reader(fixed=True).read(path)
        except NotFixed:
            raise as_free from None
        except FormatError as as_fixed:
            raise (as_free if 0 < as_fixed.line <= as_free.line else as_fixed) from None


class _Reader:
    def __init__(self, *, fixed: bool) -> None:
        self.fixed = fixed
        self.draft = Draft()
        self.rows = Names()
        self.senses = np.zeros(0, "S1")
        self.numbers: Ints = np.zeros(0, np.int32)  # Of each declared row: its place in the model, or below 0.
        self.objective_name: bytes | None = None
        self.rhs, self.ranges = Log(np.int32, float), Log(np.int32, float)
        self.long_ranges: dict[int, bytes] = {}
        self.vectors: dict[bytes, bytes] = {}
        self.in_markers = False
        self.section = b""
        self.quadratic_row = OBJECTIVE
        self.sections: dict[bytes, Callable[[Ints, Ints], None]] = {
            **dict.fromkeys([b"", b"NAME"], self._stray),
            **dict.fromkeys([b"OBJSENSE", b"OBJSENS", b"OBJNAME"], self._objective),
            **dict.fromkeys([b"ROWS", b"LAZYCONS", b"USERCUTS"], self._rows),
            b"COLUMNS": self._columns,
            **dict.fromkeys([b"RHS", b"RANGES"], self._sides),
            b"BOUNDS": self._bounds,
            b"SOS": self._sos,
            b"INDICATORS": self._indicators,
            **dict.fromkeys([b"QUADOBJ", b"QSECTION", b"QMATRIX", b"QCMATRIX"], self._quadratic),
            b"ENDATA": self._stray,
        }

    def read(self, path: PathLike) -> Problem:
        line, content = 1, chunks(path)
        for chunk in content:
            if line == 1 and re.search(rb"(?im)^\*\s*SENSE:\s*Max", chunk[:1000]):
                self.draft.maximize = True  # PuLP says it nowhere else.
            self.text = Lines(chunk, line, fixed=self.fixed)
            line += len(self.text.counts)
            if (trailer := self._chunk()) is not None:
                check_trailer(
                    chain([trailer], content), {*self.sections, *UNSUPPORTED} - {b"", b"NAME", b"ENDATA"}, "ENDATA"
                )
                return self._finish()
        raise FormatError(line - 1, "the file stops without ENDATA, so it is cut short", "Export or copy it again")

    def _chunk(self) -> bytes | None:
        """Hand the lines between headers to their sections. At the end of the model, return the text that follows."""
        text = self.text
        lines = np.flatnonzero(text.counts > 0)
        heads, counts, done = text.heads.take(lines), text.counts.take(lines), 0
        for at in np.flatnonzero((counts == 1) | (text.margins.take(lines) > 32)).tolist():
            word = text.word(heads[at]).upper()
            if word in self.sections and (counts[at] <= 2 or (word == b"NAME" and not self.rows)):
                if at > done:
                    self.sections[self.section](heads[done:at], counts[done:at])
                if word == b"ENDATA":
                    return text.after(heads[at])
                self._enter(word, heads[at : at + 1] + 1, counts[at : at + 1] - 1)
                done = at + 1
            elif word in UNSUPPORTED:
                raise unsupported(text.line_of(heads[at]), f"section {shown(word)}")
        if len(heads) > done:
            self.sections[self.section](heads[done:], counts[done:])
        return None

    def _enter(self, section: bytes, heads: Ints, counts: Ints) -> None:
        self.section, self.quadratic_row = section, OBJECTIVE
        if section == b"QCMATRIX":
            self.text.refuse(counts == 0, heads - 1, "{} names no row")
        if counts[0] and section.startswith(b"OBJ"):
            self._objective(heads, counts)
        elif counts[0] and section in (b"QCMATRIX", b"QSECTION"):
            self.quadratic_row = int(self._row_numbers(heads)[0])
        if section in (b"OBJNAME", b"ROWS", b"LAZYCONS", b"USERCUTS"):
            self.text.refuse(np.array([len(self.draft.columns) > 0]), heads - 1, "section {} must come before COLUMNS")

    def _expect(self, right: Mask, heads: Ints, fields: str) -> None:
        self.text.refuse(
            ~right, heads, f"the line that starts with {{}} should hold {fields}, in {shown(self.section)}"
        )

    def _row_numbers(self, words: Ints) -> Ints:
        found = self.rows.find(self.text.words(words))
        self.text.refuse(found < 0, words, f"{shown(self.section)} names row {{}}, which ROWS does not declare")
        return self.numbers.take(found)

    def _column_numbers(self, words: Ints) -> Ints:
        found = self.draft.columns.find(self.text.words(words))
        self.text.refuse(found < 0, words, f"{shown(self.section)} names column {{}}, which COLUMNS does not declare")
        return found

    def _one_vector(self, words: Ints) -> None:
        if len(words):
            names = self.text.words(words)
            other = names != self.vectors.setdefault(self.section, names[0])
            self.text.refuse(
                other, words, f"{{}} is a second set of {shown(self.section)}, and a model can have only one"
            )

    def _stray(self, heads: Ints, counts: Ints) -> None:
        self.text.refuse(counts > 0, heads, "{} stands where MPS has a section such as NAME or ROWS")

    def _objective(self, heads: Ints, counts: Ints) -> None:
        self._expect(counts == 1, heads, "one word")
        word = self.text.word(heads[-1])
        if self.section == b"OBJNAME":
            self.objective_name = word
            self._number_rows()
        else:
            self._expect(np.array([word.upper().startswith((b"MAX", b"MIN"))]), heads[-1:], "MAX or MIN")
            self.draft.maximize = word.upper().startswith(b"MAX")

    def _rows(self, heads: Ints, counts: Ints) -> None:
        several = (counts == 6) & (self.text.initials[heads] == ord("N"))
        self.text.refuse(several, heads + 1, "objective {} has a priority, and several objectives are not supported")
        self._expect(counts == 2, heads, "a type and a name")
        levels = b" L1 G1 E1 L2 G2 E2 L3 G3 E3" * (self.section == b"LAZYCONS")  # Gurobi's degrees of laziness.
        self.text.codes(heads, b"N L G E" + levels, "row")
        expected = np.arange(len(heads)) + len(self.rows)
        self.text.refuse(self.rows.index(self.text.words(heads + 1)) != expected, heads + 1, "row {} is declared twice")
        self.senses = np.append(self.senses, (self.text.initials[heads] & 0xDF).view("S1"))
        self._number_rows()

    def _number_rows(self) -> None:
        free = self.senses == b"N"
        self.numbers = np.where(free, OBJECTIVE - 1, np.cumsum(~free, dtype=np.int32) - 1)
        if self.objective_name:
            free &= np.arange(len(free)) == self.rows.find(as_words([self.objective_name]))
        self.numbers[np.flatnonzero(free)[:1]] = OBJECTIVE

    def _columns(self, heads: Ints, counts: Ints) -> None:
        text, draft = self.text, self.draft
        quoted = np.flatnonzero((text.initials.take(heads + counts - 1) == ord("'")) & (counts > 2))
        inside: Any = np.full(len(heads), self.in_markers)
        if len(quoted):
            last = (heads + counts - 1)[quoted]
            kinds = text.words(last)
            self.text.refuse((kinds != b"'INTORG'") & (kinds != b"'INTEND'"), last, "the marker {} is not supported")
            states = np.append(self.in_markers, kinds == b"'INTORG'")
            inside = np.repeat(states, np.diff(quoted, prepend=-1, append=len(heads)) - 1)
            heads, counts, self.in_markers = np.delete(heads, quoted), np.delete(counts, quoted), states[-1]
        self._expect((counts == 3) | (counts == 5), heads, "a column, then one or two rows with a value each")
        names = text.words(heads)
        firsts = np.flatnonzero(np.append(True, differ(names[1:], names[:-1]))[: len(names)])
        columns = draft.columns.index(names.take(firsts))
        draft.marked.add(columns[inside[firsts]])
        words, _ = pairs(heads + 1, counts > 3)
        rows, values = self._row_numbers(words), self.text.values(words + 1)
        starts = np.append(np.searchsorted(words, heads.take(firsts)), len(words))
        if len(others := np.flatnonzero(rows < 0)):
            costs, kept = others[rows.take(others) == OBJECTIVE], rows >= 0
            draft.costs.add(columns.take(np.searchsorted(starts, costs, "right") - 1), values.take(costs))
            rows, values, starts = rows[kept], values[kept], starts - np.searchsorted(others, starts)
        draft.entries.add_columns(columns, np.diff(starts), rows, values)

    def _sides(self, heads: Ints, counts: Ints) -> None:
        self._expect((counts >= 2) & (counts <= 5), heads, "one or two rows with a value each")
        self._one_vector(heads[counts % 2 == 1])
        words, _ = pairs(heads + counts % 2, counts > 3)
        rows, values = self._row_numbers(words), self.text.values(words + 1, finite=False)
        kept = rows >= 0
        if self.section == b"RANGES":
            self.ranges.add(rows[kept], values[kept])
            long = kept & (self.text.lengths[words + 1] >= LONG_RANGE)
            self.long_ranges.update(zip(rows[long].tolist(), self.text.words(words[long] + 1).tolist(), strict=True))
        else:
            self.rhs.add(rows[kept], values[kept])
            for value in self.text.values(words[rows == OBJECTIVE] + 1):
                self.draft.offset = 0 - value

    def _bounds(self, heads: Ints, counts: Ints) -> None:
        text, draft = self.text, self.draft
        self._expect((counts >= 2) & (counts <= 4), heads, "a type, a set, a column and a value")
        among = self.text.codes(heads, b"UP LO FX FR MI PL BV LI UI SC SI", "bound")
        needs_value, named = among(b"UP LO FX LI UI"), counts == 4
        # With the set's name or the value left out, only the columns tell which of the two it is.
        short = np.flatnonzero((counts == 3) & ~needs_value)
        named[short] = draft.columns.find(text.words(heads[short] + 2)) >= 0
        short = short[~named[short]]
        named[short] = np.isnan(numbers(text, heads[short] + 2))
        has_value = counts - named == 3
        self._expect(has_value | ~needs_value, heads, "a column and a value")
        self._one_vector(heads[named] + 1)
        columns = self._column_numbers(heads + 1 + named)
        values = filled(len(heads), np.inf, has_value, self.text.values((heads + counts - 1)[has_value], finite=False))
        binary = among(b"BV")
        lower, upper = among(b"LO FX LI FR MI BV"), among(b"UP FX UI FR PL BV SC SI")
        draft.lower.add(columns[lower], np.select([binary, among(b"FR MI")], [0, -np.inf], values)[lower])
        draft.upper.add(columns[upper], np.select([binary, among(b"FR PL")], [1, np.inf], values)[upper])
        draft.integer.add(columns[among(b"BV LI UI SI")])
        draft.semi.add(columns[among(b"SC SI")])

    def _sos(self, heads: Ints, counts: Ints) -> None:
        draft, members = self.draft, []
        for head, count in zip(heads.tolist(), counts.tolist(), strict=True):
            words = [self.text.word(head + field) for field in range(count)]
            # A set or a column may itself be called S1; a member's line then has a weight and a deeper indent.
            if words[0].upper() in (b"S1", b"S2") and not (self.text.indent(head) > 2 and number(words[-1]) < np.inf):
                names = words[2:] if count > 2 and words[1] == b"SOS" else words[1:]
                draft.sets.append((names[0] if names else b"sos%d" % (len(draft.sets) + 1), int(words[0][1:])))
                continue
            *names, weight = words if count > 1 and b":" not in words[-1] else words[-1].rsplit(b":", 1)
            if not (draft.sets and 0 < len(names) < 3 and abs(number(weight)) < INFINITY):
                self._expect(np.array([False]), np.array([head]), "S1, S2, or a column and its weight")
            members.append((head, len(draft.sets) - 1, names[-1], number(weight)))
        if members:
            places, sets, texts, weights = zip(*members, strict=True)
            columns = draft.columns.find(as_words(texts))
            self._expect(columns >= 0, np.array(places), "a column that COLUMNS declares")
            draft.members.add(sets, columns, weights)

    def _indicators(self, heads: Ints, counts: Ints) -> None:
        self._expect(counts == 4, heads, "IF, a row, a column and 0 or 1")
        self.text.codes(heads, b"IF", "indicator")
        rows, values = self._row_numbers(heads + 1), self.text.values(heads + 3)
        self._expect((rows >= 0) & ((values == 0) | (values == 1)), heads, "an L, G or E row, a column and 0 or 1")
        self.draft.indicators.add(rows, self._column_numbers(heads + 2), values == 1)

    def _quadratic(self, heads: Ints, counts: Ints) -> None:
        self._expect((counts == 3) | (counts == 5), heads, "two columns and a value")
        words, lines = pairs(heads + 1, counts > 3)
        first, second, values = (
            self._column_numbers(heads)[lines],
            self._column_numbers(words),
            self.text.values(words + 1),
        )
        # QCMATRIX lists all of Q in x'Qx, QMATRIX all of Q in x'Qx/2, and the other two one triangle of that.
        if self.section != b"QCMATRIX":
            values = np.where((first == second) | (self.section == b"QMATRIX"), values / 2, values)
        if self.quadratic_row >= OBJECTIVE:
            self.draft.products.add(self.quadratic_row, first, second, values)

    def _finish(self) -> Problem:
        if self.objective_name and OBJECTIVE not in self.numbers:
            raise FormatError(0, f"OBJNAME names {shown(self.objective_name)}, which is not an N row")
        kept = np.flatnonzero(self.numbers >= 0)
        senses, rhs = self.senses[kept], filled(len(kept), 0.0, *self.rhs.drain())
        lower, upper = np.where(senses == b"L", -np.inf, rhs), np.where(senses == b"G", np.inf, rhs)
        rows, spans = self.ranges.drain()
        down = (senses[rows] == b"L") | ((senses[rows] == b"E") & (spans < 0))
        with np.errstate(invalid="ignore"):
            far = rhs[rows] + np.where(down, -1, 1) * np.abs(spans)
        for at in np.flatnonzero(filled(len(kept), False, np.fromiter(self.long_ranges, int), True)[rows]).tolist():
            span = Decimal(self.long_ranges[rows[at]].lower().replace(b"d", b"e").decode(), DECIMALS).copy_abs()
            far[at] = (DECIMALS.subtract if down[at] else DECIMALS.add)(Decimal(repr(float(rhs[rows[at]]))), span)
        lower[rows[down]], upper[rows[~down]] = far[down], far[~down]
        return self.draft.finish(self.rows.words[kept], lower, upper, classic=True)
