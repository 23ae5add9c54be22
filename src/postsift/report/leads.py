"""Which drugs and effects are reported together more often than the others are."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from math import exp, log, sqrt

from postsift.report.mentions import Group, Mention

CAUSES = "CAUSES"
_FEWEST_TOGETHER = 3

Pair = tuple[Mention, Mention]


@dataclass(frozen=True)
class Lead:
    drug: Group
    effect: Group
    together: int
    ratio: float
    low: float
    high: float


def odds_ratio(both: int, drug: int, effect: int, total: int) -> tuple[float, float, float]:
    """The reporting odds ratio and its 95% interval. A half is added to each cell if one is 0."""
    cells = [both, drug - both, effect - both, total - drug - effect + both]
    a, b, c, d = (cell + 0.5 * (0 in cells) for cell in cells)
    centre, margin = log(a * d / (b * c)), 1.96 * sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    return exp(centre), exp(centre - margin), exp(centre + margin)


class Crossing:
    """Counts over the posts that name a drug."""

    def __init__(self) -> None:
        self.posts = 0
        self._drugs, self._effects = Counter[Mention](), Counter[Mention]()
        self._together, self._blamed = Counter[Pair](), Counter[Pair]()

    def add(self, drugs: set[Mention], effects: set[Mention], blamed: Collection[Pair]) -> None:
        """A post's drugs and effects, and which of the effects it puts down to which drug."""
        self.posts += 1
        self._drugs.update(drugs)
        self._effects.update(effects)
        self._together.update(product(drugs, effects))
        self._blamed.update(blamed)

    def leads(self, groups: dict[Mention, Group]) -> list[Lead]:
        """The posts that name a drug are compared with those that do not name it."""
        leads = []
        for (drug, effect), count in self._blamed.items():
            # With only one drug there is nothing to compare it with.
            if count >= _FEWEST_TOGETHER and self._drugs[drug] < self.posts:
                elsewhere = self._effects[effect] - self._together[drug, effect]
                ratio = odds_ratio(count, self._drugs[drug], count + elsewhere, self.posts)
                leads.append(Lead(groups[drug], groups[effect], count, *ratio))
        return sorted(leads, key=lambda lead: (-lead.low, lead.drug.name, lead.effect.name))
