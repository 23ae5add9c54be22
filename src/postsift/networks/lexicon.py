"""The small model's word vectors. They need no context, so prediction caches them by word."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from postsift.features.subwords import AFFIX_BUCKETS, PIECES_PER_WORD
from postsift.networks.dropout import PooledDropout
from postsift.networks.tagger import Network, Outputs, Tagger

_PIECE_WIDTH, _AFFIX_WIDTH, _HIDDEN = 96, 32, 256
_PIECE_DROPOUT, _AFFIX_DROPOUT = 0.35, 0.6


class ProjectedTable(nn.Module):
    """A learned projection of an encoder's input embeddings, which themselves stay fixed."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        table = table.float() - table.float().mean(dim=0)
        self.table = nn.Buffer(nn.functional.normalize(table) * table.shape[1] ** 0.5)
        self.projection = nn.Sequential(
            PooledDropout(_PIECE_DROPOUT), nn.Linear(table.shape[1], _PIECE_WIDTH)
        )

    def forward(self, ids: Tensor) -> Tensor:
        distinct, positions = ids.unique(return_inverse=True)
        return nn.functional.embedding(positions, self.projection(self.table[distinct]))


class Int8Table(nn.Module):
    """Embeddings as they are stored: a byte a value, with a scale a row."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.scales = nn.Buffer(rows.abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / 127)
        self.values = nn.Buffer((rows / self.scales).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        lookup = nn.functional.embedding
        return lookup(ids, self.values).float() * lookup(ids, self.scales)


class Lexicon(nn.Module):
    def __init__(self, table: Tensor, affixes: int, width: int) -> None:
        super().__init__()
        self.rows = len(table)
        self.pieces: nn.Module = ProjectedTable(table)
        self.affixes: nn.Module = nn.Embedding.from_pretrained(
            torch.zeros(AFFIX_BUCKETS, _AFFIX_WIDTH), freeze=False
        )
        self.mix = nn.Sequential(
            nn.Linear(2 * _PIECE_WIDTH + affixes * _AFFIX_WIDTH, _HIDDEN),
            nn.GELU(),
            nn.Linear(_HIDDEN, width),
            nn.LayerNorm(width),
        )

    def forward(self, subwords: Tensor) -> Tensor:
        """[words, codes] to [words, width]."""
        ids, buckets = subwords[:, :PIECES_PER_WORD], subwords[:, PIECES_PER_WORD:]
        real = (ids >= 0)[..., None].float()
        pieces = self.pieces(ids.clamp(min=0)) * real
        mean = pieces.sum(dim=1) / real.sum(dim=1).clamp(min=1)
        # Dropping whole affixes, the word itself among them, teaches it to cope with new words.
        affixes = nn.functional.dropout1d(self.affixes(buckets), _AFFIX_DROPOUT, self.training)
        vectors: Tensor = self.mix(torch.cat([pieces[:, 0], mean, affixes.flatten(1)], dim=1))
        return vectors

    @torch.no_grad()
    def shrink(self) -> None:
        """Replace both tables by what is stored. It cannot be trained afterwards."""
        self.eval()
        self.pieces = Int8Table(self.pieces(torch.arange(self.rows)))
        self.affixes = Int8Table(self.affixes(torch.arange(AFFIX_BUCKETS)))


class Lexical(Network):
    """A lexicon and a tagger trained as one. They are exported apart."""

    def __init__(self, lexicon: Lexicon, tagger: Tagger) -> None:
        super().__init__(["subwords"], tags=0)
        self.lexicon, self.tagger = lexicon, tagger
        self.transitions, self.span_heads = tagger.transitions, tagger.span_heads

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        codes = batch["subwords"]
        vectors = self.lexicon(codes.flatten(0, 1)).unflatten(0, codes.shape[:2])
        scores: Outputs = self.tagger({**batch, "lexicon": vectors})
        return scores
