"""Renews the pictures in this folder from the real window. They show only generated data.

Run `python -m docs.images.make_screenshots [SCENE ...]`, such as `slides`. It needs no display.
Most scenes are the tutorials' own steps. A scene yields a picture's name when the window shows it.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from milgui.gui.launch import application
from milgui.gui.main_window import MainWindow
from tests.engine.sources.material import cells, write_tube
from tests.milgui.gui.forms.importing.test_importing import Importer
from tests.milgui.gui.tutorials.reader import Reader
from tests.milgui.gui.tutorials.steps import TUTORIALS


def live(reader):
    reader.pick("File > Samples > Leaf pictures")
    reader.choose("Method", "FALCON")
    reader.choose("Distance", "Maximal Hausdorff")
    reader.press("One bag held out")
    for _ in range(2):  # the second run is timed warm
        reader.press("Run")
    yield "window.png"


def voters(reader):
    reader.window.view_menu.themes["dark"].trigger()
    reader.pick("File > Samples > Leaf pictures")
    reader.choose("Method", "FALCON+")
    reader.choose("Distance", "Maximal Hausdorff")
    reader.press("Run")
    reader.click_bag("leaf-03")
    reader.open_tab("Inspect")
    reader.press("Why")
    yield "inspection.png"


def falcon_lesson(reader):
    reader.pick("File > Samples > Toy bags")
    reader.press("FALCON")
    reader.press("5")
    yield "how-falcon.png"


def cytometry(reader):
    """Half of the tubes have a few cells that are bright in CD56."""
    for number in range(24):
        label, n_rare = [("healthy", 0), ("ill", 6)][number % 2]
        path = reader.folder / "tubes" / label / f"donor{number + 1:02}.fcs"
        write_tube(path, cells(number, 300, n_rare))
    reader.user.drop(reader.folder / "tubes")
    Importer(reader.user).open()
    reader.press("Run")
    reader.click_bag("donor02")
    reader.open_tab("Inspect")
    reader.press("Cells")
    yield "cytometry.png"


SCENES = {
    each.__name__: each for each in (*TUTORIALS.values(), live, voters, falcon_lesson, cytometry)
}


def play(scene, folder: Path):
    """In a new window. Yields each picture's name, and the window while it shows that picture."""
    os.environ["MILGUI_STUDY_DIR"] = str(folder)
    window = MainWindow(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.view_menu.themes["light"].trigger()
    window.resize(1360, 800)
    window.show()
    qt_api.set_qt_api("pyside6")
    reader = Reader(window, QtBot(None), folder)
    for name in scene(reader):
        window.setFocus()  # so that no control is marked
        reader.wait()
        yield name, window
    window.close_without_asking()


def main() -> None:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5")
    with application():
        for scene in sys.argv[1:] or SCENES:
            with TemporaryDirectory() as folder:
                for name, window in play(SCENES[scene], Path(folder)):
                    window.grab().save(str(Path(__file__).with_name(name)))


if __name__ == "__main__":
    main()
