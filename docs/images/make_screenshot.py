"""Regenerates window.png: the real window after FALCON has classified one held-out bag of Musk2.

Run `python docs/images/make_screenshot.py`. It needs no display.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings

from milgui.launch import application
from milgui.self_test import wait_until_idle
from milgui.window.main_window import MainWindow


def main() -> None:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5")
    with TemporaryDirectory() as folder, application() as app:
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1360, 800)
        window.show()
        for button in (
            window.welcome.sample_buttons["musk2"],
            window.race_button,  # which also warms everything up
            window.run_button,
        ):
            button.click()
            wait_until_idle(window)
        app.processEvents()
        window.grab().save(str(Path(__file__).with_name("window.png")))
        window.close_without_asking()


if __name__ == "__main__":
    main()
