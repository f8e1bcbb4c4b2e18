"""The GPU gives the processor's results, bit for bit. Without a card, it says what is missing."""

import os
import signal
import sys
import threading

import numpy as np
import pytest
import rule90 as r9
from problems import assert_same, make_books, products
from rule90 import _nvrtc


def why_no_card():
    book = r9.Codebook.random(1, 64, seed=0)
    try:
        book.nearest(book[0], device="cuda")
    except RuntimeError as error:
        if "RULE90_NEED_CARD" in os.environ:
            raise
        return str(error)
    return None


MISSING = why_no_card()
on_a_card = pytest.mark.skipif(MISSING is not None, reason=f"no card: {MISSING}")


@pytest.mark.skipif(MISSING is None, reason="there is a card")
def test_without_a_card_nothing_falls_back_to_the_processor():
    books = make_books("seeded", [3, 3], 1000)
    with pytest.raises(RuntimeError, match=r"driver|card|NVRTC"):
        books[0].nearest(books[0][0], device="cuda")
    for method in ["auto", "resonator", "sparse"]:
        with pytest.raises(RuntimeError, match=r"driver|card|NVRTC"):
            r9.factorize(books[0][0], books, method, device="cuda")


@pytest.mark.parametrize(
    "option", [{"trace": True}, {"weights": "least_squares"}, {"method": "exact"}]
)
def test_what_runs_only_on_the_processor_is_refused(option):
    books = make_books("seeded", [3, 3], 1000)
    with pytest.raises(ValueError, match="device"):
        r9.factorize(books[0][0], books, device="cuda", **option)


@pytest.mark.parametrize(
    "library",
    [
        "cu13/lib/libnvrtc.so.13",
        "cu13/bin/x86_64/nvrtc64_130_0.dll",
        "cuda_nvrtc/lib/libnvrtc.so.12",
        "cuda_nvrtc/bin/nvrtc64_120_0.dll",
    ],
)
def test_the_nvrtc_of_pip_is_chosen_unless_the_user_chose(library, tmp_path, monkeypatch):
    path = tmp_path / "nvidia" / library
    path.parent.mkdir(parents=True)
    for each in (path, path.with_name(path.name.replace(".", ".alt.", 1))):
        each.touch()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    for chosen, expected in [("", str(path)), ("their own", "their own")]:
        monkeypatch.setenv("RULE90_NVRTC", chosen)
        _nvrtc.preload.__wrapped__()
        assert os.environ["RULE90_NVRTC"] == expected


def check_search(book):
    for count in [1, 7, 8, 129]:
        queries, _ = products([book], count, 0.3, seed=count)
        for k in [1, 2, 300]:
            assert_same(book.nearest(queries, k, device="cuda"), book.nearest(queries, k))


@on_a_card
@pytest.mark.parametrize("dim", [1, 63, 513, 10_007])
@pytest.mark.parametrize("size", [1, 257, 5000])
def test_search_of_stored_vectors(size, dim):
    check_search(*make_books("stored", [size], dim))


@on_a_card
@pytest.mark.parametrize(
    ("seed_bits", "dim", "steps"),
    [
        *((107, dim, "consecutive") for dim in [50, 107, 1024, 10_007]),
        *((seed_bits, 4000, "consecutive") for seed_bits in [1, 23, 32, 64, 128, 300, 2000]),
        (107, 3000, "powers_of_two"),
    ],
)
def test_search_of_seeds(seed_bits, dim, steps):
    seeds = r9.Hypervector.random(3001, seed_bits, seed=1)
    check_search(r9.Codebook.from_seeds(seeds, dim, steps=steps, unchecked=True))


@on_a_card
def test_search_across_segments_and_groups_of_queries():
    book = r9.Codebook.procedural(17_000_000, 300, seed=1)
    queries = r9.flip(book[[0, 16_777_215, 16_777_216, -1] * 2], 0.1, seed=1)
    for some, k in [(queries[:4], 1), (queries, 1), (queries, 3)]:
        assert_same(book.nearest(some, k, device="cuda"), book.nearest(some, k))
    book = r9.Codebook.random(700, 600, seed=2)
    queries, _ = products([book], 8200, 0.3)
    assert_same(book.nearest(queries, device="cuda"), book.nearest(queries))


