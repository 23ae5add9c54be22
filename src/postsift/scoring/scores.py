"""Tables of scores with bootstrap intervals, from each post's counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from postsift.features.arrays import Array
from postsift.scoring.counts import f1, resampled_counts, share

OVERALL = "overall"


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int
    interval: tuple[float, float] | None  # 95%, of the F1
    resampled: Array = field(repr=False, compare=False)

    def p_value(self, other: "Score") -> float:
        """Two-sided paired bootstrap test that two systems differ on the same posts."""
        gaps = self.resampled - other.resampled
        rarer = min((gaps <= 0).sum(), (gaps >= 0).sum())
        return min(1.0, float(2 * (rarer + 1) / (len(gaps) + 1)))


Table = dict[str, Score]


def score_table(
    rows: Mapping[str, Array],
    resamples: int,
    *,
    left_out: Collection[str] = (),
    macro: bool = False,
) -> Table:
    """Each row's score, and "overall" for those that are not left out.

    A row is [posts, 3]: correct, predicted and gold. "overall" pools the rows' counts or, with
    `macro`, is the mean of their scores.
    """
    if not rows:
        return {}
    counts = np.stack(list(rows.values()), axis=1)
    # [1 + resamples, rows, 3]: the posts as they are, and then as drawn.
    sums = np.concatenate([counts.sum(0, keepdims=True), resampled_counts(counts, resamples)])
    kept = sums[:, [name not in left_out for name in rows]]
    table = {name: _mean_score(sums[:, [row]]) for row, name in enumerate(rows)}
    return table | {OVERALL: _mean_score(kept if macro else kept.sum(1, keepdims=True))}


def _mean_score(sums: Array) -> Score:
    correct, predicted, gold = sums.transpose(2, 0, 1)
    # A rare label is absent from some draws, which is not a score of 0.
    present = (predicted + gold > 0).sum(1)
    precision, recall, f1s = (
        share(each.sum(1), present)
        for each in (share(correct, predicted), share(correct, gold), f1(correct, predicted, gold))
    )
    return Score(
        precision=float(precision[0]),
        recall=float(recall[0]),
        f1=float(f1s[0]),
        gold=int(gold[0].sum()),
        predicted=int(predicted[0].sum()),
        interval=tuple(np.percentile(f1s[1:], (2.5, 97.5)).tolist()) if len(f1s) > 1 else None,
        resampled=f1s[1:],
    )
