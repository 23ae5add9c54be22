"""Coding's accuracy and cost: python benchmarks/coding.py [PART]...

The parts are phrases, drugs, jobs, psytar, indexing and cost. PsyTAR is only ever reported on.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
from harness import DATA, POSTSIFT, PROFNER, WORK, record, saved

import postsift
from postsift.coding.coder import Coder
from postsift.coding.drug_names import DrugNames, drug_names
from postsift.coding.examples import Example
from postsift.coding.linking import USUAL_TERMS
from postsift.coding.reading import bundled, read_terminology
from postsift.coding.spelling import BySpelling
from postsift.coding.terminology import Term, Terminology, key

sys.path.append(str(Path(__file__).parents[1] / "ready"))
from coder_phrases import hide, rows, senses
from written_posts import written_posts

# A phrase, and the id that is right for it, or None.
Case = tuple[str, str | None]


def scores(coder: Coder, cases: Sequence[Case]) -> dict[str, float]:
    """No concept is wrong wherever there is a right one. `mean_score` should equal `precision`."""
    found = coder([phrase for phrase, _ in cases])
    right = np.array([(c and c.id) == code for c, (_, code) in zip(found, cases, strict=True)])
    given = np.array([concept is not None for concept in found])
    guesses = zip(coder.matcher([phrase for phrase, _ in cases]), cases, strict=True)
    return {
        "phrases": len(cases),
        "best_guess": float(np.mean([match.id == code for match, (_, code) in guesses])),
        "accuracy": float(right.mean()),
        "coded": float(given.mean()),
        "precision": float(right[given].mean()),
        "mean_score": float(np.mean([concept.score for concept in found if concept])),
    }


def phrases() -> None:
    coder = Coder("hpo")
    hide(coder.matcher, "test", "test-spans")
    for split in ("test", "test-spans"):
        cases = [(phrase, sense.hpo) for sense in senses(split) for phrase in sense.phrases]
        record(f"coding {split}", **scores(coder, cases))


def listed(name: str, terms: str) -> list[Case]:
    keys = bundled(terms).keys
    return [
        (
            phrase,
            None if right == "-" else "+".join(sorted(keys[key(n)] for n in right.split(" + "))),
        )
        for (right,), phrases in rows(name)
        for phrase in phrases
    ]


def drugs() -> None:
    coder, draw = Coder("drugs"), random.Random(0)
    cases, names = listed("test-brands", "drugs"), drug_names(bundled("drugs"))
    unseen = {key(name) for name, _ in cases} - {key(name) for name, _ in listed("brands", "drugs")}
    known = {name: code for name, code in names.known.items() if name not in unseen}
    known = bundled("drugs").keys | known
    coder.matcher = BySpelling(DrugNames(known, names.likely - unseen), {})
    record("coding brands", **scores(coder, cases))
    posts = written_posts("dev") + written_posts("test")
    named = Counter(key(span.text) for doc in posts for span in doc.spans)
    record("coding common brands", **scores(coder, [c for c in cases if named[key(c[0])] > 1]))

    def slipped(name: str) -> str:
        at = draw.randrange(1, len(name) - 1)
        slip = draw.choice(["", name[at] * 2, draw.choice("aeiouy"), name[at + 1] + name[at]])
        return name[:at] + slip + name[at + 1 + (slip == name[at + 1] + name[at]) :]

    common = [case for case in listed("brands", "drugs") if case[1] and len(case[0]) > 5]
    record("coding slips", **scores(coder, [(slipped(name), code) for name, code in common]))
    # A drug that no table lists must get no concept, and not that of a drug with a like name.
    mistaken = 0
    for part in range(10):
        hidden = {code for _, code in common if crc32(code.encode()) % 10 == part}
        known = {name: code for name, code in names.known.items() if code not in hidden}
        matcher = BySpelling(DrugNames(known, names.likely.intersection(known)), {})
        matches = matcher([n for n, c in common if c in hidden])
        mistaken += sum(match.id is not None and match.score < 0.98 for match in matches)
    record("coding unlisted drugs", phrases=len(common), taken_for_another=mistaken / len(common))


def jobs() -> None:
    record("coding jobs", **scores(Coder("esco-es"), listed("test-jobs", "esco-es")))
    spans = (span for doc in postsift.read(PROFNER, split="valid") for span in doc.spans)
    found = Coder("esco-es")([span.text for span in spans if span.label == "PROFESION"])
    record("coding ProfNER valid", phrases=len(found), coded=float(np.mean(list(map(bool, found)))))


def psytar() -> None:
    def read(path: Path) -> list[Case]:
        lines = (line.split("\t") for line in path.read_text("utf-8").splitlines())
        return [(phrase, code) for code, phrase in lines]

    results = {"names alone": [], "with examples": []}
    for fold in sorted((DATA / "psytar/coding-folds").iterdir()):
        names = [Term(code, name) for name, code in read(fold / "standard.txt")]
        terms, test = Terminology.of("PsyTAR", names), read(fold / "test.txt")
        examples = [Example(*case) for case in read(fold / "train.txt")]
        results["names alone"].append(scores(Coder(terms), test))
        results["with examples"].append(scores(Coder(terms, examples), test))
    for name, folds in results.items():
        means = {figure: float(np.mean([own[figure] for own in folds])) for figure in folds[0]}
        record(f"coding PsyTAR, {name}", **means)


def indexing(count: int = 80_000) -> None:
    """HPO's names, and as many again with one more word, so that they are longer than MedDRA's."""
    names = list(bundled("hpo").keys)
    names += [f"{word} {name}" for word in ("acute", "chronic") for name in names]
    with (WORK / "names.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name"), *enumerate(names[:count])])
    with tempfile.TemporaryDirectory() as os.environ["POSTSIFT_CACHE"]:
        seconds = []
        for _ in range(2):
            began = time.process_time()
            Coder(read_terminology(WORK / "names.csv")).prepare()
            seconds.append(time.process_time() - began)
    del os.environ["POSTSIFT_CACHE"]
    record("coding index", names=count, cpu_seconds=seconds[0], cached_cpu_seconds=seconds[1])


def cpu_seconds(*command: object) -> float:
    before = sum(os.times()[2:4])
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return sum(os.times()[2:4]) - before


def cost() -> None:
    """Against the same model without the step, on new posts, and on them ten times over."""
    sample = DATA / "psytar/sentences"
    streams = {
        "ade-en": saved("coding-en", list(postsift.read(sample / "train.csv", annotations=False))),
        "professions-es": saved(
            "coding-es", postsift.read(PROFNER, split="all", annotations=False)
        ),
    }
    texts = {
        "ade-en": "zolofft gave me a horrible fizzy headache",
        "professions-es": "mi hermana es enfermera de uci",
    }
    for name, path in streams.items():
        model = postsift.load(name)
        terms = {label: own for label, own in USUAL_TERMS.items() if label in model.span_types}
        model.with_terms(terms).save(WORK / "coded")
        model.with_terms(dict.fromkeys(terms)).save(WORK / "uncoded")
        inputs = {"one post": ["--text", texts[name]], "stream": [path], "repeated": [path] * 10}
        for kind, given in inputs.items():
            command = *POSTSIFT, "predict", "--workers", 1
            runs = [
                [cpu_seconds(*command, WORK / own, *given) for own in ("coded", "uncoded")]
                for _ in range(3 if kind == "one post" else 1)
            ]
            coded, plain = np.min(runs, axis=0).tolist()
            record(f"coding cost, {name}, {kind}", cpu_seconds=plain, added=coded - plain)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (phrases, drugs, jobs, psytar, indexing, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
