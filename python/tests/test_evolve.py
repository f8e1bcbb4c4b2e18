"""The variants of `evolve`, against NumPy and against the item memories of two real chips."""

import numpy as np
import pytest
import rule90 as r9

HYPERCOREX_SEEDS = [
    *(1103779247, 2391206478, 3074675908, 2850820469),
    *(811160829, 4032445525, 2525737372, 2535149661),
]


def rows(path):
    """The words of a memory image, with bit 0 first."""
    return np.array([[int(digit) for digit in word[::-1]] for word in path.read_text().split()])


@pytest.mark.parametrize("boundary", ["cyclic", "zero"])
@pytest.mark.parametrize(("folds", "shift"), [(1, 1), (3, 1), (1, 7), (6, 34), (6, 35), (2, 300)])
def test_a_step_is_the_xor_of_two_cells(boundary, folds, shift):
    first = np.random.default_rng(0).integers(0, 2, 210)
    history = r9.evolve(first, 5, boundary, folds, shift)
    assert history.shape == (6, 210) and (history[0] == first).all()
    mode = {"cyclic": "wrap", "zero": "constant"}[boundary]
    padded = np.pad(history[:-1].reshape(5, folds, -1), [(0, 0), (0, 0), (shift, shift)], mode)
    expected = padded[..., : -2 * shift] ^ padded[..., 2 * shift :]
    assert (history[1:] == expected.reshape(5, 210)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 3}, "8 cells do not make 3 equal folds"),
        ({"folds": 0}, "8 cells do not make 0 equal folds"),
        ({"shift": 0}, "shift must be at least 1"),
        ({"shift": -1}, "shift must not be negative"),
        ({"boundary": "null"}, "choose from cyclic, zero"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        r9.evolve([0, 1] * 4, 1, **options)


def test_hypercorex(data):
    banks = []
    for seed in HYPERCOREX_SEEDS:
        row = (seed >> np.arange(32)) & 1
        while len(row) < 512:
            row = r9.evolve(row, 1).ravel()
        banks.append(r9.evolve(row, 127, shift=7))
    rom = rows(data / "hardware/hypercorex/rom_item_memory_1024x512.memb")
    assert np.array_equal(np.vstack(banks), rom)


def test_berkeley_with_a_zero_boundary(data):
    folder = data / "hardware/berkeley/rule90"
    memory = np.vstack([rows(folder / f"{name}.txt") for name in ["projm_pos", "projm_neg", "im"]])
    assert np.array_equal(r9.evolve(rows(folder / "seed.txt")[0], 107, boundary="zero"), memory)


def test_berkeley_in_four_folds(data):
    folder = data / "hardware/berkeley/foldedrule90_4folds_serial_circular"
    start = r9.evolve(rows(folder / "seed.txt")[0], 1)[1]
    assert np.array_equal(start, rows(folder / "projm_neg.txt")[0])
    assert np.array_equal(r9.evolve(start, 217, folds=4)[1:], rows(folder / "im_4folds.txt"))
