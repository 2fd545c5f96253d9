"""Rulings on whole answers, from a grader and a person, and the audit over them. All synthetic."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import has, records, refused, view

import dxduck
from dxduck.analysis.audit import Audit
from dxduck.analysis.panels import sample_of
from dxduck.analysis.selection import select
from dxduck.db.remembering import Remembering
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.stats.results import DEFAULT

UNREAD = "?!"
# What each case answers, where the truth is Gout, and the rank that a grader gives it.
GRADED = {
    "agrees": ("1. Gout\n2. Flu", 1),
    "synonym": ("1. Flu\n2. Podagra\n3. Eczema", 2),
    "unread": (UNREAD, 3),
    "rejected": ("1. Gout", 0),
    "earlier": ("1. Flu\n2. Eczema\n3. Gout", 1),
    "later": ("1. Gout\n2. Gout", 2),
    "ungraded": ("1. Flu\n2. Gout", None),
    "blank": (None, 0),
}
RANKS = {case: rank or None for case, (_, rank) in GRADED.items()} | {"ungraded": 2}


def graded(**options):
    rows = pd.DataFrame([(case, "Gout", *row) for case, row in GRADED.items()])
    return rows.set_axis(["case_id", "truth", "answer", "place"], axis=1).assign(**options)


def ranks(study, source="m", **options):
    query = f"select case_id, first_match_rank from case_metrics where source = '{source}'"
    return {row["case_id"]: row["first_match_rank"] for row in records(study.sql(query, **options))}


def load(study, rows=None, source="m", **options):
    rows = graded() if rows is None else rows
    return study.load(rows, source=source, layout="prose", label="truth", **options)


@pytest.mark.quick
def test_a_graders_rank_stands_however_the_answer_was_read(study, said):
    load(study, rank="place")
    assert ranks(study) == RANKS
    assert "a blank is no ruling, so 1 answer go" in said()
    [judge] = view(study, "judges")
    has(judge, judge="grader", kind="unstated", n_rulings=7, n_yes=5, n_no=2)
    assert {row["diagnosis"] for row in view(study, "matches", "case_id = 'unread'")} == {"Gout"}
    assert len(view(study, "answer_verdicts", "rank is null")) == 2

    study.cutoff("m", top=1)
    assert study.summary()["tp"].item() == 2
    load(study, replace=True)
    assert study.judges().empty
    assert ranks(study)["rejected"] == 1


def test_a_grader_rules_on_each_run_even_if_their_answers_are_equal(study):
    rows = pd.DataFrame({"id": 1, "truth": "Gout", "run": [1, 2], "answer": "Flu", "ok": [1, 0]})
    load(study, rows, run="run", verdict="ok", judge="gpt", judge_kind="model")
    has(records(study.summary())[0], top1=0.5)
    assert list(study.judges()["kind"]) == ["model"]
    with refused("case '1' is graded in two ways"):
        load(study, rows, source="other", verdict="ok")


def test_rulings_on_whole_answers_take_their_place_in_the_order(study):
    load(study, rank="place", judge="gpt", judge_kind="model")
    entry = pd.DataFrame({"case_id": ["rejected"], "listed": ["Gout"], "verdict": [True]})
    study.codes(entry, kind="verdicts", judge="ann")
    assert ranks(study) == RANKS | {"rejected": 1}
    assert ranks(study, judge="gpt") == RANKS
    study.judges(order="gpt")
    assert ranks(study) == RANKS


def test_a_person_rules_on_each_different_answer_once(study, tmp_path, said):
    load(study, rank="place")
    load(study, graded().replace({"answer": {UNREAD: "=1+1"}}), source="n")
    asked = study.review(tmp_path / "r.xlsx", judge="ann", answers=True)
    assert list(asked) == ["item", "case_id", "reference", "answer", "rank", "grade", "note"]
    assert (len(asked), set(asked["reference"])) == (8, {"Gout"})

    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    for _, case, _, answer, rank, grade, _ in book.active.iter_rows(min_row=2):
        assert answer.data_type == "s"
        rank.value = {"unread": 0, "synonym": 2, "rejected": 1}.get(case.value)
        grade.value = 4 if case.value == "synonym" else None
    book.save(tmp_path / "r.xlsx")
    with refused("Say whose it is with --judge"):
        study.codes(tmp_path / "r.xlsx", kind="verdicts")
    study.codes(tmp_path / "r.xlsx", kind="verdicts", judge="ann")
    assert ranks(study) == RANKS | {"unread": None, "rejected": 1}
    assert ranks(study, "n")["synonym"] == 2
    [agreement] = view(study, "judge_agreement")
    has(agreement, judge_a="ann", n_both=1, n_only_a=1, n_only_b=1, n_neither=0)
    [best] = view(study, "case_metrics", "source = 'n' and case_id = 'synonym'")
    assert best["best_grade"] == 4
    assert len(study.review(tmp_path / "rest.csv", judge="ann", answers=True)) == 4

    study.codes(tmp_path / "r.xlsx", kind="verdicts", judge="ann", remove=True)
    assert ranks(study) == RANKS


def test_a_ruling_lapses_with_its_answer_or_reference(study, tmp_path):
    load(study)
    asked = study.review(tmp_path / "r.csv", judge="ann", answers=True, doubtful=True)
    assert list(asked["case_id"]) == ["unread"]
    study.codes(asked.assign(rank=1), kind="verdicts", judge="ann")
    assert ranks(study)["unread"] == 1
    load(study, graded(truth="Flu"), replace=True)
    assert ranks(study)["unread"] is None
    with refused("No item of DataFrame is an answer in this study"):
        study.codes(asked.assign(rank=2), kind="verdicts", judge="ann")
    load(study, replace=True)
    assert ranks(study)["unread"] == 1


def test_a_build_keeps_a_persons_rulings_on_whole_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(dxduck.Study, "report", lambda _, output, **options: output.touch())
    graded().to_csv(tmp_path / "m.csv", index=False)
    manifest = '[[load]]\nfile = "m.csv"\nlayout = "prose"\nlabel = "truth"\nrank = "place"\n'
    (tmp_path / "s.toml").write_text(manifest)
    study = dxduck.open(tmp_path / "s.duckdb")
    study.load(tmp_path / "m.csv", layout="prose", label="truth", rank="place")
    asked = study.review(tmp_path / "r.csv", judge="ann", answers=True)
    study.codes(asked.assign(rank=5), kind="verdicts", judge="ann")
    study.codes(asked[asked["case_id"] == "later"].assign(rank=4), kind="verdicts", judge="ann")
    built = dxduck.build(tmp_path / "s.toml", force=True).study
    assert ranks(built) == dict.fromkeys(GRADED, 5) | {"later": 4, "blank": None}
    assert list(built.judges()["judge"]) == ["ann", "grader"]


def test_any_ruling_gives_its_own_rank_whatever_was_read(study):
    rng = np.random.default_rng(0)
    names = ["Gout", "gout", "Podagra", "Flu", "Influenza", "Eczema", "Asthma"]
    answers = [
        "\n".join(f"{n}. {name}" for n, name in enumerate(rng.choice(names, length), 1)) or UNREAD
        for length in rng.integers(0, 6, 300)
    ]
    rows = pd.DataFrame({"answer": answers, "place": rng.integers(0, 7, 300)})
    rows["case_id"] = rows.index.astype(str)
    truths = [
        (case, name) for case in rows["case_id"] for name in ["Gout", "Asthma"][: 1 + int(case) % 2]
    ]
    study.load(pd.DataFrame(truths, columns=["case_id", "dx"]), source="t", role="reference")
    study.load(rows, source="m", layout="prose", rank="place")
    aliases = pd.DataFrame({"alias": ["Podagra", "Influenza"], "code": ["Gout", "Flu"]})
    study.codes(aliases, kind="aliases")
    assert ranks(study) == {row.case_id: row.place or None for row in rows.itertuples()}


def two_models(n_unread):
    """A is right in 30 of 40 cases and B in 20; B's wrong answers start with some unread ones."""
    truths = np.resize(["Gout", "Flu"], 40)
    a = np.where(np.arange(40) < 30, truths, "Eczema")
    b = np.where(np.arange(40) < 20, truths, "Eczema")
    b[20 : 20 + n_unread] = UNREAD
    return pd.DataFrame({"case_id": range(40), "truth": truths, "a": a, "b": b})


