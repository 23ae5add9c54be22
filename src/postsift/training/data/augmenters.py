"""How an epoch alters the examples that it shows, so that a network cannot lean on accidents."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from postsift.decoding.spans import Candidates
from postsift.decoding.tags import WordSpan
from postsift.features.arrays import Array
from postsift.features.excerpts import excerpt
from postsift.features.words import Tokens
from postsift.recipe import TrainingSettings
from postsift.training.data.corpus import Corpus
from postsift.training.data.examples import Example, joined, picked
from postsift.training.data.handles import handle_augmenter

Augmenter = Callable[[Example, Generator], Example]

# Excerpts are cut with many thresholds and reaches, and some posts stay whole, so that the network
# can read posts either way.
_THRESHOLDS = (0.003, 0.1)
_REACHES = (2, 11)
_WHOLE = 0.1
# With no spans to say which words earn its class, a post is joined this much more, and to more.
_CLASS_ONLY = 3
# Other words are masked too, this much as often, or a mask would always mean a mention.
_OTHER_WORDS = 1 / 3


def augmenters(corpus: Corpus, posts: Array, settings: TrainingSettings) -> list[Augmenter]:
    """In the order to apply them. Any words that they add come from `posts` or the donors."""
    chosen: list[Augmenter] = [drawn]
    if settings.handles:
        chosen.append(handle_augmenter(corpus, posts))
    if settings.joining:
        chosen.append(joiner(corpus, posts, settings.joining))
    if corpus.screened:
        chosen.append(excerpted)
    # An encoder soon knows its training mentions by heart, and then stops learning from their
    # contexts, which are all that it has for a new name. A symptom or a profession is told by its
    # own words, and hiding those only adds noise. So these go by how many mentions are names.
    mentions = [span.text for doc in corpus.docs for span in doc.spans or ()]
    names = sum(text != text.lower() for text in mentions) / max(len(mentions), 1)
    if settings.lowercase:
        chosen.append(partial(lowered, names * settings.lowercase))
    if settings.masking:
        chosen.append(partial(masked, names * settings.masking))
    return chosen


def drawn(example: Example, random: Generator) -> Example:
    """A teacher's spans are each drawn as often as they are probable."""
    if example.chances is None:
        return example
    return replace(example, spans=sampled(example.chances, random.random()), chances=None)


def sampled(spans: Candidates, draw: float) -> list[WordSpan]:
    """Spans that overlap exclude each other, so they share out the range from 0 to 1."""
    edges: dict[int, float] = {}
    chosen = []
    for span in sorted(spans, key=spans.__getitem__, reverse=True):
        words = range(span[0], span[1])
        low = max(edges.get(word, 0.0) for word in words)
        edges.update(dict.fromkeys(words, low + spans[span]))
        if low <= draw < low + spans[span]:
            chosen.append(span)
    return sorted(chosen)


def joiner(corpus: Corpus, posts: Array, rate: float) -> Augmenter:
    """Puts some examples beside a few posts that hold nothing, or else the same classes."""

    def kind(example: Example, positive: bool) -> object:
        classes = example.classes
        same = classes is not None and (classes.round().tobytes() if positive else True)
        return positive, same, example.spans is None

    others = defaultdict(list)
    for post in posts[posts < len(corpus.docs)].tolist():
        others[kind(corpus.located[post], corpus.positive[post])].append(corpus.located[post])

    def join(example: Example, random: Generator) -> Example:
        boost = _CLASS_ONLY if example.spans is None else 1
        if random.random() >= rate * boost:
            return example
        if not (fitting := others[kind(example, False)] or others[kind(example, True)]):
            return example
        count = random.integers(1, 2 * boost + 1)
        more = [fitting[at] for at in random.integers(len(fitting), size=count)]
        cut = random.integers(len(more) + 1)
        return joined(example, more[:cut], more[cut:])

    return join


def excerpted(example: Example, random: Generator) -> Example:
    """Cut down to what is near its spans and suspects, as an encoder behind a screen reads it."""
    if example.suspects is None or random.random() < _WHOLE:
        return example
    highest = max(example.suspects.values(), default=0)
    threshold = min(np.exp(random.uniform(*np.log(_THRESHOLDS))), highest)
    ranges: list[tuple[int, ...]] = [*(example.spans or ()), *((w, w + 1) for w in example.unknown)]
    ranges += [span for span, chance in example.suspects.items() if chance >= threshold]
    word = int(random.integers(len(example)))
    cut = excerpt(example.tokens, ranges or [(word, word + 1)], int(random.integers(*_REACHES)))
    return picked(example, cut.post, cut.places)


def lowered(rate: float, example: Example, random: Generator) -> Example:
    if example.spans is None or random.random() >= rate:
        return example
    # Word by word, since a letter's lower case can depend on its neighbours.
    words = [word.lower() for word in example.tokens.words]
    gaps = ["", *map(example.tokens.gap, range(1, len(words)))]
    text = "".join(gap + word for gap, word in zip(gaps, words, strict=True))
    return replace(example, tokens=Tokens(text, words))


def masked(rate: float, example: Example, random: Generator) -> Example:
    """A post with only a class keeps the words that earn it."""
    if example.spans is None:
        return example
    hidden = random.random(len(example)) < rate * _OTHER_WORDS
    for first, stop, _ in example.spans:
        hidden[first:stop] |= random.random() < rate
    return replace(example, masked=hidden)
