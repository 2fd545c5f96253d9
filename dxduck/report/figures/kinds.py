"""The kinds of figure, by name."""

from collections.abc import Callable
from functools import partial

from dxduck.common.messages import require_choice
from dxduck.common.unused_options import note_unused
from dxduck.options.delivering import ReportOptions
from dxduck.options.shared import Regions
from dxduck.report.document import Figure, Part
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures import answer_figures, classes, classifier_figures, forests, list_figures
from dxduck.report.figures.charts import Chart
from dxduck.report.sections import differences

KINDS: dict[str, Callable[[Evidence], Chart]] = {
    "estimates": forests.estimates,
    "differences": differences.chart,
    "roc": list_figures.roc,
    "top-k": list_figures.top_k,
    "diagnosis-rocs": list_figures.diagnosis_rocs,
    "missed": forests.missed,
    "subgroups": forests.subgroups,
    "classes": classes.class_table,
    "confusion": classifier_figures.confusion,
    "pr": classifier_figures.precision_recall,
    "threshold": classifier_figures.threshold,
    "cost": classifier_figures.cost,
    "calibration": classifier_figures.calibration,
    "net-benefit": classifier_figures.net_benefit,
    "frontier": answer_figures.frontier,
    "confidence-calibration": answer_figures.calibration,
    "share-answered": answer_figures.share_answered,
}
FLOW = "flow"  # a diagram, and no chart
WITH_INTERVALS = ("estimates", "differences", "subgroups")
AUDITED = (*WITH_INTERVALS, "frontier", "top-k")
OF_CONFIDENCE = ("confidence-calibration", "share-answered")
_OF_WHOLE_LISTS = (*AUDITED, *OF_CONFIDENCE, FLOW, "diagnosis-rocs", "missed", "classes")
_OF_INTERVALS = ("level", "seed", "resamples", "cluster")


def figures(evidence: Evidence, *kinds: str) -> list[Part]:
    """Return those of the figures that have something to show."""
    found: list[Part] = []
    for kind in kinds:
        try:
            found.append(Figure(kind, KINDS[kind](evidence)))
        except NotApplicableError:
            continue
    return found


def check_options(kind: str, evidence: Evidence) -> None:
    """Of a report's options, a figure uses only its own, and the others are set aside."""
    require_choice("kind of figure", kind, [*KINDS, FLOW])
    options = evidence.options
    note = partial(note_unused, ReportOptions, options)
    if kind in _OF_WHOLE_LISTS and not evidence.only_diagnosis:
        note(["diagnosis"], f"the figure {kind} covers every diagnosis")
        options["diagnosis"] = None  # or it would choose the figure's measures and order
    if kind != "subgroups":
        note(["by", "bins", "period"], f"the figure {kind} has no groups. --where draws one")
    if kind not in WITH_INTERVALS:
        note(_OF_INTERVALS, f"the figure {kind} has no intervals")
    if kind != "cost":
        note(["cost_fn", "cost_fp"], f"the figure {kind} has no costs")
    if kind != "frontier":
        note(["measure"], f"the figure {kind} has no measure")
    note(list(Regions.__annotations__), "only a report has tables of parts of the curve")
    note(["title", "diff", "plan", "case_ids", "claim", "in_order"], "only a report has that")
