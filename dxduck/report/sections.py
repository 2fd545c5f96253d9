"""The sections of a report. One that does not apply has no parts, and is left out."""

from dataclasses import replace

import pandas as pd

from dxduck.analysis import diff, inventory, notices
from dxduck.analysis.selection import against_one_reference
from dxduck.common.messages import listed
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Table as Shown
from dxduck.present import blocks
from dxduck.present.cells import block
from dxduck.report import canvas, judging, readers
from dxduck.report.document import Paragraph, Part, Picture, Section, Table
from dxduck.report.evidence import ENOUGH_CASES, Evidence, NotApplicableError
from dxduck.report.figures import draw
from dxduck.report.methods import paragraph
from dxduck.validation.built_in import check_names

_MOST_ROWS, _MOST_FURTHER_ROWS = 6000, 100
_MOST_CHANGES = 200
_SUITES_OF_CODES = ("coding", "lists", "profile")  # their faults name no case


def of_reference(evidence: Evidence, everyone: Engine) -> list[Section]:
    specific = (
        (_classifier, _probabilities) if evidence.diagnosis else (_curves, _diagnoses, _missed)
    )
    details = [
        _unaudited(make(evidence)) if evidence.audit else make(evidence) for make in specific
    ]
    return [
        _results(evidence),
        _tests(evidence),
        readers.section(evidence),
        judging.section(evidence, everyone),
        *details,
        _subgroups(evidence),
        _changes(evidence),
    ]


def _unaudited(section: Section) -> Section:
    caution = Paragraph("The audit does not correct this section.", is_caution=True)
    parts = [caution, *section.parts] if section.parts else []
    data = {f"{name} unaudited": rows for name, rows in section.data.items()}
    return replace(section, parts=parts, data=data)


def study(engine: Engine, all_evidence: list[Evidence], case_ids: bool) -> Section:
    sources = inventory.sources(engine)
    columns = ["role", "n_cases", "n_entries", "cutoff", "only", "rule", "members", "condition"]
    parts: list[Part] = [Table(block(sources, ["source"], columns, "Sources"))]
    cautions = dict.fromkeys(note for each in all_evidence for note in each.cautions)
    parts += [Paragraph(note, is_caution=True) for note in cautions]
    if not any(pair.n_unscored for each in all_evidence for pair in each.pairs):
        parts.append(Paragraph("No case is left unscored."))
    files = engine.query("analysis.files").drop_duplicates("file_id")
    for file, n in zip(files["file"], files["n_filtered"], strict=True):
        parts += [Paragraph(f"A row filter left out {n:,} rows of {file}.")] if n else []

    profile = engine.query("report.profile")
    lengths = ["n_with_diagnosis", "share"]
    if not all(each.diagnosis for each in all_evidence):
        lengths += ["n_diagnoses", "shortest", "mean_list_length", "longest"]
    title = (
        "Scored cases with a diagnosis, and list lengths" if len(lengths) > 2 else "Positive cases"
    )
    if len(profile):
        parts.append(Table(block(profile, ["source"], lengths, title), statement("report.profile")))

    findings = _validation(engine, case_ids)
    if len(findings):
        columns = ["severity", "n_faults", "examples", "remedy"]
        parts.append(Table(block(findings, ["check"], columns, "What validation found")))
    elif not notices.validation_notices(engine):
        parts.append(Paragraph("Validation found no fault."))
    data = {
        "sources": sources.drop(columns="loaded_at"),
        "profile": profile,
        "validation": findings,
    }
    return Section("The study", parts, data)


def methods(engine: Engine, all_evidence: list[Evidence]) -> Section:
    files = engine.query("analysis.files").drop_duplicates("file_id")
    files = files.assign(file=files["file"].str.replace(r".*[/\\]", "", regex=True))
    files = files[["file", "kind", "n_rows", "sha256"]].drop_duplicates()
    texts = [
        *notices.cohort_notices(engine),
        *notices.judge_notices(engine),
        *map(paragraph, all_evidence),
    ]
    inputs = Table(block(files, ["file"], ["kind", "n_rows", "sha256"], "Input files"))
    data = {"methods": pd.DataFrame({"methods": texts}), "files": files}
    return Section("Methods", [*map(Paragraph, texts), inputs], data)


