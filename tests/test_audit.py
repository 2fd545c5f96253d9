"""`--audit` on a study. All data are synthetic."""

import numpy as np
import pandas as pd
import pytest
from helpers import has, load, records, refused
from scenarios.audit import corrected

import dxduck
from dxduck.present import blocks
from dxduck.present.formats import to_markdown
from dxduck.stats.results import DEFAULT
from dxduck.stats.variance.design import Design
from dxduck.store import judges

CASES = np.arange(60)
DRAWN = CASES < 20
# Each source lists one text. `same` is right and accepted, `alike` right and rejected, `near`
# wrong and accepted, `other` wrong and rejected; `exact` is the reference's own spelling.
KINDS = {
    "a": np.resize(["same", "alike", "other", "exact", "alike", "same", "empty"], 60),
    "b": np.resize(["near", "other", "same", "near", "alike", "other", "empty"], 60),
}
KINDS["a"][40:50] = "same"
RIGHT, ACCEPTED = ["same", "alike", "exact"], ["same", "near", "exact"]


def text(case, kind):
    return {"exact": f"d{case % 3}", "empty": None}.get(kind, f"{kind} d{case % 3}")


def add_source(study, name, kinds):
    lists = [text(case, kind) for case, kind in enumerate(kinds)]
    study.load(
        pd.DataFrame(
            {"case_id": CASES, "diagnosis": lists, "rank": np.where(pd.isna(lists), None, 1)}
        ),
        source=name,
    )


def rulings(cases, accepted):
    return [
        (str(case), text(case, kind), f"d{case % 3}", kind in accepted)
        for case in cases
        for kind in {kinds[case] for kinds in KINDS.values()} - {"exact", "empty"}
    ]


def rule(study, name, kind, rows, drawn=()):
    with study._whole.changing() as database:
        judges.register(database, name, kind)
        columns = ["case_id", "listed", "diagnosis", "is_match", "grade"]
        frame = pd.DataFrame(rows, columns=columns[: len(rows[0])])
        judges.add_rulings(database, name, frame)
        for case in drawn:
            database.execute(f"insert into dx_store.review_samples values ('{name}', 1, '{case}')")


def expected(source, among=True, audited=DRAWN):
    is_kept = np.broadcast_to(among, len(CASES))
    order = np.r_[CASES[is_kept & audited], CASES[is_kept & ~audited]]
    judged, true = (np.isin(KINDS[source], each)[order] * 1.0 for each in (ACCEPTED, RIGHT))
    return corrected(judged, true[: np.sum(is_kept & audited)], Design.of(len(order)))


def assert_top1(row, mean):
    low, high = mean.interval(DEFAULT)
    has(row, top1=mean.value, top1_low=low, top1_high=high, n_audited=mean.n_audited)
    has(row, top1_unaudited=mean.unaudited)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    study = dxduck.Study(tmp_path_factory.mktemp("audit") / "study.duckdb")
    truth = pd.DataFrame({"case_id": CASES, "diagnosis": [f"d{case % 3}" for case in CASES]})
    study.load(truth, source="truth", role="reference")
    for name, kinds in KINDS.items():
        add_source(study, name, kinds)
    study.cases(pd.DataFrame({"case_id": CASES, "site": np.where(CASES % 4, "north", "south")}))
    rule(study, "llm", "model", rulings(CASES, ACCEPTED))
    # Her rulings beyond the draw are no random sample, and must count for nothing.
    rule(study, "ann", "person", rulings([*CASES[DRAWN], 22, 29], RIGHT), CASES[DRAWN])
    return study


@pytest.fixture
def changeable(audited, tmp_path):
    (tmp_path / "copy.duckdb").write_bytes(audited.path.read_bytes())
    return dxduck.Study(tmp_path / "copy.duckdb")


def test_a_summary_is_corrected_and_the_judges_values_have_another_name(audited):
    rows = audited.summary(audit="ann")
    a, b = records(rows)
    assert_top1(a, expected("a"))
    assert_top1(b, expected("b"))
    # Of a's 20 audited cases the judge accepts 9, rightly, and misses 6 of the other 11.
    n_accepted = np.isin(KINDS["a"], ACCEPTED).sum()
    by_hand = (n_accepted + (60 - n_accepted) * 6 / 11) / 60
    has(a, top1=by_hand, mrr=by_hand, ndcg=by_hand, comprehensiveness=by_hand)
    has(a, sensitivity_unaudited=n_accepted / 60, tp_unaudited=n_accepted)
    has(a, sensitivity=by_hand, tp=None, macro_f1=None)
    assert (
        rows[["ppv", "specificity", "auc", "macro_sensitivity", "macro_f1_unaudited"]]
        .notna()
        .all(axis=None)
    )
    shown = "\n".join(map(to_markdown, blocks.summary(rows)))
    for words in ("corrected", "unaudited", f"{by_hand:.1%} (", f"{n_accepted / 60:.1%}"):
        assert words in shown


