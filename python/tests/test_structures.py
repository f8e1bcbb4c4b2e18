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


def from_its_vector(structure):
    return structure.with_vector(structure.vector)


#: Each test runs on a structure that was built, and on one that is read from its vector.
both_ways = pytest.mark.parametrize(
    "made", [lambda built: built, from_its_vector], ids=["built", "read"]
)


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

    edges = [(0, 1), (2, 1), (5, 5)]
    assert_majority(r9.Graph(book, edges), [items[0] * items[1], items[2] * items[1], items[5]])
    assert_majority(
        r9.Graph(book, edges, True), [items[a] * np.roll(items[b], 1) for a, b in edges]
    )
    rules = [(0, 1, 2), (2, 0, 2), (3, 3, 0)]
    steps = [items[a] * np.roll(keys[token], 2) * np.roll(items[b], 1) for a, token, b in rules]
    assert_majority(r9.StateMachine(book, roles, rules), steps)
    assert np.array_equal(r9.StateMachine(book, roles, rules, keep="sum").vector, sum(steps))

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
@both_ways
def test_a_set_holds_its_members_alone(book, count, made):
    members = list(range(0, 3 * count, 3))
    held = made(r9.Set(book, members))
    assert_majority(held, signs(book)[members])
    assert held == r9.Set(book, members[::-1] + members[:1])
    assert list(held) == held.members() == members
    assert np.flatnonzero(held.contains(range(100))).tolist() == members
    assert 0 in held and 1 not in held


def test_a_set_is_exact_where_its_vector_is_far_too_full():
    book, members = r9.Codebook.random(999, 100, seed=1), list(range(99))
    held = pickle.loads(pickle.dumps(r9.Set(book, members)))
    assert held.members() == np.flatnonzero(held.contains(range(999))).tolist() == members
    assert held.complete and not r9.Set.from_vector(book, held.vector).complete


@both_ways
def test_a_record_answers_what_it_holds_and_nothing_else(made):
    first, second = (
        made(r9.Record(ROLES, BOOK, {role: base + role for role in range(8)})) for base in (20, 50)
    )
    for role in range(8):
        answers = [first.get(role), first.role_of(20 + role), first.analogy(20 + role, second)]
        assert all(answer.found for answer in answers)
        assert [answer.indices for answer in answers] == [20 + role, role, 50 + role]
    assert not any(
        each.found for each in [first.get(9), first.role_of(0), first.analogy(0, second)]
    )


@both_ways
def test_one_codebook_serves_for_roles_and_fillers(made):
    record = made(r9.Record(BOOK, BOOK, {1: 2, 3: 3}))
    assert (record.get(1).indices, record.get(3).indices) == (2, 3)
    assert not record.get(2).found and not record.get(4).found


@both_ways
def test_a_sequence_is_read_by_position(made):
    symbols = np.random.default_rng(0).integers(100, size=30)
    sequence = made(r9.Sequence(BOOK, symbols))
    assert sequence[:].found.all() and np.array_equal(sequence[:].indices, symbols)
    assert (len(sequence), sequence[-1].indices) == (30, symbols[-1])


@both_ways
def test_ngrams_keep_the_order(made):
    grams = made(r9.Ngrams(BOOK, range(20), n=3))
    assert grams.score([4, 5, 6]) > 10 > abs(grams.score([6, 5, 4]))
    assert (grams.after([4, 5]).found, grams.after([4, 5]).indices) == (True, 6)
    assert not grams.after([5, 4]).found
    assert made(r9.Ngrams(BOOK, [7], n=1)).after([]).indices == 7


@pytest.mark.parametrize("book", [BOOK, STORED])
def test_leaves_of_a_tree_of_depth_eight_are_found_and_absent_ones_are_not(book):
    rng, right = np.random.default_rng(0), 0
    for seed in range(25):
        symbols = rng.permutation(100)
        leaves = dict(zip(random_paths(rng, 8, 16), symbols[:16], strict=True))
        tree = from_its_vector(r9.Tree(book, leaves, seed))
        right += sum(tree.find(leaf).path == path for path, leaf in leaves.items())
        assert all(tree.get(path).indices == leaf for path, leaf in leaves.items())
        assert not any(tree.find(absent).found for absent in symbols[16:48])
    assert right >= 0.99 * 25 * 16


@pytest.mark.parametrize(
    "paths", [[""], ["", "L", "RL", "RRRR", "RLRLR", "LLLLLLLLR"], ["L", "LR" * 9]]
)
def test_paths_of_any_length(paths):
    tree = from_its_vector(r9.Tree(BOOK, {path: leaf for leaf, path in enumerate(paths)}))
    assert [tree.find(leaf).path for leaf in range(len(paths))] == paths
    assert not tree.get("RR").found


