"""Real studies and their published figures, through the command line."""

from itertools import combinations

import pandas as pd
import pytest
from helpers import one, view
from sklearn.metrics import roc_auc_score

import dxduck

READERS = {
    "DNN": "dnn",
    "cardio.": "cardiology_residents",
    "emerg.": "emergency_residents",
    "stud.": "medical_students",
}
RATES = {
    "Precision": "ppv",
    "Recall": "sensitivity",
    "Specificity": "specificity",
    "F1 score": "f1",
}


def to_three_decimals(value):
    return pytest.approx(value, abs=0.0005 + 1e-12)


def test_the_96_scores_of_the_ecg_paper(ecg, shared, cli):
    published = pd.read_csv(shared / "ecg/published/scores.csv", header=[0, 1], index_col=0)
    rows = {(r["source"], r["diagnosis"]): r for r in cli.rows(f"diagnoses {ecg.path}")}
    assert published.size == 96
    for (rate, reader), values in published.items():
        for finding, value in values.items():
            assert rows[READERS[reader], finding][RATES[rate]] == to_three_decimals(value)


def test_the_36_mcnemar_p_values_and_36_kappas(ecg, shared, cli):
    p_values, kappas = (
        pd.read_csv(shared / f"ecg/published/{name}.csv", index_col=0)
        for name in ("mcnemar", "kappa")
    )
    assert p_values.size == kappas.size == 36
    for a, b in combinations(READERS, 2):
        both = f"{ecg.path} {READERS[a]} {READERS[b]}"
        flags = "--each-diagnosis --metric accuracy --method mcnemar-chi2"
        for command, column, published in [
            (f"compare {both} {flags}", "p_value", p_values),
            (f"agreement {both}", "kappa", kappas),
        ]:
            found = {row["diagnosis"]: row[column] for row in cli.rows(command)}
            assert found == to_three_decimals(published.loc[f"{a} vs {b}"].to_dict())


def test_the_ecg_scores_give_the_networks_calls(ecg, shared, cli, tmp_path):
    (tmp_path / "e.duckdb").write_bytes(ecg.path.read_bytes())
    truth, scores = (pd.read_csv(shared / f"ecg/{n}.csv") for n in ("gold_standard", "dnn_scores"))
    for finding, threshold in zip(scores, [0.124, 0.07, 0.05, 0.278, 0.390, 0.174], strict=True):
        cli.run(f"cutoff e.duckdb dnn_scores --diagnosis {finding} --threshold {threshold}")
    assert {row["kappa"] for row in cli.rows("agreement e.duckdb dnn dnn_scores")} == {1}
    macro_auc = one(ecg, "auc", "source = 'dnn_scores'")["macro_auc"]
    assert macro_auc == pytest.approx(roc_auc_score(truth, scores))
    curve = cli.rows("curve e.duckdb --source dnn_scores")
    assert len(curve) == scores.stack().nunique()
    assert (curve[-1]["sensitivity"], curve[-1]["specificity"]) == (1, pytest.approx(0))


def test_diff_on_the_two_ecg_networks(ecg, shared, cli):
    truth, old, new = (
        pd.read_csv(shared / f"ecg/{name}.csv") >= 0.5
        for name in ("gold_standard", "dnn_scores", "dnn_scores_retrained")
    )
    rows = cli.rows(f"diff {ecg.path} dnn_scores dnn_scores_retrained --show diagnoses")
    assert sum(row["n_gained"] for row in rows) == (truth & new & ~old).sum().sum()
    assert sum(row["n_lost"] for row in rows) == (truth & old & ~new).sum().sum()


def test_asah_equals_proc(shared, cli):
    scores = "--score wfns --score s100b --score ndka"
    load = f"load a.duckdb {shared}/asah/asah.csv --layout binary --label outcome {scores}"
    assert "holds 'Good', 'Poor'" in cli.error(load)
    cli.run(f"{load} --positive Poor")
    rows = view(dxduck.open("a.duckdb"), "diagnosis_auc")
    areas = [0.611957994579946, 0.731368563685637, 0.823678861788618]
    variances = [0.0031908105493913, 0.00266868245717244, 0.00146991470882363]
    assert [row["auc"] for row in rows] == pytest.approx(areas, abs=1e-12)
    assert [row["se_delong"] ** 2 for row in rows] == pytest.approx(variances, abs=1e-12)
    [test] = cli.rows("compare a.duckdb wfns s100b")
    assert test["statistic"] == pytest.approx(2.20898359144091, abs=1e-9)
    assert test["p_value"] == pytest.approx(0.0271757822291882, abs=1e-9)


def test_hanley_and_mcneils_ratings(shared, cli):
    flags = "--layout binary --label disease --score rating --count count"
    cli.run(f"load h.duckdb {shared}/hanley-mcneil/ratings.csv {flags}")
    row = one(dxduck.open("h.duckdb"), "diagnosis_auc")
    found = [
        row[c] for c in ("auc", "se_hanley_mcneil", "se_hanley_mcneil_exponential", "se_delong")
    ]
    assert found == pytest.approx([0.893171, 0.031990, 0.032487, 0.030724], abs=5e-7)


