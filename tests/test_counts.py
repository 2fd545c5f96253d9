"""Tables of counts, counted rows and their attributes, and sources tried on different cases."""

import numpy as np
import pandas as pd
import pytest
import scipy
from helpers import SHARED, classifier, has, load, records, refused
from scenarios import unpaired as simulation
from statsmodels.stats.proportion import confint_proportions_2indep

import dxduck

TABLES = pd.DataFrame(
    [("new", "A", 45, 10, 5, 140), ("new", "B", 30, 4, 6, 60), ("old", "A", 38, 20, 12, 130)],
    columns=["test", "site", "TP", "False positives", "fn", "tn"],
)


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("counts") / "s.duckdb")
    study.load(TABLES, layout="counts", source_column="test", attribute="site", label="gout")
    return study


@pytest.mark.quick
def test_tables_of_counts_give_their_own_cells_and_exact_limits(typed):
    new, old = records(typed.summary(ci=True, exact=True))
    has(new, n_cases=300, tp=75, fp=14, fn=11, tn=200)
    limits = scipy.stats.binomtest(38, 50).proportion_ci()
    has(old, n_cases=200, sensitivity_low=limits.low, sensitivity_high=limits.high)
    has(records(typed.summary(source="new", where="site = 'B'"))[0], n_cases=100, tp=30, tn=60)


def test_a_corrected_table_replaces_its_own_cases_and_no_others(study):
    study.load(TABLES, layout="counts", source_column="test", attribute="site")
    corrected = TABLES.iloc[[2]].assign(TP=3, fn=1, site="C")
    study.load(corrected, layout="counts", source_column="test", attribute="site", replace=True)
    new, old = records(study.summary())
    has(new, n_cases=300, tp=75)
    has(old, n_cases=154, tp=3, fn=1, fp=20)
    assert records(study.summary(source="old", by="site"))[0]["group"] == "C"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {}, "differ in 'test'. If they are different tests"),
        ({"fn": [5, 6.5, 12]}, {"source_column": "test"}, "row 2, column 'fn': '6.5' where"),
        ({"fn": [5, None, 12]}, {"source_column": "test"}, "a blank where a whole number"),
        ({"tn": 10**8}, {"source_column": "test"}, "limit of 20,000,000"),
        (
            dict.fromkeys(TABLES.columns[2:], (1, 1, 0)),
            {"source_column": "test", "ignore": "site"},
            "row 3: every count of 'old' is 0",
        ),
        ({}, {"reader": "site"}, "--reader needs a row for each case"),
        ({}, {"ignore": "tn"}, "has no column tn"),
        ({}, {"source_column": "test", "ignore": "site", "label": "old"}, "names the condition"),
    ],
)
def test_a_table_that_is_unclear_is_refused(study, change, options, message):
    named = {} if "source_column" in options else {"source": "t"}
    with refused(message):
        study.load(TABLES.assign(**change), layout="counts", **named, **options)


def test_a_row_of_totals_never_counts_in_silence(study, caplog):
    rows = pd.DataFrame({"site": ["A", "B", "Total"], "tp": [4, 5, 9], "fp": 1, "fn": 2, "tn": 3})
    options = {"layout": "counts", "source": "t", "attribute": "site"}
    with refused("row 3 looks like a row of totals"):
        study.load(rows, **options)
    study.load(rows.assign(tp=[4, 5, 6]), **options)  # as after a total gastrectomy
    assert "looks like a row of totals" in caplog.text


def test_totals_are_refused_where_they_follow_every_tests_rows(study):
    sites = [*"ABAB", "Total", "Total"]
    rows = pd.DataFrame({"test": [*"xxyyxy"], "site": sites, "tp": [4, 5, 1, 2, 9, 3]})
    rows = rows.assign(fp=1, fn=2, tn=3)
    with refused("row 5 looks like a row of totals"):
        study.load(rows, layout="counts", source_column="test", attribute="site")


def test_a_row_of_totals_may_be_a_source_of_its_own(study):
    rows = pd.DataFrame({"site": ["A", "B", "overall"], "tp": [4, 5, 9], "fp": 1, "fn": 2, "tn": 3})
    study.load(rows, layout="counts", source_column="site")
    assert study.summary()["tp"].tolist() == [4, 5, 9]


