"""Regenerates every picture in this folder from the real window, on samples and generated files.

Run `python -m docs.images.make_screenshots [NAME.png ...]`. It needs no display.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from milgui import Counter, Entry, GivenSplits, Job, KFold, load
from milgui.gui.launch import application
from milgui.gui.main_window import MainWindow
from milgui.gui.self_test import wait_until_idle
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.state.session import Source
from milgui.gui.tabs.how.famer_lesson import Part
from milgui.gui.tabs.inspect.view import CELLS, FRAGMENTS, KEYS, WHY
from tests.engine.sources.material import cells, write_molecules, write_tube
from tests.milgui.gui.own_files import write_conformers, write_slides


def live(window: MainWindow) -> None:
    """FALCON has classified one held-out bag."""
    for _ in range(2):  # the second run is timed warm
        window.run_button.click()
        wait_until_idle(window)


def inspection(window: MainWindow) -> None:
    """Why one bag got its label in 10-fold cross-validation, in the dark theme."""
    window.view_menu.themes["dark"].trigger()
    inspect(window, "falcon+", WHY, 5)


def heat_map(window: MainWindow) -> None:
    """The tumour that Auto finds in a generated slide."""
    window.view_menu.themes["light"].trigger()
    window.opening.open_sample("slides")
    wait_until_idle(window)
    inspect(window, "auto", KEYS, 0)


def picture_heat_map(window: MainWindow) -> None:
    """The rust that Auto finds on a generated leaf."""
    window.view_menu.themes["light"].trigger()
    window.opening.open_sample("leaves")
    wait_until_idle(window)
    inspect(window, "auto", KEYS, 21)
    while SCHEDULER.busy:
        sleep(0.01)
        QApplication.processEvents()


def pathologist(window: MainWindow) -> None:
    """A given split of generated slides, calibrated, with a threshold for 90% sensitivity."""
    with TemporaryDirectory() as folder:
        window.opening.open_path(write_slides(Path(folder, "study"), 240, signal=1.3), stream=False)
        wait_until_idle(window)
    choices = {"calibrate": True, "threshold": "sensitivity=0.9"}
    run(window, Job(window.session.listed, "auto", protocol=GivenSplits("split"), **choices))
    window.tabs.setCurrentWidget(results := window.results_view)
    results.pages.setCurrentWidget(results.panel.pages["Curves"])


def chemist(window: MainWindow) -> None:
    """The pIC50 of generated molecules, with each scaffold held out whole."""
    with TemporaryDirectory() as folder:
        path = write_conformers(Path(folder, "mol.csv"), 120)
        window.opening.open_path(path, label="pIC50", group="scaffold", missing="fill")
        wait_until_idle(window)
    run(window, Job(window.session.listed, "auto", protocol=KFold(grouped=True)))
    window.tabs.setCurrentWidget(window.results_view)
    window.session.select([4])


def molecules(window: MainWindow) -> None:
    """Made-up molecules, of which those with a nitro group are toxic."""
    with TemporaryDirectory() as folder:
        open_material(window, write_molecules(Path(folder, "assay.csv")))
    inspect(window, "auto", FRAGMENTS, 0, positive_label="toxic")


def cytometry(window: MainWindow) -> None:
    """Generated tubes, in half of which a few cells are bright in CD56."""
    with TemporaryDirectory() as folder:
        for number in range(24):
            label, n_rare = [("healthy", 0), ("ill", 6)][number % 2]
            path = Path(folder, "tubes", label, f"donor{number + 1:02}.fcs")
            write_tube(path, cells(number, 300, n_rare))
        open_material(window, Path(folder, "tubes"))
    inspect(window, "auto", CELLS, 12)


def open_material(window: MainWindow, path: Path) -> None:
    window.session.open(Source(load(path)))


def study(window: MainWindow) -> None:
    """Seven methods on the samples."""
    studies = window.studies
    window.opening.open_sample("musk1")
    wait_until_idle(window)
    for name in ("musk1", "musk2", "digits"):
        window.opening.read_sample(name, studies.editing.add_data)
        wait_until_idle(window)
    methods = ("falcon+", "famer", "nsk", "nsk:kernel=linear", "stk", "mind", "pooled")
    studies.editing.add_entries(*map(Entry.parse, methods))
    window.form.set_job(Job(window.session.listed, "nsk", {"kernel": "linear"}, KFold(10, 3)))
    window.session.set_study(replace(window.session.study, protocol=KFold(10, 3)))
    studies.run.trigger()
    while window.busy or studies.view.tasks.busy:
        sleep(0.01)
        QApplication.processEvents()


def how_citation(window: MainWindow) -> None:
    """Why bag E cites the query."""
    open_lesson(window, "light", "Citation KNN")
    window.how_view.room.citation.pick(4)


def how_falcon(window: MainWindow) -> None:
    """The triangle behind one skip."""
    open_lesson(window, "dark", "FALCON")
    window.how_view.room.falcon.condition_buttons[Counter.CONDITION_5].click()


def how_kernel(window: MainWindow) -> None:
    """Two bags' kernel value under one hash."""
    open_lesson(window, "light", "FAMER")
    window.how_view.room.famer.part_buttons[Part.KERNEL].click()


def how_scores(window: MainWindow) -> None:
    """FAMER's map of instance scores."""
    open_lesson(window, "dark", "FAMER")
    window.how_view.room.famer.part_buttons[Part.SCORES].click()


def open_lesson(window: MainWindow, theme: str, title: str) -> None:
    window.resize(1280, 720)
    window.view_menu.themes[theme].trigger()
    window.opening.open_sample("plane")
    wait_until_idle(window)
    next(each for each in window.how_view.room.buttons.values() if each.text() == title).click()
    while window.how_view.tasks.busy:
        sleep(0.01)
        QApplication.processEvents()


def run(window: MainWindow, job: Job) -> None:
    window.form.set_job(job)
    window.run_button.click()
    wait_until_idle(window)


def inspect(window: MainWindow, method: str, page: str, bag: int, **choices: str) -> None:
    run(window, Job(window.session.listed, method, **choices))
    view = window.inspect_view
    window.tabs.setCurrentWidget(view)
    view.buttons[page].click()
    window.session.select([bag])
    while view.tasks.unfinished or view.fragments.drawing.runner.busy:
        sleep(0.01)
        QApplication.processEvents()


def main() -> None:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5")
    with TemporaryDirectory() as folder, application() as app:
        os.environ["MILGUI_STUDY_DIR"] = folder
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1360, 800)
        window.show()
        window.welcome.sample_buttons["musk2"].click()
        wait_until_idle(window)
        scenes = {"window.png": live, "inspection.png": inspection, "heat-map.png": heat_map}
        scenes |= {"pathologist.png": pathologist, "chemist.png": chemist, "study.png": study}
        scenes |= {"how-citation.png": how_citation, "how-falcon.png": how_falcon}
        scenes |= {"how-kernel.png": how_kernel, "how-scores.png": how_scores}
        scenes |= {"picture-heat-map.png": picture_heat_map}
        scenes |= {"molecules.png": molecules, "cytometry.png": cytometry}
        for name in sys.argv[1:] or scenes:
            scenes[name](window)
            window.setFocus()  # so that no control is marked
            for _ in range(2):  # a layout that settles can unsettle the ones inside it
                app.processEvents()
            window.grab().save(str(Path(__file__).with_name(name)))
        window.close_without_asking()


if __name__ == "__main__":
    main()
