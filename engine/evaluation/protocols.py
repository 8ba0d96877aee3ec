"""The kinds of job: which bags are held out, and how."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from engine.data.absent import is_absent
from engine.data.bags import BagSet, as_bags
from engine.data.features import matched_features
from engine.data.folds import group_numbers
from engine.data.labels import UNKNOWN
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.runtime.parameters import Parameter
from engine.targets.target import Target
from engine.targets.task import PredictionTask
from .given.folds import TEST, TRAIN, UNUSED, VALIDATION, GivenFolds
from .given.sources import ColumnValue, Split, is_named, located, splits_in
from .units import RELATED_BAGS_LEFT_OUT, Units

FOLDS = Parameter(
    "folds",
    "Folds",
    "The bags are split into this many parts. Each is tested once, by a model trained on the rest.",
    int,
    10,
    minimum=2,
)
REPEATS = Parameter(
    "repeats", "Repeats", "Each repeat shuffles the folds anew.", int, 1, minimum=1, maximum=1000
)
GROUPED = Parameter(
    "grouped",
    "Keep groups together",
    "Holds out all the bags of a group, such as a patient, at once, and all the copies of a bag.",
    bool,
    None,
)
FEWER_FOLDS = NoticeKind(
    "fewer_folds", "There are only {count} groups to hold out, so there are {count} folds."
)
FEWER_REPEATS = NoticeKind(
    "fewer_repeats",
    "So few groups gave no more different sets of folds than {count}, and only these were run.",
)


@dataclass(frozen=True, eq=False)
class Plan:
    """A protocol applied to data: what a method is given, and what its answers refer to."""

    pool: BagSet
    target: Target  # of the pool
    splits: Splits
    queried: BagSet  # the job's data, or the new bags
    bags: Ints  # where in `queried` the queries are
    kept: Ints  # where in the job's data the pool's bags are, up to any new bags
    units: Units  # of the pool
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        data: BagSet,
        kept: Ints,
        target: Target,
        splits: Splits,
        units: Units,
        warnings: tuple[str, ...],
    ) -> Plan:
        """For a protocol that tests some of the data's own bags."""
        pool = _only(data, kept)
        warnings = (*units.notices(pool, splits), *warnings)
        queries = kept[splits.queries]
        return cls(units.as_groups_of(pool), target, splits, data, queries, kept, units, warnings)


@dataclass(frozen=True)
class HoldOut:
    """Classify one bag from all the others, as in the FALCON paper's experiment.

    Parameters
    ----------
    index : int, default=0
        The bag's position, counted from 0.
    grouped : bool, optional
        Unless this is False, the bag's copies and the rest of its group are not learned from.
    """

    index: int = 0
    grouped: bool | None = None

    def __str__(self) -> str:
        return f"the bag at position {self.index} held out"

    def check(self, data: BagSet, task: PredictionTask) -> None:
        last = len(data) - 1
        Parameter("index", "The held-out bag", "", int, 0, minimum=0, maximum=last).check(
            self.index
        )
        GROUPED.check(self.grouped)
        task.target(data, np.setdiff1d(_labelled(data), [self.index]))

    def plan(self, data: BagSet, task: PredictionTask, seed: int, monitor: Monitor) -> Plan:
        others = np.setdiff1d(_labelled(data), [self.index])
        training = (
            others if self.grouped is False else self._outside_its_unit(data, others, monitor)
        )
        kept = np.union1d(training, [self.index])
        query = np.searchsorted(kept, [self.index])
        target = task.target(data, training).with_unknown(query)
        notes = _left_out(len(data) - len(others) - 1)
        if related := len(others) - len(training):
            notes += (RELATED_BAGS_LEFT_OUT(count=related),)
        units = Units.of(data, kept, target.codes, monitor)
        return Plan.of(data, kept, target, Splits.holding_out(query, len(kept)), units, notes)

    def _outside_its_unit(self, data: BagSet, others: Ints, monitor: Monitor) -> Ints:
        """Those outside the bag's unit, unless they all have one label."""
        assert data.labels is not None
        bags = np.append(others, self.index)
        units = Units.of(data, bags, np.full(len(bags), UNKNOWN), monitor).numbers
        unrelated = others[units[:-1] != units[-1]]
        return unrelated if len(set(data.labels[unrelated].tolist())) > 1 else others


