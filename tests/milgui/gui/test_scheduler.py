"""The order in which background tasks run, and which give way to which."""

import threading

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from milgui.gui.state.scheduler import SCHEDULER, Policy, TaskQueue

PATIENCE_MS = 60_000


@pytest.fixture
def owner(no_leaks):
    owner = QObject()
    yield owner
    for queue in owner.findChildren(TaskQueue):
        queue.stop()
    delete(owner)


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


def endless(monitor):
    while True:
        monitor.check()


def returning(value):
    return lambda _: value


def test_the_latest_request_wins(owner, until):
    queue, outcomes = TaskQueue(owner), []
    for name in ("first", "second"):
        queue.start(name, returning(name), outcomes.append, outcomes.append)
    until(lambda: not queue.busy)
    assert outcomes == ["second"]


def test_appended_tasks_all_run_in_order_even_after_a_failure(owner, until):
    queue, values, errors = TaskQueue(owner, Policy.SAVING), [], []
    for work in (returning(1), lambda _: 1 / 0, returning(3)):
        queue.append("Saving", work, values.append, errors.append)
    until(lambda: not queue.busy)
    assert values == [1, 3]
    assert [type(error) for error in errors] == [ZeroDivisionError]


def test_an_overtaken_or_paused_task_starts_again(owner, until):
    queue, outcomes = TaskQueue(owner, Policy.INTERACTIVE), []
    for rank in (2, 1):
        queue.start("", returning(rank), outcomes.append, outcomes.append, rank=rank)
    queue.set_paused(True)
    assert not queue.busy
    assert queue.unfinished == {1, 2}
    queue.set_paused(False)
    until(lambda: not queue.busy)
    assert outcomes == [1, 2]


def test_a_task_is_dropped_at_its_time_limit(owner, until):
    queue, outcomes = TaskQueue(owner, Policy.INTERACTIVE), []
    queue.start("", endless, outcomes.append, outcomes.append, time_limit=0.05)
    until(lambda: not queue.busy)
    assert not queue.unfinished
    assert outcomes == []


def test_a_timed_task_stops_optional_work_and_waits_for_a_save(owner, until):
    policies = (Policy.OPTIONAL, Policy.SAVING, Policy.TIMED)
    optional, saving, timed = (TaskQueue(owner, policy) for policy in policies)
    release, order = threading.Event(), []

    def save(_):
        release.wait(60)
        order.append("saved")

    optional.start("", endless, order.append, order.append)
    saving.append("", save, bool, order.append)
    timed.start("", lambda _: order.append("ran"), bool, order.append)
    assert not optional.busy
    until(lambda: timed.monitor.stage == "Waiting to start")
    release.set()
    until(lambda: not SCHEDULER.busy)
    assert order == ["saved", "ran"]
