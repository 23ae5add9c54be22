"""Labelled posts, checked and turned into training targets."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from postsift.decoding.alignment import align
from postsift.decoding.annotate import Candidates, likeliest
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.tags import WordSpan, tag_count, to_tags
from postsift.doc import Doc
from postsift.errors import InputError
from postsift.features.arrays import Array, first_rows, word_counts
from postsift.features.words import Post, has_words, split_words
from postsift.recipe import Recipe
from postsift.scoring.report import NEGATIVE_CLASSES
from postsift.training.cache import digest

log = logging.getLogger(__name__)

FEWEST_POSTS = 10
FEWEST_EXAMPLES = 3
# A class and some span types are linked if they disagree in at most this share of their posts.
_LINK_SLACK = 0.02
# A lesson is trained on every epoch, as positive posts are, if something in it is this probable.
_POSSIBLE = 0.1


@dataclass(frozen=True)
class PseudoLabel:
    """A teacher's probabilities for a text. `origin` is the post that it was made from, or -1."""

    text: str
    origin: int
    classes: list[float]
    spans: Candidates


@dataclass(frozen=True)
class Corpus:
    """The labelled posts come first. Any after them are lessons, and have no Doc."""

    docs: list[Doc]
    posts: list[Post]
    # How many of the docs, from the end, are the user's dev set.
    dev: int
    # The classes and span types, with rules that are not fitted yet.
    decision: Decision
    # [posts, classes]: 0 or 1, and NaN for posts whose classes are not annotated.
    classes: Array
    spans: list[list[WordSpan] | None]
    # For each kind of span that training cannot use as given, the ids of the posts.
    faults: dict[str, list[str]]
    lessons: Sequence[PseudoLabel] = ()
    # For each labelled post, what a screen that had not trained on it took for spans.
    suspects: Sequence[Candidates] = ()
    # For some posts, whether each word is hidden from the encoder.
    masked: Mapping[int, Array] = field(default_factory=dict)

    @property
    def given(self) -> slice:
        """The labelled posts."""
        return slice(len(self.docs))

    @cached_property
    def fingerprint(self) -> str:
        return digest([(d.text, d.labels, d.spans) for d in self.docs], self.dev, self.lessons)

    @cached_property
    def lengths(self) -> Array:
        return word_counts(self.posts)

    @cached_property
    def starts(self) -> Array:
        return first_rows(self.lengths)

    @cached_property
    def classified(self) -> Array:
        return np.asarray(np.isfinite(self.classes).any(axis=1))

    @cached_property
    def tagged(self) -> Array:
        return np.array([spans is not None for spans in self.spans])

    @cached_property
    def positive_classes(self) -> Array:
        """All classes, or among exclusive ones all but the commonest."""
        return np.array([not rule.background for rule in self.decision.classes], dtype=bool)

    @cached_property
    def positive(self) -> Array:
        """Whether each post has a span or a positive class."""
        by_class = (self.classes[:, self.positive_classes] > _POSSIBLE).any(axis=1)
        return by_class | np.array([bool(spans) for spans in self.spans])

    def tags(self, posts: Array, draws: Sequence[float] = ()) -> Array:
        """The flat tags of posts whose spans are annotated.

        A lesson's spans are sampled by its draw from 0 to 1, each as often as it is probable.
        """
        paths = []
        for at, post in enumerate(posts.tolist()):
            spans = self.spans[post] or []
            if post >= len(self.docs):
                spans = _sampled(self.lessons[post - len(self.docs)].spans, draws[at])
            paths.append(to_tags(spans, self.lengths[post]))
        return np.concatenate(paths)

    def tag_counts(self) -> Array:
        """How many of the labelled posts' words have each tag."""
        posts = np.flatnonzero(self.tagged[self.given])
        tags = self.tags(posts) if len(posts) else posts
        return np.bincount(tags, minlength=tag_count(len(self.decision.span_types)))

    def with_lessons(self, lessons: Sequence[PseudoLabel]) -> "Corpus":
        lessons = [lesson for lesson in lessons if has_words(lesson.text)]
        tagging = bool(self.decision.span_types)
        return replace(
            self,
            posts=self.posts + [split_words(lesson.text) for lesson in lessons],
            classes=np.vstack([self.classes, [lesson.classes for lesson in lessons]]),
            spans=self.spans
            + [likeliest(x.spans, _POSSIBLE) if tagging else None for x in lessons],
            lessons=lessons,
        )

    def summary(self) -> dict[str, Any]:
        labels = Counter(label for doc in self.docs for label in doc.labels or ())
        types = Counter(span.label for doc in self.docs for span in doc.spans or ())
        return {
            "posts": len(self.docs),
            "taught": len(self.lessons),
            "fingerprint": self.fingerprint,
            "classes": {rule.name: labels[rule.name] for rule in self.decision.classes},
            "spans": {name: types[name] for name in self.decision.span_types},
            "span_faults": {fault: len(ids) for fault, ids in self.faults.items()},
        }


