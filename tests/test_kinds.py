"""Each kind of study gets its own field's measures and words, and no others. All are synthetic."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import classifier, load
from statsmodels.stats.multitest import multipletests

from dxduck.analysis.kind import Kind, attached_kind
from dxduck.report.sections.differences import clauses

N = 60
CLASSES = ["mild", "moderate", "severe", "critical"]
ILL = np.arange(N) % 2
OF_LISTS = ["comprehensiveness", "relevance", "weighted specificity", "MRR", "Fraser", "list"]
OF_SCORES = ["AUC", "ROC", "Brier", "calibration", "average precision", "DeLong"]
OF_DEATHS = ["PCCC", "CSMF", "Murray"]


def answers(n_right, names=CLASSES):
    """The first cases are right, and the rest one class out."""
    return {n: [names[(n + (n >= n_right)) % len(names)]] for n in range(N)}


def yes_no(study):
    a, b = (np.where(np.arange(N) < n_right, ILL, 1 - ILL) for n_right in (54, 40))
    return classifier(study, ILL, a=a, b=b)


def scored(study):
    noise = np.random.default_rng(0).random((2, N))
    return classifier(study, ILL, a=(noise[0] + 0.6 * ILL) / 1.6, b=(noise[1] + 0.2 * ILL) / 1.2)


def classes(study, names=CLASSES):
    return load(study, answers(N, names), a=answers(50, names), b=answers(40, names))


def choices(study):
    return classes(study, list("ABCD"))


def rare_diseases(study):
    return classes(study, [f"syndrome {n}" for n in range(N)])


def grades(study):
    classes(study).codes(pd.DataFrame({"code": CLASSES, "order": range(4)}), kind="vocabulary")
    return study


def probabilities(study):
    """The likeliest class is right in 50 and 40 cases, and passes 0.5 in every third."""
    load(study, answers(N))
    for source, n_right in {"a": 50, "b": 40}.items():
        rows = [
            dict.fromkeys(CLASSES, (1 - top) / 3) | {answer: top, "case_id": n}
            for n, [answer] in answers(n_right).items()
            for top in [0.4 if n % 3 else 0.7]
        ]
        study.load(pd.DataFrame(rows), source=source, layout="scores")
    return study


def findings(study):
    """As in ECGs, most cases are normal, and a few have two findings."""
    truth = {n: "" if n % 3 else "block" if n % 2 else "block flutter" for n in range(N)}
    return load(study, truth, a=truth | {0: "block", 1: "flutter"}, b=truth | {3: "", 6: ""})


def differentials(study):
    def ranked(n_right):
        lists = answers(n_right).items()
        return {n: [(first, 2), ("other", 1)] if n else [(None, None)] for n, [first] in lists}

    return load(study, answers(N), a=ranked(50), b=ranked(40))


def hedged(study):
    """Single answers, of which two add a second guess."""

    def given(n_right):
        lists = answers(n_right, [f"syndrome {n}" for n in range(N)]).items()
        return {n: [(first, 2), *[("other", 1)] * (n < 2)] for n, [first] in lists}

    return load(study, answers(N, [f"syndrome {n}" for n in range(N)]), a=given(50), b=given(40))


def verdicts(study):
    rows = pd.DataFrame({"case": range(N), "a": np.arange(N) < 50, "b": np.arange(N) < 40})
    study.load(rows.astype(int), layout="hit-rank", rank=["a", "b"])
    return study


# The kind, the tests that a person sees, what the report says, and what it must not.
STUDIES = {
    yes_no: (
        Kind.YES_NO,
        ["sensitivity", "specificity"],
        [
            "“a” has sensitivity 90.0% (74.4–96.5) and specificity 90.0% (74.4–96.5)",
            "sensitivity and specificity by McNemar's exact test",
            "Likelihood ratios have",
        ],
        [*OF_SCORES, *OF_LISTS, *OF_DEATHS, "F1", "is ahead", "cut-off", ">= 0.5"],
    ),
    scored: (
        Kind.SCORED,
        ["sensitivity", "specificity", "auc"],
        ["it has an AUC of", "called positive at score >= 0.5 for “a” and “b”", "Brier", "DeLong"],
        [*OF_LISTS, *OF_DEATHS, "top-1", "macro"],
    ),
    classes: (
        Kind.ONE_ANSWER,
        ["top1", "macro_f1"],
        ["is ahead in accuracy: it is right in 83.3%", "Macro sensitivity", "true class (across)"],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS, "top-1", "weighted kappa", "no answer counted"],
    ),
    choices: (
        Kind.ONE_ANSWER,
        ["top1"],
        ["it is right in 83.3%", "A to D are taken for the options of multiple choice"],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS, "macro", "sensitivity"],
    ),
    rare_diseases: (
        Kind.ONE_ANSWER,
        ["top1"],
        ["it is right in 83.3%", "Intervals of accuracy are Wilson's."],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS, "macro"],
    ),
    hedged: (
        Kind.ONE_ANSWER,
        ["top1"],
        ["it is right in 83.3%", "Several diagnoses stand in 4 answers"],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS, "macro", "cut-off", "likeliest", "top-3"],
    ),
    verdicts: (
        Kind.ONE_ANSWER,
        ["top1"],
        ["2 sources were scored by the verdicts in the files, on 60 cases."],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS, "against “judge", "reference “judge"],
    ),
    probabilities: (
        Kind.ONE_ANSWER,
        ["top1", "macro_auc"],
        ["it is right in 83.3%", "the class with its highest score", "count the classes that pass"],
        [*OF_LISTS, *OF_DEATHS, "no answer counted"],
    ),
    grades: (
        Kind.GRADES,
        ["kappa_quadratic", "kappa_linear", "top1"],
        ["is ahead: it has a quadratic weighted kappa of", "The classes are ordered"],
        [*OF_LISTS, *OF_SCORES, *OF_DEATHS],
    ),
    findings: (
        Kind.LISTS,
        ["sensitivity", "specificity", "ppv", "comprehensiveness", "relevance"],
        ["on 60 cases, 20 (33.3%) of them with a diagnosis."],
        [*OF_DEATHS, "counted as a miss", "AUC", "Tied entries", "top-1"],
    ),
    differentials: (
        Kind.LISTS,
        ["sensitivity", "specificity", "ppv", "comprehensiveness", "relevance", "mrr", "top1"],
        ["ranks a right diagnosis first in 81.7%", "An empty list counted as a miss"],
        [*OF_DEATHS, "An empty list was right", "true class (across)", "Tied"],
    ),
}


EVERY = set(STUDIES)
OF_ONE_DIAGNOSIS, WITH_CLASSES = {yes_no, scored}, {classes, probabilities, grades}
WITH_LISTS = {findings, differentials}
SINGLE = EVERY - OF_ONE_DIAGNOSIS - WITH_LISTS
COMPARED = "Sources were compared two at a time, on their shared cases: "
# How each sentence of the methods starts, and the studies of which it is true.
METHODS = {
    "We scored each source against “truth” on the cases that both": EVERY
    - {yes_no, scored, verdicts},
    "We scored each source against “ill” on the cases that both": OF_ONE_DIAGNOSIS,
    "We scored each source by the verdicts in its file": {verdicts},
    "The files said whether each answer was right.": {verdicts},
    "Answers were matched after Unicode, case and space normalisation.": SINGLE - {verdicts},
    "Diagnoses were matched after Unicode, case and space normalisation.": WITH_LISTS,
    "An empty list was right where the reference has no diagnosis": {findings},
    "An empty list counted as a miss.": {differentials},
    "A case was called positive at score >= 0.5 for “a” and “b”.": {scored},
    "Following Fraser, Naimi and Long": WITH_LISTS,
    "A source's answer was the class with its highest score": {probabilities},
    "A macro measure is the mean over the classes": WITH_CLASSES,
    "Average precision is the sum": {scored, probabilities, differentials},
    "Proportions have Wilson intervals (with a Poisson limit beside a single error).": {yes_no},
    "Proportions have Wilson intervals (with a Poisson limit beside a single error), and the area "
    "under the ROC curve has a DeLong interval": {scored},
    "Likelihood ratios have Simel's intervals": OF_ONE_DIAGNOSIS,
    "The calibration slope and intercept come from": {scored},
    "Intervals of accuracy are Wilson's.": SINGLE - WITH_CLASSES,
    "Intervals of accuracy are Wilson's, and those of macro measures": WITH_CLASSES,
    "Intervals are Wilson's at the effective sample size that a jackknife or resampling gives, "
    "with weighted specificity corrected": {findings},
    "Intervals are Wilson's at the effective sample size that a jackknife or resampling gives, "
    "with weighted specificity and weighted AUC corrected": {differentials},
    "The classes are ordered": {grades},
    "Cohen's weighted kappas weigh an error": {grades},
    "Their intervals rest on the large-sample standard error": {grades},
    "The confidence level is 95%.": EVERY,
    f"{COMPARED}sensitivity and specificity by McNemar's exact test.": {yes_no},
    f"{COMPARED}sensitivity and specificity by McNemar's exact test; AUC by DeLong's": {scored},
    f"{COMPARED}accuracy by McNemar's exact test.": SINGLE - WITH_CLASSES,
    f"{COMPARED}accuracy by McNemar's exact test; macro F1 by": {classes},
    f"{COMPARED}accuracy by McNemar's exact test; macro AUC by": {probabilities},
    f"{COMPARED}quadratic weighted kappa and linear weighted kappa by": {grades},
    f"{COMPARED}sensitivity, weighted specificity and PPV by a paired jackknife": WITH_LISTS,
    "Tests are two-sided.": SINGLE - WITH_CLASSES,
    "Tests are two-sided, with Holm's correction for 2 tests.": {yes_no, classes, probabilities},
    "Tests are two-sided, with Holm's correction for 3 tests.": {scored, grades},
    "Tests are two-sided, with Holm's correction for 5 tests.": {findings},
    "Tests are two-sided, with Holm's correction for 7 tests.": {differentials},
    "The random seed was 0.": EVERY,
}
# The checklist's answers that differ from study to study, and the studies of which each is true.
CHECKLIST = {
    ("15", "None was loaded"): OF_ONE_DIAGNOSIS,
    ("15", "Each source has an answer for every case"): SINGLE - {verdicts},
    ("15", "The files do not tell a missing answer from a wrong one"): {verdicts},
    ("15", "An empty list was right where"): {findings},
    ("15", "An empty list counted as a miss"): {differentials},
    ("16", "You must supply any that the files leave out"): EVERY,
    ("17", "There are no subgroups here; dxduck cases loads"): EVERY,
    ("20", "You must supply their characteristics; dxduck cases loads"): EVERY,
    ("23", "See "): EVERY - {choices, verdicts},
    ("23", "The options differ from question to question"): {choices},
    ("23", "The files hold verdicts, and no diagnoses to count"): {verdicts},
    ("24", "See Table"): EVERY,
}


def check_methods_and_checklist(build, text):
    """Every sentence is true of this study, and every one that is true of it is there."""
    methods = re.search(r"We scored each source .*? The random seed was 0\.", text)[0]
    sentences = re.split(r"(?<=\.) (?=[A-Z])", methods)
    true = tuple(start for start, studies in METHODS.items() if build in studies)
    assert [each for each in sentences if not each.startswith(true)] == []
    assert [start for start in true if not any(s.startswith(start) for s in sentences)] == []
    items = dict(re.findall(r"Item (\d+[ab]?), (.*?)(?= Item \d|$)", text))
    found = {(item, answer) for item, answer in CHECKLIST if answer in items[item]}
    assert found == {key for key, studies in CHECKLIST.items() if build in studies}


def text_of(study, tmp_path, **options):
    path = study.report(tmp_path / "r.html", resamples=100, **options)
    soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    for each in soup.select("pre, style, script, dl, nav"):
        each.decompose()
    return " ".join(soup.get_text(" ").split())


@pytest.mark.parametrize("build", STUDIES, ids=lambda build: build.__name__)
def test_a_study_gets_the_measures_and_words_of_its_kind(build, study, tmp_path):
    kind, metrics, said, unsaid = STUDIES[build]
    rows = build(study).summary()
    assert attached_kind(rows, rows["reference"][0]).kind == kind

    tests = study.compare("a", "b", resamples=100)
    main = tests[tests["is_main"]] if "is_main" in tests else tests
    assert list(main["metric"]) == metrics
    tested = main.dropna(subset="p_value")
    holm = multipletests(tested["p_value"], method="holm")[1]
    assert list(tested["p_adjusted"]) == pytest.approx(holm)

    text = text_of(study, tmp_path)
    assert [each for each in said if each not in text] == []
    check_methods_and_checklist(build, text)
    text = text.replace("STARD checklist", "").replace("lists what a paper", "")
    text = text.replace("Wrongly listed", "")
    found = (re.search(rf".{{0,40}}\b{re.escape(each)}.{{0,40}}", text, re.I) for each in unsaid)
    assert [each[0] for each in found if each] == []


def test_a_program_still_finds_the_default_tests_in_their_places(study, cli):
    released = ["sensitivity", "specificity", "ppv", "comprehensiveness", "relevance"]
    classes(study).load(pd.DataFrame({"case": range(N), "diagnosis": "mild"}), source="c")
    rows, named = study.compare(all=True), study.compare(all=True, metric=released)
    pd.testing.assert_frame_equal(rows.head(15).drop(columns="is_main"), named)
    assert list(rows["is_main"]) == [False] * 15 + [True] * 6

    shown = cli.run(f"compare {study.path} a b").stdout
    assert "top1" in shown and "relevance" not in shown
    gated = cli.run(f"diff {study.path} a b --fail-on ppv --show metrics", status=1).stdout
    assert "ppv" in gated and "relevance" not in gated


def test_class_probabilities_lead_with_the_likeliest_class(study, cli):
    first, second, *_ = cli.run(f"summary {probabilities(study).path}").stdout.split("\n\n")
    assert "83.3%" in first and "macro_sensitivity" not in first
    assert second.startswith("At the cut-off") and "--top 1" in second
    for source in "ab":
        study.cutoff(source, top=1)
    shown = cli.run(f"summary {study.path}").stdout
    assert "macro_sensitivity" in shown.split("\n\n")[0] and "cut-off" not in shown


def test_causes_of_death_are_guessed_aloud_or_asked_for(study, cli):
    classes(study)
    assert "pccc" not in cli.run(f"summary {study.path}").stdout
    assert "pccc" in cli.rows(f"summary {study.path}")[0]
    asked = cli.run(f"summary {study.path} --causes yes").stdout
    assert "csmf_accuracy" in asked and "taken for" not in asked
    deaths = pd.DataFrame({"case": range(N), "diagnosis": CLASSES * 15})
    study.load(deaths, source="cause_of_death", role="reference")
    command = f"summary {study.path} --reference cause_of_death"
    assert "taken for causes of death, from the name 'cause_of_death'" in cli.run(command).stdout
    assert "pccc" not in cli.run(f"{command} --causes no").stdout


def test_a_subgroup_keeps_the_kind_of_its_study(study):
    findings(study).cases(pd.DataFrame({"case": range(N), "ward": np.arange(N) % 6}))
    # Each of these cases has one finding.
    assert attached_kind(study.summary(where="ward = 3 or ward = 1"), "truth").kind == Kind.LISTS


def test_a_yes_no_test_among_scored_ones_has_no_calibration(study, cli):
    scored(study)
    calls = pd.DataFrame({"ill": ILL, "strip": np.roll(ILL, 1) | (np.arange(N) < 9)})
    study.load(calls, layout="binary", score="strip", label="ill", case_by_order=True)
    tables = cli.run(f"summary {study.path}").stdout.split("\n\n")
    [calibration] = (each for each in tables if each.startswith("Calibration"))
    assert "strip" in tables[1] and "strip" not in calibration


def test_the_terminal_marks_weighted_specificity(study, cli):
    differentials(study)
    for command in ("summary {}", "compare {} a b", "curve {}"):
        assert "specificity (weighted)" in cli.run(command.format(study.path)).stdout
    assert "weighted" not in cli.run(f"compare {study.path} a b --diagnosis mild").stdout


def test_a_caveat_is_a_sentence_under_the_table_of_its_measure(study, cli):
    classifier(study, [1, 1, 0, 0, 0], a=[0.9, 0.6, 0.7, 0.2, 0.1])
    tables = cli.run(f"summary {study.path}").stdout.split("\n\n")
    [noted] = (each for each in tables if "For 'a', lr_negative is 0 for want of any" in each)
    assert noted.startswith("Further measures")


def test_the_opening_asks_the_claims_and_then_compares_sources_that_stand_alone(study, tmp_path):
    findings(study).combine("both", "a", "b")
    text = text_of(study, tmp_path, claim="sensitivity(a) > 0.5")
    claim = text.index("The study shows its claim. Shown: sensitivity(a) > 0.5.")
    assert claim < text.index("“a” is ahead in sensitivity") < text.index("“both”, the union of")
    assert "By definition, it cannot find less than a member does." in text


def test_nothing_says_that_a_person_gave_a_column_of_verdicts(study, tmp_path):
    load(study, {1: "gout", 2: "flu"})
    rows = pd.DataFrame({"case": [1, 2], "diagnosis": ["podagra", "cold"], "right": [True, False]})
    study.load(rows, source="a", verdict="right")
    text = text_of(study, tmp_path)
    assert "the verdicts given with the data" in text and "given not stated" in text
    assert "a person" not in text


def test_a_right_answer_below_the_first_makes_lists(study):
    lists = {n: [(first, 2)] for n, [first] in answers(N).items()}
    load(study, answers(N), a=lists | {0: [("other", 2), ("mild", 1)]})
    assert attached_kind(study.summary(), "truth").kind == Kind.LISTS


def test_lists_state_their_ties_and_cut_off_and_have_no_brier_score(study, tmp_path):
    lists = {n: [(first, 0.9), ("other", 0.9 if n else 0.1)] for n, [first] in answers(50).items()}
    load(study, answers(N), a=lists).cutoff("a", threshold=0.5)
    text = text_of(study, tmp_path)
    assert "A diagnosis counted as listed at score >= 0.5 for “a”." in text
    assert "Tied entries take their worst rank." in text and "Brier" not in text


def test_a_weighted_study_says_which_shares_are_weighted(study, tmp_path):
    cases = {"case": range(1, N + 1), "weight": np.where(ILL, 1, 9), "bed": np.arange(N) % 3}
    yes_no(study).cases(pd.DataFrame(cases))
    study.design(weight="weight")
    opening, _, rest = text_of(study, tmp_path).partition("Main measures")
    assert "30 (50.0%) of them positive before weighting" in opening
    assert "The weighted prevalence is 10.0%." in rest and "Specificity gap" in rest
    assert rest.count("These counts and shares are not weighted.") == 2
    assert "Accuracy misleads" in rest and "Accuracy misleads" not in opening
    assert "under the study's design" not in rest.lower()


def test_with_no_positive_case_a_lead_is_still_tested(study, tmp_path):
    calls = {"a": np.arange(N) < 5, "b": np.arange(N) < 8}
    classifier(study, [0] * N, **{name: each.astype(int) for name, each in calls.items()})
    study.cases(pd.DataFrame({"case": range(1, N + 1), "family": np.arange(N) // 3}))
    text = text_of(study, tmp_path, cluster="family")
    assert re.search(r"for “b”\. The difference in specificity, .{20,40} may be chance", text)
    assert "The cases are taken as clustered by “family”." in text
    assert "on their shared cases: specificity by" in text
    assert "There are no subgroups here; dxduck report --by names an attribute" in text
    assert "20 clusters" not in text and "only 0 positive" not in text


@pytest.mark.parametrize(("role", "word"), [("reader", "reader"), ("run", "fold")])
def test_members_who_share_out_the_cases_are_said_once_and_by_name(role, word, study, tmp_path):
    rows = {"case": range(N), "who": np.arange(N) // 20, "ill": np.arange(N) % 10 == 0}
    rows["rating"] = 3 * rows["ill"] + np.arange(N) % 7
    study.load(pd.DataFrame(rows), layout="binary", label="ill", score="rating", **{role: "who"})
    text = text_of(study, tmp_path)
    assert f"as the mean of 3 {word}s" in text and f"The {word}s behind each mean" in text
    assert f"Each {word} of “rating” was scored on 20 of them." in text
    assert f"beyond those that the {word}s shared out" in text
    untrue = ["left unscored", "scored are", "Accuracy misleads", "Readers or runs"]
    assert [each for each in untrue if each in text] == []


def test_a_run_without_an_answer_is_not_overlooked(study, tmp_path):
    rows = [(n, run, first) for n, [first] in answers(50).items() for run in (1, 2)]
    rows[0] = (0, 1, None)
    load(study, answers(N))
    study.load(pd.DataFrame(rows, columns=["case", "try", "diagnosis"]), source="a", run="try")
    text = text_of(study, tmp_path)
    assert text.count("A case with no answer counted as wrong.") == 2
    assert "Lowest accuracy" in text and "top-1" not in text


def test_grades_stand_in_their_order(study, tmp_path):
    table = text_of(grades(study), tmp_path).partition("Each diagnosis")[2]
    assert sorted(CLASSES, key=table.index) == CLASSES


def test_a_ranking_names_its_measure_in_the_study_s_word(study, tmp_path):
    load(study, answers(N), a=answers(60), b=answers(40), c=answers(30), d=answers(20))
    text = text_of(study, tmp_path)
    assert "“a” is clearly ahead of every other source in accuracy." in text
    assert "The 4 sources differ in accuracy" in text and "top-1" not in text


def test_a_leaderboard_of_grades_ranks_by_the_measure_that_leads_their_report(study):
    grades(study)
    assert set(study.leaderboard()["metric"]) == {"kappa_quadratic"}


@pytest.mark.parametrize(
    ("note", "said"),
    [
        (
            "5 and 5 folds taken as fixed, so the statistic is chi-square",
            ["the 5 folds of each source are held fixed, and the cases taken as random"],
        ),
        (
            "3 and 5 runs taken as random",
            ["the 3 and 5 runs are taken as a random sample of others like them"],
        ),
        (
            "21 clusters; clustered by 'patient'; only 19 effective clusters, so approximate",
            ["with only 19 effective clusters, the intervals are approximate"],
        ),
    ],
)
def test_a_note_becomes_a_sentence_or_is_left_to_the_findings(note, said):
    assert clauses(note) == said


def test_sources_on_different_cases_have_that_many_each(study, tmp_path):
    rows = {"case": range(N), "test": ["a", "b"] * 30, "ill": np.arange(N) % 3 == 0}
    rows["score"] = (rows["ill"] + np.arange(N) % 5) / 6
    flags = {"label": "ill", "score": "score", "source_column": "test"}
    study.load(pd.DataFrame(rows), layout="binary", **flags)
    assert "on 30 cases each, 10 (33.3%) of them positive." in text_of(study, tmp_path)


def test_the_methods_follow_class_scores_that_are_distances_or_missing(study, tmp_path):
    load(study, {1: "a", 2: "b", 3: "c"})
    distances = pd.DataFrame({"case_id": [1, 2], "a": [1, 9], "b": [9, 1], "c": [9, 9]})
    study.load(distances, source="near", layout="scores", lower_is_better=True)
    text = text_of(study, tmp_path)
    assert "is right in 66.7%" in text
    assert "best score (the lowest for “near”)" in text
    assert text.count("A case with no answer counted as wrong.") == 2


def test_no_source_is_ahead_by_cases_that_the_other_lacks(study, tmp_path):
    """A is perfect on 40 easy cases and useless on 20 hard ones, where B is perfect but for one."""
    is_easy = np.arange(N) < 40
    a = np.where(is_easy, ILL, 0.5)
    b = np.where(is_easy, np.nan, np.where(np.arange(N) == 41, 0.0, 0.1 + 0.8 * ILL))
    text = text_of(classifier(study, ILL, a=a, b=b), tmp_path)
    assert "is ahead" not in text and "but these rest on different cases" in text
    assert "On the cases that they share, the difference, -0.400" in text


def test_a_kappa_of_fewer_answers_leads_nobody(study, tmp_path):
    load(study, answers(N), a=dict(list(answers(N).items())[:20]), b=answers(48))
    study.codes(pd.DataFrame({"code": CLASSES, "order": range(4)}), kind="vocabulary")
    text = text_of(study, tmp_path)
    assert "“a” is ahead" not in text and "On the cases that they share, the difference, 0" in text
    assert "can therefore differ from that on all its cases" in text
    assert "kappa, graded higher and graded lower" in text


def test_the_methods_name_the_areas_variance_for_clusters(study, tmp_path):
    scored(study).cases(pd.DataFrame({"case": np.arange(N) + 1, "ward": np.arange(N) // 3}))
    text = text_of(study, tmp_path, cluster="ward")
    assert text.count("with Obuchowski's variance for clusters") == 2


def test_a_cohort_is_named_only_where_it_is_analysed_and_lacks_no_data(study, tmp_path):
    scored(study).cases(pd.DataFrame({"case": np.arange(N) + 1, "age": np.arange(N)}))
    study.cohort("old", "age >= 30")
    assert "is a cohort" not in text_of(study, tmp_path, reference="ill")
    text = text_of(study, tmp_path, reference="old")
    assert "is a cohort: the cases where age >= 30" in text
    assert "why they are missing" not in text


def test_errors_of_one_source_are_not_those_of_every_source(study, tmp_path):
    classifier(study, ILL, a=np.roll(ILL, 1) * 0.9, marker=ILL * 50 + np.arange(N))
    text = text_of(study, tmp_path, case_ids=True)
    assert "This section leaves out “marker”" in text and "Wrong for every source" not in text
