"""What every command has in common."""

import errno
import json
import re
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

import seasoned
from seasoned.cli import main
from seasoned.cli.messages import print_json
from seasoned.cli.options import Duration, Gap
from seasoned.families import FAMILIES

SAVED = Path(__file__).parents[1] / "saved" / "format-1.playbook"


def walk(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), (*path, name))


COMMANDS = {" ".join(path): command for path, command in walk()}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_option_once(name):
    shown = CliRunner().invoke(main, [*name.split(), "--help"], prog_name="seasoned")
    assert shown.exit_code == 0
    assert not re.search(r"\[default: [^]]*\]\s+\[default|(INTEGER|FLOAT) RANGE", shown.output)
    if " " not in name:
        assert f"    seasoned {name}" in shown.output, "it has no example"
    for option in COMMANDS[name].params:
        if isinstance(option, click.Option):
            assert re.fullmatch(r"[A-Z].*\.(  \[.*\])?", option.help or ""), option.opts


def test_an_option_means_the_same_in_every_command():
    kinds = {"--seed": "n", "--workers": "n", "--time-limit": "time", "--budget": "time", "--cutoff": "time"}
    for name, command in COMMANDS.items():
        for option in command.params:
            for flag in kinds.keys() & option.opts:
                assert option.type.name == kinds[flag], (name, flag)
            assert ("-o" in option.opts) == ("--output" in option.opts), name


def test_help_imports_nothing_heavy():
    names = [name for name in COMMANDS if not name.startswith("generate ")]  # Their options come from the families.
    script = (
        "import sys; from seasoned.cli import main\n"
        "for name in sys.argv[1:]: main([*name.split(), '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'rich', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *names], check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if isinstance(command, click.Group)])
def test_a_group_lists_whole_summaries(name):
    assert not re.search(r"\w\.\.\.$", CliRunner().invoke(main, [*name.split(), "--help"]).output, re.MULTILINE)


def test_generate_offers_every_family():
    assert [name for name in COMMANDS if name.startswith("generate ")] == [f"generate {name}" for name in FAMILIES]


@pytest.mark.parametrize(("typed", "meant"), [("slove", "solve"), ("generate Set_Cover", "set-cover")])
def test_a_mistyped_command_is_refused_with_the_nearest(typed, meant):
    refused = CliRunner().invoke(main, typed.split())
    assert refused.exit_code == 2
    assert f"Did you mean {meant!r}?" in refused.output


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(300, 300), ("1e-6", 1e-6), (".5", 0.5), ("90 S", 90), ("5 minutes", 300), ("1h 30m", 5400), ("250ms", 0.25)],
)
def test_times_as_people_type_them(text, seconds):
    assert Duration()(text) == pytest.approx(seconds)


@pytest.mark.parametrize("text", ["", "soon", "-5", "1h30", "1,5m", "5 months", "1.2.3s", "1:30", "nan"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(click.BadParameter, match="not a time"):
        Duration()(text)


def test_a_gap_is_a_share_or_a_percentage():
    assert [Gap()(text) for text in ("0.01", "1%", "0.5 %", "1e-4")] == [0.01, 0.01, 0.005, 1e-4]
    with pytest.raises(click.BadParameter, match="not a gap"):
        Gap()("0,01")


def test_json_has_no_numbers_that_other_parsers_refuse(capsys):
    print_json({"NaN": "Infinity", "gap": np.float64("inf"), "x": np.array([1.5, np.nan]), "n": np.int64(3)})
    assert capsys.readouterr().out == '{"NaN": "Infinity", "gap": null, "x": [1.5, null], "n": 3}\n'


@pytest.mark.parametrize(
    ("error", "message"),
    [(OSError(errno.EIO, "Input/output error", "a.mps"), "a.mps: Input/output error."), (MemoryError(), "memory")],
)
def test_a_failure_of_the_machine_is_one_line(monkeypatch, error, message):
    def fail(path):
        raise error

    monkeypatch.setattr(seasoned.Playbook, "load", fail)
    failed = CliRunner().invoke(main, ["explain", "daily.playbook"])
    assert failed.exit_code == 1
    assert message in failed.output


def test_explain_as_json_has_the_evidence():
    record, playbook = (
        json.loads(CliRunner().invoke(main, ["explain", str(SAVED), "--json"]).stdout),
        seasoned.load(SAVED),
    )
    assert (record["solver"], record["tactics"]) == (playbook.plan.solver, list(playbook.plan.tactics))
    assert record["held_out"]["speedup"] == playbook.evidence.held_out.speedup
    assert [model["file"] for model in record["held_out"]["models"]] == playbook.evidence.held_out.instances
