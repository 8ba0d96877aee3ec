"""Regenerates live.gif: the Live tab replaying FALCON's run on the leaf pictures.

Run `python -m docs.images.make_animation`. It needs Pillow, and no display.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtWidgets import QApplication

from docs.images.make_screenshots import live, play
from milgui.gui.launch import application
from milgui.gui.main_window import MainWindow

FRAMES, FRAME_MS, LAST_FRAME_MS = 40, 120, 2500


def replay(window: MainWindow) -> list[Image.Image]:
    view, frames = window.live_view, []
    for moment in np.linspace(1, view.slider.maximum(), FRAMES).round().astype(int).tolist():
        view.slider.setValue(moment)
        QApplication.processEvents()
        frames.append(ImageQt.fromqpixmap(view.grab()).convert("RGB"))
    return frames


def save(frames: list[Image.Image], path: Path) -> None:
    """With one palette for all frames, each needs to store only what has changed."""
    middle, last = frames[len(frames) // 2], frames[-1]
    palette = Image.fromarray(np.vstack([middle, last])).quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    durations = [FRAME_MS] * len(others) + [LAST_FRAME_MS]
    first.save(path, save_all=True, append_images=others, duration=durations, loop=0)


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with TemporaryDirectory() as folder, application():
        for _, window in play(live, Path(folder)):
            save(replay(window), Path(__file__).with_name("live.gif"))


if __name__ == "__main__":
    main()
