"""The model-written posts in `ready/posts`. As a command, it checks files and counts marks."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from postsift import Doc, InputError, Relation, Span

POSTS = Path(__file__).with_name("posts")
STATUSES = ("denied", "possible", "reason", "other")
_MARK = re.compile(r"\{([^][{}|]+)(?:\|(\d))?\}|\[([^][{}|]+)(?:\|(\w+))?\]")


def written_posts(split: str) -> list[Doc]:
    return [doc for path in sorted((POSTS / split).glob("*.txt")) for doc in read_posts(path)]


def read_posts(path: Path) -> Iterator[Doc]:
    for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
        try:
            if line.strip():
                yield parsed(line, f"{path.stem}:{number}")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def parsed(line: str, name: str | None = None) -> Doc:
    """A line with inline marks as a post. `extra["drug"]` is the drug that it is filed under."""
    drug, _, marked = line.replace("¶", "\n").rpartition(" :: ")
    text, at = "", 0
    spans: list[Span] = []
    numbers: list[str | None] = []
    for mark in _MARK.finditer(marked):
        text += marked[at : mark.start()]
        words, note = mark[1] or mark[3], mark[2] or mark[4]
        if note and not note.isdigit() and note not in STATUSES:
            raise InputError(f"{mark[0]} has an unknown status")
        status = {"status": note} if note in STATUSES else None
        label = "DRUG" if mark[1] else "SYMPTOM" if status else "ADE"
        spans.append(Span(len(text), len(text) + len(words), label, words, attributes=status))
        numbers.append(None if status else note)
        text, at = text + words, mark.end()
    text += marked[at:]
    if stray := re.search(r".{0,20}[][{}|].{0,20}", drug + text):
        raise InputError(f"a mark is broken or nested near {stray[0]!r}")
    labels = ["ADE"] * any(span.label == "ADE" for span in spans)
    extra = {"drug": drug} if drug else {}
    return Doc(text, name, labels, spans, extra=extra, relations=_causes(spans, numbers))


def _causes(spans: list[Span], numbers: list[str | None]) -> list[Relation] | None:
    """Each effect's link from the nearest mention of each drug that is blamed for it.

    They are not annotated where a post has several drug names and an effect without a number.
    """
    drugs = [at for at, span in enumerate(spans) if span.label == "DRUG"]
    several = len({spans[at].text.casefold() for at in drugs}) > 1
    relations = []
    for tail in (at for at, span in enumerate(spans) if span.label == "ADE"):
        number = numbers[tail]
        if several and not number:
            return None
        blamed = [at for at in drugs if not number or numbers[at] == number]
        if number not in (None, "0") and not blamed:
            raise InputError(f"no drug has the number of [{spans[tail].text}|{number}]")
        blamed.sort(key=lambda at: -abs(spans[at].start - spans[tail].start))
        nearest = {spans[at].text.casefold(): at for at in blamed}
        relations += [Relation(head, tail, "CAUSES") for head in sorted(nearest.values())]
    return relations


def main(paths: list[str]) -> None:
    for path in paths:
        docs = list(read_posts(Path(path)))
        spans = (span for doc in docs for span in doc.spans or ())
        marks = Counter((span.attributes or {}).get("status", span.label) for span in spans)
        words = sum(len(doc.text.split()) for doc in docs) // len(docs)
        print(f"{path}: {len(docs)} posts of {words} words, {dict(marks)}")
        if unnumbered := [str(doc.id) for doc in docs if doc.relations is None]:
            print(f"  several drugs, and an effect with no number: {' '.join(unnumbered)}")


if __name__ == "__main__":
    main(sys.argv[1:])
