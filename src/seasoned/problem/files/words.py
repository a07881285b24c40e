"""Text as arrays: split a chunk into words and turn many words at once into indices.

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
from seasoned.problem.sparse import Ints, Mask
from seasoned.storage import as_text

Words = NDArray[np.bytes_]

ENCODINGS = ("utf-8", "latin-1")  # The formats are defined on bytes, and these keep distinct names distinct.
SIGNATURE_BYTES = 512
MAX_WORD = 1024
MARGIN = 24  # Blank bytes before the text, so that a window can end at any word.
_MIXERS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 1 << 64) for power in range(MAX_WORD // 8 + 1)], np.uint64)


class Text:
    """The words of a chunk. Line `i` has `counts[i]` words, of which the first is word `heads[i]`."""

    def __init__(self, chunk: bytes, first_line: int) -> None:
        self.data = b"".join((b" " * MARGIN, chunk, b"" if chunk.endswith(b"\n") else b"\n", b" " * MAX_WORD))
        self.bytes = np.frombuffer(self.data, np.uint8)[:-MAX_WORD]
        self.first_line = first_line
        self.split(self.bytes > 32)

    def split(self, ink: Mask) -> None:
        """Make a word of each run of ink."""
        edges = np.flatnonzero(ink[1:] != ink[:-1])
        self.starts, self.lengths = edges[::2] + 1, edges[1::2] - edges[::2]
        self.initials = self.bytes.take(self.starts)
        self.line_starts = np.append(MARGIN, np.flatnonzero(self.bytes == 10) + 1)
        limits = np.searchsorted(self.starts, self.line_starts)
        self.heads, self.counts = limits[:-1], np.diff(limits)

    def line_of(self, word: Any) -> int:
        return self.first_line + int(np.searchsorted(self.heads, word, "right")) - 1

    def word(self, index: Any) -> bytes:
        return self.data[self.starts[index] : self.starts[index] + self.lengths[index]]

    def after(self, word: Any) -> bytes:
        return self.data[self.starts[word] + self.lengths[word] :]

    def indent(self, word: Any) -> int:
        return int(self.starts[word] - self.line_starts[self.line_of(word) - self.first_line])

    def words(self, which: Ints, lengths: Ints | None = None) -> Words:
        """These words, or their first `lengths` bytes."""
        lengths = self.lengths.take(which) if lengths is None else lengths
        width = -(-int(lengths.max(initial=1)) // 8) * 8
        if width > MAX_WORD:
            raise FormatError(
                self.line_of(which[lengths.argmax()]), f"a word is longer than {MAX_WORD} bytes", "Shorten it"
            )
        limbs = self.windows(self.starts.take(which), width)
        limbs &= masks(width).take(lengths, axis=0).ravel()
        return limbs.view(f"S{width}")

    def windows(self, starts: Ints, width: int) -> NDArray[np.uint64]:
        """A copy of `width` bytes from each start."""
        everywhere: Any = np.ndarray(len(self.bytes), f"V{width}", self.data, strides=(1,))
        return everywhere[starts].view(np.uint64)


@cache
def masks(width: int, *, right: bool = False) -> NDArray[np.uint64]:
    """Row `n` keeps the first `n` bytes of a window, or the last."""
    kept = np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)
    return (kept[:, ::-1].copy() if right else kept).view(np.uint64)


def as_words(texts: Sequence[bytes]) -> Words:
    width = max(map(len, texts), default=1)
    if width > MAX_WORD:
        raise FormatError(0, f"the name {shown(max(texts, key=len))} is longer than {MAX_WORD} bytes", "Shorten it")
    return np.array(texts, f"S{-(-width // 8) * 8 or 8}")


def joined(*fields: Words | bytes) -> bytes:
    """The fields side by side, record after record."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(field) for field in fields))
    records = np.empty(len(arrays[0]), [(f"f{at}", array.dtype) for at, array in enumerate(arrays)])
    for at, array in enumerate(arrays):
        records[f"f{at}"] = array
    return records.tobytes().translate(None, b"\0")


def decoded(content: bytes) -> str:
    if content.isascii():  # As nearly every model is. Importing the detector takes longer than reading a small one.
        return content.decode()
    # Without the blanks, a first name such as ARROW1 would be taken for the signature of a binary format.
    if (text := as_text(b" " * SIGNATURE_BYTES + content, ENCODINGS)) is None:
        raise FormatError(0, "it holds binary data, not text", "Save it as UTF-8 text")
    return text[SIGNATURE_BYTES:]


def strings(words: Words) -> list[str]:
    return decoded(joined(words, b"\n")).split("\n")[:-1]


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
        limb = limb * mixer
        mixed += limb ^ limb >> np.uint64(32)  # A product alone keeps a word's last bytes out of the low bits.
    mixed *= _MIXERS[0]
    mixed >>= np.uint64(64 - bits)
    return mixed.view(np.int64)


def differ(left: Words, right: Words) -> Mask:
    """`left != right` for words of one width, several times faster."""
    first, *others = (_limbs(left) != _limbs(right)).T
    for other in others:
        first = first | other
    return first


def distinct(words: Words) -> tuple[Words, Ints]:
    """The words without repeats, in order, and where each word stands among them."""
    everyone = np.arange(len(words))
    twins, waiting, batch = everyone.copy(), everyone, words
    while len(waiting):  # The first word in each slot settles its repeats, and the others try again.
        bits = len(batch).bit_length() + 2
        slots, table = _slots(batch, bits), np.empty(1 << bits, np.int32)
        table[slots[::-1]] = waiting[::-1]
        twins[waiting] = firsts = table.take(slots)
        waiting = waiting[differ(batch, words.take(firsts))]
        batch = words.take(waiting)
    kept = np.flatnonzero(twins == everyone)
    everyone[kept] = np.arange(len(kept))
    return words.take(kept), everyone.take(twins)


class Names:
    """Distinct names, numbered in order of first appearance: a hash table that takes a batch at a time."""

    def __init__(self) -> None:
        self._count = 0
        self._words: Words = np.zeros(0, "S8")
        self._grow(8)

    def __len__(self) -> int:
        return self._count

    @property
    def words(self) -> Words:
        return self._words[: self._count]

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
        if len(missing := np.flatnonzero(found < 0)):
            new, places = distinct(words.take(missing))
            first, self._count = self._count, self._count + len(new)
            if self._count > len(self._words):
                self._grow(self._count.bit_length(), first)
            self._words[first : self._count] = new
            self._place(first, self._count)
            found[missing] = first + places
        return found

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
