"""A stream of models whose distribution shifts halfway, solved with `record=` and updated after each few days.

    python benchmarks/shift.py

Set covers give way to independent sets. Every answer is compared with the default solver's.
"""

import sys
import tempfile

import seasoned
from seasoned.families import IndependentSet, SetCover
from seasoned.playbook.evidence import shifted_mean

BUDGET, DAYS = 45, 8
BEFORE, AFTER = SetCover(rows=300, columns=600), IndependentSet(nodes=300)
STREAM = [BEFORE, BEFORE, AFTER, AFTER]


def main() -> None:
    playbook = None
    print("| Days | Models | Playbook | Default | Ours | Speed-up | Wrong |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as history:
        for week, family in enumerate(STREAM):
            previous, playbook = playbook, seasoned.learn(history, BUDGET, update=playbook) if week else None
            models = [family.instance(week * DAYS + day, 3) for day in range(DAYS)]
            ours = [seasoned.solve(model, playbook, record=history) for model in models]
            plain = [seasoned.solve(model) for model in models]
            wrong = sum(
                a.status != b.status or abs(a.objective - b.objective) > 1e-4 * abs(b.objective)
                for a, b in zip(ours, plain, strict=True)
            )
            default, own = (shifted_mean(result.seconds for result in results) for results in (plain, ours))
            state = "none" if not week else "kept" if playbook is previous else "replaced" if previous else "learned"
            days = f"{week * DAYS + 1} to {(week + 1) * DAYS}"
            print(f"| {days} | {family.name} | {state} | {default:.2f} | {own:.2f} | {default / own:.1f}x | {wrong} |")
            if wrong:
                sys.exit(1)


if __name__ == "__main__":
    main()
