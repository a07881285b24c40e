"""Hourly packing of services onto the fewest machines: a PuLP model, solved through a playbook."""

import argparse
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pulp
from machines import RESOURCES, Site

import seasoned

GAP, LIMIT = 1e-4, 25
# Services, past hours, seconds of learning, and unseen hours.
SIZES = {"quick": (100, 4, 20, 2), "default": (700, 12, 25, 2), "full": (700, 12, 35, 8)}


def packing(site: Site, hour: int) -> tuple[pulp.LpProblem, list[list[pulp.LpVariable]]]:
    needs, machines = site.needs(hour), range(len(site.capacity))
    model = pulp.LpProblem(f"hour_{hour}", pulp.LpMinimize)
    on = [model.add_variable(f"on_{m}", cat="Binary") for m in machines]
    place = [[model.add_variable(f"place_{s}_{m}", cat="Binary") for m in machines] for s in range(len(needs))]
    model += pulp.lpSum(on)
    for s, choices in enumerate(place):
        model += pulp.lpSum(choices) == 1, f"run_{s}"
    for m, hosted in enumerate(zip(*place, strict=True)):
        for resource, need, capacity in zip(RESOURCES, needs.T.tolist(), site.capacity[m].tolist(), strict=True):
            model += pulp.lpDot(need, list(hosted)) <= capacity * on[m], f"{resource}_{m}"
    return model, place


def timed(model: pulp.LpProblem, solver: pulp.LpSolver, limit: float) -> tuple[float, int | None]:
    """The wait and the fewest machines, or the limit and None if the proof takes longer."""
    started, solver.timeLimit = time.perf_counter(), limit
    model.solve(solver)
    wait = time.perf_counter() - started
    return (wait, round(model.objective.value())) if wait < limit else (limit, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.set_defaults(size="default")
    parser.add_argument("--quick", dest="size", action="store_const", const="quick", help="the smallest size")
    parser.add_argument("--full", dest="size", action="store_const", const="full", help="the published size")
    parser.add_argument("--picture", type=Path, help="draw the result in this PNG file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    services, past, budget, unseen = SIZES[options.size]
    site = Site(services, options.seed)

    history = (packing(site, 5 * number)[0] for number in range(past))  # Every fifth hour goes round the clock.
    playbook = seasoned.learn(history, budget, gap=GAP, seed=options.seed)
    solver = seasoned.PulpSolver(playbook, msg=False, duals=False)
    print(f"{playbook}, in {playbook.evidence.seconds:.0f} s")

    print(" hour  playbook   HiGHS    SCIP  machines  by default")
    hours, waits = range(96, 120, 24 // unseen), []  # Of the day after the history.
    for hour in hours:
        model, place = packing(site, hour)
        started = time.perf_counter()
        model.solve(solver)
        wait, needed = time.perf_counter() - started, round(model.objective.value())
        hosts = np.argmax([[choice.value() for choice in choices] for choices in place], axis=1)
        usage = site.usage(hour, hosts)
        if solver.result.status != "optimal" or usage.max() > 1 + 1e-6 or len(set(hosts)) != needed:
            sys.exit(f"Hour {hour}: the plan is not proved, overloads a machine or needs more than it says.")

        highs = timed(model, pulp.HiGHS(msg=False, gapRel=GAP, threads=1), LIMIT)
        scip = timed(model, pulp.SCIP_PY(msg=False, gapRel=GAP), highs[0])  # It matters only if it is the faster.
        if {highs[1], scip[1]} - {needed, None}:
            sys.exit(f"Hour {hour}: a default solver refutes that it takes {needed} machines.")
        shown = (f"{'' if count else '>'}{seconds:.1f}".rjust(7) for seconds, count in (highs, scip))
        print(f"{hour % 24:2}:00 {wait:9.1f}", *shown, f"{needed:9} {highs[1] or scip[1] or '-':>11}")
        waits.append((wait, min(highs[0], scip[0])))

    ours, default = np.transpose(waits)
    print("Every service runs, and no machine is overloaded.")
    print(
        f"Speed-up over the faster default solver: {geometric_mean(default / ours):.1f}x. "
        f"In all: {ours.sum():.1f} s against {default.sum():.1f} s."
    )
    if options.picture:
        from picture import draw

        draw(options.picture, usage, hours, ours, default)


if __name__ == "__main__":
    main()
