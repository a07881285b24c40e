"""The tactics, in the order in which a plan applies them."""

from seasoned.playbook.tactics.carried_cuts import CarriedCuts
from seasoned.playbook.tactics.lazy_rows import LazyRows
from seasoned.playbook.tactics.nearest_start import NearestStart
from seasoned.playbook.tactics.past_duals import PastDuals
from seasoned.playbook.tactics.policies import (
    CarriedBranching,
    GraphBranching,
    LearnedBranching,
    LearnedNodes,
    PolicyTactic,
    PredictedDives,
    RankedCuts,
    Reformulation,
    SemidefiniteCuts,
)
from seasoned.playbook.tactics.predicted_start import PredictedStart
from seasoned.playbook.tactics.protocol import Example, Start, Tactic
from seasoned.playbook.tactics.root_basis import RootBasis
from seasoned.playbook.tactics.rounded_start import RoundedStart

__all__ = ["TACTICS", "Example", "PolicyTactic", "RoundedStart", "Start", "Tactic"]

_IN_ORDER: tuple[type[Tactic], ...] = (
    *(RootBasis, PastDuals, LazyRows, CarriedCuts),
    *(NearestStart, PredictedStart, RoundedStart),
    *(LearnedBranching, GraphBranching, CarriedBranching),
    *(LearnedNodes, PredictedDives, RankedCuts, SemidefiniteCuts, Reformulation),
)
TACTICS = {tactic.option.name: tactic for tactic in _IN_ORDER}
