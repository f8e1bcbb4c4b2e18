"""How the queries of a batch share a time limit."""

import numpy as np
import pytest
import rule90 as r9
from problems import assert_same, make_books, products

ENDLESS = 2**60


def strangers(count, dim):
    return r9.Hypervector.random(count, dim, seed=99).to_bits()


def phasor_problems(sizes, dim, count, hopeless):
    books = [r9.PhasorCodebook.random(size, dim, seed=at) for at, size in enumerate(sizes)]
    good = r9.bind(*(book[np.arange(count) % len(book)] for book in books)).to_array()
    return books, np.r_[r9.Phasor.random(hopeless, dim, seed=99).to_array(), good]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("method", "sizes"),
    [
        ("auto", [200] * 3),
        ("sparse", [200] * 3),
        ("resonator", [2000, 2000]),
        ("enumerate", [900] * 3),
    ],
)
def test_hopeless_queries_at_the_front_leave_time_for_the_rest(method, sizes, threads):
    r9.set_threads(threads)
    books = make_books("stored", sizes, 10_000)
    # Enumeration comes to the first items first.
    good = r9.flip(r9.bind(*(book[[0] * 5] for book in books)), 0.02, seed=1).to_bits()
    queries = np.r_[strangers(4, 10_000), good]
    solvable = r9.factorize(good, books, method).found
    answer = r9.factorize(queries, books, method, ENDLESS, time_limit=1.5)
    assert solvable.any() and answer.found.tolist() == [False] * 4 + solvable.tolist()


@pytest.mark.parametrize("threads", [1, 2])
def test_hopeless_phasors_leave_time_for_the_rest(threads):
    r9.set_threads(threads)
    books, queries = phasor_problems([30] * 3, 1024, 5, hopeless=4)
    answer = r9.factorize(queries, books, max_iterations=ENDLESS, time_limit=1)
    assert answer.found.tolist() == [False] * 4 + [True] * 5
    assert all("time limit" in reason for reason in answer.reason[:4])


def test_a_term_that_no_combination_makes_is_passed_over():
    books = [r9.Codebook.random(2000, seed=at) for at in range(4)]
    terms, foreign = r9.bind(*(book[[3, 7]] for book in books)), r9.Codebook.random(3, seed=99)
    totals = terms.to_signs().sum(0) + foreign[:2].to_signs()
    for parts in r9.factorize_sum(totals, books, max_iterations=1, time_limit=5):
        assert sorted(parts.indices.tolist()) == [[3] * 4, [7] * 4] and not parts.complete


# Among thousands of easy queries, a turn is a few milliseconds, so the hard ones are paused.
@pytest.mark.parametrize(
    ("method", "sizes", "easy_count"),
    [
        ("sparse", [40, 50], 3000),
        ("enumerate", [400, 400, 400], 200),
    ],
)
def test_taking_turns_changes_no_answer(method, sizes, easy_count):
    books = make_books("stored", sizes, 2048)
    easy = r9.bind(*(book[[0] * easy_count] for book in books))
    queries = np.r_[strangers(3, 2048), products(books, 2, 0.3)[0].to_bits(), easy.to_bits()]
    limited, free = (
        r9.factorize(queries, books, method, 30_000, time_limit=limit) for limit in (25, None)
    )
    for field in ("found", "indices", "distances", "iterations", "reason"):
        assert np.array_equal(getattr(limited, field), getattr(free, field)), field


def test_taking_turns_changes_no_answer_of_phasors():
    books, queries = phasor_problems([10, 12], 256, 3000, hopeless=3)
    limited = r9.factorize(queries, books, max_iterations=20_000, time_limit=25)
    assert limited.iterations[:3].tolist() == [20_000] * 3
    assert_same(limited, r9.factorize(queries, books, max_iterations=20_000))
