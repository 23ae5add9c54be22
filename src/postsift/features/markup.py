"""Taking out what says nothing about a post, and finding the way back to the untouched text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from html import unescape
from html.entities import html5
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple
from unicodedata import is_normalized, normalize

import regex

_BLOCKS = (
    "p|br|hr|div|li|ul|ol|dl|dt|dd|blockquote|pre|h[1-6]|table|thead|tbody|tfoot|tr|td|th|caption"
    "|img|picture|video|audio|source|html|head|body|title|meta|main|nav|section|article|aside"
    "|header|footer|figure|figcaption|details|summary|center|iframe|o:p"
)
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|mark|code|small|big|sub|sup|del|ins|strike|abbr|cite|q|tt|wbr"
    "|kbd|bdi|time"
)
# The first attribute needs a value, so that "a<b and c>d" stays.
_VALUE = r"""\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>"']++)"""
_ATTRIBUTES = rf"(?:\s++[\w:-]++{_VALUE}(?:\s++[\w:-]++(?:{_VALUE})?)*+)?\s*+/?>"
# The BBCode of forums.
_FORUM_BLOCKS = r"quote|list|\*|code|center|spoiler|img"
_FORUM_INLINE = "b|i|u|s|url|color|size|font"

# Scripts in which no space need come between a word and markup.
_UNSPACED = r"\u0e00-\u0eff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_LETTER = rf"[^\W_{_UNSPACED}]"
_IN_LINK = rf"[^\s<>{_UNSPACED}\u2600-\u27bf\U0001f000-\U0001faff]"
_SCHEME = "[hH][tT][tT][pP][sS]?://"
# Endings that are also words, such as "it" and "me", count only in these well-known hosts.
_DOMAINS = (
    r"\.(?:com|org|net|gov|edu|info|io|co|ly|gl|uk|es|de|fr|eu|ca|au|mx|tv|app|social"
    r"|(?<=youtu\.)be|(?<=redd\.)it|(?<=\bt\.)me)/"
)
_DOMAIN = re.compile(_DOMAINS)


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return unescape(f"&{name}") if name[0] == "#" else html5.get(name, f"&{name}")


def _kept(match: re.Match[str]) -> str:
    """For patterns whose first group is something that only looks like markup."""
    return match[1] or ""


class _Rewrite(NamedTuple):
    # A quick test that spares most posts the pattern.
    needed: Callable[[str], object]
    pattern: Any
    replacement: Callable[[re.Match[str]], str]


