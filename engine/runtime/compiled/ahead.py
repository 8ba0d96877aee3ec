"""Compiles a first run's code on a second core, since numba compiles on only one.

A *listing* names the compiled functions that some usual runs call, with their arguments' types. A
helper process takes those of one run, the costliest first, while the program loads its libraries
and compiles the rest. They share the cache. A listing that is out of date only saves less time.
"""

import atexit
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .cache_folders import folder_of, source_of, stamp_of

_POLL_SECONDS = 0.01
_helpers: list[subprocess.Popen[bytes]] = []


def listed(listing: Path, runs: Sequence[str]) -> list[dict[str, Any]]:
    """The compiled calls that these runs make."""
    calls = json.loads(listing.read_text(encoding="utf-8"))
    return [call for run in runs for call in calls.get(run, [])]


def helper_command(listing: Path, runs: Sequence[str]) -> list[str]:
    return [
        sys.executable,
        "-P",
        "-m",
        f"{__package__}.helper",
        str(os.getpid()),
        str(listing),
        *runs,
    ]


def start_helper(listing: Path, runs: Sequence[str]) -> None:
    """Start compiling these runs' code, unless it is cached. The process ends with the program."""
    calls = listed(listing, runs)
    if not calls or getattr(sys, "frozen", False) or (os.cpu_count() or 1) < 2:
        return
    folder = folder_of(stamp_of(source_of(calls[0]["function"].partition(":")[0])))
    if folder is None or any(folder.glob("*.nbc")):
        return
    helper = subprocess.Popen(
        helper_command(listing, runs),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    _helpers.append(helper)
    atexit.register(helper.wait)
    atexit.register(helper.kill)


def busy_mark(path: Path, process: int) -> Path:
    """A file that exists while the helper of `process` compiles the code for `path`."""
    return path.with_suffix(f".busy-{process}")


def wait_for_helper(path: Path) -> None:
    for helper in _helpers:
        while busy_mark(path, os.getpid()).exists() and helper.poll() is None:
            time.sleep(_POLL_SECONDS)
