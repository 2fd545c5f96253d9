"""Named judges: who decides an entry, and what the study says of them. All data are made up."""

import pandas as pd
import pytest
from helpers import load, refused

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
