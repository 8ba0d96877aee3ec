"""Classes that are whole numbers, such as a tumour's grades, have an order and distances."""

import numpy as np

from engine.data.labels import read_numbers
from engine.runtime.arrays import Floats, Ints
from engine.targets.scoring.bootstrap import Bootstrap, ratio
from engine.targets.target import Outputs


def grades_of(classes: Outputs) -> Floats | None:
    """Each class's number, also if it is written as text. None unless all are whole numbers."""
    if classes.values.dtype == bool:
        return None
    numbers = read_numbers(classes.values.tolist())
    are_grades = (numbers == np.round(numbers)).all() and len(np.unique(numbers)) == len(numbers)
    return numbers if are_grades else None


def shown_order(classes: Outputs) -> Ints:
    """The classes' codes as tables list them. As text, 10 would come before 2."""
    grades = grades_of(classes)
    return np.arange(len(classes)) if grades is None else np.argsort(grades)


def quadratic_kappa(truth: Floats, predicted: Floats, draws: Bootstrap) -> Floats:
    """Cohen's, under each weighting of the bags: 1 - the mean squared error / that of chance.

    By chance, a bag would get the prediction of any bag.
    """
    truth, predicted = truth - truth[0], predicted - truth[0]  # keeps the squares small
    by_chance = draws.mean(truth**2 + predicted**2) - 2 * draws.mean(truth) * draws.mean(predicted)
    by_chance[by_chance < 1e-9] = 0  # all that is left of equal grades is rounding
    return 1 - ratio(draws.mean((truth - predicted) ** 2), by_chance)
