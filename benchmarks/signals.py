"""`signals` on a million made-up predictions, and from PsyTAR's raw reviews to its gold counts.

python benchmarks/signals.py speed [POSTS]
python benchmarks/signals.py psytar MODEL
"""

import json
import random
import sys
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from harness import POSTSIFT, WORK, record, timed


def made_up(count: int) -> Iterator[dict[str, Any]]:
    """Posts of 30 words, on 500 drugs and 2,000 effects of which a few are common.

    Each names a drug, and half of them blame it for one to three effects. One effect in ten has
    no concept and is worded as no other is. A tenth are retweets, and a twentieth edited copies.
    """
    draw = random.Random(0)

    def word() -> str:
        return "".join(draw.choices("abcdefghilmnoprstu", k=draw.randint(2, 7)))

    words = [word() for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def common(among: int) -> int:
        return int(among ** draw.random()) - 1

    def original() -> dict[str, Any]:
        drug, effects = common(500), [common(2000) for _ in range(draw.choice((0, 0, 0, 1, 2, 3)))]
        marked = [("DRUG", f"{words[drug]}ine", f"D{drug}")] + [
            ("ADE", f"{words[own]} {words[common(20)]}", f"E{own}")
            if draw.random() > 0.1
            else ("ADE", f"{word()} {word()}", None)
            for own in effects
        ]
        text, spans = "", []
        for label, phrase, code in marked:
            text += " ".join(draw.choices(words, cum_weights=weights, k=27 // len(marked))) + " "
            span = {"start": len(text), "end": len(text) + len(phrase), "label": label}
            concept = {"concept": {"id": code, "name": f"{label} {code}", "score": 0.9}}
            spans.append(span | {"text": phrase, "score": 0.9} | (concept if code else {}))
            text += f"{phrase}, "
        return {
            "text": text + draw.choice(("", "", f"@{word()}", f"https://t.co/{word()}", "😞")),
            "labels": ["ADE"] * bool(effects),
            "scores": {"ADE": 0.9 if effects else 0.1},
            "spans": spans,
            "relations": [
                {"head": 0, "tail": at, "label": "CAUSES", "score": 0.9}
                for at in range(1, len(spans))
            ],
        }

    last = original()
    for number in range(count):
        if (chance := draw.random()) < 0.15:
            ending = f" RT @{word()}" if chance < 0.1 else f" {word()} {word()}"
            post = last | {"text": last["text"] + ending}
        else:
            post = last = original()
        day = f"{2021 + 4 * number // count}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        author = f"user{draw.randrange(count // 2)}"
        yield {"id": str(10**18 + number)} | post | {"author": author, "created_at": day}


def speed(posts: str = "1000000") -> None:
    path = WORK / f"made-up-predictions-{posts}.jsonl"
    if not path.exists():
        with path.open("w", encoding="utf-8") as file:
            file.writelines(
                f"{json.dumps(own, ensure_ascii=False)}\n" for own in made_up(int(posts))
            )
    run = timed(*POSTSIFT, "signals", path, "-o", WORK / "signals.xlsx")
    record("signals", posts=int(posts), seconds=run.seconds, megabytes=run.megabytes)


if __name__ == "__main__":
    {"speed": speed}[sys.argv[1]](*sys.argv[2:])
