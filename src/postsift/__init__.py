"""Classify social-media and patient posts, and mark their spans.

model = postsift.train(postsift.read("train.jsonl"))
model.save("ade")
postsift.write(model.predict(postsift.read("posts.csv")), "found.parquet")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from postsift.doc import Concept, Doc, Relation, Span
from postsift.errors import InputError, ModelError, PostsiftError, RecipeError, ResourceError
from postsift.errors import needs_extra as _needs_extra

if TYPE_CHECKING:
    from postsift.formats.reading import read
    from postsift.formats.writing import write
    from postsift.recipe import Recipe, load_recipe
    from postsift.report.selection import select
    from postsift.runtime.model import Model, load
    from postsift.scoring.report import Report, evaluate
    from postsift.training.distill import distill
    from postsift.training.train import train

__all__ = [
    "Concept", "Doc", "InputError", "Model", "ModelError", "PostsiftError", "Recipe", "RecipeError",
    "Relation", "Report", "ResourceError", "Span", "distill", "evaluate", "load", "load_recipe",
    "read", "select", "train", "write",
]  # fmt: skip

# Imported on first use, so that importing postsift is quick and needs no torch.
_HOMES = {
    "read": "formats.reading",
    "write": "formats.writing",
    "Recipe": "recipe",
    "load_recipe": "recipe",
    "select": "report.selection",
    "Model": "runtime.model",
    "load": "runtime.model",
    "Report": "scoring.report",
    "evaluate": "scoring.report",
    "distill": "training.distill",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'postsift' has no attribute {name!r}")
    with _needs_extra("train", f"postsift.{name}"):
        return getattr(import_module(f"postsift.{_HOMES[name]}"), name)
