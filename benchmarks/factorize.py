"""`method="auto"` on large search spaces: one query on fresh codebooks, with all its set-up."""

from __future__ import annotations

import statistics
from functools import partial

import rule90 as r9
from harness import duration, heading, make_book, once, products, row


def measure(kind: str, size: int, factors: int, flips: float, trials: int) -> None:
    times, solved, methods = [], 0, set()
    for _ in range(trials):
        books = [make_book(kind, size, 10_000) for _ in range(factors)]
        queries, truth = products(books, 1, flips)
        time, answer = once(partial(r9.factorize, queries, books))
        times.append(time)
        solved += answer.found[0] and (answer.indices == truth).all()
        methods.add(answer.method[0])
    batch, _ = products(books, trials, flips)
    shared = once(partial(r9.factorize, batch, books))[0] / trials
    spread = map(duration, [statistics.mean(times), max(times), shared])
    row(
        kind,
        f"{size:,}^{factors}",
        f"{flips:.0%}",
        "/".join(methods),
        f"{solved} of {trials}",
        *spread,
    )


if __name__ == "__main__":
    r9.set_threads(1)
    columns = [
        "Codebooks",
        "Space",
        "Flips",
        "Method",
        "Solved",
        "Mean",
        "Slowest",
        "Each, in one batch",
    ]
    heading("Auto at D=10,000, one thread", *columns)
    measure("seeded", 256, 3, 0.3, 100)
    measure("seeded", 10_000, 3, 0.3, 100)
    measure("seeded", 1000, 4, 0.3, 100)
    measure("seeded", 100, 6, 0.3, 100)
    measure("seeded", 100_000, 3, 0.3, 10)
    measure("stored", 500, 10, 0, 10)
    measure("stored", 300, 3, 0.2, 100)