def test_a_comparison_says_if_unread_answers_could_reverse_it(study, said):
    for n_unread, could in [(9, False), (10, True)]:
        load(study, two_models(n_unread), source=None, diagnosis=["a", "b"], replace=True)
        assert ("could reverse" in study.compare("a", "b", metric="top1")["note"].item()) == could
    assert "'b' has 10 unread and 0 unsure of 40" in said()
    study.leaderboard(metric="top1")
    assert "could reverse 1 clear difference" in said()


def test_rules_alone_name_no_winner_and_only_whole_answers_audit_the_reading(study, tmp_path, said):
    rows = two_models(20)
    load(study, rows, source=None, diagnosis=["a", "b"])
    study.judge(rules=True)
    assert (
        "lower bounds, as only spelling, rules or an ontology"
        in study.compare("a", "b", metric="top1")["note"].item()
    )
    assert "'a' rest on spelling, rules or an ontology alone" in said()
    page = study.report(tmp_path / "r.md").read_text()
    assert "names no winner" in page
    assert "is ahead" not in page

    entries = study.review(tmp_path / "entries.csv", judge="ann", sample=40)
    is_same = entries["listed"] == entries["reference"]
    study.codes(entries.assign(verdict=is_same), kind="verdicts", judge="ann")
    [row] = records(study.summary(source="b", audit="ann"))
    assert row["top1"] == 0.5
    assert "misses any misreading, as in 20 unread or unsure answers" in row["note"]

    answers = study.review(tmp_path / "answers.csv", judge="bob", sample=40, answers=True)
    is_right = answers["answer"] != "Eczema"
    study.codes(answers.assign(rank=is_right.astype(int)), kind="verdicts", judge="bob")
    [row] = records(study.summary(source="b", audit="bob", judge="rules"))
    has(row, top1=1, top1_unaudited=0.5, n_audited=40)
    assert "cannot see" not in row["note"]
    assert "lower bounds" not in study.compare("a", "b", metric="top1")["note"].item()

    load(study, rows.assign(a="Other"), source="c", diagnosis="a")
    [row] = records(study.summary(source="c", audit="bob"))
    assert "40 sampled cases with an answer or entry with no ruling kept out" in row["note"]


