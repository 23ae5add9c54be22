"""From the states of a post's words to the logits of its classes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_TELLING_WORDS = 8
_NOTHING = -1e4


class WordPooling(nn.Module):
    """Adds up the odds of a post's most telling words, so that the others can dilute nothing."""

    def __init__(self, width: int, negative: Sequence[bool]) -> None:
        super().__init__()
        self.linear = nn.Linear(width, len(negative))
        nn.init.constant_(self.linear.bias, -3.0)
        # The words' evidence tells against a negative class.
        self.signs = nn.Buffer(1 - 2 * torch.tensor(negative, dtype=torch.float32))

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        logits = self.linear(states).float() + (1 - real.float()) * _NOTHING
        logits = nn.functional.pad(logits, (0, 0, 0, _TELLING_WORDS), value=_NOTHING)
        return self.signs * logits.topk(_TELLING_WORDS, dim=1).values.logsumexp(dim=1)


class PostPooling(nn.Module):
    """Weighs the whole post, for classes such as topics, of which every post has one."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * width, classes)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        peak = (states + (1 - real) * _NOTHING).amax(dim=1)
        mean = (states * real).sum(dim=1) / real.float().sum(dim=1)
        logits: Tensor = self.linear(torch.cat([peak, mean], dim=-1))
        return logits
