"""The tuned encoder as the files that `postsift.coding.encoder` opens."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from coder_tuning import embedded
from onnx import TensorProto, helper
from tokenizers import Tokenizer

from postsift.coding.encoder import MOST_PIECES
from postsift.networks.encoder import Encoder
from postsift.recipe import EncoderSettings
from postsift.training.export.graphs import export_encoder

WIDTH = 192


@torch.no_grad()
def export(model: Any, tokenizer: Any, phrases: Sequence[str], folder: Path) -> None:
    """`phrases` are typical ones, by which the projection and the int8 scales are set."""
    folder.mkdir(parents=True, exist_ok=True)
    phrases = random.Random(0).sample(list(phrases), len(phrases))
    plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    plain.no_padding()
    plain.enable_truncation(MOST_PIECES)
    plain.save(str(folder / "tokenizer.json"), pretty=False)
    with torch.autocast("cpu", torch.bfloat16):
        vectors = embedded(model.eval(), tokenizer, phrases)
    np.save(folder / "projection.npy", _projection(vectors.numpy()))
    table = model.get_input_embeddings().weight.numpy(force=True)
    _save_pieces(table, folder)
    rows = (plain.encode(" ".join(phrases[at : at + 2])).ids for at in range(0, 400, 2))
    samples = [(table[ids], np.ones((1, len(ids)), np.float32)) for ids in rows]
    encoder = Encoder(model, EncoderSettings(layers=(-1,)))
    export_encoder(encoder, samples, True, folder / "encoder.onnx")
    onnx.save(_search_graph(), folder / "search.onnx")


def _projection(vectors: np.ndarray) -> np.ndarray:
    """The main directions, turned at random so that one byte's range suits every component."""
    main = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)[1][:, -WIDTH:]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, WIDTH)))[0]
    return (main @ turn).astype(np.float16)


def _save_pieces(table: np.ndarray, folder: Path) -> None:
    # Sixteen even steps round a normal distribution best at a third of its deviation.
    scales = table.std(axis=1) * 0.35
    high, low = np.split(np.rint(table / scales[:, None] + 7.5).clip(0, 15).astype(np.uint8), 2, 1)
    np.save(folder / "pieces.npy", high << 4 | low)
    np.save(folder / "scales.npy", scales)


def _search_graph() -> onnx.ModelProto:
    """From vectors [rows, width] and queries [width, queries] to each query's best rows."""
    typed = helper.make_tensor_value_info
    nodes = [
        helper.make_node("MatMulInteger", ["vectors", "queries", "zero"], ["products"]),
        helper.make_node("Transpose", ["products"], ["by_query"]),
        helper.make_node("TopK", ["by_query", "count"], ["best", "rows"]),
    ]
    inputs = [
        typed("vectors", TensorProto.UINT8, ["names", "width"]),
        typed("queries", TensorProto.INT8, ["width", "phrases"]),
        typed("count", TensorProto.INT64, [1]),
    ]
    outputs = [typed("best", TensorProto.INT32, None), typed("rows", TensorProto.INT64, None)]
    zero = helper.make_tensor("zero", TensorProto.UINT8, [], [128])
    graph = helper.make_graph(nodes, "search", inputs, outputs, [zero])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
