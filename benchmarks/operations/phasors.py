"""Phasors. NumPy holds whole vectors, and is spared their lengths."""

from __future__ import annotations

from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG, unit

from . import Call

SIZES = {
    "1 vector and 9 items at D=777": (1, 9, 777),
    "300 vectors and 700 items at D=4,099": (300, 700, 4099),
}
SEARCH = {"NumPy": "(p.view('f4') @ items.view('f4').T).argmax(1)"}
CALLS = {
    "random": Call("r9.Phasor.random(n, dim, 1)", {"NumPy": "unit(RNG.random((n, dim), 'f4'))"}),
    "from_array": Call("r9.Phasor.from_array(p)", {"a copy": "p.copy()"}),
    "bind": Call("a * b", {"NumPy": "p * q"}),
    "unbind": Call("r9.unbind(a, b)", {"NumPy": "p * q.conj()"}),
    "add": Call("a + b", {"NumPy": "p + q"}),
    "bundle": Call("r9.bundle(a)", {"NumPy": "p.sum(0)"}),
    "permute": Call("r9.permute(a, 3)", {"NumPy": "np.roll(p, 3, 1)"}),
    "conj": Call("a.conj()", {"NumPy": "p.conj()"}),
    "normalize": Call("a.normalize()", {"NumPy": "p / abs(p)"}),
    "power": Call("a**2.5", {"NumPy": "unit(np.angle(p) * 2.5)"}),
    "similarity": Call("r9.similarity(a, b)", {"NumPy": "np.vecdot(p, q).real"}),
    "PhasorCodebook.random": Call(
        "r9.PhasorCodebook.random(size, dim, 1)",
        {"drawing seeds": "RNG.bit_generator.random_raw((size, 2))"},
    ),
    "PhasorCodebook.from_names": Call(
        "r9.PhasorCodebook.from_names(names, dim)",
        {"a dictionary": "dict(zip(names, range(size)))"},
    ),
    "PhasorCodebook.from_array": Call(
        "r9.PhasorCodebook.from_array(a)", {"NumPy's lengths": "np.vecdot(p, p)"}
    ),
    "PhasorCodebook[:]": Call("grown[:]", {"a copy": "items.copy()"}),
    "nearest, stored": Call("stored.nearest(a)", SEARCH),
    "nearest, grown": Call("grown.nearest(a)", SEARCH),
    "factorize": Call("r9.factorize(queries, books)", {"NumPy": "resonate(asked, tables)"}),
}


def resonate(queries: Any, tables: list[Any]) -> Any:
    """The classic resonator on two codebooks, until every query is solved."""
    flat, other = [table.view("f4") for table in tables], tables[1].sum(0)
    for _ in range(100):
        found = []
        for items in flat:
            weights = (queries * other.conj()).view("f4") @ items.T
            other = (weights @ items).view(np.complex64)
            other /= abs(other)
            found.append(abs(weights).argmax(1))
        product = tables[0][found[0]] * tables[1][found[1]]
        if (np.vecdot(product, queries).real > queries.shape[1] / 2).all():
            return found
    raise AssertionError("the peer did not settle")


def operands(n: int, size: int, dim: int) -> dict[str, Any]:
    a, b = r9.Phasor.random(n, dim), r9.Phasor.random(n, dim)
    grown = r9.PhasorCodebook.random(size, dim)
    books = [r9.PhasorCodebook.random(min(size, 30), dim) for _ in range(2)]
    queries = r9.bind(*(book[RNG.integers(len(book), size=n)] for book in books))
    return {
        **{"n": n, "size": size, "dim": dim, "a": a, "b": b, "p": a.to_array(), "q": b.to_array()},
        "unit": unit,
        "names": list(map(str, range(size))),
        **{"grown": grown, "stored": r9.PhasorCodebook.from_array(grown[:])},
        **{"items": grown[:].to_array(), "books": books, "queries": queries},
        **{"asked": queries.to_array(), "tables": [book[:].to_array() for book in books]},
    }
