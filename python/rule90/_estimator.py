"""What the classifiers share: scikit-learn's conventions, without needing scikit-learn."""

from __future__ import annotations

import copy
import importlib
import inspect
import sys
import warnings
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arrays import as_array
from ._native import Hypervector, _restore
from ._pickling import Portable
from ._routing import Routed

if TYPE_CHECKING:
    from typing_extensions import Self

Keep = Literal["training", "prediction", "one_bit"]

_PARSERS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": "True".__eq__}
_LABEL_TYPES = {"U": "str", "i": "int", "u": "int", "f": "float", "b": "bool"}


def is_missing(value: object) -> bool:
    """Whether a cell is ``None``, NaN, or pandas' ``NA``."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _from_sklearn(name: str, otherwise: type[Exception]) -> Any:
    """scikit-learn's exception, if it is loaded. If not, nobody is waiting to catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def _as_labels(y: ArrayLike | None) -> NDArray[Any]:
    """A flat array of strings, whole numbers or booleans."""
    if y is None:
        raise ValueError("a classifier requires y to be passed, but the target y is None")
    labels = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, _from_sklearn("DataConversionWarning", UserWarning), stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels, not of the shape {labels.shape}")
    if labels.dtype.kind in "OT":
        values = labels.tolist()
        if {type(value) for value in values} not in ({str}, {int}):
            for at, value in enumerate(values):
                if is_missing(value):
                    raise ValueError(f"label {at} is missing: y contains NaN or None")
                if isinstance(value, str) != isinstance(values[0], str):
                    raise ValueError(f"the labels mix {values[0]!r} and {value!r}: use one type")
        labels = np.array(values)
        if labels.dtype.kind == "f" and set(map(type, values)) == {int}:
            raise ValueError("the labels do not fit one type of integer: use strings")
    if labels.dtype.kind not in _LABEL_TYPES:
        raise ValueError(f"Unknown label type {labels.dtype}: use strings or whole numbers")
    if labels.dtype.kind == "f":
        for at in np.flatnonzero(~np.isfinite(labels) | (labels != np.floor(labels)))[:1]:
            raise ValueError(f"label {at} is {labels[at]}: y must be classes, not continuous")
        labels = labels + 0.0  # Minus zero would have a name of its own.
    return labels


def _cast(labels: NDArray[Any], kind: DTypeLike) -> NDArray[Any]:
    """The labels as another type, which must hold each of them exactly."""
    with np.errstate(invalid="ignore"):
        cast = labels.astype(kind, copy=False)
    if cast.dtype.kind == labels.dtype.kind and np.can_cast(labels.dtype, cast.dtype):
        return cast
    for old, new in zip(labels.tolist(), cast.tolist(), strict=True):
        if old != new:
            raise ValueError(f"the label {old} does not fit {cast.dtype}, the type of the others")
    return cast


