"""The slider of something that can be played, and its play button."""

from PySide6.QtCore import QEasingCurve, QRectF, QSignalBlocker, Qt, QTimeLine
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider, QStyle, QStyleOptionSlider

from .basics import button
from .focus import draw_focus_ring, shows_focus
from .theme import Themed, icon

_PAGES = 10  # presses of Page Down, from end to end


class PlayerSlider(QSlider, Themed):
    """It jumps to a click. Space presses the play button, and moving the slider pauses."""

    def __init__(self, name: str, verb: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.seconds = 0.0  # to play from end to end
        self._verb, self.play_button = verb, button(verb, self._play_or_pause, "")
        self.play_button.setMinimumWidth(90)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(self.fontMetrics().height() + 10)
        self._clock = QTimeLine(parent=self, updateInterval=30)
        self._clock.setEasingCurve(QEasingCurve.Type.Linear)
        self._clock.frameChanged.connect(self.setValue)
        self._clock.stateChanged.connect(self.restyle)
        self.actionTriggered.connect(self.pause)
        self.restyle()

    @property
    def playing(self) -> bool:
        return self._clock.state() == QTimeLine.State.Running

    def load(self, last: int, position: int, seconds: float) -> None:
        """Sets up a recording with positions from 0 to `last`, without emitting `valueChanged`."""
        self.pause()
        self.seconds = seconds
        with QSignalBlocker(self):
            self.setMaximum(last)
            self.setValue(position)
        for control in (self, self.play_button):
            control.setEnabled(last > 0)

    def pause(self) -> None:
        self._clock.stop()

    def restyle(self) -> None:
        self.play_button.setText("Pause" if self.playing else self._verb)
        self.play_button.setIcon(icon("pause" if self.playing else "run"))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if shows_focus(self):
            with QPainter(self) as painter:
                draw_focus_ring(painter, QRectF(self.rect()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.play_button.click()
        else:
            self.setPageStep(max(2, self.maximum() // _PAGES))
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt's own slider would only move a page towards the click."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.pause()
            self.setSliderDown(True)
            self.setValue(self._value_at(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(self._value_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def _value_at(self, x: float) -> int:
        """The value that puts the middle of the handle there."""
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        slider, part = QStyle.ComplexControl.CC_Slider, QStyle.SubControl.SC_SliderHandle
        handle = self.style().subControlRect(slider, option, part, self).width()
        along, track = round(x - handle / 2), self.width() - handle
        return QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, track)

    def _play_or_pause(self) -> None:
        if self.playing:
            self.pause()
            return
        self.setValue(self.value() % self.maximum())  # from the end, it starts again
        self._clock.setFrameRange(self.value(), self.maximum())
        self._clock.setDuration(1 + int(1000 * self.seconds * (1 - self.value() / self.maximum())))
        self._clock.start()
