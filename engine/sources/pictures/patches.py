"""The functions of the source of pictures: from a file to its patches and their features."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.runtime.arrays import Array
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.runtime.threads import thread_count
from engine.sources.cache import cached, content_digest
from engine.sources.source import Download, FileInstances
from . import encoders, resnet
from .files import (
    Box,
    Picture,
    Slide,
    brightest_value,
    open_picture,
    open_slide,
    photo_header,
    white_for,
)
from .grid import SLIDE_PATCH, Grid, grid_of, scale_of, usual_patch
from .settings import RESNET, VERSION
from .viewing import patch_preview as patch_preview
from .viewing import sketch as sketch

_BATCH_PIXELS = 1 << 18  # that are encoded at once; more fall out of the processor's cache
_PATCHES_PER_PART = 1024  # a stopped reading resumes after the last whole part of a slide

READ_AT = NoticeKind(
    "slides_read_at", "Slides were read at {microns:g} µm per pixel, without their background."
)
NO_SCALE = NoticeKind(
    "slide_without_scale",
    "The slide's file states no scale, so it was read at full resolution, without its background.",
    option="microns_per_pixel",
    advice="Give the size of its pixels with --microns-per-pixel.",
)
OWN_SCALE = NoticeKind(
    "slide_has_scale",
    "The slide's file states its own scale, so the given {given:g} µm per pixel were not used.",
    option="resolution",
    advice="To read it at another scale, pass --resolution.",
)


def settle(paths: Sequence[Path], settings: Mapping[str, Any], monitor: Monitor) -> dict[str, Any]:
    encoder = encoders.identified(settings, monitor)
    if "white" in settings:  # these are new bags
        return encoder
    sizes, brightest, n_slides = [], [], 0
    for number, path in enumerate(paths):
        monitor.report("Looking at the pictures", number / len(paths))
        with suppress(DataError, OSError):  # reading names the bad files
            if open_slide(path):
                n_slides += 1
                continue
            header = photo_header(path)
            sizes.append(header.size)
            if header.is_deep:
                brightest.append(_brightest(path, monitor))
    patch = settings["patch"] or (usual_patch(sizes) if len(sizes) > n_slides else SLIDE_PATCH)
    # One white for all, since a stretch of each picture would hide that some are brighter.
    return {**encoder, "patch": patch, "white": white_for(max(brightest)) if brightest else None}


def _brightest(path: Path, monitor: Monitor) -> float:
    key = ["brightest", content_digest(path, monitor)]
    found = cached(key, lambda: FileInstances(np.array([[brightest_value(path)]])))
    return float(found.features[0, 0])


def download(settings: Mapping[str, Any]) -> Download | None:
    return resnet.needed_download() if settings["encoder"] == RESNET else None


def read(path: Path, settings: Mapping[str, Any], monitor: Monitor) -> FileInstances:
    picture = open_picture(path, settings["white"])
    grid = grid_of(picture, settings, monitor)
    if not len(grid.corners):
        raise DataError("No tissue was found on this slide.")
    encoder = encoders.encoder_for(settings)
    monitor.report(f"Encoding {path.name}", 0)
    encode = partial(_encode, picture, grid, encoder, monitor)
    starts = range(0, len(grid.corners), _PATCHES_PER_PART)
    if len(starts) == 1:
        parts = [encode(0)]
    else:
        key = ["patches", VERSION, dict(settings), content_digest(path, monitor)]
        parts = [cached([*key, start], partial(encode, start)) for start in starts]
    return FileInstances(
        np.vstack([part.features for part in parts]),
        encoder.feature_names,
        coordinates=grid.corners,
        tile_size=grid.side,
        warnings=_scale_notices(picture, settings) + picture.warnings,
    )


def _encode(
    picture: Picture, grid: Grid, encoder: encoders.Encoder, monitor: Monitor, start: int
) -> FileInstances:
    """The part of the patches that begins at `start`."""
    end = min(start + _PATCHES_PER_PART, len(grid.corners))
    batch = max(1, _BATCH_PIXELS // (encoder.size[0] * encoder.size[1]))

    def encode_batch(first: int) -> Array:
        monitor.report(monitor.stage, first / len(grid.corners))
        corners = grid.corners[first : min(first + batch, end)].tolist()
        boxes = [Box(x, y, grid.side, grid.side) for x, y in corners]
        return encoder.encode(np.stack([picture.region(b, encoder.size, monitor) for b in boxes]))

    with ThreadPoolExecutor(thread_count(-1), "milgui-encoder") as pool:
        return FileInstances(np.vstack(list(pool.map(encode_batch, range(start, end, batch)))))


def _scale_notices(picture: Picture, settings: Mapping[str, Any]) -> list[str]:
    if not isinstance(picture, Slide):
        return []
    if scale_of(picture, settings) is None:
        return [NO_SCALE()]
    notices: list[str] = [READ_AT(microns=settings["resolution"])]
    if picture.microns_per_pixel and settings["microns_per_pixel"]:
        notices.append(OWN_SCALE(given=settings["microns_per_pixel"]))
    return notices
