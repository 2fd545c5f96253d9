"""Stata, SPSS and SAS files as rows of text, with value labels and declared missing values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.options.preparing import FileOptions
from dxduck.read.files.header import fold
from dxduck.read.files.number_formats import plain, shown
from dxduck.read.files.stat_dates import Reading, date_reading
from dxduck.read.files.typed import Rows, Typed

_READERS = {
    ".dta": ("stata", "read_dta"),
    ".sav": ("spss", "read_sav"),
    ".zsav": ("spss", "read_sav"),
    ".por": ("spss", "read_por"),
    ".sas7bdat": ("sas", "read_sas7bdat"),
    ".xpt": ("sas", "read_xport"),
}
SUFFIXES = tuple(_READERS)
# A fixed number of decimals: Stata's %6.2f, SPSS's F6.2, SAS's 6.2. %06.2f, N6 and Z6.2 add zeros.
_FIXED = re.compile(r"(?:(?P<zeros>%0|N|Z)|%-?(?=.*f)|F)?(?P<width>\d+)\.?(?P<decimals>\d{0,2})f?")
Labels = dict[Any, str]


def labelled_rows(path: Path, suffix: str, copy: Path, options: FileOptions) -> Rows:
    program, _ = _READERS[suffix]
    columns, meta = _read(path, suffix, copy, options["encoding"])
    label_sets = meta.value_labels or {}
    if program == "sas" and not label_sets:
        label_sets = _catalog(path, options["encoding"])
    stored = set(map(fold, options["stored"]))
    typed = Typed(str(path), list(columns))
    texts = []
    for index, (header, values) in enumerate(columns.items()):
        display = meta.original_variable_types.get(header) or ""
        bare = seen = _stored_texts(path, header, values, meta)
        problem = None
        if reading := date_reading(program, display):
            bare, problem = _dated(bare, reading)
            seen = bare
        elif fold(header) not in stored:
            labels = _labels(label_sets, meta.variable_to_label.get(header) or display, program)
            seen = _displayed(bare, labels, display)
            problem = _shared_label(seen, bare, labels)
        if seen != bare:
            typed.doubts.dressed.add(index)
        if problem:
            typed.doubts.warnings[index] = f"{path}, column {quoted(header)}: {problem}"
        texts.append([seen.get(value, "") for value in values])
    return Rows(typed, zip(*texts, strict=True))


def _read(path: Path, suffix: str, copy: Path, encoding: str | None) -> tuple[Any, Any]:
    import pyreadstat

    read = partial(getattr(pyreadstat, _READERS[suffix][1]), copy, output_format="dict")
    if suffix != ".por":
        read = partial(read, encoding=encoding)
    declared = {} if suffix in (".xpt", ".por") else {"user_missing": True}
    try:
        _, meta = read(metadataonly=True)
        most_rows = limits.WORKBOOK_CELLS // max(meta.number_columns, 1)
        if (meta.number_rows or 0) > most_rows:
            raise DxduckError(
                f"{path} has more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. "
                "Keep the variables that you need, or save it as CSV."
            )
        columns, meta = read(disable_datetime_conversion=True, **declared)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unsound(path, suffix, error) from None
    if not columns:
        raise DxduckError(f"{path} is empty. It needs a variable and at least one row.")
    return columns, meta


def _unsound(path: Path, suffix: str, error: Exception) -> DxduckError:
    return DxduckError(
        f"{path} is not a sound {suffix} file ({error}). Save it again, or give --encoding."
    )


def _catalog(path: Path, encoding: str | None) -> dict[str, Labels]:
    """SAS keeps value labels in a file of their own."""
    import pyreadstat

    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            log.info("%s: its value labels are taken from %s.", path, catalog)
            try:
                return dict(pyreadstat.read_sas7bcat(catalog, encoding=encoding)[1].value_labels)
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
                raise _unsound(catalog, ".sas7bcat", error) from None
    return {}


def _labels(label_sets: dict[str, Labels], name: str, program: str) -> Labels:
    """SAS names a column's labels with a width, as in WORKSHOP8., and in any letter case."""
    if program != "sas":
        return label_sets.get(name, {})
    bare = name.rstrip("0123456789.").upper()
    return next((labels for key, labels in label_sets.items() if key.upper() == bare), {})


def _dated(texts: Labels, reading: Reading) -> tuple[Labels, str | None]:
    dated = dict(texts)
    unread = []
    for value in texts:
        try:
            dated[value] = value if isinstance(value, str) else plain(reading(value))
        except (OverflowError, ValueError):
            unread.append(texts[value])
    problem = f"{listed(sorted(unread))} is out of range for a date, and is read as that number."
    return dated, problem if unread else None


def _shared_label(seen: Labels, bare: Labels, labels: Labels) -> str | None:
    codes = defaultdict(list)
    for value in seen.keys() & labels.keys():
        codes[seen[value].strip().casefold()].append(value)
    for _, values in sorted(codes.items()):
        if len(values) > 1:
            return (
                f"the codes {listed(sorted(bare[value] for value in values))} share the label "
                f"{quoted(seen[values[0]])}, and so count as one. To keep them apart, give "
                "--stored for every column that holds these codes."
            )
    return None


def _stored_texts(path: Path, header: str, values: Sequence[Any], meta: Any) -> Labels:
    """Return the text of each different value that is not missing."""
    present = {value for value in values if value is not None and value == value}  # not NaN
    ranges = meta.missing_ranges.get(header, [])
    missing = set(meta.missing_user_values.get(header, [])) | {
        value
        for value in present
        for each in ranges
        if isinstance(value, str) == isinstance(each["lo"], str)
        and each["lo"] <= value <= each["hi"]
    }
    if missing and (n_missing := sum(value in missing for value in values)):
        blanks = counted(n_missing, "declared missing value")
        log.info("%s: %r has %s, read as blank.", path, header, blanks)
    # Stata's usual type is single precision, whose 250.1 is 250.100006 as a double.
    is_single = meta.readstat_variable_types[header] == "float"
    texts = {}
    for value in present - missing:
        is_widened = is_single and type(value) is float
        texts[value] = plain(float(str(np.float32(value))) if is_widened else value)
    return texts


def _displayed(texts: Labels, labels: Labels, display: str) -> Labels:
    numbers = {value: float(text) for value, text in texts.items() if type(value) in (int, float)}
    fixed = _FIXED.fullmatch(display)
    # SPSS shows two decimals unless told otherwise, and case 1 is not case 1.00.
    if fixed and (fixed["zeros"] or not all(number.is_integer() for number in numbers.values())):
        n_decimals = int(fixed["decimals"] or 0)
        n_from_point = n_decimals + 1 if n_decimals else 0
        n_whole = int(fixed["width"][:3]) - n_from_point if fixed["zeros"] else 1
        code = f"{'0' * max(n_whole, 1)}.{'0' * n_decimals}"
        texts = texts | {value: shown(number, code) for value, number in numbers.items()}
    return {value: labels.get(value) or text for value, text in texts.items()}
