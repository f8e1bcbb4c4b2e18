"""Reading a structure from its vector alone: how much it holds, and that no ghost is found."""

import itertools
import json

import numpy as np
import pytest
import rule90 as r9
from tools import rule90


def make_book(kind, size, dim, seed=1):
    if kind == "seeded":
        return r9.Codebook.random(size, dim, seed=seed)
    return r9.Codebook.from_array(r9.Hypervector.random(size, dim, seed=seed))


def sequence_sum(book, symbols):
    """The sum of a sequence's terms, in plain NumPy."""
    signs = book[symbols].to_signs().astype(int)
    return sum(np.roll(row, age) for age, row in enumerate(signs[::-1]))


def read(structure, flips=0.0):
    return structure.with_vector(
        r9.flip(structure.vector, flips, seed=1) if flips else structure.vector
    )


kinds = pytest.mark.parametrize("kind", ["seeded", "stored"])


@kinds
@pytest.mark.parametrize(
    ("dim", "length", "flips"), [(1000, 45, 0), (4000, 200, 0), (4000, 91, 0.1)]
)
def test_a_full_sequence_is_read_whole(kind, dim, length, flips):
    symbols = np.random.default_rng(0).integers(1000, size=length)
    answers = read(r9.Sequence(make_book(kind, 1000, dim), symbols), flips)[:]
    assert answers.found.all() and np.array_equal(answers.indices, symbols)


@kinds
def test_a_full_record_has_its_roles_and_no_others(kind):
    rng = np.random.default_rng(0)
    fields = dict(
        zip(rng.permutation(200)[:140].tolist(), rng.integers(300, size=140).tolist(), strict=True)
    )
    record = read(r9.Record(make_book(kind, 200, 3000, 2), make_book(kind, 300, 3000), fields))
    assert record.get(range(200)).found.tolist() == [role in fields for role in range(200)]
    assert record.complete and dict(record.fields()) == fields


@kinds
@pytest.mark.parametrize(("size", "count"), [(1000, 500), (20_000, 400), (1000, 60)])
def test_a_full_set_is_read_whole(kind, size, count):
    members = sorted(np.random.default_rng(0).permutation(size)[:count].tolist())
    assert read(r9.Set(make_book(kind, size, 10_000), members)).members() == members


@kinds
@pytest.mark.parametrize("directed", [False, True])
def test_a_full_graph_is_read_whole(kind, directed):
    edges = np.random.default_rng(0).integers(200, size=(400, 2))
    graph = r9.Graph(make_book(kind, 200, 10_000), edges, directed)
    assert read(graph).edges() == sorted(
        {(a, b) if directed or a < b else (b, a) for a, b in edges.tolist()}
    )


@pytest.mark.parametrize(("size", "length"), [(5, 371), (15, 197), (100, 101)])
def test_sums_hold_more_than_the_published_record(size, length):
    whole = 0
    for seed in range(10):
        book, symbols = (
            make_book("stored", size, 500, seed),
            np.random.default_rng(seed).integers(size, size=length),
        )
        answers = r9.Sequence.from_vector(book, sequence_sum(book, symbols), length)[:]
        whole += answers.found.all() and np.array_equal(answers.indices, symbols)
    assert whole >= 9


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sums, rng: 1e-200 * sums,
        lambda sums, rng: (sums / 61).astype(np.float16),
        lambda sums, rng: 7 * (sums + 3 * rng.standard_normal(2000)),
        lambda sums, rng: np.tanh(sums / 3),
        lambda sums, rng: np.clip(sums, -3, 3).astype(np.int8),
        lambda sums, rng: np.sign(sums),
        lambda sums, rng: np.where(sums > 0, 1, -1),
        lambda sums, rng: np.where(rng.random(2000) < 0.2, 0, sums),
        lambda sums, rng: np.where(np.arange(2000) == 5, 1e9, sums),
    ],
)
def test_real_values_are_read_at_any_scale_and_with_dirt(spoil):
    rng, book = np.random.default_rng(0), make_book("seeded", 100, 2000)
    symbols = rng.integers(100, size=60)
    answers = r9.Sequence.from_vector(book, spoil(sequence_sum(book, symbols), rng), 60)[:]
    assert answers.found.all() and np.array_equal(answers.indices, symbols)


