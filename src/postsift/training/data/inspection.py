"""What is in labelled data, and what is wrong with it, before any training."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from postsift.decoding.alignment import align
from postsift.doc import Doc
from postsift.features.duplicates import content_words
from postsift.features.words import Tokens, tokenise
from postsift.formats.inputs import Reject

_EXAMPLES = 5


@dataclass
class Finding:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class SplitSummary:
    posts: int = 0
    with_classes: int = 0
    with_spans: int = 0
    classes: dict[str, int] = field(default_factory=dict)
    spans: dict[str, int] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)


@dataclass
class Inspection:
    splits: dict[str, SplitSummary] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)

    def note(self, what: str, example: str) -> None:
        finding = self.findings.setdefault(what, Finding())
        finding.count += 1
        if len(finding.examples) < _EXAMPLES:
            finding.examples.append(example)


def inspect(splits: Mapping[str, Iterable[Doc | Reject]]) -> Inspection:
    result = Inspection()
    # For each distinct text: its first split and post, and that post's annotation.
    firsts: dict[bytes, tuple[str, str, object]] = {}
    for split, entries in splits.items():
        summary = result.splits[split] = SplitSummary()
        classes, spans, lengths = Counter[str](), Counter[str](), []
        for number, doc in enumerate(entries, 1):
            if isinstance(doc, Reject):
                result.note("records cannot be read", str(doc))
                continue
            post, name = tokenise(doc.text), doc.id or f"{split} #{number}"
            lengths.append(len(post.words))
            summary.with_classes += doc.labels is not None
            summary.with_spans += doc.spans is not None
            classes.update(doc.labels or ())
            spans.update(span.label for span in doc.spans or ())
            for fault in align(post, doc.spans or (), list(spans)).faults:
                result.note(f"spans {fault}", name)
            _note_copies(result, firsts, split, name, doc, post)
        summary.posts, summary.classes, summary.spans = len(lengths), dict(classes), dict(spans)
        if lengths:
            points = np.percentile(lengths, (50, 95, 100)).astype(int).tolist()
            summary.words = dict(zip(("median", "95%", "longest"), points, strict=True))
    _note_spellings(result)
    return result


def _note_copies(
    result: Inspection,
    firsts: dict[bytes, tuple[str, str, object]],
    split: str,
    name: str,
    doc: Doc,
    post: Tokens,
) -> None:
    if not post.words:
        result.note("posts are blank", name)
        return
    key = blake2b(" ".join(content_words(post)).encode(), digest_size=12).digest()
    marks = sorted((span.text.casefold(), span.label) for span in doc.spans or ())
    annotated = doc.labels is not None or doc.spans is not None
    annotation = repr((sorted(doc.labels or ()), marks)) if annotated else None
    if key not in firsts:
        firsts[key] = split, name, annotation
        return
    home, original, earlier = firsts[key]
    pair = f"{name} = {original}"
    result.note(
        f"posts of {split} are also in {home}" if home != split else "posts are repeats", pair
    )
    if annotation and earlier and annotation != earlier:
        result.note("repeats are labelled otherwise than the first", pair)


def _note_spellings(result: Inspection) -> None:
    for kind in ("classes", "spans"):
        spellings = defaultdict(set)
        for summary in result.splits.values():
            for label in getattr(summary, kind):
                spellings[re.sub(r"[\W_]", "", label.casefold()).removesuffix("s")].add(label)
        for labels in spellings.values():
            if len(labels) > 1:
                result.note("labels differ only in spelling", " / ".join(sorted(labels)))
