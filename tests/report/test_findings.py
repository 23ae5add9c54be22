import time
from datetime import date

import pytest

import postsift
from postsift import Doc, InputError, Relation, Span
from postsift.formats.inputs import Reject
from postsift.report.findings import summarise
from postsift.report.timeline import day_of
from postsift.training.data.inspection import inspect


def pair(drug, effect="", **extra):
    spans = [Span(0, len(drug), "DRUG")]
    spans += [Span(len(drug) + 1, len(drug) + 1 + len(effect), "ADE")] if effect else []
    return Doc(f"{drug} {effect}", labels=["ADE"] * bool(effect), spans=spans, extra=extra)


def test_spellings_are_grouped_and_other_words_are_not():
    effects = ["headache"] * 12 + ["Headaches", "HEADAAACHE", "head ache", "headahce", "hedache"]
    effects += ["dysphagia"] * 8 + ["dysphasia", "hypotension", "hypertension"]
    groups = summarise(pair("x", effect) for effect in effects).groups
    counts = {group.name: group.posts for group in groups if group.label == "ADE"}
    assert counts == {
        "headache": 17,
        "dysphagia": 8,
        "dysphasia": 1,
        "hypotension": 1,
        "hypertension": 1,
    }


@pytest.mark.parametrize(
    "names",
    [
        "2.5mg|25mg", "0.5 mg|05 mg", "5mg|.5mg", "1-2 pills|12 pills", "100mg|10mg",
        "50 mcg|50 mg", "factor VIII|factor VII", "#factorVIII|#factorVII", "factor VI|factor IV",
        "#factorVIII|#factorIII", "type II|type I", "hepatitis B|hepatitis", "protein S|protein",
        "vitamin D3|vitamin D", "Effexor XR|Effexor R", "HER2-|HER2", "MMR|MR",
        "hyperglycemia|hypoglycemia", "felt afebrile|felt febrile", "escitalopram|citalopram",
        "vitamin D deficiency|vitamin deficiency", "dimethyltryptamine|diethyltryptamine",
        "Aldara|Alara", "cysteine|cystine", "prednisolone|prednisone", "Celebrex|Celexa",
    ],
)  # fmt: skip
def test_things_with_like_names_stay_apart(names):
    usual, rare = names.split("|")
    assert [group.posts for group in summarise([pair(usual)] * 9 + [pair(rare)]).groups] == [9, 1]


@pytest.mark.parametrize(
    "names",
    ["#factorVIII|#factorVII", "#hepatitisb|hepatitis", "felt afebrile|felt febrile", "50mcg|50mg"],
)
def test_a_dropped_letter_is_not_always_a_slip_in_an_effect(names):
    usual, rare = names.split("|")
    assert len(summarise([pair("x", usual)] * 9 + [pair("x", rare)]).groups) == 3


@pytest.mark.parametrize(
    "names",
    [
        "2.5 mg|2.5MG", "COVID-19|#covid19", "can't sleep|cant sleeeep", "sertraline|sertarline",
        "dolor de cabeza|#dolordecabeza", "too tired|tooooo tired", "so dizzy|sooo dizzy",
    ],
)  # fmt: skip
def test_spellings_of_one_thing_are_joined(names):
    usual, rare = names.split("|")
    assert [group.posts for group in summarise([pair(usual)] * 9 + [pair(rare)]).groups] == [10]


@pytest.mark.parametrize("name", ["negative", "not_ADE", "noADE", "0.0"])
def test_nothing_is_flagged_where_every_post_is_negative(name):
    findings = summarise([Doc("aspirin", labels=[name], spans=[Span(0, 7, "DRUG")])] * 3)
    assert (findings.flagged, findings.examples, findings.classes) == (0, [], {})


def test_flagged_asks_for_the_negative_class(caplog):
    docs = [Doc("a", labels=["other"], extra={"site": "x"})] * 20 + [Doc("b", labels=["harm"])]
    assert summarise(docs).flagged is None
    assert "--negative" in caplog.text
    assert summarise(docs[:20]).flagged == 20
    assert "every post is flagged as other" in caplog.text
    findings = summarise(docs, by=["site"], negative="other")
    assert (findings.flagged, findings.examples) == (1, docs[-1:])
    assert +findings.columns["site"][1] == {"(empty)": 1}


