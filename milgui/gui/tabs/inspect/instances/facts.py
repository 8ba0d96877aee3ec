"""An instance that no source can show: its carried text, and its most unusual features."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.data.bags import BagSet
from engine.inspection.instance_facts import UnusualFeature, carried_text, unusual_features
from engine.sources.previews import can_preview
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.widgets.basics import Line
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.drawing import number
from milgui.gui.widgets.tables import TextTable

_TEXT_LINES = 3
_N_FEATURES = 4


class InstanceFacts(QWidget):
    """Hidden where there is a preview. Values may be on disk, so it works in the background."""

    def __init__(self) -> None:
        super().__init__()
        self.runner = TaskQueue(self, Policy.INTERACTIVE)
        self.title = Line(role="muted")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Text of the instance")
        self.text.setAcceptDrops(False)  # a dropped file is for the window
        self.text.viewport().setAcceptDrops(False)
        self.text.setFixedHeight((_TEXT_LINES + 1) * self.fontMetrics().height())
        self.features = TextTable("Most unusual features")
        self.features.setToolTip(
            "How far the instance lies from the mean of all instances, in standard deviations"
        )
        vbox(self.title, self.text, self.features, on=self, gap=4)
        self.hide()

    def show_instance(self, bags: BagSet, row: int, name: str) -> None:
        if can_preview(bags):
            self.clear()
            return
        self.runner.start(
            "Describing the instance",
            lambda _: unusual_features(bags, row, _N_FEATURES),
            lambda features: self._show(name, carried_text(bags, row), features),
            lambda _: self._show(name, carried_text(bags, row), []),
        )

    def clear(self) -> None:
        self.runner.stop()
        self.hide()

    def _show(self, name: str, texts: dict[str, str], features: list[UnusualFeature]) -> None:
        self.title.setText(f"Instance {name}")
        self.text.setPlainText("\n".join(f"{title}: {text}" for title, text in texts.items()))
        self.text.setVisible(bool(texts))
        rows = [
            (each.name, number(each.value), number(each.mean), _signed(each.deviations))
            for each in features
        ]
        self.features.show_rows(("Unusual\nfeature", "Value", "Mean", "Deviations"), rows)
        self.features.fit_height(len(rows))
        self.features.setVisible(bool(rows))
        self.setVisible(bool(texts or rows))


def _signed(value: float) -> str:
    return f"{value:+.1f}".replace("-", "−")
