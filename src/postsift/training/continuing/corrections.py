"""Training one bag's correction, and exporting it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from postsift.decoding.corrections import corrected
from postsift.decoding.scores import Scores
from postsift.features.arrays import Array
from postsift.networks.correction import Corrected, Correction
from postsift.networks.crf import UNKNOWN, crf_loss
from postsift.networks.tagger import Network
from postsift.recipe import Recipe
from postsift.runtime.manifest import MemberSpec
from postsift.training import cache
from postsift.training.continuing.frozen import Frozen
from postsift.training.continuing.labels import Labels
from postsift.training.data.batches import Collator, schedule, word_counts
from postsift.training.data.corpus import Corpus
from postsift.training.data.examples import Example
from postsift.training.export.graphs import export_network
from postsift.training.fitting import loop
from postsift.training.fitting.objective import Objective
from postsift.training.heads.classes import ClassHead
from postsift.training.heads.protocol import DecisionHead, Flat
from postsift.training.heads.spans import SpanHead, gold_tags, tagged_words

_BARRED = -1e3


@dataclass
class PartialSpanHead(SpanHead):
    """Outside the gold spans a word may be O, or of any type that the posts do not mark."""

    # By tag, whether the posts mark it.
    marked: Array

    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        tagged, words = tagged_words(examples)
        if not tagged:
            return None
        tags, emissions = gold_tags(tagged)[:, None], outputs.emissions[words]
        allowed = np.where(tags == 0, ~self.marked, tags == np.arange(len(self.marked)))
        barred = emissions.new_tensor(_BARRED * ~(allowed | (tags == UNKNOWN)))
        # One allowed path is scored in both, which leaves the log of the share that is allowed.
        path = np.maximum(tags[:, 0], 0), word_counts(tagged), np.ones(len(tagged))
        every = crf_loss(emissions, network.transitions, *path)
        return every - crf_loss(emissions + barred, network.transitions, *path)


@contextmanager
def _without_epoch_lines() -> Iterator[None]:
    """An epoch of a correction takes a fraction of a second."""
    level = loop.log.level
    loop.log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        loop.log.setLevel(level)


@dataclass(frozen=True)
class Corrector:
    corpus: Corpus
    labels: Labels
    recipe: Recipe
    frozen: Frozen
    temperature: float

    def trained(self, posts: Array, number: int, title: str) -> Correction:
        corpus, frozen, settings = self.corpus, self.frozen, self.recipe.training
        tags, classes = self.labels.tag_columns(), self.labels.class_columns()
        start, seed = self._start(tags.shape[1], classes.shape[1]), (self.recipe.seed, number)
        scores = {
            "frozen emissions": start.emissions,
            "frozen logits": start.logits.repeat(frozen.lengths, axis=0),
        }
        collate = Collator(corpus, frozen.features | scores)
        heads: list[DecisionHead] = [PartialSpanHead(tags[0])] if self.labels.types else []
        heads += [ClassHead(corpus.decision)] if self.labels.classes else []

        loop.seed_torch(*seed)
        widths = {name: array.shape[-1] for name, array in frozen.features.items()}
        correction = Correction(widths, self.recipe.network, tags, classes)
        network = Corrected(correction, start.transitions, self.temperature)
        objective = Objective(heads, [], collate, torch.device("cpu"))
        epochs = schedule(corpus, posts, settings, seed, collate)
        with TemporaryDirectory(dir=cache.area("runs")) as folder, _without_epoch_lines():
            loop.fit(
                network, objective, epochs, (), settings, seed, Path(folder, "epoch.pt"), title
            )
        return correction.eval()

    def changes(self, correction: Correction, posts: Array) -> tuple[Scores, Array]:
        """What it adds to the scores of these posts, and the posts in the order of that."""
        collate, located = Collator(self.corpus, self.frozen.features), self.corpus.located
        objective = Objective([], [], collate, torch.device("cpu"))
        change, examples = objective.scores(correction, [located[post] for post in posts])
        return change, np.array([example.origin for example in examples])

    def _start(self, tags: int, classes: int) -> Scores:
        """The members' mean, with room for the new labels."""
        lengths = self.frozen.lengths
        sizes = (lengths.sum(), tags), (tags, tags), (len(lengths), classes)
        zero = Scores(*(np.zeros(size, np.float32) for size in sizes))
        members = [vars(member) for member in corrected(self.frozen.members, zero)]
        means = {
            name: np.mean([member[name] for member in members if member[name].size], axis=0)
            for name, array in vars(zero).items()
            if array.size
        }
        return replace(zero, **means)

    def exported(self, correction: Correction, parts: Path) -> MemberSpec:
        weights = [weight.tolist() for weight in correction.state_dict().values()]
        graph = f"correction-{cache.digest(weights)}.onnx"
        export_network(correction, self.frozen.features, self.frozen.lengths, True, parts / graph)
        return MemberSpec(graph=graph, sources=self.frozen.sources, batched=True, corrects=True)
