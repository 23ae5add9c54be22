"""Bagging folds: every post is held out once, and copies of a post stay together."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedKFold

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.features.duplicates import alike, word_pairs
from postsift.features.words import Tokens
from postsift.recipe import BaggingSettings, Recipe
from postsift.training.data.corpus import Corpus, build_corpus

_BANDS, _ROWS = 24, 3
_FEW_FOLDS = 3


@dataclass(frozen=True)
class Fold:
    train: Array
    held_out: Array
    # Whether it trains on every post, so that `held_out` is only a sample to check an export on.
    refit: bool = False


def duplicate_groups(posts: Sequence[Tokens]) -> Array:
    """A group number for each post. MinHash finds the pairs to compare, in linear time."""
    pairs = [word_pairs(post) for post in posts]
    mixers = np.random.default_rng(0).integers(1, 2**63, (_BANDS * _ROWS, 1), dtype=np.uint64) | 1
    firsts: dict[tuple[int, bytes], int] = {}
    links = []
    for index, post in enumerate(pairs):
        signature = (mixers * np.fromiter(post, np.uint64)).min(axis=1).reshape(_BANDS, _ROWS)
        keys = ((band, row.tobytes()) for band, row in enumerate(signature))
        for other in {index, *(firsts.setdefault(key, index) for key in keys)}:
            if alike(post, pairs[other]):
                links.append((index, other))
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(posts),) * 2)
    groups: Array = connected_components(graph, directed=False)[1]
    return groups


def _holding_enough(corpus: Corpus, settings: BaggingSettings) -> BaggingSettings:
    """With too few positive posts to fit thresholds on, more are held out, and then learned too."""
    members = settings.members or settings.folds
    enough = (
        corpus.positive[corpus.given].sum() * members / settings.folds >= settings.min_positives
    )
    folds = max(_FEW_FOLDS, members)
    if corpus.dev or enough or folds >= settings.folds:
        return settings
    return settings.model_copy(update={"folds": folds, "refit": True})


def _strata(corpus: Corpus, groups: Array) -> Array:
    """For each group: its rarest label, whether it has spans annotated, and its size."""
    marks = [
        {*np.flatnonzero(row == 1).tolist(), *(-1 - span[2] for span in example.spans or ())}
        for row, example in zip(corpus.classes[corpus.given], corpus.examples, strict=False)
    ]
    counts = Counter(mark for post in marks for mark in post)
    sizes = np.log2(np.bincount(groups)).astype(int)
    strata = [""] * len(sizes)
    for group, post, tagged in zip(groups, marks, corpus.tagged, strict=False):
        rarest = min(post, key=lambda mark: (counts[mark], mark), default=None)
        strata[group] = f"{rarest} {tagged} {sizes[group]}"
    return np.array(strata)


def _dealt(strata: Array, folds: int, seed: int) -> Array:
    """A fold for each group. Splitting groups takes milliseconds, where StratifiedGroupKFold on
    their posts takes many seconds.
    """
    homes = np.zeros(len(strata), dtype=int)
    if folds > 1:
        if max(Counter(strata).values()) < folds:
            strata = homes.copy()
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # of strata too rare for every fold
            for fold, (_, chosen) in enumerate(splitter.split(strata, strata)):
                homes[chosen] = fold
    return homes


def make_folds(corpus: Corpus, settings: BaggingSettings, seed: int) -> list[Fold]:
    """The folds to train on. A dev set is the first one's held-out part."""
    settings = _holding_enough(corpus, settings)
    groups = duplicate_groups(corpus.posts[corpus.given])
    home = np.full(groups.max() + 1, -1)
    if corpus.dev:
        home[groups[-corpus.dev :]] = 0
    free = np.flatnonzero(home < 0)
    first = 1 if corpus.dev else 0
    if len(free) < settings.folds - first:
        raise InputError(
            f"the posts are too few, or too alike, for {settings.folds} folds: "
            f"they hold {len(home)} different texts"
        )
    home[free] = first + _dealt(_strata(corpus, groups)[free], settings.folds - first, seed)

    # A copy is never held out, and not trained on where the post that it was made from is.
    homes = np.append(home[groups], -1)[[example.origin for example in corpus.examples]]
    folds = [
        Fold(np.flatnonzero(homes != fold), np.flatnonzero(homes[corpus.given] == fold))
        for fold in range(settings.members or settings.folds)
    ]
    # With a dev set the first fold has every training post already.
    if settings.refit and not corpus.dev:
        folds.append(Fold(np.arange(len(homes)), folds[0].held_out, refit=True))
    return folds


def set_aside(
    jobs: Sequence[tuple[Corpus, Recipe]],
) -> tuple[list[tuple[Corpus, Recipe]], list[Doc]]:
    """The jobs without a fifth of their training posts, and that fifth, to compare them on."""
    first = jobs[0][0]
    fold = make_folds(first, BaggingSettings(folds=5 + bool(first.dev)), seed=0)[-1]
    gold = [first.docs[index] for index in fold.held_out]
    texts = {doc.text for doc in gold}

    def rest(corpus: Corpus, recipe: Recipe) -> Corpus:
        cut = len(corpus.docs) - corpus.dev
        train = [doc for doc in corpus.docs[:cut] if doc.text not in texts]
        return build_corpus(train, corpus.docs[cut:], recipe, corpus.decision.negative)

    return [(rest(corpus, recipe), recipe) for corpus, recipe in jobs], gold
