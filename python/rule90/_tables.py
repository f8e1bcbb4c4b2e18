"""Classification of the rows of tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._estimator import Classifier
from ._frames import Frame, as_frame
from ._native import _TableModel

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import _Table


class TableClassifier(Classifier):
    """Labels rows of numbers, dates and categories, unscaled, by scikit-learn's conventions.

    ``X`` is an array, a list of rows, or a pandas, polars or Arrow frame, whose columns are matched
    by name. A column holds categories if it is mostly text that is no number or date, or has its
    frame's type for them. NaN and ``None`` are missing values. Infinity is an error, and so is
    stray text among numbers.

    A fitted model remembers a sample of its rows for ``partial_fit``, and saves them too.
    ``shrink("prediction")`` gives a copy without them.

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
        frame, (_, known) = as_frame(X), model.columns
        places = list(range(frame.width))
        if known and frame.names is not None:
            places = model.places(frame.names, frame.keyed)
        elif known and frame.width != len(known):
            raise ValueError(
                f"X has {frame.width} features, but {type(self).__name__} "
                f"is expecting {len(known)} features as input"
            )
        if known:
            chosen = {at for at, is_chosen in zip(places, known, strict=True) if is_chosen}
        else:
            chosen = _places(self.categorical, frame) | frame.typed_as_categories()
        names = frame.names and [frame.names[at] for at in places]
        return frame.cells(places, chosen), names, frame.keyed, [] if known else sorted(chosen)

    def _input_tags(self) -> dict[str, bool]:
        return {"allow_nan": True}


def _places(keys: Sequence[str | int] | None, frame: Frame) -> set[int]:
    if isinstance(keys, str):
        raise TypeError("categorical must be a list of columns, not one string")
    places = set()
    for key in () if keys is None else keys:
        is_position = key in range(-frame.width, frame.width)
        if is_position and not isinstance(key, bool | np.bool_):
            places.add(int(key) % frame.width)
        elif (place := _TableModel.place_of(str(key), frame.names or [])) is not None:
            places.add(place)
        else:
            raise ValueError(f"categorical has {key!r}, which is no column's name or position")
    return places
