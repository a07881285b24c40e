"""Pyomo's concrete models and blocks, also those of `pyomo.kernel`."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import PyomoException
from pyomo.core.base.component import ComponentData
from pyomo.core.base.component_namer import index_repr
from pyomo.core.staleflag import StaleFlagManager
from pyomo.repn.util import categorize_valid_components

from seasoned.errors import InputError
from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts, bounds, collector_paused
from seasoned.modellers.readers.pyomo_terms import Terms
from seasoned.problem import Problem, Result
from seasoned.problem.files.draft import OBJECTIVE

CARRIED = {pyo.Block, pyo.Constraint, pyo.SOSConstraint, pyo.Objective, pyo.Suffix}
PASSIVE = {pyo.Var, pyo.Param, pyo.Expression, pyo.ExternalFunction, pyo.Set, pyo.RangeSet}


class PyomoLink(Link):
    def load(self, result: Result) -> None:
        """The values, and the suffixes `dual`, `rc` and `slack` where the model imports them."""
        if result.x is None:
            return
        StaleFlagManager.mark_all_as_stale()
        for variable, value in zip(self.variables, result.x.tolist(), strict=True):
            if not variable.fixed:
                variable.set_value(value, skip_validation=True)
        StaleFlagManager.mark_all_as_stale(delayed=True)
        for name in self.imports:
            getattr(self.model, name).clear()
            getattr(self.model, name).update(self.suffix(name, result))

    @property
    def imports(self) -> list[str]:
        suffixes = self.model.component_objects(pyo.Suffix, active=True, descend_into=False)
        return [
            one.local_name for one in suffixes if one.local_name in ("dual", "rc", "slack") and one.import_enabled()
        ]

    def suffix(self, name: str, result: Result) -> Iterable[tuple[Any, float]]:
        problem = self.problem
        if name == "slack" and result.x is not None and len(self.constraints) == problem.num_rows:
            activity = problem.matrix @ result.x
            above, below = problem.row_upper - activity, problem.row_lower - activity  # To the nearer side.
            return zip(self.constraints, np.where(above <= -below, above, below).tolist(), strict=True)
        if name == "dual" and result.duals:
            return zip(self.constraints, result.duals.values(), strict=True)
        if name == "rc" and result.reduced_costs:
            return zip(self.variables, result.reduced_costs.values(), strict=True)
        return ()


@collector_paused()
def link(model: Any) -> PyomoLink:
    parts = Parts(f"Pyomo model {model.name}".removesuffix(" unknown").removesuffix(" None"))
    if isinstance(model, pyo.AbstractModel):
        raise InputError(f"{parts.name}: it is abstract. Give the result of its create_instance.")
    for kind, (first, *_) in categorize_valid_components(model, valid=CARRIED | PASSIVE)[1].items():
        raise InputError(
            f"{parts.name}: the {kind.__name__} {first.name} is not supported. "
            "Apply a transformation that turns it into constraints, or deactivate it."
        )
    try:
        listed = model.component_data_objects(pyo.Constraint, active=True)
        constraints = [one for one in listed if one.expr is not None]  # Asking for `expr` expands a template.
        problem, variables = _read(model, constraints, parts)
    except InputError:
        raise
    except (PyomoException, ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{parts.name}: {str(error).rstrip('.')}. Check its data.") from None
    return PyomoLink(problem, model, variables, constraints)


def _read(model: Any, constraints: list[Any], parts: Parts) -> tuple[Problem, list[Any]]:
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) > 1:
        raise parts.refusal(f"a second active objective, {objectives[1].name},")
    sides = [constraint.to_bounded_expression(True) for constraint in constraints]
    rows = Terms((body for _, body, _ in sides), constraints, parts)
    costs = Terms((objective.expr for objective in objectives), objectives, parts)
    sets = [(sos, dict(_members(sos))) for sos in model.component_data_objects(pyo.SOSConstraint, active=True)]
    # As with Pyomo's own solvers, a variable that nothing refers to is left out, and keeps its value.
    used = rows.variables() | costs.variables() | {id(one): one for sos, _ in sets for one in sos.variables}
    declared = {id(one): one for one in model.component_data_objects(pyo.Var) if id(one) in used}
    variables = list((declared | used).values())
    places = dict(zip(map(id, variables), range(len(variables)), strict=True))
    for sos, members in sets:
        if sos.level > 2:
            raise parts.refusal(f"the level {sos.level} of the SOS {sos.name}")
        parts.add_sos(sos.name, sos.level, [places[one] for one in members], members.values())
    lower, upper, integer = zip(*(_domain(one, parts) for one in variables), strict=True) if variables else [()] * 3
    cost = costs.matrix(places, OBJECTIVE)
    problem = parts.problem(
        cost=cost.per_column(cost.values),
        offset=costs.constants.sum(),
        maximize=any(objective.sense == pyo.maximize for objective in objectives),
        lower=bounds(lower, -np.inf),
        upper=bounds(upper, np.inf),
        integer=integer,
        matrix=rows.matrix(places, 0),
        row_lower=bounds((side for side, _, _ in sides), -np.inf) - rows.constants,
        row_upper=bounds((side for _, _, side in sides), np.inf) - rows.constants,
        column_names=_names(variables),
        row_names=_names(constraints),
    )
    return problem, variables


def _members(sos: Any) -> Iterable[tuple[int, float]]:
    items = sos.get_items() if hasattr(sos, "get_items") else sos.items()  # The second is `pyomo.kernel`'s.
    return ((id(variable), pyo.value(weight)) for variable, weight in items)


def _domain(variable: Any, parts: Parts) -> tuple[float | None, float | None, bool]:
    if variable.fixed:  # To Pyomo it is then a constant, whatever its bounds and its domain.
        value = np.nan if variable.value is None else variable.value
        return value, value, variable.is_integer() and value % 1 == 0
    integer = variable.is_integer()
    if not (integer or variable.is_continuous()):
        raise parts.refusal(f"the domain {variable.domain} of {variable.name}")
    return *variable.bounds, integer


def _names(members: list[Any]) -> list[str]:
    """What `name` gives, without working out the name of an indexed component again for each of its members."""
    if not all(isinstance(member, ComponentData) for member in members):
        return [member.name for member in members]
    names = []
    for _, group in groupby(members, lambda member: id(member.parent_component())):
        run = list(group)
        component = run[0].parent_component()
        stem, indexed = component.name, component.is_indexed()
        names += [stem + index_repr(member.index()) if indexed else stem for member in run]
    return names
