"""A decision value, explained: by instance and, where they exist, by member, bag and bin."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from engine.data.stand_in import is_stand_in
from engine.inspection.bag_index import BagIndex
from engine.inspection.key_instances import feature_name
from engine.methods.contract.explanations import Bin, Decision, Examples, Support
from milgui.gui.state.wording import class_name, count, counted
from milgui.gui.widgets.basics import Card, label, note
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.gallery import Exhibit, Gallery
from milgui.gui.widgets.layout import flexible, side_by_side, vbox
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import Legend, hue, number, term
from milgui.gui.widgets.plots.ranking_bars import Bars
from milgui.gui.widgets.tables import SortableTable
from .examples_card import ExamplesCard
from .sentences import name_of
from .state import InspectState, InspectTask
from .votes.voter_table import bag_columns

_MOST_BARS, _MOST_SHOWN = 40, 8
_KEPT_TOGETHER = "\N{NO-BREAK SPACE}"  # a long rule wraps only between its conditions
START = "Starting value"
_SUPPORT = "Most similar support bags"


class DecisionPage(QWidget):
    def __init__(self, state: InspectState) -> None:
        super().__init__()
        self._state = state
        self._shown: Decision | None = None
        self.sum, self.bars = note(), Bars("Instance score")
        self.support, self.bins = SortableTable("Support bags"), SortableTable("Bins", single=True)
        self.members = Bars("Added to the decision value", interactive=True)
        self.legend = Legend()
        self.gallery = Gallery("The instances that counted most")
        self.instances = Card("", self.sum, self.legend, (self.bars, 1), self.gallery)
        self.examples, self._members_hint = ExamplesCard(), note()
        self._members = Card("The members of the blend", self._members_hint, (self.members, 1))
        self._support = Card(_SUPPORT, (self.support, 1))
        self._bins = Card("Bins that weigh most in this decision", (self.bins, 1))
        self._bins_hint = label("Click one for its training instances", "small")
        self._bins.add(controls=[self._bins_hint])
        self._top = side_by_side(self.instances, self._members, self._support)
        rows = ((self._top, 3), (self.examples, 3), (self._bins, 2))
        vbox(*((flexible(part), share) for part, share in rows), on=self)
        self.bins.wrap_long_texts()
        self.bins.clicked.connect(self._open_bin)
        self.bins.chosen.connect(self._open_bin)
        self.members.picked.connect(self._open_member)
        self.examples.closed.connect(self._close_examples)

    def hideEvent(self, event: QHideEvent) -> None:
        """The search for examples is dropped when another page is shown."""
        self._close_examples()

    def refresh(self) -> None:
        decision, bag_index = self._state.decision, self._state.bag_index
        if decision and bag_index and decision is not self._shown:
            self._shown = decision
            self._members.setVisible(bool(decision.members))
            self._support.setVisible(decision.support is not None)
            self._bins.setVisible(bool(decision.bins))
            self._close_examples()
            self._bins_hint.setVisible(self._has_examples())
            hint = "Click one for the training bags behind it."
            self._members_hint.setText(hint if self._has_examples() else "")
            members = [(each.title, each.term) for each in decision.members]
            self.members.show_bars(_bars(bag_index, decision, members))
            self._show_instances(bag_index, decision)
            self._show_bins(bag_index, decision)
            if decision.support:
                self._show_support(bag_index, decision.support)

    def _has_examples(self) -> bool:
        """A saved model may not hold its training bags."""
        return self._state.result is not None and not is_stand_in(self._state.result.job.data)

    def _open_bin(self, index: QModelIndex) -> None:
        decision, bag_index = self._shown, self._state.bag_index
        if decision and bag_index and self._has_examples():
            bin_ = decision.bins[self.bins.bag_at(index)]
            self.examples.wait_for("The training instances in this bin")
            self._top.hide()
            show = partial(self.examples.show_bin, bag_index, _describe(bag_index, bin_))
            self._find_examples(decision.bag, bin_.number, decision.code, show)

    def _open_member(self, row: int) -> None:
        """Of two classes, the examples are for the one that the member spoke for."""
        decision, bag_index = self._shown, self._state.bag_index
        if decision and bag_index and self._state.result and self._has_examples():
            member, code = decision.members[row], decision.code
            if member.term < 0 and self._state.result.outputs.are_two_classes:
                code = 1 - code
            self.members.mark(row)
            self.examples.wait_for(f"The training bags behind “{member.title}”")
            scored_for = class_name(bag_index.scored_for(code))
            show = partial(self.examples.show_member, bag_index, scored_for)
            self._find_examples(decision.bag, member.number, code, show)

    def _find_examples(
        self, bag: int, part: int, code: int, show: Callable[[Examples], object]
    ) -> None:
        self.examples.show()
        self._state.ask(
            InspectTask.DETAIL, lambda each, monitor: each.examples(bag, part, code, monitor), show
        )

    def _close_examples(self) -> None:
        self.examples.hide()
        self._top.show()
        self.members.mark(None)
        self.bins.clearSelection()

    def _show_instances(self, bag_index: BagIndex, decision: Decision) -> None:
        terms, rule = decision.instances, decision.rule
        sizes = np.abs(terms) if rule.adds_up else terms
        largest = np.argsort(-sizes, kind="stable")[:_MOST_BARS].tolist()
        named = [(f"Instance {name_of(bag_index, decision.bag, at)}", terms[at]) for at in largest]
        self.gallery.show_exhibits(
            [
                Exhibit(*bag_index.instance(decision.bag, at), f"{name}\n{term(value)}")
                for at, (name, value) in zip(largest[:_MOST_SHOWN], named, strict=False)
            ]
        )
        words, scored_for = rule.sentence, class_name(bag_index.scored_for(decision.code))
        if rule.adds_up:
            named = sorted([*named, (START, decision.remainder)], key=lambda each: -abs(each[1]))
            words += (
                f" {START}: {term(decision.remainder)}. {counted(len(terms), 'instance')}: "
                f"{term(terms.sum())}. In all: {term(decision.value)}, "
                f"the decision value for {scored_for}."
            )
        if decision.value_in_run is not None:
            words = (
                f"The run gave this bag {term(decision.value_in_run)}, but a new fit gives "
                f"{term(decision.value)}. Run it again for an explanation that matches. {words}"
            )
        self.instances.title.setText("What counted most" if rule.adds_up else "The top instances")
        above, below = _colour_roles(bag_index, decision)
        self.legend.set([("■", above, f"For {scored_for}"), ("■", below, "Against")])
        self.sum.setText(words)
        self.bars.show_bars(_bars(bag_index, decision, named))

    def _show_support(self, bag_index: BagIndex, support: Support) -> None:
        kernel = "The kernel between the two bags, as the SVM saw it"
        adds = f"With the intercept, {term(support.intercept)}, they make the decision value"
        nearness = value_column("Similarity", support.similarities, number, kernel)
        if support.are_voters:
            nearness = value_column("Distance", support.similarities, number, "To the bag")
            adds = "What its label adds to the prediction, given its share of the votes"
        self._support.title.setText("The voters" if support.are_voters else _SUPPORT)
        columns = [
            *bag_columns(bag_index, support.bags),
            nearness,
            value_column("Adds", support.terms, term, adds),
        ]
        self.support.fill(support.bags, columns)

    def _show_bins(self, bag_index: BagIndex, decision: Decision) -> None:
        bins, rows = decision.bins, np.arange(len(decision.bins))
        held, weights, terms = (
            np.array([getattr(each, field) for each in bins])
            for field in ("instances", "weight", "term")
        )
        purity = "The purer the bin’s training instances, the more it weighs."
        columns = [
            value_column("Adds", terms, term, "To the decision value"),
            value_column("Weight", weights, "{:.2f}".format, purity),
            value_column("Instances", held, count, "This bag’s, in the bin"),
            *_training_columns(bins),
            Column("Bin", rows, lambda row: _describe(bag_index, bins[row]), wordy=True),
        ]
        self.bins.fill(rows, columns)


def _training_columns(bins: Sequence[Bin]) -> list[Column]:
    """Who else is in each bin, if the training bags are known."""
    if not any(each.training for each in bins):
        return []

    def text(row: int) -> str:
        total = sum(bins[row].training.values())
        name, most = max(bins[row].training.items(), key=lambda each: each[1])
        return f"{count(total)} ({most / total:.0%} {class_name(name)})" if total else "none"

    totals = np.array([sum(each.training.values()) for each in bins])
    meaning = "The training instances in the bin, and the share from the class that has most there"
    return [Column("In training", totals, text, meaning)]


def _colour_roles(bag_index: BagIndex, decision: Decision) -> tuple[str, str]:
    """The colours of terms above and below zero."""
    code = bag_index.shown.group_of(decision.code)
    return hue(code), hue(1 - code) if len(bag_index.classes) == 2 else "disabled"


def _bars(bag_index: BagIndex, decision: Decision, named: Sequence[tuple[str, float]]) -> list[Bar]:
    roles = _colour_roles(bag_index, decision)
    return [Bar(name, value, roles[int(value <= 0)], term(value)) for name, value in named]


def _describe(bag_index: BagIndex, bin_: Bin) -> str:
    if not bin_.conditions:
        return f"Similar instances, by random {bin_.family}"
    conditions = (
        f"{feature_name(bag_index.data, feature)} {'>' if above else '≤'} {number(value)}"
        for feature, above, value in bin_.conditions
    )
    return ", ".join(each.replace(" ", _KEPT_TOGETHER) for each in conditions)
