"""Under a cap on memory, what is past a limit is refused, and what does not fit is an error."""

import os
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
from capped import capped, linux

pytestmark = linux
PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


#: A row of the page, its limit, and calls that ask for `over`, which is one more.
LIMITS = [
    ("Bits in a vector", 2**24, "Hypervector.random(1000, over)", "Codebook.random(9, over)"),
    ("Bits in a vector", 2**24, "TextClassifier(dim=over).fit(['a'], [0])", "Accumulator(over)"),
    ("Cells in a seed", 2**16, "Codebook.random(10**6, seed_bits=over)"),
    ("Items that are held", 2**32 - 1, "Codebook.random(over)", "many(over).nearest(one)"),
    ("Bytes in a name", 2**16, "Codebook.from_names(['a' * over])"),
    ("Bytes in a name", 2**16, "TextClassifier().fit(['a'], ['a' * over])"),
    ("Codebooks in a factorization", 64, "factorize(one, [many(10**6)] * over)"),
    (
        "Items in each of those",
        2**26,
        "factorize(one, [many(over)] * 2)",
        "SequenceMemory(many(over))",
    ),
    ("A sequence memory's clip", 2**15 - 1, "SequenceMemory(many(2), over)"),
    (
        "Cells that a readout",
        2**14,
        "SequenceMemory(Codebook.random(2, over)).train([0] * 99, [1])",
    ),
    ("Symbols that `plan_memory`", 2**20, "plan_memory(2, over)"),
    ("Depth of a tree", 64, "Tree(many(2), {'L' * over: 0})"),
    ("Labels in a classifier", 10_000, "TextClassifier().fit(['a'] * over, range(over))"),
    ("Characters in a text", 15, "TextClassifier(n=over).fit(['a'], [0])"),
    ("Components of a random or grown phasor", 2**20, "Phasor.random(1000, over)"),
    ("Codebooks in a factorization", 64, "factorize(one, itertools.repeat(many(2)))"),
    ("Codebooks in a factorization", 64, "factorize(Phasor.random(), itertools.repeat([]))"),
    ("Depth of a tree", 64, "Tree(many(2), {'L': 0}).get('L' * 10**7)"),
    ("Pixels in an image", 2**22, "SceneModel([np.ones((4000, 4000), 'u1')], None, (9, 9))"),
    ("Templates in a scene", 1024, "SceneModel([np.eye(500)] * over, None, (2048, 2048))"),
    ("Items in each codebook of a baseline", 2048, "studies.baseline('als', one, [many(over)])"),
    ("Pixels in an image", 2**22, "SceneModel([np.eye(1)], None, (1, over))"),
    ("Templates in a scene", 1024, "SceneModel(np.ones((over, 1, 1)), None, (2048, 2048))"),
    (
        "Pixels along a turned",
        2048,
        "SceneModel([np.ones((1, over))], None, (1, over), rotate=True)",
    ),
    ("Colours in a scene", 256, "SceneModel([np.eye(1)], np.linspace(0, 1, over), (2048, 2048))"),
    ("Cells for `cycle_length`", 256, "cycle_length(over)", "randomization_period(over)"),
    ("Threads", 1024, "set_threads(over)"),
]


def test_python_refuses_what_is_past_the_limits_on_the_page():
    cases = [(limit, call) for _, limit, *calls in LIMITS for call in calls]
    lines = "\n".join(f"over = {limit + 1}; {call}" for limit, call in cases)
    printed = capped(
        lines, "import itertools; many = Codebook.procedural; one = many(1)[0]"
    ).splitlines()
    for (limit, call), outcome in zip(cases, printed, strict=True):
        assert outcome.startswith("ValueError") and str(limit) in outcome, call
    for matter, limit, *_ in LIMITS:
        (row,) = (line for line in PAGE.splitlines() if line.startswith(f"| {matter}"))
        assert f"| {limit:,}" in row


