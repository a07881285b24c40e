"""`seasoned compare` and `seasoned explain`."""

from __future__ import annotations

from typing import Any

import click

import seasoned
from seasoned.cli.messages import progress
from seasoned.cli.options import limit_options, paths_argument, workers_option


@click.command()
@paths_argument
@click.option("--playbook", required=True, metavar="FILE", help="From `seasoned learn`.")
@workers_option
@limit_options
def compare(paths: tuple[str, ...], playbook: str, **options: Any) -> None:
    """Time a playbook beside default HiGHS and default SCIP.

    Use models that it was not learned from.

    \b
    Example:
      seasoned compare this-week/ --playbook daily.playbook --time-limit 5m
    """
    from seasoned.reports.terminal import print_comparisons

    with progress("Solving each model three ways"):
        comparisons = seasoned.compare(paths, playbook, **options)
    print_comparisons(comparisons, "given")


@click.command()
@click.argument("file")
def explain(file: str) -> None:
    """Say what a playbook does, and what speed-up to expect.

    \b
    Example:
      seasoned explain daily.playbook
    """
    from seasoned.reports.terminal import print_playbook

    print_playbook(seasoned.load(file))
