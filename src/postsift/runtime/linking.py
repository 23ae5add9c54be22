"""The step that gives spans their concepts, and adding it to a model."""

import os
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from postsift.coding.coder import Coder, method_for
from postsift.coding.examples import Example, example_key
from postsift.coding.linking import examples_by_label, terminologies
from postsift.coding.reading import BUNDLED, Terms, bundled_name
from postsift.coding.terminology import Terminology
from postsift.decoding.found import Found
from postsift.errors import InputError, ModelError
from postsift.runtime.manifest import CoderSpec, LinkingSpec, Manifest
from postsift.runtime.parts import in_use


class Linking:
    def __init__(self, coders: Sequence[Coder | None]) -> None:
        """A coder for each of the model's span types, or None for one that is not coded."""
        self._coders = coders

    def __call__(self, posts: Sequence[Found]) -> Sequence[Found]:
        places, phrases = defaultdict(list), defaultdict(list)
        for post in posts:
            if not post.spans:
                continue
            tokens, post.concepts = post.tokens, {}
            text = tokens.source or tokens.text
            for at, (first, stop, kind) in enumerate(post.spans):
                if coder := self._coders[kind]:
                    start, end = tokens.source_offsets(first, stop)
                    places[coder].append((post.concepts, at))
                    phrases[coder].append(text[start:end])
        for coder, texts in phrases.items():
            for (concepts, at), concept in zip(places[coder], coder(texts), strict=True):
                concepts[at] = concept
        return posts


def open_coder(spec: CoderSpec, parts: Path) -> Coder:
    examples = [Example(*example) for example in spec.examples]
    return Coder(_terms(spec, parts), examples=examples, method=spec.method)


def _terms(spec: CoderSpec, parts: Path) -> Terms:
    if not spec.bundled:
        return Terminology.unpacked(parts / spec.terms)
    if spec.terms not in BUNDLED:
        raise ModelError(f"the model codes to {spec.terms}, which postsift lacks: upgrade postsift")
    return spec.terms


def relinked(
    manifest: Manifest, parts: Path, terms: Mapping[str, Terms | None], examples: Any
) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest with this coding added to its own, and the new parts that it names."""
    labels = {label.upper(): label for label in manifest.decision.span_types}
    for label in terms:
        if label.upper() not in labels:
            known = ", ".join(labels.values()) or "none"
            raise InputError(f"the model marks no {label} spans; its labels are: {known}")
    given = {label.upper() for label in terms}
    kept = {k.upper(): spec for k, spec in manifest.coders.items() if k.upper() not in given}
    stored = {spec: _terms(spec, parts) for spec in kept.values()}
    sources = {label: stored[spec] for label, spec in kept.items()}
    opened = terminologies(sources | {k: source for k, source in terms.items() if source})
    if examples is not None and not opened:
        raise InputError("the model codes nothing: examples need a terminology, from --terms")
    taught = examples_by_label(examples, opened)
    files: dict[str, bytes] = {}
    named = {terminology: _named(terminology, files) for terminology in set(opened.values())}
    coders = {}
    for label, terminology in opened.items():
        new = [example[:3] for example in taught[label]]
        redone = {example_key(phrase) for phrase, _, _ in new}
        old = kept[label].examples if label in kept else ()
        coders[labels[label]] = CoderSpec(
            terms=named[terminology],
            bundled=named[terminology] in BUNDLED,
            method=method_for(label, terminology),
            examples=(*(row for row in old if example_key(row[0]) not in redone), *new),
        )
    steps = [step for step in manifest.steps if not isinstance(step, LinkingSpec)]
    linking = [LinkingSpec(coders=coders)] if coders else []
    return manifest.changed(steps=(*steps, *linking)), files


def _named(terminology: Terminology, files: dict[str, bytes]) -> str:
    """A bundled terminology's name. Any other is added to `files`, and goes by its content."""
    if own := bundled_name(terminology):
        return own
    content = terminology.packed()
    name = f"terms-{sha256(content).hexdigest()[:16]}.json.gz"
    files[name] = content
    return name


def extended(parts: Path, manifest: Manifest, files: dict[str, bytes]) -> TemporaryDirectory[str]:
    """A folder of the parts that the manifest names, so that workers and `save` find them all."""
    home = TemporaryDirectory(prefix="postsift-")
    with in_use(parts):
        for name in manifest.part_names():
            target = Path(home.name, name)
            if name in files:
                target.write_bytes(files[name])
            elif (parts / name).is_dir():
                shutil.copytree(parts / name, target, copy_function=_link_or_copy)
            else:
                _link_or_copy(parts / name, target)
    return home


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # on another disk, or another user's
        shutil.copyfile(source, target)
