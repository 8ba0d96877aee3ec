"""PPMM: a bag is described by the share of its instances in each cluster, raised to a power."""

from __future__ import annotations

from dataclasses import KW_ONLY, replace
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import each_bag
from engine.methods.compute.frame import Frame
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Reports, Tuning
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import framed_parts, restored_frame
from engine.methods.shared.vectors.classifier import Embedded, EmbeddingSize, VectorClassifier
from engine.methods.shared.vectors.kernels import Vectors
from engine.methods.shared.vectors.model import Embedding
from engine.runtime.arrays import Array, Floats, Ints, Matrix, Singles
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers, serial_blas
from . import KERNEL_FAMILY
from .concepts import N_STARTS
from .sample import BagSample, dense_width, padded, read_rows, unit_frame

N_COMPONENTS = Parameter(
    "n_components",
    "Clusters",
    "The number of clusters that the instances are sorted into.",
    int,
    60,
    flags=("--components",),
    minimum=1,
    maximum=512,
)
POWER = Parameter(
    "power",
    "Power (p)",
    "A bag's share of each cluster is raised to this power. With a low one, it matters only "
    "whether the bag has any such instance. Automatic fits the training labels best.",
    float,
    None,
    flags=("--power",),
    minimum=1e-4,
    maximum=3,
)
POWERS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0)
_SAMPLED_ROWS, _SAMPLED_VALUES, _SAMPLED_BAGS = 8192, 2**22, 1024
_ROUNDS, _PER_BAG = 15, 16


class Clusters(NamedTuple):
    """A mixture of equally likely, round Gaussians with one variance."""

    frame: Frame
    means: Floats
    variance: float
    power: float

    def posteriors(self, instances: Array) -> Floats:
        logs = (instances @ self.means.T - (self.means**2).sum(axis=1) / 2) / self.variance
        shares = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -600))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        found = each_bag(
            bags, lambda _, matrix: self._of_bag(matrix, workers).mean(axis=0), workers
        )
        return Vectors.of(np.array(found) ** self.power)

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        """A cluster's term is split among the instances by their posteriors."""

        def of_bag(bag: int, matrix: Matrix) -> Floats:
            posteriors = self._of_bag(matrix, workers)
            terms = slopes[bag] * posteriors.mean(axis=0) ** self.power
            usual = slopes[bag] @ average / len(posteriors)
            return np.asarray(posteriors / posteriors.sum(axis=0) @ terms - usual)

        return np.concatenate(each_bag(bags, of_bag, workers))

    def arrays(self) -> Learned:
        numbers = np.array([self.variance, self.power])
        return self.frame._asdict() | {"means": self.means, "variance_and_power": numbers}

    def _of_bag(self, matrix: Matrix, workers: Workers) -> Floats:
        parts = []
        for part in framed_parts(matrix, self.frame):
            workers.monitor.check()
            parts.append(self.posteriors(part))
        return np.vstack(parts)


