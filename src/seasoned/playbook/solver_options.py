"""The solver settings that learning may change. None of them touches a tolerance, a limit or the proof."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from seasoned.playbook.options import Choices, Option
from seasoned.solvers import LABELS, Settings

SOLVER = Option("solver", LABELS, group=True)


def _group(name: str, when: dict[str, tuple[str, ...]] | None = None, /, **meanings: Settings) -> Option:
    return Option(name, {"default": {}, **meanings}, when or {"solver": (name.split(".")[0],)}, group=True)


def _detail(solver: str, parameter: str, *values: Any) -> Option:
    meanings = {"default": {}, **{str(value): {parameter: value} for value in values}}
    return Option(f"{solver}.{parameter}", meanings, {"solver": (solver,)})


_GOMORY = ("gomory", "gomorymi", "strongcg")
_MIR = ("aggregation", "cmir", "flowcover", "knapsackcover")
_CHEAP = ("clique", "impliedbounds", "mixing", "zerohalf")
_SEPARATORS = (*_GOMORY, *_MIR, *_CHEAP, "flower", "rlt", "disjunctive", "mcf", "rapidlearning")
_CUTS: dict[str, Settings] = {
    name: {f"separating/{separator}/freq": -1 for separator in _SEPARATORS if separator not in kept} | more
    for name, kept, more in [
        ("cheap", _CHEAP, {}),
        ("zerohalf", ("zerohalf",), {}),
        ("gomory", _GOMORY, {}),
        ("mir", (*_MIR, "impliedbounds"), {}),
        ("clique", ("clique",), {}),
        ("odd-cycle", ("clique",), {"separating/oddcycle/freq": 0}),
    ]
}
_WITH_CUTS = {"scip.cuts": ("default", "fast", *_CUTS)}
_NO_SUBMIPS = {f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost")}
_HIGHS_PROBING, _HIGHS_ENUMERATION = 1 << 15, 1 << 16  # Bits of `presolve_rule_off`.

OPTIONS = (
    SOLVER,
    _group("scip.presolve", fast={"presolving": "fast"}, off={"presolving": "off"}),
    _group("scip.heuristics", fast={"heuristics": "fast"}, off={"heuristics": "off"}),
    _group("scip.cuts", off={"separating": "off"}, fast={"separating": "fast"}, **_CUTS),
    _group(
        "scip.cut_rounds",
        _WITH_CUTS,
        one={"separating/maxroundsroot": 1},
        few={"separating/maxroundsroot": 5},
        many={f"separating/{name}/maxroundsroot": 100 for name in ("zerohalf", "gomory", "oddcycle")}
        | {f"separating/{name}/maxsepacutsroot": 500 for name in ("zerohalf", "gomory")},
    ),
    _group("scip.cut_depth", _WITH_CUTS, root={"separating/maxrounds": 0}, tree={"separating/maxlocalbounddist": 1.0}),
    _group(
        "scip.branching",
        pseudocost={"branching/pscost/priority": 100_000},
        light={"branching/relpscost/maxreliable": 1.0, "branching/relpscost/inititer": 20},
        brief={"branching/relpscost/maxreliable": 2.0, "branching/relpscost/maxlookahead": 3}
        | {"branching/relpscost/maxproprounds": 0, "branching/relpscost/probingbounds": False},
        inference={"branching/inference/priority": 100_000},
    ),
    _group(
        "scip.nodes",
        depth={"nodeselection/dfs/stdpriority": 1_000_000},
        restarting_depth={"nodeselection/restartdfs/stdpriority": 1_000_000},
        bound={"nodeselection/bfs/stdpriority": 1_000_000},
        strict_bound={"nodeselection/bfs/stdpriority": 1_000_000, "nodeselection/bfs/maxplungedepth": 0},
    ),
    _group("scip.conflicts", off={"conflict/enable": False}),
    _group("scip.restarts", off={"presolving/maxrestarts": 0, "estimation/restarts/restartpolicy": "n"}),
    _group("scip.symmetry", off={"misc/usesymmetry": 0}),
    _group("scip.propagation", light={"propagating/maxrounds": 1}, off={"propagating/maxrounds": 0}),
    _group("scip.statistics", off={"timing/statistictiming": False, "misc/calcintegral": False}),
    _detail("scip", "lp/pricing", "d", "s", "q"),
    _detail("scip", "lp/scaling", 0, 2),
    _detail("scip", "lp/rowrepswitch", 0.0, -1.0),
    _detail("scip", "lp/solutionpolishing", 0),
    _detail("scip", "nodeselection/childsel", "u", "d", "p", "l"),
    _detail("scip", "branching/scorefunc", "s"),
    _detail("scip", "separating/maxstallroundsroot", 2),
    _detail("scip", "cutselection/hybrid/minorthoroot", 0.5),
    _group(
        "highs.heuristics",
        light=_NO_SUBMIPS,
        off={**_NO_SUBMIPS, "mip_heuristic_run_feasibility_jump": False, "mip_heuristic_effort": 0.0},
        more={"mip_heuristic_effort": 0.3},
    ),
    _group(
        "highs.presolve",
        fast={"presolve_rule_off": _HIGHS_PROBING | _HIGHS_ENUMERATION},
        light={"presolve_mode": 2},
        off={"presolve": "off"},
    ),
    _group("highs.branching", pseudocost={"mip_pscost_minreliable": 0}, light={"mip_pscost_minreliable": 2}),
    _group("highs.cuts", root={"mip_allow_cut_separation_at_nodes": False}),
    _group("highs.restarts", off={"mip_allow_restart": False}),
    _group("highs.symmetry", off={"mip_detect_symmetry": False}),
    _group("highs.centre", off={"mip_find_analytic_centre": False}),
    _detail("highs", "mip_pool_soft_limit", 10, 500),
    _detail("highs", "mip_lp_age_limit", 2, 40),
    _detail("highs", "mip_heuristic_run_zi_round", True),
    _detail("highs", "mip_heuristic_run_shifting", True),
    _group("cpsat.relaxation", none={"linearization_level": 0}, full={"linearization_level": 2}),
    _group("cpsat.cores", on={"optimize_with_core": True}),
    _group(
        "cpsat.presolve",
        fast={"cp_model_probing_level": 0, "symmetry_level": 0, "max_presolve_iterations": 1},
        off={"cp_model_presolve": False},
    ),
    _detail("cpsat", "cut_level", 0),
    _detail("cpsat", "add_lp_constraints_lazily", False),
)


def settings_of(choices: Choices) -> Settings:
    """The parameters for the chosen solver. Later options override earlier ones."""
    prefix = f"{choices.get(SOLVER.name, SOLVER.default)}."
    chosen = [option.meaning(choices) for option in OPTIONS if option.name.startswith(prefix)]
    return {parameter: value for settings in chosen for parameter, value in settings.items()}


def preset(solver: str, **groups: str) -> dict[str, str]:
    """A solver at its defaults but for these groups."""
    defaults = {option.name: option.default for option in OPTIONS}
    return defaults | {"solver": solver} | {f"{solver}.{name}": value for name, value in groups.items()}


_BARE = dict.fromkeys(["conflicts", "restarts", "symmetry", "statistics"], "off") | {"presolve": "fast"}
_LEAN = _BARE | {"heuristics": "off", "cuts": "off", "branching": "pseudocost"}
LEAN_SCIP = preset("scip", **_LEAN)
LEAN_HIGHS = preset("highs", heuristics="off", restarts="off", centre="off", symmetry="off", presolve="fast")


def presets() -> Iterator[Choices]:
    """Settings that belong together, most often useful first. One change at a time would not reach them."""
    yield LEAN_SCIP
    yield LEAN_HIGHS
    yield preset("scip", **_LEAN | {"cuts": "cheap", "cut_rounds": "many"})
    yield preset("scip", **_LEAN | {"nodes": "depth"})
    yield preset("highs")
    yield preset("scip", **_BARE, heuristics="fast", cuts="off")
    yield preset("cpsat", relaxation="full")
    yield preset("scip", **_BARE, heuristics="off", cut_rounds="few", branching="light")
    yield preset("highs", restarts="off", centre="off", branching="light")
    yield preset("scip", **_BARE, heuristics="fast", cuts="cheap", cut_rounds="many")
    yield preset("scip")
    yield preset("cpsat")
    for cuts in ("mir", "gomory", "odd-cycle"):
        yield preset("scip", **_LEAN | {"cuts": cuts})
    yield preset("highs", heuristics="off")
    yield preset("scip", heuristics="off")
    yield preset("cpsat", cores="on")
