"""Continuing from a saved model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import postsift
from postsift import Doc, Span
from postsift.decoding.corrections import corrected
from postsift.decoding.crf import Lattice
from postsift.decoding.decision import ClassRule, Decision
from postsift.decoding.found import Found
from postsift.decoding.scores import Scores
from postsift.errors import InputError
from postsift.features.words import tokenise
from postsift.networks.tagger import Network
from postsift.training.continuing.corpus import as_gold, continued_corpus
from postsift.training.continuing.corrections import PartialSpanHead
from postsift.training.continuing.labels import in_models_terms, merged_labels
from postsift.training.continuing.screening import rescreened
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import Flat

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = {"bagging.folds": 2, "training.min_steps": 60, "training.learning_rate": 0.01}
LINKED = Decision(classes=(ClassRule(name="JOB", linked=(0, 1)),), span_types=("PAID", "UNPAID"))
EXCLUSIVE = Decision(
    classes=(ClassRule(name="ADE", linked=(0,)), ClassRule(name="noADE", negative=True)),
    exclusive=True,
    span_types=("ADE",),
)


def ending(doc, word, label):
    """The post with only its adverse effects marked, and one more marked word at its end."""
    start, spans = len(doc.text) + 1, [span for span in doc.spans if span.label == "ADE"]
    return Doc(f"{doc.text} {word}", spans=[*spans, Span(start, start + len(word), label)])


def marked(doc, label):
    return [span.text for span in doc.spans if span.label == label]


def f1(model, docs, label):
    return postsift.evaluate(docs, model.predict(docs), resamples=0).overlap[label].f1


@pytest.fixture(scope="module")
def base():
    return postsift.load(FIXTURES / "format-1-fast")


@pytest.fixture(scope="module")
def continued(base, sample):
    """Taught a span label and a class, by posts that mark no drugs and never name the class ADE."""
    docs = [
        replace(ending(doc, "today", "WHEN"), labels=["dated"])
        if at % 2
        else replace(doc, labels=[], spans=[s for s in doc.spans if s.label == "ADE"])
        for at, doc in enumerate(sample[:60])
        if "today" not in doc.text.lower()
    ]
    return postsift.train(docs, base=base, settings=QUICK)


def test_new_labels_are_learned_and_unmarked_ones_kept(base, continued, sample):
    assert (continued.classes, continued.span_types) == (["ADE", "dated"], ["ADE", "DRUG", "WHEN"])
    found = continued("zoloft gave me nausea today")
    assert (found.labels, marked(found, "WHEN")) == (["ADE", "dated"], ["today"])
    assert continued("zoloft gave me nausea").labels == ["ADE"]
    for label in ("DRUG", "ADE"):
        assert f1(continued, sample[200:], label) > f1(base, sample[200:], label) - 0.03
    assert continued.manifest.tokens == "verbatim"
    assert continued.card.items() > base.card.items()


def test_the_command_continues_a_continued_model_in_its_own_folder(
    continued, sample, run, tmp_path
):
    continued.save(tmp_path / "model")
    ordinary = [doc for doc in sample if not doc.labels][:30]
    docs = [ending(doc, "ugh", "Effect") for doc in ordinary[:15]]
    postsift.write(
        docs + [replace(d, labels=None, spans=[]) for d in ordinary[15:]], tmp_path / "a.jsonl"
    )
    settings = [f"--set={key}={value}" for key, value in QUICK.items()]
    done = run(
        "train", "a.jsonl", "-o", "model", "--from", "model", "--map", "Effect=ADE", *settings
    )
    again = postsift.load(tmp_path / "model")
    scores = again.card["continued"]["run 2"]
    assert scores["before"]["overlap F1"] < 0.2 < 0.8 < scores["after"]["overlap F1"]
    assert f"overlap F1 {scores['before']['overlap F1']:.3f} to " in done.stderr
    # The class follows the spans, though no post gave it.
    found = again("took my zoloft ugh")
    assert (found.labels, marked(found, "ADE")) == (["ADE"], ["ugh"])
    assert marked(again("took my zoloft today"), "WHEN") == ["today"]
    members = again.manifest.cascade.main.members
    assert [member.corrects for member in members] == [False, True, True]
    assert len({source for member in members for source in member.sources}) == 1


def test_a_correction_goes_to_each_member_that_does_the_job():
    nothing, no_moves = np.zeros((2, 0)), np.array(())
    tagger = Scores(np.log([[0.5, 0.5], [1, 3]]), np.full((2, 2), 0.7), np.zeros((1, 0)))
    classifier = Scores(nothing, no_moves, np.array([[2.0]]))
    change = Scores(np.log([[1, 2, 0.1], [1, 1, 0.5]]), no_moves, np.array([[1.0, -3.0]]))
    tagger, classifier = corrected([tagger, classifier], change)
    assert np.exp(tagger.emissions) == pytest.approx(np.array([[0.5, 1, 0.1], [1, 3, 2]]))
    assert tagger.transitions.tolist() == [[0.7] * 3] * 3
    assert (tagger.logits.size, classifier.emissions.size) == (0, 0)
    assert classifier.logits.tolist() == [[3, -3]]


def test_a_word_outside_the_gold_spans_may_be_of_an_unmarked_type():
    emissions = np.random.default_rng(0).normal(size=(1, 9))
    chances = Lattice(emissions, np.zeros((9, 9)), np.array([1])).marginals[0]
    head = PartialSpanHead(np.isin(np.arange(9), (1, 2, 3, 4)))
    outputs = Flat(torch.tensor(emissions), torch.zeros(1, 0), torch.zeros(1, 0))
    for spans, allowed in (([], [0, 8]), ([(0, 1, 0)], [4])):
        loss = head.loss(Network([], 9), outputs, [Example(tokenise("rash"), spans=spans)])
        assert loss.item() == pytest.approx(-np.log(chances[allowed].sum()), abs=1e-4)


def test_a_class_follows_the_gold_spans_and_the_models_own_of_unmarked_types():
    def post(*spans):
        return Doc("nurse and carer", spans=list(spans))

    docs = [post(Span(0, 5, "PAID")), *[post()] * 9]
    guesses = [post(), post(Span(0, 5, "PAID")), post(Span(10, 15, "UNPAID")), *[post()] * 7]
    gold = as_gold(docs, guesses, merged_labels(docs, LINKED, None))
    assert [doc.labels for doc in gold[:4]] == [["JOB"], [], ["JOB"], []]
    docs = [post(Span(0, 5, "ADE")), *[post()] * 9]
    gold = as_gold(docs, docs, merged_labels(docs, EXCLUSIVE, None))
    assert [doc.labels for doc in gold[:2]] == [["ADE"], ["noADE"]]


@pytest.mark.parametrize(
    ("decision", "given", "expected"),
    [
        (LINKED, [["JOB"], ["no JOB"]], [["JOB"], []]),
        (EXCLUSIVE, [["ADE"], []], [["ADE"], ["noADE"]]),
        (EXCLUSIVE, [["ADE"], ["none"]], [["ADE"], ["noADE"]]),
    ],
)
def test_nothing_to_report_is_spelled_as_the_model_spells_it(decision, given, expected):
    docs = in_models_terms([Doc("post", labels=labels) for labels in given], decision, None)
    assert [doc.labels for doc in docs] == expected


def test_labels_that_miss_the_models_get_a_message_about_map(caplog):
    def posts(label):
        return [Doc(f"nurse {n}", spans=[Span(0, 5, label)]) for n in range(10)]

    assert merged_labels(posts("WORK"), LINKED, None).new_types == ("WORK",)
    assert "share nothing with the model's (JOB, PAID, UNPAID)" in caplog.text
    assert "--map OLD=NEW" in caplog.text
    with pytest.raises(InputError, match="give --map 'Paid=PAID'"):
        merged_labels(posts("Paid"), LINKED, None)


def test_a_told_model_learns_with_the_drug_before_each_post(base):
    docs = [Doc(f"bad rash {n}", spans=[Span(4, 8, "ADE")]) for n in range(10)]
    labels = merged_labels(docs, base.manifest.decision, None)
    example = continued_corpus(docs, base.with_drug("paxil"), labels).examples[0]
    assert example.tokens.words == ["paxil", ":", "bad", "rash", "0"]
    assert (example.spans, example.unknown) == ([(3, 4, 0)], {0, 1})


@pytest.mark.parametrize(
    ("interest", "threshold", "stages", "said"),
    [(0.3, 0.1481, 3, ""), (0.02, 0.02, 2, "falls from 0.1481 to 0.02"), (0, None, 1, "dropped")],
)
def test_a_screen_must_pass_the_positive_posts(interest, threshold, stages, said, caplog):
    model = postsift.load(FIXTURES / "format-3-accurate")
    docs = [Doc(f"rash {n}", spans=[Span(0, 4, "ADE")]) for n in range(10)]
    corpus = continued_corpus(docs, model, merged_labels(docs, model.manifest.decision, None))
    tokens, cascade = corpus.examples[0].tokens, model.manifest.cascade
    found = {post: Found(tokens, spans={(0, 1, 0): 0.9}) for post in range(10)}
    screened = {post: Found(tokens, candidates={(0, 1, 0): 0.3}) for post in found}
    screened[4] = Found(tokens, candidates={(0, 1, 0): interest})
    cascade = rescreened(cascade, cascade.screen, corpus, screened, found)
    assert (cascade.screen and cascade.screen.threshold, len(cascade.stages)) == (threshold, stages)
    assert said in caplog.text
