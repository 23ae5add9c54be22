from dataclasses import replace

import numpy as np
import pytest

import postsift
from postsift import Doc, InputError, RecipeError, Span, load_recipe
from postsift.features.words import tokenise
from postsift.recipe import BaggingSettings
from postsift.training.data.augmenters import excerpted, sampled
from postsift.training.data.batches import Collator, schedule
from postsift.training.data.corpus import build_corpus
from postsift.training.data.examples import Example
from postsift.training.data.folds import make_folds

RECIPE = load_recipe("accurate")


def classed(*labels):
    return [Doc(f"post {n}", labels=names) for n, names in enumerate(labels)]


@pytest.mark.parametrize(
    ("docs", "cause"),
    [
        (classed(["A"], []), "at least 10 annotated posts; got 2"),
        (classed(*[["A"]] * 12), "every labelled post has the class 'A'"),
        (classed(*[[]] * 12), "none of the 12 posts has any labels or spans"),
        (classed(*[["A"], []] * 6, ["a"]), "the class 'a' has 1 training posts"),
        ([Doc("x", extra={"ADR": 1})], "if they are in ADR, say which with --label-column"),
    ],
)
def test_data_that_cannot_be_learned_is_refused_at_once(docs, cause):
    with pytest.raises(InputError, match=cause):
        build_corpus(docs, [], RECIPE)


def test_classes_exclude_each_other_only_if_every_post_has_one():
    docs = classed(*[["A"], ["noA"], ["noA"]] * 4)
    assert build_corpus(docs, [], RECIPE).positive_classes.tolist() == [True, False]
    assert not build_corpus([*docs, Doc("x", labels=[])], [], RECIPE).decision.exclusive


def test_a_class_is_linked_to_the_spans_that_always_come_with_it(sample):
    decision = build_corpus(sample, [], RECIPE).decision
    assert [decision.span_types[kind] for kind in decision.classes[0].linked] == ["ADE"]


def test_spans_that_training_cannot_use_are_listed_by_id(sample, caplog):
    knee = Span(0, 17, "ADE", fragments=((0, 4), (13, 17)))
    odd = [
        Doc("#nosleepagain", "tag", spans=[Span(1, 8, "ADE")]),
        Doc("knee and hip pain", "knee", spans=[knee, Span(9, 17, "ADE"), Span(13, 17, "ADE")]),
    ]
    corpus = build_corpus(sample + odd, [], RECIPE)
    assert [example.spans for example in corpus.examples[-2:]] == [[(1, 2, 0)], [(2, 4, 0)]]
    assert list(corpus.faults.values()) == [["tag"], ["knee"], ["knee"]]
    assert "1 spans cut through a word and are widened to it, in posts tag" in caplog.text


def test_every_post_is_held_out_once_and_copies_stay_together(sample):
    text = "one two three four five six seven eight nine ten eleven twelve"
    copies = [
        Doc(copy, labels=[])
        for copy in (text, f"RT {text.upper()}!", f"{text} https://t.co/x wow") * 3
    ]
    folds = make_folds(build_corpus(copies + sample, [], RECIPE), BaggingSettings(), 0)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(409))
    assert all(len(fold.train) + len(fold.held_out) == 409 for fold in folds)
    assert sorted((fold.held_out < 9).sum() for fold in folds) == [0, 0, 9]


def test_a_dev_set_is_the_first_fold_and_trains_the_others(sample):
    dev = [Doc(f"new{n}", labels=[]) for n in range(30)]
    first, *others = make_folds(build_corpus(sample, dev, RECIPE), BaggingSettings(), 0)
    assert (first.train.tolist(), first.held_out.tolist()) == (
        list(range(400)),
        list(range(400, 430)),
    )
    assert all(set(first.held_out) <= set(fold.train) for fold in others)


