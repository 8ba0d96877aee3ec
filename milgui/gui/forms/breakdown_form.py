"""The choice of the bag columns, such as the site, whose values get scores of their own."""

from collections.abc import Iterable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from engine.data.bags import BagSet
from milgui.gui.state.wording import menu_text, tooltip
from milgui.gui.widgets.basics import menu_button
from milgui.gui.widgets.layout import hbox
from .parameter_form import AlignedLabel

_TITLE = "Scores by"
_HELP = (
    "Tick the columns, such as the site, whose values are to get scores of their own. Results "
    "shows them under Breakdown."
)


class BreakdownForm(QWidget):
    """Shows only if the tested bags have such columns. Ticks are kept by the column's name."""

    def __init__(self) -> None:
        super().__init__()
        self._ticked: list[str] = []
        self.columns: dict[str, QAction] = {}
        self.menu = QMenu(self)
        self.button = menu_button(self.menu, tooltip(_HELP))
        self.button.setAccessibleName(_TITLE)
        self.button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        name = AlignedLabel(_TITLE)
        hbox(name, (self.button, 1), on=self, gap=6)
        self.menu.triggered.connect(self._toggle)
        self.hide()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in self._ticked if name in self.columns)

    def names_in(self, tested: BagSet) -> tuple[str, ...]:
        return tuple(name for name in self._ticked if name in tested.bag_columns)

    def set_names(self, names: Iterable[str]) -> None:
        self._ticked = list(names)
        for name, action in self.columns.items():
            action.setChecked(name in self._ticked)
        self.button.setText(menu_text(", ".join(self.names)) or "No column")

    def offer(self, tested: BagSet | None) -> None:
        names = [] if tested is None else list(tested.bag_columns)
        if names != list(self.columns):
            self.menu.clear()
            self.columns = {name: self.menu.addAction(menu_text(name)) for name in names}
            for name, action in self.columns.items():
                action.setCheckable(True)
                action.setData(name)
        self.set_names(self._ticked)
        self.setVisible(bool(names))

    def _toggle(self, action: QAction) -> None:
        others = [name for name in self._ticked if name != action.data()]
        self.set_names([*others, action.data()] if action.isChecked() else others)
