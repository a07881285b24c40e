"""`seasoned compare`."""

from __future__ import annotations

from typing import Any

import click

import seasoned
from seasoned.cli.messages import print_json, progress
from seasoned.cli.options import json_option, limit_options, paths_argument, workers_option
from seasoned.cli.solve import PLAYBOOK_HELP


@click.command()
@paths_argument
@click.option("--playbook", required=True, metavar="FILE", help=PLAYBOOK_HELP)
@json_option("default solver")
@workers_option
@limit_options
def compare(paths: tuple[str, ...], playbook: str, as_json: bool, **options: Any) -> None:
    """Time a playbook beside default HiGHS and default SCIP.

    Use models that it was not learned from.

    \b
    Examples:
      seasoned compare this-week/ --playbook daily.playbook
      seasoned compare this-week/ --playbook daily.playbook --time-limit 5m --json
    """
    from seasoned.reports import records, terminal

    with progress("Solving each model three ways"):
        comparisons = seasoned.compare(paths, playbook, **options)
    if as_json:
        for comparison in comparisons:
            print_json(records.of_comparison(comparison))
    else:
        terminal.print_comparisons(comparisons, "given")
