"""The choice of what to classify: one bag, the whole set, a second file, or a given split."""

from dataclasses import replace
from weakref import WeakSet

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QPushButton, QRadioButton, QWidget

from engine.data.absent import knows_shape
from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.data.stand_in import is_stand_in
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import (
    FOLDS,
    GROUPED,
    REPEATS,
    GivenSplits,
    HoldOut,
    KFold,
    LeaveOneOut,
    NewBags,
    Protocol,
)
from engine.runtime.errors import MilError, SettingsError
from engine.targets.registry import DEFAULT_TASK
from engine.targets.task import PredictionTask
from milgui.gui.state.session import Session
from milgui.gui.state.wording import counted, tooltip
from milgui.gui.widgets.basics import Line, Notice
from milgui.gui.widgets.layout import vbox
from .held_out_form import INDEX, HeldOutForm
from .parameter_form import ParameterForm
from .splits_form import SplitsForm

KINDS = {
    HoldOut: (
        "One bag held out",
        "One bag is tested, by a model trained on the rest. This is the FALCON paper's experiment.",
    ),
    LeaveOneOut: ("Leave-one-out", "Each bag is tested, by a model trained on all the others."),
    KFold: (
        "Stratified k-fold",
        "The bags are split into parts. Each part is tested once, by a model trained on the rest.",
    ),
    NewBags: (
        "Classify a second file",
        "A model is trained on all these bags, and labels those of another file or folder.",
    ),
    GivenSplits: (
        "Given splits",
        "A column or tables say which bags train, validate and test. Validation bags serve tuning, "
        "calibration and the threshold; test bags serve only the score. You can also test on one "
        "value of a column, such as one site, and train on the rest.",
    ),
}


class ProtocolForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.hold_out, self.folds = HeldOutForm(), ParameterForm([FOLDS, REPEATS])
        self.groups = ParameterForm([replace(GROUPED, default=True)])
        self._split_on_request: WeakSet[BagSet] = WeakSet()  # the user unticked the box for these
        self.forms = (self.hold_out, self.folds, self.groups)
        self.held_out_bag, self.new_file = Line(role="small"), Line(role="small")
        self.choose_button = QPushButton("Choose the file…")
        self.folder_button = QPushButton("Choose a folder…")
        self.splits, self.split_offer = SplitsForm(), Notice()
        self.buttons: dict[type, QRadioButton] = {}
        self._details: dict[type, list[QWidget]] = {
            HoldOut: [self.hold_out, self.held_out_bag],
            KFold: [self.folds],
            NewBags: [self.choose_button, self.folder_button, self.new_file],
            GivenSplits: [self.splits],
        }
        group = QButtonGroup(self)
        for kind, (text, meaning) in KINDS.items():
            radio = self.buttons[kind] = QRadioButton(text)
            radio.setToolTip(tooltip(meaning))
            group.addButton(radio)
        details = (each for widgets in self._details.values() for each in widgets)
        vbox(*self.buttons.values(), *details, self.groups, self.split_offer, on=self, gap=4)
        self.buttons[HoldOut].setChecked(True)
        group.buttonToggled.connect(self._refresh)
        self.groups.changed.connect(self._note_grouping)
        for form in self.forms:
            form.changed.connect(self._refresh)
        self.splits.changed.connect(self._refresh)
        session.source_changed.connect(self._show_source)
        session.new_bags_changed.connect(self._refresh)
        self._refresh()

    @property
    def kind(self) -> type:
        return next(kind for kind, radio in self.buttons.items() if radio.isChecked())

    @property
    def grouped(self) -> bool | None:
        """As a protocol takes it: None keeps groups and copies together."""
        return None if self.groups.values()[GROUPED.name] else False

    def grouped_for(self, data: BagSet, protocol: Protocol) -> bool | None:
        """False only if the protocol splits groups and the user unticked the box for this data.

        A run or a model from a file must not switch grouping off.
        """
        grouping: object = protocol
        if isinstance(protocol, GivenSplits):
            grouping = next((e for e in protocol.sources if isinstance(e, ColumnValue)), None)
        is_split = getattr(grouping, GROUPED.name, None) is False
        return False if is_split and data in self._split_on_request else None

    def allow_split_groups(self, data: BagSet) -> None:
        """The user asked for it elsewhere, so a protocol that splits groups unticks the box."""
        self._split_on_request.add(data)

    def restore_grouping(self, *, splits_copies: bool) -> None:
        """Called after a project is opened. On data without groups, older ones unticked the box."""
        if not (splits_copies or self._has_groups()):
            self.groups.set_values({GROUPED.name: True})
        self._note_grouping()

    def protocol(self) -> Protocol:
        if self.kind is HoldOut:
            return replace(self.hold_out.protocol(), grouped=self.grouped)
        if self.kind is KFold:
            return self.k_fold()
        if self.kind is LeaveOneOut:
            return LeaveOneOut(self.grouped)
        if self.kind is GivenSplits:
            return self.splits.protocol()
        if self._session.new_bags is None:
            raise SettingsError("Choose the file whose bags are to be classified.")
        return NewBags(self._session.new_bags)

    def k_fold(self) -> KFold:
        """As it is set up, even while another kind is chosen."""
        return KFold(**self.folds.values(), grouped=self.grouped)

    def set_protocol(self, protocol: Protocol) -> None:
        if isinstance(protocol, NewBags):
            self._session.set_new_bags(protocol.new)
        elif isinstance(protocol, GivenSplits):
            self.splits.set_protocol(protocol)
        for form in (self.hold_out, self.folds):
            form.set_values(vars(protocol))
        source = self._session.source
        is_split = source is not None and self.grouped_for(source.bags, protocol) is False
        self.groups.set_values({GROUPED.name: not is_split})
        self.set_kind(type(protocol))

    def set_kind(self, kind: type) -> None:
        self.buttons[kind].setChecked(True)
        self._refresh()

    def choose_possible_folds(self, task: PredictionTask) -> None:
        """K-fold, with fewer folds if the data has too few bags or groups for the present ones."""
        assert self._session.source is not None
        data, wanted = self._session.source.bags, self.k_fold()
        limits = [wanted.folds, task.most_folds(data) or wanted.folds]
        groups = group_numbers(data, np.flatnonzero(data.labelled))
        if wanted.grouped is not False and groups is not None:
            limits.append(len(np.unique(groups)))
        self.folds.set_values({FOLDS.name: min(limits)})
        self.set_kind(KFold)

    def drop_leftovers(self) -> None:
        """A held-out bag, a split and a second file belong to one data set. Folds may suit this."""
        self.hold_out.set_values({INDEX.name: INDEX.default})
        if self.kind in (NewBags, GivenSplits):
            self.set_kind(KFold)
        if self.kind is KFold and not self._suits_the_data():
            self.folds.set_values({FOLDS.name: FOLDS.default})
        self.set_kind(self.kind if self._suits_the_data() else HoldOut)

    def _suits_the_data(self) -> bool:
        assert self._session.source is not None
        try:
            self.protocol().check(self._session.source.bags, DEFAULT_TASK())
        except MilError:
            return False
        return True

    def reset(self) -> None:
        self.hold_out.set_values({INDEX.name: INDEX.default})
        self._offer_groups()

    def _use_offered_split(self) -> None:
        self.splits.set_choice(self.splits.offered[0], None)
        self.set_kind(GivenSplits)

    def _note_grouping(self) -> None:
        if self.grouped is False and self._session.source:
            self._split_on_request.add(self._session.source.bags)

    def _has_groups(self) -> bool:
        return self._session.source is not None and self._session.source.bags.groups is not None

    def _show_source(self) -> None:
        assert self._session.source is not None
        self.splits.offer(self._session.source)
        self.hold_out.offer(self._session.source.bags)
        self._offer_groups()

    def _offer_groups(self) -> None:
        """On by default: a group on both sides of a fold flatters the score."""
        self.groups.set_values({GROUPED.name: True})
        self._refresh()

    def _refresh(self) -> None:
        self.splits.set_grouped(self.grouped)
        tests_on_value = self.kind is GivenSplits and self.splits.test_on.currentData() is not None
        # Also without groups, since only a run finds out whether bags are copies.
        self.groups.setVisible(self.kind in (KFold, LeaveOneOut, HoldOut) or tests_on_value)
        for kind, details in self._details.items():
            for widget in details:
                widget.setVisible(kind is self.kind)
        self.split_offer.clear()
        if self.splits.offered and self.kind not in (GivenSplits, NewBags):
            self.split_offer.say(
                f"The column “{self.splits.offered[0]}” looks like a given split.",
                offer=("Use this split", self._use_offered_split),
            )
        new = self._session.new_bags
        self.new_file.setText(
            "No file yet" if new is None else f"{new.name}: {counted(len(new), 'bag')}"
        )
        position = self.hold_out.values()[INDEX.name]
        if (source := self._session.source) and position < len(source.bags):
            size = counted(int(source.bags.sizes[position]), "instance")
            is_known = knows_shape(source.bags.store) and not is_stand_in(source.bags)
            self.held_out_bag.setText(f"It has {size}." if is_known else "")
        self.changed.emit()
