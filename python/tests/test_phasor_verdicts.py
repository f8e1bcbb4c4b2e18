"""Verdicts on phasors that resemble each other, on signs, and on powers."""

import numpy as np
import pytest
import rule90 as r9

DIM = 1000


def phases(rng, *shape):
    return np.exp(2j * np.pi * rng.random(shape))


def blurred(rng, vectors, sigma):
    return vectors * np.exp(1j * sigma * rng.standard_normal(vectors.shape))


def flipped(rng, vectors, share):
    return np.where(rng.random(vectors.shape) < share, -vectors, vectors)


def signs(values):
    return np.sign(values).astype(complex)


def clusters(rng, count, centres, sigma):
    return blurred(rng, phases(rng, centres, DIM)[rng.integers(centres, size=count)], sigma)


def low_rank(rng, count, rank):
    return rng.standard_normal((count, rank)) @ rng.standard_normal((rank, DIM))


SOURCES = {
    "tight family": lambda rng, count: clusters(rng, count, 1, 0.4),
    "faint family": lambda rng, count: clusters(rng, count, 1, 1.5),
    "clusters": lambda rng, count: clusters(rng, count, 6, 0.8),
    "clusters with lone items": lambda rng, count: clusters(rng, count, 40, 0.8),
    "low rank": lambda rng, count: np.exp(0.3j * low_rank(rng, count, 16)),
    "signs of low rank": lambda rng, count: signs(low_rank(rng, count, 24)),
    "mostly ones": lambda rng, count: flipped(
        rng, np.ones((count, DIM), complex), rng.uniform(0.05, 0.15, (count, 1))
    ),
}


@pytest.mark.parametrize("size", [60, 500])
@pytest.mark.parametrize("source", SOURCES)
def test_copies_of_alike_items_are_found_and_strangers_are_not(source, size):
    rng = np.random.default_rng(size)
    book, strangers = np.split(SOURCES[source](rng, size + 1000), [size])
    assert r9.factorize(strangers, [book]).found.sum() <= 2
    truth = rng.integers(size, size=200)
    answers = r9.factorize(flipped(rng, book[truth], 0.05), [book])
    assert answers.found.mean() >= 0.95
    assert np.array_equal(answers.indices[answers.found, 0], truth[answers.found])


@pytest.mark.parametrize("sigma", [0.5, 1.0])
def test_a_product_with_a_stranger_for_a_factor_is_not_found(sigma):
    rng = np.random.default_rng(0)
    a, b, c = (clusters(rng, 110, 1, sigma) for _ in range(3))
    books = [a[:10], b[:10], c[:10]]
    assert not r9.factorize(a[1] * b[2] * c[10:], books, max_iterations=20).found.any()
    answers = r9.factorize(blurred(rng, a[1] * b[2] * c[:10], 0.5), books)
    assert answers.found.all()
    assert answers.indices.tolist() == [[1, 2, at] for at in range(10)]


def test_the_search_goes_on_past_a_wrong_guess_that_is_close():
    rng = np.random.default_rng(0)
    books = [np.exp(1j * np.angle(phases(rng, 20, 4) @ phases(rng, 4, DIM))) for _ in range(3)]
    truth = rng.integers(20, size=(100, 3))
    products = np.prod([book[indices] for book, indices in zip(books, truth.T, strict=True)], 0)
    answers = r9.factorize(blurred(rng, products, 0.4), books)
    assert answers.found.mean() >= 0.95
    assert np.array_equal(answers.indices[answers.found], truth[answers.found])


def test_strangers_are_not_found_where_the_rank_is_just_low_enough_to_matter():
    rng = np.random.default_rng(0)
    vectors = signs(rng.standard_normal((1060, 300)) @ rng.standard_normal((300, 4000)))
    assert r9.factorize(vectors[60:], [vectors[:60]]).found.sum() <= 2


def test_a_copy_is_found_under_more_noise_than_sets_the_items_apart():
    rng = np.random.default_rng(0)
    book = clusters(rng, 60, 1, 0.5)
    answers = r9.factorize(blurred(rng, book, 0.9), [book])
    assert answers.found.all() and answers.indices[:, 0].tolist() == list(range(60))


