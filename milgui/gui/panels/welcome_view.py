"""The empty window: the samples, a place to drop a file, and the recent projects."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QWidget,
)

from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.basics import Card, action_button, button, label, note
from milgui.gui.widgets.layout import SPACE, flexible, hbox, vbox
from milgui.gui.widgets.theme import icon
from milgui.samples import SAMPLES

_CARDS_IN_A_ROW = 3


class WelcomeView(QWidget):
    project_chosen = Signal(object)  # a Path

    def __init__(
        self, open_sample: Callable[[str], None], open_file: QAction, open_folder: QAction
    ) -> None:
        super().__init__()
        self.sample_buttons = {
            name: button(f"Try {sample.title}", partial(open_sample, name), "primary")
            for name, sample in SAMPLES.items()
        }
        self.open_button = action_button(open_file, text="Open a file…")
        self.folder_button = action_button(open_folder, text="Open a folder…")
        self.help_button = QToolButton(autoRaise=True)
        self.help_button.setText("New to this? What bags and instances are")
        self.help_button.setProperty("role", "disclosure")
        logo = label()
        logo.setPixmap(icon("milgui").pixmap(QSize(56, 56), 2))
        title = label("Multiple-instance learning", "hero")
        motto = label("Classify bags of instances, and watch how the answer is found.", "muted")
        heading = hbox(SPACE, logo, vbox(title, motto, gap=0), SPACE, gap=16)
        samples = QGridLayout()
        for place, name in enumerate(SAMPLES):
            row, column = divmod(place, _CARDS_IN_A_ROW)
            samples.addWidget(self._sample_card(name), row, column)
            samples.setColumnStretch(column, 1)
        self.projects = QListWidget()
        self.projects_card = self._projects_card()
        own_work = hbox((self._drop_target(), 2), (self.projects_card, 1))
        ways_in = (samples, own_work, hbox(SPACE, self.help_button, SPACE))
        content = QWidget(maximumWidth=1100)
        vbox((None, 2), heading, *ways_in, (None, 3), on=content, gap=12)
        hbox(SPACE, (content, 100), SPACE, on=self)

    def show_projects(self, paths: Sequence[Path]) -> None:
        self.projects.clear()
        for path in paths:
            item = QListWidgetItem(f"{path.stem}  ·  {path.parent}", self.projects)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(tooltip(str(path)))
        self.projects_card.setVisible(bool(paths))

    def _projects_card(self) -> Card:
        self.projects.setProperty("role", "flat")
        self.projects.setAccessibleName("Recent projects")
        self.projects.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.projects.setCursor(Qt.CursorShape.PointingHandCursor)
        self.projects.itemClicked.connect(self._choose_project)
        self.projects.itemActivated.connect(self._choose_project)
        return Card("Recent projects", (flexible(self.projects), 1))

    def _choose_project(self, item: QListWidgetItem) -> None:
        self.project_chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))

    def _sample_card(self, name: str) -> Card:
        description = label(SAMPLES[name].description, "muted", wrap=True)
        description.setAlignment(Qt.AlignmentFlag.AlignTop)
        run = note(str(SAMPLES[name].run))
        card = Card(
            SAMPLES[name].title, (description, 1), hbox((run, 1), self.sample_buttons[name])
        )
        card.title.setProperty("role", "heading")
        card.body.setContentsMargins(14, 10, 14, 10)
        card.body.setSpacing(8)
        return card

    def _drop_target(self) -> QFrame:
        target = QFrame()
        target.setProperty("role", "drop")
        title = label("Or drop your own data anywhere in this window", "title", centred=True)
        formats = "CSV, Excel, ARFF, MATLAB, NumPy or HDF5, or a folder with a file for each bag"
        buttons = hbox(SPACE, self.open_button, self.folder_button, SPACE)
        vbox(title, label(formats, "muted", wrap=True, centred=True), buttons, on=target, margin=16)
        return target
