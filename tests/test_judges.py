"""Named judges: who decides an entry, and what the study says of them. All data are made up."""

import pandas as pd
import pytest
from helpers import assert_same_rows, has, load, one, records, refused
from sklearn.metrics import cohen_kappa_score

import dxduck
from dxduck.present.formats import to_csv
from dxduck.store import judges

TRUTH = {1: "flu", 2: "flu", 3: "gout"}
LISTS = {1: "cold grippe", 2: "Grippe flu", 3: "podagra grippe"}


def rule(study, **by_judge):
    """Each judge is (kind, rows of case, listed, reference, verdict and optionally grade)."""
    columns = ["case_id", "listed", "diagnosis", "is_match", "grade"]
    with study._whole.changing() as database:
        for name, (kind, rows) in by_judge.items():
            judges.register(database, name, kind)
            frame = pd.DataFrame(rows, columns=columns[: len(rows[0])], dtype=object)
            judges.add_rulings(database, name, frame)


def decided(engine):
    rows = engine.ask("from matches where outcome <> 'FN' order by case_id, rank")
    rows = rows[["case_id", "outcome", "matched_by", "judge"]].astype(object).fillna("")
    return [tuple(row) for row in rows.to_numpy()]


@pytest.fixture
def judged(study):
    study.load(
        pd.DataFrame(TRUTH.items(), columns=["case_id", "diagnosis"]),
        source="truth",
        role="reference",
    )
    rows = [(case, name) for case, names in LISTS.items() for name in names.split()]
    study.load(pd.DataFrame(rows, columns=["case_id", "diagnosis"]), source="a", rank_by_order=True)
    rule(
        study,
        rules=("rules", [(None, "GRIPPE", "Flu", True), (None, "podagra", "gout", True)]),
        llm=(
            "model",
            [
                (None, "grippe", "flu", True),
                (None, "cold", "flu", True),
                (None, "podagra", "gout", False),
            ],
        ),
        ann=(
            "person",
            [
                ("1", "cold", "flu", False, 2),
                ("1", "grippe", None, True, 4),
                ("3", "podagra", "gout", None, None),
            ],
        ),
    )
    return study


@pytest.mark.quick
def test_the_first_judge_who_ruled_decides(judged):
    with judged.restricted() as every, judged.restricted(judges=["rules"]) as alone:
        assert decided(every) == [
            ("1", "FP", "", "ann"),
            ("1", "TP", "verdict", "ann"),
            ("2", "TP", "verdict", "llm"),
            ("3", "FP", "", "llm"),  # ann's blank is no verdict
            ("3", "FP", "", ""),  # grippe is flu, which this case does not have
        ]
        assert decided(alone) == [
            ("1", "FP", "", ""),
            ("1", "TP", "verdict", "rules"),
            ("2", "TP", "verdict", "rules"),
            ("3", "TP", "verdict", "rules"),
            ("3", "FP", "", ""),
        ]


def test_a_later_ruling_replaces_one_on_the_same_terms_but_a_blank_does_not(judged):
    rows = pd.DataFrame(
        {"listed": ["COLD", "Grippe"], "diagnosis": "flu", "is_match": [False, None]}
    )
    with judged._whole.changing() as database:
        assert judges.add_rulings(database, "llm", rows) == 1
    stored = judged.sql("select listed, is_match from dx_store.rulings where judge = 'llm'")
    assert dict(stored.to_numpy()) == {"COLD": False, "grippe": True, "podagra": False}
    with refused("of the kind model"), judged._whole.changing() as database:
        judges.register(database, "llm", "person")
    with refused("another model or prompt"), judged._whole.changing() as database:
        judges.register(database, "llm", "model", "bigger")


def test_a_ruling_on_texts_does_not_take_an_exact_match_from_its_diagnosis(study):
    load(study, {1: "pneumonia lobar"}, a={1: "pneumonia lobar"})
    rule(study, llm=("model", [(None, "pneumonia", "lobar", True)]))
    assert list(study.sql("from matches")["matched_by"]) == ["exact", "exact"]


