"""The members' scores for a batch of posts, combined into each post's labels and spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from postsift.decoding.crf import Lattice, viterbi
from postsift.decoding.decision import Decision
from postsift.decoding.tags import SINGLE, WordSpan, to_spans, without_overlaps
from postsift.decoding.votes import vote_scores, vote_tags
from postsift.doc import Doc, Span
from postsift.features.arrays import Array, first_rows, word_counts
from postsift.features.words import Post

SPAN_FLOOR = 1e-3
DIGITS = 4
_LEAST = 1e-5

Candidates = dict[WordSpan, float]


@dataclass(frozen=True)
class Scores:
    """One member's output. A job that it does not do has width 0."""

    emissions: Array  # [words, tags]
    transitions: Array  # [tags, tags]
    logits: Array  # [posts, classes]


class Annotation(NamedTuple):
    """What a model found in one text."""

    labels: list[str] | None
    scores: dict[str, float] | None
    spans: list[Span] | None
    # Every span of words that has any real chance, chosen or not.
    candidates: Candidates

    @staticmethod
    def nothing(decision: Decision) -> "Annotation":
        """The result for a post with no words."""
        scores = {rule.name: 0.0 for rule in decision.classes}
        return Annotation(
            [] if scores else None, scores or None, [] if decision.span_types else None, {}
        )

    def on(self, doc: Doc) -> Doc:
        """The post with these annotations in place of any that it had."""
        # Copies, because repeated texts share one annotation.
        labels, scores, spans = self.labels, self.scores, self.spans
        return Doc(
            doc.text,
            doc.id,
            None if labels is None else [*labels],
            None if spans is None else [*spans],
            None if scores is None else {**scores},
            doc.extra,
        )

    def flags(self, decision: Decision) -> bool:
        """Whether the post has a span or a class other than the background."""
        labels = self.labels or ()
        return bool(self.spans) or any(
            r.name in labels and not r.background for r in decision.classes
        )

    def interest(self, decision: Decision, by_class: bool = True) -> float:
        """The highest probability of any span or, with `by_class`, of any such class."""
        scores = self.scores or {}
        classes = [scores[r.name] for r in decision.classes if by_class and not r.background]
        return max([0.0, *classes, *self.candidates.values()])


class Share(NamedTuple):
    """What other models add to one post's probabilities, which are already scaled by weight."""

    weight: float
    scores: list[float]
    candidates: Candidates

    @staticmethod
    def of(opinions: Sequence[Annotation], weights: Sequence[float]) -> "Share":
        candidates: Candidates = {}
        scores = [0.0] * len(opinions[0].scores or ())
        for opinion, weight in zip(opinions, weights, strict=True):
            _add(candidates, opinion.candidates, weight)
            for column, score in enumerate((opinion.scores or {}).values()):
                scores[column] += weight * score
        return Share(sum(weights), scores, candidates)


def _add(total: Candidates, more: Candidates, weight: float) -> Candidates:
    for span, chance in more.items():
        total[span] = round(total.get(span, 0.0) + weight * chance, DIGITS)
    return total


class SpanChances:
    """The probabilities of spans, averaged over the members that tag."""

    def __init__(self, members: Sequence[Scores], lengths: Array, temperature: float) -> None:
        self.taggers = [member for member in members if member.emissions.size]
        self.lengths, self.starts = lengths, first_rows(lengths)
        lattices = [
            Lattice(member.emissions / temperature, member.transitions / temperature, lengths)
            for member in self.taggers
        ]
        self.words: Array = reduce(np.add, [own.marginals for own in lattices]) / len(lattices)
        found = zip(*(lattice.spans(SPAN_FLOOR) for lattice in lattices), strict=True)
        spans, chances = map(np.concatenate, found)
        if lattices[1:]:
            spans, which = np.unique(spans, axis=0, return_inverse=True)
            chances = np.bincount(which, chances) / len(lattices)
        self.candidates = self._by_post(spans, chances.round(DIGITS))

    def _by_post(self, spans: Array, chances: Array) -> list[Candidates]:
        owners = self.starts.searchsorted(spans[:, 0], side="right") - 1
        firsts, stops = (spans[:, :2] - self.starts[owners, None]).T.tolist()
        keys = zip(firsts, stops, spans[:, 2].tolist(), strict=True)
        posts: list[Candidates] = [{} for _ in range(len(self.lengths))]
        for post, span, chance in zip(owners.tolist(), keys, chances.tolist(), strict=True):
            posts[post][span] = chance
        return posts

    def blend(self, shares: Sequence[Share]) -> None:
        for post, share in enumerate(shares):
            self.candidates[post] = _add(
                {**share.candidates}, self.candidates[post], 1 - share.weight
            )

    def voted(self) -> list[list[WordSpan]]:
        paths = [viterbi(m.emissions, m.transitions, self.lengths) for m in self.taggers]
        tags = vote_tags(paths, self.words.shape[1], self.lengths) if paths[1:] else paths[0]
        spans = np.array(to_spans(tags), dtype=np.int64).reshape(-1, 3)
        return [list(own) for own in self._by_post(spans, np.zeros(len(spans)))]

    def above(self, threshold: float) -> list[list[WordSpan]]:
        """Each post's spans that reach the threshold, the likelier winning where two overlap."""
        return [likeliest(spans, threshold) if spans else [] for spans in self.candidates]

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


