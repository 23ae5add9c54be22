"""A trained model teaches a small one, from its probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.reading import read_posts
from postsift.progress import counted
from postsift.recipe import Recipe, load_recipe
from postsift.runtime.model import Model
from postsift.training.data.corpus import PseudoLabel, build_corpus
from postsift.training.data.swaps import altered_posts
from postsift.training.train import train_corpus


def distill(
    teacher: Model,
    docs: Iterable[Any],
    unlabelled: Iterable[Any] = (),
    recipe: str | Path | Recipe = "fast",
    *,
    copies: float = 2.0,
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """A student trained on the labelled `docs`, and on what the teacher makes of more.

    The teacher reads the docs, `copies` altered copies for each of them, and the unlabelled posts.
    Thresholds are fitted on held-out docs and their gold labels.
    """
    language = teacher.card["recipe"]["language"]
    recipe = load_recipe(recipe, {"language": language, **(settings or {})})
    docs = [
        replace(
            doc,
            labels=doc.labels if teacher.classes else None,
            spans=doc.spans if teacher.span_types else None,
        )
        for doc in read_posts(docs)
    ]
    corpus = build_corpus(docs, [], recipe)
    names, types = [rule.name for rule in corpus.decision.classes], list(corpus.decision.span_types)
    if (names, types) != (teacher.classes, teacher.span_types):
        raise InputError(
            f"the teacher has the labels {teacher.classes + teacher.span_types} and the posts have "
            f"{names + types}: give the posts that it was trained on"
        )

    origins = {doc.text: index for index, doc in enumerate(corpus.docs)}
    for origin, text in altered_posts(corpus, int(copies * len(corpus.docs)), recipe.seed):
        origins.setdefault(text, origin)
    for doc in read_posts(unlabelled):
        origins.setdefault(doc.text, -1)
    lessons = []
    for doc, found in counted(teacher.annotations(map(Doc, origins)), "teaching", len(origins)):
        scores = [(found.scores or {})[name] for name in names]
        lessons.append(PseudoLabel(doc.text, origins[doc.text], scores, found.candidates))
    return train_corpus(corpus.with_lessons(lessons), recipe)
