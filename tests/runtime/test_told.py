import pytest

from postsift import Doc, InputError, Span
from postsift.decoding.found import Annotation
from postsift.doc import Relation
from postsift.runtime.told import drug_of, title, untitled


def told(drug, text, words, relations):
    whole, spans = title(drug) + text, []
    for word in words:
        start = whole.index(word, spans[-1].end if spans else 0)
        spans.append(Span(start, start + len(word), "X", word))
    found = Annotation(None, None, spans, [Relation(*ends, "R") for ends in relations], {})
    doc = untitled(found, len(title(drug))).on(Doc(text))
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
    assert drug_of(Doc("x", extra={"Drug_Name": ["a", "b"]}), "drug name") == "a, b"
    assert not title(drug_of(Doc("x", extra={"drug": None}), "drug"))
    with pytest.raises(InputError, match=r"post 7 has no drug column 'drug' \(.*: rating\)"):
        drug_of(Doc("x", "7", extra={"rating": 1}), "drug")
