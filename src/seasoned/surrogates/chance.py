"""Limits that hold with a stated chance, from each way in which a model can tell its uncertainty.

Each function gives a `Limit`, which `require` adds to any model that `embed` takes, and `holds` checks at given inputs.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from seasoned.embedding.direct.goal import output_place
from seasoned.errors import InputError
from seasoned.predictors import Link, Network, Predictor, as_predictor
from seasoned.problem import Floats
from seasoned.surrogates.checks import check_chance, check_share, numbers_of
from seasoned.surrogates.limits import Limit, Quantity, output_of
from seasoned.surrogates.outcomes import conformal_quantile


def conformal(
    model: Any,
    rows: Any,
    values: Any,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    chance: float = 0.9,
    spread: Any = None,
) -> Limit:
    """A limit that the true value keeps with the `chance`: the prediction plus a conformal margin.

    Args:
        model: A regressor.
        rows: Inputs that it was not fitted to.
        values: Their true values.
        at_most: The limit, from above.
        at_least: The limit, from below. Give one of the two.
        chance: With which it holds at a point like the rows.
        spread: A model of the errors' size. The margin is then a multiple of what that predicts.
    """
    (side, end), mean = _side(at_most, at_least), _value(model)
    size = Quantity((), 1.0) if spread is None else _value(spread)
    values = numbers_of(values, len(predicted := mean(rows)))
    if np.min(sizes := size(rows)) <= 0:
        raise InputError("The spread is not above 0 in every row. Fit it with a log link, or add a constant.")
    factor = conformal_quantile(side * (values - predicted) / sizes, chance)
    return Limit(_text(side, end, chance), [(mean + -end) * side + size * factor])


def quantile(
    model: Any,
    rows: Any = None,
    values: Any = None,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    chance: float = 0.9,
) -> Limit:
    """A limit on a model of the quantile `chance`, or of `1 - chance` for `at_least`.

    Held-out `rows` and their `values` calibrate it, as in `conformal`.
    """
    if rows is not None:
        return conformal(model, rows, values, at_most=at_most, at_least=at_least, chance=chance)
    side, end = _side(at_most, at_least)
    return Limit(_text(side, end, check_chance(chance)), [(_value(model) + -end) * side])


def distribution(
    model: Any,
    scale: Any = None,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    chance: float = 0.9,
    family: Any = stats.norm,
    log_scale: bool = False,
) -> Limit:
    """A limit that holds with the `chance`, if the true value follows a SciPy `family`.

    The `model` predicts its location and its scale, unless `scale` is a model of that. With `log_scale`, what is
    predicted is the scale's logarithm.
    """
    side, end = _side(at_most, at_least)
    both = as_predictor(model)
    second = both if scale is None else as_predictor(scale)
    if both.classes or (both.core.num_scores, second.core.num_scores) != ((2, 2) if scale is None else (1, 1)):
        raise InputError("A distribution needs a location and a scale. Give a regressor of both, or one of each.")
    if log_scale and second.link != Link():
        raise InputError("The scale's model has a link already. Leave log_scale out.")
    second = replace(second, core=_last_score(second), link=Link("exp")) if log_scale else second
    location, size = (output_of(each, np.eye(each.core.num_scores)[at]) for each, at in ((both, 0), (second, -1)))
    factor = float(family.ppf(0.5 + side * (check_chance(chance) - 0.5)))
    return Limit(_text(side, end, chance), [(location + size * factor + -end) * side])


def probability(classifier: Any, label: Any, *, chance: float = 0.9) -> Limit:
    """The limit that the `classifier` gives the class `label` at least this `chance`."""
    trained, text = as_predictor(classifier), f"{label!r} with a chance of {check_chance(chance):g}"
    if not trained.has_probabilities:
        raise InputError("This model gives no probabilities. Give a classifier that does.")
    place, count = output_place(trained, label), trained.core.num_scores
    if trained.link.function == "softmax":
        return Limit(text, [output_of(trained, -np.eye(count)[place]) + chance])
    # A link that rises is inverted, which spares the host its curve.
    weights = np.eye(count)[place] if count > 1 else [2 * place - 1]
    return Limit(text, [output_of(_scores(trained), weights) * -1 + float(trained.link.inverse(chance))])


def votes(
    members: Any, *, at_most: float | None = None, at_least: float | None = None, label: Any = None, share: float = 0.9
) -> Limit:
    """The limit that at least a `share` of a list of models, or of a scikit-learn forest's trees, agrees.

    A regressor agrees if it keeps `at_most` or `at_least`, and a classifier if it gives `label` half its vote.
    """
    if isinstance(members, Sequence) and not isinstance(members, str):
        models = [as_predictor(each) for each in members]
    else:
        models = _trees_of(as_predictor(members)) if hasattr(members, "estimators_samples_") else []
    if not models:
        raise InputError("There is nothing to vote. Give a list of models, or a scikit-learn forest.")
    if label is not None:
        limits = [probability(each, label, chance=0.5) for each in models]
    else:
        limits = [quantile(each, at_most=at_most, at_least=at_least) for each in models]
    return _enough("models", [limit.members[0] for limit in limits], share)


def scenarios(
    model: Any,
    values: Any = None,
    *,
    errors: Any = None,
    at_most: float | None = None,
    at_least: float | None = None,
    share: float = 1.0,
) -> Limit:
    """The limit holds in at least a share of the scenarios, which are the rows of one or two tables.

    `values` has the inputs that are not chosen, and `errors` what is added to those that are.
    """
    (side, end), trained = _side(at_most, at_least), _value(model).terms[0].predictor
    tables = [pd.DataFrame(each).to_dict("records") if each is not None else None for each in (values, errors)]
    if len(counts := {len(each) for each in tables if each is not None}) != 1 or 0 in counts:
        raise InputError("Give values or errors as a table with a row for each scenario, or both with as many rows.")
    members = []
    for given, added in zip(*(each or [{}] * min(counts) for each in tables), strict=True):
        fixed = {trained.names[trained.position(name)]: value for name, value in given.items()}
        members.append((output_of(_shifted(trained, added), fixed=fixed) + -end) * side)
    return _enough("scenarios", members, share)


def _side(at_most: float | None, at_least: float | None) -> tuple[int, float]:
    end = at_least if at_most is None else at_most
    if None not in (at_most, at_least) or not isinstance(end, Real) or not math.isfinite(end):
        raise InputError("Give a number as either at_most or at_least. For both sides, make two limits.")
    return -1 if at_most is None else 1, float(end)


def _text(side: int, end: float, chance: float) -> str:
    return f"at {'most' if side > 0 else 'least'} {end:g} with a chance of {chance:g}"


def _value(model: Any) -> Quantity:
    trained = as_predictor(model)
    if trained.classes or trained.core.num_scores > 1:
        raise InputError(f"{trained!r} predicts no single number. Give a regressor with one output.")
    return output_of(trained)


def _enough(kind: str, members: list[Quantity], share: float) -> Limit:
    needed = math.ceil(round(check_share(share) * len(members), 9))
    return Limit(f"{needed} of {len(members)} {kind}", members, needed)


def _scores(trained: Predictor) -> Predictor:
    return replace(trained, link=Link(), classes=(), has_probabilities=False)


def _last_score(trained: Predictor) -> Any:
    core = trained.core
    if isinstance(core, Network):
        *hidden, last = core.layers
        return replace(core, layers=[*hidden, replace(last, weights=last.weights[[-1]], bias=last.bias[-1:])])
    return replace(core, value=core.value[:, -1:], slopes=None if core.slopes is None else core.slopes[:, -1:])


def _trees_of(forest: Predictor) -> list[Predictor]:
    """Taken from the whole, which knows the names and the classes that scikit-learn's own trees do not."""
    core: Any = forest.core
    roots = core.roots[(core.feature[core.roots] >= 0) | core.value[core.roots].any(axis=1)]
    core = replace(core, value=core.value * len(roots))
    return [replace(forest, core=replace(core, roots=root)) for root in roots[:, None]]


def _shifted(trained: Predictor, errors: dict[str, float]) -> Predictor:
    """The predictor of `x + errors`."""
    core, shift = trained.core, np.zeros(len(trained.inputs))
    shift[[trained.position(name) for name in errors]] = list(errors.values())
    if shift[core.levels > 0].any() or not np.isfinite(shift).all():
        raise InputError("An error is missing, or is added to a category. Give numbers, for numeric inputs.")
    if isinstance(core, Network):
        moved: Floats = np.repeat(shift, np.maximum(core.levels, 1))
        layers = [replace(each, bias=each.bias + each.weights[:, : len(moved)] @ moved) for each in core.layers]
        return replace(trained, core=replace(core, layers=layers))
    value = core.value if core.slopes is None else core.value + core.slopes @ shift
    return replace(trained, core=replace(core, threshold=core.threshold - shift[core.feature], value=value))
