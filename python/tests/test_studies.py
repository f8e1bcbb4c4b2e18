"""Studies from Python and from the command: tables, executors and resuming."""

import _thread
import json
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import rule90 as r9
from distributed import Client, LocalCluster
from rule90 import studies

SMALL = {"trials": 40, "dims": [200, 400], "sizes": [8, 16], "methods": ["resonator", "als"]}


def command(*arguments):
    arguments = [sys.executable, "-m", "rule90", "study", *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, text=True)


def test_the_table_is_the_csv(tmp_path):
    result = studies.run("accuracy", out=tmp_path, **SMALL)
    table = pd.DataFrame(result.table)
    pd.testing.assert_frame_equal(table, pd.read_csv(tmp_path / "accuracy.csv"))
    assert len(table) == 8
    assert table.accuracy.between(table.accuracy_low, table.accuracy_high).all()
    assert (tmp_path / "accuracy.svg").read_text() == result.svg
    assert {"search space M^F", "accuracy"} <= set(ElementTree.fromstring(result.svg).itertext())


def test_the_control_equals_a_search_in_numpy():
    table = pd.DataFrame(studies.run("item-memory", trials=4000, dims=100, sizes=50).table)
    rng = np.random.default_rng(0)
    for row in table[table.vectors == "i.i.d."].itertuples():
        # Ties are broken by a fraction, as the right item has a random index.
        distances = rng.binomial(100, [row.flip_rate] + 49 * [0.5], (20_000, 50))
        expected = np.mean((distances + rng.random(distances.shape)).argmin(axis=1) == 0)
        assert row.accuracy == pytest.approx(expected, abs=0.03)


def test_a_settled_resonator_equals_numpy_and_trails_one_that_checks():
    rng, right = np.random.default_rng(0), []
    for _ in range(20):
        X = rng.choice(np.float32([1, -1]), (2, 100, 200))
        truth = rng.integers(100, size=(2, 100))
        query = X[0][truth[0]] * X[1][truth[1]]
        x = np.where(X.sum(axis=1) < 0, -1, 1).astype(np.float32)[:, None].repeat(100, axis=1)
        for f in 30 * [0, 1]:
            x[f] = np.where((query * x[1 - f]) @ X[f].T @ X[f] < 0, -1, 1)
        right.append(abs(x @ X.transpose(0, 2, 1)).argmax(axis=2) == truth)
    shape = {"factors": 2, "dims": 200, "sizes": 100, "max_iterations": 30, "trials": 2000}
    table = studies.run("accuracy", methods=["settled", "resonator"], **shape).table
    assert table["accuracy"][0] == pytest.approx(np.mean(right), abs=0.05)
    assert table["accuracy_high"][0] < table["accuracy_low"][1]


def test_a_lone_point_has_a_bar_for_its_interval():
    svg = studies.run("accuracy", methods="als", dims=200, sizes=12, trials=40).svg
    shapes = [(each.tag.split("}")[1], each.attrib) for each in ElementTree.fromstring(svg).iter()]
    x, y = next((float(at["cx"]), float(at["cy"])) for tag, at in shapes if tag == "circle")
    ends = [
        [float(at[end]) for end in ("x1", "x2", "y1", "y2")] for tag, at in shapes if tag == "line"
    ]
    assert any(abs(x1 - x) + abs(x2 - x) < 0.1 and y2 < y < y1 for x1, x2, y1, y2 in ends)


def test_results_follow_from_the_seed_alone():
    expected = studies.run("accuracy", **SMALL)
    r9.set_threads(1)
    assert studies.run("accuracy", **SMALL) == expected
    assert studies.run("accuracy", seed=1, **SMALL).table != expected.table


def test_jobs_pickle_and_run_in_any_order():
    sweep = studies.Sweep("accuracy", **SMALL)
    for job in reversed(pickle.loads(pickle.dumps(sweep.pending()))):
        sweep.record(job, job())
    assert sweep.pending() == []
    assert sweep.run() == studies.run("accuracy", **SMALL)


def test_a_dask_cluster_gives_the_local_results():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    search = {"methods": "projected_gradient", "factors": 3, "dims": 40, "trials": 20}
    with cluster, Client(cluster) as client:
        for name, settings in [("accuracy", SMALL | {"trials": 5}), ("capacity", search)]:
            remote = studies.run(name, executor=client.get_executor(), **settings)
            assert remote.table == studies.run(name, **settings).table


class FailsLater(ThreadPoolExecutor):
    def __init__(self, jobs):
        super().__init__(1)
        self.left = jobs

    def submit(self, job):
        self.left -= 1
        return super().submit(job if self.left >= 0 else lambda: 1 / 0)


