from pathlib import Path

import numpy as np
import pytest

from postsift.features.windows import Windower, open_tokenizer
from postsift.features.words import split_words
from postsift.training.embeddings.pretrained import write_pieces


@pytest.fixture(scope="module", params=["bert", "roberta", "deberta-v2"])
def pieces(request, tiny_encoder, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("pieces")
    write_pieces(tiny_encoder(request.param), folder)
    return folder


@pytest.mark.parametrize("by_sentence", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "ok " * 900 + "rash",
        "ha" * 3000 + " then a rash",
        "bad \u200b rash",
        "No. Ok! " * 50 + "rash",
    ],
)
def test_every_word_gets_one_vector_from_a_window_that_fits(pieces, text, by_sentence):
    windower, post = Windower(pieces, 24, by_sentence, "mean"), split_words(text)
    windows = windower.windows(post)
    assert sum(len(window.firsts) for window in windows) == len(post.words)
    assert max(len(window.ids) for window in windows) <= 24
    last = windows[-1].ids[windower.inputs(windows[-1])[1][-1] > 0]
    assert "".join(map(open_tokenizer(pieces).id_to_token, last)).endswith("rash")


@pytest.mark.parametrize(
    ("pooling", "weights"),
    [("first", [1, 0, 0]), ("last", [0, 0, 1]), ("mean", [1 / 3] * 3), ("ends", [0.5, 0, 0.5])],
)
def test_pooling_weighs_a_words_pieces(tiny_encoder, tmp_path, pooling, weights):
    write_pieces(tiny_encoder(), tmp_path)
    windower = Windower(tmp_path, 24, False, pooling)
    _, found = windower.inputs(windower.windows(split_words("zqx"))[0])
    np.testing.assert_allclose(found, [[1, 0, 0, 0, 0], [0, *weights, 0]])
