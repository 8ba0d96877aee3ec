"""A run's scores in words, for the window, the terminal and the report alike."""

from typing import NamedTuple

import numpy as np

from engine.data.labels import number_text
from engine.documents import Paragraph, Part, Table
from engine.evaluation.decisions.thresholds import (
    FIXED,
    THRESHOLD_PICKED_ON_TEST_BAGS,
    TOO_FEW_FOR_AIM,
)
from engine.evaluation.given.folds import VALIDATION
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Result
from engine.evaluation.tuning.grid import SETTINGS_PICKED_ON_TEST_BAGS
from engine.targets.registry import HEADLINE, SCORES, headline_values
from engine.targets.reporter import Columns
from engine.targets.scoring.bootstrap import Interval
from engine.targets.scoring.score import Scale

IN_THE_LABELS_UNIT = tuple(name for name, each in SCORES.items() if each.scale is Scale.LABEL_UNIT)
_FEW_UNITS = 20
OPTIMISTIC_MARK = "* Optimistic: the settings or the threshold were picked on these same bags."


class Headline(NamedTuple):
    name: str
    title: str
    text: str  # with the spread, if there is one
    interval: str


def headlines(result: Result) -> list[Headline]:
    spread = result.scores.spread if result.scores else None
    return [
        Headline(
            name,
            HEADLINE[name],
            score_text(name, value, getattr(spread, name, None)),
            interval_text(result, name),
        )
        for name, value in headline_values(result.scores).items()
    ]


def is_optimistic(result: Result) -> bool:
    kinds = (SETTINGS_PICKED_ON_TEST_BAGS, THRESHOLD_PICKED_ON_TEST_BAGS)
    return any(kind.is_among(result.warnings) for kind in kinds)


def main_score(job: Job) -> str:
    """The name of the score that stands for a run in lists, and that a search goes by."""
    return job.prediction_task.main_score.name


def main_text(result: Result) -> str:
    """Empty if the run has no such score."""
    value = getattr(result.scores, name := main_score(result.job), None)
    return "" if value is None else score_text(name, value)


def in_per_cent(name: str) -> bool:
    return SCORES[name].scale is Scale.PER_CENT


def score_text(name: str, value: float, deviation: float | None = None) -> str:
    return SCORES[name].text(value, deviation)


def interval_text(result: Result, name: str) -> str:
    return ends_text(name, result.intervals.get(name))


def ends_text(name: str, interval: Interval | None) -> str:
    return " to ".join(score_text(name, end) for end in interval or ())


def resampled(result: Result) -> tuple[int, str]:
    """How many units the bootstrap draws from, and whether they are "groups" or "bags"."""
    count = int(result.scored.units.max()) + 1
    return count, "bags" if count == len(result.scored) else "groups"


def coverage(result: Result) -> str:
    """What the intervals cover, and what they do not."""
    if not result.intervals:
        return ""
    count, noun = resampled(result)
    text = f"95% intervals, by a bootstrap of the {count:,} tested {noun}"
    if result.scored.is_cross_validation:
        text += ", widened because these also train each other’s models."
    else:
        text += f": they allow for other test {noun}, not other training {noun}."
    return text + (f" With so few {noun} they are rough." if count < _FEW_UNITS else "")


def chosen_on(job: Job) -> str:
    """The bags that tuning, calibration and thresholds go by."""
    inside = "folds inside the training bags"
    if not isinstance(job.protocol, GivenSplits):
        return inside
    validates = (job.protocol.parts == VALIDATION).any(axis=1)
    if not validates.any():
        return inside
    return "the validation bags" + ("" if validates.all() else f", or else {inside}")


def threshold_text(result: Result) -> str:
    """Empty unless the job has a threshold."""
    wanted, values = result.job.wanted_threshold, np.array(result.thresholds)
    if wanted is None:
        return ""
    if result.threshold is None:  # each label has its own, in the table of the labels
        fixed = f"{wanted.value:.3g} for every label"
        return fixed if wanted.kind == FIXED else f"one for each label, {how_chosen(result)}"
    text = f"{result.threshold:.3g}"
    if np.ptp(values):
        text += f" (the folds’ median; {min(values):.3g} to {max(values):.3g})"
    if wanted.kind == FIXED:
        return text
    return f"{text}, {how_chosen(result)}"


def how_chosen(result: Result) -> str:
    """Of a threshold that the job does not fix."""
    wanted, bags = result.job.wanted_threshold, chosen_on(result.job)
    assert wanted is not None
    if TOO_FEW_FOR_AIM.is_among(result.warnings):
        return f"estimated on {bags}, which were too few to promise {wanted.aim}"
    return f"chosen for {wanted.aim} on {bags}"


def interval_texts(result: Result) -> list[str]:
    """The 90% interval of each predicted number."""
    assert result.prediction_intervals is not None
    return [" to ".join(map(number_text, ends)) for ends in result.prediction_intervals]


def prediction_columns(result: Result) -> Columns:
    """Each bag's name, label and prediction, as text."""
    labels = ["" if label is None else label for label in result.labels]
    texts = map(result.task.reporter.prediction_text, result.answers.predictions.tolist())
    return [("Bag", result.ids), ("Label", labels), ("Predicted", list(texts))]


def blend_parts(result: Result) -> list[Part]:
    """Empty unless the method blends others."""
    if not (blend := result.blend):
        return []
    titles = blend.titles(result.task.telling_score.title)
    return [Paragraph(blend.sentence), Table(titles, blend.rows())]
