"""Means of readers and of runs: against the textbook's sums of squares, and by hand."""

import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_rows, has, one, records, refused
from scenarios import panels
from scipy import stats
from sklearn.metrics import average_precision_score

import dxduck
from dxduck.analysis.panels import PanelSample
from dxduck.analysis.selection import against_one_reference
from dxduck.metrics import registry
from dxduck.metrics.metric import Level

READERS, N_CASES = list("abcde"), 40
BINARY = {"layout": "binary", "label": "ill", "score": "rating", "threshold": 0.5}


def ratings():
    random = np.random.default_rng(3)
    ill, hardness = np.arange(N_CASES) % 2, random.normal(size=N_CASES)
    parts = [
        pd.DataFrame({"case_id": range(N_CASES), "ill": ill, "arm": arm, "reader": reader}).assign(
            rating=np.round(ill * random.uniform(*skill) + hardness + random.normal(size=N_CASES))
            + (arm == "aided") * np.cos(np.arange(N_CASES))
        )
        for (arm, skill), reader in product([("alone", (0.5, 2)), ("aided", (1.5, 3))], READERS)
    ]
    return pd.concat(parts, ignore_index=True)


def with_ratings(study, rows):
    study.load(rows, source_column="arm", reader="reader", **BINARY)
    return study


@pytest.fixture(scope="module")
def readers(empty_file, tmp_path_factory):
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("readers")))
    with_ratings(study, ratings())
    cases = np.arange(N_CASES)
    study.cases(pd.DataFrame({"case_id": cases, "site": np.where(cases < 24, "north", "south")}))
    study.cases(pd.DataFrame({"case_id": cases, "patient": [f"p{n // 2}" for n in cases]}))
    return study


def area(rows):
    ill, rating = rows.ill.to_numpy(bool), rows.rating.to_numpy()
    return (np.sign(rating[ill, None] - rating[~ill]).mean() + 1) / 2


SCORERS = {
    "auc": area,
    "average_precision": lambda rows: average_precision_score(rows.ill, rows.rating),
    "f1": lambda rows: (
        2 * rows.ill @ (rows.rating >= 0.5) / (rows.ill + (rows.rating >= 0.5)).sum()
    ),
    "sensitivity": lambda rows: (rows.rating[rows.ill == 1] >= 0.5).mean(),
}


