"""Exceptions. Each message names the place, the cause and the remedy."""


class SeasonedError(Exception):
    """Anything that Seasoned raises on purpose."""


class InputError(SeasonedError, ValueError):
    """A file, a model or an argument was refused. The command line exits with 2."""


class SolverError(SeasonedError, RuntimeError):
    """No solver gave an answer that passes the check against the model."""
