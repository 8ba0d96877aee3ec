"""Renders a document as one HTML page that needs no other file. All text is escaped."""

from base64 import b64encode
from html import escape
from typing import Any

from engine.documents import (
    Caution,
    Code,
    ColouredDots,
    CurveFigure,
    Diagram,
    Document,
    Drawing,
    Exhibit,
    Figure,
    Gallery,
    Heading,
    Paragraph,
    Part,
    Picture,
    References,
    ScatterFigure,
    Strong,
    SurvivalFigure,
    Table,
)
from .svg import coloured_dots_svg, curves_svg, diagram_svg, scatter_svg, survival_svg

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #ccc; padding: 0.2em 0.9em 0.2em 0; text-align: left; }
pre { background: #f3f3f3; padding: 0.8em; white-space: pre-wrap; }
figure { display: inline-block; vertical-align: top; margin: 0 1.5em 1em 0; max-width: 100%; }
pre, p, .long-word { overflow-wrap: anywhere; }
tr { break-inside: avoid; }
svg { max-width: 100%; }
img { max-width: min(100%, 28em); }
.gallery figure { width: 11em; margin-right: 1em; font-size: 0.85em; overflow-wrap: anywhere; }
.gallery img { width: 100%; }
.narrow { width: 270px; overflow-wrap: anywhere; font-size: 13px; }
.warning { border-left: 4px solid #e69f00; padding-left: 0.7em; }
@media print { body { font-size: 9pt; margin: 0; } }
"""
_LONGEST_UNBROKEN = 16  # letters of a word in a table, so that no number is ever broken


def html_page(document: Document) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    body = "\n".join(map(_render, document.parts))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"{_element('title', document.title)}<style>{_STYLE}</style></head>\n"
        f"<body>{_element('h1', document.title)}\n{body}\n</body></html>\n"
    )


def _render(part: Part) -> str:
    match part:
        case Heading(text, level):
            return _element(f"h{level + 1}", text)
        case Paragraph(text):
            return _element("p", text)
        case Caution(text):
            return f'<p class="warning">{escape(text)}</p>'
        case Code(text):
            return _element("pre", text)
        case References(papers):
            return f"<ol>{''.join(_element('li', paper) for paper in papers)}</ol>"
        case Table():
            return _table(part)
        case Gallery(exhibits):
            return f'<div class="gallery">{"".join(map(_exhibit, exhibits))}</div>'
        case _:
            return _figure(part)


def _exhibit(exhibit: Exhibit) -> str:
    image = "" if exhibit.png is None else _image(exhibit.lines[0], exhibit.png)
    caption = "<br>".join(map(escape, filter(None, exhibit.lines)))
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _image(title: str, png: bytes) -> str:
    return f'<img alt="{escape(title)}" src="data:image/png;base64,{b64encode(png).decode()}">'


def _figure(figure: Figure) -> str:
    match figure:
        case Diagram():  # as wide as the page, under a heading of its own
            return diagram_svg(figure)
        case CurveFigure():
            drawing = curves_svg(figure)
        case ScatterFigure():
            drawing = scatter_svg(figure)
        case SurvivalFigure():
            drawing = survival_svg(figure)
        case ColouredDots():
            drawing = coloured_dots_svg(figure)
        case Drawing(title, svg):  # as an image, in which a plug-in's drawing can run no script
            source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            drawing = f'<img alt="{escape(title)}" src="{source}" width="270">'
            caption = f'<figcaption class="narrow">{escape(title)}</figcaption>'
            return f"<figure>{drawing}{caption}</figure>"
        case Picture(title, png):
            drawing = _image(title, png)
    return f"<figure>{_element('figcaption', figure.title)}{drawing}</figure>"


def _table(table: Table) -> str:
    lines = ["".join(_cell("th", cell) for cell in table.header)] if table.header else []
    lines += ["".join(_cell("td", cell) for cell in row) for row in table.rows]
    return "<table>" + "\n".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _cell(tag: str, text: Any) -> str:
    has_long_word = any(len(word) > _LONGEST_UNBROKEN for word in str(text).split())
    return _element(tag, text, ' class="long-word"' if has_long_word else "")


def _element(tag: str, text: Any, attributes: str = "") -> str:
    words = escape("" if text is None else str(text))
    return f"<{tag}{attributes}>{f'<b>{words}</b>' if isinstance(text, Strong) else words}</{tag}>"
