"""Phasors against plain NumPy."""

import copy
import pickle

import numpy as np
import pytest
import rule90 as r9


def phases(seed, *shape):
    return np.exp(2j * np.pi * np.random.default_rng(seed).random(shape))


def cosines(a, b):
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return (a * np.conj(b)).sum(-1).real / norms


def assert_close(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(np.asarray(ours), theirs, atol=2e-5)


def products(books, count, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.stack([rng.integers(len(book), size=count) for book in books], axis=1)
    factors = [np.asarray(book[truth[:, at]]) for at, book in enumerate(books)]
    return np.prod(factors, axis=0), truth


def grown(*sizes, dim=1000):
    return [r9.PhasorCodebook.random(size, dim, seed=at) for at, size in enumerate(sizes)]


@pytest.mark.parametrize("dim", [1, 31, 37, 63, 65, 513, 10_007])
def test_the_algebra_is_that_of_complex_arrays(dim):
    a, b, weights = phases(0, 5, dim), phases(1, dim), np.array([1, -2, 0.5, 0, 3])
    batch, one = r9.Phasor.from_array(a), r9.Phasor.from_array(b)
    for product in (batch * one, a * one, r9.bind(a, b), r9.bind(one, list(batch))):
        assert isinstance(product, r9.Phasor)
        assert_close(product, a * b)
    assert_close(r9.unbind(batch * one, b), a)
    assert_close(batch + one, a + b)
    assert_close(a - one, a - b)
    assert_close(one - a.tolist(), b - a)
    assert_close(one.conj(), 1 / b)
    assert_close(r9.bundle(batch), a.sum(0))
    assert_close(r9.bundle(a, weights), weights @ a)
    assert_close(r9.Phasor.from_array(3 * a).normalize(), a)
    assert_close(r9.similarity(a, 2 * b), cosines(a, b))
    assert_close(one**-2.5, b**-2.5)
    assert_close(one**weights, b ** weights[:, None])
    assert_close(batch**weights, a ** weights[:, None])
    for shift in (0, 1, -1, dim, -(2**63), 10**30):
        assert_close(r9.permute(batch, shift), np.roll(a, shift % dim, axis=1))


def test_phases_are_read_all_around_the_circle():
    edges = np.complex64([1, 1j, -1, -1j, 1 + 1j, -1 - 1j, 0, complex(-1, -0.0), 1e-40j, 1e15 - 1j])
    a = np.concatenate([edges, 3 * phases(0, 5000).astype(np.complex64)])
    assert_close(r9.Phasor.from_array(a) ** 1000.25, np.exp(1000.25j * np.angle(a.astype(complex))))


@pytest.mark.parametrize("scale", [1e-25, 1e15])
def test_the_length_of_a_vector_changes_neither_its_phases_nor_its_cosines(scale):
    a, b = phases(0, 2, 100)
    assert_close(r9.Phasor.from_array(scale * a).normalize(), a)
    assert_close(r9.similarity(scale * a, scale * (a + b)), cosines(a, a + b))
    book = r9.PhasorCodebook.from_array([b, scale * (a + b)])
    assert_close(book.nearest(a).similarities, [cosines(a, a + b)])


def test_only_a_product_that_really_overflows_is_refused():
    a = phases(0, 3, 10_000)
    assert np.allclose(r9.bind(*30 * [r9.Phasor.from_array(a)]), a**30, atol=1e-4)
    with pytest.raises(ValueError, match="vector 1 is too large"):
        r9.bind(a * [[1], [1e10], [1]], 1e10 * a[0])


@pytest.mark.parametrize("threads", [1, 2])
def test_long_batches_of_short_vectors(threads):
    a, b = phases(0, 2, 9001, 37)
    r9.set_threads(threads)
    assert_close(r9.bind(a, b), a * b)
    assert_close(r9.unbind(a[0], b), a[0] / b)
    assert_close(r9.permute(r9.Phasor.from_array(a).conj(), 5), np.roll(1 / a, 5, axis=1))
    assert_close(r9.similarity(a, b), cosines(a, b))


def test_any_layout_is_read_as_its_plain_copy():
    a = phases(0, 6, 8)
    for view in (a.T, a[::-1], a[:, ::2], np.asfortranarray(a), a.astype(">c8"), a[:0]):
        assert np.array_equal(r9.Phasor.from_array(view).to_array(), view.astype(np.complex64))


def test_bundles_are_exact_in_any_order_and_at_any_count():
    batch = r9.Phasor.random(101, 500, seed=1)
    assert r9.bundle(batch) == r9.bundle(batch[::-1])
    one = batch[0].to_array()[:9]
    assert np.array_equal(r9.bundle(np.tile(one, (65_536, 1))), 65_536 * one)


def test_phases_regrow_from_rule_90_seeds():
    seeds = np.random.default_rng(0).integers(2, size=(3, 107), dtype=np.uint8)
    rows = [seeds]
    while len(rows) * 107 < 16 * 333:
        rows.append(np.roll(rows[-1], 1, axis=1) ^ np.roll(rows[-1], -1, axis=1))
    bits = np.hstack(rows)[:, : 16 * 333].reshape(3, 333, 16)
    turns = (bits @ 2 ** np.arange(16)) * 40_503 % 65_536 / 65_536
    assert_close(r9.PhasorCodebook.from_seeds(seeds, 333)[:], np.exp(2j * np.pi * turns))


def test_a_grown_codebook_keeps_seeds_alone_and_repeats():
    book = r9.PhasorCodebook.random(1000)
    assert book.nbytes == 16_000
    assert book[7] == r9.PhasorCodebook.random(1000, seed=book.seed)[7]
    assert book[7] != r9.PhasorCodebook.random(1000)[7]
    named = r9.PhasorCodebook.from_names
    assert named(["a", "é"])["e\u0301"] == named(["é"])[0]


@pytest.mark.parametrize("threads", [1, 2])
def test_nearest_is_the_exact_ranking(threads):
    book = r9.PhasorCodebook.random(1300, 65, seed=1)
    scaled = book[:].to_array() * np.linspace(1, 9, 1300)[:, None]
    queries = phases(2, 600, 65)
    plain = (queries @ book[:].to_array().conj().T).real / 65
    r9.set_threads(threads)
    for each in (book, r9.PhasorCodebook.from_array(scaled)):
        found = each.nearest(queries, k=10)
        assert_close(found.similarities, -np.sort(-plain)[:, :10])
        assert_close(np.take_along_axis(plain, found.indices, 1), found.similarities)
        assert np.array_equal(each.nearest(queries, k=1000).indices[:, :10], found.indices)
        assert_close(each.nearest(queries[:9], k=1300).similarities, -np.sort(-plain[:9]))
        assert np.array_equal(each.nearest(queries[:3], k=10).indices, found.indices[:3])


def test_edges_of_search():
    a, b = phases(0, 2, 64)
    book = r9.PhasorCodebook.from_array([b, a, a], names=["b", "a", "twin"])
    assert book.nearest(a, k=9).names == ["a", "twin", "b"]
    assert book.nearest(0 * a, k=3).indices.tolist() == [0, 1, 2]
    assert book.nearest(np.empty((0, 64), complex)).indices.shape == (0, 1)
    with pytest.raises(ValueError, match="empty"):
        r9.PhasorCodebook.random(0, 64).nearest(a)


@pytest.mark.parametrize("method", ["auto", "resonator"])
def test_noisy_products_are_factorized(method):
    books = grown(12, 20, 16)
    queries, truth = products(books, 30)
    noisy = queries + phases(5, 30, 1000)
    answers = r9.factorize(noisy, books, method=method)
    assert answers.found.all() and not answers.ambiguous.any()
    assert np.array_equal(answers.indices, truth)
    assert_close(answers.distances, 1 - cosines(noisy, queries))
    assert r9.factorize(noisy[7], books, method=method).iterations == answers.iterations[7]


def test_the_classic_resonator_follows_its_equation():
    books = [phases(seed, 40, 200) for seed in range(3)]
    query = phases(9, 200)
    trace = r9.factorize(query, books, "resonator", max_iterations=3, trace=True).trace
    estimates = np.exp(1j * np.angle([book.sum(0) for book in books]))
    for iteration in range(3):
        for at, book in enumerate(books):
            similarities = cosines(book, query / estimates.prod(0) * estimates[at])
            assert_close(trace[at][iteration], similarities)
            estimates[at] = np.exp(1j * np.angle(similarities @ book))


def test_the_sparse_resonator_goes_past_the_classic_one():
    books = grown(100, 100, 100, dim=256)
    queries, truth = products(books, 20)
    answers = r9.factorize(queries, books)
    assert answers.found.all() and np.array_equal(answers.indices, truth)
    assert r9.factorize(queries, books, "resonator", max_iterations=200).found.sum() < 18


def test_false_answers_are_not_found():
    books = grown(10, 10, 10, dim=256)
    missing = products([*books[:2], r9.PhasorCodebook.random(10, 256, seed=9)], 50)[0]
    for queries in (phases(1, 50, 256), missing, np.zeros((1, 256), complex)):
        answers = r9.factorize(queries, books, max_iterations=50)
        assert not answers.found.any()
        assert set(answers.reason) == {"sparse: no answer in 50 iterations"}


def test_ambiguous_answers_say_so():
    a, b = grown(8, 8)
    for query, books in [
        (a[1] * a[2], [a, a]),
        (a[0] ** 3, [a[0] ** [0, 1, 2], a[0] ** [1, 2, 7]]),
        (a[1] * b[2], [a[[0, 1, 1]], b]),
        (a[1] * b[2] + a[3] * b[2], [a, b]),
    ]:
        answer = r9.factorize(query, books)
        assert answer.found and answer.ambiguous


def test_values_are_read_from_fractional_powers():
    x, y = r9.Phasor.random(2, 2000, seed=1)
    grid = np.arange(0, 20, 0.25)
    values = np.random.default_rng(0).integers(80, size=(20, 2))
    queries = x ** (grid[values[:, 0]] + 0.03) * y ** grid[values[:, 1]]
    answers = r9.factorize(queries, [x**grid, y**grid])
    assert answers.found.all() and np.array_equal(answers.indices, values)
    between = r9.factorize(x**3.125 * y**5, [x**grid, y**grid])
    assert between.ambiguous and not between.found
    assert not r9.factorize(x**22.25 * y**5, [x**grid, y**grid], max_iterations=50).found


def test_limits_are_honoured():
    books = grown(300, 300, 300, 300, dim=256)
    assert r9.factorize(phases(0, 256), books, max_iterations=1).iterations == 1
    assert "time limit" in r9.factorize(phases(0, 256), books, time_limit=0.01).reason


@pytest.mark.parametrize(
    "thing",
    [
        r9.Phasor.random(None, 37, seed=1),
        r9.Phasor.random(1, 37, seed=1),
        r9.PhasorCodebook.random(3, 37, seed=1),
        r9.PhasorCodebook.from_names(["a", "b"], 37),
        r9.PhasorCodebook.from_array(phases(0, 2, 37), names=["a", "b"]),
    ],
    ids=repr,
)
def test_saving_loses_nothing_and_damage_is_noticed(thing, tmp_path):
    path = tmp_path / "thing.r9"
    thing.save(path)
    saved = path.read_bytes()
    for twin in (r9.load(path), pickle.loads(pickle.dumps(thing)), copy.deepcopy(thing)):
        assert twin == thing
        twin.save(path)
        assert path.read_bytes() == saved
    for damaged in (saved[:-1], saved[:40], saved[:-1] + bytes([saved[-1] ^ 1])):
        path.write_bytes(damaged)
        with pytest.raises(OSError, match=r"damaged|cut short"):
            r9.load(path)


ONE = r9.Phasor.random(None, 8, seed=1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ONE * phases(0, 9), ValueError, "8 and 9"),
        (lambda: r9.bind(phases(0, 2, 8), phases(0, 3, 8)), ValueError, "2 and 3"),
        (lambda: r9.Phasor.from_array([1j, np.nan]), ValueError, "component 1 of vector 0"),
        (lambda: r9.Phasor.from_array([1e30j]), ValueError, "too large"),
        (lambda: r9.Phasor.from_array([0.5, 1.0]), TypeError, "complex"),
        (lambda: r9.Phasor.from_array(1j), TypeError, "single value"),
        (lambda: r9.Phasor.from_array(phases(0, 2, 0)), ValueError, "dimension"),
        (lambda: r9.bind(ONE, r9.Hypervector.random(dim=8)), TypeError, "complex"),
        (lambda: ONE**np.inf, ValueError, "exponent 0 is inf"),
        (lambda: ONE[1], IndexError, "out of range"),
        (lambda: grown(2)[0]["a"], KeyError, "no item"),
        (lambda: r9.factorize(ONE, grown(2)), ValueError, "queries have 8"),
        (lambda: r9.factorize(ONE, []), ValueError, "codebooks"),
        (lambda: r9.factorize(ONE, [r9.Codebook.random(2, 8)]), TypeError, "binary"),
        (lambda: r9.factorize(ONE, grown(2, dim=8), "exact"), ValueError, "binary"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("scale", [1e-25, 1e15])
def test_the_length_of_a_query_does_not_change_its_factors(scale):
    books = [r9.PhasorCodebook.random(30, dim=500, seed=seed) for seed in range(3)]
    query = r9.bind(books[0][1], books[1][2], books[2][3]).to_array() * scale
    answer = r9.factorize(query, books)
    assert answer.found and not answer.ambiguous and answer.indices.tolist() == [1, 2, 3]


def test_faint_queries_find_faint_items():
    items = r9.Phasor.random(10, 64, seed=1).to_array() * np.float32(1e-25)
    for queries in (items[3:4], items[3:]):
        found = r9.PhasorCodebook.from_array(items).nearest(queries)
        assert found.indices[:, 0].tolist() == list(range(3, 3 + len(queries)))
        assert np.allclose(found.similarities, 1)
