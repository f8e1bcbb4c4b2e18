"""Real-valued queries in Python and the command, against NumPy in double precision."""

import json
import pickle

import numpy as np
import pytest
import rule90 as r9
from tools import rule90

DIM = 2000
BOOKS = [
    r9.Codebook.from_names(list("abcde"), DIM),
    r9.Codebook.from_array(r9.Hypervector.random(4, DIM, seed=1)),
    r9.Codebook.random(6, DIM, seed=2),
]
GRID = np.indices([5, 4, 6]).reshape(3, -1).T


def signs(indices):
    return r9.bind(*(book[indices[..., at]] for at, book in enumerate(BOOKS))).to_signs()


def blurred(vectors, cosine, seed=0):
    noise = np.random.default_rng(seed).standard_normal(np.shape(vectors))
    return cosine * vectors + np.sqrt(1 - cosine**2) * noise


def cosines(queries, items):
    queries = np.asarray(queries, float)
    return queries @ items.T / np.linalg.norm(queries, axis=-1, keepdims=True) / np.sqrt(DIM)


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f4", "i2"])
def test_nearest_ranks_by_the_cosine(dtype):
    book = r9.Codebook.random(700, DIM, seed=1).with_names(map(str, range(700)))
    queries = (9 * blurred(book[np.arange(6).reshape(2, 3)].to_signs(), 0.2)).astype(dtype)
    plain = cosines(queries, book[:].to_signs())
    best = np.argsort(-plain, kind="stable")[..., :5]
    for found in (book.nearest(queries, 5), pickle.loads(pickle.dumps(book.nearest(queries, 5)))):
        assert np.array_equal(found.indices, best) and found.names == best.astype(str).tolist()
        assert np.allclose(found.similarities, np.take_along_axis(plain, best, -1), 0, 1e-12)
    assert book.nearest(queries[0, 1].tolist()).indices.tolist() == [1]


def test_bit_queries_have_similarities_too():
    query = r9.flip(BOOKS[0][3], 0.2, seed=1)
    plain = cosines(query.to_signs(), BOOKS[0][:].to_signs())
    assert np.allclose(BOOKS[0].nearest(query, 5).similarities, np.sort(plain)[::-1])


def test_values_decode_where_their_signs_do_not():
    book, truth = r9.Codebook.procedural(2**40, seed=1), np.arange(30) << 30
    queries = blurred(book[truth].to_signs(), 0.24)
    answers = book.cleanup(queries)
    assert answers.found.sum() >= 28 > 10 > book.cleanup(queries < 0).found.sum()
    assert np.array_equal(answers.indices[answers.found], truth[answers.found])
    seeds, found = r9.decode(queries)
    assert (r9.hamming(seeds, book.seeds(truth))[found] == 0).sum() >= 27


def test_products_are_ranked_and_scored():
    queries, factorizer = blurred(signs(GRID[[7, 99]]), 0.1), r9.Factorizer(BOOKS)
    plain = cosines(queries, signs(GRID))
    found = factorizer.nearest(queries, 4)
    assert np.array_equal(found.indices, GRID[np.argsort(-plain)[:, :4]])
    assert np.allclose(found.similarities, -np.sort(-plain)[:, :4])
    assert factorizer.nearest(signs(GRID[7]), 999).indices.shape == (120, 3)
    assert factorizer.nearest(signs(GRID[7])).names == [["a", None, None]]
    cube = plain.reshape(2, 5, 4, 6)
    for scores, others in zip(factorizer.scores(queries), [(2, 3), (1, 3), (1, 2)], strict=True):
        assert np.allclose(scores, cube.max(others))


def test_the_candidate_is_the_product_with_the_best_cosine():
    rng = np.random.default_rng(0)
    pairs = signs(GRID[rng.integers(120, size=(100, 2))])
    mixtures = (pairs * rng.exponential(size=pairs.shape)).sum(1)
    for queries in (mixtures, blurred(pairs[:, 0], 0.05)):
        answers = r9.factorize(queries, BOOKS)
        assert np.array_equal(answers.indices, GRID[cosines(queries, signs(GRID)).argmax(1)])
        assert answers.found.all() if queries is mixtures else answers.found.mean() < 0.1
    assert not np.array_equal(
        r9.factorize(mixtures < 0, BOOKS).indices, r9.factorize(mixtures, BOOKS).indices
    )


def test_faint_terms_are_left_out_of_a_sum():
    totals = blurred([1.0, 0.9, 0.3] @ signs(GRID[[[3, 50, 111], [8, 70, 33]]]), 0.95) / 0.95
    first, second = r9.factorize_sum(totals, BOOKS, min_weight=0.5)
    assert first.indices.tolist() == GRID[[3, 50]].tolist() and first.found.all()
    assert second.indices.tolist() == GRID[[8, 70]].tolist()
    assert len(r9.factorize_sum(totals[0], BOOKS).indices) == 3


