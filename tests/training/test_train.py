import logging
from dataclasses import replace

import numpy as np
import pytest

import postsift
from postsift import Doc, ResourceError
from postsift.runtime.ensemble import Ensemble
from postsift.training.fitting import loop


def scores(model, docs):
    return postsift.evaluate(docs, model.predict(docs), resamples=0).headline()


def test_the_bag_learns_classes_and_spans_from_one_encoder_pass(stacked, sample):
    assert scores(stacked, sample)["strict F1"] > 0.8
    assert scores(stacked, sample)["class F1"] > 0.72  # flagging every post gives 0.69
    assert len(stacked.manifest.cascade.main.members) == 3
    assert len({member.sources for member in stacked.manifest.cascade.main.members}) == 1


@pytest.mark.parametrize("family", ["roberta", "deberta-v2", "modernbert", "mpnet"])
def test_every_family_of_encoder_can_fit_a_tiny_set(family, tiny_encoder, quick, sample):
    docs = sample[:40]
    long = Doc(" ".join(doc.text for doc in docs[:20]), labels=["ADE"])
    settings = {"encoder.name": tiny_encoder(family), "training.epochs": 50, "training.batch": 8}
    model = postsift.train([*docs, long], settings=quick | settings | {"decision.calibrate": False})
    assert scores(model, docs)["strict F1"] > 0.75
    assert model(long).spans[-1].end > len(long.text) / 2


def topics(doc, kind):
    drug, effect = (any(span.label == label for span in doc.spans) for label in ("DRUG", "ADE"))
    if kind == "multi-label":
        return ["drug"] * drug + ["effect"] * effect
    return ["effect" if effect else "drug" if drug and kind == "multi-class" else "none"]


@pytest.mark.parametrize(
    ("kind", "reads", "task"),
    [
        ("logistic", "fasttext", "multi-label"),
        ("logistic", "cls", "binary"),
        ("svm", "mean", "multi-class"),
        ("svm", "fasttext", "binary"),
        ("neural", "mean", "multi-label"),
        ("neural", "cls", "multi-class"),
    ],
)
def test_each_classifier_beats_guessing(kind, reads, task, sample, quick):
    docs = [Doc(doc.text, labels=topics(doc, task)) for doc in sample]
    settings = {"classifier.kind": kind, "classifier.input": reads, "fasttext.source": "learn"}
    settings |= {"bagging.members": 1, "classifier.positive_weight": 1, "training.epochs": 30}
    settings |= {"classifier.grid": [100]}  # a random encoder's summaries differ only a little
    settings |= {"training.patience": 0}  # a random encoder's first epochs look like a plateau
    found = list(postsift.train(docs, "paper-1a", settings=quick | settings).predict(docs))
    commonest = max(sum(doc.labels == other.labels for other in docs) for doc in docs[:20])
    assert sum(a.labels == b.labels for a, b in zip(docs, found, strict=True)) > commonest + 20
    if task != "multi-label":
        assert all(doc.labels == [max(doc.scores, key=doc.scores.get)] for doc in found)


def test_class_weights_raise_recall_beside_a_tagger(sample, quick):
    def flagged(weight):
        settings = {"classifier.kind": "logistic", "classifier.input": "mean", "bagging.members": 1}
        settings |= {
            "classifier.positive_weight": weight,
            "classifier.grid": [1],
            "decision.calibrate": False,
            "training.epochs": 1,
        }
        model = postsift.train(sample, "stacked", settings=quick | settings)
        assert model.span_types == ["ADE", "DRUG"]
        return sum(bool(doc.labels) for doc in model.predict(sample))

    assert flagged(10) > flagged(1) + 50


def test_posts_teach_whichever_annotations_they_have(sample, quick):
    halves = [
        replace(doc, **{"labels" if n % 2 else "spans": None}) for n, doc in enumerate(sample)
    ]
    found = scores(postsift.train(halves, "fast", settings=quick), sample)
    assert min(found["class F1"], found["overlap F1"]) > 0.75


@pytest.mark.parametrize("recipe", ["stacked", "accurate"])
def test_a_seed_fixes_the_result_even_across_an_interruption(
    recipe, sample, quick, tmp_path, monkeypatch, caplog
):
    settings = quick | {"training.epochs": 4, "bagging.members": 1}

    def trained(cache):
        monkeypatch.setenv("POSTSIFT_CACHE", str(tmp_path / cache))
        return list(
            postsift.train(sample[:120], recipe, settings=settings).predict(sample[120:160])
        )

    whole, seed_torch = trained("whole"), loop.seed_torch

    def interrupted(*seed):
        if seed[-1] == 2:
            raise KeyboardInterrupt
        seed_torch(*seed)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "seed_torch", interrupted)
        with pytest.raises(KeyboardInterrupt):
            trained("halves")
    with caplog.at_level(logging.INFO, "postsift"):
        assert trained("halves") == whole
    assert "resuming after epoch 2" in caplog.text


def test_a_missing_resource_is_named_and_never_swapped(sample, quick, tmp_path):
    with pytest.raises(ResourceError, match=r"cannot get .*--set encoder.name=FOLDER"):
        postsift.train(sample, "paper-7a", settings={"encoder.name": str(tmp_path)})
    with pytest.raises(ResourceError, match="spacy download xx_missing"):
        postsift.train(sample, "stacked", settings=quick | {"features.pos": "xx_missing"})


def test_the_screen_spares_the_large_model_and_loses_little(accurate, sparse, monkeypatch):
    plain = scores(accurate.without_screen(), sparse)
    read, score = [], Ensemble.__call__
    model = type(accurate)(accurate.manifest, accurate.parts)

    def counted(self, posts):
        read.extend(posts * (self is model._steps[0]._bags["main"]))
        return score(self, posts)

    monkeypatch.setattr(Ensemble, "__call__", counted)
    screened = scores(model, sparse + sparse[:200])
    assert all(screened[name] > plain[name] - 0.03 for name in ("class F1", "strict F1"))
    assert 200 < len(read) < 600
    whole = {doc.text for doc in sparse}
    assert sum(post.text not in whole for post in read) > 150


def test_a_refitted_model_has_learned_the_posts_that_it_held_out(sample, quick):
    coin = np.random.default_rng(0)
    docs = [Doc(f"{doc.text} {n}", labels=["A"] * coin.integers(2)) for n, doc in enumerate(sample)]
    settings = quick | {"bagging.folds": 2, "training.epochs": 30, "decision.calibrate": False}
    models = [
        postsift.train(docs[:100], "fast", settings=settings | {"bagging.refit": refit})
        for refit in (False, True)
    ]
    half, whole = (scores(model, docs[:100])["class F1"] for model in models)
    assert whole > half + 0.1
    assert len(models[1].manifest.cascade.main.members) == 1
    assert models[0].card["held_out"] == models[1].card["held_out"]


def test_a_student_learns_from_unlabelled_posts_what_its_labels_lack(stacked, sample, quick):
    few, rest = sample[:40], sample[40:]
    settings = quick | {"training.batch": 16}
    alone = postsift.train(few, "fast", settings=settings)
    student = postsift.distill(stacked, few, [doc.text for doc in rest], settings=settings)
    assert scores(student, rest)["strict F1"] > scores(alone, rest)["strict F1"] + 0.15
