"""Each fault gives a message. Where a cluster is needed, it runs inside this process."""

import socket
import sys
from dataclasses import replace

import numpy as np
import pytest

from engine.runtime.cluster import client, worker
from engine.runtime.counters import N_COUNTERS, Counter, Work
from engine.runtime.errors import Cancelled, SettingsError
from engine.runtime.tasks import run_tasks
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, SavedRun, save_project
from milgui import Job, KFold, load_model, load_project, run, save_model, train
from milgui.cli import main
from milgui.recipes import as_command, as_python
from tests.engine.made_up import made_up
from tests.engine.runtime.cluster import chores

pytestmark = pytest.mark.slow


@pytest.fixture
def reserved():
    """A port of our own, on which no scheduler answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held, f"tcp://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def cluster(start_cluster):
    with start_cluster(n_workers=1, processes=False) as cluster:
        yield cluster


def complaint(capfd, address):
    capfd.readouterr()
    assert main(["evaluate", "sample:musk1", "--scheduler", address]) == 2
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "Traceback" not in printed.err
    return printed.err


@pytest.mark.parametrize(
    "address", ["", "host", "host:0", "host:70000", "http://a:1", "a :1", 8786]
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(SettingsError, match="must look like") as caught:
        Job(made_up(), scheduler=address)
    assert caught.value.setting == "scheduler"


@pytest.mark.parametrize("address", ["node-1.example:8786", "tls://10.0.0.1:1", "tcp://[::1]:8786"])
def test_an_address_is_copied_but_left_out_of_races(address):
    job, origin = Job(made_up(), scheduler=address), Origin(sample="musk1")  # which is never run
    assert as_command(job, origin).split()[-1].strip("'") == address
    assert f"scheduler={address!r}" in as_python(job, origin)
    assert {entrant.scheduler for entrant in job.entrants()} == {None}


def test_without_dask_the_extra_is_named(reserved, capfd, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[dask]" in complaint(capfd, reserved[1])


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler(start_cluster, reserved, listening, capfd, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_WITHIN", 0.2)
    if listening:
        reserved[0].listen()
    assert f"No Dask scheduler answers at {reserved[1]}" in complaint(capfd, reserved[1])


def test_connecting_can_be_stopped(start_cluster, reserved, monitor, begin, until, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_WITHIN", 600)
    outcome = begin(run, Job(made_up(), scheduler=reserved[1]), monitor)
    until(lambda: monitor.stage.startswith("Connecting"))
    monitor.cancel()
    assert isinstance(outcome.exception(30), Cancelled)


def test_a_scheduler_without_workers(start_cluster, capfd, monkeypatch):
    monkeypatch.setattr(client, "FIRST_WORKER_WITHIN", 0.1)
    with start_cluster(n_workers=0, processes=False) as cluster:
        assert "has no workers" in complaint(capfd, cluster.scheduler_address)


def test_workers_with_another_version(cluster, capfd, monkeypatch):
    prints = iter(["ours"])
    monkeypatch.setattr(worker, "source_digest", lambda: next(prints, "theirs"))
    assert "another version" in complaint(capfd, cluster.scheduler_address)


def test_a_lost_scheduler(cluster, monitor, begin, until):
    heard = []
    tasks = run_tasks(chores.waiting, ["seen"], monitor, cluster.scheduler_address, heard.append)
    outcome = begin(list, tasks)
    until(lambda: 0.5 in heard and monitor.posted == {"picture": "seen"})
    cluster.sync(cluster.scheduler.close, timeout=0.1)
    cluster.scheduler_comm.timeout = 0.1  # or closing would look for the scheduler for long
    with pytest.raises(SettingsError, match=r"connection to the scheduler .* was lost"):
        outcome.result(30)
    until(lambda: not chores.tasks_running())


def test_a_cluster_that_loses_all_its_workers(cluster, monitor, begin, until, monkeypatch):
    heard = []
    tasks = run_tasks(chores.waiting, [0], monitor, cluster.scheduler_address, heard.append)
    outcome = begin(list, tasks)
    until(lambda: heard)
    monkeypatch.setattr(client, "PATIENCE", 2)
    cluster.sync(cluster.workers[0].close)
    with pytest.raises(SettingsError, match="has lost all its workers"):
        outcome.result(30)


def test_a_task_that_ran_twice_counts_as_its_last_attempt(monitor):
    def report(settled, distances, finished=False):
        trace = np.zeros((1, N_COUNTERS), np.int64)
        trace[0, [Counter.SETTLED, Counter.UNAVOIDED]] = settled, distances
        return worker.Report(0, Work(100, trace), {}, settled / 100, finished=finished)

    totals = client.ReportTotals(monitor)
    totals.add(report(80, 70))
    totals.add(report(10, 5))
    assert (monitor.snapshot().progress, totals.done) == (0.8, 0.8)
    totals.add(report(100, 60, finished=True))
    totals.add(report(90, 99))  # late news
    assert (monitor.snapshot().distance_calculations, totals.done) == (60, 1)


def test_arrays_travel_uncopied_unless_they_arrive_out_of_line():
    values, data = np.arange(9.0), made_up(6)
    packed_work = worker.pack([values, np.empty(0), data])
    assert np.shares_memory(worker.unpack(packed_work)[0], values)
    shifted = [memoryview(bytearray(1) + part)[1:] for part in packed_work]
    matrix = worker.unpack(shifted)[2].matrix
    assert np.array_equal(matrix, data.matrix)
    assert (matrix.flags.aligned, matrix.flags.writeable) == (True, data.matrix.flags.writeable)


def test_a_model_forgets_the_address_and_takes_none(reserved, tmp_path, capfd):
    address, path = reserved[1], str(tmp_path / "m.milmodel")
    save_model(train(Job(made_up(), "stk", scheduler=address)), path)
    assert load_model(path).job.scheduler is None
    for words in (["classify", path, "sample:musk1"], ["train", "sample:musk1", "-o", path]):
        assert main([*words, "--scheduler", address]) == 2
        assert "--scheduler" in capfd.readouterr().err


def test_a_project_forgets_the_address(reserved, tmp_path):
    result = run(job := Job(made_up(), "stk", protocol=KFold(2)))
    result = replace(result, job=replace(job, scheduler=reserved[1]))
    save_project(Project((Dataset(job.data, Origin()),), (SavedRun(1, result),)), tmp_path / "p")
    assert load_project(tmp_path / "p").runs[0].result.job.scheduler is None
