"""Algorithm selection: which algorithms to run on an instance, and for how long."""

from seasoned.selection.aslib import read_aslib
from seasoned.selection.evaluation import Evaluation, cross_validate, fit_scenario, replay
from seasoned.selection.plain import read_tables
from seasoned.selection.running import Solved
from seasoned.selection.scenario import Scenario, Step
from seasoned.selection.selector import Selector

__all__ = [
    "Evaluation",
    "Scenario",
    "Selector",
    "Solved",
    "Step",
    "cross_validate",
    "fit_scenario",
    "read_aslib",
    "read_tables",
    "replay",
]
