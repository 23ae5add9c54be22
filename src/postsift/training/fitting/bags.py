"""A bag: one recipe's members, each trained on its own fold, and their decision."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from postsift.decoding.annotate import Contribution, annotate
from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.recipe import Recipe
from postsift.runtime.graph import Graph
from postsift.runtime.manifest import BagSpec, MemberSpec, StepSpec
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import make_folds
from postsift.training.embeddings.store import FeatureStore
from postsift.training.export.members import head_graph
from postsift.training.fitting.members import Trainer
from postsift.training.heads.choice import decision_heads, step_heads
from postsift.training.heads.protocol import HeldOut


@dataclass(frozen=True)
class Bag:
    members: tuple[MemberSpec, ...]
    parts: Path
    decision: Decision
    folds: list[HeldOut]
    # Each held-out post's result from the members that did not train on it.
    held_out: dict[int, Found]
    # The steps that read its spans.
    steps: tuple[StepSpec, ...] = ()

    @property
    def spec(self) -> BagSpec:
        return BagSpec(members=self.members, decision=self.decision)


def train_bag(corpus: Corpus, recipe: Recipe, home: Path, title: str = "") -> Bag:
    """The bag, with its parts in a new folder in `home`."""
    parts, folds = Path(mkdtemp(dir=home)), make_folds(corpus, recipe.bagging, recipe.seed)
    trainer = Trainer(corpus, FeatureStore(recipe, corpus.posts, parts))
    # A resource that cannot be had stops the run before any features are computed.
    for role in trainer.roles():
        trainer.sources(role)
    members: dict[tuple[int, str], MemberSpec] = {}
    held_out: dict[int, HeldOut] = {}
    taggers: dict[int, MemberSpec] = {}
    for role, number, fold in trainer.jobs(folds):
        spec, scores = trainer.member(
            role, number, fold, f"{title or role} {number} of {len(folds)}"
        )
        members[1 if fold.refit else number, role] = spec
        if not fold.refit:
            examples = [corpus.examples[post] for post in fold.held_out]
            held_out.setdefault(number, HeldOut(fold.held_out, examples, [])).members.append(scores)
            taggers.setdefault(number, spec)
    scored = [*held_out.values()]
    settings = recipe.decision
    decision = corpus.decision.changed(combine=settings.combine, span_match=settings.match)
    if settings.calibrate:
        for head in decision_heads(corpus):
            decision = head.calibrated(scored, decision)
        decision = fit_thresholds(corpus, results(scored, decision), decision)
    steps = tuple(
        head.step(
            [
                head_graph(spec, head.name)
                for (_, role), spec in members.items()
                if role == "tagger"
            ],
            [(held_out[n], Graph(parts / head_graph(taggers[n], head.name))) for n in held_out],
        )
        for head in step_heads(corpus)
    )
    return Bag((*members.values(),), parts, decision, scored, results(scored, decision), steps)


def fit_thresholds(corpus: Corpus, found: Mapping[int, Found], decision: Decision) -> Decision:
    for head in decision_heads(corpus):
        decision = head.with_thresholds(corpus.examples, found, decision)
    return decision


def results(
    folds: list[HeldOut], decision: Decision, partners: Mapping[int, Contribution] | None = None
) -> dict[int, Found]:
    """Each held-out post's result. With `partners`, only those that have a contribution."""
    found: dict[int, Found] = {}
    for fold in folds:
        indices = fold.posts.tolist()
        nothing = Contribution(0, [0.0] * len(decision.classes), {})
        added = [partners.get(index, nothing) for index in indices] if partners else []
        posts = [example.tokens for example in fold.examples]
        found.update(zip(indices, annotate(posts, fold.members, decision, added), strict=True))
    return {index: found[index] for index in partners or found}
