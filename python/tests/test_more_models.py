"""MAP, VTB and the models of residues, against torchhd and plain NumPy."""

import json
import pickle
from functools import reduce

import numpy as np
import pytest
import rule90 as r9
from tools import rule90

DIM = 1024
MODELS = {
    "map": (r9.MAP, r9.MAPCodebook, {}),
    "vtb": (r9.VTB, r9.VTBCodebook, {}),
    "modular": (r9.Modular, r9.ModularCodebook, {"modulus": 16}),
    "odd modular": (r9.Modular, r9.ModularCodebook, {"modulus": 7}),
    "wide modular": (r9.Modular, r9.ModularCodebook, {"modulus": 1000}),
    "block": (r9.BlockCode, r9.BlockCodebook, {"block_size": 32}),
}
TORCHHD = {
    "MAP": (r9.MAP, r9.MAPCodebook, {}),
    "HRR": (r9.HRR, r9.HRRCodebook, {}),
    "FHRR": (r9.Phasor, r9.PhasorCodebook, {}),
    "VTB": (r9.VTB, r9.VTBCodebook, {}),
    "MCR": (r9.Modular, r9.ModularCodebook, {"block_size": 16}),
    "CGR": (r9.Modular, r9.ModularCodebook, {"block_size": 7}),
    "BSBC": (r9.BlockCode, r9.BlockCodebook, {"block_size": 8}),
}
models = pytest.mark.parametrize("model", MODELS)


def book_of(model, size, seed=1, dim=DIM):
    _, codebook, setting = MODELS[model]
    return codebook.random(size, dim, seed=seed, **setting)