def test_outliers_hide_nothing_that_the_signs_show():
    noise = 0.5 * np.random.default_rng(0).standard_cauchy((100, DIM))
    items = BOOKS[2].cleanup(BOOKS[2][GRID[:100, 2]].to_signs() + noise)
    assert items.found.all() and np.array_equal(items.indices, GRID[:100, 2])
    products = r9.factorize(signs(GRID[:100]) + noise, BOOKS)
    assert products.found.all() and np.array_equal(products.indices, GRID[:100])


def test_a_heavy_term_is_listed_though_no_sign_follows_it():
    noise = np.random.default_rng(0).choice([-1.5, 1.5], DIM)
    for total in (signs(GRID[7]) + noise, signs(GRID[7]) - 1.2 * signs(GRID[99])):
        assert r9.factorize_sum(total, BOOKS, min_weight=0.5).indices.tolist() == [GRID[7].tolist()]


HALVES = np.resize([0.5, -0.5], DIM)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BOOKS[0].nearest(np.full(DIM, 0.5)), ValueError, r"0\.5 at row 0.*1 - 2 \* array"),
        (lambda: BOOKS[0].cleanup(np.full(DIM, 200, "u1")), ValueError, "from_packed"),
        (
            lambda: BOOKS[0].cleanup(np.r_[HALVES[1:], np.nan]),
            ValueError,
            "NaN at row 0, column 1999",
        ),
        (lambda: r9.factorize(np.r_[HALVES[1:], -np.inf], BOOKS), ValueError, "not finite"),
        (lambda: r9.factorize(HALVES[1:], BOOKS), ValueError, "queries have 1999"),
        (lambda: BOOKS[0].within(HALVES, 5), ValueError, "array < 0"),
        (lambda: r9.Codebook.from_array(HALVES), ValueError, "array < 0"),
        (lambda: r9.Factorizer(BOOKS).nearest(HALVES, 0), ValueError, "at least 1"),
        (lambda: r9.Factorizer(BOOKS * 5).scores(HALVES), ValueError, "too many to rank"),
        (
            lambda: r9.Factorizer([r9.HRRCodebook.random(2, DIM)]).scores(HALVES),
            TypeError,
            "binary",
        ),
        (lambda: r9.factorize_sum(HALVES + 0.7, BOOKS), ValueError, r"1 - 2 \* array"),
        (lambda: r9.factorize_sum(HALVES, BOOKS, min_weight=-1), ValueError, "min_weight"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_command_takes_real_values(tmp_path):
    def lines(*arguments):
        return list(map(json.loads, rule90(*arguments, "--json").stdout.splitlines()))

    path, files = tmp_path / "queries.npy", [tmp_path / f"{at}.r9" for at in range(3)]
    for book, file in zip(BOOKS, files, strict=True):
        book.save(file)
    queries = blurred(BOOKS[0][[4, 1]].to_signs(), 0.4)
    np.save(path, np.asfortranarray(queries))
    expected = BOOKS[0].nearest(queries, 2).similarities
    assert np.allclose(
        [line["similarities"] for line in lines("nearest", path, files[0], "-k", 2)],
        expected,
        atol=1e-6,
    )
    assert [line["names"] for line in lines("cleanup", path, files[0])] == ["e", "b"]
    np.save(path, blurred(signs(GRID[[7, 99]]), 0.4).astype("f4"))
    assert [line["indices"] for line in lines("factorize", path, *files)] == GRID[[7, 99]].tolist()
    np.save(path, [1.0, 0.2] @ signs(GRID[[7, 99]]))
    (line,) = lines("factorize", path, *files, "--sum", "--min-weight", 0.5)
    assert line["indices"] == [GRID[7].tolist()] and line["found"] == [True]


@pytest.mark.parametrize("squash", [np.tanh, lambda total: total.clip(-3, 3)])
def test_a_squashed_sum_has_no_ghosts(squash):
    books = [r9.Codebook.random(size, seed=size) for size in (3, 4, 5)]
    rng, right, listed = np.random.default_rng(0), 0, 0
    for _ in range(20):
        truth = np.unravel_index(rng.choice(60, 7, replace=False), (3, 4, 5))
        terms = r9.bind(*(book[at] for book, at in zip(books, truth, strict=True)))
        parts = r9.factorize_sum(squash(terms.to_signs().sum(0)), books)
        found = parts.indices[parts.found].tolist()
        assert all(each in np.transpose(truth).tolist() for each in found)
        right += len(found)
        listed += sum(each in parts.indices.tolist() for each in np.transpose(truth).tolist())
    # With so few items, most terms are products of others, and so cannot be vouched for.
    assert right >= 30 and listed >= 135
