"""Inputs of size 1e9, where the LP's dual tolerance matters."""

import lightgbm
import numpy as np
import pytest
from witnesses import problem_of

import seasoned


@pytest.mark.parametrize("size", [1e7, 1e8, 1e9])
@pytest.mark.parametrize("seed", range(5))
def test_a_start_does_not_make_the_search_prune_the_optimum(seed, size):
    x = np.random.default_rng(seed).uniform(0, 10, (300, 3))
    y = 3 * np.sin(x[:, 0]) + x[:, 1] - 0.3 * x[:, 2] * x[:, 0]
    model = lightgbm.LGBMRegressor(n_estimators=6, num_leaves=6, verbose=-1).fit(x * size, y)
    ends = {"lower": [0, 0, 0, -99], "upper": [*[10 * size] * 3, 99], "row_lower": 12 * size, "row_upper": 12 * size}
    problem = problem_of([0, 0, 0, -1], [[1, 2, 1, 0]], integer=False, **ends)
    *inputs, output = problem.column_names
    embedding = seasoned.embed(problem, model, inputs, outputs=[output])
    start = dict(zip(inputs, np.array([2.5, 3.5, 2.5]) * size, strict=True))
    result = seasoned.improve(embedding.model, embedding, time_limit=20, start=start)
    best = seasoned.optimize(model, (0, 10 * size), constraints=([[1, 2, 1]], 12 * size, 12 * size), method="box")
    assert (result.status, -result.objective) == ("optimal", pytest.approx(best.objective, rel=1e-4))