def test_judges_are_counted_compared_ordered_and_removed(judged, cli):
    columns = ["judge", "n_rulings", "n_yes", "n_no", "n_blank", "n_entries", "n_decided"]
    assert judged.judges()[columns].to_numpy().tolist() == [
        ["ann", 2, 1, 1, 1, 2, 2],
        ["llm", 3, 2, 1, 0, 4, 2],
        ["rules", 2, 2, 0, 0, 3, 0],
    ]
    ann_llm, _, llm_rules = records(judged.judges(show="agreement"))
    has(ann_llm, n_entries=2, agreement=0.5, kappa=0, confirmed=0.5, more_lenient="llm")
    has(llm_rules, n_entries=3, confirmed=2 / 3, kappa=None, more_lenient=None)

    assert list(judged.judges(order="rules, llm")["judge"]) == ["rules", "llm", "ann"]
    has(one(judged, "summary"), top1=1)
    assert list(judged.judges(order="default", remove="llm")["judge"]) == ["ann", "rules"]
    has(one(judged, "summary"), top1=2 / 3, mrr=2.5 / 3)
    assert [row["judge"] for row in cli.rows(f"judges {judged.path}")] == ["ann", "rules"]


def test_kappa_is_scikit_learns(study):
    said = {"x": [1, 1, 1, 0, 0, 0, 0, 1], "y": [1, 0, 0, 0, 0, 1, 0, 1]}
    load(study, dict.fromkeys(range(8), "A"), a=dict.fromkeys(range(8), "B"))
    rows = {name: [(str(n), "B", "A", bool(v)) for n, v in enumerate(said[name])] for name in said}
    rule(study, x=("person", rows["x"]), y=("model", rows["y"]))
    has(one(study, "judge_agreement"), kappa=cohen_kappa_score(*said.values()), more_lenient="x")


def test_one_judge_scores_cohorts_and_combined_sources_and_says_so(judged, said, tmp_path):
    judged.cases(pd.DataFrame({"case": [1, 2, 3], "age": [70, 20, 80]}))
    judged.cohort("old", "age > 60")
    judged.load(pd.DataFrame({"case": [1, 2, 3], "diagnosis": "podagra"}), source="b")
    judged.combine("both", "a", "b")
    query = "select source, case_id, outcome, judge from matches where reference = '{}'"
    stored = judged.sql(query.format("old"), judge="rules")
    assert_same_rows(stored, judged.sql(query.format("truth"), judge="rules", where="age > 60"))
    assert stored.query("outcome == 'TP'")["judge"].tolist() == ["rules"] * 5
    assert "Only the verdicts of 'rules' count" in said()
    has(records(judged.summary(source="a", reference="truth", judge="ann"))[0], mrr=1 / 3)
    with refused("no judge 'bob'. It has: 'ann', 'llm', 'rules'"):
        judged.summary(judge="bob")


def test_released_verdicts_belong_to_given_and_a_file_that_reverses_them_says_so(study, said):
    load(study, {1: "flu", 2: "flu"})
    lists = pd.DataFrame({"case": [1, 2], "diagnosis": "grippe", "ok": ["yes", "yes"]})
    study.load(lists, source="a", verdict="ok")
    study.codes(pd.DataFrame({"case": [1], "listed": "Grippe", "verdict": "no"}), kind="verdicts")
    assert "overrides 1 stored verdict of 'given'" in said()
    rule(study, ann=("person", [("1", "grippe", "flu", True), ("2", "grippe", "flu", False)]))
    with study.restricted() as every, study.restricted(judges=["ann"]) as alone:
        assert decided(every) == [("1", "FP", "", "given"), ("2", "TP", "verdict", "given")]
        assert decided(alone) == [("1", "TP", "verdict", "ann"), ("2", "FP", "", "ann")]


