"""Optimization that learns from experience."""

__version__ = "0.1.0"