def by_the_book(rows, scorer, unit_size=1):
    """Hillis (2007), with every estimate refitted without each unit. Returns F, df and p."""
    cells = [cell for _, cell in rows.groupby(["arm", "reader"])]
    r, units = len(cells) // 2, np.unique(rows.case_id // unit_size)
    values = np.array([scorer(cell) for cell in cells]).reshape(2, r)
    left_out = [[scorer(cell[cell.case_id // unit_size != u]) for u in units] for cell in cells]
    cov = np.cov(left_out, ddof=0) * (len(units) - 1)
    arm, reader = np.divmod(np.arange(2 * r), r)
    same_arm, other_reader = arm[:, None] == arm, reader[:, None] != reader
    cov2, cov3 = cov[same_arm & other_reader].mean(), cov[~same_arm & other_reader].mean()
    ms_arm = r * values.mean(axis=1).var(ddof=1)
    residuals = values - values.mean(axis=0) - values.mean(axis=1)[:, None] + values.mean()
    ms_both = (residuals**2).sum() / (r - 1)
    error = ms_both + r * max(cov2 - cov3, 0)
    df = error**2 / (ms_both**2 / (r - 1))
    return {"statistic": ms_arm / error, "df": df, "p_value": stats.f.sf(ms_arm / error, 1, df)}


def compared(study, a="aided", b="alone", **options):
    [row] = records(study.compare(a, b, **{"metric": "auc", **options}))
    return row


@pytest.mark.parametrize("metric", SCORERS)
def test_crossed_readers_follow_the_book(readers, metric):
    has(compared(readers, metric=metric), **by_the_book(ratings(), SCORERS[metric]))


def test_few_readers_lower_the_degrees_of_freedom_but_for_an_area(study):
    rows = ratings().query("reader in ['a', 'b', 'c']")
    has(compared(with_ratings(study, rows)), **by_the_book(rows, area))
    row, book = compared(study, metric="sensitivity"), by_the_book(rows, SCORERS["sensitivity"])
    shared = (book["df"] / 2) ** 0.5 - 1
    df = 2 * (1 + shared * -np.log(0.7)) ** 2  # chi-square's 30% point on 2 df, over 2
    assert df < book["df"]
    has(row, statistic=book["statistic"], df=df, p_value=stats.f.sf(book["statistic"], 1, df))
    assert f"df lowered from Hillis's {book['df']:.1f}" in row["note"]


def test_clusters_are_left_out_whole(readers):
    book = by_the_book(ratings(), SCORERS["auc"], 2)
    df = min(book["df"], N_CASES // 2 - 1)
    has(compared(readers, cluster="patient"), statistic=book["statistic"], df=df)
    has(compared(readers, cluster="patient", fixed_readers=True), df=N_CASES // 2 - 1)


def test_a_cohort_and_a_subgroup_are_studies_of_their_own(readers):
    north = ratings().query("case_id < 24")
    has(compared(readers, where="site = 'north'"), **by_the_book(north, SCORERS["auc"]))
    columns = ["source", "auc", "auc_low", "auc_high", "auc_min", "n_members"]
    groups = readers.summary(by="site", ci=True).query("group == 'north'")[columns]
    cohort = readers.summary(where="site = 'north'", ci=True)[columns]
    assert_same_rows(groups, cohort)
    means = north.groupby(["arm", "reader"]).apply(SCORERS["auc"]).groupby("arm").mean()
    assert list(cohort["auc"]) == pytest.approx(list(means))


def test_every_metric_of_a_diagnosis_has_a_test(readers):
    names = [m.name for m in registry.at(Level.DIAGNOSIS) if m.table != "calibration"]  # ratings
    rows = readers.compare("aided", "alone", metric=names).set_index("metric")
    assert list(rows.index) == names
    assert rows["p_value"].between(0, 1).all()
    means = readers.diagnoses().set_index("source")
    assert list(rows["estimate_a"]) == pytest.approx(list(means.loc["aided", names]))


def test_members_stay_in_reach(readers):
    assert list(readers.summary()["source"]) == ["aided", "alone"]
    assert len(readers.summary(members=True)) == 2 + 2 * len(READERS)
    assert compared(readers, "aided/a", "alone/a")["method"] == "delong"
    with refused("With readers or runs, auc has no method 'delong'"):
        compared(readers, method="delong")
    with refused("one is a member of the other"):
        compared(readers, "aided", "aided/a")
    with refused("'aided', which is the mean of its readers"):
        readers.diagnoses(test="chi2")


def test_one_reader_has_no_p_value_unless_fixed(study):
    with_ratings(study, ratings().query("reader == 'a'"))
    row = compared(study)
    assert (row["p_value"], row["ci_low"]) == (None, None)
    assert "one member cannot show how members vary" in row["note"]
    assert study.summary(ci=True)["auc_low"].isna().all()
    fixed = compared(study, fixed_readers=True, method="or-delong")
    assert fixed["statistic"] == pytest.approx(
        compared(study, "aided/a", "alone/a")["statistic"] ** 2
    )


def test_a_reader_under_one_source_is_named_and_left_out_of_the_test(study):
    rows = ratings()
    row = compared(with_ratings(study, rows.query("reader != 'd' or arm == 'alone'")))
    assert "having read under one source only: 'alone/d'" in row["note"]
    has(row, **by_the_book(rows.query("reader != 'd'"), SCORERS["auc"]))


def test_a_readers_skipped_cases_cost_the_others_nothing(study):
    rows = ratings()
    row = compared(
        with_ratings(study, rows.query("reader != 'b' or arm == 'alone' or case_id > 5"))
    )
    assert "'aided/b' with 'alone/b' on 34" in row["note"]
    kept = rows.query("reader != 'b' or case_id > 5").groupby(["arm", "reader"])
    means = kept.apply(SCORERS["auc"]).groupby("arm").mean()
    has(row, estimate_a=means["aided"], estimate_b=means["alone"], n_cases=N_CASES)
    assert list(study.diff("alone", "aided", metric="auc", fail_on="auc")["gate"]) == ["failed"]
    sample = areas_in_the_test(study, "aided", "alone")
    assert sample["alone/b"] == pytest.approx(area(kept.get_group(("alone", "b"))))


def areas_in_the_test(study, *names):
    with study.reading() as engine:
        sample = PanelSample(engine, against_one_reference(engine, names, None))
        return sample.of_members(registry.require("auc", Level.DIAGNOSIS), *sample.diagnoses)


def test_a_crossover_keeps_each_readers_two_sets_of_cases(study):
    rows = ratings()
    is_first_half = (rows.case_id < N_CASES // 2) == rows.reader.isin(["a", "b"])
    rows = rows[is_first_half == (rows.arm == "aided")]
    row = compared(with_ratings(study, rows))
    means = rows.groupby(["arm", "reader"]).apply(area).groupby("arm").mean()
    has(row, estimate_a=means["aided"], estimate_b=means["alone"], n_cases=N_CASES)
    assert 0 < row["p_value"] < 1


def test_readers_with_blocks_of_their_own_add_up_their_cases(study):
    rows = ratings()
    with_ratings(study, rows[rows.case_id // 8 == rows.reader.map(READERS.index)])
    assert 0 < compared(study)["p_value"] < 1  # though each has only 4 positive cases
    has(study.summary().iloc[0], n_cases=40, n_with_reference=20)
    has(study.diagnoses().iloc[0], n_cases=40, n_reference=20)


def test_a_reader_with_one_call_stays_in_the_mean_or_is_named(study, said):
    rows = ratings().query("arm == 'alone'")
    rows.loc[rows.reader == "a", "rating"] = (np.arange(N_CASES) == 1) * 2.0
    [row] = records(with_ratings(study, rows).summary(ci=True))
    assert row["ppv_low"] < row["ppv"] < row["ppv_high"]
    assert "in 'lr_positive' leaves out members with no value: 'alone/a'" in said()


def test_copies_of_a_run_add_nothing_and_a_silent_run_counts(study):
    cases, truth = range(12), ["gout", "asthma"] * 6
    study.load(pd.DataFrame({"case_id": cases, "dx": truth}), source="truth", role="reference")
    wrong = ["flu", "flu", "lupus"]
    answers = [
        (model, run, case, truth[case] if model == "new" or case > 3 else wrong[run])
        for model, run, case in product(["new", "old"], range(3), cases)
    ]
    rows = pd.DataFrame(answers, columns=["model", "run", "case_id", "dx"])
    study.load(rows, source_column="model", run="run")
    has(compared(study, "new", "old", metric="top1"), method="mcnemar", p_value=2 / 2**4)
    [lupus] = records(study.diagnoses(source="old").query("diagnosis == 'lupus'"))
    has(lupus, n_members=3, specificity=(1 + 1 + 8 / 12) / 3)


def test_a_program_is_set_beside_every_reader(study):
    rows = ratings()
    program = rows.query("arm == 'aided' and reader == 'a'")
    with_ratings(study, rows.query("arm == 'alone'")).load(program, source="aided", **BINARY)
    copies = pd.concat([program.assign(reader=each) for each in READERS])
    both = pd.concat([copies, rows.query("arm == 'alone'")])
    has(compared(study), **by_the_book(both, SCORERS["auc"]))


def hits():
    """Whether each of two models' three runs puts the right diagnosis first."""
    random = np.random.default_rng(5)
    steady = random.normal(size=N_CASES) + random.normal(size=(2, 1, N_CASES))
    return steady + random.normal(size=(2, 3, N_CASES)) < np.array([0.9, 0])[:, None, None]


@pytest.fixture(scope="module")
def runs(empty_file, tmp_path_factory):
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("runs")))
    names = ["asthma", "gout", "lupus"]
    truth = [(case, names[case % 3]) for case in range(N_CASES)]
    study.load(pd.DataFrame(truth, columns=["case_id", "dx"]), source="truth", role="reference")
    answers = [
        (["new", "old"][model], run, case, "; ".join(np.roll(names, -case - (not is_hit))[:2]))
        for (model, run, case), is_hit in np.ndenumerate(hits())
    ]
    rows = pd.DataFrame(answers, columns=["model", "epoch", "case_id", "dx"])
    study.load(rows, layout="list", source_column="model", run="epoch")
    return study


def test_runs_are_nested_in_their_model(runs):
    values = hits().reshape(6, -1)
    cov, model = np.cov(values) / N_CASES, np.arange(6) // 3
    is_same = model[:, None] == model
    cov2, cov3 = cov[is_same & ~np.eye(6, dtype=bool)].mean(), cov[~is_same].mean()
    top1 = hits().mean(axis=2)
    ms_within = top1.var(axis=1, ddof=1).mean()
    error = ms_within + 3 * max(cov2 - cov3, 0)
    has(
        compared(runs, "new", "old", metric="top1"),
        statistic=3 * top1.mean(axis=1).var(ddof=1) / error,
        df=error**2 / (ms_within**2 / 4),
    )


def test_a_summary_of_runs_gives_their_range_and_agreement(runs):
    new, top1 = hits()[0], hits()[0].mean(axis=1)
    row = records(runs.summary(ci=True))[0]
    has(row, top1=new.mean(), top1_min=top1.min(), top1_max=top1.max(), n_members=3)
    has(row, right_in_every_run=new.all(axis=0).mean(), right_in_any_run=new.any(axis=0).mean())
    has(row, same_first=(new == new[0]).all(axis=0).mean())
    cases_alone = 1.959964 * stats.sem(new.mean(axis=0))
    assert row["top1_high"] - row["top1_low"] >= 2 * cases_alone - 1e-6
    assert one(runs, "run_agreement", "source = 'new'")["n_runs"] == 3


def test_every_metric_of_lists_has_the_mean_that_the_views_give(runs):
    means = runs.summary().set_index("source").loc["new"].dropna()
    names = [metric.name for metric in registry.among(means.index)]
    rows = runs.compare("new", "old", metric=names)
    assert {"specificity", "macro_f1", "mrr", "auc"} <= set(names)
    assert list(rows["estimate_a"]) == pytest.approx(list(means[names]))
    assert set(rows.query("metric != 'mean_list_length'")["method"]) == {"or"}


def test_diff_takes_runs(runs):
    [row] = records(runs.diff("old", "new", metric="top1"))
    has(row, p_value=compared(runs, "new", "old", metric="top1")["p_value"])


def test_a_report_refuses_to_plan_for_readers_before_its_work(readers, tmp_path, monkeypatch):
    monkeypatch.setattr("dxduck.report.sections.order._RESULTS", [])
    with pytest.raises(dxduck.DxduckError, match=r"cannot take .* mean of its readers"):
        readers.report(tmp_path / "r.md", plan=0.1)


def test_the_report_gives_each_readers_change(readers, tmp_path):
    text = readers.report(tmp_path / "r.md", resamples=100).read_text(encoding="utf-8")
    areas = ratings().groupby(["reader", "arm"]).apply(SCORERS["auc"]).unstack()
    for reader, (aided, alone) in areas.iterrows():
        [line] = (line for line in text.splitlines() if line.startswith(f"| {reader} |"))
        shown = [float(cell) for cell in line.split("|")[2:5]]
        assert shown == pytest.approx([alone, aided, aided - alone], abs=0.00051)
    mean = compared(readers)
    assert f"({mean['ci_low']:.3f} to {mean['ci_high']:.3f}) | {mean['p_value']:.3f} |" in text
    assert "Obuchowski and Rockette, with readers and cases random" in text


@pytest.mark.parametrize("design", ["readers, auc", "readers who skip 20%, auc", "runs, 60% right"])
def test_the_level_holds(design):
    n_studies = 200
    most = 100 * stats.binom.isf(0.001, n_studies, 0.05) / n_studies
    rates = panels.simulate(design, 5, 50, n_studies)
    assert 1 < rates.false_positives <= most
    assert 100 - most <= rates.coverage < 99.5


def test_a_subgroup_counts_its_own_cases_where_one_member_lists_a_diagnosis(study):
    cases = pd.DataFrame({"case_id": range(6), "diagnosis": "A", "site": list("xxyyyy")})
    lists = cases[["case_id", "diagnosis"]]
    study.load(lists, source="truth", role="reference")
    rows = pd.concat([lists.assign(who="one"), lists.assign(who="other", diagnosis="B")])
    study.load(rows, source="doctors", reader="who")
    study.cases(cases[["case_id", "site"]])
    found = study.diagnoses(by="site").query("diagnosis == 'B'")
    assert list(found["n_cases"]) == [2, 4]
