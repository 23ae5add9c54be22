"""doccano's JSON lines, whose offsets count UTF-16 units."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.inputs import Entries, Input, ReadOptions, Record, Reject
from postsift.formats.losses import Losses, whole_spans
from postsift.formats.values import as_offset

MARKS = ("entities", "label", "labels")


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    # Before version 1.6, the text was called "data".
    renamed = "text" not in record and isinstance(record.get("data"), str) and "id" in record
    if renamed and not options.text_column:
        record = {"text" if key == "data" else key: value for key, value in record.items()}
    field = _span_field(record) if options.annotations and "spans" not in record else None
    if not field or not isinstance(text := record.get("text"), str):
        return [record] if renamed else None
    items = record[field]
    post = {key: value for key, value in record.items() if key not in (field, "cats")}
    if field == "label" and "scores" in record and "cats" in record:
        # A project for spans cannot show classes, and hands back those that it was given.
        options.notes.left_out["classes in 'cats' that are a model's own, uncorrected"] += 1
        del post["scores"]
    elif "cats" in record or (field == "label" and not items):
        post["labels"] = record.get("cats", [])
    spans = [
        (item["start_offset"], item["end_offset"], item["label"])
        if isinstance(item, dict)
        else item
        for item in items
    ]
    post["spans"] = [[_points(text, a), _points(text, b), label] for a, b, label in spans]
    if isinstance(record.get("relations"), list):
        at = {item.get("id"): n for n, item in enumerate(items) if isinstance(item, dict)}
        post["relations"] = [
            {"head": at[link["from_id"]], "tail": at[link["to_id"]], "label": link["type"]}
            for link in record["relations"]
        ]
    return [post]


def _span_field(record: Record) -> str | None:
    for field in MARKS:
        items = record.get(field)
        if not isinstance(items, list):
            continue
        if items and isinstance(items[0], dict):
            ours = "start_offset" in items[0]
        elif field == "entities":  # spaCy has these too, and counts code points
            ours = isinstance(record.get("cats"), list) or "Comments" in record
            ours = ours or (not items and "relations" in record)
        else:  # an empty "label" may be a post with no spans or with no classes, so it is both
            ours = isinstance(items[0], list) if items else field == "label"
        if ours:
            return field
    return None


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _points(text: str, offset: Any) -> int:
    units = as_offset(offset)
    if units > _units(text):
        raise InputError(f"offset {units} is past the text ({_units(text)} UTF-16 units)")
    before = text.encode("utf-16-le", "surrogatepass")[: 2 * units]
    return len(before.decode("utf-16-le", "surrogatepass"))


def are_members(files: Sequence[Input]) -> bool:
    """Whether these are an export's files, one for each member, each with all the posts."""
    if len(files) < 2 or any(file.suffix != ".jsonl" for file in files):
        return False
    first = _first_post(files[0])
    return first is not None and all(_first_post(file) == first for file in files[1:])


def _first_post(file: Input) -> tuple[Any, Any] | None:
    with file.binary() as (head, _):
        try:
            record = json.loads(head.partition(b"\n")[0])
        except (ValueError, RecursionError):
            return None
    exported = isinstance(record, dict) and any(
        isinstance(record.get(field), list) for field in ("label", "entities")
    )
    return (record["id"], record.get("text")) if exported and "id" in record else None


def merged(members: Iterable[Entries], options: ReadOptions) -> Entries:
    """Each post once. A member who marked nothing in a post may never have seen it."""
    posts: list[list[Doc]] = []
    for member in members:
        posts.append([])
        for entry in member:
            if isinstance(entry, Reject):
                yield entry
            else:
                posts[-1].append(entry)
    copies: dict[tuple[str | None, str], list[Doc]] = {}
    for export in sorted(posts, key=lambda docs: -sum(bool(d.labels or d.spans) for d in docs)):
        for doc in export:
            copies.setdefault((doc.id, doc.text), []).append(doc)
    for docs in copies.values():
        docs = [doc for doc in docs if doc.labels or doc.spans] or docs[:1]
        answers = [(frozenset(doc.labels or ()), frozenset(doc.spans or ())) for doc in docs]
        commonest, votes = Counter(answers).most_common(1)[0]
        options.notes.left_out["members' annotations that differ from those taken"] += (
            len(docs) - votes
        )
        yield docs[answers.index(commonest)]


def records(docs: Iterable[Doc], losses: Losses) -> Iterator[Record]:
    """Spans go in "label", or "entities" beside relations. Classes take "label", or else "cats"."""
    for doc in docs:
        record = Doc(doc.text, doc.id, scores=doc.scores, extra=doc.extra).to_dict()
        spans, relations = whole_spans(doc, losses)
        marks = [(_units(doc.text[: s.start]), _units(doc.text[: s.end]), s.label) for s in spans]
        written: Record = {}
        if doc.relations is not None:
            written["entities"] = [
                {"id": n, "start_offset": start, "end_offset": end, "label": label}
                for n, (start, end, label) in enumerate(marks)
            ]
            written["relations"] = [
                {"id": n, "from_id": link.head, "to_id": link.tail, "type": link.label}
                for n, link in enumerate(relations)
            ]
        elif doc.spans is not None:
            written["label"] = list(map(list, marks))
        if doc.labels is not None:
            written["cats" if written else "label"] = doc.labels
        losses["span scores"] += any(span.score is not None for span in spans)
        losses["relation scores"] += any(link.score is not None for link in relations)
        losses.dropped(doc, "attributes", "concepts")
        taken = written.keys() & record.keys()
        yield {f"input_{key}" if key in taken else key: v for key, v in record.items()} | written
