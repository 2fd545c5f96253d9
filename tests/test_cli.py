"""The command line's output, exit codes and imports; and building from a manifest."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import typer
from helpers import ROOT, assert_same_rows, load, long, one

import dxduck
from dxduck.cli import app


def test_summary_reads_like_figure_4_and_a_classifiers_like_a_confusion_matrix(
    demo, screening, cli
):
    lines = cli.run(f"summary {demo.path}").stdout.splitlines()
    assert lines[1].split() == [
        "source",
        "n_cases",
        "sensitivity",
        "comprehensiveness",
        "specificity",
        "(weighted)",
        "ppv",
        "relevance",
    ]
    assert lines[3].split()[2] == f"{demo.summary()['sensitivity'][0]:.1%}"
    shown = cli.run(f"summary {screening.path} --ci").stdout
    for word in (
        "Confusion matrix",
        "recall",
        "precision",
        "specificity",
        "accuracy",
        "f1",
        "auc",
        "No skill",
    ):
        assert word in shown


@pytest.mark.parametrize("output", ["table", "csv", "json", "markdown", "latex"])
def test_every_format_prints_every_result(demo, cli, output):
    for command in [
        "sources {}",
        "summary {} --by sex",
        "diagnoses {} --test chi2",
        "curve {}",
        "compare {} --all",
        "leaderboard {}",
        "threshold {} program",
        "agreement {} program physicians",
    ]:
        assert "program" in cli.run(f"{command.format(demo.path)} --format {output}").stdout


def test_json_keeps_precision_nulls_and_infinity(demo, cli):
    query = "select 1 / 3 as a, null as b, -1 / 0 as c, [1, 2] as d, date '2024-01-02' as e, 7 as f"
    [row] = cli.rows(f'sql {demo.path} "{query}"')
    assert row == {
        "a": 1 / 3,
        "b": None,
        "c": "-Infinity",
        "d": [1, 2],
        "e": "2024-01-02",
        "f": 7,
    }


def test_a_users_text_stays_text(study, cli):
    names = ["=1+1", "50%_a|b", "</script><b>", "x'); drop table y; --", "\x1b[31m"]
    load(study, {1: names}, **{"a'b": {1: names}})

    def shown(output):
        return cli.run(f'diagnoses {study.path} --source "a\'b" --format {output}').stdout

    assert "'=1+1" in [row["diagnosis"] for row in csv.DictReader(io.StringIO(shown("csv")))]
    assert r"50\%\_a\textbar{}b" in shown("latex")
    assert r"| 50%\_a\|b |" in shown("markdown")
    assert r"\</script\>\<b\>" in shown("markdown")
    assert "\x1b" not in shown("table")
    assert {row["diagnosis"] for row in cli.rows(f"diagnoses {study.path}")} == set(names)


def test_bad_input_exits_2_with_one_message(demo, cli):
    Path("bad.csv").write_text("case,dx,score\n1,A,high\n")
    assert cli.error("load s.duckdb bad.csv").startswith("error: bad.csv, row 2")
    assert "no study at" in cli.error("summary s.duckdb")
    assert "no source 'x'" in cli.error(f"summary {demo.path} --source x")
    assert "no memory limit" in cli.error(f"summary {demo.path} --memory-limit lots")
    assert "need --ci" in cli.error(f"summary {demo.path} --cluster site")
    assert "cannot be opened" in cli.error("load nowhere/s.duckdb bad.csv")


@pytest.mark.parametrize("arguments", ["--help", "summary {}"])
def test_light_commands_import_nothing_heavy(demo, arguments):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "dxduck",
        *arguments.format(demo.path).split(),
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "dxduck.cli" in imports
    assert not any(
        name in imports for name in ("great_expectations", "scipy", "sqlglot", "matplotlib")
    )


def test_commands_and_functions_share_their_names():
    commands = typer.main.get_command(app).commands
    for name in commands:
        assert callable(
            getattr(dxduck.Study, name.replace("-", "_"), None) or getattr(dxduck, name)
        )


def test_the_demo_is_what_its_generator_writes(demo, tmp_path):
    subprocess.run([sys.executable, ROOT / "data/generate.py", tmp_path], check=True)
    assert len(list(tmp_path.iterdir())) == 11
    for file in tmp_path.iterdir():
        assert file.read_text() == (ROOT / "data/demo" / file.name).read_text()
    assert set(demo.summary()["n_cases"]) == {111}
    assert len(demo.sql("from dx_store.vocabulary")) == 186


def test_the_demo_overwrites_no_file_of_the_users(cli):
    Path("cases.csv").write_text("mine")
    assert "is not the demo's" in cli.error("demo .")


def test_a_rebuild_repeats_and_keeps_the_analysts_objects(own_demo, demo, demo_report, cli):
    own_demo.load(long({"S001": "anemia"}), source="stray")
    with duckdb.connect(own_demo.path) as connection:
        connection.execute("create table notes (id int primary key); insert into notes values (7)")
        connection.execute(
            "create schema mine; create view mine.best as select max(ppv) from summary"
        )
    cli.run("build demo.toml")
    assert_same_rows(own_demo.summary(), demo.summary())
    assert one(own_demo, "notes") == {"id": 7}
    assert own_demo.sql("from mine.best").iloc[0, 0] == demo.summary()["ppv"].max()
    assert Path("report.html").read_bytes() == demo_report.read_bytes()


def test_a_failed_build_replaces_nothing(own_demo, cli):
    before, manifest = own_demo.path.read_bytes(), Path("demo.toml").read_text()
    for extra, message in [
        ("[[load]]\nfile = 'missing.csv'", "load 4: missing.csv cannot be read"),
        ("[[load]]\nlayout = 'wide'", "'file' is missing"),
        ("[[cutoff]]\nsource = 'program'\ntpo = 3", "'tpo'"),
        ("[[cutoff]]\nsource = 'program'\ntop = 'three'", "top: Input should be"),
        ("[lod]", "unknown key 'lod'"),
        ("= 1", "is not TOML"),
    ]:
        Path("demo.toml").write_text(f"{manifest}\n{extra}")
        assert message in cli.error("build demo.toml")
    Path("demo.toml").write_text(manifest)
    Path("physicians.csv").write_text("case,dx\nS001,unheard of\n")
    assert "outside_vocabulary" in cli.run("build demo.toml", status=1).stdout
    assert own_demo.path.read_bytes() == before
    assert not list(Path().glob(".dxduck-*"))
