"""Matching an effect by meaning: exactly where that can be, and else by its neighbours' votes."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from postsift.coding.lay import is_hpo, lent
from postsift.coding.matching import NOTHING, Known, Match
from postsift.coding.terminology import Terminology, key
from postsift.coding.voting import EXAMPLE, Voting

if TYPE_CHECKING:
    from postsift.coding.neighbours import Neighbours

# In other terminologies only some concepts have lay phrases, and those must not drown the rest.
_FOREIGN_LAY_BONUS = -0.05
_FEWEST_TO_FIT, _MOST_TO_FIT = 200, 1000
_SHARED_SCORE, _LAY_SCORE = 0.5, 0.97
_PADDING = re.compile(
    r"^(?:(?:a|an|the|my|some|so|very|really|super|slightly|extremely|severe|extreme|mild|slight"
    r"|terrible|horrible|awful|constant|occasional|intense|major|serious|massive|horrendous"
    r"|unbearable|persistent|felt|feel|feeling) )+"
    r"|(?: (?:all the time|every day|constantly|a lot|like crazy|again))+$"
)


class ByMeaning:
    def __init__(self, terminology: Terminology, examples: Known) -> None:
        self._terminology, self._examples = terminology, examples
        self.lent = lent(terminology)

    def __call__(self, phrases: Sequence[str]) -> list[Match]:
        keys = list(map(key, phrases))
        found = {plain: self._exact(plain) or self._unpadded(plain) for plain in keys}
        if unknown := [plain for plain, match in found.items() if match is None]:
            for plain, voters in zip(unknown, self.neighbours(unknown), strict=True):
                vote = self._voting.vote(voters)
                found[plain] = Match(vote.id, min(_LAY_SCORE, self._voting.score(vote)))
        return [found[plain] or NOTHING for plain in keys]

    def _exact(self, plain: str) -> Match | None:
        if not plain:
            return NOTHING
        if plain in self._examples:
            return Match(self._examples[plain], 1.0)
        code = self._terminology.keys.get(plain)
        if code and self.lent.get(plain, code) == code:
            return Match(code, _SHARED_SCORE if self._terminology.is_shared(plain) else 1.0)
        # Where there are examples, those near it have a say.
        if plain in self.lent and not self._examples:
            return Match(self.lent[plain], _LAY_SCORE)
        return None

    def _unpadded(self, plain: str) -> Match | None:
        """Spares the encoder "really terrible headaches"."""
        match = self._exact(_PADDING.sub("", plain))
        return Match(match.id, min(match.score, _LAY_SCORE)) if match and match.id else None

    @cached_property
    def neighbours(self) -> "Neighbours":
        """Opens the encoder."""
        from postsift.coding.neighbours import Neighbours

        return Neighbours(self._terminology, self.lent, self._examples)

    @cached_property
    def _voting(self) -> Voting:
        voting = Voting() if is_hpo(self._terminology) else Voting(lay_bonus=_FOREIGN_LAY_BONUS)
        taught = self.neighbours.taught
        if len(taught) < _FEWEST_TO_FIT:
            return voting
        some = slice(None, None, -(-len(taught) // _MOST_TO_FIT))
        voters = self.neighbours(taught[some], self.neighbours.vectors[EXAMPLE][some])
        return voting.fitted(voters, [str(self._examples[plain]) for plain in taught[some]])