def _validation(engine: Engine, case_ids: bool) -> pd.DataFrame:
    rows = engine.query("validation.results")
    rows = rows[rows["status"] == "failed"]
    # A user's own suite may check any column, so only dxduck's name their values.
    of_codes = [(suite, name) for suite in _SUITES_OF_CODES for name in check_names(suite)]
    is_safe = rows.set_index(["suite", "check_name"]).index.isin(of_codes) | case_ids

    def examples(values: "pd.Series[str]") -> str:
        return "; ".join(values.dropna().unique()[:3])

    shown = rows["value"].fillna(rows["detail"][rows["suite"] == "profile"]).where(is_safe)
    checks = rows.assign(value=shown).groupby("check_name", sort=False)
    found = checks.agg(
        severity=("severity", "first"),
        n_faults=("n_faults", "first"),
        examples=("value", examples),
        remedy=("remedy", "first"),
    )
    return found.set_axis(found.index.astype(str).str.replace("_", " ")).reset_index(names="check")


def _picture(evidence: Evidence, kind: str, caption: str, aside: str = "") -> list[Part]:
    try:
        figure = draw(kind, evidence)
    except NotApplicableError:
        return []
    return [Picture(kind, canvas.to_bytes(figure, "svg"), figure.get_figwidth(), caption, aside)]


def _results(evidence: Evidence) -> Section:
    sql = evidence.sql("summary", "auc")
    tables: list[Part] = [
        Table(replace(each, note=each.note.replace(notices.WEIGHTED_AREA_CAUTION, "")), sql)
        for each in blocks.summary(evidence.summary)
        if each.title != "Confusion matrix"
    ]
    if not evidence.diagnosis and evidence.estimates["sensitivity"].notna().any():
        guide = (
            "Sensitivity is the share of the reference's diagnoses that a source lists, and PPV "
            "the share of its listed diagnoses that are right. Comprehensiveness and relevance "
            "are the same shares, taken case by case and then averaged."
        )
        tables.insert(0, Paragraph(guide))
    for note in filter(None, evidence.summary["note"].unique()):
        sources = listed(evidence.summary["source"][evidence.summary["note"] == note], most=3)
        tables.append(Paragraph(f"Intervals of {sources}: {note}.", is_caution=True))
    confusion = _picture(
        evidence, "confusion", "Confusion matrices at the cut-off, shaded by column."
    )
    return Section("Results", [*tables, *confusion], {"summary": evidence.summary})


def _tests(evidence: Evidence) -> Section:
    if evidence.tests.empty:
        return Section("Differences", [])
    guide = "Each test pairs the two sources by case. Holm's p allows for all the tests here."
    if not evidence.tests_all_pairs:
        guide += " The leading source is set against each of the others."
    if evidence.leaderboard:
        guide += " The leaderboard corrects over its own tests, and the findings follow it."
    rows = evidence.tests.drop(columns="diagnosis")
    sql = evidence.sql("case_metrics", "matches")
    tables = [Table(each, sql, is_folded=n > 2) for n, each in enumerate(blocks.tests(rows))]
    return Section("Differences", [Paragraph(guide), *tables], {"tests": evidence.tests})


def _curves(evidence: Evidence) -> Section:
    caption = "The weighted ROC. Each point is a source's usual output."
    aside = notices.WEIGHTED_AREA_CAUTION if evidence.estimates["auc"].notna().any() else ""
    parts = [
        *_picture(evidence, "roc", caption, aside),
        *_picture(evidence, "top-k", "Top-k accuracy, over the cases with a reference diagnosis."),
    ]
    return Section("Curves", parts, {"top-k": evidence.top_k})


def _diagnoses(evidence: Evidence) -> Section:
    rows = evidence.diagnoses
    if rows.empty:
        return Section("Diagnoses", [])
    common = rows.sort_values(["n_reference", "diagnosis"], ascending=[False, True], kind="stable")
    note = ""
    if len(rows) > _MOST_ROWS:
        note = f"The {_MOST_ROWS:,} commonest of {len(rows):,} rows; the xlsx report has all."
    keys = ["diagnosis", "label", "source"] if len(evidence.sources) > 1 else ["diagnosis", "label"]
    columns = blocks.metrics_in(
        Shown.DIAGNOSES, ["n_reference", "n_test", "tp", "sensitivity", "ppv"]
    )
    table = block(common.head(_MOST_ROWS), keys, columns, "Each diagnosis", note)
    further = block(
        common.head(_MOST_FURTHER_ROWS),
        keys,
        blocks.metrics_in(Shown.FURTHER),
        "Further measures of the commonest diagnoses",
    )
    caption = (
        f"ROC curves of the commonest diagnoses with at least {ENOUGH_CASES} cases, their number "
        "in brackets."
    )
    parts = [
        Table(table, evidence.sql("diagnosis_metrics", "diagnosis_auc"), is_long=True),
        Table(further, evidence.sql("diagnosis_metrics", "brier"), is_long=True, is_folded=True),
        *_picture(evidence, "diagnosis-rocs", caption),
    ]
    return Section("Diagnoses", parts, {"diagnoses": rows})


