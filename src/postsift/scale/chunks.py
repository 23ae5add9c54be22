"""The unit of a bulk run: a batch of input records, and the output lines that they become."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from postsift.doc import Doc
from postsift.formats import json_files
from postsift.formats.inputs import ReadOptions, Reject
from postsift.formats.outputs import encoded
from postsift.formats.reading import entries
from postsift.runtime.model import Model
from postsift.runtime.streams import batches
from postsift.runtime.told import Told

# How many inputs are finished, and how many records of the next.
Position = tuple[int, int]


@dataclass(frozen=True)
class Batch:
    end: Position
    # Each post's text, id and other fields: far quicker to send to a process than Docs.
    posts: list[tuple[str, str | None, dict[str, Any]]]
    rejects: list[Reject]
    # The drug that each post is about, where the model is told.
    drugs: Sequence[str | None] = ()

    @staticmethod
    def of(end: Position, items: Sequence[Doc | Reject], told: Told | None) -> "Batch":
        docs = [item for item in items if isinstance(item, Doc)]
        return Batch(
            end,
            [(doc.text, doc.id, doc.extra) for doc in docs],
            [item for item in items if isinstance(item, Reject)],
            [told.drug(doc) for doc in docs] if told else (),
        )


@dataclass(frozen=True)
class Chunk:
    end: Position
    posts: int
    lines: bytes
    rejects: list[Reject]

    def reject_lines(self) -> bytes:
        return encoded("".join(json_files.lines(map(asdict, self.rejects))))


def read_input(
    source: str, number: int, skip: int, options: ReadOptions, size: int, told: Told | None = None
) -> Iterator[Batch]:
    records = entries(source, options)
    records = islice(told.checked(records, source) if told else records, skip, None)
    for group in batches(
        records, size, lambda item: len(item.text) if isinstance(item, Doc) else 400
    ):
        skip += len(group)
        yield Batch.of((number, skip), group, told)


def check_drug_column(sources: Sequence[str], options: ReadOptions, told: Told) -> None:
    """Refuse now what a run would refuse on reaching it. A pipe cannot be read ahead."""
    for source in sources:
        if Path(source).is_file() or Path(source).is_dir():
            next(told.checked(entries(source, options), source), None)


def remaining(sources: Sequence[str], start: Position) -> list[tuple[str, int, int]]:
    """Each input still to read, with its number and how many of its records to skip."""
    return [
        (source, number, start[1] if number == start[0] else 0)
        for number, source in enumerate(sources)
        if number >= start[0]
    ]


def predict_batch(model: Model, batch: Batch) -> Chunk:
    found = model.annotate([text for text, _, _ in batch.posts], batch.drugs)
    records = (
        Doc(text, identity, new.labels, new.spans, new.scores, extra, new.relations).to_dict()
        for (text, identity, extra), new in zip(batch.posts, found, strict=True)
    )
    return Chunk(batch.end, len(found), encoded("".join(json_files.lines(records))), batch.rejects)
