"""The time and memory that FAMER's two solvers need, estimated from sizes alone."""

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.simd import STRIP_LANES
from engine.methods.contract.live import MOST_BAGS_SHOWN
from engine.methods.shared.memory import FoldSize, of_reading, of_svm
from . import settings
from .coded_bags import KEPT_BYTES, PASSING_BYTES, record_bytes
from .collisions import BYTES_FOR_SUMS, bins_at_once
from .hadamard import POOL
from .hashes import HashSettings
from .hashing import count_type
from .model import bags_at_once
from .words import MOST_TALLIED

_USUAL_HASHES = 1024
# Microseconds, measured on generated bags.
# The kernel's are per pair of bags, the linear solver's per instance and SVM.
_PRODUCT, _KERNEL_SVM, _LINEAR_SVM = 0.14, 0.04, 25.0
_LARGE_BAG = 24  # it is read as its histogram, which costs as much as so many instances
_PER_BIT, _PER_HASH = 48, 1024  # bytes: to draw and hold it, and for the sampling error


def cheaper_solver(bags: BagSet, n_training: int, hashing: HashSettings, n_machines: int) -> str:
    histogram = hashing.n_bins * count_type(bags).itemsize
    fits = n_training * histogram <= settings.MOST_KERNEL_HISTOGRAM_BYTES
    if not fits or n_training > settings.MOST_KERNEL_BAGS:
        return "linear"
    hashes = hashing.n_hashes / _USUAL_HASHES
    kernel = n_training * (_PRODUCT * hashes + _KERNEL_SVM * n_machines)
    records = record_bytes(bags, hashing.n_hashes, hashing.most_bits, hashing.n_bins)
    instances = np.where(records == histogram, np.minimum(bags.sizes, _LARGE_BAG), bags.sizes)
    linear = _LINEAR_SVM * instances.mean() * hashes * n_machines
    # Few bags are quick either way, and the kernel solver is the more exact.
    return "kernel" if n_training <= settings.FEW_BAGS or kernel <= linear else "linear"


def peak_memory(fold: FoldSize, hashing: HashSettings, linear: bool) -> int:
    """Of one fold, in bytes. It errs high."""
    bags, n_training, threads, *_ = fold
    n_bins, features = hashing.n_bins, fold.features_in_use
    histogram = n_bins * count_type(bags).itemsize
    hashes = 4 * features * (POOL + threads * STRIP_LANES)
    per_bit = hashing.n_hashes * hashing.most_bits * (_PER_BIT + threads * 4 * MOST_TALLIED)
    hashes += per_bit + _PER_HASH * hashing.n_hashes
    per_bin = 8 * n_bins * (5 + 3 * fold.n_classes + threads)
    queries = histogram * min(len(bags), bags_at_once(n_bins, max(threads, 8)))
    if linear:
        records = record_bytes(bags, hashing.n_hashes, hashing.most_bits, n_bins)
        kept = min(int(records.mean() * n_training), KEPT_BYTES + PASSING_BYTES)
        picture = 8 * (min(n_training, MOST_BAGS_SHOWN) + STRIP_LANES) ** 2 * (threads + 3)
        learning = kept + picture + queries + 8 * n_training * (24 + 6 * fold.n_rows)
    else:
        square = 8 * n_training**2
        sums = min(threads * square, max(BYTES_FOR_SUMS, square)) + 2 * square
        sums += threads * 10 * (n_training + STRIP_LANES) * bins_at_once(n_training)
        learning = n_training * histogram + max(sums, of_svm(fold), queries)
    return of_reading(fold) + hashes + per_bin + learning


def kept_memory(fold: FoldSize, hashing: HashSettings) -> int:
    """What the kernel solver holds once it has its kernel: that, the hashes and the histograms."""
    histogram = hashing.n_bins * count_type(fold.bags).itemsize
    return 4 * fold.features_in_use * POOL + fold.n_training * (histogram + 8 * fold.n_training)
