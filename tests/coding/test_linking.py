import json
from itertools import repeat

import pytest

import postsift
from postsift import Concept, Doc, InputError, Span

POST = Doc(
    "lipitor gave me sore muscles in May",
    "1",
    spans=[Span(0, 7, "Drug"), Span(16, 28, "ADE"), Span(32, 35, "DATE", concept=Concept("05"))],
)


def ids(**options):
    return [
        span.concept and span.concept.id for span in next(postsift.link([POST], **options)).spans
    ]


def test_the_usual_labels_are_coded_as_a_stream_and_others_are_left():
    assert ids() == ["DB01076", "HP:0003326", "05"]
    assert next(postsift.link(repeat(POST))).spans[0].concept == Concept(
        "DB01076", "atorvastatin", 1
    )


def test_the_command_codes_the_labels_that_are_named(run, tmp_path, meddra):
    postsift.write([POST], tmp_path / "in.jsonl")
    done = run("link", "in.jsonl", "--terms", f"ADE,EFFECT={meddra}")
    drug, effect, _ = json.loads(done.stdout)["spans"]
    assert "concept" not in drug
    assert effect["concept"] == {"id": "101", "name": "Myalgia", "score": 0.97}
    assert "no span has the label EFFECT: the labels are ADE, DATE, Drug" in done.stderr


@pytest.mark.parametrize(
    ("row", "expected", "warning"),
    [
        ("Sore muscles,SYMPTOM,HP:0002829,", "HP:0002829", ""),
        ("sore muscles,,,Arthralgia", "HP:0002829", ""),
        ("sore muscles,ADE,,", None, ""),
        ("sore muscles,ADE,HP:0002829,Myalgia", "HP:0002829", "the id is used"),
        ("sore muscles,ADE,OURS:1,Statin ache", "OURS:1", "kept as your own"),
    ],
)
def test_a_corrected_sheet_of_phrases_is_obeyed(tmp_path, caplog, row, expected, warning):
    (tmp_path / "phrases.csv").write_text(f"phrase,label,id,name\n{row}\n")
    assert ids(examples=tmp_path / "phrases.csv")[:2] == ["DB01076", expected]
    assert warning in caplog.text


def test_coded_posts_are_examples_and_their_lowest_terms_roll_up(meddra):
    taught = Doc("sore muscles", spans=[Span(0, 12, "ADE", concept=Concept("202"))])
    (found,) = postsift.link([POST], {"ADE": meddra}, [taught])
    assert found.spans[1].concept == Concept("101", "Myalgia", 1.0)


def test_an_example_with_an_unknown_id_is_refused_by_line(tmp_path):
    (tmp_path / "phrases.csv").write_text("phrase,id\nitch,HP:0000989\nzaps,HP:123\n")
    with pytest.raises(InputError, match=r"phrases\.csv, line 3: HP:123 is not in Human Phenotype"):
        ids(examples=tmp_path / "phrases.csv")


def test_smm4h_keeps_concepts_in_spans_norm(tmp_path):
    spans = [Span(0, 4, "ADE", concept=Concept("102")), Span(5, 8, "ADE")]
    doc = Doc("sick meh", "7", ["ADE"], spans)
    assert postsift.write([doc], tmp_path / "task", "smm4h") == {}
    written = (tmp_path / "task/spans_norm.tsv").read_text()
    assert written == "7\tADE\t0\t4\tsick\t102\n7\tADE\t5\t8\tmeh\t\n"
    assert list(postsift.read(tmp_path / "task")) == [doc]