def test_the_rare_disease_hits_under_each_coding(shared, cli):
    def hits():
        rows = cli.rows("curve r.duckdb --basis rank")
        assert rows[0]["n_with_reference"] == 4916
        return rows[0]["n_hits"], rows[2]["n_hits"]

    load = f"load r.duckdb {shared}/rare-disease-llm/en.tsv --case label"
    cli.run(
        f"{load} --source truth --role reference --diagnosis correct_term --rank none --score none"
    )
    cli.run(load)
    assert "few_shared_codes" in cli.run("validate r.duckdb", status=1).stdout
    cli.run(f"codes r.duckdb {shared}/mondo/mondo_exactmatch_omim.sssom.tsv --kind aliases")
    assert hits() == (437, 524)
    [row] = cli.rows("diagnoses r.duckdb --diagnosis 'marfan syndrome'")
    assert (row["diagnosis"], row["diagnosis_name"]) == ("MONDO:0007947", "Marfan syndrome")
    cli.run(f"codes r.duckdb {shared}/mondo/mondo-rare_edges.tsv --kind parents --credit ancestor")
    assert hits() == (980, 1330)
    cli.run(f"{load} --verdict is_correct --replace")
    assert hits() == (978, 1328)


def test_english_against_german_is_less_certain_by_paper(rare_disease):
    plain, clustered = (
        rare_disease.compare("en", "de", metric="top1", cluster=cluster).iloc[0]
        for cluster in (None, "paper")
    )
    assert (plain.method, clustered.method) == ("mcnemar", "t")
    assert plain.difference == pytest.approx(clustered.difference)
    assert clustered.p_value > 0.05 > plain.p_value

    cases = rare_disease.sql(
        """
        select value as paper, sum(if(source = 'en', 1, -1) * (reciprocal_rank = 1)::int) as lead
        from case_metrics join case_attributes using (source, reference, case_id)
        group by case_id, paper having count(*) = 2
        """
    )
    left_out = pd.Series([cases.lead[cases.paper != each].mean() for each in set(cases.paper)])
    se = ((len(left_out) - 1) * left_out.var(ddof=0)) ** 0.5
    assert clustered.statistic == pytest.approx(cases.lead.mean() / se)


def test_the_symptom_checkers_lists_and_positions(shared, cli):
    file = f"{shared}/symptom-checker/new_article_all_results.csv --case-by-order"
    cli.run(f"load s.duckdb {file} --source truth --role reference --diagnosis correct_diagnosis")
    cli.run(f"load s.duckdb {file} --source lists --layout list --diagnosis run1_DDx_list")
    assert cli.rows("summary s.duckdb")[0]["mean_list_length"] == pytest.approx(5, abs=0.1)
    for run in range(1, 6):
        flags = f"--source run{run} --layout hit-rank --rank run{run}_diagnosis_position"
        cli.run(f"load s.duckdb {file} {flags}")
    rows = pd.DataFrame(cli.rows("summary s.duckdb --reference judge"))
    assert list(rows[["top1", "top3", "top5"]].mean()) == pytest.approx([0.680, 0.8505, 0.906])


def test_an_icd_descendant_counts_only_with_that_credit(shared, cli, tmp_path):
    (tmp_path / "truth.csv").write_text("case,code\n1,I50\n")
    (tmp_path / "model.csv").write_text("case,code\n1,I50.9\n")
    cli.run("load i.duckdb truth.csv --role reference")
    cli.run("load i.duckdb model.csv")
    cli.run(f"codes i.duckdb {shared}/icd10cm/parents.csv --kind parents")
    for credit, n_matches in [("none", 0), ("ancestor", 0), ("descendant", 1)]:
        cli.run(f"codes i.duckdb --credit {credit}")
        assert cli.rows("summary i.duckdb")[0]["tp"] == n_matches


def test_van_dykes_reader_study(shared, cli):
    flags = "--layout binary --label truth --score rating --source-column treatment --reader reader"
    cli.run(f"load v.duckdb {shared}/reader-study/vandyke.csv {flags}")
    [jackknife], [delong], [fixed] = (
        cli.rows(f"compare v.duckdb 2 1 {how}")
        for how in ("", "--method or-delong", "--fixed-readers")
    )
    for row, published in [
        (jackknife, {"estimate_a": 0.940837, "estimate_b": 0.897037, "statistic": 4.456319}),
        (jackknife, {"p_value": 0.051666, "ci_low": -0.000359, "ci_high": 0.087959}),
        (delong, {"statistic": 4.484854, "p_value": 0.051233}),
        (fixed, {"p_value": 0.019280}),
    ]:
        assert {name: row[name] for name in published} == pytest.approx(published, abs=5e-7)
    found = jackknife["df"], delong["df"], fixed["statistic"]
    assert found == pytest.approx((15.25967, 15.06611, 5.47595), abs=5e-6)
    assert "0.044 (-0.0004 to 0.088)" in cli.run("compare v.duckdb 2 1").stdout


def test_van_dykes_study_as_a_pilot_gives_rjafrocs_size(shared, study):
    """RJafroc's vignette on sample sizes has 251 cases for six readers."""
    flags = {"label": "truth", "score": "rating", "source_column": "treatment", "reader": "reader"}
    study.load(shared / "reader-study/vandyke.csv", layout="binary", **flags)
    [row] = study.plan(claim="auc('2') > auc('1')", readers=6).to_dict("records")
    assert row["n_by_formula"] == 251 <= row["n_cases"]


def test_the_symptom_checkers_five_runs(shared, cli):
    ranks = " ".join(f"--rank run{run}_diagnosis_position" for run in range(1, 6))
    file = f"{shared}/symptom-checker/new_article_all_results.csv --case-by-order"
    cli.run(f"load s.duckdb {file} --layout hit-rank {ranks} --columns runs --source checker")
    [row] = cli.rows("summary s.duckdb --ci")
    assert [row["top1"], row["top3"], row["top5"]] == pytest.approx([0.680, 0.8505, 0.906])
    assert (row["n_right_in_every_run"], row["n_right_in_any_run"]) == (213, 331)
    assert (row["top1_high"] - row["top1_low"]) / (2 * 1.96) >= 0.01995
