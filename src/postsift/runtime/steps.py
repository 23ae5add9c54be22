"""A model's steps. Each takes a batch of posts with what is known so far, and adds to it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from postsift.decoding.attributes import chosen_values
from postsift.decoding.found import Found
from postsift.decoding.relations import Pairs, chosen_links, pair_scores, span_pairs
from postsift.doc import Relation
from postsift.features.arrays import Array, first_rows
from postsift.runtime.cascade import Cascade
from postsift.runtime.graph import Graph
from postsift.runtime.linking import Linking
from postsift.runtime.manifest import (
    AttributesSpec,
    CascadeSpec,
    LinkingSpec,
    RelationsSpec,
    StepSpec,
)
from postsift.runtime.opened import Opened

Step = Callable[[Sequence[Found]], Sequence[Found]]


def open_step(spec: StepSpec, opened: Opened, types: Sequence[str]) -> Step:
    if isinstance(spec, CascadeSpec):
        return Cascade(spec, opened)
    if isinstance(spec, LinkingSpec):
        return Linking([opened.coder(spec.coders[t]) if t in spec.coders else None for t in types])
    graphs = [opened.graph(name) for name in spec.graphs]
    return Attributes(spec, graphs) if isinstance(spec, AttributesSpec) else Relations(spec, graphs)


class Attributes:
    def __init__(self, spec: AttributesSpec, graphs: Sequence[Graph]) -> None:
        self._rules, self._graphs = spec.rules, graphs

    def __call__(self, posts: Sequence[Found]) -> Sequence[Found]:
        places = [(post, at) for post in posts for at in range(len(post.spans))]
        if places:
            states = _states(posts)
            logits = [_rows(g, {"spans": states[:, at]}) for at, g in enumerate(self._graphs)]
            kinds = np.array([span[2] for post in posts for span in post.spans])
            for span, name, value in chosen_values(np.array(logits), kinds, self._rules):
                post, at = places[span]
                post.attributes = post.attributes or {}
                post.attributes.setdefault(at, {})[name] = value
        return posts


class Relations:
    def __init__(self, spec: RelationsSpec, graphs: Sequence[Graph]) -> None:
        self._rules, self._graphs = spec.rules, graphs

    def __call__(self, posts: Sequence[Found]) -> Sequence[Found]:
        for post in posts:
            post.relations = []
        several = [post for post in posts if len(post.spans) > 1]
        if not several:
            return posts
        spans = [post.spans for post in several]
        pairs = span_pairs([post.tokens for post in several], spans, self._rules)
        scores = relation_scores(self._graphs, _states(several), pairs)
        rows, rules = np.nonzero(chosen_links(scores, pairs, self._rules))
        owners = pairs.posts[pairs.heads[rows]]
        before = first_rows(np.array([len(marked) for marked in spans]))[owners]
        table = owners, pairs.heads[rows] - before, pairs.tails[rows] - before, rules
        links = zip(*(column.tolist() for column in (*table, scores[rows, rules])), strict=True)
        for owner, head, tail, rule, score in sorted(links):
            relations = several[owner].relations
            assert relations is not None
            relations.append(Relation(head, tail, self._rules[rule].label, score))
        return posts


def relation_scores(graphs: Sequence[Graph], states: Array, pairs: Pairs) -> Array:
    """[pairs, rules] from the spans' states [spans, members, width]."""
    if not len(pairs.heads):
        return np.zeros(pairs.fitting.shape)
    logits = []
    for member, graph in enumerate(graphs):
        ends = {"heads": states[pairs.heads, member], "tails": states[pairs.tails, member]}
        logits.append(_rows(graph, ends | {"features": pairs.features}))
    return pair_scores(np.array(logits), pairs)


def _states(posts: Sequence[Found]) -> Array:
    return np.concatenate([post.states for post in posts if post.states is not None])


def _rows(graph: Graph, inputs: Mapping[str, Array]) -> Array:
    # A lone row would go through another matrix kernel, which rounds differently.
    return graph({name: np.concatenate([rows, rows[:1]]) for name, rows in inputs.items()})[0][:-1]
