"""Minimizes one function with a trained rule."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from seasoned.errors import InputError
from seasoned.heuristics.descent.rule import METHOD, Descent, Function, new_weights
from seasoned.heuristics.policy import PolicyLike, as_policy


@dataclass(frozen=True)
class Minimum:
    """The lowest point seen. `converged` says that its gradient is small, not that no other minimum is lower."""

    x: np.ndarray
    objective: float
    converged: bool
    steps: int
    history: np.ndarray = field(repr=False)  # The lowest value at the start and after each step.


def descend(
    function: Function,
    start: ArrayLike,
    policy: PolicyLike | None = None,
    *,
    steps: int = 1000,
    tolerance: float = 1e-6,
) -> Minimum:
    """Minimize `function(x)`, which gives a value and a gradient, and return the lowest point seen.

    `policy` is one from `train_descent`, or its file, in place of the shipped one. It stops after `steps` evaluations,
    or when the gradient is within `tolerance` times both the first gradient and the value's size, taken as at least 1.
    """
    rule = as_policy(policy, METHOD)
    rule.check_purpose(rule.problem, METHOD)
    rule.check_shapes(new_weights(np.random.default_rng(0)))
    flat, x = checked_start(function, start)
    descent = Descent(rule.weights, [flat], x[None])
    history, slope = [descent.values.item()], np.abs(descent.gradients).max()
    first = slope

    def converged() -> bool:
        # Beside the first gradient alone, any would look small after a start on a steep wall.
        return bool(slope <= tolerance * min(first, max(abs(history[-1]), 1)))

    with np.errstate(all="ignore"):  # A step may overflow. It is then rejected.
        while descent.steps < steps and not converged():
            step = descent.propose().vector
            if not np.isfinite(step).all() or (descent.x + step == descent.x).all():
                break
            descent.take(step)
            if descent.values.item() <= history[-1]:
                x, slope = descent.x[0], np.abs(descent.gradients).max()
            history.append(min(descent.values.item(), history[-1]))
    return Minimum(x.reshape(np.shape(start)), history[-1], converged(), descent.steps, np.array(history))


def checked_start(function: Function, start: ArrayLike) -> tuple[Function, np.ndarray]:
    """The function and the start on flat vectors, if it has a finite value and gradient there."""
    x = np.array(start, float)
    answer = function(x.copy())
    if not (isinstance(answer, tuple | list) and len(answer) == 2 and np.size(answer[0]) == 1):
        raise InputError("The function does not return a value and a gradient. Return both, as a pair.")
    if np.shape(answer[1]) != x.shape or not x.size:
        raise InputError(
            f"The gradient has shape {np.shape(answer[1])}, the start {x.shape}. Give one shape, not empty."
        )
    if not (np.isfinite(answer[0]) and np.isfinite(answer[1]).all()):
        raise InputError("The value or the gradient is not finite at the start. Start elsewhere.")

    def flat(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = function(point.reshape(x.shape))
        return value, np.array(gradient).ravel()

    return flat, x.ravel()
