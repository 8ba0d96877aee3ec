"""The help pages as HTML. Settings come from their declarations, and shortcuts from the menus."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from engine.evaluation.job import CALIBRATE
from engine.evaluation.protocols import FOLDS, GROUPED, REPEATS
from engine.methods.contract.method import Method
from engine.methods.registry import families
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

BAGS = "Bags and instances"
FIRST_RUN = "A first run"
VOTERS = "References and citers"
KERNELS = "Kernels"
SETTINGS = "Methods and settings"
EVALUATION = "Evaluation"
KEYS = "Keyboard"
TITLES = (BAGS, FIRST_RUN, VOTERS, KERNELS, SETTINGS, EVALUATION, KEYS)
_WRITTEN = {BAGS: "bags", FIRST_RUN: "first-run", VOTERS: "voters", KERNELS: "kernels"}


def written(name: str) -> str:
    return resource("help", f"{name}.html").read_text(encoding="utf-8")


def page(title: str, menus: QMenuBar) -> str:
    if title == SETTINGS:
        body = "".join(_family(*each) for each in families().items())
    elif title == EVALUATION:
        body = written("evaluation") + _evaluation()
    elif title == KEYS:
        body = f"{written('keys')}<h3>Menus</h3>{_table(_shortcuts(menus.actions()))}"
    else:
        body = written(_WRITTEN[title])
    return f"<h2>{title}</h2>{body}"


def _family(name: str, methods: Sequence[Method]) -> str:
    """Each setting once, with the methods that have it unless all do."""
    anchors = "".join(f'<a name="{each.name}"></a>' for each in methods)
    text = f"<h3>{anchors}{name}</h3>"
    text += _table((each.title, escape(method_description(each))) for each in methods)
    rows = []
    for parameter in dict.fromkeys(each for method in methods for each in method.parameters):
        owners = [method for method in methods if parameter in method.parameters]
        default = setting_words(owners[0], parameter.name, parameter.default)
        note = f"Default: {default}."
        if len(owners) < len(methods):
            note += f" {', '.join(each.label for each in owners)} only."
        rows.append((parameter.label, f"{escape(parameter.help)} <small>{escape(note)}</small>"))
    return f"{text}<hr>{_table(rows)}"


def _evaluation() -> str:
    settings = (
        INDEX,
        FOLDS,
        REPEATS,
        GROUPED,
        TUNE,
        TASK,
        POSITIVE,
        CALIBRATE,
        THRESHOLD,
        WANTED_SHARE,
        *GENERAL_OPTIONS,
        SCHEDULER,
    )
    kinds = _table((name, escape(meaning)) for name, meaning in KINDS.values())
    return f"{kinds}<h3>Settings</h3>{_table((e.label, escape(e.help)) for e in settings)}"


def _shortcuts(actions: Sequence[QAction]) -> Iterator[tuple[str, str]]:
    for action in actions:
        if isinstance(menu := QMenu.menuInAction(action), QMenu):
            yield from _shortcuts(menu.actions())
        elif keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield keys, escape(action.text().replace("&", "").strip("…0123456789 "))


def _table(rows: Iterable[tuple[str, str]]) -> str:
    """Each row is a name in plain text and its meaning in HTML."""
    cells = (f'<td width="170"><b>{escape(name)}</b></td><td>{words}</td>' for name, words in rows)
    return f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>"
