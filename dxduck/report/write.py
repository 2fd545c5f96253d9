"""Put a report or a figure together, and write it in the format that its name asks for."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from dxduck.analysis import notices
from dxduck.analysis.access import StudyAccess
from dxduck.analysis.audit import Audit, auditors_in, corrected_judges
from dxduck.analysis.selection import against_one_reference, as_list, check_for_panels, select
from dxduck.common.messages import DxduckError, and_list, listed, log, require_choice
from dxduck.common.notes import arranged
from dxduck.common.output import replacing
from dxduck.common.progress import working
from dxduck.common.unused_options import note_unused
from dxduck.db.engine import Engine
from dxduck.options.delivering import ReportOptions
from dxduck.present.formats import one_line
from dxduck.report import words
from dxduck.report.commands import Commands
from dxduck.report.document import Contents, Document
from dxduck.report.evidence import Evidence, Setting
from dxduck.report.figures.kinds import AUDITED, FLOW, KINDS, check_options
from dxduck.report.formats import pages
from dxduck.report.formats.overwriting import refuse_users_file
from dxduck.report.formats.workbook import write_workbook
from dxduck.report.sections import flow, order

if TYPE_CHECKING:  # a page needs no matplotlib, which is slow to import
    from matplotlib.figure import Figure


def write_report(study: StudyAccess, output: Path, options: ReportOptions, file: Path) -> None:
    suffix = output.suffix.lower()
    require_choice("report extension", suffix, (".html", ".docx", ".md", ".xlsx"))
    if options["diagnosis"] is not None:
        raise DxduckError("A report covers every diagnosis; `plot` takes --diagnosis.")
    if not options["claim"]:
        note_unused(ReportOptions, options, ["in_order"], "there is no --claim")
    refuse_users_file(output)
    with (
        replacing(output) as draft,
        study.auditing(options) as audit,
        study.scored(options) as engine,
        study.scored({"where": options["where"], "judge": options["judge"]}) as everyone,
        working("Writing the report"),
    ):
        commands = _commands(study, everyone, options, file)
        setting = Setting(Contents(), commands, everyone, is_whole=suffix == ".xlsx")
        order.fill(setting.contents, _all_evidence(engine, options, audit, setting))
        document = Document(
            title=one_line(options["title"] or f"Diagnostic performance: {file.stem}"),
            warnings=list(map(words.reworded, arranged(notices.study_notices(engine)))),
            sections=setting.contents.sections,
            aliases=_aliases(engine),
        )
        if suffix == ".xlsx":
            write_workbook(document, draft)
        elif suffix == ".docx":
            from dxduck.report.formats.word import write_word

            write_word(document, draft)
        else:
            text = pages.html(document) if suffix == ".html" else pages.markdown(document, output)
            draft.write_text(text, encoding="utf-8", newline="\n")


def _all_evidence(
    engine: Engine, options: ReportOptions, audit: Audit | None, setting: Setting
) -> list[Evidence]:
    pairs = select(engine, options["source"], options["reference"]).shown
    check_for_panels(pairs, options)
    notices.announce(engine, pairs)
    all_evidence = [
        Evidence(
            engine, [each for each in pairs if each.reference == name], options, audit, setting
        )
        for name in dict.fromkeys(pair.reference for pair in pairs)
    ]
    if not any(each.diagnosis for each in all_evidence):
        note_unused(
            ReportOptions, options, ["cost_fn", "cost_fp"], "a report on lists has no costs"
        )
    return all_evidence


def _aliases(engine: Engine) -> dict[str, str]:
    found = defaultdict(list)
    for diagnosis, alias in engine.query("names.aliases").to_numpy():
        found[diagnosis].append(alias)
    return {diagnosis: "; ".join(sorted(aliases)) for diagnosis, aliases in found.items()}


def _commands(study: StudyAccess, everyone: Engine, options: ReportOptions, file: Path) -> Commands:
    conditions = [*study.conditions, *as_list(options["where"])]
    where = " and ".join(f"({each})" if len(conditions) > 1 else each for each in conditions)
    judges = as_list(options["judge"]) or None
    if options["audit"] is not None:  # a command that takes no --audit must leave out the auditor
        auditors = auditors_in(options["audit"])
        judges = corrected_judges(everyone.unrestricted, auditors, judges or [])
    sources = sorted(as_list(options["source"])) or None  # as the report orders equal ones
    selection = {"where": where or None, "judge": judges, "source": sources}
    return Commands(type(study), file.name, {**options, **selection})


def write_plot(
    study: StudyAccess, kind: str, output: Path | None, options: ReportOptions, file: Path
) -> "Figure":
    from dxduck.report.formats import canvas

    extension = "svg" if output is None else output.suffix.lower().removeprefix(".")
    require_choice("figure extension", extension, canvas.FORMATS)
    if options["audit"] is not None and kind not in AUDITED:
        raise DxduckError(f"Of the figures, --audit corrects only {and_list(AUDITED)}.")
    with study.auditing(options) as audit, study.scored(options) as engine:
        pairs = against_one_reference(engine, as_list(options["source"]), options["reference"])
        check_for_panels(pairs, options)
        notices.announce(engine, pairs)
        setting = Setting(Contents(), _commands(study, engine, options, file), engine)
        evidence = Evidence(engine, pairs, options, audit, setting)
        check_options(kind, evidence)
        if kind == FLOW:
            (sources, diagram), *others = flow.diagrams(evidence)
            if others:
                log.warning("This is the flow of %s. --source draws another's.", listed(sources))
            figure = canvas.drawn_diagram(diagram)
        else:
            figure = canvas.drawn(KINDS[kind](evidence))
    if output is not None:
        with replacing(output) as draft:
            draft.write_bytes(canvas.to_bytes(figure, extension))
    return figure