@pytest.mark.parametrize("kind", [r9.PhasorCodebook, r9.HRRCodebook])
def test_vectors_of_floats_are_read_together_too(kind):
    book, symbols = kind.random(50, 512, seed=1), np.random.default_rng(0).integers(50, size=100)
    answers = read(r9.Sequence(book, symbols))[:]
    assert answers.found.all() and np.array_equal(answers.indices, symbols)


@pytest.mark.parametrize(("keep", "flips"), [("majority", 0), ("majority", 0.1), ("sum", 0)])
def test_nothing_wrong_is_found_past_capacity(keep, flips):
    rng, book, shares = np.random.default_rng(0), make_book("seeded", 100, 500), []
    for length in [*range(9, 70, 4), *range(70, 170, 14)]:
        symbols = rng.integers(100, size=length)
        answers = read(r9.Sequence(book, symbols, keep=keep), flips)[:]
        assert np.array_equal(answers.indices[answers.found], symbols[answers.found])
        shares.append(answers.found.mean())
    assert shares[0] == 1 and shares[-1] == 0


@kinds
def test_a_vector_of_other_items_holds_nothing(kind):
    book, other = make_book(kind, 300, 1000), make_book(kind, 300, 1000, seed=2)
    for count in range(1, 40):
        foreign = r9.Set.from_vector(book, r9.Set(other, range(count, 2 * count)).vector)
        assert foreign.members() == [] and not foreign.complete


@pytest.mark.parametrize("dim", [1000, 10_000])
def test_one_term_among_few_items_is_found(dim):
    book = make_book("seeded", 5, dim)
    assert r9.Sequence.from_vector(book, book[2], 1).complete
    assert read(r9.Graph(book, [(1, 2)])).edges() == [(1, 2)]


def test_zeros_are_the_empty_sum():
    book = make_book("seeded", 10, 1000)
    for zeros in (np.zeros(1000), np.zeros(1000, np.int8), r9.Accumulator(1000)):
        assert (
            r9.Set.from_vector(book, zeros).complete and len(r9.Set.from_vector(book, zeros)) == 0
        )
        assert not r9.Sequence.from_vector(book, zeros, 3)[:].found.any()


def test_five_terms_and_their_ghost_are_ambiguous():
    # The sixth edge of the ring is the product of the other five, and any five make the same bits.
    book, ring = make_book("seeded", 6, 4000), [(at, (at + 1) % 6) for at in range(6)]
    path = read(r9.Graph(book, ring[:5]))
    assert path.vector == r9.Graph(book, ring[1:]).vector
    assert path.edges() == [] and path.ambiguous and not path.complete
    assert read(r9.Graph(book, ring[:5], keep="sum")).edges() == ring[:5]


@pytest.mark.parametrize("flips", [0, 0.1])
def test_no_false_leaf_is_found_where_leaves_repeat(flips):
    rng, book, found = np.random.default_rng(0), r9.Codebook.from_names(["yes", "no"], 2000), 0
    paths = list(map("".join, itertools.product("LR", repeat=3)))
    for count in [5, 6, 7] * 30:
        leaves = {str(path): int(rng.integers(2)) for path in rng.permutation(paths)[:count]}
        tree = read(r9.Tree(book, leaves), flips)
        answers = tree.get(paths)
        assert set(tree.leaves()) <= set(leaves.items()) and answers.found.sum() == len(
            tree.leaves()
        )
        assert len(tree.leaves()) == count or answers.ambiguous.any()
        found += len(tree.leaves())
    assert found > 400


