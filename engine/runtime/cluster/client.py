"""Scatters a job's data, submits its tasks, and adds up what they report."""

import asyncio
import logging
import pickle
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from time import monotonic
from typing import Any
from uuid import uuid4

import numpy as np
from distributed import Client, KilledWorker, as_completed

from engine.runtime.arrays import Ints
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from . import worker
from .address import ClusterError, JobFailed

# In seconds.
POLL_EVERY = 0.05
CONNECT_WITHIN = 5.0
FIRST_WORKER_WITHIN = 10.0
PATIENCE = 60.0  # with a silent scheduler, or one whose workers are all lost or paused
GOODBYE_WITHIN = 1.0
IDLE_AFTER = 2.0  # of silence before we look for paused workers, and again before we act

_SPARE_TASKS = 256  # submitted beyond what the cluster can run, for workers that join later
_MOST_FAILURES = 3  # attempts in a row that finish no task

_NO_WORKERS = "has no workers. Start some, and run again."
_WORKERS_LOST = "has lost all its workers."
_WORKERS_PAUSED = (
    "Dask has paused the workers, because they are near their memory limit. "
    "Start them with a higher --memory-limit."
)
_WORKERS_DIED = "Several workers died while running one task, perhaps for lack of memory."


class _Stalled(Exception):
    """Our tasks wait for workers that Dask has paused."""


def on_cluster(
    work: Any,
    items: Sequence[Any],
    monitor: Monitor,
    scheduler: str,
    progress: Callable[[float], None],
) -> Iterator[Any]:
    """See `tasks.run_tasks`."""
    monitor.check()
    totals = ReportTotals(monitor)
    with _Connection(scheduler, work, items, monitor).opened() as replies:
        for task in range(len(items)):
            while task not in totals.finished:
                monitor.check()
                with suppress(queue.Empty):
                    totals.add(_report_from(replies.get(timeout=POLL_EVERY)))
                    progress(totals.done)
            report = totals.finished.pop(task)
            monitor.post_all(report.posted)
            yield report.value


class ReportTotals:
    """Shows the tasks' reports on the job's monitor."""

    def __init__(self, monitor: Monitor) -> None:
        self.finished: dict[int, worker.Report] = {}  # until the caller takes them
        self._monitor, self._all_pairs = monitor, monitor.snapshot().all_pairs
        self._running: dict[int, worker.Report] = {}
        self._counted: dict[int, Ints] = {}
        self._closed: set[int] = set()

    @property
    def done(self) -> float:
        """In tasks."""
        return len(self._closed) + sum(report.share for report in self._running.values())

    def add(self, report: worker.Report) -> None:
        """Count a report. A task that runs again adds nothing until it passes its last attempt."""
        task, trace = report.task, report.work.trace
        if task in self._closed:
            return
        if report.work.all_pairs and not self._all_pairs:  # a job's only task works out its size
            self._all_pairs = report.work.all_pairs
            self._monitor.expect(self._all_pairs)
        counted = self._counted.setdefault(task, np.zeros_like(trace[0]))
        for row in trace:
            gain = np.maximum(row - counted, 0)
            counted += gain
            self._monitor.add_counts(gain)
        before = self._running.pop(task, report)
        if report.finished:
            self._monitor.add_counts(trace[-1] - self._counted.pop(task))
            self._closed.add(task)
            self.finished[task] = report
        else:
            self._running[task] = report._replace(share=max(report.share, before.share))
            self._monitor.post_all(report.posted)
        self._monitor.compiling = any(each.compiling for each in self._running.values())


