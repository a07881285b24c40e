import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn import compose, ensemble, linear_model, neural_network, svm, tree
from sklearn import preprocessing as prep
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from seasoned import InputError
from seasoned.predictors import as_predictor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore:X does not have valid")
NUMBERS = ["fly ash", "tiny", "huge", "whole"]
FEW = {"n_estimators": 5, "max_depth": 4, "random_state": 0}
SMALL = {"hidden_layer_sizes": (6, 5), "max_iter": 5, "random_state": 0}
REGRESSORS = [
    linear_model.Ridge(),
    linear_model.PoissonRegressor(),
    linear_model.SGDRegressor(),
    svm.LinearSVR(),
    svm.SVR(kernel="linear"),
    tree.DecisionTreeRegressor(),
    ensemble.RandomForestRegressor(**FEW),
    ensemble.ExtraTreesRegressor(**FEW),
    ensemble.GradientBoostingRegressor(**FEW),
    ensemble.HistGradientBoostingRegressor(max_iter=5, loss="poisson"),
    *(neural_network.MLPRegressor(**SMALL, activation=name) for name in ("relu", "tanh", "logistic", "identity")),
    LGBMRegressor(n_estimators=5, verbose=-1),
    XGBRegressor(**FEW),
    GridSearchCV(linear_model.Lasso(), {"alpha": [0.1, 1]}, cv=2),
]
CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    svm.LinearSVC(),
    tree.DecisionTreeClassifier(max_depth=5),
    ensemble.RandomForestClassifier(**FEW),
    ensemble.GradientBoostingClassifier(**FEW),
    ensemble.HistGradientBoostingClassifier(max_iter=5),
    neural_network.MLPClassifier(**SMALL),
]
BINARY = [ensemble.GradientBoostingClassifier(**FEW, loss="exponential"), svm.SVC(kernel="linear")]


def piped(model, scaler=None, encoder=None):
    scaler, encoder = scaler or prep.StandardScaler(), encoder or prep.OneHotEncoder()
    return make_pipeline(
        compose.make_column_transformer((encoder, ["grade", "colour"]), (scaler, NUMBERS)), clone(model)
    )


def assert_same_values(model, x, edges):
    predictor = as_predictor(model)
    assert (predictor.predict(x.iloc[0][::-1]) == predictor.predict(x[:1])).all()
    rows, tolerance = edges(predictor, x), 1e-5 if predictor.float32 else 1e-9
    np.testing.assert_allclose(predictor.predict(rows[rows.columns[::-1]]), model.predict(rows), tolerance, tolerance)


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_a_regressor_in_a_pipeline_predicts_as_it_does_at_and_beside_every_threshold(model, table, edges):
    x, y = table
    assert_same_values(piped(model).fit(x, y - y.min() + 1), x, edges)


@pytest.mark.parametrize("model", REGRESSORS[5:10], ids=repr)
def test_trees_on_raw_numbers(model, table, edges):
    x, y = table
    assert_same_values(clone(model).fit(x[NUMBERS], y - y.min() + 1), x[NUMBERS], edges)


@pytest.mark.parametrize(
    ("model", "count"), [*((m, n) for m in CLASSIFIERS for n in (2, 3)), *((m, 2) for m in BINARY)], ids=repr
)
def test_a_classifier_gives_the_same_scores_probabilities_and_class(model, count, table, edges):
    x, y = table
    model = piped(model).fit(x, np.array(["low", "mid", "high"])[np.digitize(y, [0, 1.5][: count - 1])])
    predictor = as_predictor(model)
    rows = edges(predictor, x)
    assert predictor.has_probabilities == hasattr(model, "predict_proba")
    if predictor.has_probabilities:
        np.testing.assert_allclose(predictor.predict_proba(rows), model.predict_proba(rows), atol=1e-9)
    if hasattr(model, "decision_function"):
        np.testing.assert_allclose(predictor.scores(rows).squeeze(), model.decision_function(rows), atol=1e-9)
    assert (predictor.predict(rows) == model.predict(rows)).all()


