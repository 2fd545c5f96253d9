"""The same views and statistics on a real PostgreSQL and a real Spark."""

import manual
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_same_rows, classifier, has, load, long, refused
from naive import random_rows
from servers import filled_tables, postgres, spark  # noqa: F401
from test_verification import notices, verified
from test_weighted_views import build as build_for_weights

import dxduck
from dxduck.analysis.unjudged import unjudged_notices
from dxduck.store import judges
from dxduck.store.design import Declared, declared, faults
from dxduck.store.file import StudyFile
from dxduck.store.views import public_views

MANUAL = ROOT / "docs/engines.md"
EVERY_VIEW = [view.full_name for view in public_views()]
INPUTS = (
    "sources members scopes cutoffs typed_entries attributes "
    "vocabulary aliases parents verdicts judges rulings study cohort_cases alternatives "
    "typed_indeterminates answer_measures answer_confidences answers answer_readings "
    "class_orders answer_rulings ontologies term_concepts concept_relations respellings"
)


@pytest.fixture(
    params=[pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in ("postgres", "spark")]
)
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def edge_cases(made_once):
    return dxduck.open(made_once("edge", build_edge_cases) / "edge.duckdb")


def build_edge_cases(folder):
    study = dxduck.open(folder / "edge.duckdb")
    truth, listed = random_rows(3)
    study.load(truth, source="truth", role="reference")
    study.load(listed, source="it's 100%", top=3)
    study.load(random_rows(5)[1], source="other", only=list("BCDU"), absent="skip", threshold=0.4)
    study.load(
        long({"c1": [('say "\\N",\nx', np.inf), ("a", -np.inf)], "c2": [("kin", 3)]}), source="odd"
    )
    study.load(long({"c1": ""}), source="silent")
    study.load(long({"far": "A"}), source="elsewhere", absent="skip")
    study.load(pd.DataFrame({"case": ["c1", "c2"], "A": [7, 3]}), source="uncut", layout="scores")
    hits = {"case": ["c1", "c2", "c3", "c4"], "rank": [30, 0, 1, 1]}
    hits |= {"sure": [0.9, 0.35, 0.9, None], "cost": [0, 1e-7, None, 12.5]}
    numbers = {"measure": ["cost"], "confidence": ["sure"]}
    study.load(pd.DataFrame(hits), source="hits", layout="hit-rank", **numbers)
    study.load(long({"c1": "A;G", "c2": "kin;D", "c3": "B"}), source="one", alternatives=";")
    calls = {
        "case": ["c1", "c2", "c3", "c4"],
        "A": [1, 0, 1, "?"],
        "rapid": ["?", "neg", "pos", "pos"],
    }
    study.load(pd.DataFrame(calls), layout="binary", label="A", score="rapid", indeterminate="?")
    runs = {"case": ["c1", "c2"] * 2, "run": [1, 1, 2, 2], "answer": ["1. A\n2. B", "1. C"] * 2}
    study.load(
        pd.DataFrame(runs).assign(sure=[1, 0.5] * 2, cost=2),
        source="llm",
        layout="prose",
        run="run",
        **numbers,
    )
    graded = {"case": ["c1", "c2"], "answer": ["It is A.", "Who knows?"], "right": [True, False]}
    study.load(pd.DataFrame(graded), source="graded", layout="prose", verdict="right", judge="it")
    study.load(long({"c1": "A", "c2": "B", "c3": "B"}), source="causes", role="reference")
    study.combine("fused", "it's 100%", "other", rule="fusion")
    study.combine("mean", "it's 100%", "odd", rule="mean")
    study.combine("either", "fused", "odd")
    study.cases(
        pd.DataFrame(
            {
                "case": ["c1", "c2", "c3"],
                "sex": list("FMF"),
                "age": [7, 80.5, None],
                "town": ["Évora", "it's 5%", "Évora"],
                "seen": ["2020-01-31", "2020-02-01", "2021-06-01"],
            }
        )
    )
    vocabulary = {"code": ["A"], "label": "Ague", "group": "g", "cannot_miss": 1}
    study.codes(pd.DataFrame(vocabulary), kind="vocabulary")
    study.codes(pd.DataFrame({"code": list("BCU"), "order": [2, 1, 7]}), kind="vocabulary")
    study.threshold("uncut", reference="truth", diagnosis="A", apply=True)
    study.codes(pd.DataFrame({"alias": ["kin", "next"], "code": ["next", "U"]}), kind="aliases")
    study.codes(
        pd.DataFrame({"code": ["G", "F"], "parent": ["F", "B"]}), kind="parents", credit="both"
    )
    study.codes(pd.DataFrame({"case": ["c2"], "listed": "kin", "verdict": "no"}), kind="verdicts")
    texts = {"listed": list("AABCD"), "reference": list("BCACB"), "grade": [4, 2, 5, 0, 3]}
    study.codes(pd.DataFrame(texts), kind="verdicts", judge="it's me")
    cases = pd.DataFrame({"case": ["c1", "c2", "c3"]}).merge(
        pd.DataFrame({"listed": list("AB")}), "cross"
    )
    study.codes(cases.assign(verdict=[*"ynnyy", None], note="5%"), kind="verdicts", judge="you")
    study.judges(order="you")
    (folder / "o.obo").write_text(
        '[Term]\nid: X:1\nname: B\nsynonym: "E" EXACT []\n\n[Term]\nid: X:2\nname: C\nis_a: X:1\n\n'
        '[Term]\nid: X:3\nname: A\nsynonym: "D" EXACT []\nis_a: X:1\n'
    )
    study.judge(ontology=folder / "o.obo")
    study.cohort("women", "sex = 'f'", reference="truth")
    study.validate()