@pytest.mark.parametrize("symbols", [2, 4, 50])
def test_a_first_look_up_in_a_tree_finds_no_false_leaf(symbols):
    rng, book, found = np.random.default_rng(0), make_book("seeded", symbols, 4000), 0
    paths = list(map("".join, itertools.product("LR", repeat=3)))
    for count in [3, 5, 6, 7] * 5:
        leaves = {str(path): int(rng.integers(symbols)) for path in rng.permutation(paths)[:count]}
        tree = r9.Tree(book, leaves)
        for path in paths:
            answer = read(tree).get(path)
            assert not answer.found or leaves[path] == answer.indices
            found += answer.found
        for leaf in range(min(symbols, 4)):
            path = read(tree).find(leaf).path
            assert path is None or leaves[path] == leaf
    assert found > 70


@pytest.mark.parametrize("size", [4, 500])
def test_no_false_ngram_is_found(size):
    rng, book, found = np.random.default_rng(0), make_book("seeded", size, 4000), 0
    contexts = list(itertools.product(range(4), repeat=2))
    for _ in range(150 if size == 4 else 15):
        stream = rng.integers(4, size=rng.integers(7, 13)).tolist()
        answers = read(r9.Ngrams(book, stream)).after(contexts)
        grams = {(*contexts[at], answers.indices[at]) for at in np.flatnonzero(answers.found)}
        assert grams <= set(zip(stream, stream[1:], stream[2:], strict=False))
        found += len(grams) > 2
    assert found > (130 if size == 4 else 11)


def test_no_false_ngram_is_found_in_a_long_text():
    words = ["the", "then", "there", "other", "and", "hand", "that", "than", "in", "thin", "on"]
    text = [ord(each) % 32 for each in " ".join(np.random.default_rng(0).choice(words, 300))]
    book, contexts = make_book("seeded", 32, 10_000), list(itertools.product(range(32), repeat=2))
    answers = read(r9.Ngrams(book, text)).after(contexts)
    grams = {(*contexts[at], answers.indices[at]) for at in np.flatnonzero(answers.found)}
    assert grams and grams <= set(zip(text, text[1:], text[2:], strict=False))


def test_no_false_member_is_found_among_levels():
    book = r9.Codebook.from_array(r9.LevelEncoder(0, 49, dim=4000).encode(np.arange(50)))
    for members in np.random.default_rng(0).integers(50, size=(20, 4)):
        assert set(read(r9.Set(book, members)).members()) <= set(members)


def test_a_reading_that_leaves_a_rest_is_not_complete():
    book = make_book("seeded", 50, 4000)
    vector = r9.Sequence(book, range(7)).vector
    assert r9.Sequence.from_vector(book, vector, 7).complete
    for other, length in [(vector, 5), (r9.flip(vector, 0.05, seed=1), 7)]:
        copy = r9.Sequence.from_vector(book, other, length)
        assert copy[-1].found and not copy.complete
        with pytest.raises(ValueError, match="make the vector again"):
            copy.append(1)


def test_a_duplicate_item_is_ambiguous():
    vectors = r9.Hypervector.random(50, 2000, seed=1)
    book = r9.Codebook.from_array(vectors[[*range(50), 3]])
    answers = read(r9.Sequence(book, [1, 3, 5]))[:]
    assert (answers.found.tolist(), answers.ambiguous.tolist()) == (
        [True, False, True],
        [False, True, False],
    )
    assert read(r9.Set(book, [3])).members() == []
    assert not read(r9.Record(book, book, {3: 1})).get(50).found


def test_items_that_resemble_each_other_are_told_apart():
    rng = np.random.default_rng(0)
    clusters = (rng.random((10, 4000)) < 0.5).repeat(10, 0) ^ (rng.random((100, 4000)) < 0.2)
    smooth = (rng.random((100, 200)) < 0.5).repeat(20, 1)
    for items in (clusters, smooth):
        symbols = rng.integers(100, size=7)
        answers = read(r9.Sequence(r9.Codebook.from_array(items), symbols))[:]
        assert answers.found.all() and np.array_equal(answers.indices, symbols)


