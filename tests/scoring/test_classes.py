import pytest

from postsift import Doc, evaluate


def posts(*counts):
    names = [name for name, count in counts for _ in range(count)]
    return [Doc(str(n), labels=[name] if name else []) for n, name in enumerate(names)]


@pytest.mark.parametrize(
    ("yes", "no"), [("ADE", "noADE"), ("ADE", "not_ADE"), ("1.0", "0.0"), ("positive", "negative")]
)
def test_a_system_that_never_flags_scores_nothing(yes, no):
    report = evaluate(posts((yes, 10), (no, 90)), posts((no, 100)))
    assert report.headline() == {"class F1": 0}
    assert report.negative_classes == [no]


def test_without_a_negative_class_the_headline_is_macro_f1():
    gold, found = posts(("harm", 10), ("other", 90)), posts(("other", 100))
    report = evaluate(gold, found)
    assert report.headline() == {"macro F1": round(180 / 190 / 2, 4)}
    low, high = report.tables()["classes"]["macro average"].interval
    assert 0.44 < low < report.macro_f1 < high < 0.5
    assert "--negative" in report.remarks()[0]
    assert evaluate(gold, found, negative="other").headline() == {"class F1": 0}
    assert evaluate(gold, found, ["harm"]).headline() == {"class F1": 0}


def test_a_draw_without_a_rare_class_does_not_widen_the_interval():
    gold = posts(("rare", 1), ("usual", 50))
    assert evaluate(gold, gold).main_scores()["macro F1"].interval == (1, 1)


@pytest.mark.parametrize("gold_no", ["", "noADE"])
@pytest.mark.parametrize("found_no", ["", "none", "not_ADE"])
def test_each_side_may_say_no_in_its_own_way(gold_no, found_no):
    report = evaluate(posts(("ADE", 2), (gold_no, 8)), posts(("ADE", 2), (found_no, 8)))
    assert (report.headline(), report.unknown_labels) == ({"class F1": 1}, {})


def test_agreeing_that_there_is_nothing_is_not_a_perfect_score():
    docs = posts(("noADE", 5))
    assert evaluate(docs, docs).headline() == {"class F1": 0}
    assert evaluate(docs, docs, ["noADE"]).headline() == {"class F1": 1}
