import threading

import numpy as np
import pytest
from joblib import parallel_config

from engine.data.splits import Splits, pairs_between_bags
from engine.runtime.counters import Counter
from engine.runtime.tasks import run_tasks
from milgui import DataError, Job, KFold, Monitor, run
from tests.engine.made_up import assert_same_answers, made_up


@pytest.mark.parametrize("config", [{}, {"n_jobs": 2}, {"backend": "loky", "n_jobs": 2}])
def test_tasks_run_in_the_callers_thread_on_its_monitor(config):
    monitor = Monitor()
    with parallel_config(**config):
        seen = list(run_tasks(lambda _, own, __: (threading.get_ident(), own), "abc", monitor))
    assert seen == [(threading.get_ident(), monitor)] * 3


def test_joblibs_threading_backend_runs_tasks_side_by_side_in_lanes_of_their_own():
    monitor, meeting = Monitor(), threading.Barrier(2)

    def work(item, own, advance):
        meeting.wait(30)
        own.add(Counter.HASHES, item)
        return own.meter().counts

    with parallel_config("threading", n_jobs=2):
        lanes = list(run_tasks(work, [3, 4], monitor))
    assert [lane[Counter.HASHES] for lane in lanes] == [3, 4]
    assert monitor.snapshot()[Counter.HASHES] == 7


def test_an_error_on_one_thread_stops_and_awaits_the_others():
    meeting, ended = threading.Barrier(2), []

    def work(item, own, advance):
        meeting.wait(30)
        if item:
            raise DataError("Bad.")
        while not own.cancelled:
            ended.clear()
        ended.append(item)
        own.check()

    with parallel_config("threading", n_jobs=2), pytest.raises(DataError):
        list(run_tasks(work, [0, 1], Monitor()))
    assert ended == [0]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("tune", [False, True])
def test_threads_change_neither_answers_nor_counts(tune):
    job = Job(made_up(), "famer", {"n_hashes": 8}, KFold(2, 2), tune=tune)
    with parallel_config("threading", n_jobs=2):
        together = run(job)
    alone = run(job)
    assert_same_answers(together, alone)
    assert together.work.trace[-1].tolist() == alone.work.trace[-1].tolist()


def test_posted_folds_stay_as_they_were():
    class Watching(Monitor):
        def post(self, name, value):
            super().post(name, value)
            if name == "folds":
                seen.append(value)

    seen = []
    folds = run(Job(made_up(), "stk", protocol=KFold(3)), Watching()).posted["folds"]
    assert [[id(answers) for *_, answers in each] for each in seen] == [
        [id(answers) for *_, answers in folds[:count]] for count in (1, 2, 3)
    ]


def test_the_pairs_of_all_folds_are_those_of_each():
    random = np.random.RandomState(0)
    sizes, everyone = random.randint(1, 9, 30), np.arange(30)
    for splits in (
        Splits(random.randint(0, 7, (3, 30)) * 2, everyone),
        Splits.holding_out(everyone[4:9], 30),
    ):
        every = pairs_between_bags(sizes)
        each = [every - pairs_between_bags(sizes[held]) for _, _, held in splits.each_fold()]
        assert splits.pairs_per_fold(sizes) == sum(each)
    n = 100_000
    assert Splits.leave_one_out(n).pairs_per_fold(np.full(n, 500)) == n * n * (n - 1) // 2 * 500**2
