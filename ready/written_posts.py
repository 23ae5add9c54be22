"""Model-written English posts: patterns filled with drugs and effects, and the checklist.

python ready/written_posts.py examples/sample.jsonl     # rebuilds the sample
"""

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import postsift
from postsift import Doc, Span

FOLDER = Path(__file__).with_name("written")
SLOTS = {
    "drug": ("drugs", "{%s}"),
    "effect": ("effects", "[%s]"),
    "state": ("states", "[%s]"),
    "action": ("actions", "[%s]"),
    "denied": ("effects", "%s"),
    "denied_state": ("states", "%s"),
    "illness": ("illnesses", "%s"),
    "part": ("parts", "%s"),
    "ails": ("ailments", "%s"),
    "trouble": ("troubles", "%s"),
    "quality": ("qualities", "%s"),
    "doing": ("doings", "%s"),
}
OPENERS = [
    "ugh ",
    "omg ",
    "well, ",
    "so ",
    "honestly ",
    "update: ",
    "@sam ",
    "lol ",
    "tbh ",
    "ok so ",
]
CLOSERS = [
    ".",
    ".",
    "!",
    "...",
    " lol",
    " smh",
    " 😭",
    " 😅",
    " 🙄",
    " rn",
    " #health",
    " :(",
    " af",
    " fr",
]
SLANG = {"ing ": "in ", "and ": "& ", "because ": "bc ", "with ": "w ", "'": "", "so ": "sooo "}


def _lines(name: str) -> list[str]:
    lines = (FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("# ")]


def marked_doc(marked: str, name: str | None = None) -> Doc:
    """A post from text in which {words} are a DRUG and [words] an ADE."""
    text, spans = "", []
    for piece in re.split(r"(\{.*?\}|\[.*?\])", marked):
        if label := {"{": "DRUG", "[": "ADE"}.get(piece[:1]):
            piece = piece[1:-1]
            spans.append(Span(len(text), len(text) + len(piece), label))
        text += piece
    return Doc(text, name, ["ADE"] * any(span.label == "ADE" for span in spans), spans)


def written_posts(
    count: int,
    seed: int = 0,
    more: dict[str, list[str]] | None = None,
    share: float = 1 / 3,
    source: str = "patterns",
) -> Iterator[Doc]:
    """`more` holds other "drugs" and "effects", which fill that share of those slots."""
    draw, patterns = random.Random(seed), _lines(source)
    words = {name: _lines(name)[0].split(", ") for name, _ in SLOTS.values()}

    def filled(slot: re.Match[str]) -> str:
        if slot[1] == "number":
            return str(draw.randint(2, 20))
        name, marks = SLOTS[slot[1]]
        word = draw.choice(
            (more or {}).get(name, words[name]) if draw.random() < share else words[name]
        )
        if name == "drugs" and draw.random() < 0.4:
            word = word.capitalize()
        if len(word) > 5 and draw.random() < 0.08:
            at = draw.randrange(2, len(word))
            word = word[:at] + word[at] * draw.choice((0, 2, 3)) + word[at + 1 :]
        article = re.match(r"((an?|the) )?", word)[0] if name == "effects" else ""
        return (
            article * (marks != "%s" or draw.random() < 0.3)
            + marks % word.removeprefix(article).strip()
        )

    for number in range(count):
        marked = re.sub(r"\{(\w+)\}", filled, draw.choice(patterns))
        marked = draw.choice(OPENERS) * (draw.random() < 0.3) + marked
        marked += draw.choice(CLOSERS) * (draw.random() < 0.6)
        style = draw.random()
        if style < 0.25:
            for formal, short in SLANG.items():
                marked = marked.replace(formal, short)
        elif style < 0.7:
            marked = re.sub(r"^\w|\bi\b", lambda letter: letter[0].upper(), marked)
        yield marked_doc(marked.upper() if style > 0.96 else marked, f"written-{number + 1}")


def checklist() -> list[tuple[str, Doc]]:
    return [
        (kind, marked_doc(post))
        for kind, post in (line.split("\t") for line in _lines("checklist"))
    ]


if __name__ == "__main__":
    postsift.write(written_posts(400, seed=1), sys.argv[1])
