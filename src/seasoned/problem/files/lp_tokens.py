"""The words of an LP file as arrays of tokens."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.problem.files.numerals import numbers
from seasoned.problem.files.words import MAX_WORD, Names, Text, distinct, joined
from seasoned.problem.sparse import Floats, Ints

# A name's value is its column, a label's its place in a list, a sign's 1 or -1, and a sense's -1 (<=), 0 or 1 (>=).
NAME, NUMBER, SIGNED, SIGN, SENSE, LABEL, ARROW, OPEN, CLOSE, TIMES, POWER, SLASH, SET, BAD, FREE, EDGE = range(16)

SYMBOLS = {
    **dict.fromkeys([b"<", b"<=", b"=<"], (SENSE, -1)),
    **dict.fromkeys([b">", b">=", b"=>"], (SENSE, 1)),
    **dict.fromkeys([b"=", b"=="], (SENSE, 0)),
    b"->": (ARROW, 0),
    b"[": (OPEN, 0),
    b"]": (CLOSE, 0),
    b"*": (TIMES, 0),
    b"^": (POWER, 0),
    b"/": (SLASH, 0),
}
# What a word processor or a web page leaves in a model, and would otherwise become part of a name.
TYPESET = {"\N{NO-BREAK SPACE}": b" ", "\N{MINUS SIGN}": b"-", "≤": b"<=", "≥": b">="}
RESERVED = {b"inf": (NUMBER, np.inf), b"infinity": (NUMBER, np.inf), b"nan": (BAD, 0)}

# Brackets that close within a word belong to the name, whatever they hold: x[0], flow(a-b).
_LETTER = rb"[^\0- +\-<>=:*^\[\]\\]"
NAME_PATTERN = (
    rb"(?![0-9.,/\[])(?:\w++|\([^\0- ()\\:<>=]*+\)|%s|\[(?:[^\0- \[\]\\]|\[[^\0- \[\]\\]*+\])*+\])++" % _LETTER
)
_WORD = rb"(?i:semi-continuous|multi-objectives?)|" + NAME_PATTERN
_NUMBER = rb"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_LABEL = rb"^[ \t]*+[^\s:\[]++:(?=\s)|^[ \t]+"  # A bare indent is kept too: it tells a column from a keyword.
# Left for `re` to compile on first use, which most files never reach.
_TOKEN = rb"(?m)\n|[Ss][12]::|%s|(?:%s):?|<->|->|[<>=]+|%s|\S" % (_LABEL, _WORD, _NUMBER)
_COMMENT = rb"\\(?:\*[^\n]*?\*\\|[^\n]*)"
_PLAIN = bytes(set(range(256)) - set(b"+-<>=:*^[]"))

_KINDS = np.full(256, NAME, np.uint8)
for _initials, _kind in ((b"0123456789.", NUMBER), (b"+-", SIGNED), (b"<>=[]*^/:,", BAD)):
    _KINDS[list(_initials)] = _kind


@dataclass
class Tokens:
    """A run of tokens, each with its line."""

    kinds: NDArray[np.uint8]
    values: Floats
    lines: Ints

    @classmethod
    def joined(cls, parts: Sequence[Tokens]) -> Tokens:
        return cls(*(np.concatenate(field) for field in zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, which: Any) -> Tokens:
        return Tokens(self.kinds[which], self.values[which], self.lines[which])

    def where(self, kind: int) -> Ints:
        return np.flatnonzero(self.kinds == kind)

    def without(self, places: Ints) -> Tokens:
        if not len(places):
            return self
        kept = np.ones(len(self), bool)
        kept[places] = False
        return self[np.flatnonzero(kept)]

    def folded(self) -> Tokens:
        """With each sign taken into the number or sign that follows it, and the star of `3 * x` dropped."""
        tokens = self
        while True:
            left, right = tokens.kinds[:-1], tokens.kinds[1:]
            signs = np.flatnonzero((left == SIGN) & (right >= NUMBER) & (right <= SIGNED))
            if not len(signs):
                signs = np.flatnonzero((left == SIGN) & (right == SIGN))
                if not len(signs):
                    return tokens.without(np.flatnonzero((right == TIMES) & (left >= NUMBER) & (left <= SIGNED)) + 1)
                # A whole run of signs in one step, or a long one would take quadratic time.
                firsts = np.flatnonzero(np.diff(signs, prepend=-2) > 1)
                lasts = signs[np.append(firsts[1:], len(signs)) - 1] + 1
                tokens.values[lasts] *= np.multiply.reduceat(tokens.values[signs], firsts)
            else:
                tokens.values[signs + 1] *= tokens.values.take(signs)
                tokens.kinds[signs + 1] = SIGNED
            tokens = tokens.without(signs)


def tokenize(chunk: bytes, first_line: int, columns: Names) -> tuple[Text, Tokens]:
    """One token for each word of the text. A name that is not yet among the columns has the value -1."""
    if not chunk.isascii():
        for typeset, plain in TYPESET.items():
            chunk = chunk.replace(typeset.encode(), plain)
    if b"\\" in chunk:
        chunk = re.sub(_COMMENT, b" ", chunk)
    text = Text(chunk, first_line)
    tokens = _classified(text, columns, spaced=False)
    if (tokens.kinds == BAD).any():
        # Programs put spaces between tokens. Only where some are missing, as in 3x+2y<=5, is the slow way needed.
        words = re.findall(_TOKEN, re.sub(rb"(?<![ \t])[ \t]++(?=:)", b"", chunk))
        text = Text(b" ".join(words).replace(b"\n ", b"\n"), first_line)
        tokens = _classified(text, columns, spaced=True)
    return text, tokens


def _classified(text: Text, columns: Names, *, spaced: bool) -> Tokens:
    kinds, values = _KINDS.take(text.initials), np.empty(len(text.starts))
    tokens = Tokens(
        kinds, values, np.repeat(np.arange(len(text.counts), dtype=np.uint32) + text.first_line, text.counts)
    )
    if not spaced and text.lengths.max(initial=0) > MAX_WORD:
        kinds[:] = BAD
        return tokens
    signs = np.flatnonzero((kinds == SIGNED) & (text.lengths == 1))
    kinds[signs], values[signs] = SIGN, 44.0 - text.initials.take(signs)  # "+" is 43 and "-" is 45.
    labels = np.flatnonzero((text.bytes.take(text.starts + text.lengths - 1) == ord(":")) & (text.lengths > 1))
    kinds[labels] = LABEL
    if len(labels):
        stems = text.words(labels, text.lengths[labels] - 1)
        kinds[labels[np.strings.endswith(stems, b":")]] = BAD
        for kind in (1, 2):
            sets = labels[(stems == b"S%d:" % kind) | (stems == b"s%d:" % kind)]
            kinds[sets], values[sets] = SET, kind
        if not spaced:
            inner = labels[(labels > 0) & (tokens.lines[labels - 1] == tokens.lines[labels])]
            kinds[inner] = BAD  # Only a line's first word is a label whatever it holds.

    numeric = np.flatnonzero((kinds == NUMBER) | (kinds == SIGNED))
    values[numeric] = parsed = numbers(text, numeric, fortran=False)
    kinds[numeric[np.isnan(parsed)]] = BAD
    others = tokens.where(BAD)
    if len(others):
        words = text.words(others, np.minimum(text.lengths[others], 8))
        for symbol, meaning in SYMBOLS.items():
            kinds[others[found := words == symbol]], values[others[found]] = meaning
    if not spaced and (kinds == BAD).any():
        return tokens

    names = tokens.where(NAME)
    words = text.words(names)
    values[names] = found = columns.find(words)
    if len(new := np.flatnonzero(found < 0)):
        names, words = names.take(new), words.take(new)
        unseen, places = distinct(words)
        lines = joined(unseen, b"\n")
        if lines.translate(None, _PLAIN) and not re.fullmatch(rb"(?:(?:%s)\n)*+" % _WORD, lines):
            legal = re.compile(_WORD)
            kinds[names[np.array([not legal.fullmatch(word) for word in unseen.tolist()])[places]]] = BAD
        folded = b"\n" + lines.lower()
        for word, (kind, value) in RESERVED.items():
            if b"\n%s\n" % word in folded:
                reserved = names[(np.strings.lower(unseen) == word)[places]]
                kinds[reserved], values[reserved] = kind, value
    return tokens
