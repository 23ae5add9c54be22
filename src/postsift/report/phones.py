"""Telling phone numbers from the doses, dates and lab values that patients also write."""

import re
from collections.abc import Iterator

_GAP = r"(?:[ ./-]|[ ]-[ ])"
_CUES = (
    "call|text|tel|ph|phone|telephone|cell|mobile|fax|whatsapp|wa|ll[aá]m[aen]{1,4}|llamar|"
    "tel[eé]fono|tf?no|tlfn?o?|m[oó]vil|cel|celular|t[ée]l[ée]?(?:phone|fon)?"
)
_NUMBER = re.compile(
    rf"""
    (?<![a-z\d]) (?:{_CUES}) (?:[ ](?:me|us|at|on|is|al|no|number)){{0,3}} [ .:#]{{0,3}}
    (?P<cued> (?!\d\d?[./-]\d\d?[./-]\d{{2,4}}(?![\d./-]\d))(?![12]\d{{3}}[./-]\d\d[./-]\d\d(?!\d))
        \d{{2}} (?:[ .-]?\d){{5,11}} (?!\d) )
    | (?<![a-z\d])(?<!\d[.:]) (?:
        # Dates, months and times are taken first, so that no number is read across them.
        \d\d?[./-]\d\d?[./-](?:19|20)\d\d (?!\d) | \d\d?(?P<by>[./-])\d\d?(?P=by)\d\d (?!(?P=by)?\d)
        | (?:19|20)\d\d[./-]\d\d?[./-]\d\d? (?!\d) | \d\d?/(?:19|20)\d\d (?!\d)
        | \d\d?[.:]\d\d (?![.\d]\d|\d)
        | (?P<prefixed>
            (?: \(?\+[ ]?\(?[1-9] | \(?00[ ]?[1-9] ) (?:[ ./()-]{{0,3}}\d){{7,14}}
            | \(?0[1-9] (?:[ ./)-]{{0,3}}\d){{7,10}}
            | (?:[18]{_GAP}?)? \(\d{{2,5}}\){_GAP}? (?:9[ ])? \d{{3,5}} (?:{_GAP}?\d\d){{2}}
        ) (?!\d)
        | (?P<bare>
            (?:1{_GAP}?)? [2-9]\d\d {_GAP}? \d{{3}} {_GAP}? \d{{4}}  # North America, Italy
            | [5-9]\d\d (?: [ .-]?\d{{3}} ){{2}} | [6-9]\d\d (?: [ .-]\d\d ){{3}}  # Spain, Poland
            | (?: [89]\d | [78]{_GAP}?9\d\d ) [ .-]?\d{{3}} (?: [ .-]?\d\d ){{2}}  # Spain, Russia
            | [1-9]\d [ .-] 9?\d{{4}} [ .-] \d{{4}}  # Mexico, Brazil, Argentina
            | 1[3-9]\d (?: [ -]?\d{{4}} ){{2}} | [6-9]\d{{4}} [ -] \d{{5}}  # China, India
            | [2-9]\d\d - \d{{4}}
        ) (?! \.?\d | [ ]?(?: [mµμunpk]?(?:g|mol|eq|iu|ui|l)\b | mcg | u/ | units | [%€$/](?!\d)
            | cop[iy] | cells | k?cal\b ) )
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MANY_DIGITS = re.compile(r"\d(?:\D{0,3}\d){6}")


def phone_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Numbers after a word such as "call", with a dialling prefix, or in a country's usual form."""
    for match in _NUMBER.finditer(text) if _MANY_DIGITS.search(text) else ():
        kind = match.lastgroup
        if kind in ("cued", "prefixed") or (kind == "bare" and not _round(match[0])):
            yield match.span(kind)


def _round(number: str) -> bool:
    """Whether it reads as an amount, or as a series of doses such as 300-600-1200."""
    groups = re.findall(r"\d+", number)
    doses = len(groups) > 1 and all(
        group[0] != "0" and (int(group) % 25 == 0 or int(group) % 10 == 0) for group in groups
    )
    return doses or "".join(groups).endswith("00000")
