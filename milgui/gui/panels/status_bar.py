"""What is going on, how far it is, and how long it may still take."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar

from engine.runtime.time_left import TimeLeft
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.wording import COMPILING, duration
from milgui.gui.widgets.basics import Line, label

_STEPS = 200


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self._queues: Sequence[TaskQueue] = ()
        self._idle_message = ""
        self._estimate: TimeLeft | None = None
        self.message, self.time_left = Line(), label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(200)
        self.progress.setAccessibleName("Progress")
        self.setContentsMargins(8, 0, 8, 0)
        self.addPermanentWidget(self.message, 1)
        self.addPermanentWidget(self.time_left)
        self.addPermanentWidget(self.progress)
        self.cluster = Line(role="title")
        self.cluster.setProperty("tone", "info")
        self.cluster.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.cluster.setContentsMargins(8, 0, 8, 0)
        self.cluster.setMaximumWidth(420)
        self.addPermanentWidget(self.cluster)
        self.cluster.hide()

    def watch(self, queues: Sequence[TaskQueue]) -> None:
        """Shows the first of the queues that is busy."""
        self._queues = queues
        for queue in queues:
            queue.changed.connect(self._refresh)
            queue.polled.connect(self._refresh)
        self._refresh()

    def say(self, text: str) -> None:
        """Shown whenever nothing is running."""
        self._idle_message = text
        self._refresh()

    def show_scheduler(self, address: str) -> None:
        self.cluster.setText(f"Dask cluster: {address}")
        self.cluster.setVisible(bool(address))

    def _refresh(self) -> None:
        queue = next((each for each in self._queues if each.busy), None)
        monitor = queue.monitor if queue else None
        self.progress.setVisible(monitor is not None)
        if queue is None or monitor is None:
            self.message.setText(self._idle_message)
            self.time_left.clear()
            self._estimate = None
            return
        stage = monitor.stage or queue.title
        doing = f"{stage}. {COMPILING}…" if monitor.compiling else f"{stage}…"
        self.message.setText(f"{doing} {queue.note}".rstrip())
        if self._estimate is None or self._estimate.monitor is not monitor:
            self._estimate = TimeLeft(monitor, queue.seconds)
        left, done = self._estimate.update(queue.seconds), self._estimate.done
        self.progress.setRange(0, _STEPS if done else 0)  # an empty range shows as "busy"
        self.progress.setValue(int(done * _STEPS))
        self.time_left.setText(f"about {duration(max(1, round(left)))} left" if left else "")
