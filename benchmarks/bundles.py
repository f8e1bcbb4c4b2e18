"""How much a structure's vector holds, and how long it takes to read it all back."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG, duration, heading, make_book, once, row

KINDS = ("seeded", "stored")
Maker = Callable[[str], Any]


def sequence(size: int, dim: int, length: int, keep: Any = "majority") -> Maker:
    return lambda kind: r9.Sequence(
        make_book(kind, size, dim), RNG.integers(size, size=length), keep=keep
    )


def record(kind: str) -> r9.Record:
    fields = zip(RNG.permutation(600)[:450], RNG.integers(1000, size=450), strict=True)
    return r9.Record(make_book(kind, 600, 10_000), make_book(kind, 1000, 10_000), fields)


def members(size: int, count: int) -> Maker:
    return lambda kind: r9.Set(make_book(kind, size, 10_000), RNG.permutation(size)[:count])


def graph(kind: str) -> r9.Graph:
    edges = np.stack(np.divmod(RNG.permutation(200 * 200)[:400], 200), axis=1)
    return r9.Graph(make_book(kind, 200, 10_000), edges, directed=True)


def vouched(structure: Any) -> set[Any]:
    """The terms that a structure vouches for."""
    match structure:
        case r9.Sequence():
            answers = structure[:]
            return {(at, answers.indices[at]) for at in np.flatnonzero(answers.found)}
        case r9.Record():
            return set(structure.fields())
        case r9.Graph():
            return set(structure.edges())
    return set(structure.members())


def trials(make: Maker, kind: str, flips: float, count: int) -> tuple[float, list[float], int]:
    """The median seconds, each trial's share of right and found terms, and the wrong terms."""
    times, shares, wrong = [], [], 0
    for _ in range(count):
        built = make(kind)
        copy = built.with_vector(r9.flip(built.vector, flips) if flips else built.vector)
        seconds, terms = once(partial(vouched, copy))
        times.append(seconds)
        shares.append(len(terms & vouched(built)) / len(vouched(built)))
        wrong += len(terms - vouched(built))
    return statistics.median(times), shares, wrong


def full() -> None:
    heading("Full bundles, one thread", "Bundle", "Items", "Read whole", "Wrong", "Time")
    for label, make, flips, count, kinds in [
        ("Sequence of 600 over 1,000 items", sequence(1000, 10_000, 600), 0, 5, KINDS),
        ("300, at 10% flips", sequence(1000, 10_000, 300), 0.1, 5, KINDS),
        ("45, at D=1,000", sequence(1000, 1000, 45), 0, 50, KINDS),
        ("Record of 450 fields, 600 roles", record, 0, 5, KINDS),
        ("Set of 500 among 1,000", members(1000, 500), 0, 10, KINDS),
        ("Set of 400 among 20,000", members(20_000, 400), 0, 10, KINDS),
        ("Directed graph of 400 edges, 200 nodes", graph, 0, 10, KINDS),
        ("Sum of 371 over 5 items, D=500", sequence(5, 500, 371, "sum"), 0, 50, KINDS[1:]),
        ("Sum of 197 over 15", sequence(15, 500, 197, "sum"), 0, 50, KINDS[1:]),
        ("Sum of 101 over 100", sequence(100, 500, 101, "sum"), 0, 50, KINDS[1:]),
    ]:
        for kind in kinds:
            seconds, shares, wrong = trials(make, kind, flips, count)
            row(label, kind, f"{shares.count(1)} of {count}", wrong, duration(seconds))


def limit() -> None:
    heading("Sequences over 1,000 seeded items, D=1,000", "Symbols", "Right and found", "Wrong")
    for length in (50, 60, 65, 70, 75, 80, 100, 200):
        _, shares, wrong = trials(sequence(1000, 1000, length), "seeded", 0, 10)
        row(length, f"{np.mean(shares):.0%}", wrong)


def memory() -> None:
    heading("Symbols that a memory recalls 90% of the time", "D", "Clip", "Alone", "Together")
    for dim, clip in [(1000, 3), (1000, 7), (1000, 15), (4000, 15)]:
        held, count = r9.SequenceMemory(make_book("stored", 27, dim), clip), 2 * clip**2 + 20
        right = np.zeros((2, count))
        for _ in range(100):
            stream = RNG.integers(27, size=4 * count)
            held.push(stream)
            right += [
                held.last(count, together=each).indices == stream[-count:] for each in (False, True)
            ]
        row(f"{dim:,}", clip, *np.sum(right >= 90, axis=1))


if __name__ == "__main__":
    r9.set_threads(1)
    parts = {each.__name__: each for each in (full, limit, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
