"""Draws a report's figures as SVG. All text is escaped."""

import math
from collections.abc import Sequence
from html import escape
from itertools import cycle

import numpy as np

from engine.documents import (
    LEFT,
    MIDDLE,
    RIGHT,
    ColouredDots,
    Curve,
    CurveFigure,
    Diagram,
    ScatterFigure,
    SurvivalFigure,
)
from engine.runtime.arrays import Floats

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_SCALE = ((0, 114, 178), (215, 215, 215), (230, 128, 0))  # blue, grey and orange
_DASHES = ("none", "6 3", "2 3")
_SIDE, _LEFT, _TOP = 210, 52, 10
_SVG_LINE, _SVG_LETTER, _SVG_AXIS = 16, 7, 360  # pixels


_DASHED = 'stroke="#888" stroke-dasharray="3 3"'


def curves_svg(figure: CurveFigure) -> str:
    bottom, parts = _TOP + _SIDE, _frame(figure.axes, (0, 1), (0, 1))
    if figure.baseline:
        left, right = (bottom - height * _SIDE for height in figure.baseline)
        parts.append(f'<path d="M{_LEFT} {left:.1f}L{_LEFT + _SIDE} {right:.1f}" {_DASHED}/>')
    pens = cycle((colour, dashes) for dashes in _DASHES for colour in _COLOURS)
    for number, (curve, (colour, dashes)) in enumerate(zip(figure.curves, pens, strict=False)):
        points = _points(curve, steps=figure.steps)
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        for point in points if figure.dots else ():
            parts.append(f'<circle transform="translate({point})" r="3.5" fill="{colour}"/>')
        parts.append(f'<polyline points="{" ".join(points)}" {pen}/>')
        line = bottom + 52 + 16 * number
        legend = f"{figure.curve_name} {curve.label}: {figure.area_name} {curve.area:.3f}"
        parts += [f'<path d="M{_LEFT} {line}h20" {pen}/>', _text(_LEFT + 26, line + 4, legend, "")]
    return _drawing(parts, len(figure.curves))


def _points(curve: Curve, *, steps: bool) -> list[str]:
    xs, ys = (curve.x.repeat(2)[:-1], curve.y.repeat(2)[1:]) if steps else (curve.x, curve.y)
    places = zip(_LEFT + xs * _SIDE, _TOP + _SIDE - ys * _SIDE, strict=True)
    return [f"{x:.1f},{y:.1f}" for x, y in places]


def scatter_svg(figure: ScatterFigure) -> str:
    xs, ys = figure.x, figure.y
    low, high = ends = _round_ends(np.concatenate([xs, ys]))
    places = (_SIDE * (values - low) / (high - low) for values in (xs, ys))
    dots = (
        f'<circle cx="{_LEFT + x:.1f}" cy="{_TOP + _SIDE - y:.1f}" r="2.5"/>'
        for x, y in zip(*places, strict=True)
    )
    group = f'<g fill="{_COLOURS[0]}" fill-opacity="0.6">{"".join(dots)}</g>'
    diagonal = f'<path d="M{_LEFT} {_TOP + _SIDE}l{_SIDE} -{_SIDE}" {_DASHED}/>'
    return _drawing([*_frame(figure.axes, ends, ends), diagonal, group], 0)


