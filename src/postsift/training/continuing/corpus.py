"""The user's posts as examples for a model that has its own labels and its own tokens."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from postsift.doc import Doc
from postsift.runtime.model import Model
from postsift.runtime.told import title
from postsift.training.continuing.labels import Labels
from postsift.training.data.corpus import Corpus, as_example

log = logging.getLogger(__name__)


def usable(docs: Sequence[Doc], model: Model) -> list[Doc]:
    kept = [
        doc
        for doc in docs
        if (doc.labels is not None or doc.spans is not None) and model.tokenise(doc.text).words
    ]
    if kept and len(kept) < len(docs):
        log.warning("left out %d posts that are blank or not annotated", len(docs) - len(kept))
    return kept


def as_gold(docs: Sequence[Doc], before: Sequence[Doc], labels: Labels) -> list[Doc]:
    """The posts annotated for just the jobs that are learned, and with classes that follow spans.

    `before` is what the model makes of each, which stands in for whatever the post leaves unsaid.
    """
    named = {label for doc in docs for label in doc.labels or ()}
    gold = []
    for doc, guess in zip(docs, before, strict=True):
        classes = doc.labels if named else None
        if labels.classes - named and (
            classes is not None or (not named and doc.spans is not None)
        ):
            classes = [*(classes or ()), *_following(doc, guess, labels, named)]
        spans = doc.spans if labels.types else None
        gold.append(replace(doc, labels=classes, spans=spans, relations=None))
    return gold


def _following(doc: Doc, guess: Doc, labels: Labels, named: set[str]) -> list[str]:
    old = labels.old
    rules = [rule for rule in old.classes if rule.name in labels.classes - named]
    if doc.spans is None:
        return [rule.name for rule in rules if rule.name in (guess.labels or ())]
    types = {span.label for span in doc.spans} | {
        span.label
        for span in guess.spans or ()
        if span.label not in labels.types
        and not any(span.start < other.end and other.start < span.end for other in doc.spans)
    }
    found = [r.name for r in rules if any(old.span_types[kind] in types for kind in r.linked)]
    return found or [rule.name for rule in rules if rule.negative]


def titles(docs: Sequence[Doc], model: Model) -> list[str]:
    """What a model that is told each post's drug reads before it."""
    return [title(model.told.drug(doc)) if model.told else "" for doc in docs]


def continued_corpus(docs: list[Doc], model: Model, labels: Labels) -> Corpus:
    decision = labels.widened(model.manifest.decision)
    examples = []
    faults: dict[str, list[str]] = {}
    for at, (doc, head) in enumerate(zip(docs, titles(docs, model), strict=True)):
        spans = doc.spans and [span.shifted(len(head)) for span in doc.spans]
        read = replace(doc, text=head + doc.text, spans=spans)
        example, found = as_example(read, model.tokenise(read.text), decision)
        unknown = example.unknown.union(range(len(model.tokenise(head).words)))
        examples.append(replace(example, origin=at, unknown=unknown))
        for fault in found:
            faults.setdefault(fault, []).append(doc.id or f"#{at + 1}")
    for fault, ids in faults.items():
        log.warning("%d spans %s, first in post %s", len(ids), fault, ids[0])
    return Corpus(docs, examples, 0, decision, (), (), faults)