@pytest.mark.parametrize("method", [None, "mcnemar"])
def test_a_leaderboard_tests_separate_tables_as_compare_does(typed, said, method):
    [row] = records(typed.leaderboard(metric="sensitivity", show="differences", method=method))
    low, high = confint_proportions_2indep(75, 86, 38, 50, method="newcomb")
    has(row, method="newcombe", ci_low=low, ci_high=high)
    assert "In 1 pair of 1 the sources share no case" in said()


def test_arms_that_share_a_few_cases_can_be_compared_on_all(study, said):
    """Of 100 ill cases, A has the first 55 and finds 44, and B the last 50 and finds 30."""
    a = [0] * 11 + [1] * 44 + [None] * 45
    b = [None] * 50 + [1] * 30 + [0] * 20
    classifier(study, [1] * 100, a=a, b=b)
    assert study.compare("a", "b", metric="sensitivity")["n_cases"].item() == 5
    assert "The test rests on the 5 they share" in said()
    [row] = records(study.compare("a", "b", metric="sensitivity", method="unpaired"))
    has(row, estimate_a=0.8, estimate_b=0.6, n_cases=100, method="mover")
    assert "on 55 and 50 cases, 5 of them shared" in row["note"]
    apart = confint_proportions_2indep(44, 55, 30, 50, method="newcomb")
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(apart, abs=0.01)


def test_separate_tables_get_the_unpaired_tests(typed):
    sensitivity, _, area = records(typed.compare("new", "old"))
    low, high = confint_proportions_2indep(75, 86, 38, 50, method="newcomb")
    has(sensitivity, ci_low=low, ci_high=high, n_cases=136)
    assert "unpaired, on 300 and 200 different cases" in sensitivity["note"]
    assert area["method"] == "delong"
    [exact] = records(typed.compare("new", "old", metric="sensitivity", method="fisher"))
    has(exact, p_value=scipy.stats.fisher_exact([[75, 11], [38, 12]]).pvalue)
    with refused("share no case, so sensitivity cannot be tested by mcnemar"):
        typed.compare("new", "old", metric="sensitivity", method="mcnemar")


def test_a_table_with_an_empty_cell_has_an_unpaired_test(study):
    tables = TABLES.iloc[[0, 2]].assign(TP=[0, 12], fn=[9, 0])
    study.load(tables, layout="counts", source_column="test")
    low, high = confint_proportions_2indep(0, 9, 12, 12, method="newcomb")
    has(records(study.compare("new", "old", metric="sensitivity"))[0], ci_low=low, ci_high=high)


def test_a_stated_prevalence_holds_in_each_table(study, said):
    """Both have a sensitivity and a specificity of 90%, so Bayes' rule gives both one PPV."""
    tables = pd.DataFrame({"test": ["a", "b"], "tp": [90, 18], "fn": [10, 2]})
    study.load(tables.assign(fp=[10, 40], tn=[90, 360]), layout="counts", source_column="test")
    study.design(prevalence=0.05)
    by_bayes = 0.045 / (0.045 + 0.095)
    assert study.sql("from metrics_v2.summary")["ppv"].tolist() == pytest.approx([by_bayes] * 2)
    [row] = records(study.compare("a", "b", metric="ppv"))
    assert (row["estimate_a"], row["estimate_b"]) == pytest.approx((by_bayes, by_bayes))
    assert "weighted prevalence" not in said()


@pytest.mark.parametrize("tests", [["a"], ["a", "b"]])
def test_a_stated_prevalence_leaves_sensitivity_by_intention_to_diagnose(study, tests):
    cells = [(1, "1", 60), (1, "0", 10), (1, "unclear", 30), (0, "0", 95), (0, "1", 5)]
    rows = pd.DataFrame(cells, columns=["ill", "call", "n"])
    rows = pd.concat(rows.assign(test=name, n=rows["n"] * k) for k, name in enumerate(tests, 1))
    options = {"score": "call", "count": "n", "source_column": "test", "indeterminate": "unclear"}
    study.load(rows, layout="binary", label="ill", **options)
    study.design(prevalence=0.05)
    assert study.indeterminate()["sensitivity"].tolist() == pytest.approx([6 / 7, 0.6] * len(tests))


def test_cases_that_neither_arm_has_change_no_arms_prevalence(study):
    calls = [1, 1, 1, 0]
    classifier(study, [1, 1, 0, 0] * 2 + [1], a=calls + [None] * 5, b=[None] * 4 + calls + [None])
    study.design(prevalence=0.1)
    assert study.summary()["ppv"].tolist() == pytest.approx([0.1 / (0.1 + 0.45)] * 2)


