import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from seasoned import InputError
from seasoned.predictors import as_predictor

LIGHT = {"n_estimators": 8, "num_leaves": 8, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}
EXTREME = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}


def assert_same(predictor, predict, rows, method="predict"):
    tolerance = 1e-5 if predictor.float32 else 1e-9
    np.testing.assert_allclose(getattr(predictor, method)(rows), predict(rows), tolerance, tolerance)


def between_0_and_1(y):
    return (y - y.min() + 0.1) / (np.ptp(y) + 0.2)


@pytest.mark.parametrize(
    "settings",
    [
        *({"objective": name} for name in ("l2", "poisson", "gamma", "cross_entropy", "cross_entropy_lambda")),
        {"reg_sqrt": True},
        {"boosting_type": "dart", "skip_drop": 0, "drop_rate": 0.5},
        {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1},
        {"linear_tree": True},
        {"min_child_samples": 1000},
    ],
    ids=repr,
)
def test_lightgbm_predicts_the_same_from_the_object_and_from_its_file(settings, table, edges, tmp_path):
    x, y = table
    model = lightgbm.LGBMRegressor(**LIGHT | settings).fit(x, between_0_and_1(y))
    model.booster_.save_model(tmp_path / "model")
    for source in model, model.booster_, tmp_path / "model":
        assert_same(predictor := as_predictor(source), model.predict, edges(predictor, x))


@pytest.mark.parametrize(
    "settings",
    [
        *({"objective": name} for name in ("reg:squarederror", "count:poisson", "reg:tweedie", "reg:logistic")),
        {"objective": "binary:logitraw"},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]},
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.7, "max_cat_to_onehot": 1},
    ],
    ids=repr,
)
def test_xgboost_predicts_the_same_from_the_object_and_from_its_files(settings, table, edges, tmp_path):
    x, y = table
    model = xgboost.XGBRegressor(**EXTREME | settings).fit(x, between_0_and_1(y))
    for name in "model.json", "model.ubj":
        model.save_model(tmp_path / name)
    for source in model, *tmp_path.iterdir():
        assert_same(predictor := as_predictor(source), model.predict, edges(predictor, x))


@pytest.mark.parametrize(
    "settings",
    [{}, {"multi_strategy": "multi_output_tree"}, {"booster": "gblinear"}, {"tree_method": "exact", "gamma": 20}],
)
def test_xgboost_with_several_outputs(settings, table, edges):
    x, y = table[0][["fly ash", "whole"]], table[1]
    model = xgboost.XGBRegressor(n_estimators=5, n_jobs=1, **settings).fit(x, np.column_stack([y, y**2]))
    assert_same(predictor := as_predictor(model), model.predict, edges(predictor, x))


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (lightgbm.LGBMClassifier(**LIGHT, sigmoid=0.7), 2),
        (lightgbm.LGBMClassifier(**LIGHT, linear_tree=True), 3),
        (lightgbm.LGBMClassifier(**LIGHT, objective="multiclassova"), 3),
        (xgboost.XGBClassifier(**EXTREME), 2),
        (xgboost.XGBClassifier(**EXTREME), 3),
        (xgboost.XGBClassifier(**EXTREME, objective="binary:hinge"), 2),
    ],
)
def test_classifiers(model, count, table, edges):
    x, y = table
    predictor = as_predictor(model.fit(x, np.digitize(y, [0, 1.5][: count - 1])))
    assert_same(predictor, model.predict, rows := edges(predictor, x))
    if model.objective != "binary:hinge":
        assert_same(predictor, model.predict_proba, rows, "predict_proba")


def test_early_stopping_counts_where_the_framework_counts_it(table):
    x, y = table
    watched = {"eval_set": [(x, np.random.default_rng(0).permutation(y))]}
    with warnings.catch_warnings(action="ignore"):  # LightGBM 4.7 has a newer spelling, which the older lack.
        light = lightgbm.LGBMRegressor(**LIGHT).fit(x, y, eval_set=[(x, -y)], callbacks=[lightgbm.early_stopping(3)])
    extreme = xgboost.XGBRegressor(**EXTREME, early_stopping_rounds=3).fit(x, y, **watched, verbose=False)
    booster = extreme.get_booster()
    assert extreme.best_iteration + 1 < booster.num_boosted_rounds()
    assert_same(as_predictor(light), light.predict, x)
    assert_same(as_predictor(extreme), extreme.predict, x)
    assert_same(as_predictor(booster), lambda rows: booster.predict(xgboost.DMatrix(rows, enable_categorical=True)), x)


def test_categories_given_as_numbers_in_an_array(table):
    x, y = table[0][["whole", "grade"]].to_numpy(float), table[1]
    light = lightgbm.LGBMRegressor(**LIGHT).fit(x, y, categorical_feature=[1])
    extreme = xgboost.XGBRegressor(**EXTREME, feature_types=["q", "c"]).fit(x, y)
    rows = np.column_stack([np.zeros(12), np.arange(12)])
    for model in light, extreme:
        assert_same(as_predictor(model, categories={"x1": range(12)}), model.predict, rows)
        with pytest.raises(InputError, match="x1 is given 10"):
            as_predictor(model).predict(rows[10:])


def test_categories_that_a_framework_does_not_record_are_asked_for(table):
    x, y = table
    ordered = x.assign(grade=x["grade"].cat.as_ordered())
    accented = x.assign(colour=x["colour"].cat.rename_categories({"blue": "bleu foncé"}))
    for model, rows, name in (
        (lightgbm.LGBMRegressor(**LIGHT), ordered, "grade"),
        (xgboost.XGBRegressor(**EXTREME), accented, "colour"),
    ):
        with pytest.raises(InputError, match="categories="):
            as_predictor(model.fit(rows, y))
        assert_same(as_predictor(model, categories={name: rows[name].cat.categories}), model.predict, rows)


def test_a_number_that_stands_for_missing_is_refused():
    x = pd.DataFrame({"a": np.tile(np.arange(-3.0, 4), 60)})
    y = (x["a"] == 0) | (x["a"] < -2)
    for model in lightgbm.LGBMRegressor(**LIGHT, zero_as_missing=True), xgboost.XGBRegressor(**EXTREME, missing=0):
        with pytest.raises(InputError, match="as missing"):
            as_predictor(model.fit(x, y))


def test_xgboost_reads_the_zeros_of_a_sparse_matrix_as_missing(table):
    x, y = table
    model = make_pipeline(OneHotEncoder(), xgboost.XGBRegressor(**EXTREME)).fit(coded := x.iloc[:, 3:], y)
    assert_same(as_predictor(model), model.predict, coded)
    steps = make_column_transformer((OneHotEncoder(), ["colour"]), ("passthrough", ["whole"]), sparse_threshold=1)
    model = make_pipeline(steps, xgboost.XGBRegressor(**EXTREME))
    with pytest.raises(InputError, match="sparse matrix"):
        as_predictor(model.fit(x, y))
    model.set_params(columntransformer__sparse_threshold=0).fit(x, y)
    assert_same(as_predictor(model), model.predict, x)


def test_classifiers_with_the_objective_of_a_regressor(table):
    x, y = table[0], table[1] > 0
    model = xgboost.XGBClassifier(**EXTREME, objective="reg:logistic").fit(x, y)
    assert_same(as_predictor(model), model.predict, x)
    for other in model.set_params(objective="binary:logitraw"), lightgbm.LGBMClassifier(**LIGHT, objective="l2"):
        with pytest.raises(InputError, match="scores as chances"):
            as_predictor(other.fit(x, y))
