"""Exact search and clean-up."""

import numpy as np
import plain
import pytest
import rule90 as r9
from problems import assert_same, make_books, products


@pytest.mark.parametrize("kind", ["seeded", "stored"])
@pytest.mark.parametrize(("size", "dim"), [(1, 65), (300, 37), (1100, 513), (4200, 4100)])
@pytest.mark.parametrize("count", [1, 9, 30])
def test_nearest_and_within_equal_brute_force(kind, size, dim, count):
    (book,) = make_books(kind, [size], dim)
    queries, _ = products([book], count, 0.3)
    items = book[:].to_bits()
    distances = np.concatenate([plain.distances(query[None], items) for query in queries.to_bits()])
    order = np.argsort(distances, axis=1, kind="stable")
    for k in [1, 10, 1000]:
        found = book.nearest(queries, k)
        assert np.array_equal(found.indices, order[:, :k])
        assert np.array_equal(found.distances, np.sort(distances)[:, :k])
    radius = int(0.48 * dim)
    for found, row, ranked in zip(book.within(queries, radius), distances, order, strict=True):
        assert np.array_equal(found.indices, ranked[row[ranked] <= radius])


@pytest.mark.parametrize("make", [r9.Codebook.random, r9.Codebook.procedural])
def test_large_scans_agree_across_batches_and_threads(make):
    book = make(70_000, 4500, seed=1)
    queries = r9.Hypervector.from_array([products([book], 6, 0.25)[0], products([book], 6, 0.5)[0]])
    distances = np.array([r9.hamming(query, book[:]) for query in queries])
    for threads in [1, 3]:
        r9.set_threads(threads)
        for searched in [book, r9.Codebook.from_array(book[:])]:
            assert np.array_equal(searched.nearest(queries).indices[:, 0], distances.argmin(1))
            assert [searched.nearest(query).indices[0] for query in queries] == list(
                distances.argmin(1)
            )


def test_the_edges_of_search():
    book = r9.Codebook.from_array([[0, 1], [1, 1], [0, 1]], names=["a", "b", "c"])
    found = book.nearest([0, 1], k=5)
    assert (found.indices.tolist(), found.names) == ([0, 2, 1], ["a", "c", "b"])
    assert book.nearest(np.zeros((0, 2)), 2).indices.shape == (0, 2)
    assert book.within([1, 0], 0).indices.shape == (0,)
    with pytest.raises(ValueError, match="at least 1"):
        book.nearest([0, 1], k=0)
    with pytest.raises(ValueError, match="queries have 3, and the codebook 2"):
        book.cleanup([0, 1, 1])
    with pytest.raises(ValueError, match="empty"):
        r9.Codebook.random(0, 2).nearest([0, 1])


@pytest.mark.parametrize("flips", [0, 0.3, 0.4])
@pytest.mark.parametrize(
    "book",
    [
        r9.Codebook.random(20_000, 10_240, seed=1),
        r9.Codebook.from_names(map(str, range(5000)), 10_240),
        r9.Codebook.random(30, 10_240, seed=1),
        *make_books("stored", [3000], 10_240),
    ],
    ids=repr,
)
def test_cleanup_finds_noisy_copies_and_nothing_else(book, flips):
    queries, truth = products([book], 100, flips)
    answer = book.cleanup(queries)
    assert answer.found.all() and not answer.ambiguous.any()
    assert np.array_equal(answer.indices, truth[:, 0])
    assert np.array_equal(answer.distances, r9.hamming(queries, book[answer.indices]))

    strangers, _ = products([r9.Codebook.random(50, 10_240, seed=99)], 50, flips)
    answer = book.cleanup(strangers)
    assert not answer.found.any() and answer.names in (None, [None] * 50)
    assert np.array_equal(answer.indices, book.nearest(strangers).indices[:, 0])


def test_the_index_of_a_named_codebook_is_counted():
    book = r9.Codebook.from_names(map(str, range(5000)))
    before = book.nbytes
    assert book.cleanup(book["4321"]).names == "4321"
    assert 4 * 5000 < book.nbytes - before < 8 * 5000


@pytest.mark.parametrize("size", [2**40, 2**63 - 1])
def test_procedural_codebooks_are_cleaned_up_by_decoding_alone(size):
    book = r9.Codebook.procedural(size, seed=1)
    queries, truth = products([book], 200, 0.3)
    answer = book.cleanup(queries)
    assert answer.found.all() and np.array_equal(answer.indices, truth[:, 0])
    assert not book.cleanup(products([book], 20, 0.45)[0]).found.any()
    assert not r9.Codebook.procedural(2**33, seed=1).cleanup(book[2**33]).found
    with pytest.raises(ValueError, match="too many to scan"):
        book.nearest(queries)


def test_short_seeds_are_vouched_for_by_the_decoder():
    book = r9.Codebook.random(100, seed=1, seed_bits=23)
    queries, truth = products([book], 100, 0.3)
    answer = book.cleanup(queries)
    assert answer.found.all() and np.array_equal(answer.indices, truth[:, 0])


@pytest.mark.parametrize("size", [10, 3000])
def test_duplicates_are_ambiguous_and_complementary_seeds_are_not(size):
    seeds = r9.Hypervector.random(size, 107, seed=1).to_bits()
    seeds[7], seeds[8] = seeds[2], 1 - seeds[3]
    book = r9.Codebook.from_seeds(seeds)
    answer = book.cleanup(r9.flip(book[[7, 8, 3, 4]], 0.1, seed=1))
    assert answer.found.all() and answer.indices.tolist() == [2, 8, 3, 4]
    assert answer.ambiguous.tolist() == [True, False, False, False]


def test_a_bundle_gives_one_of_its_members():
    book = r9.Codebook.random(5000, seed=1)
    bundles = r9.Hypervector.from_array([r9.bundle(book[at : at + 3]) for at in range(0, 90, 3)])
    answer = book.cleanup(bundles)
    assert answer.found.all() and np.array_equal(answer.indices // 3, np.arange(30))
    assert_same(
        book.cleanup(bundles[:1]),
        type(answer)(*(each if each is None else each[:1] for each in vars(answer).values())),
    )


@pytest.mark.parametrize("first", [20, 399])
def test_small_codebooks_are_searched_as_they_are_now(first):
    books = [r9.Codebook.random(first, 1000, seed=seed) for seed in range(12)]
    for size in range(first, first + 3):
        for book in books + books[::-1]:
            found = book.nearest(book[-1])
            assert (found.indices[0], found.distances[0]) == (size - 1, 0)
        for book in books:
            book.extend(1)


@pytest.mark.parametrize("k", [1, 7, 100])
def test_ties_among_many_copies_go_to_the_lower_index(k):
    few = r9.Codebook.random(5, 1100, seed=1)
    copies = np.random.default_rng(0).integers(5, size=3000)
    queries = r9.flip(few[np.arange(80) % 5], 0.2, seed=1)
    order = np.argsort(plain.distances(queries.to_bits(), few[:].to_bits())[:, copies], 1, "stable")
    seeded = r9.Codebook.from_seeds(few.seeds(copies), 1100)
    for book in (seeded, r9.Codebook.from_array(few[copies])):
        for count in (1, 3, 80):
            assert np.array_equal(book.nearest(queries[:count], k).indices, order[:count, :k])
