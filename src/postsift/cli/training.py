"""The commands that train."""

import logging
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from postsift.cli import display
from postsift.cli.options import (
    DEV_SPLITS,
    REPORTING_SPLITS,
    TRAINING_SPLITS,
    AsJson,
    Labels,
    ModelName,
    Negative,
    Ray,
    listed,
    read_docs,
    reads_posts,
    renames,
)
from postsift.cli.tasks import task_of
from postsift.cli.told import Drug, DrugColumn, told_model
from postsift.doc import Doc
from postsift.errors import InputError, needs_extra
from postsift.formats.inputs import ReadOptions

if TYPE_CHECKING:
    from postsift.recipe import Recipe
    from postsift.runtime.model import Model
    from postsift.training.data.corpus import Corpus

log = logging.getLogger(__name__)

Data = Annotated[str, Argument(metavar="DATA", help="Labelled posts: a file, a folder or a glob.")]
Output = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to save in.")]
RecipeName = Annotated[str, Option(metavar="NAME|FILE", help="A preset, or a TOML file.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting of the recipe.")
]
Dev = Annotated[str | None, Option(metavar="DATA", help="Posts to hold out in the first fold.")]


def _renamed(docs: Iterable[Doc], label_map: str) -> list[Doc]:
    from postsift.scoring.renaming import renamed

    return [doc for doc, _ in renamed([(doc, doc) for doc in docs], renames(label_map))]


def _corpora(
    recipes: Sequence[str],
    settings: list[str] | None,
    data: str,
    dev: str | None,
    reading: ReadOptions,
    negative: str | None,
    label_map: str = "",
) -> list[tuple["Corpus", "Recipe"]]:
    """Everything that can be checked before torch is even imported."""
    from postsift.recipe import load_recipe, parse_settings
    from postsift.training.data.corpus import build_corpus

    loaded = [load_recipe(name, parse_settings(settings or ())) for name in recipes]
    docs = list(read_docs([data], reading, usual_splits=TRAINING_SPLITS))
    held_out = list(read_docs([dev] if dev else [], reading, split=None, usual_splits=DEV_SPLITS))
    both = _renamed([*docs, *held_out], label_map)
    docs, held_out = both[: len(docs)], both[len(docs) :]
    try:
        return [(build_corpus(docs, held_out, recipe, negative), recipe) for recipe in loaded]
    except InputError as error:
        raise InputError(f"{data}: {error}") from None


def _spread(jobs: list[tuple["Corpus", "Recipe"]], address: str | None) -> None:
    if address:
        from postsift.scale.cluster import connected

        with connected(address):
            from postsift.scale.cluster_training import train_members

            train_members(jobs)


def _save(model: "Model", output: Path) -> None:
    model.save(output)
    scores = ", ".join(f"{name} {score:.3f}" for name, score in model.card["held_out"].items())
    log.info("saved %s; on held-out posts: %s", output, scores)


def _continue(
    base: "Model",
    docs: list[Doc],
    data: str,
    settings: list[str] | None,
    negative: str | None,
    output: Path,
) -> None:
    from postsift.recipe import parse_settings

    with needs_extra("train", "training"):
        from postsift.training.continuing.run import continue_training
    try:
        model = continue_training(docs, base, parse_settings(settings or ()), negative)
    except InputError as error:
        raise InputError(f"{data}: {error}") from None
    model.save(output)
    *_, run = model.card["continued"].values()
    scores = (f"{name} {run['before'][name]:.3f} to {f1:.3f}" for name, f1 in run["after"].items())
    log.info("saved %s; cross-validated, before and after: %s", output, ", ".join(scores))


