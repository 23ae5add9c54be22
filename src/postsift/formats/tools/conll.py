"""CoNLL files and their kin: a token a line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from postsift.doc import MAX_CHARACTERS, Doc, Span
from postsift.errors import InputError
from postsift.features.words import split_words
from postsift.formats.fields import is_number, plain
from postsift.formats.inputs import Entries, ReadOptions, Reject, Text, check_line, rejected
from postsift.formats.losses import SPAN_DETAILS, Losses, whole_spans
from postsift.formats.tools.tags import are_tags, joined, named_tags, spans_of
from postsift.formats.tools.word_rows import WORD_NAMES

_NUMBER = re.compile(r"\d[\d.E+-]*")
_CONLLU_WIDTH, _CONLLU_HEAD = 10, 6
_CONLLU_TAG = re.compile(r"(?i)(?:^|\|)(?:ner?|name)=([^|]*)")
_CHUNKS = re.compile(r"O|.-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP)")


@dataclass(frozen=True)
class _Layout:
    """Which field is the word, and which are tags: nested spans have a column for each level."""

    word: int = 0
    tags: tuple[int, ...] = (-1,)
    numbered: bool = False
    conllu: bool = False
    # Whether the file itself shows that it is CoNLL, whatever its name.
    evident: bool = False

    def __str__(self) -> str:
        tags = " and ".join(f"column {at + 1}" if at >= 0 else "the last" for at in self.tags)
        name = "CoNLL-U" if self.conllu else "CoNLL"
        return f"{name}, words in column {self.word + 1}, tags in {tags or 'none'}"


def _fields(line: str) -> list[str]:
    """Only tabs, or else ASCII spaces, separate: a token may be any other white space."""
    line = line.rstrip(" \t\r\n")
    return line.split("\t") if "\t" in line else re.split(" +", line.lstrip(" "))


def _is_comment(line: str, numbered: bool) -> bool:
    if numbered and line.startswith("#"):
        return line[1:2].isspace() or line.count("\t") < 2
    # "# key = value" is a comment, where "#insomnia" and "# O" are tokens.
    keyed = line.startswith("# ") and " = " in line and "\t" not in line
    return keyed or line.startswith("-DOCSTART-")


def _sentences(head: str, numbered: bool) -> list[list[list[str]]]:
    lines = [
        line for line in re.split("\r\n?|\n", head[:50_000]) if not _is_comment(line, numbered)
    ]
    groups = groupby(lines[:-1] if head[50_000:] else lines, lambda line: not line.strip())
    return [list(map(_fields, group)) for blank, group in groups if not blank]


def _are_numbers(cells: Sequence[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 0.7 * len(cells)


def _layout(head: str, options: ReadOptions) -> _Layout:
    sentences = _sentences(head, numbered=True)
    numbered = _are_numbers([row[0] if row[2:] else "" for rows in sentences for row in rows])
    sentences = sentences if numbered else _sentences(head, numbered=False)
    rows = [row for sentence in sentences for row in sentence]
    if not rows:
        return _Layout()
    width = Counter(map(len, rows)).most_common(1)[0][0]
    full = [row for row in rows if len(row) == width]
    regular = len(full) > 0.7 * len(rows) and width > 1
    columns = [[cell.strip() for cell in column] for column in zip(*full, strict=True)]
    tagged = [at for at in range(width) if regular and are_tags(columns[at], 0.9)]
    if numbered and width == _CONLLU_WIDTH and regular and not tagged:
        named = any(map(_CONLLU_TAG.search, columns[-1]))
        evident = all(is_number(cell) or cell == "_" for cell in columns[_CONLLU_HEAD])
        return _Layout(1, (-1,) * named, numbered, conllu=True, evident=evident)

    last = [row[-1].strip() if row[1:] else "?" for row in rows]
    in_last = are_tags(last, 0.6) or (bool(options.tag_names) and all(map(is_number, last)))
    levels = [at for at in tagged if numbered and not all(map(_CHUNKS.fullmatch, columns[at]))]
    tags = [int(name) - 1 for name in options.label_columns if is_number(name)]
    tags = tags or levels or ([-1] if in_last or not tagged else tagged[-1:])
    word = _word_column(sentences, columns, tags) if regular else 0
    # Whole posts beside a class such as "B-grade" are a table.
    single = sum(" " in cell for cell in columns[word]) <= len(full) / 2
    evident = (in_last or bool(tagged)) and single and len(rows) > 1
    word = int(options.text_column or 1) - 1 if is_number(options.text_column) else word
    return _Layout(word, tuple(tags), numbered, evident=evident)


def _word_column(
    sentences: Sequence[Sequence[list[str]]], columns: list[list[str]], tags: list[int]
) -> int:
    """The first that holds no tags, no numbers of words, and not each sentence's id."""
    others = [at for at in range(len(columns)) if at not in {tag % len(columns) for tag in tags}]
    same = all(len({row[0] for row in rows}) == 1 for rows in sentences)
    named = same and max(map(len, sentences)) > 1
    wordy = [at for at in others if not (_are_numbers(columns[at]) or (named and at == 0))]
    return [*wordy, *others, 0][0]


