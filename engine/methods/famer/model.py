"""FAMER's stages, from training bags to a model that is linear in the histograms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.shared.moments import Moments
from engine.methods.shared.svm import Machine
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.threads import Workers
from .collisions import collision_matrix
from .hashes import Hashes, HashSettings, draw_hashes
from .hashing import count_type, histograms, histograms_and_sums
from .histograms import bin_sums, entropy_weights, histogram_products

_MOST_BYTES = 2**32  # of training histograms
QUERY_BINS = 2**24  # queries are hashed in batches of about so many counts


class WeightSettings(NamedTuple):
    weighted: bool
    smoothing: float
    floor: float

    def weights(self, class_counts: Floats) -> Floats:
        """Per bin, from classes x bins of training instances."""
        if self.weighted:
            return entropy_weights(class_counts, self.smoothing, self.floor)
        return np.ones(class_counts.shape[1])


@dataclass(frozen=True, eq=False)
class Embedding:
    """The training bags' histograms. They depend on no label."""

    hashes: Hashes
    counts: Array  # bags x bins
    sizes: Ints

    @classmethod
    def of(
        cls,
        bags: BagSet,
        settings: HashSettings,
        seed: int,
        workers: Workers,
        moments: Moments | None = None,
    ) -> Embedding:
        hashes = draw_hashes(bags, settings, seed, workers, moments)
        needed = len(bags) * hashes.n_bins * count_type(bags).itemsize
        if needed > _MOST_BYTES:
            raise SettingsError(
                f"{len(bags):,} bags of {hashes.n_bins:,} bins need {needed / 2**30:.1f} GiB, "
                f"and the limit is {_MOST_BYTES // 2**30} GiB. Use fewer bits or fewer hashes, "
                "or the linear solver.",
                "n_bits" if settings.n_bits else "n_hashes",
            )
        pairs = bags.sizes * bags.offsets[:-1]  # each bag's share of those that NSK would need
        return cls(hashes, histograms(bags, hashes, pairs, workers), bags.sizes)

    def weigh(
        self, codes: Ints, n_classes: int, settings: WeightSettings, workers: Workers
    ) -> Weighing:
        class_counts = bin_sums(self.counts, class_members(codes, n_classes), workers)
        weights, occupied = settings.weights(class_counts), class_counts.any(axis=0)
        collisions = collision_matrix(
            self.counts, self.sizes, weights, self.hashes.n_hashes, workers
        )
        return Weighing(weights, np.flatnonzero(occupied), collisions)


class Weighing(NamedTuple):
    weights: Floats  # per bin
    occupied: Ints  # the bins that hold a training instance
    collisions: Floats  # training bags x training bags


def bags_at_once(n_bins: int, threads: int) -> int:
    return max(threads, QUERY_BINS // n_bins)


def class_members(codes: Ints, n_classes: int) -> Floats:
    """Classes x bags, of 0 and 1."""
    return np.asarray(codes == np.arange(n_classes)[:, None], np.float64)


def famer_kernel(collisions: Floats, gamma: float) -> Floats:
    """Formula (3.6), from the weighted share of instance pairs that collide."""
    return np.asarray(np.exp(-gamma) - np.expm1(-gamma) * collisions)


@dataclass(frozen=True, eq=False)
class FamerModel:
    hashes: Hashes
    weights: Floats
    gamma: float
    machine: Machine
    bin_values: Floats  # the machine's rows x bins: what an instance in a bin adds to a decision
    n_instances: int  # in the training bags
    solver: str = "kernel"
    converged: bool = True

    @classmethod
    def of(
        cls, embedding: Embedding, weights: Floats, gamma: float, machine: Machine, workers: Workers
    ) -> FamerModel:
        """Folds the support bags' histograms into one per class, so that none need be kept."""
        values = bin_sums(embedding.counts, machine.coefficients / embedding.sizes, workers)
        values *= weights * (-np.expm1(-gamma) / embedding.hashes.n_hashes)
        return cls(embedding.hashes, weights, gamma, machine, values, int(embedding.sizes.sum()))

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        return self.parts(bags, workers).decisions

    def parts(self, bags: BagSet, workers: Workers) -> Parts:
        return parts_by_each([self], bags, workers)[0]

    def _parts_from(self, counts: Array, sizes: Ints, workers: Workers) -> Parts:
        own, sums = histogram_products(counts, self.weights, self.bin_values, workers)
        own = own / sizes**2 / self.hashes.n_hashes
        lengths = self.machine.lengths(famer_kernel(own, self.gamma))
        constant = np.exp(-self.gamma) * self.machine.coefficients.sum(axis=1)
        remainders = constant / lengths[:, None] + self.machine.intercepts
        divisors = lengths * sizes
        return Parts(sums / divisors[:, None] + remainders, divisors)

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        terms = []
        for start, batch in _batches(bags, self.hashes, workers):
            rows, pairs = columns[start : start + len(batch)], batch.sizes * self.n_instances
            counts, sums = histograms_and_sums(
                batch, self.hashes, self.bin_values, rows, pairs, workers
            )
            divisors = self._parts_from(counts, batch.sizes, workers).divisors
            terms.append(sums / np.repeat(divisors, batch.sizes))
            del counts  # or two batches would be held at once
        return np.concatenate(terms)


class Parts(NamedTuple):
    decisions: Floats  # bags x the machine's rows
    divisors: Floats  # per bag, from a sum of `bin_values` to a decision value


def _batches(bags: BagSet, hashes: Hashes, workers: Workers) -> Iterator[tuple[int, BagSet]]:
    """Runs of bags whose histograms are few enough to hold, each with its first bag's number."""
    step = bags_at_once(hashes.n_bins, workers.threads)
    for start in range(0, len(bags), step):
        yield start, bags if len(bags) <= step else bags[start : start + step]


def parts_by_each(models: Sequence[FamerModel], bags: BagSet, workers: Workers) -> list[Parts]:
    """The models have the same hashes, so the bags are hashed once."""
    hashes, n_training = models[0].hashes, models[0].n_instances
    batches = []
    for _, batch in _batches(bags, hashes, workers):
        counts = histograms(batch, hashes, batch.sizes * n_training, workers)
        batches.append([model._parts_from(counts, batch.sizes, workers) for model in models])
        del counts  # or two batches would be held at once
    return [
        Parts(*map(np.concatenate, zip(*parts, strict=True)))
        for parts in zip(*batches, strict=True)
    ]
