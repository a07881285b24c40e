"""Trained models inside optimization models."""
