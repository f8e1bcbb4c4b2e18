"""The operations that `survey.py` times.

A module has a small and a large size in `SIZES`, its `CALLS`, and `operands`, which makes the names
that the statements use. It also saves files in the current folder, for the command and for the
module of the same name in `crates/rule90/benches/calls`.
"""

from __future__ import annotations

from dataclasses import dataclass

DIM = 10_007


@dataclass(frozen=True)
class Call:
    python: str | None
    """A statement."""
    peers: dict[str, str]
    """Statements for the same work in other libraries, or for the least that it could take."""
    command: str | None = None
    """The arguments of the command, where `{name}` is an operand."""
