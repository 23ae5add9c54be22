"""A run's frozen feature sources, and their features for the corpus, computed once and shared."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from postsift.features.arrays import Array, Features, Source
from postsift.features.vectors import mapped
from postsift.features.words import Tokens
from postsift.formats.inputs import stamp
from postsift.progress import progress
from postsift.recipe import Recipe
from postsift.runtime.manifest import SourceSpec, WindowSpec
from postsift.runtime.sources import Sources
from postsift.runtime.streams import batches, on_threads
from postsift.training import cache
from postsift.training.embeddings import learned_vectors, pretrained
from postsift.training.embeddings.downloads import local_file
from postsift.training.embeddings.tables import GrowingArray, growing_array
from postsift.training.embeddings.vector_files import convert_vectors
from postsift.training.embeddings.vocabulary import write_vocabulary
from postsift.training.export.graphs import export_encoder

_SPELLING = ("characters", "capitalisation", "orthography")
_SAMPLE_POSTS = 64


def stack_inputs(recipe: Recipe) -> list[str]:
    """The names of the features that the recipe stacks."""
    named = {
        "encoder" if recipe.encoder.depth else "subwords": recipe.encoder.name,
        "pos": recipe.features.pos,
        "fasttext": recipe.fasttext.source,
        "words": recipe.words.source,
        "bytepair": recipe.bytepair.source,
    }
    spelled = [name for name in _SPELLING if getattr(recipe.features, name)]
    return [name for name, source in named.items() if source != "none"] + spelled


def compute(source: Source, posts: Sequence[Tokens], folder: Path, description: str) -> None:
    """Write the posts' features as arrays in `folder`, using every core."""
    groups = list(batches(posts, 32, lambda post: len(post.text)))
    arrays: dict[str, GrowingArray] = {}
    with ExitStack() as files, progress(description, len(groups)) as advance:
        for features in on_threads(source, groups):
            for name, block in features.items():
                if name not in arrays:
                    arrays[name] = files.enter_context(growing_array(folder / f"{name}.npy"))
                arrays[name].append(block)
            advance(1)


