"""Opens a file as a `Photo`, which is in memory, or as a `Slide`, which is read in parts.

Only the main image is ever read: never a slide's label photograph, nor its description.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import openslide
from PIL import Image, ImageOps, UnidentifiedImageError

from engine.runtime.arrays import Array
from engine.runtime.errors import DataError, MilError
from engine.runtime.limits import OverLimit, check_memory
from engine.runtime.monitor import Monitor
from .settings import SLIDE_SUFFIXES

MAX_PHOTO_PIXELS = 200_000_000
MAX_SLIDE_PIXELS = 100_000_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_TOO_LARGE = f"The limit is {MAX_PHOTO_PIXELS:,} pixels, unless it is saved as a tiled TIFF."
_LARGEST_TILED_PHOTO = 50_000_000  # pixels; a larger tiled TIFF is a slide even without a pyramid
_COARSEST_SCAN = 10  # µm per pixel; a TIFF that states more means a size for printing
_BLOCK = 2048  # the side of the most that is read from a slide at once

# Pillow warns from 89 million pixels, which a telephone's camera exceeds.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS)


class Box(NamedTuple):
    """A part of a picture, in its own pixels."""

    x: int
    y: int
    width: int
    height: int


class Header(NamedTuple):
    """What is known of a photo without decoding it."""

    size: tuple[int, int]  # before any EXIF rotation
    is_deep: bool  # grey, with more than 8 bits


class Photo:
    """An ordinary picture, upright and in 8-bit RGB."""

    microns_per_pixel = None

    def __init__(self, path: Path, white: float | None = None) -> None:
        """`white` is the brightest value of a picture with more than 8 bits."""
        self.warnings: list[str] = []
        with _opened_photo(path) as image:
            check_memory(16 * image.width * image.height, "Reading it")
            if image.format != "MPO" and getattr(image, "is_animated", False):
                self.warnings.append("Only the first of several pages or frames was read.")
            upright = ImageOps.exif_transpose(image)
            if _is_deep(upright):
                upright = self._in_eight_bits(np.asarray(upright), white)
            self._image = _on_white(upright)
        self.size = self._image.size

    def _in_eight_bits(self, values: Array, white: float | None) -> Image.Image:
        white = white or white_for(_brightest(values))
        if not ((values >= 0) & (values <= white)).all():
            self.warnings.append(f"Values outside 0 to {white:,.0f} were read as black or white.")
        shares = np.nan_to_num(values.astype(np.float32) / white).clip(0, 1)
        return Image.fromarray(np.rint(255 * shares).astype(np.uint8))

    def region(self, box: Box, size: tuple[int, int], monitor: Monitor) -> Array:
        """Height x width x 3, scaled to `size`. Beyond its edges, the picture is mirrored."""
        right, bottom = min(box.x + box.width, self.size[0]), min(box.y + box.height, self.size[1])
        part = self._image.crop((box.x, box.y, right, bottom))
        if part.size != (box.width, box.height):
            lacking = (0, box.height - part.height), (0, box.width - part.width), (0, 0)
            part = Image.fromarray(np.pad(np.asarray(part), lacking, "symmetric"))
        return np.asarray(part.resize(size, Image.Resampling.BILINEAR))


class Slide:
    """A whole slide. Several threads may read it at once."""

    def __init__(self, slide: openslide.OpenSlide) -> None:
        self._slide = slide
        self.warnings: list[str] = []
        self.size: tuple[int, int] = slide.dimensions
        if math.prod(self.size) > MAX_SLIDE_PIXELS:
            raise OverLimit(f"{_size_words(self.size)} The limit is {MAX_SLIDE_PIXELS:,} pixels.")
        stated = float(slide.properties.get(openslide.PROPERTY_NAME_MPP_X, 0))
        self.microns_per_pixel = stated if 0 < stated <= _COARSEST_SCAN else None

    def region(self, box: Box, size: tuple[int, int], monitor: Monitor) -> Array:
        """Height x width x 3, scaled to `size`. Beyond its edges, the slide is white."""
        scale_x, scale_y = box.width / size[0], box.height / size[1]
        # A level's downsampling is often a little more than its round number.
        level = self._slide.get_best_level_for_downsample(1.01 * min(scale_x, scale_y))
        shrunk = self._slide.level_downsamples[level]
        step = max(1, int(_BLOCK * shrunk / max(scale_x, scale_y)))
        whole = Image.new("RGB", size)
        for top in range(0, size[1], step):
            for left in range(0, size[0], step):
                monitor.check()
                width, height = min(step, size[0] - left), min(step, size[1] - top)
                corner = box.x + round(left * scale_x), box.y + round(top * scale_y)
                extent = round(width * scale_x / shrunk) or 1, round(height * scale_y / shrunk) or 1
                with _damaged("slide"):
                    part = _on_white(self._slide.read_region(corner, level, extent))
                whole.paste(part.resize((width, height), Image.Resampling.BILINEAR), (left, top))
        return np.asarray(whole)


Picture: TypeAlias = Photo | Slide


def open_picture(path: Path, white: float | None = None) -> Picture:
    return open_slide(path) or Photo(path, white)


def open_slide(path: Path) -> Slide | None:
    """None if the file is an ordinary picture."""
    suffix = path.suffix.lower()
    if suffix in SLIDE_SUFFIXES:
        with _damaged("slide"):
            return Slide(openslide.OpenSlide(path))
    vendor = openslide.OpenSlide.detect_format(path) if suffix in (".tif", ".tiff") else None
    if vendor is None or (vendor == "generic-tiff" and _is_tiled_photo(path)):
        return None
    with _damaged("slide"):
        return Slide(openslide.OpenSlide(path))


def _is_tiled_photo(path: Path) -> bool:
    try:
        with openslide.OpenSlide(path) as slide:
            return slide.level_count == 1 and math.prod(slide.dimensions) <= _LARGEST_TILED_PHOTO
    except openslide.OpenSlideError:  # as for 16 bits, which Pillow reads
        return True


def photo_header(path: Path) -> Header:
    with _opened_photo(path) as image:
        return Header(image.size, _is_deep(image))


def brightest_value(path: Path) -> float:
    with _opened_photo(path) as image:
        return _brightest(np.asarray(image))


def white_for(brightest: float) -> float:
    """1 for shares, or else the end of the smallest range of 8, 10, 12... bits that holds it."""
    if brightest <= 1:
        return 1.0
    return 2.0 ** max(8, 2 * math.ceil(math.log2(brightest + 1) / 2)) - 1


def overview(picture: Picture, longest: int, monitor: Monitor) -> Array:
    """The whole picture, with at most `longest` pixels on a side."""
    width, height = picture.size
    scale = min(1, longest / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return picture.region(Box(0, 0, width, height), size, monitor)


def _brightest(values: Array) -> float:
    return float(values.max(initial=0, where=np.isfinite(values)))


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    image, white = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return white


@contextmanager
def _opened_photo(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file, _damaged("picture"), Image.open(file, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PHOTO_PIXELS:
            raise OverLimit(f"{_size_words(image.size)} {_TOO_LARGE}")
        yield image


def _size_words(size: tuple[int, int]) -> str:
    return f"It has {size[0]:,} × {size[1]:,} pixels."


@contextmanager
def _damaged(kind: str) -> Iterator[None]:
    """A decoder can raise any exception on a broken file."""
    try:
        yield
    except (MilError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise OverLimit(f"This picture is too large. {_TOO_LARGE}") from error
    except (UnidentifiedImageError, openslide.OpenSlideUnsupportedFormatError) as error:
        raise DataError(f"This is no {kind} in a format that can be read.") from error
    except Exception as error:
        cause = str(error)[:200].rstrip(".") or type(error).__name__
        raise DataError(f"This {kind} is damaged or cut short ({cause}).") from error
