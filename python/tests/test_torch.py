"""PyTorch's tensors as input, and the manual's ways to and from torchhd."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import rule90 as r9

torch = pytest.importorskip("torch")

BITS = np.random.default_rng(0).integers(0, 2, (2, 3, 70), dtype=np.uint8)
SIGNS = 1 - 2 * torch.from_numpy(BITS).float()
MANUAL = (Path(__file__).parents[2] / "docs/torchhd.md").read_text("utf-8")


def trained(tensor: Any) -> Any:
    """The same values, as the output of a network has them."""
    return tensor.clone().requires_grad_() * 1


@pytest.mark.parametrize(
    "tensor",
    [
        torch.from_numpy(BITS),
        SIGNS < 0,
        *(SIGNS.to(kind) for kind in [torch.int8, torch.half, torch.bfloat16, torch.float8_e4m3fn]),
        SIGNS.mT.contiguous().mT,
        SIGNS.to_sparse(),
        trained(SIGNS),
        torch.nn.Parameter(SIGNS.bfloat16()),
        [list(trained(each)) for each in SIGNS],
    ],
)
def test_a_tensor_is_its_array(tensor):
    assert np.array_equal(r9.Hypervector.from_array(tensor).to_bits(), BITS)


def test_tensors_go_wherever_arrays_do():
    signs, book = trained(SIGNS.bfloat16()), r9.Codebook.from_array(BITS[0])
    weights = trained(torch.tensor([1.0, 4.0, 2.0]).bfloat16())
    assert book.nearest(signs[0]).indices.tolist() == [[0], [1], [2]]
    assert np.array_equal(r9.bundle(signs, weights), BITS[:, 1])
    assert np.array_equal(signs[0] ^ book[1], BITS[0] ^ BITS[0, 1])
    assert r9.factorize(signs[0, 1] * signs[1, 2], signs).indices.tolist() == [1, 2]
    level, projection = r9.LevelEncoder(0, 4), r9.ProjectionEncoder(70)
    assert level.encode(weights) == level.encode([1, 4, 2])
    assert projection.encode(signs) == projection.encode(SIGNS.numpy())
    model = r9.TextClassifier(min_score=None).fit(["one", "two", "three"], weights)
    assert model.score(["one", "two", "two"], weights, sample_weight=weights) == 5 / 7


def test_complex_tensors_are_phasors():
    phases = trained(torch.exp(1j * torch.arange(420.0).reshape(2, 3, 70)))
    expected = phases.detach().numpy()
    assert np.array_equal(r9.Phasor.from_array(phases.conj()), expected.conj())
    assert np.allclose(r9.bundle(list(phases[0])), expected[0].sum(0), atol=1e-5)
    assert np.allclose(r9.bind(phases, phases.conj()), 1, atol=1e-5)


@pytest.mark.parametrize("key", [3, [3], [[3]], [3, 1], [False, False, False, True]])
def test_an_index_tensor_picks_as_it_does_in_torch(key):
    book, key = r9.Codebook.random(4, 70), torch.tensor(key)
    for items in [book, book[:], r9.PhasorCodebook.random(4, 70)]:
        assert np.array_equal(items[key], torch.from_numpy(np.asarray(items[:]))[key])


def test_one_element_is_a_batch_of_one():
    book = r9.Codebook.random(4, 1000)
    assert len(book[:1][torch.tensor([False])]) == 0
    assert r9.Set(book, torch.tensor([3])).contains(torch.tensor([3])).tolist() == [True]
    assert r9.SequenceMemory(book).trace(torch.tensor([3])).shape == (1, 1000)


def converted(model: str, vectors: Any) -> Any:
    (recipe,) = re.findall(rf"^\| {model}\b.* \| `(torchhd\..*)` \|$", MANUAL, re.M)
    return eval(recipe, {"torch": torch, "torchhd": pytest.importorskip("torchhd"), "v": vectors})


def test_converted_signs_do_not_overflow():
    torchhd = pytest.importorskip("torchhd")
    vectors = r9.flip(r9.Hypervector.random(1, seed=1)[[0] * 1001], 0.1, seed=2)
    signs, stream = converted("MAP", vectors), r9.Accumulator()
    stream.add(vectors)
    assert np.array_equal(torchhd.multiset(signs), stream.sums)
    assert np.array_equal(signs @ signs[0], vectors.dim - 2 * r9.hamming(vectors, vectors[0]))


@pytest.mark.parametrize("model", ["MAP", "BSC"])
def test_the_algebra_is_torchhds(model):
    torchhd = pytest.importorskip("torchhd")
    x = torchhd.random(2 * 301, 500, model).reshape(2, 301, 500)
    majority = torchhd.multiset(x).sign() if model == "MAP" else torchhd.multiset(x)
    for ours, theirs in [
        (r9.bind(x, x[0, 0]), torchhd.bind(x, x[0, 0])),
        (r9.bind(*x.unbind(-2)), torchhd.multibind(x)),
        (r9.bundle(x), majority),
        (r9.permute(x, 3), torchhd.permute(x, shifts=3)),
    ]:
        assert torch.equal(converted(model, ours), theirs)


def test_phasors_are_torchhds():
    torchhd = pytest.importorskip("torchhd")
    x = torchhd.random(6, 500, "FHRR").reshape(2, 3, 500)
    assert torch.allclose(converted("FHRR", r9.bundle(x)), torchhd.multiset(x), atol=1e-5)
