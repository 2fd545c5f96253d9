"""--query: one SELECT over the table `input`, in a database of its own that can open nothing."""

import re

import duckdb
import pandas as pd

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.database import Database, first_line
from dxduck.read.files.header import is_unnamed
from dxduck.read.files.typed import Part, Typed, as_cells, as_text, check_width, put_texts

_ENDING = re.compile(r";(?:\s|--[^\n']*)*+\Z")  # which DuckDB would take into a subquery
_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # so that the rows of a join or a group come in the same order each time
}


def run_query(database: Database, typed: Typed, query: str) -> Typed:
    """Put the query's rows in the place of the table `typed`."""
    _voice_doubts(typed, query)
    rows = _input(database, typed)
    memory = {"memory_limit": database.value("query.memory_limit")}
    with duckdb.connect(config=_SEALED | memory) as connection:
        sealed = Database(connection)
        with sealed.given(rows):
            sealed.run("query.start")
        sealed.execute(statement("read.macros", blank_na=""), na=[])
        headers, result = _result(sealed, query, typed.name, list(rows.columns))
    put_texts(database, result)
    return Typed(
        typed.name,
        headers,
        typed.sha256,
        parts=[Part(1, f"--query on {typed.name}", 1)],
        source_header=typed.source_header if typed.source_header in headers else None,
        added_headers=typed.added_headers,
        origin_headers=typed.origin_headers,
    )


def _voice_doubts(typed: Typed, query: str) -> None:
    """The query may itself mend a column that some files lack, so nothing is refused."""
    if typed.doubts.errors:
        errors = listed(sorted(set().union(*typed.doubts.errors.values())))
        log.warning("%s has cells with %s, which --query sees as text.", typed.name, errors)
    for index, warning in typed.doubts.warnings.items():
        if "*" in query or typed.headers[index].strip().lower() in query.lower():
            log.warning("%s", warning)


def _input(database: Database, typed: Typed) -> pd.DataFrame:
    cells = ", ".join(f"c{index}" for index in range(len(typed.headers)))
    rows = database.fetch(statement("query.filled_rows", cells=cells), {})
    places = rows.pop("place")
    for index, values in typed.deferred.items():
        rows[f"c{index}"] = pd.Series(as_cells([values[place] for place in places]), dtype=object)
    names = (header.strip() for header in typed.headers)
    return rows.set_axis(
        [f"column{n}" if is_unnamed(name) else name for n, name in enumerate(names, 1)], axis=1
    )


def _result(
    sealed: Database, query: str, name: str, columns: list[str]
) -> tuple[list[str], pd.DataFrame]:
    about_input = f"The table input has the columns {listed(columns, most=20)}, all of them text."
    try:
        sealed.require_query(query)
        result = sealed.connection.sql(_ENDING.sub("", query))
        headers = result.columns
        kinds = [str(kind) for kind in result.types]
        check_width(f"--query on {name}", len(headers))
        result.create("result")
        rows = sealed.fetch(statement("query.as_text", cells=as_text(kinds)), {})
    except duckdb.PermissionException:
        raise DxduckError(
            f"--query reads only the table input, which is {name}, and no other file or address. "
            "To join files, put them in one folder."
        ) from None
    except duckdb.Error as error:
        raise DxduckError(f"--query fails on {name}: {first_line(error)}. {about_input}") from None
    except DxduckError:
        raise DxduckError(f"--query {quoted(query)} is not one SELECT. {about_input}") from None
    if rows.empty:
        raise DxduckError(f"--query gives no rows of {name}. {about_input}")
    return headers, rows
