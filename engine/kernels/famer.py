"""FAMER (Ping, Xu, Wang and Hua): an SVM on weighted histograms of hashed instances."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import SettingsError
from ..monitor import Monitor
from ..parameters import Parameter
from . import declaration as declared
from .estimator import KernelClassifier, Training
from .famer_model import Contributions, Embedding, FamerModel, WeightSettings, famer_kernel
from .hashes import HashSettings
from .live import BIN_WEIGHTS, WeightDistribution
from .svm import answers_from


class FAMER(KernelClassifier[FamerModel]):
    """Takes time linear in the number of instances, and scores each one's part in a decision.

    `family` is mixed, stripes, thresholds or hyperplanes. docs/kernels.md explains every setting.
    """

    def __init__(
        self,
        *,
        gamma: float = declared.FAMER_GAMMA.default,
        n_hashes: int = declared.N_HASHES.default,
        n_bits: int | None = declared.N_BITS.default,
        family: str = declared.HASH_FAMILY.default,
        width: float = declared.WIDTH.default,
        weighted: bool = declared.WEIGHTED.default,
        smoothing: float = declared.SMOOTHING.default,
        weight_floor: float = declared.WEIGHT_FLOOR.default,
        cost: float = declared.COST.default,
        balanced: bool = declared.BALANCED.default,
        normalize: bool = declared.NORMALIZE.default,
        scaling: str = declared.SCALING.default,
        positive_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.gamma = gamma
        self.n_hashes = n_hashes
        self.n_bits = n_bits
        self.family = family
        self.width = width
        self.weighted = weighted
        self.smoothing = smoothing
        self.weight_floor = weight_floor
        self.cost = cost
        self.balanced = balanced
        self.normalize = normalize
        self.scaling = scaling
        self.positive_label = positive_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def instance_scores(self, X: Any, label: Any = None) -> list[Floats]:
        """An array per bag: each instance's term in the bag's decision value for `label`.

        By default that is the positive class, or with more than two the bag's predicted class.
        """
        return self.contributions(X, label).instances

    def contributions(self, X: Any, label: Any = None) -> Contributions:
        """`instance_scores`, with the remainders that make them add up to the decision values."""
        bags = self._prepared(X)
        workers, two_classes = self._workers(Monitor(traced=False)), len(self.classes_) == 2
        parts = self._model.parts(bags, workers)
        if label is not None:
            codes = np.full(len(bags), self._code_of(label))
        elif two_classes:
            codes = np.full(len(bags), self._classes.positive)
        else:
            codes = answers_from(parts.decisions, self._classes).codes
        # The first of two classes has the second's decision value, negated.
        rows = np.zeros_like(codes) if two_classes else codes
        sign = -1 if two_classes and codes[0] == 0 else 1
        terms = sign * self._model.instance_terms(bags, parts, rows, workers)
        remainders = sign * parts.remainders[np.arange(len(bags)), rows]
        return Contributions(np.split(terms, bags.offsets[1:-1]), remainders, self.classes_[codes])

    def _code_of(self, label: Any) -> int:
        values: list[Any] = self.classes_.tolist()
        if label not in values:
            raise SettingsError(
                f"The label {label!r} is not among the classes: {', '.join(map(repr, values))}.",
                "label",
            )
        return values.index(label)

    def _parameters(self) -> tuple[Parameter, ...]:
        return declared.FAMER_PARAMETERS

    def _learn(self, training: Training) -> FamerModel:
        workers, gamma = training.workers, float(self.gamma)
        hashing = HashSettings(self.family, self.n_hashes, self.n_bits, self.width, self.scaling)
        embedding = Embedding.of(training.bags, hashing, training.seed, workers)
        weighting = WeightSettings(self.weighted, self.smoothing, self.weight_floor)
        weights, occupied, collisions = embedding.weigh(
            training.codes, len(training.classes), weighting, workers
        )
        if training.watched:
            workers.monitor.post(BIN_WEIGHTS, WeightDistribution.of(weights[occupied]))
        machine = self._machine(famer_kernel(collisions, gamma), training)
        return FamerModel.of(embedding, weights, gamma, machine, workers)
