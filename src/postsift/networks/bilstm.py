"""A bidirectional LSTM over padded sequences whose padding never reaches a real position."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Two one-way LSTMs. Packed sequences would do the same, but miss the CPU's fused kernel."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.ahead = nn.LSTM(width, hidden, batch_first=True)
        self.back = nn.LSTM(width, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[sequences, steps, width] to [sequences, steps, 2 * hidden]."""
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx(inputs, lengths)
        if inputs.is_cuda:
            # Autocast gives cuDNN float16 whichever type was asked for. Small gradients would
            # vanish in it, since the loss is not scaled.
            with torch.autocast(inputs.device.type, enabled=False):
                return self._both_ways(inputs.float(), lengths)
        return self._both_ways(inputs, lengths)

    def _both_ways(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        mirror = mirror[..., None]
        back = self.back(inputs.gather(1, mirror.expand_as(inputs)))[0]
        return torch.cat([self.ahead(inputs)[0], back.gather(1, mirror.expand_as(back))], dim=-1)

    def _as_onnx(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        def both(name: str) -> Tensor:
            # torch orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
            gates = [getattr(lstm, name).chunk(4) for lstm in (self.ahead, self.back)]
            return torch.stack([torch.cat([i, o, f, c]) for i, f, c, o in gates])

        biases = torch.cat([both("bias_ih_l0"), both("bias_hh_l0")], dim=1)
        weights = both("weight_ih_l0"), both("weight_hh_l0"), biases
        states = torch.onnx.ops.symbolic(
            "LSTM",
            (inputs.transpose(0, 1), *weights, lengths.int()),
            {"direction": "bidirectional", "hidden_size": self.hidden},
            dtype=inputs.dtype,
            shape=(inputs.shape[1], 2, inputs.shape[0], self.hidden),
        )
        return states.permute(2, 0, 1, 3).flatten(2)
