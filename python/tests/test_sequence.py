"""The sequence memory against plain NumPy, and its theory against published numbers."""

import _thread
import copy
import functools
import json
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist

import numpy as np
import pytest
import rule90 as r9
from safetensors.numpy import load_file

LETTERS = list("abcdefghijklmnopqrstuvwxyz ")


def stream(length, seed=0, size=27):
    return np.random.default_rng(seed).integers(size, size=length)


def new_memory(dim=500, clip=7):
    return r9.SequenceMemory(r9.Codebook.from_names(LETTERS, dim=dim), clip)


def plain_states(book, symbols, clip):
    state, states = np.zeros(book.dim, np.int64), []
    for item in book[symbols].to_signs():
        state = np.clip(np.roll(state, 1) + item, -clip, clip)
        states.append(state)
    return np.array(states)


def plain_ridge(states, targets, ridge):
    mean, offset = states.mean(0), targets.mean(0)
    centred = states - mean
    weights = np.linalg.solve(centred.T @ centred + ridge * np.eye(len(mean)), centred.T @ targets)
    return lambda states: (states - mean) @ weights + offset


BOOKS = {
    "seeded": lambda dim: r9.Codebook.random(27, dim, seed=1),
    "stored": lambda dim: r9.Codebook.from_array(r9.Hypervector.random(27, dim, seed=1)),
    "procedural": lambda dim: r9.Codebook.procedural(27, dim, seed=1),
}


