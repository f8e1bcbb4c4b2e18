"""Conversion and the algebra, against NumPy."""

import pickle

import numpy as np
import plain
import pytest
import rule90 as r9

DIMS = [1, 37, 63, 64, 65, 513, 10_007]


def bits(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 2, shape, dtype=np.uint8)


def signs(array):
    return 1 - 2 * array.astype(np.int64)


@pytest.mark.parametrize("dim", DIMS)
def test_conversions(dim):
    array = bits(3, dim)
    packed = np.packbits(array, axis=1, bitorder="little")
    vectors = r9.Hypervector.from_array(array)
    assert (len(vectors), vectors.dim, vectors.shape) == (3, dim, (3, dim))
    assert np.array_equal(vectors.to_bits(), array)
    assert np.array_equal(vectors.to_signs(), signs(array))
    assert np.array_equal(vectors.to_packed(), packed)
    assert np.array_equal(np.asarray(vectors[1]), array[1])
    assert r9.Hypervector.from_packed(packed, dim) == vectors
    assert np.array_equal(vectors.to_packed(bit_order="big"), np.packbits(array, axis=1))
    assert r9.Hypervector.from_packed(np.packbits(array, axis=1), dim, bit_order="big") == vectors


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "u2", "u8", "i1", "i2", ">i4", "i8", "f2", "f4", ">f8", "g"]
)
def test_bits_and_signs_of_any_type_are_one_vector(dtype):
    array = bits(2, 4100)
    expected = r9.Hypervector.from_packed(np.packbits(array, axis=1, bitorder="little"), 4100)
    assert r9.Hypervector.from_array(array.astype(dtype)) == expected
    assert r9.Hypervector.from_array(array.astype(dtype).tolist()) == expected
    if np.dtype(dtype).kind in "if":
        assert r9.Hypervector.from_array(signs(array).astype(dtype)) == expected


def test_any_layout_reads_as_its_plain_copy():
    array = bits(70, 130)
    unaligned = np.frombuffer(b"\0" + array.astype("f4").tobytes(), "f4", offset=1)
    views = [array.T, array[::-1], array[:, ::2], np.asfortranarray(array), array[:0], array[:, 3]]
    for view in [*views, array[:1].T, np.broadcast_to(array[0], (3, 130)), unaligned]:
        assert np.array_equal(r9.Hypervector.from_array(view).to_bits(), view)
    assert r9.Hypervector.from_array([-0.0, 1.0]).to_bits().tolist() == [0, 1]
    assert r9.Hypervector.from_array(np.array([0, 255], "u1").view("?")).to_bits().sum() == 1


def test_packed_bytes_are_not_bits():
    zero, full, ones = (
        r9.Hypervector.from_packed(each, 16) for each in ([0, 0], [255, 0], b"\1\1")
    )
    assert (r9.hamming(zero, full), r9.hamming(zero, ones)) == (8, 2)
    with pytest.raises(ValueError, match=r"255 at row 0, column 0.*from_packed"):
        r9.hamming(np.array([255, 0], "u1"), [0, 0])
    with pytest.raises(ValueError, match="17 bits take 3 bytes, but the rows have 2"):
        r9.Hypervector.from_packed([0, 0], 17)


def test_nothing_but_ones_needs_a_coding_if_it_could_be_signs():
    with pytest.raises(ValueError, match="nothing but ones"):
        r9.Hypervector.from_array(np.ones(5))
    assert r9.Hypervector.from_array(np.ones(5), coding="signs").to_bits().sum() == 0
    assert r9.Hypervector.from_array(np.ones(5), coding="bits").to_bits().sum() == 5
    assert r9.Hypervector.from_array(np.ones(5, "u1")).to_bits().sum() == 5


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        ([[0, 1], [2, 0]], ValueError, "value 2 at row 1, column 0"),
        ([1.0, np.nan], ValueError, "value NaN at row 0, column 1"),
        ([1, 257], ValueError, "value 257"),
        ([0, 1, -1], ValueError, "value 0 at row 0, column 0 does not belong among signs"),
        (np.eye(1, 400_000, 399_999) * 2, ValueError, "value 2 at row 0, column 399999"),
        (np.zeros((2, 0)), ValueError, "dimension must be from 1"),
        (7, TypeError, "single value 7"),
        (["a"], TypeError, "real numbers"),
        (None, TypeError, "real numbers"),
    ],
)
def test_what_is_no_vector_is_refused_by_value_and_place(array, error, message):
    with pytest.raises(error, match=message):
        r9.Hypervector.from_array(array)


