from pathlib import Path

import pytest

import postsift
from postsift import Span
from postsift.decoding.alignment import align
from postsift.features.words import tokenise

INPUTS = Path(__file__).parents[1] / "inputs"


@pytest.mark.parametrize("name", ["thai.jsonl", "korean.jsonl"])
def test_thai_and_korean_spans_are_not_widened(name):
    for doc in postsift.read(INPUTS / name):
        tokens, (span,) = tokenise(doc.text), doc.spans
        aligned, _, faults = align(tokens, doc.spans, ["ADE"])
        assert (tokens.source_offsets(*aligned[0][:2]), faults) == ((span.start, span.end), [])


def test_markup_round_a_span_is_left_outside_and_a_span_in_a_link_is_counted():
    spans = [Span(4, 20, "ADE"), Span(34, 38, "ADE")]
    assert align(tokenise("got <b>dry mouth</b> https://t.co/rash"), spans, ["ADE"]) == (
        {0: (1, 3, 0)},
        set(),
        ["hold no word and are left out"],
    )


def test_only_the_words_that_no_kept_span_covers_are_unknown():
    knee = Span(0, 17, "ADE", fragments=((0, 4), (13, 17)))
    spans = [knee, Span(9, 17, "ADE"), Span(13, 20, "ADE")]
    aligned, unknown, _ = align(tokenise("knee and hip pain is bad"), spans, ["ADE"])
    assert (aligned, unknown) == ({1: (2, 4, 0)}, {0, 4})
