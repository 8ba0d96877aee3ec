"""Finds the bag and label columns by what they hold and where they stand."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified, loaded, some_columns
from engine.formats.columns import grouping
from engine.formats.errors import Question
from engine.formats.options import Role
from engine.formats.text.column_names import names_description, series_of
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Array
from .guess import LETTERS

# Each extra row of a bag with the same label about halves the odds of a coincidence.
_CONVINCING_REPEATS = 6
# Fewer unlabelled bags than this could as well be the classes of an ordinary table.
_FEWEST_UNLABELLED_BAGS = 4
_ROLES = {letter: role for role, letter in LETTERS.items()}
# The columns around the features (*) in files of new bags.
_TEMPLATES = "B* LB* BL* B*L BI* IB* B*J IBL* BI*L LBI* LB*J BL*J BLIJ* LBI*J *BL *LB *B"
# How strongly a label column supports a reading, from the weakest.
UNLABELLED, PER_INSTANCE, PER_BAG = range(3)


class Reading(NamedTuple):
    bag: int
    label: int | None
    strength: int


@dataclass
class Layouts:
    """`order` lists the columns still in play, and `known` the roles already given to some."""

    table: Table
    order: list[int]
    known: dict[Role, int | None]

    def __post_init__(self) -> None:
        self.columns = self.table.columns
        self.named = any(self.columns[j].name for j in self.order)
        # In order, and quick to search: a table may have a million columns.
        self.free = dict.fromkeys(j for j in self.order if j not in self.known.values())
        series = Counter(series_of(self.columns[j].name) for j in self.order)
        self.numbered = {
            j for j in self.free if (s := series_of(self.columns[j].name)) and series[s] > 1
        }
        if len(self.numbered) == len(self.order):  # V1, V2, ...: names that say nothing
            self.named, self.numbered = False, set()

    def best(self) -> Reading:
        readings = self._readings(self._bag_candidates(at_front=True))
        readings = readings or self._readings(self._bag_candidates(at_front=False))
        if not readings:
            advice = "If one does, name it with --bag COLUMN."
            raise Question("No column groups the rows into bags.", "bag", advice=advice)
        strongest = max(reading.strength for reading in readings)
        readings = [reading for reading in readings if reading.strength == strongest]
        bags = sorted({reading.bag for reading in readings})
        if len(bags) > 1:
            raise self._choice(Role.BAG, bags, "group the rows into bags")
        return self._among_labels(readings)

    def _choice(self, role: Role, positions: list[int], purpose: str) -> Question:
        keys = [self.table.key(j) for j in positions]
        flags = [f"--{role} {key}" for key in keys[:5]] + ["--label none"] * (role == Role.LABEL)
        titles = " or ".join(self.table.title(j) for j in positions[:5])
        fact = f"It is unclear whether {titles} should {purpose}."
        return Question(fact, role, keys, advice=f"Pass {' or '.join(flags)}.")

    def _among_labels(self, readings: list[Reading]) -> Reading:
        first, bag = readings[0], self.columns[readings[0].bag]
        if first.label is None or Role.LABEL in self.known:
            return first
        label = self.columns[first.label]
        others = [r.label for r in readings[1:] if r.label is not None]
        others = [
            j for j in others if not grouping.holds_instance_labels(bag, label, self.columns[j])
        ]
        if first.label < first.bag and not self.named:  # no feature stands before the bag
            others = [j for j in others if self.columns[j].n_distinct < label.n_distinct]
        elif label.is_text and label.n_distinct > 1:
            others = [j for j in others if self.columns[j].is_text]
        elif len(texts := [r for r in readings if self._is_text(r.label)]) == 1 and self.named:
            return texts[0]
        if others or (self.named and first.strength == PER_INSTANCE and not label.is_text):
            raise self._choice(Role.LABEL, [first.label, *others], "be the label")
        return first

    def _is_text(self, position: int | None) -> bool:
        return position is not None and self.columns[position].is_text

    def _bag_candidates(self, *, at_front: bool) -> list[int]:
        given = self.known.get(Role.BAG)
        if given is not None:
            return [given] * at_front
        front = self.order[: 3 if self.named else 2]
        front += [j for j in self.order[len(front) :] if self.named and self._is_text(j)]
        places = front if at_front else [j for j in self.order[-2:] if j not in front]
        return [j for j in places if j in self.free and j not in self.numbered]

    def _readings(self, bags: list[int]) -> list[Reading]:
        readings = []
        for bag in bags:
            column = self.columns[bag]
            if Role.BAG not in self.known and not (
                column.is_discrete and 0 < column.n_distinct < np.count_nonzero(~column.missing)
            ):
                continue
            for label in self._label_candidates(bag):
                strength = UNLABELLED if label is None else self._strength(bag, label)
                if strength is not None and self._is_plausible(Reading(bag, label, strength)):
                    readings.append(Reading(bag, label, strength))
        return readings

    def _label_candidates(self, bag: int) -> list[int | None]:
        if Role.LABEL in self.known:
            return [self.known[Role.LABEL]]
        at = self.order.index(bag)
        after = [j for j in self.order[at + 1 :] if j in self.free][:1]
        near = [*self.order[max(at - 1, 0) : at], *after, self.order[-1]]
        near += [j for j in self.free if self._is_text(j)]
        usable = [j for j in near if j != bag and j in self.free and j not in self.numbered]
        usable = [j for j in usable if not names_description(self.columns[j].name)]
        # The last free column is a feature, unless the features are elsewhere.
        if len([j for j in self.free if j != bag]) == 1 and self.table.block is None:
            usable = [j for j in usable if self._is_text(j)]
        return [*dict.fromkeys(usable), None]

    def _strength(self, bag_position: int, position: int) -> int | None:
        bag, label = self.columns[bag_position], self.columns[position]
        given = Role.LABEL in self.known
        if not (label.is_discrete or given):
            return None
        if not grouping.is_constant_within(bag, label):
            return PER_INSTANCE if grouping.could_label_instances(bag, label) else None
        if label.n_distinct <= 1:  # a constant is a label only where no feature would stand
            placed = position < bag_position or label.is_text or label.n_distinct == 0
            return PER_INSTANCE if given or (placed and not self.named) else None
        few = label.n_distinct < bag.n_distinct or label.n_distinct == 2
        return PER_BAG if few or given else None

    def _is_plausible(self, reading: Reading) -> bool:
        if Role.BAG in self.known:
            return True
        bag, at = self.columns[reading.bag], self.order.index(reading.bag)
        unexplained = at == 1 and not self.named and reading.label != self.order[0]
        if unexplained and not grouping.names_instances(bag, self.columns[self.order[0]]):
            return False
        repeats = self.table.n_rows - bag.n_distinct
        together = grouping.is_contiguous(bag) and 5 * repeats >= self.table.n_rows
        if reading.strength == PER_BAG:
            finer = reading.label is None or bag.n_distinct > self.columns[reading.label].n_distinct
            if not finer and at > 1:
                return False
            # Further right, a feature that is constant within bags would pass for scattered ids.
            convincing = finer and repeats >= _CONVINCING_REPEATS and at <= 1 + self.named
            return together or bag.is_text or convincing
        if at > 1:
            return False
        counted = any(counts_instances(bag, self.columns[j]) for j in self.order[at + 1 : at + 2])
        if reading.strength == UNLABELLED and bag.n_distinct < _FEWEST_UNLABELLED_BAGS:
            return counted or (bag.is_text and all(series_of(word) for word in bag.words or []))
        return together or bag.is_text or counted

    def matching(self, like: BagSet) -> dict[Role, int] | None:
        """The roles that leave exactly as many features as the training bags have."""
        spare = len(self.order) - (0 if self.table.is_sparse else like.n_features)
        fits: dict[tuple[bool, ...], list[dict[Role, int]]] = {}
        layout = like.schema.for_new_bags().layout if like.schema else ""
        precedents = {layout, layout.replace("L", ""), layout.replace("L", "").replace("J", "")}
        for template in _TEMPLATES.split():
            if len(template) - 1 != spare or spare > len(self.order):
                continue
            front, back = template.split("*")
            places = self.order[: len(front)] + self.order[len(self.order) - len(back) :]
            roles = {_ROLES[letter]: j for letter, j in zip(front + back, places, strict=True)}
            if all(roles.get(role) == j for role, j in self.known.items()) and (
                score := self._score(roles, like)
            ):
                rank = (score[0], template in precedents, bool(front), *score)
                fits.setdefault(rank, []).append(roles)
        if not fits:
            return None
        first, *others = fits[max(fits)]
        if not all(self._agree(first, other) for other in others):
            raise Question(
                "The columns fit the training bags in more than one way.",
                "bag",
                advice="Pass --bag COLUMN, and --label COLUMN or --label none.",
            )
        if Role.LABEL not in first and Role.LABEL not in self.known and not self.table.is_sparse:
            self._refuse_labels_as_feature(first, like)
        return first

    def _refuse_labels_as_feature(self, roles: dict[Role, int], like: BagSet) -> None:
        """A labelled file that lacks one feature is as wide as an unlabelled one."""
        bag, labels = self.columns[roles[Role.BAG]], set(map(str, like.class_counts()))
        features = [j for j in self.order if j not in roles.values()]
        for feature in (0, len(features) - 1):
            column = self.columns[features[feature]]
            if (
                column.numbers is not None
                and column.is_discrete
                and set(column.texts().tolist()) <= labels
                and grouping.is_constant_within(bag, column)
                and not np.isin(column.numbers, feature_values(like, feature)).all()
            ):
                raise Question(
                    f"The training bags have {like.n_features} features. So do these only if "
                    f"{self.table.title(features[feature])} is one, but it looks like the labels.",
                    "label",
                    advice="If it is a feature, pass --label none "
                    "(with classify, --new-label none).",
                )

    def _agree(self, first: dict[Role, int], second: dict[Role, int]) -> bool:
        """Whether two readings differ only in the order of equal columns."""
        return (
            first.keys() == second.keys()
            and set(first.values()) == set(second.values())
            and all(
                np.array_equal(self.columns[j].texts(), self.columns[second[role]].texts())
                for role, j in first.items()
            )
        )

    def _score(self, roles: dict[Role, int], like: BagSet) -> tuple[bool, ...] | None:
        found = {role: self.columns[j] for role, j in roles.items()}
        bag, label = found[Role.BAG], found.get(Role.LABEL)
        if not bag.n_distinct or not all(column.is_discrete for column in found.values()):
            return None
        if Role.INSTANCE in found and not grouping.names_instances(bag, found[Role.INSTANCE]):
            return None
        if Role.INSTANCE_LABEL in found and found[Role.INSTANCE_LABEL].n_distinct > 2:
            return None
        familiar = label is None or set(label.classes[1]) <= set(like.class_counts())
        steady = label is None or grouping.is_constant_within(bag, label)
        if not steady and not (familiar and label is not None and label.n_distinct == 2):
            return None
        return (
            familiar,
            (Role.INSTANCE in found) == (like.instance_ids is not None),
            Role.INSTANCE_LABEL not in found or like.instance_labels is not None,
            steady,
            grouping.is_contiguous(bag),
            bag.n_distinct < self.table.n_rows,
        )


def feature_values(bags: BagSet, feature: int) -> Array:
    return np.asarray(densified(loaded(some_columns(bags.store, np.array([feature])))))


def counts_instances(bag: Column, column: Column) -> bool:
    """Like 1, 2, 3 in every bag."""
    largest = int(np.bincount(bag.codes[~bag.missing]).max())
    if column.numbers is None or not grouping.names_instances(bag, column):
        return False
    return bool(largest > 1 and 0 <= column.numbers.min() <= column.numbers.max() <= largest)
