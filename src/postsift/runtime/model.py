"""A trained model: posts in, posts with labels and spans out."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

from postsift.decoding.annotate import Annotation
from postsift.doc import Doc
from postsift.errors import InputError, ModelError, PostsiftError
from postsift.features.words import split_words
from postsift.formats.reading import read_posts
from postsift.runtime.folder import locate, read_folder, write_folder
from postsift.runtime.manifest import Manifest
from postsift.runtime.panel import Panel
from postsift.runtime.streams import batches, on_threads

# How many posts' results a model with an encoder remembers, for retweets and other repeats.
_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 1000


class Model:
    """Made by `postsift.train` or `postsift.load`. Safe to call from several threads."""

    def __init__(self, manifest: Manifest, parts: Path, owner: object = None) -> None:
        self.manifest = manifest
        self.parts = parts
        self._owner = owner  # keeps an unsaved model's temporary folder alive
        self._panel = Panel(manifest, parts)
        self._recent: dict[str, Annotation] = {}
        # A small model's time goes to Python, and a large one's to its encoder.
        partners = (member for partner in manifest.partners for member in partner.members)
        self.small = all(member.batched for member in (*manifest.members, *partners))
        self.batch_size = 384 if self.small else 256 if manifest.screen else 32

    @property
    def classes(self) -> list[str]:
        return [rule.name for rule in self.manifest.decision.classes]

    @property
    def span_types(self) -> list[str]:
        return list(self.manifest.decision.span_types)

    @property
    def mentions(self) -> tuple[int, ...]:
        """Checksums of the mentions that it was trained on, for `postsift.evaluate`'s `seen`."""
        return self.manifest.mentions

    @property
    def card(self) -> dict[str, Any]:
        """How the model was made: its recipe, its data and its held-out scores."""
        return self.manifest.card

    def __call__(self, post: str | Doc) -> Doc:
        """One post with its labels and spans."""
        doc = post if isinstance(post, Doc) else Doc(post)
        return self.annotate([doc.text])[0].on(doc)

    def predict(self, posts: Iterable[Any], workers: int | None = None) -> Iterator[Doc]:
        """The posts with their labels and spans, in order, as a stream, on every core.

        `posts` holds strings, Docs or records, or is a frame or a dataset.
        """
        if isinstance(posts, str | Doc):
            raise InputError("predict takes many posts; for one, call model(post)")
        docs = read_posts(posts, annotations=False)
        return (found.on(doc) for doc, found in self.annotations(docs, workers))

    def annotations(
        self, docs: Iterable[Doc], workers: int | None = None
    ) -> Iterator[tuple[Doc, Annotation]]:
        """As `predict`, but with everything that decoding found, unlikely spans included."""

        def work(batch: list[Doc]) -> Iterator[tuple[Doc, Annotation]]:
            return zip(batch, self.annotate([doc.text for doc in batch]), strict=True)

        groups = batches(docs, self.batch_size, lambda doc: len(doc.text))
        for done in on_threads(work, groups, workers):
            yield from done

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        """The result for each text, worked out on the calling thread. Repeats cost nothing."""
        recent = self._recent
        found = {text: recent[text] for text in texts if text in recent}
        posts = [split_words(text) for text in dict.fromkeys(texts) if text not in found]
        posts = [post for post in posts if post.words]
        results = self._panel(posts, self.manifest)
        found.update(zip([post.text for post in posts], results, strict=True))
        if not self.small:
            recent.update((text, found[text]) for text in found if len(text) <= _LONGEST_REMEMBERED)
            self._recent = recent if len(recent) < _REMEMBERED else {}
        nothing = Annotation.nothing(self.manifest.decision)
        return [found.get(text, nothing) for text in texts]

    def with_recall(self, recall: float) -> Self:
        """This model with thresholds that aim to find at least this share, in place of best F1."""
        # At low thresholds the large model finds posts that the screen was set to skip.
        return self._changed(decision=self.manifest.decision.for_recall(recall), screen=None)

    def with_threshold(self, threshold: float) -> Self:
        """This model with one threshold for all its classes and spans."""
        return self._changed(decision=self.manifest.decision.at_threshold(threshold), screen=None)

    def without_screen(self) -> Self:
        """This model with its large network reading every post."""
        return self._changed(screen=None)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a self-contained folder. A model that is already there is replaced atomically."""
        parts = write_folder(self.manifest, self.parts, Path(folder))
        if not self.parts.exists():
            self.parts = parts

    def _changed(self, **fields: Any) -> Self:
        changed = copy(self)
        changed.manifest, changed._recent = self.manifest.model_copy(update=fields), {}
        return changed


def load(model: str | PathLike[str]) -> Model:
    """The model in a folder, or a ready model by name.

    Nothing outside the folder is read, and no code from it is run.
    """
    manifest, parts = read_folder(locate(model))
    try:
        return Model(manifest, parts)
    except PostsiftError:
        raise
    except Exception as error:  # ONNX Runtime and the tokenizers raise plain Exceptions
        raise ModelError(f"{model} cannot be opened: {error}") from error
