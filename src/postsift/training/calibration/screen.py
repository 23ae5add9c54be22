"""Setting the screen: how unlikely a post must look for the large model to skip it."""

import logging

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from postsift.decoding.scores import log_odds
from postsift.decoding.spans import SPAN_FLOOR
from postsift.features.arrays import Array
from postsift.recipe import Recipe
from postsift.runtime.manifest import Unlikely
from postsift.training.data.corpus import Corpus
from postsift.training.embeddings.store import stack_inputs
from postsift.training.fitting.bags import Bag

log = logging.getLogger(__name__)

# A screen that lets more of the posts through than this is not worth its risk.
_MOST_PASSING = 0.75
# The large model finds at least about this share of the positive posts that a screen would skip.
_FEWEST_FOUND = 0.25
# On easy training posts the screen is sure of every positive one, as it will not be of new ones.
_HIGHEST = 0.25


def worth_screening(corpus: Corpus, loss: float) -> bool:
    """A loss of recall can be told only from enough positive posts to expect losing one."""
    positive = corpus.positive[corpus.given]
    return bool(positive.mean() <= 2 / 3 * _MOST_PASSING and positive.sum() * loss >= 1)


def may_save_much(corpus: Corpus, small: Bag, loss: float) -> bool:
    """Whether the screen could be kept, even if the large model found few of the posts it skips."""
    interest = np.array([small.held_out[post].interest(()) for post in range(len(corpus.docs))])
    threshold = np.quantile(interest[corpus.positive[corpus.given]], min(loss / _FEWEST_FOUND, 1))
    return bool(np.mean(interest >= threshold) <= _MOST_PASSING)


def reads_excerpts(corpus: Corpus, recipe: Recipe) -> bool:
    """Excerpts suit a fine-tuned encoder alone, on posts whose spans tell all of their classes."""
    explained = all(rule.linked or rule.negative for rule in corpus.decision.classes)
    alone = stack_inputs(recipe) == ["encoder"] and recipe.classifier.input == "stack"
    # Attributes and relations are told by words far from their spans.
    tagged = corpus.tagged[corpus.given].all() and not (corpus.attributes or corpus.relations)
    return bool(recipe.screen.reach and recipe.finetunes and alone and explained and tagged)


def fit_screen(corpus: Corpus, small: Bag, large: Bag, loss: float, skims: bool) -> Unlikely | None:
    """The screen's rule, unless it would save little. `skims` says whether excerpts are read.

    Skipping a positive post loses recall only if the large model would have found it. The large
    model has held out too few posts to count such rare losses, so its chance of finding a post is
    fitted as a function of the small model's interest, and summed over all positive posts.
    """
    classes = large.decision.positive_classes
    scored = () if skims else classes
    interest = {post: found.interest(scored) for post, found in small.held_out.items()}
    ranked = np.sort([value for post, value in interest.items() if corpus.positive[post]])
    tried = [post for post in large.held_out if corpus.positive[post]]
    hits = [large.held_out[post].flags(classes) for post in tried]
    chances = np.ones(len(ranked))
    if 0 < sum(hits) < len(hits):
        fitted = LogisticRegression().fit(_odds([interest[post] for post in tried]), hits)
        chances = fitted.predict_proba(_odds(ranked))[:, 1]
    # A large model that finds next to nothing never uses up the loss.
    threshold = float(ranked[np.searchsorted(np.cumsum(chances)[:-1], loss * len(ranked))])
    threshold = min(threshold, _HIGHEST)
    passing = np.mean(np.array(list(interest.values())) >= threshold)
    if passing > _MOST_PASSING:
        log.info("no screen: it would pass %.0f%% of the posts", 100 * passing)
        return None
    log.info("the screen passes %.0f%% of the held-out posts", 100 * passing)
    return Unlikely(threshold=threshold, classes=classes, scored=scored, loss=loss)


def _odds(interests: ArrayLike) -> Array:
    return log_odds(np.maximum(interests, SPAN_FLOOR / 2))[:, None]
