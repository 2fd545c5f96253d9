"""The report's section on how entries came to be hits: by coding, by judges, and by the audit."""

from dataclasses import dataclass

import pandas as pd

from dxduck.analysis import doubts
from dxduck.analysis.audit import Audit
from dxduck.analysis.selection import all_members, cases_of_any
from dxduck.common.messages import counted, from_to
from dxduck.common.resources import statement
from dxduck.metrics.metric import UNAUDITED
from dxduck.present import blocks
from dxduck.present.cells import block
from dxduck.report.commands import literal
from dxduck.report.document import Paragraph, Part, Section, Table
from dxduck.report.evidence import Asked, Evidence
from dxduck.report.words import capital, in_quotes
from dxduck.store.judges import GIVEN, all_judges


@dataclass(frozen=True)
class Judge:
    judge: str
    kind: str
    model: str | None
    added_on: str | None
    is_of_answers: bool
    is_grader: bool


def section(evidence: Evidence) -> Section:
    judges = evidence.setting.everyone.query("report.judges")
    hits, command = _hits(evidence, judges)
    if judges.empty and set(hits.columns) <= {"source", "n_hits", "exact"}:
        return Section("Matching", [])
    parts: list[Part] = []
    if len(hits):
        note = "A hit that the coding gives stands under the coding, even if a judge confirms it."
        if evidence.audit:
            note += f" The rulings of {auditors(evidence.audit)} are not counted here."
        columns = list(hits.columns[1:])
        title = "How each hit was decided"
        shown = block(evidence.ranked(hits), ["source"], columns, title, note)
        parts.append(Table("hits", shown, command))
    agreement = evidence.setting.everyone.query("report.judge_agreement")
    for name, rows, layout in [
        ("judges", judges, blocks.judges),
        ("judge_agreement", agreement, blocks.judge_agreement),
    ]:
        if len(rows):
            sql = statement(f"report.{name}").rstrip(";")
            command = evidence.command("sql", sql, judge=evidence.options["judge"])
            parts += [Table(name, each, command) for each in layout(rows)]
    data = {"hits": hits, "judges": judges, "judge agreement": agreement}
    return Section("Matching", [*parts, *_audit(evidence)], data)


def auditors(audit: Audit) -> str:
    return in_quotes((audit.judge, *audit.adjudicators))


def _hits(evidence: Evidence, judges: pd.DataFrame) -> Asked:
    # Quoted, a judge's name cannot be taken for a coding's, or restyled as a heading.
    columns = (
        statement("report.hits_of_judge", judge=literal(name), column=literal(f"“{name}”"))
        for name in judges["judge"]
    )
    rows, command = evidence.asked("report.hits", of_judges="".join(columns))
    return Asked(rows.loc[:, (rows != 0).any() | rows.empty], command)


def _audit(evidence: Evidence) -> list[Part]:
    if not evidence.audit:
        return []
    metric = evidence.headline
    columns = ["n_cases", "n_audited", metric + UNAUDITED, metric]
    title = f"The audit by {auditors(evidence.audit)}"
    table = block(evidence.ranked(evidence.summary), ["source"], columns, title)
    labels = evidence.labels | {metric + UNAUDITED: f"{evidence.label(metric)}, unaudited"}
    command = evidence.command("summary", ci=True)
    return [Table("audit", table, command, labels), *_errors_found(evidence, evidence.audit)]


def _errors_found(evidence: Evidence, audit: Audit) -> list[Part]:
    """The judges' agreement cannot show the hits that a judge passed over in silence."""
    n_found = n_missed = n_rejected = 0
    for pair in all_members(evidence.pairs):
        keys = cases_of_any(evidence.engine, pair).to_numpy()
        audited = keys[audit.among(keys, [pair]).flags]
        true, claimed = (
            engine.query("report.hits_by_case", pair_id=each.pair_id)
            .set_index("case_key")["n_hits"]
            .reindex(audited, fill_value=0)
            for engine, each in ((audit.engine, audit.as_audited(pair)), (evidence.engine, pair))
        )
        n_found += int(true.sum())
        n_missed += int((true - claimed).clip(lower=0).sum())
        n_rejected += int((claimed - true).clip(lower=0).sum())
    text = (
        f"In the audited cases, {auditors(audit)} found {counted(n_found, 'hit')}. Without the "
        f"audit, {n_missed:,} of them would be missed, and {n_rejected:,} would be counted wrongly."
    )
    return [Paragraph(text)] if n_found or n_rejected else []


