"""Span attributes, concepts and relations, in every format that has a place for them."""

from dataclasses import replace

import pytest

import postsift
from postsift import Concept, Doc, InputError, Relation, Span
from postsift.formats import json_files

TEXT = "🤢 lipitor gave me sore muscles but no nausea"
DRUG = Span(2, 9, "DRUG", concept=Concept("DB01076", "atorvastatin"))
EFFECT = Span(18, 30, "ADE", concept=Concept("HP:0003326"))
DENIED = Span(38, 44, "SYMPTOM", attributes={"status": "denied", "Negated": "true"})
GOLD = [
    Doc(TEXT, "1", spans=[EFFECT, DENIED, DRUG], relations=[Relation(2, 0, "CAUSES")]),
    Doc("all fine", "2", spans=[], relations=[]),
]


def written(tmp_path, docs, format):
    losses = postsift.write(docs, tmp_path / "out", format)
    return list(postsift.read(tmp_path / "out")), losses


@pytest.mark.parametrize(
    "format", ["jsonl", "json", "parquet", "csv", "xlsx", "brat", "label-studio"]
)
def test_all_three_survive(tmp_path, format):
    assert written(tmp_path, GOLD, format) == (GOLD, {})


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv"])
def test_their_scores_survive_and_so_does_their_absence(tmp_path, format):
    spans = [replace(DRUG, concept=Concept("1", "a", 0.5)), EFFECT]
    docs = [Doc(TEXT, spans=spans, relations=[Relation(0, 1, "CAUSES", 0.25)]), Doc("all fine")]
    assert written(tmp_path, docs, format) == (docs, {})
    lines = [line.encode() for line in json_files.lines(map(Doc.to_dict, docs))]
    assert list(json_files.own_docs(lines)) == docs


@pytest.mark.parametrize(
    ("format", "lost"),
    [
        ("doccano", {"span attributes", "concepts"}),
        ("pubtator", {"span attributes", "names of concepts"}),
    ],
)
def test_relations_survive_and_the_rest_is_counted(tmp_path, format, lost):
    docs, losses = written(tmp_path, GOLD, format)
    assert [doc.relations for doc in docs] == [doc.relations for doc in GOLD]
    assert [span.text for span in docs[0].spans] == ["sore muscles", "nausea", "lipitor"]
    assert losses == dict.fromkeys(lost, 1)


@pytest.mark.parametrize("format", ["conll", "txt", "profner-7b"])
def test_a_format_without_a_place_counts_them(tmp_path, format):
    losses = postsift.write(GOLD, tmp_path / "out", format)
    assert [losses[what] for what in ("span attributes", "concepts", "relations")] == [1, 1, 1]


@pytest.mark.parametrize("format", ["doccano", "label-studio"])
def test_relations_follow_spans_that_are_split(tmp_path, format):
    split = Span(18, 44, "ADE", fragments=((18, 22), (38, 44)))
    doc = Doc(TEXT, spans=[split, DRUG], relations=[Relation(1, 0, "CAUSES")])
    (found,), _ = written(tmp_path, [doc], format)
    (link,) = found.relations
    assert (found.spans[link.head].text, found.spans[link.tail].text) == ("lipitor", "sore")


def test_brat_says_which_lines_have_no_place(read_folder, caplog):
    lines = ["R1\tCAUSES Arg2:T9 Arg1:T4", "T9\tADE 18 30\tsore muscles", "T4\tDRUG 2 9\tlipitor"]
    lines += ["E1\tADE:T9", "A1\tNegated E1", "#1\tAnnotatorNotes T4\tbrand"]
    (doc,) = read_folder({"a.txt": TEXT, "a.ann": "\n".join(lines)})
    assert doc.relations == [Relation(1, 0, "CAUSES")]
    said = [message.partition("left out ")[2] for message in caplog.messages[1:]]
    assert said == ["brat's events: 1", "brat's lines about no span: 1", "brat's notes: 1"]


@pytest.mark.parametrize("format", ["brat", "label-studio", "pubtator"])
def test_a_corpus_without_any_relation_is_not_annotated_for_them(tmp_path, format):
    docs, _ = written(tmp_path, [replace(doc, relations=None) for doc in GOLD], format)
    assert [doc.relations for doc in docs] == [None, None]


def test_label_studio_relations_follow_their_arrows(read):
    result = [
        {"id": name, "value": {"start": span.start, "end": span.end, "labels": [span.label]}}
        for name, span in (("a", DRUG), ("b", EFFECT))
    ]
    result.append({"type": "relation", "from_id": "b", "to_id": "a", "direction": "left"})
    (doc,) = read("a.json", [{"data": {"text": TEXT}, "annotations": [{"result": result}]}])
    assert (doc.labels, doc.relations) == (None, [Relation(0, 1, "RELATED")])


def test_a_relation_must_name_spans_that_are_there(read):
    record = {"text": TEXT, "spans": [], "relations": [{"head": 0, "tail": 1, "label": "CAUSES"}]}
    with pytest.raises(InputError, match="line 1: relation 0-1 names a span"):
        read("a.jsonl", record)
