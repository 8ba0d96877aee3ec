"""Shows an instance as the material that it was made from."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified
from engine.data.schema import UsedSource
from engine.data.tiles import corners_of, tile_size_of, unit_of
from engine.runtime.arrays import Array
from engine.runtime.errors import DataError, MilError
from engine.runtime.monitor import Monitor
from .pictures.declaration import PICTURES
from .registry import SOURCES, blaming, require_libraries, source_named
from .source import Instance, Preview

if TYPE_CHECKING:
    from .pictures.viewing import Backdrop


def has_source(bags: BagSet) -> bool:
    return source_of(bags) is not None


def source_of(bags: BagSet) -> UsedSource | None:
    """What shows these bags' instances. Ready-made features with slides are shown as pictures."""
    schema = bags.schema
    if schema is None:
        return None
    if used := schema.for_new_bags().source:
        return used
    scale = {"microns_per_pixel": schema.microns_per_pixel}
    return None if bags.files is None else UsedSource(PICTURES.name, scale)


def can_preview(bags: BagSet) -> bool:
    used = source_of(bags)
    if used is None or used.name not in SOURCES or SOURCES[used.name].preview is None:
        return False
    return used.name != PICTURES.name or has_pictures(bags)


def has_pictures(bags: BagSet) -> bool:
    used = source_of(bags)
    return used is not None and used.name == PICTURES.name and bags.files is not None


def instance_of(bags: BagSet, row: int) -> Instance:
    used, bag = source_of(bags), int(np.searchsorted(bags.offsets, row, "right")) - 1
    values = densified(bags.rows(np.array([row])))[0].tolist() if bags.feature_names else []
    return Instance(
        file=Path(bags.files[bag]) if bags.files is not None and bags.files[bag] else None,
        name=None if bags.instance_ids is None else str(bags.instance_ids[row]),
        coordinates=None if bags.coordinates is None else _corner_of(bags, row),
        carried={name: str(texts[row]) for name, texts in bags.carried.items()},
        settings=used.settings if used else {},
        features=dict(zip(bags.feature_names or (), values, strict=True)),
        tile_size=None if bags.coordinates is None else tile_size_of(bags, bag),
        unit=unit_of(bags),
    )


def _corner_of(bags: BagSet, row: int) -> Array:
    assert bags.coordinates is not None
    if bags.schema and bags.schema.for_new_bags().centred:
        return np.asarray(corners_of(bags, slice(row, row + 1))[0])
    return np.asarray(bags.coordinates[row])


def preview_of(bags: BagSet, row: int) -> Preview | None:
    """Of the instance in this row of the matrix. None unless its source gives previews."""
    used = source_of(bags)
    if used is None:
        return None
    source = source_named(used.name, used.package)
    if source.preview is None:
        return None
    require_libraries(source)
    instance = instance_of(bags, row)
    with blaming(source):
        preview = source.preview(instance)
        image = preview.image
        if image is not None and not (
            image.dtype == np.uint8 and image.ndim >= 2 and image.shape[2:] in ((), (3,))
        ):
            raise DataError(f"The source {source.name!r} gave no grey or RGB image of uint8.")
    return preview


def preview_or_excuse(bags: BagSet, row: int) -> Preview:
    """For one of many, where a missing file must not cost the others."""
    try:
        return preview_of(bags, row) or Preview()
    except (MilError, OSError) as error:
        return Preview(f"No preview. {error}")


def backdrop_of(bags: BagSet, bag: int) -> Backdrop:
    """The picture that a bag's coordinates refer to, if the bags `has_pictures`."""
    require_libraries(PICTURES)
    from .pictures.viewing import Backdrop

    start, end = bags.offsets[bag : bag + 2].tolist()
    first = instance_of(bags, start)
    backdrop = Backdrop.of(first.file, first.settings, first.unit)
    backdrop.require_inside(corners_of(bags, slice(start, end)))
    return backdrop


def sketch_of(used: UsedSource, file: Path, monitor: Monitor) -> Preview:
    """How a file is cut up, by a source that has sketches."""
    source = source_named(used.name, used.package)
    assert source.sketch is not None
    with blaming(source):
        return source.sketch(file, dict(used.settings), monitor)
