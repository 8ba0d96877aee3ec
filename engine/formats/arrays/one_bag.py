"""Files that hold one bag each, as pathology pipelines write them, and a table of such bags."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.data.matrices import is_sparse
from engine.data.streams import is_on_disk
from engine.formats.inputs import Input
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Role
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    names_lengths,
    names_mask,
    names_places,
)
from engine.formats.text.table import (
    Column,
    Table,
    bag_column,
    coordinate_columns,
    indicator_columns,
    spread,
)
from engine.runtime.arrays import Array, Bools, Matrix, offsets_of
from engine.runtime.errors import DataError
from .padding import padding_by_lengths, padding_by_mask
from .streaming import table_around
from .variables import Variables, is_numeric, is_vector, last_part, stacked, vector, with_shapes

FEATURE_NAMES = ("features", "feats", "embeddings")
_VECTOR_NAMES = (*FEATURE_NAMES, "feature", "feat", "embedding", "x")


@dataclass
class Bag:
    features: Matrix  # in memory, or still in its file
    names: list[str] | None = None
    coordinates: Array | None = None
    texts: dict[tuple[Role | None, str], Array] = field(default_factory=dict)  # one for each row
    labels: list[str] = field(default_factory=list)
    padding: Bools | None = None
    ignored: frozenset[str] = frozenset()
    tile_size: float | None = None

    def take(self, name: str, value: Any) -> bool:
        """Use an array from the bag's file, or from a file beside it, if its name and shape fit."""
        if 0 in self.features.shape:
            return True
        if name == "boxes" and getattr(value, "ndim", 0) == 2 and are_boxes(boxes := value[:]):
            self.tile_size = self.tile_size or _side_of(boxes)
            return self._take_places(boxes[:, :2])
        if names_places(name) and (is_numeric(value) or is_on_disk(value)):
            return self._take_places(np.atleast_2d(_unbatched(value)[:] if value.ndim else value))
        if is_on_disk(value) and 1 in value.shape:
            value = value[:]
        return is_vector(value) and self._take_vector(name, vector(value))

    def _take_vector(self, name: str, values: Column) -> bool:
        size, role = self.features.shape[0], Role.INSTANCE_LABEL
        per_row, texts = len(values.values) == size, values.texts()
        if name == "tilesize" and len(texts) == 1 and values.numbers is not None:
            self.tile_size = self.tile_size or float(values.numbers[0])
            return True
        if per_row and names_mask(name) and values.numbers is not None:
            self.padding = padding_by_mask(name, values.numbers, self.features[:])
            return self.padding is not None
        if len(texts) == 1 and names_lengths(name) and values.numbers is not None:
            self.padding = padding_by_lengths(
                name, values.numbers, np.array([size]), self.features[:]
            )
            return self.padding is not None
        if per_row and name_suggests(name, Role.INSTANCE):
            role = Role.INSTANCE
        elif name_suggests(name, Role.LABEL) and not self.labels:
            self.labels = texts.tolist()
            return True
        elif not (per_row and name_suggests(name, role)):
            return False
        self.texts[role, role.value] = texts
        return True

    def _take_places(self, points: Array) -> bool:
        if self.coordinates is not None:
            return np.array_equal(points, self.coordinates)
        if self.features.shape[0] == 1 < len(points):
            return False  # one vector for the whole slide, beside the places of its tiles
        if points.ndim != 2 or len(points) != self.features.shape[0]:
            raise DataError(
                f"It has {len(points):,} coordinates for {self.features.shape[0]:,} instances."
            )
        self.coordinates = points
        if are_boxes(points):
            self.tile_size = self.tile_size or _side_of(points)
        return True


def are_boxes(values: Array) -> bool:
    """Whether each row is a tile's left, top, right and bottom."""
    if not is_numeric(values) or values.shape[1:] != (4,):
        return False
    return bool((values[:, 2:] > values[:, :2]).all())


def _side_of(boxes: Array) -> float:
    return float(np.median(boxes[:, 2].astype(float) - boxes[:, 0]))


def feature_variables(variables: Variables) -> list[str]:
    """Those that could be a bag's features. A vector is a bag of one."""
    arrays = {
        name: _unbatched(value)
        for name, value in variables.items()
        if (is_numeric(value) and not is_sparse(value)) or is_on_disk(value)
    }
    others = [
        name
        for name in arrays
        if not (names_places(last_part(name)) or names_mask(last_part(name)))
        and not (mentions_label(last_part(name)) and len(arrays) > 1)
    ]
    named = [n for n in others if last_part(n) in FEATURE_NAMES and arrays[n].ndim in (1, 2)]
    vectors = [n for n in others if last_part(n) in _VECTOR_NAMES or len(variables) == 1]
    return (
        named
        or [name for name in others if arrays[name].ndim == 2]
        or [name for name in vectors if arrays[name].ndim == 1]
    )


def one_bag(variables: Variables, source: Input) -> Bag:
    name = source.decide(
        "variable", lambda: _guess_variable(variables, source), variables.__contains__
    )
    if name is None:
        return Bag(np.empty((0, 0)))
    features = _unbatched(variables[name])
    bag = Bag(features if features.ndim == 2 else features[None])
    taken = [
        key for key, value in variables.items() if key != name and bag.take(last_part(key), value)
    ]
    source.inventory.uses(Part.VARIABLE, name, *taken)
    return bag