def test_cohorts_and_groups_use_their_own_part_of_the_sample(audited):
    north, south = records(audited.summary(audit="ann", source="a", by="site"))
    [cohort] = records(audited.summary(audit="ann", source="a", where="site = 'north'"))
    for row in (north, cohort):
        assert_top1(row, expected("a", CASES % 4 > 0))
    has(south, n_audited=5, top1_low=None, top1_gap_low=None)
    assert "only 5 audited cases" in south["note"]


def test_compare_and_diff_test_the_corrected_difference(audited):
    rows = audited.compare("a", "b", audit="ann").set_index("metric")
    assert set(rows.index) == {"comprehensiveness", "relevance", "mrr", "top1"}
    a, b = expected("a"), expected("b")
    test = a.test(b, "ppi", DEFAULT)
    has(rows.loc["top1"], estimate_a=a.value, estimate_b=b.value, n_audited=20)
    has(rows.loc["top1"], difference=test.difference, ci_low=test.ci_low, p_value=test.p_value)
    has(rows.loc["top1"], difference_unaudited=a.unaudited - b.unaudited)
    has(rows.loc["relevance"], n_audited=18)  # an empty list has none
    [change] = records(audited.diff("a", "b", audit="ann", metric="top1", fail_on="top1"))
    has(change, difference=-test.difference, estimate_old_unaudited=a.unaudited, gate="failed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "macro_ppv"}, "a mean over every text that is listed"),
        ({"method": "wilcoxon"}, "cannot honour --method"),
        ({"audit": "bob"}, "no judge 'bob'"),
    ],
)
def test_what_an_audit_cannot_serve_is_refused(audited, options, message):
    with refused(message):
        audited.compare("a", "b", **{"audit": "ann"} | options)


def test_a_blank_or_a_missing_ruling_keeps_its_case_out(changeable):
    rule(changeable, "ann", "person", [("3", "d0", "d0", None)])  # an exact match of a's
    with changeable._whole.changing() as database:  # not begun, though its lists are empty
        database.execute("insert into dx_store.review_samples values ('ann', 2, '20')")
    add_source(changeable, "late", np.where(CASES < 2, "new", KINDS["a"]))
    a, b, late = records(changeable.summary(audit="ann"))
    assert_top1(a, expected("a", audited=DRAWN & (CASES != 3)))
    assert (b["n_audited"], late["n_audited"]) == (19, 17)
    assert "1 sampled case with a blank verdict and 2 sampled cases with an entry" in late["note"]
    has(changeable.compare("a", "late", audit="ann", metric="top1").iloc[0], n_audited=17)


def test_with_no_draw_the_sample_is_what_was_ruled(changeable, caplog):
    rule(changeable, "bob", "person", rulings(range(30, 60), RIGHT))
    with changeable._whole.changing() as database:
        judges.remove(database, "ann")
    [row] = records(changeable.summary(audit="bob", source="b"))
    assert_top1(row, expected("b", audited=(CASES >= 30) & (KINDS["a"] != "empty")))
    assert "only if they were chosen at random" in caplog.text


def test_an_audit_of_every_case_gives_the_auditors_own_results(changeable):
    rule(changeable, "ann", "person", rulings(CASES, RIGHT), CASES[~DRAWN])
    columns = [metric + end for metric in ("top1", "relevance") for end in ("", "_low", "_high")]
    pd.testing.assert_frame_equal(
        changeable.summary(audit="ann")[columns], changeable.summary(ci=True)[columns]
    )
    ordinary = changeable.compare("a", "b", metric="top1")
    found = changeable.compare("a", "b", metric="top1", audit="ann")
    pd.testing.assert_frame_equal(found[ordinary.columns], ordinary)


def test_the_report_leads_with_the_corrected_values(audited, tmp_path):
    audited.report(tmp_path / "report.md", audit="ann")
    page = (tmp_path / "report.md").read_text()
    assert f" {expected('a').value:.1%} (" in page.partition("## Differences")[0]
    for words in (
        "“ann” on 20 of those cases",
        "prediction-powered",
        "does not correct this section",
    ):
        assert words in page


