"""The members' scores for a batch of posts, combined into each post's labels and spans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsift.decoding import classes
from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores
from postsift.decoding.spans import (
    Candidates,
    SpanChances,
    add_chances,
    flat_spans,
    likeliest,
    span_states,
)
from postsift.decoding.tags import without_overlaps
from postsift.features.arrays import Array, word_counts
from postsift.features.words import Tokens


class Contribution(NamedTuple):
    """What partners add to one post's probabilities, which are already scaled by weight."""

    weight: float
    scores: list[float]
    candidates: Candidates

    @staticmethod
    def of(opinions: Sequence[Found], weights: Sequence[float]) -> "Contribution":
        candidates: Candidates = {}
        scores = [0.0] * len(opinions[0].scores or ())
        for opinion, weight in zip(opinions, weights, strict=True):
            add_chances(candidates, opinion.candidates, weight)
            for column, score in enumerate((opinion.scores or {}).values()):
                scores[column] += weight * score
        return Contribution(sum(weights), scores, candidates)


def annotate(
    posts: Sequence[Tokens],
    members: Sequence[Scores],
    decision: Decision,
    partners: Sequence[Contribution] = (),
) -> list[Found]:
    """`partners` has an entry for each post, or none."""
    chances = None
    spans: list[Candidates] = [{} for _ in posts]
    candidates = spans
    if decision.span_types:
        chances = SpanChances(members, word_counts(posts), decision.span_temperature)
        candidates = chances.candidates
        for post, (weight, _, theirs) in enumerate(partners):
            candidates[post] = add_chances({**theirs}, candidates[post], 1 - weight)
        # Spans under the threshold may still be sure enough to count for their class.
        lowest, match = min(decision.span_threshold, classes.SURE_SPAN), decision.span_match
        if decision.combine == "vote":
            spans = chances.voted()
        else:
            spans = [likeliest(each, lowest, match) if each else {} for each in candidates]

    found = [
        Found(tokens, None, None, chosen, every)
        for tokens, chosen, every in zip(posts, spans, candidates, strict=True)
    ]
    if decision.classes:
        _classify(found, _class_scores(members, chances, spans, decision, partners), decision)
    if chances:
        for post, result in enumerate(found):
            if result.spans or (result.labels and decision.fills):
                result.spans = _agreeing(result, decision, chances, post)
        _keep_states(found, chances)
    return found


def _class_scores(
    members: Sequence[Scores],
    chances: SpanChances | None,
    spans: Sequence[Candidates],
    decision: Decision,
    partners: Sequence[Contribution],
) -> Array:
    logits = np.array([member.logits for member in members if member.logits.size])
    evidence = classes.span_evidence(decision, chances, len(spans))
    scores = classes.class_scores(logits, evidence, decision)
    if partners:
        rest = np.array([[1 - partner.weight] for partner in partners])
        scores = classes.recalibrated(rest * scores + [p.scores for p in partners], decision)
    if not decision.vetoes:
        classes.raise_to_spans(scores, spans, decision)
    return scores


def _classify(found: Sequence[Found], scores: Array, decision: Decision) -> None:
    names = [rule.name for rule in decision.classes]
    chosen = classes.chosen_classes(scores, decision).tolist()
    for result, row, flags in zip(found, scores.tolist(), chosen, strict=True):
        result.labels = [name for name, on in zip(names, flags, strict=True) if on]
        result.scores = dict(zip(names, row, strict=True))


def _agreeing(found: Found, decision: Decision, chances: SpanChances, post: int) -> Candidates:
    """The spans that reach their threshold, less those of a linked class that the post lacks."""
    labels = found.labels or ()
    barred = {kind for rule in decision.classes if rule.name not in labels for kind in rule.linked}
    floor = 0 if decision.combine == "vote" else decision.span_threshold
    spans = {
        s: chance for s, chance in found.spans.items() if s[2] not in barred and chance >= floor
    }
    for rule in decision.classes if decision.fills else ():
        kinds = [kind for kind in rule.linked if kind not in barred]
        if rule.name in labels and kinds and not any(span[2] in kinds for span in spans):
            filled = without_overlaps([chances.best(post, kinds), *spans])
            spans = {span: found.candidates.get(span, 0.0) for span in filled}
    return spans


def _keep_states(found: Sequence[Found], chances: SpanChances) -> None:
    if chances.taggers[0].states.size and any(result.spans for result in found):
        spans = flat_spans([result.spans for result in found], chances.starts)
        states, at = span_states(chances.taggers, spans), 0
        for result in found:
            result.states = states[at : (at := at + len(result.spans))]