def _missed(evidence: Evidence) -> Section:
    rows = evidence.missed
    if rows.empty:
        return Section("Misses", [])
    title = "Each source's most missed diagnoses, and what it said in those cases"
    table = block(rows, ["source", "diagnosis"], ["n_reference", "n_missed", "said_instead"], title)
    parts = [
        *_picture(evidence, "missed", "The diagnoses that are missed most often."),
        Table(table, evidence.sql("confusions"), is_long=len(rows) > 20),
    ]
    return Section("Misses", parts, {"missed": rows})


def _classifier(evidence: Evidence) -> Section:
    options = evidence.options
    cost = f"Cost, if a miss costs {options['cost_fn']:g} and a false alarm {options['cost_fp']:g}."
    parts = [
        *_picture(evidence, "roc", "ROC curves. A point marks a source's cut-off."),
        *_picture(evidence, "pr", "Precision against recall. No skill is the prevalence."),
        *_picture(evidence, "threshold", "Each measure at each threshold."),
        *_picture(evidence, "cost", cost),
    ]
    return Section("Curves", parts)


def _probabilities(evidence: Evidence) -> Section:
    brier = evidence.view("brier")
    if brier.empty:
        return Section("Probabilities", [])
    columns = ["prevalence", "mean_score", "brier", "no_skill_brier"]
    parts = [
        Table(
            block(brier, ["source"], columns, "Brier score (lower is better)"),
            evidence.sql("brier"),
        ),
        *_picture(evidence, "calibration", "Calibration. Larger points hold more cases."),
        *_picture(evidence, "net-benefit", "Net benefit of treating those above each threshold."),
    ]
    data = {name: evidence.view(name) for name in ("brier", "calibration", "net_benefit")}
    return Section("Probabilities", parts, data)


def _subgroups(evidence: Evidence) -> Section:
    rows = evidence.subgroups
    if rows.empty:
        return Section("Subgroups", [])
    last = ["specificity", "auc"] if evidence.diagnosis else ["top1"]
    columns = ["n_cases", "is_small", "sensitivity", "ppv", *last, "sensitivity_gap"]
    if blocks.has_causes(rows):
        columns = ["n_cases", "is_small", "n_causes", *blocks.CAUSES, "top1_gap"]
    if evidence.audit:
        columns = ["n_cases", "n_audited", "is_small", *blocks.AUDITED, f"{evidence.headline}_gap"]
    note = "A gap is the difference from the attribute's largest group. Small: under 30 cases."
    table = block(rows, ["attribute", "group", "source"], columns, "Each subgroup", note)
    caption = "Subgroups of the leading sources, with their intervals and numbers of cases."
    parts = [
        *_picture(evidence, "subgroups", caption),
        Table(table, evidence.sql("subgroup_metrics"), is_folded=True),
    ]
    return Section("Subgroups", parts, {"subgroups": rows})


def _changes(evidence: Evidence) -> Section:
    if evidence.options["diff"] is None:
        return Section("What changed", [])
    engine = evidence.engine
    old, new = against_one_reference(engine, evidence.options["diff"], evidence.reference)
    metrics = diff.metric_changes(engine, old, new, evidence.question, [], None)
    parts: list[Part] = [Table(each) for each in blocks.tests(metrics)]
    data = {"diff": metrics}
    for part in ["diagnoses", "cases"] if evidence.options["case_ids"] else ["diagnoses"]:
        data[f"diff {part}"] = rows = diff.changes(engine, old, new, part)
        if len(rows):
            key, *columns = rows.columns
            note = (
                f"The first {_MOST_CHANGES} of {len(rows):,}." if len(rows) > _MOST_CHANGES else ""
            )
            table = block(rows.head(_MOST_CHANGES), [key], columns, f"Changes in {part}", note)
            parts.append(Table(table, evidence.sql("matches"), is_long=len(rows) > 20))
    return Section("What changed", parts, data)
