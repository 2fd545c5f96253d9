"""Refuse the options that do not fit a layout or each other, and mention the harmless ones."""

from collections.abc import Sequence
from math import inf

from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.option_checks import changed
from dxduck.common.unused_options import note_unused
from dxduck.options.declaration import declared
from dxduck.options.preparing import (
    WHOLE_ANSWERS,
    AttributeOptions,
    CaseColumns,
    CodeOptions,
    FileOptions,
    LoadOptions,
)
from dxduck.read.cells.missing import spellings

_LAYOUTS_OF_OPTION = {
    "diagnosis": ("long", "wide", "list", "prose", "choice", "matrix", "scores"),
    "only": ("long", "wide", "list", "prose", "choice", "matrix", "scores", "binary"),
    "rank": ("long", "prose", "choice", "hit-rank"),
    "score": ("long", "wide", "binary"),
    "verdict": ("long", "prose", "choice", "hit-rank"),
    "judge": WHOLE_ANSWERS,
    "judge_kind": WHOLE_ANSWERS,
    "confidence": ("long", "wide", "list", "prose", "choice", "hit-rank"),
    "rank_by_order": ("long",),
    "label": ("long", "list", "prose", "choice", "binary", "counts"),
    "columns": ("long", "list", "prose", "choice", "binary", "hit-rank"),
    "positive": ("binary",),
    "negative": ("binary",),
    "indeterminate": ("binary",),
    "count": ("long", "binary", "hit-rank"),
    "separator": ("list",),
    "options": ("choice",),
    "alternatives": ("long", "wide", "list", "prose", "choice"),
    "blank": ("matrix", "scores"),
}
_LAYOUTS_WITH_DECIMALS = ("long", "wide", "scores", "binary")


def refuse_misfits(options: LoadOptions) -> None:
    layout = options["layout"]
    for name, value in changed(LoadOptions, options).items():
        layouts = _LAYOUTS_OF_OPTION.get(name, (layout,))
        if layout not in layouts and value not in ("none", ("none",), ()):
            raise DxduckError(
                f"{declared(LoadOptions)[name].flag} belongs to --layout {' or '.join(layouts)}, "
                f"not {layout}."
            )
    if options["role"] == "reference" and layout == "hit-rank":
        raise DxduckError("A hit-rank file names no diagnoses, so it cannot be a reference.")
    of_members = options["reader"], options["run"], options["columns"], options["each_file"]
    if sum(each is not None for each in of_members) > 1:
        raise DxduckError(
            "Give only one of --reader, --run, --columns and --each-file; "
            "--source-column takes another column."
        )
    if layout == "counts":
        _refuse_misfits_of_counts(options)
    alternatives = options["alternatives"]
    if alternatives is not None and alternatives in ("", options["separator"]):
        raise DxduckError("--alternatives needs a separator of its own, such as ';'.")
    if options["rank_by_order"] and _names_ranks(options):
        raise DxduckError("Give --rank or --rank-by-order, not both.")
    if _has_two_case_ids(options):
        raise DxduckError("Give --case or --case-by-order, not both.")
    _refuse_misfits_of_answers(options)
    _refuse_two_meanings(options)
    _warn_of_ignored(options, [*options["diagnosis"], *options["rank"], *options["score"]])
    _warn_of_idle(options)


def warn_of_attribute_misfits(options: AttributeOptions) -> None:
    if _has_two_case_ids(options):
        log.warning("Ignored --case: --case-by-order numbers the cases by row.")
    _warn_of_ignored(options, options["attribute"])


def refuse_code_misfits(options: CodeOptions, has_file: bool) -> None:
    if options["judge"] is not None and options["kind"] != "verdicts":
        raise DxduckError("--judge belongs to --kind verdicts.")
    if options["remove"] or not has_file:
        of_files = (*declared(FileOptions), "column", "replace", "min_grade", "force")
        note_unused(CodeOptions, options, of_files, "no file is read")


def _refuse_misfits_of_counts(options: LoadOptions) -> None:
    of_cases = ("case", "case_by_order", "reader", "run", "each_file", "measure", "absent")
    for name in changed(LoadOptions, options):
        if name in (*of_cases, "threshold", "top", "lower_is_better", "role"):
            raise DxduckError(
                f"{declared(LoadOptions)[name].flag} needs a row for each case, and --layout "
                "counts has only a table's totals. --source-column makes each table a source."
            )


def _refuse_misfits_of_answers(options: LoadOptions) -> None:
    has_ranks = _names_ranks(options)
    if options["layout"] != "long" and has_ranks and options["verdict"]:
        raise DxduckError("Give the judge's --rank or its --verdict, not both.")
    if (options["judge"] or options["judge_kind"]) and not (has_ranks or options["verdict"]):
        raise DxduckError("--judge names who gave a --verdict or --rank column. Name that too.")
    is_graded = options["layout"] in WHOLE_ANSWERS and (has_ranks or options["verdict"])
    if options["role"] == "reference" and (
        is_graded or options["measure"] or options["confidence"]
    ):
        raise DxduckError("Only a test source has a grader, a --measure or a --confidence.")
    most = options["confidence_out_of"]
    if most is not None and not (options["confidence"] and 0 < most < inf):
        raise DxduckError("--confidence-out-of is a number above 0, and needs --confidence.")


def _names_ranks(options: LoadOptions) -> bool:
    return tuple(options["rank"]) not in ((), ("none",))


def _has_two_case_ids(options: CaseColumns) -> bool:
    return options["case_by_order"] and options["case"] not in (None, "none")


def _refuse_two_meanings(options: LoadOptions) -> None:
    neither = set(spellings(options["indeterminate"]))
    for flag, words in [
        ("--positive", options["positive"]),
        ("--negative", options["negative"]),
        ("--na", options["na"]),
    ]:
        if both := neither.intersection(word.strip().lower() for word in words):
            raise DxduckError(f"{quoted(min(both))} cannot be both --indeterminate and {flag}.")


def _warn_of_ignored(options: CaseColumns, named: Sequence[str]) -> None:
    for header in named:
        if header in options["ignore"]:
            log.warning(
                "%s is read in spite of --ignore, as another flag names it.", quoted(header)
            )


def _warn_of_idle(options: LoadOptions) -> None:
    """These do no harm, so a script that gives them for every file still runs."""
    layout = options["layout"]
    if tuple(options["rank"]) == ("none",) and layout in ("wide", "list", "prose"):
        log.warning("--rank none changes nothing: in --layout %s, rank is position.", layout)
    if options["dates"] and not options["attribute"]:
        log.warning("--dates changes nothing without --attribute.")
    reads_numbers = options["where"] or options["measure"] or options["confidence"]
    if options["decimal"] and not reads_numbers and layout not in _LAYOUTS_WITH_DECIMALS:
        log.warning("--decimal changes nothing in --layout %s.", layout)
