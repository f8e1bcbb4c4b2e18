"""Taking the cells out of arrays and frames. What they mean is settled in Rust."""

from __future__ import annotations

import datetime
import decimal
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import as_array
from ._estimator import is_missing

if TYPE_CHECKING:
    from ._native import _Column

_PLAIN = {str, float, int, bool, type(None)}


@dataclass
class Frame:
    """Any kind of table."""

    width: int
    names: list[str] | None
    #: Whether the names stand for keys that are not all text.
    keyed: bool
    column: Callable[[int], Any]
    #: All of it, where every column is of plain numbers.
    matrix: Any = None

    def cells(self, places: Sequence[int], categorical: set[int]) -> Any:
        """The columns at ``places``, as the native model takes them."""
        is_whole = self.matrix is not None and places == list(range(self.width))
        if is_whole and not categorical:
            return np.asarray(self.matrix, dtype=np.float64)
        return [_cells(self.column(at), at in categorical) for at in places]

    def typed_as_categories(self) -> set[int]:
        """The columns that have pandas', polars' or Arrow's type for categories."""
        if self.matrix is not None:
            return set()
        columns = map(self.column, range(self.width))
        types = (str(each.type if _is_arrow(each) else each.dtype).lower() for each in columns)
        return {at for at, kind in enumerate(types) if kind.startswith(("categor", "enum", "dict"))}


def as_frame(X: Any) -> Frame:
    """A pandas, polars or Arrow frame, an array, or a list of rows."""
    if hasattr(X, "toarray"):
        raise TypeError("sparse input is not supported: convert it with X.toarray()")
    if hasattr(X, "collect_schema") and not hasattr(X, "to_series"):
        raise TypeError("a lazy frame has no rows yet: pass X.collect()")
    if hasattr(X, "iloc") and X.ndim == 2:
        is_numeric = all(map(_is_numeric, set(X.dtypes.tolist())))
        frame = _named(X.columns.tolist(), lambda at: X.iloc[:, at], X if is_numeric else None)
    elif hasattr(X, "to_series") and hasattr(X, "columns"):
        frame = _named(X.columns, X.to_series)
    elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "column_names"):
        frame = _named(X.column_names, X.column)
    elif hasattr(X, "__arrow_c_stream__") and not hasattr(X, "__array__"):
        return as_frame(importlib.import_module("pyarrow").table(X))
    elif isinstance(X, np.ndarray) and (fields := X.dtype.names) and X.ndim == 1:
        frame = _named(fields, lambda at: X[fields[at]])
    else:
        frame = _from_rows(X)
    if not frame.width:
        raise ValueError(f"0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required.")
    return frame


def _named(keys: Sequence[object], column: Callable[[int], Any], matrix: Any = None) -> Frame:
    names, keyed = [str(key) for key in keys], not all(isinstance(key, str) for key in keys)
    # Frames without names that were joined repeat their keys.
    is_usable = not keyed or len(set(names)) == len(names)
    return Frame(len(keys), names if is_usable else None, keyed, column, matrix)


def _from_rows(X: Any) -> Frame:
    keys = list(getattr(X, "columns", ()))
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data.astype(object))
    array = as_array(X)
    # NumPy would make text of numbers beside text, and round large integers beside floats.
    if isinstance(X, list | tuple) and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and _has_large(array))
    ):
        array = np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise ValueError(
            f"expected rows and columns, not the shape {array.shape}. Reshape your data"
        )
    frame = _named(keys, lambda at: array[:, at], array if _is_numeric(array.dtype) else None)
    return replace(frame, width=array.shape[1], names=frame.names or None)


def _is_numeric(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_arrow(column: Any) -> bool:
    return hasattr(column, "to_pylist")


def _has_large(numbers: Any) -> bool:
    """Whether any is an integer that a float may not hold."""
    return bool(((numbers >= 2**53) | (numbers <= -(2**53))).any())


def _cells(column: Any, categorical: bool) -> _Column:
    if _is_arrow(column) and hasattr(column.type, "index_type"):
        column = column.cast(column.type.value_type)
    elif str(getattr(column, "dtype", "")).startswith("period") and not categorical:
        column = column.dt.start_time
    elif getattr(getattr(column, "dtype", None), "tz", None):
        column = column.dt.tz_convert(None)
    values = column.to_numpy(zero_copy_only=False) if _is_arrow(column) else np.asarray(column)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if values.dtype.kind in "mM":
        micros = values.astype(f"{values.dtype.kind}8[us]")
        return (np.where(np.isnat(micros), np.nan, micros.astype(np.int64) / 1e6),)
    if _is_numeric(values.dtype) and values.ndim == 1:
        numbers = values.astype(np.float64)
        if not (categorical and _has_large(numbers)):
            return numbers
    as_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", values.tolist)
    cells = values.tolist() if values.dtype.kind in "OUST" else as_list()
    if set(map(type, cells)) <= _PLAIN:
        return list(cells)
    return [cell if type(cell) in _PLAIN else _plain(cell, categorical) for cell in cells]


def _plain(cell: Any, categorical: bool) -> str | float | None:
    """Any other object, as text or a number."""
    if is_missing(cell) or str(cell) == "NaT":
        return None
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, np.timedelta64):
        return str(cell.astype("m8[us]").item())
    if isinstance(cell, np.integer):
        return int(cell)
    if isinstance(cell, decimal.Decimal) and categorical:
        return f"{cell:f}" if cell == cell.to_integral() else float(cell)
    if hasattr(cell, "start_time") and not categorical:
        return str(cell.start_time)  # pandas' Period.
    is_time = isinstance(cell, datetime.date | datetime.time | datetime.timedelta | np.datetime64)
    if is_time or isinstance(cell, str):
        return str(cell)
    try:
        return float(cell)
    except TypeError:
        if not categorical:
            raise
        return str(cell)