def test_a_combined_source_says_that_it_lacks_rulings_on_whole_answers(study, said):
    load(study, rank="place")
    load(study, source="n")
    study.combine("both", "m", "n")
    study.summary()
    assert "Rulings on whole answers do not count in 'both'" in said()


@pytest.mark.parametrize("is_reader_off", [False, True])
def test_audits_of_whole_answers_cover_the_accuracy_of_conversations(study, shared, is_reader_off):
    """The study's own verdicts stand in for the auditor of 50 of its 251 cases, 200 times."""
    answer = f"'{UNREAD}'" if is_reader_off else "vignette_frq"
    study.load(
        shared / "conversations/gpt4_1106",
        records="trial_*",
        query=f"select * replace ({answer} as vignette_frq) from input",
        diagnosis="vignette_frq",
        layout="prose",
        label="correct_ans",
        run="key",
        verdict="evaluation_vignette_frq",
    )
    study.judge(rules=True)
    accuracy, top1 = 658 / 1255, registry.require("top1", Level.SOURCE)
    assert study.summary()["top1"].item() == pytest.approx(accuracy)
    with study.judged_by(["rules"]) as rules, study.judged_by(["grader"]) as grader:
        engine, audit = Remembering(rules), Audit(["grader"], grader)
        audit.engine, everyone, ends = Remembering(grader), audit.keys.sort_values(), []
        for seed in range(200):
            audit.keys, audit.truths = everyone.sample(50, random_state=seed), {}
            estimator = sample_of(engine, select(engine).panels, None, audit).estimator(top1, None)
            ends.append(estimator.interval(DEFAULT))
    low, high = np.transpose(ends)
    assert np.mean((low <= accuracy) & (accuracy <= high)) >= 0.93
    assert estimator.unaudited < accuracy - 0.1


def test_the_rules_find_most_of_what_conversations_grader_calls_right(study, shared):
    flags = {"records": "trial_*", "run": "key", "source_column": "folder", "label": "correct_ans"}
    flags |= {"diagnosis": "vignette_frq", "verdict": "evaluation_vignette_frq"}
    study.load(shared / "conversations", layout="prose", **flags)
    study.judge(rules=True)
    right = study.sql("select source, case_id from answer_verdicts where rank = 1")
    hits = "select source, case_id from case_metrics where first_match_rank = 1"
    found = study.sql(hits, judge="rules").merge(right)["source"].str.partition("/")[0]
    assert (found.value_counts() >= pd.Series({"gpt4_1106": 440, "mistral-v1": 105})).all()


def test_rulings_on_doubtful_answers_complete_an_audit_of_entries(study, tmp_path):
    load(study, two_models(10), diagnosis="b")
    entries = study.review(tmp_path / "entries.csv", judge="ann", sample=40)
    is_same = entries["listed"] == entries["reference"]
    study.codes(entries.assign(verdict=is_same), kind="verdicts", judge="ann")
    answers = study.review(tmp_path / "answers.csv", judge="ann", answers=True, doubtful=True)
    study.codes(answers.assign(rank=1), kind="verdicts", judge="ann")
    [row] = records(study.summary(audit="ann"))
    has(row, top1=30 / 40, n_audited=40)
    assert "so it misses any misreading (see" in row["note"]


def test_a_grader_speaks_only_of_the_reference_that_it_went_by(study, said):
    rows = pd.DataFrame({"id": [1, 2], "truth": "Gout", "answer": ["Podagra", "Flu"], "ok": [1, 0]})
    load(study, rows, verdict="ok")
    study.load(rows.assign(dx="Flu")[["id", "dx"]], source="autopsy", role="reference")
    hits = study.sql("select reference, case_id from case_metrics where first_match_rank = 1")
    assert dict(hits.to_numpy()) == {"truth": "1", "autopsy": "2"}
    study.load(rows, source="n", layout="prose", verdict="ok")
    study.summary()
    assert "The rulings of 'grader' count against every reference" in said()


def test_a_choice_is_not_given_out_without_its_options(study, tmp_path):
    rows = pd.DataFrame({"id": [1, 2], "key": [*"AB"], "answer": [*"AA"]})
    study.load(rows, source="m", layout="choice", label="key")
    with refused("cannot be judged without its options"):
        study.review(tmp_path / "r.csv", judge="ann", answers=True)
