"""Random small MIPs through every tactic and every solver, against enumeration or CBC.

    python benchmarks/soak_mips.py [--count 5000] [--first 0] [--folder build/soak]

Each model is solved without a playbook, by a random plan on HiGHS, by one on SCIP with the tactics that the first left
out, and by one on CP-SAT if that takes it. Some are also solved in each other way that they can be written. A rerun
goes on where the last stopped. To repeat one model, give its number as --first, with --count 1 and a new folder.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import forced
import numpy as np
import soak_models
from soak_models import Case, Truth

import seasoned
from seasoned import search
from seasoned.families import Auctions, SetCover
from seasoned.playbook.plan import OPTIONS
from seasoned.playbook.solver_options import LEAN_SCIP
from seasoned.playbook.tactics import TACTICS, PolicyTactic
from seasoned.problem import Problem, Result
from seasoned.runs import Job, Journal, Runner
from seasoned.search.reformulation.choosing import ways_of
from seasoned.solvers import Clock, get_solver

DAYS = 10  # Models of one family.
# A decomposition starts a process, which takes longer than all the other solves. So only some days get one.
DECOMPOSED_DAYS = {"assignment": 3, "two_stage": 3, "lot_sizing": 1, "mixed": 1, "general": 1}
CAP, HUNG = 5.0, 3600.0  # Seconds of processor time for one solve, and of wall time for a family.
POLICIES = [name for name, tactic in TACTICS.items() if issubclass(tactic, PolicyTactic) and name != "reformulation"]
CARRIED = ["root_basis", "past_duals", "carried_cuts", "nearest_start"]
AGREES, FORGIVEN, UNFINISHED, NO_WITNESS = "agrees", "better within the tolerance", "unfinished", "no witness"


def fit_foreign(path: Path) -> None:
    """Save the tactics that are not fitted to each family anew."""
    quadratic = [soak_models.case(soak_models.KINDS.index(soak_models.quadratic) + 11 * n, 0) for n in range(6)]
    tactics = forced.fit([case.problem for case in quadratic], ["semidefinite_cuts"])
    tactics |= forced.fit([SetCover(rows=40, columns=80).instance(index) for index in range(4)])
    auctions = [Auctions(items=40, bids=120).instance(index) for index in range(3)]
    tactics |= forced.fit(auctions, [name for name in POLICIES if name not in tactics])
    forced.playbook({name: list(OPTIONS[name].meanings)[1] for name in tactics}, tactics).save(path)


@cache
def foreign(path: Path) -> dict:
    return dict(seasoned.load(path).plan.tactics)


@dataclass
class Watched:
    """A tactic that notes when it has changed the solve."""

    tactic: object
    acted: set

    def apply(self, attempt, choices):
        name, before = self.tactic.option.name, self._state(attempt)
        self.tactic.apply(attempt, choices)
        if self._state(attempt) != before:
            self.acted.add(f"{name} = {choices[name]}")

    def _state(self, attempt):
        return {
            "root_basis": attempt.basis is None,
            "past_duals": attempt.bound,
            "lazy_rows": bool(attempt.held),
            "carried_cuts": attempt.held.problem.num_rows,
        }.get(self.tactic.option.name, attempt.objective)


@dataclass
class ForcedWay:
    """In place of the learned choice among reformulations, always the one of this name."""

    name: str
    acted: set

    def apply(self, attempt, choices):
        attempt.reformulation = self

    def choose(self, problem):
        return next((way for way in ways_of(problem) if way.name == self.name), None)

    def solve(self, request, plain):
        plain = mock.Mock(side_effect=plain)
        answer = search.Reformulation.solve(self, request, plain)
        if not plain.called:
            self.acted.add(f"reformulation = {self.name}")
        return answer


def plans(case: Case, day: int, rng: np.random.Generator) -> Iterator[tuple[dict[str, str], str | None]]:
    """Choices, and the way to write the problem if it is another."""

    def drawn(solver: str, on: set[str]) -> dict[str, str]:
        choices = {name: str(rng.choice(list(option.meanings))) for name, option in OPTIONS.items()}
        choices |= {
            name: str(rng.choice(list(OPTIONS[name].meanings)[1:])) if name in on else "off" for name in TACTICS
        }
        return choices | {"solver": solver, "search.patience": "short"}

    def some() -> set[str]:
        return {name for name in others if rng.random() < 0.5}

    others = [name for name in TACTICS if name not in (*POLICIES, "reformulation")]
    problem, first = case.problem, some()
    yield drawn("scip" if problem.blocks else "highs", first), None
    # Only one rule can branch.
    policies = set(POLICIES) - {"graph_branching" if rng.random() < 0.75 else "learned_branching"}
    choices = drawn("scip", set(others) - first | policies)
    if rng.random() < 0.6:  # Or a small model is solved before any policy is asked.
        choices |= {"scip.presolve": "off", "scip.heuristics": "off", "scip.cut_rounds": "one"}
    yield choices, None
    if get_solver("cpsat").takes(problem):
        yield drawn("cpsat", some() - {"carried_cuts"}), None
    rewritten = problem.blocks or day < DECOMPOSED_DAYS.get(case.kind, 0)
    for way in sorted({way.name for way in ways_of(problem)}) if rewritten else []:
        yield (LEAN_SCIP if rng.random() < 0.5 else {"solver": "scip"}) | {"reformulation": "on"}, way


def capped() -> Clock:
    """A search over integers without bounds need not end. Processor time gives the same result on a busy machine."""
    deadline = time.process_time() + CAP
    return Clock().until(lambda: time.process_time() > deadline)


def solve(problem: Problem, choices: dict, way: str | None, tactics: dict, options: dict) -> tuple[Result, set[str]]:
    """The result of a plan, and what acted."""
    acted, unwatched = set(), search.solve
    tactics = {name: one if name in POLICIES else Watched(one, acted) for name, one in tactics.items()}
    playbook = forced.playbook(choices, tactics | {"reformulation": ForcedWay(way, acted)})
    playbook.plan.warm_up()
    guides = [f"{name} = {choices[name]}" for name in playbook.plan.tactics if name in POLICIES]

    def watched(request, *policies):
        answer, runs = unwatched(request, *policies)
        called = {guide for guide, run in zip(guides, runs, strict=True) if run.calls}
        if any("branching" in guide and "carried" not in guide for guide in called):
            called |= {"learned_nodes = uct"} & set(guides)  # A setting of SCIP's, which acts once there is a tree.
        acted.update(called)
        return answer, runs

    with mock.patch.object(search, "solve", watched):
        # A decomposition spends its processor time in another process.
        result = playbook.solve(problem, clock=capped().within(CAP if way else None), **options)
    return result, acted


def verdict(case: Case, truth: Truth, result: Result, gap: float) -> str:
    """One of the four words above, or what is wrong."""
    problem = case.problem
    if failures := [note for note in result.notes if "failed" in note]:
        return failures[0]
    if result.x is not None and not is_solution(problem, result.x, result.objective):
        return "the point is no solution, or has another objective"
    if truth.status == "unknown":
        return NO_WITNESS
    wrong = f"{result.status} at {result.objective} with the bound {result.bound}, but it is {truth.status}"
    if truth.status != "optimal":
        if result.status == truth.status:
            return AGREES
        if truth.status == "infeasible" and result.x is not None:
            return FORGIVEN
        return UNFINISHED if result.status in ("feasible", "unknown") and result.bound is None else wrong
    wrong += f" at {case.unit * truth.optimum + problem.offset}"
    if result.status in ("infeasible", "unbounded"):
        return wrong
    found, bound = (
        None if one is None else (one - problem.offset) / case.unit for one in (result.objective, result.bound)
    )
    slack = 1e-5 + 1e-6 * abs(truth.optimum)  # In the plain problem's units. CBC prints eight digits.
    if bound is not None and bound > truth.optimum + slack:
        return wrong
    if result.status != "optimal":
        return UNFINISHED
    if found > truth.optimum + slack + gap * abs(result.objective / case.unit):
        return wrong
    return FORGIVEN if found < truth.optimum - slack else AGREES


def is_solution(problem: Problem, x: np.ndarray, objective: float) -> bool:
    """To the documented tolerance."""
    activity = soak_models.dense(problem.matrix) @ x
    room = 1.0001e-6 * np.maximum(np.abs(activity), 1)
    return bool(
        ((problem.lower <= x) & (x <= problem.upper) & ((x == x.round()) | ~problem.integer)).all()
        and ((problem.row_lower - room <= activity) & (activity <= problem.row_upper + room)).all()
        and soak_models.obeys_blocks(problem, x[None]).all()
        and np.isclose(problem.objective(x), objective, rtol=1e-12, atol=0)
    )


def soak(family: int, days: range, tactics: dict | Path) -> dict:
    """Counts, and a line for each solve that does not simply agree, for some days of one family."""
    counts, lines = Counter(), []
    tactics = foreign(tactics) if isinstance(tactics, Path) else tactics
    tactics = tactics | forced.fit([soak_models.case(family, DAYS + day).problem for day in range(2)], CARRIED, 2)
    for day in days:
        case, rng = soak_models.case(family, day), np.random.default_rng([family, 3, day])
        problem, truth = case.problem, soak_models.truth(case.plain)
        traits = [case.kind, truth.status, f"by {truth.witness}", "all", *["badly scaled"] * case.badly_scaled]
        counts.update(f"models: {trait}" for trait in traits + ["maximized"] * problem.maximize)
        for number, (choices, way) in enumerate([({}, None), *plans(case, day, rng)]):
            options = {"gap": float(rng.choice([0, 1e-4])), "seed": day}
            if choices and rng.random() < 0.2:
                options["time_limit"] = HUNG
            if rng.random() < 0.04 and not set(POLICIES) & {name for name, one in choices.items() if one != "off"}:
                options["threads"] = 4
            if truth.runner_up is not None and rng.random() < 0.3:
                options["start"] = dict(zip(problem.column_names, truth.runner_up.tolist(), strict=True))
            try:
                if choices:
                    result, acted = solve(problem, choices, way, forced.holding_everything(problem, tactics), options)
                else:
                    result, acted = seasoned.solve(problem, clock=capped(), **options), set()
                outcome = verdict(case, truth, result, options["gap"])
            except seasoned.SeasonedError as error:
                outcome, acted = f"{type(error).__name__}: {error}", set()
            right = outcome in (AGREES, FORGIVEN, UNFINISHED, NO_WITNESS)
            counts[f"solves: {outcome if right else 'WRONG'}"] += 1
            counts.update(f"acted: {name}" for name in acted)
            counts[f"plans: {choices.get('solver', 'no playbook')}"] += 1
            if outcome != AGREES:
                what = [case.kind, *["badly scaled"] * case.badly_scaled, choices.get("solver", "no playbook"), *acted]
                lines.append(f"model {family * DAYS + day}, solve {number} ({', '.join(what)}): {outcome}")
    return {"counts": dict(counts), "lines": lines}


def idle(counts: Counter) -> list[str]:
    """What never acted, and so was not checked."""
    ways = ["Benders", "Dantzig-Wolfe", "linearized", "linearized for HiGHS", "unlinearized", "convexified"]
    values = {name: list(tactic.option.meanings)[1:] for name, tactic in TACTICS.items()} | {"reformulation": ways}
    return [f"{name} = {one}" for name in values for one in values[name] if not counts[f"acted: {name} = {one}"]]


def main() -> None:
    import soak_mips  # Workers cannot import `__main__`.

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=5000, help="models to solve")
    parser.add_argument("--first", type=int, default=0, help="the number of the first, which is its seed")
    parser.add_argument("--folder", type=Path, default=Path("build/soak"), help="keeps the tactics and the journal")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if not (tactics := arguments.folder / "tactics.playbook").exists():
        fit_foreign(tactics)
    first, last, counts = arguments.first, arguments.first + arguments.count, Counter()

    def jobs() -> Iterator[tuple[int, Job]]:
        for family in range(first // DAYS, (last - 1) // DAYS + 1):
            days = range(max(first - family * DAYS, 0), min(last - family * DAYS, DAYS))
            yield family, Job(soak_mips.soak, (family, days, tactics), HUNG, f"{family} {days}")

    with Runner(journal=Journal(arguments.folder / "journal", "soak")) as runner:
        for family, outcome in runner.run(jobs()):
            found = outcome.value or {"counts": {"solves: WRONG": 1}, "lines": [f"family {family}: {outcome}"]}
            counts.update(found["counts"])
            print(*found["lines"], sep="\n", end="\n" * bool(found["lines"]), file=sys.stderr, flush=True)
    print("| What | Count |\n|---|---|", *(f"| {name} | {n:,} |" for name, n in sorted(counts.items())), sep="\n")
    if unchecked := idle(counts):
        print(f"Never acted: {', '.join(unchecked)}", file=sys.stderr)
    sys.exit(bool(counts["solves: WRONG"] or unchecked))


if __name__ == "__main__":
    main()
