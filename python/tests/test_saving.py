"""Files that are cut off while they are written, or rewritten while they are read."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
from capped import linux
from tools import rule90

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and limits")


@posix
def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    path, old = tmp_path / "book.r9", r9.Codebook.random(3)
    old.save(path)
    script = f"""import resource, rule90
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
rule90.Codebook.random(10_000).save({str(path)!r})"""
    run = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "OSError" in run.stderr
    assert r9.load(path) == old and list(tmp_path.iterdir()) == [path]


@posix
def test_saving_keeps_links_and_permissions(tmp_path):
    target, link, book = tmp_path / "book.r9", tmp_path / "link.r9", r9.Codebook.random(3)
    target.touch(0o600)
    link.symlink_to(target)
    book.save(link)
    assert link.is_symlink() and r9.load(target) == book and target.stat().st_mode & 0o777 == 0o600


@posix
def test_saving_follows_links_that_lead_to_no_file_yet(tmp_path):
    first, second, book = tmp_path / "first", tmp_path / "deep/second", r9.Codebook.random(3)
    second.parent.mkdir()
    first.symlink_to("deep/second")
    second.symlink_to("book.r9")
    book.save(first)
    assert first.is_symlink() and second.is_symlink() and r9.load(tmp_path / "deep/book.r9") == book
    (tmp_path / "plain").touch()
    assert first.stat().st_mode == (tmp_path / "plain").stat().st_mode


@posix
@pytest.mark.parametrize(("target", "code"), [("link", errno.ELOOP), ("no/book.r9", errno.ENOENT)])
def test_a_link_that_leads_nowhere_is_kept(target, code, tmp_path):
    (tmp_path / "link").symlink_to(target)
    with pytest.raises(OSError) as raised:
        r9.Codebook.random(3).save(tmp_path / "link")
    assert raised.value.errno == code and (tmp_path / "link").is_symlink()


def test_the_systems_error_is_the_one_that_python_gives(tmp_path):
    """On Windows, a missing folder has the number that errno has for a missing process."""
    path = tmp_path / "absent" / "book.r9"
    with pytest.raises(OSError) as ours:
        r9.load(path)
    with pytest.raises(OSError) as theirs:
        path.read_bytes()
    facts = [(each.type, each.value.errno, each.value.filename) for each in [ours, theirs]]
    assert facts[0] == facts[1]


def wait_until_it_writes(process: subprocess.Popen[bytes], folder: Path) -> None:
    while process.poll() is None:
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            try:
                if descriptor.readlink().parent == folder and descriptor.stat().st_size > 10**6:
                    return
            except FileNotFoundError:
                continue
        time.sleep(0.001)


@linux
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_command_that_is_stopped_leaves_the_old_file_and_no_other(stop, tmp_path):
    book, folder = tmp_path / "book.r9", tmp_path / "out"
    r9.Codebook.procedural(10**6, seed=1).save(book)
    folder.mkdir()
    (folder / "image.memb").write_text("old")
    export = ["export", book, "--expanded", "-o", folder / "image.memb"]
    with subprocess.Popen([sys.executable, "-m", "rule90", *export]) as process:
        wait_until_it_writes(process, folder)
        process.send_signal(signal.Signals[stop])
    assert process.returncode == -signal.Signals[stop]
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"image.memb": "old"}


@linux
def test_ctrl_c_in_python_stops_a_save_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "vectors.r9"
    path.write_text("old")
    script = f"import rule90; rule90.Hypervector.random(500_000).save({str(path)!r})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        wait_until_it_writes(process, tmp_path)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
    assert list(tmp_path.iterdir()) == [path] and path.stat().st_size == len("old")


def test_a_loaded_object_is_beyond_the_reach_of_its_file(tmp_path):
    path, vectors = tmp_path / "vectors.r9", r9.Hypervector.random(3000, seed=1)
    vectors.save(path)
    loaded = r9.load(path)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
        file.truncate(0)
    assert loaded == vectors


@pytest.mark.parametrize("name", ["a.r9", "a.npy", "a.npz"])
def test_a_file_that_is_being_rewritten_is_read_whole_or_refused(name, tmp_path):
    path, out, stop = tmp_path / name, tmp_path / "out.r9", threading.Event()
    versions = {}
    for vectors in [r9.Hypervector.random(2000, 2048, seed=seed) for seed in range(2)]:
        save = {"a.npy": np.save, "a.npz": np.savez}.get(name, lambda path, it: it.save(path))
        save(path, vectors)
        versions[vectors] = path.read_bytes()

    def rewrite() -> None:
        while not stop.is_set():
            for contents in versions.values():
                path.write_bytes(contents)
                time.sleep(0.002)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(20):
            arguments = [sys.executable, "-m", "rule90", "codebook", path, "-o", out]
            status = subprocess.run(arguments, capture_output=True).returncode
            assert status == 2 or (status == 0 and r9.load(out)[:] in versions)
    finally:
        stop.set()
        writer.join()
    rule90("codebook", path, "-o", out)