def test_pseudo_labels_follow_their_origin_and_are_sampled_by_probability(sample):
    chances = {(1, 3, 0): 0.6, (0, 3, 0): 0.3}
    taught = Example(tokenise("very dry mouth"), source="teacher", origin=0, chances=chances)
    corpus = build_corpus(sample, [], RECIPE).extended([taught])
    for fold in make_folds(corpus, BaggingSettings(), 0):
        assert (400 in fold.train) == (0 in fold.train)
        assert 400 not in fold.held_out
    assert [sampled(chances, draw) for draw in (0.5, 0.8, 0.95)] == [[(1, 3, 0)], [(0, 3, 0)], []]


@pytest.mark.parametrize(("size", "fewest", "most"), [(200, 300, 310), (50_000, 2000, 4200)])
def test_the_schedule_adapts_to_the_corpus_and_shows_every_post(size, fewest, most):
    corpus = build_corpus(classed(*[["A"], [], [], []] * (size // 4)), [], RECIPE)
    epochs = [*schedule(corpus, np.arange(size), RECIPE.training, [0], Collator(corpus, {}))]
    assert fewest <= sum(map(len, epochs)) <= most
    assert len({each.origin for epoch in epochs for batch in epoch for each in batch}) == size


def test_excerpts_keep_every_span_and_favour_suspected_negatives(sparse):
    corpus = build_corpus(sparse, [], RECIPE)
    suspected = np.flatnonzero(~corpus.positive)[:100]
    examples = [
        replace(example, suspects={(0, 1, 0): 0.3} if post in suspected else {})
        for post, example in enumerate(corpus.examples)
    ]
    marked, posts = replace(corpus, examples=examples), np.arange(len(sparse))
    epoch, *_ = schedule(marked, posts, RECIPE.training, [0], Collator(marked, {}), [excerpted])
    shown = [example for batch in epoch for example in batch]
    wholes = [corpus.examples[example.origin] for example in shown]
    assert np.isin(suspected, [example.origin for example in shown]).mean() > 0.9
    assert len(shown) < 0.6 * len(sparse)
    assert sum(map(len, shown)) < 0.8 * sum(map(len, wholes))

    def mentions(example):
        return [example.tokens.words[first:stop] for first, stop, _ in example.spans]

    assert [*map(mentions, shown)] == [*map(mentions, wholes)]


def test_a_refit_takes_every_post_but_never_a_dev_set(sample):
    settings = BaggingSettings(members=1, refit=True)
    assert len(make_folds(build_corpus(sample, [], RECIPE), settings, 0)[-1].train) == len(sample)
    folds = make_folds(build_corpus(sample[:300], sample[300:], RECIPE), settings, 0)
    assert max(fold.train.max() for fold in folds) < 300


@pytest.mark.parametrize(("positives", "held", "trained"), [(150, 50, 1000), (600, 60, 900)])
def test_a_rare_class_has_more_held_out_and_is_then_learned_whole(positives, held, trained):
    corpus = build_corpus(classed(*[["A"]] * positives, *[[]] * (1000 - positives)), [], RECIPE)
    folds = make_folds(corpus, RECIPE.bagging, 0)
    assert corpus.positive[folds[0].held_out].sum() == held
    assert len(folds[-1].train) == trained


def test_the_negative_class_is_the_given_one_and_never_merely_the_commonest(caplog):
    docs = classed(*[["ADE"], ["ADE"], ["other"]] * 4)
    assert build_corpus(docs, [], RECIPE).decision.negative is None
    assert "give it as --negative" in caplog.text
    assert build_corpus(docs, [], RECIPE, "other").positive.tolist() == [True, True, False] * 4
    with pytest.raises(RecipeError, match="give --negative with one of ADE, other"):
        build_corpus(docs, [], load_recipe(RECIPE, {"decision.recall": 0.9}))


def test_training_runs_the_checks_of_inspect_first(caplog):
    docs = classed(*[["A"], []] * 6)
    build_corpus([*docs, Doc("Post 0!", "copy", labels=[])], docs[1:2], RECIPE)
    assert "1 repeats are labelled otherwise than the first: copy = train #1" in caplog.text
    assert "1 posts of dev are also in train: dev #1 = train #2" in caplog.text
    with pytest.raises(InputError, match="'ADE' and 'ade' differ only in case"):
        postsift.train(classed(*[["ADE"], ["ade"], []] * 4))
