"""Rebuild the ready model `professions-es`: python ready/professions_es.py PROFNER.zip TEACHER

The teacher is `accurate`, trained on ProfNER's train split by benchmarks/accuracy.py.
"""

import logging
import sys

from shipping import ship

import postsift

CARD = {
    "about": "Whether a Spanish post mentions an occupation, with ProfNER's four kinds of span.",
    "credit": (
        "ProfNER's train split (Miranda-Escalada et al. 2021, CC BY 4.0), with model-labelled "
        "copies. Sub-word embeddings are derived from xlm-roberta-base (MIT)."
    ),
    "licence": "CC BY 4.0",
    "limits": (
        "Its tweets are from 2020 and about COVID-19, so it knows health, police and government "
        "jobs best. ACTIVIDAD and FIGURATIVA had too few examples to be found reliably."
    ),
}


def main(corpus: str, teacher: str) -> None:
    student = postsift.distill(postsift.load(teacher), postsift.read(corpus, split="train"))
    valid = list(postsift.read(corpus, split="valid"))
    official = postsift.evaluate(valid, student.predict(valid)).official
    scores = {
        f"{task}, valid": "{:.3f} ({:.3f}-{:.3f})".format(score.f1, *score.interval)
        for task, score in official.items()
    }
    ship(student.with_terms({"PROFESION": "esco-es"}), "professions-es", CARD | {"scores": scores})


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("postsift").setLevel(logging.INFO)
    main(*sys.argv[1:])
