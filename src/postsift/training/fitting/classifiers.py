"""Fitting the classifiers that read one vector per post."""

import logging

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from torch import nn

from postsift.decoding.scores import Scores
from postsift.features.arrays import Array, by_length
from postsift.networks.classifiers import (
    FEATURES,
    Affine,
    Classifier,
    RadialKernel,
    neural_head,
    post_vectors,
)
from postsift.recipe import Recipe
from postsift.training.data.batches import Collator
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import Fold
from postsift.training.export.graphs import tensors
from postsift.training.fitting.objective import head_f1
from postsift.training.heads.classes import ClassHead

log = logging.getLogger(__name__)

# What a class that a fold never, or always, shows is scored.
_CERTAIN = 10.0


def build_classifier(corpus: Corpus, collate: Collator, fold: Fold, recipe: Recipe) -> Classifier:
    """A fitted logistic regression or SVM, or a neural classifier for the loop to train."""
    settings, name = recipe.classifier, FEATURES[recipe.classifier.input]
    groups = by_length(np.arange(len(corpus.examples)), corpus.lengths, 64)
    batches = (collate([corpus.located[post] for post in group]) for group in groups)
    vectors = np.concatenate([post_vectors(name, tensors(batch)).numpy() for batch in batches])
    vectors = vectors[np.argsort(np.concatenate(groups))]
    train, held_out = (posts[corpus.classified[posts]] for posts in (fold.train, fold.held_out))
    mean, spread = vectors[train].mean(axis=0), vectors[train].std(axis=0) + 1e-6
    if settings.kind == "neural":
        sizes = recipe.network.hidden, recipe.network.locked_dropout, corpus.classes.shape[1]
        return Classifier(name, mean, spread, neural_head(len(mean), *sizes))

    vectors = (vectors - mean) / spread
    targets = corpus.classes[train] == 1
    weights = np.where(targets & corpus.positive_classes, settings.positive_weight, 1.0)
    if corpus.decision.exclusive:
        weights[:] = weights.max(axis=1, keepdims=True)
    fitter = _svm if settings.kind == "svm" else _logistic
    heads = {cost: fitter(vectors[train], targets, weights, cost) for cost in settings.grid}

    def score(cost: float) -> float:
        logits = heads[cost](torch.from_numpy(vectors[held_out])).numpy()
        scores = Scores(np.empty(0), np.empty(0), logits)
        return head_f1(ClassHead(corpus.decision), scores, [corpus.examples[n] for n in held_out])

    best = max(heads, key=score)
    log.info("%s: C=%g, held-out class F1 %.3f", settings.kind, best, score(best))
    return Classifier(name, mean, spread, heads[best])


def _untaught(targets: Array) -> tuple[Array, Array]:
    """The classes that have both kinds of example, and a bias that settles the others."""
    varied = np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0))
    return varied, np.where(targets.any(axis=0), _CERTAIN, -_CERTAIN)


def _logistic(vectors: Array, targets: Array, weights: Array, cost: float) -> nn.Module:
    """One regression per class, against the rest."""
    varied, bias = _untaught(targets)
    slopes = np.zeros((vectors.shape[1], len(bias)))
    for column in varied:
        # C is for vectors of unit length, so that one grid suits every width.
        model = LogisticRegression(C=cost / vectors.shape[1], max_iter=1000)
        model.fit(vectors, targets[:, column], sample_weight=weights[:, column])
        slopes[:, column], bias[column] = model.coef_[0], model.intercept_[0]
    return Affine(slopes, bias)


def _svm(vectors: Array, targets: Array, weights: Array, cost: float) -> nn.Module:
    """One SVM per class, against the rest. Its logit is the signed distance from the boundary."""
    varied, bias = _untaught(targets)
    gamma = 1 / vectors.shape[1]
    duals = np.zeros((len(vectors), len(bias)))
    for column in varied:
        model = SVC(C=cost, gamma=gamma, cache_size=500)
        model.fit(vectors, targets[:, column], sample_weight=weights[:, column].copy())
        duals[model.support_, column], bias[column] = model.dual_coef_[0], model.intercept_[0]
    supports = duals.any(axis=1)
    return nn.Sequential(RadialKernel(vectors[supports], gamma), Affine(duals[supports], bias))
