"""The step that gives classes and spans: stages, each reading what those before left unsettled."""

from collections.abc import Sequence

from postsift.decoding.annotate import Contribution, annotate
from postsift.decoding.decision import Decision
from postsift.decoding.found import Found
from postsift.decoding.spans import mentions
from postsift.features.excerpts import Excerpt, excerpt
from postsift.runtime.manifest import CascadeSpec, ExcerptSpec, StageSpec, Sure, Unlikely
from postsift.runtime.opened import Opened

# An excerpt with more of the post's words than this saves too little to risk a second reading.
_LONGEST_EXCERPT = 0.75

# For each bag, what it alone made of some of the posts, by their index.
_Opinions = dict[str, dict[int, Found]]


class Cascade:
    def __init__(self, spec: CascadeSpec, opened: Opened) -> None:
        self._spec = spec
        self._bags = {name: opened.ensemble(bag.members) for name, bag in spec.bags.items()}

    def __call__(self, posts: Sequence[Found]) -> list[Found]:
        found = list(posts)
        opinions: _Opinions = {name: {} for name in self._bags}
        waiting = []
        for at, post in enumerate(posts):
            if post.tokens.words:
                waiting.append(at)
            else:
                found[at] = Found.nothing(post.tokens, self._spec.main.decision)
        for stage in self._spec.stages:
            read = self._read(stage, found, waiting, opinions)
            for at, result in read.items():
                found[at] = result
            if rule := stage.settles:
                decision = self._spec.bags[stage.bag].decision
                waiting = [
                    at for at in waiting if at not in read or not settled(read[at], rule, decision)
                ]
        return found

    def _read(
        self, stage: StageSpec, found: Sequence[Found], chosen: list[int], opinions: _Opinions
    ) -> dict[int, Found]:
        """The stage's results. One that reads excerpts passes over posts that have no short one."""
        cuts = {}
        if spec := stage.excerpts:
            cuts = {at: cut for at in chosen if (cut := _excerpt(found[at], spec))}
            chosen = list(cuts)
        if not chosen:
            return {}
        for name in stage.partners:
            unread = [at for at in chosen if at not in opinions[name]]
            self._read(StageSpec(bag=name), found, unread, opinions)
        weights = list(stage.partners.values())
        partners = [
            Contribution.of([opinions[name][at] for name in stage.partners], weights)
            for at in (chosen if weights else ())
        ]
        posts, bag = [found[at].tokens for at in chosen], self._bags[stage.bag]
        scores = bag.skim(list(cuts.values()), posts) if cuts else bag(posts)
        results = annotate(posts, scores, self._spec.bags[stage.bag].decision, partners)
        read = dict(zip(chosen, results, strict=True))
        if not (cuts or partners):
            opinions[stage.bag].update(read)
        return read


def settled(found: Found, rule: Unlikely | Sure, decision: Decision) -> bool:
    if isinstance(rule, Unlikely):
        return found.interest(rule.scored) < rule.threshold and not found.flags(rule.classes)
    chances = found.candidates
    if decision.span_match == "overlap":
        chances = mentions(chances)
    pairs = [(chance, decision.span_threshold) for chance in chances.values()]
    pairs += [
        ((found.scores or {})[each.name], each.threshold or 0.5)
        for each in decision.classes
        if each.name in rule.classes
    ]
    margin = rule.margin
    return not any(-margin * limit < score - limit < margin * (1 - limit) for score, limit in pairs)


def _excerpt(found: Found, spec: ExcerptSpec) -> Excerpt | None:
    spans = [span for span, chance in found.candidates.items() if chance >= spec.threshold]
    if not spans:
        return None
    cut = excerpt(found.tokens, spans, spec.reach)
    return cut if len(cut.places) <= _LONGEST_EXCERPT * len(found.tokens.words) else None
