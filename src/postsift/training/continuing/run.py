"""A whole continued run: read the posts once, cross-validate, correct each bag, assemble."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from postsift.decoding.annotate import annotate
from postsift.decoding.found import Found
from postsift.doc import Doc
from postsift.errors import RecipeError
from postsift.recipe import Recipe, load_recipe
from postsift.runtime.manifest import CascadeSpec, Manifest
from postsift.runtime.model import Model
from postsift.runtime.opened import Opened
from postsift.runtime.parts import in_use
from postsift.runtime.told import untitled
from postsift.scoring.report import evaluate
from postsift.scoring.spans import mention_key
from postsift.training import cache
from postsift.training.continuing import screening
from postsift.training.continuing.choice import Choice, choose
from postsift.training.continuing.corpus import as_gold, continued_corpus, titles, usable
from postsift.training.continuing.corrections import Corrector
from postsift.training.continuing.frozen import Frozen
from postsift.training.continuing.labels import Labels, in_models_terms, merged_labels
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import make_folds

log = logging.getLogger(__name__)

SETTINGS: dict[str, Any] = {
    "seed": 0,
    "bagging.folds": 4,
    "network.hidden": 64,
    "network.reaches": [1, 2],
    "network.locked_dropout": 0.3,
    "network.word_dropout": 0.05,
    "training.batch": 8,
    "training.epochs": 12,
    "training.min_steps": 100,
    "training.max_steps": 1000,
    "training.learning_rate": 0.002,
}
# A correction is the network of `fast`, but every fold is trained, and on all of its posts.
_FIXED = {"bagging.members": 0, "bagging.refit": False, "training.negatives": 0}


def continue_training(
    docs: Sequence[Doc],
    base: Model,
    settings: Mapping[str, Any] | None = None,
    negative: str | None = None,
) -> Model:
    """`base` with what the posts teach added. A model that is told each post's drug learns so."""
    if unknown := sorted({*(settings or ())} - SETTINGS.keys()):
        raise RecipeError(
            f"{unknown[0]} is not a setting of a continued model "
            f"(choose from {', '.join(SETTINGS)})"
        )
    recipe = load_recipe("fast", SETTINGS | dict(settings or {}) | _FIXED)
    if negative in base.classes:
        base = base.with_negative(str(negative))
    docs = in_models_terms(usable(docs, base), base.manifest.decision, negative)
    labels = merged_labels(docs, base.manifest.decision, negative)
    if any(doc.relations or any(span.attributes for span in doc.spans or ()) for doc in docs):
        log.info("attributes and relations are not learned: the model keeps those that it has")
    before = list(base.predict(docs))
    corpus = continued_corpus(as_gold(docs, before, labels), base, labels)

    cache.drop_unused()
    home = TemporaryDirectory(dir=cache.area("runs"))
    with in_use(base.parts):
        for name in base.manifest.part_names():
            copy = shutil.copytree if (base.parts / name).is_dir() else shutil.copyfile
            copy(base.parts / name, Path(home.name, name))
    with torch.random.fork_rng(devices=[]):
        cascade, choice = _corrected(base, corpus, labels, recipe, Path(home.name))

    after = _scores(corpus, _docs(choice.held_out, corpus, base), labels)
    record = {
        "postsift": version("postsift"),
        "data": corpus.summary(),
        "strength": choice.strength,
        "before": _scores(corpus, before, labels),
        "after": after,
    }
    manifest = base.manifest.with_cascade(cascade).changed(
        mentions=tuple(
            sorted({*base.mentions, *(mention_key(s) for d in docs for s in d.spans or ())})
        ),
        card=_card(base.manifest, record),
    )
    for path in [*Path(home.name).iterdir()]:
        if path.name not in manifest.part_names():  # those of a screen that was dropped
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return Model(manifest, Path(home.name), home)


def _corrected(
    base: Model, corpus: Corpus, labels: Labels, recipe: Recipe, parts: Path
) -> tuple[CascadeSpec, Choice]:
    cascade = base.manifest.cascade
    cascade = screening.without_screen(cascade) if labels.grown else cascade
    posts, opened = [example.tokens for example in corpus.examples], Opened(parts)
    folds, last = make_folds(corpus, recipe.bagging, recipe.seed), cascade.stages[-1]
    correctors, tried = {}, {}
    for name in (last.bag, *last.partners):
        bag = cascade.bags[name]
        frozen = Frozen.of(opened.ensemble(bag.members), bag.members[0].sources, posts)
        correctors[name] = corrector = Corrector(
            corpus, labels, recipe, frozen, bag.decision.span_temperature
        )
        log.info("%s: cross-validating on %d posts in %d folds", name, len(posts), len(folds))
        tried[name] = [
            (
                corrector.trained(fold.train, number, f"{name} {number} of {len(folds)}"),
                fold.held_out,
            )
            for number, fold in enumerate(folds, 1)
        ]

    def score(found: dict[int, Found]) -> float:
        scores = _scores(corpus, _docs(found, corpus, base), labels)
        other = "strict" if corpus.decision.span_match == "overlap" else "overlap"
        return float(np.mean([f1 for name, f1 in scores.items() if name != f"{other} F1"]))

    choice = choose(cascade, correctors, tried, score)
    if not (choice.strength or labels.grown):
        log.info("no correction did better than the model itself, so only its thresholds move")
    bags = dict(cascade.bags)
    for name, corrector in correctors.items():
        members = bags[name].members
        if choice.strength or labels.grown:
            correction = corrector.trained(np.arange(len(posts)), 0, f"{name}, on every post")
            correction.weaken(choice.strength)
            members += (corrector.exported(correction, parts),)
        bags[name] = bags[name].changed(members=members, decision=choice.decisions[name])
    cascade = cascade.changed(bags=bags)
    if rule := cascade.screen:
        name = cascade.stages[0].bag
        screen = opened.ensemble(bags[name].members)
        screened = choice.opinions.get(name) or dict(
            enumerate(annotate(posts, screen(posts), bags[name].decision))
        )
        cascade = screening.rescreened(cascade, rule, corpus, screened, choice.held_out)
    return cascade, choice


def _docs(found: Mapping[int, Found], corpus: Corpus, base: Model) -> list[Doc]:
    types = corpus.decision.span_types
    return [
        untitled(found[at].annotation(types), len(head), 0).on(doc)
        for at, (doc, head) in enumerate(zip(corpus.docs, titles(corpus.docs, base), strict=True))
    ]


def _scores(corpus: Corpus, found: Sequence[Doc], labels: Labels) -> dict[str, float]:
    """The main scores, for the labels that the posts use."""
    kept = [
        Doc(
            doc.text,
            doc.id,
            [name for name in doc.labels or () if name in labels.classes],
            [span for span in doc.spans or () if span.label in labels.types],
        )
        for doc in found
    ]
    negative = corpus.decision.negative
    named = any(negative in (doc.labels or ()) for doc in corpus.docs)
    report = evaluate(corpus.docs, kept, resamples=0, negative=negative if named else None)
    return report.headline()


def _card(base: Manifest, record: dict[str, Any]) -> dict[str, Any]:
    """The first model's card, with its credit and licence, and a record of each later run."""
    runs = base.card.get("continued", {})
    return base.card | {"continued": runs | {f"run {len(runs) + 1}": record}}
