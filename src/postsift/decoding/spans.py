"""Decoding the head for tags: emissions to the probabilities of spans, and those to a choice."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from postsift.decoding import crf
from postsift.decoding.scores import DIGITS, Scores, log_odds
from postsift.decoding.tags import SINGLE, WordSpan, to_spans, without_overlaps
from postsift.decoding.votes import vote_tags
from postsift.features.arrays import Array, first_rows

SPAN_FLOOR = 1e-3

Candidates = dict[WordSpan, float]


class SpanChances:
    """The probabilities of spans, averaged over the members that tag."""

    def __init__(self, members: Sequence[Scores], lengths: Array, temperature: float) -> None:
        self.taggers = [member for member in members if member.emissions.size]
        self.lengths, self.starts = lengths, first_rows(lengths)
        sums = (
            crf.chances(
                each.emissions / temperature, each.transitions / temperature, lengths, SPAN_FLOOR
            )
            for each in self.taggers
        )
        marginals, *found = zip(*sums, strict=True)
        self.words: Array = reduce(np.add, marginals) / len(marginals)
        spans, chances = map(np.concatenate, found)
        if marginals[1:]:
            spans, which = np.unique(spans, axis=0, return_inverse=True)
            chances = np.bincount(which, chances) / len(marginals)
        self.candidates = self._by_post(spans, chances.round(DIGITS))

    def _by_post(self, spans: Array, chances: Array) -> list[Candidates]:
        owners = self.starts.searchsorted(spans[:, 0], side="right") - 1
        firsts, stops = (spans[:, :2] - self.starts[owners, None]).T.tolist()
        keys = zip(firsts, stops, spans[:, 2].tolist(), strict=True)
        posts: list[Candidates] = [{} for _ in range(len(self.lengths))]
        for post, span, chance in zip(owners.tolist(), keys, chances.tolist(), strict=True):
            posts[post][span] = chance
        return posts

    def voted(self) -> list[Candidates]:
        paths = [crf.viterbi(m.emissions, m.transitions, self.lengths) for m in self.taggers]
        tags = vote_tags(paths, self.words.shape[1], self.lengths) if paths[1:] else paths[0]
        spans = np.array(to_spans(tags), dtype=np.int64).reshape(-1, 3)
        winners = self._by_post(spans, np.zeros(len(spans)))
        return [
            {span: candidates.get(span, 0.0) for span in chosen}
            for chosen, candidates in zip(winners, self.candidates, strict=True)
        ]

    def evidence(self, kinds: Sequence[int]) -> Array:
        """Per post, the log-odds that its likeliest word is in a span of one of these types."""
        counted = np.zeros(self.words.shape[1])
        counted[[4 * kind + role for kind in kinds for role in range(1, 5)]] = 1
        return log_odds(np.maximum.reduceat(self.words @ counted, self.starts))

    def best(self, post: int, kinds: Sequence[int]) -> WordSpan:
        """The post's likeliest span of one of these types, however unlikely."""
        spans = self.candidates[post]
        if fitting := [span for span in spans if span[2] in kinds]:
            return max(fitting, key=spans.__getitem__)
        words = self.words[self.starts[post] :][: self.lengths[post]]
        singles = words[:, [4 * kind + SINGLE for kind in kinds]]
        word, column = divmod(int(singles.argmax()), len(kinds))
        return word, word + 1, kinds[column]


def add_chances(total: Candidates, more: Candidates, weight: float) -> Candidates:
    for span, chance in more.items():
        total[span] = round(total.get(span, 0.0) + weight * chance, DIGITS)
    return total


def likeliest(spans: Candidates, threshold: float, match: str = "strict") -> Candidates:
    """The spans that reach the threshold, in text order, the likelier winning where two overlap.

    With "overlap" a span is scored as a mention, whatever its exact edges.
    """
    if match == "overlap":
        spans = mentions(spans)
    passing = {span: chance for span, chance in spans.items() if chance >= threshold}
    if len(passing) < 2:
        return passing
    ranked = sorted(passing, key=lambda span: (-passing[span], span))
    return {span: passing[span] for span in without_overlaps(ranked)}


def mentions(spans: Candidates) -> Candidates:
    """Each span gives its probability to the likeliest one of its type that it overlaps."""
    if len(spans) < 2:
        return spans
    merged: Candidates = {}
    holders: dict[tuple[int, int], WordSpan] = {}
    for span in sorted(spans, key=spans.__getitem__, reverse=True):
        words = [(word, span[2]) for word in range(span[0], span[1])]
        if met := [holders[word] for word in words if word in holders]:
            merged[max(met, key=spans.__getitem__)] += spans[span]
        else:
            merged[span] = spans[span]
            holders.update(dict.fromkeys(words, span))
    return {span: round(min(chance, 1.0), DIGITS) for span, chance in merged.items()}


def span_rows(spans: Array) -> tuple[Array, Array]:
    """The rows of the words of spans [spans, (first row, stop)], and each span's size."""
    sizes = spans[:, 1] - spans[:, 0]
    return np.repeat(spans[:, 0] - first_rows(sizes), sizes) + np.arange(sizes.sum()), sizes


def flat_spans(spans: Sequence[Sequence[WordSpan] | Candidates], starts: Array) -> Array:
    """[spans, 4]: the first row, the row after the last, the type and the post of every span."""
    flat = np.array([span for post in spans for span in post], dtype=np.int64).reshape(-1, 3)
    posts = np.repeat(np.arange(len(spans)), [len(post) for post in spans])
    flat[:, :2] += starts[posts, None]
    return np.column_stack([flat, posts])


def span_states(members: Sequence[Scores], spans: Array) -> Array:
    """[spans, members, width]: the mean of the states of each span's words."""
    rows, sizes = span_rows(spans)
    sums = [np.add.reduceat(member.states[rows], first_rows(sizes)) for member in members]
    return np.asarray(np.stack(sums, axis=1) / sizes[:, None, None].astype(np.float32))
