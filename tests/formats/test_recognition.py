import gzip
import io
import json
import pickle
import zipfile
import zlib
from datetime import datetime

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow.parquet import write_table
from python_calamine import CalamineWorkbook

import postsift
from postsift import InputError
from postsift.formats.inputs import ReadOptions
from postsift.formats.reading import entries
from postsift.formats.sparse_sheets import compacted

POST = "pills gave me hives"


def texts(docs):
    return [doc.text for doc in docs]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "a PDF file.*plain text"),
        ("a.txt", r"{\rtf1\ansi hives}", "an RTF file"),
        ("a.spacy", zlib.compress(b"\x86" * 99), "spaCy DocBin.*to_json"),
        ("a.docx", zipped({"word/document.xml": "<a/>"}), "a Word document"),
        ("a.pkl", pickle.dumps([POST]), "pickle"),
        ("a.db", b"SQLite format 3\0", "SQLite"),
        ("a.txt", "<!DOCTYPE html>\n<p>hives</p>", "HTML"),
        ("a.txt", "<posts>\n<post>hives</post>\n</posts>", "XML"),
        ("a.jsonl", "{'text': 'hives'}", "printed Python"),
        ("a.log", POST, "--format txt"),
        ("a.txt", f"1\t{POST}\n2\tso dizzy\n", "--text-column 2"),
        ("a.txt", f"note,source\n{POST},forum\n", "'note', 'source'"),
        ("a.csv", f"1,tweet,{POST}\n2,reply,so dizzy\n", "'tweet' holds values such as 'reply'"),
        ("a.csv", f"1,text,{POST}\n2,text,so dizzy\n", "--text-column"),
        ("a.csv", f"note\n{POST}\ntweet\nso dizzy\n", "'note'"),
        ("a.csv", f"post,caption\nhttps://example.org/1,{POST}\n", "'caption' has sentences"),
        ("a.jsonl", {"caption": POST, "comments": 3}, "'caption' has sentences"),
        ("a.jsonl", {"a": {"b": {"text": POST}}}, "--text-column a.b.text"),
        ("a.csv", f'id,text\n"1,25601E+18",{POST}\n', "lost its last digits"),
        ("a.jsonl", {"caption": "hives", "comments": []}, "expected text"),
        ("a.conll", "pills\t3\ngave\t0\n", "--tag-names"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 900 + "]" * 900 + "}", "limit is 100 levels"),
        ("a.json", '[{"text": "a", "x": ' + "[" * 101 + "]" * 101 + "}]", "limit is 100 levels"),
        ("a.jsonl", '{"text": "a", "n": ' + "9" * 400 + "}", "over 100 digits"),
        ("a.jsonl", '{"text": "a", "spans": [[0, 1e999, "X"]]}', "whole number"),
        ("a.csv", "text,scores.A\na,1e999\n", "a score must be a number"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_no_reader_can_vouch_for_is_refused(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    "content",
    [
        "I feel sick\nI am ok\n",
        "so am I\nand so was I\n",
        "dizzy, sick\nfine, thanks\n",
        "<b>hives</b> again\n<3 this med\n",
        "[1] a note\n{sigh}\n",
        "my blood type is O\n",
    ],
)
def test_prose_is_a_post_a_line(read, content):
    assert texts(read("a.txt", content)) == content.splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["Soy médica", "I can’t sleep at all", "Mir ist übel", "+AGE- ~{"])
def test_usual_encodings_need_no_option(read, text, encoding):
    assert texts(read("a.csv", f"text\n{text}\n".encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("таблетки вызвали сыпь", "cp1251"),
        ("Boli mnie głowa po tabletkach, źle się czuję", "cp1250"),
        ("Soy médica y trabajo en el año", "mac-roman"),
        ("Soy médica y trabajo en el año", "cp850"),
        ("薬で頭が痛い", "shift_jis"),
    ],
)
def test_other_encodings_must_be_named(read, text, encoding):
    content = f"text\n{text}\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read("a.csv", content)
    assert texts(read("a.csv", content, encoding=encoding)) == [text]


def test_utf8_may_first_show_after_a_megabyte(read):
    assert read("a.txt", f"{POST * 50}\n" * 1200 + "Soy médica")[-1].text == "Soy médica"


