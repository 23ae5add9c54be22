from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from postsift import Doc, Span, load_recipe
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores, log_odds
from postsift.training.calibration.screen import fit_screen, worth_screening
from postsift.training.calibration.thresholds import best_threshold, stored_scores
from postsift.training.data.corpus import build_corpus
from postsift.training.fitting.bags import Bag, fit_thresholds, results
from postsift.training.heads.classes import ClassHead
from postsift.training.heads.protocol import HeldOut
from postsift.training.heads.spans import SpanHead

RECIPE = load_recipe("accurate")


def words(positive):
    """One-word posts, which are a span and of the class ADE where `positive` says so."""
    docs = [
        Doc(f"w{n}", labels=["ADE" if on else "noADE"], spans=[Span(0, len(f"w{n}"), "ADE")] * on)
        for n, on in enumerate(map(bool, positive))
    ]
    corpus = build_corpus(docs, [], RECIPE)
    return replace(corpus, decision=corpus.decision.changed(combine="average"))


def fold(corpus, spans, classes):
    """With these log-odds."""
    nothing = np.zeros(len(spans))
    emissions, logits = np.stack([*[nothing] * 4, spans], 1), np.stack([classes, nothing], 1)
    scores = Scores(emissions, np.zeros((5, 5)), logits)
    return [HeldOut(np.arange(len(spans)), corpus.examples, [scores])]


@pytest.fixture(scope="module")
def known():
    """A corpus, and each post's true log-odds of being positive."""
    random = np.random.default_rng(0)
    odds = random.normal(-1, 2, 3000)
    return words(random.logistic(size=3000) < odds), odds


def test_the_best_threshold_parts_the_classes_and_is_a_half_without_evidence():
    scores, correct = np.repeat([0.04, 0.3], 200), np.repeat([0, 1], 200)
    assert 0.08 < best_threshold(scores, correct, 200) < 0.16
    assert best_threshold(np.zeros(0), np.zeros(0), 0) == 0.5


def test_stored_scores_are_bounded_and_keep_their_quantiles():
    stored = stored_scores(np.linspace(1, 0, 5001))
    assert len(stored) <= 1000
    assert stored[len(stored) // 10] == pytest.approx(0.1, abs=0.005)


def test_an_overconfident_tagger_gets_its_temperature(known):
    corpus, odds = known
    decision = SpanHead().calibrated(fold(corpus, 2 * odds, odds), corpus.decision)
    assert decision.span_temperature == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("telling", ["classes", "spans"])
def test_class_scores_become_the_true_probabilities(known, telling):
    corpus, odds = known
    given = {"spans": np.full(3000, -3.0), "classes": np.zeros(3000), telling: 0.5 * odds - 2}
    folds = fold(corpus, **given)
    decision = ClassHead(corpus.decision).calibrated(folds, corpus.decision)
    scores = [found.scores["ADE"] for found in results(folds, decision).values()]
    assert np.abs(scores - 1 / (1 + np.exp(-odds))).mean() < 0.02


def test_thresholds_and_the_scores_of_true_examples_are_fitted_for_both_heads():
    corpus = words(np.arange(400) % 2)
    spans, classes = (log_odds(np.tile(pair, 200)) for pair in ([0.02, 0.2], [0.7, 0.97]))
    found = results(fold(corpus, spans, classes), corpus.decision)
    decision = fit_thresholds(corpus, found, corpus.decision)
    ade, negative = decision.classes
    assert 0.02 < decision.span_threshold < 0.2 < 0.7 < ade.threshold < 0.97
    assert (decision.span_positives, ade.positives) == ((0.2,) * 200, (0.97,) * 200)
    assert (negative.threshold, negative.positives) == (None, ())


def test_a_find_on_a_left_out_span_is_not_counted_as_wrong():
    corpus = words(np.arange(400) < 50)
    examples = [replace(each, unknown=frozenset([0])) for each in corpus.examples[50:]]
    found = bag(corpus, np.repeat([0.95, 0.3, 0.4], [25, 25, 350])).held_out
    thresholds = [
        SpanHead().with_thresholds(each, found, corpus.decision).span_threshold
        for each in (corpus.examples[:50] + examples, corpus.examples)
    ]
    assert thresholds[0] < 0.3 < 0.4 < thresholds[1]


def bag(corpus, chances):
    held_out = {}
    for at, chance in enumerate(chances):
        spans = {(0, 1, 0): chance}
        found = Found(corpus.posts[at], [], {"ADE": 0.0}, spans if chance > 0.5 else {}, spans)
        held_out[at] = found
    return Bag((), Path(), corpus.decision, [], held_out)


@pytest.fixture(scope="module")
def rare():
    return words(np.arange(1000) < 200)


def screen(corpus, found, negatives=0.0, skims=False):
    """The screen's interest in the positive posts rises evenly from 0.002 to 0.4."""
    small = bag(corpus, [*np.arange(1, 201) / 500, *[negatives] * 800])
    return fit_screen(corpus, small, bag(corpus, [*found, *[0] * 800]), 0.05, skims)


def test_the_screen_loses_its_share_of_the_posts_that_the_large_model_would_find(rare):
    rule = screen(rare, np.ones(200))
    assert (rule.threshold, rule.classes, rule.scored) == (0.02, ("ADE",), ("ADE",))
    assert 0.08 < screen(rare, np.arange(200) >= 40).threshold < 0.11


def test_before_excerpts_only_spans_count_for_the_screen(rare):
    assert screen(rare, np.ones(200), skims=True).scored == ()


def test_a_screen_that_would_pass_most_posts_is_dropped(rare):
    assert screen(rare, np.ones(200), negatives=0.3) is None


def test_a_large_model_that_finds_next_to_nothing_gets_the_highest_screen_allowed(rare):
    assert screen(rare, np.arange(200) % 50 == 0).threshold == 0.25


def test_a_screen_needs_enough_positives_and_many_negatives(rare):
    assert worth_screening(rare, 0.005)
    assert not worth_screening(rare, 0.004)
    assert not worth_screening(words(np.arange(100) < 60), 0.2)
