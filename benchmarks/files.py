"""Reading a folder of JSON files, and a matrix of many columns."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Bench, Row, within

import dxduck

_PLAIN_LOOP = """
import json, pathlib, sys, pandas
rows = pandas.DataFrame([json.loads(f.read_text()) for f in pathlib.Path(sys.argv[1]).iterdir()])
print((rows["truth"] == rows["diagnosis"]).mean())
"""


def _write_cases(folder: Path, n_files: int) -> None:
    """Each file is one synthetic case of 25 kB, most of it a conversation that is not read."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice([*"abcdefghijklmnop"], rng.integers(3, 10))) for _ in range(3000)]
    turns = [{"role": "user", "content": " ".join(rng.choice(words, 70))} for _ in range(500)]
    folder.mkdir()
    for case in range(n_files):
        record = {
            "case_id": f"c{case}",
            "truth": f"D{case % 5}",
            "diagnosis": f"D{rng.integers(5)}",
            "conversation": [turns[turn] for turn in rng.integers(len(turns), size=48)],
        }
        (folder / f"c{case}.json").write_text(json.dumps(record))


def _load(bench: Bench, name: str, *flags: str) -> float:
    def once() -> float:
        (bench.folder / "files.duckdb").unlink(missing_ok=True)
        return bench.dxduck("load", "files.duckdb", name, *flags).seconds

    return min(once() for _ in bench.repeats(2))


def files(bench: Bench) -> Iterator[Row]:
    n_files = bench.size(10_000, 100)
    _write_cases(bench.folder / "few", n_files // 10)
    _write_cases(bench.folder / "many", n_files)
    tenth, ours = (_load(bench, name, "--label", "truth") for name in ("few", "many"))
    theirs = min(bench.python("-c", _PLAIN_LOOP, "many") for _ in bench.repeats(2))
    top1 = dxduck.open(bench.folder / "files.duckdb").summary()["top1"]
    np.testing.assert_allclose(top1, float(theirs.output))
    work = f"Load a folder of {n_files:,} JSON files of 25 kB"
    yield within(work, ours, "a Python loop into a DataFrame", theirs.seconds)
    yield within("The same", ours, "a tenth of the files", tenth)

    n_columns, times = bench.size(19_999, 200), []
    for width in (n_columns // 10, n_columns):
        cells = (np.random.default_rng(0).random((100, width)) < 0.01).astype(int)
        pd.DataFrame(cells).add_prefix("D").to_csv(bench.folder / "m.csv", index_label="case_id")
        times.append(_load(bench, "m.csv", "--layout", "matrix"))
    work = f"Load a `matrix` of 100 cases and {n_columns:,} diagnoses"
    yield within(work, times[1], "a tenth of the diagnoses", times[0])
