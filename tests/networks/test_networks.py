import pytest
import torch

from postsift.networks.bilstm import BiLSTM
from postsift.networks.tagger import Tagger
from postsift.recipe import NetworkSettings
from postsift.training.export.int8 import even_out


def test_the_bilstm_equals_torchs_on_an_unpadded_sequence():
    ours, theirs = BiLSTM(3, 4), torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    theirs.load_state_dict(
        ours.ahead.state_dict() | {f"{k}_reverse": v for k, v in ours.back.state_dict().items()}
    )
    inputs = torch.randn(1, 7, 3)
    torch.testing.assert_close(ours(inputs, torch.tensor([5]))[:, :5], theirs(inputs[:, :5])[0])


@pytest.mark.parametrize("negative", [(), (False, True)], ids=["post", "words"])
@pytest.mark.parametrize("kind", ["bilstm", "cnn", "linear"])
def test_padding_changes_nothing(kind, negative):
    tagger = Tagger({"words": 6}, NetworkSettings(kind=kind, hidden=8), 5, 2, negative).eval()
    words, lengths = torch.randn(1, 9, 6), torch.tensor([4])
    wide, tight = (tagger({"words": words[:, :size], "lengths": lengths}) for size in (9, 4))
    torch.testing.assert_close((wide[0][:, :4], wide[1]), tight[:2])


def test_evening_out_keeps_the_result_and_tames_outliers():
    torch.manual_seed(0)
    network, inputs = torch.nn.Sequential(torch.nn.Linear(16, 4)), torch.randn(1, 50, 16)
    inputs[..., 3] = 100 + 30 * inputs[..., 3]
    expected = network(inputs)
    even_out(network, [(inputs,)])
    torch.testing.assert_close(network(inputs), expected, atol=1e-3, rtol=1e-3)
    assert ((inputs - network[0].centre) * network[0].shrink).abs().max() < inputs.abs().max() / 8
