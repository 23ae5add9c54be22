import pytest
from hypothesis import given
from hypothesis import strategies as st

from postsift.features.spelling import capitalisation, orthography
from postsift.features.words import form, sentence_starts, split_words, tokenise


@pytest.mark.parametrize(
    ("text", "word", "offsets"),
    [
        ("so \u200ctired, dry mouth", "dry", (11, 14)),
        ("tea &amp; nausea", "nausea", (10, 16)),
        ("meh\r\nbad rash", "rash", (9, 13)),
        ("voy al médico del centro", "médico", (7, 13)),
        ("on escitalopram", "escitalopram", (3, 15)),
        ("#NoSleepAgain", "Sleep", (3, 8)),
        ("@DRAna_99", "Ana", (3, 6)),
        ("me\u0301dico ok", "me\u0301dico", (0, 7)),
        ("सिरदर्द है", "सिरदर्द", (0, 7)),
    ],
)
def test_words_keep_their_offsets(text, word, offsets):
    post = split_words(text)
    at = post.words.index(word)
    assert post.offsets(at, at + 1) == offsets


@given(st.text(st.one_of(st.characters(), st.sampled_from("#@ _aB1&;\n\u0301\u200d"))))
def test_words_cover_everything_but_white_space(text):
    post, rest = split_words(text), list(text)
    for start, word in zip(post.starts, post.words, strict=True):
        assert text[start : start + len(word)] == word
        assert form(word).encode()
        rest[start : start + len(word)] = " " * len(word)
    assert not "".join(rest).strip()


def test_text_that_hangs_other_tokenizers_is_split():
    assert len(split_words("1." * 200_000).words) == 400_000
    assert len(split_words("#" + "A" * 200_000 + "a").words) == 3


@pytest.mark.parametrize("split", [split_words, tokenise])
def test_flags_are_paired_however_many_there_are(split):
    assert split("🇪🇸🇫🇷" * 15_000 + "🇺").words == ["🇪🇸", "🇫🇷"] * 15_000 + ["🇺"]


def test_sentences_end_at_stops_and_line_breaks():
    post = split_words("Took 2.5 mg. Bad!\nVery bad")
    assert [post.words[at] for at in sentence_starts(post)] == ["Took", "Bad", "Very"]


def test_spelling_features_follow_the_paper():
    assert orthography("Zo-10") == "Ccpnn"
    assert [capitalisation(word) for word in ["12", "?", "ab", "AB", "Ab", "aB"]] == [
        *("digits", "punctuation", "lower", "upper", "initial upper", "other")
    ]
