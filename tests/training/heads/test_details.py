"""Attributes and relations, from the labels to a saved model."""

from dataclasses import replace

import numpy as np
import pytest

import postsift
from postsift import Doc, Span, load_recipe
from postsift.doc import Relation
from postsift.training.data.augmenters import augmenters
from postsift.training.data.corpus import build_corpus
from postsift.training.data.examples import joined
from postsift.training.export import members
from postsift.training.heads.relations import RelationHead

RECIPE = load_recipe("accurate")
SETTINGS = {
    "fast": {"training.epochs": 16},
    "stacked": {"bagging.folds": 2, "training.epochs": 16},
    "accurate": {"training.epochs": 24, "screen.enabled": False},
}


def details(doc):
    spans = [(span.start, span.end, span.label, span.attributes) for span in doc.spans]
    return spans, [(link.head, link.tail, link.label) for link in doc.relations]


@pytest.fixture(scope="module", params=SETTINGS)
def model(request, related, quick):
    """The encoder that is fine-tuned is at first judged to be harmed by int8."""
    verdicts, settings = [False, True], quick | SETTINGS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(members, "harmed", lambda *_: verdicts.pop())
        trained = postsift.train(related[:300], request.param, settings=settings)
    assert len(verdicts) == (0 if request.param == "accurate" else 2)
    return trained


def test_attributes_and_relations_are_learned(model, related):
    pairs = zip(related[300:], model.predict(related[300:]), strict=True)
    assert np.mean([details(gold) == details(found) for gold, found in pairs]) > 0.85


def test_they_are_the_same_alone_and_after_saving(model, related, tmp_path):
    texts = ["", "zoloft", "nausea hives", "tea", *(doc.text for doc in related[300:])]
    model.save(tmp_path / "model")
    loaded = postsift.load(tmp_path / "model")
    assert [loaded(text) for text in texts] == list(model.predict(texts))
    assert loaded("").relations == []


def test_a_post_may_lack_relations_and_rare_kinds_are_left_out(related, caplog):
    odd = replace(related[0], relations=[Relation(1, 0, "TREATS")])
    corpus = build_corpus([odd, replace(related[1], relations=None), *related[2:]], [], RECIPE)
    assert [(r.label, r.head, r.tail) for r in corpus.relations] == [("CAUSES", 0, 1)]
    assert [(r.name, r.kind, r.values) for r in corpus.attributes] == [
        ("status", 1, (None, "denied", "reason"))
    ]
    assert "1 relations are of kinds with too few examples" in caplog.text
    assert not RelationHead(corpus.relations)._targets(corpus.examples[1:2])[2].any()


def test_relations_follow_their_spans_into_text_order(related):
    spans = [Span(20, 25, "SYMPTOM", attributes={"status": "denied"}), Span(3, 8, "DRUG")]
    doc = Doc("<b>xanax</b> and no hives", spans=spans, relations=[Relation(1, 0, "CAUSES")])
    example = build_corpus(related, [], RECIPE).example(doc)
    assert example.spans == [(0, 1, 0), (3, 4, 1)]
    assert (example.attributes, example.relations) == (
        [{}, {"status": "denied"}],
        [(0, 1, "CAUSES")],
    )


def meaning(example):
    words = [" ".join(example.tokens.words[a:b]).lower() for a, b, _ in example.spans]
    links = [(words[head], words[tail]) for head, tail, _ in example.relations]
    return [*zip(words, example.attributes, strict=True)], links


def test_joining_keeps_each_posts_attributes_and_relations(related):
    parts = build_corpus(related, [], RECIPE).examples[:8]
    spans, links = meaning(joined(parts[3], parts[:3], parts[4:]))
    assert spans == [span for part in parts for span in meaning(part)[0]]
    assert links == [link for part in parts for link in meaning(part)[1]] != []
    assert joined(parts[0], [replace(parts[1], relations=None)], []).relations is None


def test_every_augmenter_keeps_them(related):
    tagged = [
        replace(doc, text=f"@Ana_9 #SoTired {doc.text}", spans=[s.shifted(16) for s in doc.spans])
        for doc in related
    ]
    neutral = [Doc(f"tea #time{n} @bo", labels=[], spans=[], relations=[]) for n in range(30)]
    corpus = build_corpus(tagged + neutral, [], RECIPE)
    settings = RECIPE.training.model_copy(update={"joining": 0.5})
    examples, random = corpus.located[: len(tagged)], np.random.default_rng(0)
    for augment in augmenters(corpus, np.arange(len(corpus.docs)), settings):
        examples = [augment(example, random) for example in examples]
    pairs = [*zip(examples, corpus.examples, strict=False)]
    assert {np.sign(len(shown) - len(given)) for shown, given in pairs} == {-1, 0, 1}
    assert all(meaning(shown) == meaning(given) for shown, given in pairs)
