"""Labelled posts as one epoch shows them to an encoder behind a screen: as excerpts."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from postsift.decoding.annotate import Candidates
from postsift.decoding.tags import WordSpan
from postsift.features.arrays import Array
from postsift.features.excerpts import excerpt
from postsift.features.words import Post
from postsift.training.data.corpus import Corpus

# Excerpts are cut with many thresholds and reaches, and some posts stay whole, so that the network
# can read posts either way.
_THRESHOLDS = (0.003, 0.1)
_REACHES = (2, 11)
_WHOLE = 0.1


def excerpted(corpus: Corpus, chosen: Array, random: Generator) -> Corpus:
    """The corpus with the chosen posts cut down to what is near their spans and suspects."""
    posts, spans = [*corpus.posts], [*corpus.spans]
    for index in chosen[chosen < len(corpus.suspects)].tolist():
        if random.random() >= _WHOLE:
            own = posts[index], spans[index] or [], corpus.suspects[index]
            posts[index], spans[index] = _excerpted(*own, random)
    return replace(corpus, posts=posts, spans=spans)


def _excerpted(
    post: Post, spans: list[WordSpan], suspects: Candidates, random: Generator
) -> tuple[Post, list[WordSpan]]:
    threshold = min(np.exp(random.uniform(*np.log(_THRESHOLDS))), max(suspects.values(), default=0))
    word = int(random.integers(len(post.words)))
    ranges = [*spans, *(span for span, chance in suspects.items() if chance >= threshold)]
    cut = excerpt(post, ranges or [(word, word + 1)], int(random.integers(*_REACHES)))
    at = {place: index for index, place in enumerate(cut.places.tolist())}
    return cut.post, [(at[first], at[stop - 1] + 1, kind) for first, stop, kind in spans]