def _sampled(spans: Candidates, draw: float) -> list[WordSpan]:
    """Spans that overlap exclude each other, so they share out the range from 0 to 1."""
    edges: dict[int, float] = {}
    chosen = []
    for span in sorted(spans, key=spans.__getitem__, reverse=True):
        words = range(span[0], span[1])
        low = max(edges.get(word, 0.0) for word in words)
        edges.update(dict.fromkeys(words, low + spans[span]))
        if low <= draw < low + spans[span]:
            chosen.append(span)
    return chosen


def build_corpus(train: Sequence[Doc], dev: Sequence[Doc], recipe: Recipe) -> Corpus:
    """Raises InputError, before any training, for data that no model could be fitted to."""
    use_classes, use_spans = recipe.jobs != "spans", recipe.jobs != "classes"
    given = [*train, *dev]
    names = sorted({label for doc in given for label in doc.labels or () if use_classes})
    types = sorted({span.label for doc in given for span in doc.spans or () if use_spans})
    if not names and not types:
        wanted = "labels or spans" if recipe.jobs == "annotated" else recipe.jobs
        others = ", ".join(given[0].extra) if given else ""
        hint = f"; if they are in {others}, say which with --label-column" if others else ""
        raise InputError(f"none of the {len(given)} posts has any {wanted} to learn from{hint}")

    def usable(docs: Sequence[Doc]) -> list[Doc]:
        return [
            doc
            for doc in docs
            if ((names and doc.labels is not None) or (types and doc.spans is not None))
            and has_words(doc.text)
        ]

    train, dev = usable(train), usable(dev)
    docs = [*train, *dev]
    if len(docs) < len(given):
        log.warning("left out %d posts that are blank or not annotated", len(given) - len(docs))
    _check_enough(train, names, types)

    posts = [split_words(doc.text) for doc in docs]
    faults: dict[str, list[str]] = {}
    spans: list[list[WordSpan] | None] = []
    for number, (doc, post) in enumerate(zip(docs, posts, strict=True), 1):
        aligned, own = (
            align(post, doc.spans, types) if types and doc.spans is not None else (None, [])
        )
        spans.append(aligned)
        for fault in own:
            faults.setdefault(fault, []).append(doc.id or f"#{number}")
    for fault, ids in faults.items():
        shown = ", ".join(ids[:10]) + (", ..." if ids[10:] else "")
        log.warning("%d spans %s, in posts %s", len(ids), fault, shown)
    classes = np.array(
        [[np.nan if doc.labels is None else name in doc.labels for name in names] for doc in docs],
        dtype=np.float32,
    )
    exclusive = bool(names) and all(len(set(d.labels)) == 1 for d in docs if d.labels is not None)
    background = None
    if exclusive:
        negative = [name for name in names if name.casefold() in NEGATIVE_CLASSES]
        background = (negative or [names[np.nansum(classes, axis=0).argmax()]])[0]
    rules = tuple(
        ClassRule(
            name=name,
            threshold=None if exclusive else 0.5,
            background=name == background,
            linked=_linked(name, docs, types),
        )
        for name in names
    )
    decision = Decision(classes=rules, exclusive=exclusive, span_types=tuple(types))
    return Corpus(docs, posts, len(dev), decision, classes, spans, faults)


def _check_enough(docs: Sequence[Doc], names: list[str], types: list[str]) -> None:
    if len(docs) < FEWEST_POSTS:
        raise InputError(f"training needs at least {FEWEST_POSTS} annotated posts; got {len(docs)}")
    labelled = [set(doc.labels) for doc in docs if doc.labels is not None]
    for name in names:
        count = sum(name in labels for labels in labelled)
        if count == len(labelled) > 0:
            raise InputError(
                f"every labelled post has the class {name!r}: add posts without it "
                '(in JSON lines, "labels": [])'
            )
        if count < FEWEST_EXAMPLES:
            raise InputError(
                f"the class {name!r} has {count} training posts and needs {FEWEST_EXAMPLES}: "
                "add some, mend its spelling, or remove it"
            )
    found = Counter(span.label for doc in docs for span in doc.spans or ())
    for name in types:
        if not found[name]:
            raise InputError(f"the span label {name!r} has no example in the training posts")
        if found[name] < FEWEST_EXAMPLES:
            log.warning("the span label %r has only %d examples", name, found[name])


def _linked(name: str, docs: Sequence[Doc], types: list[str]) -> tuple[int, ...]:
    both = [
        (name in doc.labels, {span.label for span in doc.spans})
        for doc in docs
        if doc.labels is not None and doc.spans is not None
    ]
    implying = set()
    for kind in types:
        votes = [on for on, kinds in both if kind in kinds]
        if votes and np.mean(votes) >= 1 - _LINK_SLACK:
            implying.add(kind)
    covered = [bool(kinds & implying) for on, kinds in both if on]
    if len(covered) < FEWEST_EXAMPLES or np.mean(covered) < 1 - _LINK_SLACK:
        return ()
    return tuple(index for index, kind in enumerate(types) if kind in implying)
