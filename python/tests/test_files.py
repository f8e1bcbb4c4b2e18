"""Saving, loading and pickling."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
import safetensors
import xxhash

FIXTURES = Path(__file__).parents[2] / "tests/fixtures"


def test_a_reader_can_be_written_from_the_manual(tmp_path):
    book, path = r9.Codebook.from_names(["red", "gr\u00fcn"]), tmp_path / "book.r9"
    book.save(path)
    with safetensors.safe_open(path, "numpy") as file:
        envelope = json.loads(file.metadata()["rule90"])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    assert (envelope["version"], envelope["object"]) == (1, "codebook")
    assert np.array_equal(tensors["seeds"], book.seeds().to_packed())
    assert tensors["names"].tobytes().decode() == "redgr\u00fcn"
    assert tensors["name_lengths"].tolist() == [3, 5]
    blanked = path.read_bytes().replace(envelope["checksum"].encode(), b"0" * 16, 1)
    assert xxhash.xxh3_64_hexdigest(blanked) == envelope["checksum"]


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


def test_newer_and_missing_files_say_so(tmp_path):
    path = tmp_path / "newer.r9"
    path.write_bytes((FIXTURES / "named.r9").read_bytes().replace(b'version\\":1', b'version\\":9'))
    with pytest.raises(OSError, match=r"version 9.*upgrade"):
        r9.load(path)
    with pytest.raises(FileNotFoundError):
        r9.load(tmp_path / "absent.r9")
    with pytest.raises(FileNotFoundError):
        r9.Codebook.random(1).save(tmp_path / "absent" / "book.r9")


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    path, old = tmp_path / "book.r9", r9.Codebook.random(3)
    old.save(path)
    script = f"""import resource, rule90
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
rule90.Codebook.random(10_000).save({str(path)!r})"""
    run = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "OSError" in run.stderr
    assert r9.load(path) == old and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_links_and_permissions(tmp_path):
    target, link, book = tmp_path / "book.r9", tmp_path / "link.r9", r9.Codebook.random(3)
    target.touch(0o600)
    link.symlink_to(target)
    book.save(link)
    assert link.is_symlink() and r9.load(target) == book and target.stat().st_mode & 0o777 == 0o600
