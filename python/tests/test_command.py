"""The command that the package installs, on files that NumPy wrote."""

import json
import subprocess
import sys

import numpy as np
import pytest
import rule90 as r9
import safetensors.numpy


def command(*arguments):
    command = [sys.executable, "-m", "rule90", "--json", *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True)
    return run.returncode, [json.loads(line) for line in run.stdout.splitlines()], run.stderr


@pytest.mark.parametrize("layout", ["?", "i1", ">f8", "f2", "fortran", "version 3", "packed"])
def test_arrays_in_any_layout(layout, tmp_path):
    book = r9.Codebook.from_names(["a", "b", "c"], 1000)
    queries, path = r9.flip(book[[2, 0]], 0.1, seed=1), tmp_path / "queries.npy"
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    arrays = {
        "?": queries.to_bits() > 0,
        "packed": queries.to_packed(),
        "fortran": np.asfortranarray(queries.to_signs(), "f4"),
    }
    array = (
        arrays[layout]
        if layout in arrays
        else queries.to_signs().astype(layout.replace("version 3", "i8"))
    )
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, (3, 0) if layout == "version 3" else None)
    options = ["--packed"] if layout == "packed" else []
    status, lines, _ = command("cleanup", path, tmp_path / "names.txt", *options)
    assert status == 0 and [line["names"] for line in lines] == ["c", "a"]
    assert [line["distances"] for line in lines] == book.cleanup(queries).distances.tolist()


def test_numpy_reads_what_bind_writes_and_sums_are_read_back(tmp_path):
    books = [r9.Codebook.random(9, seed=seed) for seed in range(2)]
    paths = [tmp_path / "a.r9", tmp_path / "b.r9"]
    for book, path in zip(books, paths, strict=True):
        book.save(path)
    command("bind", *paths, "--items", 1, 2, "--items", 3, 4, "-o", tmp_path / "products.npy")
    products = np.load(tmp_path / "products.npy")
    assert np.array_equal(products, books[0][[1, 3]] ^ books[1][[2, 4]])

    np.save(tmp_path / "total.npy", [0.5, 2.0] @ (1 - 2.0 * products))
    status, (line,), _ = command("factorize", tmp_path / "total.npy", *paths, "--sum")
    assert (status, line["indices"], line["complete"]) == (0, [[3, 4], [1, 2]], True)
    assert np.allclose(line["weights"], [2.0, 0.5])
    np.save(tmp_path / "total.npy", 2.0 - 2 * products[0] - 2 * np.roll(products[0], 5))
    assert command("factorize", tmp_path / "total.npy", *paths, "--sum")[0] == 1


def test_packed_arrays_take_a_bit_order_and_any_batch_axes(tmp_path):
    bits, packed = r9.Hypervector.random(6, 300, seed=1).to_bits(), tmp_path / "packed.npy"
    np.save(packed, np.packbits(bits, axis=1).reshape(2, 3, -1))
    read = ["codebook", packed, "--packed", "--dim", 300, "-o", tmp_path / "book.r9"]
    assert "--bit-order big" in command(*read)[2]
    assert "--bit-order little,first" in command(*read, "--bit-order", "first")[2]
    command(*read, "--bit-order", "first,big")
    assert np.array_equal(r9.load(tmp_path / "book.r9")[:].to_bits(), bits)


def test_packed_seeds(tmp_path):
    book, saved = r9.Codebook.random(3, 2000, seed=1), tmp_path / "book.r9"
    np.save(tmp_path / "seeds.npy", book.seeds().to_packed())
    command("codebook", "--seeds", tmp_path / "seeds.npy", "--packed", "--dim", 2000, "-o", saved)
    assert r9.load(saved)[:] == book[:]


def test_arrays_in_archives_are_picked_by_name(tmp_path):
    book = r9.Hypervector.random(5, 300, seed=1).to_signs()
    np.savez_compressed(tmp_path / "both.npz", queries=book[[3]], book=book)
    safetensors.numpy.save_file({"weight": book}, tmp_path / "one.safetensors")
    for items in ["both.npz:book", "one.safetensors"]:
        _, (line,), _ = command("nearest", tmp_path / "both.npz:queries", tmp_path / items)
        assert (line["indices"], line["distances"]) == ([3], [0])
    status, _, message = command("info", tmp_path / "both.npz")
    assert status == 2 and '["book", "queries"]' in message


def test_exported_seeds_come_back_as_the_same_vectors_or_not_at_all(tmp_path):
    book, image = r9.Codebook.random(3, 2001, 1, steps="powers_of_two"), tmp_path / "seeds.memb"
    book.save(tmp_path / "book.r9")
    command("export", tmp_path / "book.r9", "-o", image)
    command("codebook", "--seeds", image, "-o", tmp_path / "back.r9")
    assert r9.load(tmp_path / "back.r9")[:] == book[:]
    image.write_text("".join(image.read_text().splitlines(keepends=True)[:-1]))
    assert "COUNT = 3" in command("codebook", "--seeds", image, "-o", tmp_path / "back.r9")[2]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdout")
def test_output_to_a_descriptor_adds_to_what_is_there(tmp_path):
    book, log = tmp_path / "book.r9", tmp_path / "log"
    r9.Codebook.random(3).save(book)
    log.write_text("precious\n")
    with log.open("a") as out:
        export = ["export", book, "--format", "memh", "-o", "/dev/stdout"]
        subprocess.run([sys.executable, "-m", "rule90", *export], stdout=out, check=True)
    assert log.read_text().startswith("precious\n// Written by")


def test_the_installed_command_starts_without_numpy():
    script = "import sys, _rule90_command as c; c.main(); print('numpy' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True)
    assert run.stdout.decode().split() == ["rule90", r9.__version__, "False"]


def test_each_product_takes_one_item_of_each_book(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("x\ny\nz\n")
    bind = ["bind", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "out.npy"]
    status, _, error = command(*bind, "--items", "x", "y", "z", "--items", "x")
    assert status == 2 and "2 books, but --items x y z has 3" in error
    status, rows, _ = command(*bind, "--items", "x", "y", "--items", "z", "x")
    assert status == 0 and [row["names"] for row in rows] == [["x", "y"], ["z", "x"]]
    (tmp_path / "b").write_text("x\ny\n")
    status, _, error = command(*bind)
    assert status == 2 and "a has 3 rows" in error and "b has 2" in error and "--items" in error
