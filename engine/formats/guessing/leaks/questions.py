"""Once the bags are formed: asks about columns that look like a group or give the label away."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from engine.data.bags import BagSet
from engine.data.label_sets import label_names, label_values
from engine.data.outcomes import are_outcomes, times_and_events
from engine.data.split_columns import looks_like_split
from engine.formats.errors import Question, listed
from engine.formats.guessing.guess import Guess
from engine.formats.guessing.other_labels import MOST_CLASSES
from engine.formats.options import NO_COLUMN, Options, Role
from engine.formats.text.column_names import series_of
from engine.formats.text.table import Table
from engine.runtime.arrays import Array, Ints
from engine.runtime.notices import Gravity, Notice, NoticeKind
from .bag_values import constant_features
from .give_aways import give_aways
from .unknown_groups import GroupEvidence

KEPT_GIVE_AWAY = NoticeKind(
    "kept_give_away",
    "The label can be read almost exactly from {columns}, kept among the features. Scores are "
    "too high unless that is known for new bags before their label is.",
    Gravity.DOUBT,
    Role.IGNORE,
    "To leave it out, pass --ignore {keys}.",
)
# At most about this share of tables without such a column gets a needless question.
_FALSE_ALARMS = 0.001
_MOST_POSSIBLE_IDS = 200


class _Part(NamedTuple):
    """Something about the labels that a column could give away."""

    classes: Ints  # -1 for a bag of which it is unknown
    numbers: Array | None = None  # if it is a measurement


def _parts_of(labels: Array, measured: Array | None) -> list[_Part]:
    if are_outcomes(labels):
        times, events = times_and_events(labels)
        codes = pd.factorize(times)[0]
        return [
            _Part(codes, times),
            _Part(np.where(events, codes, -1), times),  # as the days to death are
            _Part(np.where(codes < 0, -1, events)),
        ]
    if names := label_names(labels):
        return [_Part(values) for values in label_values(labels, names).T]
    numbers = _as_measurement(labels if measured is None else measured)
    return [_Part(pd.factorize(labels)[0], numbers)]


class _Suspects:
    """The tests, on the features and facts that have one value in each bag."""

    def __init__(self, data: BagSet, features: Ints, measured: Array | None = None) -> None:
        """`measured` has the numbers that the labels were cut from."""
        self.data = data
        self.features, self.values = constant_features(data, features)
        labels = np.full(len(data), None) if data.labels is None else data.labels
        self.parts = _parts_of(labels, measured)
        self.group_evidence = GroupEvidence(data, pd.factorize(labels)[0], self.parts[0].numbers)

    def give_aways(self) -> dict[int, float]:
        """By feature, the p-value of its agreement with the label."""
        if not len(self.features):
            return {}
        groups = np.arange(len(self.data))
        if self.data.groups is not None:
            named = pd.factorize(self.data.groups)[0] + len(self.data)
            groups = np.where(self.data.groups == "", groups, named)
        p_values: dict[int, float] = {}
        for classes, measurement in self.parts:
            if not (known := classes >= 0).any():
                continue
            numbers = None if measurement is None else measurement[known]
            found = give_aways(self.values[known], classes[known], numbers, groups[known])
            for column, p_value in found.items():
                feature = int(self.features[column])
                p_values[feature] = min(p_values.get(feature, 1.0), p_value * len(self.parts))
        return p_values

    def possible_ids(self) -> dict[int, Array]:
        """The features that could be ids. In a series such as f1, f2, none is."""
        names = self.data.feature_names or ()
        series = Counter(map(series_of, names))
        series[None] = 0
        whole = np.flatnonzero(~(self.values % 1 > 0).any(axis=0))
        found = [
            (feature, self.values[:, column])
            for column, feature in zip(whole, self.features[whole].tolist(), strict=True)
            if not (names and series[series_of(names[feature])] > 1)
        ]
        return dict(found[:_MOST_POSSIBLE_IDS])


def _as_measurement(labels: Array) -> Array | None:
    """The labels as numbers, unless they are text or a few classes."""
    distinct: list[Any] = pd.factorize(labels)[1].tolist()
    if any(isinstance(label, str) for label in distinct):
        return None
    is_measured = len(distinct) > max(2, min(MOST_CLASSES, len(labels) // 2))
    return np.array(labels, np.float64) if is_measured else None


def check_for_leaks(
    data: BagSet,
    table: Table,
    guess: Guess,
    options: Options,
    origins: Sequence[int],
    facts: Mapping[int, Array],
) -> list[Notice]:
    """Raises a question, or gives the doubts about columns that the user chose to keep.

    `origins` has the column behind each feature, and `facts` the bag columns by position.
    """
    if options.like is not None:
        return []
    features = [
        feature
        for feature, position in enumerate(origins)
        if position in guess.kept or not _is_declared(data, table, position)
    ]
    measured = next((facts[j] for j in guess.columns_of(Role.LABEL) if j in facts), None)
    suspects = _Suspects(data, np.array(features, np.int64), measured)
    level = _FALSE_ALARMS / max(len(suspects.features), 1)
    found = sorted({origins[j] for j, p_value in suspects.give_aways().items() if p_value < level})
    if data.groups is None and options.group is None:
        columns = {j: facts[j] for j in guess.asides if j in facts}
        columns |= {origins[j]: values for j, values in suspects.possible_ids().items()}
        columns = {j: values for j, values in columns.items() if j not in guess.kept}
        _ask_about_groups(suspects.group_evidence, table, columns, found)
    if unanswered := [table.key(j) for j in found if j not in guess.kept]:
        raise _give_away_question(unanswered)
    keys = [table.key(j) for j in found]
    return [KEPT_GIVE_AWAY(columns=listed(keys), keys=",".join(keys))] if keys else []


def _is_declared(data: BagSet, table: Table, position: int) -> bool:
    column = table.columns[position]
    # In an array of bags of one instance, having one value in each bag says nothing.
    is_plain_array = table.structured and not column.name and data.n_instances == len(data)
    return column.declared or column.role == Role.FEATURE or is_plain_array


def _give_away_question(keys: list[str]) -> Question:
    joined = ",".join(keys)
    return Question(
        f"The label can be read almost exactly from {listed(keys, 20)}, with one value in each "
        "bag. If that is the label in another form, using it as a feature makes scores too high.",
        Role.IGNORE.value,
        keys,
        advice=f"Pass --ignore {joined} to leave it out, or --keep {joined} if it is a feature.",
    )


def _ask_about_groups(
    evidence: GroupEvidence, table: Table, columns: Mapping[int, Array], telling: list[int]
) -> None:
    """The `telling` columns give the label away, so a shared label says nothing about them."""
    p_values = {
        j: evidence.p_value(table.columns[j].name, values, by_labels=j not in telling)
        for j, values in columns.items()
        if not looks_like_split(table.columns[j].name, set(values.tolist()) - {None})
    }
    found = sorted(
        (j for j in p_values if p_values[j] < _FALSE_ALARMS / len(p_values)),
        key=p_values.__getitem__,
    )
    if not found:
        return
    keys, codes = [table.key(j) for j in found], pd.factorize(columns[found[0]])[0]
    others = f" So could {listed(keys[1:])}." if keys[1:] else ""
    raise Question(
        f"The {table.title(found[0])} could say which bags belong together, as a patient's do: "
        f"{np.count_nonzero(codes >= 0):,} bags share its {codes.max() + 1:,} values.{others} "
        "Scores are too high if such bags are split between training and testing.",
        "group",
        keys,
        advice=f"Pass --group {keys[0]} to keep them together, or --group {NO_COLUMN}.",
    )


def questionable_features(data: BagSet) -> set[int]:
    """The features that could raise a question if a table did not declare them."""
    suspects = _Suspects(data, np.arange(data.n_features))
    found = [*suspects.give_aways().items()]
    if data.groups is None:
        ids = suspects.possible_ids()
        found += [(j, suspects.group_evidence.p_value(None, values)) for j, values in ids.items()]
    return {feature for feature, p_value in found if p_value < _FALSE_ALARMS}
