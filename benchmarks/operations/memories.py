"""The sequence memory and the structures. The peers hold whole vectors."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG, floats
from scipy.special import log_ndtr
from search_peers import searches
from sequence import CLIP, plain_trace, tuned_loop

from . import Call

SIZES = {
    "D=1,999, 5 of 27 symbols, and a stream of 300": (1999, 27, 5, 300),
    "D=10,007, 31 of 2,000 symbols, and a stream of 5,000": (10_007, 2000, 31, 5000),
}
READOUT_DIM, DEPTH = 499, 5
PACKED = {"NumPy": "np.bitwise_count(words[picks] ^ word).sum(1)"}
BUNDLING = {"NumPy": "(signs[picks] * key_signs).sum(0, 'i1') < 0"}
COPY = {"a copy": "signs[0].copy()"}
RIDGE = {"NumPy, on given states": "ridge(states, targets)"}
SCORING = {"NumPy": "(items @ np.roll(state, -5)).argmax()"}


def search(name: str) -> dict[str, str]:
    """The peers' search alone, for a query that is unbound already."""
    return {peer: f"{name}[{peer!r}]()" for peer in ("FAISS", "NumKong packed")}


NAMING = search("naming")
CALLS = {
    "SequenceMemory": Call("r9.SequenceMemory(book)", {"a copy": "signs.copy()"}),
    "push": Call("memory.push(stream)", {"NumPy": "tuned_loop(signs, listed)"}),
    "trace": Call("memory.trace(stream)", {"NumPy": "plain_trace(signs, listed)"}),
    "state": Call("memory.state", COPY),
    "recall": Call("memory.recall(5)", SCORING),
    "recall_with_confidence": Call("memory.recall_with_confidence(5)", SCORING),
    "scores": Call("memory.scores(5)", SCORING),
    "last": Call(
        "memory.last(20)",
        {"NumPy": "(np.stack([np.roll(state, -d) for d in range(20)]) @ items.T).argmax(1)"},
    ),
    "train": Call("reservoir.train(letters, [5])", RIDGE),
    "fit": Call("reservoir.fit(letters, targets)", RIDGE),
    "run": Call("reservoir.run(letters)", {"NumPy, on given states": "states @ weights"}),
    "untrained": Call("reservoir.untrained()", COPY),
    "clear": Call("memory.clear()", {"NumPy": "state.fill(0)"}),
    "recall_accuracy": Call(
        "r9.recall_accuracy(dim, size, count)", {"SciPy": "accuracy(dim, size, count, CLIP)"}
    ),
    "plan_memory": Call(
        "r9.plan_memory(size, count)",
        {"SciPy": "[accuracy(1 << bit, size, count, CLIP) for bit in range(24)]"},
        "plan --items {size} --recall {count}",
    ),
    "Set": Call("r9.Set(book, picks)", {"NumPy": "signs[picks].sum(0, 'i1') < 0"}),
    "contains": Call("members.contains(picks)", PACKED),
    "members": Call("members.members()", NAMING),
    "Record": Call("r9.Record(roles, book, fields)", BUNDLING),
    "Record.get": Call("record.get(0)", NAMING),
    "role_of": Call("record.role_of(first)", search("among_roles")),
    "analogy": Call("record.analogy(first, record)", NAMING),
    "Sequence": Call(
        "r9.Sequence(book, picks)",
        {"NumPy": "sum(np.roll(signs[each], at) for at, each in enumerate(picks)) < 0"},
    ),
    "Sequence[:]": Call("ordered[:]", search("naming_all")),
    "Ngrams": Call("r9.Ngrams(book, stream)", {"NumPy": "trigrams(signs, stream)"}),
    "score": Call("grams.score(picks[:3])", {"NumPy": "trigram(signs, picks) @ held"}),
    "after": Call("grams.after(picks[:2])", NAMING),
    "Tree": Call("r9.Tree(book, leaves)", BUNDLING),
    "Tree.get": Call("tree.get('L' * DEPTH)", NAMING),
    "find": Call("tree.find(first)", search("among_paths")),
    "from_vector": Call("r9.Tree.from_vector(book, members.vector, DEPTH)", COPY),
}


