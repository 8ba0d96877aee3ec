"""Several instances side by side, as their source shows them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QFrame, QListView, QListWidget, QListWidgetItem

from engine.data.bags import BagSet
from engine.runtime.monitor import Monitor
from engine.sources.previews import can_preview, preview_or_excuse
from engine.sources.source import Preview
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.wording import tooltip
from .pixels import as_image

_AT_ONCE = 8  # previews that appear together
_MOST_LETTERS = 200


class Exhibit(NamedTuple):
    bags: BagSet
    row: int  # of their matrix
    caption: str  # of two lines at most


class Gallery(QListWidget):
    """Hidden while it has nothing to show. A source may be slow, so it works in the background."""

    picked = Signal(int)  # a place among the exhibits that it was given

    def __init__(self, name: str, side: int = 72, *, one_row: bool = True) -> None:
        super().__init__()
        self.runner = TaskQueue(self, Policy.INTERACTIVE)
        self._side = side
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setIconSize(QSize(side, side))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._cell = QSize(side + 12, side + 2 * self.fontMetrics().lineSpacing() + 12)
        if one_row:
            self.setFixedHeight(self._cell.height() + 2)
        self.itemClicked.connect(self._pick)
        self.itemActivated.connect(self._pick)
        self.hide()

    def width_for(self, columns: int) -> int:
        return columns * self._cell.width() + self.verticalScrollBar().sizeHint().width() + 8

    def show_exhibits(self, exhibits: Sequence[Exhibit]) -> None:
        """Those whose source has no previews are passed over."""
        self.runner.stop()
        self.clear()
        shown = [(place, each) for place, each in enumerate(exhibits) if can_preview(each.bags)]
        self.setVisible(bool(shown))
        for start in range(0, len(shown), _AT_ONCE):
            some = shown[start : start + _AT_ONCE]
            self.runner.append(
                "Drawing instances",
                partial(_previews, [each for _, each in some]),
                partial(self._add, some),
                lambda error: self.addItem(explain(error)),
            )

    def _add(self, exhibits: list[tuple[int, Exhibit]], previews: list[Preview]) -> None:
        if not self.count():
            self._arrange(as_pictures=any(each.image is not None for each in previews))
        for (place, exhibit), preview in zip(exhibits, previews, strict=True):
            item, text = QListWidgetItem(exhibit.caption), preview.text[:_MOST_LETTERS]
            item.setData(Qt.ItemDataRole.UserRole, place)
            item.setToolTip(tooltip(f"{exhibit.caption}\n{text}"))
            if self.viewMode() == QListView.ViewMode.ListMode:
                item.setText(" ".join(f"{exhibit.caption}: {text}".replace("\n", ", ", 1).split()))
            elif preview.image is not None:
                item.setIcon(self._icon(preview))
                item.setSizeHint(self._cell - QSize(2, 2))
            self.addItem(item)

    def _arrange(self, as_pictures: bool) -> None:
        self.setViewMode(
            QListView.ViewMode.IconMode if as_pictures else QListView.ViewMode.ListMode
        )
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setGridSize(self._cell if as_pictures else QSize())
        self.setWordWrap(not as_pictures)

    def _icon(self, preview: Preview) -> QIcon:
        assert preview.image is not None
        side = round(self._side * self.devicePixelRatioF())
        pixmap = QPixmap.fromImage(as_image(preview.image)).scaled(
            side,
            side,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)  # or it would be tinted
        return icon

    def _pick(self, item: QListWidgetItem) -> None:
        if (place := item.data(Qt.ItemDataRole.UserRole)) is not None:
            self.picked.emit(place)


def _previews(exhibits: list[Exhibit], monitor: Monitor) -> list[Preview]:
    previews = []
    for each in exhibits:
        monitor.check()
        previews.append(preview_or_excuse(each.bags, each.row))
    return previews
