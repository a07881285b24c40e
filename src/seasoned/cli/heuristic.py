"""`seasoned heuristic run` and `train`, with a subcommand for each problem."""

from __future__ import annotations

import atexit
import gc
from functools import partial
from typing import Any

import click

from seasoned import heuristics
from seasoned.cli import heuristic_planning
from seasoned.cli.groups import Group
from seasoned.cli.heuristic_options import run_options, train_and_save, train_options
from seasoned.cli.messages import print_json
from seasoned.cli.options import Whole

GRAPH_PROBLEMS = {
    "tsp": "A short tour through all cities, in the order of visit.",
    "vertex-cover": "A small set of vertices that touches every edge.",
    "max-cut": "One side of a heavy cut.",
}


@click.group(cls=Group)
def heuristic() -> None:
    """Run and train learned heuristics, which answer quickly and prove nothing.

    \b
    Examples:
      seasoned heuristic run tsp berlin52.tsp --json
      seasoned heuristic train max-cut past/ -o mine.policy --budget 2m
      seasoned heuristic run max-cut today.txt --policy mine.policy --time-limit 10s
    """


@heuristic.group(subcommand_metavar="PROBLEM FILE [OPTIONS]")
@click.pass_context
def run(context: click.Context) -> None:
    """Solve one instance, and check that the solution is feasible."""
    # Searching Numba's modules for garbage, as they load and again at exit, would take a quarter of a short run.
    gc.disable()
    context.call_on_close(gc.enable)
    atexit.register(gc.freeze)


@heuristic.group(subcommand_metavar="PROBLEM -o FILE [OPTIONS]")
def train() -> None:
    """Train a policy. After an interruption, the same command resumes."""


def _add_commands(problem: str, summary: str) -> None:
    learned = ["greedy", "attention"] if problem == "tsp" else ["greedy"]
    lists = "edges or points" if problem == "tsp" else "edges"

    @run.command(problem, help=f"{summary}\n\nFILE is a DIMACS, TSPLIB or Matrix Market file, or a list of {lists}.")
    @run_options
    @click.option(
        "--method",
        type=click.Choice([*learned, "classical"], case_sensitive=False),
        help="The construction.  [default: greedy]",
    )
    @click.option("--search/--no-search", default=True, help="Improve it by local search.")
    def run_problem(file: str, as_json: bool, **options: Any) -> None:
        answer = heuristics.run(problem, file, **options)
        if as_json:
            print_json(vars(answer))
        else:
            click.echo(f"{file}: objective {answer.objective:.12g}, {answer.seconds:.2f} s")
            click.echo(" ".join(map(str, answer.solution)))

    @train.command(
        problem, help=f"{summary}\n\nLearns from the files and folders given, or else from random instances."
    )
    @click.argument("paths", metavar="[PATH]...", nargs=-1)
    @train_options
    @click.option(
        "--method", type=click.Choice(learned, case_sensitive=False), help="The kind of policy.  [default: greedy]"
    )
    @click.option("--sizes", type=(Whole(), Whole()), metavar="LEAST MOST", help="Vertices of a training instance.")
    @click.option("--start", metavar="FILE", help="A policy to go on from.  [default: with PATH, the shipped one]")
    def train_problem(paths: tuple[str, ...], output: str, **settings: Any) -> None:
        train_and_save(partial(heuristics.train, problem, paths or None), output, **settings)


for _problem in GRAPH_PROBLEMS.items():
    _add_commands(*_problem)
run.add_command(heuristic_planning.run_premarshal)
train.add_command(heuristic_planning.train_premarshal)
train.add_command(heuristic_planning.train_descent)
run.add_command(heuristic_planning.run_load_planning)
train.add_command(heuristic_planning.train_load_planning)
