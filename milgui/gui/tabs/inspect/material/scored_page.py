"""What the pages share: they wait for every bag's instance scores, and export a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.exports.tables import write_table
from engine.inspection.key_instances import KeyInstances
from engine.inspection.run_scores import telling_outputs
from milgui.gui.state.wording import class_name
from milgui.gui.tabs.inspect.instances.page import WriteFile
from milgui.gui.tabs.inspect.state import InspectState, InspectTask
from milgui.gui.widgets.basics import chooser
from milgui.gui.widgets.file_dialogs import TABLES, ask_to_write, file_stem
from milgui.gui.widgets.plots.drawing import hue

SCORING = "Scoring every bag…"


class ScoredPage(QWidget):
    def __init__(self, state: InspectState, write: WriteFile) -> None:
        super().__init__()
        self._state, self._write = state, write
        self.keys: KeyInstances | None = None
        self.scored_for = chooser(letters=8)  # shown unless a class is known to be the positive one
        self.scored_for.setAccessibleName("Class that a high score speaks for")
        self.scored_for.activated.connect(self._score_again)
        state.began.connect(self.begin)

    def refresh(self) -> None:
        state, code = self._state, self.scored_for.currentData()
        if self.keys is not None:
            self._follow_selection()
        elif state.result and state.bag_index:
            bags = state.result.bags + state.bag_index.first_queried
            state.ask(
                InspectTask.WHOLE_RUN, lambda each, m: each.key_instances(bags, m, code), self._keep
            )

    def _show_keys(self) -> None:
        """Called when `keys` has come, or has become None."""
        raise NotImplementedError

    def _follow_selection(self) -> None:
        raise NotImplementedError

    def _keep(self, keys: KeyInstances | None) -> None:
        self.keys = keys
        self._show_keys()

    def begin(self) -> None:
        result, bag_index = self._state.result, self._state.bag_index
        self.scored_for.clear()
        if result and bag_index:
            for code in telling_outputs(result):
                self.scored_for.addItem(f"For {class_name(bag_index.scored_for(code))}", code)
        self.scored_for.setVisible(self.scored_for.count() > 1)
        self._keep(None)

    def _score_again(self) -> None:
        self._keep(None)
        self.refresh()

    @property
    def _roles(self) -> tuple[str, str]:
        """The colours of high and of low scores."""
        bag_index, code = self._state.bag_index, self.scored_for.currentData()
        if bag_index is None or len(bag_index.classes) != 2 or code is None:
            return "red", "grey"
        group = bag_index.shown.group_of(code)
        return hue(group), hue(1 - group)

    def _legend(self, mark: str) -> list[tuple[str, str, str]]:
        high, low = self._roles
        return [(mark, high, self.scored_for.currentText()), (mark, low, "Against")]

    def _export(self, title: str, rows: Iterable[Sequence[Any]]) -> None:
        source = self._state.session.source
        if source is None:
            return
        folder = source.path.parent if source.path else Path.cwd()

        def save(path: Path, _: str) -> None:
            self._write(path, lambda _: write_table(path, rows, title=title))

        suggestion = folder / file_stem(source.bags.name, title.lower())
        ask_to_write(self, f"Export {title.lower()}", suggestion, TABLES, save)
