"""Prediction-powered means and differences, on arrays. All data are synthetic."""

import numpy as np
import pytest
from scenarios import audit as scenario

from dxduck.stats import Inference, audit, paired_t, wilson
from dxduck.stats.audit import Audited
from dxduck.stats.results import DEFAULT


def noisy(n_cases, n_audited, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(n_cases) < 0.6) * 1.0
    return Audited(np.where(random.random(n_cases) < 0.15, 1 - truth, truth), truth[:n_audited])


@pytest.mark.quick
def test_a_strict_judge_by_hand():
    # Of 10 audited cases the judge accepts 4, rightly, and misses 3 of the other 6. So the
    # study's 8 accepted cases and half of its other 32 are hits.
    values = Audited(np.repeat([1.0, 0, 1, 0], [4, 6, 4, 26]), np.repeat([1.0, 0], [7, 3]))
    assert values.weight == pytest.approx(0.5)
    assert audit.mean(values) == pytest.approx(24 / 40)
    of_study = (2.1 / 9 + (6.4 / 39 - 2.4 / 9) / 4) / 40
    of_audit = (1 / 10 - 1 / 40) * (1.5 + 1) / 8
    assert values.corrected().se ** 2 == pytest.approx(of_study + of_audit)


def test_cases_come_in_any_order_and_those_with_no_value_are_skipped():
    values = Audited.of(np.array([0, np.nan, 1, 0.5]), np.array([np.nan, np.nan, 0, 1]))
    assert (list(values.judged), list(values.truth)) == ([1, 0.5, 0], [0, 1])


def test_an_audit_of_every_case_is_the_ordinary_analysis():
    a, b = noisy(200, 200), noisy(200, 200, seed=1)
    assert audit.mean(a) == pytest.approx(a.truth.mean())
    assert audit.interval(a, DEFAULT) == pytest.approx(wilson(a.truth.sum(), 200), abs=1e-3)
    found, ordinary = audit.paired(a, b, DEFAULT), paired_t(a.truth, b.truth)
    for field in ("difference", "ci_low", "ci_high", "p_value"):
        assert getattr(found, field) == pytest.approx(getattr(ordinary, field))


def test_no_disagreement_is_no_proof_of_a_perfect_judge():
    judged = np.tile([1.0, 0], 5000)
    low, high = audit.interval(Audited(judged, judged[:20]), DEFAULT)
    assert min(0.5 - low, high - 0.5) > 0.1
    same = Audited(judged, judged[:20])
    assert audit.paired(same, same, DEFAULT).ci_high > 0.1


def test_a_judge_who_tells_nothing_leaves_the_audit_alone():
    truth = np.repeat([1.0, 0], [30, 10])
    for judged in (np.zeros(200), np.append(1 - truth, np.ones(160))):
        values = Audited(judged, truth)
        assert audit.mean(values) == 0.75
        assert audit.interval(values, DEFAULT) == pytest.approx(wilson(30, 40), abs=0.01)


def test_values_stay_within_their_range():
    judged = np.repeat([0, 0.5, 1], [1, 11, 100])
    values = Audited(judged, np.repeat([0.0, 1], [1, 11]))
    assert values.estimate > 1
    low, high = audit.interval(values, DEFAULT)
    assert 0 < low < audit.mean(values) == high == 1


@pytest.mark.parametrize("n_audited", [0, 1, 9])
def test_too_few_audited_cases_give_no_interval_or_test(n_audited):
    a, b = noisy(50, n_audited), noisy(50, n_audited, seed=1)
    result = audit.paired(a, b, DEFAULT)
    assert np.isnan([*audit.interval(a, DEFAULT), result.ci_low, result.p_value]).all()
    assert f"only {n_audited} audited case" in result.note


def test_a_one_sided_test_halves_the_p_value():
    a, b = noisy(200, 40), noisy(200, 40, seed=1)
    both, greater, less = (
        audit.paired(a, b, Inference(alternative=each)) for each in ("two-sided", "greater", "less")
    )
    assert 2 * min(greater.p_value, less.p_value) == pytest.approx(both.p_value)


def test_large_audits_agree_with_ppi_python():
    ppi = pytest.importorskip("ppi_py", reason="ppi-python is in the extra `benchmark`")
    a, b = noisy(10_000, 2000), noisy(10_000, 2000, seed=1)
    test = audit.paired(a, b, DEFAULT)
    for values, ours in ((a, audit.interval(a, DEFAULT)), (a - b, (test.ci_low, test.ci_high))):
        arrays = values.truth, values.judged[:2000], values.judged[2000:]
        assert audit.mean(values) == pytest.approx(
            ppi.ppi_mean_pointestimate(*arrays).item(), abs=5e-4
        )
        assert ours == pytest.approx(np.ravel(ppi.ppi_mean_ci(*arrays, alpha=0.05)), abs=5e-4)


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
    for each in scenario.simulate(judge, metric, rate, 3000, n_for_width=30).values():
        assert each.coverage >= 93
        assert each.false_positives <= 6.5
        assert max(each.width, each.difference_width) < (0.8 if judge == "good" else 1.1)
