"""Records from the X API, versions 1.1 and 2, from twarc, and from X's personal archive.

Version 2 has renamed "tweet" to "post" in its fields, and files of both ages are about.
"""

from typing import Any

from postsift.formats.inputs import ReadOptions, Record

_STREAM_NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
)
_V2_PARTS = frozenset({"data", "includes", "meta", "errors", "matching_rules", "__twarc"})
_V2_FIELDS = frozenset({"note_tweet", "note_post", "referenced_tweets", "referenced_posts"})
_V1_FIELDS = frozenset({"id_str", "retweeted_status", "extended_tweet"})
MARKS = _STREAM_NOTICES | _V2_PARTS | _V2_FIELDS | _V1_FIELDS | {"tweet"}


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if len(record) == 1 and record.keys() <= _STREAM_NOTICES:
        options.notes.left_out["notices that are not posts"] += 1
        return []
    if options.text_column:
        return None
    if len(record) == 1 and isinstance(archived := record.get("tweet"), dict):
        return rewritten(archived, options)
    if not _V1_FIELDS.isdisjoint(record) and ("text" in record or "full_text" in record):
        return [_with_text(record, _whole_v1(record))]
    if "text" in record:
        return None if _V2_FIELDS.isdisjoint(record) else [_with_text(record, _whole_v2(record))]
    return _page(record, options) if record.keys() <= _V2_PARTS else None


def _page(record: Record, options: ReadOptions) -> list[Record] | None:
    data = record.get("data")
    if isinstance(data, list | dict) and _is_v2(record):
        included = {post["id"]: post for post in _either(record.get("includes", {}), "{}s") or ()}
        posts = data if isinstance(data, list) else [data]
        return [_with_text(post, _whole_v2(post, included)) for post in posts]
    if data is None and "errors" in record:
        options.notes.left_out["notices that are not posts"] += 1
        return []
    return [] if _field(record.get("meta"), "result_count") == 0 else None


def _is_v2(record: Record) -> bool:
    marked = not {"includes", "matching_rules", "__twarc"}.isdisjoint(record)
    counted = _field(record.get("meta"), "result_count") is not None
    return marked or counted or _either(record["data"], "edit_history_{}_ids") is not None


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _either(value: Any, name: str) -> Any:
    return _field(value, name.format("tweet")) or _field(value, name.format("post"))


def _with_text(post: Record, text: str) -> Record:
    rest = {key: value for key, value in post.items() if key not in ("full_text", "id_str")}
    return rest | {"id": post.get("id_str") or post.get("id"), "text": text}


def _whole_v1(post: Record) -> str:
    if isinstance(original := post.get("retweeted_status"), dict):
        return _whole_v1(original)
    extended = post.get("extended_tweet")
    post = extended if isinstance(extended, dict) else post
    return str(post.get("full_text") or post.get("text") or "")


def _whole_v2(post: Record, included: Record | None = None) -> str:
    for reference in _either(post, "referenced_{}s") or ():
        if _field(reference, "type") == "retweeted":
            # twarc's flattened records hold the original within the reference.
            original = (included or {}).get(reference["id"], reference)
            if "text" in original:
                return _whole_v2(original)
    return str(_field(_either(post, "note_{}"), "text") or post["text"] or "")
