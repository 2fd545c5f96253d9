"""What a study holds: its sources and files, with their provenance."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dxduck.db.engine import Engine
from dxduck.store.judges import GIVEN


@dataclass(frozen=True)
class _Cutoff:
    source: str
    diagnosis: str | None
    threshold: float | None
    direction: str
    top: int | None

    def __str__(self) -> str:
        bounds = [] if self.threshold is None else [f"score {self.direction} {self.threshold:.12g}"]
        bounds += [] if self.top is None else [f"top {self.top}"]
        return (f"{self.diagnosis}: " if self.diagnosis else "") + ", ".join(bounds)


def sources(engine: Engine) -> pd.DataFrame:
    rows = engine.query("analysis.sources")
    files = engine.records("analysis.files")
    cutoffs = engine.typed(_Cutoff, "analysis.cutoffs")

    def joined(records: Iterable[Any], template: str) -> "pd.Series[str]":
        by_source = defaultdict(list)
        for record in records:
            by_source[record.source].append(template.format(record))
        return rows["source"].map({name: "; ".join(each) for name, each in by_source.items()})

    return rows.assign(
        members=joined(engine.records("analysis.members"), "{.member}"),
        cutoff=joined(cutoffs, "{}"),
        only=joined(engine.records("analysis.only"), "{.diagnosis}"),
        file=joined(files, "{.file}"),
        sha256=joined(files, "{.sha256}"),
        loaded_at=joined(files, "{.loaded_at:%Y-%m-%dT%H:%M:%SZ}"),
        condition=joined(engine.records("analysis.conditions"), "{.condition}"),
        member_of=joined(engine.records("analysis.panels"), "{.member_of}"),
    )


def describe_cutoff(rows: pd.DataFrame, name: str) -> str:
    """Word the cut-off of a source, or of a panel's members, from the rows of `sources`."""
    of_source = rows[(rows["source"] == name) | (rows["member_of"] == name)]
    of_source = of_source.astype({"cutoff": "str"}).fillna({"cutoff": "none"})
    if of_source["cutoff"].nunique() == 1:
        return str(of_source["cutoff"].iloc[0])
    return " | ".join(of_source["source"] + ": " + of_source["cutoff"])


def coding(engine: Engine) -> pd.DataFrame:
    """Return a row per coding file, the parents with the credit that they give."""
    [settings] = engine.records("analysis.settings")
    files = engine.query("analysis.files")
    files = files[~files["kind"].isin(["entries", "cases"])]
    judges = [json.loads(options).get("judge", GIVEN) for options in files["options"]]
    files = files[["kind", "file", "n_rows", "sha256"]]
    is_hierarchy = files["kind"] == "parents"
    return files.assign(
        credit=pd.Series(settings.credit, files.index, "str").where(is_hierarchy),
        max_steps=pd.Series(settings.max_steps, files.index, "Int64").where(is_hierarchy),
        judge=pd.Series(judges, files.index, "str").where(files["kind"] == "verdicts"),
    ).reset_index(drop=True)
