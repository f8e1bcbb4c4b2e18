"""Making, extending and asking codebooks. A stored one has a tenth of the items."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import faiss
import rule90 as r9
from harness import RNG, products

from . import DIM, Call

SIZES = {"100 items and 1 query": (100, 1), "1,000,000 items and 10 queries": (1_000_000, 10)}
PARTS = 10
DRAW = {"NumPy": "RNG.bit_generator.random_raw((size, 2))"}
INDEXING = {"a dictionary": "dict(zip(names, range(size)))"}
CALLS = {
    "random": Call(
        "r9.Codebook.random(size, DIM, 1)", DRAW, "codebook --random {size} --dim {DIM} -o out.r9"
    ),
    "procedural": Call(
        "r9.Codebook.procedural(size, DIM, 1)",
        {"drawing one seed": "RNG.bit_generator.random_raw(2)"},
        "codebook --procedural {size} --dim {DIM} -o out.r9",
    ),
    "from_names": Call(
        "r9.Codebook.from_names(names, DIM)", INDEXING, "codebook names.txt --dim {DIM} -o out.r9"
    ),
    "from_seeds": Call(
        "r9.Codebook.from_seeds(seeds, DIM)",
        {"a copy": "packed_seeds.copy()"},
        "codebook --seeds seeds.r9 --dim {DIM} -o out.r9",
    ),
    "from_array": Call(
        "r9.Codebook.from_array(vectors)",
        {"a view": "packed[:]"},
        "codebook vectors.r9 -o out.r9",
    ),
    "with_names": Call(
        "book.with_names(names)", INDEXING, "codebook book.r9 --names names.txt -o out.r9"
    ),
    "extend by a count": Call(
        "extended(r9.Codebook.random(0, DIM, 1), [size // PARTS] * PARTS)",
        {"NumPy": "np.vstack([RNG.bit_generator.random_raw((size // PARTS, 2)) for _ in parts])"},
    ),
    "extend by names": Call("extended(r9.Codebook.from_names([], DIM), name_parts)", INDEXING),
    "extend by vectors": Call(
        "extended(r9.Codebook.from_array(vectors[:0]), parts)",
        {"FAISS": "flat_index(np.split(packed, PARTS))"},
    ),
    "index": Call("named.index(name)", {"a dictionary": "places[name]"}),
    "names": Call("named.names", {"`str.split`": "text.split('\\n')"}),
    "seeds": Call("book.seeds()", {"a copy": "packed_seeds.copy()"}),
    "within": Call(
        "book.within(queries, radius)",
        {"FAISS, 10 x a tenth": "[flat.range_search(asked, radius + 1) for _ in range(10)]"},
        "nearest queries.r9 book.r9 --within {radius}",
    ),
    "within, stored": Call(
        "stored.within(queries, radius)",
        {"FAISS": "flat.range_search(asked, radius + 1)"},
        "nearest queries.r9 vectors.r9 --within {radius}",
    ),
    "bind items": Call(
        "book[3] ^ book[5]",
        {"NumPy, from a table": "packed[3] ^ packed[5]"},
        "bind book.r9 book.r9 --items 3 5 -o out.r9",
    ),
    "export": Call(None, {"`bytes.hex`": "raw.hex('\\n', 14)"}, "export book.r9 --format memh"),
}


def extended(book: r9.Codebook, parts: list[Any]) -> r9.Codebook:
    for part in parts:
        book.extend(part)
    return book


def flat_index(parts: list[Any]) -> Any:
    index = faiss.IndexBinaryFlat(8 * parts[0].shape[1])
    for part in parts:
        index.add(part)
    return index


def operands(size: int, count: int) -> dict[str, Any]:
    faiss.omp_set_num_threads(1)
    book, names = r9.Codebook.random(size, DIM), [f"name {at}" for at in range(size)]
    seeds, vectors, text = book.seeds(), book[: size // 10], "\n".join(names)
    stored, packed, radius = r9.Codebook.from_array(vectors), vectors.to_packed(), 3500
    queries, _ = products([stored], count, 0.3)
    flat, asked = flat_index([packed]), queries.to_packed()
    found = [each.indices[0] for each in stored.within(queries, radius)]
    assert found == flat.range_search(asked, radius + 1)[2].tolist()

    for name, each in {
        "book": book,
        "seeds": seeds,
        "vectors": vectors,
        "queries": queries,
    }.items():
        each.save(f"{name}.r9")
    Path("names.txt").write_text(text)
    part = len(vectors) // PARTS
    return {
        **{"size": size, "book": book, "stored": stored, "vectors": vectors, "packed": packed},
        **{"seeds": seeds, "packed_seeds": seeds.to_packed(), "raw": seeds.to_packed().tobytes()},
        **{"names": names, "name": names[RNG.integers(size)], "text": text},
        **{"named": book.with_names(names), "places": dict(zip(names, range(size), strict=True))},
        **{"queries": queries, "asked": asked, "flat": flat, "radius": radius},
        "parts": [vectors[at : at + part] for at in range(0, len(vectors), part)],
        "name_parts": [names[at : at + size // PARTS] for at in range(0, size, size // PARTS)],
    }