def cautions(evidence: Evidence) -> list[str]:
    """For the opening, which rests on the verdicts."""
    pairs = evidence.selection.pairs
    if evidence.audit:
        blind_spot = evidence.audit.blind_spot([pair.source for pair in pairs], evidence.reference)
        return [f"{capital(blind_spot)}."] if blind_spot else []
    said = doubts.doubt_notices(evidence.engine, pairs)
    kinds = {each.kind for each in _judges(evidence)}
    if kinds - {"person", "unstated"} and not doubts.on_floor(evidence.engine, pairs):
        said.insert(
            0,
            "An automatic judge decided which answers are right, and the intervals leave out its "
            "errors. `dxduck review` draws a sample for a person, by which an audit corrects them.",
        )
    return said


def is_on_floor(evidence: Evidence) -> bool:
    return not evidence.audit and bool(doubts.on_floor(evidence.engine, evidence.selection.pairs))


def floor_caution(evidence: Evidence) -> list[Part]:
    """For the tests and ranks, which would otherwise name the winner that the findings withhold."""
    text = (
        "These results compare how closely the sources' wording follows the reference's, and not "
        "how often they are right."
    )
    return [Paragraph(text, is_caution=True)] if is_on_floor(evidence) else []


def _judges(evidence: Evidence) -> list[Judge]:
    return evidence.engine.typed(Judge, "report.judge_names")


def reading(evidence: Evidence) -> list[str]:
    """Say, for a paper's methods, how answers in prose were read."""
    names = {pair.source for pair in evidence.selection.pairs}
    answers = [row for row in evidence.engine.records("report.answers") if row.source in names]
    if not answers:
        return []
    n_answers = sum(row.n_answers for row in answers)
    n_unread = sum(row.n_unread for row in answers)
    n_unsure = sum(row.n_unsure for row in answers)
    return [
        f"{'Diagnoses' if evidence.kind.has_one_answer else 'Ranked diagnoses'} were read "
        f"from {counted(n_answers, 'free-text answer')} by their form, with no model; "
        f"{n_unread:,} gave none, and the reading of {n_unsure:,} was unsure."
    ]


def sentences(evidence: Evidence) -> list[str]:
    """Say, for a paper's methods, who judged the answers."""
    said = []
    judges = [_described(row, evidence) for row in _judges(evidence)]
    if judges:
        order = "; the first to rule on an entry decided it" if len(judges) > 1 else ""
        said.append(f"Texts were then judged by {', then by '.join(judges)}{order}.")
    if evidence.audit:
        sizes = evidence.summary["n_audited"]
        span = from_to(sizes.min(), sizes.max())
        drawn = "drawn at random" if evidence.audit.is_drawn else "taken to be a random sample"
        what = "whole answer to" if evidence.audit.is_of_whole_answers else "entry of"
        said.append(
            f"The judge “{evidence.audit.judge}” ruled on every {what} {span} cases, {drawn}. "
            f"{_adjudication(evidence.audit)}"
            "Each source's measures were corrected by those rulings, by prediction-powered "
            "inference (Angelopoulos et al., 2023) with a tuned weight, and their intervals "
            "include the error of that correction. The results of single diagnoses are "
            "unaudited."
        )
    return said


def _adjudication(audit: Audit) -> str:
    if not audit.adjudicators:
        return ""
    others = in_quotes(audit.adjudicators)
    first = next(iter(all_judges(audit.engine)))
    return f"The rulings of {others} counted too, and “{first}” decided where they differed. "


def _described_ontology(judge: Judge, evidence: Evidence) -> str:
    settings = evidence.engine.records("ontology.ontologies")[0]
    kinds = {"ancestor": "broader", "descendant": "narrower", "both": "broader or narrower"}
    said = f"the ontology {judge.model}, which accepted the same concept"
    if settings.credit in kinds:
        said += f", or a {kinds[settings.credit]} one within {counted(settings.max_steps, 'step')}"
    return said


def _described(judge: Judge, evidence: Evidence) -> str:
    if judge.kind == "ontology":
        return _described_ontology(judge, evidence)
    if judge.kind == "rules":
        return "fixed rules that join names differing only in how they are written"
    if judge.judge == GIVEN:
        return "the verdicts given with the data"
    if judge.is_grader:
        kind = {"model": "a model, whose rulings are model-labelled", "person": "a person"}
        return (
            f"the study's own grader “{judge.judge}” ({kind.get(judge.kind, 'of unstated kind')}), "
            "which ruled on each whole answer"
        )
    if judge.kind == "model":
        saw = (
            "each whole answer and its reference"
            if judge.is_of_answers
            else "only the two diagnoses"
        )
        return (
            f"the language model {judge.model} ({judge.added_on}), which saw {saw} and whose "
            "verdicts are model-labelled"
        )
    return f"“{judge.judge}”"
