"""Stage a vocabulary, aliases, parents or verdicts in the temporary table `staged_codes`."""

from collections.abc import Mapping, Sequence

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import CodeOptions
from dxduck.read.cells.table import BadCellError, Column, Origin, Table, sql_cell
from dxduck.read.cells.where import keep_rows
from dxduck.read.checks.qualifiers import check_denied_links
from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.inputs import Data
from dxduck.read.staging import standards, verdict_files

# Each kind's columns, and whether a file must have them.
KINDS = {
    "vocabulary": {"code": True, "label": False, "group": False, "cannot_miss": False},
    "aliases": {"alias": True, "code": True},
    "parents": {"parent": True, "code": True},
    "verdicts": {"case": True, "listed": True, "reference": False, "verdict": True},
}
# A root has no parent, and a draft alias file has no code where nothing was near.
_MAY_BE_BLANK = {("parents", "parent"), ("aliases", "code"), ("verdicts", "verdict")}


def stage_codes(
    database: Database, data: Data, kind: str, options: CodeOptions, is_named: bool
) -> Origin:
    """`is_named` says that the file holds a named person's verdicts."""
    roles = verdict_files.ROLES if is_named else list(KINDS[kind])
    roles = [*roles, "order"] if kind == "vocabulary" else roles
    given = _given_columns([*roles, "label"] if kind in standards.HEADERS else roles, options)
    wanted = {name for role in roles for name in usual_names(_usual(role))}
    headers = [*standards.HEADERS.get(kind, ()), *given.values()]
    table = Table(database, data, options, wanted | set(map(fold, headers)))
    filters = keep_rows(table)
    table.drop_blank_rows()
    if is_named:
        verdict_files.stage_rulings(table, given, options["min_grade"])
    else:
        _stage(table, kind, given, filters)
    log.info("%s: %s.", table.name, table.describe_use())
    database.run("read.finish")
    return table.origin


def _stage(table: Table, kind: str, given: dict[str, str], filters: Sequence[Column]) -> None:
    if kind == "verdicts" and verdict_files.is_of_whole_answers(table, given):
        raise DxduckError(f"{table.name} rules on whole answers. Say whose it is with --judge.")
    if kind == "verdicts" and table.lookup(verdict_files.STAMP_COLUMN):
        raise DxduckError(f"{table.name} is a person's review. Say whose it is with --judge.")
    if kind == "verdicts" and any(fold(column.header) == "grade" for column in table.columns):
        log.warning("%s has grades, which are read only with --judge NAME.", table.name)
    is_links = kind in standards.HEADERS
    label = given.pop("label", None) if is_links else None
    standard = standards.standard_columns(table, kind, given) if is_links else None
    if standard:
        standards.keep_statements(table, kind, standard, filters if given else [])
    columns: Mapping[str, Column | None] = standard or {
        role: (table.require if is_needed else table.find)(
            _usual(role), given.get(role), f"--column {role}=HEADER"
        )
        for role, is_needed in KINDS[kind].items()
    }
    if is_links:
        _stage_labels(table, kind, columns, label, is_standard=bool(standard))
        check_denied_links(table, filters)
    if kind == "vocabulary":
        _stage_orders(table, columns["code"], given.get("order"))
    for role, column in columns.items():
        may_be_blank = not KINDS[kind][role] or (kind, role) in _MAY_BE_BLANK
        if column and not may_be_blank:
            table.check([column], "is_filled", f"the {role}", "Fill it in, or delete the row.")
        if column and role in ("cannot_miss", "verdict"):
            table.check([column], "is_flag", "yes or no", "Correct it.")
        if column and (kind, role) in _MAY_BE_BLANK:
            _count_blanks(table, column, role)
    if standard and kind == "aliases":
        standards.stage_mappings(table, standard)
    else:
        table.run(f"codes.stage_{kind}", {role: sql_cell(c) for role, c in columns.items()})


def _stage_orders(table: Table, code: Column | None, given: str | None) -> None:
    """A column `order` may also hold a taxonomy's rank, or number a whole terminology's rows."""
    order = table.find("order", given, "--column order=HEADER")
    if order:
        [(n_orders,)] = table.run("codes.n_orders", {"order": str(order)})
        try:
            table.check_numbers([order], "Number the classes from the lowest.")
            if n_orders > limits.ORDERED_CLASSES:
                raise BadCellError(
                    f"{table.name}: {quoted(order.header)} has {n_orders:,} values, and the limit "
                    f"of ordered classes is {limits.ORDERED_CLASSES}."
                )
        except BadCellError as error:
            if given:
                raise
            log.warning("%s The column is not read as an order of classes.", error)
            del table.used[order]
            order = None
    table.run("codes.stage_orders", {"code": sql_cell(code), "order": sql_cell(order)})
    for (codes,) in table.run("codes.tied_orders"):
        log.warning(
            "%s: %s have the same order, so the weighted kappas take them as one grade.",
            table.name,
            listed(codes),
        )


def _usual(role: str) -> str:
    """The usual headers of a `label` are a classifier's truth's; a code's label is its name."""
    return "name" if role == "label" else role


def _stage_labels(
    table: Table,
    kind: str,
    links: Mapping[str, Column | None],
    given: str | None,
    is_standard: bool,
) -> None:
    """A plain file's label could be either side's, so it is read only where `given` names it."""
    sides = {"code": links["code"], "other": links["alias" if kind == "aliases" else "parent"]}
    labels = {
        side: standards.label_of(table, column) if is_standard and column and not given else None
        for side, column in sides.items()
    }
    if given:
        labels["code"] = table.find("label", given)
    slots = sides | {f"{side}_label": column for side, column in labels.items()}
    table.run("codes.stage_labels", {slot: sql_cell(column) for slot, column in slots.items()})


def _count_blanks(table: Table, column: Column, role: str) -> None:
    if n_blank := table.run("codes.n_blank", {"cell": str(column)})[0][0]:
        log.info("%s: %s with no %s left out.", table.name, counted(n_blank, "row"), role)


def _given_columns(roles: Sequence[str], options: CodeOptions) -> dict[str, str]:
    given: dict[str, str] = {}
    for setting in options["column"]:
        role, _, header = setting.partition("=")
        role = "label" if role == "name" else role.replace("-", "_")
        if role not in roles or not header:
            raise DxduckError(
                f"--column {quoted(setting)}: write ROLE=HEADER, with a role of {', '.join(roles)}."
            )
        if given.get(role, header) != header:
            log.warning("--column names two columns as the %s; %s is read.", role, quoted(header))
        given[role] = header
    return given
