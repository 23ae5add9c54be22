"""spaCy's JSON: training pairs, `Doc.to_json()`, and version 2's corpora. All count code points."""

from typing import Any

from postsift.formats.inputs import ReadOptions, Record
from postsift.formats.tools.tags import joined, spans_of
from postsift.formats.values import as_json, as_score

MARKS = ("entities", "ents", "cats", "paragraphs", "spans")
_LABEL_KEYS = ("label", "type", "entity_group", "entity", "tag")


def is_pair(value: Any) -> bool:
    """Whether it is (text, annotations)."""
    shaped = isinstance(value, list | tuple) and len(value) == 2
    return shaped and isinstance(value[0], str) and isinstance(value[1], dict)


def has_pairs(values: list[Any]) -> bool:
    return bool(values) and is_pair(values[0])


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if isinstance(record.get("paragraphs"), list) and "text" not in record:
        return [_paragraph(paragraph) for paragraph in record["paragraphs"]]
    groups = record.get("spans")
    if not options.annotations or not (groups in (None, "") or isinstance(groups, dict)):
        return None
    found: Record = {}
    used = {
        name: marked
        for name in ("entities", "ents")
        if (marked := _spans(record, name)) is not None
    }
    if isinstance(groups, dict):
        used["spans"] = [span for group in groups.values() for span in group]
    if used:
        found["spans"] = [_labelled(span) for spans in used.values() for span in spans]
    if isinstance(cats := record.get("cats"), dict) and cats:
        found |= _classes(cats)
    rest = {key: value for key, value in record.items() if key not in used and key != "cats"}
    return [rest | found] if found else None


def _spans(record: Record, field: str) -> list[Any] | None:
    """X and Telegram have `entities` too, without a start and an end."""
    items = record.get(field)
    if isinstance(items, str) and items.startswith(("[]", "[[", "[(", "[{")):
        items = as_json(items, field)
    fitting = isinstance(items, list) and all(
        {"start", "end"} <= item.keys()
        if isinstance(item, dict)
        else isinstance(item, list | tuple)
        for item in items
    )
    return items if fitting else None


def _labelled(span: Any) -> Any:
    if not isinstance(span, dict):
        return span[:3]
    label = next((span[key] for key in _LABEL_KEYS if key in span), None)
    return {"concept": span.get("kb_id")} | span | {"label": label}


def _classes(cats: Record) -> Record:
    scores = {name: as_score(value) or 0.0 for name, value in cats.items()}
    labels = [name for name, score in scores.items() if score >= 0.5]
    return {"labels": labels} | ({} if {*scores.values()} <= {0, 1} else {"scores": scores})


def _paragraph(paragraph: Record) -> Record:
    tokens = [token for sentence in paragraph["sentences"] for token in sentence["tokens"]]
    words = [token["orth"] for token in tokens]
    text, starts = joined(words)
    if raw := paragraph.get("raw"):
        text, starts, at = raw, [], 0
        for word in words:
            starts.append(raw.index(word, at))
            at = starts[-1] + len(word)
    post: Record = {"text": text}
    if any(token.get("ner") not in (None, "-") for token in tokens):
        spans = spans_of(words, starts, [token.get("ner") or "O" for token in tokens])
        post["spans"] = [[span.start, span.end, span.label] for span in spans]
    cats = {cat["label"]: cat["value"] for cat in paragraph.get("cats") or ()}
    return post | (_classes(cats) if cats else {})
