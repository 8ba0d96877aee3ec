"""`milgui self-test`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.runtime.safe_write import require_writable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the window's picture")
    parser.set_defaults(handler=_self_test)


def _self_test(arguments: Namespace) -> int:
    if arguments.screenshot:
        require_writable(arguments.screenshot)
    from milgui.gui.self_test import self_test

    return self_test(arguments.screenshot)
