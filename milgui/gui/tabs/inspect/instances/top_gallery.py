"""The top instances of a bag, or of a class over all bags, as their source shows them."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.inspection.key_instances import KeyInstances
from engine.runtime.arrays import Ints
from milgui.gui.state.wording import class_name
from milgui.gui.widgets.basics import chooser
from milgui.gui.widgets.gallery import Exhibit, Gallery
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.drawing import term

_MOST_SHOWN = 48


class TopGallery(QWidget):
    picked = Signal(object)  # an entry of the ranking

    def __init__(self) -> None:
        super().__init__()
        self.which = chooser("Whose top instances to show")
        self.gallery = Gallery("Gallery of top instances", 92, one_row=False)
        self._keys: KeyInstances | None = None
        self._orders: list[Ints] = []  # for each choice, the entries that it shows
        vbox(self.which, (self.gallery, 1), on=self, gap=4)
        self.which.currentIndexChanged.connect(self._fill)
        self.gallery.picked.connect(self._pick)

    def show_keys(self, keys: KeyInstances | None, sides: tuple[str, str]) -> None:
        """`sides` say what high and low scores speak for, if all scores are for one class."""
        if keys is self._keys:
            return
        self._keys, choices = keys, {} if keys is None else _choices(keys, sides)
        self._orders = [entries[:_MOST_SHOWN] for entries in choices.values()]
        with QSignalBlocker(self.which):
            before = self.which.currentText()
            self.which.clear()
            self.which.addItems(list(choices))
            self.which.setCurrentText(before)
        self._fill()

    def _fill(self) -> None:
        keys, exhibits = self._keys, []
        if keys is not None:
            is_one_bag = (keys.bags == keys.bags[0]).all()
            for entry in self._orders[self.which.currentIndex()].tolist():
                name = keys.name(entry)
                name = f"Instance {name}" if is_one_bag else str(keys.data.ids[keys.bags[entry]])
                caption = f"{name}\n{term(keys.scores[entry])}"
                exhibits.append(Exhibit(keys.data, int(keys.rows[entry]), caption))
        self.gallery.show_exhibits(exhibits)

    def _pick(self, place: int) -> None:
        self.picked.emit(int(self._orders[self.which.currentIndex()][place]))


def _choices(keys: KeyInstances, sides: tuple[str, str]) -> dict[str, Ints]:
    labels, entries = list(dict.fromkeys(keys.labels.tolist())), np.arange(len(keys.rows))
    if len(labels) == 1:
        return {f"Most {sides[0]}": entries, f"Most {sides[1]}": entries[::-1]}
    return {
        f"Most for {class_name(str(label))}": entries[keys.labels == label]
        for label in sorted(labels, key=str)
    }
