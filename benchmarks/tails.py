"""How often unrelated expansions come within the limit that vouches for an answer.

Among S answers, a pair may do so with a chance of 10^-6 / S. Pass `cuda` to try 10^12 pairs on a
card, in place of 10^9 on the processor.
"""

from __future__ import annotations

import sys
from typing import Any

import rule90 as r9
from harness import heading, make_book, row

DEVICE: Any = sys.argv[1] if sys.argv[1:] else "cpu"
ITEMS, QUERIES, SPACES = (
    (2**28, 4096, [10**2, 10**4, 10**5]) if DEVICE == "cuda" else (2**22, 256, [1, 10, 100])
)
PAIRS, KEPT = ITEMS * QUERIES, 32

if __name__ == "__main__":
    allowed = (f"S={space:,}: {PAIRS / space / 1e6:,.0f} allowed" for space in SPACES)
    heading(
        f"Pairs within the limit, of {PAIRS:.1e} (in brackets, the limit for independent bits)",
        "N",
        "D",
        *allowed,
    )
    for cells, dim in [(107, 10_000), (107, 2000), (107, 1024), (61, 10_000), (100, 10_000)]:
        book, others = (r9.Codebook.random(size, dim, seed_bits=cells) for size in (ITEMS, QUERIES))
        distances = book.nearest(others[:], KEPT, device=DEVICE).distances
        counts = []
        for space in SPACES:
            kinds = [
                r9.Codebook.random(space, dim, seed_bits=cells),
                make_book("stored", space, dim),
            ]
            within = [distances <= r9.Factorizer([kind]).limit for kind in kinds]
            # Where even the last match kept is within the limit, there are more.
            ours, naive = (f"{each.sum():,}{'+' if each[:, -1].any() else ''}" for each in within)
            counts.append(f"{ours} ({naive})")
        row(cells, f"{dim:,}", *counts)