@pytest.mark.parametrize("kind", BOOKS)
@pytest.mark.parametrize(("dim", "clip"), [(1, 1), (37, 2), (65, 3), (513, 7), (10_007, 200)])
def test_each_step_equals_numpy(kind, dim, clip):
    book, symbols = BOOKS[kind](dim), stream(70)
    memory, items = r9.SequenceMemory(book, clip), book[:].to_signs().astype(float)
    for at, state in enumerate(plain_states(book, symbols, clip)):
        memory.push(symbols[at])
        assert np.array_equal(memory.state, state)
        for delay in {0, at // 2, at}:
            dots = items @ np.roll(state, -delay)
            assert memory.recall(delay) == dots.argmax()
            assert np.allclose(memory.scores(delay), dots / max(np.linalg.norm(state), 1))
    traced = r9.SequenceMemory(book, clip)
    states = np.vstack([traced.trace(part) for part in (symbols[0], symbols[:0], symbols[1:])])
    assert np.array_equal(states, plain_states(book, symbols, clip)) and traced == memory
    assert memory.state.dtype == states.dtype == (np.int8 if clip <= 127 else np.int16)


def test_a_codebook_too_large_to_cache():
    book, symbols = r9.Codebook.random(20_000, 4000, seed=1), stream(30, size=20_000)
    memory = r9.SequenceMemory(book)
    assert np.array_equal(memory.trace(symbols), plain_states(book, symbols, 7))
    assert np.array_equal(memory.last(5).indices, symbols[-5:])


@pytest.mark.parametrize(
    "form",
    [
        *(lambda a, kind=kind: a.astype(kind) for kind in ["u1", "i1", "u2", "i4", "u8", ">i4"]),
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.tolist(),
        lambda a: iter(a),
        lambda a: bytes(a.tolist()),
        lambda a: [LETTERS[at] for at in a],
        lambda a: np.array(LETTERS)[a],
    ],
)
def test_any_form_of_stream_in_any_pieces(form):
    memory, symbols = new_memory(65), stream(5000)
    for piece in np.split(symbols, [0, 1, 4500]):
        memory.push(form(piece))
    assert memory.steps == len(symbols)
    assert np.array_equal(memory.state, plain_states(memory.book, symbols, 7)[-1])


def test_ten_million_steps_are_exact():
    memory, symbols = new_memory(1000), stream(10**7).astype(np.uint8)
    memory.push(symbols)
    assert (memory.steps, memory.state_bytes) == (10**7, 512)
    # Clipping forgets the start, so the end of the stream alone gives the same state.
    assert np.array_equal(memory.state, plain_states(memory.book, symbols[-3000:], 7)[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_long_push_does_not_raise_the_peak_of_memory():
    script = """
import numpy as np, rule90 as r9
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
memory, symbols = r9.SequenceMemory(r9.Codebook.random(27, 1000, seed=1)), np.ones(10**7, np.uint8)
before = peak()
memory.push(symbols)
assert peak() - before < 2000
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("trained", [False, True])
def test_confidence_is_the_share_that_is_right(trained):
    memory, right, confidence = new_memory(200, 3), [], []
    if trained:
        memory.train(stream(10_000, seed=1), range(25))
    for symbols in stream((600, 50)):
        memory.push(symbols)
        recalled = memory.last(25)
        right.append(recalled.indices == symbols[-25:])
        confidence.append(recalled.confidence)
    right, confidence = np.ravel(right), np.ravel(confidence)
    for low in (0.0, 0.25, 0.5, 0.75):
        band = (low < confidence) & (confidence <= low + 0.25)
        assert abs(right[band].mean() - confidence[band].mean()) < 0.06
    newest = memory.recall_with_confidence(0)
    assert (newest.names, newest.scores) == (LETTERS[symbols[-1]], memory.scores(0).max())


def plain_signal(dim, delay, clip):
    """The signal in standard deviations, from the transition matrix of one cell."""
    levels = np.arange(2 * clip + 1)
    up, down = (np.eye(len(levels))[np.clip(levels + step, 0, 2 * clip)] for step in (1, -1))
    shares = up.mean(0) @ np.linalg.matrix_power((up + down) / 2, delay)
    return shares @ (levels - clip) * np.sqrt(dim / levels.var())


@pytest.mark.parametrize(
    ("signal", "accuracy"), [(1, 0.19049), (2, 0.50953), (3, 0.81894), (4, 0.96273)]
)
def test_theory_gives_the_published_accuracies(signal, accuracy):
    for delay, clip in [(80, 4), (200, 7), (600, 15)]:
        dim = round((signal / plain_signal(1, delay, clip)) ** 2)
        assert r9.recall_accuracy(dim, 27, delay, clip) == pytest.approx(accuracy, abs=2e-5)


@pytest.mark.parametrize(("delay", "clip"), [(0, 1), (1, 1), (5, 2), (40, 7), (3, 40)])
def test_theory_for_two_symbols_has_a_closed_form(delay, clip):
    dim = max(9, delay + 1)
    expected = NormalDist().cdf(plain_signal(dim, delay, clip) / np.sqrt(2))
    assert r9.recall_accuracy(dim, 2, delay, clip) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("length", [1, 2, 20, 500])
def test_no_smaller_memory_meets_a_plan(length):
    plan = r9.plan_memory(27, length, 0.99)
    predict = functools.partial(r9.recall_accuracy, alphabet=27, delay=length - 1, seeded=True)
    assert predict(plan.dim, clip=plan.clip) == plan.accuracy >= 0.99
    assert all(predict(plan.dim - 1, clip=clip) < 0.99 for clip in range(1, 80))


@pytest.mark.parametrize(("size", "length", "goal"), [(27, 5, 0.99), (500, 8, 0.9)])
def test_a_default_memory_keeps_the_promise_of_its_plan(size, length, goal):
    plan, hits = r9.plan_memory(size, length, goal), []
    for seed in range(40):
        memory = r9.SequenceMemory(r9.Codebook.random(size, plan.dim, seed=seed), plan.clip)
        memory.push(stream(200, seed, size))
        for symbols in stream((1000, length), seed, size):
            memory.push(symbols)
            hits.append(memory.recall(length - 1) == symbols[0])
    assert np.mean(hits) > goal - 2 * np.sqrt(goal * (1 - goal) / len(hits))


def test_the_command_shows_a_plan_and_describes_a_file(tmp_path):
    def command(*arguments):
        line = [sys.executable, "-m", "rule90", "--json", *map(str, arguments)]
        return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)

    shown, plan = command("plan", "--items", 27, "--recall", 20), r9.plan_memory(27, 20)
    assert (shown["dim"], shown["clip"]) == (plan.dim, plan.clip)
    shown = command("plan", "--items", 27, "--recall", 20, "--dim", 300, "--clip", 3)
    assert shown["accuracy"] == pytest.approx(
        r9.recall_accuracy(300, 27, 19, 3, seeded=True), abs=1e-6
    )
    new_memory(clip=3).save(tmp_path / "memory.r9")
    assert command("info", tmp_path / "memory.r9")["clip"] == 3


@pytest.mark.parametrize(
    ("dim", "clip", "length"),
    [(1, 1, 40), (37, 3, 1101), (300, 7, 100), (65, 63, 6000), (150, 64, 3000)],
)
def test_a_fitted_readout_equals_numpy(dim, clip, length):
    memory, symbols, fresh = new_memory(dim, clip), stream(length), stream(150, seed=1)
    targets = np.random.default_rng(2).normal(5, size=(3, length)).T
    memory.fit(symbols, targets, ridge=0.5, washout=7)
    expected = plain_ridge(plain_states(memory.book, symbols, clip)[7:], targets[7:], 0.5)
    assert np.allclose(memory.run(fresh), expected(plain_states(memory.book, fresh, clip)))
    assert memory.steps == len(fresh)


def test_products_of_large_cells_do_not_overflow():
    book = r9.Codebook.from_array(np.array([[1, 1, 1], [1, -1, 1]]))
    memory, symbols = r9.SequenceMemory(book, 32_767), stream(70_000, size=2)
    states = memory.trace(symbols).astype(float)
    assert states.max() == 32_767
    memory.clear()
    memory.fit(symbols, states[:, 0] - 2 * states[:, 2], ridge=1e-3)
    assert np.allclose(memory.run(symbols)[:, 0], states[:, 0] - 2 * states[:, 2], atol=1e-2)


def test_a_trained_readout_equals_numpy():
    memory, symbols = new_memory(150, 3), stream(2009)
    accuracies, states = (
        memory.train(symbols, [9, 4], ridge=3.0),
        plain_states(memory.book, symbols, 3),
    )
    memory.push(symbols)
    for delay, accuracy in zip([9, 4], accuracies, strict=True):
        truth = np.roll(symbols, delay)
        outputs = plain_ridge(states[9:-200], np.eye(27)[truth[9:-200]], 3.0)(states[-200:])
        assert accuracy == np.mean(outputs.argmax(1) == truth[-200:])
        wrong = outputs[np.eye(27)[truth[-200:]] == 0]
        assert np.allclose(memory.scores(delay), (outputs[-1] - wrong.mean()) / wrong.std())
        assert memory.recall(delay) == outputs[-1].argmax()
    assert memory.untrained().recall(0) == symbols[-1]


def test_training_does_not_depend_on_the_threads():
    threads, memories = r9.get_threads(), [new_memory(), new_memory()]
    for count, memory in enumerate(memories, 1):
        r9.set_threads(count)
        memory.train(stream(1500), [3])
    r9.set_threads(threads)
    assert memories[0] == memories[1]


def test_ctrl_c_from_another_thread_undoes_a_push():
    memory, symbols = new_memory(100_000), np.zeros(10**8, np.uint8)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        memory.push(symbols)
    assert memory.steps == 0


def test_two_threads_lose_no_push():
    memory = new_memory()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(memory.push, stream((20, 50_000))))
    assert memory.steps == 20 * 50_000


@pytest.mark.parametrize("clip", [7, 300])
def test_a_saved_memory_goes_on(tmp_path, clip):
    memory, path = new_memory(65, clip), tmp_path / "memory.r9"
    memory.train(stream(300), [0, 2])
    memory.fit(stream(300), stream(300, seed=1))
    memory.push(stream(100))
    memory.save(path)
    assert np.array_equal(load_file(path)["state"], memory.state)
    assert load_file(path)["state"].dtype == memory.state.dtype
    copies = [r9.load(path), pickle.loads(pickle.dumps(memory)), copy.deepcopy(memory)]
    outputs = memory.run(stream(50, seed=3))
    for other in copies:
        assert other != memory
        assert np.array_equal(other.run(stream(50, seed=3)), outputs)
        assert np.array_equal(other.scores(2), memory.scores(2))
        assert pickle.dumps(other) == pickle.dumps(memory)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.push([1, 2, 27]), IndexError, "27"),
        (lambda m: m.push(np.append(stream(10_000), -1)), IndexError, "-1"),
        (lambda m: m.push(2**70), IndexError, str(2**70)),
        (lambda m: m.push(["a", "?"]), KeyError, r"\?"),
        (lambda m: m.push(np.array([1.5])), TypeError, "1.5"),
        (lambda m: m.push(None), TypeError, "None"),
        (lambda m: m.push(stream((2, 3))), ValueError, "one dimension"),
        (lambda m: m.trace([1, 99]), IndexError, "99"),
        (lambda m: m.run([1]), ValueError, "fit one first"),
        (lambda m: m.recall(5), ValueError, "beyond the 5"),
        (lambda m: m.last(6), ValueError, "beyond the 5"),
        (lambda m: m.scores(-1), ValueError, "negative"),
        (lambda m: m.recall(2), ValueError, "not trained"),
        (lambda m: m.train(stream(20), [15]), ValueError, "too few"),
        (lambda m: m.train(stream(20), []), ValueError, "no delays"),
        (lambda m: m.train(stream(99), [1], ridge=-1), ValueError, "ridge"),
        (lambda m: m.fit([1, 2], [1.0]), ValueError, "1 rows of targets for 2 symbols"),
        (lambda m: m.fit([1, 2], [1.0, np.nan]), ValueError, "target 1 is NaN"),
        (lambda m: m.fit([1, 2], [1e308, 1e308]), ValueError, "too large"),
        (lambda m: m.fit([1, 2], [1, 2], washout=2), ValueError, "nothing to fit"),
        (lambda m: new_memory(20_000).fit([1], [1]), ValueError, "16384"),
        (lambda m: r9.SequenceMemory(m.book, 0), ValueError, "clip"),
        (lambda m: r9.SequenceMemory(m.book, -1), ValueError, "clip"),
        (lambda m: r9.SequenceMemory(m.book, 2**15), ValueError, "clip"),
        (lambda m: r9.SequenceMemory(r9.Codebook.random(0, seed=1)), ValueError, "not 0"),
        (lambda m: r9.recall_accuracy(100, 0, 1), ValueError, "alphabet"),
        (lambda m: r9.recall_accuracy(100, 2, 100, 22), ValueError, "a newer one"),
        (lambda m: r9.plan_memory(27, 0), ValueError, "not 0"),
        (lambda m: r9.plan_memory(27, 5, 1.0), ValueError, "accuracy"),
        (lambda m: r9.plan_memory(27, 300_000), ValueError, "more than"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, error, message):
    memory = new_memory(40)
    memory.train(stream(50), [0, 1])
    memory.push(stream(5))
    before = copy.deepcopy(memory)
    with pytest.raises(error, match=message):
        call(memory)
    assert memory == before
