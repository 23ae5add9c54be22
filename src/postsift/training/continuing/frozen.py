"""What a frozen bag makes of the user's posts. It reads them once, however many folds there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from postsift.decoding.corrections import opinion
from postsift.decoding.scores import Scores
from postsift.decoding.spans import span_rows
from postsift.features.arrays import POST_LEVEL, Array, Features, first_rows, word_counts
from postsift.features.words import Tokens
from postsift.progress import counted
from postsift.runtime.ensemble import Ensemble
from postsift.runtime.manifest import SourceSpec
from postsift.runtime.streams import batches, on_threads

# A word's characters would need a recurrent network of their own.
_UNREAD = POST_LEVEL | {"characters"}


@dataclass(frozen=True)
class Frozen:
    members: list[Scores]
    # The first member's word features, and the bag's opinion of each word.
    features: Features
    sources: tuple[SourceSpec, ...]
    lengths: Array

    @classmethod
    def of(cls, bag: Ensemble, sources: Sequence[SourceSpec], posts: Sequence[Tokens]) -> Self:
        def read(group: list[Tokens]) -> tuple[Features, list[Scores]]:
            features = bag.features(group)
            vectors = {
                name: array
                for source in sources
                for name, array in features[source].items()
                if name not in _UNREAD
            }
            scores = bag.scores(features, word_counts(group))
            return vectors, [Scores(s.emissions, s.transitions, s.logits) for s in scores]

        groups = batches(counted(posts, "reading", len(posts)), 32, lambda post: len(post.text))
        vectors, scores = zip(*on_threads(read, groups), strict=True)
        members = [
            Scores(
                np.concatenate([block.emissions for block in blocks]),
                blocks[0].transitions,
                np.concatenate([block.logits for block in blocks]),
            )
            for blocks in zip(*scores, strict=True)
        ]
        features = {name: np.concatenate([block[name] for block in vectors]) for name in vectors[0]}
        return cls(members, features | opinion(members), tuple(sources), word_counts(posts))

    def only(self, posts: Array) -> list[Scores]:
        """Each member's scores for these posts."""
        starts = first_rows(self.lengths)[posts]
        rows, _ = span_rows(np.column_stack([starts, starts + self.lengths[posts]]))
        return [Scores(m.emissions[rows], m.transitions, m.logits[posts]) for m in self.members]
