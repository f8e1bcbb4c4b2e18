"""Classification of the rows of tables."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._estimator import Classifier, is_missing
from ._native import _TableModel

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import _Table


class TableClassifier(Classifier):
    """Labels rows of numbers and categories, unscaled. It follows scikit-learn's conventions.

    ``X`` is an array, a list of rows or a pandas frame, whose columns are matched by name. A column
    holds categories if it is mostly text that is not a number, or has pandas' ``category`` type.
    NaN and ``None`` are missing values. Infinity is an error, and so is stray text among numbers.

    Args:
        dim: Bits in a vector.
        seed: The seed of the random patterns, and of the order of the rows.
        epochs: The most passes over the rows. Those after the first refine on the errors.
        bandwidth: How far apart rows can be and still look alike, as a multiple of their spread.
        cost: The most that one row can count. Lower it where labels are noisy.
        categorical: Names or positions of further columns to take as categories.

    >>> rows = [[150, "green"], [170, "red"], [8, "red"], [6, "red"]]
    >>> model = TableClassifier().fit(rows, ["apple", "apple", "cherry", "cherry"])
    >>> model.predict([[9, "red"], [None, "green"]]).tolist()
    ['cherry', 'apple']
    """

    n_features_in_: int
    #: The names of the columns, if it learned from a frame that had names.
    feature_names_in_: NDArray[Any]

    def __init__(
        self,
        *,
        dim: int = 10_000,
        seed: int | None = 0,
        epochs: int = 20,
        bandwidth: float = 1.0,
        cost: float = 3.0,
        categorical: Sequence[str | int] | None = None,
    ) -> None:
        self.dim = dim
        self.seed = seed
        self.epochs = epochs
        self.bandwidth = bandwidth
        self.cost = cost
        self.categorical = categorical

    def _new_model(self) -> _TableModel:
        return _TableModel(self.dim, self.seed, self.epochs, self.bandwidth, self.cost)

    def _adopt(self, model: _TableModel) -> None:
        super()._adopt(model)
        names, categorical = model.columns
        self.n_features_in_ = len(categorical)
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    @classmethod
    def _from_model(cls, model: _TableModel) -> Self:
        names, categorical = model.columns
        keys: Sequence[str | int] = names or range(len(categorical))
        chosen = [key for key, is_chosen in zip(keys, categorical, strict=True) if is_chosen]
        return super()._from_model(model).set_params(categorical=chosen or None)

    def _inputs(self, X: Any, model: _TableModel, learning: bool) -> _Table:
        table, names = _as_table(X)
        (known_names, known), count = model.columns, table.shape[1]
        if known and count != len(known) and not (names and known_names):
            raise ValueError(
                f"X has {count} features, but {type(self).__name__} "
                f"is expecting {len(known)} features as input"
            )
        chosen = set() if known else _places(self.categorical, names, count)
        if not chosen and not any(known) and _is_numeric(table):
            return np.asarray(table, dtype=np.float64), names
        columns = table.T if isinstance(table, np.ndarray) else (each for _, each in table.items())
        return [
            _cells(column, None if known else at in chosen, names[at] if names else at)
            for at, column in enumerate(columns)
        ], names

    def _input_tags(self) -> dict[str, bool]:
        return {"allow_nan": True}


def _as_table(X: Any) -> tuple[Any, list[str] | None]:
    """A pandas frame or an array of rows, and the names of its columns."""
    if hasattr(X, "toarray"):
        raise TypeError("sparse input is not supported: convert it with X.toarray()")
    columns: Any = getattr(X, "columns", ())
    keys = columns.tolist() if hasattr(columns, "tolist") else list(columns)
    names = keys if keys and all(isinstance(key, str) for key in keys) else None
    if keys and hasattr(X, "iloc"):
        return X, names
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data.astype(object))
    array = np.asarray(X)
    if array.dtype.kind == "U":
        array = np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise ValueError(
            f"expected rows and columns, not the shape {array.shape}. Reshape your data"
        )
    if not array.shape[1]:
        raise ValueError(f"0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    return array, names


def _is_numeric(table: Any) -> bool:
    """Whether every column is of plain numbers, so that none needs a look of its own."""
    dtypes = [table.dtype] if isinstance(table, np.ndarray) else set(table.dtypes.tolist())
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)


def _places(keys: Sequence[str | int] | None, names: list[str] | None, count: int) -> set[int]:
    if keys is None:
        return set()
    if isinstance(keys, str):
        raise TypeError("categorical must be a list of columns, not one string")
    places: dict[str | int, int] = {at: at % count for at in range(-count, count)}
    places.update({name: at for at, name in enumerate(names or [])})
    for key in keys:
        if key not in places or isinstance(key, bool | np.bool_):
            raise ValueError(f"categorical has {key!r}, which is no column's name or position")
    return {places[key] for key in keys}


def _cells(
    column: Any, categorical: bool | None, name: str | int
) -> NDArray[np.float64] | list[str]:
    """Numbers, with NaN where one is missing, or categories, with a blank.

    ``categorical`` is ``None`` once the model has columns, since it knows which are categories.
    """
    values = np.asarray(column)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if values.dtype.kind in "mM":
        raise TypeError(f"a column holds {values.dtype}: convert dates and times to numbers")
    if categorical or column.dtype.name == "category":
        return _texts(column)
    if values.dtype.kind in "biuf":
        numbers = values.astype(np.float64, order="C")
    else:
        cells = values.tolist()
        # Text repeats, and failing to read it as a number is slow.
        read = functools.cache(_number)
        parsed = [read(cell) if type(cell) is str else _number(cell) for cell in cells]
        if None in parsed:
            words, row = parsed.count(None), parsed.index(None)
            if categorical is False and 2 * words <= sum(cell == cell for cell in parsed):
                raise ValueError(
                    f"row {row}, column {name!r} is {values[row]!r:.40}, among numbers: "
                    "use NaN for a missing value, or name the column in categorical"
                )
            return _texts(column)
        numbers = np.array(parsed, dtype=np.float64)
    # Large identifiers would lose their last digits.
    return _texts(column) if categorical is None and (abs(numbers) >= 2**53).any() else numbers


def _number(cell: Any) -> float | None:
    try:
        return np.nan if is_missing(cell) else float(cell)
    except OverflowError:
        return np.inf
    except ValueError:
        return None if cell.strip() else np.nan


def _texts(column: Any) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in column.tolist()]


def _text(cell: Any) -> str:
    if is_missing(cell):
        return ""
    return cell.decode() if isinstance(cell, bytes) else str(cell)
