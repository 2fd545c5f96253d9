"""A classifier that is stored once has the rows of one that is stored in every table."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
from test_shortcuts import derived

import dxduck
from dxduck.read.staging import entries
from dxduck.store import folding, schema

LABEL = "it's {ill};\nnow"


def scored(seed, n=30):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "case": [f"c{k}" for k in random.permutation(n)],
            LABEL: random.choice([1, 0, None], n, p=[0.4, 0.5, 0.1]),
            "a": random.choice([0, 0.3, 0.5, 0.9, None], n),
            "b": random.normal(size=n).round(1),
            "site": random.choice(["x", "y"], n),
            "n": random.integers(0, 3, n),
        }
    )
    return rows.assign(blank=None, nobody=0)


def is_folded(study):
    with study.reading() as database:
        return folding.is_folded(database)


def stored(study):
    tables = ["typed_entries", "source_files", "source_spellings", "attributes"]
    with study.reading() as database:
        typed = [database.execute(f"from dx_store.{table} order by all") for table in tables]
        types = database.execute(
            "select table_name, column_name, data_type from duckdb_columns() "
            "where list_contains($names, table_name) order by table_name, column_index",
            names=list(folding._TABLES),
        )
    return derived(study), typed, types


TABLES = pd.DataFrame({"t": ["p", "q", "q"], "tp": [3, 0, 1], "fp": 1, "fn": [0, 2, 1], "tn": 2})


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        pytest.param(
            scored(0), {"score": ["a", "b"], "attribute": "site"}, marks=pytest.mark.quick
        ),
        (scored(1), {"score": ["b", "blank"], "threshold": 0.1, "top": 1}),
        (scored(2), {"score": "b", "lower_is_better": True, "threshold": 0, "replace": True}),
        (scored(3), {"score": ["a", "n"], "columns": "readers", "source": "panel"}),
        (scored(4), {"score": "a", "source_column": "site"}),
        (scored(5), {"score": "a", "count": "n", "label": "nobody"}),
        (TABLES, {"layout": "counts", "source_column": "t"}),
    ],
)
def test_the_views_give_the_tables_rows(study, tmp_path, monkeypatch, rows, options):
    def history(own):
        sources = own.load(rows, **{"layout": "binary", "label": LABEL} | options)
        [diagnosis] = sources.loc[sources["role"] == "reference", "source"]
        test = sources[sources["role"] == "test"].iloc[0]
        source = test["member_of"] if pd.notna(test["member_of"]) else test["source"]
        yield own.cutoff(source, threshold=0.3)
        yield own.cutoff(source, threshold=0.9, diagnosis=diagnosis)
        yield own.cases(pd.DataFrame({"case": ["c1", "new"], "age": [3, 4]}))
        yield own.set(source, absent="empty")

    general = dxduck.open(shutil.copy(study.path, tmp_path / "general.duckdb"))
    with monkeypatch.context() as patch:
        patch.setattr(entries, "_suits_folding", lambda options: False)
        expected = [stored(general) for _ in history(general)]
    found = [(stored(study), is_folded(study)) for _ in history(study)]
    assert found == list(zip(expected, [True, True, True, False], strict=True))


def test_a_failed_change_leaves_it_folded_and_whole(study):
    study.load(scored(0), layout="binary", label=LABEL, score="a")
    before = stored(study)
    with pytest.raises(dxduck.DxduckError, match="has a source 'a'"):
        study.load(scored(0), layout="binary", label=LABEL, score="a")
    assert (stored(study), is_folded(study)) == (before, True)


def test_a_later_version_unfolds_it_and_derives_the_same(study):
    study.load(scored(0), layout="binary", label=LABEL, score=["a", "b"])
    before = stored(study)
    with duckdb.connect(study.path) as connection:
        connection.execute(f"update dx_store.digests set digest = '' where part = '{schema.ROWS}'")
    assert study.upgrade()
    assert (stored(study), is_folded(study)) == (before, False)


def test_a_rebuild_keeps_the_analysts_view_over_it(tmp_path):
    scored(0).rename(columns={LABEL: "label"}).to_csv(tmp_path / "s.csv", index=False)
    manifest = tmp_path / "s.toml"
    manifest.write_text('[[load]]\nfile = "s.csv"\nlayout = "binary"\nscore = ["a"]\n')
    path = dxduck.build(manifest).study.path
    with duckdb.connect(path) as connection:
        connection.execute("create view mine as select n_cases from summary")
        [(n_cases,)] = connection.execute("from mine").fetchall()
    assert dxduck.build(manifest).study.sql("from mine")["n_cases"].tolist() == [n_cases]
