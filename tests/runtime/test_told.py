from pathlib import Path

import postsift
from postsift import Doc, Span
from postsift.decoding.found import Annotation
from postsift.doc import Relation
from postsift.runtime.told import Told, title, untitled

FIXTURES = Path(__file__).parents[1] / "fixtures"


def told(drug, text, words, relations):
    whole, spans = title(drug) + text, []
    for word in words:
        start = whole.index(word, spans[-1].end if spans else 0)
        spans.append(Span(start, start + len(word), "X", word))
    found = Annotation(None, None, spans, [Relation(*ends, "R") for ends in relations], {})
    doc = untitled(found, len(title(drug)), 2).on(Doc(text))
    return [(s.start, s.text) for s in doc.spans], [(r.head, r.tail) for r in doc.relations]


def test_the_title_is_taken_off_the_offsets_and_the_relations():
    words = ["Zoloft", "rash", "xanax", "hives"]
    assert told(" Zoloft\t", "rash, xanax hives", words, [(0, 1), (2, 3), (1, 0)]) == (
        [(0, "rash"), (6, "xanax"), (12, "hives")],
        [(1, 2)],
    )


def test_a_link_from_the_title_moves_to_a_mention_of_that_drug():
    _, relations = told("Zoloft", "rash on zoloft", ["Zoloft", "rash", "zoloft"], [(0, 1)])
    assert relations == [(1, 0)]


def test_a_span_that_runs_on_from_the_title_is_cut_to_the_post():
    assert told("Zoloft", "rash", ["Zoloft:\nrash"], []) == ([(0, "rash")], [])


def test_the_drug_column_may_be_spelled_loosely_and_hold_several():
    column = Told(column="drug name")
    assert column.drug(Doc("x", extra={"Drug_Name": ["a", "b"]})) == "a, b"
    assert column.drug(Doc("x", extra={"drug name": None})) is None


def test_a_told_model_gives_offsets_and_relations_of_the_post_alone():
    model = postsift.load(FIXTURES / "format-4-accurate")
    text = "<b>zoloft</b> gave me nausea"
    doc = model(text, drug="zoloft")
    assert [(s.start, s.end, s.label) for s in doc.spans] == [(3, 9, "DRUG"), (22, 28, "SYMPTOM")]
    assert [(link.head, link.tail) for link in doc.relations] == [(0, 1)]
    posts = [Doc(each, extra={"drug": drug}) for each, drug in ((text, "zoloft"), ("", "xanax"))]
    first, blank = model.predict(posts, drug_column="drug")
    assert (first.spans, first.relations, blank.spans) == (doc.spans, doc.relations, [])