def test_a_failed_sweep_keeps_every_finished_job(tmp_path):
    jobs = studies.Sweep("accuracy", **SMALL).pending()
    with FailsLater(25) as executor, pytest.raises(ZeroDivisionError):
        studies.run("accuracy", out=tmp_path, executor=executor, **SMALL)
    resumed = studies.Sweep("accuracy", out=tmp_path, **SMALL)
    assert resumed.pending() == jobs[25:]
    assert resumed.run() == studies.run("accuracy", **SMALL)


def test_ctrl_c_stops_a_sweep_and_loses_nothing(tmp_path):
    settings = {"out": tmp_path, "dims": 1000, "sizes": [5, 1000], "trials": 40}
    sweep, journal = studies.Sweep("accuracy", **settings), tmp_path / "accuracy.jobs.jsonl"
    stop = threading.Event()

    def interrupt_after_the_small_size():
        while not stop.wait(0.01):
            if journal.read_text().count("\n") >= 20:
                return _thread.interrupt_main()

    # A shell that starts the tests in the background has them ignore Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_after_the_small_size).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            sweep.run()
    finally:
        stop.set()
        signal.signal(signal.SIGINT, handler)
    left = studies.Sweep("accuracy", **settings).pending()
    assert {json.loads(job.spec)["problem"]["size"] for job in left} == {1000}


@pytest.mark.parametrize(
    ("name", "settings", "error", "cause"),
    [
        ("capacities", {}, ValueError, "unknown study.*capacity"),
        ("periods", {"trials": 5}, ValueError, "no use for trials"),
        ("accuracy", {"trials": 0}, ValueError, "trials must be from 1"),
        ("accuracy", {"dims": [-1]}, ValueError, "dims must not be negative"),
        ("accuracy", {"sizes": 2.5}, TypeError, "sizes takes integers"),
        ("accuracy", {"sizes": []}, ValueError, "sizes is empty"),
        ("accuracy", {"methods": "newton"}, ValueError, "unknown method"),
        ("accuracy", {"device": "tpu"}, ValueError, "unknown device"),
        ("accuracy", {"device": "cuda", "methods": "als"}, ValueError, "nothing to run on"),
        ("capacity", {"factors": [1, 2]}, ValueError, "at least 2 factors"),
        ("item-memory", {"trials": 2**30}, ValueError, "fewer trials"),
        ("state", {"dims": [100, 200]}, ValueError, "one value for dims"),
    ],
)
def test_bad_settings_name_their_cause(name, settings, error, cause):
    with pytest.raises(error, match=cause):
        studies.run(name, **settings)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("accuracy", SMALL | {"methods": ["resonator", "sparse", "als"]}),
        ("item-memory", {"trials": 100, "dims": 230}),
    ],
)
def test_a_card_gives_the_same_results(name, settings):
    try:
        r9.Codebook.random(1, seed=0).nearest(np.zeros(10_000, bool), device="cuda")
    except RuntimeError as missing:
        with pytest.raises(RuntimeError) as refusal:
            studies.run(name, device="cuda", **settings)
        assert str(refusal.value) == str(missing)
        pytest.skip(str(missing))
    assert studies.run(name, device="cuda", **settings) == studies.run(name, **settings)


def test_the_command_lists_the_studies():
    assert [line.split()[0] for line in command("--list").stdout.splitlines()] == [*studies.names()]


def test_the_command_equals_python(tmp_path):
    options = ["--trials", 100, "--dims", "46,230", "--seed", 3, "--out", tmp_path / "new"]
    expected = studies.run("item-memory", trials=100, dims=[46, 230], seed=3)
    lines = command("item-memory", *options, "--json").stdout.splitlines()
    assert [studies.Claim(**json.loads(line)) for line in lines] == expected.claims
    assert (tmp_path / "new/item-memory.svg").read_text() == expected.svg
    assert command("item-memory", *options).stdout.splitlines()[1].startswith("held ")


def test_the_command_fails_before_it_writes(tmp_path):
    for arguments, cause in [
        (["periods", "--dims", 5], "no use for dims"),
        (["periods", "--device", "cuda"], "nothing to run on"),
        (["nothing"], "unknown study"),
    ]:
        failure = command(*arguments, "--out", tmp_path / "new")
        assert (failure.returncode, failure.stdout) == (2, "")
        assert cause in failure.stderr
    assert "--out" in command("periods").stderr
    assert not (tmp_path / "new").exists()
