"""`prescribe`: from a table of past runs to the inputs to use next."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.storage import PathLike
from seasoned.surrogates.checks import check_count, check_size
from seasoned.surrogates.choosing import Budget, chosen_study, reaching_region
from seasoned.surrogates.formulas import is_categorical, read_rules
from seasoned.surrogates.frontier import CURVE_POINTS, distinct_choices, trade_off_curve
from seasoned.surrogates.limits import Limit
from seasoned.surrogates.models import MODELS
from seasoned.surrogates.prescription import Prescription
from seasoned.surrogates.roles import Goal, assign, label_of, with_categories
from seasoned.surrogates.study import Study, sides_of
from seasoned.tables import read_table

WEAK = 0.9  # A validation error above this share of the outcome's deviation means that little was learned.


def prescribe(
    table: PathLike | pd.DataFrame,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    where: str | Iterable[str | Limit] = (),
    fix: Mapping[str, Any] | None = None,
    predict: str | Sequence[str] = (),
    decide: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    chance: float = 0.9,
    trust: str | None = "distance",
    radius: float | None = None,
    model: str | None = None,
    survey: bool = False,
    alternatives: int = 0,
    apart: float = 1.0,
    trade_off: str | None = None,
    prove: bool = True,
    time_limit: float | None = 30.0,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Prescription:
    """Fit models of a table's outcomes, and find the inputs near its rows at which they promise the most.

    Args:
        table: A CSV file, a workbook or a DataFrame, with a row for each past run.
        maximize: The outcome to raise, or a sum of columns.
        minimize: The same, to lower it.
        where: Limits, such as "cement + slag <= 450", or a `Limit`.
        fix: The value of each input that is given, not chosen.
        predict: Other outcomes.
        decide: Columns that are inputs, even if one is the goal or looks like a result.
        ignore: Columns to leave out.
        categorical: Columns whose numbers are labels.
        chance: The probability with which a limit on an outcome must hold.
        trust: How to stay near the rows: "distance", "clusters", "hull", "density", or None.
        radius: How near, in standard deviations.
        model: The name of the one model to use, such as "linear".
        survey: Solve with every model, to compare their times.
        alternatives: How many distinct runners-up to give.
        apart: By how many standard deviations some input of theirs differs.
        trade_off: A second goal, such as "min cost".
        prove: Whether to prove the optimum.
        time_limit: Seconds, for fitting and all solves.
        seed: For the folds, the models and the search.
        sheet: Of a workbook.
        decimal: The decimal mark, where the numbers leave it open.
    """
    _check(chance, model, alternatives, apart, fix)
    started, budget = time.monotonic(), Budget.of(time_limit, prove, seed)
    predict, decide, ignore, categorical, where = map(as_list, (predict, decide, ignore, categorical, where))
    data = with_categories(read_table(table, sheet=sheet, decimal=decimal, text=[*ignore, *categorical]), categorical)
    goals = [Goal.of(maximize, minimize, data), *([_second_goal(trade_off, data)] if trade_off else [])]
    rules = read_rules([each for each in where if not isinstance(each, Limit)], data)
    roles = assign(data, goals, rules, fix or {}, predict, decide, ignore)
    region = reaching_region(roles, goals[0], trust or "none", radius, seed, budget)
    limits = [each for each in where if isinstance(each, Limit)]
    question = Study(roles, {}, region, goals[0], list(sides_of(roles.rules, chance)), limits, seed)
    later = alternatives + CURVE_POINTS * bool(trade_off)
    study, best, models = chosen_study(question, [model] if model else list(MODELS), survey, budget, bool(later))
    budget.solves = later
    others = distinct_choices(study, best, alternatives, apart, budget)
    if len(others) < alternatives:
        roles.notes.append(f"Only {len(others)} alternatives were found that far apart.")
    weak = [key for key, fit in study.fits.items() if fit.error > WEAK * fit.values.std()]
    roles.notes.extend(f"The inputs say little about {label_of(key)}, so the answer is a guess." for key in weak)
    return Prescription(
        **vars(study.decision(best)),
        goal=f"{'Most' if goals[0].sign > 0 else 'Least'} {goals[0].text}",
        binding=study.binding(best),
        models=models,
        alternatives=[study.decision(each) for each in others],
        trade_off=trade_off_curve(study, best, goals[1], budget) if trade_off else None,
        seen={name: _seen(roles.table[name]) + " (fixed)" * (name in roles.fixed) for name in roles.space.names},
        notes=roles.notes,
        seconds=time.monotonic() - started,
    )


def _check(chance: float, model: str | None, alternatives: int, apart: float, fix: Any) -> None:
    if not isinstance(fix or {}, Mapping):
        raise InputError(f"fix is {fix!r}. Give a dict of values by column.")
    if not (isinstance(chance, Real) and 0.5 <= chance < 1):
        raise InputError(f"chance is {chance!r}. Give a number from 0.5 to below 1, such as 0.9.")
    if model not in (None, *MODELS):
        raise InputError(f"model is {model!r}. Give one of {', '.join(MODELS)}.")
    check_count(alternatives, "alternatives", least=0)
    if not 0 < check_size(apart, "apart") < 1e9:
        raise InputError(f"apart is {apart!r}. Give a distance above 0, such as 1.")


def _second_goal(text: str, table: pd.DataFrame) -> Goal:
    if not (found := re.fullmatch(r"\s*(min|max)(?:imi[sz]e)?[\s:]+(.+)", str(text), re.IGNORECASE)):
        raise InputError(f"The trade-off {text!r} has no direction. Write 'min {text}' or 'max {text}'.")
    return Goal.of(None, found[2], table) if found[1].lower() == "min" else Goal.of(found[2], None, table)


def _seen(column: pd.Series) -> str:
    if is_categorical(column):
        return f"{column.nunique()} categories"
    return f"{column.min():g} to {column.max():g}"