def test_sources_that_are_linked_by_a_third_are_one_arm_and_may_see_another_prevalence(study, said):
    ill = [1, 1, 1, 0, 1, 0, 0, 0]
    first, second = ill[:4] + [None] * 4, [None] * 4 + ill[4:]
    classifier(study, ill, a=first, b=second, both=[None] * 3 + ill[3:5] + [None] * 3)
    study.design(prevalence=0.5)
    assert set(study.sql("from metrics_v2.case_weights")["weight"]) == {1}
    study.summary()
    assert "'a' is scored on have a weighted prevalence of 75.00%, not 50.00%" in said()
    assert "'both' is scored on" not in said()


def test_blanks_that_only_a_backup_test_fills_are_said_to_be_taken_as_its_arm(study):
    ill = [1, 0] * 20
    classifier(study, ill, new=[None] * 6 + ill[6:], backup=ill[:6] + [None] * 34)
    [row] = records(study.claims("sensitivity('new') > 0.5"))
    assert row["n_missing"] == 0 and "6 blank results taken as another arm's" in row["note"]


def test_the_other_arms_cases_are_no_missing_results(typed):
    claims = ["sensitivity('new') > 0.7", "sensitivity('new') - sensitivity('old') > -0.1"]
    goal, margin = records(typed.claims(claims))
    assert (goal["n_missing"], margin["n_missing"], margin["verdict"]) == (0, 0, "shown")
    has(margin, bound=confint_proportions_2indep(75, 86, 38, 50, method="newcomb")[0])


def test_a_report_says_that_its_tests_are_unpaired(typed, tmp_path):
    text = typed.report(tmp_path / "r.md").read_text()
    assert "They were tried on different cases" in text
    assert "compared two at a time, unpaired" in text
    assert "never meant to test them" in text


def test_counted_rows_of_two_sources_are_not_paired_by_position(study):
    study.load(COUNTED, source_column="test", **BY_COUNT)
    [row] = records(study.compare("a", "b", metric="sensitivity"))
    assert row["method"] == "newcombe"  # McNemar's would see five losses and no gain


COUNTED = pd.DataFrame(
    {"test": list("aaaabbbb"), "ill": [1, 1, 0, 0] * 2, "score": [1, 0] * 4}
).assign(n=[40, 10, 5, 45, 35, 15, 5, 45])
BY_COUNT = {"layout": "binary", "label": "ill", "count": "n"}


def in_two_loads(study, **options):
    for name in "ab":
        study.load(COUNTED, source=name, where=f"test = '{name}'", **BY_COUNT, **options)


def in_two_files(study):
    for name, rows in COUNTED.groupby("test"):
        study.load(rows.drop(columns="test"), source=name, **BY_COUNT)


def in_one_load(study):
    study.load([rows for _, rows in COUNTED.groupby("test")], source_column="test", **BY_COUNT)


@pytest.mark.parametrize("load_both", [in_two_loads, in_two_files, in_one_load])
def test_different_counts_are_never_paired_by_position(study, load_both):
    load_both(study)
    low, high = confint_proportions_2indep(40, 50, 35, 50, method="newcomb")
    has(records(study.compare("a", "b", metric="sensitivity"))[0], ci_low=low, ci_high=high)


@pytest.mark.parametrize("is_first", [True, False])
def test_the_columns_of_a_joint_table_stay_paired_in_two_loads(study, is_first):
    if not is_first:
        study.load(COUNTED.head(4), source="other", **BY_COUNT)
    joint = pd.DataFrame({"ill": 1, "a": [1, 1, 0, 0], "b": [1, 0, 1, 0], "n": [30, 9, 2, 0]})
    study.load(joint.drop(columns="b"), score="a", positive="1", **BY_COUNT)
    study.load(joint, score="b", positive="1", **BY_COUNT)
    [row] = records(study.compare("a", "b", metric="sensitivity"))
    has(row, n_cases=41, p_value=scipy.stats.binomtest(9, 11).pvalue)


