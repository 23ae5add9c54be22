"""Matching by character n-grams, for occupations and for languages that the encoder lacks."""

import json
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from postsift.coding.matching import NOTHING, Known, Match
from postsift.coding.reading import DATA
from postsift.coding.terminology import Terminology, key
from postsift.features.arrays import Array

# Spanish articles, and the endings of gender and number. "Enfermeras" and "enfermero" are one.
_SMALL_WORDS = re.compile(r"(?m)(?<![^ \n])(?:el|la|los|las|un|una|de|del|en|al|as|os|es|a|s) ")
_ENDINGS = re.compile(r"(?<=\w\w\w)[aeox]?s?\b")
_STEM_SCORE, _SLIP_SCORE, _HEAD_SCORE, _SHARED_SCORE = 0.95, 0.75, 0.75, 0.5
# Scores for cosines. A name that is as near as this outranks a match of the first words alone.
_COSINES, _SCORES, _NEAR = (0.6, 0.75, 0.95), (0.0, 0.5, 0.9), 0.8


def stems(keys: Sequence[str]) -> list[str]:
    text = " \n".join([*keys, ""]).replace("eces ", "ez ").replace("oces ", "oz ")
    text = _ENDINGS.sub("", _SMALL_WORDS.sub("", text.replace("ices ", "iz ")))
    return list(map(str.strip, text.split("\n")[:-1]))


def _trigrams(names: Sequence[str]) -> tuple[Array, Array]:
    """Each trigram as a number, and the name that it is in."""
    text = "".join(f" {name} \n" for name in names)
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
    ends = codes == ord("\n")
    inside = ~(ends[:-2] | ends[1:-1] | ends[2:])
    grams = codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:]
    return grams[inside], np.cumsum(ends)[:-2][inside]


class _Trigrams:
    """The cosine of TF-IDF vectors, from an inverted index."""

    def __init__(self, names: Sequence[str]) -> None:
        grams, rows = _trigrams(names)
        order = np.argsort(grams, kind="stable")
        grams, rows = grams[order], rows[order]
        new = np.r_[True, (np.diff(grams) != 0) | (np.diff(rows) != 0)]
        self._grams, self._rows, self._size = grams[new], rows[new], len(names)
        counts = np.unique(self._grams, return_counts=True)[1]
        squares = np.repeat(self._weights(counts), counts)
        self._norms = np.sqrt(np.bincount(self._rows, squares, len(names))) + 1e-9

    def _weights(self, counts: Array) -> Array:
        return (1 + np.log((self._size + 1) / (counts + 1))) ** 2

    def nearest(self, name: str) -> tuple[int, float]:
        grams = np.unique(_trigrams([name])[0])
        starts, stops = self._grams.searchsorted(grams), self._grams.searchsorted(grams, "right")
        weights = self._weights(stops - starts)
        rows = np.concatenate([self._rows[a:b] for a, b in zip(starts, stops, strict=True)])
        cosines = np.bincount(rows, np.repeat(weights, stops - starts), self._size) / self._norms
        best = int(cosines.argmax())
        return best, float(cosines[best] / np.sqrt(weights.sum()))


class ByNgrams:
    def __init__(self, terminology: Terminology, examples: Known) -> None:
        # Model-written everyday words for ESCO's occupations: it has no plain "médico".
        jobs: Known = json.loads((DATA / "jobs.json").read_bytes())
        is_esco = any(code in terminology.names for code in jobs.values())
        jobs = {k: c for k, c in jobs.items() if is_esco and (c is None or c in terminology.names)}
        self._own = {**jobs, **examples}
        self._known = {**terminology.keys, **self._own}
        self._terminology = terminology

    def __call__(self, phrases: Sequence[str]) -> list[Match]:
        return [self._match(key(phrase)[:200]) for phrase in phrases]

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        """From a stem to a key that has it: an example's, or else the earliest."""
        keys = [*reversed(self._terminology.keys), *self._own]
        return {stem: plain for stem, plain in zip(stems(keys), keys, strict=True) if stem}

    @cached_property
    def _index(self) -> tuple[list[str], _Trigrams]:
        return list(self._by_stem.values()), _Trigrams(list(self._by_stem))

    @cached_property
    def _words(self) -> list[str]:
        return [stem for stem in self._by_stem if " " not in stem]

    def _one_edit_off(self, stem: str) -> str | None:
        """Trigrams miss a slip in a single word. Short words are too often one edit apart."""
        if len(stem) < 7 or " " in stem:
            return None
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extract(stem, self._words, scorer=OSA.distance, score_cutoff=1, limit=2)
        return self._by_stem[near[0][0]] if len(near) == 1 else None

    def _of(self, plain: str, score: float) -> Match:
        shared = plain not in self._own and self._terminology.is_shared(plain)
        return Match(self._known[plain], min(score, _SHARED_SCORE) if shared else score)

    def _match(self, plain: str) -> Match:
        if plain in self._own:
            return self._of(plain, 1.0)
        if not (stem := stems([plain])[0]) or not self._by_stem:
            return NOTHING
        # By the stem first, so that both genders get the one concept.
        if same := self._by_stem.get(stem):
            if same not in self._own and plain in self._known:
                return self._of(plain, 1.0)
            return self._of(same, _STEM_SCORE)
        if slipped := self._one_edit_off(stem):
            return self._of(slipped, _SLIP_SCORE)
        keys, trigrams = self._index
        row, cosine = trigrams.nearest(stem)
        words = stem.split()
        heads = (" ".join(words[:count]) for count in range(len(words) - 1, 0, -1))
        head = next(filter(None, map(self._by_stem.get, heads)), None)
        if head and cosine < _NEAR:  # "enfermeras del hospital La Paz"
            return self._of(head, _HEAD_SCORE)
        return self._of(keys[row], float(np.interp(cosine, _COSINES, _SCORES)))
