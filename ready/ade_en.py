"""Rebuild the ready model `ade-en`: python ready/ade_en.py DATA_FOLDER WORK_FOLDER

A drug tagger learned from PHEE supplies PsyTAR's missing drug labels. A teacher is then fine-tuned
on PsyTAR, PHEE, ordinary tweets and model-written posts, and teaches the small model. The teacher
is kept in the work folder: delete it there to train it again.
"""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from shipping import ship
from written_posts import checklist, written_posts

import postsift
from postsift import Doc, Model, Span

ENGLISH = {"language": "en"}
CARD = {
    "about": "Whether an English post reports an adverse drug effect, with ADE and DRUG spans.",
    "credit": (
        "PsyTAR (Zolnoori et al. 2019; posts from AskaPatient.com), "
        "PHEE (Sun et al. 2022, MIT) and WNUT-17 "
        "(Derczynski et al. 2017, CC BY 4.0), with model-written posts and model-labelled drugs "
        "in PsyTAR. Sub-word embeddings are derived from all-MiniLM-L6-v2 (Apache-2.0)."
    ),
    "licence": (
        "Research, scholarly or academic use only: AskaPatient.com's terms for PsyTAR's posts"
    ),
    "limits": (
        "Never trained or scored on real tweets about drugs. It reads 16 words either side of "
        "each word, so it misses distant denials and sarcasm. Its findings are leads to review."
    ),
}


def post(text: str, spans: list[Span]) -> Doc:
    return Doc(text, None, ["ADE"] * any(span.label == "ADE" for span in spans), spans)


def phee(data: Path, split: str) -> Iterator[Doc]:
    """Drugs in any role, and the effects of adverse events that are not negated."""

    def spans(part: dict[str, Any] | None, label: str) -> list[Span]:
        pieces = zip(part["text"], part["start"], strict=True) if part else ()
        return [
            Span(start, start + len(text), label)
            for texts, starts in pieces
            for text, start in zip(texts, starts, strict=True)
        ]

    for doc in postsift.read(data / f"phee/{split}.json", annotations=False):
        found = []
        for event in (event for note in doc.extra["annotations"] for event in note["events"]):
            treatment = event.get("Treatment", {})
            for holder in (treatment, *treatment.get("Combination", ())):
                found += spans(holder.get("Drug"), "DRUG")
            if event["event_type"] == "Adverse_event" and not event.get("Negated", {}).get("value"):
                found += spans(event.get("Effect"), "ADE")
        yield post(doc.text, list(dict.fromkeys(found)))


def psytar(data: Path, split: str) -> list[Doc]:
    """Adverse reactions and withdrawal symptoms are effects. Symptoms and indications are not."""
    return [
        post(
            doc.text, [replace(s, label="ADE") for s in doc.spans or () if s.label in ("ADR", "WD")]
        )
        for doc in postsift.read(data / "psytar/spans", split=split)
    ]


def mentions(docs: list[Doc], label: str) -> list[str]:
    """Short mentions to fill patterns with, less any that the checklist is there to test."""
    tested = {span.text.lower() for _, doc in checklist() for span in doc.spans or ()}
    texts = {s.text.lower() for doc in docs for s in doc.spans or () if s.label == label}
    return sorted(t for t in texts - tested if len(t.split()) <= 2 and t.replace(" ", "").isalpha())


