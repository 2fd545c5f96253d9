"""Leaderboards. All data are synthetic, but for the ten models' answers at the end."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import has, load, records, refused
from python_calamine import CalamineWorkbook
from scenarios import leaderboard as scenario
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q
from statsmodels.stats.multitest import multipletests

import dxduck
from dxduck.db.database import Database
from dxduck.stats import mcnemar, paired_t
from dxduck.stats.decisions import ranking

CASES = np.arange(40)
# Each source is right first in its first so many cases, and second in the next four.
HITS = {"best": 36, "good": 22, "twin": 22, "fair": 19, "poor": 4}
POSITIONS = pd.DataFrame(
    {s: np.select([n > CASES, n + 4 > CASES], [1, 2]) for s, n in HITS.items()}
)
PLACES = ["source", "rank", "rank_low", "rank_high"]


def load_ranks(study, source, positions, **options):
    rows = pd.DataFrame({"case_id": positions.index, "at": positions})
    study.load(rows, source=source, layout="hit-rank", rank="at", **options)


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("five") / "five.duckdb")
    for source, positions in POSITIONS.items():
        load_ranks(study, source, positions)
    study.cases(pd.DataFrame({"case_id": CASES, "site": CASES % 20}))
    return study


@pytest.fixture
def changeable(five, tmp_path):
    (tmp_path / "copy.duckdb").write_bytes(five.path.read_bytes())
    return dxduck.open(tmp_path / "copy.duckdb")


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("classifiers") / "c.duckdb")
    random, ill = np.random.default_rng(0), np.arange(120) % 2
    skills = {"coin": 0, "sharp": 3, "dull": 1}
    scores = {
        s: stats.logistic.cdf(d * (ill - 0.5) + random.normal(size=120)) for s, d in skills.items()
    }
    rows = pd.DataFrame({"ill": ill, **scores})
    study.load(
        rows, layout="binary", label="ill", score=list(scores), case_by_order=True, threshold=0.5
    )
    return study


@pytest.mark.quick
def test_cochrans_q_by_hand():
    # Columns sum to 4, 2, 1 and rows to 1, 2, 2, 2, 0: Q = 2 (3 * 21 - 49) / (3 * 7 - 13).
    test = ranking.within_cases(np.array([[1, 0, 0], [1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 0.0]]))
    has(vars(test), method="cochran-q", statistic=3.5, df=2, p_value=np.exp(-1.75), n_cases=5)
    has(vars(ranking.within_cases(np.ones((5, 3)))), p_adjusted=1, note="no case differs")


@pytest.mark.quick
@pytest.mark.parametrize("n_sources", [3, 8])
def test_the_omnibus_tests_are_statsmodels_and_scipys(n_sources):
    values = np.random.default_rng(1).choice([0, 0, 0, 1, 1 / 2, 1 / 3], (60, n_sources))
    for own, peer in [
        (values, stats.friedmanchisquare(*values.T)),
        (values // 1, cochrans_q(values // 1)),
    ]:
        has(vars(ranking.within_cases(own)), statistic=peer.statistic, p_value=peer.pvalue)


@pytest.mark.quick
def test_copies_of_a_source_add_no_evidence():
    a, b = np.random.default_rng(2).random((2, 50)) < [[0.6], [0.4]]
    test = ranking.within_cases(np.transpose([a, a, a, b, b, b]) * 1.0)
    has(vars(test), epsilon=1 / 5, p_adjusted=mcnemar(a, b, exact=False).p_value)
    assert test.p_value < test.p_adjusted


@pytest.mark.quick
@pytest.mark.parametrize(("metric", "test"), [("top1", mcnemar), ("mrr", paired_t)])
def test_the_simulations_paired_tests_are_the_products(metric, test):
    values, _ = scenario.draw("near", metric, 0.1, (5, 50, 3))
    own = [
        [test(each[:, a], each[:, b]).p_value for a, b in [(0, 1), (0, 2), (1, 2)]]
        for each in values
    ]
    assert scenario.p_values(values, metric) == pytest.approx(np.array(own))


@pytest.mark.parametrize("field", ["equal", "near copies", "near"])
@pytest.mark.parametrize(("metric", "rate"), [("top1", 0.5), ("mrr", 0.05)])
def test_it_holds_its_level(field, metric, rate):
    outcome = scenario.simulate(field, metric, rate, 100, 6, 800)
    assert outcome.covered >= 93
    assert field == "near" or 2 < outcome.rejected <= 6.5


def test_ranks_and_their_intervals_by_hand(five):
    # One source's hits hold the next one's, so a lead of n cases has p = 2 / 2 ** n.
    rows, tests = five.leaderboard(), five.leaderboard(show="differences")
    assert rows[PLACES].to_numpy().tolist() == [
        ["best", 1, 1, 1],
        ["good", 2, 2, 4],
        ["twin", 2, 2, 4],
        ["fair", 4, 2, 4],
        ["poor", 5, 5, 5],
    ]
    leads = (tests["source_a"].map(HITS) - tests["source_b"].map(HITS)).to_numpy()
    assert list(tests["difference"]) == pytest.approx(leads / 40)
    raw = np.minimum(2 / 2.0**leads, 1)
    assert list(tests["p_adjusted"]) == pytest.approx(multipletests(raw, method="holm")[1])
    assert list(tests["better"].notna()) == list(leads > 3)
    summary = five.summary(ci=True).set_index("source")
    for row in records(rows):
        own = summary.loc[row["source"]]
        has(
            row,
            metric="top1",
            estimate=own["top1"],
            ci_low=own["top1_low"],
            ci_high=own["top1_high"],
        )


def test_the_omnibus_test_fits_the_metric_and_the_design(five):
    def omnibus(**options):
        return records(five.leaderboard(show="omnibus", **options))[0]

    has(omnibus(), method="cochran-q", statistic=cochrans_q(POSITIONS == 1).statistic)
    friedman = stats.friedmanchisquare(*(1 / POSITIONS).replace(np.inf, 0).to_numpy().T)
    has(omnibus(metric="mrr"), method="friedman", statistic=friedman.statistic)
    has(omnibus(where="site < 10", source=["best", "poor"]), n_cases=20, n_sources=2, statistic=16)
    least = five.compare(all=True, metric="top1", cluster="site")["p_adjusted"].min()
    has(omnibus(cluster="site"), method="holm", p_adjusted=least, note="the cases are clustered")


def test_the_terminal_shows_all_three_parts(five, cli):
    shown = " ".join(cli.run(f"leaderboard {five.path}").stdout.split())
    assert "good 55.0% (39.8–69.3) 2 (2–4) 40" in shown
    assert "The 5 sources differ in top-1 accuracy (Cochran's Q" in shown
    assert "2 good -35.0* +0.0 +7.5 +45.0*" in shown
    assert "not their means" in " ".join(
        cli.run(f"leaderboard {five.path} --metric mrr").stdout.split()
    )
    for part, n_rows in {"ranks": 5, "omnibus": 1, "differences": 10}.items():
        assert len(cli.rows(f"leaderboard {five.path} --show {part}")) == n_rows
        assert r"\hline" in cli.run(f"leaderboard {five.path} --show {part} --format latex").stdout


def test_friedmans_test_is_not_said_to_be_of_means(study, cli):
    load_ranks(study, "steady", pd.Series(5, CASES))
    load_ranks(study, "bold", pd.Series(np.where(CASES % 5, 0, 1)))
    assert list(study.leaderboard(metric="mrr")["rank"]) == [1, 1]
    shown = " ".join(cli.run(f"leaderboard {study.path} --metric mrr").stdout.split())
    assert "differ in how they place within cases by MRR" in shown
    assert "no single pair differs" in shown


def test_bad_requests_are_refused(five):
    for options, message in [
        ({"source": "best"}, "needs two test sources"),
        ({"metric": "sensitivity"}, "'best' is not ranked: it holds only a judge's ranks"),
        ({"metric": "top"}, "There is no metric"),
        ({"method": "delong"}, "top1 has no method"),
        ({"fixed_readers": True}, "needs a source with readers"),
        ({"show": "matrix"}, "Unknown --show"),
    ]:
        with refused(message):
            five.leaderboard(**options)


def test_no_query_is_repeated_for_each_pair(five, monkeypatch):
    asked, fetch = Counter(), Database.fetch

    def counting(self, sql, parameters):
        asked[sql, str(parameters)] += 1
        return fetch(self, sql, parameters)

    monkeypatch.setattr(Database, "fetch", counting)
    five.leaderboard(metric="mrr")
    assert 0 < max(asked.values()) <= 2


def test_sources_on_different_cases_say_what_each_figure_rests_on(changeable, said):
    load_ranks(changeable, "easy", POSITIONS["fair"][:20], absent="skip")
    rows = changeable.leaderboard(source=["best", "easy", "poor"])
    has(records(rows)[0], source="easy", estimate=0.95, n_cases=20, rank_low=1, rank_high=2)
    assert "a difference rests on those that the two share (20 to 40)" in said()
    assert changeable.leaderboard(show="omnibus")["method"].item() == "holm"


def test_runs_stand_as_one_row(changeable):
    runs = POSITIONS[["best", "good", "fair"]].reset_index(names="case_id").melt("case_id")
    changeable.load(runs, source="llm", layout="hit-rank", rank="value", run="variable")
    rows = changeable.leaderboard().set_index("source")
    assert list(rows.index) == ["best", "llm", "good", "twin", "fair", "poor"]
    [own] = records(changeable.summary(source="llm", ci=True))
    has(rows.loc["llm"], estimate=77 / 120, ci_low=own["top1_low"], n_members=3)
    tests = changeable.leaderboard(show="differences", method="t")
    assert tests["method"].value_counts().to_dict() == {"t": 10, "or": 5}


@pytest.mark.parametrize(
    ("metric", "omnibus"),
    [(None, "holm"), ("accuracy", "cochran-q"), ("brier", "friedman"), ("lr_negative", "holm")],
)
def test_classifiers_are_ranked_best_first_whichever_way_is_better(classifiers, metric, omnibus):
    rows = classifiers.leaderboard(metric=metric)
    assert list(rows["source"]) == ["sharp", "dull", "coin"]
    has(rows.iloc[0], metric=metric or "auc", diagnosis="ill", rank_high=1)
    own, name = records(classifiers.summary(source="sharp", ci=True))[0], metric or "auc"
    has(rows.iloc[0], estimate=own[name], ci_low=own[f"{name}_low"], ci_high=own[f"{name}_high"])
    assert classifiers.leaderboard(metric=metric, show="omnibus")["method"].item() == omnibus


def test_a_source_without_the_metric_is_named(study, said):
    truth = {n: "AB"[n % 2] for n in range(12)}
    ranked = {n: [("A", 0.9), ("B", 0.1)] for n in truth}
    load(study, truth, a=ranked, b=ranked, unranked=dict.fromkeys(truth, "A B"))
    last = records(study.leaderboard(metric="mrr"))[-1]
    has(last, source="unranked", rank=None, note="not ranked: it has no ranks or scores")
    assert "Not ranked, for want of mrr: 'unranked'" in said()
    assert set(study.leaderboard(diagnosis="b")["diagnosis"]) == {"B"}


def test_a_bias_corrected_test_decides_who_is_better(study, cli):
    random, truth = np.random.default_rng(0), {n: f"d{n % 30}" for n in range(60)}
    padded = {n: [dx, *map(str, random.choice(3000, 6))] for n, dx in truth.items()}
    load(study, truth, A=padded, B={n: dx + f" w{n % 18}" * (n < 36) for n, dx in truth.items()})
    rows = study.leaderboard(metric="specificity")
    assert rows[PLACES].to_numpy().tolist() == [["B", 1, 2, 2], ["A", 2, 1, 1]]
    shown = cli.run(f"leaderboard {study.path} --metric specificity")
    assert "points the other way" in shown.stdout
    assert "finds 'A' better than 'B'" in shown.stderr


def test_the_report_follows_it_from_four_sources_up(five, tmp_path):
    def page(**options):
        path = five.report(tmp_path / "r.html", **options)
        return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")

    soup = page(source=["best", "good", "fair", "poor"])
    assert soup.select_one("section figure")
    assert "Ranked by top-1 accuracy" in soup.text
    assert (
        "“best” is clearly ahead of every other source in top-1 accuracy."
        in soup.select_one(".findings").text
    )
    assert (
        "McNemar's exact test. Tests are two-sided, with Holm's correction for 6 tests" in soup.text
    )
    assert "Ranked by" not in page(source=["best", "good", "poor"]).text
    workbook = CalamineWorkbook.from_path(five.report(tmp_path / "r.xlsx"))
    sheet = workbook.get_sheet_by_name("leaderboard", load_merged_cells=False)
    assert [row[0] for row in sheet.to_python()[1:]] == [*HITS]


def test_ten_models_by_the_stored_verdicts(shared, cli):
    files = sorted(shared.glob("llm-answers/scores_*.csv"))
    cli.run(
        f"load s.duckdb {' '.join(map(str, files))} --layout hit-rank --rank Score --case-by-order"
    )
    rows = cli.rows("leaderboard s.duckdb")
    assert [round(200 * row["estimate"]) for row in rows] == [
        111,
        110,
        106,
        103,
        100,
        82,
        78,
        58,
        52,
        50,
    ]
    has(rows[0], source="scores_RAMEDIS_gpt4o", rank=1, rank_low=1, rank_high=5)
    has(
        cli.rows("leaderboard s.duckdb --metric top5")[0],
        source="scores_RAMEDIS_gpt4o_json",
        estimate=141 / 200,
    )
    hits = np.transpose([pd.read_csv(file)["Score"].str.contains("P1") for file in files])
    [omnibus] = cli.rows("leaderboard s.duckdb --show omnibus")
    has(omnibus, statistic=cochrans_q(hits).statistic, df=9, n_cases=200)


def test_ten_models_by_the_rules(shared, cli):
    files = " ".join(map(str, sorted(shared.glob("llm-answers/diagnoses_*.csv"))))
    truth = f"{shared}/llm-answers/diagnoses_RAMEDIS_gpt4o.csv --source truth --role reference"
    cli.run(f"load s.duckdb {truth} --layout list --diagnosis GT --case-by-order")
    cli.run(f"load s.duckdb {files} --layout prose --diagnosis 'Diagnosis 1' --case-by-order")
    cli.run("judge s.duckdb --rules")
    rows = cli.rows("leaderboard s.duckdb --metric top5 --judge rules")
    assert {row["source"]: row["estimate"] for row in rows} == pytest.approx(
        {row["source"]: row["top5"] for row in cli.rows("summary s.duckdb")}
    )
    assert [row["n_cases"] for row in rows] == [187] * 10
    assert all(row["rank_low"] <= row["rank"] <= row["rank_high"] for row in rows)
