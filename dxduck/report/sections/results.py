"""The sections on each source's results: its measures, curves, diagnoses and subgroups."""

from dataclasses import replace
from functools import partial

import pandas as pd

from dxduck.analysis import answer_metrics, diff, notices
from dxduck.analysis.compare import main_tests
from dxduck.analysis.kind import Kind
from dxduck.analysis.selection import against_one_reference
from dxduck.analysis.subgroups import SMALL
from dxduck.common.messages import and_list
from dxduck.metrics import registry
from dxduck.metrics.metric import UNAUDITED
from dxduck.metrics.metric import Table as Shown
from dxduck.present import blocks
from dxduck.present.cells import block, in_units
from dxduck.present.leaderboard import omnibus_sentence
from dxduck.report import words
from dxduck.report.commands import OF_INTERVALS
from dxduck.report.document import Figure, Paragraph, Part, Section, Sheet, Table
from dxduck.report.evidence import Evidence
from dxduck.report.figures import classes, forests
from dxduck.report.figures.classifier_figures import of_probabilities
from dxduck.report.figures.kinds import figures
from dxduck.report.sections import differences, judging

_MOST_ROWS, _MOST_FURTHER_ROWS, _MOST_CHANGES = 6000, 100, 200
_MOST_UNSCROLLED = 20
_MOST_NAMED = 3
_TITLES = {
    "Classifiers": "Main measures",
    "Yes/no tests": "Main measures",
    "Ranks": "How high the right diagnosis stands in the lists",
    "Lists": "Length of the lists, and further measures",
    "Weighted ROC": "Areas under the curves",
}
_UNCORRECTED = "The audit does not correct {}, so its values differ from those of the findings."
_UNGRADED = "A measure of grades leaves out the cases with no grade, so it rests on fewer."
_COUNTS = {"tp": "found", "fn": "missed", "fp": "wrongly listed"}


def measures(evidence: Evidence) -> Section:
    rows = evidence.ranked(evidence.summary)
    command = evidence.command("summary", ci=True)
    parts: list[Part] = _ranks(evidence)
    # Cost and confidence have a section of their own.
    of_answers = [
        each.name
        for each in answer_metrics.metrics_of(evidence.pairs)
        if each not in registry.OF_ORDER
    ]
    found = blocks.summary_of(rows.drop(columns=of_answers).reset_index(drop=True), evidence.kind)
    found = [each for each in found if each.title != "Confusion matrix"]
    found.sort(key=lambda each: evidence.headline not in each.headers)
    titles = _TITLES | {blocks.OF_MEMBERS: f"The {evidence.members_are} behind each mean"}
    cautions = _cautions(evidence, rows, {name for each in found for name in each.headers})
    for place, each in enumerate(found):
        title = each.title.replace(f" against {evidence.reference}", "")
        # The area's caution stands by its figure.
        lines = each.note.replace(notices.WEIGHTED_AREA_CAUTION, "").splitlines()
        said = list(map(words.reworded, lines))
        if "auc" in each.headers and "auc_low" not in rows:
            said.append("The command that reproduces this table adds its intervals.")
        table = replace(each.filled, title=titles.get(title, title), note="\n".join(said))
        is_folded = evidence.is_crowded and place > 0
        parts.append(Table(title.lower(), table, command, evidence.labels, is_folded=is_folded))
        for text, metrics in list(cautions.items()):  # each under the first table that it is about
            if not metrics or not metrics.isdisjoint(each.headers):
                parts.append(Paragraph(text, is_caution=True))
                del cautions[text]
    if evidence.diagnosis:
        parts += figures(evidence, "confusion")
    elif _has_classes(evidence) and not (evidence.audit or evidence.is_crowded):
        parts += figures(evidence, "classes")
    return Section("Results", parts, {"summary": evidence.summary})


def _cautions(evidence: Evidence, rows: pd.DataFrame, shown: set[str]) -> dict[str, set[str]]:
    """Word each note once, with its sources, and return the measures that it names."""
    said = {}
    if evidence.diagnosis and rows["n_with_reference"].any() and rows["accuracy"].notna().any():
        said = {text: {"accuracy"} for text in notices.imbalance_notices(evidence.estimates)}
    clauses = partial(differences.clauses, shown=shown)
    notes = rows.assign(note=rows["note"].map(clauses)).explode("note")
    for note, noted in notes.groupby("note", sort=False):
        names = words.in_quotes(noted["source"])
        if len(noted) > _MOST_NAMED:
            names = f"{len(noted)} sources"
        text = words.capital(f"{note}.") if len(noted) == len(rows) else f"For {names}: {note}."
        said[text] = {
            name for name in shown if registry.find(name) and evidence.label(name) in str(note)
        }
    return said


def _has_classes(evidence: Evidence) -> bool:
    has_order = any(pair.has_order for pair in evidence.pairs)
    return evidence.kind.has_classes or evidence.kind.has_causes or has_order


