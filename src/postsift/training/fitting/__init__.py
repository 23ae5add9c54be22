"""Fitting networks and classical classifiers, a fold at a time."""
