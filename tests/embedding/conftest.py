import itertools
import warnings

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def quiet_fits():
    with warnings.catch_warnings(action="ignore"):
        yield


@pytest.fixture(scope="session")
def table():
    """Three inputs that are whole numbers from 0 to 8, and a bumpy target."""
    random = np.random.default_rng(0)
    x = random.integers(0, 9, (300, 3)).astype(float)
    return x, np.sin(x[:, 0]) * x[:, 1] - (x[:, 2] - 3) ** 2 / 5 + random.normal(size=300)


@pytest.fixture(scope="session")
def grid():
    """Every point of those inputs that has a sum of at most 12."""
    return np.array([point for point in itertools.product(range(9), repeat=3) if sum(point) <= 12], float)


@pytest.fixture
def budgeted():
    """Gives a host integer inputs whose feasible points are the `grid`."""

    def inputs(user):
        x = [user.variable(0, 8, True) for _ in range(3)]
        user.limit(user.linear(*((1, variable) for variable in x)), upper=12)
        return x

    return inputs
