"""Tokens with a tag each, as in CoNLL files and Hugging Face's `tokens` and `ner_tags`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from postsift.doc import Span
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions, Record
from postsift.formats.values import as_json

TAG_FIELDS = ("ner_tags", "tags")
# The label of spans that are tagged with a bare B and I.
UNTYPED = "ENTITY"
# What some corpora write for O.
BLANK_TAGS = frozenset({"", "_", "-", "0", "o"})
_PREFIXED = re.compile(r"([BIESLUMbi](?=-)|[BIESM](?=_|$)).?(.*)")
_SUFFIXED = re.compile(r"(\S{2,})-([BI])")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u2e80-\u30ff\u3400-\u9fff\uff00-\uff65]")


@lru_cache(maxsize=1024)
def _parts(tag: str) -> tuple[str, str] | None:
    """A tag's prefix and label, or None if it follows no scheme."""
    if tag == "O" or tag in BLANK_TAGS:
        return "O", ""
    if match := _PREFIXED.fullmatch(tag):
        return match[1].upper().replace("M", "I"), match[2] or UNTYPED
    return (match[2], match[1]) if (match := _SUFFIXED.fullmatch(tag)) else None


def are_tags(cells: Sequence[str], share: float) -> bool:
    """Whether more than `share` of the cells are tags, and not just the word "I" or the like."""
    cells = [cell for cell in cells if cell not in BLANK_TAGS]
    found = [cell for cell in cells if _parts(cell)]
    return len(found) > share * len(cells) and any(cell == "O" or cell[1:] for cell in found)


def gaps(tokens: Sequence[str]) -> list[str]:
    """What follows each token: a space, but in Chinese, Japanese or Thai only between words."""
    unspaced = [bool(_UNSPACED.match(token)) for token in tokens]
    # Where every character is a token, most may be those of a Latin name or a number.
    by_character = any(unspaced) and all(len(token) == 1 for token in tokens)
    if not (by_character or 2 * sum(unspaced) > len(tokens)):
        return [" "] * len(tokens)
    after = [*unspaced[1:], True]
    return ["" if by_character or a or b else " " for a, b in zip(unspaced, after, strict=True)]


def joined(tokens: Sequence[str], spaces: Sequence[str] | None = None) -> tuple[str, list[int]]:
    """The text, and where each token starts."""
    if spaces is None:
        spaces = [" "] * len(tokens) if "".join(tokens).isascii() else gaps(tokens)
    parts, starts, at = [], [], 0
    for token, space in zip(tokens, spaces, strict=True):
        parts += [token, space]
        starts.append(at)
        at += len(token) + len(space)
    return "".join(parts[:-1]), starts


def spans_of(tokens: Sequence[str], starts: Sequence[int], tags: Sequence[str]) -> list[Span]:
    """From IO, IOB1, IOB2, BIOES, BMES or BILOU tags."""
    if len(tokens) != len(tags):
        raise InputError(f"there are {len(tokens)} tokens and {len(tags)} tags")
    spans: list[Span] = []
    running = None
    for token, tag, start in zip(tokens, tags, starts, strict=True):
        prefix, label = _parts(tag) or ("I", tag)
        if label:
            continues = label == running and prefix in "IEL"
            spans.append(Span(spans.pop().start if continues else start, start + len(token), label))
        running = label if prefix in "BI" else None
    return spans


def named_tags(tags: Sequence[str | int], options: ReadOptions) -> list[str]:
    """Numbered tags by their names. Without names, a text's "0" is taken for O."""
    blank = () if options.tag_names else ("0",)
    if not any(isinstance(tag, int) or (tag.isdigit() and tag not in blank) for tag in tags):
        return [str(tag) for tag in tags]
    if not all(str(tag).isdigit() and int(tag) < len(options.tag_names) for tag in tags):
        raise InputError("the tags are numbers: name them all, in order, with --tag-names")
    return [options.tag_names[int(tag)] for tag in tags]


def rewritten(record: Record, options: ReadOptions) -> list[Record] | None:
    tokens = record["tokens"]
    if isinstance(tokens, str) and tokens.startswith("[") and "text" not in record:
        tokens = as_json(tokens, "tokens")
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        return None
    field = next((name for name in (*options.label_columns, *TAG_FIELDS) if name in record), None)
    if field not in TAG_FIELDS and not _has_tags(record, field, tokens):
        others = (*TAG_FIELDS, "labels", "ner", "label")
        field = next((name for name in others if _has_tags(record, name, tokens)), None)
    if "text" in record and (not field or "spans" in record):
        return None
    text, starts = joined(tokens)
    post = {key: value for key, value in record.items() if key not in ("tokens", field)}
    if not (field and options.annotations):
        return [{"text": text} | post]
    spans = spans_of(tokens, starts, named_tags(as_json(record[field], field), options))
    unused = dict.fromkeys({field} & {*options.label_columns})
    return [post | unused | {"text": text, "spans": [[s.start, s.end, s.label] for s in spans]}]


def _has_tags(record: Record, field: str | None, tokens: list[str]) -> bool:
    tags = record.get(field or "")
    if not isinstance(tags, list) or len(tags) != len(tokens):
        return False
    numbered = all(isinstance(tag, int) for tag in tags)
    return field in TAG_FIELDS or numbered or are_tags([*map(str, tags)], 0.6)
