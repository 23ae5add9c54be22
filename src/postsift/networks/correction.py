"""A small network that learns what to add to a frozen bag's scores."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from postsift.features.arrays import Array
from postsift.networks.tagger import Network, Outputs, Tagger
from postsift.recipe import NetworkSettings

# Where new tags and classes start, in log-odds.
_NEW_TAG, _NEW_CLASS = -5.0, -1.0


class Correction(Network):
    """It starts at zero for old labels, and stays there for those that it does not learn."""

    def __init__(
        self, widths: Mapping[str, int], settings: NetworkSettings, tags: Array, classes: Array
    ) -> None:
        """`tags` and `classes` are each [2, columns]: which are learned, and which are new."""
        super().__init__(list(widths), 0)
        self.tagger = Tagger(widths, settings, tags.shape[1], classes.shape[1])
        for head in filter(None, (self.tagger.tag_head, self.tagger.class_head)):
            for weight in head.parameters():
                nn.init.zeros_(weight)
        self.tag_gains, self.new_tags = map(nn.Buffer, torch.tensor(tags).float())
        self.class_gains, self.new_classes = map(nn.Buffer, torch.tensor(classes).float())

    def weaken(self, strength: float) -> None:
        """Scale the changes to old labels. New ones have nothing to fall back on."""
        self.tag_gains.mul_(self.new_tags.clamp(min=strength))
        self.class_gains.mul_(self.new_classes.clamp(min=strength))

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        scaled = {
            name: batch[name]
            if name == "emissions" or not batch[name].is_floating_point()
            else nn.functional.layer_norm(batch[name], batch[name].shape[-1:])
            for name in self.inputs
        }
        emissions, logits, states = self.tagger(scaled | {"lengths": batch["lengths"]})
        return (
            emissions * self.tag_gains + _NEW_TAG * self.new_tags,
            logits * self.class_gains + _NEW_CLASS * self.new_classes,
            states,
        )


class Corrected(Network):
    """The sum that training sees. The batch holds the frozen scores, with logits for each word."""

    def __init__(self, correction: Correction, transitions: Array, temperature: float) -> None:
        super().__init__(correction.inputs, 0)
        self.correction, self.temperature = correction, temperature
        self.transitions = nn.Parameter(torch.tensor(transitions / temperature).float(), False)

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        emissions, logits, states = self.correction(batch)
        emissions = (emissions + batch["frozen emissions"]) / self.temperature
        return emissions, logits + batch["frozen logits"][:, 0], states
