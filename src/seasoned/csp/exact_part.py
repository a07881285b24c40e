"""The constraints that CPMpy translates exactly. If they have no solution, neither has the whole instance.

ACE gives up on many a constraint that can never hold, such as an empty table, so such a proof has to come from CP-SAT.
Only a worker process may use this module, since importing pycsp3 changes Python's own lists and dicts.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import cpmpy
from cpmpy.exceptions import CPMpyException
from pycsp3.parser.xparser import CallbackerXCSP3

# The parts, in their order, of each form that is taken.
FORMS = {
    "INTENSION": {"FUNCTION"},
    "EXTENSION": {"LIST SUPPORTS", "LIST CONFLICTS"},
    "ALL_DIFFERENT": {"LIST", "LIST EXCEPT"},
    "ORDERED": {"LIST OPERATOR", "LIST LENGTHS OPERATOR"},
    "LEX": {"LIST LIST OPERATOR"},
    "SUM": {"LIST CONDITION", "LIST COEFFS CONDITION"},
    "COUNT": {"LIST VALUES CONDITION"},
    "N_VALUES": {"LIST CONDITION"},
    "CARDINALITY": {"LIST VALUES OCCURS"},
    "MINIMUM": {"LIST CONDITION"},
    "MAXIMUM": {"LIST CONDITION"},
    "ELEMENT": {"LIST INDEX VALUE"},
}
# Without div, mod and pow, on whose rounding and undefined values the two need not agree, and if, which can fail.
OPERATORS = {
    *("ADD", "SUB", "MUL", "NEG", "ABS", "MIN", "MAX", "DIST"),
    *("LT", "LE", "GE", "GT", "EQ", "NE", "NOT", "AND", "OR", "XOR", "IFF", "IMP"),
}
LABELS = {"id", "class", "note"}  # Any other attribute, such as startIndex, changes the meaning.


class ExactPart(CallbackerXCSP3):
    """Loads those constraints, and no objective."""

    def load_var(self, x: Any) -> None:
        if x.type.name == "INTEGER":
            super().load_var(x)

    def load_ctr(self, c: Any) -> None:
        if _is_exact(c):
            with suppress(CPMpyException):  # Such as for an index of 0 or 1. To leave a constraint out is always safe.
                self._load(c)

    def _load(self, constraint: Any) -> None:
        first, last = constraint.ctr_args[0], constraint.ctr_args[-1]
        if constraint.type.name == "INTENSION":  # As it is written: pycsp3 would rewrite it first.
            self.cb.ctr_intension(None, first.value)
        elif constraint.type.name == "EXTENSION" and (len(first.value) == 1 or not last.value):  # CPMpy fails on these.
            x = self.cb.get_cpm_var(first.value[0])
            spans = (each if isinstance(each, range) else range(each, each + 1) for each in last.value or ())
            listed = cpmpy.any([(x >= span.start) & (x < span.stop) for span in spans])
            self.cb.cpm_model += listed == (last.type.name == "SUPPORTS")
        else:
            super().load_ctr(constraint)

    def load_slide(self, slide: Any) -> None:
        pass

    def load_objectives(self, objectives: Any) -> None:
        pass


def _is_exact(constraint: Any) -> bool:
    kind, parts = constraint.type.name, {part.type.name: part.value for part in constraint.ctr_args}
    if " ".join(part.type.name for part in constraint.ctr_args) not in FORMS.get(kind, ()):
        return False
    if any(entry.attributes.keys() - LABELS for entry in (constraint, *constraint.ctr_args)):
        return False
    if any(x.type.name != "INTEGER" for x in constraint.involved_vars()):
        return False
    if kind == "INTENSION":
        return _is_plain(parts["FUNCTION"])
    terms, values = parts["LIST"], parts.get("VALUES", [])
    return (
        all(_is_plain(term) for term in terms if hasattr(term, "cnt"))
        and len(parts.get("COEFFS", terms)) == len(terms)
        and len({value for value in values if isinstance(value, int)}) == len(values)  # CPMpy counts a repeat twice.
    )


def _is_plain(node: Any, *, inside: bool = False) -> bool:
    """An inner operation on constants alone would be Python's, in which `not` is bitwise."""
    name = node.type.name
    if node.is_leaf():
        return name in {"VAR", "INT"}
    if name not in OPERATORS or (name in {"NE", "IFF"} and len(node.cnt) != 2):
        return False
    return (bool(node.scope()) or not (inside or name == "NOT")) and all(
        _is_plain(each, inside=True) for each in node.cnt
    )
