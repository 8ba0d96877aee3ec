"""Asks where a project's data files have gone, and remembers it."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from engine.storage.data_files import Moves
from engine.storage.project import MissingData
from milgui.gui.state.wording import counted
from milgui.gui.widgets.file_dialogs import ask_for_file, ask_for_folder

_KEY, _MOST_MOVES = "moved_files", 200


def remembered(settings: QSettings) -> dict[Path, Path]:
    with suppress(TypeError, ValueError):  # there are none, or they are damaged
        return {Path(old): Path(new) for old, new in json.loads(str(settings.value(_KEY)))}
    return {}


def remember(settings: QSettings, moves: Moves) -> None:
    """In the settings, since the project may be read-only, or never be saved again."""
    if moves:
        earlier = [move for move in remembered(settings).items() if move[0] not in moves]
        settings.setValue(_KEY, json.dumps([*earlier, *moves.items()][-_MOST_MOVES:], default=str))


def ask_for(
    window: QWidget, error: MissingData, folder: Path | None, found: Callable[[Moves], None]
) -> None:
    missing, title = error.expected, f"Find {error.expected.name}"

    def chosen(place: Path) -> None:
        found({missing: place})

    if missing.suffix:
        ask_for_file(window, title, folder, chosen, f"Files like it (*{missing.suffix})")
    else:
        ask_for_folder(window, title, folder, chosen)


def explanation(missing: list[MissingData]) -> str:
    first, *others = missing
    more = f" {counted(len(others), 'other file')} cannot be used either." if others else ""
    return (
        f"{first}{more} The finished results are open, and saving keeps them. New runs, the "
        "Inspect tab and instance scores need the data."
    )
