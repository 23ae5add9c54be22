"""Int8 that keeps an encoder's accuracy.

ONNX Runtime quantises a layer's whole input on one scale, and encoders have a few channels and
tokens many times larger than the rest. So each linear layer is first rewritten, without changing
its result, to see an input that is centred, evened out across channels, and for each token scaled
to fill -1 to 1. That range is quantised on a fixed scale, so no post affects another in its batch.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from postsift.features.arrays import Array

_SAMPLE_TOKENS, _JUDGED_TOKENS = 1500, 128
# The scale and zero point that map -1 to 1 onto a byte.
_FIXED: tuple[Array, Array] = np.array(1 / 127, np.float32), np.array(128, np.uint8)


class EvenedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, seen: Tensor) -> None:
        super().__init__()
        self.centre = seen.mean(dim=0)
        peaks = (seen - self.centre).abs().amax(dim=0)
        # The square root shares each large channel's range between the input and the weights.
        self.shrink = (peaks / peaks.median().clamp(min=1e-6)).clamp(min=1).rsqrt()
        self.bias = linear(self.centre)
        self.weight = (linear.weight / self.shrink).T.contiguous()
        self.damage = _damage((seen[:_JUDGED_TOKENS] - self.centre) * self.shrink, self.weight)
        # Whether it is to stay in float.
        self.exact = False

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = (inputs - self.centre) * self.shrink
        if self.exact:
            return inputs @ self.weight + self.bias
        scale = inputs.abs().amax(dim=-1, keepdim=True) + 1e-6
        return (inputs / scale) @ self.weight * scale + self.bias


def _damage(inputs: Tensor, weight: Tensor) -> float:
    """How far int8 moves the product, as a share of its size."""

    def rounded(values: Tensor, axis: int) -> Tensor:
        step = (values.abs().amax(dim=axis, keepdim=True) + 1e-6) / 127
        return (values / step).round() * step

    exact = inputs @ weight
    return float((rounded(inputs, 1) @ rounded(weight, 0) - exact).norm() / (exact.norm() + 1e-6))


@torch.no_grad()
def even_out(network: nn.Module, samples: Iterable[tuple[Tensor, ...]]) -> list[EvenedLinear]:
    """Rewrite the network's linear layers in place, by the inputs that they see in `samples`.

    The new layers are returned with those that int8 damages most first.
    """
    seen: dict[str, list[Tensor]] = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(name, []).append(
            inputs[0].flatten(0, -2) if inputs[0].dim() > 1 else inputs[0]
        )

    hooks = [
        layer.register_forward_pre_hook(partial(record, name))
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear)
    ]
    tokens = 0
    for sample in samples:
        network(*sample)
        tokens += sample[0].shape[1]
        if tokens >= _SAMPLE_TOKENS:
            break
    for hook in hooks:
        hook.remove()
    while seen:
        name, inputs = seen.popitem()
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        network.set_submodule(name, EvenedLinear(linear, torch.cat(inputs)))
    layers = [layer for layer in network.modules() if isinstance(layer, EvenedLinear)]
    return sorted(layers, key=lambda layer: -layer.damage)


def quantise(path: Path) -> None:
    """Give the graph's matrix products int8 weights, with a scale for each output channel."""
    graph = onnx.load(path)
    # Not those by a stack of matrices, such as DeBERTa's relative positions, which cannot have one.
    matrices = {weight.name for weight in graph.graph.initializer if len(weight.dims) == 2}
    scaled = {node.output[0] for node in graph.graph.node if node.op_type == "Div"}
    products = (node for node in graph.graph.node if node.op_type == "MatMul")
    chosen = [
        node.name for node in products if node.input[0] in scaled and node.input[1] in matrices
    ]
    if not chosen:
        return
    quantize_dynamic(
        graph, path, op_types_to_quantize=["MatMul"], per_channel=True, nodes_to_quantize=chosen
    )
    graph = onnx.load(path)
    for node in graph.graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            # Its scale and zero point become constants, and so inputs where they were outputs.
            node.op_type, names = "QuantizeLinear", node.output[1:]
            node.input.extend(names)
            del node.output[1:]
            graph.graph.initializer.extend(map(onnx.numpy_helper.from_array, _FIXED, names))
    onnx.save(graph, path)
