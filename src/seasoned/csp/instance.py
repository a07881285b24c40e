"""An XCSP3 file, read once before ACE sees it: unpacked, checked, and outlined."""

from __future__ import annotations

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from xml.parsers import expat

import numpy as np

from seasoned.problem.files.streams import FormatError, chunks, reading
from seasoned.storage import PathLike

FORMATS = (".xml", ".xcsp3")
MOST_VARIABLES = 10_000_000
MOST_VALUES = 500_000_000  # That ranges and repeats stand for. ACE keeps 16 bytes or more for each.
MOST_MEBIBYTES = 1024
DEEPEST, DEEPEST_EXPRESSION = 200, 1000
RANGE = re.compile(r"(?<![\d-])(-?\d{1,30})\.\.\+?(-?\d{1,30})")
REPEAT = re.compile(r"\dx(\d{1,30})")  # 0x500 is 500 zeros.
EXPANDED = {
    **dict.fromkeys(["var", "array", "domain", "supports", "conflicts"], RANGE),
    **dict.fromkeys(["values", "coeffs", "lengths", "heights", "sizes", "occurs", "weights", "profits"], REPEAT),
}
KINDS = {
    "intension": ["intension"],
    "table": ["extension"],
    "automaton": ["regular", "mdd"],
    "all_different": ["allDifferent"],
    "order": ["ordered", "lex", "precedence"],
    "sum": ["sum"],
    "count": ["count", "nValues", "cardinality"],
    "element": ["element", "channel", "minimum", "maximum", "minimumArg", "maximumArg"],
    "packing": ["noOverlap", "cumulative", "binPacking", "knapsack"],
    "other": [],
}
KIND_OF = {tag: kind for kind, tags in KINDS.items() for tag in tags}


@dataclass(frozen=True)
class Instance:
    digest: str  # Of the unpacked text.
    outline: dict[str, float]  # Features that need no solver.


def read_instance(path: PathLike, keep: Callable[[bytes], object] = lambda _: None) -> Instance:
    """Read a file, and hand its plain text to `keep` piece by piece."""
    reader, digest = _Reader(), hashlib.sha256()
    with reading(path):
        try:
            for chunk in chunks(path, FORMATS, MOST_MEBIBYTES):
                reader.parser.Parse(chunk)
                digest.update(chunk)
                keep(chunk)
            reader.parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise FormatError(error.lineno, f"this is not XML ({expat.ErrorString(error.code)})") from None
        except (LookupError, ValueError) as error:
            raise FormatError(1, f"its encoding is not supported ({error})", "Save it as UTF-8") from None
        return Instance(digest.hexdigest(), reader.outline())


class _Reader:
    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = lambda _: self._open.pop()
        self.parser.CharacterDataHandler, self.parser.buffer_text, self.parser.buffer_size = self._text, True, 1 << 20
        # Without a document type there are no entities, so no parser further on can be led to fetch one.
        self.parser.StartDoctypeDeclHandler = lambda *_: self._refuse("XCSP3 has no DOCTYPE", "Remove it")
        self._open: list[str] = []
        self._kinds: Counter[str] = Counter()
        self._variables = self._objectives = self._values = 0
        self._size = 1  # Of the latest array.
        self._type = self._template = ""

    def outline(self) -> dict[str, float]:
        if not self._variables:
            raise FormatError(0, "it declares no variable")
        if self._objectives != (self._type == "COP"):
            remedy = 'Give type="CSP" with none, or type="COP" with one'
            raise FormatError(0, f"it is of type {self._type} and has {self._objectives} objectives", remedy)
        count = self._kinds.total()
        sizes = {"variables": self._variables, "constraints": count, "optimizes": self._objectives}
        shares = {f"share_{kind}": self._kinds[kind] / max(count, 1) for kind in KINDS}
        return {**sizes, "constraints_per_variable": count / self._variables, **shares}

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1] if self._open else None
        self._open.append(tag)
        if len(self._open) > DEEPEST:
            self._refuse(f"elements are nested deeper than the limit of {DEEPEST}", "Flatten the blocks")
        if attributes.get("type") == "soft" or attributes.keys() & {"reifiedBy", "hreifiedFrom", "hreifiedTo"}:
            self._refuse("ACE takes no soft or reified constraint", "Write it as an intension constraint")
        if parent is None:
            self._root(tag, attributes)
        elif parent == "variables":
            self._size = math.prod(map(int, re.findall(r"\d{1,18}", attributes.get("size", "")[:200])))
            self._variables += self._size
            if self._variables > MOST_VARIABLES:
                self._refuse(f"there are more variables than the limit of {MOST_VARIABLES:,}", "Split the model")
        elif parent == "objectives":
            self._objectives += 1
        elif parent == "group" and tag != "args":
            self._template = tag
        elif parent in ("constraints", "block", "group") and tag not in ("block", "group"):
            self._kinds[KIND_OF.get(self._template if tag == "args" else tag, "other")] += 1

    def _text(self, text: str) -> None:
        pattern = EXPANDED.get(tag := self._open[-1])
        if pattern is RANGE and ".." in text:
            count = sum(max(int(high) - int(low) + 1, 0) for low, high in RANGE.findall(text))
            self._values += count * (self._size if tag == "array" else 1)
        elif pattern is REPEAT:
            self._values += sum(map(int, REPEAT.findall(text)))
        elif pattern is None and text.count("(") > DEEPEST_EXPRESSION:
            signs = np.frombuffer(text.encode(), np.uint8)
            if (np.cumsum(signs == ord("(")) - np.cumsum(signs == ord(")"))).max() > DEEPEST_EXPRESSION:
                self._refuse(f"an expression is nested deeper than the limit of {DEEPEST_EXPRESSION:,}", "Split it")
        if self._values > MOST_VALUES:
            self._refuse(f"its ranges stand for more values than the limit of {MOST_VALUES:,}", "Narrow the domains")

    def _root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag != "instance" or attributes.get("format") != "XCSP3":
            self._refuse('it does not begin with <instance format="XCSP3">', "Convert it to XCSP3")
        self._type = attributes.get("type", "missing")
        if self._type not in ("CSP", "COP"):
            self._refuse(f"its type is {self._type}", "Give an instance of type CSP or COP")

    def _refuse(self, cause: str, remedy: str) -> None:
        raise FormatError(self.parser.CurrentLineNumber, cause, remedy)
