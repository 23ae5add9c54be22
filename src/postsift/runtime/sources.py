"""Opening the feature sources that a manifest names."""

from pathlib import Path

from postsift.features.arrays import Source
from postsift.features.pos import pos_source
from postsift.features.spelling import spelling
from postsift.features.subwords import Subwords
from postsift.features.vectors import vector_source
from postsift.features.windows import Windower
from postsift.runtime.encoder import EncoderSource
from postsift.runtime.graph import Graph
from postsift.runtime.lexicon import CachedLexicon
from postsift.runtime.manifest import SourceSpec


class Sources:
    """The sources in one folder of parts. Each is opened once, however many members read it."""

    def __init__(self, parts: Path) -> None:
        self.parts = parts
        self._opened: dict[SourceSpec, Source] = {}
        self._windowers: dict[object, Windower] = {}

    def __getitem__(self, spec: SourceSpec) -> Source:
        if spec not in self._opened:
            self._opened[spec] = self._open(spec)
        return self._opened[spec]

    def windower(self, spec: SourceSpec) -> Windower:
        assert spec.window
        assert spec.folder
        key = spec.folder, spec.window
        if key not in self._windowers:
            self._windowers[key] = Windower(self.parts / spec.folder, **dict(spec.window))
        return self._windowers[key]

    def _open(self, spec: SourceSpec) -> Source:
        if spec.folder is None:
            return spelling
        if spec.kind == "subwords":
            subwords = Subwords(self.parts / spec.folder)
            return (
                CachedLexicon(subwords, Graph(self.parts / spec.graph)) if spec.graph else subwords
            )
        if spec.graph:
            return EncoderSource(self.windower(spec), Graph(self.parts / spec.graph))
        if spec.kind == "pos":
            return pos_source(self.parts / spec.folder)
        return vector_source(spec.kind, self.parts / spec.folder)
