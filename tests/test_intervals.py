"""Each default interval and test, against the same method worked out in plain loops."""

from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats
from sklearn.metrics import average_precision_score, cohen_kappa_score, roc_auc_score
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from dxduck.analysis.gaps import with_gaps
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level
from dxduck.stats import Inference
from dxduck.stats.classical import methods
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.on_curve import OnCurve
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design

approx = pytest.approx
N, WIDTH, DRAWS = 60, 4, 100
INFERENCE = Inference(seed=3, resamples=DRAWS)
Z, T = stats.norm.ppf(0.975), stats.t.ppf(0.975, N - 1)

_random = np.random.default_rng(8)
TRUTH = _random.random((N, WIDTH)) < 0.35
A, B = (special.expit(_random.normal(skill * TRUTH - 0.5)).round(2) for skill in (1.5, 0.9))
ONE, CUT = (slice(None), slice(1)), 0.5


def answers(truth, scores, units=None):
    case, diagnosis = np.indices(truth.shape).reshape(2, -1)
    level = scores.ravel()
    return Answers.of(
        Entries(*truth.shape, case, diagnosis, level, level >= CUT, truth.ravel()),
        Design.of(len(truth), units),
    )


def of(name, truth, scores, units=None):
    level = Level.DIAGNOSIS if truth.shape[1] == 1 else Level.SOURCE
    return estimator(registry.require(name, level), answers(truth, scores, units))


def compared(name, truth, a, b, units=None, method=None):
    first, second = (of(name, truth, scores, units) for scores in (a, b))
    method = methods.choose_method(first.metric, method, first.design)
    result = first.test(second, method, INFERENCE)
    return result.ci_low, result.ci_high, result.p_value


def wilson_at(rate, se, quantile=T):
    n = rate * (1 - rate) / se**2
    return proportion_confint(rate * n, n, 2 * stats.norm.sf(quantile), "wilson")


def wald(centre, se, df=N - 1):
    margin = stats.t.ppf(0.975, df) * se
    return centre - margin, centre + margin, 2 * stats.t.sf(abs(centre) / se, df)


def cells(truth, scores):
    called = scores >= CUT
    return [(x & y).sum(axis=0) for x in (called, ~called) for y in (truth, ~truth)]


def specificity(truth, scores):
    tp, fp, _, tn = cells(truth, scores)
    return np.average(tn / (tn + fp), weights=tp + fp) if (tp + fp).any() else 1


def weighted_curve(truth, scores):
    levels = np.unique(scores)[::-1]
    x = [1 - specificity(truth, (scores >= level) * 1.0) for level in levels]
    return [0, *x, 1], [0, *((scores >= level)[truth].mean() for level in levels), 1]


def f1(truth, scores):
    tp, fp, fn, _ = cells(truth, scores)
    return np.mean(2 * tp / (2 * tp + fp + fn))


PLAIN = {
    "sensitivity": lambda truth, scores: (scores >= CUT)[truth].mean(),
    "ppv": lambda truth, scores: truth[scores >= CUT].mean(),
    "specificity": specificity,
    "macro_f1": f1,
    "f1": f1,
    "auc": lambda truth, scores: np.trapezoid(*weighted_curve(truth, scores)[::-1]),
    "macro_auc": lambda truth, scores: np.mean(
        [
            stats.mannwhitneyu(s[t], s[~t], method="asymptotic").statistic / t.sum() / (~t).sum()
            for t, s in zip(truth.T, scores.T, strict=True)
        ]
    ),
    "macro_average_precision": lambda truth, scores: np.mean(
        [
            np.mean([t[s >= level].mean() for level in s[t]])
            for t, s in zip(truth.T, scores.T, strict=True)
        ]
    ),
    "listed_average_precision": lambda truth, scores: np.mean(
        [truth[scores >= level].mean() for level in scores[truth]]
    ),
}
PLAIN["average_precision"] = PLAIN["macro_average_precision"]


