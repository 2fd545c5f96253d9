"""The items of STARD 2015 that results must answer, and where this report answers each."""

from collections.abc import Iterator

from dxduck.analysis import flow
from dxduck.common.messages import and_list
from dxduck.report.document import Paragraph, Section
from dxduck.report.evidence import Evidence
from dxduck.report.sections.methods import empty_answers
from dxduck.store.attributes import all_attributes

_GUIDE = (
    "STARD 2015 (Bossuyt et al., BMJ 2015;351:h5527) lists what a paper on diagnostic accuracy "
    "should report. These are its items on results, 19 to 25, and on the analysis behind them."
)
_SUPPLY = "You must supply"


def section(evidence: Evidence) -> Section:
    items = (
        Paragraph(f"Item {number}, {ask}. {answer}") for number, ask, answer in _items(evidence)
    )
    return Section("STARD checklist", [Paragraph(_GUIDE), *items])


def _items(evidence: Evidence) -> Iterator[tuple[str, str, str]]:
    contents, reference = evidence.setting.contents, evidence.reference

    def see(labels: list[str], still: str = "", otherwise: str = "") -> str:
        if not labels:
            return otherwise
        answer = f"See {and_list(dict.fromkeys(labels))}."
        return f"{answer} {_SUPPLY} {still}." if still else answer

    def named(*names: str) -> list[str]:
        return [label for name in names for label in contents.find(name, reference)]

    def showing(*columns: str) -> list[str]:
        """The first table of each column, unless it has no intervals."""
        firsts = (label for column in columns for label in contents.showing(column, reference)[:1])
        return [label for label in firsts if label not in named("diagnoses", "further", "members")]

    to_group = "`dxduck cases` loads the attributes for them"
    to_describe = "`dxduck cases` loads the attributes"
    if all_attributes(evidence.engine):
        to_group = "`dxduck report --by` names an attribute for them"
        to_describe = "none of the study's attributes suits a table"
    if flow.reference_notices(evidence.engine, evidence.pairs):
        none = f"Only the reference has them. {see(named('flow')[-1:])}"
    elif evidence.diagnosis:
        none = "None was loaded; if any were left out of the files, you must supply them."
    else:
        none = f"{empty_answers(evidence)} {_SUPPLY} any that the files leave out."
    yield (
        "15",
        "results that were neither positive nor negative",
        see(named("indeterminate"), "", none),
    )
    of_missing = [reason for reason in flow.REASONS if reason != "n_outside_cohort"]
    is_whole = not flow.flow(evidence.selection)[of_missing].any(axis=None)
    missing = "any that the files leave out" if is_whole else "why they are missing"
    if evidence.are_cases_shared_out:
        missing = f"the reason for any beyond those that the {evidence.members_are} shared out"
    yield "16", "missing results and references", see(named("flow")[-1:], missing)
    yield (
        "17",
        "how accuracy varies",
        see(
            named("subgroups", "within groups", "readers"),
            "which of these analyses were planned beforehand",
            f"There are no subgroups here; {to_group}.",
        ),
    )
    yield (
        "18",
        "the intended sample size",
        f"{_SUPPLY} it, with its reasoning; `dxduck plan` works one out.",
    )
    yield (
        "19",
        "the flow of participants",
        see(named("flow"), "the numbers screened and found eligible before the files were made"),
    )
    yield (
        "20",
        "who the participants were",
        see(named("participants"), "", f"{_SUPPLY} their characteristics; {to_describe}."),
    )
    yield "21a", "how severe the disease was in those who had it", f"{_SUPPLY} this."
    yield "21b", "what the others had instead", f"{_SUPPLY} this."
    yield "22", "the time, and any treatment, between test and reference", f"{_SUPPLY} this."
    yield (
        "23",
        "the results set against the reference",
        see(
            named("confusion", "classes", "indeterminate counts", "diagnoses"),
            "",
            _no_counts(evidence),
        ),
    )
    estimates = showing(
        evidence.headline,
        *evidence.leading_metrics,
        "sensitivity",
        "npv",
        "lr_positive",
        "calibration_intercept",
    )
    yield (
        "24",
        "the estimates and their precision",
        see([*estimates, *named("regions", "differences")], "", "No source could be scored."),
    )
    yield "25", "harm from the test or the reference", f"{_SUPPLY} this."


def _no_counts(evidence: Evidence) -> str:
    if evidence.kind.has_options:
        return "The options differ from question to question, so there is no such table."
    if not evidence.has_verdicts_only:
        return "No source has positive and negative calls to count; `dxduck cutoff` gives them."
    return f"The files hold verdicts, and no diagnoses to count. {_SUPPLY} this."
