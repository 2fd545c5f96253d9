"""What a journal asks for, against statsmodels, scikit-learn, pROC and values worked by hand."""

import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import classifier, has, load, one, refused, view
from scipy import optimize, special, stats
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.proportion import confint_proportions_2indep

import dxduck
from dxduck.analysis.gaps import LEVELS
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.stats import Inference
from dxduck.stats.decisions.gaps import gap_p_value
from dxduck.stats.estimators import estimator
from dxduck.stats.measures import calibration
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design

approx = pytest.approx
N = 240
FLOORS = {"specificity_from": 0.85, "at_specificity": 0.9, "at_sensitivity": 0.8}

_random = np.random.default_rng(13)
ILL = _random.random(N) < 0.35
_hardness = _random.normal(size=N)
A, B = (special.expit(skill * ILL + _hardness + _random.normal(size=N) - 1) for skill in (2, 1.2))
B = B.round(1).clip(0.05, 0.95)  # ties
SITE = np.where(np.arange(N) < 150, "north", "south")
FAMILY = np.arange(N) // 3


@pytest.fixture(scope="module")
def models(empty_file, tmp_path_factory):
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("models")))
    classifier(study, ILL * 1, a=A, b=B)
    study.cases(pd.DataFrame({"site": SITE, "family": FAMILY}), case_by_order=True)
    return study


def of(name, truth, scores, units=None, **floors):
    metric = registry.require(name, Level.DIAGNOSIS).settled(FLOORS | floors)
    return estimator(
        metric,
        Answers.of(Entries.of_classifier(truth, scores).cut_at(0.5), Design.of(len(truth), units)),
    )


def glm(name, truth, scores, **fitting):
    """Return statsmodels' value and standard error."""
    logits, family = special.logit(scores), sm.families.Binomial()
    if name == "calibration_slope":
        model = sm.GLM(truth * 1, sm.add_constant(logits), family)
    else:
        model = sm.GLM(truth * 1, np.ones(len(truth)), family, offset=logits)
    fit = model.fit(tol=1e-13, **fitting)
    return fit.params[-1], fit.bse[-1]


CALIBRATION = pytest.mark.parametrize("name", ["calibration_slope", "calibration_intercept"])


@CALIBRATION
def test_calibration_is_statsmodels_fit_with_the_larger_of_its_two_errors(models, name):
    rows = models.summary(ci=True, resamples=100)
    for scores, row in zip((A, B), rows.to_dict("records"), strict=True):
        value, by_model = glm(name, ILL, scores)
        margin = stats.norm.ppf(0.975) * max(by_model, glm(name, ILL, scores, cov_type="HC0")[1])
        found = [row[name + end] for end in ("", "_low", "_high")]
        assert found == approx([value, value - margin, value + margin], abs=1e-6)


def test_the_demos_screening_study_has_its_known_calibration(screening):
    rows = screening.summary()[["calibration_slope", "calibration_intercept"]].round(2)
    assert rows.to_numpy().tolist() == [[1.03, 0.08], [2.0, 0.25]]


@CALIBRATION
def test_one_step_without_a_cluster_is_near_the_refit(name):
    own = of(name, ILL, A, FAMILY)
    refits = own.at((FAMILY[:, None] != np.unique(FAMILY)) * 1.0)
    assert refits[0] == approx(glm(name, ILL[3:], A[3:])[0], abs=1e-7)
    assert own.left_out() == approx(refits, abs=0.005)
    assert own.left_out().std() == approx(refits.std(), rel=0.03)


@CALIBRATION
def test_merging_neighbours_leaves_a_large_fit_as_it_is(name):
    random = np.random.default_rng(1)
    scores = special.expit(random.normal(-1, 2, calibration._BINS + 1))
    truth = random.random(len(scores)) < scores**0.8
    assert of(name, truth, scores).value == approx(glm(name, truth, scores)[0], abs=1e-7)


