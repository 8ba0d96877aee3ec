"""Regenerates inspection.png: why one bag of Musk2 got its label in 10-fold cross-validation.

Run `python docs/images/make_inspection_screenshot.py`. It needs no display.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from PySide6.QtCore import QSettings

from engine.evaluation.job import Job
from milgui.inspection.view import WHY
from milgui.launch import application
from milgui.self_test import wait_until_idle
from milgui.window.main_window import MainWindow


def main() -> None:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5")
    with TemporaryDirectory() as folder, application() as app:
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1360, 800)
        window.show()
        window.welcome.sample_buttons["musk2"].click()
        wait_until_idle(window)
        window.form.set_job(Job(window.session.listed))
        window.run_button.click()
        wait_until_idle(window)
        view = window.inspect_view
        window.tabs.setCurrentWidget(view)
        view.buttons[WHY].click()
        window.session.select([5])
        while view.errands.kinds:
            sleep(0.01)
            app.processEvents()
        app.processEvents()
        window.grab().save(str(Path(__file__).with_name("inspection.png")))
        window.close()


if __name__ == "__main__":
    main()
