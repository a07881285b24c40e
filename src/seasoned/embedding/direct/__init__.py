"""Optimization over one predictor, by a compiled branch and bound."""
