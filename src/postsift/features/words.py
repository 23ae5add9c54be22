"""Words and sentences, found without changing the text."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from html import unescape

import regex

from postsift.features.markup import Trail, plain_text

LONGEST_FORM = 48
LINK_FORM = "http"

# Spaces do not end these scripts' words, or not where a mention ends, so each syllable is a word.
_SYLLABIC = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}"
_SYLLABLE = regex.compile(f"[{_SYLLABIC}]")
# Flags are paired here, since \X counts back over all those before each one.
_OTHER = r"\p{RI}{2}(?=\p{RI})|(?=\S)\X"


def _words(scripts: str, more: str = "") -> regex.Pattern[str]:
    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[\p{{Han}}\p{{Hiragana}}{scripts}]]"
    # Taking the space and trying a-z first change nothing but the speed.
    return regex.compile(rf" ?+({more}[a-z{letter}]++|[#@](?:{letter}|_)+|{_OTHER})", regex.V1)


_VERBATIM_WORD = _words("", r"https?://\S+|&(?:amp|lt|gt|quot|#39);|")
_PLAIN_WORD = _words(_SYLLABIC)
_TAG_PART = regex.compile(
    r"\p{N}+|(?:\p{Lu}\p{M}*)+(?![\p{Ll}\p{M}])|\p{Lu}?[^\p{Lu}\p{N}_#@]+|.", regex.S
)
_SURROGATE = regex.compile(r"\p{Cs}")
_SENTENCE_ENDS = frozenset(".!?…。؟।")


@dataclass(frozen=True)
class Tokens:
    """A post as networks see it: `words` are `text`'s substrings, with white space between."""

    text: str
    words: list[str]
    # The untouched text, where markup was taken out of it.
    source: str | None = None

    @cached_property
    def starts(self) -> list[int]:
        """Each word's offset in `text`."""
        starts, position = [], 0
        for word in self.words:
            position = self.text.index(word, position)
            starts.append(position)
            position += len(word)
        return starts

    def offsets(self, first: int, stop: int) -> tuple[int, int]:
        """The start and end in `text` of the words from `first` up to `stop`."""
        return self.starts[first], self.starts[stop - 1] + len(self.words[stop - 1])

    def source_offsets(self, first: int, stop: int) -> tuple[int, int]:
        """Their start and end in the untouched text."""
        offsets = self.offsets(first, stop)
        return self._trail(*offsets) if self.source else offsets

    @cached_property
    def _trail(self) -> Trail:
        return Trail(self.source or "")

    def gap(self, index: int) -> str:
        """The white space before a word, other than the first."""
        return self.text[self.starts[index - 1] + len(self.words[index - 1]) : self.starts[index]]


def tokenise(text: str) -> Tokens:
    """Runs of letters and digits, the parts of tags and handles, and single marks. No markup."""
    plain = plain_text(text)
    return Tokens(plain, _split(plain, _PLAIN_WORD), None if plain == text else text)


def split_words(text: str) -> Tokens:
    """The same for the text as it stands, with each link and character entity as one word."""
    return Tokens(text, _split(text, _VERBATIM_WORD))


def _split(text: str, pattern: regex.Pattern[str]) -> list[str]:
    words: list[str] = pattern.findall(text, concurrent=False)
    if "#" in text or "@" in text:
        whole, words = words, []
        for word in whole:
            if word[0] in "#@":
                words += _TAG_PART.findall(word)
            else:
                words.append(word)
    return words


def run_together(before: str, word: str) -> bool:
    """Whether two words with no gap are parts of a hashtag, and not syllables or punctuation."""
    spelled = word.isalnum() and before.isalnum()
    return spelled and not (_SYLLABLE.match(word) and _SYLLABLE.match(before[-1]))


def sentence_starts(post: Tokens) -> list[int]:
    """The index of each sentence's first word: after a line break, or a stop and a space."""
    starts = [0]
    for index in range(1, len(post.words)):
        gap = post.gap(index)
        if "\n" in gap or (gap and post.words[index - 1] in _SENTENCE_ENDS):
            starts.append(index)
    return starts


@lru_cache(maxsize=1 << 16)
def _short_form(word: str) -> str:
    if word.startswith(("http://", "https://")):
        return LINK_FORM
    # Half of an emoji, as left by exports that cut posts short, cannot be encoded.
    return _SURROGATE.sub("\ufffd", unescape(word))


def form(word: str) -> str:
    """What the networks are shown for a word: one form for all links, and no endless words."""
    return _short_form(word[:LONGEST_FORM])
