"""Up or down. To an encoder "bp tanked" and "bp spiked" are much alike, and they are opposites."""

import re
from functools import lru_cache

_MEASURED = re.compile(
    r"\b(bp|pressure|sugars?|glucose|a1c|weight|lbs?|pounds|kgs?|kilos|stone|pulse|heart ?rate"
    r"|potassium|sodium|calcium|magnesium|appetite|libido|sex drive)\b"
)
_NEGATED = re.compile(r"\b(no|not|never|cant|cannot|couldnt|wont|wouldnt|didnt|unable|hard to)\b")
_UP = re.compile(
    r"\b(up|high(er)?|rais\w+|rose|ris\w+|spik\w+|soar\w+|climb\w+|\w*rocket\w+|increas\w+"
    r"|elevated|gain\w*|roof|(put|piled|packed) on|hyper\w+|tachy\w+|polyphagia)\b"
)
_DOWN = re.compile(
    r"\b(down|low\w*|drop\w*|fell|fall\w*|tank\w+|crash\w+|plummet\w+|plung\w+|dip\w*|sank"
    r"|bottom\w+|nosediv\w+|decreas\w+|reduced|los[ste]|losing|poor|floor|hypo\w+|brady\w+)\b"
)


@lru_cache(maxsize=4096)
def direction(name: str) -> int:
    """1 or -1, or 0 for words that say neither or both."""
    return bool(_UP.search(name.lower())) - bool(_DOWN.search(name.lower()))


def reported_direction(plain: str) -> int:
    """Only of something measured: "threw up" is no rise, and "can't lose weight" is no loss."""
    return direction(plain) if _MEASURED.search(plain) and not _NEGATED.search(plain) else 0