@pytest.mark.parametrize("bound", [False, True])
def test_chance_is_not_taken_for_a_copy_of_signs(bound):
    rng = np.random.default_rng(0)
    vectors = signs(rng.standard_normal((20_100, 256))) * phases(rng, 256) ** bound
    book, strangers = np.split(vectors, [100])
    assert not r9.factorize(strangers, [book]).found.any()
    assert r9.factorize(flipped(rng, book, 0.2), [book]).found.all()


@pytest.mark.parametrize("size", [1, 2, 3, 5, 200])
def test_independent_items_are_found_wherever_chance_does_not_explain_them(size):
    rng = np.random.default_rng(size)
    grown = r9.PhasorCodebook.random(size, DIM, seed=1)
    items = grown[:].to_array()[rng.integers(size, size=500)]
    queries = items + 7 * phases(rng, 500, DIM)
    passes = r9.similarity(queries, items) > np.sqrt(np.log(size / 1e-6) / DIM)
    assert 0.3 < passes.mean() < 0.95
    for book in (grown, grown[:]):
        assert np.array_equal(r9.factorize(queries, [book]).found, passes)


def test_a_bundle_of_independent_items_is_found():
    book = r9.Phasor.random(50, DIM, seed=1)
    for weights in ([1, 1, 1, 1, 1], [1, -1, 0, 0, 0]):
        answer = r9.factorize(r9.bundle(book[:5], weights), [book])
        assert answer.found and weights[answer.indices[0]] == 1


GRIDS = {
    "halves": np.arange(0, 10, 0.5),
    "whole numbers": np.arange(10.0),
    "wide steps": np.arange(0.0, 40, 5),
    "with a gap": np.r_[0:5:0.25, 12:15:0.25],
    "uneven": np.geomspace(1, 30, 12),
    "shuffled": np.random.default_rng(0).permutation(np.arange(0, 30, 0.5)),
    "narrow": np.arange(0, 0.3, 0.05),
    "three": np.array([0, 0.5, 1]),
    "two": np.array([3, 3.5]),
}


@pytest.mark.parametrize("dim", [1000, 10_000])
@pytest.mark.parametrize("grid", GRIDS)
def test_powers_are_found_near_the_grid_and_never_far_from_it(grid, dim):
    rng, places = np.random.default_rng(0), GRIDS[grid]
    shapes, x = r9.PhasorCodebook.random(3, dim, seed=2), r9.Phasor.random(None, dim, seed=1)
    books = [shapes, x**places]

    values = np.arange(-6, places.max() + 6, 0.09)
    far = values[np.abs(values[:, None] - places).min(1) >= 2]
    assert not r9.factorize(shapes[1] * x**far, books, max_iterations=20).found.any()

    near = shapes[1] * x ** (places + 0.3 * min(1, np.diff(np.sort(places)).min()))
    noisy = blurred(rng, (shapes[1] * x**places).to_array(), 0.2 if grid == "narrow" else 1.0)
    for queries in (near, noisy):
        answers = r9.factorize(queries, books)
        assert answers.found.all()
        assert answers.indices.tolist() == [[1, at] for at in range(len(places))]


def test_repeated_powers_are_still_powers():
    x = r9.Phasor.random(None, DIM, seed=1)
    answer = r9.factorize(x**3.15, [x ** np.repeat(np.arange(0, 10, 0.5), 2)])
    assert answer.found and answer.ambiguous and answer.indices[0] in (12, 13)


@pytest.mark.parametrize("method", ["auto", "enumerate"])
def test_one_huge_component_hides_neither_the_answer_nor_its_duplicate(method):
    rng = np.random.default_rng(0)
    first, second = np.tile(phases(rng, 10, 30_000), (2, 1)), phases(rng, 20, 30_000)
    queries = first[:10] * second[:10]
    queries[range(10), range(10)] *= 2500
    answer = r9.factorize(queries, [first, second], method)
    assert answer.found.all() and answer.ambiguous.all()
    assert (answer.indices % [10, 20] == np.arange(10)[:, None]).all()


def test_a_join_solves_what_is_too_noisy_for_the_resonator_on_two_large_codebooks():
    rng = np.random.default_rng(0)
    books = [r9.PhasorCodebook.random(1000, DIM, seed) for seed in range(2)]
    truth = rng.integers(1000, size=(10, 2))
    clean = (books[0][truth[:, 0]] * books[1][truth[:, 1]]).to_array()
    answer = r9.factorize(clean + 1.5 * phases(rng, 10, DIM), books)
    assert answer.found.all() and (answer.indices == truth).all()
    assert "join" in answer.method