@pytest.mark.parametrize("result", ["invalid", None])
def test_the_results_that_another_arm_lacks_are_its_own(study, caplog, result):
    rows = pd.concat([COUNTED, pd.DataFrame({"test": ["b"], "ill": 1, "score": result, "n": 6})])
    study.load(rows, source_column="test", indeterminate="invalid", **BY_COUNT)
    claims = ["sensitivity('a') > 0.5", "sensitivity('a') - sensitivity('b') > -0.2"]
    goal, margin = records(study.claims(claims))
    assert (goal["n_missing"], margin["n_missing"]) == (0, 6)
    has(margin, worst_bound=confint_proportions_2indep(40, 50, 41, 56, method="newcomb")[0])
    assert "'a' against 'ill'" not in caplog.text


@pytest.mark.parametrize("is_one_load", [True, False])
def test_numbered_rows_pair_no_different_counts(study, said, is_one_load):
    rows = COUNTED.assign(id=[1, 2, 3, 4] * 2)
    for part in [rows] if is_one_load else [rows.head(4), rows.tail(4)]:
        study.load(part, source_column="test", **BY_COUNT)
    assert "'id' names no patient" in said()
    assert study.summary()["n_cases"].tolist() == [100, 100]
    assert study.compare("a", "b", metric="sensitivity")["method"].item() == "newcombe"


def test_another_tests_counted_cases_are_never_misses(study, said):
    study.load(COUNTED, source_column="test", absent="empty", **BY_COUNT)
    assert study.summary()["n_cases"].tolist() == [100, 100]
    assert "`absent='empty'` does not apply" in said()


def test_equal_counts_are_paired_wherever_their_rows_start(study, tmp_path):
    rows = pd.DataFrame({"y": [1, 1, 1, 0], "a": [1, 1, 0, 0], "b": [1, 0, 0, 0]})
    rows["n"] = [20, 8, 2, 20]
    (file := tmp_path / "t.csv").write_text("Table 2\n" + rows.to_csv(index=False))
    study.load(file, layout="binary", label="y", score="a", count="n")
    study.load(rows, layout="binary", label="y", score="b", count="n")
    has(records(study.compare("a", "b", metric="sensitivity"))[0], p_value=2 / 256, n_cases=30)


def test_a_load_keeps_the_attributes_that_other_rows_of_its_file_gave(study):
    in_two_loads(study, attribute="test")
    assert study.summary(where="test in ('a', 'b')")["n_cases"].tolist() == [100, 100]


def test_a_replaced_attribute_may_become_blank(study):
    rows = pd.DataFrame({"case": [1, 2], "ill": [1, 0], "a": [1, 0], "sex": ["F", "F"]})
    options = {"layout": "binary", "label": "ill", "score": "a", "attribute": "sex"}
    study.load(rows, **options)
    study.load(rows.assign(sex=["F", None]), replace=True, **options)
    assert study.summary(where="sex = 'F'")["n_cases"].tolist() == [1]


def test_a_tables_cases_go_with_it(study):
    options = {"layout": "counts", "source_column": "test", "attribute": "site"}
    study.load(TABLES, **options)
    study.load(TABLES.iloc[[2]].assign(TP=3), replace=True, **options)
    assert study.flow()["n_in_study"].tolist() == [465, 465]
    study.remove("old")
    has(records(study.claims("sensitivity('new') > 0.7"))[0], n_cases=300, n_missing=0)
    assert study.remove("new").empty
    study.load(TABLES.iloc[[2]].assign(site="C"), **options)
    has(records(study.flow())[0], n_in_study=200, n_cases=200)


def test_counted_ranks_go_with_their_source(study):
    rows = pd.DataFrame({"m": list("aabb"), "rank": [1, None] * 2, "n": [3, 2, 4, 5]})
    study.load(rows, layout="hit-rank", count="n", source_column="m")
    study.remove("b")
    has(records(study.flow())[0], n_in_study=5, n_cases=5)
    assert study.remove("a").empty


def test_a_table_that_is_typed_twice_is_mentioned(study, caplog):
    study.load(TABLES.iloc[[0, 2, 0]], layout="counts", source_column="test", ignore="site")
    assert "row 1 and row 3 are the same, and both count" in caplog.text


