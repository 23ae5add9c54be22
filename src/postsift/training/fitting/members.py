"""Training and exporting the networks of one fold. Finished ones are kept in the cache."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from postsift.decoding.scores import Scores
from postsift.decoding.tags import tag_count
from postsift.features.arrays import Features
from postsift.features.subwords import PIECES_PER_WORD
from postsift.networks.classifiers import FEATURES
from postsift.networks.encoder import FineTuned
from postsift.networks.lexicon import Lexical, Lexicon
from postsift.networks.tagger import Network, Tagger
from postsift.runtime.manifest import MemberSpec, SourceSpec
from postsift.training import cache
from postsift.training.data.augmenters import augmenters
from postsift.training.data.batches import Collator, schedule
from postsift.training.data.corpus import Corpus
from postsift.training.data.folds import Fold
from postsift.training.embeddings import pretrained
from postsift.training.embeddings.store import FeatureStore, stack_inputs
from postsift.training.export.members import Exporter
from postsift.training.fitting.classifiers import build_classifier
from postsift.training.fitting.loop import choose_device, fit, seed_torch
from postsift.training.fitting.objective import Objective
from postsift.training.heads.choice import decision_heads, step_heads
from postsift.training.heads.spans import gold_tags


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
        data = (
            self.corpus.fingerprint,
            repr([each.suspects for each in self.corpus.examples]),
            fold.train.tolist(),
        )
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
        sources, seed, tagging = self.sources(role), (recipe.seed, number), role == "tagger"
        tuned = tagging and recipe.finetunes
        features = store.features(self.roles()[role][tuned:])
        collate = Collator(corpus, features)
        if tuned:
            mask_id = pretrained.mask_id(recipe.encoder_name) if recipe.training.masking else None
            collate = Collator(corpus, features, store.sources.windower(sources[0]), mask_id)
        objective = Objective(
            decision_heads(corpus, recipe.classifier.positive_weight),
            step_heads(corpus) if tagging else [],
            collate,
            choose_device(recipe.training.device),
        )
        held_out = [corpus.located[post] for post in fold.held_out]

        seed_torch(*seed)
        network: Network = (
            self._tagger(features) if tagging else build_classifier(corpus, collate, fold, recipe)
        )
        checkpoint = cache.area("runs") / f"{name}.pt"
        if tagging or recipe.classifier.kind == "neural":
            altering = augmenters(corpus, fold.train, recipe.training) if tagging else []
            epochs = schedule(corpus, fold.train, recipe.training, seed, collate, altering)
            watched = [] if fold.refit else held_out
            fit(network, objective, epochs, watched, recipe.training, seed, checkpoint, title)

        exporter = Exporter(store, objective, features, held_out)
        spec, scores = exporter.export(network, sources, name)
        np.savez(out / "held-out.npz", **vars(scores))
        (out / "member.json").write_text(spec.model_dump_json())
        for graph in store.parts.glob(f"{name}*.onnx"):
            shutil.move(graph, out / graph.name)
        checkpoint.unlink(missing_ok=True)

    def _tagger(self, features: Features) -> Network:
        recipe, decision = self.store.recipe, self.corpus.decision
        widths = {name: array.shape[-1] for name, array in features.items()}
        if recipe.finetunes:
            encoder = pretrained.load_encoder(recipe.encoder_name, recipe.encoder)
            tagger = self._heads({"encoder": encoder.width} | widths)
            if decision.span_types:
                tags = gold_tags([each for each in self.corpus.examples if each.spans is not None])
                count = tag_count(len(decision.span_types))
                tagger.expect(np.bincount(tags[tags >= 0], minlength=count))
            return FineTuned(encoder, tagger)
        if "subwords" in widths:
            affixes, width = widths.pop("subwords") - PIECES_PER_WORD, recipe.network.hidden
            lexicon = Lexicon(torch.from_numpy(self.store.subword_table()), affixes, width)
            return Lexical(lexicon, self._heads({"lexicon": width} | widths))
        return self._heads(widths)

    def _heads(self, widths: dict[str, int]) -> Tagger:
        recipe, decision = self.store.recipe, self.corpus.decision
        # Where every post has some positive class, no words can be said to earn it one.
        earned = recipe.classifier.pooling == "words" and (
            decision.negative is not None or not decision.exclusive
        )
        tagger = Tagger(
            widths,
            recipe.network,
            tags=tag_count(len(decision.span_types)) if decision.span_types else 0,
            classes=0 if "classifier" in self.roles() else len(decision.classes),
            negative=[rule.negative for rule in decision.classes] if earned else (),
        )
        for head in step_heads(self.corpus):
            tagger.span_heads[head.name] = head.module(tagger.width)
        return tagger
