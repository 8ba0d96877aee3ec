"""Commands, and the menus that list them."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu


def action(
    owner: QObject,
    text: str,
    effect: Callable[[], object],
    keys: QKeySequence.StandardKey | str = "",
    tip: str = "",
) -> QAction:
    made = QAction(text, owner, toolTip=tip)
    made.setShortcut(keys)
    made.triggered.connect(lambda: effect())  # without Qt's `checked` argument
    return made


def fill_menu(menu: QMenu, *groups: Sequence[QAction | QMenu]) -> QMenu:
    """Adds the entries, with a line between the groups."""
    for group in groups:
        if not menu.isEmpty():
            menu.addSeparator()
        menu.addActions([each.menuAction() if isinstance(each, QMenu) else each for each in group])
    return menu
