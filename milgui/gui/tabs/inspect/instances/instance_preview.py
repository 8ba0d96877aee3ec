"""One instance as its source shows it, such as a sentence or a patch of a picture."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.data.bags import BagSet
from engine.sources.previews import has_source, preview_of
from engine.sources.source import Preview
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.widgets.basics import Line
from milgui.gui.widgets.layout import SPACE, hbox, vbox
from milgui.gui.widgets.pixels import ImageView

_IMAGE_SIDE = 128  # pixels
_TEXT_LINES = 4


class InstancePreview(QWidget):
    """Hidden for bags without a source. A source may be slow, so it runs in the background."""

    def __init__(self) -> None:
        super().__init__()
        self.runner = TaskQueue(self, Policy.INTERACTIVE)
        self.title, self.image = Line(role="muted"), ImageView("The instance")
        self.image.setFixedSize(_IMAGE_SIDE, _IMAGE_SIDE)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Preview of the instance")
        self.text.setAcceptDrops(False)  # a dropped file is for the window
        self.text.viewport().setAcceptDrops(False)
        self.text.setFixedHeight((_TEXT_LINES + 1) * self.fontMetrics().height())
        hbox(self.image, (vbox(self.title, self.text, SPACE, gap=4), 1), on=self)
        self.hide()

    def show_instance(self, bags: BagSet, row: int, name: str) -> None:
        if not has_source(bags):
            self.clear()
            return
        self.runner.start(
            "Drawing the instance",
            lambda _: preview_of(bags, row),
            lambda preview: self._show(preview, name),
            lambda error: self._show(Preview(f"No preview. {explain(error)}"), name),
        )

    def clear(self) -> None:
        self.runner.stop()
        self.hide()

    def _show(self, preview: Preview | None, name: str) -> None:
        self.setVisible(preview is not None)
        if preview is None:
            return
        self.title.setText(f"Instance {name}")
        self.text.setPlainText(preview.text)
        self.text.setVisible(bool(preview.text))
        self.image.setVisible(preview.image is not None)
        self.image.show_pixels(preview.image)
