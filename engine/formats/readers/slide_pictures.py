"""The option `slides`: finds the picture that each bag's ready-made features were made from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.formats.errors import Question, counted, listed
from engine.formats.inputs import Input, stem_of
from engine.formats.options import Options
from engine.formats.text.table import Column
from engine.runtime.arrays import frozen
from engine.runtime.monitor import Monitor
from engine.sources.pictures.declaration import PICTURES
from engine.sources.pictures.settings import PHOTO_SUFFIXES, SLIDE_SUFFIXES
from engine.sources.registry import require_libraries
from .folders.listing import files_under
from .label_tables.matching import BagNames

# Of two files with a bag's name, the later kind is its thumbnail.
_KINDS = (SLIDE_SUFFIXES, (".tif", ".tiff"), PHOTO_SUFFIXES)


def with_slides(bags: BagSet, options: Options, monitor: Monitor) -> BagSet:
    """Slides are only shown, so a lack of them is a warning."""
    if options.slides is None:
        return bags
    require_libraries(PICTURES)
    if bags.coordinates is None:
        raise Question("These instances have no coordinates to place them on slides.", "slides")
    folder = Path(options.slides).expanduser().absolute()
    if not folder.is_dir():
        return _warned(bags, f"There is no folder of slides {folder}.")
    found = _files_of(bags, list(files_under(folder, Input(folder, options, monitor))))
    if lacking := [name for bag, name in enumerate(bags.ids.tolist()) if bag not in found]:
        whose = f"{counted(len(lacking), 'bag')}: {listed(lacking)}"
        bags = _warned(bags, f"{folder} has no slide, or several, by the name of {whose}.")
    if not found:
        return bags
    return replace(bags, files=frozen(np.array([str(found.get(b, "")) for b in range(len(bags))])))


def _files_of(bags: BagSet, files: list[Path]) -> dict[int, Path]:
    ids, found = Column.of(bags.ids.tolist(), exact=True), dict[int, Path]()
    for suffixes in reversed(_KINDS):
        paths = [path for path in files if path.suffix.lower() in suffixes]
        match = BagNames([stem_of(path) for path in paths], paths).match(ids)
        found |= {bag: paths[file] for file, named in match.rows.items() for bag in named}
    return found


def _warned(bags: BagSet, warning: str) -> BagSet:
    return replace(bags, warnings=(*bags.warnings, warning))