@with_settings
class PPMM(VectorClassifier):
    """The p-posterior mixture-model kernel: an SVM on a bag's shares of clusters, to a power.

    Of several clusterings and powers, it takes those whose kernel agrees best with the training
    labels.

    References
    ----------
    H.-Y. Wang, Q. Yang and H. Zha, "Adaptive p-Posterior Mixture-Model Kernels for Multiple
    Instance Learning", ICML 2008.

    Notes
    -----
    The mixture comes from k-means on about 16 instances of each bag, read as round Gaussians with
    one variance. A bag's vector is its mean posterior for each cluster, raised to the power.

    The published accuracy is higher, above all on Musk1. It is understood to be the best of a grid
    of settings, whereas here nothing is chosen on test bags.

    Examples
    --------
    >>> from milgui import PPMM, load_sample
    >>> bags = load_sample("musk1")
    >>> model = PPMM().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    kernel = "linear"
    _: KW_ONLY
    n_components: int = setting(N_COMPONENTS)
    power: float | None = setting(POWER)
    n_starts: int = setting(
        replace(N_STARTS, default=4, help="How many clusterings are tried on the training bags.")
    )
    cost: float = setting(replace(shared.COST, default=1.0))
    scaling: str = setting(shared.CLIPPED)

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        width = dense_width(self._size(bags, len(bags))) + 200
        rows = self.n_starts * _ROUNDS * min(bags.n_instances, _SAMPLED_ROWS) + 4 * bags.n_instances
        return float(rows * width * self.n_components)

    def _embed(self, training: Training) -> Embedded:
        frame, workers = unit_frame(training, self.scaling), training.workers
        most = min(_SAMPLED_ROWS, _SAMPLED_VALUES // padded(len(frame.features)))
        sample = BagSample.of(training, most, _SAMPLED_BAGS)
        values = read_rows(training, sample.rows, frame)[:, : len(frame.features)]
        codes, sizes, best = training.target.codes[sample.bags], np.diff(sample.offsets), {}

        def from_start(start: int, worker: Workers) -> None:
            random = np.random.default_rng([training.seed, start])
            # A few instances of each bag, or the largest bags would take most of the clusters.
            some = values[random.random(len(values)) * np.repeat(sizes, sizes) < _PER_BAG]
            clusters = Clusters(frame, *_k_means(some, self.n_components, random, worker), 1.0)
            sums = np.add.reduceat(clusters.posteriors(values), sample.offsets[:-1])
            shares = sums / sizes[:, None]
            powers = POWERS if self.power is None else (float(self.power),)
            fit, power = max((alignment(shares**power, codes), power) for power in powers)
            best[fit, -start] = clusters._replace(power=power)
            Progress(training, self.n_starts).reach(1, worker)

        with serial_blas():
            workers.at_most(self.n_starts).for_each(range(self.n_starts), from_start)
        clusters = best[max(best)]
        return Embedded(clusters, clusters.vectors(training.bags, workers).values)

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        frame = restored_frame(saved, training.bags.n_features)
        means = saved.take("means", None, len(frame.features))
        return Clusters(frame, means, *saved.take("variance_and_power", 2).tolist()), len(means)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold = self._size(bags, n_training)
        width, rows = dense_width(fold), min(bags.n_instances, _SAMPLED_ROWS)
        per_thread = 16 * min(rows * width, _SAMPLED_VALUES) + 40 * self.n_components * max(
            rows, int(bags.sizes.max())
        )
        means = 8 * (self.n_starts + 4) * self.n_components * width
        return EmbeddingSize(self.n_components, (1 + fold.threads) * per_thread, means)


def alignment(vectors: Floats, codes: Ints) -> float:
    """The cosine between the centred kernel and one that is 1 within a class, times a constant."""
    centred = vectors - vectors.mean(axis=0)
    per_class = (np.unique(codes)[:, None] == codes) @ centred
    return float((per_class**2).sum() / (np.linalg.norm(centred.T @ centred) or 1.0))


def _k_means(
    values: Singles, count: int, random: np.random.Generator, worker: Workers
) -> tuple[Floats, float]:
    """The means, and the variance about them. It is not scikit-learn's, which cannot be stopped."""
    means, nearest = values[random.permutation(len(values))[:count]], np.full(len(values), -1)
    for _ in range(_ROUNDS):
        worker.monitor.check()
        closeness = values @ means.T - (means**2).sum(axis=1) / 2
        nearest, before = closeness.argmax(axis=1), nearest
        if np.array_equal(nearest, before):
            break
        members = np.arange(len(means))[:, None] == nearest
        sizes = members.sum(axis=1, keepdims=True, dtype=np.float32)
        means = np.where(
            sizes > 0, members.astype(np.float32) @ values / np.maximum(sizes, 1), means
        )
    return means.astype(np.float64), max(float(np.square(values - means[nearest]).mean()), 1e-3)


METHOD = Method(
    name="ppmm",
    label="PPMM",
    help="An SVM on the share of a bag's instances in each cluster.",
    use="If instances come in kinds, whose mix decides.",
    family=KERNEL_FAMILY,
    estimator=PPMM,
    parameters=PPMM.parameters,
    tuning=Tuning(lambda settings, bags: {"n_components": (30, 60), "cost": (1.0, 10.0)}),
    advice=lambda settings: "use fewer starts",
    reports=Reports.KERNEL,
)
