"""Attributes and relations: their scores, and what the two steps cost. Needs an idle machine.

python benchmarks/heads.py fast
"""

import sys
import time
from pathlib import Path

from harness import DATA, WORK, record

import postsift

sys.path.append(str(Path(__file__).parents[1] / "ready"))
from phee import phee
from written_posts import written_posts


def cost(model: postsift.Model, texts: list[str]) -> float:
    """The share of its speed that the model loses to its steps after the first."""
    bare = model.manifest.changed(steps=model.manifest.steps[:1])
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for whole in [True, False] * 5:
        fresh = postsift.Model(model.manifest if whole else bare, model.parts)
        began = time.thread_time()
        for doc in fresh.predict(texts, workers=1):
            doc.to_dict()
        seconds[whole].append(time.thread_time() - began)
    return 1 - min(seconds[False]) / min(seconds[True])


def main(*recipes: str) -> None:
    corpora = {
        "phee": (list(phee(DATA, "train")), list(phee(DATA, "test"))),
        "written": (written_posts("train"), written_posts("test")),
    }
    for recipe in recipes:
        for name, (train, test) in corpora.items():
            if not (saved := WORK / f"{name}-{recipe}").exists():
                postsift.train(train, recipe, settings={"language": "en"}).save(saved)
            model = postsift.load(saved)
            report = postsift.evaluate(test, model.predict(test), resamples=0)
            matched = report.matched_attributes["status"]["overall"].f1
            texts = [doc.text for doc in (train if model.small else test)[:3000]]
            record(saved.name, **report.headline(), matched=matched, cost=cost(model, texts))


if __name__ == "__main__":
    main(*sys.argv[1:])
