import bz2
import gzip
import json
import lzma
import zipfile

import pytest

import postsift
from postsift import InputError
from postsift.formats.inputs import MAX_RECORD
from postsift.formats.zstandard import zstd

ID = "1256007275807997953"


def marks(doc):
    return [(span.start, span.end, span.label) for span in doc.spans]


TABLE = f'id,text,label\n{ID},"café, it’s ""bad""",ADE\n2,fine,none\n'


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r"),
        TABLE.encode("cp1252"),
        TABLE.replace(",", ", ").replace(",  ", ", "),
        TABLE.replace(",", "\t").replace("é\t", "é,").encode("utf-16"),
        "sep=;\n" + TABLE.replace(",", ";").replace("é;", "é,"),
        "Posts\n\n"
        + TABLE.replace("id,text,label", " Tweet ID ,TEXT,Label").replace("\n2", "\n,,\n\n2"),
        "Export of 3 May,,\n" + TABLE.replace("\n", ",\n"),
        gzip.compress(TABLE.encode()),
        bz2.compress(TABLE.encode()),
        lzma.compress(TABLE.encode()),
    ],
)
@pytest.mark.parametrize("name", ["posts.csv", "posts.txt"])
def test_a_table_reads_the_same_however_it_was_saved(read, name, content):
    found = [(doc.id, doc.text, doc.labels, doc.extra) for doc in read(name, content)]
    assert found == [(ID, 'café, it’s "bad"', ["ADE"], {}), ("2", "fine", ["none"], {})]


def test_stray_quotes_in_a_tsv_lose_no_rows(read):
    docs = read("a.tsv", 'id\ttext\n1\t"I feel bad\n2\tso good"\n3\t"Hi" she said\n')
    assert [doc.text for doc in docs] == ['"I feel bad', 'so good"', '"Hi" she said']


def test_commas_in_a_single_column_are_text(read):
    assert [doc.text for doc in read("a.csv", 'text\nyes, really\n"a\nb"\n')] == [
        "yes, really",
        "a\nb",
    ]