def test_mismatches_name_both_sides():
    a, b = r9.Hypervector.random(2, 10), r9.Hypervector.random(3, 10)
    for operation in [r9.bind, r9.hamming]:
        with pytest.raises(ValueError, match="2 and 3"):
            operation(a, b)
        with pytest.raises(ValueError, match="10 and 11"):
            operation(a, bits(11))


def test_indexing_is_that_of_an_array():
    array = bits(6, 70)
    vectors = r9.Hypervector.from_array(array)
    for key in [
        0,
        -1,
        np.int64(2),
        slice(1, 4),
        slice(None, None, -2),
        [5, -6],
        [],
        array[:, 0] > 0,
    ]:
        assert np.array_equal(vectors[key].to_bits(), array[key])
    assert r9.Hypervector.from_array(list(vectors)) == vectors
    for key in [6, -7, [0, 6], 2**70]:
        with pytest.raises(IndexError):
            vectors[key]


@pytest.mark.parametrize("dim", DIMS)
def test_bind_permute_and_hamming(dim):
    a, b, key = bits(4, dim, seed=1), bits(4, dim, seed=2), bits(dim, seed=3)
    vectors = r9.Hypervector.from_array(a)
    assert np.array_equal(r9.bind(a, b, key).to_bits(), a ^ b ^ key)
    assert np.array_equal((key ^ vectors ^ b).to_bits(), a ^ b ^ key)
    assert np.array_equal(r9.hamming(a, b), (a != b).sum(1))
    assert np.array_equal(r9.hamming(key, ~vectors), (a == key).sum(1))
    for shift in [0, 1, -1, 64, dim, -(2**63), 10**30]:
        assert np.array_equal(r9.permute(a, k=shift).to_bits(), np.roll(a, shift % dim, axis=1))


@pytest.mark.parametrize("count", [1, 2, 10, 101, 5000])
def test_a_bundle_is_an_unbiased_majority_in_any_order(count):
    array = bits(count, 10_007, seed=count)
    bundle, sums = r9.bundle(array), signs(array).sum(0)
    assert np.array_equal(bundle.to_signs()[sums != 0], np.sign(sums[sums != 0]))
    assert abs(bundle.to_bits().mean() - 0.5) < 0.02
    assert np.ptp(r9.hamming(bundle, array[:10])) < 300
    assert r9.bundle(array[::-1]) == bundle

    stream = r9.Accumulator(10_007)
    stream.add(array[0])
    stream.add(array[1:])
    assert stream.count == count and np.array_equal(stream.sums, sums)
    assert stream.bundle() == bundle


def test_ties_keep_unrelated_bundles_unrelated():
    a, b, c, d = r9.Hypervector.random(4, 10_000, seed=1)
    assert abs(r9.hamming(r9.bundle([a, b]), r9.bundle([c, d])) - 5000) < 200


@pytest.mark.parametrize("copies", [256, 65_536])
def test_counters_do_not_overflow(copies):
    pair = r9.Hypervector.random(2, 100, seed=1)
    assert r9.bundle(pair[[0] * copies + [1] * (copies - 1)]) == pair[0]
    stream = r9.Accumulator(100)
    stream.add(pair[[0] * copies], 2**30)
    assert np.array_equal(stream.sums, signs(pair[0].to_bits()) * copies * 2**30)


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_weighted_bundles(scale):
    array, weights = bits(40, 3000), np.random.default_rng(1).normal(size=40)
    expected = np.sign(weights @ signs(array))
    assert np.array_equal(r9.bundle(array, weights * scale).to_signs(), expected)
    assert r9.bundle(array[:3], [2, 1, 1]) == r9.bundle(array[[0, 0, 1, 2]])


