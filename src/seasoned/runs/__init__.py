"""Timed jobs in processes that can be killed, with a journal to resume from."""

from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.journal import Journal
from seasoned.runs.runner import Runner

__all__ = ["Job", "Journal", "Outcome", "Runner"]
