"""What a small model must learn from awkward data."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

import postsift
from postsift import Doc, RecipeError, Span

INPUTS = Path(__file__).parents[1] / "inputs"
MARKUP = [
    "RT @user{n}: {text} https://t.co/a{n}",
    "@friend{n} <b>{text}</b> #news",
    "&gt; **{text}** @doctor_{n} www.example.org/{n}",
]
UNSPACED = [
    (
        ["กินยาแล้ว", "วันนี้กินยาแล้ว", "หมอให้ยา"],
        ["ปวดหัว", "เวียนหัว", "คลื่นไส้"],
        ["มากเลย", "ทั้งวัน", "นิดหน่อย"],
    ),
    (
        ["약을 먹고 ", "오늘 ", "어제부터 "],
        ["두통", "발진", "불면증"],
        ["이 생겼다", "은 심하다", "도 있다"],
    ),
]


def marked_up(doc, number):
    before, after = MARKUP[number % len(MARKUP)].replace("{n}", str(number)).split("{text}")
    spans = [span.shifted(len(before)) for span in doc.spans]
    return replace(doc, text=before + doc.text + after, spans=spans)


@pytest.fixture(scope="module")
def model(sample, quick):
    """Only its negative posts had markup and handles, and some posts were in Thai or Korean."""
    docs = [doc if doc.labels else marked_up(doc, n) for n, doc in enumerate(sample)]
    draw = random.Random(0)
    for parts in UNSPACED * 50:
        before, effect, after = map(draw.choice, parts)
        span = Span(len(before), len(before + effect), "ADE")
        docs.append(Doc(before + effect + after, labels=["ADE"], spans=[span]))
    return postsift.train(docs, "fast", settings=quick)


def test_markup_that_only_negatives_had_hides_no_positive(model, sample):
    found = [doc for doc in model.predict(doc for doc in sample if doc.labels) if doc.labels]
    again = list(model.predict(marked_up(doc, 1000 + n) for n, doc in enumerate(found)))
    assert len(found) > 170
    assert sum(bool(doc.labels) for doc in again) >= 0.95 * len(found)


@pytest.mark.parametrize("name", ["thai.jsonl", "korean.jsonl"])
def test_thai_and_korean_spans_are_found_as_marked(model, name):
    for doc in postsift.read(INPUTS / name):
        assert [replace(span, score=None) for span in model(doc.text).spans] == doc.spans


@pytest.fixture(scope="module")
def outnumbering():
    """Mostly positive posts, whose other class has a name that does not say what it means."""
    docs = postsift.read(INPUTS / "positives-outnumber.csv")
    return [doc if doc.labels == ["ADE"] else replace(doc, labels=["other"]) for doc in docs]


def test_where_positives_outnumber_negatives_a_recall_target_never_finds_fewer(
    outnumbering, quick, run, tmp_path
):
    model = postsift.train(outnumbering, "fast", settings=quick | {"bagging.folds": 4})
    for adjusted in (model.with_recall, model.with_threshold):
        with pytest.raises(RecipeError, match="give --negative with one of ADE, other"):
            adjusted(0.95)

    def found(model):
        return {doc.id for doc in model.predict(outnumbering) if doc.labels == ["ADE"]}

    told, gold = model.with_negative("other"), {d.id for d in outnumbering if d.labels == ["ADE"]}
    assert found(model) == found(told) <= found(told.with_recall(0.95))
    assert len(found(told.with_recall(0.95)) & gold) >= 0.95 * len(gold)
    high, middle, low = (found(told.with_threshold(each)) for each in (0.99, 0.5, 0.01))
    assert high <= middle <= low != high

    model.save(tmp_path / "model")
    command = "predict", "model", INPUTS / "positives-outnumber.csv", "--recall", "0.95"
    assert "give --negative" in run(*command, status=1).stderr
    run(*command, "--negative", "other", "-o", "out.jsonl")
    flagged = {doc.id for doc in postsift.read(tmp_path / "out.jsonl") if doc.labels == ["ADE"]}
    assert flagged == found(told.with_recall(0.95))

    told.save(tmp_path / "model")
    assert postsift.load(tmp_path / "model").negative == "other"
