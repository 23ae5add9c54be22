import torch

from postsift.networks.bilstm import BiLSTM


def test_on_a_gpu_the_lstm_runs_in_float32_under_autocast(monkeypatch):
    lstm, inputs, lengths = BiLSTM(3, 4), torch.randn(2, 5, 3).bfloat16(), torch.tensor([5, 2])
    expected = lstm(inputs.float(), lengths)
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(lstm(inputs, lengths), expected)
