"""Integers and points as phasors, and fractional powers of HRR vectors."""

import pickle

import numpy as np
import pytest
import rule90 as r9


def noisy(vectors, cosine):
    """The phasors, plus so much noise that they keep about this cosine."""
    array = vectors.to_array()
    real, imaginary = np.random.default_rng(0).standard_normal((2, *array.shape))
    return array + np.sqrt((cosine**-2 - 1) / 2) * (real + 1j * imaginary)


def test_binding_adds_integers():
    numbers, (a, b) = (
        r9.Residues([5, 7, 11], 500),
        np.random.default_rng(0).integers(385, size=(2, 40)),
    )
    assert numbers.range == 385
    for combine, expected in [(r9.bind, a + b), (r9.unbind, a - b)]:
        answers = numbers.decode(combine(numbers.encode(a), numbers.encode(b)))
        assert answers.found.all() and np.array_equal(answers.values, expected % 385)


def test_an_integer_among_a_billion_is_decoded_from_noise():
    numbers = pickle.loads(pickle.dumps(r9.Residues([997, 1009, 1013], 4096)))
    values = [0, 123_456_789, 997 * 1009 * 1013 - 1]
    answers = numbers.decode(noisy(numbers.encode(values), 0.8))
    assert answers.found.all() and answers.values.tolist() == values
    assert np.allclose(answers.similarities, 0.8, atol=0.03)


def test_a_stranger_is_no_number_and_no_point():
    strangers = r9.Phasor.random(20, 1000, seed=5)
    assert not r9.Residues([5, 7, 11], 1000).decode(strangers).found.any()
    assert not r9.PointEncoder([0, 0], [10, 10], 1000).decode(strangers).found.any()


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize(("cosine", "error"), [(1, 0.001), (0.6, 0.1)])
def test_a_point_comes_back(axes, cosine, error):
    encoder = r9.PointEncoder([-5] * axes, [20] * axes, 2000)
    points = np.random.default_rng(axes).uniform(-5, 20, (10, axes))
    answers = encoder.decode(noisy(encoder.encode(points), cosine))
    assert answers.found.all() and np.abs(answers.values - points).max() < error


@pytest.mark.parametrize("axes", [1, 4])
def test_the_middle_of_a_cell_is_found_and_a_point_outside_the_box_is_not(axes):
    encoder = r9.PointEncoder([0] * axes, [8] * axes, 2048)
    answer = encoder.decode(encoder.encode([3.5] * axes))
    assert answer.found and np.allclose(answer.values, 3.5, atol=0.001)
    outside = [[far] + [3] * (axes - 1) for far in np.arange(10, 14, 0.25)]
    assert not encoder.decode(encoder.encode(outside)).found.any()


def test_binding_adds_points_and_similarity_falls_as_a_sinc():
    encoder = r9.PointEncoder([0, 0], [10, 10], 10_000)
    a, b, total = encoder.encode([[1, 2], [0.5, 3], [1.5, 5]])
    assert np.allclose((a * b).to_array(), total.to_array(), atol=1e-3)
    steps = np.arange(0, 3, 0.25)
    line = encoder.encode(np.stack([1 + steps, np.full(12, 2)], 1))
    assert np.allclose(r9.similarity(line, a), np.sinc(steps), atol=0.03)


@pytest.mark.parametrize("dim", [99, 100])
def test_powers_of_hrr_vectors_add_under_binding(dim):
    x = r9.HRR.random(None, dim, seed=3)
    assert np.allclose((x**3).to_array(), (x * x * x).to_array(), atol=1e-4)
    inner = slice(1, (dim + 1) // 2)
    expected = np.fft.rfft(x.to_array())[inner] ** 0.3
    assert np.allclose(np.fft.rfft((x**0.3).to_array())[inner], expected, atol=1e-4)
    assert r9.similarity(x**0.3 * x**1.2, x**1.5) > 0.95


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r9.Residues([6, 9]), "6 and 9"),
        (lambda: r9.Residues([]), "modul"),
        (lambda: r9.Residues([5, 7], 100).decode(r9.Phasor.random(1, 99)), "99"),
        (lambda: r9.PointEncoder([0, 0], [1]), "1"),
        (lambda: r9.PointEncoder([0], [1]).encode([[np.nan]]), "finite"),
        (lambda: r9.PointEncoder([0], [1], bandwidth=0), "bandwidth"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
