"""`seasoned explain`."""

from __future__ import annotations

from pathlib import Path

import click

import seasoned
from seasoned.cli.messages import logger, print_json, say_saved
from seasoned.cli.options import json_option
from seasoned.errors import InputError


@click.command()
@click.argument("file")
@click.option(
    "--html",
    metavar="[OUT]",
    is_flag=False,
    flag_value="",
    help="Write one self-contained page.  [without OUT: FILE.html]",
)
@click.option("--options", metavar="OUT", help="Write the tuned settings as the solver's own options file.")
@json_option("family of models")
def explain(file: str, html: str | None, options: str | None, as_json: bool) -> None:
    """Say what a playbook does, and what speed-up to expect.

    \b
    Examples:
      seasoned explain daily.playbook
      seasoned explain daily.playbook --html report.html
      seasoned explain daily.playbook --options tuned.set
    """
    playbook = seasoned.Playbook.load(file)
    if html == "":  # The flag, without a name.
        html = f"{file}.html"
    if options is not None and not Path(options).name:
        raise InputError("--options needs the name of a file, such as tuned.set.")
    if html and options and Path(html).resolve() == Path(options).resolve():
        raise InputError(f"{html}: the page and the settings are two files. Give each its own name.")
    if html is not None:
        from seasoned.reports.page import page

        _write(page(playbook, Path(file).name), html)
    if options is not None:
        _write_options(playbook, Path(options))
    if as_json:
        from seasoned.reports import records

        for family in playbook.families:
            print_json(records.of_family(family))
    elif html is None and options is None:
        from seasoned.reports.terminal import print_playbook

        print_playbook(playbook)


def _write_options(playbook: seasoned.Playbook, path: Path) -> None:
    from seasoned.reports.option_files import caveats, option_file
    from seasoned.solvers import LABELS

    for number, family in enumerate(playbook.families, 1):
        target = path.with_stem(f"{path.stem}.{number}") if playbook.others else path
        _write(option_file(family), str(target))
        logger.warning(" ".join([f"It holds settings for {LABELS[family.plan.solver]}.", *caveats(family)]))


def _write(text: str, path: str) -> None:
    from seasoned import storage

    storage.check_replaceable(path)
    if Path(path).is_file() and (kind := storage.kind_of(path)):
        raise InputError(f"{path}: writing would overwrite a saved {kind}. Choose another name.")
    with storage.replacing(path) as file:
        file.write(text.encode(errors="replace"))  # A file name need not be valid Unicode.
    say_saved(path, aside=True)
