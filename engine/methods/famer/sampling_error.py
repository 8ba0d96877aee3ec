"""How far FAMER's kernel depends on which hashes were drawn, for the live view.

A kernel value is a mean over random hashes. So separate groups of a run's own hashes each give an
estimate of it, and the spread between them is the error of a kernel with that many hashes.
All groups share one pool of directions, whose own error is estimated apart and added.
"""

import numpy as np
from scipy.sparse import csr_array

from engine.methods.contract.live import SamplingError
from engine.runtime.arrays import Array, Floats, Ints
from .hadamard import share_of_gaussian_variance
from .hashes import THRESHOLDS, Hashes
from .model import bags_at_once, famer_kernel

_BAGS = 16  # each is paired with the next
_LEAST_GROUPS = 8  # fewer would give an unsteady spread
# A bit parts two instances with a chance that grows as |z|, for a Gaussian projection z.
# This is the share of the variance of |z| that z² explains.
_DUE_TO_SQUARES = 1 / (np.pi - 2)


def sampled_bags(n_bags: int, hashes: Hashes) -> Ints:
    """A few of the training bags, in random order. No label is used."""
    most = min(_BAGS, bags_at_once(hashes.n_bins, 2))
    return np.random.default_rng(0).permutation(n_bags)[:most]


def sampling_error(
    counts: Array, sizes: Ints, hashes: Hashes, weights: Floats, gamma: float, normalize: bool
) -> SamplingError | None:
    """From the histograms and sizes of some bags. It takes two bags and two hashes."""
    n_hashes = hashes.n_hashes
    if n_hashes < 2 or len(sizes) < 2:
        return None
    own, with_next = _collisions_per_hash(counts, sizes, hashes, weights)

    def kernel_of(own: Floats, with_next: Floats) -> Floats:
        kernel = famer_kernel(with_next, gamma)
        if not normalize:
            return kernel
        lengths = np.sqrt(famer_kernel(own, gamma))
        products = lengths[:-1] * lengths[1:]
        return np.asarray(kernel / np.where(products > 0, products, 1))

    def variance_between_groups(size: int) -> float:
        kernels = kernel_of(_group_means(own, size), _group_means(with_next, size))
        return float(kernels.var(axis=1, ddof=1).mean())

    numbers = np.unique(n_hashes >> np.arange(n_hashes.bit_length()))  # halved again and again
    group_sizes = np.minimum(numbers, max(n_hashes // _LEAST_GROUPS, 1))
    by_size = {size: variance_between_groups(size) for size in set(group_sizes.tolist())}
    # Larger numbers of hashes span several groups, so theirs is the variance of a mean.
    variances = np.array([by_size[size] for size in group_sizes]) * group_sizes / numbers
    without_each = kernel_of(_means_without_each(own), _means_without_each(with_next))
    shared = _variance_from_pool(without_each * (n_hashes - 1), hashes)
    shared *= 1 - _DUE_TO_SQUARES * (1 - share_of_gaussian_variance(hashes.factors))
    return SamplingError(numbers, np.sqrt(variances + shared))


def _variance_from_pool(effects: Floats, hashes: Hashes) -> float:
    """The part of the variance that more hashes do not lower, since they share their directions.

    `effects` is pairs of bags x hashes: each hash's effect on a kernel value, by the jackknife.
    The result sums the covariances between all hashes that have a direction in common.
    """
    kind, n_projected, n_bits, _, _ = hashes.groups[0].tolist()  # only the first family can project
    if kind == THRESHOLDS:
        return 0.0
    effects = effects[:, :: len(hashes.groups)]
    effects = effects - effects.mean(axis=1, keepdims=True)
    bits = slice(n_projected * n_bits)
    directions = np.concatenate([hashes.first[bits], hashes.second[bits]])
    users = np.arange(len(directions)) % n_projected
    uses = csr_array((np.ones(len(users)), (directions, users)))  # directions x hashes

    def sum_over_sharing_pairs(values: Floats) -> float:
        """Of the products of two different hashes' values, on average over the rows."""
        total = np.square(uses @ values.T).sum() - (uses.power(2) @ np.square(values.T)).sum()
        return float(total / len(values))

    # Subtracting the mean has lowered every product by the variance of that mean.
    lost = (
        np.square(effects).mean() / n_projected * sum_over_sharing_pairs(np.ones((1, n_projected)))
    )
    return max(sum_over_sharing_pairs(effects) + float(lost), 0) / hashes.n_hashes**2


def _collisions_per_hash(
    counts: Array, sizes: Ints, hashes: Hashes, weights: Floats
) -> tuple[Floats, Floats]:
    """Bags x hashes: each bag's weighted share of collisions with itself, and with the next bag."""
    shares = counts * np.sqrt(weights, dtype=np.float32)
    own, with_next = np.empty((2, len(sizes), hashes.n_hashes))
    # The families take turns, so that every group of hashes has the same mix as the whole.
    for family, (_, n_hashes, n_bits, _, first_bin) in enumerate(hashes.groups.tolist()):
        bins = shares[:, first_bin : first_bin + (n_hashes << n_bits)]
        bins = bins.reshape(len(sizes), -1, n_hashes)  # bags x codes x hashes
        columns = slice(family, None, len(hashes.groups))
        own[:, columns] = np.einsum("bch,bch->bh", bins, bins)
        with_next[:-1, columns] = np.einsum("bch,bch->bh", bins[:-1], bins[1:])
    return own / sizes[:, None] ** 2, with_next[:-1] / (sizes[:-1] * sizes[1:])[:, None]


def _means_without_each(per_hash: Floats) -> Floats:
    return np.asarray((per_hash.sum(axis=1, keepdims=True) - per_hash) / (per_hash.shape[1] - 1))


def _group_means(per_hash: Floats, group_size: int) -> Floats:
    groups = per_hash.shape[1] // group_size
    grouped = per_hash[:, : groups * group_size].reshape(len(per_hash), groups, group_size)
    return np.asarray(np.einsum("bgh->bg", grouped) / group_size)
