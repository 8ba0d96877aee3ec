"""`BagSet`: bags of feature vectors, with what is known about them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, overload

import numpy as np

from engine.runtime.arrays import Array, Bools, Ints, Matrix, frozen, offsets_of
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .labels import as_labels
from .matrices import (
    as_matrix,
    both_matrices,
    check_values,
    densified,
    is_sparse,
    loaded,
    some_rows,
    stack_rows,
)
from .schema import Schema
from .streams import Stream, is_on_disk

T = TypeVar("T")
PIECE_BYTES = 2**26

_PER_BAG = ("labels", "ids", "groups", "tile_size", "files")
_PER_INSTANCE = ("instance_ids", "instance_labels", "coordinates")
NAMED_COLUMNS = ("carried", "bag_columns")  # the fields that hold columns by name


@dataclass(frozen=True, eq=False, repr=False)
class BagSet:
    """An immutable set of bags. Build one with `from_arrays`, `from_bags` or `load`.

    `data[i]` is bag i as a dense 2-D array. A slice, a mask or an integer array gives a `BagSet`.

    A streamed set reads its values from files, or from another set, when they are needed. Go
    through it with `pieces` or `rows`, since `matrix` gathers all the values and keeps them.

    Attributes
    ----------
    matrix : ndarray or sparse CSR array
        All the instances x features, in float32 or float64.
    offsets : ndarray
        Bag i is `matrix[offsets[i]:offsets[i + 1]]`.
    ids, labels, groups : ndarray or None
        Per bag: its name as text, its label (None if it has none), and a group such as a patient.
    instance_ids, instance_labels, coordinates : ndarray or None
        Per instance: its name, its own label, and two or more coordinates.
    carried : dict of ndarray
        Per instance, by name: text that is no feature but goes to the exports, such as SMILES.
    bag_columns : dict of ndarray
        Per bag, by name: other facts, such as a split or a second label; None where one is unknown.
    tile_size : ndarray or None
        Per bag: the side of a tile in the units of the coordinates; NaN where it is unknown.
    files : ndarray or None
        Per bag: the file of raw material that a `Source` made it from.
    schema : Schema or None
        How `load` read the bags.
    feature_names : tuple of str or None
    has_missing : bool
        Whether there are NaNs, which each run fills from its training instances.
    name : str
    warnings : tuple of str
        What the reader decided or left out.

    Examples
    --------
    >>> from milgui import BagSet
    >>> BagSet.from_bags([[[0, 1], [2, 3]], [[4, 5]]], labels=["active", "inactive"])
    <BagSet: 2 bags, 3 instances, 2 features>
    """

    store: Matrix  # `matrix`, or a `Stream` of it
    offsets: Ints
    ids: Array
    labels: Array | None = None
    groups: Array | None = None
    instance_ids: Array | None = None
    instance_labels: Array | None = None
    coordinates: Array | None = None
    feature_names: tuple[str, ...] | None = None
    has_missing: bool = False
    name: str = ""
    warnings: tuple[str, ...] = ()
    carried: dict[str, Array] = field(default_factory=dict)
    bag_columns: dict[str, Array] = field(default_factory=dict)
    tile_size: Array | None = None
    files: Array | None = None
    schema: Schema | None = None

    @property
    def matrix(self) -> Matrix:
        """All instances as one array: float32, float64, or sparse CSR."""
        return self.store.gathered() if self.is_streamed else self.store

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        offsets: Any,
        labels: Any = None,
        *,
        ids: Any = None,
        groups: Any = None,
        instance_ids: Any = None,
        instance_labels: Any = None,
        coordinates: Any = None,
        carried: Mapping[str, Any] | None = None,
        bag_columns: Mapping[str, Any] | None = None,
        tile_size: Any = None,
        feature_names: Sequence[str] | None = None,
        allow_missing: bool = False,
        name: str = "",
        warnings: Sequence[str] = (),
        has_missing: bool | None = None,
        files: Any = None,
        schema: Schema | None = None,
    ) -> BagSet:
        """Check and wrap one matrix of all the instances.

        Parameters
        ----------
        X : 2-D array, dense or sparse
            Instances x features. A C-ordered float array is not copied, so leave it unchanged.
        offsets : array-like of int
            Bag i is `X[offsets[i]:offsets[i + 1]]`.
        labels, ids, groups, tile_size, files : array-like, optional
            One per bag. In labels, None and NaN mark an unlabelled bag.
        instance_ids, instance_labels, coordinates : array-like, optional
            One per instance.
        carried, bag_columns : dict, optional
            Columns by name, each with a value per instance or per bag.
        feature_names, name, warnings, schema : optional
            The attributes of the same names.
        allow_missing : bool, default=False
            Whether to accept NaNs.
        has_missing : bool, optional
            For a reader that has checked the values itself, which saves a pass.

        Returns
        -------
        BagSet
        """
        matrix = X if isinstance(X, Stream) else as_matrix(X)
        bounds = _checked_offsets(offsets, matrix.shape[0])
        n_bags, (n_instances, n_features) = len(bounds) - 1, matrix.shape
        names = _column(np.arange(n_bags) if ids is None else ids, n_bags, "ids", "bags")
        assert names is not None
        features = None if feature_names is None else tuple(map(str, feature_names))
        _column(features, n_features, "feature names", "features")

        def place(row: int, column: int) -> str:
            bag = int(np.searchsorted(bounds, row, side="right")) - 1
            feature = repr(features[column]) if features else column + 1
            return f"bag {str(names[bag])!r}, instance {row - bounds[bag] + 1}, feature {feature}"

        return cls(
            matrix,
            frozen(bounds),
            frozen(names.astype(str)),
            _column(as_labels(labels), n_bags, "labels", "bags"),
            _column(groups, n_bags, "groups", "bags"),
            _column(instance_ids, n_instances, "instance ids", "instances"),
            _column(instance_labels, n_instances, "instance labels", "instances"),
            _column(coordinates, n_instances, "coordinates", "instances"),
            features,
            check_values(matrix, place, allow_missing) if has_missing is None else has_missing,
            name,
            tuple(warnings),
            _named_columns(carried, n_instances, "instances"),
            _named_columns(bag_columns, n_bags, "bags"),
            _column(tile_size, n_bags, "tile sizes", "bags"),
            _column(files, n_bags, "files", "bags"),
            schema,
        )

    @classmethod
    def from_bags(cls, bags: Any, labels: Any = None, **details: Any) -> BagSet:
        """Stack a sequence of bags.

        Parameters
        ----------
        bags : sequence of 2-D arrays
            If all are DataFrames with named columns, those are the features, matched by name.
        labels : array-like, optional
            One per bag.
        **details
            The keyword arguments of `from_arrays`.

        Returns
        -------
        BagSet
        """
        if is_sparse(bags) or isinstance(bags, str) or not np.iterable(bags):
            raise DataError(
                f"Expected a BagSet or a list of 2-D arrays, not {type(bags).__name__}."
            )
        bags, names = _with_matching_columns(list(bags))
        details.setdefault("feature_names", names)
        parts = [as_matrix(bag, f"Bag {index}") for index, bag in enumerate(bags)]
        if not parts:
            raise DataError("There are no bags.")
        for index, part in enumerate(parts):
            if part.shape[1] != parts[0].shape[1]:
                raise DataError(
                    f"Bag {index} has {part.shape[1]} features, but bag 0 has {parts[0].shape[1]}."
                )
        offsets = offsets_of([part.shape[0] for part in parts])
        return cls.from_arrays(stack_rows(parts), offsets, labels, **details)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"<BagSet: {len(self)} bags, {self.n_instances} instances, {self.n_features} features>"
        )

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array) -> BagSet: ...
    def __getitem__(self, key: Any) -> Array | BagSet:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # how scikit-learn takes rows
        if isinstance(key, int | np.integer):
            index = range(len(self))[key]
            rows = self.store[self.offsets[index] : self.offsets[index + 1]]
            return np.asarray(rows.toarray() if self.is_sparse else rows)
        if not isinstance(key, slice) and len(key) == 0:
            key = slice(0)
        return self._subset(np.arange(len(self))[key])

    def _subset(self, bags: Ints, store: Matrix = None) -> BagSet:
        sizes = self.sizes[bags]
        offsets = offsets_of(sizes)
        rows = np.repeat(self.offsets[bags] - offsets[:-1], sizes) + np.arange(offsets[-1])
        kept: dict[str, Any] = {}
        for name in (*_PER_BAG, *_PER_INSTANCE):
            if (values := getattr(self, name)) is not None:
                kept[name] = frozen(values[bags if name in _PER_BAG else rows])
        kept["carried"] = {name: frozen(values[rows]) for name, values in self.carried.items()}
        kept["bag_columns"] = {name: frozen(each[bags]) for name, each in self.bag_columns.items()}
        if self.labels is not None and self.labels.dtype == object:
            kept["labels"] = as_labels(kept["labels"])
        store = some_rows(self.store, rows) if store is None else store
        return replace(self, store=store, offsets=frozen(offsets), **kept)

    def pieces(self, most_bytes: int | None = None) -> Iterator[tuple[int, BagSet]]:
        """Runs of whole bags in memory, each with the index of its first bag.

        As float64, a run takes at most `most_bytes` (or `PIECE_BYTES`), unless it is a single bag.
        """
        most_rows = (PIECE_BYTES if most_bytes is None else most_bytes) // (8 * self.n_features)
        if self.is_sparse or self.n_instances <= most_rows:
            yield 0, self.in_memory()
            return
        start = 0
        while start < len(self):
            fitting = np.searchsorted(self.offsets, self.offsets[start] + most_rows, "right") - 1
            stop = max(start + 1, int(fitting))
            rows = slice(self.offsets[start], self.offsets[stop])
            yield start, self._subset(np.arange(start, stop), self.store[rows])
            start = stop

    def in_memory(self) -> BagSet:
        """These bags with `matrix` as one array, which depends on no file."""
        return replace(self, store=loaded(self.store)) if self.is_streamed else self

    def gather(self, monitor: Monitor) -> None:
        """Loads `matrix` now, so that the loading can be stopped and threads do not repeat it."""
        if self.is_streamed:
            self.store.gathered(monitor)

    def dense(self) -> BagSet:
        """These bags with a dense matrix."""
        return replace(self, store=densified(self.store)) if self.is_sparse else self

    def only_labelled(self) -> BagSet:
        """The bags that have a label."""
        return self if self.labelled.all() else self[self.labelled]

    def rows(self, instances: Ints) -> Matrix:
        """Some instances, in memory."""
        return self.store[instances]

    def followed_by(self, other: BagSet) -> BagSet:
        """The instances and names of both sets' bags, without labels."""
        return BagSet(
            both_matrices(self.store, other.store),
            frozen(offsets_of(np.concatenate([self.sizes, other.sizes]))),
            np.concatenate([self.ids, other.ids]),
            has_missing=self.has_missing or other.has_missing,
            carried=_joined_columns(self.carried, other.carried),
            bag_columns=_joined_columns(self.bag_columns, other.bag_columns),
        )

    @property
    def shape(self) -> tuple[int]:
        """Makes scikit-learn split this by indexing, so that folds stay `BagSet`s."""
        return (len(self),)

    @property
    def n_instances(self) -> int:
        return int(self.store.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.store.shape[1])

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.store)

    @property
    def is_streamed(self) -> bool:
        """Whether the values are read on demand, be it from files or from a large set in memory."""
        return isinstance(self.store, Stream)

    @property
    def is_on_disk(self) -> bool:
        """Whether they are read from files, which a pickled copy refers to as well."""
        return is_on_disk(self.store)

    @property
    def dtype_of_values(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.store.dtype
        return dtype

    @property
    def n_values(self) -> int:
        """How many values are stored, which for sparse data leaves out the zeros."""
        return int(self.store.nnz) if self.is_sparse else self.n_instances * self.n_features

    @property
    def bytes_to_gather(self) -> int:
        """The memory that asking for `matrix` would take, beyond what is held already."""
        return int(self.store.nbytes) if self.is_streamed and self.store.whole is None else 0

    @cached_property
    def sizes(self) -> Ints:
        return frozen(np.diff(self.offsets))

    @cached_property
    def labelled(self) -> Bools:
        """Which bags have a label."""
        if self.labels is None or self.labels.dtype != object:
            return np.full(len(self), self.labels is not None)
        return np.array([label is not None for label in self.labels], dtype=bool)

    def remembered(self, name: str, work: Callable[[], T]) -> T:
        """For the engine: the result of `work`, which is slow and so is run only once per name."""
        if name not in self._cache:
            self._cache[name] = work()
        value: T = self._cache[name]
        return value

    @cached_property
    def _cache(self) -> dict[str, Any]:
        return {}

    def class_counts(self) -> dict[Any, int]:
        """Bags per label, in sorted order."""
        if self.labels is None:
            return {}
        classes, counts = np.unique(self.labels[self.labelled], return_counts=True)
        return dict(zip(classes.tolist(), counts.tolist(), strict=True))


def as_bags(X: Any) -> BagSet:
    bags = X if isinstance(X, BagSet) else BagSet.from_bags(X)
    if len(bags) == 0:
        raise DataError("There are no bags.")
    return bags


def _with_matching_columns(bags: list[Any]) -> tuple[list[Any], list[str] | None]:
    """DataFrames with their columns in the first one's order, and those columns' names."""
    headers = [list(getattr(bag, "columns", [None])) for bag in bags]
    if not bags or not all(isinstance(name, str) for header in headers for name in header):
        return bags, None
    names = headers[0]
    for index, header in enumerate(headers):
        if header != names:
            if sorted(header) != sorted(set(names)):
                raise DataError(f"The columns of bag {index} are not named like those of bag 0.")
            bags[index] = bags[index][names]
    return bags, names


def _checked_offsets(offsets: Any, n_instances: int) -> Ints:
    given = np.asarray(offsets)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not np.all(given == np.floor(given)):
        raise DataError("The offsets must be a list of whole numbers.")
    if len(given) < 2:
        raise DataError("There are no bags.")
    if given[0] != 0 or given[-1] != n_instances:
        raise DataError(
            f"The offsets must run from 0 to the number of instances, {n_instances}, "
            f"but run from {given[0]} to {given[-1]}."
        )
    empty = np.flatnonzero(given[1:] <= given[:-1])
    if len(empty):
        raise DataError(f"Bag {empty[0]} has no instances: the offsets must increase.")
    return given.astype(np.int64)


def _column(values: Any, length: int, what: str, per: str) -> Array | None:
    if values is None:
        return None
    array = np.array(values, ndmin=1)
    if len(array) != length:
        raise DataError(f"There are {len(array)} {what} for {length} {per}.")
    return frozen(array)


def _named_columns(columns: Mapping[str, Any] | None, length: int, per: str) -> dict[str, Array]:
    found = {
        name: _column(v, length, f"values of {name!r}", per) for name, v in (columns or {}).items()
    }
    return {str(name): values for name, values in found.items() if values is not None}


def _joined_columns(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
    return {
        name: frozen(np.concatenate([values, second[name]]))
        for name, values in first.items()
        if name in second
    }
