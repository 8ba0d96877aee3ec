"""The parts that a report is made of. They say what to show, and nothing of how.

Each medium has a renderer: `exports.html` for a page, `cli.terminal` for text, and the window's
plots for figures.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from engine.runtime.arrays import Floats, Ints


class Heading(NamedTuple):
    text: str
    level: int = 1  # 2 is a part of a section


class Paragraph(NamedTuple):
    text: str


class Caution(NamedTuple):
    """A warning, set apart from the text."""

    text: str


class Code(NamedTuple):
    text: str


class References(NamedTuple):
    """Numbered from 1."""

    papers: Sequence[str]


class Strong(str):
    """A table's cell that is set in bold."""


class Table(NamedTuple):
    header: Sequence[Any]  # may be empty
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, Iterable[Any]]]) -> "Table":
        """From each column's title and cells."""
        rows = zip(*(cells for _, cells in columns), strict=True)
        return cls([title for title, _ in columns], list(rows))


class Curve(NamedTuple):
    x: Floats
    y: Floats
    area: float  # or, of a reliability curve, the Brier score
    label: str  # the class that is told from the rest


class CurveFigure(NamedTuple):
    """Curves in the unit square."""

    title: str
    axes: tuple[str, str]
    area_name: str  # of the number in each curve's legend
    curves: Sequence[Curve]
    baseline: tuple[float, float] | None = None  # the height of a dashed line at its two ends
    baseline_name: str = "Guessing"
    steps: bool = False  # y[i] holds from x[i - 1] to x[i]
    dots: bool = False
    curve_name: str = "Class"  # what each curve is of


class ScatterFigure(NamedTuple):
    """Dots beside the diagonal, with both axes on one scale."""

    title: str
    axes: tuple[str, str]
    x: Floats
    y: Floats


class SurvivalCurve(NamedTuple):
    label: str
    is_high_risk: bool
    x: Floats  # this and the next have every corner of the steps
    y: Floats
    marks: Floats  # a row with x and y for each time at which a bag was censored
    at_risk: Ints  # at each of the figure's ticks


class SurvivalFigure(NamedTuple):
    """Curves that fall from 1, above a row of numbers at risk for each."""

    title: str
    axes: tuple[str, str]
    ticks: Floats  # from 0 to the end of the time axis
    curves: Sequence[SurvivalCurve]


class ColouredDots(NamedTuple):
    """Each axis has its own scale. Later dots lie on top of earlier ones."""

    title: str
    axes: tuple[str, str]
    x: Floats
    y: Floats
    strengths: Floats  # from -1, which is blue, over grey to 1, which is orange


class Drawing(NamedTuple):
    title: str
    svg: str


class Picture(NamedTuple):
    title: str
    png: bytes


class Exhibit(NamedTuple):
    lines: Sequence[str]
    png: bytes | None


class Gallery(NamedTuple):
    """Small pictures or texts, side by side."""

    exhibits: Sequence[Exhibit]


LEFT, MIDDLE, RIGHT = "start", "middle", "end"  # which part of a label is at its point


class Stroke(NamedTuple):
    points: list[tuple[float, float]]
    is_bar: bool = False


class Label(NamedTuple):
    x: float
    y: float
    words: str
    anchor: str = MIDDLE


class Diagram(NamedTuple):
    """The axis runs from x = 0 to 1, and names stand outside that. y counts lines of text."""

    title: str
    strokes: list[Stroke]
    labels: list[Label]
    height: float


Figure: TypeAlias = (
    CurveFigure | ScatterFigure | SurvivalFigure | ColouredDots | Drawing | Picture | Diagram
)
Part: TypeAlias = Heading | Paragraph | Caution | Code | References | Table | Gallery | Figure


class Document(NamedTuple):
    title: str
    parts: Sequence[Part]
