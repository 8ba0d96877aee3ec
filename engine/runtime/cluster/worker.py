"""One task on a Dask worker.

Only bytes travel, so the scheduler needs no milgui, and a worker with other code can say so.
"""

import pickle
import sysconfig
import threading
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import Reschedule, Status, get_client, get_worker

from engine.runtime.compiled.stopwatch import Stopwatch
from engine.runtime.counters import Counter, Work
from engine.runtime.errors import Cancelled, DataError, MilError
from engine.runtime.monitor import Monitor
from engine.runtime.source_digest import source_digest
from engine.runtime.threads import thread_count, threads_limited_to
from .address import JobFailed

REPORT_EVERY = 0.1  # seconds
_REPORTS_PER_PICTURE = 10  # the scheduler keeps the last thousand reports, and pictures are large
_GONE = Status.closing, Status.closed, Status.failed

# What a worker evaluates. It travels as text, since bytecode crashes any other version of Python.
# Asking for the workers' versions beforehand would miss those that join during the job.
GUARDED_CALL = (
    "loads(function)(task, packed_work) if python_version() == ours "
    "else f'Python is {python_version()}, but this computer has {ours}.'"
)


class Task(NamedTuple):
    number: int
    item: Any
    n_tasks: int
    all_pairs: int  # of the job, if that is known
    topic: str  # of the Dask events that carry its reports


class Report(NamedTuple):
    task: int
    work: Work
    posted: dict[str, Any]
    share: float = 1.0  # of the task that is done
    compiling: bool = False
    finished: bool = False
    value: Any = None


def pack(work: Any) -> list[memoryview]:
    """A pickle and its arrays, which are not copied."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(work, 5, buffer_callback=buffers.append)
    return [memoryview(head), *(buffer.raw() for buffer in buffers)]


def unpack(packed_work: list[memoryview]) -> Any:
    """Compiled code needs aligned arrays, and Dask lays small ones end to end."""
    parts = [np.frombuffer(part, np.uint8) for part in packed_work[1:]]
    usable = [a if a.flags.writeable and a.ctypes.data % 8 == 0 else a.copy() for a in parts]
    return pickle.loads(packed_work[0], buffers=usable)


def guard_variables() -> dict[str, Any]:
    """Those of `GUARDED_CALL` that are the same for every task."""
    return {
        "loads": pickle.loads,
        "function": cloudpickle.dumps(_task_function()),
        "python_version": sysconfig.get_python_version,
        "ours": sysconfig.get_python_version(),
    }


def _task_function() -> Callable[[bytes, list[memoryview]], bytes | str]:
    """It is nested, so it is pickled whole, and runs even where there is no milgui to import."""
    ours = source_digest()  # equal answers need equal code

    def milgui(task: bytes, packed_work: list[memoryview]) -> bytes | str:
        from importlib import import_module

        try:
            worker_module = import_module("engine.runtime.cluster.worker")
            theirs = worker_module.source_digest()
        except (ImportError, AttributeError) as error:
            return f"milgui is not installed, or is too old ({error})."
        if theirs != ours:
            return "milgui has another version than on this computer."
        return bytes(worker_module.answer(task, packed_work))

    return milgui


def answer(task: bytes, packed_work: list[memoryview]) -> bytes:
    """The pickled last report, or error. An error is returned, so that Dask does not retry it."""
    try:
        return pickle.dumps(_Attempt(pickle.loads(task)).run(unpack(packed_work)), 5)
    except Cancelled:
        raise Reschedule from None  # to another worker, if anyone still wants it
    except BaseException as error:
        return pickle.dumps(_explained(error))


class _Attempt:
    def __init__(self, task: Task) -> None:
        self._task, self._monitor, self._share = task, Monitor(), 0.0
        self._worker = get_worker()
        self._state = self._worker.state.tasks[self._worker.get_current_task()]
        self._ended = threading.Event()
        if task.all_pairs:
            self._monitor.expect(task.all_pairs)

    def run(self, work: Any) -> Report:
        task, monitor = self._task, self._monitor
        threading.Thread(target=self._send_reports, name="milgui-reports", daemon=True).start()
        try:
            with threads_limited_to(self._threads()), Stopwatch(monitor):  # which sees compiling
                value = work(task.item, monitor, self._advance)
        finally:
            self._ended.set()
        return Report(task.number, monitor.snapshot(), monitor.posted, finished=True, value=value)

    def _advance(self, share: float) -> None:
        self._monitor.check()
        self._share = share

    def _threads(self) -> int:
        """This task's share of the machine's cores, which all the workers' threads there divide."""
        slots, address = get_client().nthreads(), self._worker.address
        host, here = address.rpartition(":")[0], self._worker.state.nthreads
        on_host = sum(count for each, count in slots.items() if each.rpartition(":")[0] == host)
        cores = thread_count(-1) * here // max(on_host, here)
        return max(1, int(cores // min(here, self._task.n_tasks)))

    def _send_reports(self) -> None:
        """Send new counts until the task ends, and cancel it once Dask marks it as unwanted."""
        monitor, count, last_settled, shown = self._monitor, 0, 0, self._monitor.posted
        while not self._ended.wait(REPORT_EVERY):
            if self._state.state == "cancelled" or self._worker.status in _GONE:
                monitor.cancel()
                break
            work = monitor.snapshot()
            is_new = work.trace[:, Counter.SETTLED] > last_settled
            is_new[-1], last_settled = True, work[Counter.SETTLED]
            count, posted = count + 1, {}
            if count % _REPORTS_PER_PICTURE == 0 and monitor.posted is not shown:
                posted = shown = monitor.posted
            work = Work(work.all_pairs, work.trace[is_new])
            report = Report(self._task.number, work, posted, self._share, monitor.compiling)
            self._worker.log_event(self._task.topic, pickle.dumps(report, 5))


def _explained(error: BaseException) -> Exception:
    if isinstance(error, MemoryError):
        return JobFailed("There is not enough memory for this job.")
    if isinstance(error, DataError) and isinstance(error.__cause__, OSError):
        return DataError(f"{error} Every worker needs the data's files under the same paths.")
    if isinstance(error, MilError):
        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            return MilError(str(error))
        return error
    return RuntimeError("".join(traceback.format_exception(error)))
