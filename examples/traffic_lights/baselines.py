"""Greedy and random search, each within a number of simulations."""

import numpy as np


def changed(city, plan, name):
    """The plan with one thing switched, and with what that takes: a link's lights, or the end of a light's links."""
    plan = plan | {name: 1 - plan[name]}
    if name in city.links and plan[name]:
        follower = city.links[name][0]
        plan |= {other: 0 for other, pair in city.links.items() if pair[0] == follower and other != name}
        plan |= dict.fromkeys(city.links[name], 1)
    return plan | {link: 0 for link, pair in city.links.items() if not all(plan[light] for light in pair)}


def greedy(city, budget, calls, rng):
    """Make the change that saves the most for its price. Only the best of the stale savings is simulated again.

    Once no change saves anything, the simulations that are left try two or three changes at a time.
    """
    plan, delays, savings, fresh = city.today, {}, dict.fromkeys(city.today, np.inf), set()

    def delay(plan):
        if (key := tuple(plan.values())) not in delays:
            delays[key] = city.delay(plan)
        return delays[key]

    while len(delays) < calls:
        options = [name for name in savings if city.cost(changed(city, plan, name)) <= budget]
        if not (options := [name for name in options if name not in fresh or savings[name] > 0]):
            break
        name = max(options, key=savings.get)
        trial = changed(city, plan, name)
        if name in fresh:
            plan, fresh, savings[name] = trial, set(), -savings[name]
        else:
            savings[name] = (delay(plan) - delay(trial)) / max(city.cost(trial) - city.cost(plan), 1)
            fresh.add(name)
    while len(delays) < calls:
        trial = plan
        for name in rng.choice(list(plan), rng.integers(2, 4), replace=False).tolist():
            trial = changed(city, trial, name)
        if city.cost(trial) <= budget and delay(trial) < delay(plan):
            plan = trial
    return dict(zip(plan, min(delays, key=delays.get), strict=True))


def random_search(city, budget, calls, rng):
    """The best of so many plans, each of random changes until the budget is spent."""
    plans = [city.today]
    while len(plans) < calls:
        plan = city.today
        for name in rng.permutation(list(plan)):
            plan = trial if city.cost(trial := changed(city, plan, name)) <= budget else plan
        plans.append(plan)
    return min(plans, key=city.delay)
