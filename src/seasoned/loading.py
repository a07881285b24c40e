"""Opens a saved file of any kind."""

from pkgutil import resolve_name
from typing import Any

from seasoned import storage
from seasoned.errors import InputError

LOADERS = {
    "playbook": "playbook.playbook:Playbook.load",
    "predictor": "predictors:load_predictor",
    "policy": "search:load_policy",
    "heuristic": "heuristics.policy:Policy.load",
    "estimator": "estimates.estimator:Estimator.load",
    "rules": "acquisition.rules:Rules.load",
    "interview": "acquisition.asking.interviewing:Interview.load",
    "search memory": "csp:ContinuousSearch",
    "selector": "selection.selector:Selector.load",
}


def load(path: storage.PathLike) -> Any:
    """Open a file that Seasoned has saved, and return what it holds.

    That is a playbook, a predictor, a policy, a heuristic, an estimator, rules, an interview, a search memory or a
    selector. A file that is damaged or has a newer format is refused with an `InputError`. No code in it is run.
    """
    if (kind := storage.kind_of(path)) == "checkpoint":
        raise InputError(f"{path}: this is the checkpoint of a training that was stopped. Run that again to go on.")
    # What is wrong with a file of no known kind, any loader will say.
    return resolve_name(f"seasoned.{LOADERS.get(kind or '', LOADERS['playbook'])}")(path)
