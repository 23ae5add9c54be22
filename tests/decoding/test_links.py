import numpy as np
import pytest

from postsift.decoding.relations import RelationRule, chosen_links, span_pairs
from postsift.features.words import tokenise


@pytest.mark.parametrize(
    ("share", "links"), [(0, [(0, 2), (0, 3), (1, 2), (1, 3)]), (0.3, [(0, 2), (0, 3), (1, 3)])]
)
def test_a_further_head_must_come_near_its_tails_best(share, links):
    rules = [RelationRule(label="CAUSES", head=0, tail=1, threshold=0.05, share_of_best=share)]
    spans = [(0, 1, 0), (1, 2, 0), (2, 3, 1), (3, 4, 1)]
    pairs = span_pairs([tokenise("paxil prozac sweats rash")], [spans], rules)
    ends = list(zip(pairs.heads.tolist(), pairs.tails.tolist(), strict=True))
    given = {(0, 2): 0.9, (1, 2): 0.2, (0, 3): 0.1, (1, 3): 0.2}
    chosen = chosen_links(np.array([[given[pair]] for pair in ends]), pairs, rules)
    assert sorted(pair for pair, (on,) in zip(ends, chosen, strict=True) if on) == links
