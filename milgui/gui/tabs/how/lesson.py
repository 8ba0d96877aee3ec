"""What the stage asks of each of the three lessons, and the controls that they are built from."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QPushButton, QSlider, QWidget

from engine.runtime.arrays import Ints
from milgui.gui.widgets.basics import label
from milgui.gui.widgets.focus import draw_focus_ring, shows_focus
from milgui.gui.widgets.layout import hbox
from .plane import Plane
from .sketch import Sketch

LegendEntry = tuple[str, str, str]  # a mark, its colour role, and its meaning


class Caption(NamedTuple):
    heading: str
    text: str
    lead: str = ""  # a sentence that stands out, before the text


class Lesson(QWidget):
    """As a widget, it is the lesson's controls. The stage calls on it to draw."""

    settings_changed = Signal()  # the engine must run again
    moved = Signal()  # to another view of the same work
    said = Signal(str)  # why a click did nothing
    title: str
    caption_lines: float  # the room for its words, which is fixed so that the figure stays put

    def __init__(self, sketch: Sketch) -> None:
        super().__init__()
        self.sketch = sketch
        self.is_compiled = False  # whether `work` is now quick enough for the window's thread

    def use(self, sketch: Sketch) -> None:
        """Other bags."""
        self.sketch = sketch

    def work(self) -> Callable[[], Any]:
        """The call to the engine for the present bags and settings. It touches no widget."""
        raise NotImplementedError

    def take(self, outcome: Any) -> None:
        """What `work` returned."""
        raise NotImplementedError

    def caption(self) -> Caption:
        raise NotImplementedError

    def legend(self) -> list[LegendEntry]:
        raise NotImplementedError

    def draw_plane(self, painter: QPainter, plane: Plane) -> None:
        raise NotImplementedError

    def draw_figure(self, painter: QPainter, area: QRectF) -> None:
        """Beside the plane, below the caption."""
        raise NotImplementedError

    def pick(self, bag: int | None) -> None:
        """A click on a bag, or on none."""

    def close_up(self) -> Ints | None:
        """The instances to zoom in on, if any."""
        return None


class _Slider(QSlider):
    """The style draws no focus of its own."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if shows_focus(self):
            with QPainter(self) as painter:
                draw_focus_ring(painter, QRectF(self.rect()))


class ValueSlider(QWidget):
    """A slider over some values, with its name and the present value beside it."""

    changed = Signal()

    def __init__(
        self, name: str, values: Sequence[Any], first: Any, tip: str, form: str = "{:g}"
    ) -> None:
        super().__init__(toolTip=tip)
        self._name, self._values, self._form = name, values, form
        self.words = label()
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setMinimumWidth(50)
        self.slider.setAccessibleName(name)
        self.set_values(values)
        self.set_value(first)
        hbox(self.words, (self.slider, 1), on=self, gap=4)
        self.slider.valueChanged.connect(self._show_value)
        self.slider.valueChanged.connect(self.changed)

    @property
    def value(self) -> Any:
        return self._values[self.slider.value()]

    def set_value(self, value: Any) -> None:
        """It emits nothing, and nor does `set_values`."""
        with QSignalBlocker(self.slider):
            self.slider.setValue(self._values.index(value))
        self._show_value()

    def set_values(self, values: Sequence[Any]) -> None:
        self._values = values
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(values) - 1)
        self._show_value()

    def _show_value(self) -> None:
        """Padded with blanks as wide as a digit, so that the slider stays under the pointer."""
        widest = max(len(self._form.format(each)) for each in self._values)
        text = self._form.format(self.value).ljust(widest, "\N{FIGURE SPACE}")
        self.words.setText(f"{self._name} {text}")


def choice_button(text: str) -> QPushButton:
    """It stays lit while it is the chosen one."""
    choice = QPushButton(text)
    choice.setCheckable(True)
    choice.setProperty("role", "choice")
    return choice


def list_bags(box: QComboBox, sketch: Sketch, chosen: int) -> None:
    with QSignalBlocker(box):
        box.clear()
        for bag, name in enumerate(sketch.bags.ids.tolist()):
            box.addItem(f"Bag {name}", bag)
        box.setCurrentIndex(chosen)
