"""The hidden model: a league's rules, a checker for them, and past seasons. A season is a table of matches."""

import json
from itertools import groupby, permutations
from pathlib import Path

import numpy as np
import pandas as pd

TOWNS = """Ashby Brill Corve Dunholm Elsdon Frome Garth Hythe Ingham Jarrow Kelso Ludlow Malton Nairn Otley Penryn
Quorn Ripon Selby Thirsk Upton Ventnor Wells Yarm""".split()  # noqa: SIM905


def rounds(season: pd.DataFrame) -> pd.Series:
    return season["Round"].str.extract(r"(\d+)$")[0].astype(int)


def clubs_of(season: pd.DataFrame) -> list[str]:
    return sorted(set(season["Home"]))


def at_home(season: pd.DataFrame) -> pd.DataFrame:
    """By club and round."""
    return pd.crosstab(season["Home"], rounds(season)) > 0


def repeats(season: pd.DataFrame) -> int:
    """How often a club is at home twice running, or away. Planners call these breaks."""
    return int(np.count_nonzero(~np.diff(at_home(season))))


def breaches(season: pd.DataFrame, clubs: list[str]) -> list[str]:
    games, half = list(zip(rounds(season), season["Home"], season["Away"], strict=True)), len(clubs) - 1
    playing = [sorted(club for n, *pair in games if n == day for club in pair) for day in range(1, 2 * half + 1)]
    venues = [[home == club for _, home, away in sorted(games) if club in (home, away)] for club in clubs]
    holds = {
        "each club plays once a round": all(some == sorted(clubs) for some in playing),
        "each club hosts each other once": sorted(game[1:] for game in games) == sorted(permutations(clubs, 2)),
        "the second half mirrors the first": {(n + half, b, a) for n, a, b in games if n <= half} <= set(games),
        "no three home or away games in a row": all(len(list(run)) < 3 for own in venues for _, run in groupby(own)),
    }
    return [rule for rule, kept in holds.items() if not kept]


def simulated(seasons: int, size: int, rng: np.random.Generator) -> list[pd.DataFrame]:
    """Seasons by the circle method. After each, one club is relegated and another takes its place."""
    tables, half = [], size - 1
    for year in range(seasons):
        clubs, rows = rng.permutation(TOWNS[year : year + size]), []
        for day in range(half):
            games = [((day + step) % half, (day - step) % half)[:: (-1) ** step] for step in range(1, size // 2)]
            # Turning the last three of these keeps anyone from three home games where the halves meet.
            games.append((day, half)[:: (-1) ** (day + (day < half - 3))])
            for a, b in clubs[games]:
                rows += [(day + 1, a, b), (day + 1 + half, b, a)]
        start = pd.Timestamp(2020 + year, 8, 15)
        rows = [
            (f"Matchday {n}", f"{start + pd.Timedelta(weeks=n):%d.%m.%Y}", a, b, "{}:{}".format(*rng.poisson(1.4, 2)))
            for n, a, b in sorted(rows)
        ]
        tables.append(pd.DataFrame(rows, columns=["Round", "Date", "Home", "Away", "Score"]))
    return tables


def read(folder: Path) -> list[pd.DataFrame]:
    """The Bundesliga seasons of openfootball, each in a folder of its own."""
    tables = []
    for file in sorted(folder.glob("*/de.1.json")):
        matches = json.loads(file.read_text(encoding="utf-8"))["matches"]
        rows = [(m["round"], m["date"], m["team1"], m["team2"], "{}:{}".format(*m["score"]["ft"])) for m in matches]
        tables.append(pd.DataFrame(rows, columns=["Round", "Date", "Home", "Away", "Score"]))
    return tables


def wishes(clubs: list[str], each: int, rng: np.random.Generator) -> list[tuple[str, int]]:
    """Clubs, and rounds in which they would rather play away, since the stadium has another booking."""
    return [(club, int(n) + 1) for club in clubs for n in rng.choice(2 * len(clubs) - 2, each, replace=False)]
