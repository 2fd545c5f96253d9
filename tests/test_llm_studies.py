"""From models' raw answers to a report, by one manifest: the demo's study, and a real one."""

import json
import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT

import dxduck

# The study's own judge: hits of 200 at rank 1, and within 5.
STORED = {
    "c3opus": (110, 140),
    "cohere_cplus": (58, 117),
    "geminipro15": (82, 99),
    "gpt4_0613": (100, 126),
    "gpt4o": (111, 136),
    "gpt4o_json": (78, 141),
    "gpt4turbo1106": (103, 135),
    "llama2_7b": (52, 75),
    "llama3_70b": (106, 123),
    "mistral7b": (50, 97),
}


def test_the_demos_answers_reach_an_audited_report(cli, tmp_path):
    shutil.copytree(ROOT / "data/demo", tmp_path, dirs_exist_ok=True)
    with (tmp_path / "llm.toml").open("a", encoding="utf-8") as manifest:
        manifest.write("resamples = 100\n")
    assert "Ranks against llm_truth, audited" in cli.run("build llm.toml").stdout
    page = BeautifulSoup((tmp_path / "llm.html").read_text(encoding="utf-8"), "html.parser")
    [hits] = (table for table in page.select("table") if "“rules”" in table.text)
    shown = [[cell.text.strip() for cell in row.select("th, td")] for row in hits.select("tr")]
    counts = dxduck.open("llm.duckdb").summary(judge="rules").set_index("source")["tp"]
    assert shown[0] == ["Source", "Hits", "Exact", "“rules”"]
    for source, n_hits, n_exact, n_by_rules in shown[1:]:
        assert int(n_hits) == int(n_exact) + int(n_by_rules) == counts[source]
    for said in [
        "Agreement of the judges",
        "“reviewer” found 90 hits. Without the audit, 21 of them would be missed, and 0 would",
        "+19.4 points (2.1 to 36.7); the audit corrects it separately",
        "llm_audit.csv",
        "read from 360 free-text answers by their form, with no model; 4 gave none",
        "“reviewer” ruled on every entry of 40 cases, taken to be a random sample",
    ]:
        assert said in page.text
    [agreement] = (table for table in page.select("table") if "Other judge" in table.text)
    assert [each.text.strip() for each in agreement.select("thead th")][2:] == [
        "Entries",
        "Confirmed",
    ]

    study = dxduck.open("llm.duckdb")
    corrected = study.summary(audit="reviewer", resamples=100)
    lines = study.plot("top-k", audit="reviewer").axes[0].lines
    drawn = sorted(line.get_ydata()[0] for line in lines if len(line.get_ydata()) == 5)
    assert sorted(set(drawn)) == pytest.approx(sorted(corrected["top1"]))


def test_the_stored_verdicts_of_ten_models(shared, cli):
    files = " ".join(f"{shared}/llm-answers/scores_RAMEDIS_{model}.csv" for model in STORED)
    cli.run(f"load s.duckdb {files} --layout hit-rank --rank Score --case-by-order")
    rows = cli.rows("summary s.duckdb")
    found = [(round(200 * row["top1"]), round(200 * row["top5"])) for row in rows]
    assert found == list(STORED.values())


def test_the_rules_on_ten_models_answers(shared, cli, tmp_path):
    files = [str(shared / f"llm-answers/diagnoses_RAMEDIS_{model}.csv") for model in STORED]
    (tmp_path / "s.toml").write_text(
        f"""
        [[load]]
        file = {json.dumps(files[0])}
        source = "truth"
        role = "reference"
        layout = "list"
        diagnosis = "GT"
        case-by-order = true

        [[load]]
        file = {json.dumps(files)}
        layout = "prose"
        diagnosis = "Diagnosis 1"
        case-by-order = true

        [[judge]]
        rules = true

        [report]
        resamples = 100
        """
    )
    cli.run("build s.toml")
    assert "How each hit was decided" in (tmp_path / "s.html").read_text(encoding="utf-8")
    study = dxduck.open("s.duckdb")
    unread = study.sql("select answer from answers where n_read = 0")["answer"]
    assert (len(unread), set(unread.str[:5])) == (72, {"ERROR"})
    hits = study.sql("select source, case_id from case_metrics where first_match_rank <= 5")
    verdicts = {
        f"diagnoses_RAMEDIS_{model}": pd.read_csv(file.replace("diagnoses_", "scores_"))["Score"]
        for model, file in zip(STORED, files, strict=True)
    }
    n_rejected = sum("P0" in verdicts[source][int(case) - 1] for source, case in hits.to_numpy())
    assert len(hits) >= 750
    assert n_rejected <= 5
