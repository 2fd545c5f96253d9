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
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.exceptions.exceptions import ExpectationNotFoundError
    from great_expectations.expectations.expectation import Expectation
    from great_expectations.expectations.registry import get_expectation_impl
if not sys.modules[_SPARK_CONNECT]:
    del sys.modules[_SPARK_CONNECT]

_PARAMETER = "$PARAMETER"
_MEMBERSHIP = ("expect_column_values_to_be_in_set", "expect_column_values_to_not_be_in_set")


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


def read_suite(path: Path) -> list[Check]:
    """Build each expectation by name: a suite read whole drops misspelled ones in silence."""
    try:
        suite = json.loads(path.read_bytes())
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
            checks.append(_check(str(suite.get("name") or path.stem), number, entry))
        except ExpectationNotFoundError:
            raise DxduckError(f"{place}: there is no type {quoted(entry['type'])}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DxduckError(f"{place} is not valid: {' '.join(str(error).split())}") from None
    return checks


def _check(suite: str, number: int, entry: dict[str, Any]) -> Check:
    meta, kind = entry.get("meta") or {}, entry["type"]
    severity = str(entry.get("severity", "error")).replace("critical", "error")
    table = meta.get("table", "entries")
    require_choice("severity", severity, ("error", "warning", "info"))
    require_choice("table", table, TABLES)
    kwargs = entry.get("kwargs", {})
    parameters = [
        each[_PARAMETER]
        for each in kwargs.values()
        if isinstance(each, dict) and _PARAMETER in each
    ]
    for name in parameters:
        require_choice("parameter", name, PARAMETERS)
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
            raise DxduckError(
                f"Suite {quoted(check.suite)}, {check.name} cannot run on the table "
                f"{quoted(check.table)}, whose columns are {', '.join(rows.columns)}. "
                "Check the column's name and type."
            )
        if outcome.success:
            return rows.iloc[:0]
        if index := outcome.result.get("unexpected_index_list"):
            return rows[rows.index.isin(index)]
        return pd.DataFrame({"value": [f"observed {outcome.result.get('observed_value')}"]})