class _Connection:
    """Dask's asynchronous client, in a thread of its own. Its blocking one cannot be stopped."""

    def __init__(self, address: str, work: Any, items: Sequence[Any], monitor: Monitor) -> None:
        self._address, self._items, self._monitor = address, items, monitor
        self._packed_work, self._all_pairs = worker.pack(work), monitor.snapshot().all_pairs
        self._guard = worker.guard_variables()
        self._replies: queue.SimpleQueue[bytes | str | Exception] = queue.SimpleQueue()
        self._leaving = False
        self._last_report_at = monotonic()
        self._scattering: asyncio.Future[Any] | None = None

    @contextmanager
    def opened(self) -> Iterator[queue.SimpleQueue[bytes | str | Exception]]:
        thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="milgui-cluster", daemon=True
        )

        def from_elsewhere(record: logging.LogRecord) -> bool:
            return record.thread != thread.ident

        # Dask logs a lost connection with tracebacks, where we raise one message.
        handlers = logging.getLogger("distributed").handlers[:]
        for handler in handlers:
            handler.addFilter(from_elsewhere)
        thread.start()
        try:
            yield self._replies
        finally:
            self._leaving, self._monitor.compiling = True, False
            thread.join(2 * GOODBYE_WITHIN)  # a name look-up or an upload can take longer
            for handler in handlers:
                handler.removeFilter(from_elsewhere)

    async def _serve(self) -> None:
        """Closing the client makes Dask cancel its tasks and drop its data."""
        try:
            await _first_of(self._run_job(), _until(lambda: self._leaving))
        except Exception as error:
            self._replies.put(error)
        with suppress(Exception):
            if self._scattering and self._client.status == "running":
                # Dask would keep data for ever if it arrived after its client had left.
                await asyncio.wait([self._scattering], timeout=PATIENCE)
            if self._client.status == "running":  # or the scheduler logs a failure to reach us
                self._client.unsubscribe_topic(self._client.id)
            await self._client.close(timeout=GOODBYE_WITHIN)

    async def _run_job(self) -> None:
        stage, self._monitor.stage = self._monitor.stage, f"Connecting to {self._address}"
        try:
            self._client = Client(
                self._address, asynchronous=True, set_as_default=False, timeout=PATIENCE
            )
            await asyncio.wait_for(self._client, CONNECT_WITHIN)
        except Exception as error:
            cause = "" if isinstance(error, TimeoutError) else f" ({error})"
            raise ClusterError(
                f"No Dask scheduler answers at {self._address}{cause}. "
                "Check the address, and that the scheduler is running."
            ) from error
        self._client.unsubscribe_topic("print")  # other people's tasks must not write to stdout
        self._client.subscribe_topic(self._client.id, self._receive)
        self._monitor.stage = f"Waiting for workers at {self._address}"
        await self._wait_for_workers(FIRST_WORKER_WITHIN, _NO_WORKERS)
        if not await self._running_threads(FIRST_WORKER_WITHIN):
            raise ClusterError(_WORKERS_PAUSED)
        self._monitor.stage = stage
        await _first_of(self._run_tasks(), self._watch_workers())

    def _receive(self, event: tuple[float, Any]) -> None:
        """Take a report from our topic, to which the scheduler also writes events of its own."""
        if isinstance(event[1], bytes):
            self._last_report_at = monotonic()
            self._replies.put(event[1])

    async def _run_tasks(self) -> None:
        """Dask runs a dead worker's tasks again, unless it held the only copy of the data.

        It also leaves tasks with a paused worker for ever. In both cases we submit them again.
        """
        unfinished, failures = set(range(len(self._items))), 0
        while unfinished:
            await self._wait_for_workers(PATIENCE, _WORKERS_LOST)
            threads = await self._running_threads(PATIENCE)
            if not threads:
                raise JobFailed(_WORKERS_PAUSED)
            n_before, group = len(unfinished), f"milgui-{uuid4().hex}"
            try:
                await _first_of(self._attempt(unfinished, threads, group), self._watch_tasks(group))
            except ClusterError:
                raise
            except Exception as error:
                failures = failures + 1 if len(unfinished) == n_before else 1
                if isinstance(error, KilledWorker) or failures > _MOST_FAILURES:
                    cause = _WORKERS_PAUSED if isinstance(error, _Stalled) else _WORKERS_DIED
                    raise JobFailed(cause) from error

    async def _attempt(self, unfinished: set[int], threads: int, group: str) -> None:
        """Send the data and run the tasks. Each is removed from `unfinished` as it ends."""
        futures = self._submit(sorted(unfinished), await self._scatter(), group)
        running = as_completed(islice(futures, 2 * threads + _SPARE_TASKS), self._client.loop)
        try:
            async for future in running:
                self._replies.put(await future)
                unfinished.remove(future.key[1])
                running.update(islice(futures, 1))
        finally:
            for future in list(running.futures):
                future.release()

    async def _scatter(self) -> Any:
        key = f"milgui-data-{uuid4().hex}"
        self._scattering = asyncio.ensure_future(self._client.scatter({key: self._packed_work}))
        return (await asyncio.shield(self._scattering))[key]

    def _submit(self, numbers: list[int], data: Any, group: str) -> Iterator[Any]:
        n_tasks = len(self._items)
        for at in numbers:
            task = worker.Task(at, self._items[at], n_tasks, self._all_pairs, self._client.id)
            variables = {**self._guard, "task": pickle.dumps(task), "packed_work": data}
            yield self._client.submit(eval, worker.GUARDED_CALL, variables, key=(group, at))

    async def _watch_tasks(self, group: str) -> None:
        """Raise `_Stalled` once no task of the group runs, and paused workers are the reason.

        A task that is running when its worker pauses goes on, and may well free the memory.
        """
        stuck_since = None
        while True:
            await asyncio.sleep(10 * POLL_EVERY)
            is_silent = monotonic() - self._last_report_at > IDLE_AFTER
            if not (is_silent and await self._is_stuck(group)):
                stuck_since = None
            elif stuck_since is None:
                stuck_since = monotonic()  # a task's result may still be on its way
            elif monotonic() - stuck_since > IDLE_AFTER:
                raise _Stalled

    async def _is_stuck(self, group: str) -> bool:
        assigned = await self._ask(self._client.processing)
        running = await self._ask(self._threads_not_paused)
        on_paused = [assigned[each] for each in assigned.keys() - running.keys()]
        if not on_paused or (running and not _has_task_of(group, on_paused)):
            return False
        # A task that holds the interpreter lock is silent too, so the workers are asked.
        executing = await self._client.call_stack()
        return not _has_task_of(group, executing.values())

    async def _watch_workers(self) -> None:
        """It ends only by raising."""
        while True:
            await self._wait_for_workers(PATIENCE, _WORKERS_LOST)
            await asyncio.sleep(10 * POLL_EVERY)

    async def _wait_for_workers(self, within: float, complaint: str) -> None:
        deadline = monotonic() + within
        while not await self._ask(self._client.nthreads):
            if monotonic() > deadline:
                raise ClusterError(f"The scheduler at {self._address} {complaint}")
            await asyncio.sleep(POLL_EVERY)

    async def _running_threads(self, within: float) -> int:
        """How many tasks the cluster runs at once. It is 0 if all its workers stay paused."""
        deadline, stage = monotonic() + within, self._monitor.stage
        while not (threads := await self._ask(self._threads_not_paused)):
            if monotonic() > deadline:
                break
            self._monitor.stage = "Waiting for workers that have paused for lack of memory"
            await asyncio.sleep(POLL_EVERY)
        self._monitor.stage = stage
        return int(sum(threads.values()))

    async def _threads_not_paused(self) -> Any:
        """By worker. `Client.nthreads` also counts those that Dask has paused."""
        return await self._client.scheduler.ncores_running()

    async def _ask(self, question: Callable[[], Awaitable[Any]]) -> Any:
        """The scheduler's answer. Dask would go on trying to reconnect, though the job is lost."""
        answer = None
        with suppress(Exception):
            answer = await _first_of(
                asyncio.wait_for(question(), PATIENCE),
                _until(lambda: self._client.status != "running"),
            )
        if answer is None:
            raise ClusterError(f"The connection to the scheduler at {self._address} was lost.")
        return answer


def _has_task_of(group: str, keys_per_worker: Iterable[Iterable[Any]]) -> bool:
    return any(group in str(key) for keys in keys_per_worker for key in keys)


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(POLL_EVERY)


async def _first_of(*coroutines: Coroutine[Any, Any, Any]) -> Any:
    """The outcome of the one that ends first. The others are cancelled."""
    tasks = [asyncio.create_task(each) for each in coroutines]
    try:
        return await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()


def _report_from(reply: bytes | str | Exception) -> worker.Report:
    if isinstance(reply, Exception):
        raise reply
    if isinstance(reply, str):
        raise ClusterError(f"On a worker, {reply} Install the same version on every worker.")
    value: worker.Report | Exception = pickle.loads(reply)
    if isinstance(value, MilError):
        value.args = (f"On a worker: {value}",)
    if isinstance(value, Exception):
        raise value
    return value
