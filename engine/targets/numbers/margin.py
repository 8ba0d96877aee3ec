"""The half-width of a prediction interval, from the errors on bags that a model had not seen."""

import numpy as np

from engine.runtime.arrays import Floats, Ints

COVERAGE = 0.9
_LEAST_ERRORS = 9  # the largest of nine errors exceeds a tenth with a chance of 90%
_LEAST_UNITS = 4


def margin_from(labels: Floats, predicted: Floats, units: Ints) -> float | None:
    """A prediction ± this margin holds the label of 90% of new bags. None if the bags are too few.

    Each prediction comes from a model that saw no bag of the same unit: a group, or else the bag
    itself. Bags without a label or a prediction are skipped. This is conformal prediction: a new
    error is below the k-th smallest of n others with a chance of k / (n + 1).
    """
    errors = np.abs(labels - predicted)
    known = np.isfinite(errors)
    errors, units = errors[known], np.unique(units[known], return_inverse=True)[1]
    if len(errors) < _LEAST_ERRORS or units.max() + 1 < _LEAST_UNITS:
        return None
    level = COVERAGE * (1 + 1 / _independent_count(errors, units))
    return float(np.quantile(errors, min(level, 1.0), method="interpolated_inverted_cdf"))


def _independent_count(errors: Floats, units: Ints) -> float:
    """How many independent errors these are worth, given that those of one unit are alike."""
    signs = np.sign(errors - np.median(errors))
    within_bags, within_units = np.sum(signs**2), np.sum(np.bincount(units, signs) ** 2)
    design_effect = within_units / within_bags if within_units > within_bags else 1.0
    return float(max(len(errors) / design_effect, units.max() + 1))
