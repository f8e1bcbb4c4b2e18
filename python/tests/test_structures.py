"""The structures against their formulas in plain NumPy, and the examples."""

import copy
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9

BOOK = r9.Codebook.random(100, seed=1)
ROLES = r9.Codebook.random(10, seed=2)
STORED = r9.Codebook.from_array(r9.Hypervector.random(100, seed=0))


def signs(book):
    return book[:].to_signs().astype(int)


def assert_majority(structure, terms):
    total = np.sum(terms, axis=0)
    assert np.array_equal(structure.vector.to_signs()[total != 0], np.sign(total[total != 0]))


def random_paths(rng, depth, count):
    numbers = rng.choice(2**depth, count, replace=False)
    return [f"{each:0{depth}b}".replace("0", "L").replace("1", "R") for each in numbers]


@pytest.mark.parametrize("dim", [1, 37, 65, 513, 10_007])
def test_vectors_follow_their_formulas(dim):
    book, roles = (r9.Codebook.random(9, dim, seed=seed) for seed in (1, 2))
    items, keys, rng = signs(book), signs(roles), np.random.default_rng(0)
    fields = {0: 3, 4: 3, 7: 8}
    assert_majority(
        r9.Record(roles, book, fields), [keys[k] * np.roll(items[v], 1) for k, v in fields.items()]
    )

    # At the largest dimension, these streams take several batches.
    symbols = rng.integers(9, size=min(dim, 901))
    turned = [np.roll(items[symbol], age) for age, symbol in enumerate(symbols[::-1])]
    assert_majority(r9.Sequence(book, symbols), turned)
    for n in {1, min(dim, 3)}:
        aged = [
            np.roll(items, age, 1)[symbols[n - 1 - age : len(symbols) - age]] for age in range(n)
        ]
        assert_majority(r9.Ngrams(book, symbols, n), np.prod(aged, axis=0))

    leaves = {"LRR": 1, "RL": 2, "": 5}
    tree = r9.Tree(book, leaves)
    branches = dict(zip("LR", tree.branches.to_signs(), strict=True))
    paths = [
        np.prod([np.roll(branches[turn], at) for at, turn in enumerate(path)], 0) for path in leaves
    ]
    assert_majority(
        tree, [path * items[leaf] for path, leaf in zip(paths, leaves.values(), strict=True)]
    )


@pytest.mark.parametrize("book", [BOOK, STORED])
@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_set_holds_its_members_alone(book, count):
    members = list(range(0, 3 * count, 3))
    held = r9.Set(book, members)
    assert_majority(held, signs(book)[members])
    assert held == r9.Set(book, members[::-1] + members[:1])
    assert list(held) == held.members() == members
    assert np.flatnonzero(held.contains(range(100))).tolist() == members
    assert 0 in held and 1 not in held


def test_a_set_is_exact_where_chance_alone_would_not_vouch_for_it():
    book, members = r9.Codebook.random(27, 1024, seed=1), list(range(10))
    held = pickle.loads(pickle.dumps(r9.Set(book, members)))
    assert held.members() == np.flatnonzero(held.contains(range(27))).tolist() == members
    assert set(r9.Set.from_vector(book, held.vector)) < set(members)


def test_a_record_answers_what_it_holds_and_nothing_else():
    first, second = (
        r9.Record(ROLES, BOOK, {role: base + role for role in range(8)}) for base in (20, 50)
    )
    for role in range(8):
        answers = [first.get(role), first.role_of(20 + role), first.analogy(20 + role, second)]
        assert all(answer.found for answer in answers)
        assert [answer.indices for answer in answers] == [20 + role, role, 50 + role]
    assert not any(
        each.found for each in [first.get(9), first.role_of(0), first.analogy(0, second)]
    )


def test_one_codebook_serves_for_roles_and_fillers():
    record = r9.Record(BOOK, BOOK, {1: 2, 3: 3})
    assert (record.get(1).indices, record.get(3).indices) == (2, 3)
    assert not record.get(2).found and not record.get(4).found


def test_a_sequence_is_read_by_position():
    symbols = np.random.default_rng(0).integers(100, size=30)
    sequence = r9.Sequence(BOOK, symbols)
    assert sequence[:].found.all() and np.array_equal(sequence[:].indices, symbols)
    assert (len(sequence), sequence[-1].indices) == (30, symbols[-1])


def test_an_overfull_sequence_admits_it():
    symbols = np.random.default_rng(0).integers(100, size=600)
    answers = r9.Sequence(STORED, symbols)[:]
    wrong = answers.indices != symbols
    assert wrong.any() and not answers.found[wrong].any()


def test_ngrams_keep_the_order():
    grams = r9.Ngrams(BOOK, range(20), n=3)
    assert grams.score([4, 5, 6]) > 10 > abs(grams.score([6, 5, 4]))
    assert (grams.after([4, 5]).found, grams.after([4, 5]).indices) == (True, 6)
    assert not grams.after([5, 4]).found
    assert r9.Ngrams(BOOK, [7], n=1).after([]).indices == 7