def test_a_persons_file_gives_verdicts_blanks_and_grades(study, said, tmp_path):
    load(
        study,
        {1: "flu", 2: "=gout", 3: "flu", 4: "flu", 5: "flu", 6: ""},
        a={1: "cold", 2: "-itis", 3: "flu", 4: "ague", 5: "grippe", 6: "flu"},
    )
    assert one(study, "summary")["best_grade"] is None
    rows = [
        (1, "flu", "cold", None, 3, "=near"),
        (2, "=gout", "-itis", None, 4, None),
        (4, "flu", "ague", None, None, None),
        (5, "flu", "grippe", "yes", None, None),
    ]
    frame = pd.DataFrame(
        rows, columns=["case_id", "reference", "listed", "verdict", "grade", "note"]
    )
    (file := tmp_path / "ann.csv").write_text(to_csv(frame))
    study.codes(file, kind="verdicts", judge="ann")
    grades = study.sql("select best_grade, n_matches from case_metrics order by case_id")
    assert [tuple(row.values()) for row in records(grades)] == [
        (3, 0),
        (4, 1),
        (5, 1),
        (0, 0),
        (4, 1),
        (None, 0),
    ]
    has(one(study, "entry_verdicts", "case_id = '1'"), note="=near", is_match=False)
    has(one(study, "judges"), n_rulings=3, n_blank=1, n_graded=2)
    [row] = records(study.summary(ci=True))
    assert 0 < row["best_grade_low"] < row["best_grade"] == 16 / 5 < row["best_grade_high"] < 5
    assert "best_grade is a lower bound: in 2 lists" in said()

    frame.head(1).to_csv(file, index=False)
    study.codes(file, kind="verdicts", judge="ann", min_grade=3)
    assert "overrides 1 stored verdict of 'ann'" in said()
    assert "no longer gives 2 verdicts" in said()
    has(one(study, "summary"), tp=4)
    with refused("row 1, column 'grade': '1' where a grade of 0, 2, 3, 4 or 5"):
        study.codes(frame.assign(grade=1), kind="verdicts", judge="ann")
    with refused("row 2 gives 'cold' as 'wrong, grade 3'"):
        study.codes(frame.iloc[[0, 0]].assign(verdict=["y", "n"]), kind="verdicts", judge="ann")
    study.codes(kind="verdicts", judge="ann", remove=True)
    has(one(study, "summary"), tp=1, best_grade=None)


def test_a_models_rulings_outlive_a_reload_but_not_their_source(judged):
    judged.load(pd.DataFrame({"case": [3], "diagnosis": "Podagra"}), source="b")
    judged.load(pd.DataFrame({"case": [1], "diagnosis": "flu"}), source="a", replace=True)
    has(one(judged, "judges", "judge = 'llm'"), n_rulings=3)
    judged.remove("a")
    left = judged.sql("select distinct listed from dx_store.rulings where case_id is null")
    assert list(left["listed"]) == ["podagra"]


def test_a_rebuild_keeps_what_people_and_models_ruled(tmp_path, said):
    files = {
        "truth.csv": "case,diagnosis\n1,flu\n2,flu\n3,gout\n",
        "a.csv": "case,diagnosis\n1,cold\n2,grippe\n3,podagra\n",
        "ann.csv": "case,listed,verdict\n1,cold,no\n3,podagra,no\n9,cold,no\n",
        "bob.csv": "case,listed,verdict\n3,podagra,yes\n",
        "s.toml": """
            load = [{file = "truth.csv", role = "reference"}, {file = "a.csv"}]
            codes = [{file = "ann.csv", kind = "verdicts", judge = "ann"}]
            judges = {order = ["ann"]}
            report = {output = "s.xlsx", judge = "llm"}
        """,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    study = dxduck.open(tmp_path / "s.duckdb")
    load(study, {1: "flu"}).codes(tmp_path / "bob.csv", kind="verdicts", judge="bob")
    rule(
        study,
        llm=("model", [(None, "grippe", "flu", True)]),
        rules=("rules", [(None, "cold", "flu", True)]),
    )
    with study._whole.changing() as database:
        database.execute("insert into dx_store.review_samples values ('bob', 1, '3')")

    built = dxduck.build(tmp_path / "s.toml")
    with study.restricted() as engine:
        assert [row[-1] for row in decided(engine)] == ["ann", "llm", "ann"]
    assert study.sql("from dx_store.review_samples").to_numpy().tolist() == [["bob", 1, "3"]]
    assert list(study.judges()["n_rulings"]) == [3, 1, 1]
    assert "Only the verdicts of 'llm' count" in said()
    assert "lacks the verdicts of 'rules'" in said()
    assert built.validation.query("check_name == 'unused_verdicts'")["value"].tolist() == ["cold"]