def jackknifed(statistic):
    """Return the estimate, its bias and its standard error."""
    whole = statistic(np.arange(N))
    left_out = np.array([statistic(np.delete(np.arange(N), case)) for case in range(N)])
    return whole, (N - 1) * (left_out.mean() - whole), sqrt((N - 1) * left_out.var())


def resampled(statistic, by_halves=False):
    random = np.random.default_rng(INFERENCE.seed)
    if by_halves:
        samples = [np.flatnonzero(kept) for kept in (random.random((N, DRAWS)) < 0.5).T]
    else:
        samples = random.integers(N, size=(DRAWS, N), dtype=np.int32)
    whole, draws = statistic(np.arange(N)), np.array([statistic(rows) for rows in samples])
    return whole, draws.mean() - whole, sqrt(N / (N - 1) * draws.var())


def plainly(name, truth, a, b=None):
    def statistic(rows):
        value = PLAIN[name](truth[rows], a[rows])
        return value if b is None else value - PLAIN[name](truth[rows], b[rows])

    return statistic


@pytest.mark.parametrize("name", ["sensitivity", "ppv", "specificity", "macro_f1"])
def test_a_pooled_rate_follows_the_jackknife(name):
    rate, bias, se = jackknifed(plainly(name, TRUTH, A))
    centre = rate - bias if name == "specificity" else rate
    n = {"sensitivity": TRUTH.any(axis=1).sum(), "ppv": (A >= CUT).any(axis=1).sum()}.get(name, N)
    if name == "macro_f1":
        n = (TRUTH | (A >= CUT)).any(axis=1).sum()
    expected = wilson_at(centre, se, stats.t.ppf(0.975, n - 1))
    assert of(name, TRUTH, A).interval(INFERENCE) == approx(expected)
    lead, bias, se = jackknifed(plainly(name, TRUTH, A, B))
    assert compared(name, TRUTH, A, B) == approx(wald(lead - bias * (name != "macro_f1"), se))


def test_the_weighted_area_is_corrected_for_the_bootstraps_bias():
    a, b = A.round(1), B.round(1)
    area, bias, se = resampled(plainly("auc", TRUTH, a))
    assert of("auc", TRUTH, a).interval(INFERENCE) == approx(wilson_at(area - bias, se), abs=1e-5)
    lead, bias, se = resampled(plainly("auc", TRUTH, a, b))
    assert compared("auc", TRUTH, a, b) == approx(wald(lead - bias, se), abs=1e-5)


@pytest.mark.parametrize("name", ["macro_auc", "macro_average_precision", "average_precision"])
def test_areas_of_few_positives_are_resampled_by_halves(name):
    truth, a, b = (each[ONE] if name == "average_precision" else each for each in (TRUTH, A, B))
    area, _, se = resampled(plainly(name, truth, a), by_halves=True)
    library = roc_auc_score if name == "macro_auc" else average_precision_score
    assert area == approx(library(truth, a))
    expected = wilson_at(area, se, stats.t.ppf(0.975, min(N, truth.sum()) - 1))
    assert of(name, truth, a).interval(INFERENCE) == approx(expected, abs=1e-5)
    lead, _, se = resampled(plainly(name, truth, a, b), by_halves=True)
    assert compared(name, truth, a, b) == approx(wald(lead, se), abs=1e-5)


def test_listed_average_precision_and_f1_follow_the_plain_bootstrap():
    name = "listed_average_precision"
    area, _, se = resampled(plainly(name, TRUTH, A))
    assert of(name, TRUTH, A).interval(INFERENCE) == approx(wilson_at(area, se), abs=1e-5)
    for each, data in ((name, (TRUTH, A, B)), ("f1", (TRUTH[ONE], A[ONE], B[ONE]))):
        lead, _, se = resampled(plainly(each, *data))
        assert compared(each, *data) == approx(wald(lead, se), abs=1e-5)


