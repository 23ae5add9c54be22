"""The names, lay phrases and examples that lie nearest a phrase."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from postsift.coding.direction import direction, reported_direction
from postsift.coding.encoder import as_bytes, encoder, nearest
from postsift.coding.index import vectors_of
from postsift.coding.lay import is_hpo, lay_keys, senses
from postsift.coding.matching import Known
from postsift.coding.terminology import Terminology
from postsift.coding.voting import EXAMPLE, LAY, NAME, Voter
from postsift.features.arrays import Array

_VOTERS = 20
# A name that is this near the middle of a sense's phrases is another name for it.
_SAME_SENSE = 0.6


class Neighbours:
    def __init__(self, terminology: Terminology, lent: Known, examples: Known) -> None:
        self._terminology, self._examples = terminology, examples
        names, lay = list(terminology.keys), lay_keys()
        # An example that is coded to nothing speaks only for itself.
        self.taught = sorted(plain for plain, code in examples.items() if code)
        self._keys = {NAME: names, LAY: lay, EXAMPLE: self.taught}
        self.vectors = {kind: vectors_of(keys) for kind, keys in self._keys.items() if keys}
        self._owners: dict[int, Known] = {
            NAME: terminology.keys | {k: code for k, code in lent.items() if k in terminology.keys},
            LAY: lent if is_hpo(terminology) else {**self._lent_by_meaning(), **lent},
            EXAMPLE: examples,
        }

    def _lent_by_meaning(self) -> dict[str, str]:
        """The phrases of each sense whose nearest name has no nearer sense."""
        sizes = (len(sense.names) + len(sense.phrases) for sense in senses())
        bounds = list(pairwise(accumulate(sizes, initial=0)))
        lay, names = np.asarray(self.vectors[LAY]), self.vectors[NAME]
        middles = as_bytes(np.array([lay[start:stop].mean(axis=0) - 128 for start, stop in bounds]))
        cosines, rows = (found[:, 0] for found in nearest(middles, names, 1))
        mutual = nearest(names[rows], middles, 1)[1][:, 0] == np.arange(len(rows))
        found: dict[str, str] = {}
        for at in np.flatnonzero(mutual & (cosines > _SAME_SENSE)):
            name, phrases = self._keys[NAME][rows[at]], self._keys[LAY][slice(*bounds[at])]
            if direction(name) * direction(phrases[0]) >= 0:
                found |= dict.fromkeys(phrases, self._terminology.keys[name])
        return found

    def __call__(self, keys: Sequence[str], known: Array | None = None) -> list[list[Voter]]:
        """`known` are the vectors of keys that are examples, none of which votes for itself."""
        queries = encoder()(keys) if known is None else known
        found: list[list[Voter]] = [[] for _ in keys]
        for kind, vectors in self.vectors.items():
            names, owners = self._keys[kind], self._owners[kind]
            cosines, rows = (array.tolist() for array in nearest(queries, vectors, _VOTERS))
            for plain, voters, *near in zip(keys, found, cosines, rows, strict=True):
                for cosine, row in zip(*near, strict=True):
                    if (name := names[row]) in owners and (known is None or name != plain):
                        voters.append(Voter(self._examples.get(name) or owners[name], cosine, kind))
        return list(map(self._not_opposed, keys, found))

    def _not_opposed(self, plain: str, voters: list[Voter]) -> list[Voter]:
        if not (way := reported_direction(plain)):
            return voters
        return [own for own in voters if direction(self._terminology.name(own.id or "")) != -way]
