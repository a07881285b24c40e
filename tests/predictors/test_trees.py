from dataclasses import replace

import lightgbm
import numpy as np
import pytest

from seasoned.predictors.importers.lightgbm import from_booster

SAMPLES = np.random.default_rng(0).normal(size=(600, 4)).round(1)


def fitted(labels, **settings):
    return lightgbm.train({"verbose": -1, "num_threads": 1, **settings}, lightgbm.Dataset(SAMPLES, labels), 20)


def test_scores_are_lightgbms_own_at_and_beside_every_threshold():
    booster = fitted(SAMPLES[:, 0] * SAMPLES[:, 1] > 0.2, objective="binary")
    trees = from_booster(booster)
    cuts = trees.threshold[(trees.feature >= 0) & (np.abs(trees.threshold) > 1e-30)]
    points = np.random.default_rng(1).choice([*cuts, *np.nextafter(cuts, np.inf), 0], (5000, 4))
    assert trees.predict(points) == pytest.approx(booster.predict(points, raw_score=True), abs=1e-12)


@pytest.mark.parametrize(("field", "value"), [("children", 0), ("children", 10**6), ("feature", 4), ("roots", -1)])
def test_an_index_out_of_range_or_a_cycle_is_refused(field, value):
    trees = from_booster(fitted(SAMPLES[:, 0]))
    broken = getattr(trees, field).copy()
    broken[0] = value
    with pytest.raises(ValueError, match="does not exist"):
        replace(trees, **{field: broken})
