"""A DataFrame's columns in the types that DuckDB takes."""

import numpy as np
import pandas as pd

_ONLY_IN_PANDAS = (pd.Period, pd.Interval, complex)


def plain_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        return plain_column(pd.Series(np.asarray(column), column.index))
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = plain_column(pd.Series(column.cat.categories)).array
        cells = categories.take(column.cat.codes.to_numpy(), allow_fill=True)
        return plain_column(pd.Series(cells, column.index))
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype) or column.dtype.kind == "c":
        return column.astype("str")
    if column.dtype == np.dtype(np.float16):
        return column.astype("str").astype(float)
    if column.dtype == np.dtype(object):
        return pd.Series([_plain_cell(cell) for cell in column], column.index, object)
    return column


def _plain_cell(cell: object) -> object:
    if isinstance(cell, np.ndarray):  # DuckDB takes no arrays of text
        return cell.tolist()
    return str(cell) if isinstance(cell, _ONLY_IN_PANDAS) else cell