@pytest.mark.parametrize(
    ("scaler", "encoder"),
    [
        (prep.MinMaxScaler((-3, 7)), prep.OneHotEncoder(drop="first", sparse_output=False)),
        (prep.RobustScaler(), prep.OneHotEncoder(max_categories=2, handle_unknown="infrequent_if_exist")),
        (prep.MaxAbsScaler(), prep.OrdinalEncoder()),
        (make_pipeline(SimpleImputer(), prep.StandardScaler(), SelectKBest(f_regression, k=3)), prep.TargetEncoder()),
        (
            prep.StandardScaler(with_mean=False),
            make_pipeline(prep.OneHotEncoder(sparse_output=False), prep.StandardScaler()),
        ),
    ],
)
@pytest.mark.parametrize("model", [linear_model.Ridge(), tree.DecisionTreeRegressor(max_depth=7)], ids=repr)
def test_each_step_is_folded_in_exactly(model, scaler, encoder, table, edges):
    assert_same_values(piped(model, scaler, encoder).fit(*table), table[0], edges)


def test_histogram_boosting_with_its_own_categories_and_a_split_on_missing_values(table, edges):
    x, y = table
    gappy = x.assign(tiny=x["tiny"].where(y < 2))
    model = ensemble.HistGradientBoostingRegressor(max_iter=8).fit(gappy, y)
    assert np.isinf(as_predictor(model).core.threshold).any()
    assert_same_values(model, x, edges)


@pytest.mark.parametrize(
    "model",
    [
        linear_model.LinearRegression(),
        ensemble.RandomForestRegressor(**FEW),
        neural_network.MLPRegressor(**SMALL),
        MultiOutputRegressor(ensemble.GradientBoostingRegressor(**FEW)),
        MultiOutputRegressor(neural_network.MLPRegressor(**SMALL)),
    ],
    ids=repr,
)
def test_several_outputs(model, table, edges):
    x, y = table
    assert_same_values(piped(model).fit(x, np.column_stack([y, y**2])), x, edges)


def test_a_forest_of_several_targets_gives_the_chances_of_all_their_classes(table):
    x, y = table[0][NUMBERS], table[1]
    model = ensemble.RandomForestClassifier(**FEW).fit(x, np.column_stack([y > 0, np.digitize(y, [-1, 1])]))
    np.testing.assert_allclose(as_predictor(model).predict(x), np.hstack(model.predict_proba(x)), atol=1e-12)


def test_a_classifier_of_one_class_is_refused():
    with pytest.raises(InputError, match="one class only"):
        as_predictor(tree.DecisionTreeClassifier().fit([[0], [1]], [1, 1]))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (svm.SVR(), "SVR has a kernel that is not linear"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor is not supported"),
        (linear_model.SGDOneClassSVM(), "SGDOneClassSVM is not supported"),
        (make_pipeline(PCA(), linear_model.Ridge()), r"PCA\(\) is not supported"),
        (make_pipeline(prep.MinMaxScaler(clip=True), linear_model.Ridge()), "clip=True"),
        (make_pipeline(prep.FunctionTransformer(np.abs), linear_model.Ridge()), "FunctionTransformer"),
        (ensemble.GradientBoostingRegressor(**FEW, init=svm.SVR()), "starts from SVR"),
        (type("Mine", (tree.DecisionTreeRegressor,), {"__module__": "mine"})(), "A Mine is not a model"),
    ],
)
def test_anything_else_is_refused_by_name(model, words, table):
    with pytest.raises(InputError, match=words):
        as_predictor(model.fit(table[0][NUMBERS], table[1]))


@pytest.mark.parametrize("model", [linear_model.Ridge(), piped(linear_model.Ridge()), LGBMRegressor(), XGBRegressor()])
def test_a_model_that_is_not_fitted_is_refused(model):
    with pytest.raises(InputError, match="not fitted"):
        as_predictor(model)
