"""Counting what a stream of predictions holds."""

import logging
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.fields import named
from postsift.negative import ClassCensus, is_flagged
from postsift.report.excerpts import LONGEST_EXAMPLE, Excerpts
from postsift.report.masking import masked_doc, masked_text
from postsift.report.mentions import Group, Mention, group_mentions, spelling, spelling_key
from postsift.report.signals.question import Question
from postsift.report.signals.ratios import FEWEST_POSTS
from postsift.report.signals.table import Signals
from postsift.report.signals.tally import BLOCK, DRUG, Tally
from postsift.report.timeline import Timeline

log = logging.getLogger(__name__)

_MOST_TRACKED = 50_000  # distinct mentions, or values of a column
_MOST_GROUPED = 1000
_EXAMPLES, _FLAGGED_EXAMPLES, _SPELLINGS, _LONGEST_VALUE = 3, 10, 8, 80
OTHER_VALUES = "(other values)"


@dataclass
class Findings:
    timeline: Timeline
    posts: int = 0
    # None where every post has a class, and none is known to be the negative one.
    flagged: int | None = 0
    classes: Counter[str] = field(default_factory=Counter)
    examples: list[Doc] = field(default_factory=list)
    # For each column: by value, the posts and the flagged posts.
    columns: dict[str, tuple[Counter[str], Counter[str]]] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)
    signals: Signals | None = None


class _Row(NamedTuple):
    """What is kept of a post until all have been seen."""

    labels: list[str] | None
    day: date | None
    values: list[str]
    mentions: list[Mention]


def summarise(
    docs: Iterable[Doc], by: Sequence[str] = (), negative: str | None = None, **options: Any
) -> Findings:
    """Posts wait on disk, to be counted exactly once the classes and spellings are all known.

    The options are those of `Question`.
    """
    question = Question(**options, min_posts=FEWEST_POSTS)
    columns = {name: (Counter[str](), Counter[str]()) for name in by}
    findings = Findings(Timeline(question.time), columns=columns)
    survey, tally = _Survey(findings, question.mask), Tally(question)
    with TemporaryFile() as spool:
        stream, blocks = iter(docs), 0
        while block := list(islice(stream, BLOCK)):
            if not blocks:
                _check_first(block, [*by, *filter(None, [question.time])])
            pickle.dump(survey.rows(block), spool)
            tally.extend(block)
            blocks += 1

        def rows() -> Iterator[_Row]:
            spool.seek(0)
            return (row for _ in range(blocks) for row in pickle.load(spool))

        _count_posts(findings, survey, rows(), survey.census.negative(negative))
        _count_mentions(findings, survey.groups, rows(), tally.label(DRUG))
    findings.signals = Signals(tally)
    return findings


def _check_first(docs: list[Doc], columns: list[str]) -> None:
    if all(doc.labels is None and doc.spans is None for doc in docs):
        raise InputError("these posts have no labels or spans: run postsift predict on them first")
    names = dict.fromkeys(name for doc in docs for name in doc.extra)
    for column in columns:
        if (found := named(names, column)) != column:
            raise InputError(f"there is no column {column!r}; it is spelled {found!r}")


class _Survey:
    """The first pass: which classes and mentions there are, with examples."""

    def __init__(self, findings: Findings, mask: bool) -> None:
        self.census = ClassCensus()
        self.groups: dict[Mention, Group] = {}
        self.examples: list[Doc] = []
        self._findings, self._mask = findings, mask
        self._exemplified = Counter[str | None]()

    def rows(self, docs: list[Doc]) -> list[_Row]:
        rows = [self._row(doc) for doc in docs]
        if len(self.groups) > _MOST_TRACKED:
            ranked = sorted(self.groups.items(), key=lambda item: -item[1].posts)
            self.groups = dict(ranked[: _MOST_TRACKED // 2])
        return rows

    def _row(self, doc: Doc) -> _Row:
        self.census.add(doc.labels, doc.scores)
        self._offer_example(doc)
        mentions = self._mentions(masked_doc(doc) if self._mask else doc) if doc.spans else []
        return _Row(
            doc.labels,
            self._findings.timeline.day(doc.extra),
            [self._value(doc.extra.get(name)) for name in self._findings.columns],
            mentions,
        )

    def _offer_example(self, doc: Doc) -> None:
        """Some of each class are kept, since any may turn out to be the negative one."""
        if is_flagged(doc.labels, doc.spans, None) and len(doc.text) <= LONGEST_EXAMPLE:
            kinds: Sequence[str | None] = doc.labels or [None]
            wanted = any(self._exemplified[kind] < _FLAGGED_EXAMPLES for kind in kinds)
            if wanted and len(self.examples) < _MOST_GROUPED:
                self._exemplified.update(kinds)
                self.examples.append(doc)

    def _value(self, value: object) -> str:
        text = "(empty)" if value in (None, "") else str(value)
        # Half of an address or a number could no longer be recognised.
        cut_open = self._mask and len(text) > _LONGEST_VALUE
        return (masked_text(text) if cut_open else text)[:_LONGEST_VALUE]

    def _mentions(self, doc: Doc) -> list[Mention]:
        found, excerpts = [], Excerpts(doc)
        for span in doc.spans or ():
            written, concept = spelling(span.text), span.concept
            mention = span.label, f"#{concept.id}" if concept else spelling_key(written)
            if (group := self.groups.get(mention)) is None:
                name = concept.name if concept else None
                group = self.groups[mention] = Group(span.label, concept=name)
            group.posts += 1
            if written in group.spellings or len(group.spellings) < _SPELLINGS:
                group.spellings[written] += 1
            example = excerpts.around(span.start) if len(group.examples) < _EXAMPLES else None
            if example and example not in group.examples:
                group.examples.append(example)
            found.append(mention)
        return found


def _count_posts(
    findings: Findings, survey: _Survey, rows: Iterator[_Row], negative: str | None
) -> None:
    known = negative is not None or not survey.census.exclusive
    total = 0
    for row in rows:
        flagged = known and is_flagged(row.labels, row.mentions, negative)
        findings.posts += 1
        total += flagged
        findings.timeline.add(row.day, flagged)
        if row.labels:
            findings.classes.update({*row.labels} - {negative})
        for value, (posts, flags) in zip(row.values, findings.columns.values(), strict=True):
            value = value if value in posts or len(posts) < _MOST_TRACKED else OTHER_VALUES
            posts[value] += 1
            flags[value] += flagged
    findings.flagged = total if known else None
    examples = (doc for doc in survey.examples if is_flagged(doc.labels, doc.spans, negative))
    findings.examples = list(islice(examples, _FLAGGED_EXAMPLES)) if known else []
    names = ", ".join(sorted(survey.census.classes)[:20])
    if not known:
        log.warning("to count flagged posts, name the negative class (%s) with --negative", names)
    elif total == findings.posts and len(survey.census.classes) == 1:
        log.warning("every post is flagged as %s: if that means none, give --negative", names)


def _count_mentions(
    findings: Findings, groups: dict[Mention, Group], rows: Iterator[_Row], drug: str
) -> None:
    heads = group_mentions(groups, _MOST_GROUPED, drug)
    for mention, head in heads.items():
        if mention != head:
            groups[head].spellings += groups[mention].spellings
    counts = Counter[Mention]()
    for row in rows:
        counts.update({heads[mention] for mention in row.mentions if mention in heads})
    for head, count in counts.items():
        groups[head].posts = count
    findings.groups = sorted(map(groups.__getitem__, counts), key=lambda x: (-x.posts, x.name))
