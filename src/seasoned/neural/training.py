"""The one training loop: Adam under a cosine schedule, on a GPU if there is one, with progress and checkpoints."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.arguments import check_seconds, check_whole
from seasoned.errors import InputError, SeasonedError, need_extra
from seasoned.neural.layers import Weights, check_like
from seasoned.neural.ops import Array, plain

logger = logging.getLogger("seasoned")

KIND, FORMAT = "checkpoint", 1
REPORT_SECONDS = 10.0
LEAST_RATE_SHARE = 0.02
MOMENTS = ("exp_avg", "exp_avg_sq")

Loss = Callable[[Weights, int, np.random.Generator], Array]


@dataclass(frozen=True)
class Training:
    """The settings of `train`. It ends after `steps`, or after `seconds` if that is sooner.

    Only a number of steps is reproducible. `rate` is the first learning rate, and `decay` the weight decay.
    """

    steps: int
    seconds: float = math.inf
    rate: float = 1e-3
    decay: float = 0.0
    clip: float = 1.0  # The longest gradient.
    seed: int = 0
    checkpoint: storage.PathLike | None = None  # Written now and then. If it exists, training goes on from it.

    def __post_init__(self) -> None:
        check_whole(self.steps, "steps", 1)
        check_seconds(self.seconds, "budget", None)
        check_whole(self.seed, "seed")
        if not self.rate > 0:
            raise InputError(f"rate is {self.rate!r}. Give a positive number, such as 0.001.")


def train(weights: Weights, loss: Loss, training: Training, caption: str = "Training") -> dict[str, np.ndarray]:
    """Minimize `loss(tensors, step, rng)` from these weights, and return the trained ones as NumPy arrays.

    The loss draws its own batch from `rng`, which depends on the seed and the step alone. The `caption` names the
    training in the log and in its checkpoint.
    """
    torch = need_extra("torch", "neural")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    state = _resumed(weights, training, caption)
    tensors = {name: torch.tensor(array, device=device, requires_grad=True) for name, array in state["weights"].items()}
    optimizer = torch.optim.AdamW(tensors.values(), training.rate, weight_decay=training.decay, fused=True)
    for name, saved in state["moments"].items():
        optimizer.state[tensors[name]] = {key: torch.tensor(array, device=device) for key, array in saved.items()}
    step, started, reported = state["step"], time.monotonic() - state["seconds"], time.monotonic()

    def done() -> float:
        return max(step / training.steps, (time.monotonic() - started) / training.seconds)

    def keep() -> None:
        if training.checkpoint is not None and step > state["step"]:
            moments = {name: _plain(optimizer.state[one]) for name, one in tensors.items() if one in optimizer.state}
            now = {"step": step, "seconds": time.monotonic() - started, "weights": _plain(tensors), "moments": moments}
            storage.save(training.checkpoint, KIND, FORMAT, {**state, **now})

    losses: list[float] = []
    try:
        while (share := done()) < 1:
            optimizer.param_groups[0]["lr"] = training.rate * max(math.cos(share * math.pi / 2) ** 2, LEAST_RATE_SHARE)
            optimizer.zero_grad()
            value = loss(tensors, step, np.random.default_rng([training.seed, step]))
            value.backward()
            if not torch.nn.utils.clip_grad_norm_(tensors.values(), training.clip).isfinite():
                raise SeasonedError(f"{caption}: no finite gradient at step {step}. Scale the data, or lower the rate.")
            optimizer.step()
            step += 1
            losses.append(value.item())
            if time.monotonic() - reported > REPORT_SECONDS:
                logger.info("%s: step %d, loss %.4g", caption, step, np.mean(losses), extra={"progress": (share, 1)})
                reported, losses = time.monotonic(), []
                keep()
    finally:
        keep()
    return _plain(tensors)


def _plain(tensors: Weights) -> dict[str, np.ndarray]:
    return {name: plain(tensor) for name, tensor in tensors.items()}


def _resumed(weights: Weights, training: Training, caption: str) -> dict[str, Any]:
    task, path = f"{caption}, seed {training.seed}", training.checkpoint
    if path is not None:
        storage.check_replaceable(path)
    if path is None or not Path(path).exists():
        return {"task": task, "step": 0, "seconds": 0.0, "weights": weights, "moments": {}}
    state = storage.load(path, KIND, FORMAT, lambda saved: _checked(saved, weights))
    if state["task"] != task:
        raise InputError(f"{path}: this is the checkpoint of {state['task']}. Name another file.")
    if state["step"] < training.steps and state["seconds"] < training.seconds:
        logger.info("Resuming from %s, at step %d.", path, state["step"])
    else:
        logger.warning("%s holds a finished training, whose weights are used. Delete it to train anew.", path)
    return state


def _checked(state: dict[str, Any], weights: Weights) -> dict[str, Any]:
    check_like(state["weights"], weights)
    for name, saved in state["moments"].items():
        check_like(saved, {"step": np.zeros((), np.float32), **dict.fromkeys(MOMENTS, weights[name])})
        if saved["step"] < 0 or (saved["exp_avg_sq"] < 0).any():
            raise ValueError(f"the moments of {name} are out of range")
    if not (0 <= state["step"] < 2**63 and 0 <= state["seconds"] < math.inf):
        raise ValueError("its progress is out of range")
    return {**state, "task": str(state["task"]), "step": int(state["step"]), "seconds": float(state["seconds"])}
