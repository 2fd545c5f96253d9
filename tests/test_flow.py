"""Results that are neither positive nor negative, and the flow of cases. All data are synthetic."""

import shutil
from base64 import b64decode
from xml.etree import ElementTree

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import assert_same_rows, has, load, records, refused
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import dxduck

BINARY = {"layout": "binary", "label": "ill", "case_by_order": True}
NEITHER = {"indeterminate": ["Equivocal", "invalid"]}
INTENDED = "intention to diagnose"
ROWS = [  # ill, rapid, lab, how many
    ("yes", "Positive", 1, 8),
    ("yes", "negative", 1, 2),
    ("yes", " EQUIVOCAL", 1, 5),
    ("no", "NEG", 0, 18),
    ("no", "pos", 0, 2),
    ("no", "invalid", 1, 3),
    (None, "positive", 1, 2),
    ("equivocal", "negative", 0, 1),
    ("no", None, 0, 4),
    (None, "invalid", 0, 1),
]
FRAME = pd.DataFrame([row for *row, n in ROWS for _ in range(n)], columns=["ill", "rapid", "lab"])
CASES = pd.DataFrame({"case": range(1, 49), "ward": [n % 12 for n in range(48)]})


@pytest.fixture(scope="module")
def rapid(empty_file, tmp_path_factory):
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("rapid")))
    study.load(FRAME, score=["rapid", "lab"], **BINARY, **NEITHER)
    study.cases(CASES)  # two more than were tested
    study.combine("either", "rapid", "lab")
    study.cohort("early", "ward < 6")
    return study


def analyses(study, **options):
    return records(study.indeterminate(**{"source": "rapid", "reference": "ill", **options}))


@pytest.mark.quick
def test_both_analyses_as_worked_by_hand(rapid):
    evaluable, intended = analyses(rapid, ci=True)
    has(evaluable, n_cases=30, sensitivity=8 / 10, specificity=18 / 20, ppv=8 / 10, npv=18 / 20)
    has(intended, analysis=INTENDED, n_cases=38, tp=8, fp=5, fn=7, tn=18, accuracy=26 / 38)
    has(intended, sensitivity=8 / 15, n_indeterminate_present=5, indeterminate_share=8 / 38)
    low, high = proportion_confint(8, 15, method="wilson")
    has(intended, sensitivity_low=low, sensitivity_high=high)
    [summary] = records(rapid.summary(source="rapid", reference="ill", ci=True))
    has(evaluable, **{name: summary[name] for name in ("tp", "tn", "npv", "ppv_low", "n_cases")})


def test_only_indeterminate_results_with_a_truth_are_said_to_count(rapid, said):
    rapid.summary(source="rapid", reference="ill")  # a ninth has no reference
    assert "8 indeterminate results of 'rapid' in cases with a reference result left" in said()


def test_the_flow_adds_up_and_equals_the_summary(rapid):
    flow, summary = rapid.flow(), rapid.summary()
    [row] = records(flow.query("source == 'rapid' and reference == 'ill'"))
    has(row, n_in_study=48, n_outside_cohort=0, n_in_neither=2, n_no_result=4, n_no_reference=3)
    has(row, n_indeterminate_reference=1, n_indeterminate=8, n_cases=30)
    assert (flow.iloc[:, 3:].sum(axis=1) == 48).all()
    assert flow["n_cases"].equals(summary["n_cases"])
    assert flow.loc[:, "n_no_result":"n_indeterminate"].sum(axis=1).equals(summary["n_unscored"])
    cells = rapid.flow(show="cells", source="rapid", reference="ill").set_index(["result", "truth"])
    assert cells["n_cases"].sum() == 48
    assert cells["n_cases"]["positive"].to_dict() == {"present": 8, "absent": 2, "none": 2}


def test_a_condition_gives_what_its_stored_cohort_does(rapid):
    for ask in (dxduck.Study.flow, lambda study, **on: study.indeterminate(ci=True, **on)):
        stored = ask(rapid, source="rapid", reference="early").assign(reference="ill")
        assert_same_rows(ask(rapid, source="rapid", reference="ill", where="ward < 6"), stored)
    has(rapid.flow(where="ward < 6").iloc[-1], n_in_study=48, n_outside_cohort=24)


def test_a_combination_is_indeterminate_where_a_member_is(rapid):
    has(analyses(rapid, source="either")[1], n_cases=38, tp=10, fn=5, fp=5)


def test_summary_and_compare_say_what_they_leave_out(rapid, cli):
    shown = cli.run(f"summary {rapid.path} --source rapid --reference ill")
    assert (
        "8 indeterminate results of 'rapid' in cases with a reference result left" in shown.stderr
    )
    assert "'ill' is indeterminate in 1 case" in shown.stderr
    assert "80.0%" in shown.stdout
    assert "53.3%" in shown.stdout
    assert "8 indeterminate results" in cli.run(f"compare {rapid.path} rapid lab").stderr


def test_a_comparison_by_intention_to_diagnose(rapid):
    sensitivity, specificity = records(rapid.compare("rapid", "lab", intention_to_diagnose=True))
    has(sensitivity, estimate_a=8 / 15, estimate_b=1, p_value=mcnemar([[8, 0], [7, 0]]).pvalue)
    has(specificity, estimate_a=18 / 23, estimate_b=20 / 23)
    with refused("no score, so there is no auc"):
        rapid.compare("rapid", "lab", metric="auc", intention_to_diagnose=True)


