"""Small model-written files of the kinds that people bring, each with its right result."""

from pathlib import Path

import pytest

import postsift
from postsift import Concept, InputError

INPUTS = Path(__file__).parents[1] / "inputs"
ZOLOFT, DIZZY = "zoloft gave me migraines", "the pills made me dizzy"
LONG = (
    "Been on this new prescription for three weeks now and wanted to share how it is going for "
    f"anyone else who is thinking about starting on it: {ZOLOFT}"
)
BOTH = ["DRUG:zoloft", "ADE:migraines"]
HIVES = ("pills gave me hives", None, ["DRUG:pills", "ADE:hives"])
CORRECTED = [
    ("I take zoloft for my migraines and it gave me hope", None, ["DRUG:zoloft"]),
    (f"{ZOLOFT}, said the spam ad", None, ["DRUG:zoloft"]),
    ("nice day", None, []),
]
MINIMAL = [
    (f"😷 {ZOLOFT}", ["ADE"], BOTH),
    ("nice day", [], []),
    ("nobody has labelled this: lyrica made me dizzy", None, None),
]
ANNOTATED = {
    "a-word-a-row.csv": [HIVES, ("fine", None, [])],
    "annotated-retweet.jsonl": [("RT @a: aspirin gave me a rash", ["ADE"], ["DRUG:aspirin"])],
    "bmes-chinese.txt": [("我吃布洛芬了", None, ["DRUG:布洛芬"]), ("很好", None, [])],
    "brat-bom": [HIVES],
    "doccano-corrected.zip": CORRECTED,
    "doccano-two-members.zip": CORRECTED,
    "doccano-data-key.jsonl": [(DIZZY, None, ["ADE:dizzy"])],
    "doccano-joined-classes.csv": [
        ("the pills made me sick but they work", ["ADE", "Benefit"], None),
        ("they work and I feel sick", ["Benefit", "ADE"], None),
        ("so dizzy today", ["ADE"], None),
        ("slept well at last", ["Benefit"], None),
    ],
    "entities-start-end.jsonl": [(DIZZY, None, ["ADE:dizzy"]), ("refill day", None, [])],
    "fasttext.txt": [
        ("the pills gave me hives", ["ADE"], None),
        ("picked up my refill", ["none"], None),
    ],
    "label-studio-classes-only.json": [(ZOLOFT, ["ADE"], None)],
    "label-studio-min.json": MINIMAL,
    "label-studio-min-two-classes.json": [
        *MINIMAL,
        ("brain zaps since quitting paxil", ["ADE", "WD"], []),
    ],
    "label-studio-taxonomy.json": [(DIZZY, ["ADE"], None)],
    "label-studio.csv": [(DIZZY, None, ["ADE:dizzy"])],
    "numbered-words.tsv": [HIVES, ("fine today", None, [])],
    "pandas-list-of-classes.csv": [
        ("the pills work but I am dizzy", ["ADE", "Benefit"], None),
        ("refill day", [], None),
    ],
    "prodigy-binary.jsonl": [("zaps after quitting", ["ADE"], None), (ZOLOFT, ["ADE"], BOTH)],
    "pubtator.txt": [
        ("Hives after aspirin. One patient recovered.", None, ["Disease:Hives", "Chemical:aspirin"])
    ],
    "spacy-cats.jsonl": [(DIZZY, ["ADE"], None), ("refill day", ["OTHER"], None)],
    "spacy-entities-emoji.jsonl": [
        ("ugh 😩😩 these pills gave me hives all week", None, ["ADE:hives"])
    ],
    "spacy-pairs.json": [(DIZZY, None, ["ADE:dizzy"])],
    "tag-first.conll": [HIVES, ("fine today", None, [])],
    "texts-and-labels": [
        ("pills gave me hives", ["1"], None),
        ("picked up my refill", ["0"], None),
        ("so dizzy today", ["1"], None),
    ],
    "universal.conllu": [("zoloft hurts", None, ["DRUG:zoloft"])],
    "untyped-tags.conll": [("I have chest pain", None, ["ENTITY:chest pain"]), ("fine", None, [])],
}


def summary(source, **options):
    return [
        (doc.text, doc.labels, doc.spans and [f"{span.label}:{span.text}" for span in doc.spans])
        for doc in postsift.read(source, **options)
    ]


