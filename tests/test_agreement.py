"""Ordered classes, the agreement of raters, and cut-offs chosen on a study's own cases."""

import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, classifier, has, load, one, records, refused, view
from scenarios import agreement as simulation
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

import dxduck

GRADES = ["none", "mild", "moderate", "severe"]
ORDER = pd.DataFrame({"code": GRADES, "order": [0, 10, 15, 40]})


def graders(n_cases=90, n_raters=4, seed=0):
    random = np.random.default_rng(seed)
    seen = random.normal(size=n_cases) + 0.6 * random.normal(size=(n_raters, n_cases))
    return np.searchsorted([-0.3, 0.5, 1.2], seen)


def graded(study, ratings, **options):
    rows = pd.DataFrame({f"r{n}": np.take(GRADES, own) for n, own in enumerate(ratings)})
    others = list(rows.columns[1:])
    study.load(rows, diagnosis=others, label="r0", case_by_order=True, **options)
    study.codes(ORDER, kind="vocabulary")
    return study


@pytest.fixture(scope="module")
def grading(tmp_path_factory):
    study = graded(dxduck.open(tmp_path_factory.mktemp("grades") / "s.duckdb"), graders())
    study.cases(pd.DataFrame({"case": range(1, 91), "eye": np.arange(90) // 2}))
    return study


@pytest.mark.quick
def test_the_weighted_kappas_equal_scikit_learns(grading):
    truth, said, *_ = graders()
    expected = {
        f"kappa_{weights}": cohen_kappa_score(truth, said, weights=weights)
        for weights in ("linear", "quadratic")
    }
    row = records(grading.summary(ci=True))[0]
    has(row, **expected, graded_higher=np.mean(said > truth), graded_lower=np.mean(said < truth))
    has(records(grading.agreement("r1", "r0"))[0], **expected)
    [test] = records(grading.compare("r1", "r2", metric="kappa_quadratic", cluster="eye"))
    has(test, estimate_a=expected["kappa_quadratic"])
    assert row["kappa_linear_low"] < row["kappa_linear"] < row["kappa_linear_high"]


def test_the_table_of_classes_is_a_view_and_a_figure(grading, tmp_path):
    truth, said, *_ = graders()
    cells = view(grading, "class_table", "source = 'r1'")
    found = {(row["diagnosis_order"] - 1, row["answer_order"] - 1): row["n_cases"] for row in cells}
    assert found == pd.Series(zip(truth, said, strict=True)).value_counts().to_dict()
    axes = grading.plot("classes", source="r1").axes[0]
    assert [each.get_text() for each in axes.get_xticklabels()] == GRADES
    assert axes.texts[1].get_text() == str(found[1, 0])
    text = grading.report(tmp_path / "r.md").read_text()
    assert "Quadratic weighted kappa" in text
    assert "The classes are ordered" in text


def test_the_summary_of_grades_has_the_kappas_then_accuracy_and_the_macro_rates(grading, cli):
    lines = cli.run(f"summary {grading.path}").stdout.splitlines()
    assert lines[0] == "Ordered classes"
    headers = lines[lines.index("One class per case against r0") + 1]
    assert headers.split()[2:6] == ["accuracy", "(top1)", "macro_sensitivity", "macro_specificity"]


def test_the_standard_errors_equal_statsmodels(grading):
    row = records(grading.agreement("r1", "r2", ci=True))[0]
    table = pd.crosstab(*graders()[1:3]).to_numpy()
    for name, weights in (
        ("pooled_kappa", None),
        ("kappa_linear", "linear"),
        ("kappa_quadratic", "quadratic"),
    ):
        theirs = inter_rater.cohens_kappa(table, wt=weights)
        has(row, **{name: theirs.kappa, f"{name}_se": theirs.std_kappa})


def test_many_raters_have_fleisss_kappa_and_ac1(grading):
    rows = grading.agreement("r0", "r1", "r2", "r3", ci=True).set_index("diagnosis")
    counts = inter_rater.aggregate_raters(graders().T)[0]
    severe = inter_rater.aggregate_raters(graders().T == 3)[0]
    has(
        rows.loc["severe"],
        pooled_fleiss_kappa=inter_rater.fleiss_kappa(counts),
        fleiss_kappa=inter_rater.fleiss_kappa(severe),
        n_pairs=6,
        pooled_fleiss_kappa_se=0.0396546062,  # these three are irrCAC 0.4.4's
        pooled_ac1=0.3739215169,
        pooled_ac1_se=0.0453268282,
    )


def test_a_panel_with_missing_ratings_equals_irrcac(study):
    """Gwet's example of four raters and twelve cases, with the figures of the library irrCAC."""
    ratings = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [
        (case, rater, grade)
        for rater, own in enumerate(ratings)
        for case, grade in enumerate(own)
        if grade != "."
    ]
    study.load(pd.DataFrame(rows, columns=["case", "rater", "dx"]), reader="rater", source="p")
    row = records(study.agreement("p", ci=True))[0]
    names = ["pooled_fleiss_kappa", "pooled_ac1"]
    assert [row[name] for name in names] == pytest.approx([0.76116928, 0.77544407])


def test_whole_weights_equal_repeated_cases(study, tmp_path):
    new_study = dxduck.open(tmp_path / "repeated.duckdb")
    ratings, weights = graders(40, 3), np.tile([1, 3], 20)
    graded(study, ratings).cases(pd.DataFrame({"case": range(1, 41), "w": weights}))
    study.design(weight="w")
    graded(new_study, np.repeat(ratings, weights, axis=1))
    for call, names in [
        (lambda s: s.summary(ci=True), ["kappa_linear", "kappa_quadratic", "graded_lower"]),
        (lambda s: s.agreement("r0", "r1", "r2", ci=True), ["kappa_linear", "pooled_ac1", "ac1"]),
    ]:
        pd.testing.assert_frame_equal(call(study)[names], call(new_study)[names])


def test_lists_have_an_interval_about_the_views_pooled_kappa(study):
    load(
        study,
        {1: "a b", 2: "b", 3: "", 4: "c", 5: "a"},
        s={1: "a", 2: "b c", 3: "", 4: "c", 5: "b"},
    )
    row = records(study.agreement("s", "truth", ci=True))[0]
    assert row["pooled_kappa_low"] < row["pooled_kappa"] < row["pooled_kappa_high"]
    assert row["pooled_ac1"] is None  # a case has several diagnoses, so there are no classes


def test_an_answer_with_no_order_is_counted_and_named(study, caplog):
    load(
        study,
        {1: "none", 2: "mild", 3: "severe", 4: "mild"},
        s={1: "mild", 2: "mild", 3: "severe", 4: "unsure"},
    )
    study.codes(ORDER, kind="vocabulary")
    # Steps: seen 1/3, and by chance (1+1+3 + 0+0+2 + 2+2+0) / 9.
    has(records(study.summary(ci=True))[0], n_without_order=1, kappa_linear=1 - 3 / 11)
    assert "Cases with no ordered class as their answer or truth are left out" in caplog.text
    study.codes(kind="vocabulary", remove=True)
    with refused("has no ordered classes"):
        study.claims("kappa_linear('s') > 0")


def test_a_column_order_that_orders_no_classes_is_left_unread(study, caplog):
    taxa = pd.DataFrame({"code": ["a", "b"], "order": ["Diptera", "Rodentia"]})
    study.codes(taxa, kind="vocabulary")
    assert "not read as an order of classes" in caplog.text
    with refused("'Diptera' where a number belongs"):
        study.codes(taxa, kind="vocabulary", column="order=order")
    study.codes(ORDER, kind="vocabulary")
    with refused("gives 'none' as 'order 5'"):
        study.codes(ORDER.assign(order=[5, 6, 7, 8]), kind="vocabulary")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the published data sets")
def test_the_neurologists_of_winnipeg_and_new_orleans(study):
    raters = ["new_orleans", "winnipeg"]
    study.load(
        SHARED / "ms-grading" / "counts.csv", diagnosis=raters, count="n", attribute="patients"
    )
    classes = ["Certain", "Probable", "Possible", "Doubtful"]
    study.codes(pd.DataFrame({"code": classes, "order": range(4)}), kind="vocabulary")
    names = ["pooled_kappa", "kappa_linear", "kappa_quadratic"]
    first, second = (
        study.agreement(*raters, ci=True, where=f"patients = '{city}'").iloc[0]
        for city in ("Winnipeg", "New Orleans")
    )
    assert [round(first[name], 4) for name in names] == [0.2079, 0.3797, 0.5246]
    assert [round(first[f"{name}_se"], 5) for name in names[:2]] == [0.05046, 0.05167]
    assert [round(second[name], 4) for name in names] == [0.2965, 0.4773, 0.6256]


def test_many_raters_agree_only_on_what_they_all_assess(study):
    rows = pd.DataFrame({"a": list("xyxyxy"), "b": list("xyxyyy"), "c": list("xxxyyy")})
    study.load(rows, diagnosis=list("abc"), case_by_order=True)
    study.set("c", only=["x"])
    shared, unshared = records(study.agreement("a", "b", "c"))
    has(shared, pooled_ac1=1 - (2 / 9) / (1 - 2 * 8 / 18 * 10 / 18))
    assert pd.isna(unshared["ac1"])


def test_the_intervals_of_agreement_cover():
    assert min(simulation.coverage(200, ("close agreement", 30)).values()) > 91


@pytest.fixture
def tuned(study):
    random = np.random.default_rng(3)
    ill = np.tile([1, 0], 40)
    classifier(study, ill, m=random.normal(size=80) + ill, other=ill * 1.0)
    study.cases(pd.DataFrame({"case": range(1, 81), "split": ["train"] * 50 + ["test"] * 30}))
    return study


def test_a_chosen_cutoff_is_remembered_with_its_optimism(tuned, caplog, tmp_path):
    point = tuned.threshold("m", goal="youden", apply=True).iloc[-1]
    optimism = point["sensitivity"] - point["cv_sensitivity"]
    has(one(tuned, "chosen_cutoffs", "metric = 'sensitivity'"), optimism=optimism, n_chosen_on=80)
    [claim] = records(tuned.claims("sensitivity('m') > 0.5"))
    assert f"was chosen on these cases, with an optimism of {optimism:.3f}" in claim["note"]
    assert f"sensitivity is {point['cv_sensitivity']:.1%}, not" in caplog.text
    assert tuned.compare("m", "other")["note"].str.contains("chosen").tolist() == [
        True,
        True,
        False,
    ]
    assert tuned.report(tmp_path / "r.md").read_text().count("was chosen on these cases (goal") == 2
    tuned.cutoff(
        "m", threshold=point["threshold"]
    )  # typing it again does not make it a prior choice
    assert len(view(tuned, "chosen_cutoffs")) == 5
    tuned.cutoff("m", threshold=0.123)
    assert not view(tuned, "chosen_cutoffs")


def test_a_cutoff_chosen_on_other_cases_flatters_nothing(tuned, caplog):
    tuned.threshold("m", goal="youden", apply=True, where="split = 'train'")
    caplog.clear()
    tuned.summary(where="split = 'test'")
    assert "was chosen" not in caplog.text
    tuned.summary()
    assert "was chosen on some of these cases" in caplog.text


def test_only_the_cutoff_in_force_has_an_optimism(tuned):
    [diagnosis] = tuned.diagnoses(source="m")["diagnosis"]
    tuned.threshold("m", goal="youden", apply=True)
    tuned.cutoff("m", threshold=3, diagnosis=diagnosis)
    assert not view(tuned, "chosen_cutoffs")


def test_a_claim_that_only_optimism_shows_says_so(tuned, said):
    point = tuned.threshold("m", goal="youden", apply=True).iloc[-1]
    optimism = point["sensitivity"] - point["cv_sensitivity"]
    [safe] = records(tuned.claims("sensitivity('m') > 0.1"))
    assert "would not show" not in safe["note"] and "shown only at" not in said()
    [close] = records(tuned.claims(f"sensitivity('m') > {safe['bound'] - optimism / 2}"))
    assert close["verdict"] == "shown" and "shown only at a cut-off chosen" in said()
    assert f"without that optimism the bound is {safe['bound'] - optimism:.4f}" in close["note"]


def corrected_labels(study):
    rows = pd.DataFrame({"ill": [0, 0, *np.tile([1, 0], 39)], "other": 1})
    study.load(rows, layout="binary", label="ill", score="other", case_by_order=True, replace=True)


def test_the_optimism_outlives_other_changes_and_is_of_one_reference(tuned):
    tuned.threshold("m", goal="youden", apply=True)
    tuned.design(cluster="split")
    tuned.cutoff("other", threshold=0.7)
    second = pd.DataFrame({"case": range(1, 81), "dx": ["ill", None, None, "ill"] * 20})
    tuned.load(second, source="second", role="reference")
    rows = tuned.sql(
        "select reference, optimism from chosen_cutoffs where metric = 'ppv' order by 1"
    )
    assert rows["optimism"].notna().tolist() == [True, False]


@pytest.mark.parametrize("change", [lambda study: study.design(prevalence=0.02), corrected_labels])
def test_new_weights_or_labels_drop_the_optimism_and_keep_the_warning(tuned, said, change):
    tuned.threshold("m", goal="youden", apply=True)
    change(tuned)
    assert "its optimism is dropped" in said()
    [claim] = records(tuned.claims("ppv('m') > 0.01"))
    assert "was chosen on these cases" in claim["note"] and "optimism" not in claim["note"]


def test_agreement_tells_of_a_chosen_cutoff(tuned, caplog):
    tuned.threshold("m", goal="youden", apply=True)
    caplog.clear()
    tuned.agreement("m", "other")
    assert "The cut-off of 'm' was chosen on these cases" in caplog.text


def test_another_populations_ppv_is_not_given_as_the_studys(tuned):
    tuned.threshold("m", goal="f1", prevalence=0.02, apply=True)
    metrics = {row["metric"] for row in view(tuned, "chosen_cutoffs")}
    assert metrics == {"sensitivity", "specificity"}


def test_a_combination_tells_of_its_members_chosen_cutoff(tuned):
    tuned.threshold("m", goal="youden", apply=True, where="split = 'train'")
    tuned.combine("both", "m", "other", rule="intersection")
    [claim] = records(tuned.claims("sensitivity('both') > 0.3"))
    assert claim["note"].endswith("the cut-off of 'm' was chosen on some of these cases")


def test_a_claim_counts_the_answers_that_have_no_grade(study, caplog):
    truth, said = np.take(GRADES, graders(n_raters=2))
    rows = pd.DataFrame({"truth": truth, "said": ["unreadable"] * 7 + list(said[7:])})
    study.load(rows, diagnosis="said", label="truth", source="m", case_by_order=True)
    study.codes(ORDER.assign(order=[0, 1, 1, 2]), kind="vocabulary")
    assert "'mild', 'moderate' have the same order" in caplog.text
    [claim] = records(study.claims("kappa_linear('m') > 0.2"))
    assert (claim["n_missing"], claim["note"].count("7 missing results left out")) == (7, 1)


def test_a_gate_says_first_why_it_shut(study, cli):
    ill = [1] * 30 + [0] * 30
    classifier(study, ill, old=ill, new=[None] * 3 + ill[3:])
    result = cli.run(f"diff {study.path} old new --fail-on sensitivity --margin 0.2", status=1)
    reason = "'new' leaves 3 cases of 'old' unscored, which shuts a gate whatever the interval is"
    assert result.output.index(reason) < result.output.index("estimate_new")
    assert f"Failed: {reason}" in result.stdout


def test_a_cohort_among_the_raters_keeps_every_coefficient_to_its_cases(study):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.choice(["x", "y"], 40) for name in ("truth", "a", "b")})
    rows = rows.assign(case_id=range(40), site=["north"] * 25 + ["south"] * 15)
    rows.loc[25:, ["a", "b"]] = "x"
    study.load(rows, label="truth", diagnosis=["a", "b"], attribute="site")
    study.cohort("north", "site = 'north'")
    columns = ["kappa", "ac1", "pooled_ac1"]
    restricted = study.agreement("a", "truth", where="site = 'north'")
    pd.testing.assert_frame_equal(study.agreement("a", "north")[columns], restricted[columns])
    with pytest.raises(dxduck.DxduckError, match="'north' is a cohort"):
        study.agreement("a", "b", "north")
