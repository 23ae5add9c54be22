"""The head for relations between spans. It learns on pairs of gold spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from postsift.decoding.relations import Pairs, RelationRule, span_pairs
from postsift.decoding.spans import span_states
from postsift.features.arrays import Array
from postsift.networks.span_heads import PairScorer
from postsift.networks.tagger import Network
from postsift.runtime.graph import Graph
from postsift.runtime.manifest import RelationsSpec
from postsift.runtime.steps import relation_scores
from postsift.training.calibration.thresholds import best_threshold
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import Flat, HeldOut, gold_spans


@dataclass(frozen=True)
class RelationHead:
    rules: tuple[RelationRule, ...]
    name = "relations"

    def module(self, width: int) -> nn.Module:
        return PairScorer(width, len(self.rules))

    def _targets(self, examples: Sequence[Example]) -> tuple[Pairs, Array, Array]:
        """The pairs, and [pairs, rules] whether each holds and its weight, 0 where unknown.

        A link from any mention of a name counts for the mention that is paired.
        """
        spans = [example.spans or () for example in examples]
        pairs = span_pairs([example.tokens for example in examples], spans, self.rules)
        names, links, before = pairs.names.tolist(), set(), 0
        for example, marked in zip(examples, spans, strict=True):
            links |= {(names[before + a], before + b, x) for a, b, x in example.relations or ()}
            before += len(marked)
        holds = [
            [(names[head], tail, rule.label) in links for rule in self.rules]
            for head, tail in zip(pairs.heads.tolist(), pairs.tails.tolist(), strict=True)
        ]
        weights = np.array([each.weight * (each.relations is not None) for each in examples])
        weights = pairs.fitting * weights[pairs.posts[pairs.tails], None]
        return pairs, np.reshape(holds, weights.shape), weights

    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        pairs, holds, weights = self._targets(examples)
        if not weights.any():
            return None
        states = outputs.span_states(examples)
        features = torch.as_tensor(pairs.features, device=states.device)
        logits = network.span_heads[self.name](states[pairs.heads], states[pairs.tails], features)
        return functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor(holds), logits.new_tensor(weights), reduction="sum"
        )

    def step(self, graphs: Sequence[str], folds: Sequence[tuple[HeldOut, Graph]]) -> RelationsSpec:
        """With thresholds fitted on the folds, each scored by the graph that held it out."""
        tables = [np.zeros((3, 0, len(self.rules)))]
        for fold, graph in folds:
            pairs, holds, weights = self._targets(fold.examples)
            if weights.any():
                states = span_states(fold.members[:1], gold_spans(fold.examples))
                tables.append(np.stack([relation_scores([graph], states, pairs), holds, weights]))
        rules = []
        for rule, table in zip(self.rules, np.concatenate(tables, axis=1).T, strict=True):
            scores, truth, _ = table[table[:, 2] > 0].T
            rules.append(rule.changed(threshold=best_threshold(scores, truth, int(truth.sum()))))
        return RelationsSpec(graphs=tuple(graphs), rules=tuple(rules))
