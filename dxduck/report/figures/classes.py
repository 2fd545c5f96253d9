"""What a report adds where each case has one class: the table of classes, and their order."""

import pandas as pd

from dxduck.analysis import answer_metrics
from dxduck.analysis.selection import members_of
from dxduck.metrics import registry
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures.charts import Chart, Matrix

MOST_CLASSES = 15
_OTHER, _NO_ANSWER = "(another)", "(no answer)"


def class_table(evidence: Evidence) -> Chart:
    rows = evidence.asked("report.class_table").rows
    if evidence.only_diagnosis or rows.empty:
        raise NotApplicableError("This figure needs one of several classes for each case.")
    truths = _in_order(rows, "diagnosis")
    if len(truths) > MOST_CLASSES:
        raise NotApplicableError(
            f"This figure shows at most {MOST_CLASSES} classes. The view class_table has them all."
        )
    is_class = rows["answer"].isin(truths) | rows["answer_order"].notna()
    rows["answer"] = (
        rows["answer"].where(is_class, _OTHER).where(rows["answer"].notna(), _NO_ANSWER)
    )
    answers = _in_order(rows, "answer") if rows["diagnosis_order"].notna().all() else truths
    answers = list(dict.fromkeys([*answers, *truths, *sorted(rows["answer"])]))
    panels = []
    for pair in evidence.ranked_pairs:
        members = [each.source for each in members_of(pair)]
        if len(of_source := rows[rows["source"].isin(members)]):
            counts = of_source.pivot_table("n_cases", "answer", "diagnosis", "sum", fill_value=0)
            counts = counts.reindex(answers, columns=truths, fill_value=0) / len(members)
            calls, names = (list(map(evidence.name, side)) for side in (answers, truths))
            panels.append(Matrix(pair.source, counts.to_numpy(float), calls, names))
    caption = (
        "Cases by their true class (across) and the first answer (down), shaded within each column."
    )
    if evidence.selection.panels:
        caption += " Counts are the mean reader's or run's."
    if evidence.design.is_weighted:
        caption += " They are not weighted."
    return Chart(caption, panels, most_per_row=2 if len(truths) <= 6 else 1)


def places(evidence: Evidence) -> dict[str, int]:
    """Return each ordered class's place."""
    truths = _in_order(evidence.asked("report.class_table").rows, "diagnosis")
    return {name: place for place, name in enumerate(truths)}


def _in_order(rows: pd.DataFrame, side: str) -> list[str]:
    return list(rows.sort_values([f"{side}_order", side])[side].unique())


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph."""
    if registry.OF_ORDER[0] not in answer_metrics.metrics_of(evidence.pairs):
        return []
    return [
        "The classes are ordered, and taken as one step apart. Cohen's weighted kappas weigh an "
        "error by its steps (linear) or their square (quadratic), in the cases whose answer and "
        "truth are both ordered classes. Their intervals rest on the large-sample standard error, "
        "widened for few disagreements."
    ]
