"""`seasoned acquire`: the commands that learn rules from tables, and use them."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import asdict
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seasoned.cli.acquire_asking import argue, interview, suggest, weigh
from seasoned.cli.acquire_options import (
    HOURS,
    SHAPE,
    bad_option,
    deliver,
    load_rules,
    reading_options,
    rules_output,
    text_table,
)
from seasoned.cli.groups import Group
from seasoned.cli.messages import print_json, refusals, say_saved
from seasoned.cli.options import (
    Whole,
    check_tables,
    json_option,
    output_option,
    paths_argument,
    seed_option,
    time_limit_option,
)
from seasoned.errors import InputError

if TYPE_CHECKING:
    from seasoned.acquisition import Rules, Violation


class _LearnsByDefault(Group):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        if arguments and arguments[0] not in (*self.commands, *context.help_option_names):
            mistyped = not os.path.lexists(arguments[0]) and get_close_matches(arguments[0], self.commands, cutoff=0.8)
            arguments = arguments if mistyped else ["learn", *arguments]
        return super().parse_args(context, arguments)


@click.group(cls=_LearnsByDefault)
def acquire() -> None:
    """Learn the rules behind past rosters, fixtures or puzzles, and plan a new one.

    \b
    Examples:
      seasoned acquire last-year/ -o ward.rules
      seasoned acquire check ward.rules draft.xlsx --mark marked.xlsx
      seasoned acquire plan ward.rules --from wishes.csv -o march.xlsx
      seasoned acquire interview --shape 4x4 --values 1..4 -o puzzle.rules
    """


@acquire.command()
@paths_argument
@bad_option
@click.option("--hours", type=HOURS, help="The length of each shift, as Day=7.5,Night=10, for rules on time worked.")
@click.option("--any-size", is_flag=True, help="Take examples of several shapes, and learn rules that fit any.")
@click.option("--version-space", is_flag=True, help="Learn only rules on one or two cells, by CONACQ.")
@rules_output
@reading_options
def learn(
    paths: tuple[str, ...], output: str | None, version_space: bool, any_size: bool, hours: Any, **options: Any
) -> None:
    """Learn rules from CSV files, workbooks or folders of them. Each file or sheet is a good example.

    A table is a grid, or a list with a row for each assignment or match. The word `learn` may be left out.
    """
    from seasoned import acquisition

    if not version_space:
        deliver(acquisition.acquire(paths, any_size=any_size, hours=hours, **options), output)
    elif any_size or hours:
        raise InputError("A version space has only rules on one or two cells. Leave out --any-size and --hours.")
    else:
        deliver(acquisition.conacq(paths, **options), output)


@acquire.command()
@click.argument("rules", callback=load_rules)
@click.option("--habits", is_flag=True, help="Print the limits that only plans keep within.")
@json_option("rule")
def show(rules: Rules, habits: bool, as_json: bool) -> None:
    """Print the rules in words, each with its evidence."""
    if not (habits or as_json):
        click.echo(rules)
        return
    for number, rule in enumerate(rules.habits if habits else (*rules.rules, *rules.doubtful), 1):
        record = {"rule": None if habits else number, "text": rule.words(rules.frame), "weight": rule.weight}
        if as_json:
            print_json({**record, **asdict(rule.evidence)})
        else:
            click.echo(f"{record['text']}.")


@acquire.command()
@click.argument("rules", callback=load_rules)
@paths_argument
@click.option("--mark", metavar="FILE", help="Write the table as .xlsx, with its offending cells marked.")
@click.option("--sheet", metavar="NAME", help="Check only this sheet of each workbook.")
@json_option("table")
def check(rules: Rules, paths: tuple[str, ...], mark: str | None, sheet: str | None, as_json: bool) -> None:
    """Say which rules a table breaks, and in which cells."""
    from seasoned.acquisition.examples.sources import gather

    sources = gather(paths, sheet=sheet)
    if mark and len(sources) > 1:
        raise InputError(f"{mark}: --mark writes a copy of one table. Check one file, or one sheet with --sheet.")
    with refusals() as report:
        for source in sources:
            try:
                found = rules.mark(source, mark) if mark else rules.violations(source)
                cost = rules.cost(source) if any(rule.weight for rule in rules) else None
            except InputError as error:
                report(error)
            else:
                _print_verdict(source.name, found, cost, as_json)


def _print_verdict(name: str, found: list[Violation], cost: float | None, as_json: bool) -> None:
    from seasoned.tables import address

    cells = [[address(*place) for place in violation.places] for violation in found]
    if as_json:
        records = [{"rule": v.number, "text": v.text, "cells": own} for v, own in zip(found, cells, strict=True)]
        print_json({"file": name, "accepted": not found, "cost": cost, "violations": records})
        return
    click.echo(f"{name}: {'rejected' if found else 'accepted'}" + (f", at a cost of {cost:.4g}" if cost else ""))
    for violation, own in zip(found, cells, strict=True):
        click.echo(f"  {violation}" + (f" Cells: {' '.join(own)}" if own else ""))


@acquire.command()
@click.argument("rules", callback=load_rules)
@click.option("--from", "given", metavar="FILE", help="A partly filled table to complete. Open cells are empty, or ?.")
@click.option("--wish", "wishes", metavar="RULE", multiple=True, help='To grant if it can be, as "[Ann, Mon] != N".')
@click.option(
    "--cautious/--bold",
    default=None,
    help="Keep within what the examples show, or only within the rules.  [default: cautious if no rule is soft]",
)
@output_option("Write the plan there, as .csv or .xlsx. Several are numbered.")
@click.option("--count", type=Whole(), default=1, help="How many different plans to make.")
@click.option("--shape", type=SHAPE, help="Plan at another size, such as 50 or 9x9.")
@seed_option("the search")
@time_limit_option("one plan", default="2m")
@json_option("plan")
def plan(rules: Rules, output: str | None, count: int, shape: Any, as_json: bool, **options: Any) -> None:
    """Make a plan that obeys the rules, or name a minimal set of them that conflict."""
    from seasoned.acquisition import NoPlanError
    from seasoned.tables import write_table

    check_tables(output)
    plans = (rules.resized(shape) if shape else rules).each_plan(**options)
    try:
        for number, rows in enumerate(map(rules.layout.rows, islice(plans, count)), 1):
            if output:
                path = Path(output).with_stem(f"{Path(output).stem}-{number}") if count > 1 else Path(output)
                write_table(path, rows)
                say_saved(path, aside=as_json)
            if as_json:
                print_json({"status": "feasible", "rows": rows})
            elif not output:
                click.echo(text_table(rows) if number == 1 else f"\n{text_table(rows)}")
    except NoPlanError as conflict:
        if as_json:
            print_json({"status": "infeasible", "rules": conflict.numbers, "cells": conflict.cells})
        else:
            click.echo(conflict)


@acquire.command()
@click.argument("rules", callback=load_rules)
@click.option("--drop", type=Whole(), multiple=True, help="Remove rule N.")
@click.option("--low", metavar="N LIMIT", type=(int, int), multiple=True, help="Set rule N's lower limit.")
@click.option("--high", metavar="N LIMIT", type=(int, int), multiple=True, help="Set rule N's upper limit.")
@click.option("--weight", metavar="N COST", type=(int, float), multiple=True, help="Make rule N soft, at this cost.")
@click.option("--enforce", type=Whole(), multiple=True, help="Make a soft or doubtful rule hard.")
@click.option("--add", metavar="RULE", multiple=True, help='A new rule, such as "[Ann, Mon] != N".')
@click.option("--rename", metavar="OLD NEW", type=(str, str), multiple=True, help="Relabel a row or a column.")
@rules_output
def edit(
    rules: Rules,
    drop: tuple[int, ...],
    enforce: tuple[int, ...],
    add: tuple[str, ...],
    rename: tuple[tuple[str, str], ...],
    output: str | None,
    **settings: Any,
) -> None:
    """Drop, change or add rules. Numbers are those that `show` prints."""
    changes: dict[int, dict[str, Any]] = defaultdict(dict, {number: {"weight": None} for number in enforce})
    for name, pairs in settings.items():
        for number, value in pairs:
            changes[number][name] = value
    dropped = list(map(rules.rule, drop))
    # In this order, enforcing a doubtful rule moves no number that is yet to come.
    for number in sorted(changes.keys() - set(drop)):
        rules = rules.edit(number, **changes[number])
    numbers = [n for n, rule in enumerate((*rules.rules, *rules.doubtful), 1) if any(rule is old for old in dropped)]
    deliver(rules.drop(*numbers).renamed(dict(rename)).add(*add), output)


@acquire.command()
@click.argument("rules", callback=load_rules)
@output_option("Write it to this file.")
def export(rules: Rules, output: str | None) -> None:
    """Print the rules as a Python program that builds a CPMpy model."""
    from seasoned import storage
    from seasoned.acquisition.solving.export import Export
    from seasoned.acquisition.solving.script import script

    if output:
        storage.check_replaceable(output)
    program = script(Export(rules.frame, rules.rules))
    if not output:
        click.echo(program, nl=False)
        return
    with storage.replacing(output) as file:
        file.write(program.encode())
    say_saved(output)


for command in (interview, suggest, argue, weigh):
    acquire.add_command(command)