@dataclass(frozen=True)
class LeaveOneOut:
    """Classify each labelled bag from all the others.

    Parameters
    ----------
    grouped : bool, optional
        By default the bags of a group, such as a patient, are held out together, and so are copies
        of a bag. False splits them up, which flatters the scores. True insists on groups.
    """

    grouped: bool | None = None

    def __str__(self) -> str:
        return "leave-one-group-out" if self.grouped else "leave-one-out"

    def check(self, data: BagSet, task: PredictionTask) -> None:
        task.target(data, _labelled(data))
        if GROUPED.check(self.grouped):
            _require_groups(data, 2, "grouped")

    def plan(self, data: BagSet, task: PredictionTask, seed: int, monitor: Monitor) -> Plan:
        bags = _labelled(data)
        target = task.target(data, bags)
        units = Units.of(data, bags, target.codes, monitor)
        splits = Splits.leave_one_out(len(bags))
        if self.grouped is not False and not units.are_single_bags:
            splits = Splits.of(units.numbers, len(bags))
        return Plan.of(data, bags, target, splits, units, _left_out(len(data) - len(bags)))


@dataclass(frozen=True)
class KFold:
    """Split the labelled bags into parts, and test each by a model trained on the rest.

    The parts are shuffled with the job's seed plus the repeat's number, and stratified by class.

    Parameters
    ----------
    folds : int, default=10
        The number of parts.
    repeats : int, default=1
        How often to do it, each time with new parts.
    grouped : bool, optional
        By default the bags of a group, such as a patient, are held out together, and so are copies
        of a bag. False splits them up, which flatters the scores. True insists on groups.
    """

    folds: int = FOLDS.default
    repeats: int = REPEATS.default
    grouped: bool | None = None

    def __str__(self) -> str:
        times = "" if self.repeats == 1 else f"{self.repeats} × "
        return f"{times}{self.folds}-fold{' by group' if self.grouped else ''}"

    def check(self, data: BagSet, task: PredictionTask) -> None:
        FOLDS.check(self.folds)
        REPEATS.check(self.repeats)
        if GROUPED.check(self.grouped):
            _require_groups(data, self.folds, "folds")
        task.target(data, _labelled(data))
        if self.folds > (most := task.most_folds(data)):
            raise SettingsError(task.too_many_folds(self.folds, most), "folds")

    def plan(self, data: BagSet, task: PredictionTask, seed: int, monitor: Monitor) -> Plan:
        bags = _labelled(data)
        target = task.target(data, bags)
        units = Units.of(data, bags, target.codes, monitor)
        whole = None if self.grouped is False or units.are_single_bags else units.numbers
        folds = self.folds if whole is None else min(self.folds, units.count)
        splits = task.k_fold(target, whole, folds, self.repeats, seed)
        notes = _left_out(len(data) - len(bags)) + task.fold_notices(data, self.folds)
        if folds < self.folds:
            notes += (FEWER_FOLDS(count=folds),)
        if splits.repeats < self.repeats:
            notes += (FEWER_REPEATS(count=splits.repeats),)
        return Plan.of(data, bags, target, splits, units, notes)


