"""The reference: CP-SAT on the hidden model itself, with the benchmark's cost of 100 for a shift left uncovered."""

import numpy as np
from ortools.sat.python import cp_model


def informed_plan(ward, requests, start, time_limit):
    """The best roster that is found in the time, from a lawful one."""
    model, shape = cp_model.CpModel(), (len(ward.staff), ward.days, len(ward.shifts) + 1)
    x = np.array([model.new_bool_var("") for _ in np.ndindex(shape)], object).reshape(shape)
    for cell in np.ndindex(start.shape):
        model.add_exactly_one(x[cell])
        for shift, flag in enumerate(x[cell]):
            model.add_hint(flag, bool(start[cell] == shift))
    model.add_bool_and(x[nurse, day, 0] for nurse, day in requests.leave)
    for line, contract in zip(x, ward.staff.values(), strict=True):
        _require(model, ward, contract, line)
    cost = sum(w.weight * (~x[w[:3]] if w.wanted else x[w[:3]]) for w in requests.wishes)
    for (day, shift), wanted in np.ndenumerate(ward.demand):
        short = model.new_int_var(0, wanted, "")
        model.add(sum(x[:, day, shift + 1]) + short >= wanted)
        cost += 100 * short
    model.minimize(cost)
    found = [(np.inf, start)]
    # Cores prove the easy wards at once, and neighbourhood search does best on the others.
    for style, share in (("optimize_with_core: true", 0.2), ("interleave_search: true use_lns_only: true", 0.8)):
        solver = cp_model.CpSolver()
        solver.parameters.parse_text_format(f"num_workers: 1 max_time_in_seconds: {share * time_limit} {style}")
        if (status := solver.solve(model)) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            found.append((solver.objective_value, np.vectorize(solver.value)(x).argmax(axis=2)))
        if status == cp_model.OPTIMAL:
            break
    return min(found, key=lambda pair: pair[0])[1]


def _require(model, ward, contract, line):
    rests, works, counts = list(line[:, 0]), [~flag for flag in line[:, 0]], line[:, 1:].sum(axis=0)
    for first, second in ward.barred:
        for day in range(ward.days - 1):
            model.add_at_most_one(line[day, first], line[day + 1, second])
    for count, most in zip(counts, contract.most_shifts, strict=True):
        model.add(count <= most)
    model.add_linear_constraint(counts @ list(ward.shifts.values()), contract.least_minutes, contract.most_minutes)
    for day in range(ward.days - contract.longest_run):
        model.add_bool_or(rests[day : day + contract.longest_run + 1])
    for inside, outside, shortest in ((works, rests, contract.shortest_run), (rests, works, contract.shortest_rest)):
        for length in range(1, shortest):
            for day in range(1, ward.days - length):
                model.add_bool_or(inside[day - 1], *outside[day : day + length], inside[day + length])
    weekends = [model.new_bool_var("") for _ in range(ward.days // 7)]
    for week, worked in enumerate(weekends):
        model.add_max_equality(worked, works[7 * week + 5 : 7 * week + 7])
    model.add(sum(weekends) <= contract.most_weekends)