def survival_svg(figure: SurvivalFigure) -> str:
    left, width, bottom = 2 * _LEFT, 2 * _SIDE, _TOP + _SIDE

    def places(xs: Floats, ys: Floats) -> list[str]:
        across, down = left + width * xs / figure.ticks[-1], bottom - _SIDE * ys
        return list(dict.fromkeys(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)))

    columns = left + width * figure.ticks / figure.ticks[-1]
    upright = 'text-anchor="middle" transform="rotate(-90)"'
    parts = [
        f'<path d="M{left} {_TOP}V{bottom}h{width}" fill="none" stroke="#888"/>',
        _text(left + width / 2, bottom + 34, figure.axes[0]),
        _text(-_TOP - _SIDE / 2, left - 42, figure.axes[1], upright),
        _text(0, bottom + 46, "Number at risk", 'font-weight="bold"'),
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(_text(left - 5, bottom + 4 - share * _SIDE, f"{share:g}", 'text-anchor="end"'))
    parts += [_text(x, bottom + 16, f"{t:g}") for x, t in zip(columns, figure.ticks, strict=True)]
    for number, curve in enumerate(figure.curves):
        colour, line = _COLOURS[curve.is_high_risk], bottom + 64 + _SVG_LINE * number
        pen, marks = f'fill="none" stroke="{colour}"', places(*curve.marks.T)
        points = " ".join(places(curve.x, curve.y))
        parts.append(f'<polyline points="{points}" {pen} stroke-width="2"/>')
        parts.append(f'<path d="{"".join(f"M{each}m0 -3v6" for each in marks)}" {pen}/>')
        parts.append(f'<path d="M0 {line - 4}h14" {pen} stroke-width="2"/>')
        parts.append(_text(19, line, curve.label, ""))
        parts += [_text(x, line, f"{n:,}") for x, n in zip(columns, curve.at_risk, strict=True)]
    size = f'width="{left + width + 30}" height="{bottom + 60 + _SVG_LINE * len(figure.curves)}"'
    return f'<svg {size} font-size="12" role="img">{"".join(parts)}</svg>'


def coloured_dots_svg(figure: ColouredDots) -> str:
    across, upwards = _round_ends(figure.x), _round_ends(figure.y)
    xs = _LEFT + np.interp(figure.x, across, (0, _SIDE))
    ys = _TOP + np.interp(figure.y, upwards, (_SIDE, 0))
    channels = (np.interp(figure.strengths, (-1, 0, 1), each) for each in np.transpose(_SCALE))
    dots = (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="1.6" fill="rgb({red:.0f},{green:.0f},{blue:.0f})"/>'
        for x, y, red, green, blue in zip(xs, ys, *channels, strict=True)
    )
    return _drawing([*_frame(figure.axes, across, upwards), *dots], 0)


def _round_ends(values: Floats) -> tuple[float, float]:
    power = 10 ** np.floor(np.log10(np.ptp(values) or 1))
    return np.floor(values.min() / power) * power, (np.floor(values.max() / power) + 1) * power


def _text(x: float, y: float, words: str, more: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" {more}>{escape(words)}</text>'


def _frame(axes: tuple[str, str], across: Sequence[float], upwards: Sequence[float]) -> list[str]:
    bottom = _TOP + _SIDE
    parts = [
        f'<path d="M{_LEFT} {_TOP}h{_SIDE}v{_SIDE}H{_LEFT}z" fill="none" stroke="#888"/>',
        _text(_LEFT + _SIDE / 2, bottom + 34, axes[0]),
        _text(-_TOP - _SIDE / 2, 14, axes[1], 'text-anchor="middle" transform="rotate(-90)"'),
    ]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = (f"{low + tick * (high - low):g}" for low, high in (across, upwards))
        parts.append(_text(_LEFT + tick * _SIDE, bottom + 16, x))
        parts.append(_text(_LEFT - 5, bottom + 4 - tick * _SIDE, y, 'text-anchor="end"'))
    return parts


def _drawing(parts: list[str], legend_lines: int) -> str:
    size = f'width="{_LEFT + _SIDE + 60}" height="{_TOP + _SIDE + 48 + 16 * legend_lines}"'
    return f'<svg {size} font-size="12" role="img">{"".join(parts)}</svg>'


def diagram_svg(diagram: Diagram) -> str:
    def room_for(anchor: str) -> float:
        lengths = (len(label.words) for label in diagram.labels if label.anchor == anchor)
        return _SVG_LETTER * max(lengths, default=0) + 20

    margin = room_for(RIGHT)  # such labels end at the axis's left end

    def at(x: float, y: float) -> tuple[str, str]:
        return f"{margin + x * _SVG_AXIS:.1f}", f"{(y + 0.3) * _SVG_LINE:.1f}"

    parts = [f"<title>{escape(diagram.title)}</title>"]
    for points, is_bar in diagram.strokes:
        path = " ".join(",".join(at(*point)) for point in points)
        pen = 'stroke="#0072b2" stroke-width="3.5"' if is_bar else 'stroke="#444"'
        parts.append(f'<polyline points="{path}" fill="none" {pen}/>')
    for x, y, words, anchor in diagram.labels:
        place = 'x="{}" y="{}"'.format(*at(x, y))
        nudge = {LEFT: 4, MIDDLE: 0, RIGHT: -4}[anchor]
        parts.append(
            f'<text {place} dx="{nudge}" dy="4" text-anchor="{anchor}">{escape(words)}</text>'
        )
    width, height = (
        margin + _SVG_AXIS + room_for(LEFT),
        math.ceil((diagram.height + 0.6) * _SVG_LINE),
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="12" role="img">{"".join(parts)}</svg>'
    )
