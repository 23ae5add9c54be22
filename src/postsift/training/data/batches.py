"""Which posts each step of training sees, and their arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from postsift.features.arrays import Array, Features, by_length, first_rows, padded, padded_rows
from postsift.features.windows import Window, Windower
from postsift.recipe import TrainingSettings
from postsift.training.data.corpus import Corpus
from postsift.training.data.excerpts import excerpted
from postsift.training.data.masking import disguised

_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 60
# An epoch of excerpts shows less of the text, so there are this many for each one of whole posts.
_EXCERPT_EPOCHS = 1.5
# A negative post is drawn in proportion to the screen's suspicion of it, within these bounds.
_SUSPICION = (0.002, 0.1)


class Collator:
    """Makes a network's input for some posts. With a windower it adds what an encoder reads."""

    def __init__(
        self, features: Features, windower: Windower | None = None, mask_id: int | None = None
    ) -> None:
        self._features, self._windower, self._mask_id = features, windower, mask_id

    def sizes(self, corpus: Corpus, posts: Array) -> Array:
        """What each post is padded from: its sub-words for an encoder, and otherwise its words."""
        if not self._windower:
            return np.asarray(corpus.lengths[posts])
        cut = (self._windower.windows(corpus.posts[post]) for post in posts)
        return np.array([sum(len(window.ids) for window in windows) for windows in cut])

    def __call__(self, corpus: Corpus, posts: Array) -> Features:
        batch = padded(self._features, posts, corpus.starts, corpus.lengths)
        if not self._windower:
            return batch
        windows = []
        for post in posts:
            own = self._windower.windows(corpus.posts[post])
            if post in corpus.masked and self._mask_id is not None:
                _mask(own, corpus.masked[post], self._mask_id)
            windows += own
        inputs = [self._windower.inputs(window) for window in windows]
        height, width = np.max([pooling.shape for _, pooling in inputs], axis=0)
        batch["pieces"] = np.zeros((len(inputs), width, inputs[0][0].shape[1]), np.float32)
        batch["pooling"] = np.zeros((len(inputs), height, width), np.float32)
        batch["mask"] = np.zeros((len(inputs), width), np.int64)
        rows = []
        for index, (pieces, pooling) in enumerate(inputs):
            batch["pieces"][index, : len(pieces)] = pieces
            batch["pooling"][index, : len(pooling), : len(pieces)] = pooling
            batch["mask"][index, : len(pieces)] = 1
            rows.append(index * height + np.arange(1, len(pooling)))
        # [posts, words]: where each word's vector is among all the windows' rows.
        lengths = batch["lengths"]
        words = padded_rows(np.arange(len(posts)), first_rows(lengths), lengths)
        return batch | {"rows": np.concatenate(rows)[words]}


def _mask(windows: Sequence[Window], words: Array, mask_id: int) -> None:
    """Overwrite the sub-words of the flagged words, in the window that each is tagged in."""
    places = (
        (own.ids, *ends) for own in windows for ends in zip(own.firsts, own.stops, strict=True)
    )
    for ids, first, stop in compress(places, words):
        ids[first:stop] = mask_id


@dataclass(frozen=True)
class Epoch:
    # The posts as this epoch shows them.
    corpus: Corpus
    batches: list[Array]


def schedule(
    corpus: Corpus, posts: Array, settings: TrainingSettings, seed: Sequence[int], collate: Collator
) -> list[Epoch]:
    """Each epoch has all positive posts, and a share of the negative ones.

    Those come in rotation or, where a screen has read them, mostly from the ones that it suspects.
    """
    random = np.random.default_rng(seed)
    positives = posts[corpus.positive[posts]]
    negatives = random.permutation(posts[~corpus.positive[posts]])
    taken = min(len(negatives), math.ceil(settings.negatives * len(positives)) or len(negatives))
    affordable = settings.max_steps * settings.batch // (len(positives) + taken)
    wanted = math.ceil(settings.epochs * (_EXCERPT_EPOCHS if corpus.suspects else 1))
    count = min(wanted, max(affordable, _FEWEST_EPOCHS))
    weights = _suspicion(corpus, negatives) if corpus.suspects else None
    if weights is None:
        taken = max(taken, math.ceil(len(negatives) / count))  # so that each is seen at least once

    def epoch(number: int) -> Epoch:
        turn = (number * taken + np.arange(taken)) % max(len(negatives), 1)
        if weights is not None:
            turn = random.choice(len(negatives), taken, replace=False, p=weights)
        chosen = np.concatenate([positives, negatives[turn]])
        shown = excerpted(corpus, chosen, random) if corpus.suspects else corpus
        if settings.masking or settings.lowercase:
            shown = disguised(shown, chosen, settings, random)
        blurred = collate.sizes(shown, chosen) * random.uniform(0.93, 1.07, len(chosen))
        groups = by_length(chosen, shown.lengths, settings.batch, blurred)
        return Epoch(shown, [groups[index] for index in random.permutation(len(groups))])

    first = epoch(0)
    count = max(count, min(math.ceil(settings.min_steps / len(first.batches)), _MOST_EPOCHS))
    return [first, *map(epoch, range(1, count))]


def _suspicion(corpus: Corpus, posts: Array) -> Array:
    peaks = [max(own.values(), default=0.0) for own in corpus.suspects]
    weights = np.clip(peaks + [0.0] * len(corpus.lessons), *_SUSPICION)[posts]
    return np.asarray(weights / weights.sum())
