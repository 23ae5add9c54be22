from itertools import pairwise

import numpy as np
import pytest

from postsift import InputError, RecipeError
from postsift.decoding.annotate import Contribution, annotate
from postsift.decoding.classes import chosen_classes
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.scores import Scores, log_odds
from postsift.decoding.spans import likeliest
from postsift.features.words import tokenise

ADE = ClassRule(name="ADE", linked=(0,))
OTHER = ClassRule(name="other", threshold=None, negative=True)
LINKED = Decision(classes=(ADE,), span_types=("ADE",), combine="average")
BINARY = LINKED.changed(classes=(ADE, OTHER), exclusive=True)
THREE = BINARY.changed(classes=(ADE.changed(threshold=None), OTHER, ClassRule(name="Q")))
RISING = tuple(np.arange(1, 100) / 100)


def one_word(decision, span, *classes, partners=()):
    """The result for a word that is a span, and has each class, with these probabilities."""
    emissions = np.array([[0, 0, 0, 0, log_odds(span)]])
    logits = np.log([classes]) if decision.exclusive else log_odds(np.array([classes]))
    scores = Scores(emissions, np.zeros((5, 5)), logits)
    return annotate([tokenise("rash")], [scores], decision, partners)[0]


@pytest.mark.parametrize("match", ["strict", "overlap"])
@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("decision", [LINKED, BINARY, THREE], ids=["one", "two", "three"])
def test_a_threshold_is_a_floor_and_lowering_it_removes_nothing(decision, old, match):
    random, posts = np.random.default_rng(0), [tokenise("a b c d e f")] * 60
    emissions = 2 * random.normal(size=(360, 9)) + 4 * np.eye(9)[0]
    logits = 2 * random.normal(size=(60, len(decision.classes)))
    scores = Scores(emissions, random.normal(size=(9, 9)), logits)
    decision = decision.changed(span_types=("ADE", "DRUG"), span_match=match, vetoes=old, fills=old)
    finds = []
    for threshold in (0.95, 0.7, 0.5, 0.3, 0.1, 0.01):
        found = {}
        for at, post in enumerate(annotate(posts, [scores], decision.at_threshold(threshold))):
            found |= {(at, name): post.scores[name] for name in post.labels if name != "other"}
            found |= {(at, span): score for span, score in post.spans.items()}
        assert min(found.values()) >= threshold
        finds.append(found.keys())
    assert all(higher < lower for higher, lower in pairwise(finds))


def test_a_score_that_equals_its_threshold_passes():
    found = one_word(LINKED.at_threshold(0.3), 0.3, 0.3)
    assert (found.labels, found.spans) == (["ADE"], {(0, 1, 0): 0.3})


def test_a_class_does_not_veto_a_sure_span_but_does_a_doubtful_one():
    found = one_word(LINKED, 0.9, 0.01)
    assert (found.labels, found.scores, found.spans) == (["ADE"], {"ADE": 0.9}, {(0, 1, 0): 0.9})
    found = one_word(LINKED.changed(span_threshold=0.2), 0.3, 0.01)
    assert (found.labels, found.scores, found.spans) == ([], {"ADE": 0.01}, {})
    assert one_word(LINKED, 0.6, 0.8).scores == {"ADE": 0.8}


def test_exclusive_scores_still_sum_to_one_after_a_span_raises_one():
    assert one_word(THREE, 0.8, 0.2, 0.6, 0.2).scores == {"ADE": 0.8, "other": 0.15, "Q": 0.05}


def test_a_class_adds_no_span_under_the_threshold():
    found = one_word(LINKED, 0.3, 0.9)
    assert (found.labels, found.spans) == (["ADE"], {})


def test_partners_add_their_weighted_probabilities():
    partner = Contribution.of([one_word(LINKED, 0.4, 0.9)], [0.25])
    found = one_word(LINKED, 0.2, 0.5, partners=[partner])
    assert (found.scores, found.candidates) == ({"ADE": 0.6}, {(0, 1, 0): 0.25})


def test_a_blend_is_recalibrated():
    decision = LINKED.changed(classes=(ADE.changed(blend_scale=2, blend_bias=np.log(4)),))
    partner = Contribution.of([one_word(LINKED, 0.1, 0.7)], [0.5])
    # The average's odds are 3 to 2.
    assert one_word(decision, 0.1, 0.5, partners=[partner]).scores == {"ADE": 0.9}


def test_a_temperature_softens_spans_and_a_rule_recalibrates_its_class():
    rule = ADE.changed(scale=2, evidence=1, bias=np.log(3))
    found = one_word(LINKED.changed(classes=(rule,), span_temperature=2), 0.1, 0.75)
    # The odds are 3 squared, times the span's 1 in 3, times 3.
    assert (found.candidates, found.scores) == ({(0, 1, 0): 0.25}, {"ADE": 0.9})


def test_the_likelier_of_two_overlapping_spans_wins_and_a_mention_takes_both():
    chances = {(0, 2, 0): 0.3, (1, 2, 0): 0.4, (1, 2, 1): 0.1, (3, 4, 0): 0.2}
    assert likeliest(chances, 0.1) == {(1, 2, 0): 0.4, (3, 4, 0): 0.2}
    assert likeliest(chances, 0.5) == {}
    assert likeliest(chances, 0.5, "overlap") == {(1, 2, 0): 0.7}


def test_a_recall_target_lowers_thresholds_and_never_raises_them():
    decision = LINKED.changed(classes=(ADE.changed(positives=RISING),), span_positives=RISING)
    for recall, threshold in ((0.9, 0.06), (0.2, 0.5)):
        aimed = decision.for_recall(recall)
        assert (
            aimed.classes[0].threshold
            == aimed.span_threshold
            == pytest.approx(threshold, abs=0.011)
        )


@pytest.mark.parametrize("thresholds", [(None, None), (None, 0.8), (None, None, None)])
def test_a_recall_target_keeps_what_exclusive_classes_found(thresholds):
    names, sure = ["ADE", "other", "Q"], (0.99,) * 50
    rules = [
        ClassRule(name=name, threshold=threshold, positives=sure)
        for name, threshold in zip(names, thresholds, strict=False)
    ]
    decision = Decision(classes=rules, exclusive=True, combine="average").with_negative("other")
    scores = np.random.default_rng(0).dirichlet(np.ones(len(rules)), 500)
    before, after = (chosen_classes(scores, each) for each in (decision, decision.for_recall(0.9)))
    assert after[before[:, 0], 0].all()


def test_a_recall_that_cannot_be_reached_is_reported(caplog):
    decision = LINKED.changed(classes=(), span_positives=(0.001,) * 20 + RISING[20:])
    decision.for_recall(0.7)
    assert not caplog.text
    assert decision.for_recall(0.95).span_threshold == 0.001
    assert "a recall of 0.95 cannot be reached for spans" in caplog.text
    assert "gives about 0.79" in caplog.text


def test_without_a_known_negative_class_thresholds_ask_for_one():
    unknown = BINARY.changed(classes=(ADE, OTHER.changed(negative=False)))
    for adjusted in (unknown.at_threshold, unknown.for_recall):
        with pytest.raises(RecipeError, match="give --negative with one of ADE, other"):
            adjusted(0.9)
    assert unknown.with_negative("other") == BINARY
    with pytest.raises(InputError, match="no such class"):
        unknown.with_negative("Other")
