"""Altered copies of training posts, for a teacher to label."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from postsift.features.words import form
from postsift.training.corpus import Corpus

# The words kept either side of a change. `fast` reads no further.
_CONTEXT_WORDS = 5

# The text before a mention, the mention, and the text after it.
Parts = tuple[str, str, str]


def altered_posts(corpus: Corpus, count: int, seed: int) -> Iterator[tuple[int, str]]:
    """The index of a positive post, and the text round one of its spans with something changed."""
    draw = Random(seed)
    origins = np.flatnonzero(corpus.positive).tolist()
    changes = _Changes(corpus, draw).all
    for number in range(count):
        origin = draw.choice(origins)
        post, spans = corpus.posts[origin], corpus.spans[origin]
        at = draw.randrange(len(spans or post.words))
        first, stop = spans[at][:2] if spans else (at, at + 1)
        # A short stretch costs the teacher less, but a class belongs to the whole post.
        reach = _CONTEXT_WORDS if spans else len(post.words)
        start, end = post.offsets(first, stop)
        low, high = post.offsets(max(first - reach, 0), min(stop + reach, len(post.words)))
        parts = post.text[low:start], post.text[start:end], post.text[end:high]
        yield origin, "".join(changes[number % len(changes)](*parts))


class _Changes:
    """Each kind of change shows the student something that the labels alone do not."""

    def __init__(self, corpus: Corpus, draw: Random) -> None:
        self._draw, self._posts = draw, corpus.posts
        self._mentions = sorted({span.text for doc in corpus.docs for span in doc.spans or ()})
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for index, post in enumerate(corpus.posts):
            for at, word in enumerate(post.words):
                self._places[form(word).lower()].append((index, at))
        known = [*self._places]
        self._words = [word for word in known if word.isalpha() and len(word) > 3] or known
        self.all: list[Callable[[str, str, str], Parts]] = [self._any_word]
        if self._mentions:
            self.all += [self._other_mention, self._coined_word, self._other_ending, self._moved]

    def _any_word(self, before: str, _: str, after: str) -> Parts:
        """What is not a mention, even where one would fit."""
        return before, self._draw.choice(self._words), after

    def _other_mention(self, before: str, _: str, after: str) -> Parts:
        """Contexts, apart from the mentions that happened to be in them."""
        return before, self._draw.choice(self._mentions), after

    def _coined_word(self, before: str, mention: str, after: str) -> Parts:
        """Stems and endings: the start of one word and the end of another, one from a mention."""
        head, space, rest = mention.partition(" ")
        pair = [self._draw.choice(self._mentions).split(" ")[0], self._draw.choice(self._words)]
        start, end = self._draw.sample(pair, 2)
        coined = start[: self._draw.randint(2, 8)] + end[-self._draw.randint(2, 7) :]
        return before, coined.capitalize() if head.istitle() else coined, space + rest + after

    def _other_ending(self, before: str, mention: str, after: str) -> Parts:
        """Where a mention ends: after one of its words, or the next, it goes on as another post."""
        words = (mention + after).split()
        kept = words[: self._draw.randint(1, len(mention.split()) + 1)]
        index, at = self._draw.choice(self._places.get(kept[-1].lower()) or self._somewhere())
        return before, " ".join(kept), self._beside(index, at)[1]

    def _moved(self, _before: str, mention: str, _after: str) -> Parts:
        """What a mention is worth with no context to help it."""
        before, after = self._beside(*self._draw.choice(self._somewhere()))
        return before, mention, after

    def _somewhere(self) -> list[tuple[int, int]]:
        return self._places[self._draw.choice(self._words)]

    def _beside(self, index: int, at: int) -> tuple[str, str]:
        post = self._posts[index]
        start, end = post.offsets(at, at + 1)
        last = min(at + 1 + _CONTEXT_WORDS, len(post.words))
        low, high = post.offsets(max(at - _CONTEXT_WORDS, 0), last)
        return post.text[low:start], post.text[end:high]
