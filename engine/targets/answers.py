"""What a method says about some bags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints
from .blend import Blend


@dataclass(frozen=True, eq=False)
class Answers:
    """What a method says about some bags, with a row per bag. `predictions` has the labels.

    Other kinds of label have a subclass, whose `scores` have a column for each of their outputs.

    Attributes
    ----------
    classes : ndarray
        The labels, sorted. They are the columns of the tables below.
    codes : ndarray
        The column of each bag's predicted class. With several labels, a table of 0 and 1.
    probabilities : ndarray
        From 0 to 1. They are true probabilities only after calibration.
    scores : ndarray
        For ranking bags by a class: higher is more like it.
    votes : ndarray or None
        From methods that vote.
    blend : Blend or None
        From a method that blends others.
    """

    classes: Array
    codes: Ints
    probabilities: Floats
    scores: Floats
    votes: Ints | None = None
    blend: Blend | None = None

    @property
    def predictions(self) -> Array:
        return np.asarray(self.classes[self.codes])

    @property
    def encoded_predictions(self) -> Array:
        """The predictions in the form that `Target.main_score` takes."""
        return self.codes

    @property
    def leading(self) -> Ints:
        """Per bag, the output that the answer speaks for most."""
        return self.codes

    def separately(self) -> list[Answers]:
        """About each part of `Target.separately`, with a row for every bag."""
        return [self]

    def with_parts(self, parts: Sequence[Answers]) -> Answers:
        """The inverse of `separately`."""
        return parts[0]

    def running_total(self, labels: Array) -> float:
        """The sum over these bags of the score that a live plot follows: the right predictions."""
        return float(np.sum(self.predictions == labels))

    def rows(self, rows: Ints) -> Answers:
        """About some of the bags."""
        votes = None if self.votes is None else self.votes[rows]
        columns = (self.codes[rows], self.probabilities[rows], self.scores[rows])
        return type(self)(self.classes, *columns, votes, self.blend)

    def over(self, classes: Array) -> Answers:
        """With a column for each of `classes`, some of which a training fold may have lacked."""
        columns = np.searchsorted(classes, self.classes)

        def widened(values: Array, absent: float) -> Array:
            wide = np.full((len(values), len(classes)), absent, values.dtype)
            wide[:, columns] = values
            return wide

        scores = widened(self.scores, 0)
        if self.votes is None:
            # A fold lacks a class because it holds out all of that class's bags. Any finite
            # decision value could rank them above other folds' bags, and so give their label away.
            alone = len(self.classes) == 1 < len(classes)
            scores = widened(np.full_like(self.scores, np.inf) if alone else self.scores, -np.inf)
        return Answers(
            classes,
            columns[self.codes],
            widened(self.probabilities, 0),
            scores,
            None if self.votes is None else widened(self.votes, 0),
            self.blend,
        )


def in_bag_order(folds: Sequence[tuple[Ints, Answers]]) -> Answers:
    """Join the answers about each fold's held-out bags."""
    order = np.argsort(np.concatenate([bags for bags, _ in folds]))
    first = folds[0][1]

    def joined(field: str) -> Array:
        return np.asarray(np.concatenate([getattr(part, field) for _, part in folds])[order])

    votes = None if first.votes is None else joined("votes")
    blend = Blend.mean([part.blend for _, part in folds])
    return type(first)(
        first.classes, joined("codes"), joined("probabilities"), joined("scores"), votes, blend
    )
