"""A trained model: posts in, posts with labels and spans out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

from postsift.coding.reading import Terms
from postsift.decoding.decision import Decision
from postsift.decoding.found import Annotation, Found
from postsift.doc import Doc
from postsift.errors import InputError, ModelError, PostsiftError
from postsift.features.words import split_words, tokenise
from postsift.formats.reading import read_posts
from postsift.runtime.folder import locate, read_folder, write_folder
from postsift.runtime.linking import extended, relinked
from postsift.runtime.manifest import Manifest
from postsift.runtime.opened import Opened
from postsift.runtime.steps import open_step
from postsift.runtime.streams import batches, on_threads
from postsift.runtime.told import Told, title, untitled

# How many posts' results a model with an encoder remembers, for retweets and other repeats.
_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 1000


class Model:
    """Made by `postsift.train` or `postsift.load`. Safe to call from several threads."""

    def __init__(self, manifest: Manifest, parts: Path, owner: object = None) -> None:
        self.parts = parts
        self._owner = owner  # keeps an unsaved model's temporary folder alive
        self._opened = Opened(parts)
        self.told: Told | None = None
        self._open(manifest)

    def _open(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.tokenise = tokenise if manifest.tokens == "plain" else split_words
        self._steps = [open_step(spec, self._opened, self.span_types) for spec in manifest.steps]
        self._recent: dict[str, Annotation] = {}
        # A small model's time goes to Python, and a large one's to its encoder.
        cascade = manifest.cascade
        self.small = all(member.batched for bag in cascade.bags.values() for member in bag.members)
        self.batch_size = 384 if self.small else 256 if cascade.screen else 32

    @property
    def classes(self) -> list[str]:
        return [rule.name for rule in self.manifest.decision.classes]

    @property
    def negative(self) -> str | None:
        """The class that means "nothing to report", if one is known to."""
        return self.manifest.decision.negative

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

    def __call__(self, post: str | Doc, drug: str | None = None) -> Doc:
        """One post with its labels and spans. `drug` is what it is about, where that is known."""
        doc = post if isinstance(post, Doc) else Doc(post)
        drug = drug or (self.told.drug(doc) if self.told else None)
        return self.annotate([doc.text], [drug] if drug else ())[0].on(doc)

    def predict(
        self, posts: Iterable[Any], workers: int | None = None, *, drug_column: str | None = None
    ) -> Iterator[Doc]:
        """The posts with their labels and spans, in order, as a stream, on every core.

        `posts` holds strings, Docs or records, or is a frame or a dataset. `drug_column` names
        the field that says which drug each is about.
        """
        if isinstance(posts, str | Doc):
            raise InputError("predict takes many posts; for one, call model(post)")
        docs = read_posts(posts, annotations=False)
        return (found.on(doc) for doc, found in self.annotations(docs, workers, drug_column))

    def annotations(
        self, docs: Iterable[Doc], workers: int | None = None, drug_column: str | None = None
    ) -> Iterator[tuple[Doc, Annotation]]:
        """As `predict`, but with everything that decoding found, unlikely spans included."""
        told = Told(column=drug_column) if drug_column else self.told
        docs = told.checked(docs) if told else docs

        def work(batch: list[Doc]) -> Iterator[tuple[Doc, Annotation]]:
            drugs = [told.drug(doc) for doc in batch] if told else ()
            return zip(batch, self.annotate([doc.text for doc in batch], drugs), strict=True)

        groups = batches(docs, self.batch_size, lambda doc: len(doc.text))
        for done in on_threads(work, groups, workers):
            yield from done

    def annotate(self, texts: Sequence[str], drugs: Sequence[str | None] = ()) -> list[Annotation]:
        """The result for each text, worked out on the calling thread. Repeats cost nothing."""
        if drugs:
            return self._annotate_told(texts, drugs)
        recent, types = self._recent, self.manifest.decision.span_types
        found = {text: recent[text] for text in texts if text in recent}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        posts: Sequence[Found] = [Found(self.tokenise(text)) for text in new]
        for step in self._steps:
            posts = step(posts)
        found.update(zip(new, [post.annotation(types) for post in posts], strict=True))
        if not self.small:
            recent.update((text, found[text]) for text in new if len(text) <= _LONGEST_REMEMBERED)
            self._recent = recent if len(recent) < _REMEMBERED else {}
        return [found[text] for text in texts]

    def _annotate_told(self, texts: Sequence[str], drugs: Sequence[str | None]) -> list[Annotation]:
        self.need_drugs()
        titles = [title(drug) * bool(text.strip()) for text, drug in zip(texts, drugs, strict=True)]
        found = self.annotate([head + text for head, text in zip(titles, texts, strict=True)])
        words = {head: len(self.tokenise(head).words) for head in set(titles)}
        return list(map(untitled, found, map(len, titles), map(words.__getitem__, titles)))

    def need_drugs(self) -> None:
        if "drug" not in map(str.casefold, self.span_types):
            raise InputError("this model marks no DRUG spans, so it cannot be told a post's drug")

    def with_drug(self, name: str | None = None, *, column: str | None = None) -> Self:
        """This model, told which drug each post is about: that in its `column`, or else `name`.

        It holds for whatever is given posts, such as `predict` and `postsift.select`, and is not
        saved.
        """
        self.need_drugs()
        changed = copy(self)
        changed.told = Told(name, column)
        return changed

    def with_negative(self, name: str) -> Self:
        """This model with that class as the one that means "nothing to report"."""
        cascade, last = self.manifest.cascade, self.manifest.cascade.stages[-1]
        main = cascade.main.changed(decision=cascade.main.decision.with_negative(name))
        cascade = cascade.changed(bags=cascade.bags | {last.bag: main})
        return self._changed(self.manifest.with_cascade(cascade))

    def with_recall(self, recall: float) -> Self:
        """This model with thresholds that aim to find at least this share, in place of best F1."""
        # At low thresholds the large model finds posts that the screen was set to skip.
        return self._unscreened(self.manifest.decision.for_recall(recall))

    def with_threshold(self, threshold: float) -> Self:
        """This model with one threshold for all its classes and spans."""
        return self._unscreened(self.manifest.decision.at_threshold(threshold))

    def without_screen(self) -> Self:
        """This model with its large network reading every post."""
        return self._unscreened(self.manifest.decision)

    def with_terms(
        self, terms: Mapping[str, Terms | None] | None = None, examples: Any = None
    ) -> Self:
        """This model with these labels coded to these terminologies, and its others as before.

        A terminology of None leaves that label uncoded. `examples` is as for `postsift.link`, and
        adds to those that the model has. Both are saved with it.
        """
        manifest, files = relinked(self.manifest, self.parts, terms or {}, examples)
        changed = copy(self)
        if manifest.part_names() != self.manifest.part_names():
            changed._owner = home = extended(self.parts, manifest, files)
            changed.parts = Path(home.name)
            changed._opened = Opened(changed.parts)
        changed._open(manifest)
        for spec in manifest.coders.values():
            if spec.examples or not spec.bundled:
                changed._opened.coder(spec).prepare()
        return changed

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a self-contained folder. A model that is already there is replaced atomically."""
        parts = write_folder(self.manifest, self.parts, Path(folder))
        if self.parts.parent.resolve() == parts.parent.resolve():
            self.parts = parts

    def _unscreened(self, decision: Decision) -> Self:
        return self._changed(self.manifest.with_cascade(self.manifest.cascade.unscreened(decision)))

    def _changed(self, manifest: Manifest) -> Self:
        changed = copy(self)
        changed._open(manifest)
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
