"""Phasors beside torchhd's FHRR: the same values, the time they take, and the verdicts' tails."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import mul
from typing import Any

import numpy as np
import rule90 as r9
import torch
import torchhd
from harness import RNG, duration, heading, once, race, ratio, row
from threadpoolctl import threadpool_limits

DIM = 10_000


def algebra() -> None:
    heading(f"The algebra at D={DIM:,}", "Operation", "Greatest difference", "rule90", "torchhd")
    a, b, items = (torchhd.random(count, DIM, "FHRR") for count in (100, 100, 1000))
    x, y, book = (
        r9.Phasor.from_array(a),
        r9.Phasor.from_array(b),
        r9.PhasorCodebook.from_array(items),
    )
    values, power = (
        torch.linspace(-5, 5, 100),
        torchhd.embeddings.FractionalPower(1, DIM, vsa="FHRR"),
    )
    base = r9.Phasor.from_array(power(torch.ones(1, 1)))
    cases: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "bind 100": (lambda: x * y, lambda: torchhd.bind(a, b)),
        "unbind 100": (lambda: r9.unbind(x, y), lambda: torchhd.bind(a, torchhd.inverse(b))),
        "bundle 100": (lambda: r9.bundle(x), lambda: torchhd.multiset(a)),
        "permute 100": (lambda: r9.permute(x, 3), lambda: torchhd.permute(a, shifts=3)),
        "100 powers": (lambda: base ** values.numpy(), lambda: power(values[:, None])),
        "nearest of 1,000, 1 query": (
            lambda: book.nearest(x[0]).similarities[0],
            lambda: torchhd.cosine_similarity(a[0], items).max(),
        ),
        "nearest of 1,000, 100 queries": (
            lambda: book.nearest(x).similarities[:, 0],
            lambda: torchhd.cosine_similarity(a, items).amax(1),
        ),
    }
    for name, (ours, theirs) in cases.items():
        difference = np.abs(np.asarray(ours()) - theirs().numpy()).max()
        assert difference < 1e-4, name
        mine, peer = race({"ours": ours, "theirs": theirs}).values()
        row(name, f"{difference:.0e}", f"{duration(mine)} ({ratio(peer, mine)})", duration(peer))


def torch_resonator(
    queries: torch.Tensor, books: list[torch.Tensor], iterations: int
) -> torch.Tensor:
    """The classic resonator, as torchhd has none for phasors: batched, in turn, by real products.

    A query leaves the batch once it is solved.
    """
    flat = [torch.view_as_real(book).flatten(1) for book in books]
    estimates = [book.sum(0).sgn().expand_as(queries) for book in books]
    answers, rows = (
        torch.zeros(len(queries), len(books), dtype=torch.long),
        torch.arange(len(queries)),
    )
    for _ in range(iterations):
        for at, items in enumerate(flat):
            unbound = queries * reduce(mul, estimates[:at] + estimates[at + 1 :]).conj()
            weights = torch.view_as_real(unbound).flatten(1) @ items.T
            estimates[at] = torch.view_as_complex((weights @ items).unflatten(1, (-1, 2))).sgn()
            answers[rows, at] = weights.abs().argmax(1)
        product = reduce(mul, (book[answers[rows, at]] for at, book in enumerate(books)))
        unsolved = (product * queries.conj()).real.mean(1) < 0.5
        rows, queries, estimates = (
            rows[unsolved],
            queries[unsolved],
            [each[unsolved] for each in estimates],
        )
        if not len(rows):
            break
    return answers


def factorization() -> None:
    heading(
        "100 products of 3 factors: right, and the time for each",
        "D",
        "M",
        "Iterations",
        "auto",
        "resonator",
        "PyTorch",
    )
    for dim, size in [(1000, 20), (1000, 100), (500, 100)]:
        books = [r9.PhasorCodebook.random(size, dim) for _ in range(3)]
        truth = RNG.integers(size, size=(100, 3))
        queries = r9.bind(*(book[truth[:, at]] for at, book in enumerate(books)))
        tensors = [torch.from_numpy(book[:].to_array()) for book in books]
        auto, classic = (
            once(partial(r9.factorize, queries, books, method, most))
            for method, most in [("auto", None), ("resonator", 1000)]
        )
        peer = once(partial(torch_resonator, torch.from_numpy(queries.to_array()), tensors, 1000))
        runs = [
            (auto[0], auto[1].indices),
            (classic[0], classic[1].indices),
            (peer[0], peer[1].numpy()),
        ]
        cells = (
            f"{(found == truth).all(1).sum()}, {duration(seconds / 100)}" for seconds, found in runs
        )
        row(dim, size, f"{auto[1].iterations.mean():.0f}", *cells)


def tails() -> None:
    heading("Unrelated pairs past the bar for a chance of p", "Items", "D", "p=1e-4", "p=1e-6")
    for dim in (64, 256, 1024):
        for kind, vectors in [
            ("grown", r9.PhasorCodebook.random(10_000, dim)[:]),
            ("independent", r9.Phasor.random(10_000, dim)),
        ]:
            floats = vectors.to_array().view(np.float32)
            cosines = floats[:5000] @ floats[5000:].T / dim
            row(
                kind,
                dim,
                *(f"{(cosines > np.sqrt(-np.log(p) / dim)).mean():.0e}" for p in (1e-4, 1e-6)),
            )


if __name__ == "__main__":
    r9.set_threads(1)
    torch.set_num_threads(1)
    threadpool_limits(1)
    algebra()
    factorization()
    tails()
