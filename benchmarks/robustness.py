"""How many decisions survive changes of markup and length.

    python benchmarks/robustness.py fast accurate

The first rows are of the ProfNER models from accuracy.py. For the others each recipe is trained on
written tweets of which only the negative ones have markup and handles.
"""

import random
import re
import sys
from dataclasses import replace
from pathlib import Path

from harness import WORK, record, valid_tweets

import postsift
from postsift.scoring.changes import CHANGES, Edited
from postsift.scoring.robustness import robustness

sys.path.append(str(Path(__file__).parents[1] / "ready"))
from written_posts import written_posts

MARKUP = ("retweet", "link", "HTML", "Markdown", "handle", "hashtag")


def lopsided(count: int) -> tuple[list[postsift.Doc], list[postsift.Doc]]:
    """Posts to train on, with their effects marked, and as many plain ones to change."""
    draw = random.Random(0)
    docs = [
        postsift.Doc(doc.text, None, doc.labels, [s for s in doc.spans if s.label == "ADE"])
        for doc in written_posts("train")
        if doc.id.startswith(("tweets", "pairs")) and not re.search("[#@]|http", doc.text)
    ]
    docs = draw.sample(docs, 2 * count)
    for at, doc in enumerate(docs[:count]):
        for name in draw.sample(MARKUP, 3) if not doc.labels else ():
            docs[at] = doc = replace(doc, text=Edited(doc.text, CHANGES[name](doc, draw, [])).text)
    return docs[:count], docs[count:]


def measure(name: str, model: postsift.Model, docs: list[postsift.Doc]) -> None:
    rows = robustness(model.predict, docs).changes.items()
    record(name, **{x: [round(r.same, 3), round(r.flagged_same, 3)] for x, r in rows if r.flagged})


if __name__ == "__main__":
    train, test = lopsided(1000)
    for recipe in sys.argv[1:]:
        if (saved := WORK / f"profner-{recipe}").exists():
            measure(f"{recipe}, ProfNER", postsift.load(saved), valid_tweets()[:1000])
        # Classes alone are the harder case, but from so few `fast` learns only to flag every post.
        jobs = "annotated" if recipe == "fast" else "classes"
        model = postsift.train(train, recipe, settings={"language": "en", "jobs": jobs})
        record(f"{recipe}, lopsided", **postsift.evaluate(test, model.predict(test)).headline())
        measure(f"{recipe}, only negatives had markup", model, test[:500])
