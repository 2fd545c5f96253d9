"""One line from a file to its results."""

from decimal import Decimal

import pandas as pd
import pytest
from helpers import ROOT, has, records, refused

import dxduck

SCREENING = ROOT / "data/demo/screening.csv"
FLAGS = "--label heart_failure --score ecg_model --score risk_score"


@pytest.mark.quick
def test_it_gives_what_the_three_commands_give(screening):
    found = dxduck.evaluate(SCREENING, label="heart_failure", score=["ecg_model", "risk_score"])
    pd.testing.assert_frame_equal(found.summary, screening.summary(ci=True))
    pd.testing.assert_frame_equal(found.comparison, screening.compare(all=True))
    assert "ecg_model (A) less risk_score (B)" in repr(found)


def test_a_study_that_is_not_kept_gives_the_report_of_one_that_is(cli, tmp_path, new_study):
    """Its views are created unchecked and undescribed."""
    printed = cli.run(f"evaluate {SCREENING} {FLAGS} -o scratch.md").stdout
    assert printed == cli.run(f"evaluate {SCREENING} {FLAGS} -o kept.md --keep study.duckdb").stdout
    scratch, kept = (
        [line for line in (tmp_path / name).read_text().splitlines() if "ecg_model |" in line]
        for name in ("scratch.md", "kept.md")
    )
    assert scratch == kept != []


def test_it_leaves_no_file_but_those_asked_for(cli, tmp_path):
    assert "delong" in cli.run(f"evaluate {SCREENING} {FLAGS}").stdout
    assert not list(tmp_path.iterdir())
    cli.run(f"evaluate {SCREENING} {FLAGS} -o r.md --keep s.duckdb")
    assert "dxduck summary s.duckdb" in (tmp_path / "r.md").read_text()
    assert len(cli.rows("sql s.duckdb 'from summary'")) == 2
    assert "s.duckdb exists" in cli.error(f"evaluate {SCREENING} {FLAGS} --keep s.duckdb")


def test_a_frame_needs_no_case_ids_and_may_have_clusters():
    rows = pd.DataFrame({"ill": [1, 0] * 30, "test": [1, 0, 0, 0, 1, 1] * 10, "patient": range(60)})
    rows["patient"] //= 3
    found = dxduck.evaluate(
        rows.rename(columns={"patient": "home"}), label="ill", score="test", cluster="home"
    )
    [row] = records(found.summary)
    has(row, n_cases=60, tp=20, fp=10)
    assert "home" in row["note"]
    assert found.comparison.empty
    with refused("disagree about case '0'"):  # a column of ids still counts
        dxduck.evaluate(rows, label="ill", score="test")


def test_a_kept_study_keeps_its_clusters():
    rows = pd.DataFrame({"ill": [1, 0] * 30, "test": [1, 0, 0, 0, 1, 1] * 10})
    rows["home"] = rows.index // 3
    found = dxduck.evaluate(rows, label="ill", score="test", cluster="home", keep="kept.duckdb")
    pd.testing.assert_frame_equal(dxduck.open("kept.duckdb").summary(ci=True), found.summary)


def test_lists_beside_their_truth():
    rows = pd.DataFrame({"case": [1, 2], "truth": ["a", "b"], "said": ["a; c", "c; b"]})
    found = dxduck.evaluate(rows, layout="list", label="truth", diagnosis="said", source="m")
    has(records(found.summary)[0], top1=0.5, mrr=0.75)


def test_with_no_flag_it_asks_for_the_truth_and_the_test(cli):
    assert "Name the column of the truth with --label" in cli.error(f"evaluate {SCREENING}")


@pytest.mark.parametrize("blank", [pd.NA, pd.NaT, Decimal("NaN")])
def test_a_column_of_mixed_types_is_read_as_its_text(blank):
    rows = pd.DataFrame(
        {"ill": [True, 0, 1.0, False, 1], "m": [Decimal("0.7"), 0.8, 1, "0.1", blank]}
    )
    has(records(dxduck.evaluate(rows, label="ill", score="m").summary)[0], n_cases=4, auc=0.75)


