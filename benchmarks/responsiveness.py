"""How the real window behaves while the engine is busy: redraws, stalls, Stop and closing.

Runs offscreen, which paints in software, unless there is a display.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, LeaveOneOut
from engine.evaluation.running import run
from engine.methods.registry import METHODS
from engine.runtime.counters import Counter
from milgui.gui.launch import application, has_display, launch
from milgui.gui.main_window import MainWindow
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.state.session import Source
from milgui.gui.tabs.live.citation_panel import DONE, CitationPanel
from .harness import DISTANCES, Targets, benchmark_set, data_folder, print_table

VARIANTS = [name for name, method in METHODS.items() if method.family == "Citation KNN"]
WATCH_SECONDS = 5.0
HUGE_BAG = 30_000


class PaintLog(QObject):
    """When the plot of distances was really painted with a count that it had not shown before."""

    def __init__(self, panel: CitationPanel) -> None:
        super().__init__()
        self.times: list[float] = []
        self._curve, self._shown = panel.distances.curves[DONE], 0.0
        panel.distances.canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self._curve.yData[-1] != self._shown:
            self._shown = self._curve.yData[-1]
            self.times.append(perf_counter())
        return False


def spin(until: Callable[[], bool]) -> float:
    """Runs the event loop, and returns the longest time for which it did not come round."""
    loop, beats = QEventLoop(), [perf_counter()]

    def beat() -> None:
        beats.append(perf_counter())
        if until():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(beats).max())


def start(window: MainWindow, job: Job) -> None:
    if window.session.listed is not job.data:
        window.session.open(Source(job.data))
        spin(lambda: not SCHEDULER.busy)
    window.form.set_job(job)
    QApplication.processEvents()
    QTimer.singleShot(0, window.run_button.click)


def watch(window: MainWindow, seconds: float) -> float:
    """The worst stall until the engine has worked so long without compiling, or is done."""
    tasks, since = window.running.tasks, perf_counter()

    def enough() -> bool:
        nonlocal since
        if tasks.monitor and (tasks.monitor.compiling or not tasks.monitor.stage):
            since = perf_counter()
        return perf_counter() - since > (seconds if tasks.busy else 0.05)

    return spin(enough)


def stop(window: MainWindow) -> float | None:
    """Seconds from the click until the worker has ended, or None if the run was already over."""
    if not window.running.tasks.busy:
        return None
    ended: list[float] = []

    def await_end() -> None:
        SCHEDULER.wait_for_workers(600)
        ended.append(perf_counter())

    waiter, clicked = threading.Thread(target=await_end), perf_counter()
    waiter.start()
    window.run_button.click()
    freed = perf_counter()
    spin(lambda: not waiter.is_alive())
    return max(ended[0], freed) - clicked


def compile_for(window: MainWindow, job: Job, seconds: float) -> None:
    start(window, job)
    watch(window, seconds)
    stop(window)


def milliseconds(seconds: float | None) -> str:
    return "ended first" if seconds is None else f"{seconds * 1000:.0f}"


def live_plots(window: MainWindow, targets: Targets) -> None:
    data, rows = benchmark_set("harddrive"), []
    for distance in DISTANCES:
        job = Job(data, "original", {"distance": distance}, LeaveOneOut())
        run(replace(job, data=data[::20]))  # compiles, and leaves the window's first run to come
        panel = window.live_view.prepare(job.declaration)
        assert isinstance(panel, CitationPanel)
        log = PaintLog(panel)
        start(window, job)
        began = perf_counter()
        stall = watch(window, WATCH_SECONDS)
        rate = len(log.times) / (perf_counter() - began)
        rows.append((distance, rate, stall, stop(window)))
    print_table(
        "Original on harddrive, leave-one-out",
        ("Distance", "Plot updates painted per second", "Longest stall (ms)", "Stop (ms)"),
        [(row[0], f"{row[1]:.1f}", milliseconds(row[2]), milliseconds(row[3])) for row in rows],
    )
    targets.goal("at least 20 plot updates a second", all(row[1] >= 20 for row in rows))
    targets.goal("no stall of 100 ms", all(row[2] < 0.1 for row in rows))
    targets.goal("Stop within 200 ms", all(row[3] is not None and row[3] < 0.2 for row in rows))


def huge_pair(window: MainWindow, targets: Targets) -> None:
    """Noise defeats every bound, so nearly all the work lies between the two huge bags."""
    sizes = [HUGE_BAG, HUGE_BAG, 1, 1]
    instances = np.random.default_rng(0).normal(size=(sum(sizes), 128))
    data = BagSet.from_arrays(instances, np.cumsum([0, *sizes]), [0, 1, 0, 1], name="a huge pair")
    rows, latencies = [], []
    for variant in VARIANTS:
        for distance in DISTANCES:
            job = Job(data, variant, {"distance": distance, "references": 3}, HoldOut(0))
            if variant == "falcon":  # few landmarks, to get past grouping and into the pair
                job = Job(data, variant, {**job.settings, "landmark_density": 0.001}, HoldOut(0))
            compile_for(window, job, 0.6)
            stops = []
            for seconds in (0.1, 0.4, 1.0):
                start(window, job)
                watch(window, seconds)
                stops.append(stop(window))
            work = window.running.frames[-1].work
            counted = work.distance_calculations + work[Counter.PAIR_BOUNDS]
            rows.append((variant, distance, *map(milliseconds, stops), counted))
            latencies.append(max((each for each in stops if each is not None), default=np.inf))
    print_table(
        f"Stop in two bags of {HUGE_BAG:,} x 128 (ms until the worker has ended)",
        (
            "Variant",
            "Distance",
            "After 0.1 s",
            "After 0.4 s",
            "After 1 s",
            "Pairs looked at by then",
        ),
        rows,
    )
    targets.goal("Stop within 200 ms inside one huge pair of bags", max(latencies) < 0.2)


def close_mid_run() -> int:
    """In a process of its own: launches the window as a user would, and closes it mid-run."""
    app = QApplication(["milgui"])

    def step() -> None:
        window = next(each for each in app.topLevelWidgets() if isinstance(each, MainWindow))
        if window.running.tasks.busy and window.running.frames[-1].work.progress > 0.02:
            timer.stop()
            print(time(), flush=True)
            window.close()
        elif window.session.source and not window.running.tasks.busy:
            window.form.set_method("original")
            window.run_button.click()

    timer = QTimer(interval=50)
    timer.timeout.connect(step)
    timer.start()
    with TemporaryDirectory() as folder:
        return launch(str(data_folder() / "benchmarks" / "harddrive.npz"), settings=scratch(folder))


def closing(targets: Targets) -> None:
    command = [sys.executable, "-m", "benchmarks.responsiveness", "--close-mid-run"]
    child = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    seconds = time() - float(child.stdout or "nan")
    # The offscreen platform remarks on every window that is shown.
    errors = [line for line in child.stderr.splitlines() if "propagateSizeHints" not in line]
    print_table(
        "Closing the window while original runs on harddrive",
        ("Exit code", "Until the process is gone (ms)", "Error output"),
        [(child.returncode, milliseconds(seconds), " ".join(errors) or "none")],
    )
    targets.require("a clean exit", child.returncode == 0 and not errors)


def scratch(folder: str) -> QSettings:
    return QSettings(str(Path(folder) / "settings.ini"), QSettings.Format.IniFormat)


def main() -> int:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if "--close-mid-run" in sys.argv:
        return close_mid_run()
    targets = Targets()
    with TemporaryDirectory() as folder, application() as app:
        window = MainWindow(scratch(folder))
        window.resize(1440, 860)
        window.show()
        print(f"A window of 1440 x 860 on Qt's {app.platformName()} platform.")
        window.warm_up()
        spin(lambda: not window.warming.busy)
        live_plots(window, targets)
        huge_pair(window, targets)
        window.close_without_asking()
    closing(targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
