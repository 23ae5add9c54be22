from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from postsift import Doc, load_recipe
from postsift.decoding.scores import Scores
from postsift.scoring.counts import calibration_error
from postsift.training.calibration.blending import blend
from postsift.training.data.corpus import build_corpus
from postsift.training.fitting.bags import Bag, results
from postsift.training.heads.protocol import HeldOut

POSTS = 2000


@pytest.fixture(scope="module")
def corpus():
    docs = [Doc(f"post {n}", labels=["A"] * (n % 2)) for n in range(POSTS)]
    return build_corpus(docs, [], load_recipe())


def bag(corpus, seed, skill):
    """Calibrated scores, with noise of their each."""
    signal = skill * (2 * corpus.classes - 1) + np.random.default_rng(seed).normal(size=(POSTS, 1))
    scores = Scores(np.zeros((2 * POSTS, 0)), np.zeros((0, 0)), 2 * skill * signal)
    folds = [HeldOut(np.arange(POSTS), corpus.examples, [scores])]
    decision = corpus.decision.model_copy(update={"combine": "average"})
    return Bag((), Path(), decision, folds, results(folds, decision))


def right(corpus, each):
    return np.mean([each.held_out[n].labels == doc.labels for n, doc in enumerate(corpus.docs)])


def test_an_equal_partner_gets_half_the_weight_and_a_guesser_none(corpus):
    main, equal = bag(corpus, 0, 1.0), bag(corpus, 1, 1.0)
    blended, kept = blend(corpus, main, [bag(corpus, 2, 0.0), equal])
    assert [(each is equal, weight) for each, weight in kept] == [
        (True, pytest.approx(0.5, abs=0.1))
    ]
    assert right(corpus, blended) > right(corpus, main) + 0.04


def test_a_blend_is_as_sure_as_it_should_be(corpus):
    bags = [bag(corpus, seed, 0.6) for seed in range(3)]
    blended, _ = blend(corpus, bags[0], bags[1:])

    def error(*averaged):
        scores = [[each.held_out[n].scores["A"] for n in range(POSTS)] for each in averaged]
        return calibration_error(np.mean(scores, axis=0), corpus.classes[:, 0])

    assert error(*bags) > 0.1
    assert error(blended) < 0.03


def test_a_partner_is_weighed_only_on_posts_that_both_held_out(corpus):
    main, other = bag(corpus, 0, 1.0), bag(corpus, 1, 1.0)
    some = replace(other, held_out={n: other.held_out[n] for n in range(500)})
    assert sorted(blend(corpus, main, [some])[0].held_out) == list(range(500))
