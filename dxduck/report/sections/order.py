"""A report's sections, in their order. One that does not apply has no parts, and is left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dxduck.report.document import Contents, Section
from dxduck.report.evidence import Evidence
from dxduck.report.sections import (
    answers,
    claims,
    differences,
    errors,
    flow,
    inputs,
    journal,
    judging,
    methods,
    opening,
    readers,
    results,
    stard,
)
from dxduck.report.terms import all_terms

Maker = Callable[[Evidence], Section]

_RESULTS: list[Maker] = [
    claims.section,
    opening.section,
    differences.section,
    results.changes,
    results.measures,
    flow.indeterminate_section,
    readers.section,
    results.curves,
    journal.regions,
    results.probabilities,
    answers.section,
    results.diagnoses,
    results.misses,
    errors.section,
    results.subgroups,
    journal.within_groups,
    judging.section,
    flow.section,
    flow.plan_section,
]
_APPENDIX: list[Maker] = [
    journal.participants,
    inputs.study,
    methods.section,
    inputs.files,
    stard.section,
]
_OF_WHOLE_STUDY = (inputs.study, inputs.files)


def fill(contents: Contents, all_evidence: Sequence[Evidence]) -> None:
    """Each reference's results stand together; then each section of the appendix serves all."""
    for evidence in all_evidence:
        flow.pilot_source(evidence)  # any refusal comes before the slow sections
    order = [(make, evidence) for evidence in all_evidence for make in _RESULTS]
    order += [(make, evidence) for make in _APPENDIX for evidence in all_evidence]
    for make, evidence in order:
        terms = all_terms(
            evidence.options["level"], not evidence.diagnosis, evidence.kind.has_one_answer
        )
        if make not in _OF_WHOLE_STUDY:
            section = make(evidence)
            if len(all_evidence) > 1:
                section = replace(section, title=f"{section.title}: {evidence.reference}")
            contents.add(section, evidence.reference, terms)
        elif evidence is all_evidence[0]:
            contents.add(make(evidence), None, terms)
