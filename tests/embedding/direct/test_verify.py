import itertools

import lightgbm
import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from seasoned import InputError, as_predictor, optimize, verify

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (300, 2))
Y = np.array(["a", "b", "c"])[np.digitize(X[:, 0] ** 2 + X[:, 1] + RNG.normal(size=300) / 9, [0, 0.6])]
GRID = np.array(list(itertools.product(np.linspace(-1, 1, 201), repeat=2)))
MODELS = [
    RandomForestClassifier(4, random_state=0),  # Its votes often tie.
    lightgbm.LGBMClassifier(n_estimators=5, num_leaves=5, verbose=-1),
    MLPClassifier((12, 6), solver="lbfgs", max_iter=30, random_state=0),
    LogisticRegression(),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("point", X[:3])
def test_the_nearest_counterexample_is_real_and_none_on_a_fine_grid_is_nearer(model, point):
    label, units = model.fit(X, Y).predict([point])[0], np.array([1, 2])
    verdict = verify(model, (-1, 1), nearest=point, units=units)
    nearest = (np.abs(GRID - point) / units).max(axis=1)[model.predict(GRID) != label].min()
    assert verdict.status == "refuted" and not verdict and model.predict([verdict.x])[0] != label
    assert verdict.distance == pytest.approx((np.abs(verdict.x - point) / units).max())
    assert verdict.distance * (1 - 2e-4) <= verdict.bound <= nearest
    reach = 0.99 * verdict.bound * units
    assert verify(model, np.clip([point - reach, point + reach], -1, 1), label=label)


@pytest.mark.parametrize("model", MODELS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("method", ["auto", "mip"])
def test_a_limit_on_an_output_is_proved_just_beyond_the_optimum_and_refuted_just_short(model, method):
    model.fit(X, Y == "b")
    for maximize, name, step in (True, "at_most", 1e-3), (False, "at_least", -1e-3):
        best = optimize(model, (-0.3, 0.3), maximize).objective
        assert verify(model, (-0.3, 0.3), method=method, **{name: best + step}).status == "proved"
        verdict = verify(model, (-0.3, 0.3), method=method, **{name: best - step})
        assert verdict.status == "refuted" and (model.predict_proba([verdict.x])[0, 1] - best + step) * step > 0
    assert verify(model, (-0.3, 0.3), at_least=best, at_most=1)


def test_pytorch_confirms_an_adversarial_image_in_float32():
    torch.manual_seed(1)
    layers = torch.nn.Conv2d(1, 2, 3), torch.nn.ReLU(), torch.nn.MaxPool2d(2), torch.nn.Flatten(), torch.nn.Linear(8, 3)
    module, image = torch.nn.Sequential(*layers), torch.rand(1, 1, 6, 6)
    verdict = verify(as_predictor(module, shape=image.shape), (-3, 3), nearest=image)
    changed = torch.tensor(verdict.x, dtype=torch.float32).reshape(image.shape)
    assert module(changed).argmax() != module(image).argmax()
    assert 0 < verdict.bound <= verdict.distance <= 1.02 * verdict.bound


def test_without_time_nothing_is_claimed():
    most = optimize(MODELS[2].fit(X, Y), (-1, 1), output="b").objective
    assert verify(MODELS[2], (-1, 1), at_most=most, output="b", time_limit=1e-9).status == "unknown"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "no property"),
        ({"label": "d"}, "class is 'd'"),
        ({"at_most": 0.5}, "class is None"),
        ({"nearest": [0]}, "2 inputs"),
    ],
)
def test_an_unclear_property_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        verify(MODELS[3].fit(X, Y), (-1, 1), **arguments)


def test_nothing_is_proved_over_a_range_that_is_the_wrong_way_round():
    with pytest.raises(InputError, match="x1 no value"):
        verify(MODELS[3].fit(X, Y), ([-1, 1], [1, -1]), label="a")


@pytest.mark.parametrize("label", "abc")
@pytest.mark.parametrize("reach", [0.1, 0.3, 0.5, 1])
def test_an_output_that_just_meets_its_limit_is_no_counterexample(label, reach):
    model, region = MODELS[1].fit(X, Y), (-reach, reach)
    least, most = (optimize(model, region, maximize, output=label, gap=0).objective for maximize in (False, True))
    assert verify(model, region, output=label, at_least=least, at_most=most)


@pytest.mark.parametrize("seed", range(3))
def test_a_softmax_over_whole_numbers_is_proved(seed):
    model = MLPClassifier((4,), solver="lbfgs", max_iter=30, random_state=seed).fit(np.c_[X, X[::-1, 0]] * 5 + 5, Y)
    grid = np.array(list(itertools.product(range(11), repeat=3)))
    best = optimize(model, (0, 10), constraints=([1, 2, 1], None, 17), integrality=1, output="b", time_limit=120)
    assert best.status == "optimal"
    assert best.objective == pytest.approx(model.predict_proba(grid[grid @ [1, 2, 1] <= 17])[:, 1].max())