def test_probabilities_in_a_narrow_band_have_a_steep_slope():
    narrow = special.expit(special.logit(A) / 1e4)
    wide = of("calibration_slope", ILL, A).value
    assert of("calibration_slope", ILL, narrow).value == approx(1e4 * wide, rel=1e-6)


def test_degenerate_data_gets_a_reason_and_no_number(study, cli):
    sources = {
        "separates": [0.9, 0.6, 0.6, 0.2],
        "certain": [1.0, 0.2, 0.6, 0.1],
        "constant": [0.3] * 4,
        "ratings": [5, 2, 3, 1],
        "silent_on_well": [0.9, 0.2, 0.3, 0.1],
    }
    rows = classifier(study, [1, 1, 0, 0], **sources).summary(ci=True).set_index("source")
    for source, reason in {
        "separates": "calibration_slope: perfect separation",
        "certain": "calibration_slope, calibration_intercept: a probability of exactly 0 or 1",
        "constant": "calibration_slope: every case has the same probability",
        "ratings": "calibration_intercept: the source has no scores from 0 to 1",
    }.items():
        assert reason in rows.loc[source, "caveats"]
        assert rows.loc[source].filter(like="calibration_slope").isna().all()
    assert rows.loc["constant", "calibration_intercept"] == approx(-special.logit(0.3))
    assert "lr_positive: no false positive" in rows.loc["silent_on_well", "caveats"]
    assert "lr_negative: 0 for want of any false negative" in rows.loc["separates", "caveats"]
    assert "perfect separation" in cli.run(f"summary {study.path}").stdout
    [test] = study.compare("separates", "silent_on_well", metric="calibration_slope").itertuples()
    assert np.isnan(test.p_value)
    assert "perfect separation" in test.note


def test_a_group_with_one_class_says_so(study):
    classifier(study, [1, 0, 1, 0, 0, 0], a=[0.9, 0.6, 0.4, 0.2, 0.7, 0.1])
    study.cases(pd.DataFrame({"ward": list("xxxxyy")}), case_by_order=True)
    _, well = study.summary(by="ward", ci=True, resamples=100, **FLOORS).to_dict("records")
    clause, _ = next(c for c in well["caveats"].split("; ") if "no positive case" in c).split(":")
    for name in ("sensitivity", "auc", "calibration_slope", "partial_auc", "lr_positive"):
        assert name in clause.split(", ")
        assert np.isnan([well[name], well[f"{name}_gap_p"]]).all()
    assert (
        "ppv, npv, f1, kappa: no guide to the source where the cases have one class"
        in well["caveats"]
    )
    assert np.isnan(well["ppv_gap_p"])
    assert 0 < well["specificity_gap_p"] <= 1


def test_an_unlisted_diagnosis_has_no_calibration(study):
    lists = {1: [("flu", 0.8), ("gout", 0.1)], 2: [("flu", 0.4)], 3: [("flu", 0.3)]}
    flu, gout = load(study, {1: "flu", 2: "gout", 3: "flu"}, a=lists).diagnoses().itertuples()
    expected = glm("calibration_slope", np.array([1, 0, 1]), np.array([0.8, 0.4, 0.3]))[0]
    assert flu.calibration_slope == approx(expected, abs=1e-6)
    assert np.isnan(gout.calibration_slope)
    assert "a case that does not list it has probability 0" in gout.caveats


def test_no_source_is_best_at_a_metric_with_no_better_end(models):
    with refused("is best at 1"):
        models.leaderboard(metric="calibration_slope")
    with refused("--fail-on needs a metric with a better end"):
        models.diff("a", "b", fail_on="calibration_intercept")


@pytest.mark.quick
def test_the_partial_area_by_hand(study):
    # The curve rises to 1/2 at once, and the tie takes it straight to 1 at a quarter.
    classifier(study, [1, 1, 0, 0, 0, 0], a=[4, 3, 3, 2, 1, 1])
    row = one(study, "partial_auc", "specificity_from = 0.8")
    area = 0.2 * (0.5 + 0.9) / 2
    has(row, partial_auc=area, partial_auc_standardised=(1 + (area - 0.02) / 0.18) / 2)