def assert_same_views(remote, study, names):
    for name in names:
        query = f"select * from {name}"
        assert_same_rows(remote.sql(query), study.sql(query))


def test_the_manuals_examples_run(engine, demo, own_demo, cli, monkeypatch):
    engine.clear()
    if engine.dialect == "postgres":
        monkeypatch.setenv("PGHOST", engine.handle.info.host)
        monkeypatch.setenv("PGUSER", "postgres")
    assert manual.run(MANUAL, cli, own_demo, engine.dialect) == 2
    engine.has_views, engine.held = True, demo


def test_the_statistics_run_as_on_the_file(engine, demo, tmp_path):
    remote = engine.holding(demo, tmp_path / "out")
    for ask in [
        lambda study: study.summary(source="program", ci=True, resamples=200),
        lambda study: study.summary(source="physicians", by="age", bins=[65]),
        lambda study: study.diagnoses(diagnosis="AF", test="fisher"),
        lambda study: study.curve(resolution=0.13),
        lambda study: study.compare("program", "physicians", cluster="age"),
        lambda study: study.threshold("program"),
        lambda study: study.errors(),
        lambda study: study.agreement("program", "physicians"),
        lambda study: study.diff("physicians", "program", show="diagnoses"),
        lambda study: study.test(
            "select n_test, n_matches from metrics_v1.case_metrics where source like 'p%s'"
        ),
        lambda study: study.sources().drop(columns="loaded_at"),
    ]:
        assert_same_rows(ask(remote), ask(demo))
    with refused("one SELECT"):
        remote.sql("drop table dx_store.judged")


@pytest.mark.xdist_group("postgres")
def test_a_claims_worst_case_is_as_on_the_file(postgres, study, tmp_path):  # noqa: F811
    classifier(study, [1, 0] * 10, new=[0.9, 0.2, 0.4, 0.3] * 4 + [None, 0.6, 0.7, None])
    remote, claim = postgres.holding(study, tmp_path / "out"), "auc(new) > 0.6"
    assert_same_rows(remote.claims(claim), study.claims(claim))


@pytest.mark.parametrize("name", ["demo", "ecg"])
@pytest.mark.xdist_group("postgres")
def test_every_view_of_a_larger_study_equals_duckdbs(postgres, name, request, tmp_path):  # noqa: F811
    """Not on Spark, whose time goes into planning each view, whatever its rows."""
    study = request.getfixturevalue(name)
    assert_same_views(postgres.holding(study, tmp_path), study, EVERY_VIEW)


def test_the_edge_cases_give_every_view_a_row(edge_cases):
    assert [name for name in EVERY_VIEW if edge_cases.sql(f"from {name} limit 1").empty] == []


def test_every_view_equals_duckdbs(engine, edge_cases, tmp_path):
    assert_same_views(engine.holding(edge_cases, tmp_path), edge_cases, EVERY_VIEW)


def test_every_view_under_a_design_equals_duckdbs(engine, tmp_path):
    study = build_for_weights(tmp_path / "s.duckdb")
    study.design(weight="small", strata="sex")
    remote = engine.holding(study, tmp_path / "out")
    assert_same_views(remote, study, [view.full_name for view in public_views("metrics_v2")])
    query = "select source, reference, sensitivity from diagnosis_metrics"
    assert_same_rows(remote.sql(query, where="w > 1"), study.sql(query, where="w > 1"))
    with remote.reading() as opened:
        assert (declared(opened), faults(opened)) == (Declared("small", "sex"), {})


def test_where_runs_as_on_the_file(engine, edge_cases, tmp_path):
    remote = engine.holding(edge_cases, tmp_path / "out")
    condition = (
        "town = 'ÉVORA' and year(seen) / 2 = 1010 or town like 'IT''S%' and seen > '2020-01-31'"
    )
    for ask in [
        lambda study: study.sql("select * from dx_store.pairs where source like '%'"),
        lambda study: study.sql("select case_id from case_metrics where source = 'odd'"),
        lambda study: study.diagnoses(source="other", reference="truth", by="sex"),
        lambda study: study.summary(source="llm", reference="truth", ci=True),
        lambda study: study.flow(source="rapid", reference="A"),
    ]:
        assert_same_rows(ask(remote.where(condition)), ask(edge_cases.where(condition)))


