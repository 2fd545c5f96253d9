"""The kinds of figure, by name."""

from collections.abc import Callable

from matplotlib.figure import Figure

from dxduck.common.messages import require_choice
from dxduck.report import canvas, classifier_figures, list_figures
from dxduck.report.evidence import Evidence

KINDS: dict[str, Callable[[Evidence], Figure]] = {
    "roc": list_figures.roc,
    "top-k": list_figures.top_k,
    "diagnosis-rocs": list_figures.diagnosis_rocs,
    "missed": list_figures.missed,
    "subgroups": list_figures.subgroups,
    "confusion": classifier_figures.confusion,
    "pr": classifier_figures.precision_recall,
    "threshold": classifier_figures.threshold,
    "cost": classifier_figures.cost,
    "calibration": classifier_figures.calibration,
    "net-benefit": classifier_figures.net_benefit,
}


def draw(kind: str, evidence: Evidence) -> Figure:
    require_choice("kind of figure", kind, KINDS)
    with canvas.styled():
        return KINDS[kind](evidence)
