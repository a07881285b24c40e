"""Imports an ONNX graph: a network, or a tree ensemble behind a scaler."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx.reference import ReferenceEvaluator
from scipy.sparse import csr_array

from seasoned.errors import InputError
from seasoned.predictors.importers import onnx_trees
from seasoned.predictors.importers.frame import Frame, at_most
from seasoned.predictors.importers.graph import Graph, Tensor
from seasoned.predictors.importers.layers import BEYOND, PADDING, lstm, windows
from seasoned.predictors.importers.onnx_trees import attributes, class_labels, unsupported
from seasoned.predictors.predictor import Predictor

FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
AFFINE = set(
    """Add Sub Neg Mul Div Sum Mean Gemm MatMul Einsum BatchNormalization ReduceSum ReduceMean GlobalAveragePool Pad
    Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Concat Split Slice Gather GatherElements GatherND
    ScatterElements ScatterND Scaler LinearRegressor""".split()  # noqa: SIM905
)


def from_file(path: Path, frame: Frame) -> Predictor:
    try:
        model = onnx.load(path, format="protobuf")
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError, OSError) as error:
        raise ValueError(str(error)) from None
    return convert(model, frame)


def convert(model: Any, frame: Frame) -> Predictor:
    graph = model.graph
    constants = {each.name: _widened(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1 or inputs[0].type.tensor_type.elem_type not in FLOATS:
        names = [each.name for each in inputs]
        raise InputError(f"The ONNX graph has the inputs {names}. Export it with one tensor of floats.")
    kind = inputs[0].type.tensor_type
    sizes = [size.dim_value for size in kind.shape.dim]
    shape = frame.shape or (*(size or 1 for size in sizes[:1]), *sizes[1:])
    if not shape or min(shape) < 1:
        raise InputError("The ONNX graph leaves the shape of its input open. Give it: as_predictor(model, shape=...).")
    frame, single = frame.reading(math.prod(shape)), kind.elem_type == FLOATS[0]
    result, nodes = _needed(graph)
    if any(node.op_type.startswith("TreeEnsemble") for node in nodes):
        return onnx_trees.convert(nodes, constants, frame, single)
    builder, versions = Graph(frame), {each.domain: each.version for each in model.opset_import}
    values: dict[str, Any] = constants | {"": None, inputs[0].name: builder.start(shape)}
    for node in nodes:
        given = [values[name] for name in node.input]
        values.update(zip(node.output, _results(builder, node, given, versions), strict=False))
    if not isinstance(values[result], Tensor):
        raise InputError(f"The ONNX graph's output {result} does not depend on its input. Export it again.")
    predictor = builder.predictor(values[result], float32=single)
    labels = class_labels(attributes(nodes[-1])) if nodes else []
    return replace(predictor, classes=labels, has_probabilities=True) if labels else predictor


def _widened(array: Any) -> Any:
    return np.asarray(array, float) if np.asarray(array).dtype.kind == "f" else array


def _needed(graph: Any) -> tuple[str, list[Any]]:
    """The first output that is no class label, and the nodes that it needs."""
    labels = (onnx.TensorProto.INT64, onnx.TensorProto.STRING)
    outputs = [each.name for each in graph.output if each.type.tensor_type.elem_type not in labels]
    if not outputs:
        raise InputError("The ONNX graph gives only labels. Export it with its scores or probabilities.")
    wanted, nodes = {outputs[0]}, []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            nodes.append(node)
            wanted.update(filter(None, node.input))
    return outputs[0], nodes[::-1]


def _results(graph: Graph, node: Any, given: list[Any], versions: dict[str, int]) -> list[Any]:
    """What a node gives: arrays where that is known now, and tensors where it depends on the input."""
    name, settings = node.op_type, attributes(node)
    if name in ("Shape", "Size"):
        given = [np.zeros(given[0].shape)]
    places = [place for place, value in enumerate(given) if isinstance(value, Tensor)]
    if name in ("Identity", "Dropout", "ZipMap") or (name == "Cast" and settings["to"] in FLOATS and places):
        return given[:1]
    if name in ("Mul", "Max") and places == [0, 1]:
        return [(graph.product if name == "Mul" else graph.larger)(*given)]
    if name in ("MatMul", "Gemm") and places == [0] and given[1].ndim == 2 and not settings.get("transA"):
        weights = settings.get("alpha", 1) * (given[1] if settings.get("transB") else given[1].T)
        bias = settings.get("beta", 1) * sum(each for each in given[2:] if each is not None)
        return [graph.dense(given[0], weights, bias)]
    if name in AFFINE or not places:
        if name in ("Loop", "Scan", "If") or name.startswith(("Random", "Bernoulli", "Multinomial")):
            raise unsupported(name)
        plain = onnx.helper.make_node(
            name,
            [f"in{place}" if each else "" for place, each in enumerate(node.input)],
            node.output,
            domain=node.domain,
        )
        plain.attribute.extend(node.attribute)
        _check_size(plain, given, versions)
        evaluator = ReferenceEvaluator(plain, opsets=versions)

        def run(*arrays: Any) -> list[Any]:
            filled = dict(enumerate(given)) | dict(zip(places, arrays, strict=True))
            return [_widened(each) for each in evaluator.run(None, {f"in{at}": each for at, each in filled.items()})]

        return graph.affine(name, run, [given[place] for place in places]) if places else run()
    if name == "LSTM" and not {1, 2, 3} & set(places):
        return _lstm(graph, settings, *given)
    if places != [0]:
        raise unsupported(name)
    x = given[0]
    match name:
        case "Relu" | "Sigmoid" | "Tanh":
            return [graph.activate(x, name.lower())]
        case "LeakyRelu":
            return [graph.activate(x, "relu", settings.get("alpha", float(np.float32(0.01))))]
        case "Softmax":
            return [graph.softmax(x, settings.get("axis", -1))]
        case "MaxPool":
            return [graph.maximum(x, _windows(x, settings["kernel_shape"], settings))]
        case "GlobalMaxPool":
            return [graph.maximum(x, x.places.reshape(*x.shape[:2], *[1] * (len(x.shape) - 2), -1))]
        case "AveragePool":
            groups = _windows(x, settings["kernel_shape"], settings)
            counts = (groups > (BEYOND if settings.get("count_include_pad") else PADDING)).sum(axis=-1)
            return [_weighted(graph, x, groups, 1 / counts[..., None], 0)]
        case "Conv":
            return [_convolved(graph, x, settings, *given[1:])]
    raise unsupported(name)


def _check_size(node: Any, given: list[Any], versions: dict[str, int]) -> None:
    """A few bytes can ask for a tensor of terabytes, so its shape is worked out before the node is run."""
    inputs = {name: value for name, value in zip(node.input, given, strict=True) if name}
    arrays = {name: each for name, each in inputs.items() if not isinstance(each, Tensor)}
    kinds = {name: onnx.helper.np_dtype_to_tensor_dtype(each.dtype) for name, each in arrays.items()}
    types = {
        name: onnx.helper.make_tensor_type_proto(kinds.get(name, FLOATS[1]), inputs[name].shape) for name in inputs
    }
    small = {name: onnx.numpy_helper.from_array(each) for name, each in arrays.items() if each.size <= 64}
    with suppress(onnx.checker.ValidationError, onnx.shape_inference.InferenceError, onnx.defs.SchemaError):
        schema = onnx.defs.get_schema(node.op_type, versions[node.domain], node.domain)
        for result in onnx.shape_inference.infer_node_outputs(schema, node, types, small).values():
            at_most(math.prod(size.dim_value for size in result.tensor_type.shape.dim), "numbers in one array")


def _windows(x: Tensor, kernel: Any, settings: dict[str, Any]) -> np.ndarray:
    rank, mode = len(kernel), settings.get("auto_pad", "NOTSET")
    strides, dilations = (np.array(settings.get(key, 1)) for key in ("strides", "dilations"))
    before, after = np.reshape(settings.get("pads", [0, 0] * rank), (2, rank))
    if mode.startswith("SAME"):
        total = np.maximum(dilations * (np.array(kernel) - 1) - (np.array(x.shape[-rank:]) - 1) % strides, 0)
        before, after = (total // 2, total - total // 2)[:: 1 if mode == "SAME_UPPER" else -1]
    return windows(x.places, kernel, strides, (before, after), dilations, bool(settings.get("ceil_mode")))


def _weighted(graph: Graph, x: Tensor, groups: np.ndarray, factors: Any, bias: Any) -> Tensor:
    """The weighted sum of each group of places, which run along the last axis."""
    inside, shape = groups >= 0, groups.shape[:-1]
    entries = np.broadcast_to(factors, groups.shape)[inside], groups[inside], np.cumsum([0, *inside.sum(axis=-1).flat])
    matrix = csr_array(entries, shape=(math.prod(shape), len(x.bias)))
    return graph.linear([x], matrix, np.broadcast_to(bias, shape).ravel(), shape)


def _convolved(graph: Graph, x: Tensor, settings: dict[str, Any], weights: Any, bias: Any = None) -> Tensor:
    groups, count = _windows(x, weights.shape[2:], settings), settings.get("group", 1)
    # For each sample, filter and position: the places that it reads, by channel and by place in the window.
    read = np.moveaxis(groups.reshape(len(groups), count, weights.shape[1], -1, groups.shape[-1]), 2, 3)
    read = np.repeat(read.reshape(*read.shape[:3], -1), len(weights) // count, axis=1)
    result = _weighted(graph, x, read, weights.reshape(len(weights), 1, -1), 0 if bias is None else bias[:, None])
    return result.shaped((len(groups), len(weights), *groups.shape[2:-1]))


def _lstm(graph: Graph, settings: dict[str, Any], x: Tensor, on_input: Any, on_output: Any, *rest: Any) -> list[Tensor]:
    optional: list[Any] = [*rest, *[None] * (5 - len(rest))]
    bias, lengths, *states, peepholes = optional
    directions, size = len(on_input), on_output.shape[-1]
    usual = {"activations": ["Sigmoid", "Tanh", "Tanh"] * directions, "clip": None, "input_forget": 0, "layout": 0}
    whole = lengths is None or np.all(lengths == x.shape[0])
    if x.shape[1] != 1 or not whole or peepholes is not None or any(settings.get(k, v) != v for k, v in usual.items()):
        raise unsupported("LSTM, with these options,")
    bias = np.zeros((directions, 4 * size)) if bias is None else bias.reshape(directions, 2, -1).sum(axis=1)
    states = [np.zeros((directions, size)) if each is None else each for each in states]
    states = [each if isinstance(each, Tensor) else graph.constant(each) for each in states]
    order = np.arange(4 * size).reshape(4, size)[[0, 2, 3, 1]].ravel()  # It has input, output, forget, candidate.
    runs = [
        lstm(
            graph,
            x,
            [state.take(state.places[way]) for state in states],
            [each[way][order] for each in (on_input, on_output, bias)],
            way > 0 or settings.get("direction") == "reverse",
        )
        for way in range(directions)
    ]
    outputs, *last = (graph.joined(parts) for parts in zip(*runs, strict=True))
    outputs = outputs.take(outputs.places.reshape(directions, -1, 1, size).swapaxes(0, 1))
    return [outputs, *(each.shaped((directions, 1, size)) for each in last)]