def test_on_curve_resamples_the_curve_and_the_point():
    truth, a, b = TRUTH[:, 0], A[:, 0], B[:, 0]

    def lead(rows):
        ill, well = a[rows][truth[rows]], a[rows][~truth[rows]]
        levels = [2, *np.unique(a[rows])[::-1]]
        x, y = ([np.mean(side >= level) for level in levels] for side in (well, ill))
        called = b[rows] >= CUT
        return np.interp(called[~truth[rows]].mean(), x, y) - called[truth[rows]].mean()

    estimate, _, se = resampled(lead)
    sides = [answers(TRUTH[ONE], s[ONE]) for s in (A, B)]
    curve, point = (OnCurve(registry.find("sensitivity"), side, sides[1]) for side in sides)
    result = curve.test(point, "bootstrap", INFERENCE)
    assert result.difference == approx(estimate)
    # In single precision, a resample's point can fall on the other side of a step.
    assert result.ci_high - result.ci_low == approx(2 * T * se, rel=0.05)


def test_means_over_cases_take_their_standard_error():
    lengths, errors = (A >= CUT).sum(axis=1), (A - TRUTH)[:, 0] ** 2
    mean, dispersion = lengths.mean(), stats.sem(lengths) ** 2 / lengths.mean()
    expected = sorted(np.roots([1, -2 * mean - T**2 * dispersion, mean**2]))  # a score interval
    assert of("mean_list_length", TRUTH, A).interval(INFERENCE) == approx(tuple(expected))
    shares = ((A >= CUT) & TRUTH).sum(axis=1)[lengths > 0] / lengths[lengths > 0]
    se = sqrt((N - 1) / N * len(shares) / (len(shares) - 1)) * stats.sem(shares)
    expected = wilson_at(shares.mean(), se, stats.t.ppf(0.975, len(shares) - 1))
    assert of("relevance", TRUTH, A).interval(INFERENCE) == approx(expected)

    low, high = wilson_at(errors.mean(), stats.sem(errors))
    unseen = errors.mean() + Z**2 / (N + Z**2) * (1 - errors.mean())
    assert of("brier", TRUTH[ONE], A[ONE]).interval(INFERENCE) == approx((low, max(high, unseen)))
    test = stats.ttest_rel(errors, (B - TRUTH)[:, 0] ** 2)
    found = compared("brier", TRUTH[ONE], A[ONE], B[ONE])
    assert found == approx((*test.confidence_interval(), test.pvalue))


def test_a_clustered_proportion_takes_the_variance_of_its_clusters():
    units = np.repeat(np.arange(N), 3)
    truth, scores = np.repeat(TRUTH[ONE], 3, axis=0), np.repeat(A[ONE], 3, axis=0)
    right = ((scores >= CUT) == truth).ravel() * 1.0
    fit = sm.OLS(right, np.ones(3 * N)).fit(cov_type="cluster", cov_kwds={"groups": units})
    found = of("accuracy", truth, scores, units).interval(INFERENCE)
    assert found == approx(wilson_at(right.mean(), fit.bse[0]))
    copied = of("kappa", truth, scores, units).interval(INFERENCE)
    assert copied == approx(of("kappa", TRUTH[ONE], A[ONE]).interval(INFERENCE), abs=0.025)


def test_delong_equals_his_placements_pair_by_pair():
    truth = TRUTH[:, 0]
    wins_a, wins_b = (np.sign(s[truth, :1] - s[~truth, 0]) / 2 + 0.5 for s in (A, B))

    def se(wins):
        return np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))

    area = wins_a.mean()
    margin = Z * se(wins_a) / (area * (1 - area))
    expected = special.expit(special.logit(area) + np.array([-margin, margin]))
    assert of("auc", TRUTH[ONE], A[ONE]).interval(INFERENCE) == approx(expected)
    expected = wald(area - wins_b.mean(), se(wins_a - wins_b), df=1e12)
    assert compared("auc", TRUTH[ONE], A[ONE], B[ONE]) == approx(expected)


