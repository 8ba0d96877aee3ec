"""Writes to the terminal: messages, tables, JSON and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from engine.documents import Caution, Code, Heading, Paragraph, Part, Table
from engine.evaluation.job import Job
from engine.runtime.monitor import Monitor
from .interrupts import raising_on_ctrl_c

T = TypeVar("T")


def plain(value: Any) -> str:
    """Text in which a name from a file cannot move the cursor or start a new line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def say(message: str) -> None:
    print(*map(plain, message.split("\n")), sep="\n", file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_rows(rows: Iterable[Sequence[Any]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_parts(parts: Iterable[Part]) -> None:
    """Renders parts of a report as text. Figures are left out."""
    for part in parts:
        match part:
            case Table(header, rows):
                print_rows([header, *rows] if header else rows)
            case Heading(text) | Paragraph(text) | Caution(text) | Code(text):
                print(plain(text))


def with_progress(work: Callable[[Monitor], T], *, with_notes: bool = False) -> T:
    """Does the work on another thread, so that this one can show progress and take Ctrl-C."""
    monitor = Monitor()
    line = _ProgressLine(monitor, with_notes=with_notes)
    # The first Ctrl-C waits for the work to stop. A second does not.
    with ThreadPoolExecutor(1) as pool, raising_on_ctrl_c():
        try:
            outcome = pool.submit(work, monitor)
            while not wait([outcome], timeout=0.25 if line.is_live else 2).done:
                line.print_new_notes()
                line.update()
        except KeyboardInterrupt:
            monitor.cancel()
            raise
        finally:
            line.erase()
        line.print_new_notes()
        return outcome.result()


class _ProgressLine:
    """On a terminal it is rewritten in place. In a log, each change is a new line."""

    def __init__(self, monitor: Monitor, *, with_notes: bool) -> None:
        self.is_live = sys.stderr.isatty()
        self._monitor, self._with_notes = monitor, with_notes
        self._shown, self._notes_printed = "", 0

    def update(self) -> None:
        monitor = self._monitor
        done = monitor.fraction or monitor.snapshot().progress
        text = plain(f"{monitor.stage or 'Starting'}: {done:.0%}")
        if monitor.compiling:
            text = "Compiling, which is needed only once"
        if self.is_live:
            print(f"\r{text:{len(self._shown)}}", end="", file=sys.stderr, flush=True)
        elif text != self._shown:
            say(text)
        self._shown = text

    def erase(self) -> None:
        if self.is_live and self._shown:
            print(f"\r{'':{len(self._shown)}}\r", end="", file=sys.stderr)
        self._shown = ""

    def print_new_notes(self) -> None:
        if not self._with_notes:
            return
        for note in self._monitor.notes[self._notes_printed :]:
            line_break = "\n" if self.is_live and self._shown else ""
            say(f"{line_break}Warning: {note}")
            self._notes_printed += 1


def print_forecast(job: Job) -> None:
    """Says how long a job may take. A script cannot be asked, so a long job starts anyway."""
    from engine.evaluation.forecast.estimate import forecast

    expected = with_progress(partial(forecast, job))
    if expected.summary:
        say(expected.summary)
    if expected.warning:
        say(f"Warning: {expected.warning} Ctrl-C stops it.")
