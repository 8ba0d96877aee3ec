"""Starts the command or the window, and turns what goes wrong into a message and an exit code."""

import atexit
import gc
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from engine.methods.registry import DEFAULT_METHOD, FIRST_METHOD
from engine.plugins import failures as plugin_failures
from engine.runtime.compiled.ahead import start_helper
from engine.runtime.errors import Cancelled, DataError, MilError
from milgui.locations import resource
from milgui.log_file import OUT_OF_MEMORY, log_crashes, record, unexpected, where_logged
from .help import HELP_FLAGS
from .help_pages import PAGES
from .interrupts import INTERRUPTED, STOPPED
from .parsing import WITH_ONE_METHOD, method_named_in, parsers_for
from .terminal import say

FAILED, BAD_INPUT = 1, 2


def dispatch(argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _replace_missing_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow encoding must not lose a run
    command = next((word for word in words if word[:1] != "-"), "")
    if argv is None:  # this is the whole program
        log_crashes()
        _tune_gc(for_window=not words or words[0] not in PAGES or words[0] == "self-test")
        if command in ("evaluate", "classify") and set(HELP_FLAGS).isdisjoint(words):
            start_helper(resource("first_runs.json"), [method_named_in(words) or DEFAULT_METHOD])
    parser, commands = parsers_for(command, words)
    if command in (*WITH_ONE_METHOD, "study", "methods"):
        for failure in plugin_failures():
            say(f"Warning: {failure}")
    try:
        return _run(words, parser, commands)
    except MilError as error:
        say(f"milgui: {error}")
        return BAD_INPUT
    except MemoryError:
        say(f"milgui: {OUT_OF_MEMORY}")
        return FAILED
    except (KeyboardInterrupt, Cancelled):
        say(STOPPED)
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        record(error)
        say(f"milgui: {unexpected(error)}\n{where_logged()}")
        return FAILED


def _run(words: list[str], parser: ArgumentParser, commands: dict[str, ArgumentParser]) -> int:
    if not words:
        return _open_window(None, list(commands))
    if len(words) == 1 and words[0] not in commands and not words[0].startswith("-"):
        return _open_window(words[0], list(commands))
    arguments, left_over = parser.parse_known_args(words)
    if left_over and words[0] in commands:  # as in `classify TRAIN --json NEW`
        arguments = commands[words[0]].parse_intermixed_args(words[1:])
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    code = int(arguments.handler(arguments))
    sys.stdout.flush()
    return code


def _replace_missing_streams() -> None:
    """A program that is built without a console has none."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", errors="backslashreplace"))  # noqa: SIM115


def _tune_gc(*, for_window: bool) -> None:
    """Garbage collection during imports and at exit would take a third of a short command."""
    atexit.register(gc.freeze)
    if for_window:
        gc.disable()  # the window collects garbage on a timer
    else:
        gc.set_threshold(500_000)


def _open_window(path: str | None, commands: list[str]) -> int:
    if path is not None and not Path(path).exists():
        raise DataError(f"{path} is neither a file nor a command ({', '.join(commands)}).")
    start_helper(resource("first_runs.json"), [FIRST_METHOD, DEFAULT_METHOD])
    from milgui.gui.launch import launch

    return launch(path)
