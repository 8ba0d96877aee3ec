"""Shows patches: alone, as a grid on their picture, or under a heat map."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from engine.runtime.arrays import Array, Floats
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.sources.source import Instance, Preview
from .files import Box, Picture, Slide, open_picture, overview
from .grid import grid_of, scale_of

_PATCH_PIXELS = 256  # the largest side of a patch's preview
_SKETCH_PIXELS = 1000
_LEAST_DRAWN = 5  # pixels; smaller patches are tinted, since their outlines would merge
_GRID_INK = 255, 221, 0


@dataclass(frozen=True)
class Backdrop:
    """A bag's picture, in the units of its instances' coordinates."""

    picture: Picture
    pixels_per_unit: float

    @classmethod
    def of(cls, file: Path | None, settings: Mapping[str, Any], unit: str) -> "Backdrop":
        if file is None:
            raise DataError("The picture of this bag is not known.")
        if not file.is_file():
            raise DataError(f"The picture {file} is no longer there.")
        picture = _opened(file, file.stat().st_mtime_ns, settings.get("white"))
        if unit != "um":
            return cls(picture, 1.0)
        if microns := picture.microns_per_pixel or settings.get("microns_per_pixel"):
            return cls(picture, 1 / microns)
        raise DataError(
            f"The coordinates are in micrometres, but {file.name} states no scale. "
            "Give its micrometres per pixel when opening the data."
        )

    @property
    def size(self) -> Floats:
        return np.asarray(np.divide(self.picture.size, self.pixels_per_unit))

    def require_inside(self, corners: Floats) -> None:
        if (corners >= self.size).any():
            raise DataError("The tiles lie outside the picture, so it is another one, or scaled.")

    def part(
        self, low: Floats, high: Floats, density: float, monitor: Monitor
    ) -> tuple[Array, Floats, Floats] | None:
        """The pixels between two corners, `density` of them per unit but never enlarged.

        Also gives their exact corners. None if the picture lies elsewhere.
        """
        per_unit = self.pixels_per_unit
        start = np.floor(low * per_unit).clip(0, self.picture.size).astype(int)
        end = np.ceil(high * per_unit).clip(0, self.picture.size).astype(int)
        if (end <= start).any():
            return None
        width, height = np.ceil((end - start) * min(1, density / per_unit)).astype(int).tolist()
        box = Box(*start.tolist(), *(end - start).tolist())
        return self.picture.region(box, (width, height), monitor), start / per_unit, end / per_unit


@lru_cache(maxsize=2)
def _opened(file: Path, modified: int, white: float | None) -> Picture:
    return open_picture(file, white)


def patch_preview(instance: Instance) -> Preview:
    if instance.coordinates is None or instance.tile_size is None:
        raise DataError("This instance has no coordinates.")
    backdrop = Backdrop.of(instance.file, instance.settings, instance.unit)
    corner = np.asarray(instance.coordinates, float)[:2]
    backdrop.require_inside(corner)
    side = instance.tile_size
    part = backdrop.part(corner, corner + side, _PATCH_PIXELS / side, Monitor(traced=False))
    return Preview(f"At {corner[0]:.7g}, {corner[1]:.7g}", None if part is None else part[0])


def sketch(path: Path, settings: Mapping[str, Any], monitor: Monitor) -> Preview:
    """The picture with its grid of patches."""
    picture = _opened(path, path.stat().st_mtime_ns, settings["white"])
    grid = grid_of(picture, settings, monitor)
    image = Image.fromarray(overview(picture, _SKETCH_PIXELS, monitor))
    if (enlarged := _SKETCH_PIXELS // max(image.size)) > 1:  # or the lines would be thick
        image = image.resize((image.width * enlarged, image.height * enlarged), 0)
    scale, pen = image.width / picture.size[0], ImageDraw.Draw(image, "RGBA")
    side = grid.side * scale
    for x, y in (grid.corners * scale).tolist():
        if side < _LEAST_DRAWN:
            pen.rectangle((x, y, x + max(side - 1, 0), y + max(side - 1, 0)), (*_GRID_INK, 90))
        else:
            pen.rectangle((x + 1, y + 1, x + side + 1, y + side + 1), outline=(0, 0, 0, 140))
            pen.rectangle((x, y, x + side, y + side), outline=_GRID_INK)
    width, height = picture.size
    text = f"{width:,} × {height:,} pixels: {len(grid.corners):,} patches of {grid.side:,} pixels"
    if isinstance(picture, Slide):
        microns = scale_of(picture, settings)
        text += f" ({grid.side * microns:,.0f} µm)" if microns else ", of an unknown scale"
    return Preview(text, np.asarray(image))
