"""Model-based algorithm configuration, for any algorithm with a parameter space and instances."""

from seasoned.tuning.racing import Config, Measurement, Trial
from seasoned.tuning.tuner import Target, Tuner

__all__ = ["Config", "Measurement", "Target", "Trial", "Tuner"]
