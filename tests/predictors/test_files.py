import sys
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import skl2onnx
import xgboost
from sklearn.ensemble import RandomForestRegressor

import seasoned
from seasoned import InputError, as_predictor

SAVED = Path(__file__).parents[1] / "saved"
EXPECTED = {"trees": [0.526784055, 0.565178091], "network": [0.473500962, 0.704423446]}  # By LightGBM and scikit-learn.
X = np.random.default_rng(0).normal(size=(100, 3))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, y = tmp_path_factory.mktemp("models"), X.sum(axis=1)
    lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, y).booster_.save_model(folder / "model.txt")
    for name in "model.json", "model.ubj":
        xgboost.XGBRegressor(n_estimators=2, max_depth=2).fit(X, y).save_model(folder / name)
    forest = RandomForestRegressor(2, max_depth=2).fit(X, y)
    (folder / "model.onnx").write_bytes(skl2onnx.to_onnx(forest, X.astype(np.float32)).SerializeToString())
    as_predictor(forest).save(folder / "model.predictor")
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


@pytest.mark.parametrize("name", ["model.txt", "model.json", "model.ubj", "model.onnx", "model.predictor"])
def test_a_cut_or_damaged_file_is_refused_by_name_or_still_a_model(name, files, tmp_path):
    content, rng, refused = (files / name).read_bytes(), np.random.default_rng(0), 0
    for trial, place in enumerate(rng.integers(min(len(content), 1500), size=150)):
        rest = bytes([rng.choice(list(b"-09 x\0\xff"))]) + content[place + 1 :] if trial % 5 else b""
        (tmp_path / "broken").write_bytes(content[:place] + rest)
        try:
            predictor = as_predictor(tmp_path / "broken")
        except InputError as error:
            assert str(error).startswith(str(tmp_path / "broken"))
            refused += 1
        else:
            assert len(predictor.core.scores(np.zeros((1, len(predictor.inputs))))) == 1
    assert refused >= 30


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
