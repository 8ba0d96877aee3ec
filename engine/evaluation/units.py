"""Which bags belong together: those of one group, such as a patient, and copies of one bag.

Such a set of bags is a *unit*. Folds keep a unit whole, and intervals and tests count it once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.data.absent import is_absent
from engine.data.bags import BagSet
from engine.data.copies import find_copies
from engine.data.folds import group_numbers
from engine.data.splits import Splits
from engine.runtime.arrays import Bools, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, Notice, NoticeKind

# A bag that makes up more of a set, such as a blank one, is no accidental copy. New bags will
# repeat it too, and no fold could learn about it if all its copies were held out at once.
_COMMON_SHARE = 0.25

SPLIT_GROUPS = NoticeKind(
    "split_groups",
    "Groups that training and test bags share: {count:,}, such as {example!r}. "
    "That can flatter the scores.",
    Gravity.DOUBT,
)
SPLIT_COPIES = NoticeKind(
    "split_copies",
    "Test bags with the same instances as a training bag, or nearly the same: {count:,} of "
    "{tested:,}, such as {example!r}. That flatters the scores.",
    Gravity.DOUBT,
)
COPIES_KEPT_TOGETHER = NoticeKind(
    "copies_kept_together",
    "Bags that are copies or near copies of another: {count:,}, such as {example!r}. "
    "Each was held out together with its copies.",
)
RELATED_BAGS_LEFT_OUT = NoticeKind(
    "mates_left_out",
    "Bags that share a group with a test bag, or are copies of one, were not learned from: "
    "{count:,}.",
)


@dataclass(frozen=True, eq=False)
class Units:
    """Of some bags. Each array has a number per bag, and equal numbers belong together."""

    groups: Ints | None  # None if the data names none
    copies: Ints
    numbers: Ints  # of the units, from 0

    @classmethod
    def of(cls, data: BagSet, bags: Ints, codes: Ints, monitor: Monitor) -> "Units":
        """`codes` has the class of each of the `bags`."""
        copies = bags
        if not is_absent(data.store):
            copies = data.remembered("copies", lambda: find_copies(data, monitor))[bags]
        return cls.joining(group_numbers(data, bags), copies, codes)

    @classmethod
    def joining(cls, groups: Ints | None, copies: Ints, codes: Ints) -> "Units":
        apart = np.arange(len(copies))
        by_group = apart if groups is None or not groups.any() else groups
        copies = np.unique(copies, return_inverse=True)[1]
        if copies.max() == len(copies) - 1:
            return cls(groups, copies, by_group)
        rare_copies = np.where(_is_common(copies, codes), len(copies) + apart, copies)
        joined = _connected(by_group, rare_copies)
        # Copies in many groups can chain most of the set into one unit.
        is_chained = np.bincount(joined).max() > max(len(copies) / 2, np.bincount(by_group).max())
        return cls(groups, copies, by_group if is_chained else joined)

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    @property
    def are_single_bags(self) -> bool:
        return self.count == len(self.numbers)

    def as_groups_of(self, bags: BagSet) -> BagSet:
        """The same bags, grouped so that folds inside a method keep copies together too."""
        usual = len(bags) if self.groups is None else max(int(self.groups.max()) + 1, 2)
        return bags if self.count >= usual else replace(bags, groups=self.numbers)

    def notices(self, bags: BagSet, splits: Splits) -> Iterator[Notice]:
        """What the folds of these bags did with the groups and the copies."""
        if self.groups is not None and (split := _shared_with_training(self.groups, splits)).any():
            assert bags.groups is not None
            count = len(np.unique(self.groups[split]))
            yield SPLIT_GROUPS(count=count, example=min(map(str, bags.groups[split].tolist())))
        is_copy = np.bincount(self.copies)[self.copies] > 1
        if not is_copy.any():
            return
        if (split := _shared_with_training(self.copies, splits)).any():
            example = str(bags.ids[split][0])
            yield SPLIT_COPIES(count=int(split.sum()), tested=len(splits.queries), example=example)
        elif splits.is_cross_validation:
            yield COPIES_KEPT_TOGETHER(count=int(is_copy.sum()), example=str(bags.ids[is_copy][0]))


def _is_common(copies: Ints, codes: Ints) -> Bools:
    """Per bag: whether it and its copies are much of the set, or all of a class."""
    sizes = np.bincount(copies)
    is_common = sizes > max(2, _COMMON_SHARE * len(copies))
    for code in np.unique(codes[codes >= 0]):
        of_class = copies[codes == code]
        is_common[of_class[0]] |= (of_class == of_class[0]).all()
    return np.asarray(is_common[copies])


def _connected(first: Ints, second: Ints) -> Ints:
    """Numbers such that two bags share one if they are linked through either of these."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    second = second + first.max() + 1
    size = int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    components = connected_components(links, directed=False)[1][first]
    return np.asarray(np.unique(components, return_inverse=True)[1], np.int64)


def _shared_with_training(keys: Ints, splits: Splits) -> Bools:
    """The test bags whose key is also that of a bag that their fold learns from or chooses by."""
    found = np.zeros(len(keys), bool)
    if splits.is_cross_validation:  # which may have as many folds as bags
        for folds in splits.folds:
            one_fold = np.empty(keys.max() + 1, np.int64)
            one_fold[keys] = folds
            found |= np.isin(keys, keys[one_fold[keys] != folds])
        return found
    for repeat, fold in splits.fold_names():
        training, tested = splits.sides(repeat, fold)
        found[tested] |= np.isin(keys[tested], keys[np.append(training, splits.validation(fold))])
    return found
