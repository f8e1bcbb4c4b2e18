"""A codebook that is extended, beside the states of it that other objects keep."""

import numpy as np
import pytest
import rule90 as r9

SIZE, DIM = 3000, 2048  # Large enough for clean-up to decode.
NAMES = [f"item {number}" for number in range(3 * SIZE)]
SEEDS = r9.Hypervector.random(3 * SIZE, 107, seed=1)
VECTORS = r9.Hypervector.random(3 * SIZE, DIM, seed=1)


def made(kind, items):
    names = [NAMES[item] for item in items]
    if kind == "named":
        return r9.Codebook.from_names(names, DIM)
    if kind == "seeded":
        return r9.Codebook.from_seeds(SEEDS[items], DIM, names=names)
    return r9.Codebook.from_array(VECTORS[items], names)


def extend(book, items):
    names = [NAMES[item] for item in items]
    if book.kind == "named":
        book.extend(names)
    else:
        book.extend((SEEDS if book.kind == "seeded" else VECTORS)[items], names)


@pytest.mark.parametrize("kind", ["named", "seeded", "stored"])
def test_states_that_branch_off_hold_their_own_items_and_no_others(kind, tmp_path):
    rng, whole = np.random.default_rng(0), made(kind, list(range(3 * SIZE)))
    states = [(made(kind, list(range(SIZE))), list(range(SIZE)))]
    for step in range(40):
        earlier, items = states[-1 if step % 4 else rng.integers(len(states))]
        book, more = (
            r9.Sequence(earlier, [0]).book,
            list(range(SIZE + 150 * step, SIZE + 150 * (step + 1))),
        )
        extend(book, more)
        states.append((book, items + more))
        if step % 3 == 0:
            assert book.cleanup(whole[more[-1]]).names == NAMES[more[-1]]

    asked = list(range(0, 3 * SIZE, 149))
    queries = r9.flip(whole[asked], 0.1, seed=1)
    for book, items in reversed(states):
        expected = [NAMES[item] if item in items else None for item in asked]
        assert list(book.cleanup(queries).names) == expected
        assert [NAMES[item] if NAMES[item] in book else None for item in asked] == expected
        assert book == made(kind, items)
    states[-1][0].save(tmp_path / "book.r9")
    assert r9.load(tmp_path / "book.r9") == states[-1][0]


def test_the_index_outlasts_an_extension():
    book = made("named", list(range(SIZE)))
    extend(book, [SIZE])
    before = book.nbytes
    book.cleanup(book[0])
    indexed = book.nbytes
    extend(book, [SIZE + 1])
    assert before + 4 * SIZE < indexed < book.nbytes


def test_a_refused_extension_leaves_no_trace():
    book = made("seeded", [0, 1])
    extend(book, [2])
    with pytest.raises(ValueError, match="given twice, for items 1 and 4"):
        extend(book, [3, 1])
    extend(book, [4, 3])
    assert book == made("seeded", [0, 1, 2, 4, 3]) and book.index(NAMES[3]) == 4
