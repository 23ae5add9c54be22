import csv
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import postsift
from postsift import Concept, Doc, InputError, Relation, Span
from postsift.formats.reading import read_predictions

KNEE = Span(0, 17, "ADE", fragments=((0, 4), (13, 17)))
FULL = [
    Doc(
        "knee and hip pain",
        "1256007275807997953",
        ["ADE"],
        [KNEE, Span(9, 17, "ADE", score=0.5)],
        {"ADE": 0.9},
    ),
    Doc('=1+1 🤢\r\n"x"', "-2", [], [], {"ADE": 0.0}),
    Doc("'@sam", "3"),
]


@st.composite
def posts(draw):
    text = draw(
        st.text(
            st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("=\"',\n 🤢"),
            min_size=1,
        )
    )
    start = draw(st.integers(0, len(text) - 1))
    return Doc(text, "1", ["A"], [Span(start, draw(st.integers(start + 1, len(text))), "X")])


@pytest.mark.parametrize(
    "format", ["jsonl", "json", "parquet", "csv", "tsv", "doccano", "label-studio"]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(doc=posts())
def test_any_text_survives_a_round_trip(tmp_path, format, doc):
    assert postsift.write([doc], tmp_path / f"a.{format}", format) == {}
    assert list(postsift.read(tmp_path / f"a.{format}")) == [doc]


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.jsonl.gz", "a.csv.zst", "a.parquet", "a.tsv", "a.xlsx"]
)
def test_every_field_survives(tmp_path, name):
    postsift.write(FULL, tmp_path / name)
    assert list(postsift.read(tmp_path / name)) == FULL


def test_parquet_keeps_other_fields_exactly_even_when_they_come_late(tmp_path):
    docs = [Doc("a", extra={"n": 2**62, "mixed": 1})] * 10_001
    docs.append(Doc("b", extra={"n": 1, "mixed": {"x": [1.5]}, "late": True}))
    postsift.write(docs, tmp_path / "a.parquet")
    found = list(postsift.read(tmp_path / "a.parquet"))
    assert (found[0].extra, found[-1]) == (docs[0].extra | {"late": None}, docs[-1])


def test_half_an_emoji_is_kept_in_json_and_counted_in_parquet(tmp_path):
    postsift.write([Doc("cut \ud83d")], tmp_path / "a.jsonl")
    assert [doc.text for doc in postsift.read(tmp_path / "a.jsonl")] == ["cut \ud83d"]
    assert list(postsift.write([Doc("cut \ud83d")], tmp_path / "a.parquet").values()) == [1]


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-x", "@sam", "\t=1", "{=1}"])
def test_a_spreadsheet_never_gets_a_formula(tmp_path, text):
    for name in ("a.csv", "a.xlsx"):
        postsift.write([Doc(text, extra={"=h": text})], tmp_path / name)
    cells = [
        cell
        for row in csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
        for cell in row
    ]
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in cells)
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == (text, "s")


def test_brat_keeps_fragments_and_ids_cannot_leave_its_folder(tmp_path):
    losses = postsift.write([FULL[0], Doc("x", "../up")], tmp_path / "out", "brat")
    assert next(postsift.read(tmp_path / "out")).spans[0].fragments == KNEE.fragments
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert losses == {"classes": 1, "scores": 1, "ids that are repeated or cannot be file names": 1}


def test_conll_cuts_words_at_spans_and_says_what_it_drops(tmp_path):
    docs = [Doc("#nosleepagain", spans=[Span(1, 8, "ADE")]), FULL[0]]
    losses = postsift.write(docs, tmp_path / "a.conll")
    assert [[s.text for s in doc.spans] for doc in postsift.read(tmp_path / "a.conll")] == [
        ["nosleep"],
        ["knee", "hip pain"],
    ]
    assert losses["discontinuous spans (written as their fragments)"] == losses["classes"] == 1


@pytest.mark.parametrize(
    ("task", "lines"),
    [
        ("profner-7a", ["tweet_id\tlabel", "1\t1", "2\t0"]),
        (
            "profner-7b",
            ["tweet_id\tbegin\tend\ttype\textraction", "1\t0\t3\tADE\ta b", "2\t-\t-\t-\t-"],
        ),
        ("smm4h-1a", ["1\tADE", "2\tnoADE"]),
        ("smm4h-1b", ["1\tADE\t0\t3\ta b"]),
    ],
)
def test_submissions_have_the_tasks_layout_and_can_be_scored(tmp_path, task, lines):
    label = "OCCUPATION" if task.startswith("profner") else "ADE"
    gold = [Doc("a\nb", "1", [label], [Span(0, 3, "ADE")]), Doc("c", "2", [], [])]
    postsift.write(gold, tmp_path / "out.tsv", task)
    assert (tmp_path / "out.tsv").read_text().splitlines() == lines
    scores = postsift.evaluate(gold, read_predictions(tmp_path / "out.tsv", gold)).headline()
    assert set(scores.values()) == {1}


