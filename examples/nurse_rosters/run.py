"""Learn a ward's rules from a year of spreadsheets, and plan the next four weeks with new leave and wishes."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import ward as wards
from informed import informed_plan

import seasoned
from seasoned.acquisition import NoPlanError
from seasoned.tables import write_table

PERIODS, NEW_YEAR = 13, "2027-01-04"


def dates(ward, period):
    return pd.date_range(NEW_YEAR, periods=ward.days) + pd.Timedelta(days=period * ward.days)


def spreadsheet(ward, roster, days):
    """As the ward keeps it: a title, dates above weekdays, blanks for days off, totals and a note."""
    labels = np.array(["", *ward.shifts])
    return [
        [f"Ward 7 roster from {days[0]:%d %B %Y}"],
        [],
        ["Nurse", *days.strftime("%d/%m/%Y"), "Total"],
        ["", *days.strftime("%a")],
        *([name, *labels[line], np.count_nonzero(line)] for name, line in zip(ward.staff, roster, strict=True)),
        [],
        ["Approved by the ward manager"],
    ]


def making_room(rules, draft):
    """What was always so need not be a rule. Where new leave leaves no plan, the least certain rule gives way."""
    try:
        rules.solve(draft)
    except NoPlanError as conflict:
        weakest = max(conflict.numbers, key=lambda number: rules.rule(number).evidence.chance or 0)
        print(f"{conflict}\nDropping rule {weakest}.\n")
        return making_room(rules.drop(weakest), draft)
    except seasoned.SolverError as error:  # Neither a plan nor a conflict was found in time.
        print(error)
    return rules


def learn_and_plan(ward, requests, past, seed, time_limit):
    """Of the ward, Seasoned learns from only the past rosters and the length of each shift."""
    with tempfile.TemporaryDirectory() as folder:
        for period, roster in enumerate(past, -len(past)):
            days = dates(ward, period)
            write_table(Path(folder, f"{days[0]:%Y-%m-%d}.xlsx"), spreadsheet(ward, roster, days))
        rules = seasoned.acquire(folder, hours={shift: minutes / 60 for shift, minutes in ward.shifts.items()})

    labels = ["", *ward.shifts]
    draft = pd.DataFrame("?", list(ward.staff), dates(ward, 0).strftime("%d/%m/%Y"))
    for nurse, day in requests.leave:
        draft.iloc[nurse, day] = ""
    rules = making_room(rules, draft)
    wishes = {
        f"[{draft.index[w.nurse]}, {draft.columns[w.day]}] {'==' if w.wanted else '!='} {labels[w.shift]}": w.weight
        for w in requests.wishes
    }
    demand = {
        f"count([*, {draft.columns[day]}] == {labels[shift + 1]}) >= {least + 1}": 100
        for (day, shift), wanted in np.ndenumerate(ward.demand)
        for least in range(wanted)
    }
    ways = {
        "Seasoned": {"wishes": wishes},
        "Seasoned, told the demand": {"wishes": wishes | demand},
        "Seasoned, cautious=False": {"wishes": wishes, "cautious": False},
    }
    plans = {}
    for way, options in ways.items():
        try:
            plans[way] = rules.solve(draft, seed=seed, time_limit=time_limit, **options).map(labels.index).to_numpy()
        except (seasoned.SolverError, NoPlanError) as error:
            print(f"{way}: {error}")
    return rules, plans


def best_copy(ward, requests, past):
    """The past roster that suits the new requests best, with the new leave struck out."""
    copies = np.array(past)
    for nurse, day in requests.leave:
        copies[:, nurse, day] = 0
    return min(copies, key=lambda x: (len(ward.breaches(x, requests)), ward.uncovered(x), requests.missed(x)))


def draw(ward, requests, plan, path):
    import matplotlib.pyplot as plt
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    colours = ["white", "#f6cf65", "#7fb8dc", "#8571b5", "#8cc79a"][: len(ward.shifts) + 1]
    figure, axes = plt.subplots(figsize=(9, 1.5 + 0.24 * len(plan)), layout="constrained")
    axes.imshow(plan, cmap=ListedColormap(colours), vmin=0, vmax=len(ward.shifts), aspect="auto")
    marks = {"Leave": ("s", "grey", requests.leave)}
    for granted, style in {True: ("o", "black"), False: ("x", "#c0262d")}.items():
        cells = [w[:2] for w in requests.wishes if ((plan[w.nurse, w.day] == w.shift) == w.wanted) == granted]
        marks["Wish granted" if granted else "Wish missed"] = *style, cells
    keys = [Patch(color=colour, label=shift) for shift, colour in zip(ward.shifts, colours[1:], strict=True)]
    for label, (marker, colour, cells) in marks.items():
        keys.append(axes.scatter(*np.reshape(cells, (-1, 2)).T[::-1], 22, colour, marker=marker, label=label))
    axes.vlines(np.arange(6.5, ward.days - 1, 7), -0.5, len(plan) - 0.5, "black", linewidth=0.8)
    axes.set_xticks(range(ward.days), "MTWTFSS" * (ward.days // 7))
    axes.set_yticks(range(len(plan)), ward.staff)
    axes.tick_params(length=0)
    axes.set_title("The next roster, from rules that were learned from the past ones")
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fortnights in place of four weeks")
    parser.add_argument("--full", action="store_true", help="three simulated wards, and every instance of --data")
    parser.add_argument("--data", type=Path, help="an instance of Curtois and Qu's benchmark, or a folder of them")
    parser.add_argument("--picture", type=Path, help="draw the first plan in this file")
    parser.add_argument("--time-limit", type=float, help="seconds for each plan, by default 6")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, cases = np.random.default_rng(options.seed), {}
    for number in range(3 if options.full else int(not options.data)):
        ward = wards.simulated(weeks=2 if options.quick else 4)
        cases[f"Simulated {number + 1}"] = ward, ward.requests(rng)
    if options.data:
        files = sorted(options.data.glob("Instance*.txt")) if options.data.is_dir() else [options.data]
        if not (files and files[0].is_file()):
            parser.error(f"{options.data}: no instance found. Name a file such as Instance1.txt, or its folder.")
        cases |= {file.stem: wards.read(file) for file in (files if options.full else files[:1])}

    rows, faults = [], []
    time_limit = options.time_limit or (60 if options.quick else 6)  # The quick ward is solved outright.
    for name, (ward, requests) in cases.items():
        print(f"{name}: learning and planning.", file=sys.stderr)
        past = [ward.plan(ward.requests(rng), rng) for _ in range(PERIODS)]
        rules, plans = learn_and_plan(ward, requests, past, options.seed, time_limit)
        if not rows:
            print(rules, end="\n\n")
            if options.picture and "Seasoned" in plans:
                draw(ward, requests, plans["Seasoned"], options.picture)
        plans["Best past roster"] = best_copy(ward, requests, past)
        plans["CP-SAT on the hidden model"] = informed_plan(ward, requests, ward.plan(requests, rng), time_limit)
        for way, plan in plans.items():
            rows.append((name, way, len(ward.breaches(plan, requests)), ward.uncovered(plan), requests.missed(plan)))
            if way in ("Seasoned", "Seasoned, told the demand"):
                faults += [f"{name}, {breach}" for breach in ward.breaches(plan, requests)]
                if ward.uncovered(plan) and not any(map(ward.uncovered, past)):
                    faults.append(f"{name}: cover, which every past roster met")
    table = pd.DataFrame(rows, columns=["Ward", "Plan", "Rules broken", "Shifts uncovered", "Wishes missed (weight)"])
    print(table.to_string(index=False))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
