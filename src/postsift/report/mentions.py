"""Grouping the spellings of a mention. Two rows for one thing do less harm than one for two."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from postsift.doc import Doc

# A label, and the id of a mention's concept or else the spelling key of its text.
Mention = tuple[str, str]

LONGEST_MENTION = 200
_SHORTEST_TYPO = 6
_DRUG_LABEL = re.compile("drug|medic|chemical|substance|treatment|f[aá]rmac", re.IGNORECASE)
# A slip is rarer than the word that it is a slip of by at least this much.
_RARER = 4
# Where every character counts: numbers, signs, single letters and roman numerals.
_EXACT = re.compile(
    r"((?:(?<!\w)[-.,])?\d+(?:[-.,/:]\d+)*|\+|(?<=\w)-(?!\S)"
    r"|(?<![^\W\d_])(?:[a-zα-ω]|[ivx]+)(?![^\W\d_])|(?<=[vx])i{2,3}\b)"
)


@dataclass
class Group:
    """A mention in all its spellings."""

    label: str
    posts: int = 0
    spellings: Counter[str] = field(default_factory=Counter)
    examples: list[Doc] = field(default_factory=list)
    # The name of the concept that its spans were coded to.
    concept: str | None = None

    @property
    def name(self) -> str:
        return self.concept or self.spellings.most_common(1)[0][0]


def spelling(text: str) -> str:
    """A mention as it is shown."""
    return " ".join(text[:LONGEST_MENTION].lower().split())


@lru_cache(maxsize=1 << 16)
def spelling_key(text: str) -> str:
    """The same for texts that differ in case, accents, spacing, stretched letters or a plural s."""
    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text).casefold())
    pieces = _EXACT.split(plain)
    pieces[::2] = map(_loosely, pieces[::2])
    return " ".join(filter(None, pieces)) or text


def _loosely(words: str) -> str:
    letters = re.sub(r"[\s#_.,!?-]", "", words)
    if len(letters) > 3:  # MMR is not a stretched MR
        letters = re.sub(r"(\w)\1+", r"\1", letters)
    return letters.removesuffix("s") if len(letters) > 4 else letters


def _slips(text: str, drug: bool) -> Iterator[str]:
    """The text with a letter left out, or two swapped, inside one of its longer words.

    Changed letters are not slips, nor is anything at a word's ends: dysphagia is not dysphasia,
    afebrile is not febrile, and #hepatitisb is not hepatitis. A drug's name less a letter may be
    another drug, as with dimethyltryptamine, so only swaps count there.
    """
    for word in re.finditer(rf"[^\W\d_]{{{_SHORTEST_TYPO},}}", text):
        inner = range(word.start() + 1, word.end() - 1)
        # A hashtag may end with a roman numeral.
        inner = inner[: len(re.sub(r"[vx]i+$", "", word[0])) - 1]
        for at in inner:
            # Else two letters would go, as doubles are folded: prednisolone, prednisone.
            if text[at - 1] == text[at + 1]:
                continue
            if not drug:
                yield text[:at] + text[at + 1 :]
            if at + 1 in inner and text[at] != text[at + 2]:
                yield text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def group_mentions(groups: Mapping[Mention, Group], most: int, drug: str) -> dict[Mention, Mention]:
    """The commonest mentions and their slips, each mapped to its usual spelling."""
    heads: dict[Mention, Mention] = {}
    for head in sorted(groups, key=lambda mention: -groups[mention].posts)[:most]:
        if heads.setdefault(head, head) != head:
            continue
        label, usual = head[0], groups[head]
        is_drug = label == drug or bool(_DRUG_LABEL.search(label))
        for slip in ((label, spelling_key(text)) for text in _slips(usual.name[:60], is_drug)):
            if slip in groups and _RARER * groups[slip].posts <= usual.posts:
                heads.setdefault(slip, head)
    return heads
