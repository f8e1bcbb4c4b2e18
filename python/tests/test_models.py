"""What every vector model does in Python and the command, and HRR against NumPy's transforms."""

import copy
import json
import pickle
from functools import partial

import numpy as np
import pytest
import rule90 as r9
from tools import rule90

MODELS = {
    "binary": (r9.Hypervector, r9.Codebook),
    "phasor": (r9.Phasor, r9.PhasorCodebook),
    "hrr": (r9.HRR, r9.HRRCodebook),
}
FLOATS = ["phasor", "hrr"]
DIM = 2000


def cosines(a, b):
    a, b = np.asarray(a, complex), np.asarray(b, complex)
    return (a @ b.conj().T).real / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))


def convolved(a, b):
    return np.array([a @ np.roll(b[::-1], at + 1) for at in range(len(a))])


@pytest.mark.parametrize("dim", [1, 2, 3, 64, 101])
def test_hrr_binds_by_convolution_and_unbinds_by_correlation(dim):
    a, b = np.random.default_rng(dim).standard_normal((2, dim))
    x, y = r9.HRR.from_array(a), r9.HRR.from_array(b)
    assert np.allclose(r9.bind(x, y).to_array(), convolved(a, b), atol=1e-4)
    assert np.allclose(r9.unbind(x, y).to_array(), convolved(a, np.roll(b[::-1], 1)), atol=1e-4)
    assert np.allclose((x - y).to_array(), a - b, atol=1e-6)
    assert np.array_equal(r9.permute(x, 2).to_array(), np.roll(x.to_array(), 2))


