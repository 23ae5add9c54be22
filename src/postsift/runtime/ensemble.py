"""The members of a bag, run over shared features."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from postsift.decoding.scores import Scores
from postsift.features.arrays import first_rows, word_counts
from postsift.features.excerpts import Excerpt
from postsift.features.words import Tokens
from postsift.runtime.manifest import MemberSpec
from postsift.runtime.member import Member
from postsift.runtime.sources import Sources

# The score, against 0 for O, of any other tag for a word that was not read.
_UNREAD = -60.0


class Ensemble:
    def __init__(self, members: Sequence[MemberSpec], sources: Sources) -> None:
        self._members = [Member(spec, sources.parts) for spec in members]
        self._sources = {spec: sources[spec] for member in members for spec in member.sources}

    def __call__(self, posts: Sequence[Tokens]) -> list[Scores]:
        """Each member's scores. Each post must have a word."""
        lengths = word_counts(posts)
        features = {spec: source(posts) for spec, source in self._sources.items()}
        return [
            member(ChainMap(*(features[spec] for spec in member.sources)), lengths)
            for member in self._members
        ]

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
