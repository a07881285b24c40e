"""The tactics, in the order in which a plan applies them."""

from seasoned.playbook.tactics.lazy_rows import LazyRows
from seasoned.playbook.tactics.nearest_start import NearestStart
from seasoned.playbook.tactics.predicted_start import PredictedStart
from seasoned.playbook.tactics.protocol import Example, Start, Tactic
from seasoned.playbook.tactics.rounded_start import RoundedStart

__all__ = ["TACTICS", "Example", "RoundedStart", "Start", "Tactic"]

_IN_ORDER: tuple[type[Tactic], ...] = (LazyRows, NearestStart, PredictedStart, RoundedStart)
TACTICS = {tactic.option.name: tactic for tactic in _IN_ORDER}
