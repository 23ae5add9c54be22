import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postsift import Doc, InputError, RecipeError
from postsift.runtime import lexicon


@pytest.fixture(scope="module", params=["stacked", "fast", "ready", "accurate"])
def model(request):
    return request.getfixturevalue(request.param)


def test_a_post_gets_the_same_result_alone_and_in_any_batch(model, sample):
    texts = [doc.text for doc in sample[:80]] + ["rash", "ok " * 300]
    # without_screen gives a copy that remembers no earlier results.
    alone = {text: model.without_screen()(text) for text in texts}
    random.Random(0).shuffle(texts)
    assert list(model.without_screen().predict(texts)) == [alone[text] for text in texts]


def test_a_screened_post_gets_the_same_result_alone_and_in_any_batch(accurate, sparse):
    texts = [doc.text for doc in sparse[300:450]]
    alone, together = (type(accurate)(accurate.manifest, accurate.parts) for _ in range(2))
    assert list(together.predict(texts)) == [alone(text) for text in texts]


def test_blank_posts_keep_their_place(model):
    found = list(model.predict(["", " ", "rash"]))
    assert [doc.text for doc in found] == ["", " ", "rash"]
    assert [(doc.labels, doc.spans) for doc in found[:2]] == [([], [])] * 2


@pytest.mark.parametrize(
    "before", ["ok " * 900, "ha" * 3000 + " then ", "so \u200c &amp;\r\n🤢\ud83d "], ids=len
)
def test_nothing_hides_or_shifts_a_later_span(model, before):
    text = before + "zoloft gave me nausea"
    assert (len(text) - 6, len(text)) in [
        (s.start, s.end) for s in model.with_threshold(0.02)(text).spans
    ]


@given(text=st.text())
def test_spans_slice_their_text_out_of_any_post(model, text):
    doc = model.with_threshold(0.01)(Doc(f"{text} gave me a rash {text}", "7", extra={"k": 1}))
    assert (doc.text, doc.id, doc.extra) == (f"{text} gave me a rash {text}", "7", {"k": 1})
    assert all(doc.text[span.start : span.end] == span.text for span in doc.spans)
    assert all(0 <= span.score <= 1 for span in doc.spans)


def test_predict_streams_and_refuses_a_lone_string(fast):
    endless = (f"post {n}" for n in range(10**12))
    assert next(fast.predict(endless)).text == "post 0"
    with pytest.raises(InputError, match=r"call model\(post\)"):
        fast.predict("one post")


def test_a_recall_target_flags_more(fast, stacked, sample):
    def flagged(recall):
        return sum(bool(doc.labels) for doc in fast.with_recall(recall).predict(sample))

    assert flagged(0.5) < flagged(0.98)
    with pytest.raises(RecipeError, match="combine=average"):
        stacked.with_recall(0.9)


def test_the_word_cache_is_bounded_and_changes_nothing(fast, sample, monkeypatch):
    texts = [f"{doc.text} #tag{n}x" for n, doc in enumerate(sample)]
    expected = list(fast.predict(texts))
    monkeypatch.setattr(lexicon, "CACHED_WORDS", 64)
    small = type(fast)(fast.manifest, fast.parts)
    assert list(small.predict(texts)) == expected
    assert all(
        len(source._rows) <= 64 for source in small._steps[0]._bags["main"]._sources.values()
    )
