"""Trains the rule by unrolling it, with the problems' second derivatives left out, as Andrychowicz et al. do."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from seasoned.arguments import check_whole
from seasoned.heuristics.descent.families import Family, as_family
from seasoned.heuristics.descent.minimizing import checked_start
from seasoned.heuristics.descent.rule import METHOD, TINY, Descent, Function, forward, new_weights
from seasoned.heuristics.policy import Policy
from seasoned.neural import Training, Weights, train
from seasoned.neural.ops import Array, like, plain
from seasoned.storage import PathLike

PROBLEMS = 12  # In one step of training.
DISCOUNT = 0.6  # The share of a step's effect that is taken to outlast the next step.
RESTRAINT = 0.002  # Draws the rule to the untrained one where the family shows no reason to differ.


def train_descent(
    family: Family | str,
    *,
    steps: int = 300,
    seconds: float = math.inf,
    horizon: int = 30,
    seed: int = 0,
    checkpoint: PathLike | None = None,
) -> Policy:
    """Train a `Policy` for `descend`, from runs of `horizon` steps on the function and start that `family(rng)` draws.

    `family` may also be "quadratic", "logistic", "robust", "network" or "mixed". Training ends after `steps` or
    `seconds`, and with a `checkpoint` file the same call resumes.
    """
    name, draw = family if isinstance(family, str) else "custom", as_family(family)

    def loss(weights: Weights, step: int, rng: np.random.Generator) -> Array:
        by_size = defaultdict(list)
        for function, start in (draw(rng) for _ in range(PROBLEMS)):
            by_size[np.size(start)].append(checked_start(function, start))
        return sum(_unrolled(weights, alike, horizon) for alike in by_size.values()) / PROBLEMS

    check_whole(horizon, "horizon", 1)
    training = Training(steps, seconds, 1e-2, seed=seed, checkpoint=checkpoint)
    weights = train(new_weights(np.random.default_rng(seed)), loss, training, f"Descent for {name}")
    return Policy(name, METHOD, weights, {"steps": int(steps), "seed": int(seed), "horizon": int(horizon)})


def _unrolled(weights: Weights, problems: Sequence[tuple[Function, np.ndarray]], horizon: int) -> Array:
    """Its gradient is that of the sum of log gaps. Its value, for the log, is how far the gradients fell, in digits."""
    functions, starts = zip(*problems, strict=True)
    descent = Descent({name: plain(one) for name, one in weights.items()}, functions, np.array(starts))
    first, before, steps, trials = descent.gradients, [], [], []
    with np.errstate(all="ignore"):
        for _ in range(horizon):
            before.append(descent.values)
            steps.append(descent.propose())
            trials.append(descent.take(steps[-1].vector))
    # The optimum is unknown. It is put as far below the best value as the last quarter of the run came down.
    lowest = np.minimum.accumulate([*before, descent.values])
    floor = lowest[-1] - (lowest[-2 - horizon // 4] - lowest[-1]) - 1e-7 * (lowest[0] - lowest[-1])
    pulled, later = [], np.zeros_like(first)
    for step, old, (new, gradients, accepted) in zip(steps[::-1], before[::-1], trials[::-1], strict=True):
        # A step that was taken back has no part in what follows. Crediting it would make it longer still.
        credit = gradients + DISCOUNT * accepted * later
        pulled.append(step.pull_back(credit / np.maximum(new - floor + 0.2 * (old - floor), TINY)))
        later = np.where(accepted, credit, later)
    model = weights["shape.w"]
    features = (
        like(model, np.concatenate(each)) for each in zip(*(step.features for step in steps[::-1]), strict=True)
    )
    slopes = (like(model, np.nan_to_num(np.concatenate(each)).clip(-3, 3)) for each in zip(*pulled, strict=True))
    outputs = zip(forward(weights, *features), slopes, strict=True)
    total: Array = sum((output * slope).sum() + RESTRAINT * (output**2).mean(1).sum() for output, slope in outputs)
    fallen = np.log10((np.abs(descent.gradients).max(1) + TINY) / (np.abs(first).max(1) + TINY)).sum()
    return (total - total.detach()) / horizon + float(fallen)
