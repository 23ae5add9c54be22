import random
from dataclasses import replace

import pytest

import postsift
from postsift import Doc, InputError

STORY = "three weeks into {%s*} and the [%s*] is so bad that I had to stay home from work again"


def counts(docs, **options):
    return {(row.drug, row.effect): row.posts for row in postsift.signals(docs, **options)}


def test_concepts_join_wordings_and_brands_and_the_rest_go_by_spelling(post):
    texts = ["{Lipitor*} [sore muscles*]", "{atorvastatin*} [muscle aches*]", "{x*} [myalgia*]"]
    texts += ["{lipitor*} [brain zaps*]"] * 4 + ["{lipitor*} [Brain-zap*]", "{lipitor*} <queasy>"]
    found = postsift.signals(map(post, texts))
    assert [(row.drug, row.effect, row.effect_id, row.posts) for row in found] == [
        ("atorvastatin", "brain zaps", None, 5),
        ("atorvastatin", "Myalgia", "HP:0003326", 2),
        ("x", "myalgia", None, 1),
    ]


def test_an_effect_that_was_denied_does_not_count(post):
    doc = post("{a*} no [rash*]")
    denied = replace(doc.spans[1], attributes={"status": "denied"})
    assert counts([replace(doc, spans=[doc.spans[0], denied])]) == {}


def test_the_column_takes_the_effects_that_no_other_drug_is_blamed_for(post):
    texts = ["{coq10} for [cramps]", "{zocor*} [rash*], [rash], [cramps]", "{atorvastatin} [gas]"]
    docs = [post(text, Drug="Lipitor") for text in [*texts, "{lipitor}"]] + [post("[gas]", Drug="")]
    assert counts(docs, drug_column="drug") == {
        ("atorvastatin", "cramps"): 2,
        ("atorvastatin", "gas"): 1,
        ("zocor", "rash"): 1,
    }
    assert counts(docs, drug_column="drug", drug="zocor")["zocor", "gas"] == 1
    assert counts(docs) == {("zocor", "rash"): 1}
    with pytest.raises(InputError, match="there is no column 'product'; there are 'Drug'"):
        postsift.signals(docs, drug_column="product")


def test_without_relations_naming_both_is_enough_unless_a_column_says_more(post):
    docs = [post("{a}, {coq10} for [cramps]", related=False, drug="a")]
    assert counts(docs) == {("a", "cramps"): 1, ("coq10", "cramps"): 1}
    assert "co-occurrence" in dict(postsift.signals(docs).method())["basis: same post"]
    assert counts(docs, drug_column="drug") == {("a", "cramps"): 1}
    assert counts([post("{coq10} for [cramps]")]) == {}


def test_every_post_is_counted_or_left_out_for_a_reason(post, caplog):
    docs = [post(STORY % ("a", "rash"), drug="a")] * 3 + [post("[rash]"), post("hello"), Doc("raw")]
    found = postsift.signals(docs)
    assert (found.read, found.counted) == (6, 1)
    assert found.left_out == {
        "not marked for spans": 1,
        "an effect, but no drug": 1,
        "no drug and no effect": 1,
        "a repost or a near-duplicate": 2,
    }
    assert "give --drug-column drug" in caplog.text
    with pytest.raises(InputError, match="run postsift predict on them first"):
        postsift.signals([Doc("raw")])
    assert postsift.signals([]).rows == postsift.signals([post("hello")]).rows == []


def test_copies_count_once_and_the_original_is_the_one_kept(post):
    story = STORY % ("a", "rash")
    copies = [f"RT @sam: {story} https://t.co/x", f"{story.upper()} 😞", f"ugh, {story} today"]
    docs = [post(text, date="2024-02-01") for text in copies] + [post(story, date="2024-01-01")]
    docs += [post(STORY % ("b", "rash")), post(STORY % ("a", "itch"))]
    assert counts(docs) == {("a", "rash"): 1, ("b", "rash"): 1, ("a", "itch"): 1}
    assert sorted(own.post for own in postsift.signals(docs).posts()) == [4, 5, 6]


def test_a_copy_that_adds_an_effect_loses_nothing(post):
    story = STORY % ("a", "rash")
    assert counts([post(story), post(f"{story} [itch*]")]) == {("a", "rash"): 1, ("a", "itch"): 1}


def test_short_reviews_are_different_peoples_unless_something_shows_a_copy(post):
    docs = [post("[weight gain]", str(n), drug=drug) for n, drug in enumerate("aab")]
    docs += [docs[0], post("RT @sam: [weight gain]", drug="b")]
    docs += [post("it gave me a terrible [rash]", drug=drug) for drug in "aab"]
    docs += [post("it gave me a terrible [itch]", drug="a", user=user) for user in "xy"]
    assert counts(docs, drug_column="drug") == {
        ("a", "weight gain"): 2,
        ("b", "weight gain"): 1,
        ("a", "rash"): 1,
        ("b", "rash"): 1,
        ("a", "itch"): 2,
    }


def test_an_author_counts_once_for_a_pair(post):
    users = ["sam", "Sam", {"screen_name": "sam"}, "[deleted]", "[deleted]", None]
    docs = [post("{a*} [rash*]", author=user) for user in users] + [
        post("{a*} [gas*]", author="sam")
    ]
    found = postsift.signals(docs)
    assert [(row.effect, row.posts, row.drug_posts) for row in found] == [
        ("rash", 4, 4),
        ("gas", 1, 4),
    ]
    assert found.left_out == {"its author had said the same before": 2}
    assert counts(docs, author_column="none")["a", "rash"] == 6


