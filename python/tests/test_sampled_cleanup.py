"""Clean-up among many seeded items looks at a sample first. Its answers are those of a scan."""

import numpy as np
import pytest
import rule90 as r9

SIZE, DIM = 1100, 4099
MODELS = {
    "phasor": (r9.PhasorCodebook, {}),
    "hrr": (r9.HRRCodebook, {}),
    "map": (r9.MAPCodebook, {}),
    "modular": (r9.ModularCodebook, {"modulus": 16}),
    "wide modular": (r9.ModularCodebook, {"modulus": 1000}),
    "block": (r9.BlockCodebook, {"block_size": 64}),
}
every_model = pytest.mark.parametrize(("kind", "setting"), MODELS.values(), ids=MODELS)


def mixed(book, setting, choices, seed=0):
    """Queries that take each component from item 0, 1 or 2 as `choices` says, and else noise."""
    noise = type(book).random(len(choices), book.dim, seed=1000 + seed, **setting)[:].to_array()
    for item in range(3):
        noise = np.where(choices == item, book[item].to_array(), noise)
    return type(book[0]).from_array(noise, **setting)


def check(book, queries):
    """Compares with the exact ranking, and returns the answers."""
    answers, ranking = book.cleanup(queries), book.nearest(queries, 2)
    best, second = ranking.similarities.T
    assert np.array_equal(answers.indices, ranking.indices[:, 0])
    assert np.allclose(answers.distances, ranking.distances[:, 0], atol=1e-5)
    clear = (best > 0.25) & (np.abs(second - 0.75 * best) > 0.01)
    assert answers.found[clear].all()
    assert np.array_equal(answers.ambiguous[clear], (second > 0.75 * best)[clear])
    return answers


@every_model
def test_copies_and_mixtures_at_every_strength(kind, setting):
    book, rng = kind.random(SIZE, DIM, seed=1, **setting), np.random.default_rng(1)
    shares = [(own, own * rival) for own in np.linspace(0, 0.5, 11) for rival in (0, 0.7, 0.8, 1)]
    shares += [(own, 0) for own in (0.7, 0.9, 1)]
    choices = [rng.choice(4, DIM, p=[a, b, 0, 1 - a - b]) for a, b in shares]
    answers = check(book, mixed(book, setting, np.array(choices)))
    assert not answers.found[0] and answers.found[-1] and answers.ambiguous.any()


@every_model
def test_damage_to_one_stretch_of_a_query(kind, setting):
    book, place = kind.random(SIZE, DIM, seed=2, **setting), np.arange(DIM) / DIM
    choices = [
        np.where((place - start) % 1 < length, filling, 0)
        for start in (0, 0.3, 0.9)
        for length in (0.1, 0.3, 0.45, 0.6)
        for filling in (1, 3)
    ]
    assert check(book, mixed(book, setting, np.array(choices))).found.all()


@every_model
def test_splices_and_combs_of_two_items(kind, setting):
    book, rng = kind.random(SIZE, DIM, seed=5, **setting), np.random.default_rng(5)
    place = np.arange(DIM)
    periods = [3, 4, 8, 12, 32, 64, 107, 214, DIM // 8]
    combs = [(place + 107) % each < share * each for each in periods for share in (0.3, 0.6)]
    cuts = [np.sort(rng.integers(DIM, size=count)) for count in (2, 5, 11, 99, 999) * 6]
    splices = [rng.integers(2, size=len(each) + 1)[np.searchsorted(each, place)] for each in cuts]
    check(book, mixed(book, setting, np.array(combs + splices)))


@pytest.mark.parametrize("kind", [r9.PhasorCodebook, r9.MAPCodebook])
def test_another_item_that_is_loud_in_one_stretch(kind):
    book = kind.random(300, 10_000, seed=1)
    own, other, place = book[3].to_array(), book[7].to_array(), np.arange(10_000)
    queries = [
        own + loudness * other * (start <= place) * (place < start + length)
        for start in (0, 200, 5100)
        for length in (950, 2000)
        for loudness in (2, 4, 8, 12)
    ]
    assert {3, 7} == set(check(book, np.array(queries)).indices)


@every_model
@pytest.mark.parametrize("seed_bits", [61, 83, 107, 121, 227])
def test_seeds_of_any_length_and_repeated_ones(kind, setting, seed_bits):
    seeds = r9.Hypervector.random(SIZE, seed_bits, seed=3).to_bits()
    seeds[500] = seeds[1]
    seeds[600:640] = seeds[2]
    book = kind.from_seeds(r9.Hypervector.from_array(seeds), dim=DIM, **setting)
    is_noise = np.random.default_rng(3).random((3, DIM)) < 0.3
    queries = mixed(book, setting, np.where(is_noise, 3, np.arange(3)[:, None]))
    answers = check(book, queries)
    assert answers.indices.tolist() == [0, 1, 2]
    assert answers.ambiguous.tolist() == [False, True, True]
    assert book.cleanup(queries[0]).indices == 0


@pytest.mark.parametrize("kind", [r9.PhasorCodebook, r9.HRRCodebook, r9.MAPCodebook])
def test_outliers_zeros_and_scales(kind):
    book = kind.random(SIZE, DIM, seed=4)
    item, queries = book[7].to_array(), []
    for at in (0, 70, 300, DIM - 1):
        queries += [item + size * item[at] * (np.arange(DIM) == at) for size in (30, 1e4)]
    queries += [item * scale for scale in (0, -1, 1e-35, 1e15)]
    answers = book.cleanup(np.array(queries))
    ranking = book.nearest(np.array(queries), 1)
    assert np.allclose(answers.distances, ranking.distances[:, 0], atol=1e-5)
    assert answers.found[-4:].tolist() == [False, False, True, True]
