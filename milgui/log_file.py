"""The log of unexpected errors and crashes. Writing to it never fails, and it stays small."""

import atexit
import faulthandler
import os
import platform
import re
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from platformdirs import user_log_path

from engine.runtime.user_folders import writable_folder
from . import __version__

OUT_OF_MEMORY = (
    "There is not enough memory for this. Close other programs, or use fewer bags, features or "
    "threads."
)
MOST_BYTES = 1_000_000
_MOST_CHARACTERS_PER_ERROR = 40_000
_MOST_CHARACTERS_IN_SIGHT = 300
_NAME = "milgui.log"
# Windows shows faulthandler every exception, even those that a file dialog raises and handles.
_HANDLED = re.compile(
    rb"Windows fatal exception: code 0x8\w+\s+(?:(?:Stack |  File |  <|  \.).*\n)*"
)


@cache
def log_path() -> Path:
    """The file exists, unless there is nowhere at all to write."""
    folder = writable_folder(_usual_folder, "log")
    if folder is None:
        return Path(os.devnull)
    with suppress(OSError):
        (folder / _NAME).open("ab").close()
    return folder / _NAME


def record(error: BaseException) -> str:
    """Logs the error, and returns the details that a bug report needs."""
    trace = "".join(traceback.format_exception(error))
    if len(trace) > _MOST_CHARACTERS_PER_ERROR:
        half = _MOST_CHARACTERS_PER_ERROR // 2
        trace = f"{trace[:half]}\n[...]\n{trace[-half:]}"
    details = f"{_heading()}\n{trace}"
    _append(details)
    return details


def unexpected(error: BaseException) -> str:
    """A short sentence for the user."""
    cause = traceback.format_exception_only(error)[0].partition("\n")[0]
    return f"Something unexpected went wrong ({cause[:_MOST_CHARACTERS_IN_SIGHT]})."


def where_logged() -> str:
    """A sentence for the user."""
    path = log_path()
    return f"The details are in {path}" if path.is_file() else "No log could be written."


def log_crashes() -> None:
    """From now on, a crash in compiled code leaves its stack in the log."""
    _append("")  # trims the file, which a crash cannot do
    on_windows = sys.platform == "win32"
    with suppress(OSError):
        # After a handled exception the other threads run on, and reading their stacks can crash.
        file = os.open(log_path(), os.O_WRONLY | os.O_APPEND)
        faulthandler.enable(file, all_threads=not on_windows)
    if on_windows:
        atexit.register(forget_handled_exceptions)


def forget_handled_exceptions() -> None:
    with suppress(OSError):
        kept, count = _HANDLED.subn(b"", log_path().read_bytes())
        if count:
            log_path().write_bytes(kept)


def _usual_folder() -> Path:
    chosen = os.environ.get("MILGUI_LOG_DIR")
    return Path(chosen).absolute() if chosen else user_log_path("milgui", False)


def _heading() -> str:
    return (
        f"{datetime.now():%Y-%m-%d %H:%M:%S}  milgui {__version__}, "
        f"Python {platform.python_version()}, {platform.platform()}"
    )


def _append(entry: str) -> None:
    """Trims in place: other windows, and the crash handler, may hold the file open."""
    data = f"{entry}\n".encode(errors="backslashreplace") if entry else b""
    with suppress(OSError), log_path().open("a+b") as file:
        if file.seek(0, os.SEEK_END) + len(data) > MOST_BYTES:
            file.seek(-(MOST_BYTES // 2), os.SEEK_END)
            data = file.read().partition(b"\n")[2] + data
            file.truncate(0)
        file.write(data)
