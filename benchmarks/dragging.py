"""How smoothly "How it works" follows a dragged instance: each frame runs the engine and repaints.

Runs offscreen, which paints in software, unless there is a display. `--quick` is a smoke run.
"""

import math
import os
import statistics
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.data.bags import BagSet
from engine.runtime.counters import Counter
from milgui import load_sample
from milgui.gui.launch import application, has_display
from milgui.gui.main_window import MainWindow
from milgui.gui.self_test import wait_until_idle
from milgui.gui.state.session import Source
from milgui.gui.tabs.how.classroom import Classroom
from milgui.gui.tabs.how.famer_lesson import Part
from milgui.gui.tabs.how.sketch import MOST_BAGS, MOST_INSTANCES
from .harness import Targets, print_table

FRAMES = 8 if "--quick" in sys.argv else 120
WANTED_RATE = 30


def largest_set() -> BagSet:
    random, shape = np.random.default_rng(0), (MOST_INSTANCES // MOST_BAGS, 2)
    bags = [random.uniform(0, [32, 20]) + random.normal(size=shape) for _ in range(MOST_BAGS)]
    return BagSet.from_bags(bags, np.arange(MOST_BAGS) % 2)


def frame_rate(room: Classroom) -> float:
    """While an instance of the query is dragged round a circle; by the median frame."""
    stage, left, seconds = room.stage, Qt.MouseButton.LeftButton, []
    start = stage.plane.points[0].toPoint()
    QTest.mousePress(stage, left, pos=start)
    for frame in range(1, FRAMES + 1):
        before, began = room.sketch.bags, perf_counter()
        QTest.mouseMove(
            stage, start + QPoint(round(40 * math.cos(frame)), round(40 * math.sin(frame)))
        )
        stage.repaint()
        seconds.append(perf_counter() - began)
        assert room.sketch.bags is not before
    QTest.mouseRelease(stage, left, pos=start)
    room.sketch.undo()
    return 1 / statistics.median(seconds)


def pictures(window: MainWindow) -> Iterator[str]:
    """Turns to each in turn."""
    room = window.how_view.room
    for lesson, button in room.buttons.items():
        button.click()
        while window.how_view.tasks.busy:
            sleep(0.01)
            QApplication.processEvents()
        if lesson is room.falcon:
            room.falcon.condition_buttons[Counter.CONDITION_5].click()
        if lesson is not room.famer:
            yield lesson.title
    for part in Part:
        room.famer.part_buttons[part].click()
        yield f"FAMER, {part.name.lower().replace('_', ' ')}"


def measure(window: MainWindow, bags: BagSet) -> dict[str, float]:
    window.session.open(Source(bags))
    window.tabs.setCurrentWidget(window.how_view)
    QApplication.processEvents()
    return {name: frame_rate(window.how_view.room) for name in pictures(window)}


def main() -> int:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with TemporaryDirectory() as folder, application():
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1280, 720)
        window.show()
        window.opening.open_sample("plane")
        wait_until_idle(window)
        sample, largest = measure(window, load_sample("plane")), measure(window, largest_set())
        window.close_without_asking()
    header = ("Picture", "The sample", f"{MOST_BAGS} bags, {MOST_INSTANCES} instances")
    rows = ([name, round(rate), round(largest[name])] for name, rate in sample.items())
    print_table("Frames a second while dragging, at 1280 x 720", header, rows)
    targets = Targets()
    for name, rates in (("the sample", sample), ("the largest set", largest)):
        met = min(rates.values()) >= WANTED_RATE
        targets.goal(f"{name} keeps {WANTED_RATE} frames a second", met)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
