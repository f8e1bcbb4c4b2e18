"""Several batch axes, against NumPy and against the same call on each flat batch."""

import copy
import dataclasses
from typing import Any

import numpy as np
import pytest
import rule90 as r9

RANDOM = np.random.default_rng(0)
BITS = RANDOM.integers(0, 2, (2, 3, 5, 70), dtype=np.uint8)
PHASES = np.exp(2j * np.pi * RANDOM.random((2, 3, 5, 70))).astype("c8")
BOOKS = [r9.Codebook.from_names([f"{kind}{at}" for at in range(6)], 2000) for kind in "ab"]
PICKS = np.arange(6).reshape(2, 3)
KINDS = [(r9.Hypervector, BITS), (r9.Phasor, PHASES)]


def plain(result: Any) -> Any:
    if dataclasses.is_dataclass(result):
        return {name: plain(getattr(result, name)) for name in dir(result) if name[0] != "_"}
    if isinstance(result, list):
        return [plain(each) for each in result]
    return np.asarray(result).tolist()


@pytest.mark.parametrize(("kind", "array"), KINDS)
def test_vectors_keep_their_axes(kind, array, tmp_path):
    vectors = kind.from_array(array)
    vectors.save(tmp_path / "a.r9")
    assert (vectors.shape, len(vectors)) == (array.shape, 2)
    assert r9.load(tmp_path / "a.r9") == copy.deepcopy(vectors) == vectors
    assert vectors != kind.from_array(array.reshape(-1, 70))
    assert kind.from_array(list(vectors[0][0])) == vectors[0][0]
    assert kind.from_array(array.tolist()) == vectors
    for key in [1, slice(None, None, -1), [1], [], [[0, 1], [1, 1]], np.array([False, True])]:
        assert np.array_equal(vectors[key], array[key])
    assert np.array_equal(r9.permute(array, 3), np.roll(array, 3, -1))


def test_packed_bytes_and_joined_batches_keep_their_axes():
    vectors, packed = r9.Hypervector.from_array(BITS), np.packbits(BITS, -1)
    assert np.array_equal(vectors.to_packed("big"), packed)
    assert r9.Hypervector.from_packed(packed, 70, "big") == vectors
    assert r9.Hypervector.from_array([vectors[:1], vectors[1:]]) == vectors
    with pytest.raises(ValueError, match="cannot be joined"):
        r9.Hypervector.from_array([vectors, vectors[0]])


@pytest.mark.parametrize("key", [(), (0,), (0, 0), (0, 0, 0), np.s_[:, :1], np.s_[:1, :1, :1]])
def test_pairs_broadcast(key):
    bits, phases = BITS[::-1][key], PHASES[::-1][key]
    assert np.array_equal(bits ^ r9.Hypervector.from_array(BITS), bits ^ BITS)
    assert np.array_equal(r9.bind(BITS, bits, BITS[1, 2, :1]), BITS ^ bits ^ BITS[1, 2, :1])
    assert np.array_equal(r9.hamming(bits, BITS), (bits != BITS).sum(-1))
    for ours, expected in [
        (r9.bind(PHASES, phases), PHASES * phases),
        (r9.Phasor.from_array(phases) - PHASES, phases - PHASES),
        (r9.similarity(PHASES, phases), (PHASES * phases.conj()).real.mean(-1)),
        (r9.Phasor.from_array(phases) ** PICKS[..., None], phases ** PICKS[..., None, None]),
    ]:
        assert ours.shape == expected.shape and np.allclose(ours, expected, atol=1e-3)


def test_axes_that_do_not_pair_up_are_named():
    with pytest.raises(ValueError, match="2 by 3 and 3 by 2"):
        r9.hamming(BITS[:, :, 0], BITS[:, :, 0].swapaxes(0, 1))
    with pytest.raises(ValueError, match=r"\(factors, size, dim\)"):
        r9.factorize(BITS[0, 0], BITS)


@pytest.mark.parametrize("weights", [None, [1, 2, 4, 8, 0], 2 ** RANDOM.permuted(PICKS)[..., None]])
def test_bundles_run_along_the_last_batch_axis(weights):
    scale = 1 if weights is None else np.array(weights)[..., None]
    sums, stream = (scale * (1 - 2.0 * BITS)).sum(-2), r9.Accumulator(70)
    stream.add(BITS, weights)
    assert np.array_equal(r9.bundle(BITS, weights), sums < 0)
    assert np.array_equal(stream.sums, sums.sum((0, 1)))
    assert np.allclose(r9.bundle(PHASES, weights), (scale * PHASES).sum(-2), atol=1e-4)


def test_empty_axes_are_kept():
    assert r9.bundle(BITS[:0]).shape == r9.bundle(PHASES[:0]).shape == (0, 3, 70)
    assert r9.bind(BITS[:0], BITS[0, 0, 0]).shape == (0, 3, 5, 70)
    assert BOOKS[0].cleanup(np.zeros((2, 0, 2000), bool)).names == [[], []]


@pytest.mark.parametrize(
    "search",
    [
        lambda a, b: BOOKS[0].nearest(a, 2),
        lambda a, b: BOOKS[0].cleanup(a),
        lambda a, b: r9.factorize(a ^ b, BOOKS),
    ],
)
def test_results_have_the_axes_of_the_queries(search):
    a, b = BOOKS[0][PICKS], BOOKS[1][5 - PICKS]
    rows = [plain(search(*pair)) for pair in zip(a, b, strict=True)]
    for name, value in plain(search(a, b)).items():
        assert value == [row[name] for row in rows] or value is rows[0][name] is None, name


def test_lists_of_results_are_nested():
    a, b = BOOKS[0][PICKS], BOOKS[1][0]
    assert plain(BOOKS[0].within(a, 0)) == [plain(BOOKS[0].within(row, 0)) for row in a]
    sums = r9.factorize_sum(a ^ b, BOOKS)
    assert [[each.indices[0, 0] for each in row] for row in sums] == PICKS.tolist()
    seeds, found = r9.decode(a)
    assert seeds == BOOKS[0].seeds(PICKS) and found.tolist() == [[True] * 3] * 2
    assert r9.expand(seeds, 2000) == a
    assert r9.Sequence(BOOKS[0], range(6))[PICKS].indices.tolist() == PICKS.tolist()


def test_a_codebook_numbers_its_items_row_by_row():
    for book, array in [(r9.Codebook, BITS), (r9.PhasorCodebook, PHASES)]:
        found = book.from_array(array).nearest(array).indices
        assert np.array_equal(found, np.arange(30).reshape(2, 3, 5, 1))


def test_encoders_keep_the_axes_of_their_input():
    for encoder, values in [
        (r9.LevelEncoder(0, 5, 70), PICKS),
        (r9.ProjectionEncoder(70, 100), PHASES[0].real),
    ]:
        assert np.array_equal(encoder.encode(values), [encoder.encode(row) for row in values])
