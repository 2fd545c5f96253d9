"""Stata, SPSS and SAS files as rows of text, with value labels and declared missing values."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, log
from dxduck.options.preparing import FileOptions
from dxduck.read.header import fold
from dxduck.read.number_formats import plain, shown

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
SUFFIXES = tuple(_READERS)
# A fixed number of decimals: Stata's %6.2f, SPSS's F6.2, SAS's 6.2. %06.2f, N6 and Z6.2 add zeros.
_FIXED = re.compile(r"(?:(?P<zeros>%0|N|Z)|%-?(?=.*f)|F)?(?P<width>\d+)\.?(?P<decimals>\d{0,2})f?")
Labels = dict[Any, str]


def labelled_rows(
    path: Path, suffix: str, copy: Path, options: FileOptions
) -> tuple[list[str], Iterable[Sequence[str]], set[int]]:
    """Return the headers, the rows, and the columns that labels or formats change."""
    import pyreadstat

    read, encoding = getattr(pyreadstat, _READERS[suffix]), options["encoding"]
    declared = {} if suffix == ".xpt" else {"user_missing": True}
    try:
        _, meta = read(copy, metadataonly=True, encoding=encoding, output_format="dict")
        most_rows = limits.WORKBOOK_CELLS // max(meta.number_columns, 1)
        if (meta.number_rows or 0) > most_rows:
            raise DxduckError(
                f"{path} has more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. "
                "Keep the variables that you need, or save it as CSV."
            )
        columns, meta = read(copy, encoding=encoding, output_format="dict", **declared)
        label_sets = meta.value_labels or (_catalog(path, encoding) if "sas" in suffix else {})
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DxduckError(
            f"{path} is not a sound {suffix} file ({error}). Save it again, or give --encoding."
        ) from None
    except OverflowError:
        raise DxduckError(f"{path} has a date out of range. Correct it.") from None
    if not columns:
        raise DxduckError(f"{path} is empty. It needs a variable and at least one row.")

    stored = set(map(fold, options["stored"]))
    texts, dressed = [], set()
    for index, (header, values) in enumerate(columns.items()):
        bare = _stored_texts(path, header, values, meta)
        seen = bare
        if fold(header) not in stored:
            labels = label_sets.get(meta.variable_to_label.get(header), {})
            seen = _dressed(bare, labels, meta.original_variable_types.get(header) or "")
        if seen != bare:
            dressed.add(index)
        texts.append([seen.get(value, "") for value in values])
    return list(columns), zip(*texts, strict=True), dressed


def _catalog(path: Path, encoding: str | None) -> dict[str, Labels]:
    """SAS keeps value labels in a file of their own."""
    import pyreadstat

    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            log.info("%s: its value labels are taken from %s.", path, catalog)
            return dict(pyreadstat.read_sas7bcat(catalog, encoding=encoding)[1].value_labels)
    return {}


def _stored_texts(path: Path, header: str, values: Sequence[Any], meta: Any) -> Labels:
    """Return the text of each different value that is not missing."""
    present = {value for value in values if value is not None and value == value}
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
    return {
        value: plain(float(str(np.float32(value))) if is_single and type(value) is float else value)
        for value in present - missing
    }


def _dressed(texts: Labels, labels: Labels, display: str) -> Labels:
    numbers = {value: float(text) for value, text in texts.items() if type(value) in (int, float)}
    fixed = _FIXED.fullmatch(display)
    # SPSS shows two decimals unless told otherwise, and case 1 is not case 1.00.
    if fixed and (fixed["zeros"] or not all(number.is_integer() for number in numbers.values())):
        n_decimals = int(fixed["decimals"] or 0)
        n_whole = int(fixed["width"][:3]) - n_decimals - bool(n_decimals) if fixed["zeros"] else 1
        code = f"{'0' * max(n_whole, 1)}.{'0' * n_decimals}"
        texts = texts | {value: shown(number, code) for value, number in numbers.items()}
    return {value: labels.get(value) or text for value, text in texts.items()}
