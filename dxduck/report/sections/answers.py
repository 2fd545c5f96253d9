"""The section on what came with each answer: its cost, and its stated confidence."""

from contextlib import suppress
from functools import partial

from dxduck.analysis import answer_metrics
from dxduck.common.messages import and_list
from dxduck.common.resources import statement
from dxduck.metrics import registry
from dxduck.present import blocks
from dxduck.report import words
from dxduck.report.document import Figure, Paragraph, Part, Section, Sheet, Table
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures import answer_figures
from dxduck.report.figures.kinds import OF_CONFIDENCE, figures

# Beside the accuracy on all the cases, it would be a second value of one measure.
_LABELS = {"share_right": "share right, where a confidence was stated"}


def section(evidence: Evidence) -> Section:
    measures = answer_figures.measures_asked(evidence)
    selection = evidence.selection
    rows = evidence.ranked(evidence.summary).reset_index(drop=True)
    rows = rows.drop(columns=[each.name for each in registry.OF_ORDER], errors="ignore")
    command = evidence.command("summary", ci=True)
    parts: list[Part] = [
        Table(each.title.lower(), each, command, _LABELS) for each in blocks.of_answers(rows)
    ]
    notices = answer_metrics.summary_notices(selection) if parts else []
    parts += [Paragraph(words.reworded(each), is_caution=True) for each in notices]
    for name in measures if len(evidence.sources) > 1 else ():
        with suppress(NotApplicableError):
            parts.append(Figure("frontier", answer_figures.frontier_of(evidence, name)))
    data: dict[str, Sheet] = {}
    if drawn := figures(evidence, *OF_CONFIDENCE):
        if evidence.audit:
            caution = "The audit does not correct the figures of confidence."
            parts.append(Paragraph(caution, is_caution=True))
        parts += drawn
        data["confidence"] = partial(
            selection.fetch, statement("tables.view", view="confidence_calibration")
        )
    has_confidence = any(pair.has_confidence for pair in selection.pairs)
    topics = [topic for topic, has in (("cost", measures), ("confidence", has_confidence)) if has]
    return Section(words.capital(" and ".join(topics)), parts, data)


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph."""
    metrics = answer_metrics.metrics_of(evidence.pairs)
    said = []
    if labels := [each.label for each in metrics if each.measure]:
        said.append(
            f"We took {and_list(labels)} over the answers that had a value, with t intervals "
            "stretched towards the long tail by the sample's skewness."
        )
    if registry.OF_CONFIDENCE[0] in metrics:
        said.append(
            "Stated confidence was set against the first answer being right, in the cases that had "
            "one, by the area under its ROC curve and by the Brier score; both have Wilson "
            "intervals at the effective sample size."
        )
    return said
