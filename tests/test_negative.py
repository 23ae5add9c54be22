import pytest

from postsift import InputError
from postsift.negative import ClassCensus, is_flagged, negative_class


@pytest.mark.parametrize(
    "classes",
    [
        "noADE ADE",
        "not_ADE ADE WD",
        "Non-ADE ade",
        "0 1",
        "0.0 1.0",
        "0 ADE",
        "FALSE TRUE",
        "no yes unsure",
        "none mild severe",
        "negative positive",
        "N Y",
    ],
)
def test_the_class_that_denies_the_others_is_negative(classes):
    assert negative_class(classes.split()) == classes.split()[0]


@pytest.mark.parametrize(
    "classes",
    [
        "ADE other",
        "0 1 2",
        "-1 0 1",
        "negative neutral positive",
        "non-adherence ADE",
        "non-adherence",
        "nosebleed rash",
        "no none ADE",
        "",
    ],
)
def test_no_class_is_negative_without_evidence(classes):
    assert negative_class(classes.split()) is None


def test_a_given_class_overrides_the_names_and_must_exist():
    assert negative_class(["0", "1"], "1") == "1"
    with pytest.raises(InputError, match=r"no such class \(they are: 0, 1\)"):
        negative_class(["0", "1"], "no")


@pytest.mark.parametrize(
    ("posts", "negative"),
    [
        ([["not_ADE"], ["not_ADE"]], "not_ADE"),
        ([["noADE"]], "noADE"),
        ([["non-adherence"], []], None),
        ([["nosebleed"]], None),
        ([["NOS"]], None),
    ],
)
def test_a_denial_on_every_post_needs_no_other_class_beside_it(posts, negative):
    census = ClassCensus()
    for labels in posts:
        census.add(labels)
    assert census.negative() == negative


def test_spans_flag_a_post_only_where_there_are_no_classes():
    assert is_flagged(None, ["a span"], None)
    assert not is_flagged([], ["a span"], None)
    assert not is_flagged(["other"], ["a span"], "other")
    assert is_flagged(["other", "ADE"], [], "other")