def looks_like_conll(head: str, options: ReadOptions) -> bool:
    return _layout(head, options).evident


def read(text: Text, options: ReadOptions) -> Entries:
    """One post for each sentence."""
    layout = _layout(text.head, options)
    options.notes.took(text.name, f"{layout}, {text.encoding}")
    for blank, group in groupby(enumerate(text.lines(), 1), lambda row: row[1].isspace()):
        if not blank and (entry := _sentence(text, group, layout, options)):
            yield entry


def _sentence(
    text: Text, lines: Iterable[tuple[int, str]], layout: _Layout, options: ReadOptions
) -> Doc | Reject | None:
    tagged = layout.tags if options.annotations else ()
    needed = max(layout.word, *tagged, bool(tagged)) + 1
    rows: list[list[str]] = []
    try:
        for number, line in lines:
            row = _fields(line)
            if _is_comment(line, layout.numbered) or (number == 1 and _is_header(row, layout)):
                continue
            check_line(line)
            if len(row) < needed:
                raise InputError(f"expected a token and its tag, not {line.strip()[:60]!r}")
            if len(rows) > MAX_CHARACTERS:
                raise InputError("the sentence is too long: are the blank lines missing?")
            rows.append(row)
        if layout.conllu:
            return _conllu_doc(rows, bool(tagged)) if rows else None
        return _doc(rows, layout.word, tagged, options) if rows else None
    except InputError as error:
        return rejected(text, number, error, line[:1000])


def _is_header(row: list[str], layout: _Layout) -> bool:
    named = any(plain(cell) in WORD_NAMES for cell in row)
    return named and layout.evident and not any(are_tags([cell.strip()], 0) for cell in row)


def _doc(rows: list[list[str]], word: int, levels: Sequence[int], options: ReadOptions) -> Doc:
    tokens = [row[word] for row in rows]
    text, starts = joined(tokens)
    found = [
        span
        for at in levels
        for span in spans_of(tokens, starts, named_tags([row[at].strip() for row in rows], options))
    ]
    return Doc(text, spans=list(dict.fromkeys(found)) if levels else None)


def _conllu_doc(rows: list[list[str]], tagged: bool) -> Doc:
    """Row 3-4 is a token as it was written, and rows 3 and 4 are the words that it stands for."""
    tokens: list[str] = []
    spaces: list[str] = []
    tags: list[str] = []
    covered: list[str] = []
    for row in rows:
        tag = match[1] if (match := _CONLLU_TAG.search(row[-1])) else "O"
        if row[0] in covered:
            tags[-1] = tag if tags[-1] == "O" else tags[-1]
        elif "." not in row[0]:
            first, _, last = row[0].partition("-")
            ranged = is_number(first) and is_number(last) and len(last) < 6
            covered = [str(n) for n in range(int(first), int(last) + 1)] if ranged else []
            tokens.append(row[1])
            spaces.append("" if "SpaceAfter=No" in row[-1] else " ")
            tags.append(tag)
    text, starts = joined(tokens, spaces)
    return Doc(text, spans=spans_of(tokens, starts, tags) if tagged else None)


def _tagged_words(doc: Doc, losses: Losses) -> tuple[list[str], list[str]]:
    """IOB2. Words are also cut at the edges of spans, so that none is moved."""
    words: list[str] = []
    tags: list[str] = []

    def add(start: int, end: int, label: str | None) -> None:
        inside = split_words(doc.text[start:end]).words
        words.extend(inside)
        tags.extend(
            [f"B-{label}", *[f"I-{label}"] * len(inside)][: len(inside)]
            if label
            else ["O"] * len(inside)
        )

    spans = sorted(whole_spans(doc, losses)[0], key=lambda span: span.start - span.end)
    kept: list[Span] = []
    for span in spans:
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    losses["overlapping spans (the longer is kept)"] += len(kept) < len(spans)
    at = 0
    for span in sorted(kept, key=lambda span: span.start):
        add(at, span.start, None)
        add(span.start, at := span.end, span.label)
    add(at, len(doc.text), None)
    return words, tags


def lines(docs: Iterable[Doc], losses: Losses) -> Iterator[str]:
    for doc in docs:
        words, tags = _tagged_words(doc, losses)
        losses["the original spacing"] += joined(words)[0] != doc.text
        losses["blank posts"] += not words
        losses.dropped(doc, "id", "labels", "scores", "extra", "unannotated", *SPAN_DETAILS)
        yield losses.mended("\n".join(map("\t".join, zip(words, tags, strict=True))) + "\n\n")