@dataclass(frozen=True, eq=False)
class NewBags:
    """Classify a second set from the whole of the job's data.

    Parameters
    ----------
    new : BagSet or list of 2-D arrays
        Bags with the same features. Any labels that they have serve only the scores.
    """

    new: BagSet

    def __post_init__(self) -> None:
        object.__setattr__(self, "new", as_bags(self.new))

    def __str__(self) -> str:
        return f"classifying {self.new.name or 'new bags'}"

    def check(self, data: BagSet, task: PredictionTask) -> None:
        task.target(data, _labelled(data))
        matched_features(self.new[:1], data.feature_names, data.n_features)

    def plan(self, data: BagSet, task: PredictionTask, seed: int, monitor: Monitor) -> Plan:
        training = _labelled(data)
        known = task.target(data, training)
        new = matched_features(self.new, data.feature_names, data.n_features)
        pool, bags = _only(data, training).followed_by(new), np.arange(len(new))
        pool = replace(pool, groups=_groups_of_both(data, training, new))
        target = known.with_unknown(np.full(len(new), len(known)))
        splits = Splits.holding_out(bags + len(training), len(pool))
        everyone = np.arange(len(pool))
        units = Units.joining(group_numbers(pool, everyone), everyone, target.codes)
        # Without labels, there is no score that a copy could flatter.
        if new.labels is not None and not is_absent(data.store):
            units = Units.of(pool, everyone, target.codes, monitor)
        notes = (*units.notices(pool, splits), *_left_out(len(data) - len(training)))
        if extra := self.new.n_features - new.n_features:
            notes += (f"Features that only the new bags have were ignored: {extra}.",)
        # A model learns the same whatever it is to classify, so new bags join no training bags.
        if not (seen := Units.of(data, training, known.codes, monitor)).are_single_bags:
            pool = replace(pool, groups=np.resize(seen.numbers, len(pool)))
        return Plan(pool, target, splits, self.new, bags, training, units, notes)


@dataclass(frozen=True, eq=False)
class GivenSplits:
    """Train, validate and test on the bags that a column or a table names.

    Models learn from the training bags. Validation bags serve tuning, calibration and thresholds,
    and test bags only the score.

    Parameters
    ----------
    sources : str, path or array-like, or a list of them
        A column with train, val and test, or with the numbers of folds; such a value for each
        bag; a table that names the bags, as CLAM's and TransMIL's do; or a folder of such tables.
    """

    sources: Any
    # A job reads its sources once, and notes the bags that it did so for.
    splits: tuple[Split, ...] = field(default=(), init=False, repr=False)
    data: BagSet | None = field(default=None, init=False, repr=False)

    @classmethod
    def test_on(cls, column: str, value: Any, *, grouped: bool | None = None) -> GivenSplits:
        """Test on the bags that have one value in a column, such as a site, and train on the rest.

        Parameters
        ----------
        column : str
            One of the data's `bag_columns`.
        value : str or number
        grouped : bool, optional
            Unless this is False, a bag that shares a group with a test bag is not learned from.

        Returns
        -------
        GivenSplits
        """
        return cls([ColumnValue(column, str(value), GROUPED.check(grouped))])

    @classmethod
    def already_read(cls, sources: Any, splits: tuple[Split, ...], data: BagSet) -> GivenSplits:
        protocol = cls(sources)
        object.__setattr__(protocol, "splits", splits)
        object.__setattr__(protocol, "data", data)
        return protocol

    def read_for(self, data: BagSet) -> GivenSplits:
        if self.data is data:
            return self
        sources = located(self.sources, data)
        return self.already_read(sources, tuple(splits_in(sources, data)), data)

    def __str__(self) -> str:
        if self.splits and all(isinstance(each, ColumnValue) for each in self.sources):
            return f"tested on {' and on '.join(map(str, self.sources))}"
        names = [Path(each).name for each in self.sources if self.splits and is_named(each)]
        if len(names) == 1 or (names and len(self.parts) == 1):
            return f"given splits ({', '.join(names)})"
        return f"{len(self.parts)} given splits" if names else "given splits"

    @cached_property
    def parts(self) -> Array:
        """Folds x bags."""
        return np.concatenate([split.parts for split in self.splits])

    @property
    def seen(self) -> Ints:
        """The bags whose labels some fold learns from or chooses by."""
        return np.flatnonzero(np.isin(self.parts, (TRAIN, VALIDATION)).any(axis=0))

    @property
    def keeps_tests_apart(self) -> bool:
        """Whether no fold has seen a bag that any fold tests."""
        return not (self.parts[:, self.seen] == TEST).any()

    @property
    def sizes(self) -> str:
        """How many bags each part has, in words."""
        words = []
        for part, name in ((TRAIN, "training"), (VALIDATION, "validation"), (TEST, "test")):
            counts = (self.parts == part).sum(axis=1)
            if counts.any():
                span = dict.fromkeys(f"{count:,}" for count in (counts.min(), counts.max()))
                words.append(f"{' to '.join(span)} {name}")
        folds = f" in each of {len(self.parts)} folds" if len(self.parts) > 1 else ""
        return f"{', '.join(words[:-1])} and {words[-1]} bags{folds}"

    def check(self, data: BagSet, task: PredictionTask) -> None:
        task.target(data, self.read_for(data).seen)

    def plan(self, data: BagSet, task: PredictionTask, seed: int, monitor: Monitor) -> Plan:
        given = self.read_for(data)
        kept = given.pool_bags()
        known, unseen = task.target(data, given.seen), np.setdiff1d(kept, given.seen)
        splits = given.folds()
        notes = tuple(dict.fromkeys(note for each in given.splits for note in each.notices))
        if left_out := len(data) - len(kept):
            notes += (f"Bags with no label or no part in the splits were left out: {left_out}.",)
        target = known.with_unknown(np.searchsorted(given.seen, unseen))
        units = Units.of(data, kept, target.codes, monitor)
        return Plan.of(data, kept, target, splits, units, notes)

    def folds(self) -> Splits:
        sources = np.repeat(np.arange(len(self.splits)), [len(each.parts) for each in self.splits])
        return GivenFolds.from_parts(self.parts[:, self.pool_bags()], sources)

    def pool_bags(self) -> Ints:
        """Where in the data the bags of its plan are."""
        return np.flatnonzero((self.parts != UNUSED).any(axis=0))


