"""Constraint acquisition: examples or answers in, a readable and solvable model out.

Imports run down this table.

| Part | Its job |
|---|---|
| `asking` | `interview`: rules from answers of yes and no |
| `feedback` | `matchmaker`, `argue` and `weigh`: rules and weights from richer replies |
| `observing` | `acquire`: rules from examples |
| `pairwise` | The version space of rules on one or two cells, which those learners share, and `conacq` |
| `rules`, `violations`, `saving` | `Rules`, which every learner returns |
| `examples` | Users' tables as cells of whole numbers, and back |
| `solving` | Rules as a model of CP-SAT or CPMpy; plans and conflicts |
| `language` | What a rule can say |
"""

from seasoned.acquisition.asking.interviewing import Interview, interview
from seasoned.acquisition.feedback.arguing import Argument, ConflictError, argue
from seasoned.acquisition.feedback.suggesting import matchmaker
from seasoned.acquisition.feedback.weighing import weigh
from seasoned.acquisition.observing.learning import acquire
from seasoned.acquisition.pairwise.convergence import conacq
from seasoned.acquisition.rules import Rules
from seasoned.acquisition.solving.planning import NoPlanError
from seasoned.acquisition.violations import Violation

__all__ = [
    "Argument",
    "ConflictError",
    "Interview",
    "NoPlanError",
    "Rules",
    "Violation",
    "acquire",
    "argue",
    "conacq",
    "interview",
    "matchmaker",
    "weigh",
]
