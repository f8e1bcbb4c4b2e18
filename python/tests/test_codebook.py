"""Making, naming and extending codebooks."""

import json
from pathlib import Path

import numpy as np
import plain
import pytest
import rule90 as r9

PINNED = json.loads((Path(__file__).parents[2] / "tests/vectors.json").read_text("utf-8"))


def as_hex(vectors):
    return vectors.to_packed().tobytes().hex()


def test_the_pinned_bits_never_change():
    for case in PINNED["random"]:
        book = r9.Codebook.procedural(
            case["index"] + 1, case["dim"], case["seed"], case["seed_bits"]
        )
        assert as_hex(book[-1]) == case["vector"]
    for case in PINNED["names"]:
        book = r9.Codebook.from_names([case["name"]], case["dim"], case["seed"], case["seed_bits"])
        assert as_hex(book[0]) == case["vector"]
    case = PINNED["stored"]
    vectors = r9.Hypervector.random(2, case["dim"], case["seed"])
    assert as_hex(vectors) == case["vectors"]
    assert as_hex(r9.flip(vectors, case["rate"], case["seed"])) == case["flipped"]
    assert as_hex(r9.bundle(vectors)) == case["bundle"]


@pytest.mark.parametrize("seed_bits", [23, 61, 65, 107, 129, 131, 300])
def test_seeds_follow_the_manual(seed_bits):
    book = r9.Codebook.random(20, 1000, 7, seed_bits, unchecked=True)
    seeds = [plain.random_seed(7, index, seed_bits) for index in range(20)]
    assert np.array_equal(book[:].to_bits(), plain.expand(seeds, 1000))
    book = r9.Codebook.from_names(["caf\u00e9"], 1000, 7, seed_bits, unchecked=True)
    assert np.array_equal(book.seeds(0).to_bits(), plain.name_seed(7, "caf\u00e9", seed_bits))


def test_a_fresh_seed_is_recorded():
    book = r9.Codebook.random(3)
    assert book != r9.Codebook.random(3) and book == r9.Codebook.random(3, seed=book.seed)


def test_seeded_codebooks_keep_seeds_alone_and_procedural_ones_nothing():
    kept, procedural = r9.Codebook.random(50_000, seed=1), r9.Codebook.procedural(2**63 - 1, seed=1)
    assert kept[::997] == procedural[:50_000:997]
    kept.nearest(kept[:10])
    kept.cleanup(kept[:10])
    assert (kept.nbytes, procedural.nbytes, len(procedural)) == (16 * 50_000, 0, 2**63 - 1)
    with pytest.raises(MemoryError):
        procedural[:]


def test_names():
    book = r9.Codebook.from_names(["red", "Red", "cafe\u0301"])
    assert book.names == ["red", "Red", "caf\u00e9"] and book["red"] != book["Red"]
    assert book["caf\u00e9"] == book["cafe\u0301"] == r9.Codebook.from_names(["caf\u00e9"])[0]
    assert book[["Red", "red"]] == book[np.array(["Red", "red"])] == book[[1, 0]]
    assert (book.index("Red"), "red" in book, "blue" in book) == (1, True, False)
    with pytest.raises(KeyError, match="blue"):
        book["blue"]


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: r9.Codebook.from_names(["\u00e9", "e\u0301"]), ValueError, "items 0 and 1"),
        (lambda: r9.Codebook.from_names(["a", ""]), ValueError, "item 1 is empty"),
        (lambda: r9.Codebook.from_names("abc"), TypeError, "not one string"),
        (
            lambda: r9.Codebook.from_names(["a", "b", "c", "d"], seed_bits=23),
            ValueError,
            "collide.*61",
        ),
        (lambda: r9.Codebook.random(2**22, seed_bits=23), ValueError, "too few seeds.*61"),
        (lambda: r9.Codebook.random(5, seed_bits=64), ValueError, "die out.*107"),
        (lambda: r9.Codebook.random(2**32), ValueError, "at most 4294967295"),
        (lambda: r9.Codebook.procedural(2**63), ValueError, r"2\^63 - 1"),
        (lambda: r9.Codebook.random(5, seed=-1), ValueError, "seed must not be negative"),
        (lambda: r9.Codebook.random(2, names=["a"]), ValueError, "1 names for 2 items"),
        (lambda: r9.Codebook.random(2, steps="odd"), ValueError, "consecutive, powers_of_two"),
    ],
)
def test_refusals_name_their_cause(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_extending_gives_what_making_it_larger_would():
    rows, names = r9.Hypervector.random(5, 107, seed=1), list("abcde")
    cases = [
        (lambda n: r9.Codebook.random(n, seed=1), [3]),
        (lambda n: r9.Codebook.procedural(n, seed=1), [3]),
        (lambda n: r9.Codebook.random(n, seed=1, names=names[:n]), [names[2:]]),
        (lambda n: r9.Codebook.from_names(names[:n]), [names[2:]]),
        (lambda n: r9.Codebook.from_seeds(rows[:n]), [rows[2:]]),
        (lambda n: r9.Codebook.from_array(rows[:n], names[:n]), [rows[2:], names[2:]]),
    ]
    for make, addition in cases:
        book = make(2)
        prepared = r9.Factorizer([book])
        book.extend(*addition)
        assert book == make(5) and book.cleanup(book[4]).indices == 4
        assert prepared.books == [make(2)]


def test_a_refused_extension_changes_nothing():
    book = r9.Codebook.from_names(["a", "b"])
    for addition in [["c", "a"], ["c", "c"], 3]:
        with pytest.raises(ValueError):
            book.extend(addition)
    assert book == r9.Codebook.from_names(["a", "b"])


def test_many_names_are_found_and_a_late_repeat_is_refused():
    names = [f"é{number}" for number in range(3000)]
    book = r9.Codebook.from_names(names[:2000], 1000)
    shared = r9.Factorizer([book])
    book.extend(names[2000:])
    assert [book.index(name) for name in names] == list(range(3000))
    assert book.names == names and shared.books[0].names == names[:2000]
    with pytest.raises(ValueError, match="twice, for items 5 and 3000"):
        r9.Codebook.from_names([*names, "e\u03015"], 1000)


def test_a_name_that_normalizing_takes_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="120000 bytes; the limit"):
        r9.Codebook.from_names(["\u0344" * 30_000])


def test_names_are_still_found_after_many_extensions():
    book, names = r9.Codebook.from_names([]), [f"name {at}" for at in range(3000)]
    for first in range(0, 3000, 100):
        book.extend(names[first : first + 100])
    assert [book.index(name) for name in names] == list(range(3000))
    assert book == r9.Codebook.from_names(names)
