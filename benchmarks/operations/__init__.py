"""The operations that `survey.py` times.

A module has a small and a large size in `SIZES`, its `CALLS`, and `operands`, which makes the names
that the statements use. It also saves, in the current folder, the files that the command reads, as
does the module of the same name in `crates/rule90/benches/calls`.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import rule90 as r9
from numpy.typing import NDArray

DIM = 10_007


@dataclass(frozen=True)
class Call:
    python: str | None
    """A statement."""
    peers: dict[str, str] = field(default_factory=dict)
    """Statements for the same work in other libraries, or for the least that it could take."""
    command: str | None = None
    """The arguments of the command, where `{name}` is an operand."""


def floats(vectors: r9.Hypervector) -> NDArray[np.float32]:
    """Signs in the type that matrix products are fastest in."""
    return vectors.to_signs().astype(np.float32)
