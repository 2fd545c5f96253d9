"""The study's file: formats, locks, and writes that are all or nothing."""

import gzip
import hashlib
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from helpers import assert_same_rows, has, load, long, one, refused

import dxduck
from dxduck.share.catalog import column_types
from dxduck.store import schema
from dxduck.store.file import StudyFile
from dxduck.store.views import public_views, views

RELEASED = Path(__file__).parent / "released"


def python(code, *arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], text=True, **pipes, **options
    )


def contents(study):
    tables = study.sql("select table_name from duckdb_tables() order by all")["table_name"]
    return {name: study.sql(f"from dx_store.{name} order by all").to_csv() for name in tables}


def test_released_views_keep_their_columns_and_types():
    for name, columns in json.loads((RELEASED / "metrics_v1.json").read_text()).items():
        assert columns.items() <= column_types()["metrics_v1"][name].items(), name


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("format-*.duckdb.gz")), ids=lambda file: file.name
)
def test_a_study_of_each_released_format_opens_whole(file, study, demo):
    study.path.write_bytes(gzip.decompress(file.read_bytes()))
    assert_same_rows(study.summary(), demo.summary())
    study.cutoff("program", top=3)
    has(study.summary(source="program").iloc[0], n_cases=111)


def test_every_view_and_column_has_a_comment(demo):
    uncommented = """
        select view_name from duckdb_views() where not internal and comment is null
        union all select column_name from duckdb_columns()
        where not internal and schema_name <> 'dx_store' and comment is null"""
    assert demo.sql(uncommented).empty
    assert all(list(each.column_comments)[:2] == ["source", "reference"] for each in public_views())
    assert all(f"create view {name} as" in each.text for name, each in views().items())


def test_the_text_is_kept_with_its_file_row_and_checksum(study, tmp_path):
    (file := tmp_path / "a.csv").write_text("case,dx\n1, Heart  FAILURE\n")
    [source] = study.load(file).itertuples()
    assert source.sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
    has(one(study, "dx_store.typed_entries"), diagnosis=" Heart  FAILURE", file_row=2)


def test_removing_a_source_leaves_nothing_of_it(study):
    load(study, {1: "A"}, a={1: "A"}, secret={"patient": "rare"})
    study.remove("secret")
    assert not any(word in str(contents(study)) for word in ("secret", "patient", "rare"))


def test_an_older_format_migrates_in_one_transaction(study, tmp_path, monkeypatch):
    before = load(study, {1: "A"}, a={1: "A B"}).summary()
    with duckdb.connect(study.path) as connection:
        connection.execute("drop view main.auc; create table main.auc as select 42 as mine")
    migration = tmp_path / "next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, migration])
    migration.write_text("create table dx_store.added (n int); select error('half way')")
    with pytest.raises(duckdb.Error, match="half way"):
        study.summary()
    migration.write_text("create table dx_store.added (n int)")
    assert_same_rows(study.summary(), before)
    assert StudyFile(study.path).upgrade()
    assert one(study, "main.auc") == {"mine": 42}
    monkeypatch.undo()
    with refused("from a newer dxduck"):
        study.summary()


def test_other_files_are_no_study_and_stay_as_they_are(tmp_path):
    (tmp_path / "a.csv").write_text("case,dx\n1,A\n")
    (tmp_path / "b.duckdb").write_text("not a database" * 1000)
    with duckdb.connect(tmp_path / "c.duckdb") as connection:
        connection.execute("create table mine (n int)")
    for file in list(tmp_path.iterdir()):
        before = file.read_bytes()
        with refused("not a dxduck study"):
            dxduck.open(file).summary()
        with refused("not a dxduck study"):
            load(dxduck.open(file), {1: "A"})
        assert file.read_bytes() == before
    with refused("named like one of its schemas"):
        load(dxduck.open(tmp_path / "metrics_v1.duckdb"), {1: "A"})


def test_a_failed_load_changes_nothing(study):
    with refused("no scores"):
        study.load(long({1: "A"}), source="a", threshold=1)
    assert not study.path.exists()
    before = contents(load(study, {1: "A"}, a={1: "A"}))
    with refused("no scores"):
        study.load(long({2: "B"}), source="a", threshold=1, replace=True)
    assert contents(study) == before


STALLED_LOAD = """
import sys, dxduck, pandas
from dxduck.db.database import Database
execute = Database.execute
def stall(self, sql, /, **parameters):
    rows = execute(self, sql, **parameters)
    if sys.argv[2] in sql:
        print("stalled", flush=True)
        sys.stdin.read()
    return rows
Database.execute = stall
rows = pandas.DataFrame({"case": range(150_000), "dx": "B"})
dxduck.open(sys.argv[1]).load(rows, source="a", replace=True)
"""


@pytest.mark.parametrize(
    "step", ["into dx_store.typed_entries", "into dx_store.judged", "revision + 1"]
)
def test_a_second_load_is_refused_and_a_killed_one_leaves_the_study_whole(study, step):
    before = contents(load(study, {1: "A"}, a={1: "A"}))
    with python(STALLED_LOAD, study.path, step) as process:
        assert process.stdout.readline() == "stalled\n"
        with refused("locked by another program"):
            study.load(long({1: "C"}), source="c")
        process.kill()
    assert contents(study) == before


def test_a_load_that_runs_out_of_disk_leaves_the_study_whole(study, tmp_path):
    pytest.importorskip("resource")
    before = contents(load(study, {1: "A"}, a={1: "A"}))
    code = """
import sys, resource, dxduck, pandas
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
rows = pandas.DataFrame({"case": [f"{n * 7919:x}" for n in range(300_000)], "dx": "B"})
try:
    dxduck.open(sys.argv[1]).load(rows, source="big")
except dxduck.DxduckError as error:
    print(error)
"""
    assert "disk has room" in "".join(python(code, study.path).communicate())
    assert contents(study) == before


def test_sql_only_reads(demo, tmp_path):
    for query in [
        "drop view summary",
        f"copy (select 1) to '{tmp_path}/x'",
        "install httpfs",
        "select 1; select 2",
    ]:
        with refused("one SELECT"):
            demo.sql(query)
    assert not demo.sql("select current_setting('autoinstall_known_extensions')").iloc[0, 0]
    with refused("nonsense"):
        demo.sql("select nonsense from summary")