class Classifier(Portable, Routed):
    """A scikit-learn classifier around a native model, which learning replaces whole."""

    _model: Any
    #: The labels, sorted. Scores and prototypes are in this order.
    classes_: NDArray[Any]
    #: The seed in use, which is a fresh one if ``seed`` is ``None``.
    seed_: int

    def _new_model(self) -> Any:
        raise NotImplementedError

    def _inputs(self, X: Any, model: Any, learning: bool) -> Any:
        raise NotImplementedError

    def _input_tags(self) -> dict[str, bool]:
        raise NotImplementedError

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn the labels ``y`` of ``X``, and forget what was learned before."""
        return self._learn(self._new_model(), X, y, None)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more. New labels can come at any time, and ``classes`` names some in advance."""
        model = self._model if self.__sklearn_is_fitted__() else self._new_model()
        return self._learn(model, X, y, classes)

    def _learn(self, model: Any, X: Any, y: ArrayLike, classes: ArrayLike | None) -> Self:
        inputs, labels = self._inputs(X, model, learning=True), _as_labels(y)
        if not len(labels):
            raise ValueError("there is nothing to learn from: y has 0 samples")
        every = labels
        if classes is not None and len(more := _as_labels(classes)):
            if (more.dtype.kind == "U") != (labels.dtype.kind == "U"):
                raise ValueError(f"y holds {labels.dtype}, and classes {more.dtype}: use one type")
            common = np.result_type(labels, more)
            every = np.concatenate([_cast(labels, common), _cast(more, common)])
        unique, places = np.unique(every, return_inverse=True)
        # 1 and 1.0 are one label, whichever came first.
        kind = _LABEL_TYPES[unique.dtype.kind]
        if {kind, model.label_type} == {"int", "float"}:
            kind = model.label_type
            unique = _cast(unique, kind)
        names = [str(label) for label in unique.tolist()]
        self._adopt(model.learn(inputs, places[: len(labels)].tolist(), (names, kind)))
        return self

    def _adopt(self, model: Any) -> None:
        names, kind = model.labels
        labels = np.array([_PARSERS[kind](name) for name in names])
        self._labels, self._order = labels, np.argsort(labels, kind="stable")
        self._model, self.classes_, self.seed_ = model, labels[self._order], model.settings["seed"]

    @classmethod
    def _from_model(cls, model: Any) -> Self:
        estimator = cls(**model.settings)
        estimator._adopt(model)
        return estimator

    def _fitted(self) -> Any:
        if not self.__sklearn_is_fitted__():
            error = _from_sklearn("NotFittedError", ValueError)
            raise error(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self._model

    def _classify(self, X: Any) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        model = self._fitted()
        classes, scores = model.classify(self._inputs(X, model, learning=False))
        return classes, scores.reshape(len(classes), len(self._order))

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each input. If any has none, the array holds objects, and ``None`` there."""
        classes, _ = self._classify(X)
        labels: NDArray[Any] = self._labels[classes]
        if (classes < 0).any():
            labels = labels.astype(object)
            labels[classes < 0] = None
        return labels

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each input and each of ``classes_``. With two, the second less the first."""
        scores = self._classify(X)[1][:, self._order].astype(np.float64)
        return scores[:, 1] - scores[:, 0] if len(self._order) == 2 else scores

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of inputs that get their label ``y``. One that gets none counts as wrong."""
        predicted, labels = self.predict(X), _as_labels(y)
        if len(labels) != len(predicted) or not len(labels):
            raise ValueError(f"there are {len(labels)} labels for {len(predicted)} inputs")
        if (labels.dtype.kind == "U") != (self.classes_.dtype.kind == "U"):
            raise ValueError(
                f"y holds {labels.dtype}, and the model's labels {self.classes_.dtype}"
            )
        weights = None if sample_weight is None else as_array(sample_weight).astype(np.float64)
        return float(np.average(predicted == labels, weights=weights))

    @property
    def prototypes_(self) -> Hypervector:
        """The one-bit prototype of each of ``classes_``."""
        prototypes: Hypervector = self._fitted().prototypes()
        return prototypes[self._order]

    def shrink(self, keep: Keep) -> Self:
        """A copy for "prediction" alone, with the same results, or with "one_bit" prototypes."""
        small = copy.copy(self)
        small._adopt(self._fitted().shrink(keep))
        return small

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its settings to one file, which ``load`` opens."""
        self._fitted().save(path)

    def __getstate__(self) -> dict[str, Any]:
        saved = {"_model": self._model.to_bytes()} if self.__sklearn_is_fitted__() else {}
        return super().__getstate__() | saved

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._adopt(_restore(state["_model"])._model)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor. They take effect at the next ``fit``."""
        known = self.get_params()
        for name in params.keys() - known.keys():
            raise ValueError(f"Invalid parameter {name!r}: choose from {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{k}={text}" for k, text in shown.items() if text != repr(defaults[k].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(
            estimator_type="classifier",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags(),
            input_tags=utils.InputTags(**self._input_tags()),
        )

    # What scikit-learn before 1.6 goes by.
    _estimator_type = "classifier"
