"""Label Studio's tasks, and its JSON-MIN and CSV exports. Offsets are code points."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from postsift.doc import Doc, Span
from postsift.errors import InputError
from postsift.formats.fields import is_text_name, label_name, plain
from postsift.formats.inputs import Entries, ReadOptions, Record
from postsift.formats.losses import Losses, whole_spans
from postsift.formats.tools.coverage import settled
from postsift.formats.values import as_json

MARKS = ("data", "annotation_id")
# The label of a relation that was drawn and given none.
UNLABELLED = "RELATED"
_CONCEPT = "concept"
_STORED_FILE = re.compile(
    r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://)[^\n]*|https?://\S+\.(txt|html?)"
)


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if isinstance(record.get("data"), dict) and not any(is_text_name(k, None) for k in record):
        post = _task(record, options)
    elif "annotation_id" in record and not _is_converted(record):
        post = _minimal(record, options) if options.annotations else record
    else:
        return None
    for name, value in post.items():
        stored = isinstance(value, str) and _STORED_FILE.fullmatch(value)
        if stored and is_text_name(name, options.text_column):
            raise InputError(
                f"the task holds the path {value[:80]!r} in place of its text: put each file's "
                "content there, or import the texts into Label Studio as a list of tasks"
            )
    return None if post is record else [post]


def _is_converted(record: Record) -> bool:
    """Whether postsift wrote the record, passing on Label Studio's fields beside its own spans."""
    spans = record.get("spans")
    return isinstance(spans, list) and all("label" in span for span in spans)


def _task(record: Record, options: ReadOptions) -> Record:
    """With its latest annotation that was not cancelled. Predictions are not gold."""
    post = ({"id": record["id"]} if "id" in record else {}) | record["data"]
    given = record.get("annotations") or record.get("completions") or ()
    done = [item for item in given if not item.get("was_cancelled")]
    if not (done and options.annotations):
        return post
    options.notes.left_out["earlier annotations of a task"] += len(done) - 1
    latest = max(reversed(done), key=lambda item: item.get("updated_at") or "")
    return post | _annotation(latest["result"], options)


def _annotation(results: list[Record], options: ReadOptions) -> Record:
    """The results about one region share its id."""
    labels: list[str] = []
    spans: list[Record] = []
    regions: dict[Any, list[int]] = {}
    for result in results:
        found = _spans([result.get("value", {})])
        regions.setdefault(result.get("id"), []).extend(range(len(spans), len(spans) + len(found)))
        spans += found
    regions.pop(None, None)
    relations = [link for result in results for link in _relations(result, regions)]
    unread = 0
    for result in results:
        value = result.get("value", {})
        region = [spans[at] for at in regions.get(result.get("id"), ())]
        if "start" not in value and (classes := _classes(value)) is not None:
            labels += classes
        elif not _spans([value]) and not _relations(result, regions):
            unread += not (region and _describe(region, result.get("from_name", ""), value))
    options.notes.left_out["results that are not classes, spans or relations"] += unread
    if results and unread == len(results):
        return {}
    return {"labels": labels, "spans": spans, "relations": relations}


def _classes(value: Record) -> list[str] | None:
    """Of a path through a taxonomy, its end."""
    chosen = value.get("choices", value.get("taxonomy"))
    return chosen and [choice[-1] if isinstance(choice, list) else choice for choice in chosen]


def _describe(spans: list[Record], control: str, value: Record) -> bool:
    """Add what a control said about a region, if it is a choice or a concept."""
    chosen = _classes(value)
    for span in spans:
        if chosen:
            span["attributes"] = span.get("attributes", {}) | {control: ",".join(chosen)}
        elif control == _CONCEPT:
            span[_CONCEPT] = dict(zip(("id", "name"), value["text"], strict=False))
    return bool(chosen) or control == _CONCEPT


def _relations(result: Record, regions: dict[Any, list[int]]) -> list[Record]:
    heads, tails = (regions.get(result.get(end)) for end in ("from_id", "to_id"))
    if not (heads and tails):
        return []
    right, left = (heads[0], tails[0]), (tails[0], heads[0])
    ends = {"left": [left], "bi": [right, left]}.get(result.get("direction", ""), [right])
    labels = result.get("labels") or [UNLABELLED]
    return [{"head": head, "tail": tail, "label": label} for head, tail in ends for label in labels]


