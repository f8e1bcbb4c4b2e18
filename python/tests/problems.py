"""Seeded codebooks and queries for tests."""

import numpy as np
import rule90 as r9


def make_books(kind, sizes, dim, seed=0):
    if kind == "seeded":
        return [r9.Codebook.random(size, dim, 100 * seed + at) for at, size in enumerate(sizes)]
    vectors = (r9.Hypervector.random(size, dim, 100 * seed + at) for at, size in enumerate(sizes))
    return [r9.Codebook.from_array(each) for each in vectors]


def products(books, count, flips=0.0, seed=0):
    """Noisy products, and the items that they were bound from."""
    rng = np.random.default_rng(seed)
    truth = np.stack([rng.integers(len(book), size=count) for book in books], axis=1)
    clean = r9.bind(*(book[truth[:, at]] for at, book in enumerate(books)))
    return r9.flip(clean, flips, seed), truth


def assert_same(a, b):
    """Two results agree in every field."""
    for name, value in vars(a).items():
        assert np.array_equal(value, getattr(b, name)), name
