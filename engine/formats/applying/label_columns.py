"""Labels that take more than one column: a time with its event, or several labels at once."""

from collections.abc import Mapping

import numpy as np

from engine.data.label_sets import as_label_sets
from engine.data.labels import UNKNOWN
from engine.data.matrices import LARGEST_VALUE
from engine.data.outcomes import outcomes
from engine.data.schema import Role, Schema
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import label_titles
from engine.formats.errors import Question, counted, decimal_question, shown
from engine.formats.text.cell_values import is_ambiguous, may_mean_unknown
from engine.formats.text.table import Table
from engine.formats.text.yes_or_no import words_of
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.errors import DataError
from engine.runtime.notices import NoticeKind

NO_OUTCOME = NoticeKind(
    "no_outcome", "There is no label for {bags}, whose time or event is missing."
)
# With fewer bags of one kind, all may lack their time by chance.
_FEWEST_WITHOUT_TIME = 3


class LabelColumns:
    """`bags` has the bag of each row, and -1 for a dropped row."""

    def __init__(self, table: Table, schema: Schema, bags: Ints, notices: list[str]) -> None:
        self.table, self.schema, self.bags, self.notices = table, schema, bags, notices

    def outcomes(self) -> Array:
        (position,) = self.schema.columns_of(Role.EVENT)
        events = self._coded(position, self.schema.event_codes, Role.EVENT)
        (position,) = self.schema.columns_of(Role.TIME)
        if (follow_up := self.schema.column_of(Role.FOLLOW_UP)) is None:
            times = self._times(position, events != UNKNOWN)
            self._refuse_times_of_one_kind(position, times, events)
        else:
            times = np.fmax(self._times(position, events == 1), self._times(follow_up, events == 0))
        if lacking := int(np.count_nonzero(np.isnan(times))):
            self.notices.append(NO_OUTCOME(bags=counted(lacking, "bag")))
        return outcomes(times, events == 1)

    def label_sets(self) -> Array:
        names, positions = tuple(self.schema.label_codes), self.schema.columns_of(Role.LABEL)
        values = np.full((self.bags.max() + 1, len(names)), UNKNOWN)
        titles = label_titles(self.table, positions, names)
        for title, position in zip(titles, positions, strict=True):
            codes = self.schema.label_codes[title]
            values[:, names.index(title)] = self._coded(position, codes, Role.LABEL)
        n_known = (values != UNKNOWN).sum(axis=1)
        if unlabelled := int(np.count_nonzero(n_known == 0)):
            self.notices.append(f"There is no label for {counted(unlabelled, 'bag')}.")
        if partly := int(np.count_nonzero((n_known > 0) & (n_known < len(names)))):
            self.notices.append(f"Some of the labels are unknown for {counted(partly, 'bag')}.")
        return as_label_sets(values, names)

    def _coded(self, position: int, codes: Mapping[str, int], role: Role) -> Ints:
        """For each bag: 1, 0 or `UNKNOWN`."""
        column = self.table.columns[position]
        words = words_of(column)
        if unknown := [word for word in words if word not in codes]:
            fact = f"It is unclear what {shown(unknown[0])} means in {self.table.title(position)}."
            raise Question(fact, role)
        by_row = np.array([*(codes[word] for word in words), UNKNOWN])[column.classes[0]]
        rows = self._row_of_each_bag(position, by_row, role)
        return np.where(rows < 0, UNKNOWN, by_row[rows])

    def _times(self, position: int, wanted: Bools) -> Floats:
        """For each wanted bag. The others have NaN."""
        numbers = self._numbers(position)
        numbers = np.where(np.append(wanted, False)[self.bags], numbers, np.nan)
        if (is_odd := (numbers < 0) | (numbers > LARGEST_VALUE)).any():
            row = int(np.argmax(is_odd))
            raise DataError(
                f"{self._where(position, row)} has the time {numbers[row]:g} in "
                f"{self.table.title(position)}, but a survival time cannot be "
                f"{'negative' if numbers[row] < 0 else 'that large'}. Mend that cell, or empty it."
            )
        codes = np.where(np.isnan(numbers), UNKNOWN, np.unique(numbers, return_inverse=True)[1])
        rows = self._row_of_each_bag(position, codes, Role.TIME)
        return np.where(rows < 0, np.nan, numbers[rows])

    def _numbers(self, position: int) -> Floats:
        column = self.table.columns[position]
        if column.numbers is not None:
            return column.numbers.astype(np.float64)
        pairs = zip(column.words or [], column.word_values, strict=True)
        values = [np.nan if may_mean_unknown(word) else value for word, value in pairs]
        is_text = column.by_word([value is None for value in values], False)
        if not is_text.any():
            return column.by_word([np.nan if value is None else value for value in values])
        row = int(np.argmax(is_text))
        if is_ambiguous(column.cell(row)):
            raise decimal_question(self.table.place(row), column.cell(row))
        raise Question(
            f"{self._where(position, row)} has the time {shown(column.cell(row))} in "
            f"{self.table.title(position)}, which is not a number.",
            Role.TIME,
            advice="Mend that cell or empty it, or pass another --time.",
        )

    def _refuse_times_of_one_kind(self, position: int, times: Floats, events: Ints) -> None:
        """Such as the days to death. Without the censored bags, every estimate would be wrong."""
        for code, kind in enumerate(("censored bag", "bag with the event")):
            lacks = np.isnan(times[events == code])
            others = np.isnan(times[events == 1 - code])
            if len(lacks) >= _FEWEST_WITHOUT_TIME and lacks.all() and not others.all():
                raise Question(
                    f"No {kind} has a time in {self.table.title(position)}.",
                    Role.FOLLOW_UP,
                    advice="Pass the times of the events with --time COLUMN, and those of the "
                    "censored bags with --follow-up COLUMN.",
                )

    def _row_of_each_bag(self, position: int, codes: Ints, role: Role) -> Ints:
        """A row that has the bag's value, or -1. The bag's other rows must agree, or be empty."""
        rows = np.full(self.bags.max() + 1, -1)
        known = np.flatnonzero((self.bags >= 0) & (codes != UNKNOWN))[::-1]
        rows[self.bags[known]] = known
        if grouping.mixed_bags(self.bags, codes).any():
            row = int(known[codes[known] != codes[rows[self.bags[known]]]].min())
            column, first = self.table.columns[position], int(rows[self.bags[row]])
            raise Question(
                f"{self._where(position, row)} has {shown(column.cell(row))} in "
                f"{self.table.title(position)} here, but {shown(column.cell(first))} in "
                f"{self.table.place(first)}. A bag can have only one value there.",
                role,
                advice=f"Mend that, or pass another --{role}.",
            )
        return rows

    def _where(self, position: int, row: int) -> str:
        """A label table's rows are not those of the data, so only the bag is named then."""
        bag = self.table.columns[self.schema.columns_of(Role.BAG)[0]].as_text()
        place = "" if self.table.columns[position].listed_as else f"{self.table.place(row)}: "
        return f"{place}Bag {shown(bag.cell(row), 80)}"
