"""Good manners in a process: SIMD levels, signals, threads, forks and memory."""

import os
import signal
import subprocess
import sys
import threading

import pytest
import rule90 as r9

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def run(script, **variables):
    command = [sys.executable, "-c", "import rule90 as r9\n" + script]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=200
    )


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
    offered = run("r9.Codebook.random(1)", RULE90_SIMD="sse9").stderr.split("offers ")[1]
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
