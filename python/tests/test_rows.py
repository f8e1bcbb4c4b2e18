"""Vectors as lines of 0 and 1 or of hex, against the bits that the lines were made from."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
from numpy.typing import NDArray
from tools import rule90

BITS = np.random.default_rng(0).integers(0, 2, (4, 136), dtype=np.uint8)
IDS = ["aspirin", "10000001", "benzoic acid", "café"]
ROW = "01" * 20


def binary(bits: NDArray[np.uint8]) -> str:
    return "".join(map(str, bits))


def as_number(bits: NDArray[np.uint8]) -> str:
    return f"{int(binary(bits[::-1]), 2):0{-(-len(bits) // 4)}x}"


SPELLINGS: dict[str, tuple[str, Callable[[NDArray[np.uint8]], str]]] = {
    "bit string": ("first", binary),
    "Verilog word": ("last", lambda bits: binary(bits[::-1])),
    "binary literal": ("last", lambda bits: f"0b{binary(bits[::-1])}"),
    "capital literal": ("last", lambda bits: f"0B{binary(bits[::-1])}"),
    "SQL": ("big", lambda bits: f"X'{np.packbits(bits).tobytes().hex()}'"),
    "PostgreSQL dump": ("big", lambda bits: rf"\\x{np.packbits(bits).tobytes().hex()}"),
    "packbits": ("big", lambda bits: np.packbits(bits).tobytes().hex()),
    "capitals": ("first", lambda bits: np.packbits(bits).tobytes().hex("_", 4).upper()),
    "FAISS": ("little", lambda bits: np.packbits(bits, bitorder="little").tobytes().hex()),
    "number": ("last", lambda bits: f"0x{as_number(bits)}"),
    "Verilog literal": ("last", lambda bits: f"{len(bits)}'h{as_number(bits)}"),
}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text: str, *options: object, name: str = "a.txt", encoding: str = "utf-8") -> r9.Codebook:
    Path(name).write_bytes(text.encode(encoding))
    rule90("codebook", name, *options, "-o", "book.r9")
    return r9.load("book.r9")


def refusal(text: str, *options: object, name: str = "a.txt") -> str:
    Path(name).write_bytes(text.encode())
    return rule90("codebook", name, *options, "-o", "book.r9", status=2).stderr


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("dim", [129, 133, 136])
def test_rows_are_refused_until_their_order_is_given(spelling, dim):
    order, spell = SPELLINGS[spelling]
    text = "".join(f"{spell(bits)}\n" for bits in BITS[:, :dim])
    assert "--bit-order" in refusal(text)
    book = read(text, "--bit-order", order, "--dim", dim)
    assert np.array_equal(book[:].to_bits(), BITS[:, :dim]) and book.names is None


@pytest.mark.parametrize("spelling", ["bit string", "packbits"])
@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("", "{word}\t{id}\n"),
        ("# sha\n", "{word}  {id}\n"),
        ("id,fingerprint\n", "{id},{word}\n"),
        ('Compounds;\r\n;\r\n"id";"bits"\r\n', '"{id}";"{word}";\r\n;;\r\n'),
        ("Export 2024-01-15\nid,ecfp1024,added\n", "{id},{word},today\n"),
        ("", "{id}={word}\n"),
        ("id,text\n", '{id},="{word}"\n'),
        ("id,mass,hash,mark\n", "{id},1.5,{word},x\n"),
        ("", "{id}: {word} // checked\r"),
    ],
)
def test_ids_name_the_items(spelling, above, line):
    order, spell = SPELLINGS[spelling]
    rows = zip(BITS, IDS, strict=True)
    text = above + "".join(line.format(word=spell(bits), id=each) for bits, each in rows)
    assert "--bit-order" in refusal(text)
    for encoding in ["utf-8-sig", "utf-16"]:
        book = read(text, "--bit-order", order, encoding=encoding)
        assert np.array_equal(book[:].to_bits(), BITS) and book.names == IDS


def test_every_item_gets_a_name_of_its_own():
    book = read(f"{ROW}\n#1,{ROW}\n#1,{ROW}\n{ROW} http://a.b\n{ROW}", "--bit-order", "first")
    assert book.names == ["(item 0)", "#1", "#1 (item 2)", "http://a.b", "(item 4)"]


def test_ids_are_kept_as_they_were_written():
    book = read(f'"5"" bolt, long",{ROW}\n"say ""hi""","{ROW}"\nYQ==,{ROW}', "--bit-order", "last")
    assert book.names == ['5" bolt, long', 'say "hi"', "YQ=="]
    book = read(f"dir//a {ROW}//first\n{ROW}  file:///b // second", "--bit-order", "last")
    assert book.names == ["dir//a", "file:///b"]


def test_rows_of_hex_have_the_dimension_of_the_queries():
    _, spell = SPELLINGS["packbits"]
    Path("a.txt").write_text("\n".join(map(spell, BITS[:, :131])))
    np.save("query.npy", BITS[2, :131])
    found = json.loads(rule90("nearest", "query.npy", "a.txt", "--bit-order=big", "--json").stdout)
    assert (found["indices"], found["distances"]) == ([2], [0])


def test_fingerprints_say_their_own_order_and_size():
    _, spell = SPELLINGS["FAISS"]
    rows = zip(BITS[:, :21], IDS, strict=True)
    text = "#FPS1\n#num_bits=21\n" + "".join(f"{spell(bits)}\t{each}\t0.5\n" for bits, each in rows)
    book = read(text, "--bit-order", "big")
    assert np.array_equal(book[:].to_bits(), BITS[:, :21]) and book.names == IDS
    found = rule90("nearest", "a.txt", "a.txt", "--json").stdout.splitlines()
    assert [json.loads(line)["names"] for line in found] == [[each] for each in IDS]


