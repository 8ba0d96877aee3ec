"""Ctrl-C, which must end the program at any moment without a traceback."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

INTERRUPTED, STOPPED = 130, "milgui: Stopped."


def leave_on_ctrl_c() -> None:
    """An exception would not do: an import or Qt may print it, swallow it or crash on it."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # and not ignored
        signal.signal(signal.SIGINT, _exit_at_once)


@contextmanager
def raising_on_ctrl_c() -> Iterator[None]:
    """While waiting for work that has to tidy up, such as a half-written file."""
    if signal.getsignal(signal.SIGINT) is not _exit_at_once:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)


def _exit_at_once(*_: object) -> None:
    with suppress(OSError):
        os.write(2, f"{STOPPED}\n".encode())  # not `print`, which may be what was interrupted
    os._exit(INTERRUPTED)
