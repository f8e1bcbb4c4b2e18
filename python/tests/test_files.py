"""Saving, loading and pickling."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
import safetensors.numpy
import xxhash
from tools import rule90

FIXTURES = Path(__file__).parents[2] / "tests/fixtures"


def test_loaded_objects_go_on_as_if_never_saved():
    book, stream = r9.load(FIXTURES / "named.r9"), r9.load(FIXTURES / "accumulator.r9")
    book.extend(["blue"])
    assert book["blue"] == r9.Codebook.from_names(["blue"], 300, seed=5)[0]
    stream.add(r9.Hypervector.random(3, 70, seed=1), [-1, 2, -4])
    assert stream.count == 6 and not stream.sums.any()
    assert pickle.loads(pickle.dumps(r9.Factorizer([book]))).books == [book]
    assert pickle.loads(pickle.dumps(book.cleanup(book[3]))).names == "blue"


def test_damaged_files_say_so(tmp_path):
    whole, path = (FIXTURES / "named.r9").read_bytes(), tmp_path / "damaged.r9"
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(OSError, match="cut short"):
            r9.load(path)
    for bit in range(0, 8 * len(whole), 37):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with pytest.raises(OSError, match=r"damaged\.r9: it"):
            r9.load(path)


def test_a_header_that_claims_more_than_there_is_says_so(tmp_path):
    path = tmp_path / "claim.r9"
    tensor = {"dtype": "U8", "shape": [2**40], "data_offsets": [0, 2**40]}
    header = json.dumps({"vectors": tensor}).encode()
    for length in [len(header), 10**7]:
        path.write_bytes(length.to_bytes(8, "little") + header)
        with pytest.raises(OSError, match="cut short"):
            r9.load(path)


def forge(fixture, changes):
    """A fixture with other settings or tensors, under a checksum that holds."""
    with safetensors.safe_open(FIXTURES / f"{fixture}.r9", "numpy") as file:
        envelope = json.loads(file.metadata()["rule90"]) | {"checksum": "0" * 16}
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    for name, value in changes.items():
        (tensors if name in tensors else envelope["settings"])[name] = value
    blank = safetensors.numpy.save(tensors, {"rule90": json.dumps(envelope, separators=",:")})
    return blank.replace(b"0" * 16, xxhash.xxh3_64_hexdigest(blank).encode(), 1)


@pytest.mark.parametrize(
    ("fixture", "changes", "message"),
    [
        ("stored", {"len": 3}, "2 vectors for 3 items"),
        ("stored", {"dim": 9000}, "do not have 9000 bits"),
        ("vectors", {"axes": [2, 2]}, r"3 vectors for the batch axes \[2, 2\]"),
        ("random", {"len": 2**40}, "3 seeds for"),
        ("random", {"seeds": np.zeros(43, "u1")}, "do not have 107 bits"),
        ("named", {"name_lengths": np.uint32([3, 5, 2])}, "do not have the lengths"),
        ("named", {"name_lengths": np.uint32([3, 3, 8])}, "do not have the lengths"),
        ("accumulator", {"sums": np.zeros(12, "u1")}, "does not fit"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(fixture, changes, message, tmp_path):
    (tmp_path / "forged.r9").write_bytes(forge(fixture, changes))
    with pytest.raises(OSError, match=message):
        r9.load(tmp_path / "forged.r9")


def test_what_could_not_be_opened_again_is_not_saved(tmp_path):
    labels = [f"{at:04}" + "\1" * 15_000 for at in range(1000)]
    model = r9.TextClassifier(dim=1).fit(["a"] * len(labels), labels)
    with pytest.raises(ValueError, match="a file has room for 100000000"):
        model.save(tmp_path / "model.r9")


@pytest.mark.parametrize("seed_bits", [1, 8, 63, 64, 65, 121, 128, 129, 2000])
def test_seeds_of_any_length_are_saved_whole(seed_bits):
    seeds = r9.Hypervector.random(3000, seed_bits, seed=1)
    book = r9.Codebook.from_seeds(seeds, 2000, unchecked=True)
    assert pickle.loads(pickle.dumps(book)) == book


@pytest.mark.parametrize(
    ("descr", "shape", "message"),
    [
        ("|u1", f"({2**40}, {2**40})", "cut short"),
        ("|u1", f"(0, {2**63}, {2**63})", "1 bytes after the end"),
        ("|u1", "(-1,)", "no list of lengths"),
        ("|u1", "(" * 2000, "records"),
        ("|u1", "(1L, 1L)", ""),
        ("|O", "(1,)", "not real numbers"),
        ("<f16", "(1,)", "convert them to float64"),
    ],
    ids=lambda value: value[:20],
)
def test_odd_npy_headers(descr, shape, message, tmp_path):
    text = f"{{'descr': '{descr}', 'fortran_order': True, 'shape': {shape}}}\n".encode()
    start = b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little")
    (tmp_path / "odd.npy").write_bytes(start + text + b"\0")
    assert message in rule90("info", tmp_path / "odd.npy", status=2 if message else 0).stderr


def test_large_arrays_read_alike_in_every_layout(tmp_path):
    bits = np.random.default_rng(1).integers(0, 2, (132, 3000), dtype=np.uint8)
    signs, turned = 1 - 2 * bits.astype("i1"), np.asfortranarray
    with (tmp_path / "two.npy").open("wb") as file:
        np.lib.format.write_array(file, turned(signs.astype(">i2")), (2, 0))
    np.savez(tmp_path / "plain.npz", a=turned(bits), b=signs.astype(">f8"))
    np.savez_compressed(tmp_path / "small.npz", a=turned(signs.astype("f4")))
    np.save(tmp_path / "three.npy", turned(signs.reshape(12, 11, -1)))
    for name in ["two.npy", "three.npy", "plain.npz:a", "plain.npz:b", "small.npz"]:
        for options in [[], ["--mmap"]]:
            rule90("codebook", tmp_path / name, *options, "-o", tmp_path / "book.r9")
            assert np.array_equal(r9.load(tmp_path / "book.r9")[:].to_bits(), bits)
    bits[130, 2999] = 7
    np.save(tmp_path / "two.npy", turned(bits))
    refused = rule90("codebook", tmp_path / "two.npy", "-o", tmp_path / "book.r9", status=2)
    assert "7 at row 130, column 2999" in refused.stderr


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_changed_bit_in_an_archive_is_noticed(save, tmp_path):
    save(tmp_path / "a.npz", np.random.default_rng(1).integers(0, 256, 50_000, dtype=np.uint8))
    damaged = bytearray((tmp_path / "a.npz").read_bytes())
    damaged[40_000] ^= 1
    (tmp_path / "a.npz").write_bytes(damaged)
    assert "damaged" in rule90("info", tmp_path / "a.npz", status=2).stderr


def test_newer_and_missing_files_say_so(tmp_path):
    path = tmp_path / "newer.r9"
    path.write_bytes((FIXTURES / "named.r9").read_bytes().replace(b'version\\":1', b'version\\":9'))
    with pytest.raises(OSError, match=r"version 9.*upgrade"):
        r9.load(path)
    with pytest.raises(FileNotFoundError):
        r9.load(tmp_path / "absent.r9")
    with pytest.raises(FileNotFoundError):
        r9.Codebook.random(1).save(tmp_path / "absent" / "book.r9")


@pytest.mark.parametrize(
    "make", [lambda: r9.Hypervector.random(3000, 9999), lambda: r9.Codebook.random(200_000)]
)
def test_a_changed_bit_in_any_block_of_a_large_file_is_noticed(make, tmp_path):
    r9.set_threads(4)
    thing, path = make(), tmp_path / "large.r9"
    thing.save(path)
    whole = path.read_bytes()
    assert r9.load(path) == thing
    for at in [*range(1000, len(whole), 200_000), -1]:
        damaged = bytearray(whole)
        damaged[at] ^= 128
        path.write_bytes(damaged)
        with pytest.raises(OSError, match="checksum"):
            r9.load(path)


@pytest.mark.parametrize("seed_bits", [23, 64, 65, 107, 120, 121, 128, 129])
@pytest.mark.parametrize("count", [0, 1, 2, 40_000])
def test_seeds_of_any_length_are_saved_as_their_packed_bytes(seed_bits, count, tmp_path):
    seeds = r9.Hypervector.random(count, seed_bits, seed=1)
    book = r9.Codebook.from_seeds(seeds, 1000, unchecked=True)
    book.save(tmp_path / "book.r9")
    assert (tmp_path / "book.r9").read_bytes().endswith(seeds.to_packed().tobytes())
    assert r9.load(tmp_path / "book.r9").seeds() == seeds
