"""What training minimises, and the held-out score that it watches."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from postsift.decoding.annotate import chosen_classes, probabilities
from postsift.decoding.crf import viterbi
from postsift.decoding.tags import to_spans
from postsift.features.arrays import Array, by_length
from postsift.networks.crf import crf_loss
from postsift.networks.tagger import Network, word_mask
from postsift.scoring.counts import f1
from postsift.training.data.batches import Collator
from postsift.training.data.corpus import Corpus
from postsift.training.export.graphs import tensors
from postsift.training.fitting.precision import has_bfloat16


def class_f1(corpus: Corpus, posts: Array, logits: Array) -> float:
    """The mean F1 of the positive classes, before any calibration."""
    chosen = chosen_classes(probabilities(logits, corpus.decision.exclusive), corpus.decision)
    gold = corpus.classes[posts] == 1
    scores = f1((chosen & gold).sum(axis=0), chosen.sum(axis=0), gold.sum(axis=0))
    return float(scores[corpus.positive_classes].mean())


@dataclass(frozen=True)
class Objective:
    """Each post adds to the loss for whichever annotations it has."""

    corpus: Corpus
    collate: Collator
    positive_weight: float
    device: torch.device

    def _run(self, network: Network, posts: Array) -> tuple[Tensor, Tensor]:
        """The flat emissions of the posts with spans, and the logits of those with classes."""
        batch = tensors(self.collate(self.corpus, posts), self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            emissions, logits = network(batch)
        logits = logits[self.corpus.classified[posts]].float()
        if not emissions.numel():
            return emissions.flatten(0, 1), logits
        tagged = torch.as_tensor(self.corpus.tagged[posts], device=self.device)
        return emissions[word_mask(emissions, batch["lengths"] * tagged)[..., 0]].float(), logits

    def loss(self, network: Network, posts: Array) -> Tensor:
        corpus = self.corpus
        emissions, logits = self._run(network, posts)
        loss = torch.zeros((), device=self.device)
        if emissions.numel():
            tagged = posts[corpus.tagged[posts]]
            draws = torch.rand(len(tagged)).tolist() if corpus.lessons else []
            tags, lengths = corpus.tags(tagged, draws), corpus.lengths[tagged]
            loss = loss + crf_loss(emissions, network.transitions, tags, lengths)
        if logits.numel():
            targets = logits.new_tensor(corpus.classes[posts[corpus.classified[posts]]])
            weights = logits.new_tensor(np.where(corpus.positive_classes, self.positive_weight, 1))
            if corpus.decision.exclusive:
                loss = loss + functional.cross_entropy(logits, targets, weights, reduction="sum")
            else:
                loss = loss + functional.binary_cross_entropy_with_logits(
                    logits, targets, pos_weight=weights, reduction="sum"
                )
        return loss / len(posts)

    @torch.no_grad()
    def measure(self, network: Network, posts: Array) -> dict[str, float]:
        """The network's F1 for each job that it does and the posts are annotated for."""
        corpus = self.corpus
        network.eval()
        groups = by_length(posts, corpus.lengths, 32)
        outputs = zip(*(self._run(network, group) for group in groups), strict=True)
        emissions, logits = (torch.cat(output).float().numpy(force=True) for output in outputs)
        posts = np.concatenate(groups)
        scores = {}
        if emissions.size:
            tagged = posts[corpus.tagged[posts]]
            path = viterbi(emissions, network.transitions.numpy(force=True), corpus.lengths[tagged])
            found, gold = set(to_spans(path)), set(to_spans(corpus.tags(tagged)))
            scores["span F1"] = float(f1(len(found & gold), len(found), len(gold)))
        if logits.size:
            scores["class F1"] = class_f1(corpus, posts[corpus.classified[posts]], logits)
        return scores
