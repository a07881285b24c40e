import sys
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pytest
import xgboost
from fuzzing import caps, fuzz

import seasoned
from seasoned import InputError, as_predictor

SAVED = Path(__file__).parents[1] / "saved"
EXPECTED = {"trees": [0.526784055, 0.565178091], "network": [0.473500962, 0.704423446]}  # By LightGBM and scikit-learn.
X = np.random.default_rng(0).normal(size=(100, 3))
ONNX = {
    "model.onnx": """stump (float[1, 3] x) => (float[1, 1] y) {
        y = ai.onnx.ml.TreeEnsembleRegressor <
            n_targets = 1, nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2], nodes_featureids = [2, 0, 0],
            nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values = [0.5, 0.0, 0.0],
            nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0], target_treeids = [0, 0],
            target_nodeids = [1, 2], target_ids = [0, 0], target_weights = [1.0, 2.0]
        > (x)
    }""",
    "network.onnx": """dense (float[1, 3] x) => (float[2] y)
    <float[3, 2] weights = {1, 2, 3, 4, 5, 6}, float[2] bias = {1, -1}, int64[1] shape = {2}> {
        product = MatMul(x, weights)
        sum = Add(product, bias)
        units = Relu(sum)
        y = Reshape(units, shape)
    }""",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, y = tmp_path_factory.mktemp("models"), X.sum(axis=1)
    lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, y).booster_.save_model(folder / "model.txt")
    for name in "model.json", "model.ubj":
        xgboost.XGBRegressor(n_estimators=2, max_depth=2).fit(X, y).save_model(folder / name)
    for name, text in ONNX.items():
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 3]> {text}'), folder / name
        )
    return folder


@pytest.mark.parametrize("name", ["trees", "network"])
def test_files_of_format_1_open_and_survive_saving_again(name, tmp_path):
    rows = {"size": [0.5, 3.0], "colour": ["red", "blue"]}
    seasoned.load(SAVED / f"format-1-{name}.predictor").save(tmp_path / "again")
    predictor = as_predictor(tmp_path / "again")
    assert predictor.classes == ["no", "yes"]
    assert predictor.predict_proba(rows)[:, 1] == pytest.approx(EXPECTED[name])


@pytest.mark.parametrize("name", ["model.txt", "model.json"])
def test_line_ends_and_a_byte_order_mark_change_nothing(name, files, tmp_path):
    (tmp_path / "copy").write_bytes(b"\xef\xbb\xbf\n" + (files / name).read_bytes().replace(b"\n", b"\r\n"))
    assert (as_predictor(tmp_path / "copy").predict(X) == as_predictor(files / name).predict(X)).all()


@pytest.mark.parametrize("name", ["model.txt", "model.json", "model.ubj", "model.onnx", "network.onnx"])
def test_a_damaged_file_is_refused_by_name_or_still_a_model(name, files, tmp_path):
    def predict(predictor):
        assert len(predictor.core.scores(np.zeros((1, len(predictor.inputs))))) == 1

    predict(as_predictor(files / name))
    assert fuzz(as_predictor, files / name, tmp_path / name, 120, use=predict)["refused"]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("model.json", b'"num_feature":"3"', b'"num_feature":"2000000000"', "2,000,000,000 inputs"),
        ("model.json", b'"num_class":"0"', b'"num_class":"2000000000"', "2,000,000,000 outputs"),
        ("model.json", b'"tree_info":[0,', b'"tree_info":[2000000000,', "output that does not exist"),
        ("model.json", b'"attributes":', b'"attributes":' + b"[" * 100_000, "RecursionError"),
        ("model.txt", b"num_leaves=", b"num_leaves=200000000", "gained a node"),
        ("model.txt", b"Tree=1", b"", "lost or gained a tree"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_size_that_a_file_only_claims_is_refused_at_once(name, old, new, words, files, tmp_path):
    (tmp_path / name).write_bytes((files / name).read_bytes().replace(old, new))
    with caps(megabytes=200, seconds=2), pytest.raises(InputError, match=words):
        as_predictor(tmp_path / name)


def test_a_small_onnx_graph_cannot_ask_for_terabytes():
    graph = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        huge (float[1, 1] x) => (float[1, 1] y) <int64[2] sizes = {1000000, 1000000}> {
            filled = ConstantOfShape(sizes)
            y = Add(x, filled)
        }""")
    with caps(megabytes=300, seconds=5), pytest.raises(InputError, match="1,000,000,000,000 numbers in one array"):
        as_predictor(graph)


@pytest.mark.parametrize(
    ("content", "words"), [(b"", "not a trained model"), (b"\x80\x04N.", "pickle"), (None, "cannot be read")]
)
def test_what_is_no_model_is_named(content, words, tmp_path):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=words):
        as_predictor(tmp_path / "file")


def test_a_missing_extra_gives_the_command_and_boosters_need_no_framework(files, monkeypatch):
    for name in "onnx", "xgboost", "lightgbm":
        monkeypatch.setitem(sys.modules, name, None)
    assert as_predictor(files / "model.json").float32 and not as_predictor(files / "model.txt").float32
    with pytest.raises(InputError, match=r'pip install "\.\[onnx\]"'):
        as_predictor(files / "model.onnx")
