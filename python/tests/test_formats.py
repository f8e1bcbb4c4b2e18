"""A reader that was written from docs/formats.md gets from each fixture what rule90 gets."""

import re
from collections import Counter

import numpy as np
import pytest
import reader
import rule90 as r9
from numpy.testing import assert_allclose, assert_array_equal
from test_fixtures import EXACT, FIXTURES, REAL, ROOT, ROWS, TEXTS

FILES = {name: reader.File((FIXTURES / f"{name}.r9").read_bytes()) for name in EXACT | REAL}


def each(*objects):
    """Runs a test on each fixture of these objects, as the reader and as rule90 open it."""
    names = [name for name, file in FILES.items() if file.object in objects]
    pairs = [(FILES[name], r9.load(FIXTURES / f"{name}.r9")) for name in names]
    return pytest.mark.parametrize(("file", "thing"), pairs, ids=names)


def test_the_page_names_every_object_setting_and_tensor():
    page = (ROOT / "docs/formats.md").read_text("utf-8")
    assert set(re.findall(r"^### `(\w+)`", page, re.M)) == {file.object for file in FILES.values()}
    for file in FILES.values():
        for name in {*vars(file), *file.tensors} - {"tensors"}:
            assert f"`{name}`" in page


@each("vectors")
def test_vectors(file, thing):
    bits = file.bits("vectors", file.dim)
    assert_array_equal(bits[0] if file.single else bits, thing.to_bits(), strict=True)


@each("accumulator")
def test_accumulators(file, thing):
    assert (file.count, file["sums"].tolist()) == (thing.count, thing.sums.tolist())


@each("codebook")
def test_codebooks(file, thing):
    assert (file.len, file.kind, file.names()) == (len(thing), thing.kind, thing.names)
    assert_array_equal(reader.items(file), thing[:10].to_bits())


@each("sequence_memory")
def test_sequence_memories(file, thing):
    assert file.steps == thing.steps
    thing.push([2, 1])
    for delay in [0, 2]:
        scores = reader.memory_scores(file, reader.memory_state(file, [2, 1]), delay)
        assert_allclose(scores, thing.scores(delay))
    if "fitted_weights" in file:
        outputs = reader.memory_outputs(file, reader.memory_state(file, [2, 1, 0]))
        assert_allclose(outputs, thing.run([0])[0])


@each("structure")
def test_structures(file, thing):
    items = file.nested("codebook")
    (vector,) = file.bits("vector", items.shape[1])
    if "terms" in file:
        sums = reader.structure_sums(file)
        assert_array_equal(vector[sums != 0], sums[sums != 0] < 0)
        assert_array_equal(thing.vector, file["sums"] if "sums" in file else vector)
        assert "sums" not in file or np.array_equal(file["sums"], sums)
        return
    match file.kind:
        case "set":
            members = np.flatnonzero((items != vector).sum(1) <= file.reach)
            assert members.tolist() == thing.members()
            return
        case "record":
            noisy, answer = np.roll(vector ^ file.nested("roles")[1], -1), thing.get(1)
        case "sequence":
            noisy, answer = np.roll(vector, -(file.length - 1)), thing[0]
        case "ngrams":
            noisy, answer = vector ^ np.roll(items[1], file.n - 1), thing.after([1])
        case "tree":
            noisy, answer = vector ^ reader.tree_path(file, "LRR", len(vector)), thing.get("LRR")
    distances = (items != noisy).sum(1)
    assert answer.found
    assert (distances.argmin(), distances.min()) == (answer.indices, answer.distances)


def check_scores(file, thing, scores, inputs):
    assert sorted(reader.labels(file)) == thing.classes_.tolist()
    scores = np.array(scores)[:, np.argsort(reader.labels(file))]
    scores = scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
    assert_allclose(scores, thing.decision_function(inputs), atol=1e-5)


@each("text_classifier")
def test_text_classifiers(file, thing):
    texts = [*TEXTS, "\ufb01ne\t\u200b STRASSE e\u0301 \U0001f642!", " ".join(TEXTS) * 9]
    texts.append("the . . . cat ─┼─ s\u0131t \u0130\u0390 \u05db\u05b8 on!!!!!! - a.b -.")
    texts.append("o o oo  o o! ★ ★ ★ ★ ★ ★★the\u200f c\xadat \u0436\u0301 i \u0307")
    check_scores(file, thing, [reader.text_scores(file, text) for text in texts], texts)
    if "ngram_seeds" in file:
        seeds = (int(seed @ 2 ** np.arange(61)) for seed in reader.ngram_seeds(file, TEXTS[1]))
        counted = list(zip(file["ngram_seeds"], file["ngram_counts"], strict=True))
        assert reader.labels(file)[0] == "de"
        assert counted[: file["ngrams_per_label"][0]] == sorted(Counter(seeds).items())


@each("table_classifier")
def test_table_classifiers(file, thing):
    categories = [None, "TRUE", "-0.0", str(2**60 + 1), " \ufb01ne  gr\u00fcn"]
    categories += ["Red", "GREEN", "NA", "null"]
    rows = [*ROWS, *([1e4, category, -3] for category in categories)]
    check_scores(file, thing, [reader.table_scores(file, row) for row in rows], rows)
    if "sample_cells" in file:
        numbers = file["sample_cells"].reshape(-1, 3)[: len(ROWS), 0]
        assert numbers.tolist() == [row[0] for row in ROWS]
        assert file["sample_rows"][2::3].sum() == len(file["shares"])


@each("phasors", "phasor_codebook")
def test_phasors(file, thing):
    vectors = thing if file.object == "phasors" else thing[:]
    assert_allclose(reader.phasors(file), np.atleast_2d(vectors.to_array()), atol=1e-6)
    assert file.names() == getattr(thing, "names", None)


@each("hrrs", "hrr_codebook")
def test_hrr_vectors(file, thing):
    vectors = thing if file.object == "hrrs" else thing[:]
    assert_allclose(reader.hrrs(file), vectors.to_array(), atol=1e-6)


@each("phasor_structure", "hrr_structure")
def test_structures_of_floats(file, thing):
    items, rotated = reader.File(file["codebook"].tobytes()), reader.rotated_hrr
    if file.object == "hrr_structure":
        items, vector = reader.hrrs(items), file["vector"]
    else:
        items, vector, rotated = reader.phasors(items), file["vector"].view(np.complex64), np.roll
    assert (file.kind, file.length, thing[:].indices.tolist()) == ("sequence", 2, [2, 0])
    assert_allclose(rotated(items[2], 1) + items[0], vector, atol=1e-5)


@each("scene_model")
def test_scene_models(file, thing):
    assert tuple(file.size) == thing.size
    assert_array_equal(file["colors"].reshape(-1, 3), thing.colors)
    for ours, theirs in zip(reader.templates(file), thing.templates, strict=True):
        assert_array_equal(ours, theirs)
