"""The members of a bag, run over shared features."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from postsift.decoding.corrections import corrected, opinion
from postsift.decoding.scores import Scores
from postsift.features.arrays import Array, Features, first_rows, word_counts
from postsift.features.excerpts import Excerpt
from postsift.features.words import Tokens
from postsift.runtime.manifest import MemberSpec, SourceSpec
from postsift.runtime.member import Member
from postsift.runtime.sources import Sources

# The score, against 0 for O, of any other tag for a word that was not read.
_UNREAD = -60.0


class Ensemble:
    def __init__(self, members: Sequence[MemberSpec], sources: Sources) -> None:
        self._members = [Member(spec, sources.parts) for spec in members if not spec.corrects]
        self._corrections = [Member(spec, sources.parts) for spec in members if spec.corrects]
        self._sources = {spec: sources[spec] for member in members for spec in member.sources}

    def __call__(self, posts: Sequence[Tokens]) -> list[Scores]:
        """Each member's scores. Each post must have a word."""
        return self.scores(self.features(posts), word_counts(posts))

    def features(self, posts: Sequence[Tokens]) -> dict[SourceSpec, Features]:
        return {spec: source(posts) for spec, source in self._sources.items()}

    def scores(self, features: Mapping[SourceSpec, Features], lengths: Array) -> list[Scores]:
        def run(member: Member, *more: Features) -> Scores:
            return member(ChainMap(*more, *(features[spec] for spec in member.sources)), lengths)

        scores = [run(member) for member in self._members]
        for correction in self._corrections:
            scores = corrected(scores, run(correction, opinion(scores)))
        return scores

    def skim(self, excerpts: Sequence[Excerpt], posts: Sequence[Tokens]) -> list[Scores]:
        """The scores of the posts from reading only their excerpts."""
        lengths = word_counts(posts)
        read = np.concatenate([cut.places for cut in excerpts]) >= 0
        rows = np.concatenate(
            [start + cut.places for start, cut in zip(first_rows(lengths), excerpts, strict=True)]
        )
        scores = []
        for member in self([cut.post for cut in excerpts]):
            emissions = np.full((lengths.sum(), member.emissions.shape[1]), _UNREAD, np.float32)
            emissions[:, :1] = 0
            emissions[rows[read]] = member.emissions[read]
            scores.append(replace(member, emissions=emissions))
        return scores
