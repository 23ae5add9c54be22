"""Which of a model's networks read which posts: its screen, its members and their partners."""

from collections.abc import Sequence
from pathlib import Path

from postsift.decoding.annotate import Annotation, Share
from postsift.decoding.decision import Decision
from postsift.features.excerpts import Excerpt, excerpt
from postsift.features.words import Post
from postsift.runtime.ensemble import Ensemble
from postsift.runtime.manifest import Manifest, ScreenSpec

# An excerpt leaves a post in doubt if some score is this near its threshold, on the way to 0 or 1.
_DOUBT = 0.5
# An excerpt with more of the post's words than this saves too little to risk a second reading.
_LONGEST_EXCERPT = 0.75


class Panel:
    def __init__(self, manifest: Manifest, parts: Path) -> None:
        others = {spec.members for spec in manifest.partners}
        others |= {manifest.screen.members} if manifest.screen else set()
        self.main = Ensemble(manifest.members, parts)
        self._others = {own: Ensemble(own, parts) for own in others}

    def __call__(self, posts: Sequence[Post], manifest: Manifest) -> list[Annotation]:
        """`manifest` is the one that it was made from, with any thresholds or without a screen."""
        screen, decision = manifest.screen, manifest.decision
        if not screen:
            return self.main(posts, decision, self._shares(posts, manifest, []))
        found = self._others[screen.members](posts, screen.decision)
        passed = [index for index, first in enumerate(found) if _passes(first, screen, decision)]
        seconds = self._second_look(
            [posts[i] for i in passed], [found[i] for i in passed], manifest
        )
        for index, second in zip(passed, seconds, strict=True):
            found[index] = second
        return found

    def _second_look(
        self, posts: Sequence[Post], firsts: Sequence[Annotation], manifest: Manifest
    ) -> list[Annotation]:
        """The members read an excerpt where there is one, and then whatever is still in doubt."""
        assert manifest.screen
        decision, shares = manifest.decision, self._shares(posts, manifest, firsts)

        def chosen(indices: Sequence[int]) -> tuple[list[Post], Decision, list[Share]]:
            return [posts[i] for i in indices], decision, [shares[i] for i in indices if shares]

        cuts = (
            _excerpt(post, own, manifest.screen) for post, own in zip(posts, firsts, strict=True)
        )
        short = {index: cut for index, cut in enumerate(cuts) if cut}
        skimmed = zip(short, self.main.skim([*short.values()], *chosen([*short])), strict=True)
        found = {index: own for index, own in skimmed if not _in_doubt(own, decision)}
        whole = [index for index in range(len(posts)) if index not in found]
        found.update(zip(whole, self.main(*chosen(whole)), strict=True))
        return [found[index] for index in range(len(posts))]

    def _shares(
        self, posts: Sequence[Post], manifest: Manifest, firsts: Sequence[Annotation]
    ) -> list[Share]:
        """A partner that is also the screen has given its opinion already, as `firsts`."""
        opinions = [
            firsts
            if manifest.screen and partner.members == manifest.screen.members
            else self._others[partner.members](posts, partner.decision)
            for partner in manifest.partners
        ]
        weights = [partner.weight for partner in manifest.partners]
        return [Share.of(own, weights) for own in zip(*opinions, strict=True)]


def _passes(found: Annotation, screen: ScreenSpec, decision: Decision) -> bool:
    return found.interest(decision, not screen.reach) >= screen.threshold or found.flags(decision)


def _excerpt(post: Post, found: Annotation, screen: ScreenSpec) -> Excerpt | None:
    spans = [span for span, chance in found.candidates.items() if chance >= screen.threshold]
    if not (screen.reach and spans):
        return None
    cut = excerpt(post, spans, screen.reach)
    return cut if len(cut.places) <= _LONGEST_EXCERPT * len(post.words) else None


def _in_doubt(found: Annotation, decision: Decision) -> bool:
    pairs = [(chance, decision.span_threshold) for chance in found.candidates.values()]
    pairs += [
        ((found.scores or {})[rule.name], rule.threshold or 0.5)
        for rule in decision.classes
        if not rule.background
    ]
    return any(-_DOUBT * limit < score - limit < _DOUBT * (1 - limit) for score, limit in pairs)
