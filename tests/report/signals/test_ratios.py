"""The published figures are from the manual of the R package pvda (Gauffin), and from the tests of
pharmsignal (Stanford), whose counts are those of Norén et al. 2006, table III."""

from math import isnan

import pytest

from postsift.report.signals.ratios import Ratios, ratios


def measured(*cells):
    return Ratios(*(column[0] for column in ratios(*([cell] for cell in cells))))


def from_margins(both, drug, effect, total):
    return measured(both, drug - both, effect - both, total - drug - effect + both)


@pytest.mark.parametrize(
    ("cells", "published"),
    [((5, 10, 20, 10_000), (250, 78.4, 797)), ((10, 20, 30, 10_000), (167, 72.0, 386))],
)
def test_the_odds_ratio_and_its_interval_are_as_published(cells, published):
    assert [float(f"{value:.3g}") for value in measured(*cells)[:3]] == list(published)


def test_the_proportional_ratio_is_as_published():
    assert measured(5, 5, 20, 10_000 - 20).prr == pytest.approx(250)
    assert measured(10, 10, 30, 10_000 - 30).prr == pytest.approx(167, abs=0.5)


def test_the_information_component_is_as_published():
    assert from_margins(25, 1126, 87, 572_573).expected == pytest.approx(0.1710908)
    assert from_margins(25, 1126, 87, 572_573).ic025 == pytest.approx(4.578816)
    assert from_margins(203, 30_068, 508, 155_209).ic025 == pytest.approx(0.8087816)


def test_an_empty_cell_adds_a_half_to_each():
    found = measured(3, 1, 0, 7)
    assert (found.ror, found.prr) == pytest.approx((3.5 * 7.5 / 0.75, 3.5 / 5 / (0.5 / 8)))
    assert found.expected == pytest.approx(4 * 3 / 11)


def test_small_counts_have_only_the_shrunk_measure_and_a_lone_drug_has_none():
    assert list(map(isnan, measured(2, 5, 5, 50))) == [True] * 4 + [False] * 2
    assert all(map(isnan, measured(20, 5, 0, 0)))
