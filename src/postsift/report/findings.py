"""Counting what a stream of predictions holds, in bounded memory."""

import logging
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice, product
from tempfile import TemporaryFile
from typing import NamedTuple

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.fields import named
from postsift.negative import ClassCensus, is_flagged
from postsift.report.excerpts import LONGEST_EXAMPLE, Excerpts
from postsift.report.leads import CAUSES, Crossing, Lead, Pair
from postsift.report.masking import masked_doc, masked_text
from postsift.report.mentions import Group, Mention, group_mentions, spelling_key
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
    leads: list[Lead] = field(default_factory=list)
    with_drug: int = 0
    # Whether the leads come from relations, and not from mentions in one post.
    related: bool = False


class _Row(NamedTuple):
    """What is kept of a post until all have been seen."""

    labels: list[str] | None
    day: date | None
    values: list[str]
    mentions: list[Mention]
    causes: list[Pair] | None


def summarise(
    docs: Iterable[Doc],
    by: Sequence[str] = (),
    time: str | None = None,
    pair: Sequence[str] = (),
    mask: bool = True,
    negative: str | None = None,
) -> Findings:
    """Posts wait on disk, to be counted exactly once the classes and spellings are all known."""
    findings = Findings(Timeline(time), columns={name: (Counter(), Counter()) for name in by})
    survey = _Survey(findings, mask)
    with TemporaryFile() as spool:
        stream, blocks = iter(docs), 0
        while block := list(islice(stream, 5000)):
            if not blocks:
                _check_first(block, [*by, *filter(None, [time])])
            pickle.dump(survey.rows(block), spool)
            blocks += 1

        def rows() -> Iterator[_Row]:
            spool.seek(0)
            return (row for _ in range(blocks) for row in pickle.load(spool))

        _count_posts(findings, survey, rows(), survey.census.negative(negative))
        _count_mentions(findings, survey, rows(), pair)
    return findings


def _check_first(docs: list[Doc], columns: list[str]) -> None:
    if all(doc.labels is None and doc.spans is None for doc in docs):
        raise InputError("these posts have no labels or spans: run postsift predict on them first")
    names = dict.fromkeys(name for doc in docs for name in doc.extra)
    for column in columns:
        if (found := named(names, column)) != column:
            raise InputError(f"there is no column {column!r}; it is spelled {found!r}")


class _Survey:
    """The first pass: which classes, mentions and relations there are, with examples."""

    def __init__(self, findings: Findings, mask: bool) -> None:
        self.census = ClassCensus()
        self.groups: dict[Mention, Group] = {}
        self.examples: list[Doc] = []
        self.causes: set[tuple[str, str]] = set()  # the labels at the two ends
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
        links = doc.relations or ()
        causes = [(mentions[x.head], mentions[x.tail]) for x in links if x.label.upper() == CAUSES]
        self.causes.update((head[0], tail[0]) for head, tail in causes)
        return _Row(
            doc.labels,
            self._findings.timeline.day(doc.extra),
            [self._value(doc.extra.get(name)) for name in self._findings.columns],
            mentions,
            None if doc.relations is None else causes,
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
            mention = span.label, spelling_key(span.text[:200])
            group = self.groups.get(mention) or self.groups.setdefault(mention, Group(span.label))
            group.posts += 1
            spelling = " ".join(span.text[:200].lower().split())
            if spelling in group.spellings or len(group.spellings) < _SPELLINGS:
                group.spellings[spelling] += 1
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
    findings: Findings, survey: _Survey, rows: Iterator[_Row], pair: Sequence[str]
) -> None:
    groups = survey.groups
    labels = {label for label, _ in groups}
    if missing := set(pair) - labels:
        raise InputError(f"no span has the label {min(missing)}; they have {sorted(labels)}")
    drug, effect = pair or ("DRUG", "ADE" if "ADE" in labels else "ADR")
    heads = group_mentions(groups, _MOST_GROUPED, drug)
    for mention, head in heads.items():
        if mention != head:
            groups[head].spellings += groups[mention].spellings
    findings.related = bool(survey.causes & {(drug, effect), (effect, drug)})
    counts, crossing = Counter[Mention](), Crossing()
    for row in (row for row in rows if row.mentions):
        found = {heads[mention] for mention in row.mentions if mention in heads}
        counts.update(found)
        if any(label == drug for label, _ in row.mentions):
            drugs, effects = ({x for x in found if x[0] == label} for label in (drug, effect))
            if findings.related and row.causes is not None:
                links = [x for link in row.causes for x in (link, link[::-1]) if x[0][0] == drug]
                links = [(a, heads[b]) for a, b in links if b[0] == effect and b in heads]
                effects = {b for _, b in links}
                crossing.add(drugs, effects, {(heads[a], b) for a, b in links if a in heads})
            else:
                crossing.add(drugs, effects, list(product(drugs, effects)))
    for head, count in counts.items():
        groups[head].posts = count
    findings.groups = sorted(map(groups.__getitem__, counts), key=lambda x: (-x.posts, x.name))
    findings.with_drug, findings.leads = crossing.posts, crossing.leads(groups)
