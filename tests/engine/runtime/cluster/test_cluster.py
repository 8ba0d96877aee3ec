"""Against a real cluster of two worker processes."""

import json
import multiprocessing
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import psutil
import pytest

from engine.runtime.tasks import run_tasks
from engine.runtime.threads import thread_count
from milgui import (
    BagSet,
    Cancelled,
    Counter,
    DataError,
    Job,
    KFold,
    LeaveOneOut,
    NewBags,
    SettingsError,
    load,
    run,
    save,
    search,
    study,
    train,
)
from milgui.cli import main
from tests.engine.followed import followed
from tests.engine.made_up import assert_same_answers, made_up
from tests.engine.runtime.cluster import chores
from tests.engine.targets.label_sets.made_up import bags_of, table

pytestmark = pytest.mark.slow

FEW_HASHES = {"n_hashes": 16}


@contextmanager
def two_workers(start_cluster):
    import dask
    from distributed import Client
    from distributed.utils import get_mp_context

    # Where workers can be forked from one process, the slow imports are paid for once.
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    method = "forkserver" if forks else "spawn"
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        if forks:
            get_mp_context().set_forkserver_preload(
                ["engine.runtime.cluster.worker", "engine.evaluation.search"]
            )
        with start_cluster(n_workers=2) as cluster, Client(cluster, set_as_default=False) as client:
            yield client


@pytest.fixture(scope="module")
def client(start_cluster):
    with two_workers(start_cluster) as client:
        yield client


@pytest.fixture
def own_address(start_cluster):
    """For tasks that kill workers. Dask does not always bring back one that dies as it starts."""
    with two_workers(start_cluster) as client:
        yield client.scheduler.address


@pytest.fixture
def address(client):
    client.wait_for_workers(2, timeout=240)
    client.run(chores.arrivals)
    return client.scheduler.address


def assert_same_results(ours, theirs):
    assert_same_answers(ours, theirs)
    assert (ours.chosen, ours.warnings) == (theirs.chosen, theirs.warnings)
    assert ours.scores.accuracy == theirs.scores.accuracy
    assert ours.work.all_pairs == theirs.work.all_pairs == ours.work[Counter.SETTLED]
    assert ours.work.trace[-1].tolist() == theirs.work.trace[-1].tolist()
    assert ours.posted.keys() == theirs.posted.keys()
    if "kernel" in ours.posted:
        assert np.array_equal(ours.posted["kernel"].matrix, theirs.posted["kernel"].matrix)
    folds = ([bags.tolist() for _, bags, _ in r.posted.get("folds", ())] for r in (ours, theirs))
    assert next(folds) == next(folds)