def npy_header(shape):
    fields = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(fields)) + fields.encode()


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">II5B", width, height, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    framed = (struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def test_the_command_refuses_what_is_past_the_limits():
    Path("a.txt").write_text("a\nb\n")
    Path("long.txt").write_text("x" * (2**16 + 1))
    Path("wide.memb").write_text("1" * (2**24 + 1))
    Path("wide.csv").write_text("x,y\n" + "1" * (2**24 + 1))
    Path("wide.npy").write_bytes(npy_header((2**24 + 1,)) + bytes(2**24 + 1))
    Path("header.npy").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", 2**31))
    Path("claim.npy").write_bytes(npy_header((2**20, 2**20)))
    Path("huge.png").write_bytes(png_header(2049, 2048))
    r9.Hypervector.random().save("one.r9")
    r9.Codebook.procedural(2**32).save("many.r9")
    cases = {
        f"codebook a.txt --dim {2**24 + 1} -o out": 2**24,
        f"codebook a.txt --seed-bits {2**16 + 1} -o out": 2**16,
        f"codebook --random {2**32} -o out": 2**32 - 1,
        f"codebook --procedural {2**63} -o out": "2^63 - 1",
        "nearest one.r9 many.r9": 2**32 - 1,
        "export many.r9 --format c": 2**32 - 1,
        "factorize one.r9 many.r9 a.txt": 2**26,
        "factorize one.r9" + " a.txt" * 65: "codebooks must be from 1 to 64",
        "info long.txt": 2**16,
        "info wide.memb": 2**24,
        "nearest wide.npy a.txt": 2**24,
        "table train wide.csv --label y -o out": "16 MB",
        "info header.npy": "the limit is 10000",
        "info claim.npy": "cut short",
        "scene huge.png --templates .": 2**22,
        "info --threads 1025": 1024,
    }
    printed = capped("\n".join(f"command({line!r})" for line in cases), megabytes=60)
    *outcomes, _ = printed.split("status 2\ndone\n")
    for (line, limit), outcome in zip(cases.items(), outcomes, strict=True):
        assert str(limit) in outcome, line


def test_an_archive_is_unpacked_only_if_it_is_an_array_that_fits():
    for name, start in [("zeros.npz", b""), ("array.npz", npy_header((64, 2**20)))]:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("a.npy", start + bytes(2**26))
    assert "header is damaged" in capped("command('info zeros.npz')")
    assert "not enough memory" in capped("command('info array.npz')")


def test_files_that_do_not_fit_are_errors():
    np.save("turned.npy", np.zeros((2, 2500, 10_000), "u1", order="F"))
    Path("names.txt").write_text("\n".join(map(str, range(10**6))))
    Path("rows.memb").write_text("1\n" * 10**6)
    Path("binary").write_bytes(b"\xff" * 20_000_000)
    files = ["turned.npy", "names.txt", "rows.memb", "binary", "/dev/zero"]
    printed = capped("\n".join(f"command('codebook {file} -o out')" for file in files))
    assert printed.count("not enough memory") == len(files), printed


@pytest.mark.parametrize(
    "make",
    [
        "Accumulator(4_000_000)",
        "Codebook.from_names(map(str, range(1_200_000)))",
        "Sequence(Codebook.random(2_000_000), [0])",
        "SequenceMemory(Codebook.random(2_000_000, 64))",
        "Phasor.random(400)",
        "PhasorCodebook.from_array(Phasor.random(400))",
        "TableClassifier(dim=250_000, epochs=1).fit(np.arange(32)[:, None], range(32))",
        "TextClassifier(dim=10_000).fit(['a'] * 3200, range(3200))",
    ],
)
def test_copying_and_loading_a_large_object_are_errors_without_room(make):
    """Each takes about 30 MB, so its bytes fit and a copy besides does not."""
    calls = "load('large.r9')\npickle.loads(pickle.dumps(thing))"
    printed = capped(calls, f"thing = {make}; thing.save('large.r9')")
    assert [line.split(":")[0] for line in printed.splitlines()] == ["MemoryError"] * 2


@pytest.mark.parametrize("make", ["Hypervector.random(25_000)", "Codebook.random(2_000_000)"])
def test_vectors_and_seeds_load_in_their_own_room_and_no_less(make):
    setup = f"thing = {make}; thing.save('large.r9')"
    printed = capped("load('large.r9')\npickle.loads(pickle.dumps(thing))", setup)
    assert [line.split(":")[0] for line in printed.splitlines()] == ["done", "MemoryError"]
    assert capped("load('large.r9')", setup, megabytes=20).startswith("MemoryError")


#: What each group's calls take as given, and the calls. None of them fits in 20 MB.
TOO_LARGE = {
    "vectors": """v = Hypervector.random(4_000_000, 64); i = np.zeros(4_000_000, int)
        Hypervector.random(10**6)
        v.to_bits()
        v[i]
        v ^ v
        bundle(v, i + 1.0)
        hamming(v, v)
        flip(v, 0.1)
        Accumulator(2**24)
        evolve(v[0], 10**6)
        jump(v, 5)
        expand(v, 1000, unchecked=True)""",
    "codebooks": """b = Codebook.random(2_000_000, 64); q = b[:]; shared = Factorizer([b])
        Codebook.random(10**7)
        Codebook.from_names(map(str, range(10**7)))
        Codebook.from_seeds(Hypervector.random(10**7, 107))
        b.extend(1)
        b.seeds()
        b.nearest(q[0], len(b))
        b.nearest(q[:2000], 2000)
        b.within(q[0], 64)
        Codebook.random(3, 64).cleanup(q)
        factorize(q, [Codebook.random(2, 64)] * 2)
        factorize(q[0], [b, b], "resonator", 1)""",
    "learning": """b = Codebook.random(3, 64); s = np.zeros(8_000_000, int); t = ["a"] * 2_000_000
        Ngrams(b, s)
        SequenceMemory(b).trace(s)
        SequenceMemory(Codebook.random(2, 3000)).train(s[:100], [1])
        LevelEncoder(0, 1, 64).encode(s)
        ProjectionEncoder(10**5)
        TextClassifier(dim=2**24).fit(["a", "b"], [0, 1])
        TextClassifier(dim=64).fit(["a"], [0]).predict(t)
        TableClassifier(dim=2**22).fit([[0], [1]], [0, 1])""",
    "lists": """many = [1] * 3_000_000; m = SceneModel([np.eye(2)], None, (9, 9))
        m.render(itertools.repeat((0, 0, 0, 0), len(many)))
        SequenceMemory(Codebook.random(3, 64)).train([0] * 99, many)
        SceneModel([np.ones((1500, 1500), "u1")], None, (1500, 1500))
        studies.baseline("als", Hypervector.random(), [Hypervector.random(2000)] * 2, 1)""",
    "wide": """b = Codebook.from_array(Hypervector.random(4, 2**24)); q = b[0]
        Codebook.random(3, 2**24, unchecked=True)[:]
        factorize(q, [b, b], "resonator", 1)
        decode(q, 65521)""",
    "phasors": """p = Phasor.random(8_000_000, 1); b = PhasorCodebook.from_names(NAMES, 1)
        bundle(p)
        b.names
        b.nearest(p[0], len(b))""",
    "names": """b = Codebook.from_names(NAMES[:1], 64); m = SequenceMemory(b); m.push([0] * 600)
        m.last(600)
        Codebook.from_array(b[:0]).extend(b[[0] * len(NAMES)], NAMES)""",
}


@pytest.mark.parametrize("group", TOO_LARGE)
def test_a_legal_call_that_does_not_fit_raises_memory_error(group):
    setup, *calls = (line.strip() for line in TOO_LARGE[group].splitlines())
    given = "import itertools; NAMES = [f'{at:60000}' for at in range(600)]\n"
    printed = capped("\n".join(calls), given + setup, megabytes=20).splitlines()
    for call, outcome in zip(calls, printed, strict=True):
        assert "MemoryError" in outcome.split(":")[0], call


def test_a_scan_of_short_seeds_allows_for_its_wider_tables():
    setup = "b = Codebook.random(1000, 2**24, 1, 23, unchecked=True); q = b[0]"
    assert "MemoryError" in capped("b.nearest(q)", setup, megabytes=200)


def test_an_image_file_past_the_limit_is_refused_for_its_size():
    Path("long.png").write_bytes(png_header(1, 1).ljust(2**26 + 1))
    with pytest.raises(OSError, match="at most 64 MB"):
        r9.read_image("long.png")


def test_dropped_batches_go_back_to_the_system():
    script = """
import mmap, rule90 as r9
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
r9.Hypervector.random(24_000), r9.Hypervector.random(24_000)
before = resident()
batches = [r9.Hypervector.random(8000) for _ in range(30)]
while batches:
    batches.pop(0)
print(resident() - before)
"""
    path = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=path)) < 40 << 20
