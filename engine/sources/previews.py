"""Shows an instance as the material that it was made from."""

from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified
from engine.runtime.errors import DataError
from .registry import blaming, require_libraries, source_named
from .source import Instance, Preview


def has_source(bags: BagSet) -> bool:
    return bags.schema is not None and bags.schema.for_new_bags().source is not None


def preview_of(bags: BagSet, row: int) -> Preview | None:
    """Of the instance in this row of the matrix. None unless its source gives previews."""
    used = bags.schema.for_new_bags().source if bags.schema else None
    if used is None:
        return None
    source = source_named(used.name, used.package)
    if source.preview is None:
        return None
    require_libraries(source)
    bag = int(np.searchsorted(bags.offsets, row, "right")) - 1
    values = densified(bags.rows(np.array([row])))[0]
    instance = Instance(
        file=None if bags.files is None else Path(bags.files[bag]),
        name=None if bags.instance_ids is None else str(bags.instance_ids[row]),
        coordinates=None if bags.coordinates is None else bags.coordinates[row],
        carried={name: str(texts[row]) for name, texts in bags.carried.items()},
        settings=used.settings,
        features=dict(zip(bags.feature_names or (), values.tolist(), strict=False)),
    )
    with blaming(source):
        preview = source.preview(instance)
        image = preview.image
        if image is not None and not (
            image.dtype == np.uint8 and image.ndim >= 2 and image.shape[2:] in ((), (3,))
        ):
            raise DataError(f"The source {source.name!r} gave no grey or RGB image of uint8.")
    return preview