def test_counted_long_rows_equal_the_rows_written_out(study, tmp_path):
    new_study = dxduck.open(tmp_path / "written.duckdb")
    rows = pd.DataFrame(
        {"truth": list("aabbc"), "said": list("abbcc"), "ward": list("xyxyx"), "n": [3, 2, 0, 4, 1]}
    )
    options = {"diagnosis": "said", "label": "truth", "source": "s", "attribute": "ward"}
    study.load(rows, count="n", **options)
    new_study.load(rows.loc[rows.index.repeat(rows["n"])], case_by_order=True, **options)
    pd.testing.assert_frame_equal(study.summary(by="ward"), new_study.summary(by="ward"))


def test_a_counted_case_with_several_rows_needs_one_count(study):
    rows = pd.DataFrame({"case": ["p", "p", "q"], "dx": list("abc"), "n": [2, 2, 3]})
    has(records(study.load(rows, count="n", source="s"))[0], n_cases=5, n_entries=7)
    with refused("give case 'p' different counts"):
        study.load(rows.assign(n=[2, 1, 3]), count="n", source="t")


def test_a_loads_attribute_must_agree_within_a_case(study):
    rows = pd.DataFrame({"case": [1, 1], "dx": ["a", "b"], "sex": ["F", "M"]})
    with refused("case '1' has two values of 'sex'"):
        study.load(rows, source="s", attribute="sex")


def test_the_unpaired_areas_have_delongs_variances_and_welchs_df(study):
    random = np.random.default_rng(1)
    ill, arm = np.tile([1, 0], 110), np.arange(220) < 100
    scores = random.normal(size=220) + ill
    classifier(study, ill, a=np.where(arm, scores, np.nan), b=np.where(arm, np.nan, scores))
    own = study.sql(
        "select auc, se_delong, n_positive + n_negative as n from diagnosis_auc order by source"
    )
    variances = own["se_delong"] ** 2
    df = variances.sum() ** 2 / (variances**2 / (own["n"] - 1)).sum()
    t = -own["auc"].diff().iloc[1] / variances.sum() ** 0.5
    [row] = records(study.compare("a", "b", metric="auc"))
    has(row, statistic=t, p_value=2 * scipy.stats.t.sf(abs(t), df))


def test_lists_on_different_cases_compare_under_a_design(study):
    truth = dict.fromkeys(range(80), "a")
    load(study, truth)
    for name, cases, n_right in (("x", range(40), 30), ("y", range(40, 80), 20)):
        said = pd.DataFrame({"case": cases, "dx": ["a"] * n_right + ["b"] * (40 - n_right)})
        study.load(said, source=name, absent="skip")
    study.cases(pd.DataFrame({"case": range(80), "w": [1, 3] * 40, "home": np.arange(80) % 40}))
    study.design(weight="w", cluster="home")
    [row] = records(study.compare("x", "y", metric="top1"))
    has(row, estimate_a=0.75, estimate_b=0.5, n_cases=80)
    assert row["ci_low"] < 0.25 < row["ci_high"]


@pytest.mark.skipif(not SHARED.exists(), reason="needs the published data sets")
def test_kundels_readers_compare_on_different_patients(study):
    """Obuchowski and Rockette's test, worked by hand with no covariance between the two arms."""
    file = SHARED / "reader-study" / "kundel.csv"
    options = {"label": "truth", "score": "rating", "source_column": "treatment"}
    study.load(file, layout="binary", reader="reader", **options)
    [row] = records(study.compare("1", "2", metric="auc"))

    def area(truth, scores):
        return scipy.stats.mannwhitneyu(scores[truth], scores[~truth]).statistic / (
            truth.sum() * (~truth).sum()
        )

    areas, covariance = [], 0
    for _, arm in pd.read_csv(file).query("treatment < 3").groupby("treatment"):
        ratings = arm.pivot_table("rating", "case", "reader").to_numpy()
        truth, n = arm.groupby("case")["truth"].first().to_numpy() == 1, len(ratings)
        areas.append(area(truth, ratings))
        left_out = [area(np.delete(truth, i), np.delete(ratings, i, 0)) for i in range(n)]
        between = np.cov(np.transpose(left_out), bias=True) * (n - 1)
        covariance += between[~np.eye(4, dtype=bool)].mean()
    leads = areas[0] - areas[1]
    variance = leads.var(ddof=1) / 4 + covariance
    df = 3 * (variance / (leads.var(ddof=1) / 4)) ** 2
    assert (row["statistic"], row["df"]) == pytest.approx((leads.mean() ** 2 / variance, df))


def test_the_unpaired_tests_hold_their_level():
    assert max(simulation.rejections(150, ((), 100)).values()) < 9
