"""Checks the archive in `dist` as a user would get it: unpacked elsewhere, with no Python.

xvfb-run -a .venv/bin/python packaging/check_build.py
"""

import json
import os
import shutil
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import NEEDED_FOR_X11
from build_app import ARCHIVE, LICENCES
from checking import expect, expect_every_source, output_of
from processors import variables_for_this_machine

LARGEST_MB = 800
_PROGRAM = {"win32": "milgui/milgui.com", "darwin": "milgui.app/Contents/MacOS/milgui"}
_QT_PLATFORM = {"win32": "windows", "darwin": "cocoa"}.get(sys.platform, "xcb")
_KEPT_VARIABLES = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT")
_NOTHING_COMPILED = "Nothing was compiled."
_NOT_SHIPPED = ("evaluate", "sample:musk1", "--method", "original")


class App:
    """An unpacked copy, whose user has a new home and an empty PATH."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.folder, self.cache = scratch, scratch / "unpacked", scratch / "cache"
        shutil.unpack_archive(ARCHIVE, self.folder)
        home = scratch / "home"
        home.mkdir()
        self.environment = {
            **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "TEMP", "PATH"), str(home)),
            "MILGUI_CACHE_DIR": str(self.cache),
        }

    def move(self, name: str) -> None:
        """The program, and the working directory of its next commands."""
        self.folder = self.folder.rename(self.scratch / name)
        self.directory = self.scratch / f"beside {name}"
        self.directory.mkdir()

    def run(self, *words: str, code: int = 0) -> str:
        program = self.folder / _PROGRAM.get(sys.platform, "milgui/milgui")
        return output_of(program, *words, cwd=self.directory, env=self.environment, code=code)

    def cached_files(self) -> dict[Path, tuple[int, int]]:
        files = (path for path in self.cache.rglob("*") if path.suffix in (".nbi", ".nbc"))
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def check_files(app: App) -> None:
    files = [path for path in app.folder.rglob("*") if path.is_file() and not path.is_symlink()]
    size = sum(path.stat().st_size for path in files) / 1e6
    expect(size <= LARGEST_MB, f"unpacked it is {size:.0f} MB, of at most {LARGEST_MB}")
    notices = next(path for path in files if path.name == LICENCES).read_text(encoding="utf-8")
    packages = (f"- {name} " for name in ("numba", "onnxruntime", "openslide-bin", "rdkit"))
    wanted = ("PYTHON SOFTWARE FOUNDATION", "LESSER GENERAL PUBLIC", "CC BY 4.0", *packages)
    expect(all(words in notices for words in wanted), "the licences are there")
    if sys.platform == "linux":
        missing = sorted(set(NEEDED_FOR_X11) - {path.name for path in files})
        expect(not missing, "Qt's X11 libraries are bundled", f"Missing: {missing}")
        if shutil.which("desktop-file-validate"):
            complaints = output_of("desktop-file-validate", app.folder / "milgui/milgui.desktop")
            expect(not complaints, "the desktop file is valid", complaints)


def check_self_test(app: App) -> None:
    report = app.run("self-test")
    print(report, end="")
    expect(f"on Qt's {_QT_PLATFORM} platform" in report, "the self-test passes in a real window")
    expect_every_source(report)
    leaves = json.loads(app.run("evaluate", "sample:leaves", "--method", "auto", "--json"))
    expect(leaves["auc"] > 0.9, "auto finds the rust on the leaves")
    if variables_for_this_machine():
        is_shipped = _NOTHING_COMPILED in report and not app.cached_files()
        expect(is_shipped, "it brought all the code for that along", f"{app.cached_files()}")
    app.run(*_NOT_SHIPPED)
    cached = app.cached_files()
    expect(bool(cached), "another method fills the cache")
    app.move("moved again")
    app.run(*_NOT_SHIPPED)
    expect(app.cached_files() == cached, f"moved, it leaves those {len(cached)} files untouched")


def check_commands(app: App) -> None:
    scores = json.loads(app.run("evaluate", "sample:musk1", "--cv", "loo", "--json"))
    expect(len(scores["predictions"]) == 92, "the command line classifies Musk1")
    digits = json.loads(app.run("info", "sample:digits", "--json"))
    expect(digits["features"] == 64, "the digits sample opens")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = app.run("evaluate", "sample:musk1", "--scheduler", address, code=2)
    explained = "dask" in message.lower() and "usage:" not in message
    expect(explained, "--scheduler says that Dask is missing", message)


def main() -> None:
    if not ARCHIVE.is_file():
        sys.exit(f"There is no {ARCHIVE}. Run `python3 packaging/bootstrap.py build` first.")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        sys.exit("This needs an X display. Start it through `xvfb-run -a`.")
    with TemporaryDirectory() as scratch:
        app = App(Path(scratch))
        app.move("my programs é")
        check_files(app)
        check_self_test(app)
        check_commands(app)


if __name__ == "__main__":
    main()