def classifier(tp, fp, fn, tn):
    rows = np.repeat([[1, 1], [0, 1], [1, 0], [0, 0]], [tp, fp, fn, tn], axis=0)
    return rows[:, :1] == 1, rows[:, 1:] * 1.0


@pytest.mark.parametrize("table", [(30, 12, 4, 70), (3, 1, 2, 40), (5, 9, 0, 20)])
@pytest.mark.parametrize(
    "metric",
    [m for m in registry.PER_DIAGNOSIS if isinstance(m.form, forms.OfTable)],
    ids=lambda metric: metric.name,
)
def test_a_function_of_the_table_reaches_its_extremes_over_wilsons_bounds(metric, table):
    tp, fp, fn, tn = table

    def bound(right, wrong, z):
        n = right + wrong
        wilson = (right + z**2 / 2 + z * np.sqrt(right * wrong / n + z**2 / 4)) / (n + z**2)
        if not (wrong == 1 and n >= 20 and isinstance(metric.form, forms.LikelihoodRatio)):
            return wilson
        poisson = stats.gamma.ppf(2 * stats.norm.sf(abs(z)), 1) / n
        return np.where(z > 0, np.maximum(wilson, 1 - poisson), wilson)

    up, around = np.meshgrid(np.linspace(0, np.pi, 200), np.linspace(0, 2 * np.pi, 400))
    ill = bound(tp + fn, fp + tn, Z * np.cos(up))
    found = bound(tp, fn, Z * np.sin(up) * np.cos(around))
    cleared = bound(tn, fp, Z * np.sin(up) * np.sin(around))
    values = metric.form.formula(
        ill * found, (1 - ill) * (1 - cleared), ill * (1 - found), (1 - ill) * cleared
    )
    interval = of(metric.name, *classifier(*table)).interval(INFERENCE)
    assert interval == approx((values.min(), values.max()), rel=2e-3, abs=1e-3)


def test_those_intervals_agree_with_koopmans_and_fleisss():
    data = classifier(150, 60, 40, 350)
    koopman = confint_proportions_2indep(150, 190, 60, 410, "score", "ratio", correction=False)
    assert of("lr_positive", *data).interval(INFERENCE) == approx(koopman, rel=0.01)
    fleiss = cohens_kappa([[150, 60], [40, 350]])
    expected = fleiss.kappa_low, fleiss.kappa_upp
    assert of("kappa", *data).interval(INFERENCE) == approx(expected, abs=0.005)


def test_mover_agrees_with_the_jackknife_in_a_large_study():
    random = np.random.default_rng(1)
    truth = random.random((2000, 1)) < 0.3
    shared = random.normal(size=truth.shape)
    a, b = (skill * truth + shared + random.normal(size=truth.shape) for skill in (2, 1.8))
    rows = np.hstack([truth, a >= CUT, b >= CUT])
    _, first, counts = np.unique(rows, axis=0, return_index=True, return_counts=True)

    def lead(kept):
        return np.subtract(*(cohen_kappa_score(kept[:, 0], kept[:, side]) for side in (1, 2)))

    left_out = np.repeat([lead(np.delete(rows, row, axis=0)) for row in first], counts)
    expected = wald(lead(rows), sqrt(1999 * left_out.var()), df=1e12)
    assert compared("kappa", truth, a, b) == approx(expected, rel=0.03, abs=5e-4)


def test_the_score_test_gives_kosinskis_statistics_on_the_coronary_data():
    # Weiner's counts: truth, then the clinical history and the exercise test, as paired calls.
    counts = [473, 81, 29, 25, 22, 44, 46, 151]
    rows = np.repeat([[t, a, b] for t in (1, 0) for a in (1, 0) for b in (1, 0)], counts, axis=0)
    truth, a, b = rows[:, :1] == 1, rows[:, 1:2] * 1.0, rows[:, 2:] * 1.0
    for name, statistic in (("ppv", 0.807), ("npv", 22.502)):
        low, high, p_value = compared(name, truth, a, b)
        assert stats.chi2.isf(p_value, 1) == approx(statistic, abs=1e-3)
        assert (low < 0 < high) == (p_value > 0.05)


