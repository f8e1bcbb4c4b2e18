"""Pickles that open under NumPy 1 and 2.

NumPy's own pickles name its private modules, which version 2 renamed.
"""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import Self

# Release 0.1.0 left arrays to NumPy, so its pickles may have the new names.
if np.__version__.startswith("1."):
    for _name in ["multiarray", "numeric"]:
        sys.modules.setdefault(
            f"numpy._core.{_name}", importlib.import_module(f"numpy.core.{_name}")
        )


class _PortableArray:
    """Stands for an array in a pickle, and comes out of it as that array."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        array = self.array
        if array.dtype.hasobject:
            return np.array, (portable(array.tolist()), "O")
        return np.ndarray, (array.shape, array.dtype.str, bytearray(array.tobytes()))


def portable(value: Any) -> Any:
    """What to pickle in place of ``value``. NumPy's single numbers become Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return _PortableArray(np.asarray(value)) if value.ndim else value.item()
    if type(value) in (list, tuple):
        return type(value)(map(portable, value))
    if type(value) is dict:
        return {key: portable(each) for key, each in value.items()}
    return value


class Portable:
    """An object whose attributes may hold arrays."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: portable(value) for name, value in vars(self).items()}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
