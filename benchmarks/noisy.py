"""Noisy products, real queries and sums on stored codebooks, and false verdicts on real values."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG, duration, floats, heading, make_book, once, products, row

DIM = 10_000
TRIALS = 11
UNSOLVABLE = 4000

Books = Sequence[r9.Codebook]
# A query, and the items of each product in it.
Problem = tuple[Any, Any]


def one_flip(books: Books) -> Problem:
    clean, truth = products(books, 1)
    bits = clean.to_bits()
    bits[0, RNG.integers(DIM)] ^= 1
    return r9.Hypervector.from_array(bits), truth


def flips(rate: float, books: Books) -> Problem:
    return products(books, 1, rate)


def real(cosine: float, books: Books) -> Problem:
    clean, truth = products(books, 1)
    return cosine * floats(clean) + (1 - cosine**2) ** 0.5 * RNG.normal(size=DIM), truth


def total(count: int, books: Books) -> Problem:
    terms, truth = products(books, count)
    return floats(terms).sum(0), truth


def majority(count: int, books: Books) -> Problem:
    terms, truth = products(books, count)
    return r9.bundle(terms), truth


CASES: list[tuple[str, int, int, Callable[[Books], Problem]]] = [
    ("One flipped bit", 1000, 4, one_flip),
    ("10% flips", 1000, 4, partial(flips, 0.1)),
    ("20% flips", 1000, 4, partial(flips, 0.2)),
    ("10% flips", 10_000, 3, partial(flips, 0.1)),
    ("30% flips", 1000, 3, partial(flips, 0.3)),
    ("3% flips", 10, 12, partial(flips, 0.03)),
    ("Real, cosine 0.5", 10_000, 3, partial(real, 0.5)),
    ("Real, cosine 0.5", 1000, 4, partial(real, 0.5)),
    ("Real, cosine 0.7", 100_000, 3, partial(real, 0.7)),
    ("A sum of 40", 1000, 3, partial(total, 40)),
    ("A majority of 7", 1000, 3, partial(majority, 7)),
    ("A sum of 8", 10_000, 3, partial(total, 8)),
]


def trial(size: int, factors: int, make: Callable[[Books], Problem]) -> tuple[float, bool]:
    """The seconds of one call on fresh codebooks, and whether it found just the right products."""
    books = [make_book("stored", size, DIM) for _ in range(factors)]
    query, truth = make(books)
    # The cut is there for a network's output, and must not cost a clean sum any term.
    solve = partial(r9.factorize_sum, min_weight=0.1) if len(truth) > 1 else r9.factorize
    seconds, answer = once(partial(solve, query, books))
    return seconds, sorted(answer.indices[answer.found].tolist()) == sorted(truth.tolist())


def unsolvable(books: Books, count: int) -> dict[str, Any]:
    """Real values that are no copy of any product."""
    shape = (count, DIM)
    decoys, spikes = floats(products(books, count)[0]), RNG.random(shape) < 0.005
    foreign = floats(products([*books[1:], make_book("stored", count, DIM)], count)[0])
    return {
        "Gaussian": RNG.normal(size=shape),
        "Cauchy": RNG.standard_cauchy(shape),
        "50 outliers that agree with a product": np.where(
            spikes, 1000 * decoys, RNG.normal(size=shape)
        ),
        "50 values of a product, and zeros": spikes * decoys,
        "A foreign factor, with Cauchy noise": foreign + 0.3 * RNG.standard_cauchy(shape),
    }


if __name__ == "__main__":
    r9.set_threads(1)
    title = f"Single calls on one thread, with set-up, stored codebooks, D={DIM:,}"
    heading(title, "Query", "Space", f"Solved of {TRIALS}", "Median", "Slowest")
    for name, size, factors, make in CASES:
        times, solved = zip(*(trial(size, factors, make) for _ in range(TRIALS)), strict=True)
        median = duration(statistics.median(times))
        row(name, f"{size:,}^{factors}", sum(solved), median, duration(max(times)))

    heading(f"Unsolvable real queries, 30^3, D={DIM:,}", "Query", f"Found of {UNSOLVABLE:,}")
    found: dict[str, int] = {}
    for kind in ["stored", "seeded"] * (UNSOLVABLE // 1000):
        books = [make_book(kind, 30, DIM) for _ in range(3)]
        for name, queries in unsolvable(books, 500).items():
            found[name] = found.get(name, 0) + r9.factorize(queries, books).found.sum()
    for name, count in found.items():
        row(name, count)