@both_ways
def test_a_graph_has_its_edges_and_no_others(made):
    edges = [(4, 1), (1, 2), (2, 4), (7, 7), (1, 2)]
    plain, directed = (made(r9.Graph(BOOK, np.array(edges), each)) for each in (False, True))
    assert plain.edges() == [(1, 2), (1, 4), (2, 4), (7, 7)] and directed.edges() == sorted(
        set(edges)
    )
    assert (plain.neighbors(1), plain.predecessors(1), plain.neighbors(7)) == ([2, 4], [2, 4], [7])
    assert (directed.neighbors(1), directed.predecessors(1), directed.neighbors(9)) == (
        [2],
        [4],
        [],
    )
    assert (2, 1) in plain and (2, 1) not in directed and (8, 8) not in plain
    assert directed.contains([4, 1, 7], [1, 4, 7]).tolist() == [True, False, True]


@both_ways
def test_a_machine_runs_as_its_table_does(made):
    # States and tokens have the same vectors.
    digits = r9.Codebook.from_names(list("0123456"))
    table = {(rest, bit): (2 * rest + bit) % 7 for rest in range(7) for bit in (0, 1)}
    machine = made(r9.StateMachine(digits, digits, table))
    assert machine.transitions() == [(*key, rest) for key, rest in table.items()]
    assert machine.step(range(7), 1).indices.tolist() == [table[rest, 1] for rest in range(7)]
    for number in (5, 1000, 123_456_789):
        assert machine.run("0", list(f"{number:b}")).names == str(number % 7)
    assert machine.run(3, []).indices == 3 and not machine.run(0, [1, 2, 1]).found


@both_ways
def test_look_ups_take_batches(made):
    record = made(r9.Record(ROLES, BOOK, {1: 10, 2: 20}))
    assert record.get([2, 0, 1]).found.tolist() == [True, False, True]
    assert record.role_of([20, 10]).indices.tolist() == [2, 1] and record.fields() == [
        (1, 10),
        (2, 20),
    ]
    assert record.analogy([20, 10], record).indices.tolist() == [20, 10]
    grams = made(r9.Ngrams(ROLES, [1, 2, 3, 1, 2, 4, 5], keep="sum"))
    after = grams.after(np.array([[2, 3], [1, 2], [3, 3]]))
    assert (after.found.tolist(), after.ambiguous.tolist()) == (
        [True, True, False],
        [False, True, False],
    )
    assert (grams.score([[1, 2, 3], [3, 2, 1]]) > 10).tolist() == [True, False]
    tree = made(r9.Tree(BOOK, {"L": 3, "RL": 4}))
    assert tree.get(["RL", "L"]).indices.tolist() == [4, 3] and tree.leaves() == [
        ("L", 3),
        ("RL", 4),
    ]


@pytest.mark.parametrize("keep", ["majority", "sum"])
@pytest.mark.parametrize("kind", [r9.Codebook, r9.PhasorCodebook, r9.HRRCodebook])
@both_ways
def test_an_edit_gives_what_building_afresh_does(kind, keep, made):
    book = kind.random(9, 1024, seed=1)
    makers = {
        "set": lambda members: r9.Set(book, members, keep=keep),
        "record": lambda fields: r9.Record(book, book, fields, keep=keep),
        "sequence": lambda symbols: r9.Sequence(book, symbols, keep=keep),
        "ngrams": lambda symbols: r9.Ngrams(book, symbols, 2, keep=keep),
        "tree": lambda leaves: r9.Tree(book, leaves, keep=keep),
        "graph": lambda edges: r9.Graph(book, edges, keep=keep),
        "machine": lambda rules: r9.StateMachine(book, book, rules, keep=keep),
    }
    other = made(r9.Set(book, [2, 3]))
    for name, before, edit, after in [
        ("set", [], lambda it: it.add([1, 2, 3]).remove(2), [1, 3]),
        ("set", [1, 2], lambda it: it | other, [1, 2, 3]),
        ("set", [1, 2], lambda it: it & other, [2]),
        ("set", [2, 3], lambda it: it - other, []),
        ("record", {}, lambda it: it.add(1, 2), {1: 2}),
        ("record", {1: 2, 3: 4}, lambda it: it.replace(1, 5).remove(3), {1: 5}),
        ("sequence", [], lambda it: it.append([1, 2]).insert(1, 3), [1, 3, 2]),
        ("sequence", [1, 2, 3], lambda it: it.remove(0).replace(-1, 4) + it, [2, 4, 1, 2, 3]),
        ("ngrams", [], lambda it: it.add([1, 2, 1]).add([1, 2]), [1, 2, 1, 2]),
        ("ngrams", [1, 2, 3], lambda it: it.remove([2, 3]), [1, 2]),
        ("tree", {}, lambda it: it.add("LR", 1), {"LR": 1}),
        ("tree", {"L": 1, "RR": 2}, lambda it: it.remove("RR").replace("L", 3), {"L": 3}),
        ("graph", [], lambda it: it.add([1, 2], 3).remove(3, 1), [(2, 3)]),
        ("machine", [], lambda it: it.add(1, 2, 3), [(1, 2, 3)]),
        (
            "machine",
            [(1, 2, 3), (4, 5, 6)],
            lambda it: it.remove(4, 5).replace(1, 2, 0),
            [(1, 2, 0)],
        ),
    ]:
        start = made(makers[name](before))
        is_majority = kind is r9.Codebook and keep == "majority"
        if name == "ngrams" and before and is_majority and made is from_its_vector:
            # A majority can hide rare n-grams, which an edit would lose.
            with pytest.raises(ValueError, match="n-grams in a majority"):
                edit(start)
        else:
            assert edit(start) == makers[name](after) and start == makers[name](before), name


