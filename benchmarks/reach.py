"""A map of noise against search space: what `method="auto"` solves in a second on one thread."""

from __future__ import annotations

from collections import Counter

import rule90 as r9
from harness import heading, make_book, products, row

FLIPS = [0, 0.1, 0.2, 0.3, 0.35, 0.4]
TRIALS = 10


def cell(kind: str, size: int, flips: float) -> str:
    """How many were solved, and by what most often. Three misses at the start end it."""
    books = [make_book(kind, size, 10_000) for _ in range(3)]
    prepared, methods = r9.Factorizer(books), Counter[str]()
    for trial in range(TRIALS):
        if trial == 3 and not methods:
            return "-"
        queries, truth = products(books, 1, flips)
        answer = r9.factorize(queries, prepared, time_limit=1)
        if answer.found[0] and (answer.indices == truth).all():
            methods[answer.method[0]] += 1
    return f"{methods.total()} {methods.most_common(1)[0][0]}"


if __name__ == "__main__":
    r9.set_threads(1)
    for kind in ["seeded", "stored"]:
        heading(
            f"Solved of {TRIALS}, {kind}, D=10,000", "Space", *(f"{flips:.0%}" for flips in FLIPS)
        )
        for size in [10, 100, 1000, 10_000]:
            row(f"{size:,}^3", *(cell(kind, size, flips) for flips in FLIPS))
