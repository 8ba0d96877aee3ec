"""FAMER in six steps, from one hash's cells to the map of instance scores."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QButtonGroup

from engine.methods.famer.settings import GAMMA, HASH_FAMILY, N_BITS, N_HASHES
from milgui.gui.state.wording import count, counted, tooltip
from milgui.gui.widgets.basics import chooser, label
from milgui.gui.widgets.layout import SPACE, hbox, vbox
from . import famer_drawing as drawing
from . import famer_figures as figures
from .lesson import Caption, LegendEntry, Lesson, ValueSlider, choice_button, list_bags
from .plane import Plane
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.famer.in_the_plane import Comparison, OpenFamer

_GAMMAS = (0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10)
_HASH_COUNTS = tuple(2**power for power in range(11))


class Part(IntEnum):
    CELLS, HISTOGRAMS, WEIGHTS, KERNEL, MANY_HASHES, SCORES = range(6)


_NAMES = ("Cells", "Histograms", "Weights", "Kernel", "Many hashes", "Scores")


class FamerLesson(Lesson):
    title, caption_lines = "FAMER", 6.4

    def __init__(self, sketch: Sketch) -> None:
        super().__init__(sketch)
        self.famer: OpenFamer
        self._is_new = True  # to these bags
        self._parts = QButtonGroup(self)
        self.part_buttons = {part: choice_button(f"{part + 1}  {_NAMES[part]}") for part in Part}
        for part, each in self.part_buttons.items():
            self._parts.addButton(each, part)
        self.part_buttons[Part.CELLS].setChecked(True)
        self.first, self.second = chooser("First bag", 5), chooser("Second bag", 5)
        self.second.setToolTip("A click on a bag in the picture chooses it too")
        self.family = chooser(HASH_FAMILY.label, 9)
        self.family.setToolTip(tooltip(HASH_FAMILY.help))
        for value, words in HASH_FAMILY.choices:
            self.family.addItem(words.partition(" (")[0], value)
        self.gamma = ValueSlider("Gamma γ =", _GAMMAS, 3, tooltip(GAMMA.help), "{:.1f}")
        self.bits = ValueSlider("Bits", range(1, 9), 4, tooltip(N_BITS.help))
        self.n_hashes = ValueSlider("Hashes", _HASH_COUNTS, 128, tooltip(N_HASHES.help))
        self.hash = ValueSlider("Show hash", range(1, 129), 1, "Which of the hashes is drawn")
        sliders = (self.gamma, self.bits, self.n_hashes)
        vbox(
            hbox(
                *self.part_buttons.values(), SPACE, label("Compare"), self.first, self.second, gap=4
            ),
            hbox(self.family, *((each, 1) for each in (*sliders, self.hash)), gap=12),
            on=self,
            gap=6,
        )
        for signal in (self.family.currentIndexChanged, *(each.changed for each in sliders)):
            signal.connect(self.settings_changed)
        for signal in (
            self._parts.idClicked,
            self.hash.changed,
            self.first.currentIndexChanged,
            self.second.currentIndexChanged,
        ):
            signal.connect(self.moved)
        self._parts.idClicked.connect(lambda part: self.hash.setEnabled(part < Part.MANY_HASHES))

    @property
    def part(self) -> Part:
        return Part(self._parts.checkedId())

    @property
    def pair(self) -> tuple[int, int]:
        return self.first.currentIndex(), self.second.currentIndex()

    @property
    def comparison(self) -> Comparison:
        return self.famer.compare(*self.pair, self.hash.value - 1)

    def use(self, sketch: Sketch) -> None:
        super().use(sketch)
        self._is_new = True
        list_bags(self.first, sketch, 0)
        list_bags(self.second, sketch, 1)

    def work(self) -> Callable[[], OpenFamer]:
        bags, is_compiled = self.sketch.bags, self.is_compiled
        settings = {
            "family": self.family.currentData(),
            "gamma": self.gamma.value,
            "n_bits": self.bits.value,
            "n_hashes": self.n_hashes.value,
        }

        def call_engine() -> OpenFamer:
            from engine.methods.famer.in_the_plane import OpenFamer

            famer = OpenFamer.fit(bags, **settings)
            if not is_compiled:  # painting calls these, and must never wait for the compiler
                famer.codes_at(bags.matrix, 0)
                famer.scores_at(bags.matrix)
                famer.instance_terms(0)
            return famer

        return call_engine

    def take(self, outcome: OpenFamer) -> None:
        self.famer = outcome
        self.hash.set_values(range(1, len(outcome.bins) + 1))
        if self._is_new:  # open on a hash under which the two bags have something in common
            self._is_new, numbers = False, range(len(outcome.bins))
            richness = [_richness(outcome.compare(*self.pair, each)) for each in numbers]
            self.hash.set_value(richness.index(max(richness)) + 1)

    def pick(self, bag: int | None) -> None:
        if bag is not None:
            (self.first if self.part is Part.SCORES else self.second).setCurrentIndex(bag)

    def caption(self) -> Caption:
        one, other = self.sketch.bags.ids[list(self.pair)]
        bits, n_hashes, compared = self.bits.value, self.n_hashes.value, self.comparison
        match self.part:
            case Part.CELLS:
                return Caption(
                    "One hash cuts the plane into cells",
                    f"An instance’s {counted(bits, 'bit')} spell the number of its bin, one of "
                    f"{2**bits}. Near instances tend to share a bin, so no "
                    "distance is ever measured.",
                    "Each bit asks on which side of a random line, or in "
                    "which stripe, an instance lies.",
                )
            case Part.HISTOGRAMS:
                shared = int((compared.first * compared.second).sum())
                return Caption(
                    "Each bag becomes a histogram",
                    f"Multiplying the two, bin by bin, counts the pairs that share a bin: "
                    f"{count(shared)} of the {count(compared.n_pairs)} between {one} and {other}.",
                    "A bag is now only its count of instances in each bin.",
                )
            case Part.WEIGHTS:
                return Caption(
                    "Pure bins weigh more",
                    "Each instance is counted under its bag’s label. The weight "
                    "is how far the bin’s "
                    "entropy lies below that of an even mix, plus a little, so a bin with many "
                    "instances of one class weighs most.",
                    "A bin that mixes the classes says little about a bag.",
                )
            case Part.KERNEL:
                return Caption(
                    "The product is the kernel value",
                    "γ sets what the other pairs count: exp(−γ) each, which is "
                    f"{math.exp(-self.gamma.value):.2g} now. The more alike {one} and {other} are, "
                    "the larger the value.",
                    "Pairs that share a bin count by its weight.",
                )
            case Part.MANY_HASHES:
                return Caption(
                    "Many hashes settle the value",
                    f"With {_hashes(n_hashes)}, the kernel value of {one} and {other} is "
                    f"{self.famer.kernel[self.pair]:.3f}. Four times as many halve its error. "
                    "The SVM is given these values for every two bags.",
                    "One hash is a rough guess, so FAMER takes the mean of many.",
                )
            case Part.SCORES:
                return Caption(
                    "The map of instance scores",
                    f"This is the sum over {_hashes(n_hashes)}, learned from all "
                    "the bags here. Move "
                    "Hashes up from 1 to watch it form. A bag’s decision value is the sum of "
                    "its instances’ scores and a starting value.",
                    "The SVM gives each bin a value, so each place has a score.",
                )

    def legend(self) -> list[LegendEntry]:
        return {
            Part.CELLS: [("—", "muted", "where a bit flips; a cell shows its bin’s number")],
            Part.HISTOGRAMS: [("■", drawing.SHARED, "a bin that both bags use")],
            Part.WEIGHTS: [("■", "muted", "the deeper a cell’s colour, the more it weighs")],
            Part.KERNEL: [("■", drawing.SHARED, "a bin that adds to the value")],
            Part.MANY_HASHES: [
                ("—", "disabled", f"the lines of the first {drawing.MOST_HASHES} hashes")
            ],
            Part.SCORES: [("■", "muted", "an instance here speaks for the class of this colour")],
        }[self.part]

    def draw_plane(self, painter: QPainter, plane: Plane) -> None:
        famer, part, number = self.famer, self.part, self.hash.value - 1
        if part is Part.SCORES:
            drawing.draw_scores(painter, plane, famer)
        elif part is Part.MANY_HASHES:
            drawing.draw_many_hashes(painter, plane, famer)
        else:
            fills = drawing.plain_fills(self.comparison)
            if part is Part.WEIGHTS:
                fills = drawing.weight_fills(self.comparison, famer.class_counts(number))
            elif part is not Part.CELLS:
                fills = drawing.shared_fills(self.comparison)
            drawing.draw_cells(painter, plane, famer, number, fills)
        is_about_pair = part in (Part.HISTOGRAMS, Part.KERNEL, Part.MANY_HASHES)
        lit = self.pair if is_about_pair else range(len(self.sketch.bags))
        outlined = self.pair[:1] if part is Part.SCORES else self.pair if is_about_pair else ()
        plane.draw_outlines(painter, outlined)
        plane.draw_instances(painter, lit)
        plane.draw_names(painter, lit)

    def draw_figure(self, painter: QPainter, area: QRectF) -> None:
        famer, part, number = self.famer, self.part, self.hash.value - 1
        if part is Part.MANY_HASHES:
            figures.draw_settling(painter, area, famer.kernel_by_hash(*self.pair))
        elif part is Part.SCORES:
            figures.draw_terms(painter, area, self.sketch, self.pair[0], famer)
        elif part in (Part.CELLS, Part.WEIGHTS):
            weights = self.comparison.weights if part is Part.WEIGHTS else None
            figures.draw_classes(painter, area, self.sketch, famer.class_counts(number), weights)
        else:
            value = famer.kernel_by_hash(*self.pair)[number] if part is Part.KERNEL else None
            figures.draw_comparison(painter, area, self.sketch, self.pair, self.comparison, value)


def _richness(compared: Comparison) -> float:
    """High where two bags share a heavy bin, and also use several."""
    return compared.share * (int((compared.first + compared.second > 0).sum()) - 1)


def _hashes(number: int) -> str:
    return "1 hash" if number == 1 else f"{count(number)} hashes"
