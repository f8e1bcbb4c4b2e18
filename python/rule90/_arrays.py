"""From other libraries' tensors to NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Types that NumPy lacks. Single precision holds all of their values.
_NARROW_FLOATS = ("bfloat", "float8", "float6", "float4")


def as_array(values: Any) -> NDArray[Any]:
    """``np.asarray``, also for a tensor that needs a gradient, is of bfloat16 or is on a GPU."""
    try:
        array = np.asarray(values)
    except (RuntimeError, TypeError):
        if isinstance(values, list | tuple):
            return np.asarray([as_array(each) for each in values])
        if not hasattr(values, "detach"):
            raise
        array = np.asarray(_plain_tensor(values.detach()))
    # JAX and TensorFlow add such types to NumPy.
    is_added = array.dtype.isbuiltin == 2 and array.dtype.name.startswith(_NARROW_FLOATS)
    return array.astype(np.float32) if is_added else array


def _plain_tensor(tensor: Any) -> Any:
    """The same values in main memory, written out in full, in a type that NumPy has."""
    for step in ["cpu", "to_dense", "resolve_conj", "resolve_neg"]:
        if hasattr(tensor, step):
            tensor = getattr(tensor, step)()
    kind = str(getattr(tensor, "dtype", "")).rpartition(".")[2]
    if kind.startswith(_NARROW_FLOATS):
        return tensor.float()
    return tensor.cfloat() if kind == "complex32" else tensor
