"""The steps that Undo takes back: those that would otherwise lose finished work."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

MOST_STEPS = 20  # each can hold results and their data in memory


class _Step(QUndoCommand):
    def __init__(self, name: str, do: Callable[[], None], undo: Callable[[], None]) -> None:
        super().__init__(name)
        self._do, self._undo = do, undo

    def redo(self) -> None:
        self._do()

    def undo(self) -> None:
        self._undo()


class UndoSteps(QUndoStack):
    taken = Signal(str)  # a sentence about the new step, to be shown beside an Undo button

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setUndoLimit(MOST_STEPS)

    def take(
        self, name: str, sentence: str, do: Callable[[], None], undo: Callable[[], None]
    ) -> None:
        """Calls `do`. The step's `name` follows "Undo" in the menu."""
        self.push(_Step(name, do, undo))
        self.taken.emit(sentence)
