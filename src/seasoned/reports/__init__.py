"""Playbooks, comparisons and results, for people to read."""
