"""Makes the parser for a command line, with no more flags than that line needs.

A method's flags come from its declaration, and importing every method takes over a second.
"""

import re
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name

from engine.methods.registry import DEFAULT_METHOD, METHODS, WEKA_METHOD
from milgui import __version__
from .help import add_help, flags_of
from .help_pages import PAGES
from .load_options import add_source_settings
from .method_options import add_method_settings

# What adds each command's arguments. Only the chosen command is imported.
_ADDERS = {
    "info": "info:add_arguments",
    "methods": "methods:add_arguments",
    "evaluate": "scoring:add_evaluate_arguments",
    "train": "train_command:add_arguments",
    "classify": "scoring:add_classify_arguments",
    "study": "study:add_arguments",
    "convert": "convert:add_arguments",
    "self-test": "self_test:add_arguments",
}
WITH_ONE_METHOD = ("evaluate", "train", "classify")
_FLAG = re.compile(r"--?[^\W\d][^=]*")  # and not a negative number
_FIRST_STEPS = """\
examples:
  milgui                        open the window
  milgui evaluate sample:musk1  score a method on a sample
  milgui evaluate --help        a command's main flags, with examples"""

Parsers = tuple[ArgumentParser, dict[str, ArgumentParser]]  # the program's, and each command's


def method_named_in(words: Sequence[str]) -> str | None:
    peek = ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("--method", nargs="?")
    return WEKA_METHOD if "--weka" in words else peek.parse_known_args(words)[0].method


def parsers_for(command: str, words: Sequence[str]) -> Parsers:
    """With only the named method's flags, if the line has no others."""
    named = method_named_in(words) if command in WITH_ONE_METHOD else None
    chosen = named or DEFAULT_METHOD
    parser, commands = parsers(command, [chosen] if chosen in METHODS else [], named)
    if command not in commands:
        return parser, commands
    typed = {found[0] for word in words if (found := _FLAG.match(word))}
    if "--help-all" not in typed and typed <= flags_of(commands[command]).keys():
        return parser, commands
    return parsers(command, METHODS, named)


def parsers(command: str, methods: Iterable[str] = METHODS, named: str | None = None) -> Parsers:
    """Only `command` gets its arguments, among them the settings of `methods` if it takes any."""
    parser = ArgumentParser(
        prog="milgui",
        usage="milgui [FILE]\n       milgui COMMAND ...",
        description="Multiple-instance learning. With no command, opens the window.",
        epilog=_FIRST_STEPS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"milgui {__version__}")
    commands = parser.add_subparsers(
        title="commands", prog="milgui", metavar="COMMAND", required=True
    )
    for name, page in PAGES.items():
        commands.add_parser(name, help=page.summary, add_help=False)
    if chosen := commands.choices.get(command):
        add_help(chosen, command, named)
        resolve_name(f"{__package__}.{_ADDERS[command]}")(chosen)
        add_method_settings(chosen, methods)
        add_source_settings(chosen)
    return parser, dict(commands.choices)
