"""Text as arrays: split a chunk into words and turn many words at once into numbers or indices.

A batch of words is an array of byte strings whose width is a multiple of 8, so that NumPy can hash and compare
them as 64-bit integers, with no Python object per word.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.problem.files.streams import FormatError
from seasoned.problem.sparse import Floats, Ints, Mask

Words = NDArray[np.bytes_]

MAX_WORD = 1024
_MIXERS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 1 << 64) for power in range(MAX_WORD // 8 + 1)], np.uint64)


class Text:
    """The words of a chunk. Line `i` has `counts[i]` words, of which the first is word `heads[i]`."""

    def __init__(self, chunk: bytes, first_line: int) -> None:
        self.data = b"".join((b"\n", chunk, b"" if chunk.endswith(b"\n") else b"\n", b" " * MAX_WORD))
        self.bytes = np.frombuffer(self.data, np.uint8)[:-MAX_WORD]
        self.first_line = first_line
        self.split(self.bytes > 32)

    def split(self, ink: Mask) -> None:
        """Make a word of each run of ink."""
        events = ink[1:] > ink[:-1]
        events |= self.bytes[1:] == 10
        places = np.flatnonzero(events)
        initials = self.bytes[1:].take(places)
        breaks, words = np.flatnonzero(initials == 10), np.flatnonzero(initials != 10)
        self.starts = places.take(words) + 1
        self.initials = initials.take(words)
        self.lengths = np.flatnonzero(ink[1:] < ink[:-1]) + 1 - self.starts
        self.line_starts = np.append(1, places.take(breaks) + 2)
        tails = breaks - np.arange(len(breaks))
        self.heads = np.append(0, tails[:-1])
        self.counts = tails - self.heads

    def line_of(self, word: Any) -> int:
        return self.first_line + int(np.searchsorted(self.heads, word, "right")) - 1

    def word(self, index: Any) -> bytes:
        return self.data[self.starts[index] : self.starts[index] + self.lengths[index]]

    def line(self, index: Any) -> list[bytes]:
        return [self.word(word) for word in range(self.heads[index], self.heads[index] + self.counts[index])]

    def words(self, which: Ints, lengths: Ints | None = None) -> Words:
        """These words, or their first `lengths` bytes."""
        lengths = self.lengths.take(which) if lengths is None else lengths
        width = -(-int(lengths.max(initial=1)) // 8) * 8
        if width > MAX_WORD:
            raise FormatError(self.line_of(which[lengths.argmax()]), f"a word is longer than {MAX_WORD} bytes")
        kind = "u8" if width == 8 else f"V{width}"
        windows: Any = np.ndarray(len(self.bytes), kind, self.data, strides=(1,))
        limbs = windows[self.starts.take(which)].view(np.uint64)
        limbs &= _masks(width).take(lengths, axis=0).ravel()
        return limbs.view(f"S{width}")


@cache
def _masks(width: int) -> NDArray[np.uint64]:
    return (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(np.uint64)


def as_words(texts: Sequence[bytes]) -> Words:
    width = max(map(len, texts), default=1)
    if width > MAX_WORD:
        raise FormatError(0, f"the name {shown(max(texts, key=len))} is longer than {MAX_WORD} bytes")
    return np.array(texts, f"S{-(-width // 8) * 8 or 8}")


def decoded(words: Sequence[bytes]) -> list[str]:
    joined = b"\n".join(words)
    try:
        return joined.decode().split("\n") if words else []
    except UnicodeDecodeError:
        # Both formats are defined on bytes, and Latin-1 keeps distinct names distinct.
        return joined.decode("latin-1").split("\n")


def shown(word: bytes) -> str:
    """A word as a message quotes it: short, and with nothing that a terminal would act on."""
    text = "".join(letter if letter.isprintable() else "?" for letter in word[:60].decode(errors="replace"))
    return text + "..." * (len(word) > 60)


def _limbs(words: Words) -> NDArray[np.uint64]:
    return words.view(np.uint64).reshape(len(words), words.itemsize // 8)


def _slots(words: Words, bits: int) -> Ints:
    """A hash of each word, which its padding does not change."""
    mixed = np.zeros(len(words), np.uint64)
    for limb, mixer in zip(_limbs(words).T, _MIXERS[1:], strict=False):
        mixed += limb * mixer
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MIXERS[0]
    mixed >>= np.uint64(64 - bits)
    return mixed.view(np.int64)


def differ(left: Words, right: Words) -> Mask:
    """`left != right` for words of one width, several times faster."""
    first, *others = (_limbs(left) != _limbs(right)).T
    for other in others:
        first = first | other
    return first


def thinned(words: Words) -> tuple[Words, Ints]:
    """The words with nearly all repeats left out, in order, and where each word stands among them."""
    bits, everyone = len(words).bit_length() + 1, np.arange(len(words))
    slots, table = _slots(words, bits), np.empty(1 << bits, np.intp)
    table[slots[::-1]] = everyone[::-1]
    twins = table.take(slots)
    strangers = np.flatnonzero(differ(words, words.take(twins)))
    twins[strangers] = strangers
    kept = np.flatnonzero(twins == everyone)
    everyone[kept] = np.arange(len(kept))
    return words.take(kept), everyone.take(twins)


def numbers(words: Words, *, fortran: bool = True) -> Floats:
    """The value of each word, correctly rounded, or NaN for one that is no number. Fortran writes 1e3 as 1D3."""
    distinct, places = thinned(words)
    texts = distinct.tolist()
    try:
        values = np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        values = np.array([number(text, fortran=fortran) for text in texts])
    # Python reads 1_000, and no model file means it.
    values[np.flatnonzero(distinct.view(np.uint8) == ord("_")) // distinct.itemsize] = np.nan
    return values.take(places)


def number(word: bytes, *, fortran: bool = True) -> float:
    try:
        return float((word.lower().replace(b"d", b"e") if fortran else word).replace(b"_", b"?"))
    except ValueError:
        return np.nan


class Names:
    """Distinct names, numbered in order of first appearance: a hash table that takes a batch at a time."""

    def __init__(self) -> None:
        self.texts: list[bytes] = []
        self._words: Words = np.zeros(0, "S8")
        self._grow(8)

    def __len__(self) -> int:
        return len(self.texts)

    def find(self, words: Words) -> Ints:
        """The index of each word, or -1."""
        if words.itemsize > self._words.itemsize:
            self._words = self._words.astype(words.dtype)
        slots = _slots(words, self._bits)
        words = words.astype(self._words.dtype, copy=False)
        found = self._table.take(slots)
        waiting = np.flatnonzero(differ(self._words.take(found), words) & (found >= 0))
        step = 0
        while len(waiting):
            step += 1
            found[waiting] = tried = self._table.take(slots.take(waiting) + step, mode="wrap")
            waiting = waiting[differ(self._words.take(tried), words.take(waiting)) & (tried >= 0)]
        return found

    def index(self, words: Words) -> Ints:
        """The index of each word, after adding those that are new."""
        found = self.find(words)
        missing = np.flatnonzero(found < 0)
        if len(missing):
            words = words.take(missing)
            self._add(list(dict.fromkeys(thinned(words)[0].tolist())))
            found[missing] = self.find(words)
        return found

    def _add(self, texts: list[bytes]) -> None:
        first = len(self)
        self.texts += texts
        if len(self) > len(self._words):
            self._grow(len(self).bit_length(), first)
        self._words[first : len(self)] = texts
        self._place(first, len(self))

    def _grow(self, bits: int, filled: int = 0) -> None:
        words, self._words = self._words, np.zeros(1 << bits, self._words.dtype)
        self._words[:filled] = words[:filled]
        self._bits = bits + 2  # At most a quarter full, so that few words need a second probe.
        self._table = np.full(1 << self._bits, -1, np.int32)
        self._place(0, filled)

    def _place(self, first: int, last: int) -> None:
        waiting, slots = np.arange(first, last, dtype=np.int32), _slots(self._words[first:last], self._bits)
        while len(waiting):
            holders = self._table.take(slots)
            self._table[slots] = np.where(holders < 0, waiting, holders)
            left = np.flatnonzero(self._table.take(slots) != waiting)
            waiting, slots = waiting.take(left), (slots.take(left) + 1) % len(self._table)
