"""`found` and `ambiguous` can be trusted."""

import math

import numpy as np
import pytest
import rule90 as r9
from problems import make_books, products

METHODS = ["auto", "resonator", "sparse", "exact", "enumerate"]


@pytest.mark.parametrize(("dim", "size"), [(100, 10), (1024, 256), (4000, 1000)])
def test_the_limit_for_independent_bits_is_the_binomial_one(dim, size):
    limit = r9.Factorizer(make_books("stored", [size] * 2, dim)).limit
    ways = [math.comb(dim, distance) for distance in range(limit + 3)]
    assert sum(ways[: limit + 1]) * size**2 * 10**6 <= 2**dim < sum(ways) * size**2 * 10**6


@pytest.mark.parametrize(("seed_bits", "dim"), [(107, 1024), (61, 2000), (100, 3000)])
def test_expansions_get_a_limit_that_their_heavy_tails_stay_beyond(seed_bits, dim):
    def limit(book):
        return r9.Factorizer([book[:1] if isinstance(book, r9.Hypervector) else book]).limit

    book, others = (r9.Codebook.random(size, dim, size, seed_bits) for size in (100_000, 100))
    ours, naive = (
        limit(r9.Codebook.random(1, dim, 0, seed_bits)),
        limit(r9.Hypervector.random(1, dim, seed=1)),
    )
    near = np.concatenate([each.distances for each in book.within(others[:], naive)])
    # Of 10^7 pairs, ten may pass. The limit for independent bits lets through far more.
    assert (near <= ours).sum() <= 10 and len(near) > 100
    assert limit(book[:]) == ours


@pytest.mark.parametrize("stored", [False, True])
def test_heavy_tails_give_no_wrong_answers(stored):
    books = make_books("seeded", [256] * 3, 1024)
    queries, truth = products(books, 300)
    answer = r9.factorize(queries, [book[:] for book in books] if stored else books, "sparse")
    assert answer.found.all() and np.array_equal(answer.indices, truth)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["seeded", "stored"])
def test_what_is_no_product_is_not_found(method, kind):
    books = make_books(kind, [30] * 3, 1024)
    missing, _ = products([*books[:2], *make_books(kind, [99], 1024, seed=1)], 20)
    queries = r9.Hypervector.from_array(
        [missing, ~products(books, 5)[0], r9.Hypervector.random(20, 1024, 77)]
    )
    answer = r9.factorize(queries, books, method, 300)
    assert not answer.found.any() and all(answer.reason)
    chosen = r9.bind(*(book[answer.indices[:, at]] for at, book in enumerate(books)))
    assert np.array_equal(answer.distances, r9.hamming(chosen, queries))


@pytest.mark.parametrize("method", METHODS)
def test_equally_good_answers_are_ambiguous(method):
    a, b, c = (r9.Hypervector.random(8, 3000, seed).to_bits() for seed in range(3))
    duplicate, opposite_a, opposite_b, related = a.copy(), a.copy(), b.copy(), c.copy()
    duplicate[5], opposite_a[5], opposite_b[5] = a[1], 1 - a[1], 1 - b[2]
    related[5] = a[1] ^ b[2] ^ c[3] ^ a[0] ^ b[0]
    query = a[1] ^ b[2] ^ c[3]
    for books in [[duplicate, b, c], [opposite_a, opposite_b, c], [a, b, related]]:
        answer = r9.factorize(query, books, method)
        assert (answer.found, answer.ambiguous, answer.distances) == (True, True, 0)
    answer = r9.factorize(a[1] ^ a[4] ^ c[3], [a, a, c], method)
    assert answer.ambiguous == answer.found and (answer.found or method == "resonator")
    answer = r9.factorize(opposite_a[5] ^ b[2] ^ c[3], [opposite_a, b, c], method)
    assert (answer.found, answer.ambiguous, answer.indices.tolist()) == (True, False, [5, 2, 3])


