"""A classified bag's score: the one figure, from 0 to 1, that every view shows for it."""

import numpy as np

from engine.evaluation.result import Result
from engine.runtime.arrays import Floats, Ints
from engine.targets.classes.reporter import value_name
from .wording import class_name


def scored_classes(result: Result) -> Ints:
    """Per bag, the class that its score is for: the positive of two, or else the predicted one."""
    if result.outputs.are_two_classes or result.outputs.has_known_positive:
        return np.full(len(result.bags), result.classes.positive)
    return result.answers.leading


def bag_scores(result: Result) -> Floats:
    return result.answers.probabilities[np.arange(len(result.bags)), scored_classes(result)]


def scored_class_name(result: Result) -> str:
    """For the title of all the bags' scores."""
    if len(result.classes) == 2:
        return class_name(result.classes.values[result.classes.positive])
    return "the predicted class"


def score_figure(score: float) -> str:
    return f"{score:.2f}"


def score_phrase(result: Result, row: int) -> str:
    """Such as "score of 0.30 for class 1"."""
    code = scored_classes(result)[row]
    figure = score_figure(result.answers.probabilities[row, code])
    name = class_name(result.classes.values[code])
    return f"{value_name(result).lower()} of {figure} for {name}"
