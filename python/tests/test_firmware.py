"""The example firmware on an emulated Cortex-M4: its results against the host's, and its sizes."""

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import rule90 as r9
from tools import lacking, need, run

FOLDER = Path(__file__).parents[2] / "examples/firmware"
TARGET = "thumbv7em-none-eabihf"
KB = 1000


class Run(NamedTuple):
    lines: list[list[str]]
    flash: int
    ram: int


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """One that has the tools, and the command of this interpreter."""
    need("qemu-system-arm", "cargo", "size")
    library = run("rustc", "--print", "target-libdir", "--target", TARGET).stdout.strip()
    if not (Path(library).is_dir() or os.environ.get("CARGO_UNSTABLE_BUILD_STD")):
        lacking(f"the Rust target {TARGET}")
    command = tmp_path_factory.mktemp("bin") / "rule90"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m rule90 "$@"\n')
    command.chmod(0o755)
    return os.environ | {"PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def prepare(environment):
    """Exports the firmware's data."""
    return lambda *texts: run(FOLDER / "prepare", *texts, env=environment)


@pytest.fixture(scope="module")
def exports(prepare):
    """The objects that the firmware is built from, by name."""
    prepare()
    return {path.stem: r9.load(path) for path in (FOLDER / "exports").glob("*.r9")}


def on_device(program, lines):
    text = "".join(f"{line}\n" for line in lines)
    cargo = "cargo", "run", "-q", "--release", "--locked", "--ignore-rust-version"
    done = run(*cargo, "--bin", program, cwd=FOLDER, input=text)
    built = Path(os.environ.get("CARGO_TARGET_DIR", FOLDER / "target"), TARGET, "release", program)
    code, statics = run("size", built).stdout.splitlines()[1].split()[:2]
    flash, ram = int(code) + int(statics), int(done.stderr.splitlines()[-1].split()[0])
    print(f"\n{program}: {flash} bytes of flash, {ram} bytes of RAM")
    return Run([line.split(" ") for line in done.stdout.splitlines()], flash, ram)


def noisy_rows(vectors, rates):
    """Noisy copies of the vectors, and the lines that spell them."""
    bits = vectors.to_bits()
    bits ^= np.random.default_rng(0).random(bits.shape) < np.array(rates)[:, None]
    return bits, ["// 1 comment", *("".join(map(str, row[::-1])) for row in bits)]


def words(*values):
    return [str(value).lower() for value in values]


def test_a_thousand_items_are_searched_in_4_kb(exports):
    book = exports["items"]
    queries, lines = noisy_rows(book[[0, 999, 500, 7]], [0, 0.3, 0.45, 0.5])
    host, device = book.nearest(queries, k=3), on_device("nearest", lines)
    expected = np.stack([host.indices, host.distances], axis=2).reshape(4, 6)
    assert device.lines == [words(*row, "") for row in expected]
    assert (len(book), book.dim) == (1000, 10_000) and device.ram < 4 * KB
    # The seeds take 16 KB, and the program less than that again.
    assert 16 * KB < device.flash < 32 * KB


def test_cleanup(exports):
    book = exports["catalog"]
    queries, lines = noisy_rows(book[[0, 999, 500, 7]], [0, 0.3, 0.4, 0.5])
    host = book.cleanup(queries)
    assert list(host.found) == [True, True, True, False]
    expected = zip(host.found, host.indices, host.distances, strict=True)
    assert on_device("cleanup", lines).lines == [words(*each) for each in expected]


def test_factorize(exports):
    books = [exports[f"factor{at}"] for at in range(3)]
    products = r9.bind(books[0][[3, 99, 0, 1]], books[1][[50, 0, 8, 1]], books[2][[7, 42, 99, 1]])
    queries, lines = noisy_rows(products, [0, 0.1, 0.2, 0.5])
    host = r9.factorize(queries, books, method="sparse", max_iterations=200)
    assert list(host.found) == [True, True, True, False]
    expected = zip(host.found, *host.indices.T, host.distances, host.iterations, strict=True)
    assert on_device("factorize", lines).lines == [words(*each) for each in expected]


def test_sequence(exports):
    alphabet, text = " abcdefghijklmnopqrstuvwxyz", "the quick brown fox jumps over the lazy dog"
    memory = r9.SequenceMemory(exports["symbols"], clip=7)
    memory.push([alphabet.index(letter) for letter in text])
    recalled = "".join(alphabet[memory.recall(delay)] for delay in range(19, -1, -1))
    assert on_device("sequence", [text]).lines == [recalled.split(" ")] == [text[-20:].split(" ")]


def identify(model, sentences):
    """The device's labels, once they and every score are seen to equal the host's."""
    device = on_device("language", [sentence.casefold() for sentence in sentences])
    scores = model.decision_function(sentences).astype(np.float32).view(np.uint32)
    assert [[int(word, 16) for word in line[1:]] for line in device.lines] == scores.tolist()
    labels = [line[0] for line in device.lines]
    assert labels == [label or "-" for label in model.predict(sentences)]
    assert device.flash <= 64 * KB and device.ram <= 32 * KB
    return labels


def test_language(exports):
    sentences = [
        "When does the next ferry leave the city?",
        "Wir möchten heute über die Straße zum Bahnhof gehen. " * 9,
        "¿Dónde está la escuela de los niños?",
        "",
        "日本語 🙂",
        "THE NEXT FERRY . . . . . . LEAVES THE CİTY!!!!!! ────── - .",
    ]
    labels = identify(exports["languages"], sentences)
    assert labels == ["english", "german", "spanish", "-", "-", "english"]


def test_the_commands_in_the_manual(environment):
    page = (FOLDER.parents[1] / "docs/hardware.md").read_text("utf-8")
    block = page.split("```sh\n")[1].split("```")[0]
    # The toolchain that has this target may be older than the project's.
    block = block.replace("cargo run", "cargo run --ignore-rust-version")
    done = run("bash", "-euo", "pipefail", "-c", block, cwd=FOLDER.parents[1], env=environment)
    *earlier, factors = done.stdout.splitlines()
    assert any(line.startswith("german") for line in earlier) and "3 50 7" in factors


def test_21_languages(prepare, data):
    """Set RULE90_SENTENCES to 1000 to run the whole test set on the device."""
    prepare(data / "lang21/train")
    count = int(os.environ.get("RULE90_SENTENCES", "10"))
    files = sorted((data / "lang21/test").glob("*.txt"))
    pairs = [(line, file.stem) for file in files for line in file.read_text().splitlines()[:count]]
    sentences, truth = zip(*pairs, strict=True)
    labels = identify(r9.load(FOLDER / "exports/languages.r9"), list(sentences))
    accuracy = np.mean(np.array(labels) == truth)
    print(f"accuracy: {accuracy:.2%} of {len(truth)} sentences in {len(files)} languages")
    assert accuracy > 0.95