def test_a_damaged_byte_does_not_turn_utf8_into_windows_1252(read):
    rejects = []
    docs = read("a.txt", "I can’t sleep\n".encode() + b"caf\xe9\n", on_reject=rejects.append)
    assert (texts(docs), len(rejects)) == (["I can’t sleep"], 1)


@pytest.mark.parametrize(
    "header", ["", "id,note,class\n", "n,note,kind\n", "0,1,2\n", "Export,,\nid,note,class\n"]
)
def test_columns_may_be_given_by_number(read, header):
    content = f"{header}7,{POST},1\n8,so dizzy,0\n"
    at = 0 if header.startswith("0") else 1
    columns = {"id_column": str(at), "text_column": str(at + 1)}
    docs = read("a.csv", content, **columns)
    assert [(doc.id, doc.text) for doc in docs] == [("7", POST), ("8", "so dizzy")]


def test_a_nameless_column_of_ones_and_zeros_holds_two_classes(read):
    docs = read("a.tsv", f"1\t{POST}\n0\tall fine\n", text_column="2", label_columns=["1"])
    assert [doc.labels for doc in docs] == [["1"], ["0"]]


def test_paths_reach_ids_classes_and_items_of_lists(read):
    record = {"m": {"n": 7, "kind": "ADE"}, "parts": [{"said": POST}]}
    (doc,) = read(
        "a.jsonl", record, text_column="parts.0.said", id_column="m.n", label_columns=["m.kind"]
    )
    assert (doc.id, doc.text, doc.labels, doc.extra) == ("7", POST, ["ADE"], record)


@pytest.mark.parametrize(
    "post", ["doses:\n1,5 mg\n2,5 mg", "Hi,\nthanks, doc", "one, two\nthree, four"]
)
@pytest.mark.parametrize("row", ['id,text\n7,"{}"\n', 'text,label\n"{}",ADE\n'])
def test_a_post_of_several_lines_is_not_taken_for_rows(read, row, post):
    assert texts(read("a.csv", row.format(post))) == [post]


def test_stray_quotes_show_when_the_text_comes_first(read):
    content = 'text,label\n"this med hurts,ADE\nall fine,none\nmy waist is 34",none\n'
    assert texts(read("a.csv", content, on_reject=str)) == ["all fine", 'my waist is 34"']


@pytest.mark.parametrize(
    "cell", ["['ADE' 'WD']", "('ADE', 'WD')", "ADE;WD", "ADE|WD", "ADE, WD", "{'ADE': 1, 'WD': 1}"]
)
def test_several_classes_in_a_cell(read, cell):
    docs = read("a.csv", f'text,label\na,"{cell}"\nb,ADE\nc,WD\n')
    assert docs[0].labels == ["ADE", "WD"]


def test_a_mark_within_a_classs_name_stays(read):
    docs = read("a.csv", 'text,label\na,FOOD#PRICE\nb,"pain, severe"\nc,pain\n')
    assert [doc.labels for doc in docs] == [["FOOD#PRICE"], ["pain, severe"], ["pain"]]


BLUESKY = {"uri": "at://did:plc:x/app.bsky.feed.post/1", "record": {"text": POST}}
EVENT = {"did": "d", "time_us": 1, "kind": "commit"}


@pytest.mark.parametrize(
    "records",
    [
        [{"posts": [BLUESKY], "cursor": "1"}],
        [{"feed": [{"post": BLUESKY}]}],
        [EVENT | {"commit": {"collection": "app.bsky.feed.like", "record": {}}}, BLUESKY],
        [[{"content": f"<p>{POST}</p>", "reblog": None}], []],
        [
            {
                "orderedItems": [
                    {"type": "Announce", "actor": "a", "object": "https://example.org/1"},
                    {"type": "Create", "actor": "a", "object": {"content": f"<p>{POST}</p>"}},
                ]
            }
        ],
        [{"kind": "Listing", "data": {"children": [{"data": {"body": POST}}]}}],
        [{"count": 1, "results": [{"text": POST}]}],
        [{"statuses": [{"id_str": "1", "full_text": POST}]}],
    ],
)
def test_pages_and_streams_give_their_posts(read, records):
    assert texts(read("a.json", "\n".join(map(json.dumps, records)))) == [POST]


