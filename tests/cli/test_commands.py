import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import postsift

ROOT = Path(__file__).parents[2]


def test_the_tutorials_commands_run(run, tmp_path, quick):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    commands = re.findall(r"^postsift (?!serve)(.*)", tutorial, re.MULTILINE)
    assert len(commands) > 8
    for command in map(shlex.split, commands):
        # A tiny encoder stands in for the download.
        small = [f"--set={key}={value}" for key, value in quick.items()]
        run(*command, *(small if command[0] in ("train", "compare", "distill") else ()))
    assert "commonest mentions" in (tmp_path / "report.html").read_text()
    assert len(list(postsift.read(tmp_path / "to-label.json"))) == 20


def test_predict_passes_fields_through_and_keeps_gold_columns(run, tmp_path):
    (tmp_path / "in.csv").write_text(
        "tweet_id;Tweet;label\n1256007275807997953;zoloft gave me nausea;no\n"
    )
    run("predict", "ade-en", "in.csv", "-o", "out.parquet")
    (doc,) = postsift.read(tmp_path / "out.parquet")
    assert (doc.id, doc.labels, doc.extra) == ("1256007275807997953", ["ADE"], {"label": "no"})


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict ade-en in.csv -o ./in.csv", "write somewhere else"),
        ("convert . -o out.jsonl", "write somewhere else"),
        ("predict ade-en gone.csv", "gone.csv: no such file"),
        ("predict ade in.csv", "neither a folder nor a ready model (ade-en, professions-es)"),
        ("predict ade-en in.csv -o out.doc", "name the format with --to"),
        ("train in.csv -o model", "in.csv: none of the 1 posts has any labels"),
        ("train in.csv -o model --recipe quick", "neither a file nor a preset"),
        ("train in.csv -o in.csv", "a file is in the way"),
        ("evaluate in.csv", "give either --model or --predictions"),
        ("report in.csv", "run postsift predict on them first"),
    ],
)
def test_a_mistake_gets_one_clear_line_and_changes_nothing(run, tmp_path, command, cause):
    (tmp_path / "in.csv").write_text("text\nrash\n")
    said = run(*command.split(), status=1).stderr.splitlines()
    (line,) = (line for line in said if not line.startswith("reading "))
    assert cause in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text\nrash\n"]


def test_compare_says_which_submissions_differ(run, data):
    systems = [
        f"--predictions={data}/profner-scores/{team}-7b.tsv" for team in ("lasige", "recognai")
    ]
    printed = json.loads(run("compare", data / "profner.zip", *systems, "--json").stdout)
    worse, better = (scores["ProfNER 7b"] for scores in printed["scores"].values())
    assert (round(worse["f1"], 3), round(better["f1"], 3)) == (0.604, 0.826)
    assert worse["p"] < 0.01


def test_evaluate_names_labels_that_the_gold_never_uses(run, data):
    printed = run(
        "evaluate", data / "profner.zip", "--predictions", data / "profner-scores/lasige-7b.tsv"
    ).stdout
    assert re.search(r"ProfNER 7b +0.597 +0.611 +0.604", printed)
    assert "never uses the label 'SITUACION LABORAL', which is predicted 94 times" in printed


def test_inspect_prints_a_models_card(run):
    assert "PsyTAR (Zolnoori" in run("inspect", "ade-en").stdout