def test_one_right_call_is_no_evidence():
    truth, many = classifier(10, 10, 10, 10)
    one = (np.arange(40) == 0)[:, None] * 1.0
    low, high, p_value = compared("ppv", truth, many, one)
    assert p_value == approx(11 / 21)  # twice half the chance that the one call is a right one
    assert low < 0 < high
    for options in ({"method": "bootstrap"}, {"units": np.arange(40) // 2}):
        assert np.isnan(compared("ppv", truth, many, one, **options)).all()


def test_a_perfect_source_is_allowed_the_errors_that_it_could_have_made():
    truth, perfect = classifier(12, 0, 0, 12)
    other = np.where(np.arange(24)[:, None] < 4, 0, perfect)
    se = stats.sem([1] * 4 + [0] * 8)

    def below(z):  # unseen cases could lower the perfect source by 1, and raise the other by 1/3
        return np.hypot(z * se, z**2 / (12 + z**2) * np.hypot(1, 1 / 3))

    t, reach = stats.t.ppf(0.975, 11), optimize.brentq(lambda z: below(z) - 1 / 3, 0, 9)
    above = np.hypot(t * se, t**2 / (12 + t**2) * 2 / 3)
    expected = 1 / 3 - below(t), 1 / 3 + above, 2 * stats.t.sf(reach, 11)
    assert compared("sensitivity", truth, perfect, other, method="t") == approx(expected)


def test_a_few_alike_cases_leave_a_wide_interval():
    entries = answers(np.eye(2, dtype=bool)[[0, 1, 0]], np.ones((3, 2)))
    values = np.array([0.5, 0.5, 0.49])
    mean = estimator(registry.find("relevance"), replace(entries, case_values=lambda _: values))
    unseen = Z**2 / (3 + Z**2)
    low = values.mean() * (1 - unseen)
    assert mean.interval(INFERENCE) == approx((low, low + unseen))


def test_a_macro_mean_does_not_trust_diagnoses_with_one_case():
    truth = np.eye(4, dtype=bool)[[0] * 57 + [1, 2, 3]]
    scores = np.where(np.arange(N)[:, None] < 1, 0, truth * 1.0)
    low, _ = of("macro_sensitivity", truth, scores).interval(INFERENCE)
    assert low < 0.75  # each of three single cases could have been missed


def test_the_gaps_of_weighted_measures_are_between_their_corrected_values():
    bounds = {"": [0.90, 0.80], "_low": [0.90, 0.82], "_high": [0.96, 0.90]}
    columns = {name + end: v for name in ("specificity", "auc") for end, v in bounds.items()}
    rows = pd.DataFrame({"source": "a", "group": ["F", "M"], "n_cases": [50, 40], **columns})
    lists, single = (with_gaps(rows.assign(n_diagnoses=n)).iloc[1] for n in (9, 1))
    for name in ("specificity", "auc"):
        ends = [f"{name}_gap{end}" for end in bounds]
        assert list(lists[ends]) == approx([-0.1, -0.07 - 0.05, -0.07 + 0.05])
        assert list(single[ends]) == approx([-0.1, -0.1 - np.hypot(0.02, 0.06), -0.1 + 0.1])


def test_the_gap_of_a_ratio_is_not_clipped():
    bounds = {"lr_positive": [9, 4], "lr_positive_low": [6, 3], "lr_positive_high": [13, 8]}
    rows = pd.DataFrame({"source": "a", "group": ["F", "M"], "n_cases": [50, 40], **bounds})
    gap = with_gaps(rows).iloc[1]
    assert (gap["lr_positive_gap_low"], gap["lr_positive_gap_high"]) == approx((-5 - 17**0.5, 0))
