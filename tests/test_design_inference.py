"""Intervals and tests under a stored design. Data are synthetic, or a published study's."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import has, records, refused
from pytest import approx
from scenarios import designs
from sklearn.metrics import average_precision_score, roc_auc_score

import dxduck
from dxduck.metrics import registry
from dxduck.stats import Inference
from dxduck.stats.estimators import estimator
from dxduck.stats.variance.design import Design, Frame, WeightingClasses

_i = np.arange(240)
ROWS = pd.DataFrame({"case_id": _i, "site": _i // 80, "family": _i // 4, "north": _i % 3 == 0})
ROWS["w"], ROWS["ill"] = 1 + _i // 4 % 3 * 1.5, ((_i * _i + _i // 4) % 7 < 3) * 1
ROWS["p"] = _i * 37 % 101 / 101 * 0.6 + 0.3 * ROWS["ill"] + 0.05
ROWS["q"] = _i * 53 % 89 / 89 * 0.7 + 0.2 * ROWS["ill"] + 0.05


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("survey") / "s.duckdb")
    study.load(ROWS[["case_id", "ill", "p", "q"]], layout="binary", label="ill", score=["p", "q"])
    study.cases(ROWS[["case_id", "site", "family", "north", "w"]].astype({"north": int}))
    study.design(weight="w", strata="site", cluster="family")
    return study


@pytest.fixture
def changeable(surveyed, tmp_path):
    return dxduck.open(shutil.copy(surveyed.path, tmp_path))


# The expected values in these three are those of R's survey 4.5, on the same rows, under
# svydesign(~family, strata = ~site, weights = ~w).
def test_estimates_and_standard_errors_equal_the_survey_packages(surveyed):
    [row] = records(surveyed.summary(source="p", ci=True))
    has(row, sensitivity=0.733727810651, sensitivity_se=0.0563073763)
    has(row, ppv=0.680073126143, ppv_se=0.0476833339638)
    has(row, brier=0.148154318204, brier_se=0.00986749827232)
    has(row, lr_positive=2.90556213018, lr_positive_se=0.494763966862)
    has(row, auc=0.885112038958, average_precision=0.869375947901)
    # There, these two are by the stratified jackknife, and the slope's error is the sandwich's.
    assert row["auc_se"] == approx(0.0253307821602, rel=0.02)
    assert row["average_precision_se"] == approx(0.0313716751829, rel=0.02)
    assert row["calibration_slope"] == approx(2.41011830558, abs=1e-6)
    assert 0.252387651185 < row["calibration_slope_se"] < 1.1 * 0.252387651185
    for name, score in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        assert row[name] == approx(score(ROWS["ill"], ROWS["p"], sample_weight=ROWS["w"]))


def test_a_subgroup_and_a_condition_are_domains_of_the_design(surveyed):
    _, group = records(surveyed.summary(source="p", ci=True, by="north"))
    [cohort] = records(surveyed.summary(source="p", ci=True, where="north = 1"))
    for row in (group, cohort):
        has(row, sensitivity=0.819047619048, sensitivity_se=0.0756148098804)
    assert group["sensitivity_gap_low"] < group["sensitivity_gap"] < group["sensitivity_gap_high"]
    assert (group["sensitivity_gap_p"] > 0.05) == (group["sensitivity_gap_low"] < 0)


def test_a_difference_and_a_known_prevalence(changeable):
    [test] = records(changeable.compare("p", "q", metric="sensitivity"))
    has(test, difference=0.110453648915, method="design-based")
    assert test["p_value"] == approx(0.168937644797, abs=0.02)  # svyttest's
    changeable.design(prevalence=0.1)
    [row] = records(changeable.summary(source="p", ci=True))
    has(row, ppv=0.244050814099, ppv_se=0.031415267408)  # postStratify's


def test_every_command_obeys_the_design(changeable, tmp_path, said):
    [row] = records(changeable.summary(source="p", ci=True))
    [own] = records(changeable.diagnoses(source="p", ci=True))
    has(own, **{name: row[name] for name in ("sensitivity", "auc_low", "ppv_high")})
    has(records(changeable.leaderboard())[0], estimate=row["auc"], ci_low=row["auc_low"])
    has(records(changeable.leaderboard(show="omnibus"))[0], method="holm")
    has(records(changeable.diff("q", "p", metric="auc"))[0], estimate_new=row["auc"])
    has(records(changeable.on_curve("q", "p", resamples=100))[0], estimate_b=row["sensitivity"])
    [best] = records(changeable.threshold("p", goal="youden"))
    curve = changeable.curve(source="p", diagnosis="ill")
    assert best["youden"] == approx((curve["sensitivity"] + curve["specificity"] - 1).max())
    page = changeable.report(tmp_path / "r.md", resamples=100).read_text(encoding="utf-8")
    for words in (
        "0.885 (",
        "effective sample size is",
        "within the strata of “site”",
        "by “family”",
    ):
        assert words in page
    assert "DeLong" not in page
    assert "cases are weighted by 'w'" in said()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (lambda s: s.compare("p", "q", metric="auc", method="delong"), "simple random sample"),
        (lambda s: s.summary(ci=True, cluster="north"), "each 'north' to lie in one 'site'"),
        (lambda s: s.summary(ci=True, cluster="site"), "to hold two or more"),
        (lambda s: s.threshold("p", min_recall=0.8, lower_bound=True), "cases as independent"),
        (lambda s: s.diagnoses(test="fisher"), "cannot honour"),
        (lambda s: s.plan(source="p", margin=0.05), "sizes a simple sample"),
    ],
)
def test_what_assumes_a_simple_sample_is_refused(surveyed, command, message):
    with refused(message):
        command(surveyed)


def test_a_design_that_a_later_load_spoils_gives_no_number(changeable):
    late = pd.DataFrame({"case_id": [*ROWS["case_id"], 999], "ill": [*ROWS["ill"], 1], "r": 0.5})
    changeable.load(late, layout="binary", label="ill", score="r", replace=True)
    for command in (changeable.summary, changeable.leaderboard):
        with refused("gives no result against 'ill'"):
            command()


@pytest.mark.parametrize("name", designs.POPULATIONS)
@pytest.mark.quick
def test_scaling_all_weights_changes_no_estimate_or_interval(name):
    population, inference = designs.POPULATIONS[name], Inference(resamples=100)
    [[answers], _], _ = designs.study(population, ("weights",), 120, np.random.default_rng(0))
    frame = answers.design.frame
    small = replace(answers, design=Design(replace(frame, base_weights=frame.base_weights / 977)))
    for metric in population.metrics:
        a, b = (estimator(metric, each) for each in (answers, small))
        found = (b.value, *b.interval(inference))
        assert found == approx((a.value, *a.interval(inference)), abs=1e-6), metric.name


@pytest.mark.quick
def test_slopes_through_estimated_weights_are_the_finite_differences():
    random, n = np.random.default_rng(1), 30
    y, cells, is_kept = random.random(n), np.arange(n) % 3, random.random(n) < 0.7
    shares = WeightingClasses((y > 0.5) * 1, is_kept, np.array([0.9, 0.1]))
    frame = Frame(n, None, 1 + random.random(n), None, (WeightingClasses(cells, is_kept), shares))

    def mean(counts):
        weights = frame.reweighted(counts)
        return y @ weights / weights.sum(axis=0)

    slopes = frame.weights * (y - mean(np.ones((n, 1)))) / frame.weights.sum()
    differences = (mean(1 + 1e-5 * np.eye(n)) - mean(1 - 1e-5 * np.eye(n))) / 2e-5
    assert frame.carried_back(slopes) == approx(differences, abs=1e-8)


def test_verification_has_begg_and_greeness_errors_and_is_named_until_then(shared, cli, tmp_path):
    file = shared / "verification/cad.csv"
    cli.run(f"load v.duckdb {file} --layout binary --label D --score T --case-by-order")
    assert "Verification bias" in cli.run("summary v.duckdb").stderr
    cli.run("report v.duckdb -o v.md --resamples 100")
    assert "Verification bias" in (tmp_path / "v.md").read_text().partition("## Results")[0]
    cli.run("design v.duckdb --verified-by T")
    [row] = cli.rows("summary v.duckdb --ci")
    assert (row["sensitivity"], row["specificity"]) == approx((0.8188629, 0.5918754), abs=1e-7)
    assert (row["sensitivity_se"], row["specificity_se"]) == approx((0.0632, 0.0193), abs=5e-5)


def test_the_wilms_sample_has_its_linearised_errors(shared, study):
    rows = pd.read_csv(shared / "wilms/sample.csv").rename(columns={"id": "case_id"})
    study.load(
        rows[["case_id", "central", "local"]], layout="binary", label="central", score="local"
    )
    study.cases(rows[["case_id", "weight"]])
    study.design(weight="weight")
    [row] = records(study.summary(ci=True))
    found = [
        row[name + end] for name in ("sensitivity", "specificity", "ppv") for end in ("", "_se")
    ]
    assert found == approx([0.6784, 0.0433, 0.9739, 0.0063, 0.7854, 0.0447], abs=5e-5)


def test_glands_have_obuchowskis_statistic(shared, study):
    rows = pd.read_csv(shared / "glands/glands.csv").rename(columns={"gland_id": "case_id"})
    study.load(rows.iloc[:, [0, 3, 4, 5]], layout="binary", label="disease", score=["pet", "spect"])
    study.cases(rows[["case_id", "patient_id"]])
    asked = {"metric": "specificity", "method": "mcnemar-chi2"}
    assert study.compare("pet", "spect", **asked)["statistic"].item() == approx(4.5)
    study.design(cluster="patient_id")
    [row] = records(study.compare("pet", "spect", **asked))
    assert (row["statistic"], row["p_value"]) == approx((2.857, 0.091), abs=5e-4)


def test_runs_that_share_no_case_are_folds(shared, cli):
    file = shared / "wilms/cv.csv"
    flags = "--layout binary --case id --label relapse --score m1 --score m2"
    cli.run(f"load folds.duckdb {file} {flags} --run fold")
    cli.run(f"load pooled.duckdb {file} {flags} --ignore fold")
    folds, pooled = (
        cli.rows(f"compare {s}.duckdb m1 m2 --metric auc")[0] for s in ("folds", "pooled")
    )
    assert max(folds["p_value"], pooled["p_value"]) < 0.001
    assert "folds of a cross-validation" in folds["note"]
    assert cli.rows("summary folds.duckdb")[0]["n_cases"] == folds["n_cases"] == 4028


def test_one_error_in_many_cases_leaves_room_for_a_nearly_perfect_source(study):
    frame = pd.DataFrame({"ill": np.repeat([1, 0], 50), "x": np.repeat([0, 1, 0], [1, 49, 50])})
    study.load(frame, layout="binary", label="ill", score="x", case_by_order=True)
    for rows in (study.summary(ci=True), study.diagnoses(ci=True)):
        assert rows["sensitivity_high"].item() == approx(1 + np.log(0.95) / 50)


def test_no_answer_is_no_cause(study):
    truth = pd.DataFrame({"case_id": range(4), "diagnosis": list("aabb")})
    study.load(truth, source="truth", role="reference")
    study.load(truth.assign(diagnosis=[*"aab", None]), source="coder")
    study.load(truth, source="perfect")
    metric = registry.find("csmf_accuracy").name
    has(records(study.summary(source="coder"))[0], csmf_accuracy=0.75)
    has(records(study.compare("coder", "perfect", metric=metric))[0], estimate_a=0.75)


def test_a_stratum_needs_a_verified_case(study):
    rows = pd.DataFrame(
        {"case_id": range(8), "ill": [1, 0, 1, 0, 1, 0, None, None], "x": [1, 0] * 4}
    )
    study.load(rows, layout="binary", label="ill", score="x")
    study.cases(rows[["case_id"]].assign(site=list("aaaaaabb")))
    with refused("no case is verified in 1 stratum, such as 'b'"):
        study.design(strata="site", verified_by="x")


def test_a_gap_in_an_operating_point_warns_only_under_partial_verification(changeable, caplog):
    def warned():
        caplog.clear()
        changeable.summary(source="p", by="north", ci=True, at_sensitivity=0.8, resamples=100)
        return [line for line in caplog.messages if "too small a p-value" in line]

    assert warned() == []
    changeable.design(verified_by="site")
    [warning] = warned()
    assert "a gap in specificity_at_sensitivity" in warning
