"""The two pages that only the window has: its settings as they are declared, and its keys."""

from collections.abc import Iterator, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from engine.evaluation.job import CALIBRATE
from engine.evaluation.protocols import FOLDS, GROUPED, REPEATS
from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.targets.registry import TASK
from milgui.gui.forms.held_out_form import INDEX
from milgui.gui.forms.job_options import (
    GENERAL_OPTIONS,
    POSITIVE,
    SCHEDULER,
    THRESHOLD,
    TUNE,
    WANTED_SHARE,
)
from milgui.gui.forms.method_chooser import method_description
from milgui.gui.forms.protocol_form import KINDS
from milgui.gui.state.wording import setting_words
from milgui.locations import resource
from .markdown import escaped, table
from .topics import of_method

_OF_EVALUATION = (
    *(INDEX, FOLDS, REPEATS, GROUPED, TUNE, TASK, POSITIVE, CALIBRATE, THRESHOLD, WANTED_SHARE),
    *(*GENERAL_OPTIONS, SCHEDULER),
)


def settings_page() -> str:
    """It covers the installed plug-ins too, and loads every method."""
    return "\n\n".join(
        [
            "# All settings",
            "## Evaluation",
            table(("Evaluation", "Meaning"), KINDS.values()),
            table(("Setting", "Meaning"), ((each.label, each.help) for each in _OF_EVALUATION)),
            *map(_method_section, METHODS.all()),
        ]
    )


def keys_page(menus: QMenuBar) -> str:
    written = resource("help", "keys.md").read_text(encoding="utf-8")
    return f"{written}\n## Menus\n\n{table(('Keys', 'Effect'), _shortcuts(menus.actions()))}"


def _method_section(method: Method) -> str:
    rows = [
        (each.label, each.help, setting_words(method, each.name, each.default))
        for each in method.parameters
    ]
    settings = table(("Setting", "Meaning", "Default"), rows) if rows else ""
    description = escaped(method_description(method))
    if METHODS.is_ours(method.name):
        description += " [More in the manual]({}#{})".format(*of_method(method))
    return f"## {escaped(method.title)}\n\n{description}\n\n{settings}"


def _shortcuts(actions: Sequence[QAction]) -> Iterator[tuple[str, str]]:
    for action in actions:
        if isinstance(menu := QMenu.menuInAction(action), QMenu):
            yield from _shortcuts(menu.actions())
        elif keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield keys, action.text().replace("&", "").strip("…0123456789 ")
