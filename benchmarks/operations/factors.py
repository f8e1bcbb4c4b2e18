"""Sums of products, and codebooks that are readied once. The peer is `resonator_peer`."""

from __future__ import annotations

from typing import Any

import numpy as np
import rule90 as r9
from harness import floats, make_book, products
from resonator_peer import explain_away, resonate

from . import DIM, Call

SIZES = {
    "2 products of 7 x 11 x 13": (2, (7, 11, 13)),
    "5 products of 40 x 50 x 60": (5, (40, 50, 60)),
}
SUM = {"BLAS": "explain_away(sums, signs, terms)"}
ONE = {"BLAS": "resonate(asked, signs)"}
CALLS = {
    "factorize_sum": Call(
        "r9.factorize_sum(total, books)", SUM, "factorize total.npy 0.r9 1.r9 2.r9 --sum"
    ),
    "factorize_sum, stored": Call(
        "r9.factorize_sum(stored_total, stored)",
        {"BLAS": "explain_away(stored_sums, stored_signs, terms)"},
        "factorize stored_total.npy 3.r9 4.r9 5.r9 --sum",
    ),
    "Factorizer, first query": Call("r9.factorize(query, r9.Factorizer(books))", ONE),
    "Factorizer, later query": Call("r9.factorize(query, readied)", ONE),
}


def operands(terms: int, sizes: tuple[int, ...]) -> dict[str, Any]:
    names: dict[str, Any] = {"terms": terms}
    for prefix, kind, first in [("", "seeded", 0), ("stored_", "stored", len(sizes))]:
        books = [make_book(kind, size, DIM) for size in sizes]
        parts, truth = products(books, terms)
        total, signs = r9.Accumulator(DIM), [floats(book[:]) for book in books]
        total.add(parts)
        sums, wanted = total.sums.astype(np.float32), set(map(tuple, truth.tolist()))
        assert set(map(tuple, r9.factorize_sum(total, books).indices.tolist())) == wanted
        assert explain_away(sums, signs, terms) == wanted
        for number, book in enumerate(books, first):
            book.save(f"{number}.r9")
        total.save(f"{prefix}total.r9")
        np.save(f"{prefix}total.npy", total.sums)
        names |= {f"{prefix}total": total, f"{prefix}sums": sums, f"{prefix}signs": signs}
        names["stored" if prefix else "books"] = books
    query, _ = products(names["books"], 1, 0.2)
    query.save("query.r9")
    return names | {
        **{"query": query, "asked": floats(query[0]), "readied": r9.Factorizer(names["books"])},
        **{"explain_away": explain_away, "resonate": resonate},
    }