@pytest.mark.parametrize("keep", ["majority", "sum"])
@pytest.mark.parametrize("kind", [r9.Codebook, r9.PhasorCodebook, r9.HRRCodebook])
def test_a_structure_in_a_record_is_read_back_through_it(kind, keep):
    roles, book = (
        kind.random(20, 10_000 if kind is r9.Codebook else 2000, seed) for seed in (1, 2)
    )
    inner = r9.Record(roles, book, {0: 7, 1: r9.Sequence(book, [3, 1, 4])})
    outer = r9.Record(roles, book, {0: 5, 1: inner, 2: r9.Set(book, [8, 9])}, keep=keep)
    assert pickle.loads(pickle.dumps(outer)).child(1).child(1)[:].indices.tolist() == [3, 1, 4]

    read = from_its_vector(outer)
    assert read.fields() == outer.fields() == [(0, 5)]
    assert read.child(2, like=r9.Set(book, [])).members() == [8, 9]
    assert read.child(1, like=inner).get(0).found
    symbols = read.child(1, like=inner).child(1, like=r9.Sequence(book, [0] * 3))[:]
    assert symbols.found.all() and symbols.indices.tolist() == [3, 1, 4]
    assert not read.child(3, like=inner).fields()
    assert outer.replace(1, 6).remove(2) == r9.Record(roles, book, {0: 5, 1: 6}, keep=keep)


def test_nesting_has_a_limit():
    record = r9.Record(ROLES, ROLES, {})
    with pytest.raises(ValueError, match="nesting"):
        for _ in range(40):
            record = r9.Record(ROLES, ROLES, {0: record})


@pytest.mark.parametrize(
    "structure",
    [
        r9.Set(BOOK, [1, 2]),
        r9.Record(ROLES, STORED, {1: 2}),
        r9.Sequence(BOOK, [1, 2]),
        r9.Ngrams(BOOK, [1, 2, 3], n=2),
        r9.Tree(BOOK, {"LR": 1}, seed=2**64 - 1),
        r9.Graph(BOOK, [(1, 2), (3, 3)], keep="sum"),
        r9.StateMachine(BOOK, ROLES, {(1, 2): 3}),
        r9.Record(ROLES, BOOK, {0: r9.Record(BOOK, STORED, {1: r9.Set(ROLES, [])})}),
        r9.Sequence.from_vector(BOOK, np.linspace(-1, 1, 10_000), 3),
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
        (lambda: r9.Set(BOOK, [1], keep="all"), ValueError, "keep"),
        (lambda: r9.Set(BOOK, [100]), IndexError, "100"),
        (lambda: r9.Set(BOOK, ["fig"]), KeyError, "fig"),
        (lambda: r9.Set(BOOK, [1]).remove([1, 2]), ValueError, "2 is not in the set"),
        (lambda: r9.Set(BOOK, [1]) | r9.Set(STORED, [1]), ValueError, "different codebooks"),
        (lambda: r9.Set.from_vector(BOOK, STORED[0]).add(1), ValueError, "make the vector again"),
        (lambda: r9.Set.from_vector(BOOK, np.full(10_000, np.nan)), ValueError, "NaN"),
        (lambda: r9.Set.from_vector(BOOK, np.arange(10_000)), ValueError, "no value is negative"),
        (lambda: r9.Record(ROLES, BOOK, {0: 1}).add(0, 2), ValueError, "0 has a filler"),
        (lambda: r9.Record(ROLES, BOOK, {0: 1}).replace(1, 2), ValueError, "no role 1"),
        (lambda: r9.Record(ROLES, BOOK, {0: 1}).child(0), ValueError, "holds no structure"),
        (lambda: r9.Record(ROLES, BOOK, [(0, 1, 2)]), ValueError, "a role and a filler"),
        (lambda: r9.Sequence(BOOK, [1, 2]).remove(-3), IndexError, "-3"),
        (lambda: r9.Ngrams(BOOK, [1, 2], n=2).remove([2, 1]), ValueError, "2 1 is not there"),
        (lambda: r9.Tree(BOOK, {"L": 1}).remove("R"), ValueError, "no leaf at"),
        (lambda: r9.Graph(BOOK, [(1, 2, 3)]), ValueError, "a pair of nodes"),
        (lambda: r9.Graph(BOOK, {1: [2]}), TypeError, "not a dict"),
        (lambda: r9.Graph(BOOK, [(1, 2)], True).remove(2, 1), ValueError, "no edge from 2 to 1"),
        (lambda: r9.Graph(BOOK, []).contains([1, 2], [1, 2, 3]), ValueError, "2 and 3"),
        (lambda: r9.StateMachine(BOOK, ROLES, [(0, 1, 2), (0, 1, 3)]), ValueError, "both 2 and 3"),
        (lambda: r9.StateMachine(BOOK, ROLES, []).remove(0, 1), ValueError, "leads nowhere"),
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
