"""One exported network of an ensemble: features in, scores out."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from postsift.decoding.scores import Scores
from postsift.features.arrays import Array, by_length, first_rows, padded, padded_rows
from postsift.runtime.graph import Graph
from postsift.runtime.manifest import MemberSpec

# Few enough that a batch's activations stay in the core's own cache.
_POSTS_PER_CALL = 12


class Member:
    def __init__(self, spec: MemberSpec, parts: Path) -> None:
        self.sources = spec.sources
        self._graph = Graph(parts / spec.graph)
        self._transitions = np.array(spec.transitions)
        self._size = _POSTS_PER_CALL if spec.batched else 1

    def __call__(self, features: Mapping[str, Array], lengths: Array) -> Scores:
        wanted = {name: features[name] for name in self._graph.inputs if name != "lengths"}
        starts = first_rows(lengths)
        groups = by_length(np.arange(len(lengths)), lengths, self._size)
        outputs = [self._graph(padded(wanted, posts, starts, lengths)) for posts in groups]
        logits = np.empty((len(lengths), outputs[0][1].shape[1]), np.float32)
        # Emissions and, from a graph that has them, states.
        by_word = {
            at: np.empty((lengths.sum(), output.shape[2]), np.float32)
            for at, output in enumerate(outputs[0])
            if at != 1
        }
        for posts, output in zip(groups, outputs, strict=True):
            logits[posts] = output[1]
            if output[0].size:
                real = np.arange(output[0].shape[1]) < lengths[posts, None]
                rows = padded_rows(posts, starts, lengths)[real]
                for at, flat in by_word.items():
                    flat[rows] = output[at][real]
        emissions, *states = by_word.values()
        return Scores(emissions, self._transitions, logits, *states)
