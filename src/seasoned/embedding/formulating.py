"""`embed`: a trained model as a constraint of the user's own model."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from seasoned.embedding.arguments import Arguments, flattened, sample_shape
from seasoned.embedding.bounds import METHODS, neuron_bounds
from seasoned.embedding.handle import Embedding, Row
from seasoned.embedding.inputs import Inputs, Reader
from seasoned.embedding.leaves import Leaves
from seasoned.embedding.lost_terms import refuse_lost_terms
from seasoned.embedding.networks import Layers, columns_of, looseness_of
from seasoned.embedding.outputs import classified, linked
from seasoned.embedding.pins import Range, held_ranges
from seasoned.embedding.sheet import LARGEST, Sheet
from seasoned.embedding.trees import tree_scores
from seasoned.errors import InputError
from seasoned.modellers import package_of
from seasoned.modellers.hosts import Host, host_of
from seasoned.modellers.hosts.protocol import Conjunctions, Diagram, Table
from seasoned.modellers.readers.parts import collector_paused
from seasoned.predictors import Link, Network, Predictor, TreeEnsemble, as_predictor
from seasoned.problem import Floats, Ints
from seasoned.problem.blocks import Curves, Indicators

ENCODINGS = {"rules": Conjunctions, "table": Table, "diagram": Diagram}
# Each piece costs a binary. A network has many curves, a softmax two for each class, and any other link one.
UNIT_TOLERANCE, SOFTMAX_TOLERANCE, LINK_TOLERANCE = 2e-3, 5e-4, 1e-4


def embed(
    model: Any,
    predictor: Any,
    x: Any,
    *,
    outputs: Any = None,
    only: str | None = None,
    encoding: str | None = None,
    tighten: str = "lp",
    tolerance: float | None = None,
    scale: int | None = None,
    assist: bool = True,
) -> Embedding:
    """Add to `model` the constraint that some new variables are what `predictor` predicts for `x`.

    `x` holds variables, linear expressions and constants, in order or by name, for one row or many. The variables must
    have their bounds already. `outputs` are variables of yours to tie the outputs to. `only` may be "scores", "outputs"
    or "class", to leave the rest out. `encoding` is "mip", "rules", "table" or "diagram", for trees. `tighten` is
    "intervals", "linear", "lagrangian", "lp" or "mip", for networks. `tolerance` asks for smooth functions in linear
    pieces, each within about that share of its size. In an integer host, the outputs count in units of `1 / scale`.
    `assist=False` leaves a PySCIPOpt model's plugins and settings as they are. Returns an `Embedding`.
    """
    host, trained = host_of(model), as_predictor(predictor, shape=sample_shape(x, predictor))
    embedding = Formulation(host, trained, only, encoding, tighten, tolerance, scale).added(x, outputs, lazy=assist)
    if assist and "pyscipopt" in package_of(model):
        from seasoned.embedding.scip_plugins import assist_with

        assist_with(model, [(row, row.variables) for row in embedding.rows])
    return embedding


@dataclass
class Formulation:
    """The choices of one call of `embed`."""

    host: Host
    predictor: Predictor
    only: str | None = None
    encoding: str | None = None
    tighten: str = "lp"
    tolerance: float | None = None
    scale: int | None = None
    banded: bool = True  # Without bands, no point is lost, but a solution has to be moved into its cells.
    _bounds: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        encodings = [name for name, block in ENCODINGS.items() if block in self.host.takes] + ["mip"]
        _choose("only", self.only, [None, "scores", "outputs"] + ["class"] * bool(self.predictor.classes))
        _choose(f"For {self.host.label}, encoding", self.encoding, [None, *encodings])
        _choose("tighten", self.tighten, METHODS)
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and 1e-7 <= self.tolerance < 1):
            raise InputError(f"tolerance is {self.tolerance!r}. Give a share from 1e-7 to below 1, such as 0.001.")
        if self.scale is not None and not (self.host.integral and isinstance(self.scale, Integral) and self.scale > 0):
            raise InputError(f"scale is {self.scale!r}. Give a positive whole number, and only for an integer solver.")
        self.encoding = self.encoding or encodings[0]
        self.unit = int(self.scale or self._exact_scale()) if self.host.integral else 1

    @property
    def num_outputs(self) -> int:
        scores = self.predictor.core.num_scores
        return scores if self.only == "scores" else len(self.predictor.classes) or scores

    @collector_paused()  # A host makes an object for each row, and looking for garbage would take half the time.
    def added(self, x: Any, outputs: Any = None, *, lazy: bool = True) -> Embedding:
        host, arguments, each = self.host, Arguments.of(x, self.predictor), self.num_outputs
        count, ties = len(arguments.rows), [] if outputs is None else flattened(outputs)[0]
        if not count or (outputs is not None and len(ties) != count * each):
            raise InputError(
                f"x has {count} rows, and outputs has {len(ties)} entries. "
                f"Give at least one row, and for each {each} outputs or none."
            )
        # All rows are formulated before any is added, so that a refusal leaves the model as it was.
        rows = [self._row(row, ties[at * each : (at + 1) * each]) for at, row in enumerate(arguments.rows)]
        refuse_lost_terms(host, rows)
        for row in rows:
            part = row.sheet.part(host.prefix(), row.variables, lazy)
            row.variables, row.prefix = host.add(part), part.problem.name
        return Embedding(host, self.predictor, arguments, rows, self.unit)

    def _row(self, entries: Sequence[Any], ties: Sequence[Any]) -> Row:
        predictor, core, reader = self.predictor, self.predictor.core, Reader(self.host)
        places = np.flatnonzero([tie is not None for tie in ties])
        tied = reader.expressions([ties[place] for place in places.tolist()], [f"outputs[{place}]" for place in places])
        sheet, inputs = Inputs.read(reader, entries, predictor.inputs)
        row = Row(sheet, inputs, reader.variables)
        if isinstance(core, TreeEnsemble):
            sheet.banded, held = self.banded, inputs.held_by(self.host, reader.variables, sheet, self._held_ranges)
            leaves = Leaves.of(sheet, replace(inputs, held=held), core, predictor.float32)
            scores = tree_scores(sheet, inputs, core, leaves, str(self.encoding), self.unit, bool(predictor.classes))
            row.cells = leaves.cells
        else:
            units = self._units(sheet, inputs, core, self._wanted_scores(core, places, sheet.span(tied)))
            scores = units.scores(core, self._tolerance(UNIT_TOLERANCE), self.unit)
            row.network = (core, units)
        row.parts["scores"] = scores
        if self.only in (None, "outputs"):
            tolerance = self._tolerance(SOFTMAX_TOLERANCE if predictor.link.function == "softmax" else LINK_TOLERANCE)
            row.parts["outputs"] = linked(sheet, predictor, scores, tolerance, self.unit)
        if self.only in (None, "class") and predictor.classes:
            row.parts["class"] = classified(sheet, predictor, scores)
        row.main = self.only or "outputs"
        sheet.tie(tied, row.parts[row.main].columns[places])
        return row

    @cached_property
    def _held_ranges(self) -> dict[Hashable, Range]:
        return held_ranges(self.host)

    def _units(self, sheet: Sheet, inputs: Inputs, network: Network, wanted: Floats) -> Layers:
        read, firsts = np.zeros(network.starts[-1], bool), network.column_starts[:-1]
        for layer in network.layers:
            read[layer.weights.indices[layer.weights.data != 0]] = True
        if self._needs_bounds(sheet, network):
            inputs.require_bounds(read[firsts], "the network needs")
        columns = columns_of(inputs)
        # Many rows are often alike but for their variables, and can share their bounds.
        alike = columns.rows, columns.columns, columns.values, columns.constant, sheet.lower, sheet.upper, sheet.integer
        key = b"/".join(array.tobytes() for array in (*alike, wanted))
        if key not in self._bounds:
            self._bounds[key] = neuron_bounds(sheet, columns, network, wanted, self.tighten)
        low, high = self._bounds[key]
        looseness = looseness_of(network.layers[:-1] or network.layers, (high - low)[: len(columns)])
        inputs.refuse_large(sheet, np.where(read, high - low, 0)[firsts] / looseness[firsts], 1e11, "a network")
        sheet.looseness = float(looseness.max())
        return Layers.of(sheet, columns, low, high, wanted, looseness)

    def _needs_bounds(self, sheet: Sheet, network: Network) -> bool:
        """Every curve needs them, and so does a ReLU or a class unless the host can switch a row off."""
        activations = {layer.activation for layer in network.layers[:-1]}
        curved = self.only in (None, "outputs") and self.predictor.link.function != "identity"
        chosen = self.only in (None, "class") and bool(self.predictor.classes)
        switched = activations - {"relu"} if sheet.logical else activations
        return bool(switched) or curved or (chosen and Indicators not in sheet.takes)

    def _wanted_scores(self, network: Network, places: Ints, span: tuple[Floats, Floats]) -> Floats:
        """Bounds on the scores that follow from a span of some outputs, where the formulation is exact."""
        wanted = np.full((2, network.num_scores), [[-np.inf], [np.inf]])
        link = Link() if self.only == "scores" else self.predictor.link
        smooth = link.function != "identity" or any(layer.activation != "relu" for layer in network.layers[:-1])
        one_each = link.function != "softmax" and (self.only == "scores" or not self.predictor.classes)
        if one_each and not self.host.integral and not (smooth and self._tolerance(1)):
            wanted[:, places] = link.inverse(span)
        return wanted

    def _tolerance(self, usual: float) -> float | None:
        return self.tolerance or (None if Curves in self.host.takes else usual)

    def _exact_scale(self) -> int:
        """The least power of ten at which rounding the leaves costs under 1e-6, short of overflow."""
        core = self.predictor.core
        if not isinstance(core, TreeEnsemble):
            return 10**6
        values = core.value[core.feature < 0]
        rounded = core.slopes is not None or self.predictor.link.function != "identity"
        for power in range(6 if rounded else 0, 18):
            slip = np.abs(np.round(values * 10**power) / 10**power - values).max() * len(core.roots)
            if slip <= 5e-7 * min(np.abs(values).max(), 1) or np.abs(values).sum() * 10 ** (power + 1) > LARGEST:
                break
        return int(10**power)


def _choose(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(repr(each) for each in choices if each)}.")
