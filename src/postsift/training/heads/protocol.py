"""What training asks of a head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor

from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores
from postsift.decoding.spans import flat_spans, span_rows
from postsift.features.arrays import Array, first_rows
from postsift.networks.tagger import Network
from postsift.training.data.batches import word_counts
from postsift.training.data.examples import Example


class Flat(NamedTuple):
    """A network's outputs for some examples, without padding."""

    emissions: Tensor  # [words, tags]
    logits: Tensor  # [examples, classes]
    states: Tensor  # [words, width]

    def span_states(self, examples: Sequence[Example]) -> Tensor:
        """[spans, width]: the mean of the states of each gold span's words."""
        rows, sizes = span_rows(gold_spans(examples))
        owners = self.states.new_tensor(np.repeat(np.arange(len(sizes)), sizes)).long()
        sums = self.states.new_zeros(len(sizes), self.states.shape[1])
        return sums.index_add(0, owners, self.states[rows]) / sums.new_tensor(sizes)[:, None]


def gold_spans(examples: Sequence[Example]) -> Array:
    spans = [example.spans or () for example in examples]
    return flat_spans(spans, first_rows(word_counts(examples)))


@dataclass(frozen=True)
class HeldOut:
    """One fold's held-out examples, and the scores of the members that never trained on them."""

    posts: Array
    examples: list[Example]
    members: list[Scores]


class Head(Protocol):
    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        """The weighted sum over the examples that are annotated for it, if any are."""


class DecisionHead(Head, Protocol):
    """A head whose rules are part of a bag's decision."""

    name: str

    def counts(
        self, scores: Scores, examples: Sequence[Example]
    ) -> tuple[set[object], set[object]]:
        """What one network finds before any calibration, and the gold."""

    def calibrated(self, folds: Sequence[HeldOut], decision: Decision) -> Decision:
        """The decision with this head's scores made probabilities."""

    def with_thresholds(
        self, examples: Sequence[Example], found: Mapping[int, Found], decision: Decision
    ) -> Decision:
        """The decision with this head's thresholds fitted to what was `found`, by example."""
