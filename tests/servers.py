"""A real PostgreSQL and a real Spark, each of which holds one exported study at a time."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import dxduck
from dxduck.store.views import views

# The data is tiny, so compiling costs more than it saves, for Java and for Spark's own code.
SPARK_SETTINGS = {
    "spark.buffer.pageSize": "256k",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m "
    "-XX:+UseSerialGC -Xms2g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.ui.explainMode": "simple",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def stored_tables(study, where="true"):
    """Name the tables of its export. In a folded study, views stand for some."""
    tables = f"select table_name from duckdb_tables() where schema_name = 'dx_store' and {where}"
    folded = "select view_name from duckdb_views() where comment like 'Folded:%'"
    names = study.sql(f"{tables} union all {folded}")["table_name"]
    return [name for name in names if not name.startswith(("unfolded_", "classified_"))]


def filled_tables(study):
    return stored_tables(study, "estimated_size > 0")


def naming(tables, statements):
    """Return the statements that name one of these tables, or all if there are no tables."""
    return [
        sql
        for sql in statements
        if sql.strip() and (tables is None or any(f"dx_store.{each} " in sql for each in tables))
    ]


class Server:
    """Creating the views is slow, so they stay from test to test, and only the rows change."""

    has_views = False
    held = None  # the study whose rows are in the tables

    def clear(self):
        self.has_views, self.held = False, None
        for schema in {view.schema for view in views().values()}:
            self.execute(f"drop schema if exists {schema} cascade")

    def empty(self, study, folder):
        """Export a study to a folder, and leave the server with its views over empty tables."""
        study.export(folder, dialect=self.dialect)
        if self.has_views:
            self.held = None
            for table in stored_tables(study):
                self.execute(f"truncate table dx_store.{table}")
        else:
            self.clear()
            self.run(folder / "1_tables.sql")
            self.run(folder / "2_views.sql")
            self.has_views = True

    def holding(self, study, folder):
        """Return the study as the server answers for it."""
        if self.held is not study:
            self.empty(study, folder)
            self.run(folder / "3_load.sql", only=filled_tables(study))
            self.held = study
        return dxduck.connect(self.handle)


class Postgres(Server):
    dialect = "postgres"

    def __init__(self, programs, socket, connection):
        self.psql = [programs / "psql", "-h", socket, "-U", "postgres", "-qv", "ON_ERROR_STOP=1"]
        self.handle = connection

    def execute(self, sql):
        self.handle.execute(sql)

    def run(self, script, only=None):
        text = "".join(naming(only, script.read_text().splitlines(keepends=True)))
        subprocess.run(self.psql, input=text, text=True, cwd=script.parent, check=True)


class Planned:
    """A Spark session that plans a query once, though every analysis asks for the same notices."""

    def __init__(self, session):
        self.session, self.plans = session, {}
        self.createDataFrame = session.createDataFrame

    def sql(self, query, args):
        key = query, repr(args)
        if key not in self.plans:
            self.plans[key] = self.session.sql(query, args=args)
        return self.plans[key]


class Spark(Server):
    dialect = "spark"

    def __init__(self, session):
        self.handle = Planned(session)

    def execute(self, sql):
        self.handle.plans.clear()
        self.handle.session.sql(sql)

    def run(self, script, only=None):
        for sql in naming(only, script.read_text().split(";\n")):
            self.execute(sql)


@pytest.fixture(scope="module")
def postgres():
    psycopg = pytest.importorskip("psycopg", reason="psycopg is not installed")
    found = [
        *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
        *filter(None, [shutil.which("initdb")]),
    ]
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, user = (
        Path(found[0]).parent,
        "postgres" if os.geteuid() == 0 else None,
    )  # it refuses root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
        run("pg_ctl", "-l", f"{folder}/log", "-o", f"-k {folder} -h '' -c fsync=off", "start")
        try:
            with psycopg.connect(host=folder, user="postgres", autocommit=True) as connection:
                yield Postgres(programs, folder, connection)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = SPARK_SETTINGS | {"spark.sql.warehouse.dir": tmp_path_factory.mktemp("warehouse")}
    with sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield Spark(session)
