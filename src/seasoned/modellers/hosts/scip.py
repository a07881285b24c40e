"""PySCIPOpt."""

from __future__ import annotations

import atexit
import ctypes
from collections.abc import Hashable, Iterator, Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyscipopt

from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import OWN_ROW, ROWS_READ, WIDEST_RATIO, Domain, Host, Part, Row, Terms, Wanted
from seasoned.problem.blocks import Curves, Indicators
from seasoned.solvers.scip_blocks import add_blocks
from seasoned.solvers.scip_native import Native, has_variable

_with_plugins: WeakValueDictionary[int, Any] = WeakValueDictionary()


def keep_at_exit(model: Any) -> None:
    """For a user's model that gets a plugin of ours."""
    _with_plugins[id(model)] = model


@atexit.register
def _keep_models() -> None:
    """PySCIPOpt frees a model that outlives its own module after the model's plugins, and crashes. So never free it."""
    for model in _with_plugins.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(model))


class Adapter(Host):
    label = "PySCIPOpt"
    takes = (Indicators, Curves)
    widest_ratio = WIDEST_RATIO

    def __init__(self, model: Any) -> None:
        if model.getStage() != pyscipopt.SCIP_STAGE.PROBLEM:
            raise InputError("This PySCIPOpt model has been solved, and takes no more rows. Call freeTransform first.")
        super().__init__(model)

    def terms(self, expression: Any) -> Terms | None:
        if not isinstance(expression, pyscipopt.Expr) or expression.degree() > 1:
            return None
        terms = expression.terms.items()
        return [(term[0], value) for term, value in terms if len(term)], sum(v for term, v in terms if not len(term))

    def domain(self, variable: Any) -> Domain:
        return variable.getLbOriginal(), variable.getUbOriginal(), variable.isIntegral()

    def owns(self, variable: Any) -> bool:
        return has_variable(self.model, variable)

    def key(self, variable: Any) -> Hashable:
        return variable.ptr()

    def last_rows(self, wanted: Wanted) -> Iterator[Row]:
        model = self.model
        for row in model.getConss(transformed=False)[-ROWS_READ:]:
            if OWN_ROW.fullmatch(row.name):
                continue
            if row.isLinear() and wanted(model.getConsNVars(row), model.getLhs(row) == model.getRhs(row)):
                yield model.getConsVars(row), model.getConsVals(row), model.getLhs(row), model.getRhs(row)

    def prefix(self) -> str:
        return f"ml{self.model.getNVars()}"

    def add(self, part: Part) -> Sequence[Any]:
        problem, variables = part.problem, [*part.known]
        for name, lower, upper, integer in part.new_columns():
            kind = "C" if not integer else "B" if (lower, upper) == (0, 1) else "I"
            variables.append(self.model.addVar(name, kind, lower, upper))
        native, prefix = Native(self.model, problem, variables), f"{problem.name}_row".encode()
        native.add_rows(np.flatnonzero(~part.lazy), prefix=prefix)
        native.add_rows(np.flatnonzero(part.lazy), initial=False, prefix=prefix)
        add_blocks(self.model, problem, variables)
        return variables

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        if solution is None and not self.model.getNSols():
            return None
        solution = self.model.getBestSol() if solution is None else solution
        return [self.model.getSolVal(solution, variable) for variable in variables]
