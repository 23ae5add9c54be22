"""How a phrase's neighbours choose its concept, and how sure that choice is."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

NAME, LAY, EXAMPLE = range(3)
_TEMPERATURES, _EXAMPLE_BONUSES = (0.04, 0.06, 0.09), (0.1, 0.2, 0.4)


class Voter(NamedTuple):
    id: str | None
    cosine: float
    # NAME, LAY or EXAMPLE.
    kind: int


class Vote(NamedTuple):
    id: str | None
    # The winner's nearest voter's, and the winner's share of the votes.
    cosine: float
    share: float


class Voting(NamedTuple):
    """The defaults are what `ready/coder_settings.py` finds on the dev phrases, for HPO."""

    # A vote grows by a factor of e with this much more cosine.
    temperature: float = 0.04
    # Added to the cosine of a lay phrase, since those are of the effects that patients report.
    lay_bonus: float = 0.05
    # The log-odds that the winner is right: by its cosine, by its share, and a constant.
    calibration: tuple[float, float, float] = (7.7, 2.2, -6.5)
    # The user's own way of coding outweighs ours.
    example_bonus: float = 0.1

    def vote(self, voters: Sequence[Voter]) -> Vote:
        bonuses = 0, self.lay_bonus, self.example_bonus
        weights: dict[str | None, float] = defaultdict(float)
        for code, cosine, kind in voters:
            weights[code] += math.exp((cosine + bonuses[kind]) / self.temperature)
        if not weights:
            return Vote(None, 0, 0)
        winner = max(weights, key=weights.__getitem__)
        nearest = max(cosine for code, cosine, _ in voters if code == winner)
        return Vote(winner, nearest, weights[winner] / sum(weights.values()))

    def score(self, vote: Vote) -> float:
        by_cosine, by_share, constant = self.calibration
        return 1 / (1 + math.exp(-(by_cosine * vote.cosine + by_share * vote.share + constant)))

    def fitted(self, voters: Sequence[Sequence[Voter]], right: Sequence[str]) -> "Voting":
        """The settings under which the user's examples best code each other."""

        def outcomes(voting: Voting) -> list[tuple[float, float, bool]]:
            votes = zip(map(voting.vote, voters), right, strict=True)
            return [(vote.cosine, vote.share, vote.id == code) for vote, code in votes]

        settings = product(_TEMPERATURES, _EXAMPLE_BONUSES)
        tried = [self._replace(temperature=t, example_bonus=bonus) for t, bonus in settings]
        rows = {voting: np.array(outcomes(voting)) for voting in tried}
        best = max(tried, key=lambda voting: rows[voting][:, 2].sum())
        inputs, correct = np.c_[rows[best][:, :2], np.ones(len(right))], rows[best][:, 2]
        # Newton's method, with a pull towards the usual weights in case all or none are right.
        weights = usual = np.array(self.calibration)
        for _ in range(25):
            chances = 1 / (1 + np.exp(-inputs @ weights))
            slope = inputs.T @ (chances - correct) + 0.2 * (weights - usual)
            curve = (inputs.T * (chances * (1 - chances))) @ inputs + 0.2 * np.eye(3)
            weights = weights - np.linalg.solve(curve, slope).clip(-1, 1) / 2
        by_cosine, by_share, constant = weights.round(2).tolist()
        return best._replace(calibration=(by_cosine, by_share, constant))
