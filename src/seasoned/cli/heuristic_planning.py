"""The subcommands of `seasoned heuristic` for pre-marshalling, descent and load planning."""

from __future__ import annotations

import re
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from seasoned import heuristics
from seasoned.cli.heuristic_options import given, policy_option, run_options, train_and_save, train_options
from seasoned.cli.messages import print_json
from seasoned.cli.options import Whole, json_option, workers_option

FAMILIES = ["quadratic", "logistic", "robust", "network", "mixed"]
_height = click.option("--height", type=Whole(), help="The most that a stack holds.  [default: 2 above the tallest]")


@click.command("premarshal")
@run_options
@_height
@click.option(
    "--strategy",
    type=click.Choice(["beam", "wbs", "lds", "dfs"], case_sensitive=False),
    help="The order in which the tree is searched.  [default: beam]",
)
@click.option("--learned/--no-learned", default=True, help="Guide the search by the policy, or by rules of thumb.")
def run_premarshal(file: str, as_json: bool, seed: int, **options: Any) -> None:
    """Few moves that sort a bay of containers.

    FILE has a line with the numbers of stacks and containers, then for each stack its number of containers and their
    priorities from the bottom up. A smaller number leaves sooner. The search takes 1 s by default, and nothing in it
    is random.
    """
    plan = heuristics.premarshal(file, **given(options))
    if as_json:
        print_json(asdict(plan))
    elif plan.solution is None:
        click.echo(f"{file}: {plan.status}, no plan, {plan.seconds:.2f} s")
    else:
        click.echo(f"{file}: {plan.status}, objective {plan.objective}, bound {plan.bound}, {plan.seconds:.2f} s")
        click.echo(" ".join(f"{source}->{target}" for source, target in plan.solution))


@click.command("premarshal")
@train_options
@click.option("--stacks", type=Whole(2), help="Stacks in a training bay.  [default: 3 to 16]")
@click.option("--tiers", type=Whole(), help="Containers for each stack.  [default: 3 to 9]")
@_height
def train_premarshal(output: str, **settings: Any) -> None:
    """Networks that guide the sorting of a bay, learned from random bays."""
    train_and_save(heuristics.train_premarshal, output, **settings)


@click.command("descent")
@train_options
@click.option(
    "--family", type=click.Choice(FAMILIES, case_sensitive=False), default="mixed", help="The functions to learn from."
)
def train_descent(output: str, family: str, **settings: Any) -> None:
    """An update rule for a family of smooth functions. For a family of your own, use Python."""
    train_and_save(partial(heuristics.train_descent, family), output, **settings)


def _counts(context: click.Context, parameter: click.Parameter, text: str) -> list[int]:
    return [Whole(0).convert(word, parameter, context) for word in re.findall(r"[^\s,;]+", text)]


@click.command("load-planning")
@click.option(
    "--railcars", required=True, callback=_counts, metavar="N,N,...", help="Railcars at hand, of each of the ten types."
)
@click.option(
    "--containers", required=True, callback=_counts, metavar="N,N", help="Containers at hand, of 40 and of 53 ft."
)
@policy_option
@json_option()
def run_load_planning(railcars: list[int], containers: list[int], policy: str | None, as_json: bool) -> None:
    """The railcars and containers to book for a double-stack train, before the weights are known."""
    from seasoned.estimates import Estimator, trains

    booking = trains.book(railcars, containers, Estimator.load(policy) if policy else None)
    if as_json:
        print_json(booking._asdict())
        return
    click.echo("containers: {} of 40 ft, {} of 53 ft".format(*booking.containers))
    for car, count in zip(trains.RAILCARS, booking.railcars, strict=True):
        if count:
            click.echo(f"railcars {car.name}: {count}")


@click.command("load-planning")
@train_options
@click.option("--count", type=Whole(), help="Instances to solve.  [default: 40000]")
@click.option("--platforms", type=Whole(), help="The most in an instance.  [default: 50]")
@click.option("--containers", type=Whole(), help="The most in an instance.  [default: 150]")
@workers_option
def train_load_planning(output: str, **settings: Any) -> None:
    """An estimator of the best load plan, learned from random yards."""
    from seasoned.estimates import trains

    train_and_save(trains.train_load_planning, output, **settings)
