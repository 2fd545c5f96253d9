"""Stage the files of one load as long rows: source, case, diagnosis, rank, score, verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.option_checks import changed
from dxduck.common.progress import working
from dxduck.db.database import Database
from dxduck.metrics.forms import CELLS
from dxduck.options.preparing import WHOLE_ANSWERS, LoadOptions
from dxduck.read.cells.counted import CountedCases, has_unshared_cases
from dxduck.read.cells.missing import MISSING_CODES, warn_of_codes, warn_of_missing
from dxduck.read.cells.rows import find_case, number_rows
from dxduck.read.cells.stars import is_starred, without_stars
from dxduck.read.cells.table import BadCellError, Column, MissingColumnError, Origin, Table
from dxduck.read.cells.where import keep_rows
from dxduck.read.checks.misfits import refuse_misfits
from dxduck.read.checks.qualifiers import check_denied_entries, refuse_wrong_truths
from dxduck.read.checks.repeats import (
    check_lists_across_files,
    check_repeated_lists,
    refuse_merged_origins,
)
from dxduck.read.checks.suggest import likely_layout
from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.inputs import Input, stem_of
from dxduck.read.layouts import LAYOUTS
from dxduck.read.layouts.plan import Plan
from dxduck.read.layouts.truth import with_truth
from dxduck.read.staging.attributes import stage_blanks, stage_columns
from dxduck.read.staging.graders import stage_rulings
from dxduck.read.staging.per_answer import measure_columns, reserve_numbers, stage_numbers


@dataclass(frozen=True)
class StagedFile:
    origin: Origin
    has_ranks: bool
    has_scores: bool
    columns: list[str]
    implied_reference: str | None
    may_disagree: bool  # whether a case has several rows that should say the same
    is_folded: bool  # whether it is staged for `store.folding`
    has_unshared_cases: bool  # whether each of its rows counts cases that no other row has


def stage_files(
    database: Database,
    files: Sequence[Input],
    options: LoadOptions,
    is_first_load: bool = False,
    is_only_load: bool = False,
) -> list[StagedFile]:
    """Take the inputs and options that `gather` gives."""
    refuse_misfits(options)
    stems = [stem_of(data) for data in files]
    is_named = options["source"] or options["source_column"] or _columns_name_sources(options)
    if options["each_file"] and not (is_named and all(stems) and len(set(stems)) == len(stems)):
        raise DxduckError(
            "--each-file needs files with different names, and --source or --source-column."
        )
    if not is_named:
        if None in stems:
            raise DxduckError("A DataFrame has no name. Give source= or source_column=.")
        if len(set(stems)) < len(stems):
            raise DxduckError("Two files have one name. Load each with its own --source.")

    database.run("layouts.start", sign=-1 if options["lower_is_better"] else 1)
    if options["layout"] in WHOLE_ANSWERS:
        database.run("prose.start")
        database.run("answer_rulings.start_graded")
    if options["measure"] or options["confidence"]:
        database.run("per_answer.start")
    roles_with_gaps = ("label", "score") if options["layout"] == "binary" else ()
    staged = []
    counted_cases = CountedCases(database, is_first_load)
    for number, (data, stem) in enumerate(zip(files, stems, strict=True), 1):
        with working(f"Reading {stem or 'the DataFrame'}"):
            table = Table(database, data, options, _wanted(options), roles_with_gaps)
            is_by_column = options["source_column"] or table.source_header
            name = options["source"] or (None if is_by_column else stem)
            member = stem if options["each_file"] else None
            database.run("layouts.start_file", number=number, name=name, member=member)
            table.may_fold = is_first_load and len(files) == 1 and _suits_folding(options)
            is_alone = is_only_load and len(files) == 1
            plan = _stage(table, without_stars(table, options), number, is_alone, counted_cases)
        log.info(
            "%s: %s; %s.", table.name, counted(table.origin.n_rows, "row"), table.describe_use()
        )
        staged.append(
            StagedFile(
                table.origin,
                plan.has_ranks,
                plan.has_scores,
                plan.columns,
                plan.implied_reference,
                may_disagree=(options["layout"] != "long" or plan.implied_reference is not None)
                and (len(files) > 1 or table.has_repeated_cases),
                is_folded=table.is_folded,
                has_unshared_cases=has_unshared_cases(options, "case" in table.used.values()),
            )
        )
        database.run("read.finish")
    if len(staged) > 1 and options["layout"] == "long" and options["role"] != "reference":
        check_lists_across_files(database, [each.origin for each in staged], options)
    if len(staged) > 1 and (options["measure"] or options["confidence"]):
        for case, what in database.run("per_answer.across_files"):
            raise DxduckError(f"The files give case {quoted(case)} two values of {what}. Give one.")
    return staged


def _suits_folding(options: LoadOptions) -> bool:
    others = ("indeterminate", "measure", "only", "role", "absent")
    is_plain = changed(LoadOptions, options).keys().isdisjoint(others)
    return is_plain and options["layout"] in ("binary", "counts")


def _columns_name_sources(options: LoadOptions) -> bool:
    layout = options["layout"]
    if options["columns"] or layout in ("wide", "matrix", "scores"):
        return False
    repeatable = (options["diagnosis"], options["rank"], options["score"])
    return layout == "binary" or any(
        len(set(each)) > 1 or "*" in "".join(each) for each in repeatable
    )


def _wanted(options: LoadOptions) -> set[str]:
    named = [
        options["case"],
        options["label"],
        options["count"],
        options["verdict"],
        options["reader"],
        options["run"],
    ]
    named += [
        *options["diagnosis"],
        *options["rank"],
        *options["score"],
        *options["source_column"],
        *options["ignore"],
        *options["confidence"],
        *options["attribute"],
        *(header for headers in measure_columns(options).values() for header in headers),
    ]
    roles = ["case", "diagnosis", "rank", "score", "label"]
    if options["layout"] in WHOLE_ANSWERS:
        roles.append("answer")
    if options["layout"] == "hit-rank":
        roles.append("verdict")
    if options["layout"] == "counts":
        roles = list(CELLS)
    return {fold(name) for name in named if name and name != "none"} | {
        name for role in roles for name in usual_names(role)
    }


def _stage(
    table: Table,
    options: LoadOptions,
    file_number: int,
    is_alone: bool,
    counted_cases: CountedCases,
) -> Plan:
    is_of_tables = options["layout"] == "counts"
    try:
        filters = keep_rows(table)
        headers = options["source_column"] or [h for h in [table.source_header] if h]
        sources = [table.named(header, "source") for header in headers]
        member = _find_member(table, options)
        _reserve_named(table, options)
        reserve_numbers(table, options)
        count = table.named(options["count"], "count") if options["count"] else None
        attributes = [table.named(header, "attributes") for header in options["attribute"]]
        case = find_case(
            table,
            options,
            is_numbered=is_of_tables,
            may_be_numbered=bool(count)
            or (is_alone and options["layout"] == "binary" and not (sources or member)),
        )
        if options["layout"] in ("matrix", "scores") and not options["diagnosis"]:
            for column in set(filters) - table.used.keys():
                table.use(column, "filter")
        plan = LAYOUTS[options["layout"]](table, options)
        if options["label"] not in (None, "none") and plan.implied_reference is None:
            plan = with_truth(table, str(options["label"]), plan, options["alternatives"])
        number_rows(table, case, sources, plan.blank_is_case, member)
        if count:
            counted_cases.repeat_rows(table, count, case, options)
        plan.stage()
        if options["layout"] in WHOLE_ANSWERS:
            stage_rulings(table, options)
        if options["role"] == "reference" and options["verdict"]:
            refuse_wrong_truths(table, options)
        if options["layout"] in ("long", "wide", "list"):
            check_denied_entries(table, options, plan, filters)
        if options["layout"] == "long":
            refuse_merged_origins(table, options)
            check_repeated_lists(table, options, plan)
        stage_numbers(table, options)
        if attributes:
            stage_columns(table, attributes, options["dates"], file_number)
            if options["replace"]:
                stage_blanks(table, attributes)
    except DxduckError as error:
        raise DxduckError(f"{error}{_other_reading(table, options, error)}") from None
    if options["layout"] in ("long", "wide", "list"):
        warn_of_missing(table.name, "a diagnosis", table.run("layouts.diagnosis_counts"))
    if plan.has_ranks or plan.has_scores:
        warn_of_codes(table.name, table.run("layouts.outlying_codes", codes=list(MISSING_CODES)))
    if case is None and not has_unshared_cases(options, False):
        _count_numbered_cases(table)
    return plan


def _other_reading(table: Table, options: LoadOptions, error: DxduckError) -> str:
    """Say how else the file may be meant: with its rows elsewhere, or else in another layout."""
    if table.hint and table.hint in str(error):
        return ""
    if table.is_guessed:
        return table.hint
    layout = likely_layout(table) if isinstance(error, MissingColumnError | BadCellError) else None
    if layout in ("matrix", "scores") and options["label"]:  # which neither of those takes
        layout = "binary"
    return "" if layout in (None, options["layout"]) else f" The file looks like --layout {layout}."


def _find_member(table: Table, options: LoadOptions) -> Column | None:
    for kind, header in (("reader", options["reader"]), ("run", options["run"])):
        if header is not None:
            if table.lookup(header) in table.used:
                raise DxduckError(f"{quoted(header)} cannot name both the sources and the {kind}s.")
            return table.named(header, kind)
    return None


def _reserve_named(table: Table, options: LoadOptions) -> None:
    """A column that one flag names is not there for another role to find by its usual name."""
    for role, headers in [
        ("rank", options["rank"]),
        ("label", [options["label"]] if options["layout"] != "counts" else []),
        ("verdict", [options["verdict"]] if options["layout"] in WHOLE_ANSWERS else []),
        ("diagnosis", options["diagnosis"] if options["layout"] != "wide" else []),
        ("score", options["score"] if options["layout"] != "wide" else []),
    ]:
        for header in headers:
            if header not in (None, "none") and not is_starred(table, str(header)):
                table.named(str(header), role)


def _count_numbered_cases(table: Table) -> None:
    [(fewest, most)] = table.run(f"{'folding' if table.is_folded else 'layouts'}.cases_per_source")
    if fewest != most:
        raise DxduckError(
            f"{table.name}: its sources have from {fewest:,} to {most:,} rows. "
            "--case-by-order needs them equally long; add a case column."
        )
    table.origin.n_by_order = most
