"""Hooks for MkDocs, which add the pages that are made from code.

Those are the commands' help, the Python reference, and each file outside docs/ that a page links to.
"""

import inspect
import os
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
from mkdocs.structure.files import File, Files

from seasoned.cli import main

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
PACKAGES = re.findall(r"^\| `(seasoned[\w.]*)` \|", (DOCS / "reference.md").read_text(), re.MULTILINE)
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+(?=[)#])")


def on_config(config: Any) -> None:
    tabs = {title: pages for tab in config.nav for title, pages in tab.items()}
    tabs["Examples"] += [_page_of(page) for page in sorted(DOCS.glob("examples/*.md")) if page.name != "README.md"]
    tabs["Reference"] += [{"Commands": "reference/commands.md"}, *({name: f"reference/{name}.md"} for name in PACKAGES)]
    tabs["Reference"] += ["reference/results.md"]


def on_files(files: Files, config: Any) -> None:
    root = click.Context(main, info_name="seasoned", terminal_width=88, **main.context_settings)
    pages = {"reference/commands.md": "\n".join(command_sections(root))}
    shown: dict[str, str] = {}
    pages |= {f"reference/{name}.md": "\n".join(package_sections(name, shown)) for name in PACKAGES}
    pages["reference/results.md"] = "\n".join(result_sections(shown))
    outside = list(ROOT.glob("*.md"))
    outside += [path for page in [*outside, *DOCS.rglob("*.md")] for path in _targets(page)]
    pages |= {_page_of(path): source_page(path) for path in outside if path.exists() and not path.is_relative_to(DOCS)}
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """A link is written for the repository. One that leaves docs/ leads here to the page that shows its target."""
    name = page.file.src_uri
    folder = (ROOT / name.removeprefix("source/") if name.startswith("source/") else DOCS / name).parent

    def mended(link: re.Match[str]) -> str:
        target = (folder / link[0]).resolve()
        return os.path.relpath(_page_of(target), Path(name).parent) if target.exists() else link[0]

    return LINK.sub(mended, markdown)


def command_sections(context: click.Context) -> Iterator[str]:
    command, path = context.command, context.command_path
    depth = len(path.split())
    yield f"{'#' * min(depth, 3)} {path if context.parent else 'Commands'}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child: Any = command.get_command(context, name)
            yield from command_sections(click.Context(child, context, name, **child.context_settings))


def public_names(package: str) -> set[str]:
    """Names that need another package are left out of `__all__`, so that `import *` works without it."""
    return {*import_module(package).__all__, *(["PulpSolver", "cluster"] if package == "seasoned" else [])}


def package_sections(package: str, shown: dict[str, str]) -> Iterator[str]:
    """`shown` has the page of each definition that is on one already, since a name may be in two packages."""
    module = import_module(package)
    yield f"# `{package}`\n\n{inspect.getdoc(module)}\n"
    for name in sorted(public_names(package), key=lambda name: (name[0].isupper(), name)):
        value = getattr(module, name)
        defined = callable(value) and getattr(value, "__module__", "").startswith("seasoned.")
        home = f"{value.__module__}.{value.__qualname__}" if defined else f"{package}.{name}"
        if home in shown:
            yield f"## {name}\n\nThe same as [`{shown[home]}`][{home}].\n"
        else:
            shown[home] = f"{package}.{name}"
            yield f"::: {home}\n    options: {{heading: {name}, toc_label: {name}}}\n"


def result_sections(shown: dict[str, str]) -> Iterator[str]:
    yield "# Results\n\nPublic functions return these. Read them, but do not import or build them.\n"
    values = [inspect.unwrap(resolve_name(name)) for name in shown.values()]
    returned = {
        kind
        for function in filter(inspect.isfunction, values)
        for word in re.findall(r"\w+", str(function.__annotations__.get("return")))
        if inspect.isclass(kind := function.__globals__.get(word)) and kind.__module__.startswith("seasoned.")
    }
    homes = [f"{kind.__module__}.{kind.__name__}" for kind in sorted(returned, key=lambda kind: kind.__name__)]
    yield from (f"::: {home}\n" for home in homes if home not in shown)


def source_page(path: Path) -> str:
    """A script comes with the files beside it, if it is an example's."""
    if path.suffix == ".md":
        return path.read_text()
    folder = path if path.is_dir() else path.parent
    scripts = folder.glob("*.py") if path.is_dir() or folder.parent.name == "examples" else [path]
    return "\n".join(
        f"# `{script.relative_to(ROOT)}`\n\n````{script.suffix[1:]}\n{script.read_text()}````\n"
        for script in sorted(scripts, key=lambda script: (script != path, script))
    )


def _targets(page: Path) -> list[Path]:
    return [(page.parent / link).resolve() for link in LINK.findall(page.read_text())]


def _page_of(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return str(path.relative_to(DOCS))
    return f"source/{str(path.relative_to(ROOT)).removesuffix('.md')}.md"
