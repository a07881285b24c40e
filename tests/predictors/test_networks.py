import io

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

from seasoned import InputError
from seasoned.predictors import as_predictor

pytestmark = pytest.mark.filterwarnings("ignore")
EDGES = torch.tensor([[0, 1, 1, 2, 3], [1, 0, 2, 3, 0]])
NEIGHBOURS = torch.eye(4).index_put(tuple(EDGES), torch.tensor(0.5))


class Written(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x):
        return self.function(x, *self.layers)


def residual(x, first, second):
    hidden = first(x).relu_()
    hidden += x
    return second(torch.cat([hidden, x.float() / 2 - 1], dim=1))


def messages(x, layer):
    hidden = layer(x).relu()
    return torch.zeros(4, 3).index_add_(0, EDGES[1], hidden[EDGES[0]]).tanh().mean(0)


def stepped(x, cell):
    state = None
    for step in x.unbind(1):
        state = cell(step, state)
    return state[0]


@pytest.fixture(autouse=True)
def seeded_samples():
    torch.manual_seed(1)


torch.manual_seed(0)
MODULES = {
    "dense": (
        nn.Sequential(nn.Linear(3, 5), nn.BatchNorm1d(5), nn.LeakyReLU(0.1), nn.Dropout(), nn.Linear(5, 4), nn.Tanh()),
        (1, 3),
    ),
    "steep leak": (nn.Sequential(nn.Linear(3, 5), nn.LeakyReLU(-2), nn.Linear(5, 1), nn.Sigmoid()), (1, 3)),
    "softmax": (nn.Sequential(nn.Linear(3, 5), nn.Sigmoid(), nn.Linear(5, 3), nn.Softmax(1)), (1, 3)),
    "skip": (Written(residual, nn.Linear(3, 3), nn.Linear(6, 2)), (1, 3)),
    "convolution": (
        nn.Sequential(
            *(nn.Conv2d(2, 4, 3, padding="same", groups=2), nn.ReLU(), nn.BatchNorm2d(4), nn.MaxPool2d(3, 2, 1)),
            *(nn.Conv2d(4, 2, 2, stride=(1, 2), padding=1, dilation=(2, 1), bias=False), nn.AvgPool2d(2, 2, 1)),
            *(nn.Flatten(), nn.Linear(8, 2)),
        ),
        (1, 2, 6, 5),
    ),
    "ragged pools": (
        nn.Sequential(nn.Conv1d(1, 2, 2), nn.MaxPool1d(2, ceil_mode=True), nn.AvgPool1d(3, 2, 1, ceil_mode=True)),
        (1, 1, 8),
    ),
    "global pools": (
        Written(lambda x, a, b: a(x) - b(x), nn.AdaptiveMaxPool2d(1), nn.AdaptiveAvgPool2d(1)),
        (1, 2, 3, 3),
    ),
    "graph": (
        Written(lambda x, a, b: b(NEIGHBOURS @ a(NEIGHBOURS @ x).relu()), nn.Linear(2, 3), nn.Linear(3, 1)),
        (4, 2),
    ),
    "messages": (Written(messages, nn.Linear(2, 3)), (4, 2)),
    "lstm": (Written(lambda x, a, b: b(a(x)[0][:, -1]), nn.LSTM(2, 3, batch_first=True), nn.Linear(3, 1)), (1, 4, 2)),
    "deep lstm": (
        Written(
            lambda x, a: torch.cat([(y := a(x))[0].flatten(), y[1][1].flatten()]), nn.LSTM(2, 2, 2, bidirectional=True)
        ),
        (3, 1, 2),
    ),
    "lstm cell": (Written(stepped, nn.LSTMCell(2, 3)), (1, 3, 2)),
}


def exported(module, shape):
    file = io.BytesIO()
    torch.onnx.export(module, (torch.zeros(shape),), file, dynamo=False, input_names=["x"])
    return file.getvalue()


def outputs(predictor, samples):
    return predictor.link(predictor.scores(samples))


@pytest.mark.parametrize("name", MODULES)
def test_a_module_and_its_onnx_file_predict_as_pytorch_does(name, tmp_path):
    module, shape = MODULES[name]
    for layer in module.modules():
        if hasattr(layer, "running_var"):
            layer.running_mean.normal_(), layer.running_var.uniform_(0.5, 2)
    samples = 2 * torch.randn(30, *shape)
    predictor = as_predictor(module, shape=shape)
    with torch.no_grad():
        expected = np.array([module.eval()(sample).numpy().ravel() for sample in samples])
    np.testing.assert_allclose(outputs(predictor, samples), expected, atol=1e-5)
    if name != "messages":  # PyTorch exports repeated indices wrongly.
        (tmp_path / "model").write_bytes(exported(module, shape))
        np.testing.assert_allclose(outputs(as_predictor(tmp_path / "model"), samples), expected, atol=1e-5)


def test_a_dense_module_tells_its_shape_and_its_last_activation_is_the_link():
    assert as_predictor(MODULES["steep leak"][0]).link.function == "sigmoid"
    assert as_predictor(MODULES["softmax"][0]).classes == [0, 1, 2]
    with pytest.raises(InputError, match="shape="):
        as_predictor(MODULES["lstm"][0])


@pytest.mark.parametrize("padding", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_padding_by_name_as_keras_exports_it(padding):
    model = onnx.load_from_string(exported(nn.Sequential(nn.Conv2d(1, 2, (2, 3), 2), nn.MaxPool2d(2, 1)), (1, 1, 5, 6)))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for node in model.graph.node:
        next(each for each in node.attribute if each.name == "pads").CopyFrom(
            onnx.helper.make_attribute("auto_pad", padding)
        )
    sample = torch.randn(1, 1, 5, 6).numpy()
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": sample})[0]
    np.testing.assert_allclose(as_predictor(model).predict(sample).ravel(), expected.ravel(), atol=1e-5)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (nn.functional.gelu, "gelu"),
        (lambda x: x.clamp(max=1e6), "clamp"),
        (lambda x: x if x.sum() > 0 else -x, "gt"),
        (lambda x: x / x.sum(), "not linear"),
        (lambda x: x @ x.T, "not linear"),
        (lambda x: x.softmax(1) * 2, "computes on from a softmax"),
        (lambda x: (x[:, :1].relu_(), x)[1], "through a view"),
        (lambda x: x + torch.randn(3), "random numbers"),
        (lambda x: torch.Tensor(x) * 2, "rebuilds a tensor"),
        (lambda x: x.to(torch.int64), "to is not supported"),
        (lambda x: (x, x), "returns a tuple"),
    ],
)
def test_any_other_operation_is_refused_by_name(function, words):
    with pytest.raises(InputError, match=words):
        as_predictor(Written(function), shape=(1, 3))


def test_any_other_onnx_operator_is_refused_by_name():
    with pytest.raises(InputError, match="Elu"):
        as_predictor(onnx.load_from_string(exported(nn.ELU(), (1, 3))))
