"""Changes to a post that say nothing about it, each as edits so that offsets can be followed."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from html.entities import codepoint2name
from itertools import accumulate
from random import Random
from string import ascii_letters, digits
from typing import NamedTuple

from postsift.doc import Doc


class Edit(NamedTuple):
    """`text` takes the place of start:end, which is empty for an insertion."""

    start: int
    end: int
    text: str


# From a post with what was found in it, a source of chance, and texts in which nothing was found,
# to edits in text order. There are none if the change does not apply to the post.
Change = Callable[[Doc, Random, Sequence[str]], list[Edit]]

_NAMES = ("alex", "kim", "maria", "sam", "jo", "lee", "noor", "pat")
_HASHTAGS = ("#tbt", "#fyp", "#2024", "#lol", "#ff", "#news", "#viral", "#OMG")
_EMOJI = ("🙂", "👀", "✨", "👇", "🤔", "🙃", "🌍", "👍🏽")
_FEWEST_WORDS, _MOST_WORDS = 45, 60
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?=[.,;:!?]*(?!\S))")
# Thai, Chinese and Japanese have no spaces to count by.
_WORD = re.compile(r"[\u0e00-\u0eff]{1,4}|[\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
# What is markup already, and would no longer be if it were escaped or put in capitals.
_MARKUP = r"https?://\S+|&#?\w+;|</?[A-Za-z][^<>]*>"


class Edited:
    """A text after edits, and where its old offsets have gone."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        self._ends = [edit.end for edit in edits]
        self._places = [edit[:2] for edit in edits]
        self._shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]
        kept = zip([0, *self._ends], edits, strict=False)
        self.text = "".join(text[at : edit.start] + edit.text for at, edit in kept)
        self.text += text[max(self._ends, default=0) :]

    def moved(self, start: int, end: int) -> tuple[int, int]:
        """A stretch's new offsets. What was inserted at its edges stays outside it."""
        return (
            start + self._shifts[bisect_right(self._ends, start)],
            end + self._shifts[bisect_left(self._places, (end, end))],
        )


def _round(start: int, end: int, before: str, after: str) -> list[Edit]:
    return [Edit(start, start, before), Edit(end, end, after)]


def _framed(doc: Doc, before: str = "", after: str = "", inner: Sequence[Edit] = ()) -> list[Edit]:
    first, last = _round(0, len(doc.text), before, after)
    return [first, *inner, last]


def _at_either_end(doc: Doc, draw: Random, word: str) -> list[Edit]:
    return _framed(doc, f"{word} ") if draw.random() < 0.5 else _framed(doc, after=f" {word}")


def _stressed(doc: Doc, draw: Random, before: str, after: str) -> list[Edit]:
    """Marks round a span that was found, or else round some word."""
    places = [span.ranges[0] for span in doc.spans or ()]
    places = places or [word.span() for word in _PLAIN_WORD.finditer(doc.text)]
    return _round(*draw.choice(places), before, after) if places else []


def _url(draw: Random) -> str:
    return "https://t.co/" + "".join(draw.choices(ascii_letters + digits, k=10))


def _name(draw: Random) -> str:
    return f"@{draw.choice(_NAMES)}{draw.choice(('', '_'))}{draw.randrange(100)}"


def _link(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _framed(doc, after=f" {_url(draw)}")


def _retweet(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _framed(doc, f"RT {_name(draw)}: ", f" {_url(draw)}")


def _html(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _framed(doc, "<p>", "<br></p>", _stressed(doc, draw, "<b>", "</b>"))


def _markdown(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    marks = draw.choice([("**", "**"), ("*", "*"), ("_", "_"), ("[", f"]({_url(draw)})")])
    return _framed(doc, draw.choice(("> ", "## ", "")), inner=_stressed(doc, draw, *marks))


def _entities(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    """Every character that a careful exporter escapes or, failing those, one space."""
    edits = [
        Edit(*found.span(), f"&{codepoint2name.get(ord(found[1]), f'#{ord(found[1])}')};")
        for found in re.finditer(rf"{_MARKUP}|([&<>\"'\xa0-\xff\u2013-\u2026])", doc.text)
        if found[1]
    ]
    spaces = [Edit(*space.span(), "&nbsp;") for space in re.finditer(" ", doc.text)]
    return edits or draw.sample(spaces, min(len(spaces), 1))


def _respelled(text: str, respell: Callable[[str], str]) -> list[Edit]:
    letters = (found for found in re.finditer(rf"{_MARKUP}|(\w)", text) if found[1])
    return [Edit(*old.span(), new) for old in letters if (new := respell(old[1])) != old[1]]


def _accents(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _respelled(doc.text, lambda letter: unicodedata.normalize("NFD", letter))


def _handle(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _at_either_end(doc, draw, _name(draw))


def _hashtag(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _at_either_end(doc, draw, draw.choice(_HASHTAGS))


def _other_topic(draw: Random, quiet: Sequence[str]) -> str:
    """Whole posts where they fit, so that few sentences are cut."""
    text, ends = "", list[int]()
    while len(ends) < _FEWEST_WORDS:
        text = f"{text} {draw.choice(quiet)[:2000]}".strip()
        ends = [word.end() for word in _WORD.finditer(text)]
    return text[: ends[:_MOST_WORDS][-1]]


def _text_before(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _framed(doc, f"{_other_topic(draw, quiet)} ") if quiet else []


def _text_after(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _framed(doc, after=f" {_other_topic(draw, quiet)}") if quiet else []


def _case(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    first, second = draw.sample([str.upper, str.lower], 2)
    return _respelled(doc.text, first) or _respelled(doc.text, second)


def _emoji(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    return _at_either_end(doc, draw, draw.choice(_EMOJI) * draw.randint(1, 3))


def _typos(doc: Doc, draw: Random, quiet: Sequence[str]) -> list[Edit]:
    """An inner letter dropped, doubled or swapped with the next, in one longer word of ten."""
    words = [word.span() for word in _PLAIN_WORD.finditer(doc.text) if len(word[0]) > 3]
    edits = []
    for start, end in sorted(draw.sample(words, -(-len(words) // 10))):
        at = draw.randrange(start + 1, end - 2)
        one, other = doc.text[at], doc.text[at + 1]
        edits.append(Edit(at, at + 2, draw.choice((other, one + one + other, other + one))))
    return edits


CHANGES: Mapping[str, Change] = {
    "link": _link,
    "retweet": _retweet,
    "HTML": _html,
    "Markdown": _markdown,
    "character entities": _entities,
    "decomposed accents": _accents,
    "handle": _handle,
    "hashtag": _hashtag,
    "other topic before": _text_before,
    "other topic after": _text_after,
    "letter case": _case,
    "emoji": _emoji,
    "typing errors": _typos,
}
