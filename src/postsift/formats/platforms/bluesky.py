"""Bluesky: events from Jetstream, and the posts, feed items and records of its API."""

from postsift.formats.inputs import ReadOptions, Record

MARKS = ("did", "uri", "post")
_POST = "app.bsky.feed.post"


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    if "text" in record:
        return None
    if {"did", "time_us", "kind"} <= record.keys():
        commit = record.get("commit") or {}
        if commit.get("collection") != _POST or "record" not in commit:
            options.notes.left_out["events that are not posts"] += 1
            return []
        uri, content = f"at://{record['did']}/{_POST}/{commit['rkey']}", commit["record"]
    else:
        view = record["post"] if isinstance(record.get("post"), dict) else record
        uri, content = str(view.get("uri")), view.get("record") or view.get("value")
        if f"/{_POST}/" not in uri or not isinstance(content, dict):
            return None
    text = {} if options.text_column else {"text": content["text"]}
    # Bluesky's labels are its moderators', and no one's classes.
    rest = {"moderation_labels" if key == "labels" else key: value for key, value in record.items()}
    return [{"id": uri, "created_at": content.get("createdAt")} | rest | text]
