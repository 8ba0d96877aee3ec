"""How soon the Inspect tab shows a clicked bag, and how smoothly its map pans.

Runs offscreen, which paints in software, unless there is a display. `--quick` is a smoke run.
"""

import os
import statistics
import sys
from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from engine.evaluation.job import Job
from engine.evaluation.protocols import KFold, LeaveOneOut, Protocol
from engine.evaluation.running import run
from milgui.gui.launch import application, has_display
from milgui.gui.main_window import MainWindow
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect import state as inspect_state
from milgui.gui.tabs.inspect.state import InspectTask
from milgui.gui.tabs.inspect.view import MAP, WHY
from .harness import Targets, benchmark_set, print_table

QUICK = "--quick" in sys.argv
CLICKS, PAN_SECONDS = (5, 0.3) if QUICK else (30, 2.0)
LEFT = Qt.MouseButton.LeftButton
JOBS: dict[str, tuple[str, dict[str, str], Protocol]] = {
    "FALCON+ min, leave-one-out": ("falcon+", {"distance": "min"}, LeaveOneOut()),
    "FALCON+ max, 10-fold": ("falcon+", {"distance": "max"}, KFold()),
    "FAMER, 10-fold": ("famer", {}, KFold()),
}


class Paints(QObject):
    """Counts a widget's paints at which `shows` holds."""

    def __init__(self, widget: QWidget, shows: Callable[[], bool]) -> None:
        super().__init__()
        self.count, self._shows = 0, shows
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.count += event.type() == QEvent.Type.Paint and self._shows()
        return False


def spin(until: Callable[[], object]) -> None:
    """Returns between events, so a paint that has been counted is also finished."""
    deadline = perf_counter() + 600
    while not until():
        if perf_counter() > deadline:
            sys.exit("The window did not get there in ten minutes.")
        sleep(0.0005)
        QApplication.processEvents()


def click_to_paint(window: MainWindow, page: str, bag: int) -> float:
    """Milliseconds from a click in the list until the page is painted with that bag's answer."""
    view, table = window.inspect_view, window.bag_list.table
    state, index = view.state, table.rows.index(bag, 0)
    voted = state.result is not None and state.result.job.method != "famer"
    why = view.votes.pair.picture if voted else view.decision.bars

    def shows() -> bool:
        complete = page == MAP or not voted or view.votes.pair.picture.pair is not None
        return state.bag == bag and bool(state.near or state.decision) and complete

    table.scrollTo(index)
    QApplication.processEvents()
    paints, start = Paints(view.map.canvas if page == MAP else why, shows), perf_counter()
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(index).center())
    spin(lambda: paints.count)
    return 1000 * (perf_counter() - start)


def frames_per_second(window: MainWindow, instances: bool) -> float:
    """While the pointer drags the whole map round in a circle, as fast as it is painted."""
    page = window.inspect_view.map
    page.instances.setChecked(instances)
    canvas, middle = page.canvas, page.canvas.rect().center()
    QApplication.processEvents()
    QTest.mousePress(canvas, LEFT, pos=middle)
    paints, start, moves = Paints(canvas, lambda: True), perf_counter(), 0
    while perf_counter() - start < PAN_SECONDS:
        moves += 1
        offset = QPoint(int(15 * np.cos(moves / 3)), int(15 * np.sin(moves / 3)))
        QTest.mouseMove(canvas, middle + offset)
        QApplication.processEvents()
    rate = paints.count / (perf_counter() - start)
    QTest.mouseRelease(canvas, LEFT, pos=middle)
    page.instances.setChecked(False)
    return rate


def measure(window: MainWindow, slowest: list[float], rates: list[float]) -> Iterator[list[str]]:
    view = window.inspect_view
    inspect_state.PREPARATION_SECONDS = (
        600  # so that every fold is ready, and the clicks alone are timed
    )
    for name in ("corel20", "harddrive"):
        source = Source(benchmark_set(name))
        bags = np.random.default_rng(0).permutation(len(source.bags)).tolist()
        for title, (method, settings, protocol) in JOBS.items():
            window.session.open(source)
            SCHEDULER.wait_for_workers(60)
            window.session.record(source, run(Job(source.bags, method, settings, protocol)))
            start = perf_counter()
            window.tabs.setCurrentWidget(view)
            spin(lambda: InspectTask.MAP not in view.tasks.unfinished)
            first = click_to_paint(window, MAP, bags.pop())
            spin(lambda: not view.tasks.unfinished)
            row = [name, title, f"{first:.0f}", f"{perf_counter() - start:.1f}"]
            for page in (WHY, MAP):
                view.buttons[page].click()
                times = []
                for _ in range(CLICKS):
                    spin(lambda: not view.tasks.unfinished)
                    times.append(click_to_paint(window, page, bags.pop()))
                slowest.append(max(times))
                row.append(f"{statistics.median(times):.0f} / {max(times):.0f}")
            rates += [frames_per_second(window, instances) for instances in (False, True)]
            yield [*row, f"{rates[-2]:.0f} / {rates[-1]:.0f}"]


def main() -> int:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    slowest: list[float] = []
    rates: list[float] = []
    with TemporaryDirectory() as folder, application():
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1280, 720)
        window.show()
        header = (
            "Set",
            "Run",
            "First click (ms)",
            "All folds ready (s)",
            "Why: median / worst (ms)",
            "Map: median / worst (ms)",
            "Frames a second: bags / instances",
        )
        print_table("Inspection", header, measure(window, slowest, rates))
        window.close()
        SCHEDULER.wait_for_workers(60)
    targets = Targets()
    targets.goal("once its fold is ready, a selection shows within 100 ms", max(slowest) <= 100)
    targets.goal("panning keeps 30 frames a second", min(rates) >= 30)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
