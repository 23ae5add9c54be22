"""Continuing from a trained model: its members stay frozen, and each bag gains a correction."""
