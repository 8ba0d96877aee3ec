"""Files at the limits: how soon hollow ones are refused, and a very wide table against pandas."""

import bz2
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from openpyxl import Workbook

from engine.formats import load
from .harness import Targets, print_table

CAP_BYTES, MOST_SECONDS = 10**9, 2.0
WIDTH, MOST_RATIO = 300_000, 2.0
# The cap is set before anything is imported, and the peak is that of this process alone.
CAPPED = f"""
import resource, runpy, atexit
resource.setrlimit(resource.RLIMIT_AS, ({CAP_BYTES}, {CAP_BYTES}))
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
runpy.run_module("milgui", run_name="__main__")
"""


def stuffed_workbook(path: Path, member: str, before: bytes, element: bytes, millions: int) -> Path:
    book, plain = Workbook(), io.BytesIO()
    for row in range(8):
        book.active.append([f"m{row // 2}", row // 4, row + 0.5])
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            stuffing = element * millions * 10**6 if name == member else b""
            new.writestr(name, old.read(name).replace(before, stuffing + before, 1))
    return path


def packed_text(path: Path, size: int) -> Path:
    stream = bz2.compress(b"m1,0,0.5,1.5\n" * 700_000)
    path.write_bytes(stream * (size // len(stream)))
    return path


def refusal(path: Path) -> tuple[bool, float, int]:
    """Whether `milgui info` names a limit, its whole CPU time, and its peak memory."""
    before = os.times()
    words = [sys.executable, "-c", CAPPED, "info", str(path)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    return "limit" in done.stderr, seconds, 1024 * int(done.stdout.split()[-1])


def wide_table(path: Path) -> Path:
    values = np.random.default_rng(0).normal(size=(4, WIDTH)).round(4)
    lines = [["bag", "label", *(f"f{j}" for j in range(WIDTH))]]
    lines += [[f"m{j // 2}", str(j // 2), *map(str, row)] for j, row in enumerate(values.tolist())]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path


def cpu_seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> int:
    if sys.platform != "linux":
        sys.exit("The cap on memory is set on Linux only.")
    targets, sheet = Targets(), "xl/worksheets/sheet1.xml"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [
            stuffed_workbook(folder / "styles.xlsx", "xl/styles.xml", b"</cellXfs>", b"<xf/>", 20),
            stuffed_workbook(folder / "cells.xlsx", sheet, b"</row>", b"<c/>", 40),
            packed_text(folder / "text.csv.bz2", 2_600_000),
        ]
        results = {path: refusal(path) for path in files}
        rows = [
            [path.name, path.stat().st_size // 1000, f"{seconds:.2f}", peak // 10**6]
            for path, (_, seconds, peak) in results.items()
        ]
        wide = wide_table(folder / "wide.csv")
        rounds = [[cpu_seconds(read, wide) for read in (load, pd.read_csv)] for _ in range(2)]
    print_table("Refusals", ["File", "kB", "CPU (s)", "Peak (MB)"], rows)
    ours, theirs = np.min(rounds, axis=0)
    row = [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]
    print_table(f"4 rows of {WIDTH:,} features", ["load (s)", "read_csv (s)", "Ratio"], [row])
    for path, (refused, seconds, _) in results.items():
        targets.goal(
            f"{path.name} refused in {MOST_SECONDS:g} s", refused and seconds <= MOST_SECONDS
        )
    targets.goal(f"the wide table within {MOST_RATIO:g} times pandas", ours <= MOST_RATIO * theirs)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
