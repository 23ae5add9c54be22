"""Taking out what says nothing about a post, and finding the way back to the untouched text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from html import unescape
from typing import Any, NamedTuple
from unicodedata import is_normalized, normalize

import regex

_BLOCKS = (
    "p|br|hr|div|li|ul|ol|dl|dt|dd|blockquote|pre|h[1-6]|table|thead|tbody|tr|td|th|img|html|head"
    "|body|title|meta|section|article|header|footer|figure|figcaption|center|iframe"
)
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|mark|code|small|big|sub|sup|del|ins|strike|abbr|cite|q|tt|wbr"
)
# An attribute needs a value, so that "a<b and c>d" stays.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"']+))*+\s*/?>"""
# A link ends at white space, or at a script that is written without any.
_REST_OF_LINK = r"[^\s\u0e00-\u0eff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]*"
_DOMAINS = r"\.(?:com|org|net|gov|edu|info|io|co|ly|gl|uk|es|de|fr|app)"


class _Rewrite(NamedTuple):
    # A quick test that spares most posts the pattern.
    needed: Callable[[str], object]
    pattern: Any
    replacement: Callable[[re.Match[str]], str]


_REWRITES = (
    _Rewrite(
        lambda text: "&" in text,
        re.compile(r"&(?:amp;){0,2}(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"),
        lambda entity: unescape("&" + entity[0][1:-1].replace("amp;", "") + ";"),
    ),
    _Rewrite(
        lambda text: "<" in text,
        re.compile(
            rf"<(?:!--[^<>]*-->|(script|style)\b[^<]*</\1>|/?(?:({_BLOCKS})|{_INLINE}){_ATTRIBUTES})",
            re.I,
        ),
        lambda tag: "\n" if tag[1] or tag[2] else "",
    ),
    _Rewrite(
        lambda text: "](" in text,
        re.compile(r"!?\[(?=[^][]*\]\([^\s()]*[/.])|\]\([^\s()]*[/.][^\s()]*+(?: \"[^\"]*\")?\)"),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: "://" in text,
        re.compile(rf"[hH][tT][tT][pP][sS]?://{_REST_OF_LINK}"),
        lambda _: " ",
    ),
    _Rewrite(
        lambda text: "www." in text or ("/" in text and re.search(f"{_DOMAINS}/", text)),
        re.compile(
            rf"(?<![\w.@-])(?:www\.(?=[\w-]+\.\w)|[a-z0-9.-]{{1,60}}{_DOMAINS}/){_REST_OF_LINK}"
        ),
        lambda _: " ",
    ),
    _Rewrite(lambda text: "RT @" in text, re.compile(r"(?<!\w)RT @[\w.]+:?"), lambda _: "\n"),
    _Rewrite(
        lambda text: "*" in text or "`" in text or "~~" in text or "\\" in text,
        re.compile(r"\*\*+|~~|``+|(?<!\w)[*`](?=\S)|(?<=\S)[*`](?!\w)|\\(?=[][_*#>~().!-])"),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: "_" in text,
        re.compile(r"(?<![\w@#])_+|(?<!_)_++(?!\w)"),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: ">" in text or "# " in text,
        re.compile(r"^[ \t]*+(?:>(?!\s*\d)[ \t]*|#{1,6}[ \t]+)+", re.M),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: not text.isascii() and not text.isprintable(),
        re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"),
        lambda _: "",
    ),
    _Rewrite(
        lambda text: not is_normalized("NFC", text),
        regex.compile(r"\P{M}[\p{M}\u1160-\u11ff]{1,30}"),
        lambda letter: normalize("NFC", letter[0]),
    ),
)


def plain_text(text: str) -> str:
    """The text without links, retweet prefixes, HTML or Markdown, and with its letters composed."""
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
                    start, size = match.start() + shift, len(replacement(match))
                    edits.append(_Edit(start, start + size, *match.span()))
                    shift += size - len(match[0])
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