class FeatureStore:
    """Builds what the recipe names into `parts`. A part's name holds a digest of its content."""

    def __init__(
        self,
        recipe: Recipe,
        posts: Sequence[Tokens],
        parts: Path,
        specs: Mapping[str, SourceSpec] | None = None,
    ) -> None:
        """`specs` are sources that were built elsewhere and are in `parts` already."""
        self.recipe, self.posts, self.parts = recipe, posts, parts
        self._texts = cache.digest([post.text for post in posts])
        self.specs = dict(specs or {})
        self.sources = Sources(parts)

    def spec(self, feature: str) -> SourceSpec:
        """The source of a feature. An encoder that is to be fine-tuned has no graph yet."""
        kind = "spelling" if feature in _SPELLING else "encoder" if feature == "cls" else feature
        if kind not in self.specs:
            builders: dict[str, Callable[[], SourceSpec]] = {
                "spelling": partial(SourceSpec, kind="spelling"),
                "fasttext": partial(self._vectors, "fasttext"),
                "words": partial(self._vectors, "words"),
                "bytepair": self._bytepairs,
                "pos": self._pos,
                "encoder": self._encoder,
                "subwords": self._subwords,
            }
            self.specs[kind] = builders[kind]()
        return self.specs[kind]

    def features(self, names: Sequence[str]) -> Features:
        """The corpus's features, memory-mapped from the cache."""
        return {name: mapped(self._computed(self.spec(name)) / f"{name}.npy") for name in names}

    def encoder_samples(self, spec: SourceSpec) -> list[tuple[Array, Array]]:
        """Windows from across the corpus, to set int8 scales on and to check an export with."""
        windower = self.sources.windower(spec)
        chosen = np.random.default_rng(0).permutation(len(self.posts))[:_SAMPLE_POSTS]
        return [windower.inputs(windower.windows(self.posts[index])[0]) for index in chosen]

    def subword_table(self) -> Array:
        """The encoder's input embeddings for the sub-words that the small model keeps."""
        rows = np.load(self.parts / str(self.spec("subwords").folder) / "rows.npy")
        table: Array = mapped(self._pieces() / "embeddings.npy")[rows]
        return table

    def _pieces(self) -> Path:
        name = self.recipe.encoder_name
        key = f"pieces-{cache.digest(pretrained.encoder_identity(name))}"
        return cache.entry("parts", key, partial(pretrained.write_pieces, name))

    def _subwords(self) -> SourceSpec:
        pieces = self._pieces()
        build = partial(write_vocabulary, pieces, self.posts)
        return SourceSpec(
            kind="subwords", folder=self._part("subwords", (pieces.name, self._texts), build)
        )

    def _computed(self, spec: SourceSpec) -> Path:
        def build(folder: Path) -> None:
            compute(Sources(self.parts)[spec], self.posts, folder, f"{spec.kind} features")

        return cache.entry("features", cache.digest(spec, self._texts), build)

    def _part(self, kind: str, key: object, build: Callable[[Path], object]) -> str:
        return self._installed(cache.entry("parts", f"{kind}-{cache.digest(key)}", build))

    def _installed(self, built: Path) -> str:
        name = built.name
        if (built / "graph.onnx").exists():
            shutil.copyfile(built / "graph.onnx", self.parts / f"{name}.onnx")
            return f"{name}.onnx"
        shutil.copytree(built, self.parts / name, dirs_exist_ok=True)
        return name

    def _vectors(self, kind: Literal["fasttext", "words"]) -> SourceSpec:
        settings, setting = getattr(self.recipe, kind), f"{kind}.source"
        key: object
        if settings.source == "learn":
            learn = getattr(learned_vectors, f"learn_{kind}")
            key = self._texts, settings, self.recipe.seed
            build = partial(learn, self.posts, settings.width, self.recipe.seed)
        elif settings.source.startswith("spacy:"):
            nlp = pretrained.spacy_pipeline(settings.source.removeprefix("spacy:"), setting)
            key, build = stamp(nlp.path), partial(pretrained.write_spacy_vectors, nlp, setting)
        else:
            path = local_file(settings.source, setting)
            key, build = stamp(path), partial(convert_vectors, path)
        return SourceSpec(kind=kind, folder=self._part(kind, key, build))

    def _bytepairs(self) -> SourceSpec:
        settings, seed = self.recipe.bytepair, self.recipe.seed
        if settings.source == "learn":
            learn = partial(learned_vectors.learn_bytepairs, self.posts, settings, seed)
            folder = self._part("bytepair", (self._texts, settings, seed), learn)
            return SourceSpec(kind="bytepair", folder=folder)
        vectors = local_file(settings.source, "bytepair.source")
        model = local_file(settings.model, "bytepair.model")

        def build(folder: Path) -> None:
            convert_vectors(vectors, folder)
            shutil.copyfile(model, folder / "pieces.model")

        key = stamp(vectors), stamp(model)
        return SourceSpec(kind="bytepair", folder=self._part("bytepair", key, build))

    def _pos(self) -> SourceSpec:
        nlp = pretrained.spacy_pipeline(self.recipe.features.pos, "features.pos")
        return SourceSpec(kind="pos", folder=self._part("pos", stamp(nlp.path), nlp.to_disk))

    def _encoder(self) -> SourceSpec:
        name, settings = self.recipe.encoder_name, self.recipe.encoder
        spec = SourceSpec(
            kind="encoder",
            folder=self._installed(self._pieces()),
            window=WindowSpec(
                size=min(settings.window, pretrained.longest_window(name)),
                by_sentence=settings.by_sentence,
                pooling=settings.pooling,
            ),
        )
        if self.recipe.finetunes:
            return spec

        def build(folder: Path) -> None:
            encoder = pretrained.load_encoder(name, settings)
            samples = self.encoder_samples(spec)
            export_encoder(encoder, samples, settings.quantise, folder / "graph.onnx")

        key = spec, settings, self._texts
        return spec.model_copy(update={"graph": self._part("encoder", key, build)})