def _ranks(evidence: Evidence) -> list[Part]:
    if (board := evidence.leaderboard) is None:
        return []
    label = evidence.label(evidence.headline)
    rows = board.ranks
    columns = ["estimate", "estimate" + UNAUDITED, "rank", "n_cases", "n_members", "n_audited"]
    omnibus = omnibus_sentence(board).replace(board.metric.label, label)
    note = f"The intervals of the sources' ranks hold for all at once. {omnibus}"
    table = in_units(block(rows, ["source"], columns, f"Ranked by {label}", note), rows)
    labels = evidence.labels | {"estimate": label, "estimate" + UNAUDITED: f"{label}, unaudited"}
    command = evidence.command("leaderboard", metric=evidence.headline)
    return [*judging.floor_caution(evidence), Table("leaderboard", table, command, labels)]


def _of_diagnoses(evidence: Evidence, section: Section) -> Section:
    """Say why a section on single diagnoses does not add up to the findings, where it does not."""
    if blocks.is_cut_elsewhere(evidence.estimates, evidence.kind):
        caution = Paragraph(blocks.AT_CUTOFF, is_caution=True)
        section = replace(section, parts=[caution, *section.parts])
    if not (evidence.audit and section.parts):
        return section
    caution = Paragraph(_UNCORRECTED.format("this section"), is_caution=True)
    data = {f"{name} unaudited": rows for name, rows in section.data.items()}
    return replace(section, parts=[caution, *section.parts], data=data)


def curves(evidence: Evidence) -> Section:
    if evidence.kind.kind == Kind.SCORED:
        return Section("Curves", figures(evidence, "roc", "pr", "threshold", "cost"))
    if evidence.kind.kind != Kind.LISTS:
        return Section("Curves", [])
    parts = figures(evidence, "roc")
    if parts and evidence.audit:
        parts.append(Paragraph(_UNCORRECTED.format("that figure"), is_caution=True))
    if parts and evidence.estimates["auc"].notna().any():
        parts.append(Paragraph(notices.WEIGHTED_AREA_CAUTION, is_caution=True))
    parts += figures(evidence, "top-k")
    return Section("Curves", parts, {"top-k": evidence.top_k})


def probabilities(evidence: Evidence) -> Section:
    is_scored = evidence.kind.kind == Kind.SCORED
    if not (is_scored and any(pair.has_probabilities for pair in evidence.pairs)):
        return Section("Probabilities", [])
    rows, command = evidence.asked("report.brier")
    rows = of_probabilities(evidence, rows)
    columns = ["prevalence", "mean_score", "brier", "no_skill_brier"]
    table = block(evidence.ranked(rows), ["source"], columns, "Brier score (lower is better)")
    parts = [Table("brier", table, command), *figures(evidence, "calibration", "net-benefit")]
    data = {"brier": rows} | {name: evidence.view(name) for name in ("calibration", "net_benefit")}
    return Section("Probabilities", parts if len(rows) else [], data)


def diagnoses(evidence: Evidence) -> Section:
    if evidence.diagnosis or evidence.kind.has_options or (rows := evidence.diagnoses).empty:
        return Section("Diagnoses", [])
    common = evidence.ranked(rows).assign(
        n_most=rows.groupby("diagnosis")["n_reference"].transform("max")
    )
    common = common.sort_values(["n_most", "diagnosis"], ascending=[False, True], kind="stable")
    if evidence.kind.kind == Kind.GRADES:
        places = classes.places(evidence)
        common = common.sort_values("diagnosis", key=lambda names: names.map(places), kind="stable")
    labels = _COUNTS | ({"fp": "wrongly given"} if evidence.kind.has_one_answer else {})
    keys = ["diagnosis", "source"] if len(evidence.sources) > 1 else ["diagnosis"]
    command = evidence.command("diagnoses", audit=None)

    def table(name: str, title: str, columns: list[str], most: int) -> Table:
        # A dash explains itself, but a mean of only some members does not.
        caveats = blocks.caveats(common.head(most), keys, columns).splitlines()
        notes = [words.reworded(each) for each in caveats if blocks.MEMBERS_LEFT_OUT in each]
        if len(rows) > most:
            notes.append(f"The commonest {most:,} of {len(rows):,} rows; the xlsx report has all.")
        shown = block(common.head(most), keys, columns, title, "\n".join(notes))
        cut = max(len(rows) - most, 0)
        return Table(name, shown, command, labels, evidence.names, is_long=True, n_left_out=cut)

    main = blocks.metrics_in(Shown.DIAGNOSES, ["n_reference", *_COUNTS, "sensitivity", "ppv"])
    others = blocks.metrics_in(Shown.FURTHER)
    if evidence.scores_every_diagnosis:
        others += blocks.metrics_in(Shown.CALIBRATION)
    if evidence.kind.has_one_answer:
        others.remove("accuracy")  # on this page that is the share of right answers
    has_curves = evidence.kind.has_class_scores or not evidence.kind.has_one_answer
    if not has_curves:
        main = [name for name in main if name != "auc"]  # of a single answer, it is no curve's
        others = [name for name in others if name != "average_precision"]
    further = table("further", "Further measures of each diagnosis", others, _MOST_FURTHER_ROWS)
    parts = [
        table("diagnoses", "Each diagnosis", main, _MOST_ROWS),
        replace(further, is_folded=True),
        *(figures(evidence, "diagnosis-rocs") if has_curves else []),
    ]
    return _of_diagnoses(evidence, Section("Diagnoses", parts, {"diagnoses": rows}))