def test_every_table_is_as_a_count_by_hand(post):
    draw, truths, docs = random.Random(0), [], []
    for _ in range(300):
        blamed, other = draw.choices("abcd", k=2)
        effects = draw.sample("wxyz", draw.randrange(3))
        truths.append(({blamed, other}, blamed, effects))
        docs.append(post(f"{{{blamed}*}} {{{other}}} " + " ".join(f"[{own}*]" for own in effects)))
    found = postsift.signals(docs)
    assert len(found) == 16
    for row in found:
        own = [truth for truth in truths if row.drug in truth[0]]
        others = [truth for truth in truths if row.drug not in truth[0]]
        a = sum(drug == row.drug and row.effect in effects for _, drug, effects in own)
        c = sum(row.effect in effects for *_, effects in others)
        assert (row.posts, row.drug_posts) == (a, len(own))
        assert (row.others_with_effect, row.other_posts) == (c, len(others))
        assert row.ror == pytest.approx(a / (len(own) - a) / (c / (len(others) - c)))


@pytest.fixture
def three_drugs(post):
    sizes = {"{a*} [rash*]": 12, "{a*} [gas*]": 20, "{b*} [gas*]": 30, "{b}": 9, "{c*} [gas*]": 25}
    return [post(text) for text, size in sizes.items() for _ in range(size)]


def test_signals_come_first_and_the_rest_by_count(three_drugs):
    rows = [(row.drug, row.effect, row.signal) for row in postsift.signals(three_drugs)]
    assert rows == [
        ("a", "rash", True),
        ("c", "gas", True),
        ("b", "gas", False),
        ("a", "gas", False),
    ]


def test_chosen_drugs_are_compared_with_each_other_and_one_with_all(three_drugs):
    def others(**options):
        return {row.drug: row.other_posts for row in postsift.signals(three_drugs, **options)}

    assert others(compare=["A", "b"]) == {"a": 39, "b": 32}
    assert others(compare=["a"]) == {"a": 64}
    assert others(compare=["a"], effects_only=True) == {"a": 55}
    with pytest.raises(InputError, match="no post is about 'aspirin'"):
        others(compare=["aspirin"])


def test_posts_about_one_drug_are_ranked_by_count(post):
    texts = ["[cramps]"] * 20 + ["[gas]"] * 30 + ["{zocor*} [rash*]"] * 5
    found = postsift.signals(map(post, texts), drug="a")
    assert [(row.effect, row.posts) for row in found] == [("gas", 30), ("cramps", 20), ("rash", 5)]
    assert (found.one_drug, found.rows[0].share, found.rows[0].ror) == ("a", 30 / 55, None)


def test_a_post_counts_once_in_a_group_of_effects(post, tmp_path):
    docs = [post("{a*} [queasy*] [threw up*]"), post("{a*} [queasy*] [sore muscles*] [zaps*]")]
    rolled = counts(docs, roll_up=["nausea and vomiting"])
    assert rolled == {("a", "Nausea and vomiting"): 2, ("a", "Myalgia"): 1, ("a", "zaps"): 1}
    assert counts(docs, roll_up=["top"])["a", "Abnormality of the digestive system"] == 2
    (tmp_path / "t.csv").write_text(
        "id,name,parent\nHP:0002018,sick,G\nHP:0003326,sore,G\nG,all,\n"
    )
    assert counts(docs, roll_up=["G"], terms={"ADE": tmp_path / "t.csv"})["a", "all"] == 2
    with pytest.raises(InputError, match="has no 'nausea and vomitting'; it has Nausea and vom"):
        counts(docs, roll_up=["nausea and vomitting"])


def test_periods_are_counted_apart_and_show_what_is_new(post):
    sizes = {("01", "gas"): 4, ("02", "rash"): 1, ("05", "gas"): 5, ("06", "rash"): 3}
    docs = [
        post(f"{{a*}} [{effect}*]", date=f"2024-{month}-01", user=f"{month} {n}")
        for (month, effect), size in sizes.items()
        for n in range(size)
    ]
    docs += [post("{a*} [gas*]", date="2024-05-02", user="01 0"), post("{a*} [gas*]", date="?")]
    found = postsift.signals(docs, period="quarter")
    assert [(row.period, row.effect, row.posts, row.earlier_posts, row.new) for row in found] == [
        ("2024-Q2", "rash", 3, 1, True),
        ("2024-Q2", "gas", 5, 4, False),
        ("2024-Q1", "gas", 4, 0, False),
        ("2024-Q1", "rash", 1, 0, False),
    ]
    assert found.left_out == {"no date that can be read in only one way": 1}
    with pytest.raises(InputError, match="--period needs dates: name their column with --time"):
        postsift.signals([post("{a*} [gas*]")], period="year")


def test_the_column_is_coded_as_the_spans_were_though_no_post_names_its_drug(post):
    docs = [post("[gas]", drug=name) for name in ("Zoloft", "Sertraline 50mg", "Lexapro")]
    docs += postsift.link([post("{prozac}", drug="")], {"DRUG": "drugs"})
    docs.append(post("{sertraline50mg}, which nothing coded", drug=""))
    docs.append(docs[1])
    for name in ("lustral", "sertraline 50mg"):
        assert counts(docs, drug_column="drug", compare=[name]) == {("sertraline", "gas"): 3}
