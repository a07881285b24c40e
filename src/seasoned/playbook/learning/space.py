"""The options as the tuner's space, and the order in which it is asked to try them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace, InCondition, OrConjunction

from seasoned.playbook import neighbourhood
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import OPTIONS
from seasoned.playbook.solver_options import LEAN_HIGHS, LEAN_SCIP, preset

Allowed = Mapping[str, Sequence[str]]  # The values that an option may take on this history, where not all.
START_OPTIONS = [*neighbourhood.STARTS, *(option.name for option in neighbourhood.OPTIONS)]
NO_START = dict.fromkeys(neighbourhood.STARTS, "off")


def space_of(allowed: Allowed) -> ConfigurationSpace:
    parameters: dict[str, CategoricalHyperparameter] = {}
    conditions = []
    for name, option in OPTIONS.items():
        parents = {
            parent: [value for value in values if value in parameters[parent].choices]
            for parent, values in option.when.items()
            if parent in parameters
        }
        if option.when and not any(parents.values()):
            continue
        values = list(allowed.get(name, option.meanings))
        parameters[name] = CategoricalHyperparameter(name, values, values[0], meta={"group": option.group})
        tests = [InCondition(parameters[name], parameters[parent], some) for parent, some in parents.items() if some]
        conditions += [OrConjunction(*tests)] if len(tests) > 1 else tests
    space = ConfigurationSpace()
    space.add(*parameters.values(), *conditions)
    return space


def feasible(proposals: Iterable[Choices], allowed: Allowed) -> Iterator[Choices]:
    return (one for one in proposals if all(value in allowed.get(name, [value]) for name, value in one.items()))


def scouts(allowed: Allowed) -> list[list[Choices]]:
    """Rounds of plans of which, on most models, one finishes. As the caps grow, only the safest are left."""

    def first(*plans: Choices) -> Choices:
        return next(feasible(plans, allowed))

    lean, cheap_cuts = (first(plan | _SEARCHED, plan | HOLDING, plan) for plan in (LEAN_SCIP, _WITH_CHEAP_CUTS))
    safe = [
        first(plan | {"lazy_rows": "loop"}, plan)
        for plan in map(preset, allowed["solver"])
        if plan["solver"] != "cpsat"
    ]
    return [[lean, safe[0], cheap_cuts, *safe[1:]], [lean, cheap_cuts, *safe], safe]


def first_proposals() -> Iterator[Choices]:
    """Before any past solution is known."""
    # Where all this applies, the models are large and recur, and a budget may buy too few solves to get here in steps.
    yield LEAN_HIGHS | {"lazy_rows": "loop", "root_basis": "on", "rounded_start": "sub-mip"}
    yield {"lazy_rows": "loop"}
    yield LEAN_SCIP | _SEARCHED
    yield LEAN_SCIP | HOLDING
    yield _SEARCHED
    yield {"rounded_start": "sub-mip"}


def start_proposals(starts: Sequence[str]) -> Iterator[Choices]:
    """Each start with each search."""
    fresh = {option.name: option.default for option in neighbourhood.OPTIONS}
    for how in ("local-search", "sub-mip"):
        for name in starts:
            yield NO_START | fresh | {name: how}
    for name in starts[-1:]:
        yield NO_START | fresh | {name: "sub-mip"} | WIDE_START
    for name in starts[:2]:
        for mistakes in ("2", "0.1", "6"):
            yield NO_START | fresh | {name: "sub-mip", neighbourhood.MISTAKES.name: mistakes}


def second_proposals(screened: Choices) -> Iterator[Choices]:
    """A start pays mostly by letting the solver drop its own heuristics, so the two are raced together."""
    start = {name: value for name, value in screened.items() if name in START_OPTIONS}
    yield start | _NO_HEURISTICS
    yield LEAN_SCIP | start | _NO_HEURISTICS
    yield LEAN_HIGHS | start | {"highs.branching": "pseudocost", "highs.cuts": "root"}
    yield start
    yield LEAN_HIGHS | start
    yield _WITH_CHEAP_CUTS | start
    yield {"lazy_rows": "callback"}


_SEARCHED = {"rounded_start": "local-search"}
HOLDING = {"lazy_rows": "callback", "rounded_start": "sub-mip", neighbourhood.CONTINUOUS.name: "quarter"}
WIDE_START = {neighbourhood.TIES.name: "free", neighbourhood.MISTAKES.name: "2"}
_NO_HEURISTICS = {"scip.heuristics": "off", "scip.nodes": "depth", "highs.heuristics": "off"}
_WITH_CHEAP_CUTS = {**LEAN_SCIP, "scip.cuts": "cheap", "scip.cut_rounds": "many"}
