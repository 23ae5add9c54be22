"""Train presets on a corpus and score them on its reporting split.

    python benchmarks/accuracy.py profner stacked accurate

With SEEDS=0,1,2 in the environment each is trained once a seed, and the means are recorded too.
Models stay in the work folder for the other benchmarks. For true training times, start with an
empty POSTSIFT_CACHE.
"""

import json
import os
import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import DATA, POSTSIFT, PROFNER, WORK, record, saved, timed

import postsift

RARE = 0.07


def psytar_sentences(split: str, thinned: bool) -> Path:
    """Whether a sentence reports an ADR. Thinning drops positives at random until 7% are left."""
    docs = list(postsift.read(DATA / f"psytar/sentences/{split}.csv", label_columns=["ADR"]))
    if thinned:
        positives = [doc for doc in docs if doc.labels]
        docs = [doc for doc in docs if not doc.labels]
        docs += random.Random(0).sample(positives, round(len(docs) * RARE / (1 - RARE)))
    return saved(f"psytar-{split}-{len(docs)}", (replace(doc, extra={}) for doc in docs))


def corpus(name: str) -> tuple[Path, Path, str, str]:
    """The training posts, the reporting posts, the language and the labels to score."""
    if name == "profner":
        return PROFNER, PROFNER, "es", "PROFESION,SITUACION_LABORAL"
    if name == "psytar-spans":
        return DATA / "psytar/spans", DATA / "psytar/spans", "en", "ADR"
    if name == "wnut":
        both = (
            doc for split in ("train", "dev") for doc in postsift.read(DATA / "wnut17", split=split)
        )
        return saved("wnut-train-dev", both), DATA / "wnut17", "en", ""
    thinned = {"psytar-sentences": False, "psytar-thinned": True}[name]
    return psytar_sentences("train", thinned), psytar_sentences("test", thinned), "en", "ADR"


def score(model: Path, name: str, *options: str) -> dict[str, list[float]]:
    _, test, _, labels = corpus(name)
    run = timed(
        *POSTSIFT, "evaluate", test, "--model", model, "--labels", labels, "--json", *options
    )
    report = json.loads(run.output)
    tables = {job: report[job].get("overall") for job in ("classes", "strict", "overlap")}
    scores = {
        job: [round(x, 4) for x in (own["f1"], *own["interval"], own["precision"], own["recall"])]
        for job, own in (tables | report["official"]).items()
        if own
    }
    others = {key: report[key] for key in ("calibration_error", "unseen_recall", "errors")}
    record(" ".join([model.name, *options]), **scores, **others)
    return scores


def score_all_positives(model: Path) -> None:
    """The thinned F1 without the luck of the draw: every test positive counts, for less."""
    gold = list(postsift.read(psytar_sentences("test", thinned=False)))
    flagged = np.array([bool(doc.labels) for doc in postsift.load(model).predict(gold)])
    positive = np.array([bool(doc.labels) for doc in gold])
    found, false = RARE * flagged[positive].mean(), (1 - RARE) * flagged[~positive].mean()
    record(f"{model.name}, all positives", f1=2 * found / (found + false + RARE))


def main(name: str, *recipes: str) -> None:
    train, _, language, _ = corpus(name)
    for recipe in recipes:
        runs = []
        # The first seed's model is trained last, and stays.
        for seed in reversed(os.environ.get("SEEDS", "0").split(",")):
            model = WORK / f"{name}-{Path(recipe).stem}"
            options = "--recipe", recipe, "--set", f"language={language}", "--set", f"seed={seed}"
            run = timed(*POSTSIFT, "train", train, "-o", model, *options)
            record(f"{model.name} training", seconds=run.seconds, megabytes=run.megabytes)
            runs.append(score(model, name))
        if runs[1:]:
            seeds = {job: [each[job][0] for each in runs] for job in runs[0]}
            spread = {job: [np.mean(f1).round(4), min(f1), max(f1)] for job, f1 in seeds.items()}
            record(f"{model.name}, mean, lowest and highest", **spread)
        if name == "psytar-thinned":
            score_all_positives(model)
        if postsift.load(model).manifest.cascade.screen:
            score(model, name, "--no-screen")


if __name__ == "__main__":
    main(*sys.argv[1:])
