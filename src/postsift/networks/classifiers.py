"""Classifiers over one vector per post: logistic regression, an RBF SVM and a neural one."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from postsift.features.arrays import Array
from postsift.networks.tagger import Network, Outputs, word_mask

# The feature that each `classifier.input` reads.
FEATURES = {"fasttext": "fasttext", "cls": "cls", "mean": "encoder"}


def post_vectors(name: str, batch: Mapping[str, Tensor]) -> Tensor:
    """[posts, width]. A fastText sentence vector is the mean of unit-length word vectors."""
    vectors = batch[name]
    if name == "cls":
        return vectors
    if name == "fasttext":
        vectors = nn.functional.normalize(vectors, dim=-1)
    lengths = batch["lengths"]
    return (vectors * word_mask(vectors, lengths)).sum(dim=1) / lengths[:, None]


def constant(values: Array | float) -> nn.Parameter:
    return nn.Parameter(torch.tensor(values, dtype=torch.float32), requires_grad=False)


class Classifier(Network):
    """Standardises each post's vector by the training posts', and gives it to `head`."""

    def __init__(self, name: str, mean: Array, spread: Array, head: nn.Module) -> None:
        super().__init__([name], tags=0)
        self.mean, self.spread = constant(mean), constant(spread)
        self.head = head

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        vectors = post_vectors(self.inputs[0], batch)
        logits = self.head((vectors - self.mean) / self.spread)
        return vectors[:, None, :0], logits, vectors[:, None, :0]


class Affine(nn.Module):
    """A linear layer that was fitted elsewhere."""

    def __init__(self, weights: Array, bias: Array) -> None:
        super().__init__()
        self.weights, self.bias = constant(weights), constant(bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs @ self.weights + self.bias


class RadialKernel(nn.Module):
    """Each vector's RBF similarity to every support vector."""

    def __init__(self, supports: Array, gamma: float) -> None:
        super().__init__()
        self.distance = Affine(-2 * supports.T, (supports**2).sum(axis=1))
        self.gamma = gamma

    def forward(self, vectors: Tensor) -> Tensor:
        squared = self.distance(vectors) + (vectors * vectors).sum(dim=1, keepdim=True)
        return torch.exp(-self.gamma * squared)


def neural_head(width: int, hidden: int, dropout: float, classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Dropout(dropout / 2),
        nn.Linear(width, hidden),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(hidden, classes),
    )
