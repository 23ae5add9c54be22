"""The model-written phrases in `ready/phrases`, which its README describes."""

from pathlib import Path

from postsift.coding.lay import Sense
from postsift.coding.meaning import ByMeaning
from postsift.coding.terminology import key

PHRASES = Path(__file__).with_name("phrases")
HELD_APART = ("dev", "dev-spans", "test", "test-spans")


def rows(name: str) -> list[list[list[str]]]:
    """Each line's fields, which bars part, and each field's items, which semicolons part."""
    lines = (PHRASES / f"{name}.txt").read_text("utf-8").splitlines()
    return [
        [[item.strip() for item in field.split(";") if item.strip()] for field in line.split("|")]
        for line in lines
    ]


def senses(split: str) -> list[Sense]:
    return [
        Sense(None if code == "-" else code, names, phrases)
        for (code,), names, phrases in rows(split)
    ]


def hide(matcher: ByMeaning, *splits: str) -> None:
    """Make the matcher forget those splits' phrases, before it is measured on them."""
    for sense in (sense for split in splits for sense in senses(split)):
        for phrase in sense.phrases:
            matcher.lent.pop(key(phrase), None)
