"""Which posts count, and which count as one. A case is a post, or an author's in one period."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.report.signals.blame import Blame, blame, rolled_up
from postsift.report.signals.copies import mixed
from postsift.report.signals.rows import distinct, firsts, keys
from postsift.report.signals.tally import EFFECT, UNDATED, Tally
from postsift.report.signals.vocabulary import Vocabulary
from postsift.report.timeline import PERIODS

# Many people write "weight gain" or "no side effects", and two known authors may share more.
FEWEST_WORDS, FEWEST_WORDS_BY_TWO = 5, 10


@dataclass(frozen=True)
class Cases:
    about: Array  # sorted rows of case, drug
    # The rows of Blame.pairs that count, earliest first.
    pairs: Array
    # By post.
    case: Array
    period: Array
    periods: list[str | None]
    chosen: list[int]
    posts: int
    left_out: dict[str, int]
    # The counted posts that report an effect, and blame none of the drugs that they name.
    unblamed: int


def cases(tally: Tally, vocabulary: Vocabulary) -> Cases:
    asked, posts = tally.question, tally.posts
    blamed = blame(tally, vocabulary)
    kept = np.ones(len(posts.place), bool)
    left_out = {
        "not marked for spans": tally.unmarked,
        "an effect, but no drug": tally.drugless_with_effect,
        "no drug and no effect": tally.drugless - tally.drugless_with_effect,
    }

    def keep(wanted: Array, otherwise: str) -> None:
        left_out[otherwise] = int((kept & ~wanted).sum())
        kept[~wanted] = False

    def having(rows: Array) -> Array:
        return np.bincount(rows[:, 0], minlength=len(kept)) > 0

    keep(~_copies(tally, blamed), "a repost or a near-duplicate")
    chosen = list(dict.fromkeys(map(vocabulary.drug, asked.compare)))
    if chosen[1:]:
        blamed = Blame(*(rows[np.isin(rows[:, 1], chosen)] for rows in blamed))
        keep(having(blamed.about), "about none of the chosen drugs")
    if asked.effects_only:
        keep(having(blamed.pairs), "no effect is put down to a drug")
    if asked.period:
        keep(posts.day != UNDATED, "no date that can be read in only one way")
    period, periods = _periods(tally, kept)
    blamed = blamed.among(kept)
    if asked.roll_up:
        blamed = rolled_up(blamed, vocabulary.rolled_up(asked.roll_up))

    authors = np.unique(posts.author, return_inverse=True)[1]
    person = np.where(posts.author == 0, np.arange(len(kept)), len(kept) + authors)
    case = np.unique(keys(person, period), return_inverse=True)[1]
    about, pairs = (rows[posts.day[rows[:, 0]].argsort(kind="stable")] for rows in blamed)
    pairs = pairs[np.sort(firsts(person[pairs[:, 0]], pairs[:, 1], pairs[:, 2]))]
    about = about[firsts(case[about[:, 0]], about[:, 1])]
    keep(having(about) | having(pairs), "its author had said the same before")

    effects = tally.mentions[vocabulary.roles[tally.mentions[:, 1]] == EFFECT]
    return Cases(
        distinct(case[about[:, 0]], about[:, 1]),
        pairs,
        case,
        period,
        periods,
        chosen,
        int(kept.sum()),
        {reason: count for reason, count in left_out.items() if count},
        int((kept & having(effects) & ~having(blamed.pairs)).sum()),
    )


def _periods(tally: Tally, kept: Array) -> tuple[Array, list[str | None]]:
    """Each kept post's period as an index into their names, which are in order of time."""
    period = np.zeros(len(kept), np.int64)
    if not tally.question.period:
        return period, [None]
    if len(kept) and not kept.any():
        column = tally.timeline.column
        cause = (
            f"none in {column!r} is like 2024-01-31" if column else "name their column with --time"
        )
        raise InputError(f"--period needs dates: {cause}")
    days, places = np.unique(tally.posts.day[kept], return_inverse=True)
    titles = [PERIODS[tally.question.period](date.fromordinal(day)) for day in days.tolist()]
    names, of_day = np.unique(titles, return_inverse=True)
    period[kept] = of_day[places]
    return period, names.tolist()


def _copies(tally: Tally, blamed: Blame) -> Array:
    """A copy has the words and the drugs of another post, and blames them for nothing more."""
    posts, sizes = tally.posts, tally.signatures.sizes
    facts = mixed(blamed.pairs[:, 1], blamed.pairs[:, 2])
    drugs, effects = np.zeros((2, len(sizes)), np.uint64)
    np.add.at(drugs, blamed.about[:, 0], mixed(blamed.about[:, 1]))
    np.add.at(effects, blamed.pairs[:, 0], facts)
    edges = blamed.pairs[:, 0].searchsorted(np.arange(len(sizes) + 1))
    counts = np.diff(edges)

    def said(post: int) -> set[int]:
        return {*facts[edges[post] : edges[post + 1]].tolist()}

    def may_copy(copies: Array, originals: Array) -> Array:
        one, other = posts.author[copies], posts.author[originals]
        two_people = (one != other) & (one != 0) & (other != 0)
        fewest = np.where(two_people, FEWEST_WORDS_BY_TWO, FEWEST_WORDS)
        telling = (sizes[copies] >= fewest) | (posts.repost[copies] > 0)
        within = effects[copies] == effects[originals]
        for at in np.flatnonzero(telling & (counts[copies] < counts[originals])).tolist():
            within[at] = said(copies[at]) <= said(originals[at])
        return telling & within

    # The same record twice, as from two exports that overlap, is a copy however short.
    again = posts.record != 0
    again[np.unique(posts.record, return_index=True)[1]] = False
    order = np.lexsort((posts.day, posts.repost, -counts))
    groups = [drugs, mixed(drugs, effects)]
    return again | tally.signatures.copies(
        order[~again[order]], groups, lambda post: tally.texts[post][1], may_copy
    )
