"""Rewrites the lines of Qt's SVG files so that every editor draws them alike.

Qt leaves a plot's lines in data coordinates, under a transform, and marks them as "non-scaling
strokes". Many editors ignore that mark and stretch the strokes. So the transform is applied here.
"""

import re
from xml.etree import ElementTree

from PySide6.QtCore import QPointF
from PySide6.QtGui import QTransform

_NAMESPACES = {"": "http://www.w3.org/2000/svg", "xlink": "http://www.w3.org/1999/xlink"}
_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_POINT = re.compile(f"({_NUMBER}),({_NUMBER})")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def with_plain_strokes(svg: str) -> bytes:
    for prefix, address in _NAMESPACES.items():
        ElementTree.register_namespace(prefix, address)
    root = ElementTree.fromstring(_NOT_IN_XML.sub("", svg))
    for group in root.findall(".//g[@transform]", _NAMESPACES):
        shapes = [each for each in group if each.attrib.pop("vector-effect", "none") != "none"]
        if shapes and all("d" in each.attrib or "points" in each.attrib for each in group):
            _apply_transform(group)
    # A viewer that knows no clipping would draw the outline instead.
    for outline in root.findall(".//clipPath/path", _NAMESPACES):
        outline.set("stroke", "none")
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _apply_transform(group: ElementTree.Element) -> None:
    """Qt writes it as one matrix, and writes every point as an absolute "x,y"."""
    a, b, c, d, e, f = map(float, re.findall(_NUMBER, group.attrib.pop("transform")))
    matrix = QTransform(a, b, c, d, e, f)

    def moved(point: re.Match[str]) -> str:
        place = matrix.map(QPointF(float(point[1]), float(point[2])))
        return f"{place.x():.2f},{place.y():.2f}"

    for shape in group:
        name = "d" if "d" in shape.attrib else "points"
        shape.set(name, _POINT.sub(moved, shape.attrib[name]))
