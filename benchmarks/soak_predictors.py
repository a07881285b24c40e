"""Random predictors through `optimize`, `verify` and `embed`, against brute force and the framework's own `predict`.

    python benchmarks/soak_predictors.py JOURNAL [--first 0] [--count 5000] [--seconds S]
    python benchmarks/soak_predictors.py JOURNAL --only SEED...

A seed fixes the predictor, its region and its host. Run it again to go on where the journal ends. Where `embed`, or
`verified_point` after the solve, refuses a model and names a remedy, the model with that remedy must agree.
"""

import argparse
import json
import sys
import time
from collections import Counter
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
import soak_predictor_cases as cases

import seasoned

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import hosts

BAND = 1e-5  # A MIP host need not reach what lies this near to a threshold, as a share of the input's size.
HOST_SLACK = 3e-6  # By which a solver's point may miss the region.
HOST_GAP = 1e-4  # The default of HiGHS.
PATIENCE = 2  # Seconds for CP-SAT, which can take minutes to prove a small network in whole numbers.
REMEDIES = {"units": "Count each variable in units near its size", "order": "Add them before you embed"}
STAGES = ("predict", "optimize", "verify", "embed")
CRASHED = {
    "unfinished": False,
    "refusals": {},
    "faults": {"embed": "the process died, at this stage or before"},
    "seconds": {},
}


def about(seed: int) -> dict:
    """Each framework meets each host in turn."""
    turn, source = divmod(seed, len(cases.MAKERS))
    return {"seed": seed, "source": list(cases.MAKERS)[source], "host": hosts.ALL[turn % len(hosts.ALL)].__name__}