def misses(evidence: Evidence) -> Section:
    if evidence.diagnosis or evidence.kind.has_options:
        return Section("Misses", [])
    rows, command = evidence.asked("report.missed")
    if rows.empty:
        return Section("Misses", [])
    title = "Each source's most missed diagnoses, and what it said in those cases"
    columns = ["n_reference", "n_missed", "said_instead"]
    shown = block(evidence.ranked(rows), ["source", "diagnosis"], columns, title)
    is_long = len(rows) > _MOST_UNSCROLLED
    table = Table("misses", shown, command, names=evidence.names, is_long=is_long)
    parts = [*figures(evidence, "missed"), table]
    data = {"missed": rows}
    kinds, command = evidence.asked("ontology.wrong_answers")
    if len(kinds):
        title = "Wrong first answers, by how they stand to the diagnosis in the ontology"
        note = "Siblings have one parent. Unknown: the ontology lacks one of the two names."
        shown = block(evidence.ranked(kinds), ["source"], list(kinds.columns[1:]), title, note)
        parts.append(Table("wrong_answers", shown, command))
        data["wrong answers"] = kinds
    return _of_diagnoses(evidence, Section("Misses", parts, data))


def subgroups(evidence: Evidence) -> Section:
    groups = evidence.groups
    has_areas = evidence.kind.kind != Kind.LISTS
    metrics = forests.subgroup_metrics(evidence)
    if not (found := forests.subgroup_rows(evidence)):
        return Section("Subgroups", [])
    everyone = pd.concat(found, ignore_index=True)
    parts: list[Part] = [Figure("subgroups", forests.of_subgroups(evidence, everyone, metrics))]
    # A yes/no test can be alike in one rate and differ in the other.
    gapped = metrics if evidence.kind.kind == Kind.YES_NO else metrics[:1]
    gaps = [f"{metric}_gap{end}" for metric in gapped for end in ("", "_p")]
    columns = ["n_cases", "n_audited", *metrics, *gaps]
    labels = evidence.labels | {f"{each}_gap": f"{evidence.label(each)} gap" for each in gapped}
    n_ungraded = partial(answer_metrics.n_without, evidence.engine, evidence.pairs)
    fewer = _UNGRADED if any(n_ungraded(evidence.metric(name)) for name in metrics) else ""
    for grouping, rows in zip(groups.groupings, found, strict=True):
        note = fewer
        if small := list(rows.loc[rows["is_small"], "group"].unique()):
            note = f"Under {SMALL} cases, so read with care: {and_list(small)}. {note}".strip()
        title = f"Subgroups by {grouping['by']}"
        ranked = evidence.ranked(rows)
        shown = in_units(block(ranked, ["source", "group"], columns, title, note), ranked)
        command = evidence.command("summary", ci=True, **grouping)
        is_long = len(rows) > _MOST_UNSCROLLED
        parts.append(Table("subgroups", shown, command, labels, is_long=is_long, is_folded=True))

    def sheet() -> pd.DataFrame:
        return pd.concat([groups.summary(each, has_areas) for each in groups.groupings])

    return Section("Subgroups", parts, {"subgroups": sheet})


def changes(evidence: Evidence) -> Section:
    if (versions := evidence.options["diff"]) is None:
        return Section("What changed", [])
    engine = evidence.engine
    old, new = against_one_reference(engine, versions, evidence.reference)
    tests = main_tests(diff.metric_changes(engine, old, new, evidence.question, [], None))
    title = f"From “{old.source}” to “{new.source}”"
    note = differences.notes_of(evidence, tests)
    if tests["p_value"].count() > 1:
        note = f"The corrected p allows for the tests in this table alone.\n{note}".strip()
    shown = differences.of_tests(tests, ["metric"], ["estimate_old", "estimate_new"], title, note)
    parts: list[Part] = [
        Table("changes", shown, evidence.command("diff", *versions), evidence.labels)
    ]
    data: dict[str, Sheet] = {"diff": tests}
    for part in ["diagnoses", "cases"] if evidence.options["case_ids"] else ["diagnoses"]:
        data[f"diff {part}"] = rows = diff.changes(engine, old, new, part)
        if len(rows):
            key, *columns = rows.columns
            note = f"The first {_MOST_CHANGES} of {len(rows):,}."
            note = note if len(rows) > _MOST_CHANGES else ""
            shown = block(rows.head(_MOST_CHANGES), [key], columns, f"Changes in {part}", note)
            command = evidence.command("diff", *versions, show=part, **dict.fromkeys(OF_INTERVALS))
            is_long = len(rows) > _MOST_UNSCROLLED
            table = Table(f"changed {part}", shown, command, {}, evidence.names, is_long)
            parts.append(replace(table, n_left_out=len(rows) - len(shown.rows)))
    return Section("What changed", parts, data)