def spoiled(model, vectors, share, seed=0):
    """The vectors, with a share of their components taken from random ones."""
    kind, _, setting = MODELS[model]
    array = vectors.to_array()
    other = kind.random(array.size // vectors.dim, vectors.dim, seed=99 + seed, **setting)
    picked = np.random.default_rng(seed).random(array.shape) < share
    return kind.from_array(
        np.where(picked, other.to_array().reshape(array.shape), array), **setting
    )


def theirs(name, count, dim=256):
    torch, torchhd = pytest.importorskip("torch"), pytest.importorskip("torchhd")
    torch.manual_seed(0)
    return torchhd, torchhd.random(count, dim, name, **TORCHHD[name][2])


@pytest.mark.parametrize("name", TORCHHD)
def test_the_algebra_is_torchhds(name):
    torchhd, tensor = theirs(name, 6)
    ours, plain = TORCHHD[name][0].from_array(tensor), tensor.numpy()
    a, b, x, y = ours[:3], ours[3:], tensor[:3], tensor[3:]
    assert np.array_equal(ours.to_array(), plain) and ours.to_array().dtype == plain.dtype
    assert np.allclose(r9.bind(a, b).to_array(), torchhd.bind(x, y), atol=1e-5)
    assert np.allclose(r9.unbind(a, b).to_array(), torchhd.bind(x, y.inverse()), atol=1e-5)
    assert np.array_equal(r9.permute(a, 5).to_array(), torchhd.permute(x, shifts=5))
    cosines = torchhd.cosine_similarity(tensor[0], tensor)
    assert np.allclose(r9.similarity(ours[0], ours), cosines, atol=1e-5)


@pytest.mark.parametrize("name", TORCHHD)
def test_a_bundle_is_torchhds(name):
    torchhd, tensor = theirs(name, 9)
    ours, expected = TORCHHD[name][0].from_array(tensor), torchhd.multiset(tensor).numpy()
    bundle = (ours.mode() if name == "CGR" else r9.bundle(ours)).to_array()
    if name in ("CGR", "BSBC"):
        # Where residues tie, either is right.
        bundle, expected = ((tensor.numpy() == each).sum(0) for each in (bundle, expected))
    assert np.allclose(bundle, expected, atol=1e-5)


@pytest.mark.parametrize("name", TORCHHD)
def test_a_search_ranks_as_torchhds_cosine(name):
    torchhd, tensor = theirs(name, 300)
    kind, codebook, _ = TORCHHD[name]
    matches = codebook.from_array(tensor[10:]).nearest(kind.from_array(tensor[:10]), k=5)
    cosines = torchhd.cosine_similarity(tensor[:10], tensor[10:]).numpy()
    best = -np.sort(-cosines)[:, :5]
    assert np.allclose(np.take_along_axis(cosines, matches.indices, 1), best, atol=1e-5)
    assert np.allclose(matches.similarities, best, atol=1e-5)


@pytest.mark.parametrize("modulus", [2, 7, 16, 255, 256, 257, 65_536])
@pytest.mark.parametrize("dim", [1, 33, 1000])
def test_residues_add_and_compare_as_in_numpy(modulus, dim):
    x, y = np.random.default_rng(modulus).integers(modulus, size=(2, 3, dim))
    around = np.minimum((x - y) % modulus, (y - x) % modulus)
    for kind, setting, similarity in [
        (r9.Modular, "modulus", 1 - 4 * around.mean(1) / modulus),
        (r9.BlockCode, "block_size", (x == y).mean(1)),
    ]:
        a, b = (kind.from_array(each, **{setting: modulus}) for each in (x, y))
        assert np.array_equal(r9.bind(a, b).to_array(), (x + y) % modulus)
        assert np.array_equal(r9.unbind(a, b).to_array(), (x - y) % modulus)
        assert np.allclose(r9.similarity(a, b), similarity, atol=1e-5)


def test_vtb_binds_by_a_matrix_product_and_grows_orthogonal_matrices():
    a, b = book_of("vtb", 2)[:].to_array().reshape(2, 32, 32)
    assert np.allclose(32 * a @ a.T, np.eye(32), atol=1e-4)
    product = r9.bind(*(r9.VTB.from_array(each.ravel()) for each in (a, b)))
    assert np.allclose(product.to_array(), (32**0.5 * a @ b.T).ravel(), atol=1e-5)


@models
@pytest.mark.parametrize("stored", [False, True])
def test_clean_up_tells_copies_from_strangers(model, stored):
    book = book_of(model, 300)
    book = type(book).from_array(book[:]) if stored else book
    answers = book.cleanup(spoiled(model, book[:], 0.6))
    assert answers.found.all() and answers.indices.tolist() == list(range(300))
    assert book.cleanup(book_of(model, 1000, seed=2)[:]).found.sum() <= 1


@models
def test_clean_up_knows_clusters_and_duplicates(model):
    members = spoiled(model, book_of(model, 4)[np.arange(400) % 4], 0.4)
    book = MODELS[model][1].from_array(members[[*range(200), 7]])
    answers = book.cleanup(members)
    assert answers.found[:200].all() and answers.found[200:].sum() <= 1
    assert np.flatnonzero(answers.ambiguous[:200]).tolist() == [7]


@models
@pytest.mark.parametrize("method", ["auto", "join", "enumerate"])
def test_a_noisy_product_is_factorized_and_a_foreign_one_is_not(model, method):
    books = [book_of(model, 20, seed) for seed in range(3)]
    truth = np.random.default_rng(0).integers(20, size=(5, 3))
    products = reduce(r9.bind, (book[each] for book, each in zip(books, truth.T, strict=True)))
    answers = r9.factorize(spoiled(model, products, 0.1), books, method=method)
    assert answers.found.all() and np.array_equal(answers.indices, truth)
    assert not r9.factorize(book_of(model, 2, seed=9)[:], books, method=method).found.any()


@pytest.mark.parametrize("model", ["map", "modular", "block"])
def test_a_resonator_factorizes(model):
    books = [book_of(model, 15, seed) for seed in range(3)]
    answer = r9.factorize(r9.bind(books[0][3], books[1][14], books[2][0]), books, method="sparse")
    assert answer.found and answer.indices.tolist() == [3, 14, 0]


@pytest.mark.parametrize(
    ("codebook", "dim", "setting"),
    [
        (r9.MAPCodebook, DIM, {}),
        (r9.HRRCodebook, DIM, {}),
        (r9.PhasorCodebook, DIM, {}),
        (r9.ModularCodebook, DIM, {"modulus": 16}),
        (r9.BlockCodebook, 64, {"block_size": 128}),
    ],
)
def test_a_product_among_ten_to_the_twelve_is_factorized(codebook, dim, setting):
    books, truth = (
        [codebook.random(1000, dim, seed=at, **setting) for at in range(4)],
        [5, 0, 999, 7],
    )
    answer = r9.factorize(r9.bind(*(b[at] for b, at in zip(books, truth, strict=True))), books)
    assert answer.found and answer.indices.tolist() == truth


@models
@pytest.mark.parametrize("count", [2, 3])
def test_a_bundle_of_products_is_taken_apart(model, count):
    books, truth = (
        [book_of(model, 20, seed) for seed in range(3)],
        np.arange(9).reshape(3, 3)[:count],
    )
    products = reduce(r9.bind, (book[each] for book, each in zip(books, truth.T, strict=True)))
    terms = r9.factorize_sum(r9.bundle(products), books)
    assert terms.found.all() and sorted(terms.indices.tolist()) == truth.tolist()


@models
def test_one_term_is_read_from_its_vector(model):
    book = book_of(model, 20)
    assert r9.Sequence.from_vector(book, book[2], 1).complete
    assert r9.Ngrams.from_vector(book, book[2], n=1).counts() == {(2,): 1}


@models
def test_structures_are_read_from_their_vectors(model):
    _, codebook, setting = MODELS[model]
    words = codebook.from_names(list("abcdef"), 2500, **setting)
    made = [
        r9.Set(words, ["a", "c", "e"]),
        r9.Record(words, words, {"a": "b", "c": "d", "e": "b"}),
        r9.Sequence(words, ["d", "a", "d"]),
        r9.Ngrams(words, list("abcde"), n=2),
        r9.Tree(words, {"LR": "a", "RL": "b", "RR": "c"}),
        r9.Graph(words, [(0, 1), (1, 2), (4, 3)], directed=True),
    ]
    assert pickle.loads(pickle.dumps(made)) == made
    members, record, sequence, ngrams, tree, graph = (e.with_vector(e.vector) for e in made)
    assert list(members) == ["a", "c", "e"] and sequence[:].names == ["d", "a", "d"]
    assert record.get(["a", "c"]).names == ["b", "d"] and not record.get("b").found
    assert ngrams.after(["b"]).names == "c" and tree.find("b").path == "RL"
    assert graph.edges() == [(0, 1), (1, 2), (4, 3)]


@pytest.mark.parametrize(
    ("model", "options"),
    [("map", []), ("vtb", []), ("modular", ["--modulus", 16]), ("block", ["--block-size", 32])],
)
def test_the_command_binds_and_factorizes(model, options, tmp_path):
    first, second, products = (tmp_path / name for name in ["a.r9", "b.r9", "products.npy"])
    for seed, file in enumerate([first, second]):
        settings = ["--seed", seed, "--dim", DIM, "--model", model, *options]
        rule90("codebook", "--random", 9, *settings, "-o", file)
        assert r9.load(file) == book_of(model, 9, seed)
    rule90("bind", first, second, "--items", 1, 4, "-o", products)
    assert np.array_equal(np.load(products)[0], r9.bind(r9.load(first)[1], r9.load(second)[4]))
    answer = json.loads(rule90("factorize", products, first, second, "--json").stdout)
    assert answer["found"] and answer["indices"] == [1, 4]


SEVENS = r9.Modular.random(None, 9, seed=1, modulus=7)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r9.VTB.random(1, 1000), ValueError, "961 or 1024"),
        (lambda: r9.Modular.from_array([0, 7], modulus=7), ValueError, "7"),
        (lambda: r9.Modular.from_array([0, -1], modulus=7), ValueError, "-1"),
        (lambda: r9.Modular.from_array([0, 1.5], modulus=7), ValueError, "1.5"),
        (lambda: r9.Modular.from_array([0, 1]), (TypeError, ValueError), "modulus"),
        (lambda: r9.Modular.random(1, 9, modulus=1), ValueError, "modulus"),
        (lambda: r9.BlockCode.random(1, 9, block_size=65_537), ValueError, "block size"),
        (lambda: r9.MAP.random(1, 9, modulus=4), (TypeError, ValueError), "modulus"),
        (lambda: r9.bind(SEVENS, r9.Modular.random(None, 9, modulus=8)), ValueError, "modul"),
        (lambda: r9.bind(SEVENS, r9.BlockCode.random(None, 9, block_size=7)), TypeError, "not mix"),
        (lambda: r9.Set(book_of("block", 3), [1], keep="sum"), ValueError, "sum"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
