"""A DataFrame's columns in the types that DuckDB takes."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_scalar

_ONLY_IN_PANDAS = (pd.Period, pd.Interval, complex)
_MIXED = ("mixed", "mixed-integer")


def plain_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        return plain_column(pd.Series(np.asarray(column), column.index))
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = plain_column(pd.Series(column.cat.categories)).array
        values = categories.take(column.cat.codes.to_numpy(), allow_fill=True)
        return plain_column(pd.Series(values, column.index))
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype) or column.dtype.kind == "c":
        return column.astype("str")
    if column.dtype == np.dtype(np.float16):
        return column.astype("str").astype(float)
    if column.dtype == np.dtype(object):
        cells = pd.Series([_plain_cell(cell) for cell in column], column.index, object)
        cells = cells.where(cells.notna(), None)
        if infer_dtype(cells) in _MIXED and all(map(is_scalar, cells)):
            return cells.astype("str")  # DuckDB refuses a number beside a date, or beside True
        return cells
    return column


def _plain_cell(cell: object) -> object:
    if isinstance(cell, np.ndarray):  # DuckDB takes no arrays of text
        return cell.tolist()
    return str(cell) if isinstance(cell, _ONLY_IN_PANDAS) else cell
