"""The six baselines, against plain NumPy in double precision."""

import numpy as np
import pytest
import rule90 as r9
from rule90 import studies

# Each method's bound on the mean change of the coefficients, times its step size if it has one.
TOLERANCES = {
    "als": 1e-4,
    "ista": 1e-4,
    "fista": 1e-4,
    "projected_gradient": 1e-5 * 0.01,
    "multiplicative_weights": 1e-3 * 0.3,
    "map_seeking": 1e-5 * 0.1,
}


def simplex(point):
    low, high = point.min() - 1, point.max()
    for _ in range(80):
        cut = (low + high) / 2
        low, high = (cut, high) if np.maximum(point - cut, 0).sum() > 1 else (low, cut)
    return np.maximum(point - cut, 0)


def step(method, X, c, o, a):
    g = -X.T @ (c * o)
    if method == "als":
        return np.linalg.pinv(o[:, None] * X) @ c
    if method in ("ista", "fista"):
        h = 1 / np.linalg.norm(o[:, None] * X, 2) ** 2
        a = a + h * X.T @ ((c - X @ a * o) * o)
        return np.sign(a) * np.maximum(abs(a) - 0.01 * h, 0)
    if method == "projected_gradient":
        return simplex(a - 0.01 * g)
    if method == "multiplicative_weights":
        w = a * (1 - 0.3 * g / abs(g).max())
        return w / w.sum()
    a = a - 0.1 * (1 + g / abs(g.min()))
    return np.where(a < 1e-5, 0, a)


def plain(method, c, books, max_iterations):
    Xs = [book.T.astype(float) for book in books]
    scaled = method in ("projected_gradient", "multiplicative_weights")
    now = [np.ones(len(book)) / (len(book) if scaled else 1) for book in books]
    ahead, t = list(now), 1
    for iteration in range(1, max_iterations + 1):
        before, t_next = list(now), (1 + np.sqrt(1 + 4 * t * t)) / 2
        for f, X in enumerate(Xs):
            o = np.prod([Xs[k] @ now[k] for k in range(len(Xs)) if k != f], axis=0)
            now[f] = step(method, X, c, o, ahead[f])
            ahead[f] = now[f] + (method == "fista") * (t - 1) / t_next * (now[f] - before[f])
        t = t_next
        if all(abs(a - b).mean() < TOLERANCES[method] for a, b in zip(now, before, strict=True)):
            return now, iteration
    return now, max_iterations


def problem(sizes, dim, seed):
    rng = np.random.default_rng(seed)
    books = [rng.choice(np.int8([1, -1]), (size, dim)) for size in sizes]
    truth = [int(rng.integers(size)) for size in sizes]
    return np.prod([book[at] for book, at in zip(books, truth, strict=True)], axis=0), books, truth


def assert_same_coefficients(descent, expected):
    for actual, wanted in zip(descent.coefficients, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-3 * abs(wanted).max())


@pytest.mark.parametrize("method", TOLERANCES)
@pytest.mark.parametrize("iterations", [1, 2, 5])
def test_each_iteration_equals_numpy(method, iterations):
    query, books, _ = problem([14, 17, 11], 301, seed=1)
    expected, _ = plain(method, query, books, iterations)
    assert_same_coefficients(studies.baseline(method, query, books, iterations), expected)


@pytest.mark.parametrize("method", TOLERANCES)
def test_it_stops_where_numpy_does_with_the_answer(method):
    query, books, truth = problem([6, 7, 8], 700, seed=2)
    descent = studies.baseline(method, query, books)
    assert descent.indices == truth
    assert descent.iterations == plain(method, query, books, 10_000)[1]


def test_least_squares_takes_dependent_items():
    query, books, _ = problem([5, 6], 200, seed=3)
    books[0] = np.concatenate([books[0], books[0][:2]])
    expected, _ = plain("als", query, books, 2)
    assert_same_coefficients(studies.baseline("als", query, books, 2), expected)


def test_it_takes_codebooks():
    books = [r9.Codebook.random(5, 1000, seed=seed) for seed in (1, 2)]
    assert studies.baseline("fista", books[0][3] ^ books[1][1], books).indices == [3, 1]


def test_bad_input_names_its_cause():
    query, books, _ = problem([3, 3], 64, seed=4)
    for arguments, cause in [
        (("sparse", query, books), "not a baseline"),
        (("newton", query, books), "unknown method"),
        (("als", query[:60], books), "60.*64"),
        (("als", query, [books[0], books[1][:, :60]]), "64.*60"),
        (("als", query, []), "at least one codebook"),
        (("als", books[0], books), "one query"),
        (("als", query, books, 0), "at least 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            studies.baseline(*arguments)
