"""Seeded random actions on the real window: no crash, stale view, leaked thread or growing memory.

    python -m benchmarks.soak --actions 500 --seed 0

A tour first shows every method and view, and fails if one was not seen.
The seed fixes the user's choices. What is still running at each of them depends on the machine.
"""

import gc
import os
import sys
import threading
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic
from typing import NamedTuple

import psutil
from numba.core import event
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.evaluation.fold_models import FoldModels
from engine.methods.registry import METHODS
from engine.runtime.free_memory import release_free_memory
from milgui.gui.launch import application, has_display
from milgui.gui.state.scheduler import SCHEDULER
from milgui.log_file import log_path
from .harness import print_table
from .soak_actions import RestlessUser
from .soak_checks import stale_parts
from .soak_input import SoakFailure, pause, wait_until
from .soak_sights import SIGHTS, sights_in
from .soak_tour import tour, views

ACTIONS_PER_READING = 25
LONGEST_WAIT_SECONDS = 3  # for work to end; a slower run meets the next actions
MOST_GROWTH = {"megabytes": 30, "threads": 4, "widgets": 150}
MOST_GROWTH_IF_CLEARED = 5  # megabytes
MOST_GROWTH_BY_VIEWS = {"megabytes": 15, "threads": 0, "widgets": 10}
COLUMNS = ("Resident MB", "Threads", "Widgets", "Functions compiled")

_compiler = event.RecordingListener()
event.register("numba:compile", _compiler)


class Reading(NamedTuple):
    """Taken when nothing runs."""

    actions: int
    megabytes: int  # resident, without the pages of files
    threads: int  # as the system counts them
    widgets: int
    compiled: int  # functions so far, apart from those that came from the cache


class Soak:
    def __init__(self, folder: Path, seed: int, methods: Sequence[str] = tuple(METHODS)) -> None:
        self._random = Random(seed)
        self._threads = set(threading.enumerate())
        self._logged = log_path().stat().st_size
        self.user = RestlessUser(folder, self._random, methods)
        self.done: list[str] = []
        self.seen: Counter[str] = Counter()  # how many checks found each sight on show
        self.interruptions = self.runs = 0  # actions while a worker ran; runs that finished
        self._watched: object = None
        self._unwanted = False
        self._after_tour: list[Reading] = []  # when the window has made all its panels
        self._watch_runs()

    def run(self, actions: int) -> Iterator[Reading]:
        """Raises `SoakFailure`."""
        readings = list(self._after_tour)
        try:
            for number in range(1, actions + 1):
                self._step()
                if number % ACTIONS_PER_READING == 0 or number == actions:
                    self._wait_a_while()
                    self.user.stop()
                    readings.append(self.take_reading())
                    yield readings[-1]
        except BaseException:
            self.user.abandon()
            raise
        self.user.close()
        wait_until(lambda: not SCHEDULER.workers())
        self._check_log()
        check_growth(readings)

    def tour(self) -> None:
        """Every method and view once, before the random actions. Raises `SoakFailure`."""
        self._follow(tour(self.user))
        self._after_tour = [self.take_reading()]

    def revisit(self, rounds: int) -> Iterator[list[int]]:
        """Shows every view again and again, with a reading after each round."""
        readings = []
        for number in range(1, rounds + 1):
            self._follow(views(self.user))
            readings.append(self.take_reading())
            yield [number, *readings[-1][1:]]
        for name, most in MOST_GROWTH_BY_VIEWS.items() if readings else ():
            if (growth := getattr(readings[-1], name) - getattr(readings[0], name)) > most:
                raise SoakFailure(f"Growth of {growth} {name} over the same views.")

    def fill_and_clear(self, rounds: int, runs: int) -> Iterator[list[int]]:
        """The runs so far, and the megabytes before and after the history is cleared."""
        cleared = []
        self.user.drop(self.user.files[2])
        self._settle()
        for done in range(runs, (rounds + 1) * runs, runs):
            for _ in range(runs):
                self.user.run()
                wait_until(lambda: not self.user.window.busy)
            full = self.take_reading().megabytes
            self.user.start_afresh()
            self.user.answer_dialogs()
            cleared.append(self.take_reading().megabytes)
            yield [done, full, cleared[-1]]
        self.runs = 0
        if (growth := cleared[-1] - cleared[0]) > MOST_GROWTH_IF_CLEARED:
            raise SoakFailure(f"Growth of {growth} megabytes with the history cleared.")

    def check(self) -> None:
        self._check_log()
        if self._unwanted:
            self._fail("a run that was stopped has landed")
        if stale := stale_parts(self.user.window):
            self._fail(f"stale: {', '.join(stale)}")
        self.seen.update(sights_in(self.user.window))

    def check_sights(self) -> None:
        if unseen := [name for name in SIGHTS if not self.seen[name]]:
            raise SoakFailure(f"Never shown: {', '.join(unseen)}.")

    def _follow(self, steps: Iterator[str]) -> None:
        try:
            for step in steps:
                self.done.append(step)
                self._settle()
            self.check_sights()
        except BaseException:
            self.user.abandon()
            raise
        self.done, self.runs, self.seen = [], 0, Counter()

    def _step(self) -> None:
        self.interruptions += bool(SCHEDULER.workers())
        self.done.append(self.user.act())
        self._watch_runs()
        self.check()
        if self._random.random() < 0.5:
            self._wait_a_while()
        else:
            pause(self._random.randrange(100))
        self.user.answer_dialogs()
        self.check()

    def _wait_a_while(self) -> None:
        deadline = monotonic() + LONGEST_WAIT_SECONDS
        wait_until(lambda: not SCHEDULER.busy or monotonic() > deadline)

    def _watch_runs(self) -> None:
        window = self.user.window
        if window is not self._watched:
            self._watched = window
            window.session.history_changed.connect(self._count_run)

    def _count_run(self) -> None:
        window = self.user.window
        # The history also changes with the project.
        if any(run.result.job in window.running.entrants for run in window.session.history[:1]):
            self.runs += 1
            self._unwanted |= not self.user.may_record

    def _settle(self) -> None:
        wait_until(lambda: not SCHEDULER.workers() and not SCHEDULER.busy)
        # The engine keeps its pool for the life of the process.
        new = [each.name for each in set(threading.enumerate()) - self._threads]
        if leaked := [name for name in new if not name.startswith("milgui-engine")]:
            self._fail(f"leaked threads: {', '.join(leaked)}")
        self.user.answer_dialogs()
        self.check()

    def take_reading(self) -> Reading:
        self._settle()
        FoldModels().keep(0, None)  # drops the latest run's models, which have their own budget
        gc.collect()
        release_free_memory()  # as the idle window would within two seconds
        process = psutil.Process()
        # Linux drops and reloads the pages of libraries at will, which would hide or fake growth.
        memory = process.memory_info()
        megabytes = (memory.rss - getattr(memory, "shared", 0)) // 10**6
        widgets = len(QApplication.allWidgets())
        compiled = sum(each.is_end for _, each in _compiler.buffer)
        return Reading(len(self.done), megabytes, process.num_threads(), widgets, compiled)

    def _check_log(self) -> None:
        if log_path().stat().st_size != self._logged:
            entry = log_path().read_bytes()[self._logged :].decode(errors="replace")
            self._fail(f"an unexpected error\n{entry}")

    def _fail(self, finding: str) -> None:
        raise SoakFailure(f"After action {len(self.done)} ({', '.join(self.done[-6:])}): {finding}")


