"""miFV: a bag is described by how it departs from a mixture of Gaussians, its Fisher vector."""

from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np
from sklearn.cluster import kmeans_plusplus

from engine.data.bags import BagSet
from engine.data.pieces import each_bag
from engine.runtime.arrays import Floats, Matrix
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers, serial_blas
from .compute.frame import Frame
from .contract.explanations import InstanceRule
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Reports, Tuning
from .contract.saved_arrays import Learned, SavedArrays
from .contract.training import Training
from .shared import settings as shared
from .shared.frames import frame_of, framed, framed_parts, restored_frame
from .shared.vectors.classifier import (
    KERNEL,
    VECTOR_FAMILY,
    Embedded,
    EmbeddingSize,
    VectorClassifier,
)
from .shared.vectors.kernels import Vectors
from .shared.vectors.model import Embedding

N_COMPONENTS = Parameter(
    "n_components",
    "Gaussians",
    "The number of Gaussians in the mixture that is fitted to the instances. More need more bags.",
    int,
    1,
    flags=("--components",),
    minimum=1,
    maximum=64,
)
RULE = InstanceRule(
    "An instance’s score is how much the decision value would fall without it, to first order."
)
_SAMPLED_ROWS, _SAMPLED_VALUES = 8192, 2**22  # that the mixture is fitted to
_ROUNDS = 20
_VARIANCE_FLOOR = 1e-3  # as a share of the features' mean variance
_NOISE = 1e-9  # a square root would blow up rounding errors below this


