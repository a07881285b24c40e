"""The manual is true: its code runs, its links lead somewhere, and its reference has every public name."""

import ast
import inspect
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

import seasoned
from seasoned.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted(script.parent for script in ROOT.glob("examples/*/run.py"))
PACKAGES = re.findall(r"^\| `(seasoned[\w.]*)` \|", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
# The same commands on smaller models, with less time to learn. Learning ends early on models this small.
QUICKER = {
    r"--budget \w+": "--budget 20",
    r"(learn\(.*budget=)\d+": r"\g<1>20",
    r"(train\(.*budget=)\d+": r"\g<1>10",
    r"generate set-cover -o": "generate set-cover --rows 40 --columns 80 -o",
}


def named(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if re.search("```(python|sh)", page.read_text())], ids=named)
def test_code_blocks_run(page, tmp_path):
    """Each `seasoned` command of a page, and then its Python blocks as one script."""
    text, script = page.read_text(), ""
    for slow, quick in QUICKER.items():
        text = re.sub(slow, quick, text)
    commands = []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        script += block * (language == "python")
        commands += [
            shlex.split(line, comments=True)
            for line in block.splitlines()
            if language == "sh" and line.startswith("seasoned ")
        ]
    (tmp_path / "page.py").write_text(script)
    for arguments in [*(["-m", *command] for command in commands), *[["page.py"]] * bool(script)]:
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{arguments}: {done.stderr}"


def unknown_flags(line):
    """The options of a command line that its command does not have."""
    command, words = main, shlex.split(line, comments=True)
    for word in words:
        if isinstance(command, click.Group) and not word.startswith("-"):
            context = click.Context(command)
            command = command.get_command(context, word) or command.get_command(context, "learn")  # As `acquire` does.
    known = {"--help", *(flag for option in command.params for flag in option.opts + option.secondary_opts)}
    return [word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word) and word not in known]


def test_commands_that_need_the_readers_own_files_have_only_options_that_exist():
    assert unknown_flags("acquire past/ -o ward.rules --colour red") == ["--colour"]
    text = "\n".join(page.read_text() for page in PAGES)
    lines = re.findall(r"^(?:.*\| )?seasoned ([a-z].*)", text, re.MULTILINE)
    assert len(lines) > 40
    assert [(line, flags) for line in lines if (flags := unknown_flags(line))] == []


def public_names(package):
    # The two need PuLP and Dask, so `from seasoned import *` leaves them out.
    return {*import_module(package).__all__, *(["PulpSolver", "cluster"] if package == "seasoned" else [])}


def test_the_site_builds_with_no_broken_link_and_has_every_public_name_and_command(tmp_path):
    built = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert built.returncode == 0, built.stderr
    assert {f"seasoned.{name}" for name in seasoned._PACKAGES} < set(PACKAGES)
    for package in PACKAGES:
        headings = re.findall(r"<h2\b.*?</h2>", (tmp_path / f"reference/{package}.html").read_text(), re.DOTALL)
        # A label such as "dataclass" may follow the name.
        shown = {re.search(r"\w+", re.sub(r"<.*?>", " ", heading, flags=re.DOTALL))[0] for heading in headings}
        assert shown == public_names(package)
    assert "seasoned heuristic run tsp [OPTIONS] FILE" in (tmp_path / "reference/commands.html").read_text()


@pytest.mark.parametrize("package", PACKAGES)
def test_public_functions_and_classes_have_docstrings(package):
    values = {name: getattr(import_module(package), name) for name in public_names(package)}
    ours = {name: value for name, value in values.items() if inspect.isfunction(value) or inspect.isclass(value)}
    # A dataclass or a named tuple with no docstring gets its signature as one.
    assert [name for name, value in ours.items() if (value.__doc__ or f"{name}(").startswith(f"{name}(")] == []


def names_taken_from_seasoned(source):
    """Each as a module and a name, whether it is imported or reached by dots."""
    nodes, modules = list(ast.walk(ast.parse(source))), {"seasoned": "seasoned"}
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (each.name.rpartition(".")[::2] for each in node.names if each.name.startswith("seasoned."))
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "seasoned":
            yield from ((node.module, each.name) for each in node.names)
            modules |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, dot, rest = ast.unparse(node.value).partition(".")
            if (owner := modules.get(first, "") + dot + rest) in PACKAGES:
                yield owner, node.attr


def private_names(source):
    return [
        f"{module}.{name}"
        for module, name in names_taken_from_seasoned(source)
        if f"{module}.{name}" not in PACKAGES and not (module in PACKAGES and name in public_names(module))
    ]


def test_a_private_name_is_noticed():
    source = "from seasoned.playbook.plan import Plan\nfrom seasoned import tables\ntables.grids, seasoned.learn"
    assert private_names(source) == ["seasoned.playbook.plan.Plan", "seasoned.tables.grids"]


@pytest.mark.parametrize("example", EXAMPLES, ids=named)
def test_an_example_uses_public_names_only_and_is_in_the_gallery_with_a_picture(example):
    assert [name for script in example.glob("*.py") for name in private_names(script.read_text())] == []
    page = example.name.replace("_", "-")
    assert f"]({page}.md)" in (ROOT / "docs/examples/README.md").read_text()
    assert f"]({page}.png)" in (ROOT / f"docs/examples/{page}.md").read_text()
