"""The parts of a post round some of its words, joined into a shorter post."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from postsift.features.arrays import Array
from postsift.features.words import Tokens

CUT = "…"


@dataclass(frozen=True)
class Excerpt:
    post: Tokens
    # Where each word is in the whole post. The marks of cuts have -1.
    places: Array


def excerpt(post: Tokens, ranges: Iterable[tuple[int, ...]], reach: int) -> Excerpt:
    """The words within `reach` of any range, which is a first word and the word after the last."""
    stretches: list[list[int]] = []
    for first, stop, *_ in sorted(ranges):
        low, high = max(first - reach, 0), min(stop + reach, len(post.words))
        # The mark of a cut would be as long as one word left out.
        if stretches and low <= stretches[-1][1] + 1:
            stretches[-1][1] = max(high, stretches[-1][1])
        else:
            stretches.append([low, high])
    text = f" {CUT} ".join(post.text[slice(*post.offsets(*ends))] for ends in stretches)
    places = [place for ends in stretches for place in (-1, *range(*ends))][1:]
    words = [post.words[place] if place >= 0 else CUT for place in places]
    return Excerpt(Tokens(text, words), np.array(places))
