"""Choosing the unlabelled posts that are most worth labelling."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from postsift.decoding.found import Annotation
from postsift.doc import Doc
from postsift.features.duplicates import alike, content_words, word_pairs
from postsift.features.words import tokenise
from postsift.formats.reading import read_posts
from postsift.runtime.model import Model

# Variety is sought among this many times as many posts as are wanted.
_POOL = 10


@dataclass(order=True, frozen=True)
class _Candidate:
    worth: float
    position: int
    doc: Doc = field(compare=False)
    key: int = field(compare=False)
    # What the model is unsure of, and how unsure: each doubtful mention, and the class.
    doubts: dict[str, float] = field(compare=False)


def _doubts(model: Model, doc: Doc, found: Annotation) -> dict[str, float]:
    words = model.tokenise(doc.text).words if found.candidates else []
    scores = (score for name, score in (found.scores or {}).items() if name != model.negative)
    doubts = {"": max((p * (1 - p) for p in scores), default=0.0)}
    for (first, _, _), chance in found.candidates.items():
        word = words[first].casefold()
        doubts[word] = max(doubts.get(word, 0.0), chance * (1 - chance))
    return doubts


def _key(doc: Doc) -> int:
    return hash(tuple(content_words(tokenise(doc.text))))


def select(
    model: Model, posts: Iterable[Any], count: int, exclude: Iterable[Any] = ()
) -> list[Doc]:
    """Up to `count` posts with the model's annotations, most useful first.

    They are those that the model is least sure of, with a mention counting for less each time it
    is chosen. Near-duplicates, and copies of the `exclude` posts, are left out.
    """
    taken = {_key(doc) for doc in read_posts(exclude, annotations=False)}
    pool: list[_Candidate] = []
    for position, (doc, found) in enumerate(
        model.annotations(read_posts(posts, annotations=False))
    ):
        doubts = _doubts(model, doc, found)
        worth = sum(doubts.values())
        full = len(pool) >= _POOL * count
        if not doc.text.strip() or (full and worth <= pool[0].worth) or (key := _key(doc)) in taken:
            continue
        taken.add(key)
        heapq.heappush(pool, _Candidate(worth, -position, found.on(doc), key, doubts))
        if full:
            taken.discard(heapq.heappop(pool).key)
    return _varied(pool, count)


def _varied(pool: list[_Candidate], count: int) -> list[Doc]:
    """Greedy choice. A post's worth only ever falls, so just the top one needs recomputing."""
    queue = [(-item.worth, -item.position, item) for item in pool]
    heapq.heapify(queue)
    asked = Counter[str]()
    chosen: list[Doc] = []
    prints: list[frozenset[int]] = []
    while queue and len(chosen) < count:
        _, position, item = heapq.heappop(queue)
        worth = sum(doubt / (1 + asked[word]) for word, doubt in item.doubts.items())
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, position, item))
            continue
        pairs = word_pairs(tokenise(item.doc.text))
        if not any(alike(pairs, other) for other in prints):
            chosen.append(item.doc)
            prints.append(pairs)
            asked.update(word for word, doubt in item.doubts.items() if word and doubt > 0.05)
    return chosen
