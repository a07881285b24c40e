"""Fits a multilayer perceptron to three quantiles, and widens its intervals on held-out instances until they hold.

That is conformalized quantile regression (Romano, Patterson and Candès, 2019).
"""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from seasoned.errors import InputError, need_extra
from seasoned.estimates.estimator import Estimator, forward, guessed, new_weights
from seasoned.estimates.labelling import Examples, label
from seasoned.estimates.task import Task, unpacked
from seasoned.neural import Training, Weights, train
from seasoned.neural.ops import Array, like
from seasoned.storage import PathLike

BATCH, HELD_OUT_SHARE, MOST_HELD_OUT = 256, 0.2, 5000


def learn_estimator(
    task: Task,
    count: int = 10_000,
    *,
    level: float = 0.9,
    steps: int | None = None,
    seconds: float = math.inf,
    seed: int = 0,
    timeout: float = 600.0,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
) -> Estimator:
    """Solve instances of a task, and fit an `Estimator` of their summaries to what is known of them.

    Args:
        task: Generates, solves and summarizes instances, and names what is hidden.
        count: Instances to solve.
        level: The chance with which each interval holds its number.
        steps: Of training. By default, about 30 passes over the instances.
        seconds: Ends the training sooner.
        seed: Of the instances and of the training.
        timeout: Seconds for each instance. One that fails or overruns stops the learning.
        workers: Instances that are solved at once. By default, one for each core.
        executor: Where they are solved, in place of local processes.
        checkpoint: A file from which the same call resumes. The solved instances are kept in `FILE.solved`.
    """
    if not 0 < level < 1:
        raise InputError(f"The level is {level}. Give a chance between 0 and 1, such as 0.9.")
    least_held_out = math.ceil(1 / (1 - level))
    if not (isinstance(count, int | np.integer) and count >= 2 * least_held_out):
        raise InputError(f"The count is {count}. At a level of {level}, give a whole number from {2 * least_held_out}.")
    # By default each instance is seen about 30 times. Far more, and the network would learn what was hidden by heart.
    training = Training(
        count // 8 + 200 if steps is None else steps, seconds, 3e-3, 0.05, seed=seed, checkpoint=checkpoint
    )
    need_extra("torch", "neural")  # Before the solves, which may take hours.
    journal = None if checkpoint is None else f"{checkpoint}.solved"
    examples = label(task, count, seed=seed, timeout=timeout, workers=workers, executor=executor, journal=journal)
    held_out = max(min(int(HELD_OUT_SHARE * count), MOST_HELD_OUT), least_held_out)
    estimator = _fitted(examples, slice(held_out, None), dict(getattr(task, "guesses", {})), level, training)
    return _calibrated(estimator, examples.inputs[:held_out], examples.outputs[:held_out])


def _fitted(examples: Examples, used: slice, guesses: dict[str, str], level: float, training: Training) -> Estimator:
    known, summary, inputs, outputs, fingerprint = examples
    inputs, whole, nonnegative = inputs[used], (outputs % 1 == 0).all(0), (outputs >= 0).all(0)
    corrections = outputs[used] - guessed(known, summary, guesses, inputs)
    of_inputs = np.array([inputs.mean(0), _spread(inputs), inputs.min(0), inputs.max(0)])
    centre, spread = np.median(corrections, 0), np.maximum(_spread(corrections), whole)
    x, y = (inputs - of_inputs[0]) / of_inputs[1], (corrections - centre) / spread
    shares = np.array([[(1 - level) / 2], [0.5], [(1 + level) / 2]])

    def loss(weights: Weights, step: int, rng: np.random.Generator) -> Array:
        batch, model = rng.integers(len(x), size=BATCH), weights["quantiles.0.w"]
        short = like(model, y[batch, None]) - forward(weights, like(model, x[batch]))
        # The pinball loss, scaled so that the ends, whose slopes are slight, learn as fast as the median.
        return ((like(model, shares) * short + (-short).relu()) * like(model, (shares - shares**2) ** -0.5)).mean()

    initial = new_weights(np.random.default_rng(training.seed), x.shape[1], y.shape[1])
    weights = train(initial, loss, training, f"Estimator {fingerprint} at level {level}")
    of_outputs = np.array([centre, spread * (np.ptp(corrections, 0) > 0), nonnegative, whole, 0 * centre])
    return Estimator(known, summary, level, guesses, weights, of_inputs, of_outputs)


def _calibrated(estimator: Estimator, inputs: np.ndarray, outputs: np.ndarray) -> Estimator:
    low, value, high = estimator.quantiles(inputs)
    misses = np.sort(np.maximum(low - outputs, outputs - high), 0)
    margin = np.maximum(misses[math.ceil(estimator.level * (len(misses) + 1)) - 1], 0)
    errors = unpacked(estimator.summary, np.abs(value - outputs).mean(0))
    return replace(
        estimator,
        outputs=np.array([*estimator.outputs[:-1], margin]),
        errors={name: float(np.mean(each)) for name, each in errors.items()},
    )


def _spread(columns: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(columns, 0) > 0, columns.std(0), 1)