@on_a_card
def test_more_ties_than_one_pass_can_list():
    book = r9.Codebook.from_array(np.zeros((3000, 64), bool))
    queries = r9.Hypervector.random(2000, 64, seed=1)
    assert (book.nearest(queries, 2, device="cuda").indices == [0, 1]).all()


@on_a_card
def test_an_extended_codebook_is_searched_anew():
    book = r9.Codebook.random(10, seed=1)
    assert book.nearest(book[9], device="cuda").indices == [9]
    book.extend(5)
    assert book.nearest(book[14], device="cuda").indices == [14]


@on_a_card
@pytest.mark.parametrize("method", ["resonator", "sparse"])
@pytest.mark.parametrize(
    ("kind", "sizes", "dim", "count"),
    [
        ("stored", [50, 50, 50], 1500, 300),
        ("seeded", [256, 256, 256], 1024, 70),
        ("stored", [1, 33, 7, 100], 777, 33),
        ("stored", [40], 37, 5),
        ("seeded", [9, 1000], 10_007, 40),
        ("stored", [20, 30], 70_001, 3),
        ("stored", [8, 8], 256, 20_000),
    ],
)
def test_resonators(method, kind, sizes, dim, count):
    books = make_books(kind, sizes, dim)
    for flips in [0.0, 0.2, 0.5]:
        queries, _ = products(books, count, flips)
        on_card = r9.factorize(queries, books, method, max_iterations=70, device="cuda")
        assert_same(on_card, r9.factorize(queries, books, method, max_iterations=70))


@on_a_card
@pytest.mark.parametrize("method", ["resonator", "sparse"])
@pytest.mark.parametrize("dim", [500, 12_001])
def test_problems_that_take_over_slots_and_move_between_tiles(method, dim):
    # There are more than an H100 runs at once, and they end at different times. At the larger
    # dimension, a block has a multiprocessor to itself and twice the threads.
    books = make_books("stored", [70, 33, 20], dim)
    queries, _ = products(books, 9000 if dim < 1000 else 4500, 0.25)
    on_card = r9.factorize(queries, books, method, max_iterations=6, device="cuda")
    assert len(set(on_card.iterations)) > 2
    assert_same(on_card, r9.factorize(queries, books, method, max_iterations=6))


@on_a_card
@pytest.mark.parametrize("sizes", [[6] * 9, [2000, 30, 40]])
def test_auto_merges_codebooks_for_the_card_too(sizes):
    # One query on the nine codebooks lasts into the stage with least-squares weights.
    books = make_books("stored", sizes, 4000)
    queries, truth = products(books, 20, 0.1)
    on_card = r9.factorize(queries, books, device="cuda")
    assert np.array_equal(on_card.indices, truth) and set(on_card.method) == {"sparse"}
    # The processor tries a join first, so its method and iterations differ.
    on_cpu = r9.factorize(queries, books)
    for field in ("indices", "distances", "found", "ambiguous"):
        assert np.array_equal(getattr(on_card, field), getattr(on_cpu, field))


@on_a_card
def test_auto_runs_its_resonators_on_the_card():
    books = make_books("stored", [300] * 3, 10_000)
    queries, truth = products(books, 20, 0.2)
    answer = r9.factorize(queries, books, device="cuda")
    assert answer.found.all() and np.array_equal(answer.indices, truth)
    assert set(answer.method) == {"sparse"}


@on_a_card
def test_a_running_kernel_stops_for_the_time_limit_and_for_ctrl_c():
    books = make_books("seeded", [256] * 3, 1024)
    hopeless = r9.Hypervector.random(3, 1024, seed=1)
    answer = r9.factorize(hopeless, books, "sparse", 2**60, time_limit=0.3, device="cuda")
    assert answer.reason == ["sparse: the time limit passed"] * 3
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        r9.factorize(hopeless, books, "sparse", 2**60, device="cuda")