def check_growth(readings: Sequence[Reading]) -> None:
    """Compares the first third of the readings with the last. The tour has been the warm-up.

    By their peaks, since a window that was just opened has not made all its panels yet.
    """
    readings = _without_compiling(readings)
    if third := len(readings) // 3:
        for name, most in MOST_GROWTH.items():
            values = [getattr(each, name) for each in readings]
            growth = max(values[-third:]) - max(values[:third])
            if growth > most:
                raise SoakFailure(f"Growth of {growth} {name}.")


def _without_compiling(readings: Sequence[Reading]) -> list[Reading]:
    """Leaves out the memory that was gained while numba compiled, which keeps up to 200 MB.

    That happens once for each method and type of data. With a full cache, nothing is left out.
    """
    adjusted, gained = list(readings[:1]), 0
    for before, after in pairwise(readings):
        if after.compiled > before.compiled:
            gained += max(0, after.megabytes - before.megabytes)
        adjusted.append(after._replace(megabytes=after.megabytes - gained))
    return adjusted


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--rounds", type=int, default=3, help="of showing every view again")
    parser.add_argument("--repeats", type=int, default=20, help="runs before each clearing")
    arguments = parser.parse_args()
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with TemporaryDirectory() as folder, application() as app:
        for kept in ("LOG", "STUDY", "INSTANCES", "ENCODER"):  # apart from the user's own
            os.environ[f"MILGUI_{kept}_DIR"] = f"{folder}/.{kept.lower()}"
        app.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        app.setQuitOnLastWindowClosed(False)
        soak, verdict = Soak(Path(folder), arguments.seed, arguments.methods), ""
        try:
            soak.tour()
            header = ["Round", *COLUMNS]
            print_table("Every view again and again", header, soak.revisit(arguments.rounds))
            header = ["Runs", "Resident MB", "With the history cleared"]
            rounds = soak.fill_and_clear(5, arguments.repeats)
            print_table("The same job again and again", header, rounds)
            header = ["Actions", *COLUMNS]
            print_table(f"Seed {arguments.seed}", header, soak.run(arguments.actions))
        except SoakFailure as failure:
            verdict = str(failure)
    print(", ".join(f"{name} {times}" for name, times in Counter(soak.done).most_common()))
    print("On show:", ", ".join(f"{name} {soak.seen[name]}" for name in SIGHTS))
    print(f"{soak.interruptions} actions came while a worker ran, and {soak.runs} runs finished.")
    print(verdict or "Passed.")
    return int(bool(verdict))


if __name__ == "__main__":
    sys.exit(main())