def _guess_variable(variables: Variables, source: Input) -> str | None:
    """The one that holds a bag's features, or None for an empty bag."""
    fits, wanted = feature_variables(variables), source.options.variable
    value = variables.get(wanted or "")
    if (is_numeric(value) or is_on_disk(value)) and _unbatched(value).ndim in (1, 2):
        source.used_options.add("variable")
        return wanted
    if fits:
        return only_fit(fits, "variable", "Any of {} could hold the features.")
    if all(0 in getattr(value, "shape", ()) for value in variables.values()):
        return None
    raise DataError(f"It has no matrix of instances × features, only {with_shapes(variables)}.")


def _unbatched(value: Matrix) -> Matrix:
    return value[0] if value.ndim == 3 and len(value) == 1 else value


def table_of_bags(
    bags: list[Bag],
    ids: Sequence[str],
    title: Callable[[int], str],
    source: Input,
    *,
    declared: bool = False,
) -> Table:
    filled = [index for index, bag in enumerate(bags) if 0 not in bag.features.shape] or [0]
    names, matrices = bags[filled[0]].names, []
    for index, bag in enumerate(bags):
        if bag.names == names or 0 in bag.features.shape:
            matrices.append(bag.features)
        elif names and bag.names and sorted(bag.names) == sorted(set(names)):
            matrices.append(bag.features[:, [bag.names.index(name) for name in names]])
        else:
            raise DataError(f"{title(index)} and {title(filled[0])} do not name the same features.")
    transposed = source.is_folder and source.decide(
        "transposed", lambda: _are_transposed([bags[index] for index in filled], source)
    )
    matrix, sizes = stacked(matrices, title, source, transposed)
    owners, bags = bag_column(ids, sizes), [bags[index] for index in filled]
    columns = [owners, *_row_columns(bags, source), *_label_columns(bags, sizes[filled].tolist())]
    table = table_around(matrix, columns, source, declared=declared)
    table.name_features(names or [])
    table.from_matrices = True
    if any(each.padding is not None for each in bags) and not transposed:
        table.padding = np.concatenate(
            [np.zeros(b.features.shape[0], bool) if b.padding is None else b.padding for b in bags]
        )
    owner, starts = owners.values, offsets_of(sizes)
    if any(each.tile_size for each in bags):
        table.tile_size = np.repeat([each.tile_size or np.nan for each in bags], sizes[filled])
    table.place = lambda row: f"row {row - starts[owner[row]] + 1} of {title(owner[row])}"
    table.dropped_keys = frozenset().union(*(each.ignored for each in bags))
    return table


def _are_transposed(bags: list[Bag], source: Input) -> bool:
    """Only if the files share a height and have many widths. A second width is a stray file."""
    source.used_options.add("transposed")
    if source.options.transposed is not None:
        return source.options.transposed
    widths = Counter(bag.features.shape[1] for bag in bags)
    is_varied = len(widths) > 2 and 2 * max(widths.values()) <= len(bags)
    if not is_varied or len({bag.features.shape[0] for bag in bags}) > 1:
        return False
    if any(bag.coordinates is not None for bag in bags):
        return False
    fact = "The files have one height and many widths, so their columns are the instances."
    source.advise(fact, "transposed", "If they are not, pass --no-transposed.")
    return True


def _row_columns(bags: list[Bag], source: Input) -> list[Column]:
    columns = []
    points = [bag.coordinates for bag in bags if bag.coordinates is not None]
    if len(points) == len(bags) and len({part.shape[1] for part in points}) == 1:
        columns += coordinate_columns(np.concatenate(points))
    elif points:
        source.notices.append("Only some files have coordinates, so none were kept.")
    for role, name in dict.fromkeys(key for bag in bags for key in bag.texts):
        parts = [bag.texts.get((role, name), np.full(bag.features.shape[0], "")) for bag in bags]
        texts = [text or None for text in np.concatenate(parts).tolist()]
        columns.append(Column.of(texts, name=name, role=role))
    return columns


def _label_columns(bags: list[Bag], sizes: list[int]) -> list[Column]:
    """From the labels that came with each bag: one, several, or one for each instance."""
    labelled = [bag for bag in bags if bag.labels]
    if not labelled:
        return []
    owner, counts = np.repeat(np.arange(len(bags)), sizes), {len(bag.labels) for bag in labelled}
    columns = []
    if counts != {1} and all(len(b.labels) in (0, n) for b, n in zip(bags, sizes, strict=True)):
        marks = [x or None for b, n in zip(bags, sizes, strict=True) for x in b.labels or [""] * n]
        if len(counts) > 1:
            column = Column.of(marks, name="instance_label")
            return [
                replace(column, role=Role.INSTANCE_LABEL if column.n_distinct <= 2 else Role.IGNORE)
            ]
        columns.append(Column.of(marks, name="instance_label", per_bag=True))
    if len(counts) > 1:
        found = indicator_columns([bag.labels or None for bag in bags])
    else:
        (count,) = counts
        found = [
            Column.of(
                [(bag.labels[j] or None) if bag.labels else None for bag in bags],
                name="label" if count == 1 else f"label_{j + 1}",
            )
            for j in range(count)
        ]
    return columns + [spread(column, owner, per_bag=True) for column in found]
