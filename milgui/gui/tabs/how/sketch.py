"""The bags that the tab draws: a copy to play with, so that the open data never changes."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.data.absent import is_absent
from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints
from milgui.gui.state.skip_words import Names
from milgui.gui.state.wording import count, counted

MOST_BAGS, MOST_INSTANCES = 40, 400  # more cannot be told apart in one picture
_MOST_CLASSES = 5  # numbers with more values than this are split into low and high


def why_not_drawable(bags: BagSet) -> str:
    """Empty if the set can be drawn."""
    if bags.n_features != 2:
        return f"has {counted(bags.n_features, 'feature')}, not two"
    if len(bags) > MOST_BAGS or bags.n_instances > MOST_INSTANCES:
        return f"has more than {MOST_BAGS} bags or {count(MOST_INSTANCES)} instances"
    if bags.has_missing or is_absent(bags.store):
        return "has missing values"
    labels = [] if bags.labels is None else [each for each in bags.labels if each is not None]
    if len(labels) < 3 or len(set(labels)) < 2:
        return "lacks three labelled bags of two classes"
    return ""


def drawable_copy(bags: BagSet) -> BagSet:
    """The labelled bags, dense and in float64, with nothing that an edit would leave stale."""
    assert bags.labels is not None
    bags = bags[np.array([each is not None for each in bags.labels])]
    labels = np.asarray(bags.labels)
    if labels.dtype.kind in "iuf" and len(values := np.unique(labels)) > _MOST_CLASSES:
        labels = np.where(labels < np.median(values), "low", "high")
    points = np.concatenate(list(bags), dtype=np.float64)
    names = bags.feature_names or ("feature 1", "feature 2")
    return BagSet.from_arrays(
        points, bags.offsets, labels, ids=bags.ids, feature_names=names, name=bags.name
    )


class Sketch(QObject):
    """Each edit makes a new `BagSet`, and keeps the last one for Undo."""

    changed = Signal()

    def __init__(self, bags: BagSet) -> None:
        super().__init__()
        self.original = self.bags = drawable_copy(bags)
        self.classes, self.codes = np.unique(np.asarray(self.bags.labels), return_inverse=True)
        self._earlier: list[BagSet] = []

    @property
    def names(self) -> Names:
        return Names(self.bags.ids, self.bags.offsets)

    @property
    def owners(self) -> Ints:
        """Per instance, its bag."""
        return np.repeat(np.arange(len(self.bags)), self.bags.sizes)

    @property
    def is_edited(self) -> bool:
        return self.bags is not self.original

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def members(self, bag: int) -> Ints:
        return np.arange(self.bags.offsets[bag], self.bags.offsets[bag + 1])

    def move(self, instances: Ints, places: Floats, *, continued: bool = False) -> None:
        """A `continued` move is undone together with the one before, as in a drag."""
        points = self.bags.matrix.copy()
        points[instances] = places
        self._become(self._with(points, self.bags.offsets), continued=continued)

    def add(self, bag: int, place: Floats) -> None:
        offsets = self.bags.offsets + (np.arange(len(self.bags) + 1) > bag)
        points = np.insert(self.bags.matrix, self.bags.offsets[bag + 1], place, axis=0)
        self._become(self._with(points, offsets))

    def remove(self, instance: int) -> None:
        """Its bag must have another."""
        offsets = self.bags.offsets - (self.bags.offsets > instance)
        points = np.delete(self.bags.matrix, instance, axis=0)
        self._become(self._with(points, offsets))

    def restore(self, edited: BagSet) -> None:
        """Takes the instances of an earlier edit, if they fit these bags."""
        if len(edited) == len(self.bags) and edited.n_features == 2:
            points = np.asarray(edited.matrix, np.float64)
            self._become(self._with(points, edited.offsets))

    def reset(self) -> None:
        self._become(self.original)

    def undo(self) -> None:
        self._become(self._earlier.pop(), continued=True)

    def _with(self, points: Floats, offsets: Ints) -> BagSet:
        """Made as the original was, so that the engine has nothing new to compile."""
        old = self.bags
        return BagSet.from_arrays(
            points, offsets, old.labels, ids=old.ids, feature_names=old.feature_names, name=old.name
        )

    def _become(self, bags: BagSet, *, continued: bool = False) -> None:
        if not continued:
            self._earlier.append(self.bags)
        self.bags = bags
        self.changed.emit()