class Case:
    """One predictor, with the output to raise or lower and the brute-force answer."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.source, self.host = about(seed)["source"], getattr(hosts, about(seed)["host"])
        self.data = cases.random_data(random, self.host.integral)
        fitted = cases.MAKERS[self.source](random, self.data)
        self.predictor, self.outputs = fitted.predictor, fitted.outputs
        self.region = cases.random_region(random, self.data, self.predictor)
        self.points = cases.brute_force_points(self.region, self.predictor, 0 * self.region.size)
        self.truth = self.outputs(self.points)
        self.output, self.sign = int(random.integers(self.truth.shape[1])), int(random.choice([-1, 1]))
        self.best = (self.sign * self.truth[:, self.output]).max()
        self.size = max(np.abs(self.outputs(self.data.x)).max(), np.abs(self.truth).max()) or 1.0
        self.noise = self.size * (1e-4 if self.predictor.float32 else 1e-9)
        region = self.region
        self.bounds = dict(zip(self.predictor.names, zip(region.lower, region.upper, strict=True), strict=True))
        for column in np.flatnonzero(region.whole):
            self.bounds[f"x{column}"] = range(int(region.lower[column]), int(region.upper[column]) + 1)
        # CBC reports 8 digits, which leave only 5 for an input from 100 to 101.
        self.steep = bool((~region.whole & (np.abs(region.lower) > 50 * region.size)).any())
        self.unfinished, self.refusals = False, {}  # By remedy, the function that asked for it.
        self.options = {
            "constraints": (region.factors, region.least, region.most),
            "method": "mip" if random.random() < 0.1 else "auto",
        }

    def at(self, point: np.ndarray, slack: float = HOST_SLACK) -> np.ndarray:
        """The framework's outputs at a point that is said to be feasible."""
        points = np.array([point], float)
        assert self.region.holds(points, slack)[0], f"{point} is outside the region"
        return self.outputs(points)[0]

    def predict(self) -> None:
        own = self.predictor.outputs(self.predictor.scores(self.points))
        assert np.abs(own - self.truth).max() <= self.noise, f"off by {np.abs(own - self.truth).max()}"

    def optimize(self) -> None:
        found = seasoned.optimize(self.predictor, self.bounds, self.sign > 0, output=self.output, **self.options)
        assert found.status == "optimal", f"{found.status} on {found.solver}"
        value = self.at(found.x, HOST_SLACK if found.solver == "SCIP" else 1e-10)[self.output]
        assert abs(found.objective - value) <= self.noise, f"it reports {found.objective}, and predict {value}"
        missed = self.best - self.sign * value
        assert missed <= self.noise + 3e-6 * self.size, f"{found.solver} misses {missed} of {self.best}"

    def verify(self) -> None:
        """A limit that brute force breaks must be refuted, and any counterexample must be real."""
        margin = 3 * self.noise + 1e-4 * self.size
        for limit in (self.best - margin, self.best + margin):
            claim = {"at_most" if self.sign > 0 else "at_least": self.sign * float(limit), "output": self.output}
            verdict = seasoned.verify(self.predictor, self.bounds, **claim, **self.options)
            if verdict.status == "refuted":
                assert self.sign * self.at(verdict.x)[self.output] >= limit - self.noise, "a false counterexample"
            else:
                assert verdict.status == "proved" and limit > self.best, f"{verdict.status} for {claim}"
        if self.predictor.classes:
            label = int(self.truth[0].argmax())
            verdict = seasoned.verify(self.predictor, self.bounds, label=label, **self.options)
            if verdict.status == "refuted":
                assert lead(self.at(verdict.x)[None], label)[0] <= self.noise, "a false counterexample to the class"
            else:
                assert verdict.status == "proved" and lead(self.truth, label).min() >= -self.noise, verdict.status

    def embed(self) -> None:
        state = deepcopy(self.random)
        try:
            self._embed()
        except seasoned.InputError as error:
            if (remedy := remedy_in(error)) is None or remedy in self.refusals:
                raise
            self.refusals[remedy], self.random = self.refuser, state
            self.embed()

    def _embed(self) -> None:
        user, x, later = self._host_model()
        while later and "order" in self.refusals:
            user.limit(*later.pop())
        self.refuser = "embed"
        by_class = bool(self.predictor.classes) and (self.predictor.link.function == "softmax" or self.sign > 0)
        embedding = user.embed(self.predictor, x, only="class" if by_class else "outputs")
        for row in later:
            user.limit(*row)
        goal = embedding.outputs[self.output]
        self.refuser = "verified_point"
        try:
            user.solve(user.linear((1, goal)), by_class or self.sign > 0)
        except (AssertionError, RuntimeError):
            try:
                embedding.verified_point(user.solution)
            except seasoned.InputError as error:
                if remedy_in(error):
                    raise
            raise
        finally:
            self.unfinished = user.status in ("FEASIBLE", "UNKNOWN")
        value = self.at(embedding.verified_point(user.solution))
        clear = cases.brute_force_points(self.region, self.predictor, self.bands)
        truth = self.outputs(clear) if len(clear) else value[None]
        if by_class:
            blur = self.noise + (0.05 if self._has_curves() else 1e-4)
            if user.value(goal) > 0.5:
                assert lead(value[None], self.output)[0] >= -blur, f"not the class at its point: {value}"
            else:
                assert lead(truth, self.output).max() <= blur, "it misses the class"
            return
        reported, error = user.value(goal) / embedding.scale, embedding.error_bound + self.noise + 1e-5 * self.size
        error += 1e-4 * self.size * (issubclass(self.host, hosts.Pulp) and self.steep)
        assert abs(reported - value[self.output]) <= error, f"it reports {reported}, and predict {value[self.output]}"
        missed = (self.sign * truth[:, self.output]).max() - self.sign * reported
        assert missed <= error + HOST_GAP * abs(reported) + 1e-6, f"it misses {missed} of {reported}"

    def _has_curves(self) -> bool:
        return any(layer.activation != "relu" for layer in getattr(self.predictor.core, "layers", ())[:-1])

    def _host_model(self) -> tuple[hosts.User, list, list]:
        """The region as a user might write it, and the rows to add after embedding."""
        user, region, x, later = self.host(), self.region, [], []
        if isinstance(user, hosts.CpSat):
            user.solution.parameters.max_time_in_seconds = PATIENCE
        elif isinstance(user, hosts.Cpmpy):
            user.model.solve = partial(user.model.solve, time_limit=PATIENCE)
        self.bands, units = BAND * region.size, np.ones(len(region.size))
        if "units" in self.refusals:
            units = np.where((region.size > 0.1) & (region.size < 1e4), 1, 2 ** np.round(np.log2(region.size)))
        for column, whole in enumerate(region.whole.tolist()):
            kind, size = int if whole else float, region.size[column]
            low, high = kind(region.lower[column] / units[column]), kind(region.upper[column] / units[column])
            style = "bounds" if whole or not 0.1 < size < 1e4 else self.random.choice(["bounds", "rows", "wide"])
            if style == "bounds" or (style == "wide" and self._grows_fast()):
                x.append(user.variable(low, high, whole))
                continue
            reach = float(size * (10.0 ** self.random.integers(3, 7) if style == "wide" else 1))
            x.append(user.variable(low - reach, high + reach))
            self.bands[column] = BAND * min(reach, np.abs(self.data.x[:, column]).max() + size)
            if low == high and low in self.data.x[:, column] and self.random.random() < 0.5:
                later.append((x[-1], low, low))
            elif low == high and self.random.random() < 0.5:  # Through another variable.
                user.limit(user.linear((1, x[-1]), (-1, user.variable(low, low))), 0, 0)
            else:
                user.limit(x[-1], low, high)
        if region.factors.any() and np.isfinite([region.least, region.most]).any():
            later.append(self._side_row(user, x, region.factors * units))
            if self.random.random() < 0.5:
                user.limit(*later.pop())
        return (
            user,
            [each if unit == 1 else user.linear((unit, each)) for unit, each in zip(units.tolist(), x, strict=True)],
            later,
        )

    def _side_row(self, user: hosts.User, x: list, factors: np.ndarray) -> tuple:
        region, kind = self.region, int if user.integral else float
        factor = 1000 if 0 < np.abs(factors[factors != 0]).min() < 1e-7 else 1  # Solvers drop 1e-9.
        room = 1e-12 * np.abs(region.factors) @ np.abs(region.upper) * isinstance(user, hosts.Z3)  # It rounds nothing.
        sides = [None if np.isinf(side) else kind(factor * side) for side in (region.least - room, region.most + room)]
        return user.linear(*((kind(factor * f), each) for f, each in zip(factors, x, strict=True) if f)), *sides

    def _grows_fast(self) -> bool:
        """Over wide bounds, these reach numbers that `embed` refuses."""
        activations = [layer.activation for layer in getattr(self.predictor.core, "layers", ())]
        return self.predictor.link.function == "exp" or "square" in activations


