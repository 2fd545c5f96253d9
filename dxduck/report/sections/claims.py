"""The section on a protocol's claims, which opens a report that has any."""

from dataclasses import replace

from dxduck.analysis.claim_syntax import parse_claim
from dxduck.analysis.claims import SHOWN, run_claims
from dxduck.analysis.compare import Question
from dxduck.analysis.selection import against_one_reference, as_list
from dxduck.metrics import registry
from dxduck.present.claims import layout
from dxduck.report import words
from dxduck.report.document import Findings, Section, Table
from dxduck.report.evidence import Evidence

_LABELS = {
    "bound": "confidence bound",
    "n_missing": "missing results",
    "worst_bound": "bound in their worst case",
    "worst_verdict": "verdict in their worst case",
}


def section(evidence: Evidence) -> Section:
    options = evidence.options
    if not (texts := as_list(options["claim"])):
        return Section("Claims", [])
    claims = list(map(parse_claim, texts))
    sources = as_list([name for claim in claims for name in claim.sources])
    pairs = against_one_reference(evidence.engine, sources, evidence.reference)
    question = Question(
        evidence.inference, cluster=options["cluster"], audit=evidence.audit, floors=options
    )
    rows = run_claims(evidence.engine, pairs, claims, question, options["in_order"])
    n_shown = int((rows["verdict"] == SHOWN).sum())
    answer = f"The study shows {n_shown} of its {len(rows)} claims."
    if len(rows) == 1:
        answer = f"The study {'shows' if n_shown else 'does not show'} its claim."
    details = [
        f"{words.capital(row['verdict'])}: {row['claim']}." for row in rows.to_dict("records")
    ]
    floors = {each.option: options.get(each.option) for each in registry.ON_REQUEST if each.option}
    command = evidence.command("claims", *texts, in_order=options["in_order"], **floors)
    [shown] = layout(rows.assign(note=rows["note"].map(words.reworded)))
    table = Table("claims", replace(shown, title="The claims"), command, _LABELS)
    return Section(
        "Claims", [Findings(answer, [*details, *sentences(evidence)]), table], {"claims": rows}
    )


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph too."""
    if not (texts := as_list(evidence.options["claim"])):
        return []
    said = [
        f"A claim was tested one-sided at {100 * evidence.inference.tail:.3g}%, and counted as "
        "shown if its confidence bound lay beyond its limit."
    ]
    if len(texts) > 1 and evidence.options["in_order"]:
        said.append("The claims were tested in order, up to the first that was not shown.")
    elif len(texts) > 1:
        said.append("The claims were co-primary: all had to be shown, so none was corrected.")
    return said