class Mixture(NamedTuple):
    """Gaussians with diagonal covariance: a weight each, and Gaussians x features of the rest."""

    frame: Frame
    weights: Floats
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, training: Training, scaling: str, count: int) -> "Mixture":
        """By EM. It is not scikit-learn's, which cannot be stopped."""
        bags, frame = training.bags, frame_of(training, scaling)
        most = max(count, min(_SAMPLED_ROWS, _SAMPLED_VALUES // len(frame.features)))
        rows = np.random.default_rng(training.seed).permutation(bags.n_instances)[:most]
        sample = framed(bags.rows(np.sort(rows)), frame)
        count, squares = min(count, len(sample)), sample**2
        floor = _VARIANCE_FLOOR * (sample.var(axis=0).mean() or 1.0)
        with serial_blas():
            means = kmeans_plusplus(sample, count, random_state=training.seed % 2**32)[0]
            deviations = np.sqrt(np.tile(sample.var(axis=0) + floor, (count, 1)))
            mixture = cls(frame, np.full(count, 1 / count), means, deviations)
            for _ in range(_ROUNDS if count > 1 else 1):
                training.workers.monitor.check()
                shares = mixture.posteriors(sample).T + 1e-12
                totals = shares.sum(axis=1, keepdims=True)
                means = shares @ sample / totals
                deviations = np.sqrt(np.maximum(shares @ squares / totals - means**2, 0) + floor)
                mixture = cls(frame, totals[:, 0] / totals.sum(), means, deviations)
        return mixture

    @classmethod
    def restored(cls, saved: SavedArrays, n_features: int) -> "Mixture":
        frame, weights = restored_frame(saved, n_features), saved.take("weights", None)
        shape = len(weights), len(frame.features)
        return cls(frame, weights, saved.take("means", *shape), saved.take("deviations", *shape))

    def posteriors(self, instances: Floats) -> Floats:
        if len(self.weights) == 1:
            return np.ones((len(instances), 1))
        precisions = self.deviations**-2
        logs = instances @ (self.means * precisions).T - instances**2 @ precisions.T / 2
        own = (self.means**2 * precisions / 2 + np.log(self.deviations)).sum(axis=1)
        logs += np.log(self.weights) - own
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def fisher_vector(self, matrix: Matrix) -> Floats:
        """The Fisher vector of some instances, before it is normalised."""
        return np.asarray(
            sum(self._fisher_terms(part) for part in framed_parts(matrix, self.frame))
        )

    def _fisher_terms(self, instances: Floats) -> Floats:
        shares, (_, weights, means, deviations) = self.posteriors(instances).T, self
        counts = shares.sum(axis=1, keepdims=True)
        first = shares @ instances - counts * means
        second = shares @ instances**2 - means * (2 * first + counts * means)
        parts = [
            counts - len(instances) * weights[:, None],
            first / deviations,
            (second / deviations**2 - counts) / np.sqrt(2),
        ]
        return np.asarray(np.hstack(parts) / np.sqrt(weights)[:, None]).ravel()

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        found = each_bag(bags, lambda _, matrix: _normalised(self.fisher_vector(matrix)), workers)
        return Vectors.of(np.array(found))

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        """The square root rules out exact shares, so each instance is left out in turn."""

        def of_bag(bag: int, matrix: Matrix) -> Floats:
            sums, without = self.fisher_vector(matrix), []
            if matrix.shape[0] == 1:
                return np.array([slopes[bag] @ (_normalised(sums) - average)])
            for part in framed_parts(matrix, self.frame):
                workers.monitor.check()
                without.append(_normalised(sums - self._terms_of_each(part)) @ slopes[bag])
            return np.asarray(slopes[bag] @ _normalised(sums) - np.concatenate(without))

        return np.concatenate(each_bag(bags, of_bag, workers))

    def _terms_of_each(self, instances: Floats) -> Floats:
        """Instances x `_fisher_terms`."""
        shares, weights = self.posteriors(instances)[:, :, None], self.weights[:, None]
        gaps = (instances[:, None] - self.means) / self.deviations
        parts = [shares - weights, shares * gaps, shares * (gaps**2 - 1) / np.sqrt(2)]
        return np.asarray(np.concatenate(parts, 2) / np.sqrt(weights)).reshape(len(instances), -1)

    def arrays(self) -> Learned:
        own = {"weights": self.weights, "means": self.means, "deviations": self.deviations}
        return self.frame._asdict() | own


def _normalised(sums: Floats) -> Floats:
    roots = np.copysign(np.sqrt(np.maximum(np.abs(sums) - _NOISE, 0)), sums)
    lengths = np.linalg.norm(roots, axis=-1, keepdims=True)
    return np.asarray(roots / np.where(lengths > 0, lengths, 1.0))


@with_settings
class MiFV(VectorClassifier):
    """An SVM on Fisher vectors: how a bag's instances depart from a mixture of Gaussians.

    References
    ----------
    X.-S. Wei, J. Wu and Z.-H. Zhou, "Scalable Multi-Instance Learning", ICDM 2014.

    Notes
    -----
    The Gaussians are diagonal, and are fitted to up to 8,192 training instances. The Fisher vector
    gets signed square roots, and is scaled to length 1. An instance's score is what the decision
    value would lose without it.

    Examples
    --------
    >>> from milgui import MiFV, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MiFV().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    n_components: int = setting(N_COMPONENTS)
    kernel: str = setting(KERNEL)
    scaling: str = setting(shared.CLIPPED)

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def _embed(self, training: Training) -> Embedded:
        mixture = Mixture.of(training, self.scaling, self.n_components)
        return Embedded(mixture, mixture.vectors(training.bags, training.workers).values)

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        mixture = Mixture.restored(saved, training.bags.n_features)
        return mixture, len(mixture.weights) * (2 * len(mixture.frame.features) + 1)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold = self._size(bags, n_training)
        width, count = fold.features_in_use, self.n_components
        length, rows = count * (2 * width + 1), min(bags.n_instances, _SAMPLED_ROWS)
        fitting = 26 * min(rows * width, _SAMPLED_VALUES) + 40 * rows * count
        listed = (8 * length + 300) * max(n_training, fold.n_held_out)  # a vector at a time
        scratch = max(fitting + 8 * bags.n_instances, listed) + 80 * fold.threads * length
        return EmbeddingSize(length, scratch, 8 * length)


METHOD = Method(
    name="mifv",
    label="miFV",
    help="An SVM on how a bag's means and spreads depart from the usual ones.",
    use="If the bag as a whole decides the label.",
    family=VECTOR_FAMILY,
    estimator=MiFV,
    parameters=MiFV.parameters,
    tuning=Tuning(lambda settings, bags: {"n_components": (1, 2, 3, 5), "cost": shared.COSTS[:3]}),
    advice=lambda settings: "use fewer Gaussians" if settings["n_components"] > 1 else None,
    reports=Reports.KERNEL,
    targets=ANY_TARGET,
)
