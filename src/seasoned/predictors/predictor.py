"""A trained model from its raw inputs to its prediction, and its file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from seasoned import storage
from seasoned.errors import InputError
from seasoned.phrases import listing
from seasoned.predictors.links import Link
from seasoned.predictors.network import Layer, Network
from seasoned.predictors.trees import TreeEnsemble

KIND, FORMAT = "predictor", 1

Label = str | int | float | bool


@dataclass(frozen=True)
class Input:
    """One input of a predictor: a number, or one of some categories."""

    name: str
    categories: Sequence[Label] = ()  # A category's code is its place here.

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not _are_labels(self.categories):
            raise ValueError("an input's name is no text, or its categories are not a list of texts and numbers")

    @property
    def numbers(self) -> NDArray[np.float64]:
        """What stands for each category in an array or a variable: its label if all are numbers, and else its place."""
        numeric = all(isinstance(label, Real) for label in self.categories)
        return np.array(self.categories if numeric else range(len(self.categories)), float)

    def code(self, value: Any) -> float:
        """What the trees or the network read for this value."""
        try:
            return self.categories.index(value) if self.categories else float(value)
        except (TypeError, ValueError):
            wanted = f"one of {list(self.categories)}" if self.categories else "a number"
            raise InputError(f"The input {self.name} is given {value!r}. Give {wanted}.") from None

    def value(self, code: float) -> Label:
        """The number or the category that a code stands for."""
        return self.categories[round(code)] if self.categories else float(code)


def _are_labels(labels: Any) -> bool:
    listed = isinstance(labels, list | tuple | range)
    return listed and all(isinstance(label, str | Real | np.bool_) for label in labels)


def unnamed(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def position(inputs: Sequence[Input], name: object) -> int:
    """The place of the input of this name. LightGBM writes spaces as underscores, so either spelling finds it."""
    names = [each.name for each in inputs]
    for spelling in (str(name), str(name).replace(" ", "_")):
        if spelling in names:
            return names.index(spelling)
    raise InputError(f"The predictor has no input {name}. Name one of {listing(names, 'or')}.")


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Named inputs, a `core` that gives scores, and a link. Scalers and encoders are folded into the core.

    `as_predictor` makes one. A classifier has one score for each class, or a single score, which is above zero for
    the second of two classes.
    """

    inputs: Sequence[Input]
    core: TreeEnsemble | Network
    link: Link = field(default_factory=Link)
    classes: Sequence[Label] = ()  # Empty for a regressor.
    has_probabilities: bool = False  # Whether the link gives the chances of the classes.
    float32: bool = False  # Whether its framework adds in float32, and so agrees with this to only that precision.

    def __post_init__(self) -> None:
        if [len(each.categories) for each in self.inputs] != self.core.levels.tolist():
            raise ValueError("the inputs do not match the model")
        if not _are_labels(self.classes) or (self.classes and len(self.classes) != max(self.core.num_scores, 2)):
            raise ValueError("the classes do not match the scores")
        if not all(isinstance(flag, bool | np.bool_) for flag in (self.has_probabilities, self.float32)):
            raise ValueError("a setting is neither true nor false")

    def __repr__(self) -> str:
        task = f"{len(self.classes)} classes" if self.classes else f"{self.core.num_scores} outputs"
        return f"<Predictor: {type(self.core).__name__}, {len(self.inputs)} inputs, {task}>"

    @property
    def names(self) -> list[str]:
        """The names of the inputs, in order."""
        return [each.name for each in self.inputs]

    @property
    def class_weights(self) -> NDArray[np.float64]:
        """The class is the first largest entry of `class_weights @ scores`."""
        return np.eye(len(self.classes))[:, -self.core.num_scores :]

    def position(self, name: object) -> int:
        """The place of the input of this name."""
        return self._places[str(name)] if str(name) in self._places else position(self.inputs, name)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in reversed(list(enumerate(self.inputs)))}

    def in_order(self, by_name: Any) -> list[Any]:
        """What a mapping or a table holds for each input. It may hold more."""
        given = by_name.keys()  # A row of a table would otherwise yield its values.
        keys = {str(key).replace(" ", "_"): key for key in given} | {str(key): key for key in given}
        if missing := [name for name in self.names if name not in keys]:
            raise InputError(f"Nothing is given for the input {missing[0]}. Give all of {listing(self.names)}.")
        return [by_name[keys[name]] for name in self.names]

    def encode(self, samples: Any) -> NDArray[np.float64]:
        """Rows in the order of the inputs, or a table or a mapping by name, as the numbers that the core reads."""
        if isinstance(samples, Mapping) or (hasattr(samples, "keys") and self.names != unnamed(len(self.inputs))):
            columns = [np.atleast_1d(np.asarray(column)) for column in self.in_order(samples)]
        else:
            rows = np.asarray(samples, object if self.core.levels.any() else None)
            if rows.size != len(self.inputs) * (len(rows) if rows.ndim > 1 else 1):
                raise InputError(f"The samples have shape {rows.shape}. Give rows of {len(self.inputs)} inputs.")
            columns = list(rows.reshape(-1, len(self.inputs)).T)
        if len(lengths := {len(column) for column in columns}) > 1:
            raise InputError(f"The inputs have {sorted(lengths)} values. Give each one value for each sample.")
        codes = np.column_stack(
            [
                [each.code(value) for value in column.tolist()]
                if each.categories or column.dtype.kind in "OU"
                else column
                for each, column in zip(self.inputs, columns, strict=True)
            ]
        ).astype(float)
        if len(gaps := np.flatnonzero(~np.isfinite(codes).all(axis=0))):
            raise InputError(f"The input {self.names[gaps[0]]} has a missing or infinite value. Give a number.")
        return codes

    def decode(self, codes: NDArray[np.float64]) -> dict[str, Label]:
        """One row of what the core reads, by name and with the categories' own labels."""
        return {each.name: each.value(code) for each, code in zip(self.inputs, codes, strict=True)}

    def outputs(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Along the last axis: a regressor's values, or for each class its chance (its score, where it has none)."""
        if self.classes and self.core.num_scores == 1:
            scores = np.concatenate([-scores, scores], axis=-1)
        return self.link(scores)

    def scores(self, samples: Any) -> NDArray[np.float64]:
        """A row for each sample, before the link."""
        return self.core.scores(self.encode(samples))

    def predict(self, samples: Any) -> NDArray[Any]:
        """The class of each sample, or its value, or a row of values where there are several."""
        scores = self.scores(samples)
        if self.classes:
            return np.array(self.classes)[(scores @ self.class_weights.T).argmax(axis=1)]
        return self.link(scores[:, 0] if scores.shape[1] == 1 else scores)

    def predict_proba(self, samples: Any) -> NDArray[np.float64]:
        """For each sample, the chance of each of the `classes`."""
        if not self.has_probabilities:
            raise InputError("This predictor gives no probabilities. Use its scores, or predict.")
        return self.outputs(self.scores(samples))

    def save(self, path: storage.PathLike) -> None:
        """Write a file that `seasoned.load` opens without any framework."""
        content = asdict(self)
        for layer in content["core"].get("layers", ()):
            weights = layer["weights"]
            layer["weights"] = [weights.data, weights.indices, weights.indptr, int(weights.shape[1])]
        storage.save(path, KIND, FORMAT, content)


def load_predictor(path: storage.PathLike) -> Predictor:
    """Open a predictor that `Predictor.save` wrote."""

    def layer(weights: list[Any], **rest: Any) -> Layer:
        return Layer(csr_array(tuple(weights[:3]), shape=(len(weights[2]) - 1, weights[3])), **rest)

    def build(saved: dict[str, Any]) -> Predictor:
        core = saved.pop("core")
        return Predictor(
            [Input(**each) for each in saved.pop("inputs")],
            Network(core["levels"], [layer(**each) for each in core["layers"]])
            if "layers" in core
            else TreeEnsemble(**core),
            Link(**saved.pop("link")),
            **saved,
        )

    return storage.load(path, KIND, FORMAT, build)