@pytest.mark.parametrize("book", [BOOK, STORED])
def test_leaves_of_a_tree_of_depth_eight_are_found_and_absent_ones_are_not(book):
    rng, right = np.random.default_rng(0), 0
    for seed in range(25):
        symbols = rng.permutation(100)
        leaves = dict(zip(random_paths(rng, 8, 16), symbols[:16], strict=True))
        tree = r9.Tree(book, leaves, seed)
        right += sum(tree.find(leaf).path == path for path, leaf in leaves.items())
        assert all(tree.get(path).indices == leaf for path, leaf in leaves.items())
        assert not any(tree.find(absent).found for absent in symbols[16:48])
    assert right >= 0.99 * 25 * 16


@pytest.mark.parametrize(
    "paths", [[""], ["", "L", "RL", "RRRR", "RLRLR", "LLLLLLLLR"], ["L", "LR" * 9]]
)
def test_paths_of_any_length(paths):
    tree = r9.Tree(BOOK, {path: leaf for leaf, path in enumerate(paths)})
    assert [tree.find(leaf).path for leaf in range(len(paths))] == paths
    assert not tree.get("RR").found


@pytest.mark.parametrize(
    "structure",
    [
        r9.Set(BOOK, [1, 2]),
        r9.Record(ROLES, STORED, {1: 2}),
        r9.Sequence(BOOK, [1, 2]),
        r9.Ngrams(BOOK, [1, 2, 3], n=2),
        r9.Tree(BOOK, {"LR": 1}, seed=2**64 - 1),
    ],
    ids=repr,
)
def test_a_structure_survives_saving(tmp_path, structure):
    structure.save(tmp_path / "thing.r9")
    for other in [r9.load(tmp_path / "thing.r9"), copy.deepcopy(structure)]:
        assert type(other) is type(structure) and other == structure
        assert pickle.dumps(other) == pickle.dumps(structure)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r9.Set(BOOK, []), ValueError, "empty"),
        (lambda: r9.Set(BOOK, [100]), IndexError, "100"),
        (lambda: r9.Set(BOOK, ["fig"]), KeyError, "fig"),
        (lambda: r9.Set(r9.Codebook.random(999, 500, seed=1), range(99)), ValueError, "too many"),
        (lambda: r9.Set.from_vector(BOOK, BOOK[:2]), ValueError, "batch of 2"),
        (lambda: r9.Set.from_vector(BOOK, [0, 1]), ValueError, "2, .* 10000"),
        (lambda: r9.Record(r9.Codebook.random(2, 64, seed=1), BOOK, {0: 0}), ValueError, "64"),
        (
            lambda: r9.Record(ROLES, BOOK, {0: 1}).analogy(1, r9.Record(BOOK, BOOK, {0: 1})),
            ValueError,
            "roles",
        ),
        (lambda: r9.Sequence(BOOK, [1, 2])[2], IndexError, "2"),
        (lambda: r9.Sequence(BOOK, [0] * 10_001), ValueError, "10001"),
        (lambda: r9.Ngrams(BOOK, [1, 2], n=3), ValueError, "no run of 3"),
        (lambda: r9.Ngrams(BOOK, [1, 2], n=0), ValueError, "not 0"),
        (lambda: r9.Ngrams(BOOK, [1, 2], n=2).score([1]), ValueError, "not 1"),
        (lambda: r9.Ngrams(BOOK, [1, 2], n=2).after([1, 2]), ValueError, "not 2"),
        (lambda: r9.Tree(BOOK, {"LX": 1}), ValueError, "'X'"),
        (lambda: r9.Tree(BOOK, {"LR": 1, "lr": 2}), ValueError, "twice"),
        (lambda: r9.Tree(BOOK, {"L" * 65: 1}), ValueError, "65"),
        (lambda: r9.Tree(BOOK, {"L": 1}).find(1, time_limit=-1), ValueError, "time_limit"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("sequence_memory", "\nthe last few letters\n"),
        ("reservoir", "moving average: correlation 0.9\n"),
        ("sets", "False\n['fig', 'pear', 'plum']\n"),
        ("records", "Lima\nkrone\n"),
        ("sequences", "sol\nmi mi fa sol sol fa mi re\n"),
        ("ngrams", "the fox is more like the dog\nafter 'br' comes 'o'\n"),
        ("trees", "r\nd -..\nq is not in the tree\n"),
    ],
)
def test_example(name, printed, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))
    assert printed in capsys.readouterr().out


def test_what_needs_a_scan_refuses_a_codebook_too_large_for_one():
    huge, roles = r9.Codebook.procedural(2**40, seed=1), r9.Codebook.random(2, seed=2)
    for make in [lambda: r9.Sequence(huge, [1, 2]), lambda: r9.Record(roles, huge, {0: 5})]:
        with pytest.raises(ValueError, match="too many to scan"):
            make()
