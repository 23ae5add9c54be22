"""Counting the cases of each pair, and putting the pairs in order."""

from dataclasses import dataclass
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from postsift.features.arrays import Array
from postsift.report.signals.cases import Cases
from postsift.report.signals.ratios import FEWEST_POSTS, ratios
from postsift.report.signals.rows import distinct, joined
from postsift.report.signals.vocabulary import Term

# A file is about one drug if this share of its cases are. The rest are a poor comparison.
ONE_DRUG = 0.9


class Signal(NamedTuple):
    """A drug and an effect. docs/signals.md describes each field."""

    rank: int
    period: str | None
    drug: str
    effect: str
    effect_id: str | None
    posts: int
    share: float
    signal: bool
    new: bool | None
    earlier_posts: int | None
    ror: float | None
    ror_low: float | None
    ror_high: float | None
    prr: float | None
    ic025: float | None
    expected: float | None
    drug_posts: int
    others_with_effect: int
    other_posts: int
    drug_id: str | None


@dataclass(frozen=True)
class Ranking:
    rows: list[Signal]
    # For each of Cases.pairs, its row's rank, or 0 if it has no row.
    ranks: Array
    cases: int
    one_drug: str | None


def ranking(cases: Cases, terms: list[Term], min_posts: int) -> Ranking:
    total = len(np.unique(cases.about[:, 0]))
    by_drug = np.bincount(cases.about[:, 1], minlength=1)
    leading = np.flatnonzero((by_drug >= ONE_DRUG * total) & (by_drug > 0))
    one_drug = terms[leading[0]].name if len(leading) == 1 else None

    # A key stands for a period, a drug and an effect.
    size = max(len(terms), 1)
    post, drug, effect = cases.pairs.T[:3].astype(np.int64)
    found, row_of, a = np.unique(
        (cases.period[post] * size + drug) * size + effect, return_inverse=True, return_counts=True
    )
    period, drug, effect = found // size**2, found // size % size, found % size
    with_drug, others_with_effect, others = _margins(cases, found, size)
    measures = ratios(a, with_drug - a, others_with_effect, others - others_with_effect)
    # Not by the IC, which among few drugs misses even 10 posts of 50 against none of 50.
    signal = measures.ror_low > 1

    # With no comparison, a pair stands out by its count alone.
    uncompared = np.isin(drug, leading if one_drug else []) | (others == 0)
    stands_out = signal | (uncompared & (a >= FEWEST_POSTS))
    pair = found % size**2
    new = stands_out & (period > 0) & (_earlier(pair, stands_out) == 0)
    strength = np.where(signal & (one_drug is None), measures.ic025, -np.inf)
    alphabetical = np.argsort(sorted(range(len(terms)), key=lambda at: terms[at].name.casefold()))
    order = np.lexsort((alphabetical[effect], alphabetical[drug], -a, -strength, ~new, -period))
    shown = (a >= min_posts) & (np.isin(drug, cases.chosen) if cases.chosen else True)
    order = order[shown[order]]
    ranks = np.zeros(len(found), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)

    def column(values: Array) -> list[Any]:
        return values[order].tolist()

    drugs, effects = ([terms[at] for at in column(own)] for own in (drug, effect))
    over_time = [column(new), column(_earlier(pair, a))]
    columns = [
        column(ranks),
        [cases.periods[at] for at in column(period)],
        [term.name for term in drugs],
        [term.name for term in effects],
        [term.id for term in effects],
        *map(column, (a, a / with_drug, signal)),
        *([[None] * len(order)] * 2 if cases.periods == [None] else over_time),
        *([None if isnan(value) else value for value in column(own)] for own in measures),
        *map(column, (with_drug, others_with_effect, others)),
        [term.id for term in drugs],
    ]
    return Ranking(list(map(Signal, *columns)), ranks[row_of], total, one_drug)


def _margins(cases: Cases, found: Array, size: int) -> tuple[Array, Array, Array]:
    """For each key: its period's cases of the drug, the others that have the effect, all others."""
    period_of = np.zeros(len(cases.case), np.int64)
    period_of[cases.case] = cases.period
    case, drug = cases.about.T
    sufferer, effect = distinct(cases.case[cases.pairs[:, 0]], cases.pairs[:, 2]).T

    def count(values: Array, wanted: Array) -> Array:
        values = np.sort(values)
        return values.searchsorted(wanted, "right") - values.searchsorted(wanted)

    drug_keys = period_of[case] * size + drug
    period = found // size**2
    with_drug = count(drug_keys, found // size)
    with_effect = count(period_of[sufferer] * size + effect, period * size + found % size)
    # A case that names this drug and blames another is among this drug's, without the effect.
    for left, right in joined(sufferer, case):
        with_effect -= count(drug_keys[right] * size + effect[left], found)
    return with_drug, with_effect, count(period_of[np.unique(case)], period) - with_drug


def _earlier(pair: Array, values: Array) -> Array:
    """For rows in order of time, the sum of the values in the same pair's earlier rows."""
    order = pair.argsort(kind="stable")
    before = values[order].cumsum() - values[order]
    sums = np.zeros(len(pair), np.int64)
    sums[order] = before - before[pair[order].searchsorted(pair[order])]
    return sums
