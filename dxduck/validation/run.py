"""Run the suites on a study, and store what they find."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from string import Template

import pandas as pd

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.progress import tracked
from dxduck.db.database import Database
from dxduck.validation import built_in, tables
from dxduck.validation.spelling import nearest
from dxduck.validation.suites import Check, Validator, cannot_run, read_suite

_MOST_STORED = 1000
_PLACE = ["source", "reference", "file", "file_row", "value"]


def all_checks(users_suites: Sequence[Path]) -> list[Check]:
    """An edited copy of a built-in suite, known by its name and a check's, takes its place."""
    users_checks: dict[tuple[str, str], Check] = {}
    for check in (check for path in users_suites for check in read_suite(path)):
        if users_checks.setdefault((check.suite, check.name), check) is not check:
            raise DxduckError(f"Suite {quoted(check.suite)} has two checks {quoted(check.name)}.")
    checks = []
    for path in built_in.files():
        suite = read_suite(path)
        dropped = [check.name for check in suite if (check.suite, check.name) not in users_checks]
        if len(dropped) == len(suite):
            checks += suite
        else:
            lacking = f", and lacks {listed(dropped)}" if dropped else ""
            log.warning("Your suite %s replaces the built-in one%s.", quoted(path.stem), lacking)
    return [*checks, *users_checks.values()]


def validate(database: Database, checks: Sequence[Check]) -> pd.DataFrame:
    validator = Validator()
    table = cache(partial(tables.read_table, database))
    parameter = cache(partial(tables.read_parameter, database))
    database.run("validation.clear")
    outcomes = []
    for check in tracked(checks, "Validating"):
        parameters = {
            name: values for name in check.parameters if (values := parameter(name)) is not None
        }
        rows = _applicable(check, table(check.table))
        if not check.columns.issubset(rows.columns):
            raise cannot_run(check, rows)
        is_vacuous = rows.empty and check.is_of_rows
        lacks_rows = is_vacuous and check.table not in tables.SUSPECTS
        if lacks_rows or parameters.keys() != set(check.parameters):
            outcomes.append(_outcome(check, "not applicable", 0))
            continue
        failing = rows if is_vacuous else validator.failing(check, rows, parameters)
        n_faults = tables.count_faults(rows, failing)
        outcomes.append(_outcome(check, "failed" if n_faults else "passed", n_faults))
        shown = rows if check.show_all else tables.one_per_fault(check.table, failing)
        if len(shown):
            with database.given(_faults(database, check, shown.head(_MOST_STORED))):
                database.run("validation.add_faults")
    with database.given(pd.DataFrame(outcomes)):
        database.run("validation.add_checks")
    return database.query("validation.results")


def _outcome(check: Check, status: str, n_faults: int) -> dict[str, object]:
    return {
        "suite": check.suite,
        "check_name": check.name,
        "severity": check.severity,
        "status": status,
        "n_faults": n_faults,
        "remedy": check.remedy,
    }


def draft_aliases(database: Database) -> pd.DataFrame:
    """Suggest a code for each text outside the vocabulary, for a person to confirm."""
    vocabulary = database.query("checks.vocabulary")
    if vocabulary.empty:
        raise DxduckError("--draft-aliases needs a vocabulary: `dxduck codes --kind vocabulary`.")
    codes = database.query("checks.codes")
    unknown = codes[codes["in_vocabulary"] == 0].groupby("diagnosis", sort=False)["n_rows"].sum()
    found = nearest(list(unknown.index), vocabulary)
    return pd.DataFrame(
        {
            "alias": unknown.index,
            "code": [near[0] if near else None for near in found],
            "also_near": ["; ".join(near[1:]) for near in found],
            "n_rows": unknown.to_numpy(),
        }
    )


def _applicable(check: Check, rows: pd.DataFrame) -> pd.DataFrame:
    """A null in a reduced table means that the check does not apply to that row."""
    column = getattr(check.expectation, "column", None)
    if column not in rows or "null" in check.expectation.expectation_type:
        return rows
    return rows[rows[column].notna()].infer_objects()


def _faults(database: Database, check: Check, rows: pd.DataFrame) -> pd.DataFrame:
    if "$nearest" in check.detail and "value" in rows:
        found = nearest(list(rows["value"]), database.query("checks.vocabulary"))
        rows = rows.assign(nearest=[listed(near) for near in found])
    column = getattr(check.expectation, "column", None)
    if "value" not in rows and not check.detail and column in rows:
        rows = rows.assign(value=rows[column].astype("str"))
    template = Template(check.detail or "is not as expected")
    details = [template.safe_substitute(row) for row in rows.rename(columns=str).to_dict("records")]  # type: ignore[arg-type]
    place = rows[[name for name in _PLACE if name in rows]].reset_index(drop=True)
    return place.assign(suite=check.suite, check_name=check.name, detail=details)
