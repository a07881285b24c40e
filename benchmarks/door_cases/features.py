"""Doors of instance features and of the constraint solver."""

from functools import cache
from pathlib import Path

from features_cost import random_formula

import seasoned
from door_cases import Call, door
from seasoned import csp
from seasoned.families import SetCover
from seasoned.features import feature_tables


def chain(size: int, folder: Path) -> Path:
    """An XCSP3 file with a table for each two neighbours, which takes no search."""
    rows = "".join(f"<args> x[{place}] x[{place + 1}] </args>\n" for place in range(size - 1))
    (path := folder / "chain.xml").write_text(
        f'<instance format="XCSP3" type="CSP"><variables><array id="x" size="[{size}]"> 0..2 </array></variables>\n'
        "<constraints><group><extension><list> %0 %1 </list><supports> (0,1)(1,2)(2,0) </supports></extension>\n"
        f"{rows}</group></constraints></instance>\n"
    )
    return path


@cache
def solver() -> csp.ContinuousSearch:
    return csp.ContinuousSearch()


@door("features.feature_tables, CNF", "variables", 200, 5000)
def of_formula(size: int, folder: Path) -> Call:
    path = random_formula(folder / "a.cnf", size)
    return lambda: feature_tables(path)


@door("features.feature_tables, MIP", "columns", 100, 500)
def of_mip(size: int, folder: Path) -> Call:
    seasoned.write_model(SetCover(rows=100, columns=size).instance(size), folder / "a.mps")
    return lambda: feature_tables(folder)


@door("seasoned features, XCSP3")
def features_command(size: int, folder: Path) -> Call:
    return ["features", chain(500, folder), "-o", "features.csv"]


@door("csp.ContinuousSearch.solve", "variables", 20, 1000)
def solve(size: int, folder: Path) -> Call:
    path = chain(size, folder)
    return lambda: solver().solve(path)


@door("csp.generate, ContinuousSearch.practise(0.5)")
def practise(size: int, folder: Path) -> Call:
    def both() -> None:
        (folder / "a.xml").write_text(csp.generate("geometric"))
        solver().solve(folder / "a.xml", time_limit=0.5)
        solver().practise(0.5)

    return both


@door("seasoned csp")
def csp_command(size: int, folder: Path) -> Call:
    return ["csp", chain(20, folder), "--memory", "chains.memory"]
