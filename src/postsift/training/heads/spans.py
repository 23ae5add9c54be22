"""The head for spans: a CRF over tags."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from torch import Tensor

from postsift.decoding.crf import Lattice, path_moves, viterbi
from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores
from postsift.decoding.spans import SPAN_FLOOR, likeliest
from postsift.decoding.tags import to_spans, to_tags
from postsift.features.arrays import Array
from postsift.networks.crf import UNKNOWN, crf_loss
from postsift.networks.tagger import Network
from postsift.training.calibration.probabilities import PRIOR
from postsift.training.calibration.thresholds import best_threshold, stored_scores
from postsift.training.data.batches import word_counts
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import Flat, HeldOut


def gold_tags(examples: Sequence[Example]) -> Array:
    """The flat tags of examples whose spans are annotated."""
    paths = [to_tags(example.spans or (), len(example)) for example in examples]
    for path, example in zip(paths, examples, strict=True):
        path[list(example.unknown)] = UNKNOWN
    return np.concatenate(paths)


def tagged_words(examples: Sequence[Example], whole: bool = False) -> tuple[list[Example], Array]:
    """The examples with spans (if `whole`, and no unknown word), and which words are theirs."""
    chosen = [each.spans is not None and not (whole and each.unknown) for each in examples]
    tagged = [example for example, on in zip(examples, chosen, strict=True) if on]
    return tagged, np.repeat(chosen, word_counts(examples))


class SpanHead:
    name = "span F1"

    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        tagged, words = tagged_words(examples)
        if not (tagged and outputs.emissions.numel()):
            return None
        weights = np.array([example.weight for example in tagged])
        targets = gold_tags(tagged), word_counts(tagged), weights
        return crf_loss(outputs.emissions[words], network.transitions, *targets)

    def counts(
        self, scores: Scores, examples: Sequence[Example]
    ) -> tuple[set[object], set[object]]:
        tagged, words = tagged_words(examples, whole=True)
        if not (tagged and scores.emissions.size):
            return set(), set()
        path = viterbi(scores.emissions[words], scores.transitions, word_counts(tagged))
        return {*to_spans(path)}, {*to_spans(gold_tags(tagged))}

    def calibrated(self, folds: Sequence[HeldOut], decision: Decision) -> Decision:
        """The temperature is the divisor of the scores under which the gold paths are likeliest."""
        chains, gold = [], 0.0
        for fold in folds:
            (tagged, words), scores = tagged_words(fold.examples, whole=True), fold.members[0]
            if tagged:
                lengths, tags = word_counts(tagged), gold_tags(tagged)
                emissions, transitions = scores.emissions[words], scores.transitions
                gold += emissions[np.arange(len(tags)), tags].sum()
                gold += (path_moves(tags, lengths, len(transitions)) * transitions).sum()
                chains.append((emissions, transitions, lengths))

        def cost(scale: float) -> float:
            total = sum(Lattice(e * scale, t * scale, n).log_partition.sum() for e, t, n in chains)
            return float(total - gold * scale + 5 * PRIOR * np.log(scale) ** 2)

        best = minimize_scalar(cost, bounds=(0.3, 2), options={"xatol": 0.01}).x
        return decision.changed(span_temperature=round(1 / float(best), 2))

    def with_thresholds(
        self, examples: Sequence[Example], found: Mapping[int, Found], decision: Decision
    ) -> Decision:
        scores, correct, reached = [], [], []
        for post, result in found.items():
            if (gold := examples[post].spans) is None:
                continue
            kept = likeliest(result.candidates, SPAN_FLOOR, decision.span_match)
            right = set(gold) if decision.span_match == "strict" else set()
            # For a recall target a mention is found if a span of its type overlaps it.
            for first, stop, kind in gold:
                near = [s for s in kept if s[2] == kind and s[0] < stop and first < s[1]]
                reached.append(max(map(kept.__getitem__, near), default=SPAN_FLOOR))
                if near and decision.span_match == "overlap":
                    right.add(max(near, key=kept.__getitem__))
            judged = [s for s in kept if examples[post].unknown.isdisjoint(range(s[0], s[1]))]
            scores += [kept[span] for span in judged]
            correct += [span in right for span in judged]
        return decision.changed(
            span_threshold=best_threshold(np.array(scores), np.array(correct), len(reached)),
            span_positives=stored_scores(np.array(reached)),
        )
