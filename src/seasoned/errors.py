"""Exceptions. Each message names the place, the cause and the remedy."""

from importlib import import_module
from typing import Any


class SeasonedError(Exception):
    """Anything that Seasoned raises on purpose."""


class InputError(SeasonedError, ValueError):
    """A file, a model or an argument was refused. The command line exits with 2."""


class SolverError(SeasonedError, RuntimeError):
    """No solver gave an answer that passes the check against the model."""


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f'This needs {what}. In the folder of Seasoned, run: pip install ".[{extra}]"')


def need_extra(module: str, extra: str) -> Any:
    """Import a module that comes with an extra."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise missing_extra(module, extra) from None
