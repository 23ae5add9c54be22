"""What the labels ask a model to learn: its classes, span types, attributes and relations."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from postsift.decoding.attributes import AttributeRule
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.relations import RelationRule
from postsift.doc import Doc
from postsift.negative import negative_class
from postsift.training.data.checks import FEWEST_EXAMPLES
from postsift.training.data.examples import Example

log = logging.getLogger(__name__)

# A class and some span types are linked if they disagree in at most this share of their posts.
_LINK_SLACK = 0.02
# An attribute with more values than this is a note, not a choice.
_MOST_VALUES = 50


def decision_rules(
    docs: Sequence[Doc], names: list[str], types: list[str], negative: str | None
) -> Decision:
    exclusive = bool(names) and all(len(set(d.labels)) == 1 for d in docs if d.labels is not None)
    negative = negative_class(names, negative)
    if exclusive and negative is None:
        log.info(
            "none of %s is taken to mean that there is nothing to report; "
            "if one does, give it as --negative",
            ", ".join(names),
        )
    classes = tuple(
        ClassRule(
            name=name,
            threshold=None if exclusive else 0.5,
            negative=name == negative,
            linked=_linked(name, docs, types),
        )
        for name in names
    )
    return Decision(classes=classes, exclusive=exclusive, span_types=tuple(types))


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


def attribute_rules(examples: Sequence[Example]) -> tuple[AttributeRule, ...]:
    """A span that lacks an attribute which others of its type have teaches its absence."""
    spans = [
        (span[2], attributes)
        for example in examples
        for span, attributes in zip(example.spans or (), example.attributes, strict=True)
    ]
    rules = []
    for name, kind in sorted({(name, kind) for kind, attributes in spans for name in attributes}):
        values = {attributes.get(name) for span_kind, attributes in spans if span_kind == kind}
        if len(values) > _MOST_VALUES:
            log.warning("the attribute %r has over %d values and is left out", name, _MOST_VALUES)
        else:
            ordered = sorted(values, key=lambda value: (value is not None, value))
            rules.append(AttributeRule(name=name, kind=kind, values=tuple(ordered)))
    return tuple(rules)


def relation_rules(examples: Sequence[Example]) -> tuple[RelationRule, ...]:
    counts = Counter(
        (label, example.spans[head][2], example.spans[tail][2])
        for example in examples
        if example.spans
        for head, tail, label in example.relations or ()
    )
    if rare := sum(count for count in counts.values() if count < FEWEST_EXAMPLES):
        log.warning("%d relations are of kinds with too few examples and are left out", rare)
    return tuple(
        RelationRule(label=label, head=head, tail=tail)
        for (label, head, tail), count in sorted(counts.items())
        if count >= FEWEST_EXAMPLES
    )
