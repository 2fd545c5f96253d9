"""Write a document as one HTML page, or as Markdown with its figures in a folder."""

import base64
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from dxduck.common.ordering import natural_key
from dxduck.common.output import replacing
from dxduck.common.templating import templates_of
from dxduck.present.formats import markdown_text, one_line, to_markdown
from dxduck.report.document import PRINTED_START, Document, Figure, Picture, Table, anchor
from dxduck.report.figures import diagram
from dxduck.report.formats import geometry, overlaps, paging

_PACKAGE = "dxduck.report.formats"
_LONGEST_NARROW = 24  # letters in a cell
_LONGEST_UNBROKEN = 16  # letters in a name such as gpt_4o
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")


def html(document: Document) -> str:
    templates = templates_of(_PACKAGE)
    templates.globals |= {
        "diagram": diagram,
        "geometry": geometry,
        "overlaps": overlaps,
        "paging": paging,
        "printed_start": PRINTED_START,
    }
    templates.filters |= {
        "anchor": anchor,
        "base64": lambda content: base64.b64encode(content).decode(),
        "prose": lambda text: Markup(_prose(text)),
        "rows": lambda table: Markup("\n".join(_rows(table, document.aliases))),
    }
    return _CONTROLS.sub(" ", templates.get_template("report.html").render(document=document))


def _prose(text: str) -> str:
    """Set a command as code, keep a value whole, and link a mention of a table or figure."""
    text = re.sub(r"`(dxduck [a-z -]+)`", r"<code>\1</code>", escape(text, quote=False))
    text = re.sub(
        r"\([\d.]+–[\d.]+\)|\bp (=|&lt;) [\d.]*\d", r"<span class=whole>\g<0></span>", text
    )
    return re.sub(
        r"\b(Table|Figure) \d+\b",
        lambda label: f'<a href="#{anchor(label[0])}">{label[0]}</a>',
        text,
    )


def _rows(table: Table, aliases: Mapping[str, str]) -> Iterator[str]:
    """A row's first cell carries its other keys, which a phone shows there to keep them in view."""
    block = table.shown
    unsaid = dict(aliases)
    order = _order_of_groups(table)
    for row, raw_row in zip(block.rows, table.block.rows, strict=True):
        cells = []
        for place, column in enumerate(table.block.headers):
            text = row[place]
            raw = raw_row[place]
            is_key = place < block.n_keys
            if block.is_number[place] and not is_key:
                value, _, interval = escape(text).partition(" (")
                cells.append(f"<td>{value}{interval and f' <small>({interval}</small>'}</td>")
                continue
            content = _breakable(text) if is_key else _prose(text)
            attributes = {}
            if column == "diagnosis":
                content += "" if raw in text else f" <small>{escape(raw)}</small>"
                attributes["data-aliases"] = unsaid.pop(raw, "")  # once for each diagnosis
            if column == "group":
                attributes["data-order"] = str(order[raw])
            if place == 0:
                attributes["data-keys"] = " · ".join(filter(None, row[1 : block.n_keys]))
            else:
                attributes["class"] = "key" if is_key else _class_of(column, text)
            cells.append(_element("td" if place else "th", attributes, content))
        yield f"<tr>{''.join(cells)}</tr>"


def _breakable(name: str) -> str:
    """Let a long name with no space wrap, or its table would be wider than paper."""
    if max(map(len, name.split()), default=0) <= _LONGEST_UNBROKEN:
        return escape(name)
    pieces = re.findall(rf"[^_/]{{1,{_LONGEST_NARROW}}}[_/]*|[_/]+", name)
    return "<wbr>".join(map(escape, pieces))


def _order_of_groups(table: Table) -> dict[str, int]:
    """As text, "< 40" and "≥ 65" would both sort before "40 to < 65"."""
    headers = table.block.headers
    groups = {row[headers.index("group")] for row in table.block.rows if "group" in headers}
    return {group: place for place, group in enumerate(sorted(groups, key=natural_key))}


def _class_of(column: str, text: str) -> str:
    if column == "sha256":
        return "sum"
    return "text wide" if len(text) > _LONGEST_NARROW else "text"


def _element(tag: str, attributes: Mapping[str, str], content: str) -> str:
    given = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{given}>{content}</{tag}>"


def markdown(document: Document, output: Path) -> str:
    from dxduck.report.formats import canvas

    folder = output.with_name(f"{output.stem}-figures")

    def link(part: Figure | Picture) -> str:
        file = folder / f"{part.label.split()[-1]}-{part.name}.svg"
        with replacing(file) as draft:
            if isinstance(part, Picture):
                draft.write_bytes(part.svg)
            else:
                draft.write_bytes(canvas.to_bytes(canvas.drawn(part.chart), "svg"))
        return quote(f"{folder.name}/{file.name}")

    templates = templates_of(_PACKAGE)
    templates.filters |= {
        "text": markdown_text,
        "table": to_markdown,
        "one_line": one_line,
        "link": link,
    }
    return re.sub(r"\n{3,}", "\n\n", templates.get_template("report.md").render(document=document))
