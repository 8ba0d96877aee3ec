"""A run's instance scores as tiles for QuPath: a GeoJSON file per bag."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.data.schema import MICROMETRES, TILES
from engine.data.tiles import TILE_SIZE, corners_of, tile_size_of, unit_of
from engine.evaluation.result import Result
from engine.formats.errors import Question
from engine.formats.options import Options
from engine.inspection.key_instances import ranks_of
from engine.inspection.run_scores import instance_scores, scored_labels
from engine.runtime.arrays import Floats
from engine.runtime.errors import DataError, MilError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from engine.sources.previews import backdrop_of, has_pictures

_UNFIT = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]')
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)  # on Windows
_MOST_NAME_BYTES = 200


def export_geojson(
    result: Result,
    folder: PathLike,
    *,
    tile_size: int | None = None,
    microns_per_pixel: float | None = None,
    monitor: Monitor | None = None,
) -> list[Path]:
    """Write BAG.geojson for each classified bag: a tile per instance, with its score and rank.

    The scores are those of `instance_scores`, in the first repeat. Tiles are written in the
    slide's full-resolution pixels. Instances without coordinates are left out. Without a positive
    class, a tile's name says which class its score is for.

    Parameters
    ----------
    result : Result
    folder : str or Path
        It is made if need be. Files of the same names are replaced.
    tile_size : int, optional
        In the units of the coordinates. By default it is the file's, or else the grid's.
        Where the coordinates count tiles, it is needed, and is in pixels.
    microns_per_pixel : float, optional
        Needed for coordinates in micrometres, unless `load` was given it or the slides state it.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    list of Path
        The file of each bag of `result.bags`.
    """
    data, monitor = result.queried, monitor or Monitor(traced=False)
    size, paths = TILE_SIZE.check(tile_size), geojson_paths(result, folder)
    scales = pixels_per_unit(data, size, microns_per_pixel)
    size = 1 if unit_of(data) == TILES else size
    try:
        Path(folder).mkdir(exist_ok=True)
    except OSError as error:
        raise DataError(f"The folder {folder} cannot be made: {error.strerror}.") from error
    bags = zip(result.bags.tolist(), instance_scores(result, monitor=monitor), paths, strict=True)
    labels = scored_labels(result)
    for done, (bag, scores, path) in enumerate(bags):
        name = None if result.classes.has_known_positive else f"Score for {labels[done]}"
        side = size or tile_size_of(data, bag)
        corners = corners_of(data, slice(*data.offsets[bag : bag + 2]), side) * scales[bag]
        with replacing(path) as file:
            file.write(b'{"type": "FeatureCollection", "features": [')
            tiles = _tiles(corners, side * scales[bag], scores, name)
            for number, tile in enumerate(tiles):
                monitor.report("Writing the tiles", done / len(paths))
                file.write(f"{',' if number else ''}\n{tile}".encode())
            file.write(b"\n]}\n")
    return paths


def pixels_per_unit(
    data: BagSet, tile_size: int | None = None, microns_per_pixel: float | None = None
) -> Floats:
    """For each bag. Raises a `Question` if that takes a number that only the user knows."""
    if data.coordinates is None:
        raise DataError("These instances have no coordinates, so they cannot be saved as tiles.")
    if unit_of(data) == TILES and tile_size is None:
        raise Question(
            "The coordinates count tiles, and QuPath needs pixels.",
            "tile_size",
            advice="Give a tile's side in full-resolution pixels with --tile-size.",
        )
    if unit_of(data) != MICROMETRES:
        return np.full(len(data), float(tile_size or 1) if unit_of(data) == TILES else 1.0)
    assert data.schema is not None
    given = Options.checked({"microns_per_pixel": microns_per_pixel}).microns_per_pixel
    given = given or data.schema.microns_per_pixel or data.schema.for_new_bags().microns_per_pixel
    microns = [_stated_scale(data, bag) or given for bag in range(len(data))]
    if None in microns:
        raise Question(
            "The coordinates are in micrometres, and QuPath needs pixels.",
            "microns_per_pixel",
            advice="Give the slides' scale with --microns-per-pixel, or the slides with --slides.",
        )
    return np.reciprocal(np.array(microns, np.float64))


def _stated_scale(data: BagSet, bag: int) -> float | None:
    """The micrometres per pixel of the bag's slide, if that is at hand and says so."""
    if has_pictures(data):
        with suppress(MilError):
            return 1 / backdrop_of(data, bag).pixels_per_unit
    return None


def geojson_paths(result: Result, folder: PathLike) -> list[Path]:
    """Named after the bags, distinct on any file system, and the same in every run on the data."""
    ids = result.queried.ids.tolist()
    stems, taken, tries = [_fit_for_a_file(each) for each in ids], set(), Counter[str]()
    wanted = set(map(_as_compared, stems))
    # A bag whose name needed no change has the first claim to it.
    for bag in sorted(range(len(ids)), key=lambda bag: stems[bag] != ids[bag]):
        stem = stems[bag]
        while (key := _as_compared(stems[bag])) in taken or (stems[bag] != stem and key in wanted):
            tries[_as_compared(stem)] += 1
            stems[bag] = f"{stem} ({tries[_as_compared(stem)] + 1})"
        taken.add(key)
    return [Path(folder) / f"{stems[bag]}.geojson" for bag in result.bags.tolist()]


def _fit_for_a_file(name: str) -> str:
    stem = _UNFIT.sub("_", name).encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def _as_compared(stem: str) -> str:
    return unicodedata.normalize("NFD", stem).casefold()


def _tiles(corners: Floats, size: float, scores: Floats, name: str | None) -> Iterator[str]:
    known = np.isfinite(corners).all(axis=1)
    edges = np.hstack([corners, corners + size])[known]
    if (edges == np.rint(edges)).all():
        edges = edges.astype(np.int64)
    figures = zip(scores[known].tolist(), ranks_of(scores)[known].tolist(), strict=True)
    for (left, top, right, bottom), (score, rank) in zip(edges.tolist(), figures, strict=True):
        ring = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        properties = {"objectType": "tile", "measurements": {"score": score, "rank": rank}}
        if name:
            properties["name"] = name
        yield json.dumps({"type": "Feature", "geometry": geometry, "properties": properties})
