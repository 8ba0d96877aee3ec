"""The arguments by which FALCON skips work. This module is light, so the window can import it."""

from enum import IntEnum, auto
from typing import NamedTuple


class Proof(IntEnum):
    """Why a bound holds. `first`, `second` and `pivot` are those of `Evidence`."""

    # Lower bounds: the difference of the two known lengths, less any circles' radii.
    TWO_INSTANCES = auto()  # Lemma 3.4, the plain triangle
    INSTANCE_AND_GROUP = auto()  # `second` stands for its group
    TWO_GROUPS = auto()  # both stand for their groups
    TWO_BAGS = auto()  # Lemma 3.2: both stand for their bags
    ANCHOR_AND_BAG = auto()  # Lemma 3.3: `second` stands for its bag
    # Lower bounds that need no new triangle.
    FAR_INSTANCE = auto()  # `first` is far from the whole bag of `second`
    REMEMBERED = auto()  # from an earlier look at the two bags
    # Upper bounds: the sum of the known lengths and the radius.
    NEAR_BAGS = auto()  # `second` stands for its bag, which is the wider one
    NEAR_LANDMARK = auto()  # the landmark of `first` is near `second`
    NEAR_INSTANCE = auto()  # `first` was measured to be near `second`
    NEAR_PAIR = auto()  # some pair of the two bags was measured to be near

    @property
    def is_upper_bound(self) -> bool:
        return self >= Proof.NEAR_BAGS


class Evidence(NamedTuple):
    """A triangle of places, as in `Landmarks`, with two known sides. They are not squared.

    Where there is only one known length, `pivot` is `first` and `to_first` is 0.
    """

    proof: Proof
    pivot: int
    first: int
    second: int
    to_first: float
    to_second: float
