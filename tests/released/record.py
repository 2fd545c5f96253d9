"""Record a release's interface, studies and results, for tests/test_released.py.

cd tests && PYTHONPATH=CHECKOUT_OF_THE_RELEASE python -m released.record NAME
"""

import gzip
import inspect
import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import dxduck
from released import observe
from released.studies import RECIPES

STUDY, COPY = Path("study.duckdb"), Path("copy.duckdb")


def signatures():
    found = {}
    for name, function in observe.callables().items():
        found[name] = observe.signature(function)
        if found[name].pop("options", None):
            keywords = observe.parameters(inspect.signature(_options_of(function)))
            found[name] |= keywords
    return found


def _options_of(method):
    """The model that checks the keywords of a method whose signature says only `**options`."""
    from dxduck.read.options import AttributeOptions, CodeOptions, LoadOptions
    from dxduck.report.options import ReportOptions

    readers = {"load": LoadOptions, "cases": AttributeOptions, "codes": CodeOptions}
    return readers.get(method.__name__, ReportOptions)


def view_queries():
    columns = dxduck.open(STUDY).sql(
        "select table_name, string_agg('\"' || column_name || '\"', ', ' order by column_index) "
        "from duckdb_columns() where schema_name = 'metrics_v1' group by all order by all"
    )
    return [f"sql 'select {names} from {view} order by all'" for view, names in columns.to_numpy()]


def outcomes(commands):
    return {command: observe.outcome(command, shutil.copy(STUDY, COPY)) for command in commands}


def record_study(recipe, stem):
    for name, text in recipe.files.items():
        Path(name).write_text(text)
    for step in recipe.steps:
        result = observe.run(step, STUDY)
        assert result.exit_code == 0, result.stderr
    observe.run("validate", STUDY)
    stem.with_suffix(".duckdb.gz").write_bytes(gzip.compress(STUDY.read_bytes(), mtime=0))
    untouched = outcomes(["summary", "sql 'from validation order by all'"])
    assert observe.run(recipe.write, STUDY).exit_code == 0
    written = outcomes(["sources", "codes", "summary", "validate", *recipe.commands])
    record = {
        "files": recipe.files,
        "steps": recipe.steps,
        "untouched": untouched,
        "write": recipe.write,
        "written": written | outcomes(view_queries()),
    }
    stem.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(record).encode(), mtime=0))


def main(release):
    folder = Path(__file__).parent / release
    folder.mkdir()
    print("Recording", Path(dxduck.__file__).parent)
    for name, described in {"commands": observe.commands(), "python": signatures()}.items():
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in described.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for name, recipe in RECIPES.items():
        with TemporaryDirectory() as scratch, chdir(scratch):
            record_study(recipe, folder / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