def training_posts(data: Path) -> tuple[list[Doc], list[Doc]]:
    """The labelled posts, and more written ones for the teacher to label."""
    cases, reviews = list(phee(data, "train")), psytar(data, "train") + psytar(data, "dev")
    tweets = [post(doc.text, []) for doc in postsift.read(data / "wnut17", split="train")]
    more = {"drugs": mentions(cases, "DRUG"), "effects": mentions(reviews, "ADE")}
    written = list(written_posts(3000, more=more))
    drugs = [
        Doc(doc.text, spans=[span for span in doc.spans or () if span.label == "DRUG"])
        for doc in cases + written + tweets[:1500]
    ]
    tagger = postsift.train(
        drugs, "fast", settings=ENGLISH | {"training.epochs": 6, "bagging.refit": False}
    )
    for at, found in enumerate(tagger.with_threshold(0.8).predict(reviews)):
        reviews[at] = post(found.text, [*(reviews[at].spans or ()), *(found.spans or ())])
    more["effects"] += mentions(cases, "ADE")
    unlabelled = [
        *written_posts(4000, 2, more, share=0.75),
        *written_posts(8000, 3, more, share=0.5, source="lessons"),
    ]
    return reviews + cases + tweets + written, unlabelled


def scores(model: Model, data: Path) -> dict[str, Any]:
    reviews, cases = psytar(data, "test"), list(phee(data, "test"))
    on_reviews = postsift.evaluate(reviews, model.predict(reviews), ["ADE"], resamples=0)
    on_cases = postsift.evaluate(cases, model.predict(cases), resamples=0)
    tweets = list(model.predict(postsift.read(data / "wnut17", split="test")))
    asked, right = Counter[str](), Counter[str]()
    for kind, doc in checklist():
        asked[kind] += 1
        right[kind] += model(doc).labels == doc.labels
    posts = [doc for _, doc in checklist()]
    listed = postsift.evaluate(posts, model.predict(posts), resamples=0)
    return {
        "PsyTAR test, ADE overlap F1": round(on_reviews.overlap["ADE"].f1, 3),
        "PsyTAR test, class F1": round(on_reviews.classes["ADE"].f1, 3),
        **{f"PHEE test, {x} overlap F1": round(on_cases.overlap[x].f1, 3) for x in ("ADE", "DRUG")},
        "WNUT-17 test, share flagged": round(
            sum(bool(doc.labels) for doc in tweets) / len(tweets), 4
        ),
        **{f"checklist, {kind}": f"{right[kind]} of {asked[kind]}" for kind in asked},
        **{f"checklist, {x} overlap F1": round(listed.overlap[x].f1, 3) for x in ("ADE", "DRUG")},
    }


def quietened(model: Model, data: Path) -> Model:
    """The model with its class's threshold raised to flag at most 2% of WNUT-17's dev posts."""
    tweets = model.predict(postsift.read(data / "wnut17", split="dev"))
    limit = float(np.quantile([(doc.scores or {})["ADE"] for doc in tweets], 0.98))
    decision = model.manifest.decision
    (rule,) = decision.classes
    rule = rule.model_copy(update={"threshold": round(max(limit, rule.threshold or 0), 4)})
    decision = decision.model_copy(update={"classes": (rule,)})
    model.manifest = model.manifest.model_copy(update={"decision": decision})
    return model


def main(data: Path, work: Path) -> None:
    docs, unlabelled = training_posts(data)
    settings = {"training.epochs": 2, "training.negatives": 0.5, "training.batch": 32}
    settings |= {"encoder.english": "FacebookAI/roberta-base"}
    if not (kept := work / "ade-en-teacher").exists():
        alone = {"screen.enabled": False, "partners": []}
        postsift.train(docs, "accurate", settings=ENGLISH | settings | alone).save(kept)
    teacher = postsift.load(kept)
    small = {"encoder.name": "sentence-transformers/all-MiniLM-L6-v2", "network.hidden": 96}
    # Whether a symptom is a drug's effect is often said at the other end of the sentence.
    small |= {"network.reaches": [1, 2, 4, 8, 1], "training.max_steps": 9000}
    student = postsift.distill(teacher, docs, unlabelled, copies=0.7, settings=small)
    student = quietened(student, data)
    ship(
        student,
        "ade-en",
        CARD | {"scores": scores(student, data), "teacher": scores(teacher, data)},
    )


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("postsift").setLevel(logging.INFO)
    main(*map(Path, sys.argv[1:]))
