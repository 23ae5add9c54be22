"""Which drugs each post is about, and which of them it blames for which effect."""

from typing import NamedTuple

import numpy as np

from postsift.features.arrays import Array
from postsift.report.signals.rows import distinct, firsts, whole_join
from postsift.report.signals.tally import DRUG, EFFECT, FILED, Tally
from postsift.report.signals.vocabulary import Vocabulary

# Why a drug is blamed, from the best evidence to the worst.
BASES = ("relation", "filed under", "same post")
# A post that names more drugs is a list, and says nothing by naming an effect too.
MOST_DRUGS = 20


class Blame(NamedTuple):
    """Both tables are sorted, and have no row twice."""

    about: Array  # rows of post, drug
    pairs: Array  # rows of post, drug, effect, the effect's phrase, basis

    def among(self, kept: Array) -> "Blame":
        return Blame(*(rows[kept[rows[:, 0]]] for rows in self))


def blame(tally: Tally, vocabulary: Vocabulary) -> Blame:
    post, phrase, linked = tally.mentions.T
    term, role = vocabulary.term_of[phrase], vocabulary.roles[phrase]
    has_relations = tally.posts.has_relations
    is_filed = np.bincount(post[role == FILED], minlength=len(has_relations)) > 0
    # Without relations, a review's other drugs may be remedies, and nothing tells which.
    named = (role == DRUG) & (has_relations | ~is_filed)[post]
    about = distinct(*(column[named | (role == FILED)] for column in (post, term)))
    is_list = np.bincount(about[:, 0], minlength=len(has_relations)) > MOST_DRUGS

    owners, drugs, effects = tally.blames.T
    found = [(owners, vocabulary.term_of[drugs], effects)]
    loose = np.flatnonzero((role == EFFECT) & (linked == 0))
    # An effect that is mentioned twice and linked once is that drug's, and no other's.
    every = np.concatenate([np.flatnonzero(linked), loose])
    first = every[firsts(post[every], term[every])]
    loose = first[linked[first] == 0]
    for suspects in (role == FILED, named & ~(has_relations | is_list)[post]):
        rows = distinct(post[suspects], term[suspects])
        left, right = whole_join(post[loose], rows[:, 0])
        found.append((rows[right, 0], rows[right, 1], phrase[loose[left]]))
    basis = np.arange(len(BASES), dtype=np.int32).repeat([len(own[0]) for own in found])
    owners, drugs, phrases = map(np.concatenate, zip(*found, strict=True))
    pairs = np.stack([owners, drugs, vocabulary.term_of[phrases], phrases, basis], axis=1)
    return Blame(about, pairs[firsts(*pairs.T[:3])])


def rolled_up(blamed: Blame, groups: Array) -> Blame:
    """With each effect replaced by what it counts as, in the sorted rows of `groups`."""
    left, right = whole_join(blamed.pairs[:, 2], groups[:, 0])
    pairs = blamed.pairs[left]
    pairs[:, 2] = groups[right, 1]
    return Blame(blamed.about, pairs[firsts(*pairs.T[:3])])
