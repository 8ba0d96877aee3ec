"""Questions to the user. None of them blocks: the answer comes by callback."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Role = QMessageBox.ButtonRole
Answer = tuple[str, Role, Callable[[], object] | None]
_UNFIT_FOR_FILE_NAMES = str.maketrans(dict.fromkeys('<>:"/\\|?*\n\r\t', " "))


def ask(parent: QWidget, title: str, question: str, answers: Sequence[Answer]) -> None:
    """The first answer is the default, and the last is also that of Esc."""
    box = QMessageBox(QMessageBox.Icon.Question, title, "", parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    buttons = [box.addButton(text, role) for text, role, _ in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])

    def answered() -> None:
        clicked = box.clickedButton()
        place = next((at for at, each in enumerate(buttons) if each is clicked), -1)
        if effect := answers[place][2]:
            effect()

    box.finished.connect(answered)
    box.open()


def ask_to_write(
    parent: QWidget,
    title: str,
    suggestion: Path,
    kinds: Mapping[str, str],
    chosen: Callable[[Path, str], object],
) -> None:
    """`kinds` maps words to a suffix. `chosen` is given the path and the words that were picked."""
    filters = {f"{words} (*{suffix})": words for words, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, str(suggestion.parent))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    first = next(iter(kinds.values()))
    dialog.setDefaultSuffix(first)
    dialog.selectFile(suggestion.name + first)
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(kinds[filters[name]]))

    def selected(name: str) -> None:
        words = filters.get(dialog.selectedNameFilter(), next(iter(kinds)))
        path = Path(name)
        if path.suffix.lower() in kinds.values():
            chosen(path, words)
            return
        # To Qt, "gamma 0.1" has a suffix already, so it added none and checked the wrong name.
        path = path.with_name(path.name + kinds[words])
        if not path.exists():
            chosen(path, words)
            return
        replace: Answer = ("Replace", Role.DestructiveRole, lambda: chosen(path, words))
        cancel: Answer = ("Cancel", Role.RejectRole, None)
        ask(parent, title, f"{path.name} exists already. Replace it?", [replace, cancel])

    dialog.fileSelected.connect(selected)
    dialog.open()


def ask_to_read(
    parent: QWidget, title: str, folder: Path | None, kind: str, chosen: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(parent, title, str(folder or ""))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([kind, "All files (*)"])
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


def file_stem(*words: str) -> str:
    """A name that every file system accepts, from text that may be the user's."""
    parts = (" ".join(each.translate(_UNFIT_FOR_FILE_NAMES).split())[:50] for each in words)
    return " ".join(parts).strip(". ") or "milgui"
