"""A choice of three lessons, the stage, and the chosen lesson's controls."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QPushButton, QWidget

from engine.runtime.errors import MilError
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.basics import Line, button
from milgui.gui.widgets.layout import GAP, hbox, vbox
from .citation_lesson import CitationLesson
from .falcon_lesson import FalconLesson
from .famer_lesson import FamerLesson
from .lesson import Lesson, choice_button
from .query_controls import QueryControls
from .sketch import Sketch
from .stage import Stage

_HOW_TO_EDIT = "Drag an instance or a bag. Double-click to add or remove an instance."
_EDITING_TIP = (
    "Edits change only this picture, never the open data. With the keyboard: Space chooses the "
    "next instance, the arrow keys move it, Insert adds one and Delete removes it."
)


class Classroom(QWidget):
    said = Signal(str)

    def __init__(self, sketch: Sketch, tasks: TaskQueue) -> None:
        super().__init__()
        self.sketch, self._tasks, self._has_sketch = sketch, tasks, False
        self._remark = ""  # on which bags these are
        self.stage, self.controls, self.hint = Stage(sketch), QueryControls(), Line(role="small")
        self.citation, self.falcon = (
            CitationLesson(sketch, self.controls),
            FalconLesson(sketch, self.controls),
        )
        self.famer = FamerLesson(sketch)
        self._lessons: tuple[Lesson, ...] = (self.citation, self.falcon, self.famer)
        self.buttons = {each: choice_button(each.title) for each in self._lessons}
        self._switch = QButtonGroup(self)
        self.undo_button = button("Undo", lambda: self.sketch.undo(), "")
        self.reset_button = button("Reset", lambda: self.sketch.reset(), "")
        self.save_button, self.picture_button = (
            QPushButton("Save bags…"),
            QPushButton("Save picture…"),
        )
        self._lay_out()
        self._switch.buttonClicked.connect(self._turn)
        self.controls.changed.connect(self._run_engine)
        self.stage.said.connect(self.said)
        for lesson in self._lessons:
            lesson.settings_changed.connect(self._run_engine)
            lesson.moved.connect(lambda: self.stage.show_lesson(self.stage.lesson))
            lesson.said.connect(self.said)

    @property
    def lesson(self) -> Lesson:
        return self._lessons[self._switch.checkedId()]

    def use(self, sketch: Sketch, remark: str) -> None:
        self._remark = remark
        if sketch is not self.sketch or not self._has_sketch:
            if self._has_sketch:
                self.sketch.changed.disconnect(self._run_engine)
            self.sketch, self._has_sketch = sketch, True
            sketch.changed.connect(self._run_engine)
            self.controls.use(sketch)
            for lesson in self._lessons:
                lesson.use(sketch)
        self._turn()

    def _lay_out(self) -> None:
        for place, each in enumerate(self.buttons.values()):
            self._switch.addButton(each, place)
        self.buttons[self.citation].setChecked(True)
        tools = {
            self.undo_button: f"Take back the last edit. {_EDITING_TIP}",
            self.reset_button: "Put every instance back. Undo brings the edits back.",
            self.save_button: "Save the bags as drawn, in a file that can be opened and run",
            self.picture_button: "Save this step as PNG or SVG",
        }
        for each, tip in tools.items():
            each.setToolTip(tooltip(tip))
        self.hint.setContentsMargins(GAP, 0, 0, 0)
        card = QFrame()
        card.setProperty("role", "card")
        vbox(self.stage, on=card, margin=GAP)
        header = hbox(*self.buttons.values(), (self.hint, 1), *tools, gap=4)
        vbox(header, (card, 1), self.controls, self.falcon, self.famer, on=self, gap=6)
        self.citation.setParent(self)  # it has no controls of its own
        self.citation.hide()

    def _turn(self) -> None:
        lesson = self.lesson
        self.controls.setVisible(lesson is not self.famer)
        self.controls.landmarks.setVisible(lesson is self.falcon)
        for each in (self.falcon, self.famer):
            each.setVisible(each is lesson)
        self._run_engine()

    def _run_engine(self) -> None:
        """At once, so that the picture follows the pointer. Only a first call may compile."""
        lesson, work = self.lesson, self.lesson.work()
        self.undo_button.setEnabled(self.sketch.can_undo)
        self.reset_button.setEnabled(self.sketch.is_edited)
        self.hint.setText("Edited copy. " * self.sketch.is_edited + self._remark + _HOW_TO_EDIT)
        self._tasks.stop()
        if not lesson.is_compiled:
            self._show_nothing(f"Preparing {lesson.title}. The very first time, this compiles it.")
            self._tasks.start(
                "Preparing", lambda _: work(), partial(self._show, lesson), self._fail
            )
            return
        try:
            self._show(lesson, work())
        except MilError as error:
            self._fail(error)

    def _show(self, lesson: Lesson, outcome: object) -> None:
        lesson.is_compiled = True
        lesson.take(outcome)
        lesson.setEnabled(True)
        self.picture_button.setEnabled(True)
        self.stage.show_lesson(lesson)

    def _fail(self, error: BaseException) -> None:
        self._show_nothing(explain(error))

    def _show_nothing(self, reason: str) -> None:
        self.lesson.setEnabled(False)
        self.picture_button.setEnabled(False)
        self.stage.waiting_text = reason
        self.stage.show_lesson(None)
