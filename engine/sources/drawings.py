"""Shows a whole bag as its source draws it, with each instance coloured by its score."""

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints
from .previews import instance_of, source_of
from .registry import SOURCES, blaming, require_libraries
from .source import Colour, Source

_STRONGEST = 0.8  # of a colour's share beside white, so that black lines stay legible on it


def can_draw(bags: BagSet) -> bool:
    source = _installed_source(bags)
    return source is not None and source.draw is not None


def has_cells(bags: BagSet) -> bool:
    source = _installed_source(bags)
    return source is not None and source.instances_are_cells


def drawing_of(
    bags: BagSet, rows: Ints, scores: Floats, reach: float, hues: tuple[Colour, Colour]
) -> str:
    """As SVG. `rows` are one bag's. The `hues` are those of the scores `reach` and `-reach`."""
    source = _installed_source(bags)
    assert source is not None
    assert source.draw is not None
    require_libraries(source)
    shares = _STRONGEST * np.minimum(np.abs(scores) / (reach or 1), 1)[:, None]
    mixed = 1 - shares * (1 - np.where(scores[:, None] >= 0, *hues))
    colours = [(red, green, blue) for red, green, blue in mixed.tolist()]
    with blaming(source):
        return source.draw([instance_of(bags, row) for row in rows.tolist()], colours)


def _installed_source(bags: BagSet) -> Source | None:
    used = source_of(bags)
    return SOURCES[used.name] if used is not None and used.name in SOURCES else None
