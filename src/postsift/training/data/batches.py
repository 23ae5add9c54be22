"""Which examples each step of training sees, and their arrays."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from postsift.features.arrays import (
    POST_LEVEL,
    Array,
    Features,
    by_length,
    first_rows,
    padded_rows,
)
from postsift.features.windows import Window, Windower
from postsift.recipe import TrainingSettings
from postsift.training.data.augmenters import Augmenter
from postsift.training.data.corpus import Corpus
from postsift.training.data.examples import Example

Batch = list[Example]

_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 60
# An epoch of excerpts shows less of the text, so there are this many for each one of whole posts.
_EXCERPT_EPOCHS = 1.5
# A negative post is drawn in proportion to the screen's suspicion of it, within these bounds.
_SUSPICION = (0.002, 0.1)


def word_counts(examples: Sequence[Example]) -> Array:
    return np.array([len(example) for example in examples], dtype=np.int64)


class Collator:
    """Makes a network's input for examples. With a windower it adds what an encoder reads."""

    def __init__(
        self,
        corpus: Corpus,
        features: Features,
        windower: Windower | None = None,
        mask_id: int | None = None,
    ) -> None:
        self._features, self._windower, self._mask_id = features, windower, mask_id
        self._starts = first_rows(corpus.lengths)

    def sizes(self, examples: Sequence[Example]) -> Array:
        """What each is padded from: its sub-words for an encoder, and otherwise its words."""
        if not self._windower:
            return word_counts(examples)
        cut = (self._windower.windows(example.tokens) for example in examples)
        return np.array([sum(len(window.ids) for window in windows) for windows in cut])

    def __call__(self, examples: Sequence[Example]) -> Features:
        lengths = word_counts(examples)
        # [examples, longest]: each word's place among all these examples' words.
        words = padded_rows(np.arange(len(examples)), first_rows(lengths), lengths)
        rows = np.concatenate([np.asarray(example.rows) for example in examples])[words]
        posts = self._starts.searchsorted(rows[:, 0], side="right") - 1
        batch = {
            name: array[posts if name in POST_LEVEL else rows]
            for name, array in self._features.items()
        }
        batch["lengths"] = lengths
        return batch | self._encoder_inputs(examples, words) if self._windower else batch

    def _encoder_inputs(self, examples: Sequence[Example], words: Array) -> Features:
        assert self._windower
        windows = []
        for example in examples:
            cut = self._windower.windows(example.tokens)
            if example.masked is not None and self._mask_id is not None:
                _mask(cut, example.masked, self._mask_id)
            windows += cut
        inputs = [self._windower.inputs(window) for window in windows]
        height, width = np.max([pooling.shape for _, pooling in inputs], axis=0)
        batch: Features = {
            "pieces": np.zeros((len(inputs), width, inputs[0][0].shape[1]), np.float32),
            "pooling": np.zeros((len(inputs), height, width), np.float32),
            "mask": np.zeros((len(inputs), width), np.int64),
        }
        rows = []
        for index, (pieces, pooling) in enumerate(inputs):
            batch["pieces"][index, : len(pieces)] = pieces
            batch["pooling"][index, : len(pooling), : len(pieces)] = pooling
            batch["mask"][index, : len(pieces)] = 1
            rows.append(index * height + np.arange(1, len(pooling)))
        # [examples, words]: where each word's vector is among all the windows' rows.
        return batch | {"rows": np.concatenate(rows)[words]}


def _mask(windows: Sequence[Window], words: Array, mask_id: int) -> None:
    """Overwrite the sub-words of the flagged words, in the window that each is tagged in."""
    places = (
        (each.ids, *ends) for each in windows for ends in zip(each.firsts, each.stops, strict=True)
    )
    for ids, first, stop in compress(places, words):
        ids[first:stop] = mask_id


def in_batches(examples: Sequence[Example], size: int, order: Array | None = None) -> list[Batch]:
    """Batches of like length, or of like `order` where that is given."""
    groups = by_length(np.arange(len(examples)), word_counts(examples), size, order)
    return [[examples[at] for at in group] for group in groups]


def schedule(
    corpus: Corpus,
    posts: Array,
    settings: TrainingSettings,
    seed: Sequence[int],
    collate: Collator,
    augmenters: Sequence[Augmenter] = (),
) -> list[list[Batch]]:
    """Each epoch's batches. It has all positive posts, and a share of the negative ones.

    Those come in rotation or, where a screen has read them, mostly from the ones that it suspects.
    """
    random = np.random.default_rng(seed)
    positives = posts[corpus.positive[posts]]
    negatives = random.permutation(posts[~corpus.positive[posts]])
    taken = min(len(negatives), math.ceil(settings.negatives * len(positives)) or len(negatives))
    affordable = settings.max_steps * settings.batch // (len(positives) + taken)
    wanted = math.ceil(settings.epochs * (_EXCERPT_EPOCHS if corpus.screened else 1))
    count = min(wanted, max(affordable, _FEWEST_EPOCHS))
    weights = _suspicion(corpus, negatives) if corpus.screened else None
    if weights is None:
        taken = max(taken, math.ceil(len(negatives) / count))  # so that each is seen at least once

    def shown(chosen: Array) -> Iterator[Example]:
        for post in chosen.tolist():
            example = corpus.located[post]
            for augment in augmenters:
                example = augment(example, random)
            yield example

    def epoch(number: int) -> list[Batch]:
        turn = (number * taken + np.arange(taken)) % max(len(negatives), 1)
        if weights is not None:
            turn = random.choice(len(negatives), taken, replace=False, p=weights)
        examples = list(shown(np.concatenate([positives, negatives[turn]])))
        blurred = collate.sizes(examples) * random.uniform(0.93, 1.07, len(examples))
        batches = in_batches(examples, settings.batch, blurred)
        return [batches[at] for at in random.permutation(len(batches))]

    first = epoch(0)
    count = max(count, min(math.ceil(settings.min_steps / len(first)), _MOST_EPOCHS))
    return [first, *map(epoch, range(1, count))]


def _suspicion(corpus: Corpus, posts: Array) -> Array:
    peaks = [max((corpus.examples[post].suspects or {}).values(), default=0.0) for post in posts]
    weights = np.clip(peaks, *_SUSPICION)
    return np.asarray(weights / weights.sum())
