"""Faults that users of similar libraries meet, where no feature's own tests rule them out."""

import os
import threading

import numpy as np
import plain
import pytest
import rule90 as r9
from capped import capped, linux

BITS = np.random.default_rng(0).integers(0, 2, (3, 70), dtype=np.uint8)


def test_whatever_offers_an_array_as_tensors_do_is_that_array():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return np.asfortranarray(1 - 2.0 * BITS)

    assert np.array_equal(r9.Hypervector.from_array(Tensor()).to_bits(), BITS)


@pytest.mark.parametrize("dim", [1, 37, 63, 65, 513, 10_007])
@pytest.mark.parametrize("order", ["little", "big"])
def test_each_padding_bit_is_an_error_that_names_the_bit_order(dim, order):
    for place in range(dim, dim + -dim % 8):
        bits = np.zeros((5, dim + -dim % 8), np.uint8)
        bits[3, place] = 1
        with pytest.raises(ValueError, match=f'bit order is probably .*, not "{order}"'):
            r9.Hypervector.from_packed(np.packbits(bits, 1, order), dim, order)


def test_the_top_ten_start_the_top_thousand_even_among_ties():
    seeded = r9.Codebook.random(5000, 130, seed=1)
    twice = r9.Codebook.from_array(seeded[np.arange(5000) // 2])
    queries = r9.Hypervector.random(9, 130, seed=2)
    for book in [seeded, twice]:
        ranked = plain.distances(queries.to_bits(), book[:].to_bits()).argsort(kind="stable")
        for k in [10, 1000]:
            assert np.array_equal(book.nearest(queries, k).indices, ranked[:, :k])


@linux
def test_a_gigabyte_of_text_is_learned_in_little_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("texts")
    os.mkfifo("texts/cats")

    def write():
        # Blanks are the quickest text to learn.
        megabyte = b"the cat".ljust(10**6)
        with open("texts/cats", "wb") as pipe:
            pipe.writelines([megabyte] * 1000)

    threading.Thread(target=write, daemon=True).start()
    assert "status 0" in capped("command('text train texts -o model.r9')")
    assert r9.load("model.r9").predict(["the cat"]).tolist() == ["cats"]


@linux
def test_a_line_of_100_megabytes_is_labelled_or_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line").write_bytes(b"the cat".ljust(1000) * 100_000)
    r9.TextClassifier().fit(["the cat", "der Hund"], ["en", "de"]).save("model.r9")
    assert capped("command('text predict model.r9 line')", megabytes=250).startswith("en\n")
    assert "a name can have" in capped("command('info line')", megabytes=120)
    assert "longer than 16 MB" in capped("command('table train line --label y -o m')", "", 60)
