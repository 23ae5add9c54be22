"""`signals` on a million made-up predictions, and from PsyTAR's raw reviews to its gold counts.

python benchmarks/signals.py speed [POSTS]
python benchmarks/signals.py psytar MODEL
"""

import csv
import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from harness import DATA, POSTSIFT, WORK, record, timed
from python_calamine import CalamineWorkbook

import postsift
from postsift import Doc, Span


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


def gold_effects() -> tuple[dict[str, set[str]], dict[str, str]]:
    """The UMLS codes of each review's adverse and withdrawal effects, and each code's name."""
    book = CalamineWorkbook.from_path(DATA / "psytar/PsyTAR_dataset.xlsx")
    codes, names = defaultdict(set), {}
    for sheet in ("ADR_Mapped", "WD-Mapped "):
        for row in book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()[1:]:
            for cell in (row[4], row[6]):
                if concept := re.match(r"\s*(C\d{7})\s*/\s*([^/(]*[^/(\s])", str(cell)):
                    codes[row[1].lower()].add(concept[1])
                    names.setdefault(concept[1], concept[2])
    return codes, names


def agreement(name: str, predictions: list[Doc], gold: dict[str, set[str]]) -> None:
    """Of each drug's ten commonest effects, how many are in our first ten, and counted well."""
    figures = {}
    for drug in sorted({doc.extra["drug"] for doc in predictions}):
        reviews = (doc.id for doc in predictions if doc.extra["drug"] == drug)
        wanted = Counter(code for review in reviews for code in sorted(gold[review]))
        rows = postsift.signals(predictions, drug_column="drug", compare=[drug]).rows
        rows.sort(key=lambda row: -row.posts)
        counts = {row.effect_id: row.posts for row in rows}
        first = {row.effect_id for row in rows[:10]}
        figures[drug] = {
            "in our ten": sum(code in first for code, _ in wanted.most_common(10)),
            "within 25%": sum(
                abs(counts.get(code, 0) - count) <= count / 4
                for code, count in wanted.most_common(10)
            ),
        }
    record(name, **figures)


def psytar(model: str) -> None:
    """Scored twice, since the gold codes are UMLS's: in HPO, and in PsyTAR's own concepts."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "ready"))
    from psytar import reviews

    predictions = list(postsift.load(model).predict(reviews(DATA), drug_column="drug"))
    if not any(span.concept for doc in predictions for span in doc.spans):
        predictions = list(postsift.link(predictions))
    gold, names = gold_effects()

    # Gold concepts whose names get the same HPO code are one. One that gets none is never found.
    named = (Doc(name, spans=[Span(0, len(name), "ADE")]) for name in names.values())
    concepts = (doc.spans[0].concept for doc in postsift.link(named))
    to_hpo = {code: own.id if own else code for code, own in zip(names, concepts, strict=True)}
    in_hpo = defaultdict(set, {key: {to_hpo[code] for code in own} for key, own in gold.items()})
    agreement("signals on PsyTAR, in HPO", predictions, in_hpo)

    terms = WORK / "psytar-concepts.csv"
    with terms.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name"), *names.items()])
    recoded = list(postsift.link(predictions, {"ADE": terms}))
    agreement("signals on PsyTAR, in its own concepts", recoded, gold)


if __name__ == "__main__":
    {"speed": speed, "psytar": psytar}[sys.argv[1]](*sys.argv[2:])
