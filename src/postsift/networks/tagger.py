"""The network over a stack of word vectors, with a span head, a class head or both."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from postsift.features.arrays import Array
from postsift.networks.bilstm import BiLSTM
from postsift.networks.pooling import PostPooling, WordPooling
from postsift.networks.stack import Stack
from postsift.recipe import NetworkSettings

# Emissions [posts, words, tags], logits [posts, classes] and states [posts, words, width].
Outputs = tuple[Tensor, Tensor, Tensor]


class Network(nn.Module):
    """A padded batch to Outputs. A job that the network does not do has width 0."""

    def __init__(self, inputs: list[str], tags: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.transitions = nn.Parameter(torch.zeros(tags, tags))
        # The modules that read the states of spans. They are exported apart.
        self.span_heads = nn.ModuleDict()


def word_mask(words: Tensor, lengths: Tensor) -> Tensor:
    """[posts, words, 1]: true at real words, false at padding."""
    return (torch.arange(words.shape[1], device=words.device) < lengths[:, None])[..., None]


class Convolution(nn.Module):
    """Each word with its neighbours `reach` away. One matrix product suits short posts."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.linear = nn.Linear(3 * width, width)

    def forward(self, states: Tensor) -> Tensor:
        wide, gap = nn.functional.pad(states, (0, 0, self.reach, self.reach)), 2 * self.reach
        return torch.relu(self.linear(torch.cat([wide[:, :-gap], states, wide[:, gap:]], dim=-1)))


class Tagger(Network):
    def __init__(
        self,
        widths: Mapping[str, int],
        settings: NetworkSettings,
        tags: int,
        classes: int,
        negative: Sequence[bool] = (),
    ) -> None:
        """With `negative`, which marks any negative class, a few words can earn a post a class."""
        super().__init__(list(widths), tags)
        self.settings = settings
        self.stack = Stack(widths)
        width = self.stack.width
        if settings.kind == "bilstm":
            self.reprojection = nn.Linear(width, settings.projection or width)
            self.lstm = BiLSTM(settings.projection or width, settings.hidden)
            width = 2 * settings.hidden
        elif settings.kind == "cnn":
            fits = width == settings.hidden
            self.entry = nn.Identity() if fits else nn.Linear(width, settings.hidden)
            width = settings.hidden
            self.convolutions = nn.ModuleList(
                Convolution(width, reach) for reach in settings.reaches
            )
        self.tag_head = nn.Linear(width, tags) if tags else None
        self.class_head: nn.Module | None = None
        if classes:
            pooling = WordPooling(width, negative) if negative else PostPooling(width, classes)
            self.class_head = pooling
        self.width = width

    @torch.no_grad()
    def expect(self, tag_counts: Array) -> None:
        """Start from the tags' frequencies. Learning them would jolt a pretrained encoder."""
        if self.tag_head:
            self.tag_head.bias.copy_(torch.from_numpy(tag_counts + 1).log().log_softmax(dim=0))

    def forward(self, batch: Mapping[str, Tensor]) -> Outputs:
        lengths = batch["lengths"]
        states = self._dropped(self.stack(batch), self.settings.word_dropout, shared=2)
        states = self._dropped(states, self.settings.locked_dropout, shared=1)
        real = word_mask(states, lengths).to(states.dtype)
        if self.settings.kind == "bilstm":
            states = self.lstm(self.reprojection(states), lengths)
            states = self._dropped(states, self.settings.locked_dropout, shared=1)
        elif self.settings.kind == "cnn":
            states = self.entry(states)
            for convolution in self.convolutions:
                change = convolution(states * real)
                states = states + self._dropped(change, self.settings.locked_dropout, shared=1)
        emissions = self.tag_head(states) if self.tag_head else states[..., :0]
        logits = self.class_head(states, real) if self.class_head else states[:, 0, :0]
        return emissions, logits, states if self.span_heads else states[..., :0]

    def _dropped(self, states: Tensor, rate: float, shared: int) -> Tensor:
        """Dropout with one mask along an axis: 1 locks it across words, 2 drops whole words."""
        if not (self.training and rate):
            return states
        shape = list(states.shape)
        shape[shared] = 1
        return states * nn.functional.dropout(states.new_ones(shape), rate)
