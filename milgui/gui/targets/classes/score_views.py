"""The scores of each class, and a plot of curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg

from engine.documents import Curve, CurveFigure
from engine.evaluation.result import Result
from engine.runtime.arrays import Floats
from engine.targets.classes.reporter import class_table
from milgui.gui.state.wording import class_name, count, spread_note
from milgui.gui.widgets.basics import Card, note
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.tables import TextTable
from milgui.gui.widgets.theme import colour

_ROLES = ("blue", "orange", "green", "purple", "red")
_RESOLUTION = 2000


class ClassScores(Card):
    def __init__(self) -> None:
        super().__init__("Scores of each class")
        self.table, self.caption = TextTable("Scores of each class"), note()
        self.add(self.caption, (self.table, 1))

    def show_result(self, result: Result) -> None:
        scores = result.class_scores
        if scores is None:
            return
        spread = scores.spread
        self.caption.setText(
            "Precision: of the bags predicted as a class, the share that belong to it. Recall: of "
            f"its bags, the share that were found. F1: their harmonic mean. {spread_note(spread)}"
        )

        table, sizes = class_table(result), scores.confusion.sum(axis=1)
        rows = [
            [str(label), count(size), *figures]
            for (label, *figures), size in zip(table.rows, sizes, strict=True)
        ]
        self.table.show_rows(("Class", "Bags", *table.header[1:]), rows)


class CurvePlot(Plot):
    """Draws a `CurveFigure`, as a report does."""

    def __init__(self, title: str) -> None:
        super().__init__(title, "", "")
        self.curves: Sequence[Curve] = ()
        self._lines: list[Any] = []
        self._chance = pg.PlotCurveItem(antialias=True)
        self.item.addItem(self._chance)
        for side in ("left", "bottom"):
            self.item.getAxis(side).whole = False
        self.add_grid("0.25")
        self.set_limits(-0.02, 1.02, -0.02, 1.02)
        self.keep_square()

    def draw(self, figure: CurveFigure, more: Sequence[tuple[str, str, str]] = ()) -> None:
        """`more` is for the legend."""
        curves, chance = figure.curves, figure.baseline
        self.title.setText(figure.title)
        self.set_labels(*figure.axes)
        for line in self._lines:
            self.item.removeItem(line)
        self.curves, self._lines = curves, []
        lines = [self._corners(curve, steps=figure.steps) for curve in curves]
        if len(curves) > len(_ROLES):  # they look alike, and one item is far quicker than many
            gap = np.full((2, 1), np.nan)
            lines = [np.hstack([part for line in lines for part in (line, gap)])]
        for x, y in lines:
            self._lines.append(pg.PlotCurveItem(x, y, antialias=True, connect="finite"))
            self.item.addItem(self._lines[-1])
        self._chance.setData(*(([0, 1], list(chance)) if chance else ([], [])))
        self.set_note("" if curves else "The tested bags must be of at least two classes.")
        if len(curves) <= len(_ROLES):
            entries = [
                (
                    "━━",
                    role,
                    f"{_short(class_name(each.label))}: {figure.area_name} {each.area:.3f}",
                )
                for role, each in zip(_ROLES, curves, strict=False)
            ]
        else:
            entries = [("━━", "blue", f"Each of {len(curves)} classes against the rest")]
        if chance:
            entries.append(("╸╸╸", "grey", figure.baseline_name))
        self.set_legend([*entries, *more])
        self.restyle()

    def _corners(self, curve: Curve, *, steps: bool) -> Floats:
        x, y = thinned(curve.x, curve.y)
        if steps:  # each precision holds back to the recall before it
            order = slice(None, None, -1 if x[0] > x[-1] else 1)
            x, y = np.repeat(x[order], 2)[:-1], np.repeat(y[order], 2)[1:]
        return np.array([x, y])

    def restyle(self) -> None:
        super().restyle()
        few, scale = len(self.curves) <= len(_ROLES), self.devicePixelRatioF()
        self._chance.setPen(pg.mkPen(colour("grey"), width=1.5 * scale, dash=[3, 3]))
        for place, line in enumerate(self._lines):
            shade = colour(_ROLES[place]) if few else colour("blue", 130)
            # Qt draws a line of one pixel many times faster than a wider one.
            line.setPen(pg.mkPen(shade, width=2.4 * scale if few else 1))


def thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Leaves out the points that lie within a fraction of a pixel of the one before."""
    cells = np.floor(np.column_stack([x, y]) * _RESOLUTION)
    kept = np.r_[True, (cells[1:] != cells[:-1]).any(axis=1)]
    kept[-1] = True
    return x[kept], y[kept]


def _short(name: str) -> str:
    return name if len(name) <= 16 else f"{name[:15]}…"