def test_the_partial_area_is_scikit_learns_in_the_view_and_at_any_floor(models):
    for source, scores in (("a", A), ("b", B)):
        for row in view(models, "partial_auc", f"source = '{source}'"):
            expected = roc_auc_score(ILL, scores, max_fpr=1 - row["specificity_from"])
            assert row["partial_auc_standardised"] == approx(expected, abs=1e-12)
    rows = models.summary(specificity_from=0.875)
    expected = [roc_auc_score(ILL, scores, max_fpr=0.125) for scores in (A, B)]
    assert list(rows["partial_auc_standardised"]) == approx(expected, abs=1e-12)
    assert set(rows["specificity_from"]) == {0.875}


def test_each_diagnosis_of_a_list_has_the_views_partial_area(demo):
    rows = demo.diagnoses(specificity_from=0.9).dropna(subset="partial_auc")
    held = demo.sql("from partial_auc where specificity_from = 0.9 and partial_auc is not null")
    both = rows.merge(held, on=["source", "reference", "diagnosis"])
    assert len(both) == len(rows) == len(held) > 20
    assert list(both["partial_auc_x"]) == approx(list(both["partial_auc_y"]), abs=1e-12)


def test_both_scales_of_the_partial_area_have_one_test(models):
    names = ["partial_auc", "partial_auc_standardised"]
    raw, scaled = models.compare("a", "b", metric=names, specificity_from=0.85).itertuples()
    assert raw.p_value == approx(scaled.p_value, rel=1e-4)
    assert scaled.difference == approx(raw.difference / (2 * (0.15 - 0.15**2 / 2)))
    assert "partial_auc" in set(models.compare("a", "b", specificity_from=0.85)["metric"])
    board = models.leaderboard(specificity_from=0.85, resamples=100)
    assert list(board["estimate"]) == approx([raw.estimate_a, raw.estimate_b])


def test_a_floor_is_asked_for_and_checked(models, demo):
    with refused("partial_auc needs --specificity-from"):
        models.compare("a", "b", metric="partial_auc")
    with refused("--at-specificity is a fraction"):
        models.summary(at_specificity=90)
    with refused("belongs to one diagnosis.*dxduck diagnoses"):
        demo.summary(specificity_from=0.9)
    with refused("Name it with --diagnosis"):
        demo.compare("program", "physicians", specificity_from=0.9)


@pytest.mark.parametrize("floor", [0.5, 0.8, 0.9, 0.99])
def test_with_no_ties_an_operating_point_is_the_best_threshold_that_keeps_its_floor(floor):
    fpr, tpr, _ = roc_curve(ILL, A, drop_intermediate=False)
    found = of("sensitivity_at_specificity", ILL, A, at_specificity=floor).value
    assert found == approx(tpr[fpr <= 1 - floor + 1e-12].max())
    found = of("specificity_at_sensitivity", ILL, A, at_sensitivity=floor).value
    assert found == approx(1 - fpr[tpr >= floor - 1e-12].min())


def test_with_ties_it_lies_on_the_line_between_two_thresholds():
    fpr, tpr, _ = roc_curve(ILL, B)
    own = of("sensitivity_at_specificity", ILL, B)
    assert own.value == approx(np.interp(0.1, fpr, tpr))
    assert of("specificity_at_sensitivity", ILL, B).value == approx(1 - np.interp(0.8, tpr, fpr))
    weights = np.column_stack([np.ones(N), np.arange(N) % 3])
    fpr, tpr, _ = roc_curve(ILL, B, sample_weight=weights[:, 1])
    assert own.at(weights) == approx([own.value, np.interp(0.1, fpr, tpr)])