def test_a_judges_ranks_do_not_pass_for_audited(changeable):
    ranks = pd.DataFrame({"case_id": CASES, "rank": CASES % 4})
    changeable.load(ranks, layout="hit-rank", source="ranks")
    [row] = records(changeable.summary(audit="ann", source="ranks"))
    has(row, top1=None, top1_unaudited=0.25, n_audited=0)


def test_an_entry_is_settled_by_one_yes_or_by_a_no_to_every_diagnosis(study):
    cases = ["yes", "all no", "one no", "whole no", "overruled"]
    lists = dict.fromkeys(cases, "x") | {"overruled": "flu", "healthy": "x"}
    load(study, dict.fromkeys(cases, "flu gout") | {"healthy": ""}, a=lists)
    rows = [
        ("yes", "x", "flu", True),
        ("all no", "x", "flu", False),
        ("all no", "x", "gout", False),
    ]
    rows += [
        ("one no", "x", "flu", False),
        ("whole no", "x", None, False),
        ("overruled", "flu", None, False),
    ]
    rule(study, "ann", "person", rows, lists)
    [row] = records(study.summary(audit="ann"))
    has(row, n_audited=5, comprehensiveness=0.5 / 4, comprehensiveness_unaudited=0.5 / 5)


def test_grades_are_corrected_only_by_grades(study):
    load(study, dict.fromkeys(range(30), "flu"), a=dict.fromkeys(range(30), "x"))

    def grade(judge, kind, cases, value):
        rule(study, judge, kind, [(str(case), "x", "flu", True, value) for case in cases])

    grade("llm", "model", range(30), 5)
    rule(study, "ann", "person", [(str(case), "x", "flu", True) for case in range(12)], range(12))
    [row] = records(study.summary(audit="ann"))
    has(row, best_grade=None, best_grade_unaudited=5, comprehensiveness=1)
    grade("ann", "person", range(12), 4)
    has(study.summary(audit="ann").iloc[0], best_grade=4)


def test_a_reviewed_file_is_the_sample(changeable, tmp_path):
    with changeable._whole.changing() as database:
        judges.remove(database, "ann")
    rows = changeable.review(tmp_path / "blank.csv", judge="bob", sample=25)
    rows["verdict"] = np.where(rows["listed"].str.match("near|other"), "no", "yes")
    rows.to_csv(tmp_path / "filled.csv", index=False)
    changeable.codes(tmp_path / "filled.csv", kind="verdicts", judge="bob")
    drawn = changeable.sql("from dx_store.review_samples")["case_id"].astype(int)
    assert rows["case_id"].nunique() < len(drawn) == 25  # some have only empty lists
    [row] = records(changeable.summary(audit="bob", source="a"))
    assert_top1(row, expected("a", audited=np.isin(CASES, drawn)))


def test_a_leaderboard_is_corrected(audited):
    rows = audited.leaderboard(audit="ann").set_index("source")
    for source in KINDS:
        values = expected(source)
        has(rows.loc[source], estimate=values.value, estimate_unaudited=values.unaudited)
        has(rows.loc[source], ci_low=values.interval(DEFAULT)[0], n_audited=20)
    [test] = records(audited.compare("a", "b", metric="top1", audit="ann"))
    [omnibus] = records(audited.leaderboard(audit="ann", show="omnibus"))
    has(omnibus, method="holm", p_adjusted=test["p_value"])


def test_an_unpaired_test_shows_what_the_audit_corrected(study):
    truth = pd.DataFrame({"case_id": CASES, "diagnosis": [f"d{case % 3}" for case in CASES]})
    study.load(truth, source="truth", role="reference")
    arms = {"a": CASES[::2], "b": CASES[1::2]}
    for name, cases in arms.items():
        said = {"case_id": cases, "diagnosis": [text(case, KINDS[name][case]) for case in cases]}
        study.load(pd.DataFrame(said), source=name, absent="skip", rank_by_order=True)
    rule(study, "llm", "model", rulings(CASES, ACCEPTED))
    rule(study, "ann", "person", rulings(CASES[:40], RIGHT), CASES[:40])
    [row] = records(study.compare("a", "b", metric="top1", audit="ann"))
    for name, cases in arms.items():
        mean = expected(name, np.isin(CASES, cases), CASES < 40)
        has(row, **{f"estimate_{name}": mean.value, f"estimate_{name}_unaudited": mean.unaudited})
    assert row["n_audited"] == 40
