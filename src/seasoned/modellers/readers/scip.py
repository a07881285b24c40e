"""PySCIPOpt's `Model`, as it was stated: before presolve, whatever its stage."""

from __future__ import annotations

from ctypes import byref, c_double, c_void_p
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyscipopt

from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts, collector_paused
from seasoned.problem import Result, SparseRows
from seasoned.solvers.scip_blocks import variables_of
from seasoned.solvers.scip_native import c_function

LINEAR = ("linear", "knapsack", "setppc", "logicor", "varbound")
# Plugins that change what the model means, by the folder of their parameters.
DEFINING = {"constraints": "constraint handler", "pricers": "pricer"}

# PySCIPOpt has no way to the origin of a negated variable, or to the constant inside a quadratic row.
_negated = c_function("SCIPvarGetNegationVar", c_void_p, returns=c_void_p)
_expression = c_function("SCIPgetExprNonlinear", c_void_p, returns=c_void_p)
_quadratic_data = c_function("SCIPexprGetQuadraticData", *[c_void_p] * 9, returns=None)


class ScipLink(Link):
    def load(self, result: Result) -> None:
        """`getVal` then gives the values, unless SCIP has itself begun on the model. The status is its own to set."""
        model = self.model
        if result.x is None or model.getStage() != pyscipopt.SCIP_STAGE.PROBLEM:
            return
        # SCIP cannot forget a solution, and would go on answering from an earlier one if that is cheaper.
        earlier = model.getBestSol()
        solution = model.createOrigSol() if earlier is None else earlier
        for variable, value in zip(self.variables, result.x.tolist(), strict=True):
            model.setSolVal(solution, variable, value)
        if earlier is None:
            model.addSol(solution)


@collector_paused()
def link(model: Any) -> Link:
    parts = Parts(f"SCIP model {model.getProbName()}")
    for folder, name in sorted(_plugins(model) - _own_plugins()):
        raise parts.refusal(f"the {DEFINING[folder]} {name}")
    if model.getParam("constraints/benders/active"):
        raise parts.refusal("its Benders decomposition")
    variables = variables_of(model)
    place = {id(variable): column for column, variable in enumerate(variables)}
    by_address = {variable.ptr(): column for column, variable in enumerate(variables)}

    def columns(members: list[Any], constraint: Any) -> list[int]:
        try:
            return list(map(place.__getitem__, map(id, members)))
        except KeyError:
            raise parts.refusal(f"the negated variable in {constraint.name}") from None

    rows: list[tuple[Any, ...]] = []  # The name, the columns, their coefficients, and the two sides.
    for constraint in model.getConss(False):
        kind, name = constraint.getConshdlrName(), constraint.name
        if kind in LINEAR:
            terms = columns(model.getConsVars(constraint), constraint), model.getConsVals(constraint)
            rows.append((name, *terms, model.getLhs(constraint), model.getRhs(constraint)))
        elif kind in ("SOS1", "SOS2"):
            members = columns(model.getConsVars(constraint), constraint)  # In the order of their weights.
            parts.add_sos(name, int(kind[-1]), members, range(len(members)))
        elif kind == "indicator":
            # SCIP has made it a linear row with a slack column, which must be zero while the switch is on.
            switch = model.getConsVars(constraint)[0]
            active = switch.getStatus() != "NEGATED"
            parts.indicators.add(len(rows), by_address[switch.ptr() if active else _negated(switch.ptr())], active)
            rows.append((name, columns([model.getSlackVarIndicator(constraint)], constraint), [1.0], -np.inf, 0.0))
        elif kind == "nonlinear" and model.checkQuadraticNonlinear(constraint):
            products, squares, linear = model.getTermsQuadratic(constraint)
            for first, second, value in [*products, *((one, one, value) for one, value, _ in squares)]:
                parts.products.add(len(rows), *columns([first, second], constraint), value)
            linear += [(one, value) for one, _, value in squares]
            terms = columns([one for one, _ in linear], constraint), [value for _, value in linear]
            _quadratic_data(_expression(constraint.ptr()), byref(constant := c_double()), *[None] * 7)
            sides = (side - constant.value for side in (model.getLhs(constraint), model.getRhs(constraint)))
            rows.append((name, *terms, *sides))
        else:
            raise parts.refusal(f"the {kind} constraint {name}")
    names, indices, values, lower, upper = zip(*rows, strict=True) if rows else [()] * 5
    matrix = SparseRows.from_entries(
        np.repeat(np.arange(len(rows)), list(map(len, indices))),
        np.fromiter(chain.from_iterable(indices), np.int32),
        np.fromiter(chain.from_iterable(values), float),
        (len(rows), len(variables)),
    )
    problem = parts.problem(
        cost=[variable.getObj() for variable in variables],
        offset=model.getObjoffset(),
        maximize=model.getObjectiveSense() == "maximize",
        lower=[variable.getLbOriginal() for variable in variables],
        upper=[variable.getUbOriginal() for variable in variables],
        integer=[variable.isIntegral() for variable in variables],
        matrix=matrix,
        row_lower=lower,
        row_upper=upper,
        column_names=[variable.name for variable in variables],
        row_names=names,
    )
    return ScipLink(problem, model, variables)


def _plugins(model: Any) -> set[tuple[str, str]]:
    """A handler of lazy rows needs no constraint to be in force, but every plugin has parameters."""
    paths = (name.split("/") for name in model.getParams() if name.startswith(tuple(DEFINING)))
    return {(path[0], path[1]) for path in paths if len(path) > 2}


@cache
def _own_plugins() -> set[tuple[str, str]]:
    return _plugins(pyscipopt.Model())
