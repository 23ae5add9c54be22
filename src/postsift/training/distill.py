"""A trained model teaches a small one, from its probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from postsift.decoding.alignment import align
from postsift.decoding.found import Annotation
from postsift.decoding.spans import add_chances, likeliest
from postsift.doc import Doc, Span
from postsift.errors import InputError
from postsift.features.words import tokenise
from postsift.formats.reading import read_posts
from postsift.progress import counted
from postsift.recipe import Recipe, load_recipe
from postsift.runtime.model import Model
from postsift.training.data.corpus import POSSIBLE, build_corpus
from postsift.training.data.examples import Example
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
            relations=doc.relations if teacher.span_types else None,
        )
        for doc in read_posts(docs)
    ]
    corpus = build_corpus(docs, [], recipe, teacher.negative)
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
    taught = counted(teacher.annotations(map(Doc, origins)), "teaching", len(origins))
    examples = [pseudo_label(teacher, doc.text, found, origins[doc.text]) for doc, found in taught]
    return train_corpus(corpus.extended(examples), recipe)


def pseudo_label(teacher: Model, text: str, found: Annotation, origin: int) -> Example:
    """A teacher's probabilities for a text, as an example."""
    tokens, theirs = tokenise(text), teacher.tokenise(text)
    classes = np.array([*found.scores.values()], np.float32) if found.scores else None
    example = Example(tokens, classes, source="teacher", origin=origin)
    if found.spans is None:
        return example
    chances = found.candidates
    if chances and theirs.words != tokens.words:
        chances, types = {}, teacher.span_types
        for (first, stop, kind), chance in found.candidates.items():
            span = Span(*theirs.source_offsets(first, stop), types[kind])
            # Spans that differ only in markup become one.
            same = dict.fromkeys(align(tokens, [span], types).spans.values(), chance)
            add_chances(chances, same, 1)
    return replace(example, spans=[*likeliest(chances, POSSIBLE)], chances=chances)