@pytest.mark.parametrize("dim", [1, 2, 999, 1000])
def test_random_hrr_vectors_are_unitary(dim):
    for vectors in (r9.HRR.random(5, dim, seed=1), r9.HRRCodebook.random(5, dim, seed=1)[:]):
        array = vectors.to_array()
        assert array.dtype == np.float32 and array.shape == (5, dim)
        assert np.allclose(np.abs(np.fft.fft(array)), 1, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_searches_agree_with_numpy(model):
    vectors, codebook = MODELS[model]
    book = codebook.from_names(map(str, range(50)), DIM)
    queries = r9.bundle(book[np.array([[3, 3, 3, 7, 9], [8, 8, 8, 1, 2]])], [1, 1, 1, 2, 2])
    plain = cosines(queries.to_array(), book[:].to_array())
    assert type(queries) is vectors
    assert np.allclose(r9.similarity(queries, book[3]), plain[:, 3], atol=1e-5)
    assert book.nearest(queries, k=3).indices.tolist() == np.argsort(-plain)[:, :3].tolist()
    scale = DIM // 2 if model == "binary" else 1
    near = book.within(queries[0], 800 if model == "binary" else 0.8)
    assert sorted(near.names) == ["3", "7", "9"]
    assert np.allclose(near.distances, scale * (1 - plain[0, near.indices]), atol=1e-3)
    assert book.cleanup(book[["4", "6"]].to_array()).names == ["4", "6"]


def test_small_codebooks_that_take_turns_and_grow_keep_their_own_items():
    kinds = [r9.Codebook, r9.PhasorCodebook, r9.HRRCodebook, r9.MAPCodebook, r9.VTBCodebook]
    makers = [*(kind.random for kind in kinds), partial(r9.ModularCodebook.random, modulus=300)]
    for seed in range(3):
        books = [make(5, 1024, seed) for make in makers]
        for turn in range(9):
            for book in books:
                if turn % 3 == 2:
                    book.extend(1)
                queries, fresh = book[:], pickle.loads(pickle.dumps(book))
                found, first = book.nearest(queries, 2), fresh.nearest(queries, 2)
                assert found.indices[:, 0].tolist() == list(range(len(book)))
                assert np.array_equal(found.distances, first.distances)


@pytest.mark.parametrize("model", MODELS)
def test_codebooks_are_extended_in_every_way(model):
    vectors, codebook = MODELS[model]
    items, seeds = vectors.random(5, 64, seed=1), r9.Hypervector.random(5, 107, seed=1)
    for make, first, more, whole in [
        (lambda count: codebook.random(count, 64, seed=1), 2, 3, 5),
        (lambda names: codebook.from_names(names, 64), ["a"], ["b"], ["a", "b"]),
        (lambda some: codebook.from_seeds(some, 64), seeds[:2], seeds[2:], seeds),
        (codebook.from_array, items[:2], items[2:].to_array(), items),
    ]:
        book = make(first)
        book.extend(more)
        assert book == make(whole) and book != make(first)


@pytest.mark.parametrize("model", FLOATS)
def test_sums_are_factorized_with_their_weights(model):
    books = [MODELS[model][1].random(12, DIM, seed=seed) for seed in range(3)]
    truth = np.array([[1, 2, 3], [4, 5, 6], [4, 5, 0]])
    products = r9.bind(*(book[indices] for book, indices in zip(books, truth.T, strict=True)))
    total = r9.bundle(products, [3, 2, 0.5])
    for factorizer in (books, pickle.loads(pickle.dumps(r9.Factorizer(books)))):
        found = r9.factorize_sum(total.to_array(), factorizer)
        assert found.complete and np.array_equal(found.indices, truth)
        assert np.allclose(found.weights, [3, 2, 0.5], atol=1e-4)
    foreign = total + MODELS[model][0].random(None, DIM, seed=9)
    found = r9.factorize_sum(foreign, books)
    assert not found.complete and np.array_equal(found.indices, truth)


def test_the_phases_of_a_sum_have_no_further_terms():
    a, b = (r9.PhasorCodebook.random(5, DIM, seed=seed) for seed in range(2))
    found = r9.factorize_sum(r9.bundle(a[[0, 1, 2]] * b[[2, 3, 4]]).normalize(), [a, b])
    assert found.complete and sorted(found.indices.tolist()) == [[0, 2], [1, 3], [2, 4]]


@pytest.mark.parametrize("mean", [0, 1])
def test_products_of_gaussian_hrr_vectors_are_factorized(mean):
    rng = np.random.default_rng(0)
    arrays = (rng.standard_normal((4, 15, 1024)) + mean) / 32
    truth = rng.integers(15, size=(20, 4))
    spectra = np.prod([np.fft.rfft(arrays[at, truth[:, at]]) for at in range(4)], 0)
    answers = r9.factorize(np.fft.irfft(spectra), [r9.HRRCodebook.from_array(a) for a in arrays])
    assert answers.found.all() and np.array_equal(answers.indices, truth)
    assert np.abs(answers.distances).max() < 1e-4


SOURCES = {
    "clusters": lambda rng, n: (
        rng.standard_normal((8, 384))[rng.integers(8, size=n)] + rng.standard_normal((n, 384))
    ),
    "low rank": lambda rng, n: rng.standard_normal((n, 24)) @ rng.standard_normal((24, 384)),
    "positive": lambda rng, n: rng.random((n, 384)) ** 3,
    "sparse": lambda rng, n: rng.standard_normal((n, 384)) * (rng.random((n, 384)) < 0.1),
}


@pytest.mark.parametrize("size", [60, 1000])
@pytest.mark.parametrize("source", SOURCES)
def test_hrr_clean_up_tells_copies_from_strangers(source, size):
    rng = np.random.default_rng(size)
    items, strangers = np.split(SOURCES[source](rng, size + 1000), [size])
    book = r9.HRRCodebook.from_array(items)
    assert book.cleanup(strangers).found.sum() <= 2
    answers = book.cleanup(np.where(rng.random(items.shape) < 0.05, -items, items))
    assert answers.found.mean() >= 0.95
    assert np.array_equal(answers.indices[answers.found], np.flatnonzero(answers.found))


def test_clean_up_finds_no_power_that_is_far_from_the_items():
    x = r9.Phasor.random(None, DIM, seed=1)
    book = r9.PhasorCodebook.from_array(x ** np.arange(0, 10, 0.5))
    assert book.cleanup(x ** [0.1, 4.4]).indices.tolist() == [0, 9]
    assert book.cleanup(x ** [0.1, 4.4]).found.all()
    assert not book.cleanup(x ** np.arange(11.5, 20, 0.09)).found.any()


@pytest.mark.parametrize("model", FLOATS)
def test_structures_keep_their_model(model):
    vectors, codebook = MODELS[model]
    words = codebook.from_names(["a", "b", "c", "d"], DIM)
    made = [
        r9.Set(words, ["a", "c"]),
        r9.Record(words, words, {"a": "b", "c": "d"}),
        r9.Sequence(words, ["d", "a", "d"]),
        r9.Ngrams(words, ["a", "b", "c"], n=2),
        r9.Tree(words, {"LR": "a", "RL": "b"}),
    ]
    twins = [pickle.loads(pickle.dumps(each)) for each in made]
    assert twins == made == copy.deepcopy(made)
    assert all(type(each.vector) is vectors and each.book == words for each in twins)
    members, record, sequence, ngrams, tree = twins
    assert list(members) == ["a", "c"] and record.analogy("b", record).names == "b"
    assert sequence[:].names == ["d", "a", "d"] and ngrams.after(["b"]).names == "c"
    assert tree.find("b").path == "RL"
    assert r9.Sequence.from_vector(words, sequence.vector.to_array(), 3) == sequence


def uneven_items(kind, rng):
    """Items whose magnitudes vary in the domain where binding multiplies."""
    phases = np.exp(2j * np.pi * rng.random((41, 513)))
    if kind == "bundles":
        return phases[:40] + phases[40]
    return phases[:40] * (np.arange(513) < 100 if kind == "a band" else rng.random((40, 513)) < 0.5)


@pytest.mark.parametrize("kind", ["bundles", "a band", "holes"])
@pytest.mark.parametrize("model", FLOATS)
def test_exact_products_of_uneven_items_are_found(model, kind):
    items, codebook = uneven_items(kind, np.random.default_rng(0)), MODELS[model][1]
    book = codebook.from_array(np.fft.irfft(items) if model == "hrr" else items)
    other = codebook.random(10, book.dim, seed=1)
    answers = r9.factorize(book[:] * other[2], [book, other])
    assert answers.found.all() and answers.indices.tolist() == [[at, 2] for at in range(40)]
    assert np.abs(answers.distances).max() < 1e-4


@pytest.mark.parametrize("model", FLOATS)
def test_an_item_of_zeros_is_no_factor(model):
    vectors, codebook = MODELS[model]
    items, other = vectors.random(5, 512, seed=1).to_array(), codebook.random(10, 512, seed=1)
    items[0] = 0
    assert not r9.factorize(other[2], [codebook.from_array(items), other]).found


@pytest.mark.parametrize("model", FLOATS)
def test_counting_seeds_let_no_stranger_through(model):
    seeds = np.pad(np.arange(1, 401)[:, None] >> np.arange(16) & 1, [(0, 0), (0, 91)])
    book, others = (MODELS[model][1].from_seeds(some, 1024) for some in np.split(seeds, 2))
    assert (
        not book.cleanup(others[:]).found.any() and not r9.factorize(others[:], [book]).found.any()
    )
    assert book.cleanup(book[:]).found.all()


@pytest.mark.parametrize("model", MODELS)
def test_structures_do_not_answer_for_a_symbol_that_only_resembles_theirs(model):
    vectors, codebook = MODELS[model]
    own, common = vectors.random(80, seed=1), vectors.random(None, seed=2)
    book = codebook.from_array([r9.bundle([own[at], own[40 + at], common]) for at in range(40)])
    record = r9.Record(book, book, {0: 1, 2: 3, 4: 1})
    ngrams, tree = r9.Ngrams(book, [1, 2, 3, 4, 5], n=2), r9.Tree(book, {"L": 4, "RL": 14})
    record, ngrams, tree = (each.with_vector(each.vector) for each in (record, ngrams, tree))
    for absent in range(20, 30):
        answers = (
            record.get(absent),
            record.role_of(absent),
            ngrams.after([absent]),
            tree.find(absent),
        )
        assert not any(answer.found for answer in answers)
    present = [record.get(0), record.get(4), record.role_of(3), ngrams.after([2])]
    assert [(each.found, each.indices) for each in present] == [(True, at) for at in [1, 1, 2, 3]]
    assert [tree.find(leaf).path for leaf in [4, 14]] == ["L", "RL"]


def test_a_record_of_low_pass_vectors_has_no_filler_for_an_absent_role():
    items = np.fft.irfft(uneven_items("a band", np.random.default_rng(0)) * (np.arange(513) < 30))
    record = r9.Record(*map(r9.HRRCodebook.from_array, np.split(items, 2)), {0: 1, 2: 3})
    assert not record.with_vector(record.vector).get(range(3, 20)).found.any()


HRR = r9.HRR.random(None, 8, seed=1)
PHASOR = r9.Phasor.random(None, 8, seed=1)
BITS = r9.Hypervector.random(None, 8, seed=1)
BOOK = r9.HRRCodebook.random(3, 8, seed=1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r9.bind(HRR, PHASOR), TypeError, "HRR vectors and complex phasors do not mix"),
        (lambda: r9.bundle([HRR, BITS]), TypeError, "do not mix"),
        (lambda: r9.bundle([BITS, HRR]), TypeError, "do not mix"),
        (lambda: r9.similarity(HRR, np.ones(8)), TypeError, "HRR.from_array"),
        (lambda: r9.hamming(HRR, HRR), TypeError, "do not mix"),
        (lambda: 2 * HRR, TypeError, "use bundle"),
        (lambda: BITS + BITS, TypeError, "use bundle"),
        (lambda: BOOK.cleanup(BITS), TypeError, "do not mix"),
        (lambda: r9.Factorizer([BOOK, r9.Codebook.random(3, 8)]), TypeError, "do not mix"),
        (lambda: r9.Set.from_vector(BOOK, PHASOR), TypeError, "do not mix"),
        (lambda: r9.SequenceMemory(BOOK), TypeError, "do not mix"),
        (lambda: r9.HRR.from_array([1j, 0]), TypeError, "complex"),
        (lambda: r9.HRR.from_array([0, np.inf]), ValueError, "component 1 of vector 0"),
        (lambda: BOOK.within(HRR, float("nan")), ValueError, "zero or more"),
        (lambda: BOOK.nearest(np.ones(9)), ValueError, "queries have 9, and the codebook 8"),
        (lambda: r9.HRRCodebook.procedural(2**40, 8).cleanup(HRR), ValueError, "too many"),
        (lambda: r9.Sequence(BOOK, [0] * 4), ValueError, "3 positions"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def lines(*arguments):
    return [json.loads(line) for line in rule90(*arguments, "--json").stdout.splitlines()]


@pytest.mark.parametrize("model", FLOATS)
def test_the_command_binds_searches_and_factorizes(model, tmp_path):
    names, saved, products = (tmp_path / name for name in ["names.txt", "book.r9", "products.npy"])
    names.write_text("a\nb\nc\n")
    rule90("codebook", "--random", 9, "--seed", 1, "--dim", 512, "--model", model, "-o", saved)
    a, b = MODELS[model][1].from_names(["a", "b", "c"], 512), r9.load(saved)
    assert b == MODELS[model][1].random(9, 512, seed=1)
    assert lines("info", saved)[0]["holds"] == f"{model} codebook"

    rule90("bind", names, saved, "--items", "b", 4, "--items", "c", 7, "-o", products)
    assert np.array_equal(np.load(products), (a[1:] * b[[4, 7]]).to_array())
    assert [line["indices"] for line in lines("factorize", products, names, saved)] == [
        [1, 4],
        [2, 7],
    ]
    np.save(products, [1, 2] @ np.load(products))
    (found,) = lines("factorize", products, names, saved, "--sum")
    assert found["indices"] == [[2, 7], [1, 4]] and np.allclose(found["weights"], [2, 1])

    queries = (a[[2, 0]] + b[:2]).to_array()
    wide = queries.astype(">c16" if model == "phasor" else ">f8")
    for array in (queries, wide, np.asfortranarray(queries), np.asfortranarray(wide)):
        np.save(products, array)
        answers = lines("cleanup", products, names, "--model", model)
        assert [line["names"] for line in answers] == ["c", "a"]
        distances = [line["distances"] for line in answers]
        assert np.allclose(distances, a.cleanup(queries).distances, atol=1e-5)
    assert [line["indices"] for line in lines("nearest", products, saved, "--within", 0.5)] == [
        [0],
        [1],
    ]


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("source", ["powers", "low rank"])
def test_no_blend_of_alike_terms_is_found(source, noise):
    rng = np.random.default_rng(0)
    if source == "powers":
        book = r9.PhasorCodebook.from_array(r9.Phasor.random(dim=2000, seed=1) ** np.r_[:10:0.5])
    else:
        book = r9.HRRCodebook.from_array(rng.normal(size=(50, 8)) @ rng.normal(size=(8, 2000)))
    roles, right = type(book).random(3, dim=2000, seed=3), 0
    for _ in range(20):
        truth = np.divmod(rng.choice(3 * len(book), 3, replace=False), 3)
        terms = (book[truth[0]] * roles[truth[1]]).to_array()
        total = terms.sum(0) + noise * terms.std() * rng.normal(size=2000)
        parts = r9.factorize_sum(total, [book, roles])
        found = parts.indices[parts.found].tolist()
        assert all(each in np.transpose(truth).tolist() for each in found)
        right += len(found)
    assert right >= 30