def ridge(states: Any, targets: Any) -> Any:
    """On given states, in single precision."""
    gram = states.T @ states
    gram[np.diag_indices_from(gram)] += 1000
    return np.linalg.solve(gram, states.T @ targets.astype(np.float32))


def accuracy(dim: int, alphabet: int, delay: int, clip: int) -> float:
    levels = 2 * clip + 1
    fading = np.cos(np.pi * (2 * np.arange(clip) + 1) / levels)
    trace = (2 * (1 + fading) / (1 - fading) * fading**delay).sum() / levels**2
    z = np.arange(-144, 145) / 16
    beats = (alphabet - 1) * log_ndtr(z + trace * np.sqrt(3 * dim / clip / (clip + 1)))
    return float(np.exp(beats - z * z / 2).sum() / 16 / np.sqrt(2 * np.pi))


def trigram(signs: Any, symbols: Any) -> Any:
    return np.roll(signs[symbols[0]], 2) * np.roll(signs[symbols[1]], 1) * signs[symbols[2]]


def trigrams(signs: Any, stream: Any) -> Any:
    grams = np.roll(signs, 2, 1)[stream[:-2]] * np.roll(signs, 1, 1)[stream[1:-1]]
    return (grams * signs[stream[2:]]).sum(0, "i2") < 0


def operands(dim: int, size: int, count: int, length: int) -> dict[str, Any]:
    book, roles = r9.Codebook.random(size, dim), r9.Codebook.random(count, dim)
    stream, picks = RNG.integers(size, size=length), RNG.choice(size, count, False)
    memory, letters = r9.SequenceMemory(book, CLIP), stream % 27
    memory.push(stream)
    reservoir = r9.SequenceMemory(r9.Codebook.random(27, READOUT_DIM), CLIP)
    states, targets = reservoir.trace(letters).astype(np.float32), np.eye(27)[np.roll(letters, 5)]
    reservoir.fit(letters, targets)
    fields, paths = dict(enumerate(picks.tolist())), map("".join, product("LR", repeat=DEPTH))
    leaves, members = dict(zip(paths, picks.tolist(), strict=False)), r9.Set(book, picks)
    ask, held = searches(book[:].to_packed()), members.vector.to_packed()[None]
    words = RNG.bit_generator.random_raw((size, -(-dim // 64)))
    assert abs(accuracy(dim, size, count, CLIP) - r9.recall_accuracy(dim, size, count)) < 1e-6
    return {
        **{"dim": dim, "size": size, "count": count, "book": book, "roles": roles},
        **{"stream": stream, "listed": stream.tolist(), "picks": picks, "first": int(picks[0])},
        **{"signs": book[:].to_signs(), "items": floats(book[:])},
        **{"key_signs": roles[:].to_signs(), "held": floats(members.vector)},
        **{"memory": memory, "state": memory.state.astype(np.float32), "letters": letters},
        **{"reservoir": reservoir, "states": states, "targets": targets},
        **{"weights": ridge(states, targets), "members": members, "fields": fields},
        **{"record": r9.Record(roles, book, fields), "ordered": r9.Sequence(book, picks)},
        **{"grams": r9.Ngrams(book, picks), "leaves": leaves, "tree": r9.Tree(book, leaves)},
        **{"naming": ask(held), "naming_all": ask(book[picks].to_packed())},
        "among_roles": searches(roles[:].to_packed())(held),
        "among_paths": searches(r9.Hypervector.random(2**DEPTH, dim).to_packed())(held),
        **{"words": words, "word": words[0]},
        **{"tuned_loop": tuned_loop, "plain_trace": plain_trace},
    }
