"""Opens a saved file of any kind."""

from typing import Any

from seasoned import storage


def load(path: storage.PathLike) -> Any:
    """Open a saved playbook or predictor. It imports only what that kind needs."""
    if storage.kind_of(path) == "predictor":
        from seasoned.predictors import load_predictor

        return load_predictor(path)
    from seasoned.playbook.playbook import Playbook

    return Playbook.load(path)
