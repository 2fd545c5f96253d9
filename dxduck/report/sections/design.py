"""What a report says of how its cases were drawn."""

from dxduck.analysis.verification import verification_notices
from dxduck.common.messages import from_to
from dxduck.report.evidence import Evidence
from dxduck.report.words import in_quotes, reworded


def bias(evidence: Evidence) -> list[str]:
    """It can reverse the findings, so it stands among them."""
    return list(map(reworded, verification_notices(evidence.engine, evidence.pairs)))


def findings(evidence: Evidence) -> list[str]:
    clustered = []
    if evidence.cluster and evidence.cluster != evidence.design.cluster:
        clustered.append(f"The cases are taken as clustered by “{evidence.cluster}”.")
    if evidence.design.is_empty:
        return clustered
    said = reworded(evidence.design.sentence)
    sizes = evidence.estimates.get("effective_n")
    if evidence.design.is_weighted and sizes is not None and sizes.notna().all():
        span = from_to(round(sizes.min()), round(sizes.max()))
        said += f" The effective sample size is {span}, and counts of calls are sums of weights."
    return [said, *clustered]


def unweighted_note(evidence: Evidence) -> str:
    """For a table that describes the sample, where the results describe its population."""
    return "These counts and shares are not weighted." if evidence.design.is_weighted else ""


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph."""
    design, said = evidence.design, []
    if design.weight is not None:
        said.append(f"Each case was weighted by its “{design.weight}”.")
    if design.verified_by:
        names = in_quotes(design.verified_by)
        said.append(
            f"To correct for partial verification, verified cases were weighted up to all cases "
            f"with the same {names} (Begg and Greenes, 1983), which assumes that nothing else "
            "related to the diagnosis decided who was verified."
        )
    if design.prevalence is not None:
        said.append(
            f"Cases with and without a diagnosis were weighted to a prevalence of "
            f"{100 * design.prevalence:g}%, which was taken as known."
        )
    if design.has_cases:
        strata = "" if design.strata is None else f" within the strata of “{design.strata}”"
        estimated = ", and allow for the estimation of the weights" if design.verified_by else ""
        said.append(
            f"Variances were estimated{strata} by Taylor linearisation or, where a measure has no "
            f"closed form, by resampling{estimated}. Intervals are Wilson's at the effective "
            "sample size (Korn and Graubard, 1998), for likelihood ratios on the log scale."
        )
    if evidence.cluster:
        said.append(f"Intervals and tests take cases as clustered by “{evidence.cluster}”.")
    return said
