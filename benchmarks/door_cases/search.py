"""Doors of the policies inside branch and bound."""

from functools import cache
from pathlib import Path

import pyscipopt

import seasoned
from door_cases import Call, door
from seasoned import search
from seasoned.families import Auctions, FacilityLocation
from seasoned.solvers import scip

LEAN = {"presolving": "off", "heuristics": "off", "separating/maxroundsroot": 1, "separating/maxrounds": 0}
PAST = Auctions(items=40, bids=150)
KINDS = (
    *("LinearBranching", "ExtraTreesBranching", "LambdaMartBranching"),
    *("CarriedBranching", "OracleNodes", "PredictedDives", "RankedCuts"),
)


@cache
def samples(kind: str) -> list[object]:
    return [search.collect(getattr(search, kind), PAST.instance(day), None, LEAN, nodes=60) for day in range(2)]


@cache
def policies() -> list[search.Policy]:
    return [getattr(search, kind).fit(samples(kind)) for kind in (KINDS[0], *KINDS[3:])]


@door("search.Trained.fit, seven kinds of policy", "models", 2, 4)
def fit(size: int, folder: Path) -> Call:
    return lambda: [getattr(search, kind).fit(samples(kind) * (size // 2)) for kind in KINDS]


@door("search.Trained.train and collect, a budget of 0.5 s")
def train(size: int, folder: Path) -> Call:
    past = [PAST.instance(day) for day in range(20)]
    return lambda: search.LinearBranching.train(past, 0.5, settings=LEAN)


@door("search.optimize, five policies for 30 nodes", "bids", 100, 200, "the LPs grow")
def optimize(size: int, folder: Path) -> Call:
    seasoned.write_model(Auctions(items=50, bids=size).instance(size), folder / "today.mps")
    model, chosen = pyscipopt.Model(), policies()
    model.hideOutput()
    model.readProblem(str(folder / "today.mps"))
    scip.apply_settings(model, {**LEAN, "limits/nodes": 30})
    return lambda: search.optimize(model, *chosen)


@door("search.Policy.save, load_policy")
def save(size: int, folder: Path) -> Call:
    policy = search.ExtraTreesBranching.fit(samples("ExtraTreesBranching"))
    return lambda: (policy.save(folder / "p"), search.load_policy(folder / "p"))


@door("search.Reformulation.applies", "customers", 20, 200)
def find_structure(size: int, folder: Path) -> Call:
    problem = FacilityLocation(customers=size, facilities=50).instance(0)
    return lambda: search.Reformulation.applies(problem)
