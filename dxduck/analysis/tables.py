"""The tables that `summary`, `diagnoses` and `curve` print, straight from the views."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dxduck.analysis import large
from dxduck.analysis.answer_metrics import with_answer_metrics
from dxduck.analysis.caveats import with_caveats
from dxduck.analysis.fitted import with_calibration, with_floors, with_regions
from dxduck.analysis.gaps import with_gaps
from dxduck.analysis.means import (
    as_counts,
    tell_uneven,
    with_means,
    with_run_agreement,
    with_unlisted,
)
from dxduck.analysis.selection import Pair, Selection, find_diagnosis, pair_diagnoses
from dxduck.analysis.subgroups import SMALL, groups_of
from dxduck.common.messages import DxduckError, listed, log
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.options.analysing import Grouping

if TYPE_CHECKING:
    from dxduck.analysis.intervals import Intervals

_KEYS = ["source", "reference"]
_STANDARD_ERRORS = ["se_hanley_mcneil", "se_delong"]


def summary(
    selection: Selection,
    intervals: "Intervals | None",
    has_areas: bool = True,
    regions: Sequence[Metric] = (),
) -> pd.DataFrame:
    """Without `has_areas` it is the view summary alone: no areas, measures or confidence."""
    is_large = large.is_large(selection)
    rows = large.summary(selection) if is_large else selection.rows("tables.summary")
    if has_areas:
        areas = large.auc(selection) if is_large else selection.rows("tables.auc")
        rows = rows.merge(areas, "left", _KEYS)
        rows = _with_classifiers_measures(selection, rows, regions)
        rows = with_answer_metrics(selection, rows)
    tell_uneven(selection, rows)
    rows = with_floors(with_run_agreement(selection, with_means(selection, rows)), regions)
    return per_pair(selection, rows, intervals.of_summary) if intervals else rows


def _with_classifiers_measures(
    selection: Selection, rows: pd.DataFrame, regions: Sequence[Metric]
) -> pd.DataFrame:
    """Give a pair with one diagnosis every measure of that diagnosis."""
    is_single = rows["n_diagnoses"] == 1
    if not is_single.any():
        return rows
    # A mean over one diagnosis is its own value, which saves sorting the scores again.
    means = {
        registry.of_one_diagnosis(metric).name: rows[metric.name]
        for metric in registry.PER_SOURCE
        if isinstance(metric.form, forms.MacroMean)
    }
    others = [metric for metric in registry.PER_DIAGNOSIS if metric.name not in means]
    singles = replace(selection, sources=list(rows.loc[is_single, "source"].unique()))
    measures = _diagnosis_rows(selection if is_single.all() else singles, others)
    measures = (
        rows[_KEYS].assign(**means)[is_single].merge(measures, on=_KEYS, suffixes=("", "_again"))
    )
    measures = rows[_KEYS].merge(_with_fits(selection, measures, regions), "left", _KEYS)
    names = ["tn", "prevalence", *(metric.name for metric in [*others, *regions]), "caveats"]
    columns = {name: measures[name] for name in names}
    columns["tn"] = as_counts(columns["tn"])
    return rows.assign(
        **{name: each.where(is_single, rows.get(name)) for name, each in (means | columns).items()}
    )


def diagnoses(
    selection: Selection,
    intervals: "Intervals | None",
    names: Sequence[str] = (),
    regions: Sequence[Metric] = (),
    has_fits: bool = True,
) -> pd.DataFrame:
    rows = _diagnosis_rows(selection, registry.PER_DIAGNOSIS)
    if names:
        rows = rows[rows["diagnosis"].isin(names)].reset_index(drop=True)
    rows = with_unlisted(selection, _with_fits(selection, rows, regions) if has_fits else rows)
    rows = with_floors(with_means(selection, rows, "diagnosis"), regions)
    return per_pair(selection, rows, intervals.of_diagnoses) if intervals else rows


def _diagnosis_rows(selection: Selection, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Return diagnosis_metrics without its 95% bounds, and these metrics of other views."""
    rows = selection.rows("tables.diagnoses")
    rows = rows.drop(columns=[c for c in rows if str(c).endswith(("_low", "_high"))])
    keys = [*_KEYS, "diagnosis"]
    wanted = [*keys, *(metric.column for metric in metrics), *_STANDARD_ERRORS]
    for view in dict.fromkeys(m.view for m in metrics if m.view and m.column not in rows):
        if view == "diagnosis_auc" and large.suits_arrays(selection):
            found = large.diagnosis_auc(selection)
        else:
            found = selection.fetch(statement("tables.view", view=view))
        rows = rows.merge(found.filter(items=wanted), "left", keys)
    return rows