def remedy_in(error: Exception) -> str | None:
    return next((name for name, words in REMEDIES.items() if words in str(error)), None)


def lead(chances: np.ndarray, label: int) -> np.ndarray:
    return chances[:, label] - np.delete(chances, label, axis=1).max(axis=1)


def outcome(seed: int) -> dict:
    """What disagrees, by stage."""
    case, faults, seconds = Case(seed), {}, {}
    for stage in STAGES:
        started = time.perf_counter()
        try:
            getattr(case, stage)()
        except Exception as error:
            if not case.unfinished:
                faults[stage] = f"{type(error).__name__}: {error}"[:200]
        seconds[stage] = round(time.perf_counter() - started, 3)
    return about(seed) | {
        "unfinished": case.unfinished,
        "refusals": case.refusals,
        "faults": faults,
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("journal", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seconds", type=float, default=np.inf, help="stop after this long")
    parser.add_argument("--only", type=int, nargs="+", default=[], help="run these seeds again")
    arguments, started = parser.parse_args(), time.process_time()
    arguments.journal.touch()
    done = {each["seed"]: each for each in map(json.loads, arguments.journal.read_text().splitlines())}
    with arguments.journal.open("a") as journal:
        seeds = range(arguments.first, arguments.first + arguments.count)
        for seed in arguments.only or [seed for seed in seeds if seed not in done]:
            if time.process_time() - started > arguments.seconds:
                break
            print(json.dumps(about(seed) | CRASHED), file=journal, flush=True)  # Unless the next line says otherwise.
            done[seed] = outcome(seed)
            print(json.dumps(done[seed]), file=journal, flush=True)
    wrong = [each for each in done.values() if each["faults"]]
    for each in wrong:
        print(each["seed"], each["source"], each["host"], each["faults"], file=sys.stderr)
    print(
        "| Predictors | Count | " + " | ".join(f"`{stage}` disagrees" for stage in STAGES) + " |\n" + "|---" * 6 + "|"
    )
    for source, count in Counter(each["source"] for each in done.values()).items():
        faults = Counter(stage for each in wrong if each["source"] == source for stage in each["faults"])
        print(f"| {source} | {count} | " + " | ".join(str(faults[stage]) for stage in STAGES) + " |")
    print(f"\nCP-SAT was stopped unfinished on {sum(each['unfinished'] for each in done.values())}.")
    for (remedy, refuser), count in Counter(
        pair for each in done.values() for pair in each["refusals"].items()
    ).items():
        print(f"`{refuser}` refused {count}, with the remedy: {REMEDIES[remedy]}.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
