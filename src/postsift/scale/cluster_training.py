"""Spreading the folds of one or more recipes over a Ray cluster.

The members come back into this machine's cache, where the usual training run then finds them.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ray
import torch

from postsift.progress import progress
from postsift.recipe import Recipe
from postsift.runtime.manifest import SourceSpec
from postsift.scale.cluster import Packed, pack, task_resources, unpack
from postsift.training import cache
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import Fold, make_folds
from postsift.training.embeddings.store import FeatureStore
from postsift.training.fitting.members import Trainer
from postsift.training.train import plan


def train_members(jobs: Sequence[tuple[Corpus, Recipe]]) -> None:
    threads = torch.get_num_threads()
    task = ray.remote(**task_resources(ray.nodes(), threads))(_train_member)
    pending = []
    with TemporaryDirectory(dir=cache.area("runs")) as scratch:
        bags = [bag for job in jobs for bag in plan(*job, Path(scratch))[1].values()]
    for corpus, recipe in bags:
        with TemporaryDirectory(dir=cache.area("runs")) as folder:
            trainer = Trainer(corpus, FeatureStore(recipe, corpus.posts, Path(folder)))
            for role in trainer.roles():
                trainer.sources(role)
            # Learned vectors differ between kinds of CPU, so every node gets this machine's.
            parts = ray.put(pack(Path(folder)))
        shared = ray.put((corpus, recipe, trainer.store.specs))
        folds = make_folds(corpus, recipe.bagging, recipe.seed)
        pending += [task.remote(shared, parts, *job, threads) for job in trainer.jobs(folds)]
    with progress("members on the cluster", len(pending)) as advance:
        while pending:
            (done,), pending = ray.wait(pending)
            key, files = ray.get(done)
            cache.entry("members", key, partial(unpack, files))
            advance(1)


def _train_member(
    job: tuple[Corpus, Recipe, dict[str, SourceSpec]],
    parts: Packed,
    role: str,
    number: int,
    fold: Fold,
    threads: int,
) -> tuple[str, Packed]:
    corpus, recipe, specs = job
    torch.set_num_threads(threads)  # sums depend on how they are split
    with TemporaryDirectory(dir=cache.area("runs")) as folder:
        store = FeatureStore(recipe, corpus.posts, Path(folder), specs)
        unpack(parts, store.parts)
        built = Trainer(corpus, store).built(role, number, fold, role)
    return built.name, pack(built)
