"""The report's section on how entries came to be hits: by coding, by judges, and by the audit."""

from dataclasses import dataclass

import pandas as pd

from dxduck.common.messages import counted, from_to
from dxduck.db.engine import Engine
from dxduck.metrics.metric import UNAUDITED
from dxduck.present.cells import block
from dxduck.report.document import Paragraph, Part, Section, Table
from dxduck.report.evidence import Evidence

_CODINGS = {
    "exact": "exact",
    "alias": "alias",
    "alternative": "alternative",
    "ancestor": "hierarchy",
    "descendant": "hierarchy",
}
_KINDS = {"person": "a person", "rules": "built-in rules", "model": "model-labelled"}


@dataclass(frozen=True)
class Judge:
    judge: str
    kind: str
    model: str | None
    added_on: str | None


def section(evidence: Evidence, everyone: Engine) -> Section:
    """`everyone` has all the study's judges: an auditor is not among the evidence's."""
    hits, judges = _hits(evidence), everyone.query("report.judges")
    if judges.empty and set(hits.columns) <= {"source", "n_hits", "exact"}:
        return Section("Matching", [])
    parts: list[Part] = []
    if len(hits):
        note = "A hit that the coding gives stands under the coding, even if a judge confirms it."
        table = block(hits, ["source"], list(hits.columns[1:]), "How each hit was decided", note)
        parts.append(Table(table, evidence.sql("matches")))
    agreement = everyone.query("report.judge_agreement")
    if len(judges):
        shown = judges.assign(kind=judges["kind"].map(_KINDS))
        columns = ["kind", "model", "added_on", "n_yes", "n_no", "n_entries"]
        title = "Judges, in the order in which they decide"
        parts.append(Table(block(shown, ["judge"], columns, title), "select * from judges;"))
    if len(agreement):
        columns = ["n_entries", "agreement", "kappa", "confirmed", "more_lenient"]
        note = (
            "Confirmed: the share of one judge's matches that the other accepts. The rules never "
            "say no, so they have no kappa, and their agreement is only on what they accept."
        )
        table = block(agreement, ["judge_a", "judge_b"], columns, "Agreement of the judges", note)
        parts.append(Table(table, "select * from judge_agreement;"))
    data = {"hits": hits, "judges": judges, "judge agreement": agreement}
    return Section("Matching", [*parts, *_audit(evidence, judges)], data)


def _hits(evidence: Evidence) -> pd.DataFrame:
    rows = evidence.selection.rows("report.hits")
    # Quoted, a judge's name cannot be taken for a coding's, or restyled as a heading.
    how = rows["matched_by"].map(_CODINGS).fillna("“" + rows["judge"].astype("str") + "”")
    table = pd.crosstab(rows["source"], how, rows["n_hits"], aggfunc="sum").fillna(0).astype(int)
    order = [name for name in dict.fromkeys([*_CODINGS.values(), *table.columns]) if name in table]
    return table.assign(n_hits=table.sum(axis=1))[["n_hits", *order]].reset_index()


def _audit(evidence: Evidence, judges: pd.DataFrame) -> list[Part]:
    if evidence.audit:
        metric = evidence.headline
        columns = ["n_cases", "n_audited", metric + UNAUDITED, metric]
        title = f"The audit by “{evidence.audit.judge}”"
        return [Table(block(evidence.summary, ["source"], columns, title))]
    if (judges["kind"] == "person").all():
        return []
    caution = (
        "The intervals take the automatic judges' verdicts as true, and so leave out their errors. "
        "`dxduck review` draws a sample for a person, by which an audit corrects them."
    )
    return [Paragraph(caution, is_caution=True)]


def sentences(evidence: Evidence) -> list[str]:
    """Say, for a paper's methods, how answers were read and who judged them."""
    said = []
    names = {pair.source for pair in evidence.selection.pairs}
    if answers := [row for row in evidence.engine.records("report.answers") if row.source in names]:
        n_answers = sum(row.n_answers for row in answers)
        n_unread = sum(row.n_unread for row in answers)
        said.append(
            f"Ranked diagnoses were read from {counted(n_answers, 'free-text answer')} by their "
            f"layout, with no model; the {n_unread:,} that held no list counted as misses."
        )
    judges = [_described(row) for row in evidence.engine.typed(Judge, "report.judge_names")]
    if judges:
        order = "; the first to rule on an entry decided it" if len(judges) > 1 else ""
        said.append(f"Texts were then judged by {', then by '.join(judges)}{order}.")
    if evidence.audit:
        sizes = evidence.summary["n_audited"]
        span = from_to(sizes.min(), sizes.max())
        drawn = "drawn at random" if evidence.audit.is_drawn else "taken to be a random sample"
        said.append(
            f"The judge “{evidence.audit.judge}” ruled on every entry of {span} cases, {drawn}. "
            "Means over cases were corrected by those rulings, by prediction-powered inference "
            "(Angelopoulos et al., 2023) with a tuned weight, and their intervals include the "
            "error of that correction. Other measures are unaudited."
        )
    return said


def _described(judge: Judge) -> str:
    if judge.kind == "rules":
        return "fixed rules that join names differing only in how they are written"
    if judge.kind == "model":
        return (
            f"the language model {judge.model} ({judge.added_on}), which saw only the two "
            "diagnoses and whose verdicts are model-labelled"
        )
    return "the verdicts given with the data" if judge.judge == "given" else f"“{judge.judge}”"
