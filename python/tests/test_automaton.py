"""Rule 90, against the plain model and published sequences."""

import numpy as np
import plain
import pytest
import rule90 as r9

# OEIS A085587.
CYCLES = """1 1 1 1 3 2 7 1 7 6 31 4 63 14 15 1 15 14 511 12 63 62 2047 8 1023 126 511 28 16383 30
31 1 31 30 4095 28 87381 1022 4095 24 1023 126 127 124 4095 4094 8388607 16 2097151 2046 255 252
67108863 1022 1048575 56 511 32766 536870911 60"""


def test_cycle_lengths_are_the_published_ones():
    assert [r9.cycle_length(n) for n in range(1, 61)] == [int(each) for each in CYCLES.split()]


def test_every_cycle_up_to_the_limit_closes():
    for n in range(61, 257):
        ring, cycle = r9.jump(r9.Hypervector.random(None, n, seed=n), n), r9.cycle_length(n)
        assert r9.jump(ring, cycle) == ring
        shorter = [cycle // prime for prime in (2, 3, 5, 7) if cycle % prime == 0]
        assert all(r9.jump(ring, steps) != ring for steps in shorter)
    for n in [0, 257]:
        with pytest.raises(ValueError, match="1 to 256"):
            r9.cycle_length(n)


def fresh_bits(n):
    """How many expanded bits come before one that repeats or is constant, by brute force."""
    row, seen = np.eye(n, dtype=np.uint8), {bytes(n)}
    while True:
        for recipe in row.T:
            if recipe.tobytes() in seen:
                return len(seen) - 1
            seen.add(recipe.tobytes())
        row = plain.step(row)


@pytest.mark.parametrize("n", [*range(1, 29), 30, 31, 32, 36, 39, 40, 48, 56, 60, 64, 96, 127])
def test_periods_and_refusals_fall_where_bits_start_to_repeat(n):
    fresh, seed = fresh_bits(n), np.zeros(n, bool)
    assert r9.randomization_period(n) == fresh // n - 1
    assert r9.expand(seed, fresh).dim == fresh
    with pytest.raises(ValueError, match=f"after {fresh} of") as refusal:
        r9.expand(seed, fresh + 1)
    advised = int(str(refusal.value).split()[-2])
    assert r9.Codebook.random(1, fresh + 1, seed_bits=advised).seed_bits == advised
    assert r9.expand(seed, fresh + 1, unchecked=True).dim == fresh + 1


@pytest.mark.parametrize("n", [3, 37, 64, 65, 107, 128, 129, 300])
def test_evolving_jumping_and_expanding(n):
    seed = r9.Hypervector.random(None, n, seed=n).to_bits()
    history = plain.expand(seed, 101 * n).reshape(101, n)
    assert np.array_equal(r9.evolve(seed, 100), history)
    assert np.array_equal(r9.jump(seed, 77).to_bits(), history[77])
    by_powers = r9.expand(seed, 7 * n - 1, steps="powers_of_two", unchecked=True)
    assert np.array_equal(by_powers.to_bits(), history[[0, 1, 2, 4, 8, 16, 32]].ravel()[:-1])


def test_powers_of_two_are_refused_once_they_repeat():
    assert r9.Codebook.random(2, 54 * 107, steps="powers_of_two").steps == "powers_of_two"
    with pytest.raises(ValueError, match="after 5778 of 10000"):
        r9.Codebook.random(2, steps="powers_of_two")


@pytest.mark.parametrize("n", [3, 5, 9, 15, 17, 21, 31, 63, 127, 129])
def test_powers_of_two_on_an_odd_ring_end_where_their_reach_comes_back(n):
    rows = 1 + next(j for j in range(1, n) if pow(2, j, n) in (1, n - 1))
    with pytest.raises(ValueError, match=f"after {rows * n} of"):
        r9.expand(np.zeros(n, bool), rows * n + 1, steps="powers_of_two")


def test_binding_and_rotation_can_be_done_on_seeds():
    book = r9.Codebook.random(2, 107 * 50, seed=1)
    a, b = book.seeds()
    assert r9.expand(a ^ b, book.dim) == book[0] ^ book[1]
    rows = r9.expand(r9.permute(a, 5), book.dim).to_bits().reshape(50, 107)
    assert np.array_equal(rows, np.roll(book[0].to_bits().reshape(50, 107), 5, axis=1))


def test_decoding_finds_seeds_in_noise_and_none_in_chance():
    book = r9.Codebook.random(200, seed=1)
    seeds, found = r9.decode(r9.flip(book[:], 0.3, seed=1))
    assert found.all() and seeds == book.seeds()
    assert not r9.decode(r9.Hypervector.random(50, seed=1))[1].any()


def test_plans_are_accepted_and_their_sizes_true():
    plan = r9.plan(10_000, 5000)
    assert (plan.seed_bits, plan.rows, plan.stored_bytes) == (107, 94, 5000 * 1250)
    assert r9.Codebook.random(5000, 10_000).nbytes == plan.seeded_bytes
    assert (
        len(r9.Codebook.from_names(map(str, range(5000)), seed_bits=plan.shortest_seed_bits))
        == 5000
    )
    assert plan.shortest_seed_bits == 47
