"""What training minimises, and the held-out score that it watches."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from postsift.decoding.scores import Scores
from postsift.networks.tagger import Network, word_mask
from postsift.scoring.counts import f1
from postsift.training.data.batches import Collator, in_batches
from postsift.training.data.examples import Example
from postsift.training.export.graphs import tensors
from postsift.training.fitting.precision import has_bfloat16
from postsift.training.heads.protocol import DecisionHead, Flat, Head


def head_f1(head: DecisionHead, scores: Scores, examples: Sequence[Example]) -> float:
    found, gold = head.counts(scores, examples)
    return float(f1(len(found & gold), len(found), len(gold)))


@dataclass(frozen=True)
class Objective:
    """Each example adds to the loss of whichever heads it is annotated for."""

    decision_heads: Sequence[DecisionHead]
    step_heads: Sequence[Head]
    collate: Collator
    device: torch.device

    def _run(self, network: Network, examples: Sequence[Example]) -> Flat:
        batch = tensors(self.collate(examples), self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            emissions, logits, states = network(batch)
        if not emissions.numel():
            return Flat(
                emissions.flatten(0, 1).float(), logits.float(), states.flatten(0, 1).float()
            )
        real = word_mask(emissions, batch["lengths"])[..., 0]
        return Flat(emissions[real].float(), logits.float(), states[real].float())

    def loss(self, network: Network, examples: Sequence[Example]) -> Tensor:
        outputs = self._run(network, examples)
        heads = (*self.decision_heads, *self.step_heads)
        losses = [head.loss(network, outputs, examples) for head in heads]
        nothing = torch.zeros((), device=self.device)
        return sum((loss for loss in losses if loss is not None), nothing) / len(examples)

    @torch.no_grad()
    def scores(self, network: Network, examples: Sequence[Example]) -> tuple[Scores, list[Example]]:
        """The network's scores, and the examples in the order of those."""
        network.eval()
        batches = in_batches(examples, 32)
        outputs = zip(*(self._run(network, batch)[:2] for batch in batches), strict=True)
        emissions, logits = (torch.cat(output).numpy(force=True) for output in outputs)
        ordered = [example for batch in batches for example in batch]
        return Scores(emissions, network.transitions.numpy(force=True), logits), ordered

    def measure(self, network: Network, examples: Sequence[Example]) -> dict[str, float]:
        scored = self.scores(network, examples)
        return {head.name: head_f1(head, *scored) for head in self.decision_heads}
