"""`rule90 export`, read back by Icarus Verilog, gcc, rustc, NumPy and the command itself."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
from tools import need, rule90, run

EXPANDER = Path(__file__).parents[2] / "examples/verilog/expander.v"
NAMES = [
    "red",
    'a "quoted" name\\',
    "*/ #error /* ??/",
    "line\n0101\r@0 1;",
    "nul\x007, tab\t",
    "żółć \u202e 🙂",
]


def as_word(bits):
    return sum(int(bit) << at for at, bit in enumerate(bits))


@pytest.fixture(params=[(37, False), (107, False), (128, False), (37, True)], ids=str)
def case(request, tmp_path):
    """A saved codebook with awkward names, the options of its export, and the bits to expect."""
    seed_bits, expanded = request.param
    seeds = np.random.default_rng(1).integers(0, 2, (len(NAMES), seed_bits), dtype=np.uint8)
    seeds[0], seeds[1] = 0, 1
    seeds[0, 0], seeds[1, -1] = 1, 0
    book = r9.Codebook.from_seeds(seeds, dim=999, names=NAMES, unchecked=True)
    book.save(tmp_path / "2 odd-name.r9")
    bits = book[np.arange(len(book))].to_bits() if expanded else seeds
    return ["export", tmp_path / "2 odd-name.r9", *["--expanded"] * expanded], bits


def simulate(folder, body, *sources):
    need("iverilog", "vvp")
    (folder / "bench.v").write_text(f"module bench;\ninteger item, step;\n{body}\nendmodule\n")
    run("iverilog", "-g2005", "-o", "bench", "bench.v", *sources, cwd=folder)
    # A warning about a word or an address shows in the output, and so fails the test.
    return [int(line, 2) for line in run("vvp", "bench", cwd=folder).stdout.splitlines()]


@pytest.mark.parametrize("kind", ["memb", "memh"])
def test_verilog_loads_an_image(case, kind, tmp_path):
    export, bits = case
    rule90(*export, "-o", tmp_path / f"image.{kind}")
    count, width = bits.shape
    body = f"""
        reg [{width - 1}:0] rom[0:{count - 1}];
        initial begin
            $read{kind}("image.{kind}", rom);
            for (item = 0; item < {count}; item = item + 1) $display("%b", rom[item]);
        end"""
    assert simulate(tmp_path, body) == [as_word(row) for row in bits]


@pytest.mark.parametrize("kind", ["memb", "memh"])
def test_yosys_loads_an_image(case, kind, tmp_path):
    if not shutil.which("yosys"):
        pytest.skip("yosys is not installed")
    export, bits = case
    rule90(*export, "-o", tmp_path / f"image.{kind}")
    count, width = bits.shape
    (tmp_path / "rom.v").write_text(f"""
        module rom(input [2:0] item, output [{width - 1}:0] word);
            reg [{width - 1}:0] words[0:{count - 1}];
            initial $read{kind}("image.{kind}", words);
            assign word = words[item];
        endmodule""")
    script = "read_verilog rom.v; proc; memory_collect; write_json rom.json"
    run("yosys", "-p", script, cwd=tmp_path)
    cells = json.loads((tmp_path / "rom.json").read_text())["modules"]["rom"]["cells"]
    assert cells["words"]["parameters"]["INIT"] == "".join(map(str, bits.ravel()[::-1]))


@pytest.mark.parametrize("kind", ["memb", "memh", "coe", "c", "rust"])
def test_no_name_has_the_start_of_a_comment(case, kind):
    lines = rule90(*case[0], "--format", kind).stdout.splitlines()
    (line,) = [line for line in lines if "#error" in line]
    assert "/*" not in line


@pytest.mark.parametrize("cells", [37, 107])
def test_the_expander_grows_our_vectors(cells, tmp_path):
    count, rows = 10, 90
    book = r9.Codebook.random(count, dim=rows * cells, seed=1, seed_bits=cells)
    book.save(tmp_path / "book.r9")
    rule90("export", tmp_path / "book.r9", "-o", tmp_path / "seeds.memb")
    body = f"""
        reg clock = 0;
        wire [{cells - 1}:0] row;
        expander #(.CELLS({cells}), .ITEMS({count})) memory(clock, step == 0, item[3:0], row);
        initial
            for (item = 0; item < {count}; item = item + 1)
                for (step = 0; step < {rows}; step = step + 1) begin
                    #1 clock = 1;
                    #1 clock = 0;
                    $display("%b", row);
                end"""
    expected = book[np.arange(count)].to_bits().reshape(-1, cells)
    assert simulate(tmp_path, body, EXPANDER) == [as_word(row) for row in expected]


def printed(bits):
    """What the programs below print: each row's bits, and its name's bytes."""
    rows = zip(bits, NAMES, strict=True)
    return [f"{''.join(map(str, row))} {name.encode().hex()}" for row, name in rows]


def test_gcc_compiles_the_header(case, tmp_path):
    need("gcc")
    export, bits = case
    rule90(*export, "-o", tmp_path / "book.h")
    array, width = ("vectors", "DIM") if "--expanded" in export else ("seeds", "SEED_BITS")
    lengths = ", ".join(str(len(name.encode())) for name in NAMES)
    (tmp_path / "main.c").write_text(f"""
        #include <stdio.h>
        #include "book.h"
        #include "book.h"
        int main(void) {{
            const int lengths[] = {{{lengths}}};
            for (int item = 0; item < R92_ODD_NAME_COUNT; item++) {{
                for (int i = 0; i < R92_ODD_NAME_{width}; i++)
                    printf("%d", (int)(r92_odd_name_{array}[item][i / 32] >> i % 32 & 1));
                printf(" ");
                for (int i = 0; i < lengths[item]; i++)
                    printf("%02x", (unsigned char)r92_odd_name_names[item][i]);
                printf("\\n");
            }}
        }}""")
    run("gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", cwd=tmp_path)
    assert run(tmp_path / "a.out").stdout.splitlines() == printed(bits)


def test_seeds_and_vectors_of_one_source_share_a_program(tmp_path):
    need("gcc")
    (tmp_path / "pets.txt").write_text("cat\ndog\n")
    rule90("export", tmp_path / "pets.txt", "-o", tmp_path / "seeds.h")
    rule90("export", tmp_path / "pets.txt", "--expanded", "-o", tmp_path / "vectors.h")
    (tmp_path / "main.c").write_text("""
        #include "seeds.h"
        enum { ALONE = PETS_WORDS };
        #include "vectors.h"
        #include "seeds.h"
        #ifdef PETS_WORDS
        #error "It would be wrong for one of the two."
        #endif
        int main(void) {
            return !(ALONE == 4 && PETS_SEEDS_WORDS == 4 && PETS_VECTORS_WORDS == 313
                     && pets_seeds[1][0] == pets_vectors[1][0] && pets_names[1][0] == 'd');
        }""")
    run("gcc", "-std=c99", "-pedantic", "-Wall", "-Werror", "main.c", cwd=tmp_path)
    run(tmp_path / "a.out")


def test_rustc_compiles_the_module(case, tmp_path):
    need("rustc")
    export, bits = case
    rule90(*export, "-o", tmp_path / "book.rs")
    array, width = ("VECTORS", "DIM") if "--expanded" in export else ("SEEDS", "SEED_BITS")
    (tmp_path / "main.rs").write_text(f"""
        mod book;
        fn main() {{
            for (row, name) in book::{array}.iter().zip(book::NAMES) {{
                (0..book::{width}).for_each(|i| print!("{{}}", row[i / 64] >> (i % 64) & 1));
                print!(" ");
                name.bytes().for_each(|byte| print!("{{byte:02x}}"));
                println!();
            }}
        }}""")
    run("rustc", "--edition=2024", "--deny=warnings", "main.rs", cwd=tmp_path)
    assert run(tmp_path / "main").stdout.splitlines() == printed(bits)


def test_a_model_gives_its_prototypes_and_settings(tmp_path):
    need("gcc")
    text = r9.TextClassifier(n=3, dim=100, seed=2**64 - 1, min_score=None)
    table = r9.TableClassifier(dim=100)
    for model in [table.fit([[0.0], [1.0]], ["a", "b"]), text.fit(["one", "two"], ["a", "b"])]:
        model.save(tmp_path / "model.r9")
        rule90("export", tmp_path / "model.r9", "-o", tmp_path / "bits.npy")
        assert np.array_equal(np.load(tmp_path / "bits.npy"), model.prototypes_.to_bits())
    rule90("export", tmp_path / "model.r9", "--name", "my", "-o", tmp_path / "my.h")
    (tmp_path / "main.c").write_text("""
        #include "my.h"
        int main(void) {
            return !(MY_N == 3 && MY_SEED == UINT64_MAX && MY_MIN_SCORE < -1e38f
                     && sizeof my_prototypes == 2 * 16 && my_names[1][0] == 'b');
        }""")
    run("gcc", "-Wall", "-Werror", "main.c", cwd=tmp_path)
    run(tmp_path / "a.out")


def test_a_coefficient_file_has_two_statements(case):
    export, bits = case
    lines = rule90(*export, "--format", "coe").stdout.splitlines()
    radix, vector, rest = "".join(line for line in lines if not line.startswith(";")).split(";")
    assert (radix, rest) == ("memory_initialization_radix=2", "")
    words = vector.removeprefix("memory_initialization_vector=").split(",")
    assert [int(word, 2) for word in words] == [as_word(row) for row in bits]


@pytest.mark.parametrize("kind", ["memb", "memh"])
def test_an_image_is_read_back(case, kind, tmp_path):
    export, bits = case
    (tmp_path / "rows.txt").write_text(rule90(*export, "--format", kind).stdout)
    for command in [export, ["export", tmp_path / "rows.txt"]]:
        rule90(*command, "-o", tmp_path / "bits.npy")
        assert np.array_equal(np.load(tmp_path / "bits.npy"), bits)


def test_seeds_are_read_back_as_seeds(tmp_path):
    book = r9.Codebook.procedural(50_000, dim=500, seed=1, seed_bits=23)
    book.save(tmp_path / "book.r9")
    rule90("export", tmp_path / "book.r9", "-o", tmp_path / "seeds.memb")
    rule90("codebook", "--seeds", tmp_path / "seeds.memb", "--dim", 500, "-o", tmp_path / "copy.r9")
    every = np.arange(len(book))
    assert r9.load(tmp_path / "copy.r9")[every] == book[every]


@pytest.mark.parametrize("name", ["hypercorex/mnist_am_512.txt", "berkeley/rule90/im.txt"])
def test_real_images_come_out_as_they_went_in(name, data):
    path = data / "hardware" / name
    lines = rule90("export", path, "--format", "memb", "--bit-order", "last").stdout.splitlines()
    assert [line for line in lines if not line.startswith("//")] == path.read_text().split()


@pytest.mark.parametrize(
    ("size", "output", "options", "message"),
    [
        (0, "old.h", [], "not 0"),
        (2**40, "old.h", [], f"not {2**40}"),
        (3, "old.txt", [], "give --format"),
        (3, "old.h", ["--format", "hex"], "choose from memb, memh"),
        (3, "book.r9", ["--format", "c"], "it is the source"),
    ],
)
def test_a_refusal_leaves_the_old_file(size, output, options, message, tmp_path):
    (tmp_path / output).write_text("old")
    r9.Codebook.procedural(size, seed=1).save(tmp_path / "book.r9")
    old = (tmp_path / output).read_bytes()
    done = rule90("export", tmp_path / "book.r9", "-o", tmp_path / output, *options, status=2)
    assert message in done.stderr and (tmp_path / output).read_bytes() == old


@pytest.mark.parametrize("kind", ["memb", "npy"])
def test_a_huge_image_streams_and_stops_quietly(kind, tmp_path):
    r9.Codebook.procedural(10**9, seed=1).save(tmp_path / "book.r9")
    export = ["export", tmp_path / "book.r9", "--expanded", "--format", kind]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "rule90", *export], **pipes) as process:
        assert len(process.stdout.read(100_000)) == 100_000
        process.stdout.close()
        assert (process.wait(timeout=30), process.stderr.read()) == (0, b"")
