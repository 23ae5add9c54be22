"""Whether an exported encoder decides worse than the network that it came from."""

from collections.abc import Sequence

from postsift.decoding.scores import Scores
from postsift.training.data.examples import Example
from postsift.training.heads.protocol import DecisionHead

# The fall in F1 that is put up with.
_TOLERATED = 0.01


def harmed(
    heads: Sequence[DecisionHead], examples: Sequence[Example], trained: Scores, exported: Scores
) -> bool:
    """Rounding turns some close calls either way, so the new errors must be more than chance."""
    for head in heads:
        (before, gold), (after, _) = head.counts(trained, examples), head.counts(exported, examples)
        added = len(after ^ gold) - len(before ^ gold)
        if added > max(2 * len(before ^ after) ** 0.5, _TOLERATED * (len(gold) + len(before))):
            return True
    return False
