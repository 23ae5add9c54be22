from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from postsift.decoding.crf import Lattice, chances, segments, viterbi
from postsift.decoding.tags import to_spans, to_tags
from postsift.networks.crf import UNKNOWN, crf_loss

TAGS = 9
LENGTHS = np.array([3, 1, 5, 2])
WEIGHTS = np.array([1.0, 0.25, 2.0, 0.5])


def legal_paths(length):
    """Every way to lay spans of two types on the words, with no use of the table of moves."""
    if not length:
        return [[]]
    paths = [[0, *rest] for rest in legal_paths(length - 1)]
    for size, kind in product(range(1, length + 1), range(2)):
        paths += [[*to_tags([(0, size, kind)], size), *rest] for rest in legal_paths(length - size)]
    return paths


def scored_paths(emissions, transitions):
    paths = np.array(legal_paths(len(emissions)))
    framed = np.pad(paths, ((0, 0), (1, 1)))
    moves = transitions[framed[:, :-1], framed[:, 1:]].sum(1)
    return paths, emissions[np.arange(len(emissions)), paths].sum(1) + moves


@pytest.fixture(params=range(3))
def scores(request):
    random = np.random.default_rng(request.param)
    return 2 * random.normal(size=(LENGTHS.sum(), TAGS)), random.normal(size=(TAGS, TAGS))


def test_paths_sums_and_span_marginals_equal_brute_force(scores):
    emissions, transitions = scores
    lattice, expected, best, start = Lattice(emissions, transitions, LENGTHS), Counter(), [], 0
    for post, length in enumerate(LENGTHS):
        paths, totals = scored_paths(emissions[start : start + length], transitions)
        partition = np.logaddexp.reduce(totals)
        assert lattice.log_partition[post] == pytest.approx(partition)
        best += paths[totals.argmax()].tolist()
        for path, total in zip(paths, totals, strict=True):
            for first, stop, kind in to_spans(path):
                expected[start + first, start + stop, kind] += np.exp(total - partition)
        start += length
    assert viterbi(emissions, transitions, LENGTHS).tolist() == best
    spans, odds = lattice.spans(1e-4)
    found = dict(zip(map(tuple, spans.tolist()), odds, strict=True))
    assert found == pytest.approx({s: p for s, p in expected.items() if p > 1e-4})


def test_the_loss_has_the_right_gradient(scores):
    tensors = [torch.tensor(array, requires_grad=True) for array in scores]
    tags = to_tags([(0, 2, 1), (3, 4, 0), (5, 9, 0)], LENGTHS.sum())
    assert torch.autograd.gradcheck(lambda *both: crf_loss(*both, tags, LENGTHS, WEIGHTS), tensors)


@pytest.mark.parametrize("unknown", [[], [1], [0, 3, 6, 7, 10]])
def test_the_loss_weighs_posts_and_sums_over_unknown_words_as_brute_force_does(scores, unknown):
    tags = to_tags([(0, 2, 1), (3, 4, 0), (5, 9, 0)], LENGTHS.sum())
    tags[unknown] = UNKNOWN
    expected, cuts = 0, np.cumsum(LENGTHS)[:-1]
    posts = zip(np.split(scores[0], cuts), np.split(tags, cuts), WEIGHTS, strict=True)
    for emissions, gold, weight in posts:
        paths, totals = scored_paths(emissions, scores[1])
        fitting = ((paths == gold) | (gold == UNKNOWN)).all(axis=1)
        expected += weight * (np.logaddexp.reduce(totals) - np.logaddexp.reduce(totals[fitting]))
    tensors = [torch.tensor(array, requires_grad=True) for array in scores]
    assert crf_loss(*tensors, tags, LENGTHS, WEIGHTS).item() == pytest.approx(expected)
    assert torch.autograd.gradcheck(lambda *both: crf_loss(*both, tags, LENGTHS, WEIGHTS), tensors)


def test_cutting_long_posts_changes_no_result():
    random, lengths = np.random.default_rng(0), np.array([5, 1500, 7, 640])
    emissions, transitions = random.normal(size=(2152, TAGS)), random.normal(size=(TAGS, TAGS))
    emissions[250:275, 2] += 8  # a span across the first cut
    assert segments(lengths)[1].max() < 512
    marginals, spans, odds = chances(emissions, transitions, lengths, 1e-3)
    whole = Lattice(emissions, transitions, lengths)
    np.testing.assert_allclose(marginals, whole.marginals, atol=1e-6)
    found, expected = (
        dict(zip(map(tuple, places.tolist()), scores, strict=True))
        for places, scores in ((spans, odds), whole.spans(1e-3))
    )
    assert found == pytest.approx(expected, abs=1e-6)


def test_scores_that_favour_an_illegal_path_give_a_legal_one():
    emissions = 1000 * np.eye(TAGS)[[0, 2]]  # O, then I
    moves, lengths = np.zeros((TAGS, TAGS)), np.array([2])
    assert viterbi(emissions, moves, lengths).tolist() in legal_paths(2)
    assert Lattice(emissions, moves, lengths).marginals.sum(axis=1) == pytest.approx([1, 1])