def _with_fits(selection: Selection, rows: pd.DataFrame, regions: Sequence[Metric]) -> pd.DataFrame:
    """Add what no view holds, and say why any measure has no value."""
    metrics = [*registry.PER_DIAGNOSIS, *regions]

    def extend(engine: Engine, pair: Pair, of_pair: pd.DataFrame) -> pd.DataFrame:
        of_pair = with_calibration(engine, pair, of_pair)
        of_pair = with_regions(regions, engine, pair, of_pair) if regions else of_pair
        return with_caveats(pair, of_pair, metrics)

    if rows.empty:
        names = [*(metric.name for metric in metrics), "caveats"]
        return rows.reindex(columns=rows.columns.union(names, sort=False))
    return per_pair(selection, rows, extend)


def diagnosis_names(selection: Selection, typed: Sequence[str]) -> list[str]:
    """Return diagnoses as the views spell them."""
    known: dict[int, str] = {}
    for pair in selection.pairs if typed else ():
        known |= pair_diagnoses(selection.engine, [pair])
    return [known[find_diagnosis(selection.engine, name, known)] for name in typed]


def with_zeros(rows: pd.DataFrame, value: float) -> pd.DataFrame:
    """Fill undefined rates as Fraser prints them, but not those that lack a usual output."""
    if value not in (0, 1):
        raise DxduckError("--zero-division takes 0 or 1.")
    has_usual = rows["tp"].notna()
    rates = [each.name for each in registry.PER_DIAGNOSIS if isinstance(each.form, forms.Rate)]
    return rows.assign(**{r: rows[r].mask(rows[r].isna() & has_usual, value) for r in rates})


def with_tests(rows: pd.DataFrame, method: str) -> pd.DataFrame:
    """Test each diagnosis's own two-by-two table: is it listed more where it is present?"""
    from dxduck.stats import chi2, fisher, holm

    test = chi2 if method == "chi2" else fisher
    cells = rows[["tp", "fn", "fp", "tn"]].to_numpy(float, na_value=np.nan).reshape(-1, 2, 2)
    results = [
        test(table) if (table.sum(axis=0) > 0).all() and table.sum(axis=1).all() else None
        for table in cells
    ]
    p_values = [result.p_value if result else np.nan for result in results]
    return rows.assign(
        method=method,
        statistic=[result.statistic if result else np.nan for result in results],
        p_value=p_values,
        p_adjusted=holm(p_values),
        note=[result.note if result else "no test: a row or column is empty" for result in results],
    )


def curve_basis(selection: Selection, basis: str | None, has_diagnosis: bool) -> str:
    """Return the sweep to print, and say which sources it leaves out."""
    has_scores = any(pair.has_scores for pair in selection.pairs)
    basis = basis or ("score" if has_scores or has_diagnosis else "rank")
    if has_diagnosis and basis == "rank":
        raise DxduckError("A diagnosis's curve walks down its scores; drop --basis rank.")
    lacking = [
        pair.source
        for pair in selection.pairs
        if not (pair.has_scores if basis == "score" else pair.has_ranks and pair.has_choice)
    ]
    if len(lacking) == len(selection.pairs):
        raise DxduckError(f"No {basis}s in {listed(dict.fromkeys(lacking))}, so there is no curve.")
    if lacking:
        log.info("No %ss in %s, so no such curve.", basis, listed(dict.fromkeys(lacking)))
    return basis


