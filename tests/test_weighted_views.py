"""metrics_v2 against metrics_v1, repeated cases, scikit-learn and published figures."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_rows, classifier, has, load, one, view
from naive import random_rows
from sklearn import metrics
from test_publish import old_duckdb  # noqa: F401

import dxduck
from dxduck.share.catalog import column_types
from dxduck.store.views import public_views, under_design

TWINS = [each.name for each in public_views("metrics_v2") if each.name != "case_weights"]
SUMS = ["tp", "fp", "fn", "tn"]
OF_SIMPLE_SAMPLES = "_low$|_high$|^se_"
OF_REAL_CASES = "^n_|^is_small$|^effective_n$"


def build(path, is_repeated=False):
    """A synthetic study for every twin. A case has the weight w, or else is there w times."""
    truth, listed = random_rows(3)
    random = np.random.default_rng(0)
    ids = sorted({*truth["case_id"], *listed["case_id"]})
    cases = pd.DataFrame({"case_id": ids, "w": random.integers(1, 5, len(ids))})
    copies = cases.loc[cases.index.repeat(cases["w"] if is_repeated else 1), ["case_id"]]
    copies["copy"] = copies["case_id"] + "." + copies.groupby("case_id").cumcount().astype(str)

    def rows(frame):
        frame = frame.merge(copies)
        return frame.assign(case_id=frame.pop("copy"))

    def drawn(**choices):
        picks = {name: random.choice(each, len(ids)) for name, each in choices.items()}
        return rows(cases[["case_id"]].assign(**picks))

    study = dxduck.open(path)
    study.load(rows(truth), source="truth", role="reference")
    study.load(drawn(diagnosis=list("ABC")), source="cause", role="reference")
    study.load(rows(listed), source="lists", top=3)
    study.load(rows(random_rows(5)[1]), source="partial", absent="skip", threshold=0.4)
    runs = [drawn(diagnosis=[*"ABD", None], run=[run]) for run in "12"]
    study.load(pd.concat(runs), source="model", run="run")
    study.load(drawn(rank=[0, 1, 2, 30]), source="hits", layout="hit-rank")
    calls = drawn(A=["1", "0", "0"], rapid=["pos", "neg", "?"])
    study.load(calls, layout="binary", label="A", score="rapid", indeterminate="?")
    study.cases(rows(cases.assign(sex=random.choice(["F", "M"], len(ids)), small=cases["w"] / 7e3)))
    study.codes(
        pd.DataFrame({"code": list("AB"), "group": "g", "cannot_miss": 1, "order": [4, 5]}),
        kind="vocabulary",
    )
    study.codes(pd.DataFrame({"code": list("CDE"), "order": [1, 2, 3]}), kind="vocabulary")
    grades = {"listed": list("ABC"), "reference": list("BCA"), "grade": [2, 0, 3]}
    study.codes(pd.DataFrame(grades), kind="verdicts", judge="me")
    numbers = drawn(diagnosis=list("ABC"), sure=[0.3, 0.85, 1, np.nan], cost=[0, 2.5, 40, np.nan])
    study.load(numbers, source="paid", measure=["cost"], confidence=["sure"])
    study.cohort("women", "sex = 'F'", reference="truth")
    return study


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain") / "s.duckdb")


def with_design(study, folder, **design):
    copy = dxduck.open(shutil.copy(study.path, folder))
    copy.design(**design)
    return copy


@pytest.fixture(scope="module")
def weighted(plain, tmp_path_factory):
    return with_design(plain, tmp_path_factory.mktemp("weighted"), weight="w")


def tables(study, schema, names=TWINS):
    with study.reading() as engine:
        return {name: engine.ask(f"from {schema}.{name}") for name in names}


def without(rows, *patterns):
    return rows.drop(columns=rows.filter(regex="|".join(patterns)).columns)


def test_with_no_design_each_twin_equals_its_view(plain):
    first, second = tables(plain, "metrics_v1"), tables(plain, "metrics_v2")
    assert list(second["summary"].pop("effective_n")) == list(second["summary"]["n_cases"])
    for name in TWINS:
        assert len(first[name]), name
        assert_same_rows(second[name], first[name], atol=1e-12)


@pytest.mark.quick
def test_a_twin_has_its_views_types_but_for_the_sums_of_weights():
    for name in TWINS:
        kinds = column_types()["metrics_v1"][name]
        widened = {column: "DOUBLE" if column in SUMS else kinds[column] for column in kinds}
        assert widened.items() <= column_types()["metrics_v2"][name].items(), name


def test_a_whole_weight_is_the_case_repeated(weighted, tmp_path):
    repeated = tables(build(tmp_path / "s.duckdb", is_repeated=True), "metrics_v1")
    for name, rows in tables(weighted, "metrics_v2").items():
        assert rows.filter(regex=OF_SIMPLE_SAMPLES).isna().all(axis=None), name
        pair = (without(each, OF_REAL_CASES, OF_SIMPLE_SAMPLES) for each in (rows, repeated[name]))
        assert_same_rows(*pair)


def test_weights_change_nothing_in_metrics_v1_and_no_count_of_cases(plain, weighted):
    before, after = tables(plain, "metrics_v1"), tables(weighted, "metrics_v1")
    for name, rows in tables(weighted, "metrics_v2").items():
        assert_same_rows(after[name], before[name])
        counts = "^(n_|source|reference|diagnosis|value|is_small)"
        assert_same_rows(rows.filter(regex=counts), before[name].filter(regex=counts))


def test_scaling_the_weights_changes_no_rate(weighted, tmp_path):
    scaled = tables(with_design(weighted, tmp_path, weight="small"), "metrics_v2")
    for name, rows in tables(weighted, "metrics_v2").items():
        sums = rows.columns.intersection(SUMS)
        assert_same_rows(scaled[name].assign(**{c: scaled[name][c] * 7e3 for c in sums}), rows)


def test_clusters_alone_keep_the_rates_and_drop_the_bounds(plain, tmp_path):
    study, names = with_design(plain, tmp_path, cluster="w"), ["diagnosis_metrics", "diagnosis_auc"]
    expected = tables(plain, "metrics_v1", names)
    for name, rows in tables(study, "metrics_v2", names).items():
        assert rows.filter(regex=OF_SIMPLE_SAMPLES).isna().all(axis=None)
        assert_same_rows(*(without(each, OF_SIMPLE_SAMPLES) for each in (rows, expected[name])))


def test_a_fault_leaves_no_row(weighted, tmp_path):
    study = with_design(weighted, tmp_path)
    study.cases(pd.DataFrame({"case_id": ["c1.0"], "sex": "F", "w": 1}), replace=True)
    for name, rows in tables(study, "metrics_v2", [*TWINS, "case_weights"]).items():
        assert rows.empty, name


def test_a_condition_gives_the_rows_of_its_cohort(weighted):
    for name in ("summary", "auc", "case_weights"):
        query = f"select * exclude (reference) from metrics_v2.{name} where reference = "
        restricted = weighted.sql(f"{query} 'truth'", where="sex = 'F'")
        assert_same_rows(restricted, weighted.sql(f"{query} 'women'"))


def test_duckdb_1_4_reads_every_twin(weighted, old_duckdb):  # noqa: F811
    for name in (each.full_name for each in public_views("metrics_v2")):
        expected, query = weighted.sql(f"from {name}"), f"select to_json(v) as j from {name} v"
        text = subprocess.check_output([*old_duckdb, weighted.path, query])
        assert_same_rows(pd.DataFrame(row["j"] for row in json.loads(text)), expected)


def test_areas_and_the_brier_score_equal_scikit_learns(study):
    random = np.random.default_rng(1)
    ill, w = random.random(300) < 0.3, random.lognormal(-3, size=300)
    risk = (1 / (1 + np.exp(-random.normal(ill)))).round(2)
    classifier(study, ill, risk=risk).cases(pd.DataFrame({"w": w}), case_by_order=True)
    study.design(weight="w")
    area = metrics.roc_auc_score(ill, risk, sample_weight=w)
    precision = metrics.average_precision_score(ill, risk, sample_weight=w)
    has(one(study, "metrics_v2.diagnosis_auc"), auc=area, average_precision=precision)
    has(one(study, "metrics_v2.auc"), auc=area, listed_average_precision=precision)
    has(
        one(study, "metrics_v2.partial_auc", "specificity_from = 0.8"),
        partial_auc_standardised=metrics.roc_auc_score(ill, risk, sample_weight=w, max_fpr=0.2),
    )
    has(one(study, "metrics_v2.brier"), brier=metrics.brier_score_loss(ill, risk, sample_weight=w))
    has(
        one(study, "metrics_v2.diagnosis_metrics"),
        mcc=metrics.matthews_corrcoef(ill, risk >= 0.5, sample_weight=w),
        kappa=metrics.cohen_kappa_score(ill, risk >= 0.5, sample_weight=w),
    )
    has(one(study, "metrics_v2.summary"), effective_n=w.sum() ** 2 / (w**2).sum(), n_cases=300)
    assert view(study, "metrics_v2.diagnosis_sweep")[0]["tn"] == 0


def test_a_prevalence_gives_bayes_predictive_values(study):
    classifier(study, [1] * 5 + [0] * 4, test=[1, 1, 1, 1, 0, 1, 0, 0, 0]).design(prevalence=0.02)
    ppv = 0.02 * 0.8 / (0.02 * 0.8 + 0.98 * 0.25)
    rates = {"sensitivity": 0.8, "specificity": 0.75, "ppv": ppv, "prevalence": 0.02}
    has(one(study, "metrics_v2.diagnosis_metrics"), **rates, n_reference=5)


def test_two_sources_agree_under_the_weights_of_the_reference_that_bears_on_them(study):
    calls = {1: "A", 2: "A", 3: "A", 4: "", 5: ""}
    load(study, {1: "A", 2: "", 4: ""}, a=calls, b=calls | {3: ""})
    study.load(pd.DataFrame({"case": range(1, 6), "dx": "A"}), source="all", role="reference")
    study.design(verified_by="a")
    rows = {(r["source"], r["reference"]): r for r in view(study, "metrics_v2.agreement")}
    has(rows["a", "b"], n_cases=5, agreement=4 / 5)
    has(rows["a", "truth"], n_cases=3, agreement=3.5 / 5)
    has(rows["truth", "all"], n_cases=3, agreement=1.5 / 5)


def test_verification_bias_is_corrected_as_begg_and_greenes_do(shared, cli):
    file = shared / "verification/cad.csv"
    cli.run(f"load s.duckdb {file} --layout binary --label D --score T --case-by-order")
    cli.run(f"cases s.duckdb {file} --case-by-order")
    cli.run("design s.duckdb --verified-by T")
    [row] = cli.rows("sql s.duckdb 'from metrics_v2.summary'")
    rates = [row["sensitivity"], row["specificity"]]
    assert rates == pytest.approx([0.8188629, 0.5918754], abs=5e-8)


def test_a_case_cohort_sample_has_its_weighted_rates(shared, cli):
    file = shared / "wilms/sample.csv"
    cli.run(f"load s.duckdb {file} --layout binary --label central --score local")
    cli.run(f"cases s.duckdb {file}")
    cli.run("design s.duckdb --weight weight")
    [row] = cli.rows("sql s.duckdb 'from metrics_v2.summary'")
    rates = [row["sensitivity"], row["specificity"], row["ppv"]]
    assert rates == pytest.approx([0.6784, 0.9739, 0.7854], abs=5e-5)


@pytest.mark.quick
def test_under_design_renames_only_the_views_that_have_a_twin():
    sql = "from metrics_v1.auc, metrics_v1.members, dx_store.pooled_rates, dx_store.pairs"
    twin = "from metrics_v2.auc, metrics_v1.members, dx_store.pooled_rates_v2, dx_store.pairs"
    assert under_design(sql) == under_design(twin) == twin
