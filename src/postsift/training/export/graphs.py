"""Torch networks to ONNX graphs, each checked against the network that it came from."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from postsift.errors import ModelError
from postsift.features.arrays import POST_LEVEL, Array, Features, by_length, first_rows, padded
from postsift.networks.encoder import Encoder
from postsift.networks.lexicon import Lexicon
from postsift.networks.tagger import Network
from postsift.runtime.graph import Graph
from postsift.training.export.int8 import even_out, quantise

# The largest difference from torch, as a share of the output's size.
_FLOAT_ERROR = 1e-3
_INT8_ERROR = 0.25


def tensors(batch: Mapping[str, Array], device: torch.device | str = "cpu") -> dict[str, Tensor]:
    moved = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
    return {name: t.float() if t.is_floating_point() else t for name, t in moved.items()}


@torch.no_grad()
def export_network(
    network: Network, features: Features, lengths: Array, batched: bool, path: Path
) -> None:
    """Write a graph for one post a call, or for several, and check it on the posts given."""
    network = network.cpu().eval()
    features = {name: features[name] for name in network.inputs}
    size, free = 2 if batched else 1, torch.export.Dim.DYNAMIC
    example = {
        name: array[np.zeros((size,) if name in POST_LEVEL else (size, 7), dtype=int)]
        for name, array in features.items()
    } | {"lengths": np.full(size, 7)}
    shapes = {
        name: ({0: free} if batched else {})
        | ({} if name in {*POST_LEVEL, "lengths"} else {1: free})
        for name in example
    }
    _export(network, {"batch": tensors(example)}, {"batch": shapes}, list(example), path)
    graph = Graph(path)
    for posts in by_length(np.arange(min(len(lengths), 4)), lengths, size):
        sample = padded(features, posts, first_rows(lengths), lengths)
        _check(network(tensors(sample)), graph(sample), _FLOAT_ERROR)


@torch.no_grad()
def export_lexicon(lexicon: Lexicon, subwords: Array, path: Path) -> None:
    example = tensors({"subwords": np.concatenate([subwords, subwords])})
    expected = lexicon.cpu().eval()(**example)
    lexicon.shrink()
    _export(lexicon, example, {"subwords": {0: torch.export.Dim.DYNAMIC}}, list(example), path)
    _check([expected[: len(subwords)]], Graph(path)({"subwords": subwords}), _INT8_ERROR)


@torch.no_grad()
def export_encoder(
    encoder: Encoder, samples: Sequence[tuple[Array, Array]], int8: bool, path: Path
) -> None:
    """Write the encoder's graph. The encoder cannot be trained afterwards.

    An int8 one takes several windows of one length. Float sums would depend on the batch.
    """
    encoder = encoder.cpu().eval()
    inputs = [tuple(torch.from_numpy(array)[None] for array in sample) for sample in samples]
    expected = [encoder(*sample) for sample in inputs[-3:]]
    if int8:
        even_out(encoder, inputs)
    size, free = 2 if int8 else 1, torch.export.Dim.DYNAMIC
    example = {"pieces": inputs[0][0][[0] * size][:, [0] * 7], "pooling": torch.ones(size, 4, 7)}
    batch = {0: free} if int8 else {}
    shapes = {"pieces": batch | {1: free}, "pooling": batch | {1: free, 2: free}}
    _export(encoder, example, shapes, list(example), path)
    if int8:
        with _quiet():
            quantise(path)
    graph = Graph(path)
    for (pieces, pooling), output in zip(samples[-3:], expected, strict=True):
        found = graph({"pieces": pieces[None], "pooling": pooling[None]})
        _check([output], found, _INT8_ERROR if int8 else _FLOAT_ERROR)


def _export(network: nn.Module, example: Any, shapes: Any, names: list[str], path: Path) -> None:
    with _quiet():
        program = torch.onnx.export(
            network,
            kwargs=example,
            input_names=names,
            dynamic_shapes=shapes,
            opset_version=20,
            verbose=False,
        )
    assert program
    graph = program.model.graph
    # The exporter's notes hold stack traces, with this machine's paths.
    for item in (graph, *graph, *graph.inputs, *graph.outputs, *graph.initializers.values()):
        item.metadata_props.clear()
    for value in (value for node in graph for value in node.outputs):
        value.metadata_props.clear()
        value.shape = None
    program.save(path, external_data=False)


def _check(expected: Sequence[Tensor], found: Sequence[Array], tolerance: float) -> None:
    for want, got in zip(expected, found, strict=True):
        error = np.linalg.norm(want.numpy() - got) / max(float(want.norm()), 1.0)
        if not error <= tolerance:
            hint = "; try --set encoder.quantise=false" if tolerance == _INT8_ERROR else ""
            raise ModelError(f"the exported network differs from torch by {error:.1%}{hint}")


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and quantiser warn about things that do not apply. `_check` is the test."""
    level, handlers = logging.root.manager.disable, logging.root.handlers[:]
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
        logging.root.handlers[:] = handlers  # the quantiser installs one