def test_its_interval_has_linnets_variance_which_counts_the_threshold():
    """Two unit normals 1.5 apart (Linnet, Stat Med 6:147, 1987)."""
    grid = special.ndtri((np.arange(4000) + 0.5) / 4000)
    truth = np.repeat([True, False], len(grid))
    own = of("sensitivity_at_specificity", truth, np.append(grid + 1.5, grid))
    cut = special.ndtri(0.9)
    rate, slope = special.ndtr(1.5 - cut), stats.norm.pdf(cut - 1.5) / stats.norm.pdf(cut)
    se = np.sqrt((rate * (1 - rate) + slope**2 * 0.09) / len(grid))
    low, high = own.interval(Inference())
    assert (high - low) / 2 == approx(1.96 * se, rel=0.02)
    assert own.left_out().std() * np.sqrt(len(truth)) == approx(se, rel=0.02)
    assert se > 1.5 * np.sqrt(rate * (1 - rate) / len(grid))  # that of a fixed threshold


def test_threshold_gives_the_summarys_point_and_interval(models):
    [row] = models.summary(source="a", ci=True, resamples=100, **FLOORS).to_dict("records")
    for rate, metric, goal in [
        ("sensitivity", "sensitivity_at_specificity", {"min_specificity": 0.9}),
        ("specificity", "specificity_at_sensitivity", {"min_recall": 0.8}),
    ]:
        point = models.threshold("a", **goal).iloc[0]
        for end in ("", "_low", "_high"):
            assert point[rate + end] == approx(row[metric + end])
        tied = models.threshold("b", **goal).iloc[0]
        on_line = of(metric, ILL, B)
        caveats = models.summary(**FLOORS)["caveats"].fillna("")
        assert list(caveats.str.contains(f"{metric}.*between two thresholds")) == [False, True]
        assert tied[f"{rate}_low"] < tied[rate] < on_line.value < tied[f"{rate}_high"]
    with refused("--ci needs one diagnosis, and as the whole goal"):
        models.threshold("b", ci=True, goal="youden")


def test_likelihood_ratios_have_simels_intervals(models):
    [row] = models.summary(source="a", ci=True, resamples=100).to_dict("records")
    for name, ill, well in (("lr_positive", "tp", "fp"), ("lr_negative", "fn", "tn")):
        counts = row[ill], ILL.sum(), row[well], (~ILL).sum()
        expected = confint_proportions_2indep(*counts, method="log", compare="ratio")
        assert (row[f"{name}_low"], row[f"{name}_high"]) == approx(expected)


def test_a_gap_of_rates_is_tested_by_newcombes_interval(models):
    north, south = models.summary(source="b", by="site", ci=True, resamples=100).to_dict("records")
    counts = [n for row in (south, north) for n in (row["tn"], row["tn"] + row["fp"])]

    def nearer_end(alpha):
        ends = confint_proportions_2indep(*counts, method="newcomb", alpha=alpha)
        return ends[int(south["specificity_gap"] < 0)]

    assert south["specificity_gap_p"] == approx(optimize.brentq(nearer_end, 1e-9, 0.9999), abs=0.02)
    assert np.isnan(north["specificity_gap_p"])


def test_a_gaps_p_value_agrees_with_its_interval_and_not_with_the_level(models):
    asked = {"by": "site", "ci": True, "cluster": "family", "resamples": 100, **FLOORS}
    rows, strict = (
        models.summary(level=each, **asked).query("group == 'south'") for each in (0.6, 0.99)
    )
    outcomes = set()
    for gap in (column.removesuffix("_p") for column in rows if column.endswith("_gap_p")):
        excludes = (rows[f"{gap}_low"] > 0) | (rows[f"{gap}_high"] < 0)
        assert list(excludes) == list(rows[f"{gap}_p"] < 0.4), gap
        assert list(rows[f"{gap}_p"]) == approx(list(strict[f"{gap}_p"]), nan_ok=True), gap
        outcomes |= set(excludes)
    assert outcomes == {True, False}
    assert not any("@" in column for column in rows)
    each = models.diagnoses(**asked).query("group == 'south'")
    assert list(each["lr_positive_gap_p"]) == approx(list(rows["lr_positive_gap_p"]))


