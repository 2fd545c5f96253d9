"""The arrays that serve large pairs, against the views and the general resampling."""

import numpy as np
import pandas as pd
import pytest
from helpers import long
from hypothesis import given
from hypothesis import strategies as st
from naive import random_rows

import dxduck
from dxduck.analysis import large
from dxduck.analysis.selection import Selection
from dxduck.db.database import Database
from dxduck.stats.measures.curves import Corners, Curve
from dxduck.stats.measures.entries import Entries


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Ties, ranks, unlisted and universal diagnoses, infinities, and pairs with no counts."""
    study = dxduck.open(tmp_path_factory.mktemp("varied") / "s.duckdb")
    truths, lists = zip(*map(random_rows, range(5)), strict=True)
    truths = [*truths[:4], long({"c0": "", "c1": ""}).set_axis(["case_id", "diagnosis"], axis=1)]
    odd = {
        "silent": [("c0", None, None)],
        "universal": [("c0", "U", 0.5)],
        "infinite": [("c0", "A", np.inf), ("c1", "B", -np.inf), ("c2", "A", 0.0)],
    }
    lists = [*lists, *(pd.DataFrame(rows, columns=lists[0].columns) for rows in odd.values())]

    def named(frames, prefix):
        return pd.concat(each.assign(by=f"{prefix}{n}") for n, each in enumerate(frames))

    study.load(named(truths, "truth"), source_column="by", role="reference", rank="none")
    study.load(named(lists, "scored"), source_column="by")
    study.load(lists[0], source="lower", lower_is_better=True)
    study.load(lists[1], source="ranked", score="none", rank_by_order=True, ignore="score")
    study.load(long({"elsewhere": [("A", 0.5)]}), source="apart", absent="skip")
    cases = truths[0]["case_id"].unique()
    study.cases(pd.DataFrame({"case_id": cases, "site": np.resize(["a", "b"], len(cases))}))
    return study


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    """One diagnosis that some, all or no cases have, scored, called or left unlisted."""
    study = dxduck.open(tmp_path_factory.mktemp("classifiers") / "s.duckdb")
    random, cases = np.random.default_rng(0), [f"c{n}" for n in range(40)]
    for name, share in {"some": 0.4, "all": 1, "none": 0}.items():
        truth = {case: "A" if random.random() < share else "" for case in cases}
        study.load(long(truth), source=name, role="reference")
    rows = pd.DataFrame({"case_id": cases, "diagnosis": "A", "score": random.random(40).round(1)})
    study.load(rows, source="uncut")
    study.load(rows, source="cut")
    study.load(rows, source="never")
    study.load(rows[:25], source="partial", absent="empty")
    study.load(rows[:25], source="fewer", absent="skip")
    study.load(rows[:25].drop(columns="score"), source="called", absent="empty")
    for source, score in {"cut": 0.5, "never": 2, "partial": 0.3, "fewer": 0.3}.items():
        study.cutoff(source, threshold=score)
    study.cases(pd.DataFrame({"case_id": cases, "site": list("ab") * 20}))
    return study


def assert_same_on_arrays(monkeypatch, ask):
    expected, suits, verdicts = ask(), large.suits_arrays, []
    monkeypatch.setattr(large, "_FEWEST_CASES", 0)
    monkeypatch.setattr(
        large, "suits_arrays", lambda own: verdicts.append(suits(own)) or suits(own)
    )
    # A root magnifies the rounding of a variance of 0.
    found, expected = (
        rows.assign(**rows.filter(regex="^se_").pow(2)) for rows in (ask(), expected)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-13)
    assert any(verdicts)


@pytest.mark.parametrize(
    "ask",
    [
        lambda study: study.summary(),
        lambda study: study.summary(source="ranked", reference="truth1"),
        lambda study: study.summary(reference="truth0", by="site"),
        lambda study: study.summary(source="scored1", reference="truth1", ci=True, resamples=100),
        lambda study: study.diagnoses(),
        lambda study: study.diagnoses(reference="truth0", by="site"),
        lambda study: study.curve(reference="truth0", by="site"),
        lambda study: study.curve(),
        lambda study: study.curve(resolution=0.13),
    ],
)
def test_arrays_give_the_rows_of_the_views(varied, monkeypatch, ask):
    assert_same_on_arrays(monkeypatch, lambda: ask(varied))


@pytest.mark.parametrize(
    "options",
    [{}, {"source": "uncut"}, {"reference": "some", "by": "site"}, {"where": "site = 'a'"}],
)
def test_classifiers_need_no_groups_by_case(classifiers, monkeypatch, options):
    rows, asked = Selection.rows, []
    monkeypatch.setattr(Selection, "rows", lambda *given: asked.append(given[1]) or rows(*given))
    assert_same_on_arrays(monkeypatch, lambda: asked.clear() or classifiers.summary(**options))
    assert "tables.summary" not in asked


def test_arrays_give_a_classifiers_diagnosis(classifiers, monkeypatch):
    assert_same_on_arrays(monkeypatch, classifiers.diagnoses)


@pytest.mark.parametrize("options", [{}, {"reference": "truth0", "where": "site = 'a'"}])
def test_under_a_memory_limit_the_areas_are_walked_in_parts(varied, monkeypatch, options):
    expected, in_parts = varied.summary(**options), Database.in_parts

    def in_threes(*query):
        for rows in in_parts(*query):
            yield from (rows[start : start + 3] for start in range(0, len(rows), 3))

    monkeypatch.setattr(large, "_FEWEST_CASES", 0)
    monkeypatch.delattr(large, "_areas")
    monkeypatch.setattr(Database, "in_parts", in_threes)
    found = dxduck.open(varied.path, memory_limit="1GB").summary(**options)
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-13)


def test_a_memory_limit_keeps_to_the_views(varied, monkeypatch):
    monkeypatch.setattr(large, "_FEWEST_CASES", 0)
    monkeypatch.delattr(large, "listing")
    assert len(dxduck.open(varied.path, memory_limit="1GB").curve(source="scored0"))


@given(st.integers(0, 10_000))
def test_the_corners_enclose_the_curves_areas(seed):
    random = np.random.default_rng(seed)
    case, diagnosis = np.nonzero(random.random((12, 4)) < 0.7)
    is_reference = random.random(len(case)) < random.random()
    level = random.integers(15, size=len(case)) / 1
    level[is_reference & (random.random(len(case)) < 0.2)] = np.nan
    entries = Entries(12, 4, case, diagnosis, level, is_reference, is_reference)
    weights = random.integers(3, size=(12, 1)) / 1
    whole, corners = Curve(entries).points(weights), Corners(entries).points(weights)
    if corners is None:
        assert (Curve(entries).totals(weights)[1] == 0).any()
    else:
        np.testing.assert_allclose(
            [corners.area(), corners.average_precision()],
            [whole.area(), whole.average_precision()],
            atol=1e-13,
        )


@pytest.fixture(scope="module")
def ruled_out(tmp_path_factory):
    """A judge rules some exact codes wrong, and each such code gets a negative id."""
    study = dxduck.open(tmp_path_factory.mktemp("ruled_out") / "s.duckdb")
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"case_id": range(60), "diagnosis": list("ABC") * 20})
    study.load(truth, source="truth", role="reference")
    rows = truth[["case_id"]].merge(pd.DataFrame({"diagnosis": list("ABC")}), "cross")
    is_right = rows["diagnosis"] == truth["diagnosis"].repeat(3).array
    is_accepted = is_right & (random.random(180) < 0.7)
    rows = rows.assign(score=random.random(180) + is_right / 2, verdict=is_accepted)
    study.load(rows, source="judged", verdict="verdict", threshold=0.7)
    study.load(rows.drop(columns="verdict"), source="plain", threshold=0.7)
    return study


@pytest.mark.parametrize("command", ["summary", "diagnoses", "curve"])
def test_arrays_keep_ruled_out_codes_apart(ruled_out, monkeypatch, command):
    assert_same_on_arrays(monkeypatch, getattr(ruled_out, command))


def test_a_comparison_keeps_ruled_out_codes_apart(ruled_out):
    metrics = ["specificity", "macro_f1", "auc", "macro_auc"]
    rows = ruled_out.compare("judged", "plain", metric=metrics, resamples=100)
    expected = ruled_out.summary()[metrics]
    np.testing.assert_allclose(rows[["estimate_a", "estimate_b"]].T, expected, atol=1e-12)
