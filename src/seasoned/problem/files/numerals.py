"""Decimal numbers from text, correctly rounded. Python's `float` takes 250 ns for 17 digits; this takes a tenth."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from seasoned.problem.files.words import MARGIN, Text, distinct, masks
from seasoned.problem.sparse import Floats, Ints

FEW = 100  # Below this many words, NumPy's cost per call outweighs its speed.
MAX_POWER = 60
_TENS = np.array([10**power for power in range(20)] + [2**64 - 1] * 300, np.uint64)


def number(word: bytes, *, fortran: bool = True) -> float:
    """NaN for a word that is no number. Fortran writes 1e3 as 1D3. Python reads 1_000, but no file means it."""
    try:
        return float((word.lower().replace(b"d", b"e") if fortran else word).replace(b"_", b"?"))
    except ValueError:
        return np.nan


def numbers(text: Text, which: Ints, *, fortran: bool = True) -> Floats:
    """What `number` gives for each of these words."""
    values = _ordinary(text, which) if len(which) > FEW else np.full(len(which), np.nan)
    if len(others := np.flatnonzero(np.isnan(values))):
        words, places = distinct(text.words(which.take(others)))
        values[others] = np.array([number(word, fortran=fortran) for word in words.tolist()]).take(places)
    return values


def _ordinary(text: Text, which: Ints) -> Floats:
    """The values of words such as -12.5 and 1.25e+01 with up to 18 digits, and NaN for all others."""
    starts, lengths, initials = text.starts.take(which), text.lengths.take(which), text.initials.take(which)
    ends, negative = starts + lengths, initials == ord("-")
    lengths -= negative | (initials == ord("+"))
    powers = np.zeros(len(which), np.intp)
    if lengths.max() > 4:
        marked = np.flatnonzero((text.bytes.take(ends - 4) | 32 == ord("e")) & (lengths > 4))
        signs, tens, units = (text.bytes.take(ends.take(marked) - back) for back in (3, 2, 1))
        whole = ((signs == ord("+")) | (signs == ord("-"))) & (tens - 48 < 10) & (units - 48 < 10)
        marked = marked[whole]
        powers[marked] = ((44 - signs.astype(int)) * (10 * (tens - 48) + (units - 48)))[whole]  # "+" is 43, "-" 45.
        ends[marked] -= 4
        lengths[marked] -= 4
    mantissas, decimals, right = _digits(text, ends, lengths)
    powers -= decimals
    values = _scaled(mantissas, powers)
    values *= 1 - 2 * negative.view(np.int8)
    values[~right] = np.nan
    return values


def _digits(text: Text, ends: Ints, lengths: Ints) -> tuple[Any, Any, Any]:
    """Each word's digits as one integer, how many follow the point, and whether the word is nothing else."""
    width = min(-(-int(lengths.max(initial=1)) // 8) * 8, MARGIN)
    digits = text.windows(ends - width, width).view(np.uint8)
    digits ^= ord("0")
    digits.view(np.uint64)[:] &= masks(width, right=True).take(lengths, axis=0, mode="clip").ravel()
    points = digits == ord(".") ^ ord("0")
    digits *= ~points
    right = lengths <= width
    right[np.flatnonzero(digits > 9) // width] = False

    # Eight digits in three multiplications: each step joins neighbouring groups. The point counts as a 0.
    limbs = digits.view("<u8")
    for keep, factor, bits in ((0x00FF00FF00FF00FF, 10, 8), (0x0000FFFF0000FFFF, 100, 16), (0xFFFFFFFF, 10_000, 32)):
        limbs *= (factor << bits) + 1
        limbs >>= bits
        limbs &= keep
    first, *others = limbs.reshape(len(ends), -1).T
    if width == MARGIN:
        right &= first < 1000  # More would not fit in 64 bits.
    for limb in others:
        first = first * 10**8 + limb
    if not points.any():
        return first, 0, right & (lengths > 0)

    places: Any = np.zeros(len(ends), np.uint32)  # One bit for each point, the lowest for the word's last byte.
    for byte in np.packbits(points).reshape(len(ends), -1).T:
        places = places << 8 | byte
    found = np.bitwise_count(places)
    right &= (found <= 1) & (lengths > found)
    decimals = np.bitwise_count(places - 1).astype(np.intp)  # 32 without a point, which leaves nothing to take out.
    first -= first // _TENS.take(decimals + 1) * 9 * _TENS.take(decimals)
    return first, decimals & 31, right


def _scaled(mantissas: Any, powers: Ints) -> Floats:
    """`mantissas * 10 ** powers`, or NaN where the rounding is in doubt."""
    high, low = _powers_of_ten()
    values = mantissas.astype(float)
    if mantissas.max() < 2**53 and powers.max() <= 0 and powers.min() >= -22:
        return values / high.take(MAX_POWER + 1 - powers)  # Both are exact, so the quotient is rounded once.
    # The product to 100 bits, by Dekker's splitting. Off the table, a power is NaN.
    rest = (mantissas - np.minimum(values, 1e19).astype(np.uint64)).view(np.int64)
    scale, fine = (table.take(powers + MAX_POWER + 1, mode="clip") for table in (high, low))
    product = values * scale
    (a, b), (c, d) = _halves(values), _halves(scale)
    error = a * c - product + a * d + b * c + b * d + (values * fine + rest * scale)
    doubt = product * 2.0**-90
    values = product + (error + doubt)
    values[values != product + (error - doubt)] = np.nan
    return values


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


@cache
def _powers_of_ten() -> tuple[Floats, Floats]:
    """Each power as the nearest float, and what that lacks."""
    pairs = []
    for power in range(-MAX_POWER, MAX_POWER + 1):
        above, below = 10 ** max(power, 0), 10 ** max(-power, 0)
        top, bottom = (above / below).as_integer_ratio()
        pairs.append((above / below, (above * bottom - top * below) / (below * bottom)))
    high, low = np.array([(np.nan, np.nan), *pairs, (np.nan, np.nan)]).T.copy()
    return high, low
