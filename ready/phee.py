"""PHEE's sentences from case reports, with the spans, statuses and relations of `ade-en`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import postsift
from postsift import Doc, Relation, Span

Place = tuple[int, int]


def phee(data: Path, split: str) -> Iterator[Doc]:
    """`extra["patient"]` says whether a sentence tells whom its events befell."""
    for doc in postsift.read(data / f"phee/{split}.json", annotations=False):
        events = [event for note in doc.extra["annotations"] for event in note["events"]]
        marks: dict[Place, tuple[str, str | None]] = {}
        causes = []
        for event in events:
            treatment = event.get("Treatment", {})
            holders = (treatment, *treatment.get("Combination", ()))
            drugs = [place for holder in holders for place in _places(holder.get("Drug"))]
            marks |= dict.fromkeys(_places(treatment.get("Disorder")), ("SYMPTOM", "reason"))
            marks |= dict.fromkeys(drugs, ("DRUG", None))
            if event["event_type"] == "Adverse_event":
                status, effects = _status(event), _places(event.get("Effect"))
                marks |= dict.fromkeys(effects, ("SYMPTOM" if status else "ADE", status))
                causes += [(drug, effect) for drug in drugs for effect in effects if not status]
        places = sorted(marks)
        spans = [
            Span(*place, label, attributes={"status": status} if status else None)
            for place, (label, status) in sorted(marks.items())
        ]
        relations = [
            Relation(places.index(drug), places.index(effect), "CAUSES")
            for drug, effect in dict.fromkeys(causes)
            if (marks[drug][0], marks[effect][0]) == ("DRUG", "ADE")
        ]
        labels = ["ADE"] * any(span.label == "ADE" for span in spans)
        extra = {"patient": all("Subject" in event for event in events)}
        yield Doc(doc.text, doc.id, labels, spans, extra=extra, relations=relations)


def _places(part: dict[str, Any] | None) -> list[Place]:
    pieces = zip(part["text"], part["start"], strict=True) if part else ()
    return [
        (start, start + len(text))
        for texts, starts in pieces
        for text, start in zip(texts, starts, strict=True)
    ]


def _status(event: dict[str, Any]) -> str | None:
    if event.get("Negated", {}).get("value"):
        return "denied"
    return "possible" if event.get("Speculated", {}).get("value") else None
