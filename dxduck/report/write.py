"""Put a report or a figure together, and write it in the format that its name asks for."""

import base64
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from dxduck.analysis import notices
from dxduck.analysis.audit import Audit
from dxduck.analysis.selection import against_one_reference, as_list, select
from dxduck.common.messages import DxduckError, require_choice
from dxduck.common.output import replacing
from dxduck.common.progress import working
from dxduck.db.engine import Engine
from dxduck.options.delivering import ReportOptions
from dxduck.options.unused import note_unused
from dxduck.present.formats import markdown_text, one_line, to_markdown
from dxduck.report import canvas, leaderboard, sections, words
from dxduck.report.document import Document, Picture, Section
from dxduck.report.evidence import Evidence
from dxduck.report.figures import check_options, draw
from dxduck.report.workbook import refuse_other_workbook, write_workbook
from dxduck.study.analysis import Analysis, check_for_panels


def write_report(study: Analysis, output: Path, options: ReportOptions, name: str) -> None:
    suffix = output.suffix.lower()
    require_choice("report extension", suffix, (".html", ".md", ".xlsx"))
    if options["diagnosis"] is not None:
        raise DxduckError("A report covers every diagnosis; `plot` takes --diagnosis.")
    refuse_other_workbook(output)
    with replacing(output) as draft:
        with (
            study.auditing(options) as audit,
            study.scored(options) as engine,
            study.scored({"where": options["where"], "judge": options["judge"]}) as everyone,
            working("Writing the report"),
        ):
            document = _document(engine, everyone, options, name, audit)
        if suffix == ".xlsx":
            write_workbook(document, draft)
        else:
            text = _html(document) if suffix == ".html" else _markdown(document, output)
            draft.write_text(text, encoding="utf-8", newline="\n")


def write_plot(study: Analysis, kind: str, output: Path | None, options: ReportOptions) -> Figure:
    extension = "svg" if output is None else output.suffix.lower().removeprefix(".")
    require_choice("figure extension", extension, canvas.FORMATS)
    if options["audit"] is not None and kind != "subgroups":
        raise DxduckError("Of the figures, --audit corrects only subgroups.")
    with study.auditing(options) as audit, study.scored(options) as engine:
        pairs = against_one_reference(engine, as_list(options["source"]), options["reference"])
        check_for_panels(pairs, options)
        notices.announce(engine, pairs)
        evidence = Evidence(engine, pairs, options, audit)
        check_options(kind, evidence)
        figure = draw(kind, evidence)
    if output is not None:
        with replacing(output) as draft:
            draft.write_bytes(canvas.to_bytes(figure, extension))
    return figure


def _document(
    engine: Engine, everyone: Engine, options: ReportOptions, name: str, audit: Audit | None
) -> Document:
    pairs = select(engine, options["source"], options["reference"]).shown
    check_for_panels(pairs, options)
    notices.announce(engine, pairs)
    all_evidence = [
        Evidence(engine, [pair for pair in pairs if pair.reference == reference], options, audit)
        for reference in dict.fromkeys(pair.reference for pair in pairs)
    ]

    if not any(each.diagnosis for each in all_evidence):
        note_unused(
            ReportOptions, options, ["cost_fn", "cost_fp"], "a report on lists has no costs"
        )

    def titled(section: Section, evidence: Evidence) -> Section:
        suffix = f": {evidence.reference}" if len(all_evidence) > 1 else ""
        return replace(section, title=section.title + suffix)

    body = [titled(leaderboard.section(evidence), evidence) for evidence in all_evidence]
    body.append(sections.study(engine, all_evidence, options["case_ids"]))
    for evidence in all_evidence:
        body += [titled(each, evidence) for each in sections.of_reference(evidence, everyone)]
    body.append(sections.methods(engine, all_evidence))
    return Document(
        title=one_line(options["title"] or f"Diagnostic performance: {name}"),
        findings=[
            *notices.cohort_notices(engine),
            *notices.judge_notices(engine),
            *(sentence for each in all_evidence for sentence in words.findings(each)),
        ],
        warnings=notices.study_notices(engine),
        level=options["level"],
        sections=[section for section in body if section.parts],
    )


def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("dxduck.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _html(document: Document) -> str:
    templates = _templates()
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.filters["commands"] = lambda text: Markup(
        re.sub(r"`(dxduck [a-z -]+)`", r"<code>\1</code>", str(escape(text)))
    )
    page = templates.get_template("report.html").render(document=document)
    return "\n".join(map(one_line, page.split("\n")))


def _markdown(document: Document, output: Path) -> str:
    folder = output.with_name(f"{output.stem}-figures")
    links: list[str] = []

    def link(picture: Picture) -> str:
        file = folder / f"{len(links) + 1}-{picture.name}.svg"
        with replacing(file) as draft:
            draft.write_bytes(picture.svg)
        links.append(quote(f"{folder.name}/{file.name}"))
        return links[-1]

    templates = _templates()
    templates.filters |= {
        "text": markdown_text,
        "table": to_markdown,
        "one_line": one_line,
        "link": link,
    }
    return re.sub(r"\n{3,}", "\n\n", templates.get_template("report.md").render(document=document))
