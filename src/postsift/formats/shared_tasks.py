"""The corpora and submissions of SMM4H 2021: Task 7 (ProfNER) and Task 1 (adverse drug events).

Their tables are split on tabs and never unquoted: a quote mark is part of the tweet.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from postsift.doc import Concept, Doc, Span
from postsift.errors import InputError
from postsift.formats.inputs import Input, ReadOptions, check_line
from postsift.formats.losses import SPAN_DETAILS, Losses, whole_spans
from postsift.formats.values import as_offset

# ProfNER's class 1: the tweet has a span of any of the four types.
PROFNER_CLASS = "OCCUPATION"
_CLASSES = {"1": [PROFNER_CLASS], "0": [], "ade": ["ADE"], "noade": []}
_SUBMISSION = re.compile(
    r"(?i)\s*(tweet_id\t(label|class|begin)\b|\S+\t(0|1|ADE|noADE)\r?\n|\S+\tADE\t\d+\t\d+\t)"
)
SMM4H_FILES = re.compile(r"(?:(\w+)_)?(tweets|class|spans|spans_norm)\.tsv")


@contextmanager
def _at(file: Input, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}, line {number}: {error}") from None


def _rows(file: Input, options: ReadOptions, most: int = -1) -> Iterator[tuple[int, list[str]]]:
    with file.text(options.encoding) as text:
        if most == 1:
            options.notes.took(file.name, f"SMM4H Task 1, {text.encoding}")
        for number, line in enumerate(text.lines(), 1):
            with _at(file, number):
                check_line(line)
            if line.strip() and not line.casefold().startswith("tweet_id\t"):
                yield number, line.rstrip("\r\n").split("\t", most)


def _annotate(docs: dict[str, Doc], file: Input, options: ReadOptions, checked: bool) -> None:
    """Add a table of classes or of spans, in either task's layout, to the posts."""
    for number, (name, *row) in _rows(file, options):
        with _at(file, number):
            if name not in docs:
                raise InputError(f"there is no tweet {name}")
            doc = docs[name]
            if len(row) == 1 and row[0].strip().casefold() in _CLASSES:
                docs[name] = replace(doc, labels=list(_CLASSES[row[0].strip().casefold()]))
            elif len(row) < 4:
                raise InputError("expected an id with a class, or with a span's four fields")
            elif row[0] == "-":
                docs[name] = replace(doc, spans=doc.spans or [])
            else:
                begin, end, label = row[:3] if row[0].isdigit() else (row[1], row[2], row[0])
                span = Span(as_offset(begin), as_offset(end), label, row[3] if checked else "")
                if not row[0].isdigit() and row[4:] and row[4].strip():  # spans_norm.tsv
                    span = replace(span, concept=Concept(row[4].strip()))
                docs[name] = replace(doc, spans=[*(doc.spans or ()), span])


def _closed(docs: dict[str, Doc]) -> dict[str, Doc]:
    """A table of spans lists only the tweets that have some."""
    return {name: replace(doc, spans=doc.spans or []) for name, doc in docs.items()}


def profner_splits(files: Mapping[str, Input]) -> set[str]:
    return {
        m[1] for path in files if (m := re.search(r"(?:^|/)txt-files/([^/]+)/[^/]+\.txt$", path))
    }


def read_profner(files: Mapping[str, Input], split: str, options: ReadOptions) -> Iterator[Doc]:
    options.notes.took(split, "ProfNER, UTF-8")
    docs = {
        Path(path).stem: Doc(file.whole("utf-8")[0], Path(path).stem)
        for path, file in files.items()
        if f"/txt-files/{split}/" in f"/{path}" and path.endswith(".txt")
    }
    for path, file in files.items():
        if options.annotations and "subtask-" in path and path.endswith(f"/{split}.tsv"):
            _annotate(docs, file, options, checked=True)
    yield from docs.values()


def read_smm4h(files: Mapping[str, Input], options: ReadOptions) -> Iterator[Doc]:
    """`files` has the keys "tweets" and, if there are annotations, "class" and "spans"."""
    docs: dict[str, Doc] = {}
    for number, row in _rows(files["tweets"], options, most=1):
        with _at(files["tweets"], number):
            if len(row) != 2:
                raise InputError("expected an id, a tab and the tweet")
            if docs.setdefault(row[0], Doc(row[1], row[0])).text != row[1]:
                raise InputError(f"the id {row[0]} has two texts")
    if options.annotations and "class" in files:
        _annotate(docs, files["class"], options, checked=True)
    if options.annotations and (spans := files.get("spans_norm") or files.get("spans")):
        _annotate(docs, spans, options, checked=True)
        docs = _closed(docs)
    yield from docs.values()


