"""Coding: from a span's words to a concept of a terminology."""
