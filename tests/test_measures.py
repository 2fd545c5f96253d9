"""Each answer's measures and stated confidence as metrics, and leaderboards within groups."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_rows, has, load, long, one, refused, view
from scenarios import FAMILIES
from scenarios.scenario import run
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score
from test_audit import rule
from test_report_commands import check  # noqa: F401

import dxduck
from dxduck.metrics import registry
from dxduck.present.cells import with_interval
from dxduck.report.figures.answer_figures import on_frontier
from dxduck.stats import Inference
from dxduck.stats.classical import roc
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.variance.design import Design

approx = pytest.approx
NUMBERS = {"measure": ["cost"], "confidence": ["confidence"]}
N, COST = 120, registry.mean_of("cost")
CASES = pd.DataFrame({"case_id": [f"c{n:03}" for n in range(N)]})
CASES = CASES.assign(truth=np.resize(list("ABC"), N), w=np.resize([1, 1, 1, 4], N))
CASES = CASES.assign(site=np.where(np.arange(N) < 70, "north", "south"), ward=np.arange(N) // 3)


def answers(seed, skill, price):
    """Synthetic. A right answer is often worded so that only a judge finds it right."""
    random = np.random.default_rng(seed)
    is_right = random.random(N) < skill
    stated = np.clip(np.rint(7 + is_right + random.normal(size=N)), 0, 10) / 10
    rows = CASES.assign(is_right=is_right, confidence=stated, cost=price * random.lognormal(size=N))
    is_exact = is_right & (random.random(N) < 0.8)
    said = np.select([is_exact, is_right], [rows["truth"], "like " + rows["truth"]], "other")
    return rows.assign(diagnosis=said, hit=is_exact)


SOURCES = {"big": answers(1, 0.8, 0.004), "small": answers(2, 0.5, 0.0002)}
SOURCES |= {"llm/1": answers(3, 0.6, 0.01), "llm/2": answers(4, 0.6, 0.01)}
SOURCES["small"].loc[:4, "confidence"] = np.nan
SOURCES["small"].loc[[0, 9], "cost"] = np.nan


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("models") / "s.duckdb")
    study.load(CASES[["case_id", "truth"]], source="truth", role="reference", diagnosis="truth")
    lists = {n: rows[["case_id", "diagnosis", "confidence", "cost"]] for n, rows in SOURCES.items()}
    for name in ("big", "small"):
        study.load(lists[name], source=name, **NUMBERS)
    runs = pd.concat(lists[f"llm/{n}"].assign(run=n) for n in "12")
    study.load(runs, source="llm", run="run", **NUMBERS)
    study.load(lists["small"][["case_id", "diagnosis"]], source="doctor")
    study.cases(CASES.drop(columns="truth"))
    return study


def expected(rows, right="hit", weight=None):
    stated, paid = rows.dropna(subset="confidence"), rows.dropna(subset="cost")
    both = stated[right], stated["confidence"]
    return {
        "mean_cost": np.average(paid["cost"], weights=paid.get(weight)),
        "confidence_auc": roc_auc_score(*both, sample_weight=stated.get(weight)),
        "confidence_brier": brier_score_loss(*both, sample_weight=stated.get(weight)),
    }


def of_values(values):
    return replace(Answers.of_fetched(list, Design.of(len(values))), case_values=lambda _: values)


@pytest.mark.quick
def test_the_views_by_hand(study, said):
    """Cases 1 and 2 are right, 3 is wrong, 4 unanswered, 5 has no confidence and 6 no disease."""
    truth = {1: "A", 2: "B", 3: "A", 4: "B", 5: "A", 6: ""}
    numbers = {"confidence": [1, 0.86, 0.86, 0.2, None, 0.5], "cost": [1, 2, 3, None, 4, 10]}
    rows = long({1: "A", 2: "B", 3: "B", 4: "", 5: "A", 6: "A"}).assign(**numbers)
    load(study, truth).load(rows, source="a", **NUMBERS)
    study.load(long({1: "A B"}).assign(confidence=1), source="bag", confidence=["confidence"])
    brier = (0.14**2 + 0.86**2 + 0.2**2) / 4
    row = one(study, "confidence_metrics")
    has(row, confidence_auc=3.5 / 4, confidence_brier=brier, n_right=2, stated_confidence=0.73)
    has(row, n_with_confidence=4, n_without_confidence=1)
    has(one(study, "measure_means", "source = 'a'"), mean=4, n_measured=5, n_without=1)
    sweep = view(study, "confidence_sweep")
    assert [r["share_answered"] for r in sweep] == [1, 0.75, 0.25]
    assert [r["share_right"] for r in sweep] == approx([0.5, 2 / 3, 1])
    bins = [(r["nearest_tenth"], r["share_right"]) for r in view(study, "confidence_calibration")]
    assert bins == [(0.2, 0), (0.9, 0.5), (1, 1)]
    has(study.summary(ci=True).iloc[0], confidence_auc=3.5 / 4, mean_cost=4, n_without_cost=1)
    assert "'bag' has no ranks or scores, so it has no first answer" in said()


def test_a_summary_equals_scikit_learn_and_says_what_it_leaves_out(models, said):
    rows = models.summary(ci=True, members=True, resamples=100).set_index("source")
    for name, own in SOURCES.items():
        has(rows.loc[name], **expected(own))
    names = list(expected(SOURCES["big"]))
    assert list(rows.loc["llm", names]) == approx(list(rows.loc[["llm/1", "llm/2"], names].mean()))
    assert rows.loc["doctor", names].isna().all()
    for name in names:
        own = rows.drop(index="doctor")
        assert (own[f"{name}_low"] < own[name]).all() and (own[name] < own[f"{name}_high"]).all()
    assert rows["mean_cost_high"].max() < 0.2
    has(rows.loc["small"], n_without_cost=2, n_without_confidence=5)
    assert "left out of mean_cost, which is a bias unless they lack it by chance: 2 of" in said()
    assert not {*names, "n_without_cost"} & {*models.summary(source="doctor")}


def test_subgroups_and_conditions_keep_their_own_cases(models):
    rows = models.summary(source="small", by="site", ci=True, resamples=100).set_index("group")
    north, south = (expected(own) for _, own in SOURCES["small"].groupby("site"))
    has(rows.loc["south"], **south, **{f"{n}_gap": south[n] - north[n] for n in south})
    assert rows.loc["south", [f"{name}_gap_p" for name in south]].between(0, 1).all()
    has(models.summary(source="small", where="site = 'north'").iloc[0], **north)


def test_a_comparison_is_on_the_cases_where_both_have_a_value(models, cli):
    big, small = SOURCES["big"], SOURCES["small"]
    shared = big.assign(**{c: big[c].where(small[c].notna()) for c in ("cost", "confidence")})
    for cluster in (None, "ward"):
        rows = models.compare("big", "small", metric=list(expected(big)), cluster=cluster)
        assert list(rows["estimate_a"]) == approx(list(expected(shared).values()))
        assert list(rows["estimate_b"]) == approx(list(expected(small).values()))
        assert list(rows["method"]) == ["skewed-t", "mover", "t"]
        assert rows["note"].str.contains("without both values left out").all()
    [plain] = models.compare("big", "small", metric="mean_cost", method="t")["p_value"]
    assert plain == approx(stats.ttest_rel(big["cost"], small["cost"], nan_policy="omit").pvalue)
    shown = cli.run(f"compare {models.path} big small --metric mean_cost").stdout
    assert f"{small['cost'].mean():.6f}" in shown
    [gate] = models.diff("big", "llm", fail_on="mean_cost", fixed_readers=True)["gate"].dropna()
    assert gate == "failed"
    with refused("no measure 'cots'. It has 'cost'"):
        models.compare("big", "small", metric="mean_cots")
    with refused("'doctor' has no measure 'cost'"):
        models.compare("big", "doctor", metric="mean_cost")


def test_two_areas_on_one_truth_have_about_delongs_standard_error():
    rows = SOURCES["big"]
    rivals = [rows["confidence"].to_numpy(), SOURCES["llm/1"]["confidence"].to_numpy()]
    design, hits = Design.of(N), rows["hit"].to_numpy(float)
    a, b = (
        estimator(
            registry.find("confidence_auc"),
            replace(
                Answers.of_fetched(list, design),
                case_values=lambda form, own=own: hits if hasattr(form, "k") else own,
            ),
        ).estimate(Inference())
        for own in rivals
    )
    assert (a - b).se == approx(roc.delong(hits, *rivals).spread.se, rel=0.02)


@pytest.mark.quick
def test_a_measures_interval_and_test_do_not_depend_on_its_unit():
    a, b = np.random.default_rng(0).lognormal(size=(2, 12))
    found = []
    for unit in (1e-6, 1, 1e4):
        first, second = (estimator(COST, of_values(unit * each)) for each in (3 * a, b))
        test = first.test(second, "skewed-t", Inference())
        ends = np.array([*first.interval(Inference()), test.ci_low, test.ci_high]) / unit
        found.append([*ends, test.p_value])
    assert found[0] == approx(found[1]) == found[2]
    on_the_edge = first.test(second, "skewed-t", Inference(level=1 - test.p_value))
    assert on_the_edge.ci_low == approx(0, abs=1e-6)
    clear = estimator(COST, of_values(unit * (b + 9 - a / 9))).test(second, "skewed-t", Inference())
    assert clear.ci_low > 0 and clear.p_value < 1e-6
    once, often = (estimator(COST, of_values(np.full(12, calls))) for calls in (1.0, 5.0))
    assert once.test(often, "skewed-t", Inference()).p_value == 2 * 0.5**12


@pytest.mark.parametrize(
    ("family", "title"), [("costs", "30, σ 1 and 0.2"), ("confidences", "100, 90% and 60%")]
)
def test_the_tests_and_intervals_hold_their_level(family, title):
    [scenario] = (each for each in FAMILIES[family] if each.title == title)
    for rates in run(replace(scenario, n_for_truth=100_000), 200, 100).values():
        assert max(rates.false_positives, 100 - rates.coverage) <= 9


def test_weights_reach_the_summary_the_intervals_and_the_star(models, tmp_path):
    study = dxduck.open(shutil.copy(models.path, tmp_path))
    study.design(weight="w")
    study.publish(tmp_path / "bi.duckdb", subgroups=False, resamples=100)
    snapshot, small = dxduck.open(tmp_path / "bi.duckdb"), SOURCES["small"]
    held = snapshot.sql("select metric, estimate from intervals where source = 'small'")
    has(dict(held.to_numpy()), **expected(small, weight="w"))
    [test] = study.compare("small", "big", metric="confidence_auc").to_dict("records")
    assert test["estimate_a"] == approx(expected(small, weight="w")["confidence_auc"])
    rates = dict(snapshot.sql("select rate, expression from rates").to_numpy())
    south = expected(small[small["site"] == "south"], weight="w")
    for name in ("mean_cost", "confidence_brier"):
        query = f"select {rates[name]} from lists where source = 'small' and site = 'south'"
        assert snapshot.sql(query).iloc[0, 0] == approx(south[name])


def test_an_audit_corrects_who_is_right_and_leaves_the_cost(models, tmp_path):
    study = dxduck.open(shutil.copy(models.path, tmp_path))
    rulings = [(None, f"like {name}", name, True) for name in "ABC"]
    rulings += [(None, "other", name, False) for name in "ABC"]
    rule(study, "ann", "person", rulings, CASES["case_id"])
    big = SOURCES["big"]
    [row] = study.summary(source="big", audit="ann", resamples=100).to_dict("records")
    has(row, **expected(big, "is_right"))
    has(row, confidence_auc_unaudited=expected(big)["confidence_auc"])
    [judged] = study.summary(source="big").to_dict("records")
    has(judged, **expected(big, "is_right"))
    tests = study.compare("big", "small", metric=["mean_cost", "confidence_auc"], audit="ann")
    plain = models.compare("big", "small", metric="mean_cost")
    assert tests["p_value"][0] == approx(plain["p_value"][0])
    assert tests["n_audited"].isna().tolist() == [True, False]


def test_a_leaderboard_within_each_group_is_that_of_its_cases(models, cli):
    options = {"metric": "mean_cost", "source": ["big", "small", "llm", "doctor"]}
    rows = models.leaderboard(by="site", **options)
    assert list(rows["source"]) == ["small", "big", "llm", "doctor"] * 2
    south = rows[rows["group"] == "south"].drop(columns=["attribute", "group"])
    assert_same_rows(south, models.leaderboard(where="site = 'south'", **options))
    shown = cli.run(f"leaderboard {models.path} --by ward --bins 5 --source big --source small")
    assert "ward: < 5. Ranked by top-1" in shown.stdout
    assert "In '< 5': Under 30 cases" in shown.stderr
    with refused("need --by"):
        models.leaderboard(bins=[5])


def test_the_report_has_a_section_whose_commands_give_its_numbers(models, check):  # noqa: F811
    tables = check(models, resamples=100, source=["big", "small"])
    assert {"cost and other measures", "stated confidence"} <= tables


def test_the_figures_of_confidence_pool_a_panels_runs(models):
    runs = pd.concat([SOURCES["llm/1"], SOURCES["llm/2"]])
    [curve] = models.plot("share-answered", source="llm").axes[0].lines
    surest = runs["hit"][runs["confidence"] >= 0.8]
    assert approx([len(surest) / len(runs), surest.mean()]) in curve.get_xydata().tolist()
    line, _ = models.plot("confidence-calibration", source="llm").axes[0].lines
    assert (
        approx([0.8, runs["hit"][runs["confidence"] == 0.8].mean()]) in line.get_xydata().tolist()
    )


def test_the_frontier_joins_the_unbeaten(models):
    costs, merits = pd.Series([1, 1, 2, 2, 3, 3, 4]), pd.Series([5, 4, 7, 7, 7, 6, 9])
    assert list(on_frontier(costs, merits)) == [1, 0, 1, 1, 0, 0, 1]
    [axes] = models.plot("frontier").axes
    steps = np.log10([SOURCES[name]["cost"].mean() for name in ("small", "big", "big")])
    assert axes.lines[0].get_xdata() == approx(steps)
    with refused("no measure 'time'"):
        models.plot("frontier", measure="time")


@pytest.mark.quick
def test_a_measure_has_a_name_of_its_own_and_three_digits():
    taken = ["list_length", "cost_low", "tokens_max", "score", "confidence", "Cost", "2x", ""]
    assert not any(map(registry.can_name_measure, taken))
    columns = ["mean_cost", "mean_cost_low", "mean_cost_gap_p", "mean_cost@0.6_low", "mean_score"]
    assert registry.among(columns) == [COST]
    assert with_interval("mean_cost", 0.000412, 0.00035, 0.0011) == "0.000412 (0.000350–0.001100)"
    assert with_interval("mean_tokens", 1234.5, 980.2, 2000.0) == "1,234 (980–2,000)"


def test_the_published_confidence_of_45_models_comes_from_one_load(shared, cli):
    cli.run(
        f"load s.duckdb {shared}/confidence/answers.csv --layout hit-rank --case-by-order "
        "--rank '*_correctness' --confidence '*_confidence' --confidence-out-of 10 "
        "--na cell_empty --na no_confidence"
    )
    rows = pd.DataFrame(cli.rows("summary s.duckdb")).set_index("source")
    published = pd.read_csv(shared / "confidence/published.csv", index_col="Model")
    assert len(rows) == 48 and len(published) == 45
    columns = {"confidence_auc": "ROC_AUC", "confidence_brier": "Brier Score"}
    for ours, theirs in (columns | {"n_with_confidence": "N Samples"}).items():
        known = published[theirs].dropna()
        assert len(known) >= 44
        assert rows.loc[known.index, ours].to_dict() == approx(known.to_dict(), abs=1e-9)


def test_the_mean_seconds_of_medical_agents(shared, cli):
    seconds = {"zero_shot": 0.985, "cot": 6.160, "aflow": 61.452, "mdagents": 60.329}
    files = " ".join(f"{shared}/med-agents/{name}.json" for name in seconds)
    cli.run(
        f"load s.duckdb {files} --case realidx --label answer_idx --diagnosis predicted_answer "
        "--measure seconds=time_elapsed"
    )
    rows = cli.rows("leaderboard s.duckdb --metric mean_seconds")
    assert {row["source"]: row["estimate"] for row in rows} == approx(seconds, abs=5e-4)
    assert rows[0]["source"] == "zero_shot" and rows[0]["rank_high"] == 1