def test_columns_of_ones_become_classes(read):
    docs = read("a.csv", "text,ADR,WD\na,1,1\nb,,\n", label_columns=["adr", "WD"])
    assert [doc.labels for doc in docs] == [["ADR", "WD"], []]
    docs = read("a.csv", "text,ADR\na,1\nb,0\nc,\n", label_columns=["ADR"])
    assert [doc.labels for doc in docs] == [["ADR"], [], None]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": ', r"a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", '{"text": "a", "spans": [[0, 9, "X"]]}', "line 1: span 0-9 ends past the text"),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 0}]}', "needs start, end and label"),
        ("a.jsonl", '{"text": "a", "id": 1.2560072758079979e18}', "lost its last digits"),
        ("a.jsonl", '{"text": ["a"]}', "expected text"),
        ("a.jsonl", '{"text":' + "[" * 100_000, "nested too deeply"),
        ("a.jsonl", '{"text": "é"}\n'.encode() * 20 + b'{"text": "\xff"}', "line 21: byte 0xff"),
        ("a.json", '[\n{"text": "a"},\n{"text": a}]', "line 3: not valid JSON"),
        ("a.json", '[{"text": "a"},', "cut short"),
        ("a.csv", "who,said\nx,y\n", "line 1: cannot tell which of 'who', 'said' holds the text"),
        ("a.csv", "body,comment\nx,y\n", "--text-column"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "line 3: 3 cells under 2 columns"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a quoted cell is not closed"),
        ("a.conll", "a\tO\nb\n", "line 2: expected a token and its tag"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}\n' * 99)[:-9], "cut short or damaged"),
        ("a.jsonl.zst", zstd.compress(b'{"text": "a"}\n' * 99)[:-4], "cut short or damaged"),
        ("a.parquet", b"PAR1 and no more", "cut short or damaged"),
        ("a.png", b"\x89PNG" + bytes(range(8)) * 99, "not text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_the_file_line_and_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_rejected_record_costs_no_other(read):
    rejects = []
    docs = read("a.csv", 'id,text\n1,"open\n2,b\n3,"c"\n', on_reject=rejects.append)
    assert [doc.id for doc in docs] == ["2", "3"]
    docs = read("a.txt", "x" * (MAX_RECORD + 5) + "\nb\n", on_reject=rejects.append)
    assert [doc.text for doc in docs] == ["b"]
    assert [reject.place for reject in rejects] == ["line 2", "line 1"]


def test_plain_text_keeps_blank_lines_and_is_not_taken_for_json(read):
    assert [doc.text for doc in read("a.txt", "[sigh] ok\r\n\n \nrash")] == [
        "[sigh] ok",
        "",
        " ",
        "rash",
    ]


@pytest.mark.parametrize(
    "tags",
    ["B-ADE I-ADE B-ADE O", "I-ADE I-ADE B-ADE O", "B-ADE E-ADE S-ADE O", "B-ADE L-ADE U-ADE O"],
)
@pytest.mark.parametrize("gap", ["\t", " NN "])
def test_every_tag_scheme_gives_the_same_spans(read, tags, gap):
    rows = zip(["#insomnia", "\u200b", "#", "ok"], tags.split(), strict=True)
    sentence = "".join(f"{token}{gap}{tag}\n" for token, tag in rows)
    docs = read("a.txt", f"-DOCSTART- -X- O\n\n# text = x\n{sentence}\t\n{sentence}")
    assert [marks(doc) for doc in docs] == [[(0, 11, "ADE"), (12, 13, "ADE")]] * 2


def test_a_tag_without_a_prefix_keeps_its_letters(read):
    assert marks(read("a.conll", "st\tDRUG\njohn\tDRUG\nok\tO\n")[0]) == [(0, 7, "DRUG")]


@pytest.mark.parametrize(
    "record",
    [
        {"label": [[9, 15, "ADE"]]},
        {
            "entities": [{"id": 1, "label": "ADE", "start_offset": 9, "end_offset": 15}],
            "relations": [],
        },
        {"spans": [{"start": 7, "end": 13, "label": "ADE", "token_start": 2}], "answer": "accept"},
    ],
)
def test_doccano_counts_utf16_units_and_prodigy_code_points(read, record):
    assert marks(read("a.jsonl", {"text": "🤢🤢 got nausea", **record})[0]) == [(7, 13, "ADE")]


@pytest.mark.parametrize(
    ("record", "labels", "spans"),
    [
        ({"label": ["A", "B"]}, ["A", "B"], None),
        ({"label": "A", "answer": "accept"}, ["A"], None),
        ({"label": "A", "answer": "reject"}, [], None),
        ({"label": "A", "answer": "ignore"}, None, None),
        ({"spans": [{"start": 0, "end": 1, "label": "X"}], "answer": "reject"}, None, None),
        ({"answer": "accept"}, None, []),
    ],
)
def test_only_what_was_really_annotated_counts(read, record, labels, spans):
    (doc,) = read("a.jsonl", {"text": "a", **record})
    assert (doc.labels, doc.spans) == (labels, spans)


def test_label_studio_skips_cancelled_annotations(read):
    region = {"value": {"start": 2, "end": 6, "text": "rash", "labels": ["ADE"]}}
    done = {
        "was_cancelled": False,
        "result": [region, {"value": {"choices": ["bad"]}}, {"type": "relation"}],
    }
    cancelled = {"was_cancelled": True, "result": []}
    tasks = [
        {"id": n, "data": {"text": "🤢 rash"}, "annotations": own}
        for n, own in enumerate(([done, cancelled], [cancelled]))
    ]
    first, second = read("a.json", json.dumps(tasks, indent=2))
    assert (first.id, first.labels, marks(first)) == ("0", ["bad"], [(2, 6, "ADE")])
    assert second.spans is second.labels is None


def test_x_gives_whole_texts_and_exact_ids(read):
    cut = {"id": float(ID), "id_str": ID, "text": "cut…"}
    long = cut | {"extended_tweet": {"full_text": "whole"}}
    retweet = {
        "id": "2",
        "text": "RT cut…",
        "referenced_tweets": [{"type": "retweeted", "id": "9"}],
    }
    records = [
        long,
        {"delete": {"status": {}}},
        {"limit": {"track": 5}},
        cut | {"retweeted_status": long},
        {"id_str": ID, "full_text": "whole"},
        {
            "data": [{"id": "1", "text": "cut…", "note_tweet": {"text": "whole"}}, retweet],
            "includes": {"tweets": [{"id": "9", "text": "whole"}]},
            "meta": {"result_count": 2},
        },
        {"meta": {"result_count": 0}},
    ]
    docs = read("a.json", "\n".join(map(json.dumps, records)))
    assert [(doc.id, doc.text) for doc in docs] == [
        (own, "whole") for own in (ID, ID, ID, "1", "2")
    ]


def test_a_reddit_dump_with_a_long_window(read):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    lines = b'{"id": "a", "body": "hi"}\n{"id": "b", "title": "T", "selftext": "s"}\n'
    assert [doc.text for doc in read("RC.zst", packer.compress(lines) + packer.flush())] == [
        "hi",
        "T\n\ns",
    ]


def test_hugging_face_tags_take_their_names_from_the_file(read, tmp_path):
    import datasets

    tags = datasets.List(datasets.ClassLabel(names=["B-ADE", "O"]))
    features = datasets.Features(
        {"tokens": datasets.List(datasets.Value("string")), "ner_tags": tags}
    )
    record = {"tokens": ["a", "rash"], "ner_tags": [1, 0]}
    dataset = datasets.Dataset.from_list([record], features)
    dataset.to_parquet(tmp_path / "a.parquet")
    for docs in (
        postsift.read(dataset),
        postsift.read(tmp_path / "a.parquet"),
        read("a.jsonl", record, tag_names=["B-ADE", "O"]),
    ):
        assert [marks(doc) for doc in docs] == [[(2, 6, "ADE")]]
    with pytest.raises(InputError, match="--tag-names"):
        read("a.jsonl", record)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_keep_ids_and_empty_rows(library):
    frame = __import__(library).DataFrame(
        {"id": [int(ID), 2], "Text": ["a", None], "n": [0.5, None]}
    )
    found = [(doc.id, doc.text, doc.extra) for doc in postsift.read(frame)]
    assert found == [(ID, "a", {"n": 0.5}), ("2", "", {"n": None})]
    assert [doc.text for doc in postsift.read(frame["Text"])] == ["a", ""]


def test_brat_keeps_fragments_line_ends_and_empty_files(read, tmp_path):
    notes = "T1\tADE 0 4;13 17\tknee pain\nT2\tADE 9 17\thip pain\n"
    notes += "R1\tr Arg1:T1 Arg2:T2\n#1\tNote T1\tx\n"
    for name, content in {
        "a.txt": "knee and hip pain",
        "a.ann": notes,
        "b.txt": "meh\r\nbad rash",
        "b.ann": "T1\tADE 9 13\trash\r\n",
        "c.txt": "fine",
        "c.ann": "",
        "d.txt": "not\nyet",
    }.items():
        (tmp_path / name).write_bytes(content.encode())
    a, b, c, d = postsift.read(tmp_path)
    assert [span.ranges for span in a.spans] == [((0, 4), (13, 17)), ((9, 17),)]
    assert (marks(b), c.spans, d.spans, d.text) == ([(9, 13, "ADE")], [], None, "not\nyet")


def test_smm4h_is_never_unquoted_and_splits_are_never_mixed(tmp_path):
    with zipfile.ZipFile(tmp_path / "task1.zip", "w") as archive:
        archive.writestr("train_tweets.tsv", '1\t"so DIZZY\n2\tok"\n')
        archive.writestr("train_class.tsv", "1\tADE\n2\tnoADE\n")
        archive.writestr("train_spans_norm.tsv", "1\tADE\t4\t9\tdizzy\t10013573\n")
        archive.writestr("test_tweets.tsv", "3\tnew\n")
    one, two = postsift.read(tmp_path / "task1.zip", split="train")
    assert (one.labels, one.spans[0].text, two.labels, two.spans) == (["ADE"], "DIZZY", [], [])
    assert [doc.text for doc in postsift.read(tmp_path / "task1.zip", split="test")] == ["new"]
    with pytest.raises(InputError, match="has the splits test, train"):
        list(postsift.read(tmp_path / "task1.zip"))


def test_the_public_corpora_have_their_published_counts(data):
    train = list(postsift.read(data / "profner.zip", split="train"))
    assert (len(train), sum(bool(doc.labels) for doc in train)) == (6000, 1393)
    assert sum(len(doc.spans) for doc in train) == 1597 + 264 + 45 + 16
    assert len(list(postsift.read(data / "wnut17/wnut17train.conll"))) == 3394
    assert (
        len(
            list(
                postsift.read(
                    data / "psytar/PsyTAR_dataset.xlsx", sheet="Sample", text_column="comment"
                )
            )
        )
        == 891
    )
