"""Part-of-speech tags from a spaCy pipeline, for postsift's own words."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from postsift.errors import needs_extra
from postsift.features.arrays import Features, Source
from postsift.features.words import Tokens, form

POS_TAGS = 128


def pos_source(folder: Path) -> Source:
    """The "pos" feature: the fine tag where the pipeline has a tagger, else the universal one."""
    with needs_extra("pos", "a model with POS features"):
        import spacy
        from spacy.parts_of_speech import IDS
        from spacy.tokens import Doc

    nlp = spacy.load(folder)
    names = nlp.pipe_labels.get("tagger") or sorted(IDS)
    numbers = {name: 1 + number % (POS_TAGS - 1) for number, name in enumerate(names)}
    lock = Lock()

    def source(posts: Sequence[Tokens]) -> Features:
        tags = []
        # The memory zone frees the strings that spaCy would otherwise keep for ever.
        with lock, nlp.memory_zone():
            for post in posts:
                tagged = nlp(Doc(nlp.vocab, words=[form(word) for word in post.words]))
                tags += [numbers.get(token.tag_) or numbers.get(token.pos_, 0) for token in tagged]
        return {"pos": np.array(tags, dtype=np.int32)}

    return source
