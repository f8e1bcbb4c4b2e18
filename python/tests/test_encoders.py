"""The encoders' distances against the formulas that they promise."""

import pickle

import numpy as np
import pytest
import rule90 as r9

DIM = 10_007


def shares(vectors):
    return r9.hamming(vectors, vectors[0]) / DIM


def test_levels_drift_apart_in_proportion():
    encoder, values = r9.LevelEncoder(-5, 15, DIM, seed=1), np.linspace(-5, 15, 41)
    vectors = encoder.encode(values)
    assert shares(vectors) == pytest.approx((values + 5) / 40, abs=0.02)
    steps = r9.hamming(vectors[1:], vectors[:-1])
    assert steps.sum() == r9.hamming(vectors[0], vectors[-1])
    assert encoder.encode(15) == vectors[-1]
    other = r9.LevelEncoder(-5, 15, DIM, seed=2).encode(values)
    assert r9.hamming(vectors, other) / DIM == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("dim", [1, 37, 64, 513])
def test_a_thermometer_fills_from_the_start(dim):
    bits = r9.ThermometerEncoder(0, dim, dim).encode(np.arange(dim + 1)).to_bits()
    assert np.array_equal(bits, np.tri(dim + 1, dim, -1))


def test_a_circle_closes():
    encoder, hours = r9.CircularEncoder(24, DIM, seed=1), np.arange(5, 30)
    arcs = np.minimum(hours - 5, 29 - hours)
    assert shares(encoder.encode(hours)) == pytest.approx(arcs / 24, abs=0.02)
    assert encoder.encode([0, 18]) == encoder.encode([48, -6])


@pytest.mark.parametrize("features", [2, 30, 500])
def test_a_projection_keeps_angles(features):
    across = np.linalg.qr(np.random.default_rng(0).normal(size=(features, 2)))[0].T
    angles = np.linspace(0, np.pi, 9)
    rows = np.c_[np.cos(angles), np.sin(angles)] @ across * np.logspace(-200, 200, 9)[:, None]
    vectors = r9.ProjectionEncoder(features, DIM, seed=1).encode(rows)
    assert shares(vectors) == pytest.approx(angles / np.pi, abs=0.025)


@pytest.mark.parametrize("features", [1, 30, 500])
def test_a_bandwidth_gives_the_kernel_of_a_square_wave(features):
    start, gaps = 100 * np.random.default_rng(0).normal(size=features), np.linspace(0, 4, 9)
    rows = start + 7 * gaps[:, None] / np.sqrt(features)
    odd = np.arange(1, 2001, 2)[:, None]
    kernel = (8 / (np.pi * odd) ** 2 * np.exp(-((odd * gaps) ** 2) / 2)).sum(axis=0)
    vectors = r9.ProjectionEncoder(features, DIM, seed=1, bandwidth=7).encode(rows)
    assert shares(vectors) == pytest.approx((1 - kernel) / 2, abs=0.025)


@pytest.mark.parametrize("bandwidth", [None, 0.7])
@pytest.mark.parametrize("features", [1, 5, 45, 200, 900])
def test_a_row_is_projected_alike_alone_and_in_a_batch(features, bandwidth):
    rng = np.random.default_rng(features)
    rows = rng.standard_cauchy(size=(107, features))
    rows[:40, features // 2 :] = 0
    rows[70:] *= rng.random((37, features)) < 0.05
    encoder = r9.ProjectionEncoder(features, 2100, seed=1, bandwidth=bandwidth)
    batch = encoder.encode(rows)
    assert all(encoder.encode(row) == batch[at] for at, row in enumerate(rows))


def test_a_fresh_seed_is_kept():
    first, second = r9.LevelEncoder(0, 1), r9.LevelEncoder(0, 1)
    assert first.encode(0.5) != second.encode(0.5)
    assert pickle.loads(pickle.dumps(first)).encode(0.5) == first.encode(0.5)


def test_nothing_is_clamped_unasked():
    with pytest.raises(ValueError, match="value 1 is 2, outside the range from 0 to 1"):
        r9.LevelEncoder(0, 1).encode([0.5, 2])
    clipping = r9.LevelEncoder(0, 1, clip=True)
    assert clipping.encode([-3, 2]) == clipping.encode([0, 1])
    with pytest.raises(ValueError, match="NaN"):
        clipping.encode(np.nan)
    with pytest.raises(ValueError, match="row 1, feature 0 is inf"):
        r9.ProjectionEncoder(2).encode([[0, 1], [np.inf, 0]])
    with pytest.raises(ValueError, match="3 features, and the encoder takes 2"):
        r9.ProjectionEncoder(2).encode(np.zeros((2, 3)))
    with pytest.raises(ValueError, match="from 1 to 1"):
        r9.ThermometerEncoder(1, 1)
