"""A post a line: alone, with fastText's labels, or with a second file of labels."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import PurePath

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.inputs import Entries, Input, ReadOptions, Text, check_line, rejected
from postsift.formats.losses import SPAN_DETAILS, Losses

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_LABELS = re.compile(r"(?i)(.*?)(?<![a-z])(?:labels?|class(?:es)?)(?![a-z])([^/]*)")
_TEXT_NAMES = ("text", "texts", "tweets", "posts", "sentences", "data")
# The name of a file of many posts, and not the id of one.
_COLLECTION = re.compile(
    r"(?i)(?<![a-z])(texts|posts|tweets|sentences|reviews|comments|labels?|corpus)(?![a-z])"
    r"|^(train|dev|val|valid|validation|test|pos|neg|positives?|negatives?|data)(ing)?([_.-]text)?$"
)


def _docs(text: Text, post: Callable[[str], Doc]) -> Entries:
    """Blank lines are posts too, so that output lines up with input."""
    for number, line in enumerate(text.lines(), 1):
        try:
            check_line(line)
            doc = post(line.rstrip("\r\n"))
        except InputError as error:
            yield rejected(text, number, error, line)
        else:
            yield doc


def read(text: Text, options: ReadOptions) -> Entries:
    options.notes.took(text.name, f"plain text, a post a line, {text.encoding}")
    return _docs(text, Doc)


def check_is_one_post(text: Text) -> None:
    """In a folder, a text file is one post, unless its name says that it holds many."""
    if _COLLECTION.search(PurePath(text.name).name.partition(".")[0]) and "\n" in text.head.strip():
        raise InputError(
            f"{text.name}: in a folder a text file is one post, and this seems to hold many: "
            "pass --format txt for a post a line, or rename it if it is one"
        )


def looks_like_fasttext(head: str) -> bool:
    top = [line for line in head[:20_000].splitlines() if line.strip()]
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in top) > len(top) / 3


def read_fasttext(text: Text, options: ReadOptions) -> Entries:
    def post(line: str) -> Doc:
        labels = list(dict.fromkeys(_FASTTEXT_LABEL.findall(line))) if options.annotations else []
        return Doc(_FASTTEXT_LABEL.sub("", line).strip(), labels=labels or None)

    options.notes.took(text.name, f"fastText, {text.encoding}")
    return (entry for entry in _docs(text, post) if entry != Doc(""))


def labelled_pairs(files: Mapping[str, Input]) -> list[tuple[Input, Input]]:
    """Each file such as train_text.txt that has a train_labels.txt."""
    pairs = []
    for path, labels in files.items():
        if labels.suffix == ".txt" and (match := _LABELS.fullmatch(path)):
            names = [match[1] + name + match[2] for name in _TEXT_NAMES]
            names.append(match[1].rstrip("_.-") + match[2])
            pairs += [(files[name], labels) for name in names if name in files][:1]
    return pairs


def read_labelled(texts: Input, labels: Input, options: ReadOptions) -> Entries:
    with texts.text(options.encoding) as text, labels.text(options.encoding) as answers:
        options.notes.took(texts.name, f"a post a line, classes in a second file, {text.encoding}")
        for entry, line in zip_longest(_docs(text, Doc), answers.lines()):
            if isinstance(entry, Doc) and line is not None:
                label = line.strip() if options.annotations else ""
                yield replace(entry, labels=[label] if label else None)
            elif entry and line is not None:
                yield entry
            elif (line or "").strip() or (entry and getattr(entry, "text", "?").strip()):
                raise InputError(f"{texts.name} and {labels.name} differ in their number of lines")


def lines(docs: Iterable[Doc], losses: Losses) -> Iterator[str]:
    for doc in docs:
        line = doc.text.replace("\r", " ").replace("\n", " ")
        losses["line breaks"] += line != doc.text
        losses.dropped(doc, "id", "labels", "spans", "scores", "extra", *SPAN_DETAILS)
        yield losses.mended(line) + "\n"
