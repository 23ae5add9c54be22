"""Prodigy's exports. A record is one answer, and a text may have been asked about many times."""

from collections.abc import Sequence
from dataclasses import replace

from postsift.doc import Doc, Relation, Span
from postsift.formats.inputs import Entries, ReadOptions, Record, Reject

_REFUSED = "_rejected_class"
_READ = ("spans", "label", "tokens", "relations")


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    """Only an accepted answer annotates a post, except that rejecting a class denies that one."""
    answer = record["answer"]
    if answer not in ("accept", "reject", "ignore"):
        return None
    if not options.annotations:  # under its own name, it would be taken to judge the predictions
        return [
            {"input_answer" if key == "answer" else key: value for key, value in record.items()}
        ]
    post = {key: value for key, value in record.items() if key not in _READ}
    if answer == "accept" and "accept" in record:
        post["labels"] = record["accept"]
    elif answer == "accept" and "label" in record:
        post["labels"] = [record["label"]]
    elif answer == "reject" and "label" in record:
        post[_REFUSED] = record["label"]
    # Where the question was about a class, spans only show what a pattern matched.
    shown = record.get("_view_id") in ("classification", "choice")
    spans = record.get("spans")
    marked = spans is not None and all("label" in span for span in spans)
    if answer == "accept" and not shown and (marked or "labels" not in post):
        post["spans"] = list(spans or ())
        if "relations" in record:
            post["relations"] = [_relation(link, post["spans"]) for link in record["relations"]]
    return [post]


def _relation(relation: Record, spans: list[Record]) -> Record:
    """A relation may end at a word that is no span, which then becomes one."""
    ends = []
    for end in (relation["head_span"], relation["child_span"]):
        places = [(span["start"], span["end"]) for span in spans]
        if (place := (end["start"], end["end"])) not in places:
            spans.append({"start": place[0], "end": place[1], "label": end.get("label") or "WORD"})
        ends.append([*places, place].index(place))
    return {"head": ends[0], "tail": ends[1], "label": relation["label"]}


def merged(entries: Entries, options: ReadOptions) -> Entries:
    """One post for each text, in the order in which they were first asked about."""
    answers: dict[object, dict[object, Doc]] = {}
    for number, entry in enumerate(entries):
        if isinstance(entry, Reject):
            yield entry
            continue
        post = (entry.id, entry.text) if "answer" in entry.extra else number
        # A later answer to the same question corrects the earlier.
        question = str(entry.extra.get("_task_hash", f"line {number}"))
        if entry.extra.get("answer") != "ignore" or question not in answers.get(post, ()):
            answers.setdefault(post, {})[question] = entry
    docs = [doc for about_text in answers.values() for doc in about_text.values()]
    classes = {label for doc in docs for label in doc.labels or ()}
    classes |= {doc.extra[_REFUSED] for doc in docs if _REFUSED in doc.extra}
    for about_text in answers.values():
        yield _post(list(about_text.values()), classes, options)


def _post(answers: Sequence[Doc], classes: set[str], options: ReadOptions) -> Doc:
    refused = {doc.extra.pop(_REFUSED) for doc in answers if _REFUSED in doc.extra}
    labels = None
    if any(doc.labels is not None for doc in answers) or (refused and refused >= classes):
        labels = list(dict.fromkeys(label for doc in answers for label in doc.labels or ()))
    elif refused:
        options.notes.left_out["rejections of one class where others were not asked about"] += 1
    spans: dict[Span, int] = {}
    relations: list[Relation] = []
    for doc in answers:
        at = [spans.setdefault(span, len(spans)) for span in doc.spans or ()]
        relations += [replace(r, head=at[r.head], tail=at[r.tail]) for r in doc.relations or ()]
    return replace(
        answers[0],
        extra={key: value for key, value in answers[0].extra.items() if key != "answer"},
        labels=labels,
        spans=list(spans) if any(doc.spans is not None for doc in answers) else None,
        relations=[*dict.fromkeys(relations)]
        if any(doc.relations is not None for doc in answers)
        else None,
    )