def test_what_rdkit_writes_is_read_as_its_bits():
    chem, structs = pytest.importorskip("rdkit.Chem"), pytest.importorskip("rdkit.DataStructs")
    molecules = map(chem.MolFromSmiles, ["CC(=O)Oc1ccccc1C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"])
    prints = [chem.RDKFingerprint(molecule, fpSize=1021) for molecule in molecules]
    fps = "".join(f"{structs.BitVectToFPSText(each)}\tid\n" for each in prints)
    strings = "\n".join(each.ToBitString() for each in prints)
    for book in [read(f"#FPS1\n#num_bits=1021\n{fps}"), read(strings, "--bit-order", "first")]:
        assert book[:].to_bits().tolist() == [list(each) for each in prints]


def test_memory_images_keep_verilogs_order_whatever_other_files_need():
    for name, spell in [("a.memb", SPELLINGS["Verilog word"][1]), ("a.memh", as_number)]:
        book = read("\n".join(map(spell, BITS[:, :12])), "--bit-order", "first", name=name)
        assert np.array_equal(book[:].to_bits(), BITS[:, :12])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_across_the_blocks_of_a_large_file(end):
    bits = np.random.default_rng(1).integers(0, 2, (9000, 107), dtype=np.uint8)
    text = "".join(f"{binary(row)}{end}{end}" for row in bits)
    assert np.array_equal(read(text, "--bit-order", "first")[:].to_bits(), bits)
    assert "line 18001 has 40 digits" in refusal(text + ROW, "--bit-order", "first")


@pytest.mark.parametrize(
    ("name", "text", "holds"),
    [
        ("a.txt", f"\ufeff// ROM\r\n{ROW} // first\r\n\r\n{ROW[:8]}_{ROW[8:]}", ("rows", 2)),
        ("a.memb", "01\n10\n11\n", ("rows", 3)),
        ("a.txt", "01\n10\n11\n", ("names", 3)),
        ("a.txt", f"{'a' * 32}\n{'b' * 32}", ("rows", 2)),
        ("a.txt", f"{'a' * 31}\n{'b' * 31} one\n{ROW[:31]}", ("names", 3)),
        ("a.txt", f"photos/{'a' * 32}.jpg\n123e4567-e89b-12d3-a456-426614174000", ("names", 2)),
        ("a.txt", f"#red\ngreen\nblue\nteal\n{'a' * 32}", ("names", 5)),
        ("a.txt", f"Report\nof today\nid,hash\nmol,{'a' * 32}", ("codebook", 1)),
    ],
)
def test_rows_are_told_from_names(name, text, holds):
    Path(name).write_bytes(text.encode())
    facts = json.loads(rule90("info", name, "--json").stdout)
    assert (facts["holds"], facts["size"]) == holds


def test_the_kind_of_lines_can_be_given():
    hashes = [as_number(bits) for bits in BITS]
    assert "--lines names" in refusal("\n".join(hashes))
    assert read("\n".join(hashes), "--lines", "names") == r9.Codebook.from_names(hashes)
    rule90("codebook", "--random", 4, "--names", "a.txt", "-o", "book.r9")
    assert r9.load("book.r9").names == hashes
    short = read("\n".join(map(as_number, BITS[:, :64])), "--lines", "hex", "--bit-order", "last")
    assert np.array_equal(short[:].to_bits(), BITS[:, :64])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", f"{ROW}\n{ROW[1:]}", "line 2 has 39 digits, and line 1 has 40"),
        ("a.txt", f"My vectors\n{ROW}", "line 1 has 'M'"),
        ("a.txt", f"{ROW}\n{ROW[1:]}x", "line 2 has 'x'"),
        ("a.txt", f"{ROW}\n{ROW}\n{ROW[1:]}2", "line 3 has '2'"),
        ("a.txt", f"{ROW} {ROW}", "line 1 has two words"),
        ("a.csv", f"a,{ROW[1:]}x\nb,{ROW}\nc,{ROW}", "line 1 has 'x'"),
        ("a.csv", f"id,bits\nmol,\nb,{ROW}\nc,{ROW}", "line 2 has"),
        ("a.csv", f"a,{ROW}\nb,{ROW[1:]}", "line 2 has 39 digits"),
        ("a.csv", "id,bits\n" + "mol,\n" * 9 + f"b,{ROW}", "line 2 has"),
        ("a.txt", f"#1 {ROW}\n#2 {ROW}", "no rows"),
        ("a.csv", ",".join(ROW), "line 1 has ','"),
        ("a.csv", "mol," + ",".join(ROW), "one unbroken word"),
        ("a.txt", " ".join(f"{bit}.0e+00" for bit in ROW), "one unbroken word"),
        ("a.txt", ":".join(["a1"] * 16), "one unbroken word of hex"),
        ("a.memb", "// nothing", "no rows"),
        ("a.memb", "01 10", "line 1 has ' '"),
        ("a.fps", "#num_bits=4\nf0\ta", "bit order"),
        ("a.fps", "#num_bits=16\nf0\ta", "16 bits take 2 bytes"),
        ("a.coe", "memory_initialization_radix=2;", "only memb and memh"),
    ],
)
def test_faulty_rows_are_named(name, text, message):
    assert message in refusal(text, "--bit-order", "first", name=name)