def test_a_gaps_p_value_follows_an_interval_with_heavy_tails():
    gap = np.array([0.5, -2.0, 4.0, 7.0, 0.0])
    intervals = {
        level: gap + np.outer([-1, 1], stats.t.isf((1 - level) / 2, 4)) for level in LEVELS
    }
    assert gap_p_value(intervals, gap) == approx(2 * stats.t.sf(abs(gap), 4), rel=0.25)


def test_compare_by_group_is_compare_within_each_with_one_correction(models):
    asked = {"metric": ["auc", "calibration_slope"], "cluster": "family"}
    rows = models.compare("a", "b", by="site", **asked)
    alone = [models.compare("a", "b", where=f"site = '{s}'", **asked) for s in ("north", "south")]
    assert list(rows["group"]) == ["north", "north", "south", "south"]
    for column in ("difference", "ci_low", "p_value", "n_cases"):
        assert list(rows[column]) == approx(list(pd.concat(alone)[column]))
    assert rows["p_adjusted"].min() == approx(4 * rows["p_value"].min())


def test_a_panels_measures_are_the_mean_of_its_readers(study):
    rows = pd.DataFrame({"case_id": range(N), "ill": ILL * 1, "arm": "unaided"})
    readings = {"r1": A, "r2": B, "r3": (A + B) / 2}
    rows = pd.concat(rows.assign(reader=name, p=scores) for name, scores in readings.items())
    study.load(rows, layout="binary", label="ill", score="p", source_column="arm", reader="reader")
    [row] = study.summary(ci=True, **FLOORS).to_dict("records")
    for name in ("calibration_slope", *(metric.name for metric in registry.ON_REQUEST)):
        assert row[name] == approx(np.mean([of(name, ILL, p).value for p in readings.values()]))
        assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]


def test_a_mean_says_which_members_it_lacks(study):
    rows = pd.DataFrame({"case_id": range(4), "ill": [1, 1, 0, 0], "arm": "unaided"})
    readings = {"r1": [0.9, 0.8, 0.2, 0.1], "r2": [0.9, 0.4, 0.6, 0.1], "r3": [0.7, 0.3, 0.6, 0.2]}
    rows = pd.concat(rows.assign(reader=name, p=scores) for name, scores in readings.items())
    study.load(rows, layout="binary", label="ill", score="p", source_column="arm", reader="reader")
    [caveats] = study.summary()["caveats"]
    assert "lr_positive: no false positive to divide by in 1 of 3 members" in caveats
    assert "a mean leaves out any member with no value" in caveats


def test_asah_has_procs_partial_areas_points_and_gap(shared, cli):
    """The values are pROC 1.18's. It takes the gap's p from t, .617, and the statistic is its D."""
    file = f"a.duckdb {shared}/asah/asah.csv"
    scores = "--score wfns --score s100b --score ndka"
    cli.run(f"load {file} --layout binary --label outcome --positive Poor {scores}")
    cli.run(f"cases {file}")
    floors = "--specificity-from 0.9 --at-specificity 0.9 --at-sensitivity 0.9"
    rows = pd.DataFrame(cli.rows(f"summary a.duckdb {floors}"))
    assert list(rows["partial_auc"]) == approx([0.0107046070461, 0.0327574525745, 0.0334417344173])
    standardised = [0.530024247611, 0.646091855655, 0.649693339039]
    assert list(rows["partial_auc_standardised"]) == approx(standardised)
    assert list(rows["sensitivity_at_specificity"]) == approx([8 / 41, 16 / 41, 0.517073170732])
    assert list(rows["specificity_at_sensitivity"]) == approx([1 / 6, 0.230555555556, 0.5625])
    for command in ("summary", "diagnoses"):
        _, male = cli.rows(f"{command} a.duckdb --source s100b --by gender --ci --resamples 100")
        has(male, auc_gap=0.772727272727 - 0.72, auc_gap_p=2 * stats.norm.sf(0.501880774327))
