"""Rules from examples and answers. A roster has 28 days, and a network is a chain of cells that must differ."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from acquisition_cases import rosters
from interview_cases import Case

import seasoned
from door_cases import Call, door
from seasoned import acquisition
from seasoned.tables import write_table

SHIFTS = np.array(["", "Early", "Late", "Night"])
PAIRS = "any two cells may have a rule"


def tables(count: int, staff: int) -> np.ndarray:
    return SHIFTS[rosters(count, staff, 28, np.random.default_rng(staff))]


@cache
def learned() -> seasoned.Rules:
    return seasoned.acquire(tables(3, 8))


def ward(staff: int) -> seasoned.Rules:
    return learned().resized((staff, 28))


def draft(staff: int) -> np.ndarray:
    """A table that breaks many rules."""
    return np.random.default_rng(0).choice(SHIFTS, (staff, 28))


def on_disk(staff: int, folder: Path) -> Path:
    ward(staff).save(folder / "ward.rules")
    write_table(folder / "draft.csv", draft(staff))
    return folder / "ward.rules"


def chain(cells: int) -> Case:
    return Case((cells,), range(4), tuple(("!=", *pair) for pair in pairwise(range(cells))))


def labelled(count: int) -> tuple[np.ndarray, np.ndarray]:
    x = np.random.default_rng(count).integers(4, size=(count, 6))
    good = np.diff(x).all(axis=1)
    return x[good], x[~good]


def claims(cells: int) -> list[tuple[str, str]]:
    return [
        ("necessary" if n % 2 else "negative", f"[{n}] {'!=' if n % 2 else '=='} [{n + 1}]") for n in range(1, cells)
    ]


@door("acquire (more staff)", "staff, 6 rosters", 6, 20)
def acquire_staff(size: int, folder: Path) -> Call:
    examples = tables(6, size)
    return lambda: seasoned.acquire(examples)


@door("acquire (more examples)", "lists of 12 amounts", 20, 200)
def acquire_amounts(size: int, folder: Path) -> Call:
    examples = np.sort(np.random.default_rng(0).integers(10**6, size=(size, 12)))
    return lambda: seasoned.acquire(examples)


@door("acquire (good and bad)", "examples", 40, 400)
def acquire_negatives(size: int, folder: Path) -> Call:
    return lambda: seasoned.acquire(*labelled(size))


@door("conacq", "examples", 40, 400)
def conacq(size: int, folder: Path) -> Call:
    return lambda: acquisition.conacq(*labelled(size))


@door("Rules.accepts, violations, cost, mark", "staff", 6, 30)
def check(size: int, folder: Path) -> Call:
    rules, table = ward(size).edit(2, weight=1), draft(size)
    return lambda: (rules.accepts(table), rules.cost(table), rules.mark(table, folder / "marked.xlsx"))


@door("Rules.solve, plans, each_plan", "staff, a wish each", 6, 30, "CP-SAT's search")
def solve(size: int, folder: Path) -> Call:
    rules, wishes = ward(size), [f"[{nurse + 1}, {nurse % 28 + 1}] == Night" for nurse in range(size)]
    return lambda: rules.plans(2, wishes=wishes)


@door("Rules.to_cpmpy", "staff", 6, 30)
def export(size: int, folder: Path) -> Call:
    return ward(size).to_cpmpy


@door("Rules.add, edit, drop, resized, save, load", "staff, a rule each", 6, 30)
def edit(size: int, folder: Path) -> Call:
    added, rules = [f"[{nurse + 1}, 1] != Night" for nurse in range(size)], learned()

    def work() -> object:
        rules.resized((size, 28)).add(*added).edit(2, weight=1).drop(3).save(folder / "new.rules")
        return str(seasoned.load(folder / "new.rules"))

    return work


@door("interview, Interview", "cells", 4, 12, PAIRS)
def interview(size: int, folder: Path) -> Call:
    def work() -> object:
        session = acquisition.Interview.start(size, range(4))
        session.run(chain(size).oracle)
        session.save(folder / "chain.answers")
        return seasoned.load(folder / "chain.answers")

    return work


@door("matchmaker", "cells", 2, 4, PAIRS)
def matchmaker(size: int, folder: Path) -> Call:
    def critic(plan: np.ndarray) -> list:
        return [((n,), "!=", (n + 1,)) for n in np.flatnonzero(np.diff(plan) == 0).tolist()]

    return lambda: acquisition.matchmaker(critic, size, range(4))


@door("argue", "cells, an argument each", 2, 4, PAIRS)
def argue(size: int, folder: Path) -> Call:
    return lambda: acquisition.argue(claims(size), size, range(4))


@door("weigh", "staff, 10 pairs of plans", 6, 30)
def weigh(size: int, folder: Path) -> Call:
    rules, plans = ward(size), tables(20, size)
    return lambda: acquisition.weigh(rules, better=zip(plans[::2], plans[1::2], strict=True))


@door("seasoned acquire", "workbooks of 12 staff", 2, 12)
def learn_command(size: int, folder: Path) -> Call:
    for number, table in enumerate(tables(size, 12)):
        named = pd.DataFrame(table, [f"Nurse {n}" for n in range(12)], [f"Day {n + 1}" for n in range(28)])
        write_table(folder / f"{number}.xlsx", named.reset_index(names="Staff"))
    return ["acquire", folder, "-o", "ward.rules"]


@door("seasoned acquire check", "staff", 6, 30)
def check_command(size: int, folder: Path) -> Call:
    return ["acquire", "check", on_disk(size, folder), "draft.csv", "--mark", "marked.xlsx"]


@door("seasoned acquire plan", "staff", 6, 30)
def plan_command(size: int, folder: Path) -> Call:
    return ["acquire", "plan", on_disk(size, folder), "-o", "plan.xlsx"]


@door("seasoned acquire export", "staff", 6, 30)
def export_command(size: int, folder: Path) -> Call:
    return ["acquire", "export", on_disk(size, folder), "-o", "model.py"]


@door("seasoned acquire show")
def show_command(size: int, folder: Path) -> Call:
    return ["acquire", "show", on_disk(30, folder)]


@door("seasoned acquire edit")
def edit_command(size: int, folder: Path) -> Call:
    return ["acquire", "edit", on_disk(30, folder), "--drop", "2", "--add", "[1, 1] != Night", "-o", "new.rules"]


@door("seasoned acquire weigh")
def weigh_command(size: int, folder: Path) -> Call:
    write_table(folder / "good.csv", tables(1, 30)[0])
    return ["acquire", "weigh", on_disk(30, folder), "--better", "good.csv", "draft.csv"]


@door("seasoned acquire interview (to the first question on 9 x 9)")
def interview_command(size: int, folder: Path) -> Call:
    return ["acquire", "interview", "--shape", "9x9", "--values", "1..9"]


@door("seasoned acquire suggest (to the first plan on 4 x 4)")
def suggest_command(size: int, folder: Path) -> Call:
    return ["acquire", "suggest", "--shape", "4x4", "--values", "1..4"]


@door("seasoned acquire argue")
def argue_command(size: int, folder: Path) -> Call:
    write_table(folder / "arguments.csv", [("kind", "constraints"), *claims(6)])
    return ["acquire", "argue", "arguments.csv", "--shape", "6", "--values", "0..3"]