def test_what_is_unjudged_is_said_as_on_the_file(engine, study, tmp_path):
    load(study, {"1": "gout", "2": "flu"}, a={"1": "podagra lupus", "2": "flu cold"})
    study.judge(rules=True)
    with StudyFile(study.path).changing() as database:
        judges.register(database, "m", "model", "m", "?")
        ruling = pd.DataFrame({"listed": ["podagra"], "diagnosis": "gout", "is_match": True})
        judges.add_rulings(database, "m", ruling)
    study.load(long({"1": "sprain"}), source="b")
    for each in (study, engine.holding(study, tmp_path / "export")):
        with each.reading() as opened:
            by_rules, by_model = unjudged_notices(opened)
        assert "no verdict on 3 pairs" in by_model
        assert "after the rules judged" in by_rules


def test_schema_only_goes_from_input_rows_to_the_same_metrics(engine, edge_cases, tmp_path):
    edge_cases.export(tmp_path / "empty", dialect=engine.dialect, schema_only=True)
    engine.empty(edge_cases, tmp_path / "full")
    assert [file.name for file in sorted((tmp_path / "empty").iterdir())] == [
        "1_tables.sql",
        "2_views.sql",
        "3_derive.sql",
    ]
    full, empty = ((tmp_path / each / "1_tables.sql").read_text() for each in ("full", "empty"))
    (tmp_path / "first_rows.sql").write_text(empty.removeprefix(full))
    engine.run(tmp_path / "first_rows.sql")
    engine.execute("truncate table dx_store.study")
    engine.run(tmp_path / "full/3_load.sql", only=INPUTS.split())
    engine.run(tmp_path / "empty/3_derive.sql")
    names = [f"metrics_v1.{name}" for name in ("matches", "summary", "auc")]
    assert_same_views(dxduck.connect(engine.handle), edge_cases, names)


@pytest.mark.xdist_group("postgres")
def test_the_manuals_input_rows_are_enough(postgres, demo, tmp_path):  # noqa: F811
    demo.export(tmp_path, dialect="postgres", schema_only=True)
    [rows] = [each.text for each in manual.examples(MANUAL) if each.tag == "schema-only"]
    (tmp_path / "2_x_rows.sql").write_text(rows)
    postgres.clear()
    for script in sorted(tmp_path.glob("*.sql")):
        postgres.run(script)
    has(dxduck.connect(postgres.handle).summary().iloc[0], sensitivity=1, ppv=0.5, top1=1)


def test_an_export_of_format_3_has_no_design_and_still_warns(engine, study, tmp_path):
    verified(study, (80, 100), (30, 300)).export(tmp_path / "out", dialect=engine.dialect)
    engine.clear()
    engine.run(tmp_path / "out/1_tables.sql")
    engine.run(tmp_path / "out/3_load.sql", only=filled_tables(study))
    engine.execute("truncate table dx_store.study")
    engine.execute("insert into dx_store.study values (3, 0, 'none', null)")
    kept = ("measures", "confidences", "readings", "rulings", "items", "opinions")
    of_answers = [f"answer_{name}" for name in kept]
    of_design = ["design", "design_cases", "design_faults"]
    of_synonyms = ["ontologies", "term_concepts", "concept_relations", "respellings", "meanings"]
    of_format_5 = ["class_orders", "chosen_cutoffs", "chosen_cases"]
    for table in (*of_design, "review_frames", *of_answers, *of_synonyms, *of_format_5):
        engine.execute(f"drop table dx_store.{table}")
    remote, query = dxduck.connect(engine.handle), "from metrics_v2.diagnosis_metrics"
    assert_same_rows(remote.sql(query), study.sql(query))
    assert notices(remote) == notices(study) != []


@pytest.mark.parametrize("version", [1, 2])
def test_another_versions_export_answers_through_todays_views(engine, version, demo, tmp_path):
    demo.export(tmp_path, dialect=engine.dialect)
    engine.clear()
    engine.run(tmp_path / "1_tables.sql")  # with no views, none but today's can answer
    engine.run(tmp_path / "3_load.sql", only=filled_tables(demo))
    engine.execute("truncate table dx_store.digests")
    if version == 1:
        engine.execute("truncate table dx_store.study")
        engine.execute("insert into dx_store.study values (1, 0, 'none', null)")
        judging = ["judges", "rulings", "review_samples", "opinions", "decisions", "case_grades"]
        for table in (
            "digests",
            "cohorts",
            "cohort_cases",
            "pair_ids",
            "caveats",
            *judging,
            "alternatives",
        ):
            engine.execute(f"drop table dx_store.{table}")
    remote = dxduck.connect(engine.handle)
    for ask in [
        lambda study: study.diagnoses(source="physicians", diagnosis="AF"),
        lambda study: study.where("age > 60").sql("select * from dx_store.pairs"),
        lambda study: study.sql("select * from metrics_v1.matches where source = 'physicians'"),
        lambda study: study.sources().drop(columns="loaded_at"),
    ]:
        assert_same_rows(ask(remote), ask(demo))


def test_export_overwrites_only_an_export(demo, tmp_path):
    for _ in range(2):
        assert "2_views.sql" in list(demo.export(tmp_path / "out", dialect="spark")["file"])
    (tmp_path / "out/data/mine.csv").touch()
    for target in (tmp_path, tmp_path / "out", demo.path):
        with refused("holds other files"):
            demo.export(target, dialect="spark")
