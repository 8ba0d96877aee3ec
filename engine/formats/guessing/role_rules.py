"""Gives each column its role: by option, by the file's word, by name, and last by content."""

import re
from collections import Counter
from functools import cached_property

from engine.formats.columns import grouping
from engine.formats.columns.column_keys import chosen_roles, split_positions
from engine.formats.errors import Question, listed, which_one
from engine.formats.inventory import Part
from engine.formats.options import (
    LABELLING_ROLES,
    SURVIVAL_ROLES,
    Role,
    training_schema,
)
from engine.formats.text.column_names import (
    name_suggests,
    names_description,
    names_id,
    names_site,
    normalized,
    role_by_name,
)
from engine.formats.text.table import Column
from engine.runtime.messages import Message, Option, advised, flag
from .groups import named_groups, possible_conditions
from .guess import Assignment, Guess, Labelling
from .layouts import Layouts, Reading
from .non_features import exclude_non_features
from .other_labels import (
    MOST_CLASSES,
    leave_out_splits,
    possible_splits,
    settle_labels,
    which_label,
)
from .tile_places import leave_out_tile_places

# With fewer other columns than this, x and y are more likely the features of a toy problem.
_COLUMNS_BESIDE_COORDINATES = 10
_SAMPLES = re.compile(r"(?:bag|donor|sample|patient|subject|individual|slide)(?:id|name)?")


def _is_row_index(column: Column) -> bool:
    """As pandas and R write one. It restarts in frames that were concatenated."""
    if column.name not in ("", "Unnamed: 0", "index") or not column.is_discrete:
        return False
    return column.n_distinct == len(column.values) or (
        column.is_whole and grouping.n_runs(column.codes) > 0.9 * len(column.values)
    )


def _is_empty_label(column: Column) -> bool:
    """Which a reader adds to say that the file has none."""
    return column.role == Role.LABEL and not column.n_distinct


def _names_people(column: Column) -> bool:
    """Patients are never classes; but `case` may also be the opposite of control."""
    if role_by_name(column.name) != (Role.GROUP, 1):
        return False
    return normalized(column.name) != "case" or column.n_distinct > 2


def _names_groups_surely(column: Column) -> bool:
    """An `animal` with a few values could be the class."""
    if name_suggests(column.name, Role.GROUP) or names_description(column.name):
        return True
    return names_id(column.name) or column.n_distinct > MOST_CLASSES


