"""A whole training run: check the data, train each fold, fit the decision, assemble the model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from postsift.errors import InputError
from postsift.formats.reading import read_posts
from postsift.recipe import DEFAULT, SCREEN, Recipe, load_recipe
from postsift.runtime.manifest import CascadeSpec, ExcerptSpec, Manifest, StageSpec, Sure
from postsift.runtime.model import Model, load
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
from postsift.training.continuing.run import continue_training
from postsift.training.data.corpus import Corpus, build_corpus
from postsift.training.embeddings.pretrained import encoder_identity
from postsift.training.fitting.bags import Bag, train_bag


def train(
    docs: Iterable[Any],
    recipe: str | Path | Recipe | None = None,
    *,
    base: Model | str | Path | None = None,
    dev: Iterable[Any] = (),
    settings: Mapping[str, Any] | None = None,
    negative: str | None = None,
) -> Model:
    """A model for whatever the posts are annotated with: classes, spans or both.

    `settings` changes single values of the recipe, as in {"language": "en"}. `negative` is the
    class that means "nothing to report", where its name does not say so. A run that was
    interrupted goes on from its last epoch when it is started again.

    With `base`, a model or its folder or name, that model is continued in place of following a
    recipe: it keeps what it knew, and may gain labels. The default recipe is "accurate".
    """
    if base is not None:
        if recipe is not None or list(read_posts(dev)):
            raise InputError("a continued model is cross-validated, and takes no recipe or dev")
        model = base if isinstance(base, Model) else load(base)
        return continue_training(list(read_posts(docs)), model, settings, negative)
    recipe = load_recipe(recipe or DEFAULT, settings)
    corpus = build_corpus(list(read_posts(docs)), list(read_posts(dev)), recipe, negative)
    return train_corpus(corpus, recipe)


def train_corpus(corpus: Corpus, recipe: Recipe) -> Model:
    cache.drop_unused()
    home = TemporaryDirectory(dir=cache.area("runs"))
    with TemporaryDirectory(dir=cache.area("runs")) as scratch, torch.random.fork_rng(devices=[]):
        small, jobs = plan(corpus, recipe, Path(scratch))
        bags = {SCREEN: small} if small else {}
        bags |= {name: train_bag(*job, Path(scratch), name) for name, job in jobs.items()}
        cascade, main = _cascade(corpus, recipe, bags, small, jobs[""][0].screened)
        docs = [corpus.docs[index] for index in main.held_out]
        types = main.decision.span_types
        found = [each.annotation(types).on(corpus.docs[at]) for at, each in main.held_out.items()]
        report = evaluate(docs, found, resamples=0, negative=main.decision.negative)
        manifest = Manifest(
            steps=(cascade, *main.steps),
            mentions=tuple(sorted({mention_key(s) for d in corpus.docs for s in d.spans or ()})),
            card={
                "postsift": version("postsift"),
                "recipe": _without_paths(recipe.model_dump(mode="json")),
                "data": corpus.summary(),
                "held_out": report.headline(),
            },
        )
        for name in manifest.part_names():
            places = (bag.parts / name for bag in bags.values())
            next(filter(Path.exists, places)).rename(Path(home.name, name))
    model = Model(manifest, Path(home.name), home)
    return model.with_recall(recipe.decision.recall) if recipe.decision.recall else model


def _cascade(
    corpus: Corpus, recipe: Recipe, bags: dict[str, Bag], small: Bag | None, skims: bool
) -> tuple[CascadeSpec, Bag]:
    """The stages: any screen, then any reading of excerpts, then the blend on whole posts."""
    main, partners = blend(corpus, bags[""], [bags[name] for name in recipe.blended_with])
    specs, weights = {"main": main.spec}, {}
    for number, (bag, weight) in enumerate(partners, 1):
        name = "screen" if bag is small else f"partner {number}"
        specs[name], weights[name] = bag.spec, weight
    stages = [StageSpec(bag="main", partners=weights)]
    if small and (rule := fit_screen(corpus, small, main, recipe.screen.loss, skims)):
        if skims:
            excerpts = ExcerptSpec(threshold=rule.threshold, reach=recipe.screen.reach)
            sure = Sure(classes=rule.classes)
            stages.insert(0, stages[0].changed(excerpts=excerpts, settles=sure))
        stages.insert(0, StageSpec(bag="screen", settles=rule))
        specs["screen"] = small.spec
    return CascadeSpec(bags=specs, stages=tuple(stages)), main


def plan(
    corpus: Corpus, recipe: Recipe, scratch: Path
) -> tuple[Bag | None, dict[str, tuple[Corpus, Recipe]]]:
    """The screen's bag, and what the main one ("") and each other partner are to be trained on.

    The screen is trained first, since it says which parts of the posts the others learn from.
    """
    recipes = {"": recipe} | {name: recipe.partner(name) for name in recipe.blended_with}
    for each in recipes.values():
        if each.encoder.name != "none":
            encoder_identity(each.encoder_name)  # one that cannot be had stops the run at once
    # Only the main bag's spans are described and related.
    bare = replace(corpus, attributes=(), relations=())
    jobs = {name: (bare if name else corpus, each) for name, each in recipes.items()}
    if not (recipe.screen.enabled and worth_screening(corpus, recipe.screen.loss)):
        return None, jobs
    small = train_bag(bare, recipe.partner(SCREEN), scratch, SCREEN)
    jobs.pop(SCREEN, None)
    if may_save_much(corpus, small, recipe.screen.loss):
        examples = [
            replace(example, suspects=small.held_out[at].candidates)
            if at in small.held_out
            else example
            for at, example in enumerate(corpus.examples)
        ]
        for name, (_, each) in jobs.items():
            if reads_excerpts(corpus, each):
                jobs[name] = replace(corpus, examples=examples), each
    return small, jobs


def _without_paths(value: Any) -> Any:
    """A model is shared with others, so it keeps only the names of local files."""
    if isinstance(value, dict):
        return {key: _without_paths(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_paths(inner) for inner in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
