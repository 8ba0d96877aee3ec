"""The two kinds of help: a command's short page for --help, and every flag for --help-all."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import Any

from engine.methods.resolving import resolve_method
from .help_pages import PAGES, Page
from .layout import paragraph, section
from .methods import settings_section

HELP_FLAGS = ("-h", "--help", "--help-all")


def add_help(parser: ArgumentParser, command: str, method: str | None) -> None:
    """The short page also has the settings of `method`, if the user has named one."""
    page = PAGES[command]
    parser.usage = f"{parser.prog} {page.usage}".strip() + " [flags]" * bool(page.groups)
    parser.description = page.description
    short = partial(_short_page, parser, page, method)
    parser.add_argument("-h", "--help", action=_Show, const=short, help="show the main flags")
    parser.add_argument(
        "--help-all", action=_Show, const=parser.format_help, help="show every flag"
    )


def flags_of(parser: ArgumentParser) -> dict[str, Action]:
    return parser._option_string_actions  # argparse has no public way to list them


class _Show(Action):
    """Prints the text that its `const` makes, and exits."""

    def __init__(self, option_strings: list[str], const: Callable[[], str], **given: Any) -> None:
        super().__init__(option_strings, SUPPRESS, nargs=0, const=const, help=given["help"])

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(self.const().rstrip(), flush=True)
        parser.exit()


def _short_page(parser: ArgumentParser, page: Page, method: str | None) -> str:
    actions = flags_of(parser)
    parts = [f"usage: {parser.usage}", paragraph(page.description)]
    for heading, flags in page.groups.items():
        parts.append(section(heading, [_row(actions[flag]) for flag in flags]))
    if method is not None:
        parts.append(settings_section(resolve_method(method).method))
    if page.examples:
        lines = (f"  # {wish}\n  milgui {words}" for wish, words in page.examples.items())
        parts.append("\n".join(["examples:", *lines]))
    return "\n\n".join([*parts, _where_to_go_on(actions, page)])


def _row(action: Action) -> tuple[str, str]:
    """A flag with what it takes, and the first sentence of its help."""
    words = ", ".join(action.option_strings)
    if action.nargs != 0:
        words += f" {action.metavar or 'CHOICE'}"
    text = (action.help or "").replace("%%", "%").partition(". ")[0]
    if action.choices:
        text += f". One of: {', '.join(action.choices)}"
    return words, text


def _where_to_go_on(actions: dict[str, Action], page: Page) -> str:
    if page.rest:
        rows = [("--help-all", f"every flag: {page.rest}")]
        if "--method" in actions:
            rows.append(("--method NAME --help", "this page with that method's settings"))
        return section("more", [*rows, ("milgui methods", "the methods, and when to use each")])
    shown = {*HELP_FLAGS, *(flag for flags in page.groups.values() for flag in flags)}
    others = [
        action.option_strings[0]
        for action in dict.fromkeys(actions.values())
        if shown.isdisjoint(action.option_strings)
    ]
    if not others:
        return ""
    return f"other flags, which --help-all explains:\n{paragraph(' '.join(others), indent=2)}"
