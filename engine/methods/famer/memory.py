"""An estimate of one fold's peak memory, in bytes, from sizes alone. It errs high."""

from engine.methods.compute.simd import STRIP_LANES
from engine.methods.contract.live import MOST_BAGS_SHOWN
from engine.methods.shared.memory import FoldSize, of_reading, of_svm
from .coded_bags import KEPT_BYTES, PASSING_BYTES, record_bytes
from .collisions import BYTES_FOR_SUMS, bins_at_once
from .hashes import POOL, HashSettings
from .hashing import count_type
from .model import bags_at_once


def of_famer(fold: FoldSize, hashing: HashSettings, linear: bool) -> int:
    bags, n_training, threads, *_ = fold
    n_bins, features = hashing.n_bins, fold.features_in_use
    histogram = n_bins * count_type(bags).itemsize
    hashes = 4 * features * (POOL + threads * STRIP_LANES)
    per_bin = 8 * n_bins * (5 + 3 * fold.n_classes + threads)
    queries = histogram * min(len(bags), bags_at_once(n_bins, max(threads, 8)))
    if linear:
        records = record_bytes(bags, hashing.n_hashes, hashing.most_bits, n_bins)
        kept = min(int(records.mean() * n_training), KEPT_BYTES + PASSING_BYTES)
        picture = 8 * (min(n_training, MOST_BAGS_SHOWN) + STRIP_LANES) ** 2 * (threads + 3)
        learning = kept + picture + 8 * n_training * (24 + 6 * fold.n_rows)
    else:
        square = 8 * n_training**2
        sums = min(threads * square, max(BYTES_FOR_SUMS, square)) + 2 * square
        sums += threads * 10 * (n_training + 64) * bins_at_once(n_training)
        learning = n_training * histogram + max(sums, square + of_svm(fold))
    return of_reading(fold) + hashes + per_bin + queries + learning
