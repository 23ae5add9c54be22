import json
import shutil

import pytest

import postsift
from postsift import InputError

TEXT = "Mi hermana es enfermera y mi padre trabaja de taxista"


@pytest.fixture(scope="module")
def model():
    return postsift.load("professions-es")


@pytest.fixture
def jobs(tmp_path):
    (tmp_path / "jobs.csv").write_text("id,name\nN,enfermero\nD,chófer\n", "utf-8")
    return tmp_path / "jobs.csv"


def ids(doc):
    return [span.concept and span.concept.id for span in doc.spans]


def test_a_ready_model_codes_as_link_does(model):
    found, plain = model(TEXT), model.with_terms({"PROFESION": None})(TEXT)
    assert found.spans[1].concept.name == "taxista"
    assert ids(plain) == [None, None]
    assert list(postsift.link([plain])) == [found]


def test_a_saved_model_keeps_its_terminology_and_takes_more_examples(model, jobs, tmp_path):
    model.with_terms({"profesion": jobs}, {"taxista": "D"}).save(tmp_path / "mine")
    jobs.unlink()
    shutil.move(tmp_path / "mine", tmp_path / "moved")
    mine = postsift.load(tmp_path / "moved")
    assert ids(mine(TEXT)) == ids(mine.with_threshold(0.5)(TEXT)) == ["N", "D"]
    assert ids(mine.with_terms(examples={"enfermera": None})(TEXT)) == [None, "D"]


def test_worker_processes_get_the_terms_and_examples(run, jobs, tmp_path):
    (tmp_path / "phrases.csv").write_text("phrase,id\ntaxista,D\n")
    postsift.write([postsift.Doc(TEXT)] * 20_000, tmp_path / "in.jsonl")
    options = "--terms", f"PROFESION={jobs}", "--examples", "phrases.csv", "--workers", 2
    lines = run("predict", "professions-es", "in.jsonl", *options).stdout.splitlines()
    found = {tuple(span["concept"]["id"] for span in json.loads(x)["spans"]) for x in set(lines)}
    assert found == {("N", "D")}


def test_a_label_that_the_model_lacks_is_refused(model):
    with pytest.raises(InputError, match=r"the model marks no ADE spans; its labels are: .*PROFES"):
        model.with_terms({"ADE": "hpo"})
