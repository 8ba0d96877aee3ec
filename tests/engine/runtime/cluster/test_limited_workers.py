"""Workers that have a memory limit. They run inside this process, whose memory Dask watches."""

import sys

import psutil
import pytest
from distributed import Status, Worker

from engine.runtime.cluster import client, worker
from engine.runtime.cluster.address import ClusterError, JobFailed
from engine.runtime.tasks import run_tasks
from milgui import KFold, study
from tests.engine.made_up import made_up
from tests.engine.runtime.cluster import chores

pytestmark = pytest.mark.slow

ROOM = 150_000_000  # bytes, until a worker pauses
TOO_MUCH = 2 * ROOM
PAUSES_AT = 0.8  # of the limit, by Dask's default


@pytest.fixture
def cluster(start_cluster, monkeypatch):
    monkeypatch.setattr(client, "IDLE_AFTER", 0.5)
    limit = int((psutil.Process().memory_info().rss + ROOM) / PAUSES_AT)
    with start_cluster(n_workers=1, processes=False, memory_limit=limit) as cluster:
        yield cluster
        chores.HOARD.clear()


@pytest.fixture
def add_worker(cluster, tmp_path):
    """One with memory to spare."""
    added = []

    async def start():
        added.append(
            await Worker(
                cluster.scheduler_address,
                host="127.0.0.1",
                nthreads=1,
                memory_limit=psutil.virtual_memory().total,
                local_directory=str(tmp_path),
                dashboard_address="127.0.0.1:0",
            )
        )

    yield lambda: cluster.sync(start)
    for each in added:
        cluster.sync(each.close)


def test_a_worker_with_another_python_says_so_and_loads_no_bytecode(cluster, monitor, monkeypatch):
    from_elsewhere = worker.guard_variables() | {"ours": "3.99", "function": b"would crash"}
    monkeypatch.setattr(worker, "guard_variables", lambda: from_elsewhere)
    expected = f"On a worker, Python is 3.{sys.version_info.minor}, but this computer has 3.99"
    with pytest.raises(ClusterError, match=expected):
        list(run_tasks(chores.noting, [0, 1], monitor, cluster.scheduler_address))


def test_workers_that_stay_paused_end_the_job_and_refuse_the_next(cluster, monitor, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE", 3)
    monkeypatch.setattr(client, "FIRST_WORKER_WITHIN", 0.2)
    address = cluster.scheduler_address
    with pytest.raises(JobFailed, match=r"paused the workers.*--memory-limit"):
        list(run_tasks(chores.hoarding, [TOO_MUCH] * 3, monitor, address))
    with pytest.raises(ClusterError, match="paused the workers") as caught:
        list(run_tasks(chores.noting, [0], monitor, address))
    assert not isinstance(caught.value, JobFailed)  # so a study does not try every cell


@pytest.mark.parametrize("joins_at_once", [True, False])
def test_a_paused_workers_tasks_go_to_another(
    cluster, add_worker, joins_at_once, monitor, begin, until
):
    items = [TOO_MUCH] * 4
    outcome = begin(list, run_tasks(chores.hoarding, items, monitor, cluster.scheduler_address))
    until(lambda: cluster.workers[0].status == Status.paused)
    until(lambda: joins_at_once or "paused" in monitor.stage)
    add_worker()
    assert outcome.result(30) == items
    assert cluster.workers[0].status == Status.paused


def test_a_task_that_runs_on_a_paused_worker_is_waited_for(cluster, monitor, monkeypatch):
    monkeypatch.setattr(client, "_MOST_FAILURES", 0)
    monkeypatch.setattr(client, "IDLE_AFTER", 1)
    monkeypatch.setattr(worker, "REPORT_EVERY", 600)  # even one that is silent
    tasks = run_tasks(chores.hoarding_for_a_while, [TOO_MUCH], monitor, cluster.scheduler_address)
    assert list(tasks) == [TOO_MUCH]


def test_a_workers_memory_error_fails_only_its_cell(start_cluster):
    limit = psutil.virtual_memory().total
    with start_cluster(n_workers=1, processes=False, memory_limit=limit) as cluster:
        methods = [chores.Greedy(), "stk"]
        done = study([made_up()], methods, KFold(2), scheduler=cluster.scheduler_address)
    failed, finished = done.cells.values()
    assert "not enough memory" in failed.error
    assert not finished.error
