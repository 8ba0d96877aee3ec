"""Decides whether a time and an event take the label's place, or asks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from engine.data.split_columns import names_split
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import chosen_roles, key_for_label
from engine.formats.errors import Question, listed
from engine.formats.options import (
    LABELLING_ROLES,
    NO_COLUMN,
    SURVIVAL_ROLES,
    Options,
    Role,
    training_schema,
)
from engine.formats.text.column_names import mentions_label, name_suggests, normalized
from engine.formats.text.survival_names import OVERALL, survival_name
from engine.formats.text.table import Table
from engine.formats.text.yes_or_no import is_yes_or_no
from engine.runtime.messages import Message, Option
from engine.runtime.notices import NoticeKind
from .end_points import EndPoint, EndPoints, survival_names
from .guess import Guess, Guesser, Labelling
from .other_labels import MOST_CLASSES, columns_as_in_training, has_many_values

TOOK_SURVIVAL = NoticeKind(
    "took_survival",
    "Took {time} as the survival time and {event} as the event.",
    option=Role.EVENT,
    advice="To predict something else, pass --label COLUMN, and for a time also --event none.",
)
_MOST_OFFERED = 20


class SurvivalGuess:
    """`guess` gives the roles that follow from a labelling, or from the options alone."""

    def __init__(self, table: Table, options: Options, guess: Guesser) -> None:
        self.table, self.columns, self.options, self._guess = table, table.columns, options, guess
        chosen = list(chosen_roles(table, options))
        self.chosen = {role: j for role, j in chosen if j is not None}
        self.refused = {role for role, j in chosen if j is None}
        self.n_labels = sum(role == Role.LABEL and j is not None for role, j in chosen)
        taken = {j for role, j in chosen if role not in LABELLING_ROLES}
        self.open = [j for j in range(len(self.columns)) if j not in taken and self._is_open(j)]
        self.names = survival_names(table, self.open)
        # An event column that the user ignores is still no reason for a regression.
        ignored = [j for role, j in chosen if role == Role.IGNORE and j is not None]
        self.ignored = survival_names(table, ignored)

    def _is_open(self, position: int) -> bool:
        """Whether the file leaves the column's role to us."""
        column = self.columns[position]
        if position in self.chosen.values():
            return True
        is_feature = self.table.structured and column.declared
        is_apart = column.per_bag or column.aside
        return column.role in (None, Role.LABEL) and (is_apart or not is_feature)

    @cached_property
    def plain(self) -> Guess:
        return self._guess(None)

    @cached_property
    def points(self) -> EndPoints | None:
        """None if the bags are unknown. A time could be mistaken for them, so it is held back."""
        held = dict.fromkeys([*self.names, *self._chosen_roles()], Role.IGNORE)
        bag = self._guess(Labelling(held)).column_of(Role.BAG)
        bag = self.plain.column_of(Role.BAG) if bag is None else bag
        if bag is None:
            return None
        names = {j: name for j, name in self.names.items() if j != bag}
        return EndPoints(self.table, self.columns[bag], names)

    def _chosen_roles(self) -> dict[int, Role]:
        return {self.chosen[role]: role for role in SURVIVAL_ROLES if role in self.chosen}

    def labelling(self) -> Labelling | None:
        """None if there is nothing to say about survival."""
        if self._chosen_roles():
            return self._as_chosen()
        if not self.names or self.n_labels > 1 or Role.LABEL in self.refused or not self.points:
            return None
        if Role.LABEL in self.chosen:
            return self._for_label(self.chosen[Role.LABEL])
        return self._unasked(self.points)

    def for_new_bags(self) -> Labelling:
        """Their training bags have survival times. They may have none."""
        if Role.LABEL in self.refused and not self._chosen_roles():
            return Labelling({})
        trained = columns_as_in_training(self.table, self.options, SURVIVAL_ROLES)
        by_role = {role: j for j, role in trained.items()} | self.chosen
        found = {by_role[role]: role for role in SURVIVAL_ROLES if role in by_role}
        if Role.TIME in by_role and Role.EVENT in by_role:
            return Labelling(found)
        points = self.points.find() if self.names and self.points else []
        points = [each for each in points if self._end_point(each) in self._trained_end_points()]
        if len(points) == 1 and not set(points[0].roles) & set(self._training_features()):
            return Labelling(points[0].roles, (self._took(points[0]),))
        return Labelling(dict.fromkeys(found, Role.IGNORE))

    def _end_point(self, point: EndPoint) -> str:
        return self.names[point.time].end_point or self.names[point.event].end_point

    def _trained_end_points(self) -> set[str]:
        """With the empty one of `time` and `event`, which could be any."""
        columns = training_schema(self.options).columns
        names = (survival_name(each.name) for each in columns if each.role in SURVIVAL_ROLES)
        return {"", *({name.end_point for name in names if name and name.end_point} or {OVERALL})}

    def _training_features(self) -> list[int]:
        features = self.options.like.feature_names if self.options.like is not None else None
        return [j for j in self.names if self.columns[j].name in (features or ())]

    @property
    def _wants_plain_numbers(self) -> bool:
        return bool(self.refused & {Role.TIME, Role.EVENT}) or self.options.label_above is not None

    def _as_chosen(self) -> Labelling | None:
        time, event, follow_up = (self.chosen.get(role) for role in SURVIVAL_ROLES)
        label = self.chosen.get(Role.LABEL)
        if time is None and self.n_labels == 1 and label != event and Role.TIME not in self.refused:
            time = label
        if label not in (None, time) or self.n_labels > 1:
            other = Option(next(iter(self._chosen_roles().values())))
            raise Question(Message("Give ", Option("label"), " or ", other, ", not both."), "label")
        if time is not None and time in (event, follow_up):
            other = Option(Role.EVENT if time == event else Role.FOLLOW_UP)
            both = ("Both ", Option(Role.TIME), " and ", other, f" name {self.table.title(time)}.")
            raise Question(Message(*both), other.name)
        if time is not None and Role.EVENT in self.refused:
            return self._as_label(time)
        if time is not None and event is not None:
            return self._as_named(EndPoint(time, event, follow_up))
        if self.points is None:
            return Labelling(self._chosen_roles())  # the question is which column is the bag
        found = self.points.find(time=time, event=event)
        if len(found) == 1:
            point = found[0] if follow_up is None else found[0]._replace(follow_up=follow_up)
            return self._as_survival(point, self._took(point))
        if time is not None:
            raise self._which_event(time, [each.event for each in found] or self._marks(time))
        raise self._which_time(found)

    def _as_named(self, point: EndPoint) -> Labelling:
        """The time may be one of two columns, for the events and for the censored bags."""
        is_open = point.follow_up is None and Role.FOLLOW_UP not in self.refused
        if not (is_open and self.names.keys() - point.roles and self.points):
            return self._as_survival(point)
        for found in self.points.find(time=point.time, event=point.event):
            if found.follow_up is not None:
                return self._as_survival(found, self._took(found))
        return self._as_survival(point)

    def _for_label(self, label: int) -> Labelling | None:
        """A time becomes survival or a question, unless plain numbers are asked for."""
        assert self.points is not None
        if label in self.points.events and self.points.find(event=label):
            return self._as_label(label)
        found = self.points.find(time=label) if label in self.points.times else []
        if self._wants_plain_numbers:
            return self._as_label(label) if found else None
        if len(found) == 1:
            return self._as_survival(found[0], self._took(found[0]))
        if events := [each.event for each in found] or self._possible_events(label):
            raise self._which_event(label, events)
        if self._lacks_censored_bags(label):
            raise self._which_event(label, [])
        return None

    def _lacks_censored_bags(self, label: int) -> bool:
        """Such as the days to death, beside the days of follow-up."""
        times = self.points.times if self.points else []
        has_follow_up = any(self.names[j].says_follow_up for j in times if j != label)
        return has_follow_up and label in times and bool(self.names[label].end_point)

    def _unasked(self, points: EndPoints) -> Labelling | None:
        found = points.find()
        if any(column.listed_as for column in self.columns):  # a label table comes first
            found = [each for each in found if self.columns[each.event].listed_as]
        label = self.plain.column_of(Role.LABEL)
        if label is not None and not self.columns[label].n_distinct:
            label = None
        is_other = label is not None and all(label not in each for each in found)
        if not found or (label is not None and is_other and self._is_called_label(label)):
            return None if label is None or self.plain.question else self._for_label(label)
        if len(found) > 1:
            raise self._which_time(found)
        if self._wants_plain_numbers:
            return self._as_label(found[0].time)
        if not points.is_evident(found[0]) and (rivals := self._rivals(found[0], label)):
            raise self._survival_or_label(found[0], rivals)
        return self._as_survival(found[0], self._took(found[0]))

    def _is_called_label(self, position: int) -> bool:
        """A `diagnosis` that is the same for all is none."""
        column = self.columns[position]
        if column.role == Role.LABEL or normalized(column.name) in ("label", "class"):
            return True
        return mentions_label(column.name) and column.n_distinct > 1

    def _rivals(self, point: EndPoint, label: int | None) -> list[int]:
        """The columns that are as likely to be the label as a plain `time` and `status` are."""
        if label is not None and label != point.time and self.plain.question is None:
            is_class = self.columns[label].n_distinct <= MOST_CLASSES and label != point.event
            return [label] if is_class or self._is_called_label(label) else []
        named = [j for j in self.open if mentions_label(self.columns[j].name)]
        return [j for j in named if self.points and self.points.describes_bags(j)]

    def _possible_events(self, label: int) -> list[int]:
        """The columns that may say that this label is censored, though no name pairs them."""
        assert self.points is not None
        column, name = self.columns[label], self.names.get(label)
        if not has_many_values(column, self.points.bag.n_distinct):
            return []
        if name and label in self.points.times and (name.is_clinical or not name.other_words):
            return self._marks(label)
        paired = {each.event for each in self.points.find()}
        spare = [j for j in self.points.events if j not in paired and self.names[j].is_clinical]
        if name and name.says_time:  # such as `time_to_arrest`, beside `arrest`
            subject = name.other_words
            marks = [j for j in self._marks(label) if normalized(self.columns[j].name) in subject]
            return sorted({*spare, *marks})
        if column.name is None or name_suggests(column.name, Role.LABEL):
            return spare
        if self.points.times or normalized(column.name).startswith("age"):  # then it is no time
            spare = [j for j in spare if not self.names[j].end_point]
        return [j for j in spare if not self.names[j].other_words]

    def _marks(self, time: int) -> list[int]:
        """Every column that could be this time's event."""
        assert self.points is not None
        bag, events = self.points.bag, self.points.events
        plain = [j for j in events if self.names[j].is_clinical or not self.names[j].other_words]
        ignored = EndPoints(self.table, bag, self.ignored).events
        others = [
            position
            for position in self.open
            if (column := self.columns[position]).name
            and not names_split(column.name)
            and column.n_distinct == 2
            and is_yes_or_no(column)
            and grouping.is_constant_within(bag, column)
        ]
        return [j for j in dict.fromkeys([*plain, *ignored, *others]) if j != time][:_MOST_OFFERED]

    def _as_survival(self, point: EndPoint, *notices: str) -> Labelling:
        return replace(self._with_other_outcomes(point.roles), notices=notices)

    def _as_label(self, position: int) -> Labelling:
        return self._with_other_outcomes({position: Role.LABEL})

    def _with_other_outcomes(self, roles: dict[int, Role]) -> Labelling:
        others = self.points.outcomes() if self.names.keys() - roles and self.points else []
        return Labelling(roles, outcomes=tuple(j for j in others if j not in roles))

    def _took(self, point: EndPoint) -> str:
        time = self.table.title(point.time)
        if point.follow_up is not None:
            time += f", or {self.table.title(point.follow_up)} for censored bags,"
        return TOOK_SURVIVAL(time=time, event=self.table.title(point.event))

    def _keys(self, positions: Iterable[int]) -> list[str]:
        return [key_for_label(self.table, j) for j in dict.fromkeys(positions)]

    def _titles(self, positions: Iterable[int]) -> str:
        return listed([self.columns[j].name or j + 1 for j in dict.fromkeys(positions)], 12)

    def _which_time(self, found: list[EndPoint]) -> Question:
        times = [each.time for each in found]
        if len(set(times)) == 1:
            return self._which_event(times[0], [each.event for each in found])
        if not times:
            fact = "Survival needs a column of times."
            return Question(fact, Role.TIME, advice="Name it with --time COLUMN.")
        keys = self._keys(times)
        fact = f"There are {len(keys)} survival times: {self._titles(times)}."
        advice = f"Choose one, as in --time {keys[0]}, or predict something else with --label."
        return Question(fact, Role.TIME, keys, advice=advice)

    def _which_event(self, time: int, events: list[int]) -> Question:
        keys, title = self._keys(events), self.table.title(time)
        fact = f"If {title} holds survival times, a column must say which of them are censored."
        fact += f" That could be {self._titles(events)}." if events else ""
        advice = (
            f"Pass --event {keys[0] if len(keys) == 1 else 'COLUMN'}, or --event {NO_COLUMN} to "
            "predict the times as plain numbers."
        )
        return Question(fact, Role.EVENT, keys, advice=advice)

    def _survival_or_label(self, point: EndPoint, rivals: list[int]) -> Question:
        time, event = self._keys([point.time, point.event])
        fact = (
            f"The label could be {self._titles(rivals)}, or survival, with the times in "
            f"{self.table.title(point.time)} and the events in {self.table.title(point.event)}."
        )
        advice = f"Pass --label {self._keys(rivals)[0]}, or --time {time} --event {event}."
        return Question(fact, Role.LABEL, self._keys([*rivals, point.time]), advice=advice)