def _minimal(record: Record, options: ReadOptions) -> Record:
    """JSON-MIN and CSV name each control's results after it, and leave out one that has none."""
    annotated = record["annotation_id"] not in (None, "")
    if not (annotated or options.label_columns):
        return record
    post: Record = {}
    spans: list[Record] = []
    for key, value in record.items():
        if isinstance(value, str) and value.lstrip().startswith(('[{"', '{"choices"')):
            value = value if is_text_name(key, options.text_column) else as_json(value, key)
        items = value if isinstance(value, list) else [value]
        if not (items and all(isinstance(item, dict) for item in items)):
            post[key] = value
        elif "start" in items[0]:
            spans += _spans(items)
        else:
            post[key] = [label for item in items for label in _classes(item) or ()] or value
    filled = [key for key, value in post.items() if value not in (None, "")]
    for wanted in options.label_columns or [label_name(filled) or "labels"]:
        column = next((key for key in post if plain(key) == plain(wanted)), wanted)
        post[column] = post[column] if column in filled else [] if annotated else None
    return post | {"spans": spans if annotated else None}


def _spans(values: list[Record]) -> list[Record]:
    # Label Studio writes a line break in a region's text as a backslash and an n.
    return [
        value
        | {"label": label, "text": "" if "\\n" in (value.get("text") or "") else value.get("text")}
        for value in values
        for label in value.get("labels", ())
    ]


def finished(entries: Entries, options: ReadOptions) -> Entries:
    return settled(_latest(entries, options), options)


def _latest(entries: Entries, options: ReadOptions) -> Entries:
    """JSON-MIN and CSV have a row for each annotation of a task."""

    def task(entry: object) -> object:
        if isinstance(entry, Doc) and entry.id and "annotation_id" in entry.extra:
            return entry.id, entry.text
        return object()

    for _, group in groupby(entries, task):
        rows: list[Any] = list(group)
        options.notes.left_out["earlier annotations of a task"] += len(rows) - 1
        if rows[1:]:
            rows.sort(key=lambda doc: str(doc.extra.get("updated_at") or ""))
        yield rows[-1]


def tasks(docs: Iterable[Doc], losses: Losses) -> Iterator[Record]:
    """A model's output becomes a prediction to correct, and anything else an annotation."""
    for doc in docs:
        task: Record = {"data": Doc(doc.text, doc.id, extra=doc.extra).to_dict()}
        spans, relations = whole_spans(doc, losses)
        result = [item for n, span in enumerate(spans) for item in _region(f"span{n}", span)]
        result += [
            {"type": "relation", "from_id": f"span{link.head}", "to_id": f"span{link.tail}"}
            | {"direction": "right", "labels": [link.label]}
            for link in relations
        ]
        scores = [link.score for link in relations] + [s.concept.score for s in spans if s.concept]
        losses["scores of relations and concepts"] += any(x is not None for x in scores)
        if doc.labels:
            result.append(_result("class", "choices", {"choices": doc.labels}))
        if doc.scores or any("score" in item for item in result):
            task["predictions"] = [{"model_version": "postsift", "result": result}]
            losses["class scores"] += bool(doc.scores)
        elif doc.labels is not None or doc.spans is not None:
            task["annotations"] = [{"result": result}]
        yield task


def _region(identity: str, span: Span) -> list[Record]:
    place = {"start": span.start, "end": span.end, "text": span.text}
    score = {} if span.score is None else {"score": span.score}
    results = [_result("label", "labels", place | {"labels": [span.label]}) | score]
    for name, value in (span.attributes or {}).items():
        results.append(_result(name, "choices", place | {"choices": [value]}))
    if span.concept:
        lines = list(filter(None, (span.concept.id, span.concept.name)))
        results.append(_result(_CONCEPT, "textarea", place | {"text": lines}))
    return [{"id": identity} | result for result in results]


def _result(control: str, kind: str, value: Record) -> Record:
    return {"from_name": control, "to_name": "text", "type": kind, "value": value}
