"""The options of `load` that are not about a column's role."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QSpinBox, QWidget

from engine.data.schema import UsedSource
from engine.formats.option_kinds import Kind
from engine.formats.options import (
    BAG_ROLES,
    LOAD_OPTIONS,
    NO_COLUMN,
    NO_SOURCE,
    Options,
    Role,
    label_tables,
    training_schema,
)
from engine.sources.registry import SOURCES, source_parameters
from milgui.gui.forms.parameter_form import ParameterForm
from milgui.gui.state.wording import menu_text, tooltip
from milgui.gui.widgets.basics import button, chooser, label
from milgui.gui.widgets.file_dialogs import ask_for_file, ask_for_folder
from milgui.gui.widgets.layout import hbox
from .advice import GIVE_AWAY_TITLE, TITLES

_AUTOMATIC = ("Automatic", None)
# The options that are chosen from a list. One that offers nothing shows once the file has choices.
_CHOICES = {
    name: dict(option.offers)
    for name, option in LOAD_OPTIONS.items()
    if name not in list(Role) and (option.offers or option.allowed or option.kind == Kind.TEXT)
}
_FOR_FEATURES = {"transposed", "padding", "bag_axis", "index_base", "slides"}
_FOR_TABLES = {"header", "delimiter", "decimal", "encoding", "missing", "skip_rows"}
_PER_ROW = 4
_NUMBER = QRegularExpression(r"-?\d*[.,]?\d*([eE][-+]?\d{0,2})?")


class ReadingForm(QWidget):
    changed = Signal()
    column_chosen = Signal(str, str)  # an option that gives a role, and the column's key
    give_aways_settled = Signal(str, object)  # ignore or keep, and the columns' keys

    def __init__(self, options: dict[str, Any], folder: Path) -> None:
        super().__init__()
        self.source_settings = ParameterForm()  # which the dialog places
        self._source_name: str | None = None
        self._given_settings = {n: value for n, value in options.items() if n not in LOAD_OPTIONS}
        self.source_settings.hide()
        self.source_settings.changed.connect(self.changed)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._placed: dict[str, tuple[QWidget, QWidget]] = {}  # by option: its name and control
        self._slides = options.get("slides")
        self._needs_scale = "microns_per_pixel" in options
        self._give_aways: tuple[str, ...] = ()
        self._labels = label_tables(options.get("labels"))
        self.column_boxes: dict[str, QComboBox] = {}
        self.setting_boxes: dict[str, QComboBox] = {}
        self.boxes: dict[str, QComboBox] = {}
        for option, choices in _CHOICES.items():
            chosen = options.get(option)
            if option == "source" and SOURCES:
                choices = {each.title: each.name for each in SOURCES.all()} | {"None": NO_SOURCE}
            if chosen is not None and chosen not in choices.values():
                choices = {**choices, str(chosen): chosen}
            if choices:
                self._add_box(option, choices, chosen)
        self.skip_rows = QSpinBox(minimum=-1, maximum=10**6)
        self.skip_rows.setSpecialValueText(_AUTOMATIC[0])
        self.skip_rows.setValue(options.get("skip_rows", -1))
        self.skip_rows.valueChanged.connect(self.changed)
        self._place("skip_rows", self.skip_rows)
        self.label_above = QLineEdit(str(options.get("label_above", "")), placeholderText="Not set")
        self.label_above.setValidator(QRegularExpressionValidator(_NUMBER, self))
        self.label_above.textChanged.connect(self.changed)
        self._place("label_above", self.label_above)
        ask = partial(ask_for_file, self, "Choose the table of labels", folder)
        self.labels_button = button("Choose…", partial(ask, partial(self._set_labels, False)))
        self.add_labels_button = button("Add…", partial(ask, partial(self._set_labels, True)))
        self.add_labels_button.setAccessibleName("Add a label table")
        self.add_labels_button.setToolTip("Join one more table, such as one about the patients")
        tables = QWidget()
        hbox((self.labels_button, 1), self.add_labels_button, on=tables)
        for each in (self.labels_button, self.add_labels_button):
            each.setAutoDefault(False)
        self.labels_button.setAccessibleName(TITLES["labels"])
        self._place("labels", tables)
        self._show_labels()
        ask = partial(ask_for_folder, self, "Choose the folder of slides", folder, self._set_slides)
        self.slides_button = button(Path(self._slides).name if self._slides else "Choose…", ask)
        self.slides_button.setAutoDefault(False)
        self._place("slides", self.slides_button)
        self.microns = QLineEdit(str(options.get("microns_per_pixel", "")))
        self.microns.setPlaceholderText("As the files say")
        self.microns.setValidator(QRegularExpressionValidator(_NUMBER, self))
        self.microns.textChanged.connect(self.changed)
        self._place("microns_per_pixel", self.microns)
        if (like := options.get("like")) is not None:  # whose encoder may have to be found again
            self.show_source(training_schema(Options(like=like)).source, self._given_settings)

    def options(self) -> dict[str, Any]:
        chosen = {option: box.currentData() for option, box in self.boxes.items()}
        chosen["labels"] = self._labels if self._labels[1:] else next(iter(self._labels), None)
        chosen["skip_rows"] = self.skip_rows.value() if self.skip_rows.value() >= 0 else None
        chosen["slides"] = self._slides
        for option, edit in (
            ("label_above", self.label_above),
            ("microns_per_pixel", self.microns),
        ):
            with suppress(ValueError):  # empty, or still being typed
                chosen[option] = float(edit.text().replace(",", "."))
        if chosen.get("source") in (None, self._source_name):
            chosen |= self._given_settings | self.source_settings.values()
        return {option: value for option, value in chosen.items() if value is not None}

    def show_source(self, used: UsedSource | None, given: dict[str, Any] | None = None) -> None:
        """Offers the settings of the source that read the files, if one did."""
        name = used.name if used and used.name in SOURCES else None
        if name == self._source_name:
            return
        self._source_name, self._given_settings = name, {}
        self.source_settings.set_parameters(SOURCES[name].parameters if name else ())
        self.source_settings.set_values({**used.settings, **(given or {})} if used else {})
        self.source_settings.setVisible(name is not None)
        for spin in self.source_settings.findChildren(QSpinBox):
            spin.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
        self._arrange()

    def ask_for_scale(self, is_needed: bool) -> None:
        """It is for coordinates in micrometres."""
        if is_needed != self._needs_scale:
            self._needs_scale = is_needed
            self._arrange()

    def offer(self, option: str, choices: tuple[str, ...]) -> None:
        """Let the user pick among what the file holds, such as its sheets."""
        if option in (Role.BAG, *BAG_ROLES) and choices:
            self._offer_columns(option, choices)
        if option == Role.IGNORE and choices:
            self._offer_give_aways(choices)
        if option not in LOAD_OPTIONS and option in source_parameters() and choices:
            self._offer_setting(option, choices)
        if option not in _CHOICES or _CHOICES[option] or not choices:
            return
        if option not in self.boxes:
            self._add_box(option, {}, None)
        for choice in choices:
            value = int(choice) if LOAD_OPTIONS[option].kind == Kind.COUNT else choice
            if self.boxes[option].findData(value) < 0:
                self.boxes[option].addItem(choice, value)

    def _offer_columns(self, option: str, choices: tuple[str, ...]) -> None:
        if option not in self.column_boxes:
            new = self.column_boxes[option] = chooser(letters=10)
            new.setPlaceholderText("Choose…")
            new.activated.connect(lambda: self.column_chosen.emit(option, new.currentData()))
            self._place(option, new)
        box = self.column_boxes[option]
        box.clear()
        for choice in choices:
            box.addItem(choice, choice)
        if option not in (Role.BAG, Role.TIME):
            box.addItem(f"No {option}", NO_COLUMN)
        box.setCurrentIndex(-1)

    def _offer_setting(self, name: str, choices: tuple[str, ...]) -> None:
        """A source asks before its own controls are on show, such as which column is its."""

        def chosen() -> None:
            self._given_settings[name] = self.setting_boxes[name].currentData()
            self.source_settings.set_values(self.source_settings.values() | self._given_settings)
            self.changed.emit()

        if (box := self.setting_boxes.get(name)) is None:
            box = self.setting_boxes[name] = chooser(letters=10)
            box.setPlaceholderText("Choose…")
            box.activated.connect(chosen)
            self._place(name, box, source_parameters()[name].label)
        box.clear()
        for choice in choices:
            box.addItem(choice, choice)
        box.setCurrentIndex(-1)

    def _offer_give_aways(self, keys: tuple[str, ...]) -> None:
        self._give_aways = keys
        if Role.IGNORE not in self.column_boxes:
            new = self.column_boxes[Role.IGNORE] = chooser(letters=10)
            new.setPlaceholderText("Choose…")
            new.addItem("Ignore it", Role.IGNORE.value)
            new.addItem("Keep as a feature", Role.FEATURE.value)
            new.activated.connect(
                lambda: self.give_aways_settled.emit(new.currentData(), self._give_aways)
            )
            self._place(Role.IGNORE, new, GIVE_AWAY_TITLE)
        self.column_boxes[Role.IGNORE].setCurrentIndex(-1)

    def _add_box(self, option: str, choices: dict[str, Any], chosen: Any) -> None:
        box = self.boxes[option] = chooser(letters=10)
        unset = ("Ask", None) if option == "missing" else _AUTOMATIC
        for title, value in [unset, *choices.items()]:
            box.addItem(title, value)
        box.setCurrentIndex([None, *choices.values()].index(chosen))
        box.currentIndexChanged.connect(self.changed)
        self._place(option, box)

    def _place(self, option: str, control: QWidget, title: str = "") -> None:
        title = title or TITLES[option]
        control.setAccessibleName(title)
        control.setToolTip(tooltip((LOAD_OPTIONS.get(option) or source_parameters()[option]).help))
        self._placed[option] = label(title, "muted"), control
        self._arrange()

    def _arrange(self) -> None:
        """Only the options that can apply are shown."""
        source = SOURCES.get(self._source_name or "")
        idle = (
            set()
            if source is None and (self._slides or self._needs_scale)
            else {"microns_per_pixel"}
        )
        if source is not None:
            idle |= _FOR_FEATURES if source.lists else _FOR_FEATURES | _FOR_TABLES
        shown = [option for option in self._placed if option not in idle]
        for option, pair in self._placed.items():
            row, place = divmod(shown.index(option) if option in shown else 0, _PER_ROW)
            for column, widget in enumerate(pair, 2 * place):
                self._grid.addWidget(widget, row, column)
                widget.setVisible(option in shown)
            self._grid.setColumnStretch(2 * place + 1, 1)

    def _set_slides(self, folder: Path) -> None:
        self._slides = folder
        self.slides_button.setText(menu_text(folder.name))
        self._arrange()
        self.changed.emit()

    def _set_labels(self, adding: bool, path: Path) -> None:
        self._labels = list(dict.fromkeys([*self._labels * adding, path]))
        self._show_labels()
        self.changed.emit()

    def _show_labels(self) -> None:
        names = [path.name for path in self._labels]
        title = f"{len(names)} tables" if names[1:] else next(iter(names), "Choose…")
        self.labels_button.setText(menu_text(title))
        self.labels_button.setToolTip(tooltip(", ".join(names)) if names else "")
        self.add_labels_button.setVisible(bool(names))
