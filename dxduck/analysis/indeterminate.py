"""A test's accuracy on its evaluable cases, and by intention to diagnose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from dxduck.analysis import flow, notices
from dxduck.analysis.means import with_means
from dxduck.analysis.selection import Pair, Selection
from dxduck.analysis.stand_ins import WithStandIns
from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level

if TYPE_CHECKING:
    from dxduck.analysis.compare import Question
    from dxduck.analysis.intervals import Intervals

EVALUABLE, INTENDED = "evaluable", "intention to diagnose"
RATES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")
_KEYS = ["reference", "source", "analysis"]


def by_intention(engine: Engine) -> Engine:
    """Return an engine on which an indeterminate result is the wrong call."""
    tables = ("pair_cases", "judged")
    return WithStandIns(engine, {table: statement(f"flow.{table}") for table in tables})


def both_analyses(selection: Selection, intervals: "Intervals | None") -> pd.DataFrame:
    """Return the view indeterminate_metrics, with each panel as the mean of its members."""
    rows = selection.fetch(statement("tables.view", view="indeterminate_metrics"))
    if rows.empty:
        return rows
    rows = with_means(selection, rows, "analysis").sort_values(_KEYS, ignore_index=True)
    if intervals is None:
        return rows
    pairs = {(pair.source, pair.reference): pair for pair in selection.shown}
    engines = {EVALUABLE: selection.engine, INTENDED: by_intention(selection.engine)}
    bounds = [
        _bounds(engines[row["analysis"]], pairs[row["source"], row["reference"]], row, intervals)
        for _, row in rows.iterrows()
    ]
    return pd.concat([rows, pd.DataFrame(bounds)], axis=1)


def _bounds(
    engine: Engine, pair: Pair, row: "pd.Series[float]", intervals: "Intervals"
) -> dict[str, float]:
    from dxduck.stats.arrays import NO_INTERVAL

    sample = intervals.sample(engine, pair)
    bounds = {}
    if sample.note:
        log.warning("Intervals of %s: %s.", quoted(pair.source), sample.note)
    diagnosis = next(iter(sample.diagnoses), None)
    for name in RATES:
        metric = registry.require(name, Level.DIAGNOSIS)
        bounds[f"{name}_low"], bounds[f"{name}_high"] = (
            NO_INTERVAL
            if diagnosis is None or pd.isna(row[name])
            else sample.estimator(metric, diagnosis).interval(intervals.inference)
        )
    return bounds


def compare_intended(engine: Engine, pairs: Sequence[Pair], question: "Question") -> pd.DataFrame:
    """Compare measures of the two-by-two table alone, as an indeterminate result has no score."""
    from dxduck.analysis.compare import compare

    if lists := [pair.source for pair in pairs if pair.has_choice]:
        raise DxduckError(
            f"--intention-to-diagnose is for tests of one diagnosis, unlike {listed(lists)}."
        )
    for name in question.metrics:
        if not isinstance(registry.require_of_classifier(name).form, forms.Rate | forms.OfTable):
            raise DxduckError(
                f"--intention-to-diagnose makes an indeterminate result a wrong call, with no "
                f"score, so there is no {name}. Name a measure of the two-by-two table."
            )
    notes = notices.study_notices(engine) + notices.design_notices(engine, pairs)
    for note in notes + flow.reference_notices(engine, pairs):
        log.warning("%s", note)
    results = flow.indeterminate_results(engine, pairs) or "no indeterminate result"
    log.warning("By intention to diagnose, with %s counted as wrong.", results)
    question = replace(question, metrics=question.metrics or ["sensitivity", "specificity"])
    rows = compare(by_intention(engine), pairs, question)
    return rows.assign(note=(f"by {INTENDED}; " + rows["note"]).str.removesuffix("; "))
