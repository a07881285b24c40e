"""OR-Tools MathOpt's `Model`. It has no place for values: they are in the order of `model.variables()`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from ortools.math_opt.elemental.python.enums import BoolAttr1, DoubleAttr1, DoubleAttr2, ElementType

from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts
from seasoned.problem import Ints, SparseRows
from seasoned.problem.files.draft import OBJECTIVE, filled

CARRIED = ("VARIABLE", "LINEAR_CONSTRAINT", "QUADRATIC_CONSTRAINT", "INDICATOR_CONSTRAINT")


def link(model: Any) -> Link:
    # The store behind a model answers in arrays, many times faster than `export_model` does.
    store, parts = model.objective.elemental, Parts(f"MathOpt model {model.name}".strip())
    for kind in ElementType:
        if kind.name not in CARRIED and store.get_num_elements(kind):
            raise parts.refusal(f"its {kind.name.lower().replace('_', ' ')}")
    columns, rows = (np.sort(store.get_elements(ElementType[kind])) for kind in CARRIED[:2])
    column_of = _places(columns)

    def each(attribute: Any, ids: Ints) -> Any:
        return store.get_attrs(attribute, ids[:, None])

    def add_products(row: int, terms: Iterable[Any]) -> None:
        for term in terms:
            parts.products.add(row, *column_of[[term.key.first_var.id, term.key.second_var.id]], term.coefficient)

    add_products(OBJECTIVE, model.objective.quadratic_terms())
    special: list[Any] = []  # Constraints that go below the linear ones, each with its linear terms.
    for row in model.get_quadratic_constraints():
        add_products(len(rows) + len(special), row.quadratic_terms())
        special.append((row, row.linear_terms()))
    for row in model.get_indicator_constraints():
        if (switch := row.indicator_variable) is not None:  # MathOpt ignores one whose switch was deleted.
            parts.indicators.add(len(rows) + len(special), column_of[switch.id], not row.activate_on_zero)
            special.append((row, row.terms()))
    keys = store.get_attr_non_defaults(DoubleAttr2.LINEAR_CONSTRAINT_COEFFICIENT)
    more = [
        (row, one.variable.id, one.coefficient) for row, (_, terms) in enumerate(special, len(rows)) for one in terms
    ]
    owners, ids, values = np.reshape(more, (-1, 3)).T
    matrix = SparseRows.from_entries(
        np.append(_places(rows)[keys[:, 0]], owners.astype(int)),
        column_of[np.append(keys[:, 1], ids.astype(int))],
        np.append(store.get_attrs(DoubleAttr2.LINEAR_CONSTRAINT_COEFFICIENT, keys), values),
        (len(rows) + len(special), len(columns)),
    )
    problem = parts.problem(
        cost=each(DoubleAttr1.OBJECTIVE_LINEAR_COEFFICIENT, columns),
        offset=model.objective.offset,
        maximize=model.objective.is_maximize,
        lower=each(DoubleAttr1.VARIABLE_LOWER_BOUND, columns),
        upper=each(DoubleAttr1.VARIABLE_UPPER_BOUND, columns),
        integer=each(BoolAttr1.VARIABLE_INTEGER, columns),
        matrix=matrix,
        row_lower=np.append(
            each(DoubleAttr1.LINEAR_CONSTRAINT_LOWER_BOUND, rows), [row.lower_bound for row, _ in special]
        ),
        row_upper=np.append(
            each(DoubleAttr1.LINEAR_CONSTRAINT_UPPER_BOUND, rows), [row.upper_bound for row, _ in special]
        ),
        column_names=[store.get_element_name(ElementType.VARIABLE, one) for one in columns.tolist()],
        row_names=[store.get_element_name(ElementType.LINEAR_CONSTRAINT, one) for one in rows.tolist()]
        + [row.name for row, _ in special],
    )
    return Link(problem)


def _places(ids: Ints) -> Ints:
    """Each id's place in the list. Deleting a variable or a constraint leaves a gap in the ids."""
    return filled(ids.max(initial=0) + 1, 0, ids, np.arange(len(ids)))