class RoleRules(Assignment):
    def run(self, labelling: Labelling | None) -> Guess:
        question = None
        try:
            splits = possible_splits(self.table)
            self._by_option(labelling)
            self._by_file()
            self._by_training_names()
            self._by_training_schema()
            leave_out_splits(self, splits)
            if not self.table.structured:
                self._by_name()
            self._among_asides()
            self._among_bag_columns(splits)
            if not self.table.structured:
                leave_out_splits(self, splits)
                has_label = Role.LABEL in self.single
                self._by_content()
                leave_out_splits(self, splits)
                settle_labels(self, is_guess=not has_label)
            leave_out_tile_places(self)
            exclude_non_features(self)
        except Question as error:
            question = error
        roles = [
            self.roles.get(j, Role.IGNORE if column.per_bag or column.aside else Role.FEATURE)
            for j, column in enumerate(self.columns)
        ]
        derive = self.single.get(Role.LABEL, 0) is not None
        ignored = [j for j, role in enumerate(roles) if role == Role.IGNORE]
        ignored = [j for j in ignored if not _is_empty_label(self.columns[j])]
        names = (self.columns[j].name or str(j + 1) for j in ignored)
        self.inventory.holds(Part.COLUMN, names, ignored)
        notices = self.notices + self.inventory.notices()
        return Guess(
            roles, notices, question, self.kept, derive, tuple(self.asides), tuple(self.tile_places)
        )

    def _by_option(self, labelling: Labelling | None) -> None:
        chosen = list(chosen_roles(self.table, self.options))
        if labelling is not None:
            self.single[Role.LABEL] = None
            self.notices += labelling.notices
            chosen = [each for each in chosen if each[0] not in LABELLING_ROLES]
            chosen += [(role, position) for position, role in labelling.roles.items()]
        for role, position in chosen:
            if position is None:
                self.single[role] = None
            elif self.roles.get(position, role) != role:
                both = ("Both ", Option(self.roles[position]), " and ", Option(role))
                raise Question(Message(*both, f" name {self.table.title(position)}."), role)
            else:
                self.give(role, position)
                self.inventory.uses(Part.COLUMN, position)
        for position in split_positions(self.table, self.options):
            self._take_as_split(position)
        for position in labelling.outcomes if labelling else ():
            column = self.columns[position]
            if position not in self.roles and not (column.per_bag or column.aside):
                self.leave_out(Role.IGNORE, position, "it looks like another outcome")
        self.kept = frozenset(j for j, role in self.roles.items() if role == Role.FEATURE)

    def _take_as_split(self, position: int) -> None:
        role, declared = self.roles.get(position), self.columns[position].role
        if role not in (None, Role.IGNORE, Role.CARRY, Role.GROUP):
            title = self.table.title(position)
            fact = f" names {title}, so that column cannot also be used to split the bags."
            raise Question(Message(Option(role), fact), "splits")
        if role is None and declared is None:
            self.set_aside(position)
        self.inventory.uses(Part.COLUMN, position)

    def _by_file(self) -> None:
        for position in self.free():
            column = self.columns[position]
            if column.role is not None:
                self.give(Role.IGNORE if column.role in self.single else column.role, position)
            elif self.table.structured or column.per_bag:
                continue
            elif not column.name and column.missing[0] and column.missing.all():
                self.give(Role.IGNORE, position)
                self.notices.append(f"Skipped {self.table.title(position)}, which is empty.")
                self.inventory.uses(Part.COLUMN, position)
            elif position == 0 and _is_row_index(column):
                self.leave_out(Role.IGNORE, position, "it numbers the rows")

    def _by_training_names(self) -> None:
        names = self.training_names()
        free = [j for j in self.free() if not self.columns[j].per_bag]
        known = {j: Role.FEATURE for j in free if self.columns[j].name in names}
        self.roles |= known
        self.kept = self.kept.union(known)

    def _by_training_schema(self) -> None:
        """A named column has the role that it had for the training bags."""
        trained = training_schema(self.options)
        counts = Counter(column.name for column in trained.columns)
        roles = {c.name: c.role for c in trained.columns if c.name and counts[c.name] == 1}
        for position in self.free() if self.training_names() else []:
            column = self.columns[position]
            role = roles.get(column.name or "", Role.FEATURE)
            if role in (Role.FEATURE, *SURVIVAL_ROLES) or role in self.single:
                continue
            if role == Role.IGNORE and trained.has_label_table:
                continue  # perhaps only because the table's labels took its place
            if self.table.has_label_table and role == Role.LABEL and not column.per_bag:
                continue  # the label table comes first
            self.give(role, position)

    @cached_property
    def _suggested(self) -> dict[int, tuple[Role, int]]:
        found = (role_by_name(column.name) for column in self.columns)
        return {position: each for position, each in enumerate(found) if each}

    def _named(self, role: Role) -> list[int]:
        """The free columns with the surest name for a role."""
        ranks = {
            j: found[1]
            for j, found in self._suggested.items()
            if j not in self.roles
            and found[0] == role
            and self._confirms(role, found[1], self.columns[j])
        }
        surest = min(ranks.values(), default=0)
        return [j for j, rank in ranks.items() if rank == surest]

    def _confirms(self, role: Role, rank: int, column: Column) -> bool:
        bag = self.column(Role.BAG)
        if role == Role.LABEL and rank == 2:
            is_axis = normalized(column.name) == "y" and self._axes()
            return column.is_discrete and not is_axis
        if role == Role.INSTANCE and rank:
            is_feature = column.declared and column.words is None
            return bag is not None and not is_feature and grouping.names_instances(bag, column)
        if role == Role.BAG and rank and column.n_distinct == self.table.n_rows:
            # One image per row, grouped by patient: the images are the instances.
            return column.is_discrete and not (
                any(name_suggests(other.name, Role.GROUP) for other in self.columns)
                and not all(other.is_discrete for other in self.columns)
            )
        if role == Role.COORDINATE:
            return column.numbers is not None
        return rank == 0 or role == Role.LABEL or column.is_discrete

    def _axes(self) -> list[int]:
        short = [j for j in self.free() if not (self.columns[j].name or "0")[-1].isdigit()]
        axes = [j for j in short if normalized(self.columns[j].name) in ("x", "y")]
        return axes if len(axes) == 2 else []

    def _by_name(self) -> None:
        for role in (Role.BAG, Role.LABEL, Role.INSTANCE_LABEL, Role.INSTANCE):
            found = [] if role in self.single else self._named(role)
            if role == Role.LABEL and any(self.columns[j].per_bag for j in found):
                found = [j for j in found if self.columns[j].per_bag]  # a label table's comes first
            if len(found) > 1 and role in (Role.BAG, Role.LABEL):
                keys = [self.table.key(j) for j in found]
                fact = f"Several columns could be the {role}: {listed(keys)}."
                raise Question(fact, role, keys, advice=f"Choose one with {flag(role)} COLUMN.")
            if found and role_by_name(self.columns[found[0]].name) == (Role.INSTANCE, 1):
                self.leave_out(role, found[0], "it names the instances")
            elif found:
                self.give(role, found[0])
        if Role.COORDINATE in self.roles.values():
            return
        axes = self._axes() if len(self.free()) >= _COLUMNS_BESIDE_COORDINATES else []
        found = self._named(Role.COORDINATE) or [j for j in axes if self.columns[j].is_whole]
        found = [j for j in found if not self.columns[j].declared]
        some_left = len(found) < len(self.free()) or Role.FEATURE in self.roles.values()
        for position in found if some_left and (len(found) > 1 or not axes) else []:
            self.leave_out(Role.COORDINATE, position, "it is a coordinate")

    def _group_by_name(self) -> None:
        """Keep what is surely a group from being taken for the label. `settle_group` chooses."""
        found = named_groups(self)
        # Beside a patient, a `case` or `group` with two values is the condition.
        conditions = [
            j for j in possible_conditions(self) if self.columns[j].n_distinct == 2 and found[1:]
        ]
        for position in [j for j in found if j not in self.roles and j not in conditions]:
            if _names_groups_surely(self.columns[position]):
                self.set_aside(position)

    def _rival_conditions(self) -> list[int]:
        """The columns set aside as groups that could as well be the label."""
        if self.options.like is None:
            return [j for j in possible_conditions(self) if j in self.roles]
        return [j for j in possible_conditions(self) if j in self.roles and self._is_familiar(j)]

    def _is_familiar(self, position: int) -> bool:
        """Whether the column holds classes of the training bags."""
        like = self.options.like
        known = set() if like is None else {str(label).lower() for label in like.class_counts()}
        return any(str(label).lower() in known for label in self.columns[position].classes[1])

    def _describes_bags(self, position: int) -> bool:
        column, bag = self.columns[position], self.column(Role.BAG)
        if column.aside and bag is not None:
            return column.n_distinct > 0 and grouping.is_constant_within(bag, column)
        return column.per_bag

    def _among_asides(self) -> None:
        """Choose the bag where the file sets its features apart, but has no bags of its own."""
        asides = [j for j in self.free() if self.columns[j].aside]
        if not asides or Role.BAG in self.single:
            return
        fits = [
            j
            for j in asides
            if self.columns[j].is_discrete and 0 < self.columns[j].n_distinct < self.table.n_rows
        ]
        named = [j for j in fits if _SAMPLES.fullmatch(normalized(self.columns[j].name))]
        if len(named) == 1:
            self.give(Role.BAG, named[0])
            advice = Option("bag", "; --bag chooses another.")
            self.notices.append(Message(f"Took {self.table.title(named[0])} as the bag", advice))
        elif fits:
            keys = [self.table.key(j) for j in sorted(fits, key=lambda j: j not in named)]
            raise which_one("Any of {} could group the rows into bags.", "bag", keys)

    def _among_bag_columns(self, splits: list[int]) -> None:
        """Choose the label where the file sets apart the columns that describe whole bags."""
        wants_label = Role.LABEL not in self.single
        is_chosen = self.options.label or list(self.roles.values()).count(Role.LABEL) > 1
        found = [j for j in self.free() if self._describes_bags(j)]
        people = [j for j in found if _names_people(self.columns[j])]
        if len(found) > wants_label or people:
            self._group_by_name()
        found = [j for j in found if j not in self.roles]
        fits = [j for j in found if j not in people and not names_description(self.columns[j].name)]
        fits = [j for j in fits if j not in splits] or fits
        own = self.single.get(Role.LABEL)
        if own is not None and self.table.has_label_table and not self.table.structured:
            is_settled = self.columns[own].per_bag or is_chosen or self.options.like
            if not is_settled and set(fits) - set(splits):  # the file's own label, or the table's?
                raise which_label(self, [own, *fits])
        is_label_elsewhere = not (fits or self.table.structured or self.table.has_label_table)
        if wants_label and not is_label_elsewhere:
            rivals = [j for j in self._rival_conditions() if self._describes_bags(j)]
            fits = sorted({*fits, *rivals})
        if fits and wants_label:
            named = [j for j in self._named(Role.LABEL) if j in fits]
            if len(named) != 1 and self.options.like is not None:
                named = [j for j in fits if self._is_familiar(j)]
            if len(fits) > 1 and len(named) != 1:
                raise which_label(self, fits)
            chosen = (named or fits)[0]
            is_listed = self.columns[chosen].listed_as and self.columns[chosen].name
            self._take_as_label(chosen, say_so=bool(is_listed and not named))
        elif wants_label and self.options.like is None and any(c.per_bag for c in self.columns):
            fact = "Nothing that is known about the bags looks like a label."
            self.notices.append(advised(fact, "labels", "Pass one more table with --labels."))
        for position in self.free():
            column = self.columns[position]
            if column.per_bag or column.aside:
                self.set_aside(position)

    def _take_as_label(self, position: int, *, say_so: bool) -> None:
        self.give(Role.LABEL, position)
        self.asides = [j for j in self.asides if j != position]
        if say_so:
            advice = Option("label", "; --label chooses another.")
            self.notices.append(Message(f"Took {self.table.title(position)} as the label", advice))

    def _by_content(self) -> None:
        self._group_by_name()
        known = dict(self.single)
        for role in (Role.GROUP, *SURVIVAL_ROLES):
            known.pop(role, None)
        order = sorted({*self.free(), *(j for j in known.values() if j is not None)})
        like = self.options.like
        if self._by_training_layout(order, known):
            return
        if Role.INSTANCE_LABEL in known and Role.BAG in known:
            known.setdefault(Role.LABEL, None)
        if Role.BAG in known and Role.LABEL in known:
            return
        if self.training_names() and Role.BAG not in known and len(self.free()) == 1:
            self.give(Role.BAG, self.free()[0])  # all else is spoken for
            return
        reading = Layouts(self.table, order, known).best()
        label = reading.label
        if label is not None and self.training_names() and not self._is_familiar(label):
            reading = reading._replace(label=None)  # some other fact about the bags
        if Role.LABEL not in known and like is None:
            self._refuse_site_as_label(reading, order, known)
        self._take_reading(reading, known)
        self._group_by_name()
        if Role.LABEL not in known and like is None:
            self._weigh_conditions(reading.label)

    def _weigh_conditions(self, guessed: int | None) -> None:
        """A label that was guessed by its place is no surer than a `group` of two or three."""
        rivals = self._rival_conditions()
        if guessed is not None and rivals:
            raise which_label(self, [guessed, *rivals])
        if len(rivals) == 1 and self.columns[rivals[0]].is_text:
            self._take_as_label(rivals[0], say_so=True)

    def _by_training_layout(self, order: list[int], known: dict[Role, int | None]) -> bool:
        """Where names do not help, find the roles that leave as many features as in training."""
        like = self.options.like
        if like is None or self.training_names():
            return False
        features = [j for j, role in self.roles.items() if role == Role.FEATURE]
        roles = Layouts(self.table, sorted(order + features), known).matching(like)
        if not roles:
            return False
        for role, position in roles.items():
            self.give(role, position)
        self.roles |= dict.fromkeys(self.free(), Role.FEATURE)
        return True

    def _take_reading(self, reading: Reading, known: dict[Role, int | None]) -> None:
        guessed = []
        for role, found in ((Role.BAG, reading.bag), (Role.LABEL, reading.label)):
            if role not in known and found is not None:
                self.give(role, found)
                guessed.append(f"{self.table.title(found)} as the {role}")
        if guessed:
            advice = Option("bag", "; --bag and --label choose others.")
            self.notices.append(Message(f"Took {' and '.join(guessed)}", advice))

    def _refuse_site_as_label(
        self, reading: Reading, order: list[int], known: dict[Role, int | None]
    ) -> None:
        """A site stands where a label would, so ask if another column could be the label too."""
        if reading.label is None or not names_site(self.columns[reading.label].name):
            return
        rest = [j for j in order if j == reading.bag or not names_site(self.columns[j].name)]
        other = Layouts(self.table, rest, known | {Role.BAG: reading.bag}).best()
        if other.label is not None:
            keys = [self.table.key(reading.label), self.table.key(other.label)]
            raise which_one("Either of {} could be the label.", "label", keys)
