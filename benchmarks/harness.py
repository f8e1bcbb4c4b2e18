"""What the benchmarks share: timing, fresh problems and Markdown tables."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rule90 as r9
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / "target/release/rule90"
RNG = np.random.default_rng()


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(runners: dict[str, Callable[[], Any]], rounds: int = 7) -> dict[str, float]:
    """Each runner's median seconds. They take turns, so a drifting machine treats them alike."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds + 1):
        for name, work in runners.items():
            times[name].append(once(work)[0])
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def sprint(
    statements: Sequence[str | Callable[[], Any]],
    names: dict[str, Any] | None = None,
    rounds: int = 5,
) -> list[float]:
    """As ``race``, for work that may be too brief to time one by one, or to wrap in a call."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    counts = [1] * len(timers)
    for _ in range(2):
        counts = [
            1 + int(n * 0.004 / each.timeit(n)) for each, n in zip(timers, counts, strict=True)
        ]
    laps = [
        [each.timeit(n) / n for each, n in zip(timers, counts, strict=True)] for _ in range(rounds)
    ]
    return [statistics.median(times) for times in zip(*laps, strict=True)]


def in_rust(*arguments: object) -> dict[str, float]:
    """The seconds that calls take from Rust: see ``crates/rule90/benches/calls``."""
    command = ["cargo", "bench", "--quiet", "--workspace", "--bench", "calls", "--"]
    output = subprocess.check_output([*command, *map(str, arguments)], text=True, cwd=ROOT)
    lines = (line.split("\t") for line in output.splitlines())
    return {name: float(seconds) for name, seconds in lines}


def process(*words: object) -> Callable[[], Any]:
    """A call that runs a program to its end, and drops what it prints."""
    return partial(subprocess.check_call, list(map(str, words)), stdout=subprocess.DEVNULL)


def duration(seconds: float) -> str:
    """Seconds in three digits and a fitting unit."""
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    scale, unit = next((each for each in units if seconds >= each[0]), units[-1])
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def ratio(slower: float, faster: float) -> str:
    return f"{slower / faster:,.0f}x" if slower >= 20 * faster else f"{slower / faster:.2f}x"


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def make_book(kind: str, size: int, dim: int) -> r9.Codebook:
    """A fresh codebook: "seeded", "named", or "stored" vectors of independent bits."""
    if kind == "named":
        return r9.Codebook.from_names(map(str, range(size)), dim, seed=None)
    if kind == "seeded":
        return r9.Codebook.random(size, dim)
    return r9.Codebook.from_array(r9.Hypervector.random(size, dim))


def products(
    books: Sequence[r9.Codebook], count: int, flips: float = 0.0
) -> tuple[r9.Hypervector, NDArray[np.int64]]:
    """Random products with noise, and the items that they were bound from."""
    truth = np.stack([RNG.integers(len(book), size=count) for book in books], axis=1)
    clean = r9.bind(*(book[truth[:, at]] for at, book in enumerate(books)))
    return r9.flip(clean, flips), truth


def floats(vectors: r9.Hypervector) -> NDArray[np.float32]:
    """Signs in the type that matrix products are fastest in."""
    return vectors.to_signs().astype(np.float32)


def unit(angles: Any) -> Any:
    """The phasors at these angles, by NumPy's quickest way."""
    return np.stack([np.cos(angles), np.sin(angles)], -1).view(np.complex64)[..., 0]


def durably(write: Callable[[str], Any], path: str) -> None:
    """A peer's save with rule90's promise: synced, and only then put in the old file's place."""
    write(f"new-{path}")
    with open(f"new-{path}") as file:
        os.fsync(file.fileno())
    os.replace(f"new-{path}", path)


def again_with_avx2() -> None:
    """Run this script once more at the AVX2 level, which is fixed when a process starts."""
    if r9.simd_level() == "avx512" and "RULE90_SIMD" not in os.environ:
        subprocess.run(
            [sys.executable, *sys.argv], env={**os.environ, "RULE90_SIMD": "avx2"}, check=True
        )
