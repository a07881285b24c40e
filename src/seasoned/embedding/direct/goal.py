"""What is maximized, as a function of a predictor's scores."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors import Link, Predictor
from seasoned.problem import Floats


@dataclass(frozen=True, eq=False)
class Goal:
    """The value `sign * softmin(margins @ scores)`. The output that the user asked about is `link(sign * value)`.

    There is one margin, but for a softmax: the logit of one class is the soft minimum of its leads over the others.
    """

    margins: Floats
    sign: float
    link: Link
    output: int | None = None  # Its place among the predictor's outputs, if it is one.

    @classmethod
    def of(cls, predictor: Predictor, output: Any, maximize: bool) -> Goal:
        place, link, scores = output_place(predictor, output), predictor.link, np.eye(predictor.core.num_scores)
        if link.function == "softmax":
            margins, link = link.scale * np.delete(scores[place] - scores, place, axis=0), Link("sigmoid")
        else:
            margins = (np.array([[-1.0], [1.0]]) if predictor.classes and len(scores) == 1 else scores)[[place]]
        return cls(margins, 1.0 if maximize else -1.0, link, place)

    @property
    def terms(self) -> Floats:
        """Weighted sums of the scores, with each of which the value rises."""
        return self.sign * self.margins

    def of_terms(self, terms: Floats) -> float:
        return float(-self.sign * np.logaddexp.reduce(-self.sign * terms))

    def of_scores(self, scores: Floats) -> Floats:
        """The value of each row of scores."""
        return -self.sign * np.logaddexp.reduce(-scores @ self.margins.T, axis=1)

    def needed(self, terms: Floats, place: int, value: float) -> float:
        """What one term must exceed for the goal to exceed the value, if the others are at most as given."""
        if len(terms) == 1:
            return value
        rest = self.sign * (value - self.of_terms(np.delete(terms, place)))
        return self.sign * np.inf if rest >= 0 else value - self.sign * np.log(-np.expm1(rest))

    def output_at(self, value: float) -> float:
        return float(self.link(self.sign * value)) + 0.0  # The sum turns -0 into 0.

    def value_at(self, output: float) -> float:
        return float(self.sign * self.link.inverse(output))


def output_place(predictor: Predictor, output: Any) -> int:
    """The place of a class, given by its label or else by its place, or of one of a regressor's outputs."""
    classes = list(predictor.classes)
    count = len(classes) or predictor.core.num_scores
    if output is None and count == 1 + bool(classes):
        return count - 1
    if output in classes:
        return classes.index(output)
    if isinstance(output, Integral) and 0 <= int(output) < count and all(isinstance(each, str) for each in classes):
        return int(output)
    raise InputError(f"The output or class is {output!r}. Give one of {classes or list(range(count))}.")
