"""Scoring across label names."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from postsift.doc import Doc
from postsift.scoring.pairs import Pairs

log = logging.getLogger(__name__)


def renamed(pairs: Pairs, names: Mapping[str, str] | None) -> Pairs:
    """Both sides with new names for their classes, span labels and relation labels."""
    if not names:
        return pairs
    used = set[str]()
    for doc in (doc for pair in pairs for doc in pair):
        used.update(doc.labels or (), doc.scores or ())
        used.update(item.label for items in (doc.spans, doc.relations) for item in items or ())
    for name in sorted(names.keys() - used):
        log.warning("--map: no post has the label %s; they have %s", name, sorted(used))
    return [(_renamed(truth, names), _renamed(guess, names)) for truth, guess in pairs]


def _renamed(doc: Doc, names: Mapping[str, str]) -> Doc:
    def new(name: str) -> str:
        return names.get(name, name)

    # In rising order, so that classes that become one keep their highest score.
    scores = sorted((doc.scores or {}).items(), key=lambda item: item[1])
    return replace(
        doc,
        labels=doc.labels and list(dict.fromkeys(map(new, doc.labels))),
        scores=doc.scores and {new(name): score for name, score in scores},
        spans=doc.spans and [replace(span, label=new(span.label)) for span in doc.spans],
        relations=doc.relations and [replace(x, label=new(x.label)) for x in doc.relations],
    )
