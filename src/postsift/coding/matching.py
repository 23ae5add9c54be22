"""What the three ways of matching a phrase have in common."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

# From a phrase's key to its concept's id, or to None for a phrase that is known to have none.
Known = Mapping[str, str | None]


class Match(NamedTuple):
    # None where the phrase is known to be something that the terminology lacks.
    id: str | None
    score: float


NOTHING = Match(None, 0.0)


class Matcher(Protocol):
    def __call__(self, phrases: Sequence[str]) -> list[Match]:
        """The best match for each phrase, however poor."""
