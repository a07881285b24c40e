"""Tours from an attention policy (Kool, van Hoof and Welling, 2019), trained by POMO (Kwon et al., 2020).

One term is added to the paper's model: a learned multiple of the log of each city's distance joins its logit. With
it, minutes of training on small instances carry over to larger ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from seasoned import neural
from seasoned.errors import InputError
from seasoned.heuristics.graphs.cities import GEOGRAPHIC, MATRIX, Cities
from seasoned.heuristics.policy import Policy, PolicyLike, starting_weights
from seasoned.neural import Weights, dense, mlp, new_dense, new_mlp
from seasoned.neural.ops import Array, library, like, plain, softmax
from seasoned.neural.threads import one_thread
from seasoned.problem import Floats, Ints

METHOD = "attention"
LAYERS, WIDTH, HEADS = 2, 48, 3
CLIP = 10.0
STEPS, BATCH, TRAINING_STARTS, RATE = 4500, 16, 12, 2e-3
MAX_CITIES = 2000  # Each city attends to every other.
DECODED_PAIRS = 1_500_000  # A tour costs the square of its cities. This many buy the tours that one answer tries.


def new_weights(rng: np.random.Generator) -> dict[str, Array]:
    weights = {**new_dense(rng, "place", 2, WIDTH), "nearness": np.full(1, 0.3, np.float32)}
    for layer in range(LAYERS):
        for part in ("query", "key", "value", "mix"):
            weights |= new_dense(rng, f"{layer}.{part}", WIDTH, WIDTH, bias=False)
        weights |= new_mlp(rng, f"{layer}.feed", [WIDTH, 2 * WIDTH, WIDTH])
    for part in ("graph", "first", "last", "key", "value", "target"):
        weights |= new_dense(rng, part, WIDTH, WIDTH, bias=False)
    return weights


def _heads(x: Array) -> Array:
    return x.reshape(*x.shape[:2], HEADS, -1).swapaxes(1, 2)


def _attend(queries: Array, keys: Array, values: Array, mask: Array = 0.0) -> Array:
    """The keys and values are split into heads already."""
    fits = _heads(queries * (WIDTH // HEADS) ** -0.5) @ keys.swapaxes(2, 3)
    return (softmax(fits + mask) @ values).swapaxes(1, 2).reshape(queries.shape)


def _normalized(x: Array) -> Array:
    """Over the cities of each instance."""
    x = x - x.mean(1)[:, None]
    return x * ((x * x).mean(1)[:, None] + 1e-5) ** -0.5


def encode(weights: Weights, points: Array) -> Array:
    x = dense(weights, "place", 4 * points - 2)
    for layer in range(LAYERS):
        queries, keys, values = (dense(weights, f"{layer}.{part}", x) for part in ("query", "key", "value"))
        x = x + dense(weights, f"{layer}.mix", _attend(_normalized(queries), _heads(keys), _heads(values)))
        x = x + mlp(weights, f"{layer}.feed", _normalized(x))
    return x


def decode(
    weights: Weights, points: Floats, lengths: Floats, starts: Ints, rng: np.random.Generator | None = None
) -> tuple[Ints, Array]:
    """A tour for each start of each instance. With `rng` it is sampled, and comes with its log-probability."""
    model, size = weights["nearness"], points.shape[1]
    xp, x = library(model), encode(weights, like(model, points))
    keys, values = _heads(dense(weights, "key", x)), _heads(dense(weights, "value", x))
    targets, lasts = dense(weights, "target", x).swapaxes(1, 2) / WIDTH, dense(weights, "last", x)
    instance, run = np.arange(len(starts))[:, None], np.arange(starts.shape[1])
    context = dense(weights, "graph", x.mean(1))[:, None] + dense(weights, "first", x)[instance, starts]
    farness = np.log(lengths / (lengths.mean((1, 2), keepdims=True) + 1e-30) + 1e-4).astype(np.float32)
    tours, mask, likelihood = [starts], np.zeros((*starts.shape, size), np.float32), 0
    for _ in range(size - 1):
        mask[instance, run, tours[-1]] = -np.inf
        barred = like(model, mask.copy())
        glimpse = _attend(context + lasts[instance, tours[-1]], keys, values, barred[:, None])
        logits = CLIP * (xp.tanh(glimpse @ targets) - model * like(model, farness[instance, tours[-1]])) + barred
        if rng is None:
            tours.append(plain(logits).argmax(-1))
        else:
            tours.append((plain(logits) - np.log(rng.standard_exponential(mask.shape, np.float32) + 1e-30)).argmax(-1))
            likelihood = likelihood + logits.log_softmax(-1).gather(-1, like(model, tours[-1][..., None]))[..., 0]
    return np.stack(tours, -1), likelihood


def _flattened(cities: Cities) -> tuple[Floats, Floats]:
    """Points in the unit square, and the distances in its units. Cities that lie in no plane are scaled into one."""
    everyone, points = np.arange(cities.size), cities.points[:, :2]
    lengths = cities.between(everyone[:, None], everyone)
    if cities.metric in (MATRIX, GEOGRAPHIC) or cities.points[:, 2].any():
        squares = lengths**2 - (lengths**2).mean(0)
        spreads, axes = np.linalg.eigh(squares.mean(1, keepdims=True) - squares)
        points = axes[:, -2:] * np.sqrt(spreads[-2:].clip(0) / 2)
    unit = np.ptp(points, axis=0).max() or 1
    return (points - (points.min(0) + points.max(0)) / 2) / unit + 0.5, lengths / unit


def _tour_lengths(lengths: Floats, tours: Ints) -> Floats:
    return lengths[np.arange(len(tours))[:, None, None], tours, np.roll(tours, 1, -1)].sum(-1)


@one_thread()
def attention_tour(cities: Cities, policy: Policy) -> Ints:
    """The shortest greedy tour over several starts and the square's eight symmetries, as far as the size allows."""
    if cities.size > MAX_CITIES:
        raise InputError(f"The attention policy takes {MAX_CITIES} cities, not {cities.size}. Use the greedy method.")
    policy.check_shapes(new_weights(np.random.default_rng(0)))
    if cities.size < 4:
        return np.arange(cities.size)
    points, lengths = _flattened(cities)
    runs = DECODED_PAIRS // cities.size**2
    views = [np.abs(points[:, ::turn] - (x, y)) for turn in (1, -1) for x in (0, 1) for y in (0, 1)][: runs // 8 + 1]
    starts = np.linspace(0, cities.size - 1, np.clip(runs // len(views), 1, cities.size)).astype(np.intp)
    lengths = np.broadcast_to(lengths, (len(views), *lengths.shape))
    tours, _ = decode(policy.weights, np.array(views), lengths, np.tile(starts, (len(views), 1)))
    return tours.reshape(-1, cities.size)[_tour_lengths(lengths, tours).argmin()]


def train_attention(
    sample: Callable[[int, np.random.Generator], Cities],
    sizes: tuple[int, int],
    *,
    steps: int = STEPS,
    start: PolicyLike | None = None,
    **settings: Any,
) -> Policy:
    """Policy gradient, where the baseline of a tour is the mean length from all the starts on its instance."""
    training = neural.Training(steps, **{"rate": RATE, **settings})
    weights = starting_weights(start, "tsp", METHOD, new_weights(np.random.default_rng(training.seed)))

    def loss(tensors: Weights, step: int, rng: np.random.Generator) -> Array:
        size = int(rng.integers(*sizes, endpoint=True))
        drawn = [sample(size, rng) for _ in range(BATCH)]
        size = min(cities.size for cities in drawn)
        points, lengths = map(np.array, zip(*(_flattened(cities.piece(size, rng)) for cities in drawn), strict=True))
        starts = rng.random((BATCH, size)).argsort()[:, :TRAINING_STARTS]
        tours, likelihood = decode(tensors, points, lengths, starts, rng)
        totals = _tour_lengths(lengths, tours)
        surrogate = (like(likelihood, totals - totals.mean(1, keepdims=True)) * likelihood).mean()
        return surrogate - surrogate.detach() + totals.mean()  # Its gradient, and a value that shows progress.

    weights = neural.train(weights, loss, training, "Attention policy for tsp")
    return Policy("tsp", METHOD, weights, {"steps": int(steps), "seed": int(training.seed)})
