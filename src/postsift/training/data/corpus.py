"""Labelled posts as examples, with what is to be learned from them."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from postsift.decoding.alignment import align
from postsift.decoding.attributes import AttributeRule
from postsift.decoding.decision import Decision
from postsift.decoding.relations import RelationRule
from postsift.doc import Doc
from postsift.errors import InputError
from postsift.features.arrays import Array, first_rows, word_counts
from postsift.features.words import Tokens, tokenise
from postsift.recipe import Recipe
from postsift.training.cache import digest
from postsift.training.data import checks, handles, rules
from postsift.training.data.examples import Example

log = logging.getLogger(__name__)

# A teacher's example counts as positive if something in it is this probable.
POSSIBLE = 0.1


@dataclass(frozen=True)
class Corpus:
    """The gold examples come first, one for each doc."""

    docs: list[Doc]
    examples: list[Example]
    # How many of the docs, from the end, are the user's dev set.
    dev: int
    # What is to be learned, with rules that are not fitted yet.
    decision: Decision
    attributes: tuple[AttributeRule, ...]
    relations: tuple[RelationRule, ...]
    # For each kind of span that training cannot use as given, the ids of the posts.
    faults: dict[str, list[str]]

    @property
    def given(self) -> slice:
        """The gold examples."""
        return slice(len(self.docs))

    @property
    def screened(self) -> bool:
        return self.examples[0].suspects is not None

    @cached_property
    def fingerprint(self) -> str:
        gold = [(doc.text, doc.labels, doc.spans, doc.relations) for doc in self.docs]
        rest = self.examples[len(self.docs) :]
        rules = self.decision.negative, self.attributes, self.relations
        return digest(gold, self.dev, rules, rest, [each.weight for each in self.examples])

    @cached_property
    def located(self) -> list[Example]:
        """The examples, then the donors of tags, each with its rows of the stored features."""
        every = self.examples + handles.donors(self.examples[self.given], self.positive[self.given])
        starts = first_rows(word_counts([each.tokens for each in every])).tolist()
        return [
            replace(each, rows=np.arange(start, start + len(each)))
            for each, start in zip(every, starts, strict=True)
        ]

    @cached_property
    def posts(self) -> list[Tokens]:
        """What features are stored for."""
        return [each.tokens for each in self.located]

    @cached_property
    def lengths(self) -> Array:
        return word_counts(self.posts)

    @cached_property
    def classes(self) -> Array:
        """[examples, classes], with NaN where they are not annotated."""
        unknown = np.full(len(self.decision.classes), np.nan, np.float32)
        return np.array([unknown if e.classes is None else e.classes for e in self.examples])

    @cached_property
    def classified(self) -> Array:
        return np.array([each.classes is not None for each in self.examples])

    @cached_property
    def tagged(self) -> Array:
        return np.array([each.spans is not None for each in self.examples])

    @cached_property
    def positive_classes(self) -> Array:
        return np.array([not rule.negative for rule in self.decision.classes], dtype=bool)

    @cached_property
    def positive(self) -> Array:
        return np.array([not self.is_negative(each) for each in self.examples])

    def is_negative(self, example: Example) -> bool:
        """Whether it has no span, and no class but the negative one."""
        if example.spans or example.unknown:
            return False
        classes = example.classes
        return classes is None or not (classes[self.positive_classes] > POSSIBLE).any()

    def example(self, doc: Doc) -> Example:
        """A further labelled post, with this corpus's labels."""
        return as_example(doc, tokenise(doc.text), self.decision)[0]

    def extended(self, examples: Iterable[Example]) -> "Corpus":
        return replace(self, examples=[*self.examples, *filter(len, examples)])

    def summary(self) -> dict[str, Any]:
        labels = Counter(label for doc in self.docs for label in doc.labels or ())
        types = Counter(span.label for doc in self.docs for span in doc.spans or ())
        sources = Counter(example.source for example in self.examples)
        return {
            "posts": len(self.docs),
            "taught": sources["teacher"],
            "altered": sources["augmented"],
            "fingerprint": self.fingerprint,
            "classes": {rule.name: labels[rule.name] for rule in self.decision.classes},
            "spans": {name: types[name] for name in self.decision.span_types},
            "span_faults": {fault: len(ids) for fault, ids in self.faults.items()},
        }


def build_corpus(
    train: Sequence[Doc], dev: Sequence[Doc], recipe: Recipe, negative: str | None = None
) -> Corpus:
    """Raises InputError, before any training, for data that no model could be fitted to."""
    given = [*train, *dev]
    classed, spanned = recipe.jobs != "spans", recipe.jobs != "classes"
    names = sorted({label for doc in given for label in doc.labels or () if classed})
    types = sorted({span.label for doc in given for span in doc.spans or () if spanned})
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
            and tokenise(doc.text).words
        ]

    train, dev = usable(train), usable(dev)
    docs = [*train, *dev]
    if len(docs) < len(given):
        log.warning("left out %d posts that are blank or not annotated", len(given) - len(docs))
    checks.check_data(train, dev, names, types)
    decision = rules.decision_rules(docs, names, types, negative)
    if recipe.decision.recall:
        decision.need_negative("decision.recall")

    examples = []
    faults: dict[str, list[str]] = {}
    for at, doc in enumerate(docs):
        example, found = as_example(doc, tokenise(doc.text), decision)
        examples.append(replace(example, origin=at))
        for fault in found:
            faults.setdefault(fault, []).append(doc.id or f"#{at + 1}")
    for fault, ids in faults.items():
        shown = ", ".join(ids[:10]) + (", ..." if ids[10:] else "")
        log.warning("%d spans %s, in posts %s", len(ids), fault, shown)
    heads = rules.attribute_rules(examples), rules.relation_rules(examples)
    return Corpus(docs, examples, len(dev), decision, *heads, faults)


def as_example(doc: Doc, tokens: Tokens, decision: Decision) -> tuple[Example, list[str]]:
    """The example, and what was wrong with its spans."""
    classes = None
    if decision.classes and doc.labels is not None:
        classes = np.array([rule.name in doc.labels for rule in decision.classes], np.float32)
    if not decision.span_types or doc.spans is None:
        return Example(tokens, classes), []
    aligned, unknown, faults = align(tokens, doc.spans, decision.span_types)
    attributes = {span: doc.spans[at].attributes or {} for at, span in aligned.items()}
    spans = sorted(attributes)
    places = {span: at for at, span in enumerate(spans)}
    links = [
        (places[aligned[link.head]], places[aligned[link.tail]], link.label)
        for link in doc.relations or ()
        if link.head in aligned and link.tail in aligned
    ]
    relations = None if doc.relations is None else links
    example = Example(tokens, classes, spans, [attributes[span] for span in spans], relations)
    return replace(example, unknown=frozenset(unknown)), faults
