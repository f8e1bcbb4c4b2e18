"""Good manners in a process: SIMD levels, signals, threads, forks and memory."""

import os
import signal
import subprocess
import sys
import threading

import pytest
import rule90 as r9

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def run(script, status=0, **variables):
    command = [sys.executable, "-c", "import rule90 as r9\n" + script]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == status, done.stderr
    return done


def test_every_simd_level_gives_the_same_results():
    script = """
books = [r9.Codebook.random(size, 4500, seed=size) for size in (5000, 60, 70)]
queries = r9.flip(books[0][:30] ^ books[1][:30] ^ books[2][:30], 0.2, seed=1)
print(r9.simd_level())
print(books[0].nearest(queries, 3), books[0].nearest(queries[0]), books[0].cleanup(queries))
print(r9.bundle(queries).to_packed().tolist())
for method in ["resonator", "sparse", "exact"]:
    print(r9.factorize(queries[:4], books, method, 20))
"""
    offered = run("r9.Codebook.random(1)", 1, RULE90_SIMD="sse9").stderr.split("offers ")[1]
    levels = offered.strip().split(", ")
    outputs = [run(script, RULE90_SIMD=level).stdout.split("\n", 1) for level in levels]
    assert [level for level, _ in outputs] == levels and "portable" in levels
    assert len({results for _, results in outputs}) == 1


@pytest.mark.parametrize("threads", [1, 2])
def test_other_threads_run_meanwhile_and_ctrl_c_stops_long_calls(threads):
    r9.set_threads(threads)
    books = [r9.Codebook.random(200_000, 1000, seed) for seed in range(4)]
    queries = books[0][:2]
    for endless in [
        lambda: r9.Codebook.procedural(2**32 - 1, 1000).nearest(books[0][:5000]),
        lambda: r9.factorize(queries, books, "sparse", 2**60),
        lambda: r9.factorize(queries, books, "exact", time_limit=1e9),
    ]:
        # The timer's thread needs the GIL to raise the signal.
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            endless()
    assert books[0].nearest(queries).indices.tolist() == [[0], [1]]


@posix
def test_a_forked_child_can_use_threads():
    script = """import os
r9.set_threads(2)
book = r9.Codebook.random(200_000, seed=1)
book.nearest(book[5])
child = os.fork()
if child == 0:
    os._exit(int(book.nearest(book[7]).indices[0]))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert run(script).stdout == "7\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")
def test_memory_follows_the_output_not_the_inputs():
    script = """
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
book = r9.Codebook.random(1_000_000, 1024, seed=1)
queries = book[:1000]
queries.to_bits()
before = peak()
assert book.nearest(queries).indices[:, 0].tolist() == list(range(1000))
print(peak() - before)
"""
    assert int(run(script).stdout) < 20_000  # Kilobytes. All distances would take four million.


def beside_an_endless_call(setup, endless, short):
    """What `short` prints in the main thread, once another thread is deep in `endless`."""
    script = f"""import os, signal, threading, time, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
r9.set_threads(2)
{setup}
for call in {endless}:
    threading.Thread(target=call, daemon=True).start()
time.sleep(0.5)
{short}
print(end="", flush=True)
os._exit(0)
"""
    done = run(script)
    assert not done.stderr
    return done.stdout


@pytest.mark.parametrize("long_calls", [1, 6])
def test_a_short_call_does_not_wait_for_the_helpers_of_a_long_one(long_calls):
    setup = """book = r9.Codebook.random(200_000, seed=1)
books = [r9.Codebook.random(1000, 1000, seed) for seed in range(4)]
endless = lambda: r9.factorize(books[0][:4], books, "sparse", 2**60)"""
    short = "print(book.nearest(book[5]).indices)"
    assert beside_an_endless_call(setup, f"[endless] * {long_calls}", short) == "[5]\n"


MEMORY = """memory = r9.SequenceMemory(r9.Codebook.random(5, 2**22, seed=1))
memory.push([3])
endless = lambda: memory.push(np.zeros(10**9, np.uint8))"""


def test_a_memory_is_read_as_it_was_while_a_long_push_goes_on():
    short = "print(memory.steps, memory.recall(), memory == memory.untrained())"
    assert beside_an_endless_call(MEMORY, "[endless]", short) == "1 3 True\n"


def test_a_change_that_waits_for_another_hears_ctrl_c():
    short = """threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
try:
    memory.push([4])
except KeyboardInterrupt:
    print(memory.steps)"""
    assert beside_an_endless_call(MEMORY, "[endless]", short) == "1\n"


@posix
def test_a_forked_child_does_not_wait_for_its_parents_change():
    short = """import warnings
warnings.simplefilter("ignore")
if (child := os.fork()) == 0:
    memory.push([4])
    os._exit(memory.steps)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))"""
    assert beside_an_endless_call(MEMORY, "[endless]", short) == "2\n"


def test_pushes_during_training_are_kept_and_so_is_the_readout():
    memory, pushes = r9.SequenceMemory(r9.Codebook.random(5, 1500, seed=1)), 0
    training = threading.Thread(target=memory.train, args=([0, 1, 2, 3, 4] * 4000, [1]))
    training.start()
    while training.is_alive():
        memory.push(2)
        pushes += 1
    assert (memory.steps, memory.trained_delays) == (pushes, [1])


def test_changes_from_many_threads_all_count():
    vectors, total = r9.Hypervector.random(4000, seed=1), r9.Accumulator()
    book, sizes = r9.Codebook.from_names(["first"]), [1, 400, 4000]

    def work(thread):
        for step in range(51):
            total.add(vectors[: sizes[step % 3]])
            book.extend([f"{thread} {step}"])

    threads = [threading.Thread(target=work, args=[thread]) for thread in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    each_round = sum(vectors[:size].to_signs().sum(0) for size in sizes)
    assert total.sums.tolist() == (4 * 17 * each_round).tolist()
    assert len(book) == 205 and book == r9.Codebook.from_names(book.names)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")
@pytest.mark.parametrize(
    ("first", "more"),
    [
        ("from_names(map(str, range(100_000)), 1024)", "[f'new {step}']"),
        ("from_seeds(r9.Hypervector.random(100_000, 107, 1), 1024)", "seeds[step]"),
        ("from_array(r9.Hypervector.random(20_000, 1024, 1))", "r9.expand(seeds[step], 1024)"),
    ],
)
def test_structures_kept_as_a_codebook_grows_share_its_items_and_index(first, more):
    script = f"""
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
book, seeds, kept = r9.Codebook.{first}, r9.Hypervector.random(500, 107, 2), []
before, size = peak(), len(book)
for step in range(500):
    book.extend({more})
    kept.append(r9.Sequence(book, [size + step]))
assert [int(each[0].indices) for each in kept] == list(range(size, size + 500))
print(peak() - before)
"""
    assert int(run(script).stdout) < 30_000  # Kilobytes. A copy for each would take a million.
