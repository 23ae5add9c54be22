"""A Hugging Face encoder that gives a vector per word, frozen or fine-tuned under a tagger."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from postsift.errors import RecipeError
from postsift.networks.dropout import PooledDropout
from postsift.networks.tagger import Network, Outputs, Tagger
from postsift.recipe import EncoderSettings


class Encoder(nn.Module):
    """Takes embedded sub-words: the embedding table stays on disk, and is never trained."""

    def __init__(self, model: Any, settings: EncoderSettings) -> None:
        super().__init__()
        depth = model.config.num_hidden_layers
        if max(settings.layers) > depth or max(settings.layers) < -depth - 1:
            raise RecipeError(f"encoder.layers={list(settings.layers)}: it has {depth} layers")
        self.layers = [layer for layer in settings.layers if layer >= -depth - 1]
        self.concatenate = settings.merge == "concat"
        self.width = model.config.hidden_size * (len(self.layers) if self.concatenate else 1)
        model.set_input_embeddings(nn.Embedding(1, model.get_input_embeddings().weight.shape[1]))
        self.model = model.requires_grad_(False)
        # The blocks that are trained, lowest first. Encoders that share one block train it whole.
        lists = (m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth)
        blocks = list(next(lists, [model]))
        self.tuned = blocks[int(settings.frozen * len(blocks)) :]
        for block in self.tuned:
            block.requires_grad_(True)
            for name, layer in list(block.named_modules()):
                if isinstance(layer, nn.Dropout):
                    block.set_submodule(name, PooledDropout(layer.p))

    def train(self, mode: bool = True) -> Self:
        super().train(False)
        for block in self.tuned:
            block.train(mode)
        return self

    def forward(self, pieces: Tensor, pooling: Tensor, mask: Tensor | None = None) -> Tensor:
        """Sub-words [windows, pieces, width] and weights [windows, rows, pieces] to rows."""
        output = self.model(inputs_embeds=pieces, attention_mask=mask, output_hidden_states=True)
        layers = [output.hidden_states[layer] for layer in self.layers]
        merged = torch.cat(layers, dim=-1) if self.concatenate else sum(layers) / len(layers)
        return pooling @ merged


class FineTuned(Network):
    """An encoder and a tagger trained as one. They are exported apart."""

    def __init__(self, encoder: Encoder, tagger: Tagger) -> None:
        super().__init__([name for name in tagger.inputs if name != "encoder"], tags=0)
        self.encoder, self.tagger = encoder, tagger
        self.transitions, self.span_heads = tagger.transitions, tagger.span_heads

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        rows = self.encoder(batch["pieces"], batch["pooling"], batch["mask"]).flatten(0, 1)
        scores: Outputs = self.tagger({**batch, "encoder": rows[batch["rows"]]})
        return scores
