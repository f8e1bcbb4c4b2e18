"""Every vector model beside torchhd and NumPy, and how far each is factorized."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import rule90 as r9
import torch
import torchhd
from harness import RNG, duration, heading, once, race, ratio, row, sprint

DIM = 1024
# Our vectors and codebooks, and torchhd's setting, under torchhd's name.
MODELS: dict[str, tuple[Any, Any, dict[str, int]]] = {
    "BSC": (r9.Hypervector, r9.Codebook, {}),
    "MAP": (r9.MAP, r9.MAPCodebook, {}),
    "HRR": (r9.HRR, r9.HRRCodebook, {}),
    "FHRR": (r9.Phasor, r9.PhasorCodebook, {}),
    "VTB": (r9.VTB, r9.VTBCodebook, {}),
    "MCR": (r9.Modular, r9.ModularCodebook, {"block_size": 16}),
    "CGR": (r9.Modular, r9.ModularCodebook, {"block_size": 16}),
    "BSBC": (r9.BlockCode, r9.BlockCodebook, {"block_size": 64}),
}
# NumPy's way to bind, on the smallest type that holds the vectors.
PLAIN_BIND: dict[str, Callable[[Any, Any], Any]] = {
    "MAP": np.multiply,
    "HRR": lambda a, b: np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b)),
    "FHRR": np.multiply,
    "VTB": lambda a, b: 32**0.5 * (a.reshape(-1, 32, 32) @ b.reshape(-1, 32, 32).mT),
    "MCR": lambda a, b: (a + b) & 15,
    "BSBC": lambda a, b: (a + b) & 63,
}


def best_cosines(queries: Any, items: Any) -> Any:
    return torchhd.cosine_similarity(queries, items).argmax(-1)


def search() -> None:
    heading("32 queries among 2,000 stored items", "Model", "rule90", "torchhd", "Speed-up")
    for name, (kind, codebook, setting) in MODELS.items():
        items, queries = (torchhd.random(count, DIM, name, **setting) for count in (2000, 32))
        ours = partial(codebook.from_array(items).nearest, kind.from_array(queries))
        times = race({"ours": ours, "theirs": partial(best_cosines, queries, items)}, 3)
        row(name, *map(duration, times.values()), ratio(times["theirs"], times["ours"]))


def seeded(name: str, size: int, dim: int, count: int, kept: float) -> list[str]:
    """`nearest` and `cleanup` for queries that have `kept` a share of an item's components."""
    kind, codebook, _ = MODELS[name]
    book = codebook.random(size, dim)
    items, truth = book[:].to_array(), RNG.integers(size, size=count)
    noise = kind.random(count, dim).to_array()
    plain = np.where(RNG.random((count, dim)) < kept, items[truth], noise)
    queries, floats = kind.from_array(plain), [each.view(np.float32) for each in (plain, items)]
    assert np.array_equal(book.cleanup(queries).indices, truth)
    runs = {
        "nearest": partial(book.nearest, queries),
        "cleanup": partial(book.cleanup, queries),
        "BLAS": lambda: (floats[0] @ floats[1].T).argmax(1),
    }
    *ours, theirs = race(runs, 5).values()
    return [*(f"{duration(each)} ({ratio(theirs, each)})" for each in ours), duration(theirs)]


def seeded_search() -> None:
    columns = "Model", "Items", "D", "Queries", "Similarity", "`nearest`", "`cleanup`", "BLAS"
    heading("Seeded items, where BLAS holds whole vectors", *columns)
    for name in ("MAP", "HRR", "FHRR"):
        for case in [
            (10_000, 10_000, 1, 0.5),
            (10_000, 10_000, 50, 0.5),
            (10_000, 10_000, 50, 0.15),
            (30_000, 3001, 7, 0.7),
            (50_000, 500, 300, 0.7),
        ]:
            row(name, *(f"{each:,}" for each in case), *seeded(name, *case))