def test_a_file_with_no_truth_is_refused(tmp_path):
    with refused("Name the column of the truth with --label"):
        dxduck.evaluate(ROOT / "data/demo/physicians.csv", keep=tmp_path / "s.duckdb")
    assert not list(tmp_path.iterdir())


def test_asah_in_one_line(shared):
    [file] = (shared / "asah").glob("*.csv")
    found = dxduck.evaluate(file, label="outcome", positive="Poor", score=["wfns", "s100b"])
    has(records(found.comparison)[0], p_value=0.0271757822291882)


def test_a_failure_keeps_no_study_and_a_report_never_takes_its_place(tmp_path):
    options = {"label": "heart_failure", "score": "ecg_model"}
    with refused("Unknown report extension"):
        dxduck.evaluate(SCREENING, keep=tmp_path / "s.duckdb", output=tmp_path / "r.pdf", **options)
    with refused("both the study and its report"):
        dxduck.evaluate(SCREENING, keep=tmp_path / "r.md", output=tmp_path / "r.md", **options)
    assert not list(tmp_path.iterdir())


def test_sources_that_cannot_be_compared_still_have_a_summary(caplog):
    rows = pd.DataFrame({"ill": [1, 0, 1, 0], "a": [1, 0, 0, 0], "b": None})
    found = dxduck.evaluate(rows, label="ill", score=["a", "b"])
    assert found.summary["n_cases"].tolist() == [4, 0]
    assert found.comparison.empty
    assert "There is no comparison" in caplog.text


@pytest.mark.parametrize("are_together", [True, False])
def test_a_blank_label_is_no_negative_in_a_file_of_controls(tmp_path, are_together):
    files = [tmp_path / "cases.csv", tmp_path / "controls.csv"]
    files[0].write_text("id,y,a\n1,1,0.9\n2,1,0.8\n3,0,0.1\n4,0,0.2\n")
    files[1].write_text("id,y,a\n5,0,0.1\n6,0,0.2\n7,,0.9\n8,,0.95\n")
    found = dxduck.evaluate(files if are_together else files[1], label="y", score="a")
    has(records(found.summary)[0], n_cases=6 if are_together else 2, fp=0, specificity=1)


def test_one_threshold_does_not_silently_serve_two_scales(caplog):
    rows = pd.DataFrame({"y": [1, 1, 0, 0], "crp": [40, 5, 3, 12], "strip": [1, 1, 0, 0]})
    options = {"label": "y", "score": ["crp", "strip"], "threshold": 10}
    dxduck.evaluate(rows, **options)
    assert "'strip' calls no case positive" in caplog.text and "'crp' calls" not in caplog.text
    dxduck.evaluate(rows, lower_is_better=True, **options)
    assert "'strip' calls every case positive" in caplog.text
    words = rows.assign(strip=["positive", "positive", "negative", "negative"])
    with refused("holds words"):
        dxduck.evaluate(words, **options)
    found = dxduck.evaluate(words, label="y", score="strip", threshold=0.5)
    has(records(found.summary)[0], sensitivity=1, specificity=1)


def test_indeterminate_results_are_also_counted_as_wrong(cli, tmp_path):
    (tmp_path / "t.csv").write_text("y,a\n1,pos\n1,pos\n1,unclear\n1,unclear\n1,neg\n0,neg\n")
    shown = cli.run("evaluate t.csv --label y --score a --indeterminate unclear").stdout
    assert "66.7%" in shown and "40.0%" in shown


def test_advice_can_be_followed_without_a_study(cli, tmp_path):
    (tmp_path / "t.csv").write_text("y,a\n1,9\n1,4\n0,2\n0,6\n")
    assert "which --keep saves" in cli.run("evaluate t.csv --label y --score a").stderr
    assert "--keep" not in cli.run("evaluate t.csv --label y --score a --keep s.duckdb").stderr
    assert "with --label" in cli.error("evaluate t.csv --score a")
    assert "looks like --layout binary" in cli.error("evaluate t.csv --label y")
    assert "with --score" in cli.error("evaluate t.csv --label y --layout binary")


def test_a_harness_log_names_its_own_truth():
    assert len(dxduck.evaluate(ROOT / "tests/logs/lm_eval").summary) == 3
