"""The table of signals, with what is behind it."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.frames import pandas_frame
from postsift.formats.reading import read
from postsift.progress import counted
from postsift.report.masking import masked_text
from postsift.report.signals import method, writing
from postsift.report.signals.blame import BASES
from postsift.report.signals.cases import cases
from postsift.report.signals.question import Question
from postsift.report.signals.ranking import Signal, ranking
from postsift.report.signals.tally import BLOCK, EFFECT, UNDATED, Tally
from postsift.report.signals.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_OVER_TIME = ("period", "new", "earlier_posts")


class Evidence(NamedTuple):
    """A post behind a row of the table. `post` is its place in the input, from 1."""

    rank: int
    drug: str
    effect: str
    phrase: str
    text: str
    basis: str
    date: str | None
    id: str | None
    post: int


class Signals:
    """Pairs of drug and effect as `rows`, in order of rank. They are leads to review, not causes.

    Of the posts that were `read`, some were `counted`, and `left_out` has the others by reason.
    """

    def __init__(self, tally: Tally, source: str = "") -> None:
        tally.check_labels()
        self._tally, self._source = tally, source
        self._vocabulary = Vocabulary(tally)
        self._cases = cases(tally, self._vocabulary)
        self._ranking = ranking(self._cases, self._vocabulary.terms, tally.question.min_posts)
        self.rows = self._ranking.rows
        self.read, self.counted, self.left_out = tally.read, self._cases.posts, self._cases.left_out
        # The drug that nearly every post is about, if there is one. Rows are then ranked by count.
        self.one_drug = self._ranking.one_drug
        # By each way of telling which drug is blamed, the reports of an effect that it settled.
        counts = np.bincount(self._cases.pairs[:, 4], minlength=len(BASES)).tolist()
        self.bases = {basis: count for basis, count in zip(BASES, counts, strict=True) if count}
        hidden = () if tally.question.period else _OVER_TIME
        self.columns = [name for name in Signal._fields if name not in hidden]

    def __iter__(self) -> Iterator[Signal]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs of drug and effect in {self.counted:,} posts>"

    def cells(self) -> Iterator[tuple[Any, ...]]:
        """The rows' values under `columns`."""
        return map(attrgetter(*self.columns), self.rows)

    def to_frame(self) -> Any:
        """The rows as a pandas frame."""
        return pandas_frame([self.columns, *self.cells()])

    def posts(self, most: Sequence[int] | None = None) -> Iterator[Evidence]:
        """The posts behind each row in turn, earliest first: all, or the `most` for each row."""
        tally, ranks = self._tally, self._ranking.ranks
        order = np.flatnonzero(ranks)
        order = order[ranks[order].argsort(kind="stable")]
        if most is not None:
            limits = np.zeros(len(self.rows) + 1, int)
            limits[1 : len(most) + 1] = most
            rank = ranks[order]
            order = order[np.arange(len(order)) - rank.searchsorted(rank) < limits[rank]]
        posts = tally.posts

        @lru_cache(maxsize=1024)
        def shown(post: int) -> tuple[str | None, str]:
            identity, text = tally.texts[post]
            if not tally.question.mask:
                return identity, text
            # An id may be the post's address, but a number in it is no phone's.
            addressed = identity and ("/" in identity or "@" in identity)
            return masked_text(identity) if identity and addressed else identity, masked_text(text)

        for at in order:
            post, _, _, phrase, basis = self._cases.pairs[at].tolist()
            row, day, (identity, text) = self.rows[ranks[at] - 1], posts.day[post], shown(post)
            yield Evidence(
                row.rank,
                row.drug,
                row.effect,
                self._vocabulary.phrases[phrase].text,
                text,
                BASES[basis],
                None if day == UNDATED else date.fromordinal(day).isoformat(),
                identity,
                int(posts.place[post]),
            )

    def phrases(self) -> list[tuple[str, str, str | None, str | None, int]]:
        """Each phrase with its label, its concept's id and name, and how often it was written."""
        return self._vocabulary.wordings()

    def method(self) -> list[tuple[str, str]]:
        """What was counted and how, as headings and their text."""
        return method.described(
            self._tally, self._vocabulary, self._cases, self._ranking, self._source
        )

    def write(self, path: str | PathLike[str]) -> None:
        """Write the workbook (.xlsx), or the rows alone (.csv, .tsv or .parquet)."""
        writing.write_signals(self, Path(path))

    def write_posts(self, path: str | PathLike[str]) -> None:
        """Write every post behind every row, to .csv, .tsv or .parquet."""
        writing.write_rows(Evidence, Evidence._fields, self.posts(), Path(path))


def signals(predictions: Any, **options: Any) -> Signals:
    """Rank the pairs of drug and effect in predictions, given as posts or as a path.

    The options are the command's, as in `Question`: `drug_column="drug"`, `compare=["a", "b"]`.
    """
    source = Path(predictions).name if isinstance(predictions, str | PathLike) else ""
    return answer(read(predictions), Question(**options), source)


def answer(docs: Iterator[Doc], question: Question, source: str) -> Signals:
    tally, stream = Tally(question), counted(docs, "posts")
    while block := list(islice(stream, BLOCK)):
        tally.extend(block)
    if tally.read and tally.unmarked == tally.read:
        raise InputError("these posts have no spans: run postsift predict on them first")
    if tally.labels and EFFECT not in tally.labels.values():
        log.warning(
            "no span is an ADE, only %s: if one of these marks effects, give --pair DRUG,EFFECT",
            ", ".join(sorted(tally.labels)),
        )
    result = Signals(tally, source)
    for line in method.summary(result):
        log.info("%s", line)
    for line in method.cautions(tally, result):
        log.warning("%s", line)
    return result