def algebra() -> None:
    calls = ["bind", "bind (NumPy)", "bundle", "permute", "similarity"]
    heading("Speed-up over torchhd, for one vector / a batch of 256", "Model", *calls)
    for name, plain_bind in PLAIN_BIND.items():
        kind, _, setting = MODELS[name]
        ratios = []
        for count in (1, 256):
            x, y, many = (
                torchhd.random(n, DIM, name, **setting) for n in (count, count, 1 + count)
            )
            a, b, ours = map(kind.from_array, (x, y, many))
            plain = [each.numpy().astype(np.uint8) if setting else each.numpy() for each in (x, y)]
            pairs: list[list[Callable[[], Any]]] = [
                [partial(torchhd.bind, x, y), partial(r9.bind, a, b)],
                [partial(plain_bind, *plain), partial(r9.bind, a, b)],
                [partial(torchhd.multiset, many), partial(r9.bundle, ours)],
                [partial(torchhd.permute, x, shifts=3), partial(r9.permute, a, 3)],
                [partial(torchhd.cosine_similarity, x[0], y), partial(r9.similarity, a[0], b)],
            ]
            ratios.append([ratio(*sprint(pair)) for pair in pairs])
        row(name, *map(" / ".join, zip(*ratios, strict=True)))


def solved(codebook: Any, dim: int, setting: Any, sizes: list[int], share: float) -> str:
    """How many of five products are found, when a share of their components is random."""
    times, right = [], 0
    for _ in range(5):
        books = [codebook.random(size, dim, **setting) for size in sizes]
        truth = RNG.integers(sizes)
        clean = reduce(r9.bind, (book[at] for book, at in zip(books, truth, strict=True)))
        other = codebook.random(1, dim, **setting)[0]
        query = np.where(RNG.random(dim) < share, other.to_array(), clean.to_array())
        vector = type(clean).from_array(query, **setting)
        seconds, answer = once(partial(r9.factorize, vector, books, time_limit=2))
        times.append(seconds)
        right += bool(answer.found and np.array_equal(answer.indices, truth))
    return f"{right}, {duration(statistics.median(times))}"


def reach() -> None:
    shares = [0, 0.1, 0.3, 0.5]
    title = "Products of five that are solved in 2 s, by the share of random components"
    heading(title, "Model", "Codebooks", *(f"{share:.0%}" for share in shares))
    commuting = [[1000] * 4, [1000] * 3]
    for label, codebook, dim, setting, problems in [
        ("MAP", r9.MAPCodebook, DIM, {}, commuting),
        ("HRR", r9.HRRCodebook, DIM, {}, commuting),
        ("Phasor", r9.PhasorCodebook, DIM, {}, commuting),
        ("Modular, 16", r9.ModularCodebook, DIM, {"modulus": 16}, commuting),
        ("64 blocks of 128", r9.BlockCodebook, 64, {"block_size": 128}, commuting),
        ("VTB", r9.VTBCodebook, DIM, {}, [[100] * 3, [300] * 3]),
    ]:
        for sizes in problems:
            cells = (solved(codebook, dim, setting, sizes, share) for share in shares)
            row(label, f"{sizes[0]:,}^{len(sizes)}", *cells)


def residues() -> None:
    heading("Integers below 997 x 1009 x 1013, D=4,096", "Cosine", "Right of 5", "Time")
    numbers = r9.Residues([997, 1009, 1013], 4096)
    for cosine in (1, 0.8, 0.5):
        values = RNG.integers(numbers.range, size=5)
        noise = np.sqrt((cosine**-2 - 1) / 2) * RNG.standard_normal((5, 4096, 2)) @ [1, 1j]
        queries = numbers.encode(values).to_array() + noise
        times, answers = zip(
            *(once(partial(numbers.decode, each)) for each in queries), strict=True
        )
        right = sum(a.found and a.values == v for a, v in zip(answers, values, strict=True))
        row(cosine, right, duration(statistics.median(times)))


if __name__ == "__main__":
    r9.set_threads(1)
    torch.set_num_threads(1)
    parts = {each.__name__: each for each in (search, seeded_search, algebra, reach, residues)}
    for name in sys.argv[1:] or parts:
        parts[name]()
