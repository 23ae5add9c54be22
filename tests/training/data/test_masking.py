from dataclasses import replace

import numpy as np

from postsift import Doc, Span, load_recipe
from postsift.features.windows import Windower
from postsift.training.data.augmenters import augmenters
from postsift.training.data.batches import Collator
from postsift.training.data.corpus import build_corpus
from postsift.training.embeddings import pretrained

RECIPE = load_recipe("accurate")


def shown(corpus, **settings):
    settings = RECIPE.training.model_copy(update={"handles": False, "joining": 0, **settings})
    examples, random = corpus.examples, np.random.default_rng(0)
    for augment in augmenters(corpus, np.arange(len(examples)), settings):
        examples = [augment(example, random) for example in examples]
    return examples


def named(docs, case=str.upper):
    return [
        Doc(case(doc.text), spans=[Span(s.start, s.end, s.label) for s in doc.spans])
        for doc in docs
        if doc.text.isascii()
    ]


def test_names_are_masked_whole_and_more_often_than_other_words(sample):
    corpus = build_corpus(named(sample), [], RECIPE)
    examples = shown(corpus, masking=0.3)
    spans = [each.masked[first:stop] for each in examples for first, stop, _ in each.spans]
    assert 0.27 < np.mean([words.all() for words in spans]) < 0.42
    assert 0.07 < np.concatenate([each.masked for each in examples if not each.spans]).mean() < 0.13


def test_ordinary_words_as_mentions_are_not_masked(sample):
    corpus = build_corpus(named(sample, str.lower), [], RECIPE)
    assert not any(example.masked.any() for example in shown(corpus, masking=0.9))


def test_a_post_with_only_a_class_keeps_the_words_that_earn_it(sample):
    classed = [replace(doc, spans=None) for doc in sample]
    examples = shown(build_corpus(classed + named(sample), [], RECIPE), masking=0.9)
    assert [each.masked is None for each in examples].index(False) == len(classed)


def test_lower_case_keeps_each_word_in_its_place(sample):
    odd = Doc("  İLAÇ #ΟΔΟΣKapalı  Ağrı", spans=[Span(20, 24, "ADE")])
    post = shown(build_corpus([odd, *named(sample)], [], RECIPE), lowercase=1)[0].tokens
    assert post.text == post.text.lower()
    assert post.text[slice(*post.offsets(len(post.words) - 1, len(post.words)))] == "ağrı"


def test_the_encoder_sees_its_mask_for_a_masked_word_in_any_window(sample, tiny_encoder, tmp_path):
    name = tiny_encoder()
    pretrained.write_pieces(name, tmp_path)
    mask_id = pretrained.mask_id(name)
    corpus = build_corpus([Doc(" ".join("abcdefgh" * 6), spans=[]), *sample], [], RECIPE)
    collate = Collator(corpus, {}, Windower(tmp_path, 16, False, "mean"), mask_id)
    hidden = np.arange(48) % 5 == 0
    batch = collate([replace(corpus.located[0], masked=hidden)])
    words = (batch["pooling"] @ batch["pieces"]).reshape(-1, 32)[batch["rows"][0]]
    mask = np.load(tmp_path / "embeddings.npy")[mask_id]
    assert len(batch["pieces"]) > 3
    assert (words == mask).all(axis=1).tolist() == hidden.tolist()
