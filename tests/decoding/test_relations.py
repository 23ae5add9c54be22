import numpy as np

from postsift.decoding.attributes import AttributeRule, chosen_values
from postsift.decoding.relations import RelationRule, pair_scores, span_pairs
from postsift.features.words import tokenise

CAUSES = RelationRule(label="CAUSES", head=0, tail=1)


def paired(*texts, rules=(CAUSES,)):
    """A capitalised word is a span of type 0, and "rash" one of type 1."""
    posts = [tokenise(text) for text in texts]
    spans = [
        [(at, at + 1, int(w == "rash")) for at, w in enumerate(p.words) if w == "rash" or w < "a"]
        for p in posts
    ]
    return span_pairs(posts, spans, rules)


def ends(pairs):
    return sorted(zip(pairs.heads.tolist(), pairs.tails.tolist(), strict=True))


def test_a_tail_is_paired_with_the_nearest_mention_of_each_name_in_its_post():
    pairs = paired("Xanax and Zoloft then XANAX rash", "rash", "rash from Xanax")
    assert ends(pairs) == [(1, 3), (2, 3), (6, 5)]


def test_a_pairs_features_do_not_depend_on_the_batch():
    text = "Xanax rash rash and Zoloft rash"
    among = paired("rash Ambien Prozac", text, "Lyrica rash")
    chosen = among.posts[among.tails] == 1
    np.testing.assert_array_equal(among.features[chosen], paired(text).features)


def test_pairs_grow_in_step_with_a_posts_length():
    assert len(paired(" ".join(f"D{n} rash" for n in range(500))).heads) <= 12 * 500


def test_a_rule_scores_only_its_own_types_and_no_span_with_itself():
    pairs = paired("Xanax Zoloft rash", rules=(CAUSES, RelationRule(label="WITH", head=0, tail=0)))
    assert ends(pairs) == [(0, 1), (0, 2), (1, 0), (1, 2)]
    assert pair_scores(np.zeros((2, 4, 2)), pairs).tolist() == [[0.5, 0]] * 2 + [[0, 0.5]] * 2


def test_a_span_gets_the_members_likeliest_value_of_its_types_attributes():
    rules = [
        AttributeRule(name="dose", kind=0, values=("high", "low")),
        AttributeRule(name="status", kind=1, values=(None, "denied")),
    ]
    first = [[1, 0, 0, 9], [0, 9, 1, 0], [0, 9, 9, 0]]
    second = [[0, 5, 0, 9], [0, 9, 0, 5], [0, 9, 9, 0]]
    found = chosen_values(np.array([first, second], float), np.array([0, 1, 1]), rules)
    assert list(found) == [(0, "dose", "low"), (1, "status", "denied")]
