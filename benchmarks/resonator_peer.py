"""A classic resonator on float32 BLAS, for one query, which runs until it has an answer."""

from __future__ import annotations

from functools import reduce

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
ONE = np.float32(1)


def product(books: list[Floats], items: tuple[int, ...]) -> Floats:
    return reduce(np.multiply, (book[item] for book, item in zip(books, items, strict=True)))


def resonate(query: Floats, books: list[Floats], iterations: int = 2000) -> tuple[int, ...] | None:
    """The items whose product stands out in ``query``. It restarts every 40 iterations."""
    rng, bar = np.random.default_rng(0), 8 * np.sqrt(query @ query)
    for start in range(0, iterations, 40):
        weights = [rng.random(len(b), "f4") - 0.5 * (start > 0) for b in books]
        estimates = [np.copysign(ONE, each @ b) for each, b in zip(weights, books, strict=True)]
        residual = reduce(np.multiply, estimates, query)
        for _ in range(40):
            items = []
            for estimate, book in zip(estimates, books, strict=True):
                residual *= estimate
                similarities = book @ residual
                np.copysign(ONE, similarities @ book, out=estimate)
                residual *= estimate
                items.append(int(np.abs(similarities).argmax()))
            if product(books, tuple(items)) @ query > bar:
                return tuple(items)
    return None


def explain_away(total: Floats, books: list[Floats], terms: int) -> set[tuple[int, ...]]:
    """The products of a sum. It is told how many there are, and that their weights are one."""
    found, rest = set(), total.copy()
    for _ in range(terms):
        if items := resonate(rest, books):
            found.add(items)
            rest -= product(books, items)
    return found
