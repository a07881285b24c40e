"""Commands that have subcommands, so that all list them, and refuse a mistyped one, in the same way."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

import click

Sections = Mapping[str, Mapping[str, str]]  # For each heading of the help, the summary of each subcommand.


class Group(click.Group):
    """Its help has the subcommands in the order in which they were added, each with its whole first sentence."""

    group_class = type  # Click's way to say that its own subgroups are of this class too.

    def sections(self) -> Sections:
        return {"Commands": {name: each.get_short_help_str(sys.maxsize) for name, each in self.commands.items()}}

    def list_commands(self, context: click.Context) -> list[str]:
        return [name for section in self.sections().values() for name in section]

    def collect_usage_pieces(self, context: click.Context) -> list[str]:
        return [self.subcommand_metavar]  # Without "[OPTIONS]" in front, since those belong after the subcommand.

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(context)))
        for title, summaries in self.sections().items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        name, names = arguments[0], self.list_commands(context)
        if name not in names and not context.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), names, 1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(names)}."
            context.fail(f"No such command {name!r}. {remedy}")
        return super().resolve_command(context, arguments)


class LazyGroup(Group):
    """Is given the summaries, and calls `load` only for the subcommand that runs, so that its help imports none."""

    def __init__(self, *, summaries: Sections, load: Callable[[str], click.Command], **settings: Any) -> None:
        super().__init__(**settings)
        self.summaries, self.load = summaries, load

    def sections(self) -> Sections:
        return self.summaries

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return self.load(name) if name in self.list_commands(context) else None
