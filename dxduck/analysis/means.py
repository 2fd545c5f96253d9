"""A panel's rows: the mean of its members' rows."""

from typing import Any

import numpy as np
import pandas as pd

from dxduck.analysis import caveats
from dxduck.analysis.answer_metrics import WITHOUT
from dxduck.analysis.selection import Selection, cases_of_any, members_of, sql_ids
from dxduck.common.messages import listed, log, quoted
from dxduck.common.resources import statement
from dxduck.metrics import forms, registry

_KEYS = ["source", "reference"]
# Facts about the cases, which members share unless one skipped some.
_GREATEST = [
    *("n_cases", "n_with_reference", "n_reference", "n_cannot_miss", "n_diagnoses"),
    *("n_causes", "greatest_rank", "effective_n", "n_with_confidence"),
    *("basis", "label", "diagnosis_group", "is_cannot_miss"),
]
_AVERAGED = ["prevalence", "no_skill_accuracy", "observed_share", "hit_rate"]
_AVERAGED += ["stated_confidence", "share_right"]
_ALL_NEGATIVE = dict.fromkeys(["specificity", "npv", "accuracy"], 1)


def with_means(selection: Selection, rows: pd.DataFrame, *others: str) -> pd.DataFrame:
    """Put each panel's row in place of its members'. `others` are further keys, such as diagnosis.

    A mean has no two-by-two table, so its counts are empty. It gains each metric's range.
    """
    if not selection.panels:
        return rows
    panel_of = {m.source: each.source for each in selection.panels for m in members_of(each)}
    of_members = rows[rows["source"].isin(panel_of)]
    if "n_cases" in of_members:
        of_members = of_members[of_members["n_cases"] > 0]
    groups = of_members.assign(source=of_members["source"].map(panel_of)).groupby(
        [*_KEYS, *others], sort=False
    )
    metrics = [metric.name for metric in registry.among(rows.columns)]
    lacking = [name for name in rows.columns if name.startswith(WITHOUT)]
    parts = [
        groups[list(rows.columns.intersection([*metrics, *_AVERAGED]))].mean(),
        groups[list(rows.columns.intersection([*_GREATEST, *lacking]))].max(),
        groups[metrics].min().add_suffix("_min"),
        groups[metrics].max().add_suffix("_max"),
        groups.size().astype("Int64").rename("n_members"),
    ]
    if "caveats" in rows:
        parts.append(groups["caveats"].agg(caveats.of_members).astype("str"))
    shown = rows[rows["source"].isin([pair.source for pair in selection.shown])]
    counts = [c for c in rows if c in forms.CELLS or str(c).startswith("n_")]
    means = pd.concat(parts, axis=1).copy().reset_index()  # in one piece, or pandas warns
    if "n_cases" in means and "analysis" not in others:
        means = _on_all_cases(selection, means)
    rows = pd.concat([shown, means], ignore_index=True)
    rows = rows.assign(**{name: as_counts(rows[name]) for name in map(str, counts)})
    return rows.copy().sort_values(_KEYS[::-1], kind="stable", ignore_index=True)  # in one piece


def as_counts(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Give whole numbers a type that allows a blank. Sums of weights stay as they are."""
    is_whole = (values.dropna().astype(float) % 1 == 0).all()
    return values.astype("Int64") if is_whole else values


def _on_all_cases(selection: Selection, means: pd.DataFrame) -> pd.DataFrame:
    """Count the cases that any member read, as the panel's intervals and tests do."""
    for panel in selection.panels:
        is_of_panel = (means["source"] == panel.source) & (means["reference"] == panel.reference)
        n_cases = len(cases_of_any(selection.engine, panel))
        if not (means.loc[is_of_panel, "n_cases"] < n_cases).any():
            continue
        ids = sql_ids(members_of(panel))
        truths = selection.engine.fetch(statement("sample.truths_of_any", pair_ids=ids), {})
        counts = {"n_cases": n_cases, "effective_n": np.nan}
        for name, count in (counts | {"n_with_reference": truths["case_key"].nunique()}).items():
            if name in means:
                means.loc[is_of_panel, name] = count
        if "n_reference" in means:
            by_name = means.loc[is_of_panel, "diagnosis"].map(truths["diagnosis"].value_counts())
            means.loc[is_of_panel, "n_reference"] = by_name.fillna(0).astype(int)
    return means


def with_unlisted(selection: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    """Add rows for a diagnosis that only other members list: each case is a true negative."""
    added = []
    for panel in selection.panels:
        listed_by = (
            rows[rows["reference"] == panel.reference].groupby("source")["diagnosis"].agg(set)
        )
        of_members = [listed_by.get(member.source, set()) for member in members_of(panel)]
        for member, has in zip(members_of(panel), of_members, strict=True):
            values = {
                "source": member.source,
                "reference": member.reference,
                "n_cases": member.n_cases,
                "prevalence": 0,
                **(_ALL_NEGATIVE if member.has_usual else {}),
                **({"brier": 0} if member.has_probabilities else {}),
            }
            added += [values | {"diagnosis": n} for n in sorted(set().union(*of_members) - has)]
    return pd.concat([rows, pd.DataFrame(added)], ignore_index=True) if added else rows


def tell_uneven(selection: Selection, rows: pd.DataFrame) -> None:
    """Say where a panel's summary does not rest on every member, or on the same cases."""
    metrics = [metric.name for metric in registry.among(rows.columns)]
    for panel in selection.panels:
        members = members_of(panel)
        of_reference = rows[rows["reference"] == panel.reference].set_index("source")
        is_lacking = of_reference.reindex([member.source for member in members])[metrics].isna()
        is_lacking = is_lacking.loc[:, is_lacking.any() & ~is_lacking.all()]
        if not is_lacking.empty:
            log.warning(
                "The mean of %s in %s leaves out members with no value: %s.",
                quoted(panel.source),
                listed(is_lacking.columns),
                listed(is_lacking.index[is_lacking.any(axis=1)]),
            )


def with_run_agreement(selection: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    if all(panel.kind != "run" for panel in selection.panels):
        return rows
    agreement = selection.engine.query("tables.run_agreement").drop(columns=["n_runs", "n_cases"])
    agreement = agreement.astype({c: "Int64" for c in agreement if str(c).startswith("n_")})
    # With one diagnosis, every run lists the same first.
    of_lists = rows.loc[rows["n_diagnoses"] != 1, _KEYS]
    return rows.merge(of_lists.merge(agreement, on=_KEYS), "left", _KEYS)
