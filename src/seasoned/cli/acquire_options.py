"""What the commands of `seasoned acquire` share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.types import FuncParamType

from seasoned.cli.messages import say_saved
from seasoned.cli.options import output_option, together
from seasoned.errors import InputError

if TYPE_CHECKING:
    from seasoned.acquisition import Rules


def shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*\d{1,9}(\s*[xX*,]\s*\d{1,9})*\s*", text):
        raise ValueError(f"{text!r} is no shape. Write it as 9x9.")
    return tuple(map(int, re.findall(r"\d+", text)))


def items(text: str) -> Sequence[Any]:
    if found := re.fullmatch(r"\s*(-?\d{1,9})\s*(?:\.\.|-)\s*(-?\d{1,9})\s*", text):
        return range(int(found[1]), int(found[2]) + 1)
    return [item.strip() for item in text.split(",")]


def hours(text: str) -> dict[str, float]:
    pairs = [re.fullmatch(r"(.+)[=:]\s*(\d+(?:\.\d+)?)\s*h?\s*", item) for item in text.split(",")]
    if not all(pairs):
        raise ValueError(f"{text!r} gives no hours. Write them as Day=7.5,Night=10.")
    return {pair[1].strip(): float(pair[2]) for pair in pairs if pair}


SHAPE, ITEMS, HOURS = FuncParamType(shape), FuncParamType(items), FuncParamType(hours)


def _check_output(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    """Before any time, or any answer, is spent."""
    if path:
        from seasoned import storage

        if Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
            raise InputError(f"{path}: a rule set is no table. Give a name such as {Path(path).stem}.rules.")
        storage.check_replaceable(path)
    return path


rules_output = output_option("Save the rules there.", callback=_check_output)
bad_option = click.option(
    "--bad", "negatives", metavar="PATH", multiple=True, help="A table that breaks some rule, or a folder of them."
)
reading_options = together(
    click.option("--values", type=ITEMS, help="All that a cell may hold, as 1..9 or E,L,N."),
    click.option(
        "--layout",
        type=click.Choice(["grid", "plain", "list"]),
        help="A grid has labels above and to the left; plain has none.",
    ),
    click.option("--columns", type=ITEMS, help="Of a list: the keys and the value, or the round and both parties."),
    click.option("--sheet", metavar="NAME", help="Read only this sheet of each workbook."),
)
# For commands that start from a shape and values, or from examples.
setting_options = together(
    click.argument("examples", metavar="[EXAMPLE]...", nargs=-1),
    click.option("--shape", type=SHAPE, help="Of the table, such as 9x9, if there are no examples."),
    rules_output,
    reading_options,
)


def load_rules(context: click.Context, parameter: click.Parameter, path: str) -> Rules:
    from seasoned.acquisition import Rules

    return Rules.load(path)


def deliver(rules: Rules, output: str | None) -> None:
    click.echo(rules)
    if output:
        rules.save(output)
        say_saved(output, aside=True)
    else:
        click.echo("Not saved. Add -o FILE to keep the rules.", err=True)


def text_table(rows: Sequence[Sequence[Any]]) -> str:
    columns = [list(map(str, column)) for column in zip_longest(*rows, fillvalue="")]
    widths = [max(map(len, column)) for column in columns]
    padded = [[cell.ljust(width) for cell in column] for column, width in zip(columns, widths, strict=True)]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))
