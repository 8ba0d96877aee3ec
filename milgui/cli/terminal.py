"""Writes to the terminal: messages, tables, JSON and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from engine.documents import Caution, Code, Heading, Paragraph, Part, Table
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
    monitor, live, shown = Monitor(), sys.stderr.isatty(), ""
    said = 0

    def say_notes() -> None:
        nonlocal said
        for note in monitor.notes[said:] if with_notes else ():
            say("\n" * (live and bool(shown)) + f"Warning: {note}")
            said += 1

    # The first Ctrl-C waits for the work to stop. A second does not.
    with ThreadPoolExecutor(1) as pool, raising_on_ctrl_c():
        try:
            outcome = pool.submit(work, monitor)
            while not wait([outcome], timeout=0.25 if live else 2).done:
                say_notes()
                done = monitor.fraction or monitor.snapshot().progress
                line = plain(f"{monitor.stage or 'Starting'}: {done:.0%}")
                if monitor.compiling:
                    line = "Compiling, which is needed only once"
                if live:
                    print(f"\r{line:{len(shown)}}", end="", file=sys.stderr, flush=True)
                elif line != shown:
                    say(line)
                shown = line
        except KeyboardInterrupt:
            monitor.cancel()
            raise
        finally:
            if live and shown:
                print(f"\r{'':{len(shown)}}\r", end="", file=sys.stderr)
        shown = ""
        say_notes()
        return outcome.result()
