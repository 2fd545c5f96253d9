"""The sections on the whole study: what it holds, how it was checked, and its files."""

from dataclasses import replace

import pandas as pd

from dxduck.analysis import inventory, notices
from dxduck.analysis.kind import Kind
from dxduck.common.resources import statement
from dxduck.present import blocks
from dxduck.present.cells import block
from dxduck.report.document import Paragraph, Part, Section, Table
from dxduck.report.evidence import Evidence
from dxduck.report.sections import design
from dxduck.validation.built_in import check_names

_SUITES_OF_CODES = ("coding", "lists", "profile")  # their faults name no case,
_OF_CASES = ("no_list",)  # but for these
_MOST_UNSCROLLED = 20
_AT_HALF = "score >= 0.5"


def study(evidence: Evidence) -> Section:
    engine = evidence.engine
    sources = inventory.sources(engine)
    columns = ["role", "n_cases", "n_entries", "cutoff", "only", "rule", "members", "condition"]
    if evidence.kind.kind != Kind.LISTS or not any(pair.has_lists for pair in evidence.pairs):
        columns.remove("n_entries")  # here it would count scores or ranks, and not diagnoses
    if evidence.kind.kind == Kind.YES_NO and set(sources["cutoff"].dropna()) == {_AT_HALF}:
        columns.remove("cutoff")  # nobody chose it, and a yes or a no needs none
    title = "Sources, as they were loaded"
    is_long = len(sources) > _MOST_UNSCROLLED
    table = block(sources, ["source"], columns, title)
    command = evidence.command("sources")
    if engine.cohort:  # `sources` takes no --where
        without_counts = [each for each in columns if not each.startswith("n_")]
        table = block(sources, ["source"], without_counts, title)
    labels = {"n_cases": "cases named", "n_entries": "diagnoses given", "only": "limited to"}
    parts: list[Part] = [Table("sources", table, command, labels, is_long=is_long)]

    profile, command = evidence.asked("report.profile")
    title = "Positive cases"
    lengths = ["n_with_diagnosis", "share"]
    labels = {"n_with_diagnosis": "positive"}
    if not evidence.diagnosis:
        labels = {"n_diagnoses": "distinct diagnoses"}
        title = "Scored cases with a diagnosis"
        lengths = [*lengths, "n_diagnoses"]
        if evidence.kind.has_one_answer:
            labels = {"n_with_diagnosis": "with an answer", "n_diagnoses": "distinct answers"}
            title = "Scored cases with an answer"
        else:
            title += ", and list lengths"
            lengths += ["shortest", "mean_list_length", "longest"]
    if len(profile):
        notes = [design.unweighted_note(evidence)]
        if blocks.is_cut_elsewhere(evidence.estimates, evidence.kind):
            notes.append("Of a source with scores, only the classes past its cut-off count here.")
        table = block(profile, ["source"], lengths, title, " ".join(filter(None, notes)))
        parts.append(Table("profile", table, command, labels, is_long=is_long))

    findings = _validation(evidence)
    if len(findings):
        columns = ["severity", "n_faults", "examples", "remedy"]
        table = block(findings, ["check_name"], columns, "What validation found")
        parts.append(Table("validation", table, _of_whole_study(evidence, "report.validation")))
    elif not notices.validation_notices(engine):
        parts.append(Paragraph("Validation found no fault."))
    checks = findings["check_name"].astype(str).str.replace("_", " ")
    data = {
        "sources": sources.drop(columns="loaded_at"),
        "profile": profile,
        "validation": findings.assign(check_name=checks).rename(columns={"check_name": "check"}),
    }
    return Section("The study", parts, data)


def files(evidence: Evidence) -> Section:
    # Under --judge, only the audit's own engine holds the auditor's file.
    engines = [evidence.setting.everyone, *([evidence.audit.engine] if evidence.audit else [])]
    rows = pd.concat([engine.query("report.files") for engine in engines])
    rows = rows.drop_duplicates(ignore_index=True)
    table = block(rows, ["file"], ["kind", "n_rows", "sha256"], "Input files")
    part = Table("files", table, _of_whole_study(evidence, "report.files"))
    return Section("Files", [replace(part, is_long=len(rows) > _MOST_UNSCROLLED)], {"files": rows})


def _of_whole_study(evidence: Evidence, name: str) -> str:
    return evidence.command("sql", statement(name).rstrip(";"), where=None, judge=None)


def _validation(evidence: Evidence) -> pd.DataFrame:
    rows = evidence.engine.query("validation.results")
    rows = rows[rows["status"] == "failed"]
    # A user's own suite may check any column, so only dxduck's name their values.
    of_codes = [(suite, name) for suite in _SUITES_OF_CODES for name in check_names(suite)]
    is_safe = rows.set_index(["suite", "check_name"]).index.isin(of_codes)
    is_safe &= ~rows["check_name"].isin(_OF_CASES).to_numpy()

    def examples(values: "pd.Series[str]") -> str:
        return "; ".join(map(evidence.name, values.dropna().unique()[:3]))

    shown = rows["value"].fillna(rows["detail"][rows["suite"] == "profile"])
    shown = shown.where(is_safe | evidence.options["case_ids"])
    checks = rows.assign(value=shown).groupby("check_name", sort=False)
    return checks.agg(
        severity=("severity", "first"),
        n_faults=("n_faults", "first"),
        examples=("value", examples),
        remedy=("remedy", "first"),
    ).reset_index()
