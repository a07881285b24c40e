"""Algorithm configuration, for any algorithm with a parameter space and instances."""

from typing import TYPE_CHECKING

from seasoned.lazy import on_first_use

if TYPE_CHECKING:
    from seasoned.tuning.programs import Program
    from seasoned.tuning.racing import Config, Measurement, Trial
    from seasoned.tuning.study import tune
    from seasoned.tuning.tuned import Comparison, Tuned
    from seasoned.tuning.tuner import Target, Tuner

__all__ = ["Comparison", "Config", "Measurement", "Program", "Target", "Trial", "Tuned", "Tuner", "tune"]


# Each new worker imports this package to run a target, and must not wait for scikit-learn.
_HOMES = {
    "programs": ["Program"],
    "racing": ["Config", "Measurement", "Trial"],
    "study": ["tune"],
    "tuned": ["Comparison", "Tuned"],
    "tuner": ["Target", "Tuner"],
}
__getattr__ = on_first_use(__name__, _HOMES)
