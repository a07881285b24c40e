"""What `embed` returns."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.arguments import Arguments
from seasoned.embedding.cells import Cells
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.lost_terms import refuse_lost_terms
from seasoned.embedding.networks import Layers
from seasoned.embedding.pins import held_ranges
from seasoned.embedding.sheet import Sheet
from seasoned.errors import InputError, SolverError
from seasoned.modellers.hosts import Host
from seasoned.predictors import Network, Predictor
from seasoned.problem import Floats, Ints, Mask

AGREEMENT = 1e-5  # As a share of an output's size: what the tolerances of a solver's many rows may add up to.
ROUNDING = 1e-12  # Which even an output of zero may be off by.


@dataclass(eq=False)
class Row:
    """The formulation of one row of inputs, with the host's variable for each column of its sheet."""

    sheet: Sheet
    inputs: Inputs
    variables: Sequence[Any]
    parts: dict[str, Affine] = field(default_factory=dict)  # The columns of the scores, outputs and class.
    main: str = "outputs"
    prefix: str = ""  # Of its names in the host.
    cells: Sequence[Cells] = ()
    network: tuple[Network, Layers] | None = None
    number: int = field(default_factory=itertools.count().__next__)  # Rises, so it is above those of the rows it reads.

    @property
    def exact_network(self) -> bool:
        """Whether the neuron constraint holds for the host's variables."""
        if not self.network or len(self.network[0].layers) == 1:
            return False
        layers = self.network[1]
        return bool(np.isfinite(layers.high - layers.low).all() and not self.sheet.error_of(layers.values).any())

    @property
    def reported(self) -> Ints:
        """The columns whose values tell the point of a solution, and what the solver claims there."""
        parts = (part.columns for part in self.parts.values())
        return np.concatenate([*parts, self.inputs.values.columns, *(cells.switches for cells in self.cells)])

    def point(self, x: Floats) -> Floats:
        """The inputs at a solution, inside the cells that it has chosen."""
        return self.placed(self.inputs.at(x), x)

    def placed(self, point: Floats, x: Floats) -> Floats:
        """Move a point into the cells that a solution has chosen."""
        for cells in self.cells:
            point[cells.feature] = cells.placed(point[cells.feature], x)
        return point


Places = Sequence[tuple[Row, Ints]]  # Rows, each with the place of its columns in a larger model.


def completed(x: Floats, places: Places) -> Floats:
    """`x` with each row's columns computed from its inputs."""
    x = x.copy()
    for row, own in places:
        x[own] = row.sheet.completed(x[own[: row.sheet.known]])
    return x


def computed_columns(places: Places, count: int) -> Mask:
    """Those of a model's columns that follow from the predictors' inputs."""
    computed = np.zeros(count, bool)
    for row, own in places:
        computed[own[np.concatenate([columns for columns, _ in row.sheet.rules])]] = True
    return computed


