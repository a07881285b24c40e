"""Ways to dispatch that need no solver."""

import time

import numpy as np
from chip import LEAST_MEAN


def load_balancing(jobs, cores):
    """The largest job that is left goes to the core with the least load that has room."""
    plan, size = [[] for _ in range(cores)], len(jobs) // cores
    for job in np.sort(jobs)[::-1]:
        min((own for own in plan if len(own) < size), key=sum).append(job)
    return np.array(plan)


def local_search(chip, networks, plan, seconds, rng):
    """Annealing over swaps of jobs. Each step weighs 128 swaps for one weak core, by a soft minimum of all cores."""
    efficiency, started = all_at_once(chip, networks), time.monotonic()
    now, best, best_worst, swaps = efficiency(plan[None])[0], plan, -np.inf, np.arange(128)
    while (progress := (time.monotonic() - started) / seconds) < 1:
        core = np.argsort(now)[min(rng.geometric(0.15), len(now)) - 1]
        one, other = core * plan.shape[1] + rng.integers(plan.shape[1], size=128), rng.integers(plan.size, size=128)
        other[0], plans = one[0], np.tile(plan.ravel(), (128, 1))  # The first swap changes nothing.
        plans[swaps, one], plans[swaps, other] = plan.ravel()[other], plan.ravel()[one]
        values, softness = efficiency(plans := plans.reshape(-1, *plan.shape)), 0.02 * 0.05**progress
        worst = values.min(axis=1)
        if worst.max() > best_worst:
            best, best_worst = plans[worst.argmax()], worst.max()
        soft = worst - softness * np.log(np.exp((worst[:, None] - values) / softness).sum(axis=1))
        chosen = (soft + 0.01 * softness * rng.gumbel(size=128)).argmax()
        plan, now = plans[chosen], values[chosen]
    return best


def all_at_once(chip, networks):
    """The networks of all cores as one function of many plans, which is far quicker than a `predict` for each."""
    means, scales = (np.array([getattr(each[0], name) for each in networks])[:, None] for name in ("mean_", "scale_"))
    first, second = (np.array([each[1].coefs_[layer] for each in networks]) for layer in (0, 1))
    hidden, last = (np.array([each[1].intercepts_[layer] for each in networks])[:, None] for layer in (0, 1))

    def efficiency(plans):
        x = chip.features(plans).swapaxes(0, 1)
        predicted = np.maximum((x - means) / scales @ first + hidden, 0) @ second + last
        return (predicted[..., 0] * (x[..., 0] >= LEAST_MEAN)).T

    return efficiency
