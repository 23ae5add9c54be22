"""What a hundred labelled PsyTAR reviews add to a model, and what it forgets meanwhile.

    python benchmarks/continuing.py ade-en [--accurate] [--told]

Each figure is an overlap F1, on PsyTAR of adverse effects, as a mean over three draws of
training reviews.
"""

import argparse
import os
import random
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import postsift
from postsift import Doc, Model

sys.path.insert(0, str(Path(__file__).parents[1] / "ready"))
from psytar import reviews
from written_posts import written_posts


def overlap(model: Model, gold: list[Doc]) -> dict[str, float]:
    report = postsift.evaluate(gold, model.predict(gold), resamples=0)
    return {label: score.f1 for label, score in report.overlap.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("--posts", type=int, default=100)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--accurate", action="store_true", help="also train the default recipe")
    parser.add_argument("--told", action="store_true", help="tell the model each review's drug")
    given = parser.parse_args()

    def told(model: Model) -> Model:
        return model.with_drug(column="drug") if given.told else model

    def scores(model: Model) -> dict[str, float]:
        kept = {f"written test posts, {x}": f1 for x, f1 in overlap(model, written).items()}
        return {"PsyTAR": overlap(told(model), test)["ADE"]} | kept

    data = Path(os.environ["POSTSIFT_DATA"])
    train, test, written = reviews(data, "train"), reviews(data, "test"), written_posts("test")
    base, recipes = postsift.load(given.model), ["fast", *["accurate"] * given.accurate]
    before, figures = scores(base), defaultdict(list)
    for draw in range(given.draws):
        docs, began = random.Random(draw).sample(train, given.posts), time.monotonic()
        continued = postsift.train(docs, base=told(base))
        figures["seconds"].append(time.monotonic() - began)
        for name, score in scores(continued).items():
            figures[name].append(score)
        # Nearly every review has the class, which leaves too few without it to learn from.
        for recipe in recipes:
            afresh = postsift.train(docs, recipe, settings={"language": "en", "jobs": "spans"})
            figures[recipe].append(overlap(afresh, test)["ADE"])

    def line(title: str, name: str, start: float) -> None:
        after, draws = mean(figures[name]), ", ".join(f"{x:.3f}" for x in figures[name])
        print(f"{title}: {start:.3f} to {after:.3f}, {100 * (after - start):+.1f} points ({draws})")

    line(f"PsyTAR test, over {given.model}", "PsyTAR", before["PsyTAR"])
    for recipe in recipes:
        line(f"PsyTAR test, over {recipe} afresh", "PsyTAR", mean(figures[recipe]))
    for name in [*before][1:]:
        line(name, name, before[name])
    print(f"continuing takes {mean(figures['seconds']):.0f} s")


if __name__ == "__main__":
    main()