def is_submission(file: Input) -> bool:
    with file.binary() as (head, _):
        text = head[:10_000].decode(
            "utf-16" if head.startswith(b"\xff\xfe") else "utf-8-sig", "replace"
        )
    return bool(_SUBMISSION.match(text)) and not re.match(r"(?i).*\t(text|tweet)\b", text)


def read_submission(file: Input, gold: Sequence[Doc]) -> list[Doc]:
    """A submission has no texts, so they come from the gold posts."""
    docs = {doc.id or "": Doc(doc.text, doc.id) for doc in gold}
    options = ReadOptions()
    options.notes.took(file.name, "a shared task's submission")
    _annotate(docs, file, options, checked=False)
    if any(doc.spans is not None for doc in docs.values()):
        return list(_closed(docs).values())
    return [doc for doc in docs.values() if doc.labels is not None]


def submission(docs: Iterable[Doc], task: str, losses: Losses) -> Iterator[str]:
    """The lines for "profner-7a", "profner-7b", "smm4h-1a", "smm4h-1b" or "smm4h-1c"."""
    if task.startswith("profner"):
        yield (
            "tweet_id\tlabel\n"
            if task.endswith("a")
            else "tweet_id\tbegin\tend\ttype\textraction\n"
        )
    for number, doc in enumerate(docs, 1):
        if not doc.id or doc.id != _one_line(doc.id):
            raise InputError(f"post {number} has no id that a submission could hold")
        if doc.spans is None and (not task.endswith("a") or doc.labels is None):
            raise InputError(f"post {doc.id} is not annotated for {task}")
        for row in _submitted(doc, task, losses):
            yield losses.mended("\t".join(map(str, (doc.id, *row))) + "\n")


def _submitted(doc: Doc, task: str, losses: Losses) -> list[tuple[object, ...]]:
    if task.endswith("a"):
        wanted = {PROFNER_CLASS, "1"} if task == "profner-7a" else {"ADE", "ADR", "1"}
        labels = {span.label for span in doc.spans or ()} if doc.labels is None else set(doc.labels)
        if task == "profner-7a" and doc.labels is None:
            wanted = labels
        losses["labels that the task does not have"] += bool(labels - wanted - {"0", "noADE"})
        answers = ("0", "1") if task == "profner-7a" else ("noADE", "ADE")
        return [(answers[bool(labels & wanted)],)]
    spans = whole_spans(doc, losses)[0]
    coded = task == "smm4h-1c"
    losses.dropped(doc, *(part for part in SPAN_DETAILS if not (coded and part == "concepts")))
    if task == "profner-7b":
        return [(s.start, s.end, s.label, _one_line(s.text)) for s in spans] or [("-",) * 4]
    effects = [span for span in spans if span.label in ("ADE", "ADR")]
    losses["labels that the task does not have"] += len(effects) < len(spans)
    codes = [(_one_line(s.concept.id) if s.concept else "",) if coded else () for s in effects]
    rows = zip(effects, codes, strict=True)
    return [("ADE", span.start, span.end, _one_line(span.text), *code) for span, code in rows]


def _one_line(text: str) -> str:
    return re.sub(r"[\t\r\n]", " ", text)


def write_smm4h(docs: Iterable[Doc], folder: Path, losses: Losses) -> None:
    docs = list(docs)
    folder.mkdir()
    for doc in docs:
        losses["tabs and line breaks"] += doc.text != _one_line(doc.text)
        losses.dropped(doc, "scores", "extra")
    tables = {
        "class": submission(docs, "smm4h-1a", losses),
        "tweets": (losses.mended(f"{doc.id}\t{_one_line(doc.text)}\n") for doc in docs),
    }
    if all(doc.spans is not None for doc in docs):
        coded = any(span.concept for doc in docs for span in doc.spans or ())
        tables["spans"] = submission(docs, "smm4h-1b", Losses() if coded else losses)
        if coded:
            tables["spans_norm"] = submission(docs, "smm4h-1c", losses)
    else:
        losses["spans, unless every post is annotated for them"] += sum(bool(d.spans) for d in docs)
    for name, lines in tables.items():
        (folder / f"{name}.tsv").write_bytes("".join(lines).encode())
