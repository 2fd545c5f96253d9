"""Read expectation suites, and run one expectation on one table."""

import json
import logging
import os
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dxduck.common.messages import DxduckError, quoted, require_choice
from dxduck.validation.tables import PARAMETERS, TABLES

os.environ["GX_ANALYTICS_ENABLED"] = "false"  # read on import; this is patient data
logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
# Great Expectations tries Spark Connect, whose import ends a notebook's process, with status 0,
# if pyspark is installed without pyarrow. A None in sys.modules makes it an ImportError.
_SPARK_CONNECT = "pyspark.sql.connect"
sys.modules.setdefault(_SPARK_CONNECT, None)  # type: ignore[arg-type]
with warnings.catch_warnings(action="ignore"):
    import great_expectations as gx
    from great_expectations.core.suite_parameters import parse_suite_parameter
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.exceptions.exceptions import (
        ExpectationNotFoundError,
        SuiteParameterError,
    )
    from great_expectations.expectations.expectation import (
        ColumnMapExpectation,
        ColumnPairMapExpectation,
        Expectation,
        MulticolumnMapExpectation,
    )
    from great_expectations.expectations.registry import get_expectation_impl
if not sys.modules[_SPARK_CONNECT]:
    del sys.modules[_SPARK_CONNECT]

_PARAMETER = "$PARAMETER"
_MEMBERSHIP = ("expect_column_values_to_be_in_set", "expect_column_values_to_not_be_in_set")
_OF_ROWS = (ColumnMapExpectation, ColumnPairMapExpectation, MulticolumnMapExpectation)
_KEYS_BEFORE_1_0 = {
    "expectation_suite_name": "name",
    "evaluation_parameters": "suite_parameters",
    "expectation_type": "type",
}


@dataclass(frozen=True)
class Check:
    suite: str
    name: str
    table: str
    severity: str
    detail: str  # a template over the table's columns
    remedy: str
    show_all: bool
    parameters: list[str]
    expectation: Expectation

    @property
    def is_of_rows(self) -> bool:
        """Whether it judges each row, and not a whole column or table."""
        return isinstance(self.expectation, _OF_ROWS)

    @property
    def columns(self) -> set[str]:
        """The columns whose values it reads."""
        keys = ("column", "column_A", "column_B")
        if self.expectation.expectation_type == "expect_column_to_exist":
            return set()
        named = {getattr(self.expectation, key, None) for key in keys}
        if isinstance(self.expectation, MulticolumnMapExpectation):
            named.update(self.expectation.column_list)
        return {name for name in named if name is not None}


def read_suite(path: Path) -> list[Check]:
    """Build each expectation by name: a suite read whole drops misspelled ones in silence."""
    try:
        suite = _in_todays_keys(json.loads(path.read_bytes()))
        entries = list(suite["expectations"])
    except OSError as error:
        raise DxduckError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DxduckError(f"{path} is no JSON suite with a list `expectations`: {error}.") from None
    if not entries:
        raise DxduckError(f"{path} has no expectations, so it would check nothing.")
    checks = []
    for number, entry in enumerate(entries, 1):
        place = f"{path}, expectation {number}"
        try:
            entry = _in_todays_keys(entry)
            name = str(suite.get("name") or path.stem)
            parameters = suite.get("suite_parameters")
            checks.append(_check(name, number, entry, parameters or {}))
        except ExpectationNotFoundError:
            raise DxduckError(f"{place}: there is no type {quoted(entry['type'])}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DxduckError(f"{place} is not valid: {' '.join(str(error).split())}") from None
    return checks


def _in_todays_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {_KEYS_BEFORE_1_0.get(key, key): record[key] for key in {**record}}


def _check(suite: str, number: int, entry: dict[str, Any], given: dict[str, object]) -> Check:
    if "type" not in entry:
        raise DxduckError("it has no `type`.")
    meta = entry.get("meta") or {}
    kind = entry["type"]
    kwargs = dict(entry.get("kwargs", {}))
    severity = _severity(entry.get("severity"), kwargs.pop("severity", None))
    table = meta.get("table", "entries")
    require_choice("table", table, TABLES)
    parameters = []
    for key, value in kwargs.items():
        if isinstance(value, dict) and _PARAMETER in value:
            name = value[_PARAMETER]
            if name in PARAMETERS:
                parameters.append(name)
            else:
                kwargs[key] = _users_parameter(name, given)
    return Check(
        suite=suite,
        name=str(meta.get("name", f"{number}_{kind}")),
        table=table,
        severity=severity,
        detail=str(meta.get("detail", "")),
        remedy=str(meta.get("remedy", "Correct these rows, or change the expectation.")),
        show_all=bool(meta.get("show_all")),
        parameters=parameters,
        expectation=get_expectation_impl(kind)(**kwargs),
    )


def _severity(*stated: object) -> str:
    """It may stand beside `kwargs`, or within them."""
    severities = {str(each).replace("critical", "error") for each in stated if each is not None}
    if len(severities) > 1:
        raise DxduckError("it has two severities, one in `kwargs`. Keep one.")
    severity = next(iter(severities), "error")
    require_choice("severity", severity, ("error", "warning", "info"))
    return severity


def _users_parameter(expression: str, given: dict[str, object]) -> object:
    try:
        return parse_suite_parameter(expression, given)
    except SuiteParameterError:
        raise DxduckError(
            f"Unknown parameter {quoted(expression)}. Give it a value in the suite's "
            f"`suite_parameters`, or choose from {', '.join(PARAMETERS)}."
        ) from None


class Validator:
    def __init__(self) -> None:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("study").add_dataframe_asset("table")
        self._batches = asset.add_batch_definition_whole_dataframe("whole")

    def failing(
        self, check: Check, rows: pd.DataFrame, parameters: dict[str, list[str]]
    ) -> pd.DataFrame:
        """Return the rows at fault; for an expectation on a whole column, what was observed."""
        column = getattr(check.expectation, "column", None)
        if check.expectation.expectation_type in _MEMBERSHIP and column in rows:
            # Great Expectations copies a set a hundred times, so leave out what no row can ask for.
            parameters = {
                name: sorted({*rows[column]} & {*each}) for name, each in parameters.items()
            }
        batch = self._batches.get_batch({"dataframe": rows})
        with warnings.catch_warnings(action="ignore"):
            outcome = batch.validate(
                check.expectation, result_format="COMPLETE", expectation_parameters=parameters
            )
        if not outcome.success and not outcome.result:  # it raised, and was caught
            if len(rows):
                raise cannot_run(check, rows)
            return pd.DataFrame({"value": ["observed no value"]})
        if outcome.success:
            return rows.iloc[:0]
        if index := outcome.result.get("unexpected_index_list"):
            return rows[rows.index.isin(index)]
        return pd.DataFrame({"value": [f"observed {outcome.result.get('observed_value')}"]})


def cannot_run(check: Check, rows: pd.DataFrame) -> DxduckError:
    return DxduckError(
        f"Suite {quoted(check.suite)}, {check.name} cannot run on the table "
        f"{quoted(check.table)}, whose columns are {', '.join(rows.columns)}. "
        "Check the column's name and type."
    )
