"""The tests on arrays, against values by hand, scipy, statsmodels and scikit-learn."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest
import statsmodels.api as sm
from helpers import refused
from scipy import stats as scipy_stats
from sklearn.metrics import average_precision_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from dxduck import stats
from dxduck.metrics import registry
from dxduck.stats import Inference
from dxduck.stats.classical import roc
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.curves import Areas, Curve, UsualOutput
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance import resampling
from dxduck.stats.variance.design import Design

approx = pytest.approx
SIDES = ["two-sided", "greater", "less"]


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def random_entries(rng, n=30, width=5):
    truth, listed = rng.random((n, width)) < 0.3, rng.random((n, width)) < 0.5
    truth[:, 0], truth[1:, 1] = True, True  # no negative case, and only one
    level = np.where(listed, rng.integers(0, 6, (n, width)), np.nan)
    case, diagnosis = np.nonzero(truth | listed)
    return Entries(
        n,
        width,
        case,
        diagnosis,
        level[case, diagnosis],
        level[case, diagnosis] > 1,
        truth[case, diagnosis],
    )


def repeated(entries, counts):
    """The entries of a study in which each case occurs so many times."""
    cases = np.repeat(np.arange(entries.n_cases), counts)
    case, row = np.nonzero(cases[:, None] == entries.case)
    arrays = (entries.diagnosis, entries.level, entries.is_usual, entries.is_reference)
    return Entries(len(cases), entries.n_diagnoses, case, *(each[row] for each in arrays))


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.quick
def test_t_and_wilcoxon_equal_scipy(rng, side):
    inference = Inference(0.9, side)
    for n, how in [(25, "exact"), (400, "asymptotic")]:
        a, b = rng.normal(0.2, 1, n), rng.normal(0, 1, n)
        ours, theirs = (
            stats.paired_t(a, b, inference),
            scipy_stats.ttest_rel(a, b, alternative=side),
        )
        assert (ours.statistic, ours.p_value) == approx(tuple(theirs))
        assert (ours.ci_low, ours.ci_high) == approx(tuple(theirs.confidence_interval(0.9)))
        ranked = stats.wilcoxon(a, b, inference)
        theirs = scipy_stats.wilcoxon(a, b, alternative=side, method=how)
        assert (ranked.statistic, ranked.p_value) == approx(tuple(theirs))
        assert ours.p_wilcoxon == ranked.p_value


def test_wilcoxon_ties_despite_float_noise_and_keeps_far_tails():
    assert stats.wilcoxon([1] * 6 + [1 / 3], [2 / 3] * 7).p_value == approx(0.125)
    assert stats.wilcoxon(range(1, 61), [0] * 60).p_value == 2**-59


@pytest.mark.parametrize("test", [stats.paired_t, stats.wilcoxon, stats.mcnemar])
def test_identical_sources_give_p_1(test):
    assert test([0, 1] * 7, [0, 1] * 7).p_value == 1


def test_equal_differences_and_missing_values():
    result = stats.paired_t([1, 1, 1, None], [0, 0, 0, 1])
    assert (result.p_value, result.n_cases) == (0.25, 3)
    assert "1 case without both values" in result.note
    assert np.isnan(stats.paired_t([1], [0]).p_value)


def test_the_clustered_t_test_is_the_t_test_of_equal_clusters_means(rng):
    a, b, clusters = rng.random(60), rng.random(60), np.repeat(range(12), 5)
    theirs = scipy_stats.ttest_1samp((a - b).reshape(12, 5).mean(axis=1), 0)
    result = stats.paired_t(a, b, clusters=clusters)
    assert (result.statistic, result.p_value) == approx(tuple(theirs))
    fit = sm.OLS(a - b, np.ones(60)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert result.statistic == approx(fit.tvalues[0])


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.quick
def test_mcnemar_equals_statsmodels(exact):
    a, b = [1] * 29 + [0] * 11, [1] * 20 + [0] * 9 + [1] * 2 + [0] * 9
    ours, theirs = stats.mcnemar(a, b, exact=exact), mcnemar([[20, 9], [2, 9]], exact, False)
    assert (ours.statistic, ours.p_value) == approx((theirs.statistic, theirs.pvalue))
    assert stats.mcnemar(a, b, Inference(alternative="greater"), exact).p_value == approx(
        ours.p_value / 2
    )


def test_tangos_interval_as_fagerland_lydersen_and_laake_print_it():
    # Statistics in Medicine 33:2850 (2014): 1 and 7 discordant pairs of 21.
    result = stats.mcnemar([1] + [0] * 20, [0] + [1] * 7 + [0] * 13)
    assert (result.ci_low, result.ci_high) == approx((-0.517, -0.026), abs=5e-4)


@pytest.mark.quick
def test_unpaired_tests_wilson_and_holm_equal_the_libraries():
    table = [[12, 5], [6, 11]]
    assert stats.chi2(table).p_value == approx(scipy_stats.chi2_contingency(table, False).pvalue)
    result = stats.fisher(table)
    assert result.p_value == approx(scipy_stats.fisher_exact(table).pvalue)
    assert (result.ci_low, result.ci_high) == approx(
        confint_proportions_2indep(12, 17, 6, 17, "newcomb")
    )
    assert stats.wilson(3, 17) == approx(proportion_confint(3, 17, method="wilson"))
    p_values = [0.01, 0.04, 0.03, 0.6]
    assert stats.holm([*p_values, np.nan])[:4] == approx(multipletests(p_values, method="holm")[1])


def test_delong_survives_large_and_tiny_samples(rng):
    truth = np.arange(100_000) % 2 == 1
    low, high = roc.delong_interval(truth, rng.normal(truth), None, Inference())
    assert 0.005 < high - low < 0.007
    tiny = stats.delong([1, 0, 0, 0], [0.6, 0.2, 0.4, 0.8], [1, 0, 0, 0])
    assert tiny.estimate_a == approx(2 / 3)
    assert np.isnan([tiny.ci_low, tiny.p_value]).all()
    low, high = roc.delong_interval(truth[:20], truth[:20] * 1.0, None, Inference())
    assert 0.6 < low < 0.9 < high == 1


def test_copies_of_a_case_in_one_cluster_add_nothing_to_delong(rng):
    truth = np.arange(80) % 2
    columns = [truth, rng.normal(truth), rng.normal(truth / 2)]
    copied = stats.delong(
        *(np.repeat(each, 3) for each in columns), clusters=np.repeat(range(80), 3)
    )
    assert copied.statistic == approx(stats.delong(*columns).statistic)


@pytest.mark.quick
def test_the_tests_of_areas_agree_on_binormal_scores(rng):
    truth, shared = np.arange(600) % 2, rng.normal(size=600)
    a, b = (shift * truth + shared + rng.normal(size=600) for shift in (1.6, 1.3))
    tests = [test(truth, a, b) for test in (stats.delong, stats.hanley_mcneil, stats.bootstrap_auc)]
    assert [test.statistic for test in tests] == approx([tests[0].statistic] * 3, rel=0.08)
    assert {round(test.estimate_a, 12) for test in tests} == {round(roc_auc_score(truth, a), 12)}


def test_weights_act_as_repeated_cases(rng):
    entries, counts = random_entries(rng), rng.integers(0, 3, 30)
    copy, weights = repeated(entries, counts), counts[:, None] * 1.0
    once = np.ones((copy.n_cases, 1))
    assert Curve(entries).area(weights) == approx(Curve(copy).area(once))
    assert UsualOutput(entries).rates(weights)["specificity"] == approx(
        UsualOutput(copy).rates(once)["specificity"]
    )
    truth, scores = entries.only(3).calls()[0], entries.only(3).scores()
    areas = Areas(entries)
    assert areas.auc(weights)[3] == approx(roc_auc_score(truth, scores, sample_weight=counts))
    assert areas.average_precision(weights)[3] == approx(
        average_precision_score(truth, scores, sample_weight=counts)
    )


@pytest.mark.parametrize(
    "metric",
    [m for m in registry.PER_SOURCE if "jackknife" in m.methods and m.table != "causes"],
    ids=lambda m: m.name,
)
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.quick
def test_the_closed_form_jackknife_equals_leaving_each_out(rng, metric, clustered):
    entries = random_entries(rng, width=7)
    entries = entries.where((entries.diagnosis < 5) | (entries.case == entries.case[-1]))
    units = np.sort(np.append(range(8), rng.integers(0, 8, 22))) if clustered else np.arange(30)
    answers = Answers.of(entries, Design.of(entries.n_cases, units if clustered else None))
    found = estimator(metric, replace(answers, cannot_miss=lambda: np.arange(7) % 2 == 1))
    assert found.left_out() == approx(found.at((units[:, None] != np.unique(units)) * 1.0))


def test_sensitivity_is_read_off_the_curve_by_interpolation():
    entries = Entries.of_classifier(np.array([1, 1, 0, 1, 0], bool), np.array([5.0, 3, 3, 2, 1]))
    found = Curve(entries).sensitivity_at(np.ones((5, 3)), np.array([1, 0.75, 0.5]))
    assert found == approx([1 / 3, 1 / 2, 1])


def test_a_large_study_leaves_out_groups(rng, monkeypatch):
    truth = np.arange(4000) % 2
    columns = truth, rng.normal(truth), rng.normal(0.8 * truth)
    monkeypatch.setattr(resampling, "_LARGE_SIZE", 1000)
    grouped = stats.bootstrap_auc(*columns)
    assert (grouped.method, "20 random groups" in grouped.note) == ("jackknife", True)
    assert grouped.statistic == approx(stats.delong(*columns).statistic, rel=0.35)
    assert (
        stats.bootstrap_auc(*columns, replace(Inference(), seed=1)).statistic != grouped.statistic
    )


def test_run_test_takes_query_results():
    query = "select n % 2 = 0, n % 3 = 0 from range(30) as numbers (n)"
    expected = stats.mcnemar(np.arange(30) % 2 == 0, np.arange(30) % 3 == 0).p_value
    for rows in (duckdb.sql(query), duckdb.sql(query).df(), duckdb.sql(query).fetchall()):
        assert stats.run_test(rows, "mcnemar").p_value == expected
    assert (
        stats.run_test([[12, 5], [6, 11]], "fisher").p_value
        == stats.fisher([[12, 5], [6, 11]]).p_value
    )
    for rows, method, message in [
        ([[1, 2, 3]], "t", "takes the columns A, B"),
        ([["x", 1]], "t", "not text"),
        ([[2, 1]], "mcnemar", "only true and false"),
    ]:
        with refused(message):
            stats.run_test(rows, method)
