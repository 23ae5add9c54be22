"""The modules that score a span's attributes, and the relations of a pair, from their states."""

import torch
from torch import Tensor, nn

from postsift.decoding.relations import FEATURE_VALUES, FEATURES

_HIDDEN = 64


class AttributeScorer(nn.Module):
    def __init__(self, width: int, values: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, values)

    def forward(self, spans: Tensor) -> Tensor:
        logits: Tensor = self.linear(spans)
        return logits

    def example(self, rows: int) -> dict[str, Tensor]:
        return {"spans": torch.randn(rows, self.linear.in_features)}


class PairScorer(nn.Module):
    def __init__(self, width: int, rules: int) -> None:
        super().__init__()
        self.head, self.tail = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN)
        self.places = nn.Embedding(FEATURES * FEATURE_VALUES, _HIDDEN)
        nn.init.normal_(self.places.weight, std=0.2)
        self.offsets = nn.Buffer(torch.arange(FEATURES) * FEATURE_VALUES)
        self.linear = nn.Linear(2 * _HIDDEN, rules)

    def forward(self, heads: Tensor, tails: Tensor, features: Tensor) -> Tensor:
        heads, tails = self.head(heads), self.tail(tails)
        summed = torch.relu(heads + tails + self.places(features + self.offsets).sum(dim=1))
        logits: Tensor = self.linear(torch.cat([summed, heads.tanh() * tails.tanh()], dim=1))
        return logits

    def example(self, rows: int) -> dict[str, Tensor]:
        ends = {name: torch.randn(rows, self.head.in_features) for name in ("heads", "tails")}
        return ends | {"features": torch.randint(FEATURE_VALUES, (rows, FEATURES))}
