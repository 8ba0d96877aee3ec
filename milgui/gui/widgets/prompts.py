"""Dialogs and questions. None of them blocks: the answer comes by callback."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QInputDialog,
    QLabel,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from .layout import GAP, Part, vbox

Role = QMessageBox.ButtonRole
Answer = tuple[str, Role, Callable[[], object] | None]


CANCEL: Answer = ("Cancel", Role.RejectRole, None)


class ReadingDialog(QDialog):
    """Something to read, above a Close button."""

    def __init__(self, parent: QWidget, title: str, size: QSize, *parts: Part) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.buttons.rejected.connect(self.reject)
        vbox(*parts, self.buttons, on=self, margin=GAP + 4)
        self.resize(self.screen().availableSize().boundedTo(size))


def fixed_width_text(name: str, text: str) -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, plainText=text)
    box.setAccessibleName(name)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return box


def ask_for_text(
    parent: QWidget, title: str, question: str, answered: Callable[[str], object], text: str = ""
) -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(answered)
    dialog.open()


def confirm(
    parent: QWidget, title: str, question: str, verb: str, effect: Callable[[], object]
) -> None:
    ask(parent, title, question, [(verb, Role.AcceptRole, effect), CANCEL])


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
