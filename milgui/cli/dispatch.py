"""Starts the command or the window, and turns what goes wrong into a message and an exit code."""

import atexit
import gc
import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from engine.methods.registry import DEFAULT_METHOD, FIRST_METHOD
from engine.runtime.compiled.ahead import start_helper
from engine.runtime.errors import Cancelled, DataError, MilError
from engine.runtime.safe_write import require_writable
from milgui import __version__
from milgui.locations import resource
from milgui.log_file import OUT_OF_MEMORY, log_crashes, record, unexpected, where_logged
from . import convert, info, scoring, study
from .interrupts import INTERRUPTED, STOPPED
from .load_options import add_source_settings
from .terminal import say

FAILED, BAD_INPUT = 1, 2


def dispatch(argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _replace_missing_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow encoding must not lose a run
    command = next((word for word in words if word[:1] != "-"), "")
    if argv is None and command in ("evaluate", "classify"):
        _compile_ahead(words)  # before the parser, which takes long to load the methods
    parser, commands = _parser(command)
    if argv is None:  # this is the whole program
        log_crashes()
        opens_window = not words or words[0] not in commands or words[0] == "self-test"
        _tune_gc(for_window=opens_window)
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


def _compile_ahead(words: list[str]) -> None:
    peek = ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("--method", nargs="?", default=DEFAULT_METHOD)
    start_helper(resource("first_runs.json"), [peek.parse_known_args(words)[0].method])


def _tune_gc(*, for_window: bool) -> None:
    """Garbage collection during imports and at exit would take a third of a short command."""
    atexit.register(gc.freeze)
    if for_window:
        gc.disable()  # the window collects garbage on a timer
    else:
        gc.set_threshold(500_000)


def _parser(command: str) -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    parser = ArgumentParser(
        prog="milgui",
        usage="milgui [FILE]\n       milgui COMMAND ...",
        description="Multiple-instance learning. With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"milgui {__version__}")
    commands = parser.add_subparsers(prog="milgui", metavar="COMMAND", required=True)
    info.add_command(commands)
    scoring.add_commands(commands, command)
    study.add_command(commands, command)
    convert.add_command(commands)
    check = commands.add_parser("self-test", help="drive the window through a checked sample run")
    check.add_argument("--screenshot", type=Path, metavar="PNG", help="save the window's picture")
    check.set_defaults(handler=_self_test)
    if command in commands.choices:  # only then, since it imports the installed plug-ins
        add_source_settings(commands.choices[command])
    return parser, dict(commands.choices)


def _open_window(path: str | None, commands: list[str]) -> int:
    if path is not None and not Path(path).exists():
        raise DataError(f"{path} is neither a file nor a command ({', '.join(commands)}).")
    start_helper(resource("first_runs.json"), [FIRST_METHOD, DEFAULT_METHOD])
    from milgui.gui.launch import launch

    return launch(path)


def _self_test(arguments: Namespace) -> int:
    if arguments.screenshot:
        require_writable(arguments.screenshot)
    from milgui.gui.self_test import self_test

    return self_test(arguments.screenshot)
