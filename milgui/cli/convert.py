"""`milgui convert IN OUT`."""

from argparse import Namespace
from typing import Any

import numpy as np

from .load_options import add_load_options, load_from


def add_command(subparsers: Any) -> None:
    parser = subparsers.add_parser("convert", help="write a file's bags in another format")
    parser.add_argument("source", metavar="IN")
    parser.add_argument("target", metavar="OUT")
    add_load_options(parser)
    parser.set_defaults(handler=_convert)


def _convert(arguments: Namespace) -> int:
    data = load_from(arguments, arguments.source)
    np.savez(arguments.target, X=data.matrix, offsets=data.offsets, y=np.asarray(data.labels))
    return 0
