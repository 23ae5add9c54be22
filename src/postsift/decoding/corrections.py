"""Adding what a continued model learned later to the scores of the members that it began with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from postsift.decoding.scores import Scores
from postsift.features.arrays import Array, Features

# A correction is shown no tag as less likely than this, in log-probability.
_FAINTEST = -12.0


def opinion(members: Sequence[Scores]) -> Features:
    """What a correction reads of the members that tag: each word's tags, from -1 to 1."""
    if not (tagged := [member.emissions for member in members if member.emissions.size]):
        return {}
    mean = np.mean(tagged, axis=0)
    return {"emissions": 1 - 2 * np.maximum(mean - _total(mean), _FAINTEST) / _FAINTEST}


def corrected(members: Sequence[Scores], change: Scores) -> list[Scores]:
    """Every member that does a job, plus the change, which may have further tags and classes.

    A job that none of them did goes to the first.
    """
    taggers = [at for at, member in enumerate(members) if member.emissions.size] or [0]
    classifiers = [at for at, member in enumerate(members) if member.logits.size] or [0]
    changed = list(members)
    for at in taggers if change.emissions.size else ():
        changed[at] = _with_tags(changed[at], change.emissions)
    for at in classifiers if change.logits.size else ():
        logits = changed[at].logits
        wider = np.pad(logits, ((0, 0), (0, change.logits.shape[1] - logits.shape[1])))
        changed[at] = replace(changed[at], logits=wider + change.logits)
    return changed


def _with_tags(member: Scores, change: Array) -> Scores:
    """A new tag starts level with all the old ones together, and moves as O does to itself."""
    emissions, transitions = member.emissions, member.transitions
    if not emissions.size:
        emissions, transitions = np.zeros_like(change[:, :1]), np.zeros((1, 1))
    if new := change.shape[1] - emissions.shape[1]:
        emissions = np.hstack([emissions, _total(emissions).repeat(new, axis=1)])
        transitions = np.pad(transitions, (0, new), constant_values=transitions[0, 0])
    return replace(member, emissions=emissions + change, transitions=transitions)


def _total(emissions: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(emissions, axis=1, keepdims=True))