@pytest.mark.parametrize(
    ("method", "settings", "protocol", "tune"),
    [
        ("falcon+", {}, KFold(3, 2), False),
        ("falcon+", {"scaling": "zscore"}, LeaveOneOut(), False),
        ("falcon+", {}, NewBags(made_up(6, seed=1)), True),
        ("original", {}, LeaveOneOut(), False),
        ("weka", {}, KFold(3), False),
        ("famer", FEW_HASHES, KFold(3, 2), False),
        ("famer", FEW_HASHES, KFold(2, grouped=True), True),
    ],
)
def test_a_run_gives_what_it_gives_locally(address, method, settings, protocol, tune):
    data = made_up(groups=np.arange(36) // 3)
    job = Job(data, method, settings, protocol, seed=3, n_jobs=1, tune=tune)
    here, there = run(job), run(replace(job, scheduler=address))
    assert_same_results(there, here)
    assert len(there.work.trace) > len(here.work.trace) / 2


@pytest.mark.parametrize(
    ("method", "axes"),
    [
        ("falcon+", None),
        ("famer", {"n_hashes": [8, 16], "cost": [0.1, 10]}),
        ("weka", {"citers": [1, 5]}),
    ],
)
def test_a_search_gives_what_it_gives_locally(client, address, method, axes):
    job = Job(made_up(), method, protocol=KFold(3, 2))
    there = search(replace(job, scheduler=address), axes)
    assert np.array_equal(there.accuracy, search(job, axes).accuracy)
    assert max(client.run(chores.arrivals).values()) == 1


def test_training_tunes_on_the_cluster(client, address):
    job = Job(made_up(), tune=True)
    assert train(replace(job, scheduler=address)).job.settings == train(job).job.settings
    assert max(client.run(chores.arrivals).values()) == 1


def test_each_worker_gets_the_data_once_and_nothing_stays(client, address, until):
    before = set(threading.enumerate())
    run(Job(made_up(), "famer", FEW_HASHES, KFold(6, 2), scheduler=address))
    assert list(client.run(chores.arrivals).values()) == [1, 1]
    # Dask keeps one helper thread for the life of a process.
    assert {thread.name for thread in set(threading.enumerate()) - before} <= {"Dask-Offload_0"}
    until(lambda: not any(client.run(chores.busy).values()))


def test_the_command_prints_only_its_result(address, capfd):
    words, reports = ["evaluate", "sample:musk1", "--scaling", "zscore", "--cv", "3", "--json"], []
    for more in ([], ["--scheduler", address]):
        assert main([*words, *more]) == 0
        reports.append(json.loads(capfd.readouterr().out))
    assert reports[0]["predictions"] == reports[1]["predictions"]


def test_tasks_bring_notes_and_counts_and_share_the_cores(address, monitor):
    threads = set(run_tasks(chores.noting, range(5), monitor, address))
    assert threads == {max(1, thread_count(-1) // 2)}
    assert monitor.posted == {"notes": ("Note 0.", "Note 1.")}
    assert monitor.snapshot()[Counter.HASHES] == 10


def test_stop_ends_compiled_code_and_leaves_the_cluster_usable(
    client, address, monitor, begin, until
):
    instances = np.random.RandomState(0).normal(size=(400_000, 5))  # minutes of work
    data = BagSet.from_arrays(instances, np.arange(0, 400_001, 4000), np.arange(100) % 2)
    outcome = begin(run, Job(data, "original", protocol=LeaveOneOut(), scheduler=address), monitor)
    until(lambda: outcome.done() or monitor.snapshot().distance_calculations)
    assert 0 < monitor.snapshot().progress < 1
    monitor.cancel()
    assert isinstance(outcome.exception(30), Cancelled)
    for _ in range(100):
        if not any(client.run(chores.busy).values()):
            break
        threading.Event().wait(0.05)
    assert not any(client.run(chores.busy).values())
    assert run(Job(made_up(), scheduler=address)).scores.accuracy > 0.5


def test_workers_drop_a_job_whose_client_is_gone(client, address, until):
    program = (
        "from engine.runtime.monitor import Monitor; from engine.runtime.tasks import run_tasks;"
        f"import {chores.__name__} as chores;"
        f"list(run_tasks(chores.waiting, [0], Monitor(), {address!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            until(lambda: any(client.run(chores.tasks_running).values()))
        finally:
            process.kill()
    until(lambda: not any(client.run(chores.busy).values()))


def test_a_workers_error_keeps_its_kind(address, monitor):
    with pytest.raises(SettingsError, match=r"On a worker: Too large\.") as caught:
        list(run_tasks(chores.failing, [None, None], monitor, address))
    assert caught.value.setting == "cost"
    with pytest.raises(RuntimeError, match=r"(?s)in failing.*KeyError: 'slip'"):
        list(run_tasks(chores.failing, [KeyError("slip")], monitor, address))


def test_data_on_disk_is_read_by_the_workers(address, tmp_path):
    save(made_up(), path := tmp_path / "bags.npz")
    with np.load(path) as packed:
        np.savez(path, **dict(packed))  # only an uncompressed file stays on disk
    job = Job(load(path, stream=True), "famer", FEW_HASHES, KFold(2), scheduler=address)
    assert_same_answers(run(job), run(replace(job, scheduler=None)))
    path.unlink()
    with pytest.raises(DataError, match=r"On a worker: .*bags\.npz.*under the same paths"):
        run(job)


def test_workers_without_milgui(client, address):
    client.run(chores.hide_milgui, True)
    try:
        with pytest.raises(SettingsError, match="milgui is not installed"):
            run(Job(made_up(), scheduler=address))
    finally:
        client.run(chores.hide_milgui, False)


def test_a_killed_worker_changes_nothing_and_its_successor_gets_the_data(
    client, address, monitor, begin, until, tmp_path
):
    job = Job(made_up(), "famer", FEW_HASHES, KFold(6, 2), n_jobs=1)
    gate, victim = tmp_path / "gate", min(client.nthreads())
    client.run(chores.hold_folds, gate)
    process = psutil.Process(client.run(lambda: psutil.Process().pid)[victim])
    outcome = begin(run, replace(job, scheduler=address), monitor)
    try:
        # Two folds are finished, and two more are counted but held.
        per_fold = job.data.n_instances * 16
        until(lambda: outcome.done() or monitor.snapshot()[Counter.HASHES] == 4 * per_fold)
        until(lambda: outcome.done() or (tmp_path / f"held-{process.pid}").exists())
        assert not outcome.done()
        process.kill()
        until(lambda: victim not in client.nthreads())
        until(lambda: outcome.done() or monitor.snapshot()[Counter.HASHES] > 4 * per_fold)
    finally:
        gate.touch()
    assert_same_results(outcome.result(), run(job))
    assert list(client.run(chores.arrivals).values()) == [1, 1]


def test_data_that_died_with_its_only_worker_is_sent_again(own_address, monitor, tmp_path):
    answers = run_tasks(chores.dying_once, [tmp_path / "died"], monitor, own_address)
    assert list(answers) == ["survived"]


def test_a_task_that_kills_every_worker_is_given_up(own_address, monitor):
    with pytest.raises(SettingsError, match="Several workers died"):
        list(run_tasks(chores.dying, [0], monitor, own_address))


def test_a_studys_cells_run_on_the_cluster(address):
    design = [made_up(), made_up(4)], ["famer:hashes=16"], KFold(3, 2)
    there, here = study(*design, scheduler=address), study(*design)
    assert there.results[0].job.scheduler == address
    assert_same_results(there.results[0], here.results[0])
    assert [bool(cell.error) for cell in there.cells.values()] == [False, True]


def test_survival_gives_what_it_gives_locally(address):
    job = Job(followed(40), "pooled", {}, KFold(3), tune={"cost": [1.0, 10.0]})
    ours, theirs = run(job), run(replace(job, scheduler=address))
    assert np.array_equal(ours.answers.predictions, theirs.answers.predictions)
    assert ours.chosen == theirs.chosen


@pytest.mark.parametrize("protocol", [KFold(3), LeaveOneOut()])
def test_several_labels_give_what_they_give_locally(address, protocol):
    job = Job(bags_of(table(20)), "pooled", {}, protocol, n_jobs=1, threshold="balanced")
    here, there = run(job), run(replace(job, scheduler=address))
    assert_same_results(there, here)
    assert there.thresholds == here.thresholds
