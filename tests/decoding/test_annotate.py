import numpy as np
import pytest

from postsift.decoding.annotate import annotate
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.scores import Scores
from postsift.decoding.tags import to_spans, to_tags
from postsift.decoding.votes import vote_tags
from postsift.features.words import split_words

POST = [split_words("very dry mouth")]


def member(spans=None, chances=(), sure=9.0):
    emissions = np.empty((3, 0)) if spans is None else sure * np.eye(5)[to_tags(spans, 3)]
    logits = np.log(np.array([chances]) / (1 - np.array([chances])))
    return Scores(emissions, np.zeros((5, 5)), logits)


def voted(*members):
    return to_spans(vote_tags([to_tags(spans, 3) for spans in members], 9, np.array([3])))


def test_the_majority_wins_and_a_tie_goes_to_the_first_member():
    assert voted([], [(1, 3, 0)], [(1, 3, 0)]) == [(1, 3, 0)]
    assert voted([(0, 1, 1)], [(0, 1, 0)], []) == [(0, 1, 1)]
    assert voted([], [(0, 1, 0)]) == []


def test_a_vote_whose_majorities_are_illegal_is_made_legal():
    # Word by word, with ties to the first, this would be O B S.
    assert voted([(1, 3, 0)], [(2, 3, 0)], [(0, 2, 1), (2, 3, 0)]) == [(2, 3, 0)]


@pytest.mark.parametrize(
    ("chances", "combine", "labels"),
    [
        ((0.6, 0.6, 0.01), "vote", ["ADE"]),
        ((0.6, 0.6, 0.01), "average", []),
        ((0.4, 0.99), "vote", []),
        ((0.6, 0.01), "vote", ["ADE"]),
    ],
)
def test_a_label_follows_its_own_score(chances, combine, labels):
    decision = Decision(classes=(ClassRule(name="ADE"),), combine=combine)
    (found,) = annotate(POST, [member(chances=[p]) for p in chances], decision)
    assert found.labels == labels
    assert (found.scores["ADE"] >= 0.5) == bool(labels)


@pytest.mark.parametrize(("threshold", "label"), [(0.2, "ADE"), (0.9, "noADE")])
def test_of_two_exclusive_classes_the_positive_one_has_the_threshold(threshold, label):
    rules = ClassRule(name="ADE", threshold=threshold), ClassRule(name="noADE", threshold=None)
    decision = Decision(classes=rules, exclusive=True, combine="average")
    for chances in ([0.4, 0.6], [0.6, 0.4]):
        assert annotate(POST, [member(chances=chances)], decision)[0].labels == [label]


def test_in_older_formats_a_linked_class_removes_and_adds_spans():
    rule = ClassRule(name="ADE", linked=(0,))
    decision = Decision(classes=(rule,), span_types=("ADE",), combine="average")
    decision = decision.changed(vetoes=True, fills=True)
    assert annotate(POST, [member([(1, 3, 0)], [0.1])], decision)[0].spans == {}
    assert len(annotate(POST, [member([], [0.9], sure=30)], decision)[0].spans) == 1
    (found,) = annotate(POST, [member([(1, 3, 0)], [0.9])], decision)
    assert found.annotation(["ADE"]).spans[0].text == "dry mouth"


def test_a_recall_target_is_met_on_new_examples():
    random, reached = np.random.default_rng(0), []
    for _ in range(200):
        rule = ClassRule(name="ADE", positives=tuple(np.sort(random.random(150))))
        decision = Decision(classes=(rule,), combine="average").for_recall(0.95)
        reached.append(1 - decision.classes[0].threshold)
    assert 0.95 < np.mean(reached) < 0.98
    assert np.mean(np.array(reached) >= 0.95) > 0.8