Protocol: TypeAlias = HoldOut | LeaveOneOut | KFold | NewBags | GivenSplits


def _labelled(data: BagSet) -> Ints:
    return np.flatnonzero(data.labelled)


def _only(data: BagSet, bags: Ints) -> BagSet:
    return data if len(bags) == len(data) else data[bags]


def _require_groups(data: BagSet, at_least: int, setting: str) -> None:
    groups = group_numbers(data, _labelled(data))
    if groups is None:
        advice = "Name the column that holds them with --group."
        raise SettingsError(advised("These bags have no groups.", "group", advice), "grouped")
    if (count := int(groups.max()) + 1) < at_least:
        raise SettingsError(
            f"{at_least} folds by group need as many groups, but the labelled bags have {count}.",
            setting,
        )


def with_groups_whole(protocol: Protocol, data: BagSet) -> tuple[Protocol, tuple[str, ...]]:
    """Turns `grouped=None` into True if the data has groups. Also gives notices of any change."""
    if not isinstance(protocol, KFold | LeaveOneOut) or protocol.grouped is not None:
        return protocol, ()
    groups = group_numbers(data, _labelled(data))
    if groups is None or not groups.any():
        return protocol, ()
    count = int(groups.max()) + 1
    if isinstance(protocol, KFold) and count < FOLDS.check(protocol.folds):
        return replace(protocol, folds=count, grouped=True), (FEWER_FOLDS(count=count),)
    return replace(protocol, grouped=True), ()


def _groups_of_both(data: BagSet, training: Ints, new: BagSet) -> Array | None:
    """As text, in which one file's 7 is another's 7.0."""
    if data.groups is None and new.groups is None:
        return None
    ours = [None] * len(training) if data.groups is None else data.groups[training].tolist()
    theirs = [None] * len(new) if new.groups is None else new.groups.tolist()
    names = ["" if each is None or each != each else str(each) for each in (*ours, *theirs)]
    return np.array([name.removesuffix(".0") for name in names])


def _left_out(count: int) -> tuple[str, ...]:
    return (f"Bags without a label were left out: {count}.",) if count else ()
