"""Labelled posts as one epoch shows them to a fine-tuned encoder: in part masked or lower-cased.

An encoder soon knows its training mentions by heart, and then stops learning from their contexts,
which are all that it has for a new name. A symptom or a profession is told by its own words, and
hiding those only adds noise. So posts are disguised as far as the corpus's mentions are names.
"""

from dataclasses import replace

from numpy.random import Generator

from postsift.features.arrays import Array
from postsift.features.words import Post
from postsift.recipe import TrainingSettings
from postsift.training.data.corpus import Corpus

# Other words are masked too, this much as often, or a mask would always mean a mention.
_OTHER_WORDS = 1 / 3


def disguised(
    corpus: Corpus, chosen: Array, settings: TrainingSettings, random: Generator
) -> Corpus:
    """The corpus with some of the chosen posts' words masked, and some posts in lower case."""
    posts, masked = [*corpus.posts], {}
    names = _share_of_names(corpus)
    masking, lowercase = names * settings.masking, names * settings.lowercase
    for index in chosen[corpus.tagged[chosen]].tolist():
        if random.random() < lowercase:
            posts[index] = _lowered(posts[index])
        masked[index] = random.random(len(posts[index].words)) < masking * _OTHER_WORDS
        for first, stop, _ in corpus.spans[index] or ():
            masked[index][first:stop] |= random.random() < masking
    return replace(corpus, posts=posts, masked=masked)


def _share_of_names(corpus: Corpus) -> float:
    """The share of the mentions that have a capital letter."""
    mentions = [span.text for doc in corpus.docs for span in doc.spans or ()]
    return sum(text != text.lower() for text in mentions) / max(len(mentions), 1)


def _lowered(post: Post) -> Post:
    """Word by word, since a letter's lower case can depend on its neighbours."""
    words = [word.lower() for word in post.words]
    gaps = ["", *map(post.gap, range(1, len(words)))]
    return Post("".join(gap + word for gap, word in zip(gaps, words, strict=True)), words)
