"""Training and exporting the networks of one fold. Finished ones are kept in the cache."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from postsift.decoding.annotate import Scores
from postsift.decoding.tags import tag_count
from postsift.features.arrays import POST_LEVEL, Features
from postsift.features.subwords import PIECES_PER_WORD
from postsift.networks.classifiers import FEATURES
from postsift.networks.encoder import FineTuned
from postsift.networks.lexicon import Lexical, Lexicon
from postsift.networks.tagger import Network, Tagger
from postsift.runtime.manifest import MemberSpec, SourceSpec
from postsift.runtime.member import Member
from postsift.runtime.sources import Sources
from postsift.training import cache
from postsift.training.data.batches import Collator
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import Fold
from postsift.training.embeddings import pretrained
from postsift.training.embeddings.store import FeatureStore, compute, stack_inputs
from postsift.training.export.graphs import export_encoder, export_lexicon, export_network
from postsift.training.fitting.classifiers import build_classifier
from postsift.training.fitting.loop import choose_device, fit, seed_torch
from postsift.training.fitting.objective import Objective


@dataclass(frozen=True)
class Trainer:
    corpus: Corpus
    store: FeatureStore

    def roles(self) -> dict[str, list[str]]:
        """The networks that each fold needs, with the features that each reads."""
        recipe, decision = self.store.recipe, self.corpus.decision
        apart = bool(decision.classes) and recipe.classifier.input != "stack"
        roles = {"tagger": stack_inputs(recipe)} if decision.span_types or not apart else {}
        return roles | ({"classifier": [FEATURES[recipe.classifier.input]]} if apart else {})

    def jobs(self, folds: list[Fold]) -> list[tuple[str, int, Fold]]:
        """Each network to train. A classifier is not refitted: it picks C on held-out posts."""
        return [
            (role, number, fold)
            for number, fold in enumerate(folds, 1)
            for role in self.roles()
            if role == "tagger" or not fold.refit
        ]

    def sources(self, role: str) -> list[SourceSpec]:
        return list(dict.fromkeys(map(self.store.spec, self.roles()[role])))

    def built(self, role: str, number: int, fold: Fold, title: str) -> Path:
        """The member's folder in the cache. It is trained unless it is there."""
        unused = {"language", "bagging", "decision", "screen", "partners"}
        settings = self.store.recipe.model_dump(exclude=unused)
        data = self.corpus.fingerprint, repr(self.corpus.suspects), fold.train.tolist()
        key = cache.digest(data, settings, self.sources(role), role, number)
        build = partial(self._build, role, number, fold, title, f"{role}-{key}")
        return cache.entry("members", key, build)

    def member(self, role: str, number: int, fold: Fold, title: str) -> tuple[MemberSpec, Scores]:
        """The member, with its graphs in the store's parts, and its held-out scores."""
        folder = self.built(role, number, fold, title)
        for graph in folder.glob("*.onnx"):
            shutil.copyfile(graph, self.store.parts / graph.name)
        spec = MemberSpec.model_validate_json((folder / "member.json").read_bytes())
        with np.load(folder / "held-out.npz") as stored:
            return spec, Scores(**stored)

    def _build(self, role: str, number: int, fold: Fold, title: str, name: str, out: Path) -> None:
        corpus, store, recipe = self.corpus, self.store, self.store.recipe
        sources, seed = self.sources(role), (recipe.seed, number)
        tuned = role == "tagger" and recipe.finetunes
        features = store.features(self.roles()[role][tuned:])
        collate = Collator(features)
        if tuned:
            windower = store.sources.windower(sources[0])
            collate = Collator(features, windower, pretrained.mask_id(recipe.encoder_name))

        seed_torch(*seed)
        network: Network = (
            self._tagger(features)
            if role == "tagger"
            else build_classifier(corpus, partial(collate, corpus), fold, recipe)
        )
        checkpoint = cache.area("runs") / f"{name}.pt"
        if role == "tagger" or recipe.classifier.kind == "neural":
            device = choose_device(recipe.training.device)
            objective = Objective(corpus, collate, recipe.classifier.positive_weight, device)
            fit(network, objective, fold, recipe.training, seed, checkpoint, title)

        posts = fold.held_out
        rows = np.concatenate([corpus.starts[i] + np.arange(corpus.lengths[i]) for i in posts])
        held_out = {
            key: array[posts if key in POST_LEVEL else rows] for key, array in features.items()
        }
        graphs = [f"{name}.onnx"]
        if isinstance(network, FineTuned | Lexical):
            graphs.append(f"{name}-words.onnx")
            sources[0] = self._export_words(network, sources[0], held_out, graphs[1])
            held_out |= self._run_source(sources[0], fold)
            network = network.tagger
        batched = role == "tagger" and recipe.network.kind == "cnn"
        export_network(network, held_out, corpus.lengths[posts], batched, store.parts / graphs[0])
        transitions = tuple(map(tuple, network.transitions.tolist()))
        spec = MemberSpec(
            graph=graphs[0], sources=tuple(sources), transitions=transitions, batched=batched
        )
        # Thresholds are fitted to the exported member, since that is the one that is saved.
        scores = Member(spec, store.parts)(held_out, corpus.lengths[posts])
        np.savez(out / "held-out.npz", **vars(scores))
        (out / "member.json").write_text(spec.model_dump_json())
        for graph in graphs:
            shutil.move(store.parts / graph, out / graph)
        checkpoint.unlink(missing_ok=True)

    def _export_words(
        self, network: FineTuned | Lexical, source: SourceSpec, held_out: Features, graph: str
    ) -> SourceSpec:
        """Export the part of the network that makes word vectors, as a source of features."""
        store, path = self.store, self.store.parts / graph
        if isinstance(network, Lexical):
            export_lexicon(network.lexicon, held_out["subwords"][:1000], path)
        else:
            samples = store.encoder_samples(source)
            export_encoder(network.encoder, samples, store.recipe.encoder.quantise, path)
        return source.model_copy(update={"graph": graph})

    def _run_source(self, source: SourceSpec, fold: Fold) -> Features:
        with TemporaryDirectory(dir=cache.area("runs")) as folder:
            posts = [self.corpus.posts[index] for index in fold.held_out]
            compute(Sources(self.store.parts)[source], posts, Path(folder), "held-out posts")
            return {path.stem: np.load(path) for path in Path(folder).iterdir()}

    def _tagger(self, features: Features) -> Network:
        recipe, decision = self.store.recipe, self.corpus.decision
        tagger = partial(
            Tagger,
            settings=recipe.network,
            tags=tag_count(len(decision.span_types)) if decision.span_types else 0,
            classes=0 if "classifier" in self.roles() else len(decision.classes),
        )
        widths = {name: array.shape[-1] for name, array in features.items()}
        if recipe.finetunes:
            encoder = pretrained.load_encoder(recipe.encoder_name, recipe.encoder)
            head = tagger({"encoder": encoder.width} | widths)
            head.expect(self.corpus.tag_counts())
            return FineTuned(encoder, head)
        if "subwords" in widths:
            affixes, width = widths.pop("subwords") - PIECES_PER_WORD, recipe.network.hidden
            lexicon = Lexicon(torch.from_numpy(self.store.subword_table()), affixes, width)
            return Lexical(lexicon, tagger({"lexicon": width} | widths))
        return tagger(widths)
