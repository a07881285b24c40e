"""The hidden model: a ward's contracts, a checker for them, and a planner who knows them and made the past rosters.

A roster is an array of nurses by days that starts on a Monday. 0 is a day off, and shifts count from 1.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Contract(NamedTuple):
    most_shifts: tuple[int, ...]  # Of each kind.
    most_minutes: int
    least_minutes: int
    longest_run: int
    shortest_run: int
    shortest_rest: int
    most_weekends: int


class Wish(NamedTuple):
    nurse: int
    day: int
    shift: int
    wanted: bool
    weight: int


class Requests(NamedTuple):
    leave: list[tuple[int, int]]  # A nurse and a day. Leave is always granted.
    wishes: list[Wish]

    def missed(self, roster: np.ndarray) -> int:
        return sum(w.weight for w in self.wishes if (roster[w.nurse, w.day] == w.shift) != w.wanted)


@dataclass
class Ward:
    shifts: dict[str, int]  # The minutes of each.
    barred: list[tuple[int, int]]  # A shift, and one that may not follow it.
    staff: dict[str, Contract]
    demand: np.ndarray  # Nurses wanted, by day and shift.

    @property
    def days(self) -> int:
        return len(self.demand)

    def faults(self, contract: Contract, lines: np.ndarray) -> dict[str, np.ndarray]:
        """For each clause of a contract, which of one nurse's possible lines break it."""
        works, minutes = lines > 0, np.array([0, *self.shifts.values()])[lines].sum(axis=1)
        barred = np.zeros((len(self.shifts) + 1,) * 2, bool)
        for pair in self.barred:
            barred[pair] = True
        counts = np.stack([(lines == shift + 1).sum(axis=1) for shift in range(len(self.shifts))], axis=1)
        return {
            "succession": barred[lines[:, :-1], lines[:, 1:]].any(axis=1),
            "shifts of a kind": (counts > contract.most_shifts).any(axis=1),
            "minutes": (minutes < contract.least_minutes) | (minutes > contract.most_minutes),
            "long run": _holds(works, [True] * (contract.longest_run + 1)),
            "short run": _has_short_run(works, contract.shortest_run),
            "short rest": _has_short_run(~works, contract.shortest_rest),
            "weekends": (works[:, 5::7] | works[:, 6::7]).sum(axis=1) > contract.most_weekends,
        }

    def breaches(self, roster: np.ndarray, requests: Requests) -> list[str]:
        found = [f"nurse {nurse + 1}: leave" for nurse, day in requests.leave if roster[nurse, day]]
        for nurse, contract in enumerate(self.staff.values()):
            faults = self.faults(contract, roster[nurse, None])
            found += [f"nurse {nurse + 1}: {clause}" for clause, broken in faults.items() if broken[0]]
        return found

    def uncovered(self, roster: np.ndarray) -> int:
        return int(np.maximum(self.demand - self._flags(roster).sum(axis=0)[:, 1:], 0).sum())

    def requests(self, rng: np.random.Generator) -> Requests:
        """A day of leave a fortnight for each nurse, and a wish a week."""
        nurses, weeks = range(len(self.staff)), self.days // 7
        leave = [(n, int(day)) for n in nurses for day in rng.choice(self.days, weeks // 2, replace=False)]
        wishes = [
            Wish(n, int(day), int(rng.integers(len(self.shifts))) + 1, rng.random() < 0.7, int(rng.integers(1, 4)))
            for n in nurses
            for day in rng.choice(self.days, weeks, replace=False)
        ]
        return Requests(leave, wishes)

    def plan(self, requests: Requests, rng: np.random.Generator) -> np.ndarray:
        """Improves one nurse's line at a time, with pieces of lawful lines. Cover comes first, and then wishes."""
        costs = np.zeros((len(self.staff), self.days, len(self.shifts) + 1), np.float32)
        for wish in requests.wishes:
            costs[wish.nurse, wish.day, wish.shift] += -wish.weight if wish.wanted else wish.weight
        for nurse, day in requests.leave:
            costs[nurse, day, 1:] = 1e5
        roster = np.zeros(costs.shape[:2], int)
        for step, noise in enumerate(np.geomspace(30, 0.2, 24)):
            for nurse, contract in enumerate(self.staff.values()):
                line, roster[nurse] = roster[nurse].copy(), 0
                own = costs[nurse] + rng.normal(0, noise, costs.shape[1:]).astype(np.float32)
                own[:, 1:] += np.where(self._flags(roster).sum(axis=0)[:, 1:] < self.demand, -100, 1)
                first = rng.integers(-5, self.days - 5)
                piece = slice(max(first, 0), first + rng.integers(7, 15)) if step % 8 else slice(None)
                lines, flags = self._lawful[contract]
                best = np.argpartition(own[piece].ravel() @ flags[piece].reshape(-1, len(lines)), 200)[:200]
                trials = np.tile(line, (200 + bool(step), 1))
                trials[:200, piece] = lines[best, piece]
                trials = self._only_lawful(contract, trials)
                roster[nurse] = trials[own[np.arange(self.days), trials].sum(axis=1).argmin()]
        return roster

    def _only_lawful(self, contract: Contract, lines: np.ndarray) -> np.ndarray:
        return lines[~np.any(list(self.faults(contract, lines).values()), axis=0)]

    def _flags(self, lines: np.ndarray) -> np.ndarray:
        return np.eye(len(self.shifts) + 1, dtype=np.float32)[lines]

    @cached_property
    def _lawful(self) -> dict[Contract, tuple[np.ndarray, np.ndarray]]:
        """A few thousand lines for each contract, also as flags by day, shift and line."""
        rng, lawful, patterns = np.random.default_rng(0), {}, {}
        for contract in dict.fromkeys(self.staff.values()):
            if contract[1:] not in patterns:
                patterns[contract[1:]] = self._working_days(contract, rng)
            lines = self._with_shifts(rng.choice(patterns[contract[1:]], 10_000), contract, rng)
            lines = self._only_lawful(contract, lines)[:4000]
            lawful[contract] = lines, np.moveaxis(self._flags(lines), 0, -1).copy()
        return lawful

    def _working_days(self, contract: Contract, rng: np.random.Generator, count: int = 100_000) -> np.ndarray:
        """Random runs of work and rest that come near the contract's minutes."""
        works, run, keenness = [rng.random(count) < 0.6], rng.integers(1, 4, count), rng.uniform(0.3, 1, count)
        weekends = rng.random((self.days // 7, count)).argsort(axis=0) < contract.most_weekends
        for day in range(1, self.days):
            wants = (rng.random(count) < keenness) & (weekends[day // 7] | (day % 7 < 5))
            stays = (run < contract.shortest_run) | (wants & (run < contract.longest_run))
            works.append(np.where(works[-1], stays, wants & (run >= contract.shortest_rest)))
            run = run * (works[-1] == works[-2]) + 1
        works = np.transpose(works)
        days, lengths = works.sum(axis=1), self.shifts.values()
        near = (days * max(lengths) >= contract.least_minutes) & (days * min(lengths) <= contract.most_minutes)
        return np.unique(works[near], axis=0)

    def _with_shifts(self, works: np.ndarray, contract: Contract, rng: np.random.Generator) -> np.ndarray:
        """Mostly one kind of shift through a run."""
        shares = np.divide(contract.most_shifts, sum(contract.most_shifts))
        lines = rng.choice(np.arange(1, len(shares) + 1), works.shape, p=shares) * works
        for day in range(1, self.days):
            before, now = lines[:, day - 1], lines[:, day]
            stays = rng.random(len(lines)) < 0.75
            for first, second in self.barred:
                stays |= (before == first) & (now == second)
            lines[:, day] = np.where(stays & (before > 0) & (now > 0), before, now)
        return lines


def _holds(flags: np.ndarray, pattern: list[bool]) -> np.ndarray:
    starts = flags.shape[1] - len(pattern) + 1
    return np.all([flags[:, k : k + starts] == flag for k, flag in enumerate(pattern)], axis=0).any(axis=1)


def _has_short_run(flags: np.ndarray, shortest: int) -> np.ndarray:
    """A run that touches an end of the period may go on in the next, so it is never too short."""
    found = np.zeros(len(flags), bool)
    for length in range(1, shortest):
        found |= _holds(flags, [False, *[True] * length, False])
    return found


def simulated(weeks: int) -> Ward:
    """Eight nurses work full time and four part time. Nights are longer, and some nurses work none."""
    full = Contract((7 * weeks, 7 * weeks, weeks + 1), 2280 * weeks, 1920 * weeks, 5, 2, 2, weeks // 2)
    part = Contract((7 * weeks, 7 * weeks, weeks), 1440 * weeks, 1080 * weeks, 4, 1, 2, weeks // 2)
    by_day = full._replace(most_shifts=(7 * weeks, 7 * weeks, 0))
    names = ["Ada", "Bo", "Cleo", "Dev", "Esi", "Femi", "Gil", "Hana", "Ivo", "Jun", "Kai", "Lena"]
    staff = dict(zip(names, [full] * 6 + [by_day] * 2 + [part] * 4, strict=True))
    demand = np.tile([[3, 2, 1]] * 5 + [[2, 1, 1]] * 2, (weeks, 1))
    return Ward({"Early": 480, "Late": 480, "Night": 600}, [(2, 1), (3, 1), (3, 2)], staff, demand)


def read(path: Path) -> tuple[Ward, Requests]:
    """An instance of Curtois and Qu's shift scheduling benchmark."""
    sections = {}
    for line in path.read_text().splitlines():
        if line.startswith("SECTION_"):
            rows = sections[line.removeprefix("SECTION_")] = []
        elif line and not line.startswith("#"):
            rows.append(line.split(","))
    shifts = {name: int(minutes) for name, minutes, _ in sections["SHIFTS"]}
    shift = {name: number for number, name in enumerate(shifts, 1)}
    nurse = {row[0]: number for number, row in enumerate(sections["STAFF"])}
    barred = [(shift[name], shift[after]) for name, _, row in sections["SHIFTS"] for after in row.split("|") if after]
    staff = {}
    for name, most, *limits in sections["STAFF"]:
        most = dict(part.split("=") for part in most.split("|"))
        staff[name] = Contract(tuple(int(most[kind]) for kind in shifts), *map(int, limits))
    demand = np.zeros((int(sections["HORIZON"][0][0]), len(shifts)), int)
    for day, name, count, *_ in sections["COVER"]:
        demand[int(day), shift[name] - 1] = int(count)
    leave = [(nurse[name], int(day)) for name, *days in sections["DAYS_OFF"] for day in days]
    wishes = [
        Wish(nurse[name], int(day), shift[kind], side == "ON", int(weight))
        for side in ("ON", "OFF")
        for name, day, kind, weight in sections[f"SHIFT_{side}_REQUESTS"]
    ]
    return Ward(shifts, barred, staff, demand), Requests(leave, wishes)
