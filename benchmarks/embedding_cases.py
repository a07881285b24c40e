"""The trained models of the embedding benchmark, and the side constraints under which each is maximized."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

INF = np.inf
# Each side constraint is (coefficients by column, lower, upper).
SIDES = {
    "concrete": [
        ({"cement": 1, "slag": 1, "ash": 1}, -INF, 450),
        ({"water": 1, "cement": -0.45}, 0, INF),
        (dict.fromkeys(["cement", "slag", "ash", "water", "superplastic", "coarseagg", "fineagg"], 1), 2300, 2400),
    ],
    "wine": [
        ({"free.sulfur.dioxide": 1, "total.sulfur.dioxide": -0.6}, -INF, 0),
        ({"alcohol": 1, "sulphates": 3}, -INF, 13.5),
        ({"fixed.acidity": 1, "volatile.acidity": 5, "citric.acid": 2}, 11, INF),
    ],
    "thermal": [
        ({"least": 1, "own": -1}, -INF, 0),
        ({"own": 1, "neighbours": 1, "others": 1}, -INF, -1.5),
    ],
}


@dataclass(frozen=True)
class Case:
    """Maximize `model` over `lower <= x <= upper` and `row_lower <= rows @ x <= row_upper`."""

    model: Any
    lower: np.ndarray
    upper: np.ndarray
    rows: np.ndarray
    row_lower: np.ndarray
    row_upper: np.ndarray

    def sides(self, x: list) -> list:
        """The side constraints on any modeller's variables."""
        sums = [sum(a * v for a, v in zip(row, x, strict=True) if a) for row in self.rows.tolist()]
        return [total >= side for total, side in zip(sums, self.row_lower.tolist(), strict=True) if side > -INF] + [
            total <= side for total, side in zip(sums, self.row_upper.tolist(), strict=True) if side < INF
        ]

    @property
    def ranges(self) -> list[tuple[float, float]]:
        return list(zip(self.lower.tolist(), self.upper.tolist(), strict=True))


def read_table(name: str, data: Path) -> pd.DataFrame:
    """A table whose last column is the target."""
    if name == "thermal":
        columns = ["own", "least", "neighbours", "others", "efficiency"]
        return pd.read_csv(data / "scc_thermal/ts20.txt", sep=r"\s+", skiprows=3, names=columns)
    if name == "wine":
        return pd.read_csv(data / "wine/red_wine_quality.csv", index_col=0)
    return pd.read_csv(data / "concrete/concrete.csv")


def fit_case(name: str, data: Path, seed: int = 0) -> Case:
    """A name is a model and a table, such as forest-50/wine, boosted-100/concrete or relu-2x16/thermal."""
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
    from sklearn.neural_network import MLPRegressor

    model_name, table_name = name.split("/")
    kind, size = model_name.split("-")
    table = read_table(table_name, data)
    x, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)
    rows = np.array([[terms.get(column, 0) for column in table.columns[:-1]] for terms, _, _ in SIDES[table_name]])
    sides = np.array([side[1:] for side in SIDES[table_name]], float).T
    if kind == "relu":
        # Standardized beforehand, so that every tool gets the bare network.
        depth, width = map(int, size.split("x"))
        model = MLPRegressor(hidden_layer_sizes=(width,) * depth, max_iter=300, random_state=seed)
        mean, spread = x.mean(axis=0), x.std(axis=0)
        x, y, sides, rows = (x - mean) / spread, (y - y.mean()) / y.std(), sides - rows @ mean, rows * spread
    elif kind == "forest":
        model = RandomForestRegressor(int(size), max_depth=6, random_state=seed)
    elif kind == "deep":
        model = GradientBoostingRegressor(n_estimators=int(size), max_depth=6, learning_rate=0.02, random_state=seed)
    else:
        sampled = {"subsample": 0.8, "subsample_freq": 1}
        model = LGBMRegressor(n_estimators=int(size), **sampled, random_state=seed, n_jobs=1, verbose=-1)
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, y)
    return Case(model, x.min(axis=0), x.max(axis=0), rows.astype(float), *sides)
