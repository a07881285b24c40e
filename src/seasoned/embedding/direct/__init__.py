"""Optimization over one predictor, and proofs about it, by a compiled branch and bound."""