class Embedding:
    """A predictor inside a model, as `embed` returns it.

    `model` is your own model or, for a `Problem`, the new and larger one. Scores and outputs are `scale` times the
    predictor's, and that is 1 but in an integer host. Arrays of variables have a row for each row of inputs.
    """

    def __init__(self, host: Host, predictor: Predictor, arguments: Arguments, rows: list[Row], scale: int) -> None:
        self.host, self.arguments, self.rows = host, arguments, rows
        self.predictor, self.model, self.scale = predictor, host.model, scale

    def __repr__(self) -> str:
        units = f", outputs in units of 1/{self.scale}" * (self.scale > 1)
        return f"<Embedding of {self.predictor!r} in {self.host.label}{units}, error bound {self.error_bound:.2g}>"

    @cached_property
    def outputs(self) -> Any:
        """A regressor's values, or a classifier's probabilities (its scores, where it has none); or the `only` part."""
        return self._variables(self.rows[0].main)

    @cached_property
    def scores(self) -> Any:
        """Before the link function. Two classes may share one score, which is positive for the second."""
        return self._variables("scores")

    @cached_property
    def probabilities(self) -> Any:
        """The variables of a classifier's probabilities, in the order of its classes."""
        if not self.predictor.has_probabilities:
            raise InputError("This predictor gives no probabilities. Use its outputs or its scores.")
        return self._variables("outputs")

    @cached_property
    def is_class(self) -> dict[Any, Any]:
        """For each class by its label, a binary variable that is 1 when it is the predicted one."""
        if not self.predictor.classes:
            raise InputError("This predictor is a regressor, and has no classes. Use its outputs.")
        return dict(zip(self.predictor.classes, self._variables("class").T, strict=True))

    @cached_property
    def error_bound(self) -> float:
        """How far an output may be from the predictor's own, in the predictor's units. 0 where it is exact."""
        return max(float(row.sheet.error_of(row.parts[row.main]).max()) for row in self.rows)

    def verified_point(self, solution: Any = None) -> Any:
        """After a solve, the inputs in the form that `x` had, once the predictor has confirmed the outputs there.

        For CP-SAT, pass the `CpSolver`, and for a `Problem` the `Result`.
        """
        # Rows that were added after the embedding may have spoilt the solve.
        refuse_lost_terms(self.host, self.rows)
        found = self._values(solution)
        self._refuse_inputs_in_bands(found)
        if found is None:
            raise InputError("The model has no solution to read. Solve it first, and check that one was found.")
        points = np.array([self._verified(row, x) for row, x in zip(self.rows, found, strict=True)])
        if self.predictor.core.levels.any():
            points = np.array([list(self.predictor.decode(point).values()) for point in points], object)
        return self.arguments.restore(points)

    def _variables(self, part: str) -> Any:
        if part not in self.rows[0].parts:
            raise InputError(f"This embedding has only='{self.rows[0].main}'. Leave that out to get the {part} too.")
        found = [row.variables[column] for row in self.rows for column in row.parts[part].columns]
        array = np.fromiter(found, object, len(found))
        return array if self.arguments.single else array.reshape(len(self.rows), -1)

    def _values(self, solution: Any) -> list[Floats] | None:
        """For each row, the values of its `reported` columns among all."""
        values = self.host.values([row.variables[column] for row in self.rows for column in row.reported], solution)
        if values is None or values[0] is None:
            return None
        found, remaining = [np.zeros(len(row.sheet.lower)) for row in self.rows], iter(values)
        for row, x in zip(self.rows, found, strict=True):
            # An input that no row mentions may have no value.
            x[row.reported] = [next(remaining) or 0 for _ in row.reported]
        return found

    def _refuse_inputs_in_bands(self, found: list[Floats] | None) -> None:
        if not any(row.cells for row in self.rows):
            return
        ranges = held_ranges(self.host)
        for place, row in enumerate(self.rows):
            least, most = row.inputs.held_by(self.host, row.variables, row.sheet, ranges)
            for cells in row.cells:
                if cells.shut_out(least[cells.feature], most[cells.feature], found[place] if found else None):
                    raise InputError(
                        f"Constraints hold the input {row.inputs.names[cells.feature]} at {least[cells.feature]:.12g}, "
                        "nearer to a threshold of the trees than a solver can tell. Add them before you embed."
                    )

    def _verified(self, row: Row, x: Floats) -> Floats:
        sheet, predictor = row.sheet, self.predictor
        point = row.point(x)
        # A host that reports few digits leaves each input in doubt, and the outputs with it.
        doubts = np.abs(point) * 10.0 ** (1 - sheet.digits) * (row.inputs.denominators == 0)
        nudged = [row.placed(point + step, x) for step in np.diag(doubts)] if sheet.for_cbc else []
        scores = predictor.core.scores(np.array([point, *nudged]))
        for name, part in row.parts.items():
            reported, error = part(x), sheet.error_of(part)
            found = scores if name == "scores" else predictor.outputs(scores)
            if name == "class":  # The chosen class must lead, as far as the scores can be trusted.
                ranked = scores @ predictor.class_weights.T
                reported, found = ranked[0, [reported.argmax()]], ranked.max(axis=1, keepdims=True)
                error = 2 * sheet.error_of(row.parts["scores"]).max()
            wanted, error = found[0], error + np.abs(found - found[0]).sum(axis=0)
            size = np.maximum(np.abs(wanted), np.minimum(np.abs(sheet.span(part)).max(), 1))
            if not (np.abs(reported - wanted) <= error + AGREEMENT * size + ROUNDING).all():
                raise SolverError(
                    f"The solver reports the {name} {reported}, and the predictor gives {wanted} at that point. "
                    "Give the inputs tighter bounds, or the solver tighter tolerances."
                )
        return point
