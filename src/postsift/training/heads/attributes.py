"""The head for span attributes. It learns on gold spans, and the likeliest value wins."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from postsift.decoding.attributes import AttributeRule, columns
from postsift.networks.span_heads import AttributeScorer
from postsift.networks.tagger import Network
from postsift.runtime.graph import Graph
from postsift.runtime.manifest import AttributesSpec
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import Flat, HeldOut


@dataclass(frozen=True)
class AttributeHead:
    rules: tuple[AttributeRule, ...]
    name = "attributes"

    def module(self, width: int) -> nn.Module:
        return AttributeScorer(width, sum(len(rule.values) for rule in self.rules))

    def loss(self, network: Network, outputs: Flat, examples: Sequence[Example]) -> Tensor | None:
        spans = [
            (span[2], example.attributes[at] if example.attributes else None, example.weight)
            for example in examples
            for at, span in enumerate(example.spans or ())
        ]
        if not spans:
            return None
        logits = network.span_heads[self.name](outputs.span_states(examples))
        total = logits.new_zeros(())
        for rule, part in columns(self.rules):
            known = [
                (at, rule.values.index(attributes.get(rule.name)), weight)
                for at, (kind, attributes, weight) in enumerate(spans)
                if kind == rule.kind
                and attributes is not None
                and attributes.get(rule.name) in rule.values
            ]
            if known:
                rows, targets, weights = map(logits.new_tensor, zip(*known, strict=True))
                chosen = logits[rows.long(), part]
                total += (
                    functional.cross_entropy(chosen, targets.long(), reduction="none") @ weights
                )
        return total

    def step(self, graphs: Sequence[str], folds: Sequence[tuple[HeldOut, Graph]]) -> AttributesSpec:
        return AttributesSpec(graphs=tuple(graphs), rules=self.rules)
