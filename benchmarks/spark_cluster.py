"""Run the views on Spark with two executor processes, on loopback, and check them against DuckDB.

python benchmarks/spark_cluster.py [--rows 10000000]
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyspark
import synthetic
import typer
from pyspark.sql import SparkSession

import dxduck


def main(rows: int = 10_000_000) -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
    with TemporaryDirectory() as name:
        folder = Path(name)
        reference, listed = synthetic.lists(rows // synthetic.LIST_LENGTH)
        study = dxduck.open(folder / "study.duckdb")
        study.load(reference, source="truth", role="reference")
        study.load(listed, source="model")
        study.export(folder / "export", dialect="spark")
        builder = SparkSession.builder.master("local-cluster[2,1,4096]")
        for key, value in {
            "spark.executor.memory": "4g",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "8",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
        }.items():
            builder = builder.config(key, value)
        with builder.getOrCreate() as spark:
            for script in sorted(folder.glob("export/*.sql")):
                for sql in filter(str.strip, script.read_text(encoding="utf-8").split(";\n")):
                    spark.sql(sql)
            for view in ("summary", "diagnosis_auc", "auc"):
                results = []
                for side in (dxduck.connect(spark), study):
                    start = time.perf_counter()
                    result = side.sql(f"select * from metrics_v1.{view} order by 3")
                    results.append((result, time.perf_counter() - start))
                (theirs, on_spark), (ours, on_duckdb) = results
                pd.testing.assert_frame_equal(theirs, ours, check_dtype=False, rtol=0, atol=1e-9)
                typer.echo(
                    f"{view}: Spark {on_spark:.0f} s, DuckDB {on_duckdb:.1f} s, equal to 1e-9"
                )


if __name__ == "__main__":
    typer.run(main)
