import numpy as np
import pandas as pd
import pytest

from seasoned.predictors import TreeEnsemble


@pytest.fixture(scope="session")
def table():
    """Numbers of size 1, 1e-6 and 1e9, whole numbers, and two categorical columns; then a target."""
    rng = np.random.default_rng(0)
    plain, tiny, huge = rng.normal(size=(3, 400))
    whole, colour, grade = (
        rng.integers(-3, 4, 400),
        rng.choice(["red", "green", "blue"], 400),
        rng.choice([3, 7, 9], 400),
    )
    x = pd.DataFrame({"fly ash": plain, "tiny": tiny * 1e-6, "huge": (huge + 5) * 1e9, "whole": whole.astype(float)})
    y = plain * tiny + huge + whole / 2 + 2 * (colour == "green") - (grade == 7)
    return x.assign(colour=pd.Categorical(colour), grade=pd.Categorical(grade)), y


@pytest.fixture(scope="session")
def edges():
    def rows_at_thresholds(predictor, x, count=1500):
        """Rows of the table, with about half of their numbers moved onto a threshold or the float next to it."""
        rng, core = np.random.default_rng(1), predictor.core
        rows = x.iloc[rng.integers(len(x), size=count)].reset_index(drop=True)
        for index, name in enumerate(x.columns if isinstance(core, TreeEnsemble) else ()):
            cuts = core.threshold[(core.feature == index) & np.isfinite(core.threshold)]
            if len(cuts) and not core.levels[index]:
                near = [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), *cuts.astype(np.float32), 0]
                rows[name] = np.where(rng.random(count) < 0.5, rng.choice(near, count), rows[name])
        return rows

    return rows_at_thresholds


@pytest.fixture(autouse=True)
def seeded_fits():
    """A model without a `random_state` draws from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002
