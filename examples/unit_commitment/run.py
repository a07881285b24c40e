"""Daily unit commitment with N-1 line security: a Pyomo model, solved through a playbook."""

import argparse
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import power_system
import pyomo.environ as pyo
from model import commitment
from pyomo.contrib.solver.common.factory import SolverFactory

import seasoned

# Buses, units and hours; past days, seconds of learning, and unseen days; seconds for a default solver, and the gap.
SIZES = {
    "quick": (8, 4, 4, 4, 20, 1, 20, 1e-3),
    "default": (30, 10, 24, 6, 45, 2, 10, 1e-3),
    "full": (118, 54, 24, 8, 300, 3, 60, 1e-4),
}


class Default:
    """A solve through Pyomo's own interface to a solver. `own` is the solver's part of the `wait`."""

    def __init__(self, name: str, model: pyo.ConcreteModel, limit: float, gap: float):
        started, lenient = time.perf_counter(), {"load_solutions": False, "raise_exception_on_nonoptimal_result": False}
        results = SolverFactory(name).solve(model, rel_gap=gap, threads=1, time_limit=limit, **lenient)
        self.wait = time.perf_counter() - started
        self.own = results.timing_info.highs_time if name == "highs" else results.timing_info.scip_time
        self.stopped = results.termination_condition.name == "maxTimeLimit"
        self.cost, self.bound = results.incumbent_objective or np.inf, results.objective_bound or 0

    def __str__(self) -> str:
        return f"{'>' * self.stopped}{self.wait:.1f} ({self.own:.1f})".rjust(13)


def table(variable: pyo.Var, units: int) -> np.ndarray:
    return np.reshape([each.value for each in variable.values()], (units, -1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.set_defaults(size="default")
    parser.add_argument("--quick", dest="size", action="store_const", const="quick", help="the smallest size")
    parser.add_argument("--full", dest="size", action="store_const", const="full", help="the published size")
    parser.add_argument("--data", type=Path, help="a folder that holds pglib_opf, uc_case118 and rts_gmlc_load")
    parser.add_argument("--picture", type=Path, help="draw the last day in this PNG file")
    parser.add_argument("--playbook", type=Path, help="keep the playbook in this file, or take it from there")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    buses, units, hours, past, budget, unseen, limit, gap = SIZES[options.size]
    system = power_system.ieee_118(options.data, hours) if options.data else power_system.simulated(buses, units, hours)

    if options.playbook and options.playbook.exists():
        playbook = seasoned.load(options.playbook)
    else:  # Past and unseen days both go round the year, and none is in both.
        history = (commitment(system, system.day(360 // past * number, options.seed)) for number in range(past))
        playbook = seasoned.learn(history, budget, gap=gap, seed=options.seed)
        if options.playbook:
            playbook.save(options.playbook)
    solver = pyo.SolverFactory("seasoned", playbook=playbook)
    print(f"{playbook}, in {playbook.evidence.seconds:.0f} s")

    print("day  build  playbook   HiGHS (own)    SCIP (own)         cost   by default")
    waits = []
    for number in range(20, 360, 360 // unseen):
        day, started = system.day(number, options.seed), time.perf_counter()
        model = commitment(system, day)
        built = time.perf_counter()
        pyo.assert_optimal_termination(solver.solve(model))
        build, wait, cost = built - started, time.perf_counter() - built, pyo.value(model.cost)

        on, output = (table(variable, len(day.fuel)) for variable in (model.on, model.output))
        if faults := system.faults(day, on.astype(int), output):
            sys.exit(f"Day {number}: the schedule breaks the {', '.join(faults)}.")
        highs = Default("highs", model, limit, gap)
        scip = Default("scip_direct", model, highs.own, gap)  # It matters only if it is the faster.
        best, bound = min(highs.cost, scip.cost), max(highs.bound, scip.bound)
        if not bound * (1 - 1e-6) <= cost <= best * (1 + gap):
            sys.exit(f"Day {number}: the default solvers refute the cost {cost}.")
        print(f"{number:3} {build:6.1f} {wait:9.1f} {highs} {scip} {cost:12,.0f} {best:12,.0f}")
        faster = highs if scip.stopped else min(highs, scip, key=lambda run: run.wait)
        waits.append((build, wait, faster.wait, faster.own))

    builds, ours, default, own = np.transpose(waits)
    print(f"Every schedule is secure under each of {len(system.outages)} outages.")
    print(
        f"Speed-up over the faster default solver: {geometric_mean(default / ours):.1f}x. "
        f"Against its own time alone: {geometric_mean(own / ours):.1f}x. "
        f"With the building of the model: {geometric_mean((builds + default) / (builds + ours)):.1f}x."
    )
    if options.picture:
        from picture import draw

        draw(options.picture, system, day, output, ours, default)


if __name__ == "__main__":
    main()
