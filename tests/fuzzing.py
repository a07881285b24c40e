"""Damaged copies of sample files, and caps on the memory and time that reading them may take.

The copies are seeded, so a failure repeats. For a long run, `SEASONED_FUZZ=100 pytest ...` multiplies every count.
"""

import io
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import traceback
import zipfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from seasoned import InputError

FACTOR = float(os.environ.get("SEASONED_FUZZ", 1))
NUMBER = re.compile(rb"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
NUMBERS = [
    *b"0 1 -1 -0 0.5 1,5 1_0 0x10 1e 1e30 -1e30 1e400 1e-400 nan inf -inf 2147483648 99999999999".split(),
    *(b"9" * 25, b"9" * 5000, "²".encode(), "\N{MINUS SIGN}1".encode()),
]
SIGNS = [bytes([sign]) for sign in b"\0\t\n\r \"#%'()*+,-./:;<=>[\\]^{|}\x80\xff"] + ["é".encode(), b"(" * 2000]
VALUES = [None, True, "", "x", -1, 0, 1, 0.5, 10**6, 2**31, 2**70, 1e308, float("nan"), float("inf"), [], {}, [[]], [0]]


def mutant(sample, rng):
    """`sample` with one to three changes: to a byte, a token, a line or a number, or cut short."""
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at, how = rng.randrange(len(sample) + 1), rng.random()
        numbers = list(NUMBER.finditer(sample))
        if how < 0.05:
            sample = sample[:at]
        elif how < 0.25:
            sample = sample[:at] + rng.choice([*SIGNS, b"", rng.randbytes(1)]) + sample[at + rng.randrange(2) :]
        elif how < 0.5 and numbers:
            number = rng.choice(numbers)
            sample = sample[: number.start()] + rng.choice(NUMBERS) + sample[number.end() :]
        else:
            pieces = sample.splitlines(keepends=True) if how < 0.75 else re.findall(rb"\w+|\W", sample)
            sample = b"".join(_rearranged(pieces, rng))
    return sample


def saved_mutant(sample, rng):
    """A saved file that is still a sound zip, with one value of its manifest or one of its arrays changed."""
    with zipfile.ZipFile(io.BytesIO(sample)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    arrays = [name for name in members if name.endswith(".npy")]
    if arrays and rng.random() < 0.5:
        name, changed = rng.choice(arrays), io.BytesIO()
        np.save(changed, _changed_array(np.load(io.BytesIO(members[name])), rng))
        members[name] = changed.getvalue()
    else:
        manifest = json.loads(members["manifest.json"])
        _change_below(manifest, "content", rng)
        members["manifest.json"] = json.dumps(manifest)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def fuzz(read, sample, path, count=100, *, use=None, mutate=mutant, seed=0):
    """Write damaged copies of `sample` (bytes, text or a Path) to `path`, and call `read(path)` on each.

    Each must give a result, or an InputError that names the file. `use(result)` may then raise any InputError.
    Returns how many were "read" and "refused". A copy that fails otherwise is kept beside `path`.
    """
    if not isinstance(sample, bytes):
        sample = sample.read_bytes() if isinstance(sample, Path) else sample.encode()
    tally, faults = Counter(), {}
    for index in range(round(count * FACTOR)):
        path.write_bytes(content := mutate(sample, random.Random(f"{seed} {index}")))
        try:
            with caps():
                tally[_tried(read, use, path)] += 1
        except (Exception, Overrun) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), place.filename, place.lineno)) not in faults:
                (kept := path.with_name(f"{index}-{path.name}")).write_bytes(content)
                faults[kind] = f"{kept}\n{''.join(traceback.format_exception(error, limit=-3))[-1500:]}"
    assert not faults, f"{len(faults)} kinds of fault:\n\n" + "\n".join(faults.values())
    return tally


class Overrun(BaseException):
    """Not an Exception, so that no reader can take it for damage."""


@contextmanager
def caps(megabytes=3000, seconds=60):
    """Within it, this process may grow by so much and compute for so long. Waiting for a busy machine is free."""

    def stop(*_):
        raise Overrun(f"it computed for over {seconds} s")

    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (megabytes << 20), limits[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def run_capped(*arguments, megabytes=2000, seconds=20, file_bytes=None, **options):
    """`python ARGUMENTS` with its output captured, under caps on memory, processor time and the size of a file."""
    limits = {resource.RLIMIT_DATA: megabytes << 20, resource.RLIMIT_CPU: seconds, resource.RLIMIT_FSIZE: file_bytes}

    def impose():
        for kind, limit in limits.items():
            if limit is not None:
                resource.setrlimit(kind, (limit, limit))

    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=impose, timeout=200, **options)


def _tried(read, use, path):
    try:
        result = read(path)
    except InputError as error:
        assert path.name in str(error), f"The message does not name the file: {error}"
        return "refused"
    try:
        if use:
            use(result)
    except InputError:
        return "refused"
    return "read"


def _rearranged(pieces, rng):
    """With a piece dropped, doubled, moved, or put in the place of another."""
    filled = [index for index, piece in enumerate(pieces) if piece.strip()]
    if filled:
        one, other, how = rng.choice(filled), rng.choice(filled), rng.randrange(4)
        if how == 0:
            del pieces[one]
        elif how == 1:
            pieces.insert(one, pieces[one])
        elif how == 2:
            pieces.insert(other, pieces.pop(one))
        else:
            pieces[one] = pieces[other]
    return pieces


def _changed_array(array, rng):
    how = rng.random()
    if how < 0.65 and array.size and array.dtype.kind in "iuf":
        if array.dtype.kind == "f":
            values = [np.inf, -np.inf, np.nan, 0, -1, 1e30, -1e30]
        else:
            span, top = np.iinfo(array.dtype), int(array.max())
            values = [v for v in (-(10**6), -2, -1, 0, top, top + 1, 10**6, span.max) if span.min <= v <= span.max]
        with np.errstate(over="ignore"):
            array.flat[rng.choice([0, -1, rng.randrange(array.size), slice(None)])] = rng.choice(values)
        return array
    rows = np.atleast_1d(array)
    shapes = [rows[:0], rows[:-1], rows[::-1], rows[..., :-1], rows[None], np.concatenate([rows, rows]), rows.T]
    return rng.choice([*shapes, np.zeros(array.shape, rng.choice(["i1", "i8", "f4", "f8", "?", "U1"]))])


def _change_below(parent, key, rng):
    """Walk down from `parent[key]` at random, so that a long list is not hit more often than a setting."""
    while parent[key] and isinstance(parent[key], dict | list) and "__array__" not in parent[key]:
        parent = parent[key]
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if rng.random() < 0.15:
            break
    old, how = parent[key], rng.random()
    if how < 0.15:
        del parent[key]
    elif how < 0.5 and isinstance(old, int | float | list | str):
        parent[key] = rng.choice([old * 2, old[:-1]] if isinstance(old, list | str) else [old + 1, old - 1, -old])
    else:
        parent[key] = rng.choice(VALUES)
