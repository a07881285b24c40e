"""Learning a playbook from a history, within a budget."""

from seasoned.playbook.learning.entry import learn

__all__ = ["learn"]
