"""`Score`: how one score is named and written."""

from dataclasses import dataclass
from enum import Enum, auto

from engine.data.labels import number_text


class Scale(Enum):
    PER_CENT = auto()
    DECIMAL = auto()
    LABEL_UNIT = auto()  # so it cannot be compared between data sets


@dataclass(frozen=True)
class Score:
    name: str  # in JSON, and as an attribute of a run's scores
    title: str
    scale: Scale
    lower_is_better: bool = False
    in_breakdowns: bool = True  # whether tables by site or by group show it

    def text(self, value: float, deviation: float | None = None) -> str:
        if self.scale is Scale.LABEL_UNIT:
            spread = "" if deviation is None else f" ± {number_text(deviation, 2)}"
            return number_text(value, 3) + spread
        if self.scale is Scale.DECIMAL:
            return f"{value:.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")
        return f"{value:.1%}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")
