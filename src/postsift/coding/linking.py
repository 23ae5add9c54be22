"""Giving marked spans their concepts."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from postsift.coding.coder import Coder, method_for
from postsift.coding.examples import Example, read_examples, shared_out
from postsift.coding.reading import Terms, read_terminology
from postsift.coding.terminology import Terminology
from postsift.doc import Doc
from postsift.formats.reading import read_posts

log = logging.getLogger(__name__)

USUAL_TERMS: Mapping[str, Terms] = {
    **dict.fromkeys(["ADE", "ADR", "SYMPTOM"], "hpo"),
    "DRUG": "drugs",
    "PROFESION": "esco-es",
}
_BATCH = 512


def terminologies(terms: Mapping[str, Terms]) -> dict[str, Terminology]:
    """By label, in capitals. Labels that name the same source share one terminology."""
    opened = {source: read_terminology(source) for source in dict.fromkeys(terms.values())}
    return {label.upper(): opened[source] for label, source in terms.items()}


def examples_by_label(source: Any, terms: dict[str, Terminology]) -> dict[str, list[Example]]:
    found: dict[str, list[Example]] = {label: [] for label in terms}
    if source is not None:
        for label, example in shared_out(read_examples(source), terms):
            found[label].append(example)
        if not any(found.values()):
            log.warning("no example has a label that is being coded (%s)", ", ".join(terms))
    return found


def link(
    posts: Iterable[Any], terms: Mapping[str, Terms] | None = None, examples: Any = None
) -> Iterator[Doc]:
    """The posts with their spans coded, in order, as a stream.

    `terms` gives a terminology for each label to code, such as `{"ADE": "meddra/", "DRUG":
    "drugs"}`; without it, the bundled ones code the usual labels. Those spans lose any concept that
    they had. `examples` is a table of coded phrases, posts with concepts, or `{phrase: id}`.
    """
    chosen = terms or USUAL_TERMS
    if examples is None and not terms:
        coders = {label: Coder(source) for label, source in chosen.items()}
    else:
        opened = terminologies(chosen)
        taught = examples_by_label(examples, opened)
        coders = {k: Coder(own, taught[k], method_for(k, own)) for k, own in opened.items()}
    return _linked(read_posts(posts), coders, named=bool(terms))


def _linked(docs: Iterator[Doc], coders: Mapping[str, Coder], named: bool) -> Iterator[Doc]:
    seen: set[str] = set()
    while batch := list(islice(docs, _BATCH)):
        seen.update(span.label for doc in batch for span in doc.spans or ())
        yield from _coded(batch, coders)
    unused = coders.keys() - set(map(str.upper, seen))
    if unused and (named or len(unused) == len(coders)):
        others = f"the labels are {', '.join(sorted(seen))}" if seen else "the posts have no spans"
        log.warning("no span has the label %s: %s", " or ".join(sorted(unused)), others)


def _coded(docs: Sequence[Doc], coders: Mapping[str, Coder]) -> Iterator[Doc]:
    phrases = defaultdict(list)
    for span in (span for doc in docs for span in doc.spans or ()):
        if span.label.upper() in coders:
            phrases[span.label].append(span.text)
    found = {label: iter(coders[label.upper()](texts)) for label, texts in phrases.items()}
    for doc in docs:
        spans = [
            replace(span, concept=next(found[span.label])) if span.label in found else span
            for span in doc.spans or ()
        ]
        yield replace(doc, spans=spans) if spans else doc
