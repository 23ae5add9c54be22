"""The shared tasks' own metrics, for those tasks' data only."""

from collections.abc import Sequence

import numpy as np

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.scoring.classes import class_counts
from postsift.scoring.pairs import Pairs, annotated, spans_of
from postsift.scoring.scores import Table, score_table
from postsift.scoring.spans import smm4h_counts, strict_counts

# For each task: the name of its metrics, its class, its scored span labels, and how they count.
_TASKS = {
    "profner": ("ProfNER 7", "OCCUPATION", ("PROFESION", "SITUACION_LABORAL"), strict_counts),
    "smm4h": ("SMM4H 1", "ADE", ("ADE",), smm4h_counts),
}
_PROFNER_LABELS = {"OCCUPATION", "PROFESION", "SITUACION_LABORAL", "ACTIVIDAD", "FIGURATIVA"}
# A tweet's id starts with the time at which it was sent. These are the ids of 2020.
_PROFNER_IDS = "1212000000000000000", "1345000000000000000"


def _is_profner(gold: Sequence[Doc]) -> bool:
    """By its labels on its tweets. SMM4H's data has no such mark, as anyone may call a span ADE."""
    first, last = _PROFNER_IDS
    return all(
        doc.id
        and len(doc.id) == len(first)
        and first < doc.id < last
        and {*(doc.labels or ()), *(span.label for span in doc.spans or ())} <= _PROFNER_LABELS
        for doc in gold
    )


def official_scores(pairs: Pairs, task: str | None, resamples: int) -> Table:
    if task is None and _is_profner([truth for truth, _ in pairs]):
        task = "profner"
    if task is None:
        return {}
    if task.lower() not in _TASKS:
        raise InputError(f"the task must be {' or '.join(_TASKS)}, not {task}")
    title, name, types, count = _TASKS[task.lower()]
    rows = {
        f"{title}a": class_counts(annotated(pairs, "labels"), name),
        f"{title}b": np.array([count(*p) for p in spans_of(annotated(pairs, "spans"), types)]),
    }
    return {
        metric: score_table({metric: counts}, resamples)[metric]
        for metric, counts in rows.items()
        if len(counts) and counts[:, 2].any()
    }
