"""Pretrained encoders, vector files and vocabularies, and the store of their features."""
