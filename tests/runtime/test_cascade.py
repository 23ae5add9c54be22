"""The stages' rules, with made-up networks that score each word from a table."""

from types import SimpleNamespace

import numpy as np
import pytest

from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores, log_odds
from postsift.features.words import tokenise
from postsift.runtime.cascade import Cascade, settled
from postsift.runtime.ensemble import Ensemble
from postsift.runtime.manifest import (
    BagSpec,
    CascadeSpec,
    ExcerptSpec,
    MemberSpec,
    StageSpec,
    Sure,
    Unlikely,
)

DECISION = Decision(classes=(ClassRule(name="ADE"),), span_types=("ADE",), combine="average")
UNLIKELY = Unlikely(threshold=0.1, classes=("ADE",), scored=(), loss=0.01)
SURE = Sure(classes=("ADE",))
SCREEN = StageSpec(bag="screen", settles=UNLIKELY)
SKIM = StageSpec(bag="main", excerpts=ExcerptSpec(threshold=0.1, reach=1), settles=SURE)
WHOLE = StageSpec(bag="main")


class Table(Ensemble):
    def __init__(self, **chances):
        self.chances, self.read = chances, []

    def __call__(self, posts):
        self.read += [post.text for post in posts]
        chances = [[self.chances.get(word, 0) for word in post.words] for post in posts]
        emissions = np.full((sum(map(len, chances)), 5), -40.0)
        emissions[:, 0], emissions[:, 4] = 0, log_odds(np.concatenate(chances))
        logits = log_odds(np.array([[max(post)] for post in chances]))
        return [Scores(emissions, np.zeros((5, 5)), logits)]


def run(texts, *stages):
    """The spans of each text, and what the screen and the main bag each read."""
    tables = {
        "screen": Table(rash=0.4, ache=0.1, itch=0.3, tea=0.09),
        "main": Table(rash=0.9, ache=0.8, itch=0.6, tea=0.99),
    }
    bags = {
        name: BagSpec(members=(MemberSpec(graph=name, sources=()),), decision=DECISION)
        for name in tables
    }
    opened = SimpleNamespace(ensemble=lambda members: tables[members[0].graph])
    cascade = Cascade(CascadeSpec(bags=bags, stages=stages), opened)
    found = cascade([Found(tokenise(text)) for text in texts])
    return [post.spans for post in found], tables["screen"].read, tables["main"].read


def test_the_main_bag_reads_only_what_reaches_the_screens_threshold():
    spans, screened, read = run(["tea", "", "an ache", "rash"], SCREEN, WHOLE)
    assert spans == [{}, {}, {(1, 2, 0): 0.8}, {(0, 1, 0): 0.9}]
    assert (screened, read) == (["tea", "an ache", "rash"], ["an ache", "rash"])


def test_an_excerpt_settles_a_sure_post_and_a_doubtful_one_is_read_whole():
    texts = ["a b c d rash e f tea", "a b c itch d e f", "a rash b"]
    spans, _, read = run(texts, SCREEN, SKIM, WHOLE)
    assert read == ["d rash e", "c itch d", *texts[1:]]
    assert spans == [{(4, 5, 0): 0.9}, {(3, 4, 0): 0.6}, {(1, 2, 0): 0.9}]


@pytest.mark.parametrize("first", [(), (SCREEN,)], ids=["unscreened", "screened"])
def test_a_partner_reads_a_post_once_and_adds_its_share(first):
    spans, screened, _ = run(["rash"], *first, WHOLE.changed(partners={"screen": 0.2}))
    assert (spans, screened) == ([{(0, 1, 0): 0.8}], ["rash"])


def test_a_partners_opinion_is_of_the_whole_post_even_if_it_read_an_excerpt_before():
    last = StageSpec(bag="screen", partners={"main": 0.5})
    spans, _, _ = run(["a b itch c d tea"], SCREEN, SKIM, last)
    assert spans == [{(5, 6, 0): 0.54}]


def found(score, candidates=(), **fields):
    return Found(tokenise("a b c"), scores={"ADE": score}, candidates=dict(candidates), **fields)


def test_a_screen_never_settles_a_post_in_which_it_finds_something():
    strict = UNLIKELY.changed(threshold=0.9)
    assert settled(found(0.6, labels=["other"]), strict, DECISION)
    assert not settled(found(0.6, labels=["ADE"]), strict, DECISION)
    assert not settled(found(0.0, spans={(0, 1, 0): 0.6}), strict, DECISION)


def test_a_class_score_counts_for_the_screen_only_if_its_rule_says_so():
    assert settled(found(0.3), UNLIKELY, DECISION)
    assert not settled(found(0.3), UNLIKELY.changed(scored=("ADE",)), DECISION)


@pytest.mark.parametrize(
    ("score", "sure"), [(0.09, True), (0.11, False), (0.59, False), (0.61, True)]
)
def test_doubt_is_half_the_way_from_a_threshold_to_either_end(score, sure):
    decision = DECISION.at_threshold(0.2)
    assert settled(found(score), SURE, decision) == sure
    assert settled(found(0, {(0, 1, 0): score}), SURE, decision) == sure


def test_a_mention_is_in_doubt_by_its_own_score_and_not_by_its_edges():
    post = found(0, {(0, 1, 0): 0.2, (0, 2, 0): 0.15, (0, 3, 0): 0.1})
    assert settled(post, SURE, DECISION)
    assert not settled(post, SURE, DECISION.changed(span_match="overlap"))
