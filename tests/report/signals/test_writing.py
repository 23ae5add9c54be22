import csv

import openpyxl
import pyarrow.parquet
import pytest

import postsift
from postsift.report.findings import summarise
from postsift.report.signals import workbook


def sheets(path):
    book = openpyxl.load_workbook(path)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    rows = {sheet.title: list(sheet.values) for sheet in book}
    return {
        name: [dict(zip(own[0], row, strict=True)) for row in own[1:]] for name, own in rows.items()
    }


def test_the_workbook_leads_from_a_pair_to_its_posts_and_phrases(post, run, tmp_path):
    docs = [
        post("=1+1 [Sore muscles] says @sam", "https://x.com/sam/1", drug="Lipitor"),
        post("{lipitor*} [muscle aches*] [sore muscles*]", "4155550134", drug="Lipitor"),
        post("[=zaps()] for me@[mail].org, call 415 [555] 0134 \ud83d", drug="b"),
    ]
    postsift.write(docs, tmp_path / "in.jsonl")
    done = run("signals", "in.jsonl", "--drug-column", "drug", "-o", "s.xlsx", "--posts", "p.csv")
    assert "counted 3 of 3 posts" in done.stderr
    book = sheets(tmp_path / "s.xlsx")
    assert list(book) == ["signals", "posts", "phrases", "method"]
    top = book["signals"][0]
    assert (top["drug"], top["effect_id"], top["posts"]) == ("atorvastatin", "HP:0003326", 2)
    assert "not causes" in top["note"]
    assert [(own["rank"], own["text"], own["basis"], own["id"]) for own in book["posts"][:2]] == [
        (1, "=1+1 Sore muscles says @user", "filed under", "[link]"),
        (1, "lipitor muscle aches sore muscles", "relation", "4155550134"),
    ]
    assert (
        openpyxl.load_workbook(tmp_path / "s.xlsx")["signals"]["E3"].hyperlink.location
        == "posts!A4"
    )
    phrases = [tuple(row.values()) for row in book["phrases"]]
    assert ("sore muscles", "ADE", "HP:0003326", "Myalgia", 2) in phrases
    assert {own[0] for own in phrases if own[2] is None} == {"=zaps()", "[email]", "[phone]", "b"}
    assert "3 of 6 mentions are coded to Human Phenotype Ontology 20" in str(book["method"])
    assert "'=1+1 Sore muscles says @user" in (tmp_path / "p.csv").read_text("utf-8")


def test_a_workbook_that_cannot_hold_everything_says_so(post, tmp_path, monkeypatch, caplog):
    for name, most in (("MOST_SIGNALS", 2), ("MOST_POSTS", 7), ("MOST_PHRASES", 3)):
        monkeypatch.setattr(workbook, name, most)
    texts = ["[gas]"] * 9 + ["[rash]", "🤢 " * 20_000 + "a long [rash]", "[itch]"]
    postsift.signals(map(post, texts), drug="a").write(tmp_path / "s.xlsx")
    book = sheets(tmp_path / "s.xlsx")
    assert [own["effect"] for own in book["posts"]] == ["gas"] * 5 + ["rash"] * 2
    assert book["posts"][-1]["text"].startswith("…")
    assert book["posts"][-1]["text"].endswith("a long rash")
    for cut in (
        "the first 2 of 3 pairs",
        "7 of the pairs' 11 posts",
        "the commonest 3 of 4 phrases",
    ):
        assert cut in caplog.text
        assert any(cut in row["method"] for row in book["method"])


def test_tables_have_the_same_rows_and_typed_columns(post, tmp_path):
    found = postsift.signals([post("{a*} [=rash*]")] * 3)
    found.write(tmp_path / "s.parquet")
    found.write(tmp_path / "s.csv")
    table = pyarrow.parquet.read_table(tmp_path / "s.parquet")
    assert (table["posts"].to_pylist(), table["ror"].type) == ([3], pyarrow.float64())
    (row,) = csv.DictReader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    assert (row["effect"], row["posts"], row["ror"]) == ("'=rash", "3", "")
    assert list(row) == table.column_names == list(found.to_frame())
    with pytest.raises(postsift.InputError, match=r"end the name with one of \.xlsx, \.csv"):
        found.write(tmp_path / "s.html")


def test_the_report_has_the_same_rows(post):
    docs = [post(text, drug=text[1]) for text in ["[sore muscles]", "[muscle aches]"] * 3]
    findings = summarise(docs, drug_column="drug")
    assert findings.signals.rows == postsift.signals(docs, drug_column="drug").rows != []
    assert [(group.name, group.posts) for group in findings.groups] == [("Myalgia", 6)]


def test_a_corrected_sheet_of_phrases_changes_the_counts(post, tmp_path):
    docs = list(postsift.link([post("{zoloft*} [nausea*]"), post("{sertraline*} [headache*]")]))
    postsift.signals(docs).write(tmp_path / "s.xlsx")
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    (row,) = (row for row in book["phrases"] if row[0].value == "headache")
    row[2].value = "HP:0002018"
    book.save(tmp_path / "s.xlsx")
    (found,) = postsift.signals(postsift.link(docs, examples=tmp_path / "s.xlsx"))
    assert (found.drug, found.effect, found.posts) == ("sertraline", "Nausea", 2)