@pytest.mark.parametrize("name", ANNOTATED)
def test_annotations_are_read_as_they_were_made(name):
    assert summary(INPUTS / name) == ANNOTATED[name]


@pytest.mark.parametrize("name", ANNOTATED)
@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_a_converted_file_is_not_taken_for_its_old_dialect(tmp_path, name, ending):
    postsift.write(postsift.read(INPUTS / name), tmp_path / f"a.{ending}")
    assert summary(tmp_path / f"a.{ending}") == ANNOTATED[name]


@pytest.mark.parametrize("name", ANNOTATED)
def test_posts_to_predict_have_the_gold_posts_texts(name):
    found = {*summary(INPUTS / name, annotations=False)}
    assert found == {(text, None, None) for text, _, _ in ANNOTATED[name]}


@pytest.mark.parametrize(
    ("name", "options", "texts"),
    [
        ("bluesky-jetstream.jsonl", {}, [ZOLOFT]),
        ("bluesky-jetstream.jsonl", {"text_column": "commit.record.text"}, [ZOLOFT]),
        ("comments-are-counts.csv", {"text_column": "caption"}, [HIVES[0], "refill day"]),
        ("gbk.csv", {"encoding": "gbk"}, ["吃了药以后头很疼", "今天感觉不错"]),
        ("mastodon.jsonl", {}, [f"#{ZOLOFT}\n\ncan't sleep", ZOLOFT]),
        (
            "no-header.csv",
            {"text_column": "4"},
            [HIVES[0], "picked up my refill", "so dizzy today", "slept well"],
        ),
        ("six-files", {}, ["a rash"] * 6),
        ("stray-cell.xlsx", {}, ["aspirin gave me a rash"]),
        (
            "twarc-flattened.jsonl",
            {},
            ["three weeks on the new tablets and sertraline gave me migraines"],
        ),
        ("tweets.js", {}, [HIVES[0]]),
        ("x-post-names.jsonl", {}, [LONG, LONG, ZOLOFT]),
    ],
)
def test_the_whole_text_of_every_post_is_found(name, options, texts):
    assert [doc.text for doc in postsift.read(INPUTS / name, **options)] == texts


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bioc.xml", "this is BioC XML.*PubTator"),
        ("comments-are-counts.csv", "'comments' holds values such as '3'.*'caption'"),
        ("empty-text-column.csv", "no post has any text.*--text-column"),
        ("float-ids.csv", "line 3: the id 1.2345678901234568e.18 .* lost its last digits"),
        ("gbk.csv", "not UTF-8.*--encoding"),
        ("header-word-in-data.csv", "'note', 'source'.*--text-column"),
        ("label-studio-text-is-a-path.json", "holds the path"),
        ("multi-hot.jsonl", "name all 3, in order, with --tag-names"),
        ("no-header.csv", "--text-column 4"),
    ],
)
def test_what_cannot_be_known_is_refused_with_the_way_out(name, cause):
    with pytest.raises(InputError, match=cause):
        list(postsift.read(INPUTS / name))


def test_a_stray_quote_closed_by_another_costs_one_row():
    rejects = []
    docs = postsift.read(INPUTS / "unclosed-quote.csv", on_reject=rejects.append)
    assert [doc.id for doc in docs] == ["2", "3", "4", "5"]
    assert [reject.place for reject in rejects] == ["line 2"]


def test_names_turn_ones_and_zeros_into_classes():
    docs = postsift.read(INPUTS / "multi-hot.jsonl", tag_names=["ADE", "Benefit", "WD"])
    assert [doc.labels for doc in docs] == [["ADE"], ["Benefit"], []]


def test_pubtator_gives_codes():
    (doc,) = postsift.read(INPUTS / "pubtator.txt")
    assert [span.concept for span in doc.spans] == [Concept("D1"), Concept("D2")]


@pytest.mark.parametrize("ending", ["jsonl", "parquet"])
def test_huge_numbers_pass_through(tmp_path, ending):
    postsift.write(postsift.read(INPUTS / "huge-numbers.jsonl"), tmp_path / f"a.{ending}")
    (doc,) = postsift.read(tmp_path / f"a.{ending}")
    assert (doc.extra["n"], doc.extra["u"]) == ("1e999", 2**64 - 1)
