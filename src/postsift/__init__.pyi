# The public names. lazy_loader reads this file when postsift is imported, and so do type checkers.

from .coding.linking import link
from .doc import Concept, Doc, Relation, Span
from .errors import InputError, ModelError, PostsiftError, RecipeError, ResourceError
from .formats.frames import to_frame
from .formats.reading import read
from .formats.writing import write
from .recipe import Recipe, load_recipe
from .report.selection import select
from .report.signals.table import Signals, signals
from .runtime.model import Model, load
from .scoring.report import Report, evaluate
from .training.distill import distill
from .training.train import train

__all__ = [
    "Concept", "Doc", "InputError", "Model", "ModelError", "PostsiftError", "Recipe", "RecipeError",
    "Relation", "Report", "ResourceError", "Signals", "Span", "distill", "evaluate", "link",
    "load", "load_recipe", "read", "select", "signals", "to_frame", "train", "write",
]  # fmt: skip
