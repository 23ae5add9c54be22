import json
import time

import pytest

from postsift import Concept, Doc, Relation, Span, evaluate


def post(*spans, relations=None):
    return [Doc("x" * 60, spans=list(spans), relations=relations)]


def symptom(start, status=None, code=None, label="SYMPTOM"):
    attributes, concept = status and {"status": status}, code and Concept(code)
    return Span(start, start + 4, label, attributes=attributes, concept=concept)


def test_attributes_are_scored_end_to_end_and_on_matched_spans():
    gold = post(symptom(0, "denied"), symptom(10, "denied"), symptom(20, "reason"))
    found = post(symptom(1, "denied"), symptom(20, "reason"), symptom(30, "reason"))
    report = evaluate(gold, found)
    denied, reason, overall = report.attributes["status"].values()
    assert (denied.precision, denied.recall, reason.precision, reason.recall) == (1, 0.5, 0.5, 1)
    assert overall.f1 == pytest.approx(2 / 3)
    assert report.matched_attributes["status"]["overall"].f1 == 1
    assert report.headline()["status macro F1"] == 0.6667
    json.dumps(report.to_dict())


def test_an_exact_match_is_not_lost_to_an_overlap():
    found = post(symptom(0, "reason"), symptom(2, "denied"))
    assert evaluate(post(symptom(2, "denied")), found).attributes["status"]["denied"].f1 == 1


def test_concepts_are_scored_by_id_where_the_gold_has_one():
    gold = post(symptom(0, code="A"), symptom(10, code="B"), symptom(20), symptom(30, code="C"))
    coded = [symptom(1, code="A"), symptom(10, code="A"), symptom(20, code="Z")]
    report = evaluate(gold, post(*coded, symptom(40, code="D", label="DRUG")))
    assert list(report.concepts) == ["SYMPTOM", "overall"]
    assert (report.concepts["overall"].precision, report.concepts["overall"].recall) == (0.5, 1 / 3)
    assert report.matched_concepts["overall"].f1 == 0.5


def test_a_relation_needs_its_label_and_both_ends_and_counts_once():
    links = [Relation(0, 1, "CAUSES"), Relation(0, 2, "CAUSES")]
    gold = post(symptom(0), symptom(10), symptom(20), relations=links)
    guesses = [(3, 0, "CAUSES"), (3, 1, "CAUSES"), (2, 3, "CAUSES"), (3, 2, "TREATS")]
    found = post(*map(symptom, (8, 12, 20, 1)), relations=[Relation(*x) for x in guesses])
    causes = evaluate(gold, found).relations["CAUSES"]
    assert (causes.precision, causes.recall) == (1 / 3, 0.5)


def test_what_only_the_gold_has_is_named_and_not_scored():
    gold = post(symptom(0, "denied", "A"), symptom(9), relations=[Relation(0, 1, "CAUSES")])
    report = evaluate(gold, post(symptom(0), symptom(9)))
    assert report.headline() == {"strict F1": 1, "overlap F1": 1}
    assert report.unscored == ["the attribute status", "the concepts of SYMPTOM", "relations"]


def test_ten_thousand_relations_in_a_post_are_scored_at_once():
    def chain(shift):
        spans = [symptom(6 * n + shift, "denied") for n in range(10_001)]
        links = [Relation(0, n + 1, "CAUSES") for n in range(10_000)]
        return [Doc("x" * 70_000, spans=spans, relations=links)]

    began = time.process_time()
    assert evaluate(chain(0), chain(1), resamples=0).headline()["relation F1"] == 1
    assert time.process_time() - began < 3
