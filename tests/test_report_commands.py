"""Run the command under every table of every kind of report, and compare its numbers."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, load

import dxduck
from dxduck.metrics.metric import UNAUDITED
from dxduck.report.document import Table
from dxduck.report.formats import pages

FEW = {"resamples": 100}
ODD = '-it\'s "$x"'


def is_rounded(text, values):
    """Whether a cell shows these values: an estimate, and the ends of its interval."""
    if text.startswith("<"):
        return values[0] < float(text[1:])
    shown = re.findall(r"-?(?:\d[\d,]*\.?\d*(?:e-?\d+)?|inf)", text)
    if not shown:
        return pd.isna(values[0])
    scale = 100 if "%" in text or "points" in text else 1
    return all(
        value
        == pytest.approx(float(each.replace(",", "")) / scale, abs=0.5001 / scale / 10**places)
        for each, value in zip(shown, values, strict=False)
        for places in [len(each.partition(".")[2])]
    )


def is_shown_by(block, cells, row):
    end = UNAUDITED if "unaudited" in cells else ""
    for place, (column, text) in enumerate(zip(block.headers, cells, strict=True)):
        if block.is_number[place]:
            if end and text == "–":
                continue
            low, high = (row.get(f"{column}_{x}", row.get(f"ci_{x}")) for x in ("low", "high"))
            values = [row[column + end if column + end in row else column], low, high]
            if not is_rounded(text, [float(np.nan if each is None else each) for each in values]):
                return False
        elif place < block.n_keys and pd.notna(row.get(column)) and text != row[column]:
            return False
    return True


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    def run(study, **options):
        documents, outputs = [], {}
        monkeypatch.setattr(pages, "html", lambda document: documents.append(document) or "")
        study.report(tmp_path / "r.html", **options)
        monkeypatch.chdir(study.path.parent)
        parts = (part for section in documents[0].sections for part in section.parts)
        tables = [part for part in parts if isinstance(part, Table) and any(part.block.is_number)]
        for table in tables:
            block, command = table.block, table.command
            assert command.startswith("dxduck "), table.shown.title
            if command not in outputs:
                text = cli.run(command.removeprefix("dxduck ")).stdout
                rows = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
                # CSV guards text that a spreadsheet would run.
                rows = rows.map(lambda cell: re.sub("^'(?=[-=+@])", "", cell) or np.nan)
                outputs[command] = rows.to_dict("records")
            for cells in block.rows:
                found = any(is_shown_by(block, cells, row) for row in outputs[command])
                assert found, (table.shown.title, block.headers, cells, command)
        return {table.name for table in tables}

    return run


def test_a_cell_is_held_to_its_digits():
    assert is_rounded("51.4% (47.6–55.2)", [0.51351, 0.476, 0.552])
    assert is_rounded("-1.5 points (-3.0 to 0.04)", [-0.015, -0.03, 0.0004])
    assert not is_rounded("51.4% (47.6–55.2)", [0.51351, 0.476, 0.553])
    assert not is_rounded("–", [0.0])
    assert not is_rounded("0", [np.nan])


def test_the_demo(demo, check):
    names = check(demo, by="sex", diff=("physicians", "program"), case_ids=True, **FEW)
    assert {"differences", "diagnoses", "misses", "subgroups", "hits", "changes"} <= names


def test_classifiers(screening, check):
    claims = ["auc(ecg_model) > 0.7", "sensitivity(ecg_model) - sensitivity(risk_score) > -0.05"]
    names = check(screening, claim=claims, level=0.9, seed=3, **FEW)
    assert {"claims", "differences", "classifiers", "brier"} <= names


def test_the_journals_sections(study, check):
    rows = pd.read_csv(ROOT / "data/demo/screening.csv").head(200)
    study.load(rows, layout="binary", label="heart_failure", score=["ecg_model", "risk_score"])
    study.cases(rows[["case_id"]].assign(ward=list("abb" * 67)[:200], age=np.arange(200) % 50))
    names = check(study, by="ward", specificity_from=0.85, at_sensitivity=0.8, level=0.9, **FEW)
    assert {"calibration", "regions", "further tests", "within groups"} <= names


def test_a_leaderboard_within_a_cohort_and_three_of_its_sources(study, check):
    random = np.random.default_rng(1)
    truth = {n: f"d{n % 4}" for n in range(40)}
    lists = {
        name: {
            n: [(f"d{d}", random.random() + skill * (d == n % 4)) for d in range(4)] for n in truth
        }
        for name, skill in {"a": 0.1, "b": 0.3, ODD: 0.6, "d": 0.9}.items()
    }
    load(study, truth, **lists)
    study.cases(pd.DataFrame({"case": range(40), "age": range(40), "site": list("xy") * 20}))
    cohort = study.where("age >= 4")
    assert "leaderboard" in check(cohort, where="site <> 'z'", by="age", bins=[20], **FEW)
    assert "leaderboard" not in check(study, source=["a", "b", ODD], by="site", **FEW)


def test_readers(study, check):
    random, ill = np.random.default_rng(2), np.arange(30) % 2
    rows = [
        (case, ill[case], arm, reader, random.normal(skill * ill[case]))
        for arm, skill in {"alone": 1, "aided": 2}.items()
        for reader in "abc"
        for case in range(30)
    ]
    rows = pd.DataFrame(rows, columns=["case_id", "ill", "arm", "reader", "rating"])
    study.load(
        rows,
        layout="binary",
        label="ill",
        score="rating",
        threshold=0.5,
        source_column="arm",
        reader="reader",
    )
    assert {"reader changes", "members"} <= check(study, fixed_readers=True, **FEW)


def test_judges_and_an_audit(check, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/demo", tmp_path, dirs_exist_ok=True)
    with monkeypatch.context() as patch:
        patch.setattr(dxduck.Study, "report", lambda _, output, **options: output.touch())
        study = dxduck.build(tmp_path / "llm.toml").study
    assert {"hits", "judges", "judge_agreement", "audit"} <= check(study, audit="reviewer", **FEW)


def test_audited_runs_are_shown_as_corrected_as_their_mean(study, check, tmp_path):
    cases = np.arange(40)
    runs = {"first": 2, "second": 3}  # one case in so many is answered in other words
    answers = pd.concat(
        pd.DataFrame(
            {"case_id": cases, "run": run, "truth": np.where(cases < 30, "gout", "flu")}
        ).assign(diagnosis=np.where(cases % step, "gout", "podagra"))
        for run, step in runs.items()
    )
    study.load(answers, source="model", run="run", label="truth")
    study.judge(rules=True)
    study.review(tmp_path / "review.csv", judge="ann", sample=30)
    verdicts = pd.read_csv(tmp_path / "review.csv")
    study.verdicts(verdicts.assign(verdict=verdicts["reference"] == "gout"), judge="ann")
    assert "members" in check(study, audit="ann", **FEW)


def test_indeterminate_results_the_flow_and_a_plan(study, check):
    calls = {"ill": [1, 1, 1, 0, 0, 0, None], "t": ["pos", "neg", "?"] * 2 + ["pos"]}
    rows = pd.DataFrame(calls).assign(n=[12, 3, 2, 4, 20, 1, 2])
    study.load(rows, layout="binary", label="ill", score="t", count="n", indeterminate="?")
    assert {"flow", "indeterminate", "indeterminate counts", "plan"} <= check(
        study, plan=0.2, **FEW
    )
