import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from fuzzing import fuzz, saved_mutant

from seasoned import InputError, SeasonedError
from seasoned.errors import need_extra
from seasoned.neural import Training, mlp, new_mlp, ops, train

FRESH = new_mlp(np.random.default_rng(0), "net", [2, 16, 1])
RELEASED = Path(__file__).parents[1] / "saved" / "format-1.checkpoint"  # Of `train_mean`, stopped after five steps.


def distance_loss(weights, step, rng):
    x = ops.like(weights["net.0.w"], rng.uniform(-1, 1, (64, 2)))
    return ((mlp(weights, "net", x)[:, 0] - abs(x[:, 0] - x[:, 1])) ** 2).mean()


@pytest.mark.parametrize("operation", [ops.relu, ops.softmax, lambda x: ops.sum_into(x, ops.like(x, [2, 0, 2, 2]), 5)])
def test_arrays_and_tensors_agree(operation):
    x = np.random.default_rng(0).normal(0, 3, (4, 3)).astype(np.float32)
    assert operation(x).dtype == np.float32
    assert operation(x) == pytest.approx(ops.plain(operation(torch.tensor(x))), abs=1e-6)


def test_what_is_trained_on_tensors_runs_on_arrays():
    weights = train(FRESH, distance_loss, Training(300, rate=0.03))
    assert distance_loss(weights, 0, np.random.default_rng(1)) < 1e-3


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def interrupted(weights, step, rng):
        if step == 7:
            raise KeyboardInterrupt
        return distance_loss(weights, step, rng)

    training = Training(20, checkpoint=tmp_path / "run")
    with pytest.raises(KeyboardInterrupt):
        train(FRESH, interrupted, training)
    steps = []
    resumed = train(FRESH, lambda *given: steps.append(given[1]) or distance_loss(*given), training)
    whole = train(FRESH, distance_loss, Training(20))
    assert steps == list(range(7, 20))
    assert all((resumed[name] == whole[name]).all() for name in whole)
    with pytest.raises(InputError, match="checkpoint of Training, seed 0"):
        train(FRESH, distance_loss, replace(training, seed=1))
    with pytest.raises(InputError, match="shape"):
        train(new_mlp(np.random.default_rng(0), "net", [2, 8, 1]), distance_loss, training)


def train_mean(checkpoint=None):
    steps = []

    def loss(weights, step, rng):
        steps.append(step)
        return ((weights["w"] - weights["w"].new_tensor(rng.normal(3, 1, 2))) ** 2).sum()

    return train({"w": np.zeros(2, np.float32)}, loss, Training(10, rate=0.5, checkpoint=checkpoint), "Mean"), steps


def test_a_released_checkpoint_resumes_and_says_when_it_is_finished(tmp_path, caplog):
    path = shutil.copy(RELEASED, tmp_path)
    weights, steps = train_mean(path)
    assert steps == [5, 6, 7, 8, 9] and weights["w"] == pytest.approx(train_mean()[0]["w"])
    assert "finished" not in caplog.text
    assert train_mean(path)[1] == [] and "holds a finished training" in caplog.text


def test_a_damaged_checkpoint_is_refused_or_harmless(tmp_path):
    def read(path):
        try:
            assert np.isfinite(train_mean(path)[0]["w"]).all()
        except SeasonedError as error:
            if "no finite gradient" not in str(error):
                raise

    tally = fuzz(read, RELEASED, tmp_path / "run.checkpoint", 60, mutate=saved_mutant)
    assert tally["read"] and tally["refused"]


def test_a_checkpoint_that_cannot_be_written_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        train(FRESH, None, Training(5, checkpoint=tmp_path / "nowhere" / "run"))


def test_divergence_is_an_error():
    with pytest.raises(SeasonedError, match="no finite gradient at step 0"):
        train(FRESH, lambda *given: distance_loss(*given) * np.inf, Training(5))


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[neural\]"'):
        need_extra("no_such_module", "neural")