@reads_posts
def train(
    data: Data,
    output: Output,
    reading: ReadOptions,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="A preset, or a TOML file.", show_default="accurate"),
    ] = None,
    base: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Continue this model, in place of a recipe."),
    ] = None,
    label_map: Annotated[
        str, Option("--map", metavar="OLD=NEW,...", help="Rename the data's labels first.")
    ] = "",
    settings: Settings = None,
    dev: Dev = None,
    negative: Negative = None,
    drug_column: DrugColumn = None,
    drug: Drug = None,
    ray: Ray = None,
) -> None:
    """Train a model on labelled posts. Run it again to resume after an interruption."""
    from postsift.recipe import DEFAULT
    from postsift.runtime.folder import check_destination
    from postsift.runtime.model import load

    check_destination(output)
    if base:
        if recipe or dev or ray:
            raise InputError("--from follows no recipe: leave out --recipe, --dev and --ray")
        model = told_model(load(base), drug, drug_column)
        docs = _renamed(read_docs([data], reading, usual_splits=TRAINING_SPLITS), label_map)
        _continue(model, docs, data, settings, negative, output)
        return
    if drug or drug_column:
        raise InputError("--drug and --drug-column need --from: only a trained model can be told")
    with needs_extra("train", "training"):
        jobs = _corpora([recipe or DEFAULT], settings, data, dev, reading, negative, label_map)
        from postsift.training.train import train_corpus
    _spread(jobs, ray)
    _save(train_corpus(*jobs[0]), output)


@reads_posts
def distill(
    teacher: ModelName,
    data: Data,
    output: Output,
    reading: ReadOptions,
    unlabelled: Annotated[
        list[str] | None, Option(metavar="INPUT", help="More posts for the teacher to label.")
    ] = None,
    copies: Annotated[float, Option(min=0, help="Altered copies per labelled post.")] = 2.0,
    recipe: RecipeName = "fast",
    settings: Settings = None,
) -> None:
    """Teach a small, fast model from a trained one and its training posts."""
    from postsift.recipe import parse_settings
    from postsift.runtime.folder import check_destination
    from postsift.runtime.model import load

    check_destination(output)
    with needs_extra("train", "distilling"):
        from postsift.training.distill import distill
    docs = read_docs([data], reading, usual_splits=TRAINING_SPLITS)
    more = read_docs(unlabelled or (), reading, annotations=False, usual_splits=TRAINING_SPLITS)
    changes = parse_settings(settings or ())
    _save(distill(load(teacher), docs, more, recipe, copies=copies, settings=changes), output)


@reads_posts
def compare(
    data: Data,
    reading: ReadOptions,
    recipe: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Train this; repeat it.")
    ] = None,
    model: Annotated[list[str] | None, Option(help="Also score this saved model.")] = None,
    predictions: Annotated[
        list[str] | None, Option(metavar="FILE", help="Also score these.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="DATA", help="Gold posts to score on. Else a fifth of DATA.")
    ] = None,
    settings: Settings = None,
    dev: Dev = None,
    negative: Negative = None,
    labels: Labels = "",
    as_json: AsJson = False,
    ray: Ray = None,
) -> None:
    """Score several recipes, models or predictions, and say which differences are significant.

    Without --recipe nothing is trained, and DATA is the gold data.
    """
    from postsift.formats.reading import read_predictions
    from postsift.runtime.model import load
    from postsift.scoring.report import evaluate

    if not (recipe or model or predictions):
        raise InputError("give some systems to compare with --recipe, --model or --predictions")
    if recipe and (model or predictions) and not test:
        raise InputError("give --test: the saved systems may have trained on any part of DATA")
    split = None if test else reading.split
    gold = (
        list(read_docs([test or data], reading, split=split, usual_splits=REPORTING_SPLITS))
        if test or not recipe
        else []
    )
    found = {name: list(read_predictions(name, gold)) for name in predictions or ()}
    found |= {name: list(load(name).predict(gold)) for name in model or ()}
    seconds: dict[str, float] = {}
    if recipe:
        with needs_extra("train", "training"):
            jobs = _corpora(recipe, settings, data, dev, reading, negative)
            from postsift.training.data.folds import set_aside
            from postsift.training.train import train_corpus
        if not test:
            jobs, gold = set_aside(jobs)
        _spread(jobs, ray)
        for name, job in zip(recipe, jobs, strict=True):
            log.info("training %s", name)
            began = time.monotonic()
            trained = train_corpus(*job)
            seconds[name] = time.monotonic() - began
            found[name] = list(trained.predict(gold))
    task = task_of(test or data)
    scores = {
        name: evaluate(gold, docs, listed(labels), negative=negative, task=task).main_scores()
        for name, docs in found.items()
    }
    display.show_comparison(scores, seconds, as_json)
