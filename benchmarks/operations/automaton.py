"""Rule 90 itself. NumPy gets planes: a row for each cell, packed over the batch."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
import rule90 as r9
import sympy

from . import DIM, Call

CELLS = 107
SIZES = {
    "1 seed, a ring of 37, and 100 steps of 101 cells": (1, 37, 101, 100),
    "20,000 seeds (200 to decode), a ring of 227, and 2,000 steps of 10,007 cells": (
        20_000,
        227,
        DIM,
        2000,
    ),
}
CALLS = {
    "expand": Call(
        "r9.expand(seeds, DIM)", {"NumPy": "evolve(planes, DIM // CELLS)", "a copy": "u.copy()"}
    ),
    "jump": Call(
        "r9.jump(seeds, 10**12)",
        {"NumPy": "jump(planes, 10**12)", "Python": "[advance(s, CELLS, 10**12) for s in few]"},
    ),
    "evolve": Call("r9.evolve(row, steps)", {"NumPy": "evolve(cells, steps)"}),
    "decode": Call("r9.decode(noisy)", {"NumPy": "decode(heard)"}),
    "cycle_length": Call("r9.cycle_length(ring)", {"SymPy": "cycle_length(ring)"}),
    "randomization_period": Call("r9.randomization_period(ring)", {"SymPy": "cycle_length(ring)"}),
    "plan": Call(
        "r9.plan(DIM, 50 * n)",
        {"Python": "sound_from(CELLS), sound_from(2 * (50 * n).bit_length() + 20)"},
        "plan --dim {DIM} --items {items}",
    ),
}


def step(cells: Any, reach: int, axis: int = 0) -> Any:
    return np.roll(cells, reach, axis) ^ np.roll(cells, -reach, axis)


def evolve(cells: Any, steps: int) -> Any:
    rows = np.empty((steps + 1, len(cells) + 2, *cells.shape[1:]), np.uint8)
    rows[0, 1:-1] = cells
    for row, after in pairwise(rows):
        row[0], row[-1] = row[-2], row[1]
        np.bitwise_xor(row[:-2], row[2:], out=after[1:-1])
    return rows[:, 1:-1]


def reaches(cells: int, steps: int) -> Iterator[int]:
    return (pow(2, digit, cells) for digit in range(steps.bit_length()) if steps >> digit & 1)


def jump(planes: Any, steps: int) -> Any:
    for reach in reaches(CELLS, steps):
        planes = step(planes, reach)
    return planes


def advance(ring: int, cells: int, steps: int) -> int:
    for reach in reaches(cells, steps):
        twice = ring << cells | ring
        ring = (twice >> reach ^ twice >> (cells - reach)) & ((1 << cells) - 1)
    return ring


def decode(heard: Any) -> Any:
    """Two passes of votes, which is enough for all but a few bits. Axes: step, cell and vector."""
    rows = heard
    for _ in range(2):
        votes = heard.copy()
        voters = np.ones((len(rows), 1, 1), np.uint8)
        for scale in (1 << power for power in range(7)):
            votes[scale:] += step(rows[:-scale], scale, 1)
            for way in (scale, -scale):
                votes[:-scale] += np.roll(rows[scale:], way, 1) ^ np.roll(rows[:-scale], 2 * way, 1)
            voters[scale:] += 1
            voters[:-scale] += 2
        rows = (2 * votes > voters).view(np.uint8)
    return rows[0]


def cycle_length(cells: int) -> int:
    """For an odd ring."""
    order = next(j for j in count(1) if pow(2, j, cells) in (1, cells - 1))
    length, start = 2**order - 1, advance(1, cells, 1)
    sympy.factor_cache.cache_clear()
    for prime in sympy.factorint(length):
        while length % prime == 0 and advance(start, cells, length // prime) == start:
            length //= prime
    return length


def sound_from(shortest: int) -> int:
    """The first prime ring whose rows are all different."""

    def rows(cells: int, ring: int = 1) -> Iterator[int]:
        while True:
            yield ring
            twice = ring << cells | ring
            ring = (twice >> 1 ^ twice >> (cells - 1)) & ((1 << cells) - 1)

    primes = filter(sympy.isprime, count(shortest))
    return next(p for p in primes if len(set(islice(rows(p), DIM // p + 1))) > DIM // p)


def operands(n: int, ring: int, width: int, steps: int) -> dict[str, Any]:
    seeds, row = r9.Hypervector.random(n, CELLS), r9.Hypervector.random(None, width)
    grown = r9.expand(seeds, DIM)
    noisy, planes = r9.flip(grown[:200], 0.2), np.packbits(seeds.to_bits().T, 1).copy()
    heard = noisy.to_bits()[:, : DIM // CELLS * CELLS].T.reshape(DIM // CELLS, CELLS, -1).copy()
    few = [int.from_bytes(each.tobytes(), "little") for each in seeds.to_packed()]

    jumped = r9.jump(seeds, 10**12)
    assert np.array_equal(np.unpackbits(jump(planes, 10**12), 1, n).T, jumped.to_bits())
    assert advance(few[0], CELLS, 10**12) == int.from_bytes(jumped[0].to_packed(), "little")
    assert np.array_equal(evolve(row.to_bits(), steps), r9.evolve(row, steps))
    assert (seeds[:200].to_bits() == decode(heard).T).mean() > 0.9
    assert cycle_length(ring) == r9.cycle_length(ring)
    for name, vectors in {"seeds": seeds, "row": row, "noisy": noisy}.items():
        vectors.save(f"{name}.r9")
    return {
        **{"n": n, "items": 50 * n, "ring": ring, "steps": steps, "seeds": seeds, "few": few},
        **{"planes": planes, "u": grown.to_packed(), "row": row, "cells": row.to_bits()},
        **{"noisy": noisy, "heard": heard},
    }
