"""The standalone app, from the start of its process until the X server maps its window.

python -m benchmarks.standalone [PROGRAM]     needs xdotool, and a display where nothing else opens
"""

import ctypes
import os
import select
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from .harness import Targets, print_table

PROGRAM = Path(__file__).resolve().parents[1] / "dist" / "milgui" / "milgui"
LATER_STARTS = 9
PATIENCE_SECONDS = 60
_SUBSTRUCTURE_NOTIFY_MASK, _MAP_NOTIFY = 1 << 19, 19  # from X11/X.h


class Screen:
    """Listens to the X server. Polling it would take time from the app."""

    def __init__(self) -> None:
        self._x = x = ctypes.CDLL("libX11.so.6")
        x.XOpenDisplay.restype, x.XDefaultRootWindow.restype = ctypes.c_void_p, ctypes.c_ulong
        self._display = ctypes.c_void_p(x.XOpenDisplay(None))
        if not self._display:
            sys.exit("This needs an X display. Start it through `xvfb-run -a`.")
        root = ctypes.c_ulong(x.XDefaultRootWindow(self._display))
        x.XSelectInput(self._display, root, ctypes.c_long(_SUBSTRUCTURE_NOTIFY_MASK))

    def forget_events(self) -> None:
        self._x.XSync(self._display, True)

    def wait_for_a_window(self) -> None:
        event = (ctypes.c_int * 48)()  # as large as an XEvent, whose first field is its type
        while event[0] != _MAP_NOTIFY:
            connection = self._x.XConnectionNumber(self._display)
            if not self._x.XPending(self._display):
                readable, _, _ = select.select([connection], [], [], PATIENCE_SECONDS)
                if not readable:
                    sys.exit(f"No window showed within {PATIENCE_SECONDS} seconds.")
            self._x.XNextEvent(self._display, event)


def _seconds(program: Path, screen: Screen, home: str) -> float:
    kept = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
    screen.forget_events()
    start = perf_counter()
    with subprocess.Popen([program], cwd=home, env={**kept, "HOME": home}) as app:
        try:
            screen.wait_for_a_window()
            seconds = perf_counter() - start
            search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(app.pid)]
            if subprocess.run([*search, "--name", "^milgui$"], capture_output=True).returncode:
                sys.exit("The first window that showed was not milgui's.")
        finally:
            app.kill()
    return seconds


def main() -> int:
    program = Path(sys.argv[1]).resolve() if sys.argv[1:] else PROGRAM
    if not program.is_file() or not shutil.which("xdotool"):
        sys.exit(f"This needs xdotool and {program}: see docs/building.md.")
    screen = Screen()
    with TemporaryDirectory() as home:
        first, *later = (_seconds(program, screen, home) for _ in range(1 + LATER_STARTS))
    header = ["First, with a new home", f"Median of the next {LATER_STARTS}", "Slowest of those"]
    row = [f"{each:.2f}" for each in (first, statistics.median(later), max(later))]
    print_table("Seconds until the window shows", header, [row])
    targets = Targets()
    targets.goal("the window shows within 2 s", max(first, *later) < 2)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