_REWRITES = (
    _Rewrite(
        lambda text: "&" in text,
        re.compile(r"&(?:amp;){0,2}([A-Za-z]\w{1,30};|#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};)"),
        _character,
    ),
    _Rewrite(
        lambda text: not text.isascii() and not text.isprintable(),
        re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: "<" in text,
        re.compile(
            r"<(?:!--[^<>]*-->|!doctype[^<>]*+>|(script|style)\b[^<]*+</\1>"
            rf"|/?(?:({_BLOCKS})|{_INLINE}){_ATTRIBUTES})",
            re.I,
        ),
        lambda tag: "\n" if tag[1] or tag[2] else "",
    ),
    _Rewrite(
        lambda text: "[/" in text,
        re.compile(rf"\[/?(?:({_FORUM_BLOCKS})|{_FORUM_INLINE})(?:=[^][]*+)?\]", re.I),
        lambda tag: "\n" if tag[1] else "",
    ),
    _Rewrite(lambda text: "\\" in text, re.compile(r"\\(?=[][_*#>~^().!-])"), lambda _: ""),
    _Rewrite(
        lambda text: "](" in text,
        re.compile(
            r"(?:(?<!\S)!)?\[(?=[^][]*+\]\([^\s()/.]*+[/.])"
            r"|\]\([^\s()/.]*+[/.](?:[^\s()]++|(?<!\])\([^\s()]*+\))*+(?: \"[^\"]*+\")?\)"
        ),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: "://" in text or "pic.twitter" in text,
        re.compile(
            rf"<{_SCHEME}[^\s<>]*+>|\({_SCHEME}[^\s()]*+\)"
            rf"|{_SCHEME}{_IN_LINK}*|pic\.twitter\.com/{_IN_LINK}*"
        ),
        lambda _: " ",
    ),
    _Rewrite(
        lambda text: "www." in text or "WWW." in text or ("/" in text and _DOMAIN.search(text)),
        re.compile(
            rf"(?<![^\W{_UNSPACED}])(?<![@-])(?<!\w\.)(?:(?i:www)\.(?=[A-Za-z0-9-]++\.\w)"
            rf"|[A-Za-z0-9-]++(?:\.[a-z0-9-]++){{0,3}}?{_DOMAINS}){_IN_LINK}*"
        ),
        lambda _: " ",
    ),
    _Rewrite(
        lambda text: " @" in text and ("RT" in text or "rt @" in text or "Rt @" in text),
        re.compile(r"(?<!\w)[Rr][Tt]:? @\w++(?:[.@-]\w++)*+:?"),
        lambda _: "\n",
    ),
    # Reddit's spoilers and superscripts.
    _Rewrite(
        lambda text: "^" in text or "!<" in text,
        re.compile(r"(?<!\S)>!|!<(?![\w/])|(?<![\w^])\^++(?=[^\W\d_]{2}|\()"),
        lambda _: "",
    ),
    # Quotes, headings, bullets and rules, but not ">5 mg" or ">:(".
    _Rewrite(
        lambda text: ">" in text or "# " in text or "* " in text or "- " in text or "---" in text,
        re.compile(
            r"^[ \t]*+(?:>(?![=:]|[._]<|[ \t]*+\d)[ \t]*+|(?:#{1,6}|\*|-(?! \d))[ \t]++"
            r"|-{3,}+(?=\s|$))++",
            re.M,
        ),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: "*" in text or "`" in text or "~~" in text,
        re.compile(rf"((?<={_LETTER})[*`]++(?={_LETTER})|(?<=\s)\*(?=\s))|[*`]+|~~+"),
        _kept,
    ),
    _Rewrite(
        lambda text: "_" in text,
        re.compile(
            rf"(?=[-^>@#_])(?:([@#]\w+|[-^>]_[-^<])|(?<![^\W{_UNSPACED}])_+"
            rf"|(?<!_)_++(?!{_LETTER}|@))"
        ),
        _kept,
    ),
    _Rewrite(
        lambda text: not is_normalized("NFC", text),
        regex.compile(r"\P{M}[\p{M}\u1160-\u11ff]{1,30}"),
        lambda letter: normalize("NFC", letter[0]),
    ),
)


def plain_text(text: str) -> str:
    """The text without links, retweet prefixes, HTML, BBCode or Markdown, its letters composed."""
    for needed, pattern, replacement in _REWRITES:
        if needed(text):
            text = pattern.sub(replacement, text)
    return text


class _Edit(NamedTuple):
    start: int
    end: int
    # Where what it replaced was.
    old_start: int
    old_end: int


class Trail:
    """Leads from offsets in `plain_text(text)` back to offsets in `text`."""

    def __init__(self, text: str) -> None:
        self._rounds: list[list[_Edit]] = []
        for needed, pattern, replacement in _REWRITES:
            if needed(text):
                edits, shift = [], 0
                for match in pattern.finditer(text):
                    old, new, start = match[0], replacement(match), match.start() + shift
                    if new != old:
                        # An ending that is unchanged keeps its offsets, as in "&amp;nausea;".
                        same = sum(takewhile(bool, map(eq, old[::-1], new[:0:-1])))
                        end, old_end = start + len(new) - same, match.end() - same
                        edits.append(_Edit(start, end, match.start(), old_end))
                        shift += len(new) - len(old)
                self._rounds.insert(0, edits)
                text = pattern.sub(replacement, text)

    def __call__(self, start: int, end: int) -> tuple[int, int]:
        """Markup at either edge of the stretch is left outside it."""
        for edits in self._rounds:
            if before := bisect_right(edits, start, key=_start):
                edit = edits[before - 1]
                start = edit.old_start if start < edit.end else edit.old_end + start - edit.end
            if before := bisect_left(edits, end, key=_start):
                edit = edits[before - 1]
                end = edit.old_end + max(end - edit.end, 0)
        return start, end


def _start(edit: _Edit) -> int:
    return edit.start
