"""Saving and loading each kind of object, beside moving the bytes of its file and no more."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG, durably

from . import DIM, Call

SIZES = {"small files": (1,), "objects of up to 1,000 times the size": (1000,)}


def trained_memory(scale: int) -> r9.SequenceMemory:
    memory = r9.SequenceMemory(r9.Codebook.random(27, 99 + scale))
    memory.train(RNG.integers(27, size=200), range(1 + scale // 50))
    return memory


def table_model(scale: int) -> r9.TableClassifier:
    labels = np.arange(2 + scale // 10)
    return r9.TableClassifier(dim=DIM).fit(RNG.random((len(labels), 9)), labels)


def text_model(scale: int) -> r9.TextClassifier:
    texts = RNG.integers(97, 123, (9, 100 * scale), np.uint8)
    return r9.TextClassifier(dim=DIM).fit([each.tobytes().decode() for each in texts], range(9))


KINDS: dict[str, Callable[[int], Any]] = {
    "Hypervector": lambda scale: r9.Hypervector.random(10 * scale, DIM),
    "Accumulator": lambda scale: r9.Accumulator(777 * scale),
    "Codebook": lambda scale: r9.Codebook.random(1000 * scale, DIM),
    "SequenceMemory": trained_memory,
    "Sequence": lambda scale: r9.Sequence(r9.Codebook.random(100 * scale, DIM), range(9)),
    "Phasor": lambda scale: r9.Phasor.random(scale, 999),
    "PhasorCodebook": lambda scale: r9.PhasorCodebook.random(100 * scale, 999),
    "SceneModel": lambda scale: r9.SceneModel(RNG.random((1 + scale // 10, 9, 9)), None, (45, 61)),
    "TableClassifier": table_model,
    "TextClassifier": text_model,
}
CALLS = {
    f"save {kind}": Call(f"{kind}.save('out.r9')", {"its bytes": f"write_synced({kind}_bytes)"})
    for kind in KINDS
} | {
    f"load {kind}": Call(
        f"r9.load('objects/{kind}')",
        {"its bytes": f"np.fromfile('objects/{kind}', 'u1')"},
        f"info objects/{kind}",
    )
    for kind in KINDS
}


def write_synced(contents: bytes) -> None:
    durably(lambda path: Path(path).write_bytes(contents), "out")


def operands(scale: int) -> dict[str, Any]:
    names = {kind: make(scale) for kind, make in KINDS.items()}
    Path("objects").mkdir()
    for kind, each in names.items():
        each.save(f"objects/{kind}")
    return names | {f"{kind}_bytes": Path("objects", kind).read_bytes() for kind in KINDS}
