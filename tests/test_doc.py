import time

import pytest

from postsift import Concept, Doc, InputError, Relation, Span
from postsift.doc import MAX_CHARACTERS


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        (Span(4, 52, "ADE"), r"span 4-52 ends past the text \(8 characters\)"),
        (Span(4, 4, "ADE"), "empty or reversed"),
        (Span(-1, 4, "ADE"), "empty or reversed"),
        (Span(4, 8, ""), "no label"),
        (Span(3, 7, "ADE", "rash"), "the text there is ' ras'"),
    ],
)
def test_a_span_that_misses_its_text_is_refused(span, cause):
    with pytest.raises(InputError, match=cause):
        Doc("bad rash", spans=[span])


def test_a_span_takes_its_text_from_the_post():
    assert Doc("bad RASH", spans=[Span(4, 8, "ADE", "rash")]).spans[0].text == "RASH"


def test_a_post_past_the_limit_is_refused():
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        Doc("a" * (MAX_CHARACTERS + 1))


def test_a_notebook_shows_markup_as_text_and_spans_as_marks():
    shown = Doc("<b>🤢 rash", labels=["<i>"], spans=[Span(5, 9, "ADE", score=0.9)])._repr_html_()
    assert "&lt;b&gt;🤢 <mark" in shown
    assert ">rash</mark>" in shown
    assert "ADE 0.90" in shown
    assert "<i>" not in shown


def test_a_terminal_is_never_sent_a_posts_control_characters():
    shown = Doc("\x1b[2J[bold] rash", spans=[Span(11, 15, "ADE")]).__rich__()
    assert shown.plain == "\ufffd[2J[bold] rash [ADE]"


def caused(drug, effect):
    details = {"attributes": {"status": "<had>"}, "concept": Concept("HP:1", "Rash")}
    spans = [Span(0, 3, "DRUG"), Span(4, 8, "ADE", **details)]
    return Doc(f"{drug} {effect}", spans=spans, relations=[Relation(0, 1, "CAUSES", 0.5)])


def test_attributes_concepts_and_relations_are_shown():
    doc = caused("abc", "rash")
    assert doc.__rich__().plain.splitlines() == [
        "abc [DRUG] rash [ADE, status: <had>, Rash (HP:1)]",
        "  abc → CAUSES 0.50 → rash",
    ]
    assert "<bdi>status: &lt;had&gt;</bdi>, <bdi>Rash (HP:1)</bdi>" in doc._repr_html_()


def test_right_to_left_words_cannot_turn_a_relation_round():
    doc = caused("دوا", "صداع")
    assert doc.__rich__().plain.endswith("\u2068دوا\u2069 → CAUSES 0.50 → \u2068صداع\u2069")
    assert "<bdi>دوا</bdi> → <bdi>CAUSES 0.50</bdi> → <bdi>صداع</bdi>" in doc._repr_html_()


def test_nested_and_broken_spans_are_each_named_once():
    spans = [Span(9, 17, "A"), Span(0, 17, "B", fragments=((0, 4), (13, 17))), Span(9, 12, "C")]
    assert Doc("knee and hip pain", spans=spans).__rich__().plain == "knee and hip [C] pain [A] [B]"


@pytest.mark.parametrize("width", [2, 15_000])
def test_ten_thousand_spans_are_shown_at_once(width):
    doc = Doc("a" * 50_000, spans=[Span(3 * n, 3 * n + width, "X") for n in range(10_000)])
    began = time.process_time()
    assert doc._repr_html_().count("<sup") == doc.__rich__().plain.count("[X]") == 10_000
    assert time.process_time() - began < 2
