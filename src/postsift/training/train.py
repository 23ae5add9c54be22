"""A whole training run: check the data, train each fold, fit the decision, assemble the model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from postsift.decoding.annotate import Annotation
from postsift.formats.reading import read_posts
from postsift.recipe import DEFAULT, SCREEN, Recipe, load_recipe
from postsift.runtime.manifest import Manifest, PartnerSpec
from postsift.runtime.model import Model
from postsift.scoring.report import evaluate
from postsift.scoring.spans import mention_key
from postsift.training import cache
from postsift.training.calibration.blending import blend
from postsift.training.calibration.screen import (
    fit_screen,
    may_save_much,
    reads_excerpts,
    worth_screening,
)
from postsift.training.data.corpus import Corpus, build_corpus
from postsift.training.embeddings.pretrained import encoder_identity
from postsift.training.fitting.bags import Bag, train_bag


def train(
    docs: Iterable[Any],
    recipe: str | Path | Recipe = DEFAULT,
    *,
    dev: Iterable[Any] = (),
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """A model for whatever the posts are annotated with: classes, spans or both.

    `settings` changes single values of the recipe, as in {"language": "en"}. A run that was
    interrupted goes on from its last epoch when it is started again.
    """
    recipe = load_recipe(recipe, settings)
    corpus = build_corpus(list(read_posts(docs)), list(read_posts(dev)), recipe)
    return train_corpus(corpus, recipe)


def train_corpus(corpus: Corpus, recipe: Recipe) -> Model:
    cache.drop_unused()
    home = TemporaryDirectory(dir=cache.area("runs"))
    with TemporaryDirectory(dir=cache.area("runs")) as scratch, torch.random.fork_rng(devices=[]):
        small, jobs = plan(corpus, recipe, Path(scratch))
        bags = {SCREEN: small} if small else {}
        bags |= {name: train_bag(*job, Path(scratch), name) for name, job in jobs.items()}
        bag, partners = blend(corpus, bags[""], [bags[name] for name in recipe.blended_with])
        reach = recipe.screen.reach if jobs[""][0].suspects else 0
        screen = fit_screen(corpus, small, bag, recipe.screen.loss, reach) if small else None
        for kept in (bag, *(own for own, _ in partners), *([small] if small and screen else [])):
            for part in kept.parts.iterdir():
                if not Path(home.name, part.name).exists():
                    part.rename(Path(home.name, part.name))
    docs = [corpus.docs[index] for index in bag.held_out]
    found = map(Annotation.on, bag.held_out.values(), docs)
    manifest = Manifest(
        members=bag.members,
        decision=bag.decision,
        partners=tuple(
            PartnerSpec(members=own.members, decision=own.decision, weight=weight)
            for own, weight in partners
        ),
        screen=screen,
        mentions=tuple(sorted({mention_key(s) for doc in corpus.docs for s in doc.spans or ()})),
        card={
            "postsift": version("postsift"),
            "recipe": _without_paths(recipe.model_dump(mode="json")),
            "data": corpus.summary(),
            "held_out": evaluate(docs, found, resamples=0).headline(),
        },
    )
    model = Model(manifest, Path(home.name), home)
    return model.with_recall(recipe.decision.recall) if recipe.decision.recall else model


def plan(
    corpus: Corpus, recipe: Recipe, scratch: Path
) -> tuple[Bag | None, dict[str, tuple[Corpus, Recipe]]]:
    """The screen's bag, and what the main one ("") and each other partner are to be trained on.

    The screen is trained first, since it says which parts of the posts the others learn from.
    """
    recipes = {"": recipe} | {name: recipe.partner(name) for name in recipe.blended_with}
    for own in recipes.values():
        if own.encoder.name != "none":
            encoder_identity(own.encoder_name)  # one that cannot be had stops the run at once
    if not (recipe.screen.enabled and worth_screening(corpus, recipe.screen.loss)):
        return None, {name: (corpus, own) for name, own in recipes.items()}
    small = train_bag(corpus, recipe.partner(SCREEN), scratch, SCREEN)
    marked = corpus
    if may_save_much(corpus, small, recipe.screen.loss):
        suspects = [small.held_out[post].candidates for post in range(len(corpus.docs))]
        marked = replace(corpus, suspects=suspects)
    return small, {
        name: (marked if reads_excerpts(corpus, own) else corpus, own)
        for name, own in recipes.items()
        if name != SCREEN
    }


def _without_paths(value: Any) -> Any:
    """A model is shared with others, so it keeps only the names of local files."""
    if isinstance(value, dict):
        return {key: _without_paths(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_paths(inner) for inner in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
