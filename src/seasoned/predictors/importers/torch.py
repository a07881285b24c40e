"""Imports a PyTorch module by running it once, and following each operation that depends on its input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map, tree_unflatten

from seasoned.errors import InputError
from seasoned.predictors.importers.frame import Frame
from seasoned.predictors.importers.graph import Graph, Tensor
from seasoned.predictors.importers.layers import lstm, windows
from seasoned.predictors.predictor import Predictor

CASTS = {"float", "double", "to", "type_as", "cpu"}
BLIND = set(  # What these give does not depend on the numbers in a tensor.
    """shape size dim ndim numel len dtype device layout is_cuda is_nested is_sparse is_floating_point requires_grad
    zeros_like ones_like full_like new_zeros new_ones new_full""".split()  # noqa: SIM905
)
AFFINE = set(
    """add radd iadd sub rsub isub neg mul rmul imul div truediv itruediv sum mean cumsum linear matmul rmatmul mm bmm
    addmm spmm sparse_mm einsum conv1d conv2d conv3d conv_transpose1d conv_transpose2d batch_norm dropout dropout1d
    dropout2d avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d interpolate
    pad view view_as reshape flatten unflatten squeeze unsqueeze transpose permute t T mT expand expand_as repeat flip
    roll contiguous clone detach getitem setitem select narrow index_select gather index_add scatter_add cat concat
    concatenate stack split chunk unbind""".split()  # noqa: SIM905
)


def convert(module: Any, frame: Frame) -> Predictor:
    """The module as it predicts in evaluation mode."""
    if not isinstance(module, torch.nn.Module) or isinstance(module, torch.jit.ScriptModule):
        raise InputError(f"A {type(module).__name__} cannot be read. Give a plain torch.nn.Module, or an ONNX file.")
    single = all(each.dtype != torch.float64 for each in module.parameters())
    module, shape = deepcopy(module).cpu().double().eval(), frame.shape or _shape_read_by(module)
    sample, other = np.random.default_rng(0).normal(size=(2, *shape))
    follower, given = Follower(Graph(frame.reading(sample.size))), torch.tensor(sample)
    follower.remember(given, follower.graph.start(shape))
    try:
        with torch.no_grad(), follower:
            result = module(given)
            check = module(torch.tensor(other))  # Not followed, so it shows what following has missed.
    except (RuntimeError, IndexError, TypeError) as error:
        raise InputError(f"The module fails on one input of shape {shape} ({error}). Give its `shape`.") from None
    if not isinstance(result, torch.Tensor):
        raise InputError(f"The module returns a {type(result).__name__}. Wrap it in one that returns a tensor.")
    predictor = follower.graph.predictor(follower.tensor(result), float32=single)
    outputs = predictor.link(predictor.scores(other.reshape(1, -1))).ravel()
    if not np.allclose(outputs, check.numpy().ravel(), atol=1e-5 * max(np.abs(outputs).max(), 1)):
        raise InputError(
            "The module draws random numbers, keeps a state, rebuilds a tensor, or changes one through a view of it. "
            "Write its forward with plain operations on the input, out of place."
        )
    return predictor


def _shape_read_by(module: Any) -> tuple[int, ...]:
    first = next((each for each in module.modules() if list(each.parameters(recurse=False))), None)
    if isinstance(first, torch.nn.Linear | torch.nn.BatchNorm1d):
        return 1, first.weight.shape[-1]
    raise InputError("This module does not tell the shape of its input. Give it: as_predictor(module, shape=(1, ...)).")


def _widened(item: Any) -> Any:
    return item.double() if isinstance(item, torch.Tensor) and item.is_floating_point() else item


class Follower(TorchFunctionMode):
    """Repeats on the graph what is done to the tensors that it remembers."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.graph = graph
        self.known: dict[int, tuple[Any, int, Tensor]] = {}  # Holding each tensor keeps its id its own.

    def remember(self, item: Any, tensor: Tensor) -> None:
        self.known[id(item)] = item, item._version, tensor

    def tensor(self, item: Any) -> Tensor:
        if id(item) not in self.known:
            return self.graph.constant(item.numpy())
        if self.known[id(item)][1] != item._version:
            raise InputError("The module changes a tensor through a view of it. Write that step out of place.")
        return self.known[id(item)][2]

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = (function.__self__ if function.__name__ == "__get__" else function).__name__.strip("_")
        args, kwargs = tree_map(_widened, (args, kwargs or {}))
        if name in BLIND or not any(id(item) in self.known for item in tree_leaves((args, kwargs))):
            return _widened(function(*args, **kwargs))
        if name in CASTS and function(*args, **kwargs).is_floating_point():
            return args[0]
        tensors = self._follow(name, function, args, kwargs)
        result = function(*args, **kwargs)
        for item, tensor in zip(tree_leaves(args[0] if result is None else result), tensors, strict=True):
            self.remember(item, tensor.shaped(item.shape))
        return result

    def _follow(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Sequence[Tensor]:
        def argument(place: int, key: str, default: Any = None) -> Any:
            return args[place] if place < len(args) else kwargs.get(key, default)

        graph = self.graph
        if name in ("mul", "imul") and all(id(item) in self.known for item in args):
            return [graph.product(*map(self.tensor, args))]
        if name == "linear" and not kwargs and args[1].ndim == 2 and not any(id(w) in self.known for w in args[1:]):
            bias = 0 if argument(2, "bias") is None else args[2].detach().numpy()
            return [graph.dense(self.tensor(args[0]), args[1].detach().numpy(), bias)]
        if name in AFFINE:
            return self._affine(name, function, args, kwargs)
        x = self.tensor(args[0])
        match name:
            case "relu" | "sigmoid" | "tanh":
                return [graph.activate(x, name)]
            case "leaky_relu":
                return [graph.activate(x, "relu", argument(1, "negative_slope", 0.01))]
            case "softmax":
                return [graph.softmax(x, -1 if argument(1, "dim") is None else argument(1, "dim"))]
            case "max_pool1d" | "max_pool2d" | "max_pool3d":
                kernel, pads = np.broadcast_to(argument(1, "kernel_size"), int(name[-2])), argument(3, "padding", 0)
                strides, dilations = argument(2, "stride") or kernel, argument(4, "dilation", 1)
                groups = windows(x.places, kernel, strides, (pads, pads), dilations, argument(5, "ceil_mode", False))
                return [graph.maximum(x, groups)]
            case "adaptive_max_pool1d" | "adaptive_max_pool2d" if np.prod(argument(1, "output_size")) == 1:
                return [graph.maximum(x, x.places.reshape(*x.shape[: -int(name[-2])], -1))]
            case "lstm" if len(args[1][0][0]) == 1 and args[1][0].shape == args[1][1].shape:
                return self._stacked_lstm(x, args[1], args[2], layers=args[4], directions=1 + args[7])
            case "lstm_cell" if len(args[0]) == 1:
                return lstm(graph, x, list(map(self.tensor, args[1])), _lstm_weights(args[2:]), False)[1:]
        raise InputError(
            f"PyTorch's {name} is not supported, as this module uses it. Use dense, convolution, pooling, batch norm "
            "and LSTM layers with ReLU, leaky ReLU, sigmoid or tanh, and a softmax or nothing at the end."
        )

    def _affine(self, name: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Sequence[Tensor]:
        items, layout = tree_flatten((args, kwargs))
        places = [place for place, item in enumerate(items) if id(item) in self.known]

        def run(*arrays: Any) -> list[Any]:
            changed = [*items]
            if isinstance(items[0], torch.Tensor):
                changed[0] = items[0].clone()  # The operation may write into it.
            for place, array in zip(places, arrays, strict=True):
                changed[place] = torch.from_numpy(array)
            args, kwargs = tree_unflatten(changed, layout)
            result = function(*args, **kwargs)
            return [item.numpy() for item in tree_leaves(args[0] if result is None else result)]

        return self.graph.affine(name, run, [self.tensor(items[place]) for place in places])

    def _stacked_lstm(self, x: Tensor, states: Any, weights: Any, layers: int, directions: int) -> list[Tensor]:
        x, count = x.shaped((-1, x.shape[-1])), len(weights) // (layers * directions)
        firsts, runs = [self.tensor(state) for state in states], []
        for cell in range(layers * directions):
            first = [state.take(state.places[cell]) for state in firsts]
            runs.append(
                lstm(self.graph, x, first, _lstm_weights(weights[cell * count :][:count]), cell % directions > 0)
            )
            if (cell + 1) % directions == 0:
                both = self.graph.joined([run[0] for run in runs[-directions:]])
                x = both.take(np.hstack(list(both.places.reshape(directions, x.shape[0], -1))))
        return [x, *(self.graph.joined([run[part] for run in runs]) for part in (1, 2))]


def _lstm_weights(items: Sequence[Any]) -> list[Any]:
    arrays = [item.detach().numpy() for item in items if item is not None]
    return [*arrays[:2], sum(arrays[2:])]
