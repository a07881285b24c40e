"""Playbooks with a given plan, whether or not it would win a race. The tests use these too."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from seasoned.features.signatures import row_kinds
from seasoned.playbook.evidence import Evidence
from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.prospects import COSTLY
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook, solve
from seasoned.playbook.rival import Rival
from seasoned.playbook.solver_options import LEAN_SCIP
from seasoned.playbook.tactics import TACTICS, Tactic
from seasoned.playbook.tactics.lazy_rows import LazyRows
from seasoned.problem import Problem
from seasoned.problem.blocks import Block
from seasoned.solvers import Limits

CHEAP = tuple(name for name in TACTICS if name not in COSTLY)
ALL_BUT_GRAPHS = tuple(name for name in TACTICS if name != "graph_branching")  # Those take half a minute to train.


def fit(problems: Sequence[Problem], names: Sequence[str] = CHEAP, seconds: float = 60) -> dict[str, Tactic]:
    """Those of the tactics that have something to offer on these problems."""
    plan = Plan(LEAN_SCIP | {"scip.presolve": "off", "scip.cuts": "default", "scip.cut_rounds": "one"})  # It branches.
    seen = [
        jobs.observe(problem, None, solve(problem, time_limit=seconds).x, names, plan, seconds)[1]
        for problem in problems
    ]
    observations = {name: [one[name] for one in seen if one.get(name) is not None] for name in names}
    return {name: tactic for name, some in observations.items() if some and (tactic := TACTICS[name].fit(some))}


def holding_everything(problem: Problem, tactics: Mapping[str, Tactic]) -> dict[str, Tactic]:
    """The tactics, with one that holds back every row of this problem."""
    none = np.zeros(0, np.uint64)
    return {**tactics, "lazy_rows": LazyRows(np.unique(row_kinds(problem)), none, none)}


def playbook(
    choices: Mapping[str, str],
    tactics: Mapping[str, Tactic],
    like: Sequence[Problem] = (),
    first_solution_seconds: float | None = None,
) -> Playbook:
    """Unless it is `like` some problems, it follows the plan on every problem. A tactic that is missing is off."""
    choices = {**choices, **{name: "off" for name in TACTICS if name not in tactics}}
    likeness = Likeness.of(like) if like else Likeness({}, [block.label for block in get_args(Block)])
    return Playbook(
        Plan(choices, tactics, Rival("highs", first_solution_seconds)), Limits(), likeness, Evidence(None, 0, 0, 0.0, 0)
    )
