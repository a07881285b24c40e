"""Playbooks with a given plan, whether or not it would win a race. The tests use these too."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from seasoned.features.signatures import row_kinds
from seasoned.playbook.evidence import Evidence
from seasoned.playbook.learning import jobs
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.plan import Plan, Rival
from seasoned.playbook.playbook import Playbook, solve
from seasoned.playbook.tactics import TACTICS, Tactic
from seasoned.playbook.tactics.lazy_rows import LazyRows
from seasoned.problem import Problem
from seasoned.problem.blocks import Block
from seasoned.solvers import Limits


def fit(problems: Sequence[Problem]) -> dict[str, Tactic]:
    """Every tactic that has something to offer on these problems."""
    seen = [jobs.observe(problem, None, solve(problem).x, list(TACTICS), 60)[1] for problem in problems]
    fitted = {name: TACTICS[name].fit([one[name] for one in seen]) for name in TACTICS}
    return {name: tactic for name, tactic in fitted.items() if tactic}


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
    """Unless it is `like` some problems, it follows the plan on every problem."""
    likeness = Likeness.of(like) if like else Likeness({}, [block.label for block in get_args(Block)])
    return Playbook(
        Plan(choices, tactics, Rival("highs", first_solution_seconds)), Limits(), likeness, Evidence(None, 0, 0, 0.0, 0)
    )