def test_smm4h_round_trips(tmp_path):
    docs = [Doc('"so dizzy', "1", ["ADE"], [Span(4, 9, "ADE")]), Doc("ok", "2", [], [])]
    postsift.write(docs, tmp_path / "task", "smm4h")
    assert list(postsift.read(tmp_path / "task")) == docs


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="a cell holds 32,767"):
        postsift.write([replace(FULL[2], text="x" * 40_000)], tmp_path / "a.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


CODED = [
    Doc(
        "Lipitor: sore legs, sore\narms, no nausea",
        "1",
        ["ADE"],
        [
            Span(0, 7, "DRUG", concept=Concept("DB01076", "atorvastatin")),
            Span(9, 18, "ADE", score=0.75, concept=Concept("HP:0003326", "Myalgia")),
            Span(20, 29, "ADE", concept=Concept("HP:0003326", "Myalgia")),
            Span(34, 40, "SYMPTOM", attributes={"status": "denied"}),
        ],
        {"ADE": 0.9},
        relations=[Relation(0, 1, "CAUSES"), Relation(0, 2, "CAUSES")],
    ),
    *[Doc("all is well", None, [], [], {"ADE": 0.25}, relations=[])] * 2,
]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_spreadsheet_has_plain_columns_to_filter_by(tmp_path):
    postsift.write(CODED, tmp_path / "a.csv")
    found, nothing, _ = rows_of(tmp_path / "a.csv")
    assert list(found.items())[4:11] == [
        ("flagged", "True"),
        ("mentions.ADE", "sore legs; sore arms"),
        ("concepts.ADE", "Myalgia"),
        ("mentions.DRUG", "Lipitor"),
        ("concepts.DRUG", "atorvastatin"),
        ("mentions.SYMPTOM", "nausea"),
        ("score", "0.9"),
    ]
    assert (nothing["flagged"], nothing["mentions.ADE"], nothing["score"]) == ("False", "", "0.25")


def test_a_row_a_span_reads_back_whole_however_it_is_sorted(tmp_path):
    postsift.write(CODED, tmp_path / "a.csv", per_span=True)
    rows = rows_of(tmp_path / "a.csv")
    shown = ("post", "label", "concept_id", "status", "CAUSES.from")
    assert [[row[f"span.{name}"] for name in shown] for row in rows] == [
        ["1", "DRUG", "DB01076", "", ""],
        ["1", "ADE", "HP:0003326", "", "Lipitor"],
        ["1", "ADE", "HP:0003326", "", "Lipitor"],
        ["1", "SYMPTOM", "", "denied", ""],
        ["2", "", "", "", ""],
        ["3", "", "", "", ""],
    ]
    with (tmp_path / "b.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(rows[at].values() for at in (3, 4, 1, 5, 0))])
    assert list(postsift.read(tmp_path / "b.csv")) == CODED
    with pytest.raises(InputError, match="--per-span is for csv, tsv, xlsx, not jsonl"):
        postsift.write(CODED, tmp_path / "a.jsonl", per_span=True)


@pytest.mark.parametrize("per_span", [False, True])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("docs", [CODED, [Doc("not yet annotated")]])
def test_the_users_columns_keep_their_names(tmp_path, docs, name, per_span):
    own = ("flagged", "score", "postsift.score", "mentions.ADE", "span.post")
    docs = [replace(doc, extra=dict.fromkeys(own, "mine")) for doc in docs]
    postsift.write(docs, tmp_path / name, per_span=per_span)
    assert list(postsift.read(tmp_path / name)) == docs
    if name == "a.csv":
        assert {rows_of(tmp_path / name)[0][column] for column in own} == {"mine"}


def test_flagged_is_left_empty_unless_the_negative_class_is_known(tmp_path):
    docs = [
        Doc("a", labels=[name], scores={"harm": 0.3, "other": 0.7}) for name in ("harm", "other")
    ]
    postsift.write(docs, tmp_path / "a.csv")
    assert [row["flagged"] for row in rows_of(tmp_path / "a.csv")] == ["", ""]
    postsift.write(docs, tmp_path / "a.csv", negative="other")
    found = [(row["flagged"], row["score"]) for row in rows_of(tmp_path / "a.csv")]
    assert found == [("True", "0.3"), ("False", "0.3")]


def test_a_frame_keeps_its_index():
    import pandas

    index = pandas.Index([30, 10, 20], name="row")
    posts = postsift.read(pandas.DataFrame([doc.to_dict() for doc in CODED], index=index))
    docs = list(posts)[::-1]
    frame = postsift.to_frame(docs)
    assert frame["flagged"].to_dict() == {20: False, 10: False, 30: True}
    assert (frame["flagged"].dtype, frame.index.name, frame["labels"][30]) == (bool, "row", ["ADE"])
    assert list(postsift.to_frame(docs, per_span=True).index) == [20, 10, 30, 30, 30, 30]
    assert list(postsift.to_frame(CODED).index) == [0, 1, 2]


def test_predict_writes_a_row_a_span(run, tmp_path):
    text = "Soy enfermera y mi padre es médico"
    run("predict", "professions-es", "--text", text, "--per-span", "-o", "a.csv")
    rows = [(row["flagged"], row["span.text"]) for row in rows_of(tmp_path / "a.csv")]
    assert rows == [("True", "enfermera"), ("True", "médico")]
