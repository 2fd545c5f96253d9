"""The cases that the sources got wrong. They name cases, so only --case-ids shows them."""

from dataclasses import replace

import pandas as pd

from dxduck.analysis.errors import Errors, NoErrorsDefinedError
from dxduck.analysis.selection import as_list, select
from dxduck.common.messages import counted
from dxduck.present import errors as layouts
from dxduck.present.cells import block
from dxduck.report.document import Paragraph, Part, Section, Sheet, Table
from dxduck.report.evidence import Evidence
from dxduck.report.words import in_quotes

_TITLE = "Cases with errors"
_MOST_ROWS = 20_000  # that a browser still sorts and searches at once
_MOST_CHARACTERS = 300
_LABELS = {
    "truth": "reference diagnosis",
    "rank": "its rank",
    "n_sources": "wrong answers",
    "n_said": "times given",
}
_MEANINGS = {
    "missed": "Missed: no reference diagnosis was given.",
    "partly missed": "Partly missed: only some of them were given.",
    "ranked lower": "Ranked lower: a reference diagnosis was given, but not first.",
    "false positive": "False positive: a diagnosis was given that the reference lacks.",
}


def section(evidence: Evidence) -> Section:
    options = evidence.options
    if not options["case_ids"]:
        return Section(_TITLE, [])
    # With the auditor too: a case that a clinician has ruled right is no error.
    selection = select(evidence.setting.everyone, options["source"], evidence.reference)
    try:
        errors = Errors(selection, None, options["diagnosis"])
    except NoErrorsDefinedError:
        return Section(_TITLE, [])
    flags = {"judge": as_list(options["judge"]) or None, "diagnosis": options["diagnosis"]}
    rows = errors.of_each_source()
    shared = errors.missed_by_all()
    if rows.empty:
        return Section(_TITLE, [])
    parts: list[Part] = []
    data: dict[str, Sheet] = {"errors": rows}
    if evidence.audit:
        caution = (
            "These are the judges' verdicts, case by case. The audit corrects rates and not "
            "cases, so the counts here do not give the corrected rates."
        )
        parts.append(Paragraph(caution, is_caution=True))
    if errors.left_out:
        names = in_quotes(errors.left_out)
        caution = f"This section leaves out {names}: with no cut-off, a score is never wrong."
        parts.append(Paragraph(caution, is_caution=True))
    if len(errors.sources) > 1 and len(shared):
        is_of_all = (shared["n_sources"] == len(errors.sources)).all()
        who = "every source" if is_of_all else "every source that has a result there"
        title = f"Wrong for {who}: {counted(len(shared), 'case')}"
        note = "Check the reference of a case on which the sources agree with each other."
        shown = block(
            _worded(shared),
            ["case_id"],
            ["truth", "n_sources", "said", "n_said"],
            _titled(title, shared),
            note,
        )
        command = evidence.command("errors", missed_by_all=True, **flags)
        labels = _LABELS | {"said": "commonest answer"}
        parts.append(
            Table(
                "missed by all",
                shown,
                command,
                labels,
                is_long=True,
                n_left_out=_n_left_out(shared),
            )
        )
        data["missed by all"] = shared
    columns = layouts.columns(rows)
    notes = [text for kind, text in _MEANINGS.items() if (rows["error"] == kind).any()]
    if layouts.has_unjudged(rows):
        notes.append(layouts.NO_JUDGE)
    title = _titled("Each error, by case and source", rows)
    by_case = _worded(rows.sort_values("case_id", kind="stable"))
    shown = block(by_case, ["case_id", "source"], columns, title, " ".join(notes))
    command = evidence.command("errors", **flags)
    filters = ("source", "error", "decided_by")
    table = Table("errors", shown, command, _LABELS, is_long=True, filters=filters)
    parts.append(replace(table, n_left_out=_n_left_out(rows)))
    return Section(_TITLE, parts, data)


def _worded(rows: pd.DataFrame) -> pd.DataFrame:
    return layouts.worded(rows.head(_MOST_ROWS), _MOST_CHARACTERS)


def _n_left_out(rows: pd.DataFrame) -> int:
    return max(len(rows) - _MOST_ROWS, 0)


def _titled(title: str, rows: pd.DataFrame) -> str:
    if len(rows) <= _MOST_ROWS:
        return title
    return f"{title} (only the first {_MOST_ROWS:,} of {len(rows):,} are shown and searched)"
