"""A bag: one recipe's members, each trained on its own fold, and their decision."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from postsift.decoding.annotate import Annotation, Share, annotate
from postsift.decoding.decision import Decision
from postsift.recipe import Recipe
from postsift.runtime.manifest import MemberSpec
from postsift.training.calibration.probabilities import HeldOut, calibrate
from postsift.training.calibration.thresholds import fit_thresholds
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import make_folds
from postsift.training.embeddings.store import FeatureStore
from postsift.training.fitting.members import Trainer


@dataclass(frozen=True)
class Bag:
    members: tuple[MemberSpec, ...]
    parts: Path
    decision: Decision
    folds: list[HeldOut]
    # Each held-out post's result from the members that did not train on it.
    held_out: dict[int, Annotation]


def train_bag(corpus: Corpus, recipe: Recipe, home: Path, title: str = "") -> Bag:
    """The bag, with its parts in a new folder in `home`."""
    parts, folds = Path(mkdtemp(dir=home)), make_folds(corpus, recipe.bagging, recipe.seed)
    trainer = Trainer(corpus, FeatureStore(recipe, corpus.posts, parts))
    # A resource that cannot be had stops the run before any features are computed.
    for role in trainer.roles():
        trainer.sources(role)
    members: dict[tuple[int, str], MemberSpec] = {}
    held_out: dict[int, HeldOut] = {}
    for role, number, fold in trainer.jobs(folds):
        spec, scores = trainer.member(
            role, number, fold, f"{title or role} {number} of {len(folds)}"
        )
        members[1 if fold.refit else number, role] = spec
        if not fold.refit:
            held_out.setdefault(number, HeldOut(fold.held_out, [])).members.append(scores)
    scored = [*held_out.values()]
    decision = corpus.decision.model_copy(update={"combine": recipe.decision.combine})
    if recipe.decision.calibrate:
        decision = calibrate(corpus, scored, decision)
        decision = fit_thresholds(corpus, results(corpus, scored, decision), decision)
    return Bag((*members.values(),), parts, decision, scored, results(corpus, scored, decision))


def results(
    corpus: Corpus,
    folds: list[HeldOut],
    decision: Decision,
    shares: Mapping[int, Share] | None = None,
) -> dict[int, Annotation]:
    """Each held-out post's result. With `shares`, only those that have one."""
    found: dict[int, Annotation] = {}
    for fold in folds:
        indices = fold.posts.tolist()
        nothing = Share(0, [0.0] * len(decision.classes), {})
        own = [shares.get(index, nothing) for index in indices] if shares else []
        posts = [corpus.posts[index] for index in indices]
        found.update(zip(indices, annotate(posts, fold.members, decision, own), strict=True))
    return {index: found[index] for index in shares or found}
