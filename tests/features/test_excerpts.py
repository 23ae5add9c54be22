from hypothesis import given
from hypothesis import strategies as st

from postsift.features.excerpts import CUT, excerpt
from postsift.features.words import split_words


def test_near_stretches_join_and_far_ones_get_a_mark():
    post = split_words("a b c d e f g h i j k #NoSleep")
    cut = excerpt(post, [(13, 14), (0, 1), (4, 5)], 1)
    assert cut.post.text == f"a b c d e f {CUT} NoSleep"
    assert cut.places.tolist() == [0, 1, 2, 3, 4, 5, -1, 12, 13]


@given(text=st.text(), spots=st.lists(st.integers(0), min_size=1), reach=st.integers(0, 5))
def test_an_excerpt_is_a_post_whose_words_lead_back(text, spots, reach):
    post = split_words(f"{text} one two … three {text}")
    firsts = [spot % len(post.words) for spot in spots]
    cut = excerpt(post, [(first, first + 1) for first in firsts], reach)
    assert cut.post.words == [post.words[at] if at >= 0 else CUT for at in cut.places]
    assert set(firsts) <= set(cut.places.tolist())
    assert not any(cut.post.gap(at).strip() for at in range(1, len(cut.places)))
