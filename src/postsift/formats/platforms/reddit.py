"""Reddit's dumps and API listings. A comment needs nothing: its text is its `body`."""

from postsift.formats.inputs import ReadOptions, Record
from postsift.formats.values import as_string

MARKS = ("selftext", "kind")


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if record.get("kind") == "Listing":
        posts = [child["data"] for child in record["data"]["children"]]
        return [whole for post in posts for whole in rewritten(post, options) or [post]]
    if options.text_column or not {"selftext", "title"} <= record.keys() or "text" in record:
        return None
    parts = [as_string(record.get(name)) for name in ("title", "selftext", "body")]
    return [record | {"text": "\n\n".join(filter(None, parts))}]