@pytest.mark.parametrize(("kind", "size", "factors"), [("seeded", 5000, 3), ("stored", 500, 8)])
def test_one_large_codebook_for_every_factor(kind, size, factors):
    books = make_books(kind, [size], 10_000) * factors
    queries, truth = products(books, 3)
    answer = r9.factorize(queries, books)
    assert answer.found.all() and answer.ambiguous.all()
    assert np.array_equal(np.sort(answer.indices), np.sort(truth))


def test_seeds_too_short_for_the_search_space_are_ambiguous():
    books = [r9.Codebook.random(1000, 2000, seed, 23) for seed in range(3)]
    answer = r9.factorize(products(books, 5)[0], books)
    assert answer.found.all() and answer.ambiguous.all() and not answer.distances.any()


def levels(count, dim, seed):
    """Vectors that turn gradually from one into an unrelated one."""
    rng = np.random.default_rng(seed)
    turns_at = rng.permutation(dim) * 2 * (count - 1) // dim
    return r9.Codebook.from_array((turns_at < np.arange(count)[:, None]) ^ (rng.random(dim) < 0.5))


def test_level_vectors_give_the_right_level():
    books = [levels(20, 10_000, seed) for seed in range(2)] + make_books("stored", [30], 10_000)
    for some in [books[:1], books[1:]]:
        queries, truth = products(some, 30, 0.1)
        answer = r9.factorize(queries, some)
        assert answer.found.all() and np.array_equal(answer.indices, truth)


def test_vectors_that_all_resemble_each_other_prove_nothing_by_being_close():
    rng = np.random.default_rng(1)
    books = [r9.Codebook.from_array(rng.random((60, 5000)) < 0.15) for _ in range(2)]
    strangers = rng.random((200, 5000)) < 0.15
    assert not books[0].cleanup(strangers).found.any()
    assert not r9.factorize(strangers[:20] ^ books[1][:20], books).found.any()
    queries, truth = products(books, 20, 0.1)
    answer = r9.factorize(queries, books)
    assert answer.found.all() and np.array_equal(answer.indices, truth)


@pytest.mark.parametrize(
    "change",
    [
        lambda vectors: r9.permute(vectors, 1),
        lambda vectors: r9.permute(vectors, -777),
        lambda vectors: vectors ^ r9.Hypervector.random(None, 2000, seed=1),
        lambda vectors: ~vectors,
        lambda vectors: r9.flip(vectors, 0.03, seed=1),
    ],
)
def test_expansions_keep_their_limit_through_the_algebra(change):
    books = make_books("seeded", [100] * 3, 2000)
    assert r9.Factorizer([change(book[:]) for book in books]).limit == r9.Factorizer(books).limit


def test_stored_expansions_by_powers_of_two_keep_their_limit():
    book = r9.Codebook.random(100, 3000, seed=1, steps="powers_of_two")
    assert r9.Factorizer([book[:]]).limit == r9.Factorizer([book]).limit


@pytest.mark.parametrize("size", [1, 2, 1000])
@pytest.mark.parametrize("density", [0.05, 0.35, 0.4, 0.45])
def test_a_bias_towards_zeros_is_no_evidence(size, density):
    rng = np.random.default_rng(size)
    book = r9.Codebook.from_array(rng.random((size, 10_000)) < density)
    assert not book.cleanup(rng.random((300, 10_000)) < density).found.any()
    assert book.cleanup(r9.flip(book[:], 0.03, seed=1)).found.all()
    if size == 1000 and density > 0.3:
        assert r9.Set(book, [1, 2, 3]).members() == [1, 2, 3]


def test_an_absent_leaf_is_not_found_for_resembling_one_that_is_there():
    book = r9.Codebook.random(300_000, seed=2)
    tree = r9.Tree(book, {"L": 0})
    closest = book.nearest(book[0], 20).indices
    assert [tree.find(int(leaf)).found for leaf in closest] == [True] + [False] * 19