def curve(
    selection: Selection,
    intervals: "Intervals | None",
    basis: str,
    diagnosis: str | None,
    resolution: float | None,
) -> pd.DataFrame:
    if resolution is not None and not 1e-9 <= resolution <= 1:
        raise DxduckError("--resolution is a fraction of the axes, such as 0.01.")
    has_scores = any(pair.has_scores for pair in selection.pairs)
    if basis == "score" and has_scores and not diagnosis and large.suits_arrays(selection):
        rows = large.threshold_sweep(selection, resolution)
    else:
        rows = _swept(selection, basis, diagnosis, resolution)
    if intervals:
        rows = per_pair(selection, rows, intervals.of_curve)
    if "threshold" in rows:  # back to the user's own scale
        is_negated = rows["source"].isin([p.source for p in selection.pairs if p.is_lower_better])
        rows["threshold"] = rows["threshold"].mask(is_negated, 0 - rows["threshold"])
    return rows


def is_grouped(grouping: Grouping) -> bool:
    if grouping["by"] is None and (grouping["bins"] or grouping["period"]):
        raise DxduckError("--bins and --period need --by.")
    return grouping["by"] is not None


def _swept(
    selection: Selection, basis: str, diagnosis: str | None, resolution: float | None
) -> pd.DataFrame:
    view = "rank_sweep" if basis == "rank" else "threshold_sweep"
    sql = statement("tables.diagnosis_sweep") if diagnosis else statement("tables.view", view=view)
    if resolution and basis == "score":
        sql = statement("tables.thinned", sweep=sql.rstrip(";"))
    rows = selection.fetch(sql, diagnosis=diagnosis, resolution=resolution)
    return rows.drop(columns="place", errors="ignore").sort_values(
        ["reference", "source", "k" if basis == "rank" else "threshold"],
        ascending=[True, True, basis == "rank"],
        ignore_index=True,
    )


def by_group(
    selection: Selection, table: Callable[[Selection], pd.DataFrame], grouping: Grouping
) -> pd.DataFrame:
    """Make a table for the whole study or, with `by`, for each subgroup."""
    if not is_grouped(grouping):
        return table(selection)
    rows = of_each_group(selection, table, grouping)
    if "n_cases" not in rows:
        return rows
    return with_gaps(rows)


def of_each_group(
    selection: Selection, table: Callable[[Selection], pd.DataFrame], grouping: Grouping
) -> pd.DataFrame:
    by, bins, period = grouping["by"], grouping["bins"], grouping["period"]
    parts = []
    for group in groups_of(selection, str(by), bins, period):
        engine = group.of(selection.engine)
        sizes = engine.query("subgroups.sizes")
        if sizes.empty:
            continue
        in_group = selection.in_group(
            engine, {(s, r): n for s, r, n in sizes[[*_KEYS, "n_cases"]].values}
        )
        sizes = with_means(in_group.with_members(), sizes)
        labels = sizes[_KEYS].assign(
            attribute=group.attribute, group=group.label, is_small=sizes["n_cases"] < SMALL
        )
        parts.append(labels.merge(table(in_group), on=_KEYS))
    if not parts:
        raise DxduckError("No case is scored, so there are no subgroups. Run `dxduck validate`.")
    rows = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    rows = rows.sort_values(_KEYS[::-1], kind="stable", ignore_index=True)
    if rows["is_small"].any():
        small = listed(rows.loc[rows["is_small"], "group"].unique())
        log.warning("Under %d cases, so read with care: %s.", SMALL, small)
    return rows


def per_pair(
    selection: Selection,
    rows: pd.DataFrame,
    extend: Callable[[Engine, Pair, pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """Extend each pair's rows."""
    pairs: dict[object, Pair] = {
        (pair.source, pair.reference): pair for pair in [*selection.pairs, *selection.panels]
    }
    parts = [
        extend(selection.engine, pairs[key], part) for key, part in rows.groupby(_KEYS, sort=False)
    ]
    return pd.concat(parts or [rows], ignore_index=True)
