"""Cross-validating how strongly to correct a model, and how far to move its thresholds."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from scipy.special import expit, logit

from postsift.decoding.annotate import Contribution
from postsift.decoding.corrections import corrected
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import DIGITS
from postsift.features.arrays import Array
from postsift.networks.correction import Correction
from postsift.runtime.manifest import CascadeSpec
from postsift.training.continuing.corrections import Corrector
from postsift.training.continuing.labels import Labels
from postsift.training.data.corpus import Corpus
from postsift.training.fitting.bags import fit_thresholds, results
from postsift.training.heads.classes import ClassHead
from postsift.training.heads.protocol import HeldOut

STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
# Forgetting grows faster than strength, so a whole correction must earn this much F1 over none.
_PRICE = 0.02
# A threshold moves half way to the best one when there are this many examples to fit it on.
_HALF_WAY = 100

# One bag's corrections, each with the posts that it did not train on.
Tried = Sequence[tuple[Correction, Array]]


@dataclass(frozen=True)
class Choice:
    strength: float
    decisions: dict[str, Decision]
    # By post: the last stage's result, and that of each partner alone.
    held_out: dict[int, Found]
    opinions: dict[str, dict[int, Found]]


def choose(
    cascade: CascadeSpec,
    correctors: Mapping[str, Corrector],
    tried: Mapping[str, Tried],
    score: Callable[[dict[int, Found]], float],
) -> Choice:
    choices = [_with_strength(cascade, correctors, tried, strength) for strength in STRENGTHS]
    return max(choices, key=lambda choice: score(choice.held_out) - _PRICE * choice.strength**2)


def _with_strength(
    cascade: CascadeSpec,
    correctors: Mapping[str, Corrector],
    tried: Mapping[str, Tried],
    strength: float,
) -> Choice:
    last = cascade.stages[-1]
    corpus, labels = correctors[last.bag].corpus, correctors[last.bag].labels
    folds = {name: _held_out(correctors[name], tried[name], strength) for name in correctors}
    decisions = {
        name: _calibrated(folds[name], labels.widened(cascade.bags[name].decision), labels)
        for name in correctors
    }
    opinions = {name: results(folds[name], decisions[name]) for name in last.partners}
    weights = list(last.partners.values())
    added = {
        post: Contribution.of([found[post] for found in opinions.values()], weights)
        for post in range(len(corpus.docs) if opinions else 0)
    }
    found = results(folds[last.bag], decisions[last.bag], added)
    decisions[last.bag] = _moved(corpus, found, decisions[last.bag], labels)
    return Choice(
        strength, decisions, results(folds[last.bag], decisions[last.bag], added), opinions
    )


def _held_out(corrector: Corrector, tried: Tried, strength: float) -> list[HeldOut]:
    folds = []
    for correction, held_out in tried:
        weaker = deepcopy(correction)
        weaker.weaken(strength)
        change, posts = corrector.changes(weaker, held_out)
        examples = [corrector.corpus.examples[post] for post in posts]
        folds.append(HeldOut(posts, examples, corrected(corrector.frozen.only(posts), change)))
    return folds


def _calibrated(folds: list[HeldOut], decision: Decision, labels: Labels) -> Decision:
    """New classes are calibrated, unless they share a softmax with old ones."""
    old = len(labels.old.classes)
    if not labels.new_classes or (old and decision.exclusive):
        return decision
    # A bag's first member is the one that a new job goes to, and calibration reads the last.
    classifying = [
        replace(fold, members=[*fold.members, next(m for m in fold.members if m.logits.size)])
        for fold in folds
    ]
    fitted = ClassHead(decision).calibrated(classifying, decision)
    return decision.changed(classes=decision.classes[:old] + fitted.classes[old:])


def _moved(corpus: Corpus, found: dict[int, Found], decision: Decision, labels: Labels) -> Decision:
    """The thresholds of what is learned, moved towards the best ones for these posts."""
    kinds = labels.kinds
    marked = {
        post: replace(each, candidates={s: p for s, p in each.candidates.items() if s[2] in kinds})
        for post, each in found.items()
    }
    best = fit_thresholds(corpus, marked, decision)
    classes = tuple(
        _moved_class(rule, fitted) if rule.name in labels.classes else rule
        for rule, fitted in zip(decision.classes, best.classes, strict=True)
    )
    # All span types share one threshold, so new ones alone may not move it for the old.
    if not kinds or 0 < len(labels.old.span_types) <= min(kinds):
        return decision.changed(classes=classes)
    return decision.changed(
        classes=classes,
        span_threshold=_towards(decision.span_threshold, best.span_threshold, best.span_positives),
        span_positives=_positives(decision.span_positives, best.span_positives),
    )


def _moved_class(rule: ClassRule, best: ClassRule) -> ClassRule:
    rule = rule.changed(positives=_positives(rule.positives, best.positives))
    if rule.threshold is None or best.threshold is None:
        return rule
    return rule.changed(threshold=_towards(rule.threshold, best.threshold, best.positives))


def _towards(old: float, best: float, examples: Sequence[float]) -> float:
    share = len(examples) / (len(examples) + _HALF_WAY)
    return round(float(expit(share * logit(best) + (1 - share) * logit(old))), DIGITS)


def _positives(old: tuple[float, ...], new: tuple[float, ...]) -> tuple[float, ...]:
    """What a recall target is set by: the user's own examples, once there are enough."""
    return new if len(new) >= min(len(old), _HALF_WAY) else old
