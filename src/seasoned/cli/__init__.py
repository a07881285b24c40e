"""The command line. Each command imports what it needs when it runs, so that help and small solves start fast."""

import errno
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from seasoned import __version__
from seasoned.cli.groups import LazyGroup
from seasoned.errors import SeasonedError

# Each command is the function of that name, in the module of that name.
SECTIONS = {
    "Solve recurring MIPs faster": {
        "learn": "Learn a playbook from past model files.",
        "solve": "Solve MPS or LP files, and check each answer.",
        "compare": "Time a playbook beside default HiGHS and default SCIP.",
        "explain": "Say what a playbook does, and what speed-up to expect.",
        "generate": "Write model files of a problem family, to try things on.",
    },
    "Decide from data": {
        "prescribe": "Recommend inputs, from a table of past runs.",
        "acquire": "Learn the rules behind past rosters or fixtures, and plan anew.",
    },
    "Improve other algorithms": {
        "tune": "Tune the parameters of a program or a Python function.",
        "select": "Learn which algorithm to run on which instance.",
        "features": "Measure named features of MIP, CNF and XCSP3 files.",
        "csp": "Solve XCSP3 files, with heuristics that improve while idle.",
        "heuristic": "Run and train learned heuristics.",
    },
}


class _Main(LazyGroup):
    """Turns whatever a command raises for a cause outside Seasoned into one line and an exit code."""

    def invoke(self, context: click.Context) -> Any:
        from seasoned.cli.messages import refuse, to_stderr
        from seasoned.interrupts import keeping_ctrl_c

        if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # A name that cannot be printed must not lose a result.
        try:
            with to_stderr(), keeping_ctrl_c():
                return super().invoke(context)
        except SeasonedError as error:
            context.exit(refuse(error))
        except MemoryError:
            raise click.ClickException("Out of memory. Try a smaller input, or fewer workers.") from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # Click ends quietly when a reader such as `head` has gone.
                raise
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None


@click.group(
    cls=_Main,
    summaries=SECTIONS,
    load=lambda name: getattr(import_module(f"{__name__}.{name}"), name),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True},
)
@click.version_option(__version__, prog_name="seasoned")
def main() -> None:
    """Learn from past MIP files, and solve the next one faster, with the same proof of optimality.

    \b
    Examples:
      seasoned learn past/ -o daily.playbook --budget 5m
      seasoned solve today.mps --playbook daily.playbook -o today.sol
    """
