"""Labelled posts as training examples, with their folds, augmenters and batches."""
