"""Run the suites on a study, and store what they find."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from string import Template

import pandas as pd

from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.common.progress import tracked
from dxduck.common.resources import EXPECTATIONS
from dxduck.db.database import Database
from dxduck.validation.spelling import nearest
from dxduck.validation.suites import Check, Validator, read_suite
from dxduck.validation.tables import SUSPECTS, read_table

_MOST_STORED = 1000
_PLACE = ["source", "reference", "file", "file_row", "value"]


def all_checks(own_suites: Sequence[Path]) -> list[Check]:
    paths = [*sorted(EXPECTATIONS.glob("*.json")), *own_suites]
    checks: dict[tuple[str, str], Check] = {}
    for check in (check for path in paths for check in read_suite(path)):
        if checks.setdefault((check.suite, check.name), check) is not check:
            raise DxduckError(f"Suite {quoted(check.suite)} has two checks {quoted(check.name)}.")
    return list(checks.values())


def validate(database: Database, checks: Sequence[Check]) -> pd.DataFrame:
    validator, table = Validator(), cache(partial(read_table, database))
    database.run("validation.clear")
    outcomes = []
    for check in tracked(checks, "Validating"):
        rows = _applicable(check, table(check.table))
        failing = validator.failing(check, rows) if len(rows) else rows
        status = "failed" if len(failing) else "passed"
        if rows.empty and check.table not in SUSPECTS:
            status = "not applicable"
        is_capped = "n_all" in failing and len(failing) == len(rows) > 0
        outcomes.append(
            {
                "suite": check.suite,
                "check_name": check.name,
                "severity": check.severity,
                "status": status,
                "n_faults": failing["n_all"].iloc[0] if is_capped else len(failing),
                "remedy": check.remedy,
            }
        )
        if len(shown := (rows if check.show_all else failing).head(_MOST_STORED)):
            with database.given(_faults(database, check, shown)):
                database.run("validation.add_faults")
    with database.given(pd.DataFrame(outcomes)):
        database.run("validation.add_checks")
    return database.query("validation.results")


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