def test_a_record_among_too_many_terms_to_list_still_answers():
    words = r9.Codebook.random(60_000, seed=1)
    record = read(r9.Record(words, words, [(5, 50_000), (7, 1), (7, 2), (9, 1), (11, 3)]), 0.05)
    assert record.get([5, 7, 6]).found.tolist() == [True, True, False] and record.get(7).ambiguous
    assert (record.role_of(2).found, record.role_of(2).indices) == (True, 7)
    with pytest.raises(ValueError, match="too many to go through"):
        record.fields()


def test_reading_together_lengthens_what_a_sequence_memory_recalls():
    rng, right = np.random.default_rng(0), np.zeros(2)
    memory = r9.SequenceMemory(make_book("stored", 27, 1000), clip=10)
    for _ in range(10):
        stream = rng.integers(27, size=500)
        memory.push(stream)
        right += [
            np.sum(memory.last(90, together=each).indices != stream[-90:]) for each in (False, True)
        ]
    assert right[1] < right[0] / 2


ENTRIES = {
    "set": ("a c", [], ["a", "c"]),
    "sequence": ("c a c", ["--length", 3], ["0 c", "1 a", "2 c"]),
    "record": ("a b c a", [], ["a b", "c a"]),
    "ngrams": ("a b c a", [], ["a b c", "b c a"]),
    "tree": ("LR a . b", ["--depth", 2], [". b", "LR a"]),
    "graph": ("c a b b", [], ["b b", "a c"]),
    "machine": ("a b c c b a", [], ["a b c", "c b a"]),
}


def listed(*arguments):
    (bundle,) = map(json.loads, rule90("unbundle", *arguments, "--json").stdout.splitlines())
    return [" ".join([*term["place"], term["name"]]) for term in bundle["terms"]]


@pytest.mark.parametrize("options", [[], ["--sum"], ["--model", "phasor"]])
@pytest.mark.parametrize("kind", ENTRIES)
def test_the_command_bundles_and_reads_back(kind, options, tmp_path):
    names, (symbols, settings, expected) = tmp_path / "names.txt", ENTRIES[kind]
    names.write_text("a\nb\nc\n")
    for file in ("whole.r9", "vector.npy"):
        rule90("bundle", names, *symbols.split(), "--as", kind, *options, "-o", tmp_path / file)
    assert listed(tmp_path / "whole.r9") == expected
    assert listed(tmp_path / "vector.npy", names, "--as", kind, *settings) == expected
    assert np.array_equal(
        np.load(tmp_path / "vector.npy")[0], r9.load(tmp_path / "whole.r9").vector
    )


def test_the_command_reads_entries_and_names_a_faulty_line(tmp_path):
    names, entries, graph = (tmp_path / name for name in ["names.txt", "edges.tsv", "graph.r9"])
    names.write_text("New York\nLima\nOslo\n")
    entries.write_bytes("New York\tLima\r\n\r\nLima  Oslo\r\n".encode("utf-16"))
    arguments = ["bundle", names, "--as", "graph", "--entries", entries, "-o", graph]
    rule90(*arguments)
    assert listed(graph) == ["New York Lima", "Lima Oslo"]
    for text, message in [
        ("Lima Oslo\nLima,Oslo", "line 2: expected two nodes"),
        ("Lima Rome", "Rome"),
    ]:
        entries.write_text(text)
        assert message in rule90(*arguments, status=2).stderr

    np.save(tmp_path / "noise.npy", r9.Hypervector.random(1, seed=1).to_bits())
    assert "a rest" in rule90("unbundle", tmp_path / "noise.npy", names, status=1).stdout
