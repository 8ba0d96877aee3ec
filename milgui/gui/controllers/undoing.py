"""The Edit menu's Undo and Redo, and the offer to undo a step that was just taken."""

from PySide6.QtGui import QKeySequence

from .controller import Context, Controller


class Undoing(Controller):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        steps = self._session.undo_steps
        self._offered = ""
        self.undo = steps.createUndoAction(self, "&Undo")
        self.redo = steps.createRedoAction(self, "&Redo")
        self.undo.setShortcuts(QKeySequence.StandardKey.Undo)
        self.redo.setShortcuts(QKeySequence.StandardKey.Redo)
        steps.taken.connect(self._offer)
        steps.indexChanged.connect(self._withdraw_offer)

    def _offer(self, sentence: str) -> None:
        self._offered = sentence
        self._notice.say(sentence, offer=("Undo", self.undo.trigger))

    def _withdraw_offer(self) -> None:
        """Its button would now undo another step."""
        if self._offered and self._notice.text == self._offered:
            self._notice.clear()
        self._offered = ""
