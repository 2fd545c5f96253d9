"""Prediction-powered means and differences, on arrays. All data are synthetic."""

import numpy as np
import pytest
from scenarios import audit as scenario

from dxduck.stats import Inference, paired_t, wilson
from dxduck.stats.results import DEFAULT
from dxduck.stats.variance.design import Design

corrected = scenario.corrected


def noisy(n_cases, n_audited, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(n_cases) < 0.6) * 1.0
    return np.where(random.random(n_cases) < 0.15, 1 - truth, truth), truth[:n_audited]


def compared(a, b, inference=DEFAULT):
    design = Design.of(len(a[0]))
    return corrected(*a, design).test(corrected(*b, design), "ppi", inference)


@pytest.mark.quick
def test_a_strict_judge_by_hand():
    # Of 10 audited cases the judge accepts 4, rightly, and misses 3 of the other 6. So the
    # study's 8 accepted cases and half of its other 32 are hits. The weight is a half.
    mean = corrected(np.repeat([1.0, 0, 1, 0], [4, 6, 4, 26]), np.repeat([1.0, 0], [7, 3]))
    assert mean.value == pytest.approx(24 / 40)
    of_study = (2.1 / 9 + (6.4 / 39 - 2.4 / 9) / 4) / 40
    of_audit = (1 / 10 - 1 / 40) * (1.5 + 0.5) / 8
    assert mean.estimate(DEFAULT).variance == pytest.approx(of_study + of_audit)


def test_cases_with_no_value_are_skipped():
    judged, truth = noisy(60, 20)
    mean = corrected(np.r_[np.nan, 1, judged], np.r_[1, np.nan, truth])
    same = corrected(np.r_[judged, 1], truth)
    assert (mean.n_audited, mean.value) == (20, pytest.approx(same.value))
    assert mean.interval(DEFAULT) == pytest.approx(same.interval(DEFAULT))


def test_an_audit_of_every_case_is_the_ordinary_analysis():
    a, b = noisy(200, 200), noisy(200, 200, seed=1)
    assert corrected(*a).value == pytest.approx(a[1].mean())
    assert corrected(*a).interval(DEFAULT) == pytest.approx(wilson(a[1].sum(), 200))
    found, ordinary = compared(a, b), paired_t(a[1], b[1])
    for field in ("difference", "ci_low", "ci_high", "p_value"):
        assert getattr(found, field) == pytest.approx(getattr(ordinary, field))


def test_no_disagreement_is_no_proof_of_a_perfect_judge():
    judged = np.tile([1.0, 0], 5000)
    same = judged, judged[:20]
    low, high = corrected(*same).interval(DEFAULT)
    assert min(0.5 - low, high - 0.5) > 0.1
    assert compared(same, same).ci_high > 0.1


def test_a_judge_who_tells_nothing_leaves_the_audit_alone():
    truth = np.repeat([1.0, 0], [30, 10])
    for judged in (np.zeros(200), np.append(1 - truth, np.ones(160))):
        mean = corrected(judged, truth)
        assert mean.value == 0.75
        assert mean.interval(DEFAULT) == pytest.approx(wilson(30, 40), abs=0.01)


def test_values_stay_within_their_range():
    mean = corrected(np.repeat([0, 0.5, 1], [1, 11, 100]), np.repeat([0.0, 1], [1, 11]))
    assert mean.estimate(DEFAULT).value > 1
    low, high = mean.interval(DEFAULT)
    assert 0 < low < mean.value == high == 1


@pytest.mark.parametrize("n_audited", [0, 1, 9])
def test_too_few_audited_cases_give_no_interval_or_test(n_audited):
    a, b = noisy(50, n_audited), noisy(50, n_audited, seed=1)
    result = compared(a, b)
    assert np.isnan([*corrected(*a).interval(DEFAULT), result.ci_low, result.p_value]).all()
    assert f"only {n_audited} audited case" in result.note


def test_a_one_sided_test_halves_the_p_value():
    a, b = noisy(200, 40), noisy(200, 40, seed=1)
    both, greater, less = (
        compared(a, b, Inference(alternative=each)) for each in ("two-sided", "greater", "less")
    )
    assert 2 * min(greater.p_value, less.p_value) == pytest.approx(both.p_value)


def test_large_audits_agree_with_ppi_python():
    ppi = pytest.importorskip("ppi_py", reason="ppi-python is in the extra `benchmark`")
    a, b = noisy(10_000, 2000), noisy(10_000, 2000, seed=1)
    mean, test = corrected(*a), compared(a, b)
    for (judged, truth), ours in (
        (a, (mean.value, *mean.interval(DEFAULT))),
        ((a[0] - b[0], a[1] - b[1]), (test.difference, test.ci_low, test.ci_high)),
    ):
        arrays = truth, judged[:2000], judged[2000:]
        theirs = np.r_[ppi.ppi_mean_pointestimate(*arrays), *ppi.ppi_mean_ci(*arrays, alpha=0.05)]
        assert ours == pytest.approx(theirs, abs=5e-4)


@pytest.mark.parametrize(
    ("judge", "metric", "rate"),
    [
        ("strict", "top5", 0.9),
        ("lenient", "mrr", 0.5),
        ("good", "top5", 0.5),
        ("good", "mrr", 0.9),
        ("favours A", "top5", 0.5),
    ],
)
def test_audits_hold_their_level(judge, metric, rate):
    for each in scenario.simulate(judge, metric, rate, 200).values():
        # A method at its stated level misses 11% of 200 studies in under 1 run in 1,000.
        assert max(100 - each.coverage, each.false_positives) < 11
        assert max(each.width, each.difference_width) < (0.8 if judge == "good" else 1.1)
