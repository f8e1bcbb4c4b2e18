"""Search, clean-up and factorization at sizes that nothing was tuned to."""

from __future__ import annotations

import statistics
import sys
from functools import partial

import numpy as np
import rule90 as r9
from harness import duration, heading, make_book, once, products, ratio, row, sprint
from search_peers import searches


def search() -> None:
    heading("Search, 30% flips", "Queries of items", "D", "k", "Seeded", "Stored", "Best peer")
    for count, size, dim, k in [
        (1, 27, 10_000, 1),
        (1, 300, 10_000, 1),
        (1, 3_000, 4_099, 5),
        (1, 200_000, 257, 1),
        (1, 200_000, 1_001, 1),
        (1, 50_000, 10_007, 100),
        (5, 20_000, 4_099, 1),
        (16, 20_000, 4_099, 10),
        (100, 20_000, 257, 1),
        (100, 20_000, 1_001, 100),
        (100, 10_000, 10_007, 100),
        (50, 2_000, 100_003, 1),
        (3_000, 27, 10_007, 1),
        (1_000, 500, 2_003, 1),
    ]:
        seeded = r9.Codebook.random(size, dim)
        stored = r9.Codebook.from_array(seeded[:])
        queries, _ = products([seeded], count, 0.3)
        peers = searches(stored[:].to_packed())(queries.to_packed(), k)
        nearest = seeded.nearest(queries, k).distances[:, -1]
        for peer in peers.values():
            assert np.array_equal(r9.hamming(seeded[peer()], queries), nearest)
        calls = [partial(book.nearest, queries, k) for book in (seeded, stored)]
        times = sprint([*calls, *peers.values()])
        best, name = min(zip(times[2:], peers, strict=True))
        ours = (f"{duration(each)} ({ratio(best, each)})" for each in times[:2])
        row(f"{count:,} of {size:,}", f"{dim:,}", k, *ours, f"{name} {duration(best)}")


def seed_lengths() -> None:
    size, dim = 20_000, 10_007
    title = f"{size:,} items at D={dim:,}, 20% flips"
    heading(title, "Seed bits", "Regrow one", "1 query", "100 queries", "Clean up one", "Found")
    for seed_bits in [23, 37, 61, 107, 131, 263, 509, 1_019, 2_000]:
        book = r9.Codebook.random(size, dim, seed_bits=seed_bits)
        queries, _ = products([book], 100, 0.2)
        regrow, one, many, cleanup = sprint(
            [
                partial(book.__getitem__, slice(100)),
                partial(book.nearest, queries[0]),
                partial(book.nearest, queries),
                partial(book.cleanup, queries),
            ]
        )
        times = map(duration, [regrow / 100, one, many, cleanup / 100])
        row(f"{seed_bits:,}", *times, f"{book.cleanup(queries).found.mean():.0%}")


def factorization() -> None:
    title = "One query on fresh codebooks at D=10,007: medians of 5"
    heading(title, "Codebooks", "Seeded, 30% flips", "Stored, no flips", "Stored, 10% flips")
    for sizes in [
        (7, 11),
        (3, 50_000),
        (2_000, 3_000),
        (5, 60, 7_000),
        (90, 110, 130),
        (3, 17, 101, 500),
        (5, 10, 20, 40, 80),
        (12,) * 6,
        (2, 3, 5, 7, 11, 13, 17),
        (6,) * 8,
    ]:
        cells = []
        for kind, flips in [("seeded", 0.3), ("stored", 0.0), ("stored", 0.1)]:
            times, methods, solved = [], [], 0
            for _ in range(5):
                books = [make_book(kind, size, 10_007) for size in sizes]
                query, truth = products(books, 1, flips)
                seconds, answer = once(partial(r9.factorize, query, books))
                times.append(seconds)
                methods += answer.method
                solved += answer.found[0] and np.array_equal(answer.indices, truth)
            missed = "" if solved == 5 else f", {solved} solved"
            cells.append(f"{duration(statistics.median(times))} {statistics.mode(methods)}{missed}")
        row(" x ".join(f"{size:,}" for size in sizes), *cells)


if __name__ == "__main__":
    r9.set_threads(1)
    for table in (search, seed_lengths, factorization):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
