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
        assert r9.Set.from_vector(book, r9.Set(book, [1, 2, 3]).vector).members() == [1, 2, 3]


def clusters(rng, count, dim, centres):
    """Two vectors of one cluster differ in a third of their bits."""
    chosen = (rng.random((centres, dim)) < 0.5)[rng.integers(centres, size=count)]
    return chosen ^ (rng.random((count, dim)) < 0.21)


def low_rank(rng, count, dim, rank):
    return rng.standard_normal((count, rank)) @ rng.standard_normal((rank, dim)) > 0


def sparse(rng, count, dim, density):
    return rng.random((count, dim)) < density * rng.lognormal(0, 0.5, (count, 1))


SOURCES = {
    "large clusters": lambda *shape: clusters(*shape, 5),
    "small clusters": lambda *shape: clusters(*shape, 200),
    "rank 8": lambda *shape: low_rank(*shape, 8),
    "rank 24": lambda *shape: low_rank(*shape, 24),
    "sparse": lambda *shape: sparse(*shape, 0.1),
    "dense": lambda *shape: ~sparse(*shape, 0.1),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("size", "dim"), [(60, 384), (3000, 384), (500, 2000)])
def test_copies_are_told_from_strangers_of_the_same_source(source, size, dim):
    rng = np.random.default_rng(size)
    vectors = SOURCES[source](rng, size + 2000, dim)
    book, strangers = r9.Codebook.from_array(vectors[:size]), vectors[size:]
    truth = rng.integers(size, size=1000)
    copies = r9.flip(book[truth], 0.05, seed=1)
    answer = book.cleanup(copies)
    assert (answer.found & (answer.indices == truth)).mean() >= 0.95
    assert book.cleanup(strangers).found.mean() <= 0.002

    roles = make_books("stored", [3], dim)[0]
    answer = r9.factorize(roles[1] ^ copies, [roles, book], "enumerate")
    assert (answer.found & (answer.indices[:, 1] == truth)).mean() >= 0.95
    assert r9.factorize(roles[1] ^ strangers, [roles, book], "enumerate").found.mean() <= 0.002


def test_noise_is_told_from_a_stranger_that_is_closer():
    vectors = low_rank(np.random.default_rng(0), 800, 4000, 4)
    book = r9.Codebook.from_array(vectors[:400])
    copies, strangers = book.cleanup(r9.flip(book[:], 0.15, seed=1)), book.cleanup(vectors[400:])
    assert np.median(strangers.distances) < copies.distances.min()
    assert copies.found.mean() >= 0.95 and not strangers.found.any()


def test_a_record_of_alike_fillers_gives_them_back():
    book = r9.Codebook.from_array(clusters(np.random.default_rng(0), 200, 1000, 200))
    roles = make_books("stored", [5], 1000)[0]
    record = r9.Record(roles, book, {role: 7 * role for role in range(5)})
    assert record.with_vector(record.vector).get(range(5)).found.all()


def test_an_item_with_many_duplicates_among_alike_ones_is_found():
    vectors = low_rank(np.random.default_rng(0), 200, 384, 6)
    vectors[:30] = vectors[0]
    answer = r9.Codebook.from_array(vectors).cleanup(r9.flip(vectors[:30], 0.04, seed=1))
    assert answer.found.all() and answer.ambiguous.all()


@pytest.mark.parametrize("invert", [False, True])
def test_one_sparse_item_among_dense_ones_draws_no_sparse_strangers(invert):
    rng = np.random.default_rng(0)
    items = rng.random((1000, 4000)) < 0.5
    items[7] = rng.random(4000) < 0.05
    book = r9.Codebook.from_array(items ^ invert)
    assert not book.cleanup((rng.random((200, 4000)) < 0.05) ^ invert).found.any()
    # A copy may lose ones alone.
    assert book.cleanup((items[7] & (rng.random((20, 4000)) < 0.8)) ^ invert).found.all()
    assert book.cleanup(r9.flip(book[:], 0.3, seed=1)).found.all()


def test_seeds_that_count_draw_no_strangers():
    seeds = (np.arange(1, 601)[:, None] >> np.arange(107).clip(max=62) & 1).astype(bool)
    book, strangers = r9.Codebook.from_seeds(seeds[:100]), r9.expand(seeds[100:])
    roles = r9.Codebook.random(10, seed=1)
    for noise in [0.0, 0.03, 0.25]:
        answer = book.cleanup(r9.flip(book[:], noise, seed=1))
        assert answer.found.all() and np.array_equal(answer.indices, np.arange(100))
        noisy = r9.flip(strangers, noise, seed=1)
        assert not book.cleanup(noisy).found.any()
        assert not r9.factorize(roles[3] ^ noisy[:50], [roles, book]).found.any()
    assert set(r9.Set.from_vector(book, r9.Set(book, [2, 4, 5]).vector)) <= {2, 4, 5}


def test_an_absent_leaf_is_not_found_for_resembling_one_that_is_there():
    book = r9.Codebook.random(300_000, seed=2)
    tree = r9.Tree.from_vector(book, r9.Tree(book, {"L": 0}).vector, depth=1)
    closest = book.nearest(book[0], 20).indices
    assert [tree.find(int(leaf)).found for leaf in closest] == [True] + [False] * 19