def test_clusters_and_readers_give_what_wrong_calls_would(study):
    calls = (
        FRAME["rapid"]
        .str.strip()
        .str.lower()
        .map({"positive": 1, "pos": 1, "negative": 0, "neg": 0})
    )
    is_neither = FRAME["rapid"].notna() & calls.isna()
    wrong = calls.mask(is_neither, (FRAME["ill"] == "no") * 1)
    frame = FRAME.assign(wrong=wrong)
    for source, column in (("typed", "rapid"), ("recoded", "wrong")):
        study.load(
            frame, source=source, score=[column, "lab"], columns="readers", **BINARY, **NEITHER
        )
    study.cases(CASES)
    rows = study.indeterminate(ci=True, cluster="ward").set_index(["source", "analysis"])
    rates = rows.filter(regex="^(sens|spec|ppv|npv|acc)")
    assert rates.loc["typed", INTENDED].notna().all()
    assert rates.loc["typed", INTENDED].tolist() == pytest.approx(
        rates.loc["recoded", "evaluable"].tolist()
    )
    has(rates.loc["typed", INTENDED], sensitivity=(8 / 15 + 1) / 2)


def test_a_replaced_file_takes_its_indeterminate_results_along(rapid, tmp_path):
    study = dxduck.open(shutil.copy(rapid.path, tmp_path))
    blanked = {"na": NEITHER["indeterminate"], "replace": True}
    study.load(FRAME, score=["rapid", "lab"], **BINARY, **blanked)
    rows = study.flow(reference="ill")
    assert not rows[["n_indeterminate", "n_indeterminate_reference"]].any(axis=None)


def test_the_flow_of_lists(study):
    load(study, {1: "A", 2: "B", 3: "A"}, a={1: "A B", 4: "B"})
    has(study.flow().iloc[0], n_in_study=4, n_no_reference=1, n_no_result=0, n_cases=3)
    with refused("No source here calls one diagnosis"):
        study.indeterminate()


@pytest.mark.parametrize(
    ("results", "options"),
    [
        (["+", "-", "+/-", "-"], {"indeterminate": "+/-"}),
        (
            ["Reactive", "NR", "9.0", "nr"],
            {"positive": [1, "reactive"], "negative": [0, "NR"], "indeterminate": 9},
        ),
        ([0.9, 0.2, "failed", 0.1], {"indeterminate": "Failed"}),
    ],
)
def test_other_words_and_a_table_of_counts(study, results, options):
    frame = pd.DataFrame({"ill": [1, 1, 1, 0], "t": results, "n": [1, 2, 3, 4]})
    study.load(frame, layout="binary", label="ill", score="t", count="n", **options)
    has(study.indeterminate().iloc[1], tp=1, fn=5, tn=4, n_indeterminate_present=3)


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (
            ["pos", "Equivocal"],
            {},
            "row 2, column 't': 'Equivocal'.*try --indeterminate 'Equivocal'",
        ),
        ([1, "indeterminate"], {}, "try --indeterminate 'indeterminate'"),
        (["pos", "postive"], NEITHER, "'postive' where a number belongs.*--positive"),
        ([0.4, "N"], {}, "the word 'N' and row 1 the number '0.4'"),
        (["yes", "no"], {"positive": 0}, "'yes' where a number belongs"),
        (["pos", "-"], {}, "--na '-'"),
        (["pos", "neg"], {"lower_is_better": True}, "holds words"),
        (["pos", "?"], {"na": "?", "indeterminate": "?"}, "both --indeterminate and --na"),
    ],
)
def test_an_unknown_or_doubtful_word_is_refused(study, results, options, message):
    with refused(message):
        study.load(pd.DataFrame({"ill": [1, 0], "t": results}), score="t", **BINARY, **options)


def test_the_report_draws_the_flow_and_gives_both_analyses(rapid, tmp_path):
    on = {"source": "rapid", "reference": "ill", "where": "ward < 11"}
    soup = BeautifulSoup(rapid.report(tmp_path / "r.html", **on).read_text(), "html.parser")
    [intended] = records(rapid.indeterminate(**on).tail(1))
    found = f"counted as wrong, “rapid” has a sensitivity of {intended['sensitivity']:.1%}"
    assert found in soup.select_one(".findings").text
    assert "analysis by intention to diagnose" in soup.text
    svg = ElementTree.fromstring(b64decode(soup.select_one("img")["src"].partition(",")[2]))
    lines = [each.text for each in svg if each.tag.endswith("text")]
    assert lines == [
        each.get_text() for each in rapid.plot("flow", **on).axes[0].texts if each.get_text()
    ]
    # Cases 12, 24, 36 and 48 are outside the cohort.
    assert " | ".join(lines) == (
        "In the study | n = 48 | Left out | outside the cohort: 4 | Eligible | n = 44 | "
        "Left out | no result and no reference: 1 | no result: 4 | "
        "With a result | rapid | n = 39 | "
        "Positive | n = 12 | Negative | n = 20 | Indeterminate | n = 7 | "
        "Reference | present: 8 | absent: 2 | unclear: 0 | missing: 2 | "
        "Reference | present: 2 | absent: 17 | unclear: 1 | missing: 0 | "
        "Reference | present: 4 | absent: 2 | unclear: 0 | missing: 1 | "
        "Analysed | evaluable: n = 29 | by intention to diagnose: n = 35"
    )