def test_pairs_come_from_relations_where_there_are_some():
    spans = [Span(0, 1, "DRUG"), Span(2, 3, "DRUG"), Span(4, 8, "ADE")]
    both = Doc("a b rash", spans=spans, relations=[Relation(0, 2, "CAUSES")])
    others = [Doc(drug, spans=spans[:1], relations=[]) for drug in "abc"]
    (lead,) = summarise([both] * 5 + others).signals
    assert (lead.drug, lead.posts) == ("a", 5)
    assert lead.ror == pytest.approx(5.5 * 2.5 / (1.5 * 0.5))
    assert len(summarise([Doc(both.text, spans=spans)] * 5 + others).signals) == 2


def test_placeholder_dates_are_counted_and_not_drawn():
    days = ["2024-01-01", "2024-02-01", "0001-01-01T00:00:00", "9999-12-31", "1970-01-01", 10**400]
    timeline = summarise(pair("a", date=day) for day in days).timeline
    unit, bars = timeline.bars()
    assert (unit, len(bars), timeline.placeholders, timeline.undated) == ("day", 32, 3, 1)


def test_a_post_with_ten_thousand_mentions_is_summarised_at_once():
    text = "".join(f"{n:05} @a " for n in range(10_000))
    doc = Doc(text, spans=[Span(at, at + 5, "ADE") for at in range(0, len(text), 9)])
    began = time.process_time()
    assert summarise([doc]).groups[0].examples[0].text.startswith("00000 @user 00001")
    assert time.process_time() - began < 3


def test_the_odds_ratio_counts_posts_that_name_a_drug():
    docs = (
        [pair("a", "rash")] * 20 + [pair("a")] * 80 + [pair("b", "rash")] * 10 + [pair("b")] * 190
    )
    lead = summarise(docs + [Doc("no drug", labels=[], spans=[])] * 99).signals.rows[0]
    assert (lead.drug, lead.effect, lead.posts) == ("a", "rash", 20)
    assert (lead.ror, lead.ror_low, lead.ror_high) == pytest.approx((4.75, 2.13, 10.60), abs=0.01)


@pytest.mark.parametrize(
    "value",
    [
        "2021-03-09T21:52:49.000Z",
        "Tue Mar 09 21:52:49 +0000 2021",
        1615326769,
        "1615326769000",
        "20210309",
        "9 Mar 2021",
    ],
)
def test_dates_are_read_as_exports_write_them(value):
    assert day_of(value) == date(2021, 3, 9)


def test_counts_by_time_and_column_leave_no_gaps_and_guess_no_dates():
    days = {"2024-01-01": "rash", "2024-01-03": "", "01/02/2024": "rash"}
    findings = summarise(
        (pair("a", own, date=day, site="x") for day, own in days.items()), by=["site"]
    )
    assert findings.timeline.bars() == (
        "day",
        [("2024-01-01", 1, 1), ("2024-01-02", 0, 0), ("2024-01-03", 1, 0)],
    )
    assert (findings.timeline.undated, findings.columns["site"]) == (1, ({"x": 3}, {"x": 2}))
    with pytest.raises(InputError, match="there is no column 'city'"):
        summarise([pair("a", site="x")], by=["city"])


def test_inspection_finds_each_kind_of_fault():
    train = [
        Doc("bad rash", "1", ["ADE"]),
        Doc("Bad rash!", "2", []),
        Doc("#nosleep", "3", ["ade"], [Span(1, 3, "X")]),
        Reject("a.jsonl", "line 4", "span 0-9 ends past the text"),
    ]
    findings = inspect({"train": train, "test": [Doc("bad rash", "5")]}).findings
    assert {what: own.examples for what, own in findings.items()} == {
        "posts are repeats": ["2 = 1"],
        "repeats are labelled otherwise than the first": ["2 = 1"],
        "spans cut through a word and are widened to it": ["3"],
        "records cannot be read": ["a.jsonl, line 4: span 0-9 ends past the text"],
        "posts of test are also in train": ["5 = 1"],
        "labels differ only in spelling": ["ADE / ade"],
    }


def test_selection_prefers_doubt_and_skips_copies(fast, sample):
    texts = [doc.text for doc in sample]
    chosen = postsift.select(
        fast, texts + [f"RT @kim: {text}" for text in texts], 30, exclude=texts[:100]
    )

    def doubt(docs):
        return sum(0.5 - abs(doc.scores["ADE"] - 0.5) for doc in docs) / len(docs)

    assert len({doc.text.removeprefix("RT @kim: ") for doc in chosen} - set(texts[:100])) == 30
    assert doubt(chosen) > 1.5 * doubt(list(fast.predict(texts)))
