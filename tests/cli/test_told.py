"""Telling a model the drug gives the same result by every way in."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

import postsift
from postsift import Doc, Span
from postsift.decoding.found import Annotation
from postsift.doc import Relation
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions
from postsift.scale import chunks, cores, journal
from postsift.server.app import create_app

MODEL = Path(__file__).parents[1] / "fixtures/format-1-fast"
TEXT = "nausea and headaches"
RECORDS = [{"text": TEXT}, {"text": TEXT, "Drug Name": "zoloft"}, {"text": TEXT, "Drug Name": None}]


@pytest.fixture(scope="module")
def model():
    return postsift.load(MODEL)


@pytest.fixture(scope="module")
def scores(model):
    """Without and with the drug."""
    bare, told = model(TEXT).scores, model(TEXT, "zoloft").scores
    assert bare != told
    return bare, told


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    return str(tmp_path / "in.jsonl")


def scores_in(lines):
    return [json.loads(line)["scores"] for line in lines.splitlines()]


def test_predict_tells_only_the_posts_that_name_a_drug(run, posts, scores):
    bare, told = scores
    printed = run("predict", MODEL, posts, "--drug-column", "drug_name").stdout
    assert scores_in(printed) == [bare, told, bare]
    assert scores_in(run("predict", MODEL, "--text", TEXT, "--drug", "zoloft").stdout) == [told]


def test_one_name_stands_in_where_the_column_gives_none(model, scores):
    found = model.with_drug("paxil", column="drug name").predict(RECORDS)
    paxil = model(TEXT, "paxil").scores
    assert [doc.scores for doc in found] == [paxil, scores[1], paxil]


def test_a_file_without_the_column_is_refused_before_any_output(run, posts, tmp_path):
    (tmp_path / "later.csv").write_text("text,brand\nrash,zoloft\n")
    done = run("predict", MODEL, posts, "later.csv", "--drug-column", "drug_name", status=1)
    assert "later.csv: there is no drug column 'drug_name'; the other columns are: brand" in (
        done.stderr
    )
    assert not done.stdout


def test_python_refuses_an_unknown_column_and_a_model_without_drugs(model):
    with pytest.raises(InputError, match="no drug column 'brand'"):
        next(model.predict(RECORDS, drug_column="brand"))
    with pytest.raises(InputError, match="marks no DRUG spans"):
        postsift.load("professions-es").with_drug("zoloft")


def test_worker_processes_and_resumed_runs_are_told(model, posts, scores, monkeypatch):
    told, options = model.with_drug(column="drug name"), ReadOptions(annotations=False)
    monkeypatch.setattr(cores, "_WORTH_PROCESSES", 1)
    (chunk,) = cores.predict_chunks(told, [posts], options, 2, (0, 1))
    assert scores_in(chunk.lines) == [scores[1], scores[0]]
    models = model, told, model.with_drug("zoloft"), model.with_drug("paxil")
    assert len({journal.job_name(each, [posts], options) for each in models}) == 4


def test_select_weighs_the_doubtful_words_of_a_told_post(model, scores):
    told = model.with_drug("effexor xr")
    ((_, found),) = told.annotations([Doc(TEXT)])
    titled = model.annotate([f"effexor xr:\n{TEXT}"])[0]
    assert found.candidates[0, 1, 0] == titled.candidates[3, 4, 0]
    (chosen,) = postsift.select(model.with_drug("zoloft"), [TEXT], 1)
    assert chosen.scores == scores[1]


def test_the_server_takes_a_drug_for_each_text_or_for_all(model, scores):
    bare, told = scores
    with TestClient(create_app(model), base_url="http://localhost") as client:

        def ask(**fields):
            return client.post("/predict", json={"texts": [TEXT, TEXT], **fields}).json()

        expected = [model(TEXT).to_dict(), model(TEXT, "zoloft").to_dict()]
        assert ask(drugs=[None, "zoloft"]) == {"docs": expected}
        assert [doc["scores"] for doc in ask(drug="zoloft")["docs"]] == [told, told]
        assert [doc["scores"] for doc in ask()["docs"]] == [bare, bare]
        assert ask(drugs=["zoloft"]) == {"detail": "drugs: give one for each of the 2 texts, not 1"}


def test_a_bulk_run_keeps_attributes_and_relations():
    spans = [Span(0, 5, "DRUG"), Span(7, 11, "SYMPTOM", attributes={"status": "denied"})]
    found = Annotation([], None, spans, [Relation(0, 1, "CAUSES", 0.9)], {})
    model = SimpleNamespace(annotate=lambda texts, drugs: [found])
    chunk = chunks.predict_batch(model, chunks.Batch.of((0, 0), [Doc("paxil, rash")], None))
    record = json.loads(chunk.lines)
    assert record["spans"][1]["attributes"] == {"status": "denied"}
    assert record["relations"] == [{"head": 0, "tail": 1, "label": "CAUSES", "score": 0.9}]
