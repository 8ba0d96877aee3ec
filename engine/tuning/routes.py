"""Picks the way of running trials that shares the most work."""

from .citation import citation_trials
from .famer import famer_trials
from .grid import is_citation_knn
from .trials import Outcomes, Trials, one_by_one


def outcomes(trials: Trials) -> Outcomes:
    if is_citation_knn(trials.job) and trials.splits.is_cross_validation:
        return citation_trials(trials)
    return famer_trials(trials) if trials.job.method == "famer" else one_by_one(trials)
