"""Rules by asking: the tables of docs/interview.md.

    python benchmarks/interview.py [proved] [guessed] [fallible] [foreign] [peer]

The last needs PyConA, from peers.txt, on PYTHONPATH.
"""

import json
import sys
import time
from collections import Counter
from functools import partial

import numpy as np
from interview_cases import CASES, Case
from interview_foreign import verdict

from seasoned.acquisition import interview

SEEDS, FALLIBLE_RUNS, WRONG = 3, 20, 0.02
SMALL = ["sudoku 4", "small nurses", "small exams", "random 12", "random 16", "random 20", "random 30"]


def run(case: Case, oracle=None, **options) -> dict:
    moments = [time.perf_counter()]

    def timed(question):
        moments.append(time.perf_counter())
        return (oracle or case.oracle)(question)

    rules = interview(timed, case.shape, case.values, **options)
    seconds, wait = time.perf_counter() - moments[0], np.diff(moments).max()
    # Orderings imply one another, so for those the two networks need not be the same on each pair.
    right = case.same_solutions(rules) if len(case.shape) == 1 else case.matches(rules)
    return {
        "questions": rules.questions,
        "seconds": round(seconds, 3),
        "wait": round(wait, 3),
        "proved": rules.proved,
        "right": right,
    }


def report(name: str, runs: list[dict], **notes) -> None:
    print(json.dumps({"case": name, **notes, **{key: [run[key] for run in runs] for key in runs[0]}}), flush=True)


def proved() -> None:
    cases = {name: CASES[name]() for name in ("sudoku 9", "jigsaw", "nurses", "exams")}
    for name, case in {**cases, "sudoku 9, one pair missing": cases["sudoku 9"].without(400)}.items():
        report(name, [run(case, seed=seed) for seed in range(SEEDS)], pairs=len({c[1:] for c in case.constraints}))


def guessed() -> None:
    for limit in (60, 80, 100, 150):
        report("sudoku 9", [run(CASES["sudoku 9"](), max_questions=limit, seed=seed) for seed in range(SEEDS)])


def fallible() -> None:
    for name in ("sudoku 4", "nurses"):
        case = CASES[name]()
        runs = [run(case, case.fallible(WRONG, seed), fallible=True, seed=seed) for seed in range(FALLIBLE_RUNS)]
        report(name, runs, infallible=run(case)["questions"])


def foreign() -> None:
    for checks in (0, None):
        ends, questions = zip(*(verdict(seed, partial(interview, checks=checks)) for seed in range(100)), strict=True)
        print(json.dumps({"checks": checks, **Counter(ends), "mean questions": np.mean(questions)}), flush=True)


def peer() -> None:
    import interview_peer

    for name in SMALL:
        case = CASES[name]()
        report(name, [interview_peer.run(case)], learner="PyConA")
        same = ["comparisons", *["periods"] * bool(case.per_day)]
        report(name, [run(case, languages=same, seed=seed) for seed in range(SEEDS)], learner="same language")
        report(name, [run(case, seed=seed) for seed in range(SEEDS)], learner="default")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["proved", "guessed", "fallible", "foreign"]:
        globals()[part]()
