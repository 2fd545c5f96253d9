"""A snapshot for BI tools: every view as a table, with intervals and tests."""

import glob
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from dxduck.analysis import notices, tables
from dxduck.analysis.compare import NotComparableError, Question, compare
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.restriction import Restricted
from dxduck.analysis.selection import select
from dxduck.common.messages import DxduckError
from dxduck.common.output import replacing, replacing_folder
from dxduck.common.progress import tracked
from dxduck.common.resources import SQL, statement
from dxduck.db.database import Database, connect
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.options.checking import picked
from dxduck.options.delivering import PublishOptions
from dxduck.options.shared import Resampling
from dxduck.stats import Inference
from dxduck.store.views import Relation, comment_statements, public_views
from dxduck.version import __version__

# The sweeps have a row per score, and a score is one patient's. Faults quote case ids.
_CASE_LEVEL = ("threshold_sweep", "diagnosis_sweep", "validation")
_MARKER = "snapshot.parquet"
_RESULTS = tomllib.loads((SQL / "snapshot.toml").read_text(encoding="utf-8"))


def publish(engine: Engine, output: Path, options: PublishOptions) -> pd.DataFrame:
    study = engine.whole if isinstance(engine, Restricted) else engine
    assert isinstance(study, Database)  # only a file publishes
    parquet = options["parquet"] or output.suffix in ("", ".parquet")
    _refuse_other_data(output, parquet)
    with ExitStack() as stack:
        if parquet:
            folder = stack.enter_context(replacing_folder(output))
        else:
            draft = stack.enter_context(replacing(output))
            folder = draft.parent
        written = [
            *_write_views(study, engine, folder, options["cases"]),
            *_write_results(study, engine, folder, options),
        ]
        sizes = [study.value("share.n_rows", path=_pattern(folder, each)) for each in written]
        if not parquet:
            with connect(draft, read_only=False) as snapshot:
                _fill(snapshot, folder, written)
    return pd.DataFrame({"table": [each.name for each in written], "n_rows": sizes})


def _refuse_other_data(output: Path, parquet: bool) -> None:
    """Replace only an earlier snapshot: never the study itself, or anything else."""
    if not output.exists():
        return
    if parquet:
        names = [each.name for each in output.iterdir()] if output.is_dir() else [""]
        own = {f"{name}.parquet" for name in [*_RESULTS, *(view.name for view in public_views())]}
        is_snapshot = not names or (_MARKER in names and own.issuperset(names))
    else:
        with TemporaryDirectory(prefix=".dxduck-", dir=output.parent) as scratch:
            # A copy, because a dashboard may hold the file's lock.
            copy = Path(shutil.copy(output, scratch)) if output.is_file() else output
            try:
                with connect(copy, read_only=True) as database:
                    is_snapshot = database.run("store.contents")[0][2]
            except DxduckError:
                is_snapshot = False
    if not is_snapshot:
        raise DxduckError(f"{output} exists and is no snapshot, so it stays. Name another.")


def _file(folder: Path, table: Relation) -> str:
    return str(folder.absolute() / f"{table.name}.parquet")


def _pattern(folder: Path, table: Relation) -> str:
    """DuckDB writes to a path, but reads every file that matches it."""
    return glob.escape(_file(folder, table))


def _write_views(study: Database, engine: Engine, folder: Path, cases: bool) -> Iterator[Relation]:
    for view in tracked(public_views(), "Publishing"):
        if not cases and ("case_id" in view.column_comments or view.name in _CASE_LEVEL):
            continue
        # A small group, such as a date of birth's, can single out a patient.
        hides_small = not cases and view.name == "subgroup_metrics"
        rows = statement("share.large_groups") if hides_small else view.full_name
        query, parameters = engine.rewritten(statement("share.rows", rows=rows), {})
        study.execute(
            statement("share.write", rows=f"({query})"), path=_file(folder, view), **parameters
        )
        yield view


def _write_results(
    study: Database, engine: Engine, folder: Path, options: Resampling
) -> Iterator[Relation]:
    selection, inference, cluster = select(engine), picked(Inference, options), options["cluster"]
    notices.announce(engine, selection.pairs)
    intervals = Intervals(inference, cluster)
    summary = tables.summary(selection, intervals)
    # Resampling each diagnosis in turn would take hours in a large study.
    diagnoses = tables.diagnoses(selection, None).drop(columns="average_precision")
    diagnoses = tables.per_pair(selection, diagnoses, intervals.of_diagnoses)
    tests = []
    for _, group in groupby(selection.shown, lambda pair: pair.reference):
        if len(pairs := list(group)) > 1:
            with suppress(NotComparableError):
                tests.append(compare(engine, pairs, Question(inference, cluster=cluster)))
    about = {
        "dxduck_version": [__version__],
        "seed": inference.seed,
        "level": inference.level,
        "cluster": cluster,
        "cohorts": " ".join(notices.cohort_notices(engine)) or None,
        "judges": " ".join(notices.judge_notices(engine)) or None,
        "warnings": " ".join(notices.study_notices(engine)) or None,
    }
    results = {
        "intervals": _bounded(summary, ["source", "reference"]),
        "diagnosis_intervals": _bounded(diagnoses, ["source", "reference", "diagnosis"]),
        "comparisons": tests,
        "snapshot": [pd.DataFrame(about)],
    }
    for name, parts in results.items():
        study.run(f"share.create_{name}")
        for part in filter(len, parts):
            with study.given(part):
                study.execute(statement("share.add", table=name))
        comments = dict(_RESULTS[name])
        table = Relation("metrics_v1", name, comments.pop("_table"), comments)
        study.execute(statement("share.write", rows=f"temp.{name}"), path=_file(folder, table))
        yield table


def _bounded(rows: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    """Return each metric that has an interval, as rows of its own."""
    return [
        rows[keys]
        .assign(
            metric=name,
            estimate=rows[name],
            ci_low=rows[f"{name}_low"],
            ci_high=rows[f"{name}_high"],
        )
        .dropna(subset="estimate")
        for name in dict.fromkeys(metric.name for metric in registry.METRICS)
        if f"{name}_low" in rows
    ]


def _fill(snapshot: Database, folder: Path, written: list[Relation]) -> None:
    for table in written:
        columns = ", ".join(f'"{column}" as "{column}"' for column in table.column_comments)
        slots = {"schema": table.schema, "name": table.name, "columns": columns}
        snapshot.execute(statement("share.read", **slots), path=_pattern(folder, table))
        comments = comment_statements(table, table.full_name, "table")
        snapshot.connection.execute(
            ";".join(comments + comment_statements(table, f"main.{table.name}"))
        )
