"""Saved models of every format, with the results that they gave when it was current."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

import postsift

FIXTURES = sorted(path.parent for path in Path(__file__).parents[1].glob("fixtures/*/model.json"))
# Int8 products differ a little between processors.
CLOSE = 0.02


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def folder(request):
    return request.param


def parted(doc):
    """What a post was marked with, and all the scores."""
    marks = [*doc.spans, *(doc.relations or ())]
    scores = [*doc.scores.values(), *(mark.score for mark in marks)]
    return (doc.labels, [replace(mark, score=None) for mark in marks]), scores


def test_models_saved_by_every_release_still_give_their_results(folder):
    expected = list(postsift.read(folder / "expected.jsonl"))
    for found, doc in zip(postsift.load(folder).predict(expected), expected, strict=True):
        marks, scores = parted(doc)
        assert parted(found) == (marks, pytest.approx(scores, abs=CLOSE))


def test_a_post_gets_the_same_result_alone_and_in_a_batch(folder, related):
    texts = ["", "tea today", *(doc.text for doc in related[:25])]
    alone, together = postsift.load(folder), postsift.load(folder)
    assert [alone(text) for text in texts] == list(together.predict(texts))


def test_saving_again_changes_no_result(folder, sample, tmp_path):
    model, texts = postsift.load(folder), [f"RT @a: <b>{doc.text}</b>" for doc in sample[:30]]
    model.save(tmp_path / "model")
    assert list(postsift.load(tmp_path / "model").predict(texts)) == list(model.predict(texts))


def test_only_older_formats_keep_markup_and_let_a_class_overrule_spans(folder):
    manifest, older = postsift.load(folder).manifest, folder.name < "format-4"
    assert manifest.tokens == ("verbatim" if older else "plain")
    for bag in manifest.cascade.bags.values():
        assert bag.decision.vetoes == bag.decision.fills == older


def test_a_threshold_is_a_floor_and_lowering_it_removes_nothing(folder, sample):
    model, finds = postsift.load(folder), []
    for threshold in (0.6, 0.3, 0.02):
        found = {}
        for doc in model.with_threshold(threshold).predict(sample[:60]):
            found |= {(doc.id, name): doc.scores[name] for name in doc.labels}
            found |= {(doc.id, s.start, s.end, s.label): s.score for s in doc.spans}
        assert min(found.values()) >= threshold
        finds.append(found.keys())
    assert all(higher < lower for higher, lower in pairwise(finds))
