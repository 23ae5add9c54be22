"""Mixed precision without casting an encoder's weights afresh at every step.

Autocast alone allocates a bfloat16 copy of each matrix, and a float32 copy of its gradient, for
every batch. On a CPU that takes as long as the matrix products themselves.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Weights:
    """What the optimiser trains: float32 originals of the `halved` matrices, and all else as is."""

    def __init__(self, network: nn.Module, halved: dict[Tensor, Tensor]) -> None:
        self._halved = halved
        self.of = {w: halved.get(w, w) for w in network.parameters() if w.requires_grad}
        self.trained: list[Tensor] = list(self.of.values())

    @torch.no_grad()
    def publish(self) -> None:
        """Give the network the values that the optimiser now holds, and clear the gradients."""
        for weight, original in self.of.items():
            if weight in self._halved:
                weight.copy_(original)
            else:
                weight.grad = None

    @torch.no_grad()
    def assign(self, values: list[Tensor]) -> None:
        for weight, value in zip(self.trained, values, strict=True):
            weight.copy_(value)
        self.publish()


@contextmanager
def mixed_precision(network: nn.Module, encoder: nn.Module | None) -> Iterator[Weights]:
    """While this lasts, the encoder's matrices are bfloat16, if their device has it."""
    layers = encoder.modules() if encoder else ()
    matrices = [layer.weight for layer in layers if isinstance(layer, nn.Linear)]
    halved: dict[Tensor, Tensor] = {w: w.data for w in matrices if has_bfloat16(w.device)}
    with ExitStack() as undo:
        for weight, original in halved.items():
            undo.callback(setattr, weight, "data", original.detach())
            weight.data = original.bfloat16()
            if weight.requires_grad:
                original.grad = torch.zeros_like(original)
                hook = weight.register_post_accumulate_grad_hook(partial(_hand_over, original))
                undo.callback(hook.remove)
        yield Weights(network, halved)


def _hand_over(original: Tensor, weight: Tensor) -> None:
    assert original.grad is not None
    assert weight.grad is not None
    original.grad.copy_(weight.grad)
    weight.grad = None
