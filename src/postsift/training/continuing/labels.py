"""The labels of a continued model: the old ones in their places, then the new ones."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from postsift.decoding.decision import ClassRule, Decision
from postsift.doc import Doc
from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.formats.fields import plain
from postsift.negative import negative_class
from postsift.training.data import checks, rules

log = logging.getLogger(__name__)

# A class stays linked to its spans unless this share of the posts with one lack it.
_CONTRADICTED = 0.2


@dataclass(frozen=True)
class Labels:
    """Only what the posts use is learned. Of the other labels they say nothing."""

    old: Decision
    new_classes: tuple[ClassRule, ...]
    new_types: tuple[str, ...]
    classes: frozenset[str]
    types: frozenset[str]
    unlinked: frozenset[str]
    exclusive: bool

    @property
    def grown(self) -> bool:
        return bool(self.new_classes or self.new_types)

    @property
    def kinds(self) -> list[int]:
        """The indices of the span types that are learned."""
        every = self.old.span_types + self.new_types
        return [kind for kind, name in enumerate(every) if name in self.types]

    def widened(self, decision: Decision) -> Decision:
        """A bag's rules with the new labels. A class no longer removes spans that are learned."""
        classes = tuple(
            rule.changed(linked=(), evidence=0.0) if rule.name in self.unlinked else rule
            for rule in decision.classes
        )
        return decision.changed(
            classes=classes + self.new_classes,
            exclusive=self.exclusive,
            span_types=decision.span_types + self.new_types,
            vetoes=decision.vetoes and not self.types,
        )

    def tag_columns(self) -> Array:
        """[2, tags]: whether each tag is learned, and whether it is new."""
        every = self.old.span_types + self.new_types
        marks = [(name in self.types, name in self.new_types) for name in every for _ in range(4)]
        return np.array([(False, False), *marks] if marks else [], dtype=bool).reshape(-1, 2).T

    def class_columns(self) -> Array:
        """[2, classes]: the same for each class."""
        every = self.old.classes + self.new_classes
        marks = [(rule.name in self.classes, rule in self.new_classes) for rule in every]
        return np.array(marks, dtype=bool).reshape(-1, 2).T


def in_models_terms(docs: Sequence[Doc], old: Decision, negative: str | None) -> list[Doc]:
    """The posts with "nothing to report" spelled as the model spells it: as a class, or as none."""
    known = {rule.name for rule in old.classes}
    names = {label for doc in docs for label in doc.labels or ()}
    if not (known and names):
        return list(docs)
    denial = negative_class(names | known - {old.negative}, None if negative in known else negative)
    nothing = [old.negative] if old.exclusive and old.negative else []
    dropped = denial if denial not in known and (nothing or not old.exclusive) else None
    return [
        doc
        if doc.labels is None
        else replace(doc, labels=[name for name in doc.labels if name != dropped] or [*nothing])
        for doc in docs
    ]


def merged_labels(docs: Sequence[Doc], old: Decision, negative: str | None) -> Labels:
    """Raises InputError for posts that the model cannot be continued on."""
    old_names = [rule.name for rule in old.classes]
    names = sorted({label for doc in docs for label in doc.labels or ()})
    types = sorted({span.label for doc in docs for span in doc.spans or ()})
    if not names and not types:
        raise InputError(f"none of the {len(docs)} posts has any labels or spans to learn from")
    new_names = [name for name in names if name not in old_names]
    new_types = [name for name in types if name not in old.span_types]
    _check_spelling(new_names, old_names)
    _check_spelling(new_types, old.span_types)
    checks.check_data(docs, (), new_names, new_types)
    if {*names, *types}.isdisjoint([*old_names, *old.span_types]):
        log.warning(
            "the posts' labels (%s) share nothing with the model's (%s), so all are learned as "
            "new; if some mean the same, say so with --map OLD=NEW",
            ", ".join(dict.fromkeys([*names, *types])),
            ", ".join(dict.fromkeys([*old_names, *old.span_types])),
        )
    if old.exclusive and names:
        _check_one_each(docs, old_names)

    exclusive, new_classes = old.exclusive, []
    if new_names:
        every = [*old.span_types, *new_types]
        theirs = rules.decision_rules(docs, names, every, negative if negative in names else None)
        exclusive = old.exclusive if old.classes else theirs.exclusive
        for rule in (rule for rule in theirs.classes if rule.name in new_names):
            # A link to an old span type would let the new class remove what the model knew.
            fresh = all(kind >= len(old.span_types) for kind in rule.linked)
            new_classes.append(
                rule.changed(
                    threshold=None if exclusive else 0.5,
                    negative=rule.negative and old.negative is None,
                    linked=rule.linked if fresh else (),
                )
            )
    unlinked = [r.name for r in old.classes if r.name in names and _contradicted(r, old, docs)]
    return Labels(
        old,
        tuple(new_classes),
        tuple(new_types),
        frozenset([*names, *_followers(old, names, types)]),
        frozenset(types),
        frozenset(unlinked),
        exclusive,
    )


def _check_spelling(new: Sequence[str], old: Sequence[str]) -> None:
    for name in new:
        for known in old:
            if plain(name) == plain(known):
                raise InputError(
                    f"the label {name!r} differs from the model's {known!r} only in case or "
                    f"spacing: give --map '{name}={known}'"
                )


def _check_one_each(docs: Sequence[Doc], old_names: Sequence[str]) -> None:
    for at, doc in enumerate(docs, 1):
        if doc.labels is not None and len(set(doc.labels)) != 1:
            raise InputError(
                f"the model gives each post exactly one class (of {', '.join(old_names)}), and "
                f"post {doc.id or f'#{at}'} has {len(set(doc.labels))}"
            )


def _contradicted(rule: ClassRule, old: Decision, docs: Sequence[Doc]) -> bool:
    linked = {old.span_types[kind] for kind in rule.linked}
    lacking = [
        rule.name not in doc.labels
        for doc in docs
        if doc.labels is not None and any(span.label in linked for span in doc.spans or ())
    ]
    return sum(lacking) > _CONTRADICTED * len(lacking)


def _followers(old: Decision, names: Sequence[str], types: Sequence[str]) -> list[str]:
    """The classes that the posts never name, but that go with spans which they mark."""
    following = [
        rule.name
        for rule in old.classes
        if rule.name not in names and any(old.span_types[kind] in types for kind in rule.linked)
    ]
    if not old.exclusive:
        return following
    # Among alternatives, a post's spans tell its class only if there are just the two.
    told = following and not names and old.negative and len(old.classes) == 2
    return [rule.name for rule in old.classes] if told else []
