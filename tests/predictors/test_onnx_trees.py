import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from sklearn import ensemble, neural_network
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seasoned import InputError
from seasoned.predictors import as_predictor

pytestmark = pytest.mark.filterwarnings("ignore")
FEW = {"n_estimators": 5, "random_state": 0}


def run(model, rows, kind=np.float32):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"X": np.asarray(rows, kind)})


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (ensemble.RandomForestRegressor(**FEW, max_depth=4), 0),
        (make_pipeline(StandardScaler(), ensemble.GradientBoostingRegressor(**FEW)), 0),
        (make_pipeline(StandardScaler(), neural_network.MLPRegressor(hidden_layer_sizes=5, max_iter=3)), 0),
        *((ensemble.RandomForestClassifier(**FEW, max_depth=4), count) for count in (2, 3)),
        *((ensemble.GradientBoostingClassifier(**FEW), count) for count in (2, 3)),
        *((make_pipeline(StandardScaler(), neural_network.MLPClassifier(5, max_iter=3)), count) for count in (2, 3)),
    ],
)
def test_an_exported_model_predicts_as_onnx_runtime_does(model, count, table, edges):
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)  # It lags behind scikit-learn's releases.
    x, y = table[0].iloc[:, :4], table[1]
    model.fit(x.to_numpy(), np.array(["a", "b", "c"])[np.digitize(y, [0, 1.5][: count - 1])] if count else y)
    graph = skl2onnx.to_onnx(model, x.to_numpy(np.float32)[:1])
    predictor = as_predictor(graph)
    results = run(graph, rows := edges(predictor, x))
    if count:
        np.testing.assert_allclose(predictor.predict_proba(rows), [[*row.values()] for row in results[1]], atol=1e-5)
        assert (predictor.predict(rows) == results[0]).all()
    else:
        np.testing.assert_allclose(predictor.predict(rows), results[0].ravel(), atol=1e-5)


def graph_of(operator, kind, **settings):
    node = helper.make_node(operator, ["X"], ["Y"], domain="ai.onnx.ml", n_targets=1, **settings)
    result = kind if operator == "TreeEnsemble" else TensorProto.FLOAT
    ends = (
        [helper.make_tensor_value_info("X", kind, [None, 1])],
        [helper.make_tensor_value_info("Y", result, [None, 1])],
    )
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5 if operator == "TreeEnsemble" else 3)]
    return helper.make_model(helper.make_graph([node], "trees", *ends), opset_imports=versions, ir_version=10)


def older(mode, kind, aggregate="AVERAGE"):
    splits = {"treeids": [0, 0, 0, 1], "nodeids": [0, 1, 2, 0], "featureids": [0] * 4, "values": [2.0, 0, 0, 0]}
    splits |= {"modes": [f"BRANCH_{mode}", *["LEAF"] * 3], "truenodeids": [2, 0, 0, 0], "falsenodeids": [1, 0, 0, 0]}
    leaves = {"treeids": [0, 0, 1], "nodeids": [1, 2, 0], "ids": [0] * 3, "weights": [1.0, 5.0, 0.5]}
    settings = {f"nodes_{k}": v for k, v in splits.items()} | {f"target_{k}": v for k, v in leaves.items()}
    return graph_of("TreeEnsembleRegressor", kind, base_values=[7.0], aggregate_function=aggregate, **settings)


def newer(mode, kind):
    def tensor(values, dtype=None):
        return numpy_helper.from_array(np.array(values, dtype or helper.tensor_dtype_to_np_dtype(kind)))

    splits = {"featureids": [0], "splits": tensor([2]), "modes": tensor([mode], np.uint8)}
    splits |= {"trueleafs": [1], "truenodeids": [1], "falseleafs": [1], "falsenodeids": [0]}
    settings = {f"nodes_{k}": v for k, v in splits.items()} | {"leaf_targetids": [0, 0], "leaf_weights": tensor([1, 5])}
    settings |= {"membership_values": tensor([0, 2, np.nan])} if mode == 6 else {}
    return graph_of("TreeEnsemble", kind, tree_roots=[0], **settings)


@pytest.mark.parametrize("kind", [TensorProto.FLOAT, TensorProto.DOUBLE])
@pytest.mark.parametrize(
    ("make", "mode"),
    [*((older, mode) for mode in ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]), *((newer, n) for n in range(7))],
)
def test_every_mode_of_both_generations(make, mode, kind):
    predictor = as_predictor(graph := make(mode, kind))
    steps = np.array([0, 2.0**-51, 2.0**-24, 2.0**-24 + 2.0**-51, 2.0**-23, 2.0**-23 + 2.0**-51, 1])
    rows = np.array(predictor.inputs[0].categories or [*2 - steps, *2 + steps])[:, None]
    assert predictor.predict(rows) == pytest.approx(run(graph, rows, helper.tensor_dtype_to_np_dtype(kind))[0].ravel())


def test_an_aggregate_that_is_no_sum_is_refused():
    with pytest.raises(InputError, match="MAX"):
        as_predictor(older("LEQ", TensorProto.FLOAT, "MAX"))
