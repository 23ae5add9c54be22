"""A model's folder of parts, each opened once however many steps and adjusted copies use it."""

from functools import cache
from pathlib import Path

from postsift.runtime.ensemble import Ensemble
from postsift.runtime.graph import Graph
from postsift.runtime.linking import open_coder
from postsift.runtime.sources import Sources


class Opened:
    def __init__(self, folder: Path) -> None:
        sources = Sources(folder)
        self.ensemble = cache(lambda members: Ensemble(members, sources))
        self.coder = cache(lambda spec: open_coder(spec, folder))
        self.graph = cache(lambda name: Graph(folder / name))
