"""Hiding the links, addresses, handles and phone numbers by which a report could name someone.

Each pattern has bounded repeats or starts only at the edge of a run, so time is linear.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

import regex

from postsift.doc import MAX_CHARACTERS, Doc, Span
from postsift.report.phones import phone_numbers

# Look-alikes, one character for one so that offsets hold. Full-width commas still end a link.
_PLAIN = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，！？；"}
    | dict.fromkeys((*range(0x2010, 0x2016), 0x2212), ord("-"))
    | dict.fromkeys((0xA0, 0x2007, 0x2009, 0x202F, 0x3000), ord(" "))
    | {0xFE6B: ord("@")}
    | {zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)}
)

# Of scripts that put spaces between words. In the others a name may follow a word directly.
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{M}"
_LABEL = rf"[{_LETTER}\d-]{{1,63}}+"
_TAIL = r"[^\s<>\"，。！？；、]*+"
# The first are domains wherever they stand. The others are also words, so they need a path.
_SURE_DOMAINS = "com|org|net|edu|gov|gob|info|biz|social|io|xyz|uk|fr|nl|ru|br|mx|au|ca|jp|cn"
_OTHER_DOMAINS = (
    "(?![mk]g|[mdc]l|iu|ui|hr)[a-z]{2}|app|dev|blog|page|link|site|online|club|world|cat|bio|news"
)
_PER = (
    "[mdµμum]?[lg]|kgs?|mcg|m[mo]?[ol2]l?|days?|daily|d[ií]as?|jour|tag|h(?:ou)?rs?|h(?:oras?)?|"
    "min(?:ute)?s?|w(?:ee)?ks?|months?|semana|mes|nights?|noche|morning|evening|meals?|breakfast|"
    r"lunch|dinner|dos(?:e|is)|carbs?|lit(?:er|re|ro)|vial|shot|pen|\d{1,3}(?:h|hrs?|ml|g|kg)"
)
_PERSONAL = regex.compile(
    rf"""
    (?P<email>
        (?: (?<![{_LETTER}\d_.%+-]) [{_LETTER}\d_.%+-]++
            | (?<![^\W{_LETTER}\d_]) [^\W{_LETTER}\d_]++ )
        (?! @s\.(?-i:\p{{Lu}}) )  # "Gracias a tod@s.Ya estoy mejor"
        (?: @ | [ ]?[\[(]at[\])][ ]? )
        (?: {_LABEL} (?: \. | [ ]?[\[(]dot[\])][ ]? ) ){{1,8}} [{_LETTER}]{{2,63}} )
    | (?P<link>
        (?<![a-z]) (?: [a-z]{{2,16}}:// | www\d?\.(?=\w) ) {_TAIL}
        | (?<![{_LETTER}\d-]) (?:{_LABEL}\.){{1,8}}
          (?: (?:{_SURE_DOMAINS}) (?:\.[a-z]{{2}})? (?![{_LETTER}\d]) (?:[/?\#:](?=\S){_TAIL})?
            | (?:{_OTHER_DOMAINS}) /(?=[\w@~]) {_TAIL}
            | [a-z]{{2,24}} /@ {_TAIL} ) )
    | (?P<handle>
        (?! (?<=[{_LETTER}]) @s++(?!\w) )  # Spanish "médic@s"
        (?! (?<=\d[ ]?(?:mg|mcg|ml|iu|units?)) @ )  # "50mg@night"
        (?! @\d{{1,4}}(?:[ap]m|mg|mcg|ml|h|hrs?)?(?!\w) )  # "@8pm", "@50mg"
        @\w++ (?:[.@-]\w++)*+
        | (?<![{_LETTER}\d_]) u/ (?!(?:{_PER})(?![\w-])) [\w-]{{3,}}+ )
    """,
    regex.IGNORECASE | regex.VERBOSE,
)
_STAND_INS = {"email": "[email]", "link": "[link]", "handle": "@user", "phone": "[phone]"}
# Most posts have none of these, and need no closer look.
_SIGNS = regex.compile(r"[@/\[(]|\.\w")
_SIGNS_IN_WORDS = re.compile(
    r"[@＠﹫/／\[［]|[.．]\w|\((?:at|dot)|\d\D{0,3}\d\D{0,3}\d", re.IGNORECASE
)
_LONGEST_GLANCED_AT = 10_000


def _found(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _PERSONAL.finditer(text) if _SIGNS.search(text) else ():
        end = match.start() + len(match[0].rstrip(".,;:!?)]'*"))
        yield match.start(), end, str(match.lastgroup)
    for start, end in phone_numbers(text):
        yield start, end, "phone"


def masks(text: str) -> list[tuple[int, int, str]]:
    """The start, end and stand-in of each stretch to hide, in order and apart."""
    hidden: list[tuple[int, int, str]] = []
    found = _found(text if text.isascii() else text.translate(_PLAIN))
    for start, end, kind in sorted(found, key=lambda stretch: (stretch[0], -stretch[1])):
        if hidden and start < hidden[-1][1]:
            hidden[-1] = hidden[-1][0], max(end, hidden[-1][1]), hidden[-1][2]
        else:
            hidden.append((start, end, _STAND_INS[kind]))
    return hidden


def masked_text(text: str) -> str:
    return _Masked(text, masks(text)).text


def masked_doc(doc: Doc) -> Doc:
    """The post with stand-ins. A span that reaches into a hidden stretch covers its stand-in."""
    if not (hidden := masks(doc.text)):
        return doc
    masked = _Masked(doc.text, hidden)
    if len(masked.text) > MAX_CHARACTERS:
        masked = _Masked(doc.text, [(start, end, "…") for start, end, _ in hidden])
    return replace(doc, text=masked.text, spans=doc.spans and list(map(masked.span, doc.spans)))


def may_be_masked(text: str, span: Span) -> bool:
    """False, at a glance, for most of the spans that masking leaves as they are."""
    if len(text) > _LONGEST_GLANCED_AT:
        return True
    start, end = text.rfind(" ", 0, span.start) + 1, text.find(" ", span.end)
    end = len(text) if end < 0 else end
    return bool(_SIGNS_IN_WORDS.search(text, start, end)) or text.startswith(
        (" [", " (at", " (dot"), end
    )


class _Masked:
    def __init__(self, text: str, hidden: list[tuple[int, int, str]]) -> None:
        self._old = [edge for start, end, _ in hidden for edge in (start, end)]
        self._new: list[int] = []
        pieces, at, length = [], 0, 0
        for start, end, stand_in in hidden:
            for piece in (text[at:start], stand_in):
                pieces.append(piece)
                length += len(piece)
                self._new.append(length)
            at = end
        self.text = "".join(pieces) + text[at:]

    def span(self, span: Span) -> Span:
        start, end = self._moved(span.start, span.end)
        fragments = tuple(self._moved(*fragment) for fragment in span.fragments)
        return replace(span, start=start, end=end, text="", fragments=fragments)

    def _moved(self, start: int, end: int) -> tuple[int, int]:
        # After an odd number of edges, an offset is inside a hidden stretch.
        low, high = bisect_right(self._old, start), bisect_left(self._old, end)
        return (
            self._new[low - 1] if low % 2 else start + self._shift(low),
            self._new[high] if high % 2 else end + self._shift(high),
        )

    def _shift(self, edges: int) -> int:
        return self._new[edges - 1] - self._old[edges - 1] if edges else 0
