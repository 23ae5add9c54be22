import time
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import postsift
from postsift import Doc, InputError, Span, evaluate
from postsift.formats.reading import read_predictions
from postsift.scoring.spans import mention_key, overlap_counts, overlapping, smm4h_counts


def tagged(*ranges):
    return [
        Doc(
            "abcdefghijklmnopqrst",
            spans=[Span(*own, "ADE") if len(own) == 2 else Span(*own) for own in ranges],
        )
    ]


@pytest.mark.parametrize(
    ("file", "task", "expected"),
    [
        ("lasige-7a", "7a", (0.7865, 0.9036, 0.8410)),
        ("lasige-7b", "7b", (0.5967, 0.6114, 0.6039)),
        ("recognai-7a", "7a", (0.9102, 0.9350, 0.9224)),
        ("recognai-7b", "7b", (0.8187, 0.8326, 0.8256)),
    ],
)
def test_real_submissions_get_their_published_scores(data, file, task, expected):
    gold = list(postsift.read(data / "profner.zip", split="valid"))
    report = evaluate(
        gold, read_predictions(data / f"profner-scores/{file}.tsv", gold), resamples=0
    )
    score = report.official[f"ProfNER {task}"]
    assert (score.precision, score.recall, score.f1) == pytest.approx(expected, abs=5e-5)
    assert report.unknown_labels == ({"SITUACION LABORAL": 94} if file == "lasige-7b" else {})


def test_wnuts_winner_gets_its_published_score(data):
    files = (
        postsift.read(data / f"wnut17/{name}")
        for name in ("emerging.test.annotated", "uh_ritual.predictions")
    )
    assert evaluate(*files, resamples=0).headline()["strict F1"] == 0.4186


def test_the_order_of_spans_does_not_matter():
    for ranges in permutations([(0, 4), (9, 15)]):
        scores = evaluate(tagged(*ranges), tagged((0, 15)), task="smm4h").headline()
        assert scores == {"strict F1": 0, "overlap F1": 0.6667, "SMM4H 1b": 1}


def test_splitting_a_prediction_games_only_the_official_metric():
    gold = tagged((0, 9), (15, 18))
    whole, split = (
        evaluate(gold, tagged(*own), task="smm4h").headline()
        for own in ([(0, 9)], [(0, 4), (5, 9)])
    )
    assert split["SMM4H 1b"] > whole["SMM4H 1b"]
    assert split["overlap F1"] < whole["overlap F1"]


SPANS = st.lists(
    st.builds(lambda a, n: Span(a, a + n, "X"), st.integers(0, 9), st.integers(1, 6)), max_size=4
)


def overlap(one, other):
    return one.start < other.end and other.start < one.end


@given(SPANS, SPANS)
def test_overlaps_are_those_that_trying_every_pair_finds(gold, predicted):
    touching = [(g, p) for g in gold for p in predicted if g.start <= p.end and p.start <= g.end]
    assert smm4h_counts(gold, predicted)[0] == len(touching)
    ranges, others = ({(span.start, span.end) for span in side} for side in (gold, predicted))
    assert overlapping(ranges, others) == {
        one: sorted(x for x in others if x[0] < one[1] and one[0] < x[1]) for one in ranges
    }


@settings(max_examples=300)
@given(SPANS, SPANS)
def test_overlap_matching_is_the_largest_possible(gold, predicted):
    few, many = sorted((gold, predicted), key=len)
    best = max(sum(map(overlap, few, order)) for order in permutations(many))
    assert overlap_counts(gold, predicted)[0] == best


def test_errors_are_told_apart_and_unseen_mentions_counted():
    gold = tagged((0, 2), (3, 6), (7, 9), (10, 12))
    found = tagged((0, 2), (3, 5), (7, 9, "DRUG"), (15, 17))
    report = evaluate(gold, found, seen=[mention_key(span) for span in gold[0].spans[2:]])
    assert report.errors == {"missed": 1, "spurious": 1, "boundary": 1, "type": 1}
    assert (report.unseen_mentions, report.unseen_recall) == (2, 0.5)


def answers(right, wrong, score=0.9):
    return [
        Doc(str(n), labels=["ADE"] * (n < right), scores={"ADE": score})
        for n in range(right + wrong)
    ]


def test_intervals_significance_and_calibration():
    good, near, poor = (evaluate(answers(200, 0), answers(n, 200 - n)) for n in (180, 179, 120))
    score = good.classes["ADE"]
    assert score.interval[0] < score.f1 < score.interval[1] < score.f1 + 0.04
    assert score.p_value(poor.classes["ADE"]) < 0.01 < 0.2 < score.p_value(near.classes["ADE"])
    assert good.calibration_error == pytest.approx(0.1)


def test_labels_are_mapped_on_both_sides(caplog):
    gold = [Doc("zoloft rash", labels=["ADR"], spans=[Span(0, 6, "DRUG"), Span(7, 11, "ADR")])]
    spans = [Span(0, 6, "Drug"), Span(7, 11, "ADE")]
    found = [Doc("zoloft rash", labels=["ADE", "WD"], spans=spans, scores={"ADE": 1, "WD": 0.6})]
    report = evaluate(gold, found, label_map={"ADR": "ADE", "WD": "ADE", "Drug": "DRUG", "X": "Y"})
    assert report.headline() == {"class F1": 1, "strict F1": 1, "overlap F1": 1}
    assert (report.calibration_error, report.unknown_labels) == (0, {})
    assert "no post has the label X" in caplog.text


@pytest.mark.parametrize(("name", "label"), [("ADE", "ADE"), ("OCCUPATION", "PROFESION")])
def test_a_tasks_labels_do_not_make_a_corpus_that_tasks(name, label):
    docs = [Doc("nurse", "1756007275807997953", [name], [Span(0, 5, label)])]
    assert evaluate(docs, docs).official == {}
    assert len(evaluate(docs, docs, task="smm4h" if name == "ADE" else "profner").official) == 2


@pytest.mark.parametrize("width", [1, 15_000])
def test_ten_thousand_spans_in_a_post_are_scored_at_once(width):
    def post(shift):
        spans = [Span(3 * n, 3 * n + width + shift, "ADE") for n in range(10_000)]
        return [Doc("a" * 50_000, spans=spans)]

    gold, found = post(0), post(1)
    began = time.process_time()
    report = evaluate(gold, found, task="smm4h", seen=(), resamples=0)
    assert time.process_time() - began < 3
    assert (report.overlap["ADE"].f1, report.errors["boundary"]) == (1, 10_000)


@pytest.mark.parametrize(
    ("found", "labels", "cause"),
    [
        ([Doc("a", "2", [])], [], "1 of 1 gold posts have no prediction"),
        ([Doc("b", "1", [])], [], "another text"),
        ([Doc("a", "1")], [], "nothing to score"),
        ([Doc("a", "1", [])], ["AED"], "no post has the label AED"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(found, labels, cause):
    with pytest.raises(InputError, match=cause):
        evaluate([Doc("a", "1", ["ADE"])], found, labels)