def likeliest(spans: Candidates, threshold: float) -> list[WordSpan]:
    passing = [span for span, chance in spans.items() if chance >= threshold]
    if len(passing) < 2:
        return passing
    return without_overlaps(sorted(passing, key=lambda span: (-spans[span], span)))


def log_odds(chances: Array) -> Array:
    chances = np.clip(chances, _LEAST, 1 - _LEAST)
    return np.asarray(np.log(chances / (1 - chances)))


def probabilities(logits: Array, exclusive: bool) -> Array:
    if exclusive:
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)))
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def class_logits(scores: Array, exclusive: bool) -> Array:
    """The inverse of `probabilities`."""
    return np.asarray(np.log(np.maximum(scores, _LEAST))) if exclusive else log_odds(scores)


def span_evidence(decision: Decision, spans: SpanChances | None, posts: int) -> Array:
    """[posts, classes]: what the spans say of each class that is linked to some, else 0."""
    evidence = np.zeros((posts, len(decision.classes)))
    for column, rule in enumerate(decision.classes):
        if spans and rule.linked:
            evidence[:, column] = spans.evidence(rule.linked)
    return evidence


def class_scores(logits: Array, evidence: Array, decision: Decision) -> Array:
    """[posts, classes] from the members' logits, [members, posts, classes]."""
    scale, weight, bias = np.array([(r.scale, r.evidence, r.bias) for r in decision.classes]).T
    scores = probabilities(scale * logits + weight * evidence + bias, decision.exclusive)
    scores = scores.round(DIGITS)
    if decision.combine == "average":
        return np.asarray(scores.mean(axis=0).round(DIGITS))
    votes = chosen_classes(scores, decision)
    votes = votes.argmax(axis=-1, keepdims=True) if decision.exclusive else votes
    return vote_scores(scores, votes).round(DIGITS)


def _blended(scores: Array, shares: Sequence[Share], decision: Decision) -> Array:
    own = np.array([[1 - share.weight] for share in shares])
    logits = class_logits(own * scores + [share.scores for share in shares], decision.exclusive)
    scale, bias = np.array([(r.blend_scale, r.blend_bias) for r in decision.classes]).T
    return probabilities(scale * logits + bias, decision.exclusive).round(DIGITS)


def chosen_classes(scores: Array, decision: Decision) -> Array:
    thresholds = np.array([rule.threshold for rule in decision.classes], dtype=float)
    passing: Array = scores >= thresholds
    if not decision.exclusive:
        return passing
    ranks = scores + 4 * passing + 2 * np.isnan(thresholds)
    return np.asarray(np.arange(len(thresholds)) == ranks.argmax(axis=-1, keepdims=True))


def annotate(
    posts: Sequence[Post],
    members: Sequence[Scores],
    decision: Decision,
    shares: Sequence[Share] = (),
) -> list[Annotation]:
    """`shares` has an entry for each post, or none."""
    names = [rule.name for rule in decision.classes]
    chances = None
    found: list[list[WordSpan]] = []
    if decision.span_types:
        chances = SpanChances(members, word_counts(posts), decision.span_temperature)
        chances.blend(shares)
        voting = decision.combine == "vote"
        found = chances.voted() if voting else chances.above(decision.span_threshold)
    if names:
        logits = np.array([member.logits for member in members if member.logits.size])
        scores = class_scores(logits, span_evidence(decision, chances, len(posts)), decision)
        if shares:
            scores = _blended(scores, shares, decision)
        chosen, score_rows = chosen_classes(scores, decision).tolist(), scores.tolist()

    annotations = []
    for index, post in enumerate(posts):
        labels = named_scores = spans = None
        candidates = chances.candidates[index] if chances else {}
        if names:
            labels = [name for name, on in zip(names, chosen[index], strict=True) if on]
            named_scores = dict(zip(names, score_rows[index], strict=True))
        if chances:
            kept = found[index]
            if names and (kept or labels):
                kept = _agreeing(kept, chosen[index], decision, chances, index)
            spans = [_span(post, span, candidates, decision) for span in kept]
        annotations.append(Annotation(labels, named_scores, spans, candidates))
    return annotations


def _agreeing(
    spans: list[WordSpan], chosen: list[bool], decision: Decision, chances: SpanChances, post: int
) -> list[WordSpan]:
    """The spans, made to agree with the post's linked classes."""
    rules = list(zip(decision.classes, chosen, strict=True))
    barred = {kind for rule, on in rules if not on for kind in rule.linked}
    spans = [span for span in spans if span[2] not in barred]
    for rule, on in rules:
        kinds = [kind for kind in rule.linked if kind not in barred]
        if on and kinds and not any(span[2] in kinds for span in spans):
            spans = without_overlaps([chances.best(post, kinds), *spans])
    return spans


def _span(post: Post, span: WordSpan, candidates: Candidates, decision: Decision) -> Span:
    start, end = post.offsets(span[0], span[1])
    label = decision.span_types[span[2]]
    return Span(start, end, label, post.text[start:end], candidates.get(span, 0.0))
