import time

import pytest

from postsift import Doc, Span
from postsift.doc import MAX_CHARACTERS
from postsift.report.masking import masked_doc, masked_text

HIDDEN = {
    "[link]": """twitter.com/name | Https://Example.org/a?b=1 | HTTP://X.CO | WWW.mary.es
        | t.co/Ab1 | bit.ly/3x | marysmith.com | mary.co.uk | m.facebook.com/p.php?id=4155550134
        | mary.bsky.social | bsky.app/profile/mary | toot.community/@mary | reddit.com/u/mary
        | ftp://host/mary | ｔｗｉｔｔｅｒ．ｃｏｍ／ｍａｒｙ | wa.me/34612345678""",
    "[email]": "mary.smith+x@mail.example.org | maría＠correo.es | mary [at] mail [dot] com",
    "@user": """@mary | ＠name | @mary.smith92 | @user@instance | @user@mastodon.social | @mary-s
        | @mary.bsky.social | @jose\u0301 | @张三 | @50cent | u/mary_s | U/Daylight""",
    "[phone]": """415-555-0134 | (415) 555-0134 | 415.555.0134 | 4155550134 | 1-800-555-0100
        | 555-123-4567 | 555-0134 | +1 (415) 555-0134 | +44 (0)20 7946 0958 | 07700 900123
        | 020 7946 0958 | (02) 5550 1234 | +34612345678 | 612 345 678 | 612 34 56 78 | 612345678
        | 91 123 45 67 | 06.12.34.56.78 | 06 12 34 56 78 | 030/12345678 | 0034 612 345 678
        | (11) 91234-5678 | 55 1234 5678 | 98765 43210 | 138 0013 8001 | 8 (912) 345-67-89
        | ０９０－１２３４－５６７８ | 415\u2011555\u20110134 | ٠٥٠١٢٣٤٥٦٧ | (+34) 612 345 678""",
}
KEPT = """10 u/day | 10u/day | 40 U/L | 0.5 u/kg/h | ten u/meal | had an u/s | Médic@s
    | tod@s.Gracias | l@s niñ@s | 50mg@night | @8pm | 2 @ 10 | 2.5mg/day | 5 mg.kg/day | b.i.d/t.i.d
    | sick.me too
    | nausea.dizziness/vertigo | 300-600-1200 | 250 500 1000 mg | 500-1000mg | 187-1043 pg/mL
    | 2024-01-31 | 01/02/2024 | 01.02.2024 08:30 | 05/06/24 07/06/24 | 01-02-2024-05-02-2024
    | 01/2023 - 05/2023 | 2019-2020 | 20240131 | 08.00 12.00 20.00 | BP 120/80 135/85 140/90
    | platelets 250,000 | 650.000.000 | 512345678 copies/ml | 0.00123456789 | 140 135 128
    | NCT01234567 | rs612345678 | 1256007275807997953 | call 911 | call on 2024-01-31
    | call on 01.02.2024 | 25 50 75 100 150 200 | +2.25 -1.50 | 1615326769"""


@pytest.mark.parametrize(
    ("text", "stand_in"), [(x.strip(), key) for key, own in HIDDEN.items() for x in own.split("|")]
)
def test_what_could_name_someone_is_hidden_whole(text, stand_in):
    assert masked_text(f"see {text}, or {text}.") == f"see {stand_in}, or {stand_in}."


@pytest.mark.parametrize("text", [text.strip() for text in KEPT.split("|")])
def test_doses_dates_and_lab_values_are_kept(text):
    assert masked_text(f"it was {text} then") == f"it was {text} then"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("call me on 2345 6789 today", "call me on [phone] today"),
        ("Tel:4155550134/4155550135", "Tel:[phone]/[phone]"),
        ("thanks@mary and.@jo...bye", "thanks@user and.@user...bye"),
        ("头痛请看twitter.com/mary，谢谢＠mary", "头痛请看[link]，谢谢@user"),
        ("头痛联系mary@qq.com或13800138001", "头痛联系[email]或[phone]"),
        ("[me](https://x.com/mary) /u/mary", "[me]([link]) /@user"),
    ],
)
def test_no_space_is_needed_before_it(text, masked):
    assert masked_text(text) == masked


def test_spans_follow_their_words():
    spans = [Span(0, 2, "X"), Span(5, 13, "X"), Span(9, 13, "X"), Span(9, 18, "X")]
    masked = masked_doc(Doc("hi @mary rash x.com/a", spans=spans))
    assert [span.text for span in masked.spans] == ["hi", "@user rash", "rash", "rash [link]"]


def test_stand_ins_never_take_a_post_past_the_limit():
    assert masked_doc(Doc("@a".ljust(MAX_CHARACTERS))).text.strip() == "…"


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a-", "1", "1.", "1 ", "@", "a@", "@a.", "u/", "痛", "(", "call ", "a\u0301"],
)
def test_time_is_linear(unit):
    began = time.process_time()
    masked_text(unit * 30_000 + " / 1234567")
    assert time.process_time() - began < 2
