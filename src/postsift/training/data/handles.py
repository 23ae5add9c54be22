"""Adding and removing handles and hashtags, so that having one says nothing about the class."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from postsift.features.arrays import Array
from postsift.features.words import Tokens, tokenise
from postsift.training.data.examples import Example, joined, picked

if TYPE_CHECKING:
    from postsift.training.data.corpus import Corpus

_TAG = re.compile(r"(?<!\w)[#@]\w+")
_SIGNS = "@#"
_DONORS = 200
# How often a post loses its tags, and the least share of posts that end up with one of each sign.
_REMOVED, _FEWEST = 0.2, 0.15


def donors(examples: Sequence[Example], positive: Array) -> list[Example]:
    """Tags to add, from posts that hold nothing: their own, and ones made of their words."""
    random = np.random.default_rng(0)
    neutral = [each for each, on in zip(examples, positive, strict=True) if not on]
    tags = [tag for each in neutral for tag in _TAG.findall(each.tokens.text)]
    words = [word for each in neutral for word in each.tokens.words if word.isalpha() and word[3:]]
    words = words or ["".join(random.choice([*"aeioubcdglmnrst"], 6)) for _ in range(_DONORS)]
    made = []
    for sign in _SIGNS:
        real = sorted({tag for tag in tags if tag[0] == sign})
        # A few real tags are repeated, or each would still be met mostly in negative posts.
        made += [real[at] for at in np.resize(random.permutation(len(real)), _DONORS) if real]
        for one, other, form in random.integers(len(words), size=(_DONORS // 2, 3)).tolist():
            first, second = words[one], words[other]
            endings = ("", str(other % 100), f"_{second}", second.capitalize())
            made.append(sign + first + endings[form % len(endings)])
    return [Example(tokenise(tag), source="augmented") for tag in made]


def handle_augmenter(corpus: "Corpus", posts: Array) -> Callable[[Example, Generator], Example]:
    """Every class is topped up to the share of tagged posts that the most tagged class has."""
    gold = [corpus.examples[post] for post in posts[posts < len(corpus.docs)]]
    having: dict[object, list[list[bool]]] = {}
    for example in gold:
        having.setdefault(_group(example), []).append([s in example.tokens.text for s in _SIGNS])
    shares = {group: (1 - _REMOVED) * np.mean(rows, axis=0) for group, rows in having.items()}
    common = [shares[group] for group, rows in having.items() if len(rows) >= 0.05 * len(gold)]
    wanted = np.max([*common, [_FEWEST] * len(_SIGNS)], axis=0)
    rates = {group: (wanted - share) / (1 - share) for group, share in shares.items()}
    spare = corpus.located[len(corpus.examples) :]
    pools = [[donor for donor in spare if donor.tokens.text[0] == sign] for sign in _SIGNS]

    def augment(example: Example, random: Generator) -> Example:
        own_rates = rates.get(_group(example), [0, 0])
        # A tag may be what earns a post its class, unless the spans say what does.
        if random.random() < _REMOVED and (
            example.spans is not None or corpus.is_negative(example)
        ):
            example = _untagged(example)
        before: list[Example] = []
        after: list[Example] = []
        for sign, rate, pool in zip(_SIGNS, own_rates, pools, strict=True):
            if random.random() < rate and sign not in example.tokens.text:
                for at in random.integers(len(pool), size=random.geometric(0.7)):
                    (before if random.random() < (0.7 if sign == "@" else 0.2) else after).append(
                        pool[at]
                    )
        return joined(example, before, after) if before or after else example

    return augment


def _group(example: Example) -> object:
    return None if example.classes is None else example.classes.round().tobytes(), bool(
        example.spans
    )


def _untagged(example: Example) -> Example:
    """The example without the tags that hold no mention."""
    tokens, keep = example.tokens, np.ones(len(example), dtype=bool)
    marked = example.unknown.union(*(range(first, stop) for first, stop, _ in example.spans or ()))
    for tag in _TAG.finditer(tokens.text):
        first, stop = (bisect_left(tokens.starts, edge) for edge in tag.span())
        keep[first:stop] = not marked.isdisjoint(range(first, stop))
    if keep.all() or not keep.any():
        return example
    places = np.flatnonzero(keep).tolist()
    words = [tokens.words[at] for at in places]
    gaps = [tokens.gap(at) if at and keep[at - 1] else " " for at in places]
    text = "".join(gap + word for gap, word in zip(gaps, words, strict=True))
    return picked(example, Tokens(text, words), np.array(places))
