"""The options as the tuner's space, and the order in which it is asked to try them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace, InCondition, OrConjunction

from seasoned.playbook import neighbourhood
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import OPTIONS
from seasoned.playbook.solver_options import LEAN_HIGHS, LEAN_SCIP, preset, presets

Allowed = Mapping[str, Sequence[str]]  # The values that an option may take on this history, where not all.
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


def feasible(proposals: Iterator[Choices], allowed: Allowed) -> Iterator[Choices]:
    return (one for one in proposals if all(value in allowed.get(name, [value]) for name, value in one.items()))


def scouts() -> Iterator[Choices]:
    """Plans of which, on most models, one finishes early."""
    searched = {"rounded_start": "local-search"}
    yield LEAN_SCIP | searched
    yield preset("highs") | {"lazy_rows": "loop"}
    yield preset("highs")
    yield LEAN_SCIP
    yield preset("scip")
    yield _WITH_CHEAP_CUTS | searched


def first_proposals() -> Iterator[Choices]:
    """Before any past solution is known."""
    yield {"lazy_rows": "loop"}
    yield {"rounded_start": "local-search"}
    yield {"rounded_start": "sub-mip"}
    yield from presets()
    yield {"lazy_rows": "callback"}


def second_proposals(starts: Sequence[str]) -> Iterator[Choices]:
    """A start pays mostly by letting the solver drop its own heuristics, so the two are raced together."""
    tried = [NO_START | {name: how} for how in ("sub-mip", "local-search") for name in starts]
    for start in tried:
        yield start | _NO_HEURISTICS
    for settings in (LEAN_SCIP | _NO_HEURISTICS, LEAN_HIGHS):
        for start in tried[:1]:
            yield settings | start | {"search.mistakes": "2", "search.solver": "lean-scip"}
            yield settings | start | {"search.mistakes": "2", "search.solver": "highs"}
    yield _NO_HEURISTICS
    yield from presets()


_NO_HEURISTICS = {"scip.heuristics": "off", "scip.nodes": "depth", "highs.heuristics": "off"}
_WITH_CHEAP_CUTS = {**LEAN_SCIP, "scip.cuts": "cheap", "scip.cut_rounds": "many"}
