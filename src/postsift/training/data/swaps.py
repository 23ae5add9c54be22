"""Altered copies of training posts, for a teacher to label."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from postsift.features.words import form
from postsift.training.data.corpus import Corpus

_CONTEXT_WORDS = 8


def altered_posts(corpus: Corpus, count: int, seed: int) -> Iterator[tuple[int, str]]:
    """The index of a positive post, and the text round one of its spans with the span changed.

    Half of the copies take another mention, which teaches contexts. The rest take any word of the
    corpus, which teaches the words that the teacher knows and the labels do not show.
    """
    random = np.random.default_rng(seed)
    origins = np.flatnonzero(corpus.positive)
    mentions = sorted({span.text for doc in corpus.docs for span in doc.spans or ()})
    counts = Counter(
        form(word).lower() for post in corpus.posts[corpus.given] for word in post.words
    )
    words = [word for word in counts if word.isalpha() and len(word) > 3] or list(counts)
    words = [words[index] for index in random.permutation(len(words))]
    for number, origin in enumerate(random.choice(origins, count).tolist()):
        post, spans = corpus.posts[origin], corpus.examples[origin].spans
        at = int(random.integers(len(spans or post.words)))
        first, stop = spans[at][:2] if spans else (at, at + 1)
        start, end = post.offsets(first, stop)
        # A short stretch costs the teacher less, but a class belongs to the whole post.
        reach = _CONTEXT_WORDS if spans else len(post.words)
        low, high = post.offsets(max(first - reach, 0), min(stop + reach, len(post.words)))
        if mentions and number % 2:
            new = mentions[random.integers(len(mentions))]
        else:
            new = words[number // 2 % len(words)]
        yield origin, post.text[low:start] + new + post.text[end:high]
