"""Give each row of a table its case, as the temporary view `case_rows`."""

from dxduck.common.messages import log, quoted
from dxduck.options.preparing import CaseColumns
from dxduck.read.cells.table import Column, Table, sql_cell
from dxduck.read.files.header import fold, usual_names

_BY_ORDER = "cast(row_number() over (partition by panel, member order by file_row) as text)"


def find_case(
    table: Table, options: CaseColumns, is_numbered: bool = False, may_be_numbered: bool = False
) -> Column | None:
    """Return the case column, or None if cases are numbered by row."""
    for header in options["ignore"]:
        table.named(header, "ignored")
    if is_numbered:
        return None
    if options["case_by_order"]:
        for column in table.unused():
            if fold(column.header) in usual_names("case"):
                table.use(column, "ignored")
        return None
    if may_be_numbered:
        return table.find("case", options["case"])
    return table.require("case", options["case"], otherwise=", or number rows with --case-by-order")


def number_rows(
    table: Table,
    case: Column | None,
    sources: list[Column],
    blank_is_case: bool = False,
    member: Column | None = None,
) -> None:
    """Drop blank rows and name the others. `blank_is_case`: the layout can read a blank row."""
    is_all_read = all(column in table.used for column in table.all_columns)
    keep_blank = case is None and blank_is_case and is_all_read and not (sources or member)
    if n_kept := table.drop_blank_rows(keep_blank):
        log.warning("%s: its %d blank rows count as cases.", table.name, n_kept)
    if case:
        remedy = "Give every row its case (fill down), and delete any row of totals."
        table.check([case], "is_case", "a case id", remedy)
        for (text,) in table.run("read.float_case", {"cell": str(case)}):
            log.warning(
                "%s: case ids are text, so %s is not the %s of another file.",
                table.name,
                quoted(text),
                quoted(text.partition(".")[0]),
            )
    if sources:
        table.check(sources, "is_filled", "a source's name", "Fill it in, or use --where.")
    if member:
        table.check([member], "is_filled", f"a {table.used[member]}", "Fill it in, or use --where.")
    slots = {
        "case": f"trimmed({case})" if case else _BY_ORDER,
        "names": ", ".join(f"trimmed({column})" for column in sources) or "cast(null as text)",
        "member": sql_cell(member),
    }
    table.run("read.name_rows", slots)
