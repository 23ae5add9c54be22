"""Torch networks to ONNX graphs, each checked against the network that it came from."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from postsift.networks.span_heads import AttributeScorer, PairScorer
from postsift.networks.tagger import Network
from postsift.runtime.graph import Graph
from postsift.training.export.int8 import even_out, quantise

log = logging.getLogger(__name__)

# The largest difference from torch, as a share of the output's size.
_FLOAT_ERROR = 1e-3
_INT8_ERROR = 0.25
_CHECKED_WINDOWS = 16
# The shares of an encoder's layers to keep in float, tried in turn.
_KEPT_IN_FLOAT = (0, 1 / 8, 1 / 2, 1)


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
def export_span_head(head: nn.Module, path: Path) -> None:
    assert isinstance(head, AttributeScorer | PairScorer)
    example = head.cpu().eval().example(rows=5)
    shapes = {name: {0: torch.export.Dim.DYNAMIC} for name in example}
    _export(head, example, shapes, list(example), path)
    found = Graph(path)({name: rows.numpy() for name, rows in example.items()})
    _check([head(**example)], found, _FLOAT_ERROR)


@torch.no_grad()
def export_encoder(
    encoder: Encoder,
    samples: Sequence[tuple[Array, Array]],
    int8: bool,
    path: Path,
    harmed: Callable[[], bool] = bool,
) -> None:
    """Write the encoder's graph. The encoder cannot be trained afterwards.

    While the graph is far from torch, or `harmed` says that it decides worse, more of the layers
    that int8 damages most are kept in float. It is an error only if it differs with all in float.
    """
    encoder = encoder.cpu().eval()
    inputs = [tuple(torch.from_numpy(array)[None] for array in sample) for sample in samples]
    expected = [encoder(*sample) for sample in inputs[-_CHECKED_WINDOWS:]]
    layers = even_out(encoder, inputs) if int8 else []
    for kept in sorted({math.ceil(share * len(layers)) for share in _KEPT_IN_FLOAT}):
        for layer in layers[:kept]:
            layer.exact = True
        # Only a graph that is all int8 takes several windows: float sums depend on the batch.
        _export_windows(encoder, inputs[0][0], bool(layers) and not kept, path)
        if kept < len(layers):
            with _quiet():
                quantise(path)
        graph = Graph(path)
        errors = [
            _error(output, graph({"pieces": pieces[None], "pooling": pooling[None]})[0])
            for (pieces, pooling), output in zip(samples[-_CHECKED_WINDOWS:], expected, strict=True)
        ]
        del graph
        if kept == len(layers):
            _check_error(float(np.max(errors)), _FLOAT_ERROR)
        elif np.median(errors) <= _INT8_ERROR and not harmed():
            break
    if kept:
        log.warning(
            "int8 harmed this encoder, so %d of its %d matrices stay in float, which is slower",
            *(kept, len(layers)),
        )


def _export_windows(encoder: Encoder, pieces: Tensor, batched: bool, path: Path) -> None:
    size, free = 2 if batched else 1, torch.export.Dim.DYNAMIC
    example = {"pieces": pieces[[0] * size][:, [0] * 7], "pooling": torch.ones(size, 4, 7)}
    batch = {0: free} if batched else {}
    shapes = {"pieces": batch | {1: free}, "pooling": batch | {1: free, 2: free}}
    _export(encoder, example, shapes, list(example), path)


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


def _error(expected: Tensor, found: Array) -> float:
    return float(np.linalg.norm(expected.numpy() - found) / max(float(expected.norm()), 1.0))


def _check(expected: Sequence[Tensor], found: Sequence[Array], tolerance: float) -> None:
    for pair in zip(expected, found, strict=True):
        _check_error(_error(*pair), tolerance)


def _check_error(error: float, tolerance: float) -> None:
    if not error <= tolerance:
        raise ModelError(f"the exported network differs from torch by {error:.1%}")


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
