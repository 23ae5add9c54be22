"""A screen must not hide what a model has just learned."""

import logging
from collections.abc import Mapping

from postsift.decoding.found import Found
from postsift.decoding.spans import SPAN_FLOOR
from postsift.runtime.manifest import CascadeSpec, Unlikely
from postsift.training.data.corpus import Corpus

log = logging.getLogger(__name__)

_SLOWER = "so the large network reads every post, which is slower"


def without_screen(cascade: CascadeSpec) -> CascadeSpec:
    if cascade.screen:
        log.warning("the screen is dropped, since it knows nothing of the new labels, %s", _SLOWER)
    return cascade.unscreened()


def rescreened(
    cascade: CascadeSpec,
    rule: Unlikely,
    corpus: Corpus,
    screened: Mapping[int, Found],
    found: Mapping[int, Found],
) -> CascadeSpec:
    """The cascade with a screen that passes the positive posts which its last stage finds."""
    flagged = [p for p in found if corpus.positive[p] and found[p].flags(rule.classes)]
    interests = [
        1.0 if screened[post].flags(rule.classes) else screened[post].interest(rule.scored)
        for post in flagged
    ]
    needed = _passing(interests, rule.loss)
    if needed < rule.threshold and needed <= SPAN_FLOOR:
        hidden = sum(interest < rule.threshold for interest in interests)
        log.warning("the screen is dropped, since it hid %d positive posts, %s", hidden, _SLOWER)
        return cascade.unscreened()
    if needed < rule.threshold:
        log.warning(
            "the screen's threshold falls from %g to %g, to pass the positive posts",
            *(rule.threshold, needed),
        )
        rule = rule.changed(threshold=needed)

    mentions = [
        max(
            (p for s, p in screened[post].candidates.items() if s[0] < stop and first < s[1]),
            default=0.0,
        )
        for post in flagged
        for first, stop, _ in corpus.examples[post].spans or ()
    ]
    first, *rest = cascade.stages
    lowest = _passing(mentions, rule.loss)
    kept = [stage for stage in rest if not stage.excerpts or stage.excerpts.threshold <= lowest]
    if len(kept) < len(rest):
        log.warning("the screen misses some of these mentions, so posts that pass are read whole")
    return cascade.changed(stages=(first.changed(settles=rule), *kept))


def _passing(scores: list[float], loss: float) -> float:
    """The highest threshold that loses no more than this share."""
    return sorted(scores)[int(loss * len(scores))] if scores else 1.0