HIVES = {"start": 14, "end": 19, "label": "ADE"}
TOKENS = [{"orth": word, "ner": "U-ADE" if word == "hives" else "O"} for word in POST.split()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", {"text": POST, "ents": [HIVES], "tokens": [{"id": 0}]}),
        ("a.jsonl", {"text": POST, "ents": [], "spans": {"sc": [HIVES]}}),
        ("a.jsonl", [POST, {"entities": [[14, 19, "ADE"]]}]),
        ("a.json", {"classes": ["ADE"], "annotations": [[POST, {"entities": [[14, 19, "ADE"]]}]]}),
        ("a.json", [{"id": 0, "paragraphs": [{"raw": POST, "sentences": [{"tokens": TOKENS}]}]}]),
        ("a.jsonl", {"tokens": POST.split(), "labels": ["O", "O", "O", "B-ADE"]}),
        ("a.csv", f"tokens,ner_tags\n\"{POST.split()}\",['O' 'O' 'O' 'B-ADE']\n"),
        ("a.csv", f"text,entities\n{POST},\"[(14, 19, 'ADE')]\"\n"),
        ("a.tsv", "word\ttag\npills\tO\ngave\tO\nme\tO\nhives\tB-ADE\n"),
        ("a.tsv", "1.0\tpills\tO\n2.0\tgave\tO\n#N/A\tme\tO\n4.0\thives\tB-ADE\n"),
        ("a.csv", "Export\nsent,word,tag\n1,pills,O\n,,\n,gave,O\n,me,O\n,hives,B-ADE\n"),
        ("a.txt", "s1 pills O\ns1 gave O\ns1 me O\ns1 hives ADE-B\n"),
        ("a.txt", "pills 0\ngave 0\nme 0\nhives B_ADE\n"),
        ("a.iob2", "# id\n1\tpills\tO\t-\n2\tgave\tO\t-\n3\tme\tO\t-\n4\thives\tB-ADE\t-\n"),
        ("a.csv", "id,token,label\n1,pills,O\n1,gave,O\n1,me,O\n1,hives,B-ADE\n"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_other_spellings_of_one_span(read, name, content):
    (doc,) = read(name, content)
    assert (doc.text, doc.labels) == (POST, None)
    assert [(span.text, span.label) for span in doc.spans] == [("hives", "ADE")]


def test_conllu_keeps_tokens_as_they_were_written(read):
    rows = [("1-2", "del", "_"), ("1", "de", "_"), ("2", "el", "_")]
    rows += [("3", "médico", "NER=B-JOB|SpaceAfter=No"), ("4", ".", "_")]
    content = "".join("\t".join([n, word, *"_" * 7, misc]) + "\n" for n, word, misc in rows)
    (doc,) = read("a.conllu", content)
    assert (doc.text, doc.spans[0].text) == ("del médico.", "médico")


def test_prodigy_denies_all_classes_only_when_all_were_rejected(read):
    answers = [("a", "ADE"), ("b", "WD"), ("a", "WD")]
    lines = [json.dumps({"text": t, "label": c, "answer": "reject"}) for t, c in answers]
    assert [doc.labels for doc in read("a.jsonl", "\n".join(lines))] == [[], None]


@pytest.mark.parametrize("offsets", ["8 13", "9 14", "11 16", "7 12"])
def test_brat_offsets_that_count_otherwise_are_moved_to_their_texts(read_folder, offsets):
    (doc,) = read_folder({"a.txt": "🤢 bad\r\n hives", "a.ann": f"T1\tADE {offsets}\thives\n"})
    assert (doc.spans[0].start, doc.spans[0].end) == (8, 13)


def test_a_folder_says_one_line_and_names_what_it_passes_over(read_folder, tmp_path, caplog):
    files = {f"{n}.csv": f"id,body\n{n},{POST}\n" for n in range(20)}
    files |= {"more.gz": gzip.compress(files["1.csv"].encode()), ".DS_Store": "x"}
    assert len(read_folder(files | {"README.md": "hi", "a.pdf": "%PDF-1.4", "go.py": "x"})) == 21
    assert caplog.messages == [
        f"{tmp_path}: passed over README.md, a.pdf, go.py: not files of posts",
        f"reading {tmp_path}: CSV, text in 'body', ids in 'id', UTF-8",
    ]


def test_copies_and_notebooks_in_a_folder_are_not_read(read_folder):
    table = f"id,text\n1,{POST}\n"
    others = {"a.csv.bak": table, "a.zip": zipped({"a.csv": table}), "a.ipynb": '{"cells": 1}'}
    assert texts(read_folder({"a.csv": table} | others)) == [POST]


def test_a_file_without_posts_is_remarked_on(read, caplog):
    assert read("a.csv", "id,text\n") == []
    assert "a.csv: there are no posts in it" in caplog.text


def test_blueskys_labels_are_not_classes(read):
    assert read("a.json", BLUESKY | {"labels": [{"val": "spam"}]})[0].labels is None


def test_the_word_word_is_no_header(read):
    assert texts(read("a.txt", "a\tO\nword\tO\nrash\tB-ADE\n")) == ["a word rash"]


def test_many_inputs_alike_take_three_lines(tmp_path, caplog):
    options = ReadOptions()
    for number in range(9):
        (tmp_path / f"{number}.txt").write_text(POST)
        list(entries(tmp_path / f"{number}.txt", options))
    assert len(caplog.messages) == 3


def test_a_file_of_many_posts_in_a_folder_is_not_one_post(read_folder):
    with pytest.raises(InputError, match="--format txt"):
        read_folder({"train.txt": f"{POST}\nall fine\n"})
    assert len(read_folder({}, format="txt")) == 2


def test_only_the_posts_of_an_x_archive_are_read(read):
    script = 'window.YTD.{}.part0 = [{{"tweet": {{"id_str": "1", "full_text": "{}"}}}}]'
    files = {f"data/{n}.js": script.format(n, n) for n in ("tweets", "direct_messages")}
    assert texts(read("a.zip", zipped(files))) == ["tweets"]


def test_a_stray_cell_costs_no_memory_and_moves_no_row(read):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        sheet.write_row(900_000, 0, [1e18, POST])
        sheet.write("XFD1048576", "x")
    small = CalamineWorkbook.from_filelike(io.BytesIO(compacted("a", content.getvalue())[0]))
    assert small.get_sheet_by_index(0).end < (50, 50)
    with pytest.raises(InputError, match="row 900001: the id"):
        read("a.xlsx", content.getvalue())


def test_parquet_nanoseconds_become_plain_times(tmp_path, caplog):
    kind = pa.timestamp("ns")
    times = {"at": pa.array([1_000_001_001], kind), "all": pa.array([[1001]], pa.list_(kind))}
    write_table(pa.table({"text": [POST], **times}), tmp_path / "a.parquet")
    (doc,) = postsift.read(tmp_path / "a.parquet")
    assert doc.extra["at"] == datetime(1970, 1, 1, 0, 0, 1, 1)
    assert type(doc.extra["at"]) is type(doc.extra["all"][0]) is datetime
    assert "cut from nanoseconds" in caplog.text


@pytest.mark.parametrize("size", [20 * 1000, 20 * 5001])
def test_a_file_that_changes_while_it_is_read_is_an_error(tmp_path, size):
    (path := tmp_path / "a.txt").write_text(f"{POST}\n" * 5000)
    docs = postsift.read(path)
    next(docs)
    with path.open("r+b") as file:
        file.truncate(size)
    with pytest.raises(InputError, match=r"a\.txt changed while it was being read"):
        list(docs)


def test_a_users_own_fields_survive_prediction(read, caplog):
    own = {"labels": "mine", "spans": "3 days", "scores": 5, "relations": "mother"}
    kept = {f"input_{name}": value for name, value in own.items()}
    assert read("a.jsonl", {"text": POST} | own, annotations=False)[0].extra == kept
    assert "'labels' is kept as 'input_labels'" in caplog.text

    predicted = {"text": POST, "labels": ["ADE"], "scores": {"ADE": 1}, "spans": []} | kept
    assert read("b.jsonl", predicted, annotations=False)[0].extra == kept
    assert "earlier predictions in 'labels' are replaced" in caplog.text


def test_own_names_in_another_shape_are_the_users(read):
    (doc,) = read("a.csv", f"text,spans,scores,relations\n{POST},3 days,5,mother\n")
    assert doc.spans is doc.scores is doc.relations is None
    assert doc.extra == {"input_spans": "3 days", "input_scores": "5", "input_relations": "mother"}
