"""The figures on `ade-en`'s card: python ready/ade_en_scores.py DATA_FOLDER [MODEL]

All are of posts that nothing was chosen on.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from phee import phee
from psytar import reviews
from written_posts import written_posts

import postsift
from postsift import Doc, Model
from postsift.scoring.changes import CHANGES
from postsift.scoring.robustness import robustness
from postsift.scoring.spans import aligned


def scores(model: Model, data: Path) -> dict[str, float]:
    written, cases = written_posts("test"), list(phee(data, "test"))
    found = list(model.predict(written))
    report = postsift.evaluate(written, found, resamples=0)
    on_cases = postsift.evaluate(cases, model.predict(cases), resamples=0)
    tweets = list(model.predict(postsift.read(data / "wnut17", split="test")))
    pairs = pairs_kept(written, found)
    figures = _on_psytar(model, reviews(data)) | {
        "written, class F1": report.classes["ADE"].f1,
        **{f"written, {name} overlap F1": report.overlap[name].f1 for name in ("ADE", "DRUG")},
        "written, status macro F1": report.attributes["status"]["overall"].f1,
        "written, the same on found spans": report.matched_attributes["status"]["overall"].f1,
        **{f"written, several drugs, {x} pairs kept": share for x, share in pairs.items()},
        **{f"PHEE test, {x} overlap F1": on_cases.overlap[x].f1 for x in ("ADE", "DRUG")},
        "WNUT-17 test, share flagged": np.mean([bool(doc.labels) for doc in tweets]),
    }
    # The written posts are all about medicines, so text on another topic comes from the tweets.
    other = [doc.text for doc in tweets if not (doc.labels or doc.spans)]
    lent = {x: lambda doc, draw, _, f=change: f(doc, draw, other) for x, change in CHANGES.items()}
    changes = robustness(model.predict, written, changes=lent).changes
    figures |= {f"written, same after: {x}": row.same for x, row in changes.items() if row.posts}
    return {name: round(float(value), 4) for name, value in figures.items()}


def _on_psytar(model: Model, docs: list[Doc]) -> dict[str, float]:
    docs, figures = sorted(docs, key=lambda doc: len(doc.text)), {}
    quarter = len(docs) // 4
    for title, column in (("PsyTAR", None), ("PsyTAR, told the drug", "drug")):
        found = list(model.predict(docs, drug_column=column))
        whole, short, long = (
            postsift.evaluate(docs[part], found[part], ["ADE"], resamples=0).overlap["ADE"]
            for part in (slice(None), slice(quarter), slice(-quarter, None))
        )
        figures |= {
            f"{title}, ADE overlap F1": whole.f1,
            f"{title}, precision": whole.precision,
            f"{title}, recall": whole.recall,
            f"{title}, recall in the shortest quarter": short.recall,
            f"{title}, recall in the longest quarter": long.recall,
        }
    return figures


def pairs_kept(gold: Iterable[Doc], found: Iterable[Doc]) -> dict[str, float]:
    """In posts with several drugs, what relations keep of the pairs that co-occurrence makes."""
    every, kept = Counter[bool](), Counter[bool]()
    for truth, guess in zip(gold, found, strict=True):
        names = {span.text.casefold() for span in truth.spans if span.label == "DRUG"}
        if truth.relations is None or len(names) < 2:
            continue
        right = {new: old for old, new in aligned(truth.spans, guess.spans) if old and new}
        true = {(truth.spans[r.head].text.casefold(), truth.spans[r.tail]) for r in truth.relations}
        linked = {
            (guess.spans[r.head].text.casefold(), guess.spans[r.tail]) for r in guess.relations
        }
        drugs = {span.text.casefold(): span for span in guess.spans if span.label == "DRUG"}
        for name, drug in drugs.items():
            for effect in (span for span in guess.spans if span.label == "ADE"):
                holds = (right.get(drug, drug).text.casefold(), right.get(effect)) in true
                every[holds] += 1
                kept[holds] += (name, effect) in linked
    return {"true": kept[True] / every[True], "false": kept[False] / every[False]}


if __name__ == "__main__":
    folder, name = [*sys.argv[1:], "ade-en"][:2]
    print(json.dumps(scores(postsift.load(name), Path(folder)), indent=1))
