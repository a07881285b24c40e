"""A trained policy, of any method: named arrays in one kind of saved file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.errors import InputError

KIND, FORMAT = "heuristic", 1
LARGEST_WEIGHT = 1e6
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True, eq=False)
class Policy:
    """The weights that `method` learned for `problem`. `training` holds the settings that reproduce them."""

    problem: str
    method: str
    weights: Mapping[str, np.ndarray] = field(repr=False)
    training: Mapping[str, Any] = field(default_factory=dict)
    origin: str = field(default="the policy", repr=False)  # What messages call it.

    def save(self, path: storage.PathLike) -> None:
        """Write it to a file that `seasoned.load` opens."""
        weights = {name: np.asarray(array, np.float32) for name, array in self.weights.items()}
        content = {"problem": self.problem, "method": self.method, "weights": weights, "training": dict(self.training)}
        storage.save(path, KIND, FORMAT, content)

    @classmethod
    def load(cls, path: storage.PathLike) -> Policy:
        """Open a file that `save` wrote."""

        def build(content: dict[str, Any]) -> Policy:
            for name, array in content["weights"].items():
                sizes = np.abs(storage.checked_array(array, np.float32, (None,) * np.ndim(array)))
                if not (sizes < (np.inf if name == "unit" else LARGEST_WEIGHT)).all():  # A unit is a puzzle's cost.
                    raise ValueError(f"the weights {name} are not finite, or larger than any training makes them")
            names = str(content["problem"]), str(content["method"])
            return cls(*names, content["weights"], dict(content["training"]), str(path))

        return storage.load(path, KIND, FORMAT, build)

    def check_purpose(self, problem: str, *methods: str) -> None:
        """Refuse to serve another problem, or as none of these methods."""
        if self.problem != problem or self.method not in methods:
            raise InputError(
                f"{self.origin} was trained for {self.problem} by the method {self.method}, and this needs "
                f"{problem} by {' or '.join(methods)}. Name such a policy, or train one."
            )

    def check_shapes(self, like: Mapping[str, np.ndarray]) -> None:
        """Refuse weights that are not named and shaped `like` these, before compiled code reads them."""
        for name in {*like, *self.weights}:
            if name not in like or name not in self.weights or like[name].shape != self.weights[name].shape:
                raise InputError(f"{self.origin} does not fit its network, at the weights {name}. Train it again.")


PolicyLike = Policy | storage.PathLike


@cache
def shipped(name: str) -> Policy:
    """The policy of this name that comes with Seasoned, such as "max-cut", "tsp-attention" or "descent-logistic"."""
    if name not in (names := sorted(path.stem for path in SHIPPED.glob("*.policy"))):
        raise InputError(f"No policy for {name} comes with Seasoned, only {', '.join(names)}. Train one and name it.")
    return Policy.load(SHIPPED / f"{name}.policy")


def as_policy(policy: PolicyLike | None, default: str = "") -> Policy:
    """The policy itself, the one in that file, or for None the shipped one named `default`."""
    if policy is None:
        return shipped(default)
    return policy if isinstance(policy, Policy) else Policy.load(policy)


def starting_weights(
    start: PolicyLike | None, problem: str, method: str, fresh: Mapping[str, np.ndarray]
) -> Mapping[str, np.ndarray]:
    """Where training begins: at the weights of `start`, if there is one, and otherwise at `fresh` ones."""
    if start is None:
        return fresh
    policy = as_policy(start)
    policy.check_purpose(problem, method)
    policy.check_shapes(fresh)
    return policy.weights
