"""A decision value, explained: by instance and, where they exist, by member, bag and bin."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.inspection.bag_index import BagIndex
from engine.inspection.key_instances import feature_name
from engine.methods.contract.explanations import Bin, Decision, Support
from milgui.gui.state.wording import class_name, count, counted
from milgui.gui.widgets.basics import Card, note
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.layout import flexible, side_by_side, vbox
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import Legend, hue, number, term
from milgui.gui.widgets.plots.ranking_bars import Bars
from milgui.gui.widgets.tables import SortableTable
from .sentences import name_of
from .state import InspectState
from .votes.voter_table import bag_columns

_MOST_BARS = 40
START = "Starting value"
_SUPPORT = "Most similar support bags"


class DecisionPage(QWidget):
    def __init__(self, state: InspectState) -> None:
        super().__init__()
        self._state = state
        self._shown: Decision | None = None
        self.sum, self.bars = note(), Bars("Instance score")
        self.support, self.bins = SortableTable("Support bags"), SortableTable("Bins")
        self.members = Bars("Added to the decision value")
        self.legend = Legend()
        self.instances = Card("", self.sum, self.legend, (self.bars, 1))
        self._members = Card("The members of the blend", (self.members, 1))
        self._support = Card(_SUPPORT, (self.support, 1))
        self._bins = Card("Bins that weigh most in this decision", (self.bins, 1))
        top = side_by_side(self.instances, self._members, self._support)
        vbox((flexible(top), 3), (flexible(self._bins), 2), on=self)

    def refresh(self) -> None:
        decision, bag_index = self._state.decision, self._state.bag_index
        if decision and bag_index and decision is not self._shown:
            self._shown = decision
            self._members.setVisible(bool(decision.members))
            self._support.setVisible(decision.support is not None)
            self._bins.setVisible(bool(decision.bins))
            self.members.show_bars(_bars(bag_index, decision, decision.members))
            self._show_instances(bag_index, decision)
            self._show_bins(bag_index, decision)
            if decision.support:
                self._show_support(bag_index, decision.support)

    def _show_instances(self, bag_index: BagIndex, decision: Decision) -> None:
        terms, rule = decision.instances, decision.rule
        sizes = np.abs(terms) if rule.adds_up else terms
        largest = np.argsort(-sizes, kind="stable")[:_MOST_BARS].tolist()
        named = [(f"Instance {name_of(bag_index, decision.bag, at)}", terms[at]) for at in largest]
        words, scored_for = rule.sentence, class_name(bag_index.scored_for(decision.code))
        if rule.adds_up:
            named = sorted([*named, (START, decision.remainder)], key=lambda each: -abs(each[1]))
            words += (
                f" {START}: {term(decision.remainder)}. {counted(len(terms), 'instance')}: "
                f"{term(terms.sum())}. In all: {term(decision.value)}, "
                f"the decision value for {scored_for}."
            )
        self.instances.title.setText("What counted most" if rule.adds_up else "The top instances")
        above, below = _roles(bag_index, decision)
        self.legend.set([("■", above, f"For {scored_for}"), ("■", below, "Against")])
        self.sum.setText(words)
        self.bars.show_bars(_bars(bag_index, decision, named))

    def _show_support(self, bag_index: BagIndex, support: Support) -> None:
        kernel = "The kernel between the two bags, as the SVM saw it"
        adds = f"With the intercept, {term(support.intercept)}, they make the decision value"
        nearness = value_column("Similarity", support.similarities, number, kernel)
        if support.are_voters:
            nearness = value_column("Distance", support.similarities, number, "To the bag")
            adds = "Its label, times its share of the votes"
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
            Column("Bin", rows, lambda row: _describe(bag_index, bins[row]), wordy=True),
        ]
        self.bins.fill(rows, columns)


def _roles(bag_index: BagIndex, decision: Decision) -> tuple[str, str]:
    """The colours of terms above and below zero."""
    code = decision.code
    return hue(code), hue(1 - code) if len(bag_index.classes) == 2 else "disabled"


def _bars(bag_index: BagIndex, decision: Decision, named: Sequence[tuple[str, float]]) -> list[Bar]:
    roles = _roles(bag_index, decision)
    return [Bar(name, value, roles[int(value <= 0)], term(value)) for name, value in named]


def _describe(bag_index: BagIndex, bin_: Bin) -> str:
    if not bin_.conditions:
        return (
            f"A group of similar instances, found by random {bin_.family} "
            f"(hash {bin_.hash + 1}, code {bin_.code})"
        )
    return ", ".join(
        f"{feature_name(bag_index.data, feature)} {'>' if above else '≤'} {number(value)}"
        for feature, above, value in bin_.conditions
    )
