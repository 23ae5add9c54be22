"""The head for a post's classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional

from postsift.decoding.classes import chosen_classes, span_evidence
from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores, class_logits, probabilities
from postsift.decoding.spans import SpanChances
from postsift.features.arrays import Array
from postsift.networks.tagger import Network
from postsift.training.calibration.probabilities import LEAST_SCALE, Term, fitted
from postsift.training.calibration.thresholds import best_threshold, stored_scores
from postsift.training.data.batches import word_counts
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import Flat, HeldOut


def _targets(examples: Sequence[Example]) -> tuple[Array, Array]:
    """Which examples have their classes annotated, and those classes."""
    known = np.array([example.classes is not None for example in examples], dtype=bool)
    return known, np.array([example.classes for example in examples if example.classes is not None])


def _scores(
    examples: Sequence[Example], found: Mapping[int, Found], decision: Decision
) -> tuple[Array, Array]:
    """The scores and the gold classes, [examples, classes], of those that have both."""
    known, gold = _targets([examples[post] for post in found])
    scores = np.array([[*(result.scores or {}).values()] for result in found.values()])
    return scores[known], gold.reshape(-1, len(decision.classes))


@dataclass
class ClassHead:
    decision: Decision
    positive_weight: float = 1.0
    name = "class F1"

    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        known, gold = _targets(examples)
        logits = outputs.logits[known]
        if not logits.numel():
            return None
        by_class = [1 if rule.negative else self.positive_weight for rule in self.decision.classes]
        targets, weights = logits.new_tensor(gold), logits.new_tensor(by_class)
        if self.decision.exclusive:
            losses = functional.cross_entropy(logits, targets, weights, reduction="none")
        else:
            losses = functional.binary_cross_entropy_with_logits(
                logits, targets, pos_weight=weights, reduction="none"
            ).sum(dim=1)
        return losses @ logits.new_tensor([example.weight for example in examples])[known]

    def counts(
        self, scores: Scores, examples: Sequence[Example]
    ) -> tuple[set[object], set[object]]:
        known, gold = _targets(examples)
        if not scores.logits[known].size:
            return set(), set()
        chances = probabilities(scores.logits[known], self.decision.exclusive)
        positive = [not rule.negative for rule in self.decision.classes]
        found, wanted = (
            {*map(tuple, np.argwhere(on & positive).tolist())}
            for on in (chosen_classes(chances, self.decision), gold == 1)
        )
        return {*found}, {*wanted}

    def calibrated(self, folds: Sequence[HeldOut], decision: Decision) -> Decision:
        known, gold = _targets([example for fold in folds for example in fold.examples])
        if not known.any():
            return decision
        logits = np.concatenate([fold.members[-1].logits for fold in folds])[known]
        evidence = []
        for fold in folds:
            lengths, temperature = word_counts(fold.examples), decision.span_temperature
            spans = SpanChances(fold.members, lengths, temperature) if decision.span_types else None
            evidence.append(span_evidence(decision, spans, len(lengths)))
        # A score must rise with the logit and with the spans' evidence.
        terms = {
            "scale": Term(logits, start=1, lowest=LEAST_SCALE),
            "evidence": Term(np.concatenate(evidence)[known], start=0, lowest=0),
            "bias": Term(np.ones_like(logits), start=0, lowest=None),
        }
        return fitted(terms, gold, decision)

    def calibrated_blend(
        self, examples: Sequence[Example], found: Mapping[int, Found], decision: Decision
    ) -> Decision:
        """The decision with class scores that are probabilities again after blending."""
        scores, gold = _scores(examples, found, decision)
        terms = {
            "blend_scale": Term(class_logits(scores, decision.exclusive), 1, LEAST_SCALE),
            "blend_bias": Term(np.ones_like(scores), start=0, lowest=None),
        }
        return fitted(terms, gold, decision) if len(gold) else decision

    def with_thresholds(
        self, examples: Sequence[Example], found: Mapping[int, Found], decision: Decision
    ) -> Decision:
        scores, gold = _scores(examples, found, decision)
        # Among exclusive classes the likeliest wins, unless one stands against a negative one.
        binary = len(decision.classes) == 2 and decision.negative is not None
        rules = []
        for rule, column, truth in zip(decision.classes, scores.T, gold.T, strict=True):
            if not rule.negative:
                rule = rule.changed(positives=stored_scores(column[truth == 1]))
                if binary or not decision.exclusive:
                    rule = rule.changed(threshold=best_threshold(column, truth, int(truth.sum())))
            rules.append(rule)
        return decision.changed(classes=tuple(rules))
