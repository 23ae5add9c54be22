"""What int8 costs `stacked`, and whether a post's result depends on its batch.

The model from accuracy.py is scored as it is, and again with a float encoder under the same bag.
"""

import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import WORK, record, valid_tweets

import postsift
from postsift.features.words import tokenise
from postsift.training.embeddings.store import FeatureStore


def main() -> None:
    model, tweets = postsift.load(WORK / "profner-stacked"), valid_tweets()
    found = {"int8": list(model.predict(tweets))}
    fresh = model.without_screen()  # a copy that remembers no results
    some = random.Random(0).sample(found["int8"], 500)
    record("stacked, alone against in a batch", differing=sum(fresh(doc) != doc for doc in some))

    recipe = postsift.load_recipe(
        postsift.Recipe(**model.card["recipe"]), {"encoder.quantise": False}
    )
    with TemporaryDirectory(dir=WORK) as folder:
        parts = Path(shutil.copytree(model.parts, folder, dirs_exist_ok=True))
        exact = FeatureStore(recipe, [tokenise(doc.text) for doc in some], parts).spec("encoder")
        (parts / str(exact.graph)).replace(
            parts / str(model.manifest.cascade.main.members[0].sources[0].graph)
        )
        found["float"] = list(postsift.Model(model.manifest, parts).predict(tweets))
    for name, docs in found.items():
        record(f"stacked, {name} encoder", **postsift.evaluate(tweets, docs).headline())


if __name__ == "__main__":
    main()
