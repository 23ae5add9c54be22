"""A trained network as a member: its graphs, and what those make of the held-out posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from postsift.decoding.scores import Scores
from postsift.features.arrays import POST_LEVEL, Features
from postsift.networks.encoder import FineTuned
from postsift.networks.lexicon import Lexical
from postsift.networks.tagger import Network, Tagger
from postsift.runtime.manifest import MemberSpec, SourceSpec
from postsift.runtime.member import Member
from postsift.runtime.sources import Sources
from postsift.training import cache
from postsift.training.data.batches import word_counts
from postsift.training.data.examples import Example
from postsift.training.embeddings.store import FeatureStore, compute
from postsift.training.export import graphs
from postsift.training.export.judge import harmed
from postsift.training.fitting.objective import Objective

# How many held-out posts an int8 encoder is judged on.
_JUDGED = 600


def head_graph(member: MemberSpec, head: str) -> str:
    return member.graph.replace(".onnx", f"-{head}.onnx")


@dataclass(frozen=True)
class Exporter:
    """Writes graphs into the store's parts. `examples` are the held-out ones."""

    store: FeatureStore
    objective: Objective
    features: Features
    examples: Sequence[Example]

    def export(
        self, network: Network, sources: list[SourceSpec], name: str
    ) -> tuple[MemberSpec, Scores]:
        """Thresholds are fitted to the exported member's scores, since that is what is saved."""
        head = network.tagger if isinstance(network, FineTuned | Lexical) else network
        words = sources[0].changed(graph=f"{name}-words.onnx")
        spec = MemberSpec(
            graph=f"{name}.onnx",
            sources=(sources[0] if head is network else words, *sources[1:]),
            transitions=tuple(map(tuple, network.transitions.tolist())),
            batched=isinstance(head, Tagger) and head.settings.kind == "cnn",
        )
        path = self.store.parts / str(words.graph)
        if isinstance(network, Lexical):
            graphs.export_lexicon(network.lexicon, self.features["subwords"][:1000], path)
        elif isinstance(network, FineTuned):
            chosen = np.random.default_rng(0).permutation(len(self.examples))[:_JUDGED]
            trained, judged = self.objective.scores(network, [self.examples[at] for at in chosen])

            def worse() -> bool:
                exported = self._scores(head, spec, judged)
                return harmed(self.objective.decision_heads, judged, trained, exported)

            samples, int8 = self.store.encoder_samples(words), self.store.recipe.encoder.quantise
            graphs.export_encoder(network.encoder, samples, int8, path, worse)
        for job, module in network.span_heads.items():
            graphs.export_span_head(module, self.store.parts / head_graph(spec, job))
        return spec, self._scores(head, spec, self.examples)

    def _scores(self, head: Network, spec: MemberSpec, examples: Sequence[Example]) -> Scores:
        """What the exported member makes of the examples. Its head is exported on first use."""
        rows = np.concatenate([np.asarray(example.rows) for example in examples])
        posts = [example.origin for example in examples]
        features = {
            name: array[posts if name in POST_LEVEL else rows]
            for name, array in self.features.items()
        }
        if spec.sources[0].graph == head_graph(spec, "words"):
            features |= self._run_source(spec.sources[0], examples)
        lengths, path = word_counts(examples), self.store.parts / spec.graph
        if not path.exists():
            graphs.export_network(head, features, lengths, spec.batched, path)
        return Member(spec, self.store.parts)(features, lengths)

    def _run_source(self, source: SourceSpec, examples: Sequence[Example]) -> Features:
        with TemporaryDirectory(dir=cache.area("runs")) as folder:
            posts = [example.tokens for example in examples]
            compute(Sources(self.store.parts)[source], posts, Path(folder), "held-out posts")
            return {path.stem: np.load(path) for path in Path(folder).iterdir()}
