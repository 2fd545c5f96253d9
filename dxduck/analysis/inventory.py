"""What a study holds: its sources and files, with their provenance."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pandas as pd

from dxduck.db.engine import Engine


def sources(engine: Engine) -> pd.DataFrame:
    rows = engine.query("analysis.sources")

    def joined(query: str, describe: Callable[[Any], str]) -> "pd.Series[str]":
        texts = defaultdict(list)
        for row in engine.records(f"analysis.{query}"):
            texts[row.source].append(describe(row))
        return rows["source"].map({source: "; ".join(each) for source, each in texts.items()})

    return rows.assign(
        members=joined("members", lambda row: row.member),
        cutoff=joined("cutoffs", _cutoff),
        only=joined("only", lambda row: row.diagnosis),
        file=joined("files", lambda row: row.file),
        sha256=joined("files", lambda row: row.sha256),
        loaded_at=joined("files", lambda row: f"{row.loaded_at:%Y-%m-%dT%H:%M:%SZ}"),
    )


def coding(engine: Engine) -> pd.DataFrame:
    """Return a row per coding file, the parents with the credit that they give."""
    [settings] = engine.records("analysis.settings")
    files = engine.query("analysis.files")
    files = files.loc[
        ~files["kind"].isin(["entries", "cases"]), ["kind", "file", "n_rows", "sha256"]
    ]
    is_hierarchy = files["kind"] == "parents"
    return files.assign(
        credit=pd.Series(settings.credit, files.index, "str").where(is_hierarchy),
        max_steps=pd.Series(settings.max_steps, files.index, "Int64").where(is_hierarchy),
    ).reset_index(drop=True)


def _cutoff(row: Any) -> str:
    bounds = [] if row.threshold is None else [f"score {row.direction} {row.threshold:.12g}"]
    bounds += [] if row.top is None else [f"top {row.top}"]
    return (f"{row.diagnosis}: " if row.diagnosis else "") + ", ".join(bounds)
