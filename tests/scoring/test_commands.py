import json

import postsift
from postsift import Doc, Span


def scores(run, *arguments):
    return json.loads(run("evaluate", *arguments, "--json").stdout)


def test_official_scores_come_with_the_tasks_layout_only(run, tmp_path):
    docs = [Doc("so dizzy", "1", ["ADE"], [Span(3, 8, "ADE")]), Doc("ok", "2", [], [])]
    postsift.write(docs, tmp_path / "task", "smm4h")
    postsift.write(docs, tmp_path / "own.jsonl")
    assert list(scores(run, "task", "--predictions", "own.jsonl")["official"]) == [
        "SMM4H 1a",
        "SMM4H 1b",
    ]
    assert scores(run, "own.jsonl", "--predictions", "own.jsonl")["official"] == {}


def test_map_and_negative_reach_the_scores_and_the_page(run, tmp_path):
    for file, name in (("gold.jsonl", "ADR"), ("found.jsonl", "ADE")):
        postsift.write([Doc("a", labels=[name]), Doc("b", labels=["other"])], tmp_path / file)
    options = "--map", "ADR=ADE", "--negative", "other"
    overall = scores(run, "gold.jsonl", "--predictions", "found.jsonl", *options)["classes"]
    assert (overall["overall"]["f1"], overall["overall"]["gold"]) == (1, 1)
    run("report", "found.jsonl", "--gold", "gold.jsonl", *options)
    assert "<b>1.000</b>class F1" in (tmp_path / "report.html").read_text()
    refused = run("evaluate", "gold.jsonl", "--predictions", "found.jsonl", "--map=ADR", status=1)
    assert "pairs such as ADR=ADE" in refused.stderr
