"""Read CPLEX's LP format: find the sections, and hand their tokens to the grammar."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, filterfalse, pairwise

import numpy as np

from seasoned.problem.files.draft import unsupported
from seasoned.problem.files.lp_grammar import Grammar
from seasoned.problem.files.lp_tokens import BAD, FREE, LABEL, NAME, OPEN, SENSE, SIGN, SIGNED, TIMES, Tokens, tokenize
from seasoned.problem.files.streams import FormatError, check_trailer, chunks
from seasoned.problem.files.words import Text, as_words, shown
from seasoned.problem.model import Problem
from seasoned.storage import PathLike

# SCIP and HiGHS read no row with two limits, so one is written as two rows, the second with this after its name.
UPPER_HALF = "~upper"

KEYWORDS = {
    keyword: section
    for section, keywords in {
        "minimize": b"minimize,minimise,minimum,min",
        "maximize": b"maximize,maximise,maximum,max",
        "rows": b"subject to,such that,st,s.t.,st.,lazy constraints,user cuts",
        "bounds": b"bounds,bound",
        "integer": b"general,generals,gen,integer,integers,int",
        "binary": b"binary,binaries,bin",
        "semi": b"semi-continuous,semis,semi",
        "sos": b"sos",
        "end": b"end",
        "unsupported": b"general constraints,general constraint,gencons,genconstrs,g.c.,pwlobj,pwl,scenario",
    }.items()
    for keyword in keywords.split(b",")
}
_LOWER_CASE = np.uint64(0x2020202020202020)
_OPENINGS = np.sort(as_words([keyword.split()[0][:8] for keyword in KEYWORDS]).view(np.uint64) | _LOWER_CASE)


def read_lp(path: PathLike) -> Problem:
    reader, line, content = _Reader(), 1, chunks(path)
    for chunk in content:
        if not reader.section:  # `Maximize:` is no label.
            chunk = re.sub(rb"(?i)\A((?:\s|\\.*+)*+m(?:ax|in)(?:imi[sz]e)?)[ \t]*:", rb"\1 ", chunk, count=1)
        text, tokens = tokenize(chunk, line, reader.grammar.draft.columns)
        line += len(text.counts)
        if (trailer := reader.feed(text, tokens)) is not None:
            check_trailer(chain([trailer], content), KEYWORDS, "End")
            problem = reader.grammar.finish()
            _check_accents(problem.column_names)
            return _with_halves_joined(problem)
    raise FormatError(line - 1, "the file stops without End, so it is cut short", "Export or copy it again")


class _Reader:
    def __init__(self) -> None:
        self.grammar = Grammar()
        self.section = ""
        self.style = (False, False)  # Of the last header: whether it is indented, and whether it has a capital.
        self.pending: list[Tokens] = []

    def feed(self, text: Text, tokens: Tokens) -> bytes | None:
        """Take in a chunk. At the end of the model, return the text that follows."""
        heads = text.heads[text.counts > 0]
        heads = heads[tokens.kinds.take(heads) == NAME]
        openings = text.words(heads, np.minimum(text.lengths.take(heads), 8)).view(np.uint64) | _LOWER_CASE
        done = 0
        for head in heads[_OPENINGS.take(np.searchsorted(_OPENINGS, openings), mode="clip") == openings].tolist():
            self._take(text, tokens, done, head)
            section, length = self._header(text, tokens, head)
            done = head + length
            if section:
                self._close()
                if section == "end":
                    return text.after(head)
                self.section = section
        self._take(text, tokens, done, len(tokens))
        if self.section in ("rows", "bounds") and (tokens.kinds[done:] == SENSE).any():
            self.pending = [self.grammar.advance(self.section, Tokens.joined(self.pending))]
        return None

    def _header(self, text: Text, tokens: Tokens, head: int) -> tuple[str, int]:
        """The section that starts at this word and the words that it takes, unless it is a column such as `gen`."""
        line = int(tokens.lines[head])
        first = text.word(head)
        second = text.word(head + 1).lower() if text.counts[line - text.first_line] > 1 else b""
        style = (text.indent(head) > 0, first[:1].isupper())
        keyword = b"%s %s" % (first.lower(), second.rstrip(b":"))
        if keyword not in KEYWORDS:
            keyword = first.lower()
            previous = next((part.kinds[-1] for part in reversed(self.pending) if len(part)), None)
            following = tokens.kinds[head + 1] if second else None
            if (
                keyword not in KEYWORDS
                or previous in (SIGN, SENSE, TIMES, OPEN)
                or following == SENSE
                or second == b"free"
                or (following in (SIGN, SIGNED) and self.section == "rows" and KEYWORDS[keyword] != "bounds")
                or (self.grammar.draft.columns.find(as_words([first]))[0] >= 0 and (second or style != self.style))
            ):
                return "", 0
        section, self.style = KEYWORDS[keyword], style
        if section == "unsupported" or second.startswith(b"multi-objective"):
            raise unsupported(line, shown(second) if "imize" in section else f"section {shown(keyword).title()}")
        if section in ("minimize", "maximize"):
            if self.section:
                raise unsupported(line, "a second objective")
            self.grammar.draft.maximize = section == "maximize"
        elif (
            section == "rows"
            and self.section in ("integer", "binary", "semi")
            and keyword[:4] not in (b"lazy", b"user")
        ):
            raise FormatError(line, "Subject To must come before the lists of columns")
        if (
            keyword == b"lazy constraints"
            and text.counts[line - text.first_line] == 3
            and text.word(head + 2).isdigit()
        ):
            return section, 3  # Gurobi's degree of laziness.
        return section, len(keyword.split())

    def _take(self, text: Text, tokens: Tokens, first: int, last: int) -> None:
        """Number the new columns and labels among these tokens, and keep them for their section."""
        if first >= last:
            return
        part = tokens[first:last]
        if not self.section:
            cause = f"{shown(text.word(first))} stands where an LP file starts with Minimize or Maximize"
            raise FormatError(part.lines[0], cause, "Export the model in CPLEX's LP format, or as MPS")
        for at in part.where(BAD):
            raise FormatError(part.lines[at], f"{shown(text.word(first + at))} is not a number, a name or an operator")
        if self.section == "bounds":
            # `x free`, but a column may be called free as well.
            names = (
                np.flatnonzero((part.kinds[1:] == NAME) & (part.kinds[:-1] == NAME) & (np.diff(part.lines) == 0)) + 1
            )
            names = names[text.lengths[names + first] == 4]
            part.kinds[names[np.strings.lower(text.words(names + first)) == b"free"]] = FREE
        labels = part.where(LABEL)
        part.values[labels] = np.arange(len(labels)) + len(self.grammar.labels)
        self.grammar.labels = np.append(
            self.grammar.labels, text.words(labels + first, text.lengths[labels + first] - 1)
        )
        new = np.flatnonzero((part.kinds == NAME) & (part.values < 0))
        part.values[new] = self.grammar.draft.columns.index(text.words(new + first))
        self.pending.append(part)

    def _close(self) -> None:
        if sum(map(len, self.pending)):
            self.grammar.section(self.section, Tokens.joined(self.pending))
        self.pending = []


def _check_accents(names: Sequence[str]) -> None:
    """LP declares no columns, so a name whose accents are encoded in two ways would silently become two."""
    seen: dict[str, str] = {}
    for name in filterfalse(str.isascii, names):
        if seen.setdefault(unicodedata.normalize("NFC", name), name) != name:
            raise FormatError(0, f"column {name} is spelled with two encodings of its accents", "Type it one way")


def _with_halves_joined(problem: Problem) -> Problem:
    names = problem.row_names
    if UPPER_HALF not in "".join(names):
        return problem
    halves = np.flatnonzero([False, *(name == before + UPPER_HALF for before, name in pairwise(names))])
    halves = halves[np.isposinf(problem.row_upper[halves - 1]) & np.isneginf(problem.row_lower[halves])]
    for batch in np.array_split(halves, problem.num_nonzeros // 500_000 + 1):
        pairs = zip(*(vars(problem.matrix.take(rows)).values() for rows in (batch - 1, batch)), strict=True)
        if not all(np.array_equal(*pair) for pair in pairs):
            return problem
    upper = problem.row_upper.copy()
    upper[halves - 1] = upper[halves]
    return replace(problem, row_upper=upper).with_rows(np.delete(np.arange(problem.num_rows), halves))
