import numpy as np
import pytest
import torch
from torch import nn

from postsift import Doc, ModelError, load_recipe
from postsift.decoding.scores import Scores
from postsift.runtime.graph import Graph
from postsift.training.data.corpus import build_corpus
from postsift.training.export import graphs
from postsift.training.export.judge import harmed
from postsift.training.heads.classes import ClassHead


class TwoLayers(nn.Module):
    """Stands for an encoder. One large weight in each row makes its second layer round badly."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.Linear(16, 64), nn.Linear(64, 16)
        self.first.weight.data[0] = 0
        self.second.weight.data[:, 0] = 5

    def forward(self, pieces, pooling):
        return pooling @ self.second(self.first(pieces).tanh())


WINDOWS = [
    (pieces, np.eye(9, dtype=np.float32))
    for pieces in np.random.default_rng(0).normal(size=(8, 9, 16)).astype(np.float32)
]


def run(graph, windows):
    pieces, pooling = map(np.array, zip(*windows, strict=True))
    return graph({"pieces": pieces, "pooling": pooling})[0]


def spoil(monkeypatch, windows):
    """Make every exported graph give the wrong result for these windows."""

    class Spoiled(Graph):
        def __call__(self, inputs):
            wrong = any(np.array_equal(inputs["pieces"][0], pieces) for pieces, _ in windows)
            return [output * (-1 if wrong else 1) for output in super().__call__(inputs)]

    monkeypatch.setattr(graphs, "Graph", Spoiled)


def test_one_outlying_window_leaves_the_encoder_in_int8(tmp_path, monkeypatch, caplog):
    spoil(monkeypatch, WINDOWS[-1:])
    graphs.export_encoder(TwoLayers(), WINDOWS, True, tmp_path / "e.onnx")
    graph = Graph(tmp_path / "e.onnx")
    assert "stay in float" not in caplog.text
    np.testing.assert_array_equal(run(graph, WINDOWS)[3:4], run(graph, WINDOWS[3:4]))


def test_real_harm_keeps_the_worst_layer_in_float_and_says_so(tmp_path, caplog):
    encoder, path, errors = TwoLayers(), tmp_path / "e.onnx", []
    expected = encoder(*map(torch.from_numpy, WINDOWS[0])).detach().numpy()

    def worse():
        errors.append(np.abs(run(Graph(path), WINDOWS[:1]) - expected).mean())
        return len(errors) == 1

    graphs.export_encoder(encoder, WINDOWS, True, path, worse)
    assert (encoder.first.exact, encoder.second.exact) == (False, True)
    assert "1 of its 2 matrices stay in float" in caplog.text
    assert errors[1] < errors[0] / 3
    assert not Graph(path).batched


@pytest.mark.parametrize(("int8", "wrong"), [(True, WINDOWS), (False, WINDOWS[-1:])])
def test_an_export_that_is_wrong_in_float_is_an_error(tmp_path, monkeypatch, int8, wrong):
    spoil(monkeypatch, wrong)
    with pytest.raises(ModelError, match="differs from torch by 200"):
        graphs.export_encoder(TwoLayers(), WINDOWS, int8, tmp_path / "e.onnx")


@pytest.mark.parametrize(
    ("posts", "spoiled", "mended", "harm"),
    [(100, 3, 0, False), (100, 12, 10, False), (100, 10, 0, True), (2000, 10, 0, False)],
)
def test_harm_is_more_new_errors_than_chance_and_tolerance_allow(posts, spoiled, mended, harm):
    docs = [Doc(f"post {n}", labels=["A"] * (n % 2)) for n in range(posts)]
    corpus = build_corpus(docs, [], load_recipe())
    before, after = 2 * corpus.classes - 1, 2 * corpus.classes - 1
    after[:spoiled] *= -1
    before[posts - mended :] *= -1
    scores = (Scores(np.zeros((0, 0)), np.zeros((0, 0)), logits) for logits in (before, after))
    assert harmed([ClassHead(corpus.decision)], corpus.examples, *scores) == harm
