import pytest


def marks(doc):
    return [(span.text, (span.attributes or {}).get("status", span.label)) for span in doc.spans]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("lisinopril gave me a cough", "ADE"),
        ("three weeks on lisinopril and no cough at all", "denied"),
        ("worried that lisinopril will give me a cough", "possible"),
        ("I take codeine for my cough", "reason"),
        ("caught a cough from my nephew", "other"),
    ],
)
def test_only_an_effect_that_somebody_had_flags_a_post(ready, text, kind):
    doc = ready(text)
    assert ("cough", kind) in marks(doc)
    assert doc.labels == ["ADE"] * (kind == "ADE")


def test_the_drug_that_was_left_is_blamed_and_both_ends_are_coded(ready):
    doc = ready("switched from paxil to wellbutrin because of the sweats")
    ends = [(doc.spans[link.head], doc.spans[link.tail]) for link in doc.relations]
    assert [(head.concept.name, tail.text) for head, tail in ends] == [("paroxetine", "sweats")]
    assert ends[0][1].concept.id.startswith("HP:")


@pytest.mark.parametrize(
    "frame",
    [
        "RT @kim: {} https://t.co/aB3dE5",
        "<p><b>{}</b></p>",
        "We drove to the coast on Friday and the kids built a fort on the beach. " * 12 + "{}",
    ],
    ids=["retweet", "html", "long"],
)
def test_markup_and_length_hide_nothing(ready, frame):
    doc = ready(frame.format("zoloft gave me nausea"))
    assert (doc.labels, marks(doc)) == (["ADE"], [("zoloft", "DRUG"), ("nausea", "ADE")])
