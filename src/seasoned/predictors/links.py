"""The functions that turn a model's scores into what it predicts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, softmax

# Each rising function with its inverse, which is infinite beyond the function's range.
RISING: dict[str, tuple[Any, Any]] = {
    "identity": (np.positive, np.positive),
    "exp": (np.exp, lambda y: np.log(np.maximum(y, 0))),
    "sigmoid": (expit, lambda y: logit(np.clip(y, 0, 1))),
    "softplus": (lambda s: np.logaddexp(0, s), lambda y: y + np.log(-np.expm1(-np.maximum(y, 0)))),
    "signed_square": (lambda s: s * np.abs(s), lambda y: np.sign(y) * np.sqrt(np.abs(y))),
}


@dataclass(frozen=True)
class Link:
    """`function(scale * scores)`. All but the softmax rise, and act on each score alone."""

    function: Literal["identity", "exp", "sigmoid", "softplus", "signed_square", "softmax"] = "identity"
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.function not in (*RISING, "softmax") or not 0 < self.scale < np.inf:
            raise ValueError(f"the link is {self.function!r}, with a scale of {self.scale}")

    def __call__(self, scores: ArrayLike) -> NDArray[np.float64]:
        scaled = self.scale * np.asarray(scores, float)
        with np.errstate(over="ignore"):
            return softmax(scaled, axis=-1) if self.function == "softmax" else RISING[self.function][0](scaled)

    def inverse(self, outputs: ArrayLike) -> NDArray[np.float64]:
        """The scores that give these outputs. The softmax has no inverse."""
        with np.errstate(divide="ignore"):
            return RISING[self.function][1](np.asarray(outputs, float)) / self.scale
