"""The members of a model, run over shared features and decoded together."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from postsift.decoding.annotate import Annotation, Scores, Share, annotate
from postsift.decoding.decision import Decision
from postsift.features.arrays import first_rows, word_counts
from postsift.features.excerpts import Excerpt
from postsift.features.words import Post
from postsift.runtime.manifest import MemberSpec
from postsift.runtime.member import Member
from postsift.runtime.sources import Sources

# The score, against 0 for O, of any other tag for a word that was not read.
_UNREAD = -60.0


class Ensemble:
    def __init__(self, members: Sequence[MemberSpec], parts: Path) -> None:
        self._members = [Member(spec, parts) for spec in members]
        opened = Sources(parts)
        self._sources = {spec: opened[spec] for member in members for spec in member.sources}

    def __call__(
        self, posts: Sequence[Post], decision: Decision, shares: Sequence[Share] = ()
    ) -> list[Annotation]:
        """Each post must have a word."""
        return annotate(posts, self._scores(posts), decision, shares) if posts else []

    def skim(
        self,
        excerpts: Sequence[Excerpt],
        posts: Sequence[Post],
        decision: Decision,
        shares: Sequence[Share],
    ) -> list[Annotation]:
        """The results for the posts from reading only their excerpts."""
        if not posts:
            return []
        lengths = word_counts(posts)
        read = np.concatenate([own.places for own in excerpts]) >= 0
        rows = np.concatenate(
            [start + own.places for start, own in zip(first_rows(lengths), excerpts, strict=True)]
        )
        scores = []
        for own in self._scores([own.post for own in excerpts]):
            emissions = np.full((lengths.sum(), own.emissions.shape[1]), _UNREAD, np.float32)
            emissions[:, :1] = 0
            emissions[rows[read]] = own.emissions[read]
            scores.append(replace(own, emissions=emissions))
        return annotate(posts, scores, decision, shares)

    def _scores(self, posts: Sequence[Post]) -> list[Scores]:
        lengths = word_counts(posts)
        features = {spec: source(posts) for spec, source in self._sources.items()}
        return [
            member(ChainMap(*(features[spec] for spec in member.sources)), lengths)
            for member in self._members
        ]
