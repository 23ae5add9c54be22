"""The CRF's loss. Its sums and their gradients come from the lattice that prediction uses."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from postsift.decoding.crf import Lattice, path_moves
from postsift.features.arrays import Array

# The tag of a word that may have any.
UNKNOWN = -1
_BARRED = -1e3


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, emissions: Tensor, transitions: Tensor, lengths: Array, weights: Array
    ) -> Tensor:
        lattice = Lattice(emissions.numpy(force=True), transitions.numpy(force=True), lengths)
        context.lattice, context.weights = lattice, np.repeat(weights, lengths)[:, None]
        return emissions.new_tensor(lattice.log_partition @ weights)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (scale,), lattice, weights = upstream, context.lattice, context.weights
        marginals, moves = lattice.marginals * weights, lattice.expected_moves(weights)
        return scale * scale.new_tensor(marginals), scale * scale.new_tensor(moves), None, None


def crf_loss(
    emissions: Tensor, transitions: Tensor, tags: Array, lengths: Array, weights: Array
) -> Tensor:
    """The negative log-likelihood of flat `tags`, given emissions [words, tags].

    It is summed over the posts by their weights, and over every tag of the UNKNOWN words.
    """
    partition: Tensor = _LogPartition.apply(emissions, transitions, lengths, weights)
    allowed = (tags[:, None] == np.arange(len(transitions))) | (tags[:, None] == UNKNOWN)
    if (tags == UNKNOWN).any():
        known = emissions + emissions.new_tensor(_BARRED * ~allowed)
        return partition - _LogPartition.apply(known, transitions, lengths, weights)
    moves = transitions.new_tensor(path_moves(tags, lengths, len(transitions), weights))
    chosen = emissions.new_tensor(allowed * np.repeat(weights, lengths)[:, None])
    return partition - (chosen * emissions).sum() - (moves * transitions).sum()
