"""Sorts a folder's files into the bags, the files about them, and the rest."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from engine.formats.arrays.one_bag import are_boxes, feature_variables
from engine.formats.arrays.variables import is_numeric, last_part
from engine.formats.inputs import Input, stem_of, suffix_of
from engine.formats.inventory import Part
from engine.formats.text.column_names import names_places
from engine.runtime.arrays import Matrix
from engine.runtime.errors import DataError
from .bag_file import companion_arrays, read_bag
from .listing import content_of

# Of several kinds in equal number, the first holds the bags.
_ARRAYS = ((".h5", ".hdf5"), (".npy",), (".npz",), (".pt", ".pth"), (".h5ad",))
_TEXTS = ((".csv", ".tsv"), (".parquet",), (".txt",))
BAG_SUFFIXES = [suffix for kind in (*_ARRAYS, *_TEXTS) for suffix in kind]
_WIDEST_PLACES = 4
_MOST_NOTES = 3  # tables beside a single array, before it is the array that is no bag
_PROBED = 3  # files of a series, since the first may be empty


@dataclass
class Survey:
    features: list[Path]  # of any kind
    companions: dict[str, list[tuple[str, Path]]]  # by bag name: what each holds, and its path

    @classmethod
    def of(cls, paths: list[Path], source: Input) -> "Survey":
        suffixes = source.decide("suffixes", lambda: BAG_SUFFIXES)
        series, names = defaultdict(list), {}
        for path in paths:
            if suffix_of(path) in suffixes and not path.is_dir():
                content, names[path] = content_of(path, source.path)
                series[content, path.parent, suffix_of(path)].append(path)
        bags = {names[path] for (tag, *_), files in series.items() if not tag for path in files}
        holds: dict[Path, str] = {}
        for (content, _, suffix), files in series.items():
            if content or suffix in _ARRAYS[0]:
                is_beside_bags = names[files[0]] in bags
                content = _actual_content(content, files, source, is_beside_bags=is_beside_bags)
            for path in files:
                holds[path] = source.aside(path).decide("holds", partial(str, content))
        companions = defaultdict(list)
        for path, name in names.items():
            if holds[path]:
                companions[name].append((holds[path], path))
        features = [path for path in names if not holds[path]]
        if not features and {"coords", "boxes"} & set(holds.values()):
            raise DataError(
                "Its files hold only coordinates. Open the folder of the features, or one above it."
            )
        return cls(features, companions)

    def beside(self, path: Path, folder: Path) -> list[tuple[str, Path]]:
        """For each kind of content, the file about this bag that lies nearest to it."""
        name, own = content_of(path, folder)[1], set(path.parent.parts)
        nearness: dict[str, dict[Path, int]] = defaultdict(dict)
        for content, other in self.companions.get(name, []):
            if name or other.parent == path.parent:
                nearness[content][other] = len(own & set(other.parent.parts))
        nearest = {
            content: [other for other, score in scores.items() if score == max(scores.values())]
            for content, scores in nearness.items()
        }
        return [(content, found[0]) for content, found in nearest.items() if len(found) == 1]


def _actual_content(content: str, files: list[Path], source: Input, *, is_beside_bags: bool) -> str:
    """What a series of files really holds. A class may be called `mask`, and its bags are bags."""
    for path in files[:_PROBED]:
        with suppress(DataError):
            arrays = companion_arrays(source.aside(path), "")
            shape = getattr(arrays.get(""), "shape", None)
            if shape is None and arrays:
                if feature_variables(arrays) and not holds_centres(path):
                    return ""
                if any(names_places(last_part(name)) for name in arrays):
                    return "coords"
            elif shape and 0 not in shape and content != "adjacency":
                width = shape[-1] if len(shape) > 1 else 1
                if content == "patches":
                    if width == _WIDEST_PLACES:
                        return "boxes" if are_boxes(arrays[""][:100]) else ""
                    are_places = is_beside_bags or _are_pixels(arrays[""], path)
                    return "coords" if width in (2, 3) and are_places else ""
                if width > (_WIDEST_PLACES if content == "coords" else 1) and shape[0] > 1:
                    return ""
    return "coords" if content == "patches" else content


def _are_pixels(values: Matrix, path: Path) -> bool:
    first = values[:100]
    return holds_centres(path) or (is_numeric(first) and bool((first == np.floor(first)).all()))


def holds_centres(path: Path) -> bool:
    """NAME.index.npz lists the centres of a slide's tiles."""
    return stem_of(path).endswith(".index")


def by_kind(paths: list[Path]) -> list[list[Path]]:
    """The files of each kind. The first are the bags; others may be copies, or not data at all."""
    arrays, texts = (
        [found for kind in kinds if (found := [p for p in paths if suffix_of(p) in kind])]
        for kinds in (_ARRAYS, _TEXTS)
    )
    arrays.sort(key=len, reverse=True)
    is_stray = not arrays or (texts and len(arrays[0]) == 1 and len(texts[0]) > _MOST_NOTES)
    return texts[:1] if is_stray else arrays


def are_copies(bags: list[Path], others: list[Path], source: Input) -> bool | None:
    """Whether files of another kind hold the same features. None if they are not the same bags."""
    by_name = {content_of(path, source.path)[1]: path for path in bags}
    pairs = [(by_name[n], p) for p in others if (n := content_of(p, source.path)[1]) in by_name]
    for pair in pairs[:_PROBED]:
        try:
            one, other = (read_bag(source.aside(path)).features for path in pair)
        except DataError:
            return None
        if 0 in one.shape:
            continue
        # One copy may have been saved with fewer digits.
        if one.shape != other.shape or not np.allclose(
            one[:9], other[:9], rtol=0.01, atol=1e-3, equal_nan=True
        ):
            return False
    if pairs:
        source.inventory.uses(Part.FILE, *(path for _, path in pairs))
        fact = f"The {suffix_of(others[0])} files are copies of the {suffix_of(bags[0])} files."
        source.notices.append(fact)
    return bool(pairs) or None