def test_a_refused_addition_leaves_the_sums_as_they_were():
    stream = r9.Accumulator(8)
    stream.add(bits(8), -3)
    for vectors, weights in [
        (bits(9), 1),
        (bits(2, 8), [1, 2, 3]),
        (bits(8), 0.5),
        (bits(8), 2**30 + 1),
    ]:
        with pytest.raises(ValueError):
            stream.add(vectors, weights)
    assert np.array_equal(stream.sums, -3 * signs(bits(8)))
    with pytest.raises(ValueError, match="weight 1 is NaN"):
        r9.bundle(bits(2, 8), [1, np.nan])
    with pytest.raises(ValueError, match="nothing to bundle"):
        r9.bundle(bits(0, 8))


def test_flips_follow_their_rate():
    vectors = r9.Hypervector.random(100, 10_007, seed=1)
    assert r9.flip(vectors, 0) == vectors and r9.flip(vectors, 1) == ~vectors
    for rate in [0.001, 0.3, 0.5, 0.9]:
        flipped = r9.hamming(vectors, r9.flip(vectors, rate, seed=1))
        spread = np.sqrt(10_007 * rate * (1 - rate))
        assert abs(flipped.mean() - 10_007 * rate) < 0.4 * spread
        assert 0.75 < flipped.std() / spread < 1.25
    assert r9.flip(vectors, 0.3, seed=1) == r9.flip(vectors, 0.3, seed=1) != r9.flip(vectors, 0.3)
    for rate in [-0.1, 1.1, np.nan]:
        with pytest.raises(ValueError, match="from 0 to 1"):
            r9.flip(vectors, rate)


def test_impossible_sizes_are_errors_not_aborts():
    with pytest.raises(MemoryError):
        r9.Hypervector.random(2**50)
    with pytest.raises(ValueError, match="n must not be negative"):
        r9.Hypervector.random(-1)
    with pytest.raises(ValueError, match="16777216"):
        r9.Hypervector.random(1, 2**24 + 1)


@pytest.mark.parametrize("count", [1, 9, 5000])
def test_results_keep_no_trace_of_memory_that_was_used_before(count):
    a, b, dim = bits(count, 7700), bits(count, 7700, seed=1), 7700
    left, right = r9.Hypervector.from_array(a), r9.Hypervector.from_array(b)
    book = r9.Codebook.random(count, dim, seed=1)
    for make, expected in [
        (lambda: left ^ right, a ^ b),
        (lambda: r9.bind(left, right, left), b),
        (lambda: r9.bind(left), a),
        (lambda: r9.permute(left, 70), np.roll(a, 70, axis=1)),
        (lambda: left[::-1], a[::-1]),
        (lambda: r9.Hypervector.from_packed(np.packbits(a, 1, bitorder="little"), dim), a),
        (lambda: book[:], plain.expand(book.seeds().to_bits(), dim)),
    ]:
        r9.Hypervector.from_packed(np.full((count, 1024), 255, np.uint8))  # As large, and dropped.
        made = make()
        assert made == r9.Hypervector.from_array(expected)
        assert np.array_equal(made.to_bits(), expected) and made.to_bits().dtype == np.uint8
        assert np.array_equal(made.to_signs(), signs(expected))


def test_none_is_no_factor():
    with pytest.raises(TypeError):
        r9.bind(r9.Hypervector.random(), None)
    with pytest.raises(ValueError, match="nothing to bind"):
        r9.bind()


def test_accumulators_compare_by_their_sums_and_count():
    total, vectors = r9.Accumulator(70), r9.Hypervector.random(20, 70, seed=1)
    total.add(vectors)
    twin = pickle.loads(pickle.dumps(total))
    assert total == twin == twin and total != r9.Accumulator(70)
    twin.add(vectors[0], 0)
    assert total != twin
