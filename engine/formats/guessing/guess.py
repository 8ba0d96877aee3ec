"""The roles that a table's columns were given, and the layout that they amount to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeAlias

from engine.formats.errors import Question
from engine.formats.inventory import Inventory, Part
from engine.formats.options import SINGLE_ROLES, Options, Role
from engine.formats.text.column_names import names_description
from engine.formats.text.table import Column, Table
from engine.runtime.messages import advised

LETTERS = {
    Role.BAG: "B",
    Role.LABEL: "L",
    Role.INSTANCE: "I",
    Role.INSTANCE_LABEL: "J",
    Role.FEATURE: "*",
}


@dataclass
class Guess:
    roles: list[Role]
    notices: list[str] = field(default_factory=list)
    question: Question | None = None  # if set, `roles` is only a start for the user to edit
    kept: frozenset[int] = frozenset()  # features by the user's own choice
    derive_labels: bool = True  # from instance labels, if there are no others
    asides: tuple[int, ...] = ()  # columns that the guess, and not the user, took for no features
    tile_places: tuple[int, ...] = ()  # first columns that look like a zoom level and a position

    def columns_of(self, role: Role) -> list[int]:
        return [position for position, found in enumerate(self.roles) if found == role]

    def column_of(self, role: Role) -> int | None:
        return next(iter(self.columns_of(role)), None)

    @property
    def layout(self) -> str:
        """Such as `LB*` for label, bag, features."""
        return "".join(LETTERS.get(role, "") for role, _ in groupby(self.roles))


@dataclass(frozen=True)
class Labelling:
    """The columns that label the bags, where that is settled before the other roles are guessed."""

    roles: dict[int, Role]
    notices: tuple[str, ...] = ()
    outcomes: tuple[int, ...] = ()  # other times and events, which must not be features


Guesser: TypeAlias = Callable[[Labelling | None], Guess]


class Assignment:
    """The roles given so far, while a guess is being made."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.columns, self.options = table, table.columns, options
        self.roles: dict[int, Role] = {}
        self.single: dict[Role, int | None] = {}  # None: the user says there is none
        self.notices: list[str] = []
        self.kept: frozenset[int] = frozenset()
        self.asides: list[int] = []  # no features, but one of them may yet be the group
        self.tile_places: list[int] = []
        self.inventory = Inventory()  # of the columns that end up ignored

    def give(self, role: Role, position: int) -> None:
        self.roles[position] = role
        if role in SINGLE_ROLES:
            self.single[role] = position

    def leave_out(self, role: Role, position: int, why: str) -> None:
        self.give(role, position)
        self.inventory.uses(Part.COLUMN, position)
        fact = f"Left {self.table.title(position)} out of the features: {why}."
        advice = f"To keep it, pass --keep {self.table.key(position)}."
        self.notices.append(advised(fact, Role.FEATURE, advice))

    def set_aside(self, position: int) -> None:
        """The column is no feature. Text such as SMILES is carried along to the exports."""
        column = self.columns[position]
        is_carried = column.is_text and names_description(column.name)
        self.give(Role.CARRY if is_carried else Role.IGNORE, position)
        self.asides.append(position)

    def free(self) -> list[int]:
        return [j for j in range(len(self.columns)) if j not in self.roles]

    def undecided(self) -> list[int]:
        """The columns that could still become the group."""
        return sorted([*self.free(), *(j for j in self.asides if self.roles[j] != Role.GROUP)])

    def column(self, role: Role) -> Column | None:
        position = self.single.get(role)
        return None if position is None else self.columns[position]

    def training_names(self) -> set[str]:
        """The training bags' features, if these columns can be matched to them by name."""
        like = self.options.like
        if like is None or not like.feature_names:
            return set()
        names = {*like.feature_names, *(name.partition("=")[0] for name in like.feature_names)}
        return names if any(column.name in names for column in self.columns) else set()
